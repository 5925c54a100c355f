"""Batch norm, which PyTorch gives to cuDNN where it can."""

import torch
import torch.nn.functional as F

from peers.case import Arguments
from peers.peer import Entry, Outputs, Step, backward_of, pytorch

EPS, MOMENTUM = 1e-3, 0.9


def batch_norm(a: Arguments) -> Step:
    channels_last = a.layout == "nhwc"

    def run() -> Outputs:
        x = a.x[:, :, None].permute(0, 3, 1, 2) if channels_last else a.x[..., None]
        y = F.batch_norm(x, a.running_mean, a.running_var, a.gamma, a.beta, bool(a.training), 1 - a.momentum, a.eps)
        y = (F.relu_(y) if a.relu else y).squeeze(3)
        return {"y": y.mT if channels_last else y, "running_mean": a.running_mean, "running_var": a.running_var}

    return run


def prepare_backward(a: Arguments) -> None:
    a.running_var, a.running_mean = torch.var_mean(a.x.float(), (0, 1 if a.layout == "nhwc" else 2), correction=0)
    a.mean, a.rstd = a.running_mean.clone(), (a.running_var + EPS).rsqrt()
    a.beta, a.eps, a.momentum = torch.zeros_like(a.mean), EPS, MOMENTUM
    if a.y is not None:
        a.y = batch_norm(a)()["y"].contiguous()


SMALL, AWKWARD = {"N": 3, "C": 8, "S": 21}, {"N": 127, "C": 67, "S": 3025}

ENTRIES = {
    # PyTorch's running variance is always the unbiased one.
    "batch_norm": Entry(pytorch(batch_norm), SMALL, AWKWARD, {"unbiased": 1}),
    "batch_norm_backward": Entry(pytorch(backward_of(batch_norm)), SMALL, AWKWARD, prepare=prepare_backward),
}
