"""One call of an op, and values for its tensors."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import torch
from torch import Tensor

from peers.programs import HELPER, Json, output_of

SEED = 1
DTYPES = {
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "i64": torch.int64,
    "i32": torch.int32,
    "u8": torch.uint8,
}


class Arguments(SimpleNamespace):
    """A call's dims, attrs and inputs by name; an absent input is None. Also `device`, and the `wanted` outputs."""

    def replace(self, **changes: object) -> "Arguments":
        return Arguments(**vars(self) | changes)

    def tensors(self) -> dict[str, Tensor]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}

    def clone(self) -> "Arguments":
        return self.replace(**{name: tensor.clone() for name, tensor in self.tensors().items()})

    def restore(self, original: "Arguments") -> None:
        """Going through `data` keeps autograd from taking this for a change to a tensor that it has saved."""
        for name, tensor in original.tensors().items():
            getattr(self, name).data.copy_(tensor)


@dataclass(frozen=True)
class Case:
    op: str
    dtype: str
    description: Json  # from bench_peers
    integers: dict[str, bytes]  # the inputs that steer a kernel, as the op's own reference makes them

    @staticmethod
    def of(op: str, dtype: str, call: Json) -> "Case":
        with tempfile.TemporaryDirectory() as folder:
            description = json.loads(output_of(HELPER, "call", op, dtype, json.dumps(call), folder))
            return Case(op, dtype, description, {path.name: path.read_bytes() for path in Path(folder).iterdir()})

    def new_tensor(self, name: str, device: str) -> Tensor:
        tensor = self.description["tensors"][name]
        return torch.empty(tensor["shape"], dtype=DTYPES[tensor["dtype"]], device=device)

    def draw_input(self, name: str, device: str) -> Tensor:
        tensor = self.new_tensor(name, device)
        if self.integers.get(name):
            return tensor.copy_(torch.frombuffer(bytearray(self.integers[name]), dtype=tensor.dtype).view_as(tensor))
        if tensor.is_floating_point():
            tensor.normal_()
        return tensor.abs_() if self.description["tensors"][name]["positive"] else tensor

    def draw_arguments(self, device: str) -> Arguments:
        torch.manual_seed(SEED)
        declared = self.description["tensors"]
        present = {name: tensor for name, tensor in declared.items() if tensor}
        inputs = {name: self.draw_input(name, device) for name, tensor in present.items() if tensor["read"]}
        wanted = tuple(name for name, tensor in present.items() if tensor["written"])
        return Arguments(**self.description["values"] | dict.fromkeys(declared) | inputs, wanted=wanted, device=device)
