"""A linear layer with its activation."""

import torch
import torch.nn.functional as F

from peers.case import Arguments
from peers.ops.activation import ACTIVATIONS
from peers.peer import Entry, Outputs, Peer, Step, backward_of, pytorch, require


def linear(a: Arguments) -> Step:
    activate = ACTIVATIONS[a.kind]

    def run() -> Outputs:
        z = F.linear(a.x, a.w, a.bias)
        return {"y": activate(z, a), "z": z}

    return run


def cublaslt(a: Arguments) -> Step:
    """PyTorch's way to cuBLASLt's epilogues. With the bias alone, F.linear takes it too."""
    require(a.bias is not None and a.kind in ("identity", "relu", "gelu_tanh"), "such epilogue")
    if a.kind == "identity":
        return linear(a)
    return lambda: {"y": torch._addmm_activation(a.bias, a.x, a.w.T, use_gelu=a.kind == "gelu_tanh")}


def prepare(a: Arguments) -> None:
    a.w.mul_(a.K**-0.5)


def prepare_backward(a: Arguments) -> None:
    prepare(a)
    a.bias = torch.zeros_like(a.dy[0]) if "dbias" in a.wanted else None
    if a.z is not None:
        a.z = F.linear(a.x, a.w, a.bias)


SMALL, AWKWARD = {"M": 9, "N": 24, "K": 40}, {"M": 8191, "N": 3001, "K": 1001}

ENTRIES = {
    "linear_bias_activation": Entry(
        [*pytorch(linear), Peer("cuBLASLt", cublaslt, needs_gpu=True)], SMALL, AWKWARD, prepare=prepare
    ),
    "linear_bias_activation_backward": Entry(pytorch(backward_of(linear)), SMALL, AWKWARD, prepare=prepare_backward),
}
