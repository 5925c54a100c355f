"""Norms over rows."""

import torch
import torch.nn.functional as F
from torch import Tensor

from peers.case import Arguments
from peers.peer import Entry, Gradients, Outputs, Step, backward_of, differentiate, pytorch, require, with_liger

EPS = 1e-5


def normalize(x: Tensor, a: Arguments) -> Outputs:
    y, mean, rstd = torch.native_layer_norm(x, [a.N], a.gamma, a.beta, a.eps)
    return {"y": y, "mean": mean, "rstd": rstd}


def layer_norm(a: Arguments) -> Step:
    return lambda: normalize(a.x, a)


def liger_layer_norm(a: Arguments) -> Step:
    from liger_kernel.transformers import functional as liger

    require(a.gamma is not None and a.beta is not None, "layer norm without gamma and beta")
    return lambda: {"y": liger.liger_layer_norm(a.x, a.gamma, a.beta, a.eps)}


def rms_norm(a: Arguments) -> Step:
    return lambda: {"y": F.rms_norm(a.x, [a.N], a.gamma, a.eps)}


def liger_rms_norm(a: Arguments) -> Step:
    from liger_kernel.transformers import functional as liger

    return lambda: {"y": liger.liger_rms_norm(a.x, a.gamma, a.eps)}


def fused(a: Arguments) -> Step:
    def run() -> Outputs:
        z = a.residual + F.dropout(a.x if a.bias is None else a.x + a.bias, a.p)
        return normalize(z, a) | {"z": z}

    return run


def fused_backward(a: Arguments) -> Gradients:
    return differentiate(fused, a, {"y": a.dy} | ({} if a.dz is None else {"z": a.dz}))


def save_moments(a: Arguments, x: Tensor) -> None:
    variance, a.mean = torch.var_mean(x.float(), 1, correction=0)
    a.rstd = (variance + EPS).rsqrt()


def prepare_layer_norm(a: Arguments) -> None:
    a.eps, a.beta = EPS, torch.zeros_like(a.x[0])
    save_moments(a, a.x)


def prepare_rms_norm(a: Arguments) -> None:
    a.eps, a.rstd = EPS, (a.x.float().square().mean(1) + EPS).rsqrt()


def prepare_fused(a: Arguments) -> None:
    a.x, a.residual, a.bias = a.z.clone(), torch.zeros_like(a.z), torch.zeros_like(a.z[0])
    prepare_layer_norm(a)


def shard_stats(a: Arguments) -> Step:
    def run() -> Outputs:
        variance, mean = torch.var_mean(a.x, 1, correction=0)
        return {"stats": torch.stack([mean.float(), variance.float() * a.N], 1)}

    return run


def standardize(x: Tensor, mean: Tensor, rstd: Tensor) -> Tensor:
    """One pass, in T."""
    return torch.addcmul((-mean * rstd).to(x.dtype)[:, None], x, rstd.to(x.dtype)[:, None])


def shard_apply(a: Arguments) -> Step:
    counts, width = a.counts.float()[:, None], int(a.counts.sum())
    require((a.gamma is None) == (a.beta is None), "gamma or beta alone")

    def run() -> Outputs:
        means, squares = a.stats.unbind(2)
        mean = (counts * means).sum(0) / width
        rstd = ((squares + counts * (means - mean).square()).sum(0) / width + a.eps).rsqrt()
        h = standardize(a.x, mean, rstd)
        return {"y": h if a.gamma is None else torch.addcmul(a.beta, h, a.gamma), "mean": mean, "rstd": rstd}

    return run


def shard_backward_stats(a: Arguments) -> Step:
    gamma = torch.ones_like(a.x[0]) if a.gamma is None else a.gamma

    def run() -> Outputs:
        products = a.dy * standardize(a.x, a.mean, a.rstd)
        outputs = {"sums": torch.stack([a.dy @ gamma, products @ gamma], 1).float()}
        terms = {"dgamma": products, "dbeta": a.dy}
        return outputs | {name: term.sum(0, dtype=torch.float32) for name, term in terms.items() if name in a.wanted}

    return run


def shard_backward_apply(a: Arguments) -> Step:
    width = int(a.counts.sum())

    def run() -> Outputs:
        # The terms in h are linear in x, so each row needs just three coefficients.
        level, slope = (a.sums.sum(0) / width * a.rstd[:, None]).unbind(1)
        slope = slope * a.rstd
        of_one, of_x, of_g = torch.stack([slope * a.mean - level, -slope, a.rstd]).to(a.x.dtype)[:, :, None]
        g = a.dy if a.gamma is None else a.dy * a.gamma
        return {"dx": torch.addcmul(of_one, a.x, of_x).addcmul_(g, of_g)}

    return run


def prepare_shard(a: Arguments) -> None:
    a.counts.fill_(a.N)


def prepare_shard_apply(a: Arguments) -> None:
    prepare_shard(a)
    a.stats[:, :, 1].abs_().mul_(a.N)


def prepare_shard_backward(a: Arguments) -> None:
    save_moments(a, a.x)


def prepare_shard_backward_apply(a: Arguments) -> None:
    prepare_shard(a)
    save_moments(a, a.x)
    a.sums.mul_(a.N)


SMALL, AWKWARD, NO_DROPOUT = {"R": 5, "N": 40}, {"R": 8191, "N": 1021}, {"p": 0.0}
SMALL_SHARD = SMALL | {"P": 3}

ENTRIES = {
    "layer_norm": Entry(with_liger(layer_norm, liger_layer_norm), SMALL, AWKWARD),
    "layer_norm_backward": Entry(
        with_liger(backward_of(layer_norm), backward_of(liger_layer_norm)), SMALL, AWKWARD, prepare=prepare_layer_norm
    ),
    "rms_norm": Entry(with_liger(rms_norm, liger_rms_norm), SMALL, AWKWARD),
    "rms_norm_backward": Entry(
        with_liger(backward_of(rms_norm), backward_of(liger_rms_norm)), SMALL, AWKWARD, prepare=prepare_rms_norm
    ),
    "bias_dropout_residual_layer_norm": Entry(pytorch(fused), SMALL, AWKWARD, NO_DROPOUT),
    "bias_dropout_residual_layer_norm_backward": Entry(
        pytorch(fused_backward), SMALL, AWKWARD, NO_DROPOUT, prepare_fused
    ),
    "sharded_layer_norm_stats": Entry(pytorch(shard_stats), SMALL, AWKWARD),
    "sharded_layer_norm_apply": Entry(pytorch(shard_apply), SMALL_SHARD, AWKWARD, prepare=prepare_shard_apply),
    "sharded_layer_norm_backward_stats": Entry(
        pytorch(shard_backward_stats), SMALL, AWKWARD, prepare=prepare_shard_backward
    ),
    "sharded_layer_norm_backward_apply": Entry(
        pytorch(shard_backward_apply), SMALL_SHARD, AWKWARD, prepare=prepare_shard_backward_apply
    ),
}
