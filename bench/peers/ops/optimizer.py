"""Optimisers, on flat buffers and with PyTorch's multi-tensor kernels: never a loop over the tensors."""

from collections.abc import Callable

import torch
from torch import Tensor

from peers.case import Arguments
from peers.peer import COMPILED, EAGER, Entry, Outputs, Peer, Step, pytorch, require

CLIP_EPS = 1e-6


class Segments:
    def __init__(self, offsets: Tensor) -> None:
        self.sizes: list[int] = offsets.diff().tolist()
        self.owner = torch.repeat_interleave(offsets.diff()).int()

    def norms(self, flat: Tensor) -> Tensor:
        return torch.stack(torch._foreach_norm(flat.split(self.sizes), 2, dtype=torch.float32))

    def spread(self, values: Tensor) -> Tensor:
        return values.index_select(0, self.owner)


def l2_norm(a: Arguments) -> Step:
    segments = Segments(a.offsets)

    def run() -> Outputs:
        norms = segments.norms(a.x)
        total = torch.linalg.vector_norm(norms)
        return {"norms": norms, "total": total, "nonfinite": ~total.isfinite()}

    return run


def decays_of(a: Arguments) -> Tensor:
    return a.weight_decay * (a.p.new_ones(a.K) if a.wd_scale is None else a.wd_scale)


def decay_adder(a: Arguments, segments: Segments) -> Callable[[Tensor], Tensor]:
    """Gives a function that adds w·p, out of place."""
    if not a.weight_decay:
        return lambda values: values
    if a.wd_scale is None:
        return lambda values: values.add(a.p, alpha=a.weight_decay)
    decays = segments.spread(decays_of(a))
    return lambda values: values.addcmul(a.p, decays)


def gradient_divisor(a: Arguments) -> Tensor | None:
    """Unscales and clips. None stands for 1."""
    if a.grad_norm is not None and a.max_grad_norm > 0:
        return a.grad_scale * ((a.grad_norm / a.grad_scale + CLIP_EPS) / a.max_grad_norm).clamp(min=1)
    return None if a.grad_scale == 1 else a.p.new_full((1,), a.grad_scale)


def gradient(a: Arguments) -> Tensor:
    divisor = gradient_divisor(a)
    return a.g.float() if divisor is None else a.g / divisor


def finish(a: Arguments) -> Outputs:
    if a.zero_grad:
        a.g.zero_()
    outputs = {name: getattr(a, name) for name in a.wanted if name != "p_copy"}
    return outputs | ({"p_copy": a.p.to(a.g.dtype, copy=True)} if "p_copy" in a.wanted else {})


def fused_adam(a: Arguments) -> Step:
    """What torch.optim.AdamW(fused=True) calls, once for each group of parameters."""
    require(a.eps_mode == "corrected" and a.bias_correction, "other form of bias correction")
    sizes, decays = a.offsets.diff().tolist(), decays_of(a).tolist()
    groups = {decay: [k for k in range(a.K) if decays[k] == decay and sizes[k]] for decay in decays}
    update = torch._fused_adamw_ if a.decay_mode == "adamw" else torch._fused_adam_
    options = {"lr": a.lr, "beta1": a.beta1, "beta2": a.beta2, "eps": a.eps, "amsgrad": False, "maximize": False}
    step = a.p.new_full((), a.step)

    def run() -> Outputs:
        buffers = [flat.split(sizes) for flat in (a.p, gradient(a), a.m, a.v)]
        for decay, members in groups.items():
            if members:
                lists = [[parts[k] for k in members] for parts in buffers]
                update(*lists, [], [step] * len(members), weight_decay=decay, **options)
        return finish(a)

    return run


