"""Our side: a generated header, built as a shared library and called on PyTorch's tensors."""

from ctypes import CDLL, RTLD_GLOBAL, byref, c_char_p, c_double, c_int64, c_size_t, c_void_p
from pathlib import Path

import torch
from torch import Tensor

from peers.case import Arguments, Case
from peers.peer import Outputs, Step
from peers.programs import BUILD, output_of

SIMULATOR = BUILD / "sim/libcuda.so.1"


class Simulator:
    """Stands in for the driver, and for a launch copies tensors from the CPU to its own memory and back."""

    def __init__(self) -> None:
        self.driver = CDLL(str(SIMULATOR), RTLD_GLOBAL)
        context = c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name: str, *arguments: object) -> None:
        if result := self.driver[name](*arguments):
            raise RuntimeError(f"{name} gave CUDA error {result}")

    def upload(self, tensor: Tensor) -> c_void_p:
        pointer = c_void_p()
        self.call("cuMemAlloc_v2", byref(pointer), c_size_t(max(tensor.nbytes, 1)))
        self.call("cuMemcpyHtoD_v2", pointer, c_void_p(tensor.data_ptr()), c_size_t(tensor.nbytes))
        return pointer

    def take_back(self, pointer: c_void_p, tensor: Tensor) -> None:
        self.call("cuMemcpyDtoH_v2", c_void_p(tensor.data_ptr()), pointer, c_size_t(tensor.nbytes))
        self.call("cuMemFree_v2", pointer)


class Header:
    """The launcher of one op in one precision. Without a simulator it runs on PyTorch's current GPU and stream."""

    def __init__(self, path: Path, simulator: Simulator | None) -> None:
        library = path.with_suffix(".so")
        flags = ["-shared", "-fPIC", "-DFUSETUNE_IMPLEMENTATION", "-isystem", str(BUILD / "cuda/include")]
        # The simulator has the driver's soname, so on a GPU it is the driver that gets loaded.
        output_of("cc", "-O0" if simulator else "-O2", *flags, "-xc", path, "-xnone", SIMULATOR, "-o", library)
        self.library = CDLL(str(library))
        self.library.ft_explain.restype = c_char_p
        self.simulator = simulator
        self.device = "cpu" if simulator else "cuda"

    def explain(self) -> str:
        return str(self.library.ft_explain().decode())

    def new_scratch(self, launcher: str, scalars: list[c_double | c_int64]) -> Tensor | None:
        measure = getattr(self.library, f"{launcher}_scratch_bytes", None)
        if measure is None:
            return None
        measure.restype = c_size_t
        return torch.empty(measure(*scalars), dtype=torch.uint8, device=self.device)

    def step(self, case: Case, arguments: Arguments) -> Step:
        launcher = f"ft_{case.op}_{case.dtype}"
        given = vars(arguments)
        # An enum's position, like an integer, goes in one register or stack slot whatever its width.
        scalars = [
            c_double(float(given[name])) if real else c_int64(value if isinstance(given[name], str) else given[name])
            for name, real, value in case.description["scalars"]
        ]
        declared = case.description["tensors"]
        tensors = {
            name: given[name] if tensor["read"] else case.new_tensor(name, self.device)
            for name, tensor in declared.items()
            if tensor
        }
        scratch = self.new_scratch(launcher, scalars)
        memory = tensors if scratch is None else tensors | {"scratch": scratch}

        def launch(stream: int, pointers: dict[str, c_void_p]) -> None:
            tail = [] if scratch is None else [pointers["scratch"], c_size_t(scratch.nbytes)]
            if result := self.library[launcher](c_void_p(stream), *map(pointers.get, declared), *scalars, *tail):
                raise RuntimeError(f"{launcher} gave CUDA error {result}: {self.explain()}")

        def run() -> Outputs:
            if self.simulator:
                copies = {name: self.simulator.upload(tensor) for name, tensor in memory.items()}
                launch(0, copies)
                for name, tensor in memory.items():
                    self.simulator.take_back(copies[name], tensor)
            else:
                pointers = {name: c_void_p(tensor.data_ptr()) for name, tensor in memory.items()}
                launch(torch.cuda.current_stream().cuda_stream, pointers)
            return {name: tensors[name] for name in arguments.wanted}

        return run
