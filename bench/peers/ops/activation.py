"""Activations and dropout."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from peers.case import Arguments
from peers.peer import Entry, Step, backward_of, pytorch

ACTIVATIONS: dict[str, Callable[[Tensor, Arguments], Tensor]] = {
    "identity": lambda z, _: z,
    "relu": lambda z, _: F.relu(z),
    "sigmoid": lambda z, _: torch.sigmoid(z),
    "tanh": lambda z, _: torch.tanh(z),
    "softrelu": lambda z, _: F.softplus(z),
    "softsign": lambda z, _: F.softsign(z),
    "leaky": lambda z, a: F.leaky_relu(z, a.alpha),
    "prelu": lambda z, a: F.prelu(z, a.slope),
    "rrelu": lambda z, a: F.rrelu(z, a.lower, a.upper, bool(a.training)),
    "elu": lambda z, a: F.elu(z, a.alpha),
    "selu": lambda z, _: F.selu(z),
    "gelu_erf": lambda z, _: F.gelu(z),
    "gelu_tanh": lambda z, _: F.gelu(z, approximate="tanh"),
    "silu": lambda z, _: F.silu(z),
}


def bias_activation(a: Arguments) -> Step:
    activate = ACTIVATIONS[a.kind]
    return lambda: {"y": activate(a.x if a.bias is None else a.x + a.bias[:, None], a)}


def dropout(a: Arguments) -> Step:
    """The fused kernel behind F.dropout, which always writes its mask."""
    return lambda: dict(zip(("y", "mask"), torch.native_dropout(a.x, a.p, True), strict=True))


SMALL, AWKWARD, NO_DRAWS = {"R": 5, "C": 12, "S": 3}, {"R": 8191, "C": 4093}, {"training": 0}

ENTRIES = {
    "bias_activation": Entry(pytorch(bias_activation), SMALL, AWKWARD, NO_DRAWS),
    "bias_activation_backward": Entry(pytorch(backward_of(bias_activation)), SMALL, AWKWARD, NO_DRAWS),
    "dropout": Entry(pytorch(dropout), {"N": 101}, {"N": 12582917}, {"p": 0.0}),
}