def adam_direction(a: Arguments, segments: Segments, averages: bool, legacy: bool) -> Callable[[], Tensor]:
    """Gives a function that updates m and v and returns u."""
    add_decay = decay_adder(a, segments)
    first, second = (1 - beta**a.step if a.bias_correction else 1.0 for beta in (a.beta1, a.beta2))
    eps = a.eps if legacy else a.eps * second**0.5

    def run() -> Tensor:
        g = add_decay(gradient(a)) if a.decay_mode == "l2" else gradient(a)
        if averages:
            a.m.lerp_(g, 1 - a.beta1)
        else:
            a.m.mul_(a.beta1).add_(g)
        a.v.mul_(a.beta2).addcmul_(g, g, value=1 - a.beta2)
        u = (a.m / a.v.sqrt().add_(eps)).mul_(second**0.5 / first)
        return add_decay(u) if a.decay_mode == "adamw" else u

    return run


def plain_adam(a: Arguments) -> Step:
    """The compiler cannot see into the fused kernel, and makes one of its own from the formula."""
    direction = adam_direction(a, Segments(a.offsets), True, a.eps_mode == "legacy")

    def run() -> Outputs:
        a.p.add_(direction(), alpha=-a.lr)
        return finish(a)

    return run


def lamb(a: Arguments) -> Step:
    segments = Segments(a.offsets)
    direction = adam_direction(a, segments, a.grad_averaging, False)
    adapts = (decays_of(a) != 0) | bool(a.always_adapt)

    def run() -> Outputs:
        u = direction()
        p_norms, u_norms = segments.norms(a.p), segments.norms(u)
        trust = (p_norms / u_norms).clamp(max=a.max_trust or torch.inf).clamp(min=a.min_trust)
        trust = torch.where(adapts & (p_norms != 0) & (u_norms != 0), trust, 1.0)
        a.p.addcmul_(u, segments.spread(trust), value=-a.lr)
        return finish(a)

    return run


def with_momentum(d: Tensor, a: Arguments) -> Tensor:
    if not a.momentum:
        return d
    if a.step == 1:
        a.m.copy_(d)
    else:
        a.m.mul_(a.momentum).add_(d, alpha=1 - a.dampening)
    return d.add(a.m, alpha=a.momentum) if a.nesterov else a.m


def larc(a: Arguments) -> Step:
    segments, decays = Segments(a.offsets), decays_of(a)

    def run() -> Outputs:
        g = gradient(a)
        p_norms, g_norms = segments.norms(a.p), segments.norms(g)
        adapts = (p_norms != 0) & (g_norms != 0)
        rates = a.trust * p_norms / (g_norms + decays * p_norms + a.eps)
        rates = (rates / a.lr).clamp(max=1) if a.mode == "clip" else rates
        d = g.addcmul(a.p, segments.spread(decays * adapts)) if a.weight_decay else g
        a.p.add_(with_momentum(d * segments.spread(torch.where(adapts, rates, 1.0)), a), alpha=-a.lr)
        return finish(a)

    return run


def prepare(a: Arguments) -> None:
    """An ordinary step, with the usual two groups: the tensors that decay and those that do not."""
    if a.wd_scale is not None:
        a.wd_scale.copy_(torch.arange(a.K) % 2)
    if a.skip is not None:
        a.skip.zero_()
    if a.grad_norm is not None:
        a.grad_norm.copy_(torch.linalg.vector_norm(a.g, dtype=torch.float32))


SMALL, AWKWARD = {"N": 1001, "K": 5, "recipe": ""}, {"N": 30000001, "K": 211, "recipe": ""}

# A step is some thousandth of a weight, so the weight's last bit is this much of the change.
TOLERANCE = 1e-3

ENTRIES = {
    "l2_norm": Entry(pytorch(l2_norm), SMALL, AWKWARD),
    "adam": Entry(
        [Peer(EAGER, fused_adam), Peer(COMPILED, plain_adam, compiled=True)], SMALL, AWKWARD, {}, prepare, TOLERANCE
    ),
    "lamb": Entry(pytorch(lamb), SMALL, AWKWARD, {}, prepare, TOLERANCE),
    "larc": Entry(pytorch(larc), SMALL, AWKWARD, {}, prepare, TOLERANCE),
}
