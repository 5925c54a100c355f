"""Softmax and the losses."""

import math
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from peers.case import Arguments
from peers.peer import Entry, Gradients, Outputs, Step, backward_of, differentiate, pytorch, require, with_liger


def scores_of(a: Arguments) -> Callable[[], Tensor]:
    """Hidden entries are one additive mask, so scaling and hiding take one pass."""
    hidden = None if a.mask is None else a.mask[:, None] != 0
    if a.causal:
        future = torch.ones(a.Q, a.K, dtype=torch.bool, device=a.x.device).triu(a.K - a.Q + 1)
        hidden = future if hidden is None else hidden | future
    if hidden is None:
        return lambda: a.x if a.scale == 1 else a.x * a.scale
    bias = torch.zeros_like(hidden, dtype=a.x.dtype).masked_fill(hidden, -math.inf)
    return lambda: torch.add(bias, a.x, alpha=a.scale)


def softmax(a: Arguments) -> Step:
    scores, normalize = scores_of(a), F.log_softmax if a.log else F.softmax
    return lambda: {"y": normalize(scores(), -1)}


def liger_softmax(a: Arguments) -> Step:
    from liger_kernel.transformers import functional as liger

    require(not a.log, "log-softmax")
    scores = scores_of(a)
    return lambda: {"y": liger.liger_softmax(scores())}


def prepare_backward(a: Arguments) -> None:
    a.x, a.mask, a.causal = torch.randn_like(a.y), None, 0
    a.y = softmax(a)()["y"]


def uniform_smoothing(a: Arguments) -> float:
    return float(a.smoothing * a.V / (a.V - 1) if a.smooth_mode == "others" else a.smoothing)


def losses(a: Arguments) -> Step:
    smoothing = uniform_smoothing(a)

    def run() -> Outputs:
        loss = F.cross_entropy(a.x, a.label, reduction="none", ignore_index=a.ignore_index, label_smoothing=smoothing)
        return {"loss": loss, "total": loss.sum(dtype=torch.float32)}

    return run


def cross_entropy(a: Arguments) -> Step | Gradients:
    if "dx" not in a.wanted:
        return losses(a)
    weights = torch.ones_like(a.x[:, 0]) if a.dloss is None else a.dloss.to(a.x.dtype)
    return differentiate(losses, a, {"loss": weights * a.grad_scale}, times_forward=True)


def liger_total(a: Arguments) -> Step:
    from liger_kernel.transformers import functional as liger

    options = {"ignore_index": a.ignore_index, "label_smoothing": uniform_smoothing(a), "loss_dtype": torch.float32}
    return lambda: {"total": liger.liger_cross_entropy(a.x, a.label, reduction="sum", in_place=True, **options)}


def liger_cross_entropy(a: Arguments) -> Step | Gradients:
    """Its fastest form: only the total, and the gradient written over the logits."""
    require(a.dloss is None, "weights for the rows of a total")
    if "dx" not in a.wanted:
        return liger_total(a)
    return differentiate(liger_total, a, {"total": torch.tensor(a.grad_scale, device=a.x.device)}, times_forward=True)


def softmax_output(a: Arguments) -> Step:
    def normalize() -> Tensor:
        return F.softmax(a.x, 1)

    if "dx" not in a.wanted:
        return lambda: {"y": normalize()}
    if a.label is None:
        return lambda: {"y": (y := normalize()), "dx": (y - a.target).mul_(a.grad_scale)}
    require(not a.use_ignore and not a.smooth_alpha and a.normalization != "valid", "ignored or smoothed labels")
    scale = a.grad_scale / (a.R * a.S if a.normalization == "batch" else a.S)
    label = a.label[:, None]

    def run() -> Outputs:
        y = normalize()
        return {"y": y, "dx": (y * scale).scatter_(1, label, (y.gather(1, label) - 1) * scale)}

    return run


SMALL, AWKWARD = {"B": 2, "H": 2, "Q": 5, "K": 40}, {"Q": 383, "K": 383}
SMALL_LOSS = {"R": 5, "V": 37}

ENTRIES = {
    "softmax": Entry(with_liger(softmax, liger_softmax), SMALL, AWKWARD),
    "softmax_backward": Entry(
        with_liger(backward_of(softmax), backward_of(liger_softmax)), SMALL, AWKWARD, prepare=prepare_backward
    ),
    "softmax_cross_entropy": Entry(
        with_liger(cross_entropy, liger_cross_entropy, omits=("loss",)), SMALL_LOSS, {"R": 2559, "V": 32003}
    ),
    "softmax_output": Entry(pytorch(softmax_output), SMALL_LOSS | {"S": 3}, {"R": 4095, "V": 10007}),
}
