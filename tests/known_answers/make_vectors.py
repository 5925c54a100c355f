#!/usr/bin/env python3
"""Write known-answer cases for the catalogue.

Usage: make_vectors.py OUTDIR --seed N

Needs numpy and pytorch-cpu (written against 2.8) from conda-forge. Each case is a folder
OUTDIR/OP/CASE with in/NAME.npy, out/NAME.npy, attrs.txt and source.txt. Inputs are
rounded to float32 first and the answers are computed from them in float64, so a
double-precision reference should agree almost to the last digit. That holds for saved
values too (mean, rstd, y): the answers use them as stored.

A source line that starts with "composed:" means no library has the op, so part of the
answer follows docs/ops itself and is weaker evidence. Random masks always come from the
Philox below, which is checked against Random123's published values on every run.
"""

from __future__ import annotations

import argparse
import itertools
import math
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

Attrs = dict[str, Any]
Tensors = Mapping[str, Tensor | None]
aten = torch.ops.aten
INF = math.inf
U32 = 0xFFFFFFFF


@dataclass(frozen=True)
class Case:
    """One known answer. A tensor that is None is absent."""

    op: str
    name: str
    inputs: Tensors
    outputs: Tensors
    attrs: Attrs
    source: str


def f32(x: Tensor) -> Tensor:
    """Round to float32, keeping the values in float64."""
    return x.detach().float().double()


def leaf(x: Tensor) -> Tensor:
    return x.detach().clone().requires_grad_()


def default(x: Tensor | None, size: int, value: float) -> Tensor:
    """A fresh autograd leaf holding x, or what an absent x stands for."""
    return leaf(torch.full((size,), value) if x is None else x)


def offsets_of(sizes: Sequence[int]) -> Tensor:
    return torch.tensor([0, *itertools.accumulate(sizes)])


class Draw:
    """Seeded shapes and float32-representable values."""

    def __init__(self, seed: int, group: str) -> None:
        self.rng = np.random.default_rng([seed, zlib.crc32(group.encode())])

    def between(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def odd(self, low: int, high: int) -> int:
        return int(self.rng.choice(range(low | 1, high + 1, 2)))

    def prime(self, low: int, high: int) -> int:
        span = range(max(low, 2), high + 1)
        return int(self.rng.choice([n for n in span if all(n % k for k in range(2, n))]))

    def normal(self, *shape: int, mean: float = 0.0, std: float = 1.0) -> Tensor:
        return f32(torch.from_numpy(self.rng.normal(mean, std, shape)))

    def uniform(self, *shape: int, low: float, high: float) -> Tensor:
        return f32(torch.from_numpy(self.rng.uniform(low, high, shape)))

    def integers(self, *shape: int, low: int = 0, high: int) -> Tensor:
        """Values from low to high, both included."""
        return torch.from_numpy(self.rng.integers(low, high + 1, shape))

    def flags(self, *shape: int, chance: float) -> Tensor:
        return torch.from_numpy(self.rng.random(shape) < chance)

    def random_attrs(self, offset: int = 0) -> Attrs:
        seed, stream = (int(v) for v in self.rng.integers(2**32, 2**63, 2))
        return {"seed": seed, "stream": stream, "offset": offset}


# The random stream


def philox(counter: Sequence[int], key: Sequence[int]) -> tuple[int, int, int, int]:
    (c0, c1, c2, c3), (k0, k1) = counter, key
    for _ in range(10):
        a, b = 0xD2511F53 * c0, 0xCD9E8D57 * c2
        c0, c1, c2, c3 = (b >> 32) ^ c1 ^ k0, b & U32, (a >> 32) ^ c3 ^ k1, a & U32
        k0, k1 = (k0 + 0x9E3779B9) & U32, (k1 + 0xBB67AE85) & U32
    return c0, c1, c2, c3


def check_philox() -> None:
    pi = (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344, 0xA4093822, 0x299F31D0)
    for words, expected in [
        ((0,) * 6, (0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8)),
        ((U32,) * 6, (0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD)),
        (pi, (0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1)),
    ]:
        if philox(words[:4], words[4:]) != expected:
            raise RuntimeError("Philox does not give Random123's known answers")


def random_words(shape: Sequence[int], attrs: Attrs, substream: int = 0) -> Tensor:
    count, first = math.prod(shape), attrs.get("offset", 0) // 4
    seed, stream = attrs.get("seed", 0), attrs.get("stream", 0) + substream
    blocks = [
        philox((b & U32, b >> 32, stream & U32, stream >> 32), (seed & U32, seed >> 32))
        for b in range(first, first + (count + 3) // 4)
    ]
    return torch.tensor(blocks).flatten()[:count].reshape(tuple(shape))


def keep(shape: Sequence[int], p: float, attrs: Attrs, substream: int = 0) -> Tensor:
    return random_words(shape, attrs, substream) >= math.floor(p * 2**32)


def drop(x: Tensor, p: float, attrs: Attrs, substream: int = 0) -> Tensor:
    scale = 1 / (1 - p) if p < 1 else 0.0
    return torch.where(keep(x.shape, p, attrs, substream), x * scale, 0.0)


def dropout_cases(d: Draw) -> Iterator[Case]:
    table: list[tuple[str, int, Attrs]] = [
        ("defaults", d.prime(100, 300), {}),
        ("one", 1, {"p": 0.1, **d.random_attrs()}),
        ("tenth", d.prime(900, 1100), {"p": 0.1, **d.random_attrs()}),
        ("keep_all", d.odd(9, 31), {"p": 0.0}),
        ("drop_all", d.odd(9, 31), {"p": 1.0}),
        ("counter_carry", d.odd(101, 201), {"p": 0.3, **d.random_attrs(2**34 - 48)}),
        ("infinite", d.odd(33, 63), {"p": 0.5, **d.random_attrs()}),
    ]
    for name, n, attrs in table:
        x, p = d.normal(n) * (INF if name == "infinite" else 1), attrs.get("p", 0.5)
        outputs = {"y": drop(x, p, attrs), "mask": keep(x.shape, p, attrs)}
        source = "composed: Philox4x32-10 checked against Random123, torch.where"
        yield Case("dropout", name, {"x": x}, outputs, attrs, source)


# Normalisation


def norm_inputs(d: Draw) -> Iterator[tuple[str, Tensor, Tensor | None, Tensor | None, Attrs]]:
    """Name, x, gamma, beta and attributes, shared by the row-wise norms."""
    flat = d.normal(4, d.odd(9, 31))
    flat[0], flat[2] = 0.0, 3.0
    table: list[tuple[str, Tensor, Attrs]] = [
        ("prime", d.normal(d.between(3, 6), d.prime(100, 140)), {}),
        ("aligned", d.normal(4, 32 * d.between(2, 4)), {"eps": 1e-12}),
        ("one_row", d.normal(1, d.prime(1025, 1100)), {"eps": 1e-6}),
        ("one_column", d.normal(d.odd(3, 9), 1), {}),
        ("no_affine", d.normal(d.odd(3, 9), d.odd(17, 47)), {}),
        ("mean_1000", d.normal(3, d.prime(200, 270), mean=1000), {}),
        ("constant_rows", flat, {}),
    ]
    for name, x, attrs in table:
        if name == "no_affine":
            yield name, x, None, None, attrs
        else:
            yield name, x, d.normal(x.shape[1], mean=1, std=0.5), d.normal(x.shape[1]), attrs


def torch_layer_norm(x: Tensor, gamma: Tensor | None, beta: Tensor | None, eps: float = 1e-5) -> dict[str, Tensor]:
    y, mean, rstd = torch.native_layer_norm(x, x.shape[1:], gamma, beta, eps)
    return {"y": y, "mean": mean.flatten(), "rstd": rstd.flatten()}


def torch_layer_norm_backward(
    dy: Tensor, x: Tensor, gamma: Tensor | None, mean: Tensor, rstd: Tensor
) -> dict[str, Tensor]:
    n = x.shape[1]
    weight = torch.ones(n) if gamma is None else gamma
    grads = aten.native_layer_norm_backward(
        dy, x, [n], mean[:, None], rstd[:, None], weight, torch.zeros(n), [True] * 3
    )
    return dict(zip(("dx", "dgamma", "dbeta"), grads, strict=True))


def layer_norm_cases(d: Draw) -> Iterator[Case]:
    for name, x, gamma, beta, attrs in norm_inputs(d):
        out = torch_layer_norm(x, gamma, beta, **attrs)
        inputs = {"x": x, "gamma": gamma, "beta": beta}
        yield Case("layer_norm", name, inputs, out, attrs, "torch.native_layer_norm")
        dy, mean, rstd = d.normal(*x.shape), f32(out["mean"]), f32(out["rstd"])
        inputs = {"dy": dy, "x": x, "gamma": gamma, "mean": mean, "rstd": rstd}
        out = torch_layer_norm_backward(dy, x, gamma, mean, rstd)
        yield Case("layer_norm_backward", name, inputs, out, {}, "aten.native_layer_norm_backward")


def rms_norm_cases(d: Draw) -> Iterator[Case]:
    for name, x, gamma, _, attrs in norm_inputs(d):
        n, eps, square = x.shape[1], attrs.get("eps", 1e-5), x.square().mean(1)
        rstd = torch.rsqrt(square + eps)
        out = {"y": F.rms_norm(x, [n], gamma, eps), "rstd": rstd}
        yield Case("rms_norm", name, {"x": x, "gamma": gamma}, out, attrs, "F.rms_norm")
        # Give each row the eps that makes its rstd exactly the stored, rounded one.
        dy, rstd, xs, gs = d.normal(*x.shape), f32(rstd), leaf(x), default(gamma, n, 1.0)
        row_eps = (rstd**-2 - square).tolist()
        y = torch.stack([F.rms_norm(r, [n], gs, e) for r, e in zip(xs, row_eps, strict=True)])
        dx, dgamma = torch.autograd.grad(y, [xs, gs], dy)
        inputs = {"dy": dy, "x": x, "gamma": gamma, "rstd": rstd}
        out = {"dx": dx, "dgamma": dgamma}
        yield Case("rms_norm_backward", name, inputs, out, {}, "autograd of F.rms_norm")


def fused_layer_norm_cases(d: Draw) -> Iterator[Case]:
    op = "bias_dropout_residual_layer_norm"
    rates = (0.1, 0.0, 0.5, 0.25, 0.1, 0.1, 1.0)
    for (name, residual, gamma, beta, eps), p in zip(norm_inputs(d), rates, strict=True):
        rows, n = residual.shape
        x, bias = d.normal(rows, n), None if gamma is None else d.normal(n)
        attrs, xs, bs = {"p": p, **d.random_attrs()}, leaf(x), default(bias, n, 0.0)
        z = residual + drop(xs + bs, p, attrs)
        out = {**torch_layer_norm(z, gamma, beta, **eps), "z": z}
        inputs = {"x": x, "bias": bias, "residual": residual, "gamma": gamma, "beta": beta}
        yield Case(op, name, inputs, out, attrs | eps, "Philox mask, torch.native_layer_norm")

        dy, dz = d.normal(rows, n), d.normal(rows, n) if name in ("prime", "no_affine") else None
        saved = {key: f32(out[key]) for key in ("z", "mean", "rstd")}
        out = torch_layer_norm_backward(dy, saved["z"], gamma, saved["mean"], saved["rstd"])
        out["dresidual"] = out["dx"] if dz is None else out["dx"] + dz
        out["dx"], out["dbias"] = torch.autograd.grad(z, [xs, bs], out["dresidual"])
        inputs = {"dy": dy, "dz": dz, "gamma": gamma, **saved}
        source = "aten.native_layer_norm_backward, autograd through the Philox mask"
        yield Case(f"{op}_backward", name, inputs, out, attrs, source)


def with_moments(x: Tensor, stats: Tensor) -> Tensor:
    """Shift and stretch each row of x so that its (m, q) are exactly stats."""
    centred = x - x.mean(1, keepdim=True)
    stretch = (stats[:, 1:] / centred.square().sum(1, keepdim=True)).nan_to_num().sqrt()
    return stats[:, :1] + centred * stretch


def sharded_layer_norm_cases(d: Draw) -> Iterator[Case]:
    op = "sharded_layer_norm"
    for name, counts, own, centre in [
        ("even", [32] * 4, d.between(0, 3), 0),
        ("uneven", [d.prime(30, 60), d.odd(3, 9), d.odd(11, 29)], 2, 0),
        ("one_shard", [d.prime(30, 70)], 0, 0),
        ("one_column", [d.odd(5, 15), 1, d.odd(5, 15)], 1, 0),
        ("empty_shard", [d.odd(5, 15), 0, d.prime(17, 37)], 2, 0),
        ("mean_1000", [d.prime(60, 100), d.prime(30, 50)], 0, 1000),
    ]:
        rows, width = d.between(2, 5), sum(counts)
        unread = torch.full((rows, 2), math.nan)
        shards = [d.normal(rows, n, mean=centre + j) for j, n in enumerate(counts)]
        x, n = shards[own], counts[own]
        moments = [
            torch.stack([s.mean(1), s.var(1, correction=0) * c], 1) if c else unread
            for s, c in zip(shards, counts, strict=True)
        ]
        out = {"stats": moments[own]}
        yield Case(f"{op}_stats", name, {"x": x}, out, {}, "torch.mean, torch.var")

        stats, gamma, beta = f32(torch.stack(moments)), d.normal(n, mean=1), d.normal(n)
        whole = torch.cat([with_moments(s, m) for s, m in zip(shards, stats, strict=True)], 1)
        out = torch_layer_norm(whole, None, None)
        out["y"] = (x - out["mean"][:, None]) * out["rstd"][:, None] * gamma + beta
        sizes = torch.tensor(counts)
        inputs = {"x": x, "stats": stats, "counts": sizes, "gamma": gamma, "beta": beta}
        source = "torch.native_layer_norm on whole rows that have the stored moments"
        yield Case(f"{op}_apply", name, inputs, out, {}, source)

        # Few-bit values make the exchanged sums exact in float32.
        whole, dy = (whole * 8).round() / 8, d.integers(rows, width, low=-8, high=8) / 4
        mean, rstd = (out["mean"] * 8).round() / 8, (out["rstd"] * 16).round() / 16
        gamma = d.integers(width, low=1, high=6) / 4
        grads = torch_layer_norm_backward(dy, whole, gamma, mean, rstd)
        terms = torch.stack([dy * gamma, dy * gamma * (whole - mean[:, None]) * rstd[:, None]], 2)
        sums = torch.stack([t.sum(1) if t.numel() else unread for t in torch.split(terms, counts, 1)])
        cut = slice(sum(counts[:own]), sum(counts[: own + 1]))
        inputs = {"dy": dy[:, cut], "x": whole[:, cut], "gamma": gamma[cut]}
        inputs |= {"mean": mean, "rstd": rstd}
        out = {"sums": sums[own], "dgamma": grads["dgamma"][cut], "dbeta": grads["dbeta"][cut]}
        source = "aten.native_layer_norm_backward on whole rows"
        yield Case(f"{op}_backward_stats", name, inputs, out, {}, f"{source}, torch.sum")
        inputs = {**inputs, "sums": sums, "counts": sizes}
        yield Case(f"{op}_backward_apply", name, inputs, {"dx": grads["dx"][:, cut]}, {}, source)


def in_layout(tensors: Tensors, attrs: Attrs) -> Tensors:
    """Move the channels of the activations last if the layout attribute asks for it."""
    if attrs.get("layout") != "nhwc":
        return tensors
    return {k: t if t is None or t.dim() < 3 else t.movedim(1, -1) for k, t in tensors.items()}


def batch_norm_cases(d: Draw) -> Iterator[Case]:
    table: list[tuple[str, tuple[int, int, int], Attrs]] = [
        ("nchw", (3, d.prime(3, 7), d.odd(9, 25)), {}),
        ("nhwc_relu", (2, d.prime(5, 13), d.odd(5, 15)), {"layout": "nhwc", "relu": 1}),
        ("unbiased", (d.odd(5, 11), 8, 1), {"eps": 1e-5, "momentum": 0.8, "unbiased": 1}),
        ("inference", (2, d.prime(3, 7), d.odd(5, 15)), {"training": 0}),
        ("inference_relu", (1, 5, d.odd(5, 15)), {"training": 0, "layout": "nhwc", "relu": 1}),
        ("no_affine", (d.between(2, 5), 1, d.prime(11, 31)), {"relu": 1}),
        ("one_value", (1, d.odd(3, 9), 1), {"unbiased": 1}),
        ("mean_1000", (4, 3, d.prime(40, 70)), {"eps": 1e-5}),
    ]
    for name, (n, c, s), attrs in table:
        training, eps = bool(attrs.get("training", 1)), attrs.get("eps", 1e-3)
        x, dy = d.normal(n, c, s, mean=1000 * (name == "mean_1000")), d.normal(n, c, s)
        gamma, beta = (None, None) if name == "no_affine" else (d.normal(c, mean=1), d.normal(c))
        old = {"running_mean": d.normal(c), "running_var": d.uniform(c, low=0.5, high=2)}
        new_mean, new_var = (t.clone() for t in old.values())
        rate = 1 - attrs.get("momentum", 0.9)
        y, mean, rstd = torch.native_batch_norm(x, gamma, beta, new_mean, new_var, training, rate, eps)
        if not training:
            mean, rstd = new_mean, torch.rsqrt(new_var + eps)
        elif not attrs.get("unbiased") or n * s == 1:
            new_var = old["running_var"].lerp(x.var((0, 2), correction=0), rate)
        y = F.relu(y) if attrs.get("relu") else y
        inputs = in_layout({"x": x, "gamma": gamma, "beta": beta, **old}, attrs)
        out = {"y": y, "mean": mean, "rstd": rstd, "running_mean": new_mean, "running_var": new_var}
        source = "torch.native_batch_norm, torch.var for the biased running variance"
        yield Case("batch_norm", name, inputs, in_layout(out, attrs), attrs, source)

        mean, rstd, gate = f32(mean), f32(rstd), f32(y) if attrs.get("relu") else None
        g = dy if gate is None else aten.threshold_backward(dy, gate, 0)
        weight = torch.ones(c) if gamma is None else gamma
        grads = aten.native_batch_norm_backward(g, x, weight, mean, rstd**-2, mean, rstd, training, 0.0, [True] * 3)
        inputs = {"dy": dy, "x": x, "y": gate, "gamma": gamma, "mean": mean, "rstd": rstd}
        out = dict(zip(("dx", "dgamma", "dbeta"), grads, strict=True))
        attrs = {k: v for k, v in attrs.items() if k in ("layout", "training", "relu")}
        inputs, source = in_layout(inputs, attrs), "aten.native_batch_norm_backward"
        yield Case("batch_norm_backward", name, inputs, in_layout(out, attrs), attrs, source)


# Softmax and losses


def softmax_cases(d: Draw) -> Iterator[Case]:
    q, k = d.odd(3, 7), d.prime(11, 23)
    padding = (torch.arange(k) >= d.integers(2, 1, 1, low=1, high=k - 1)).to(torch.uint8)
    holes = d.flags(2, q, k, chance=0.4).to(torch.uint8) * 255
    holes[0, 1], holes[1, -1] = 1, 1
    poisoned = d.normal(2, 2, q, k).masked_fill(padding[:, None] != 0, math.nan)
    infinite = d.normal(1, 1, q, k).masked_fill(d.flags(q, k, chance=0.3), -INF)
    infinite[0, 0, 1] = -INF
    table: list[tuple[str, Tensor, Tensor | None, Attrs]] = [
        ("plain", d.normal(1, 1, 3, d.prime(200, 300)), None, {}),
        ("one_column", d.normal(1, 2, q, 1), None, {}),
        ("padding", d.normal(2, 3, q, k, std=8), padding, {"scale": 0.125}),
        ("nan_under_mask", poisoned, padding, {}),
        ("dead_rows", d.normal(2, 2, q, k), holes, {}),
        ("minus_infinity", infinite, None, {}),
        ("causal", d.normal(1, 2, k, k), None, {"causal": 1, "scale": 0.3}),
        ("causal_wide", d.normal(2, 1, q, k), padding, {"causal": 1}),
        ("causal_tall", d.normal(1, 1, k, q), None, {"causal": 1}),
        ("large_logits", d.normal(1, 1, q, k, mean=-30000, std=20), None, {}),
        ("log", d.normal(1, 1, 3, d.prime(100, 200), std=300), None, {"log": 1}),
        ("log_dead_rows", d.normal(2, 2, q, k), holes, {"log": 1, "scale": 2.0}),
    ]
    for name, x, mask, attrs in table:
        scale, log, dead = attrs.get("scale", 1.0), attrs.get("log"), x == -INF
        if mask is not None:
            dead |= mask[:, None] != 0
        if attrs.get("causal"):
            dead |= ~torch.ones(x.shape[2:], dtype=torch.bool).tril(x.shape[3] - x.shape[2])
        s = (x * scale).masked_fill(dead, -INF)
        y = (F.log_softmax(s, -1) if log else F.softmax(s, -1)).masked_fill(dead, -INF if log else 0)
        source = "F.log_softmax" if log else "F.softmax"
        yield Case("softmax", name, {"x": x, "mask": mask}, {"y": y}, attrs, source)

        dy, y = d.normal(*x.shape), f32(y)
        source = "_log_softmax_backward_data" if log else "_softmax_backward_data"
        dx = scale * getattr(aten, source)(dy.masked_fill(dead, 0), y, -1, torch.float64)
        attrs = {key: v for key, v in attrs.items() if key != "causal"}
        yield Case("softmax_backward", name, {"dy": dy, "y": y}, {"dx": dx}, attrs, f"aten.{source}")


def cross_entropy_cases(d: Draw) -> Iterator[Case]:
    v = d.prime(30, 70)
    table: list[tuple[str, int, int, float, Attrs]] = [
        ("plain", d.odd(3, 7), d.prime(200, 300), 2, {}),
        ("one_class", d.odd(3, 7), 1, 1, {}),
        ("ignore", 7, v, 2, {"ignore_index": -100, "grad_scale": 0.25}),
        ("ignore_class", 6, v, 2, {"ignore_index": 1, "smoothing": 0.1}),
        ("ignore_all", 1, v, 2, {"ignore_index": -1}),
        ("smooth_others", 5, v, 2, {"smoothing": 0.1, "smooth_mode": "others"}),
        ("large_logits", 5, v, 3000, {"smoothing": 0.2}),
        ("minus_infinity", 5, v, 2, {}),
    ]
    for name, rows, classes, std, attrs in table:
        x, label = d.normal(rows, classes, std=std), d.integers(rows, high=classes - 1)
        dloss = d.normal(rows) if "smoothing" in attrs else None
        if "ignore_index" in attrs:
            label[::3] = attrs["ignore_index"]
        if name == "minus_infinity":
            x[d.flags(rows, classes, chance=0.3) & (F.one_hot(label, classes) == 0)] = -INF
        smoothing, xs = attrs.get("smoothing", 0.0), leaf(x)
        if attrs.get("smooth_mode") == "others":
            smoothing *= classes / (classes - 1)
        ignore = attrs.get("ignore_index", -100)
        loss = F.cross_entropy(xs, label, reduction="none", ignore_index=ignore, label_smoothing=smoothing)
        (dx,) = torch.autograd.grad(loss * attrs.get("grad_scale", 1), xs, default(dloss, rows, 1.0))
        inputs = {"x": x, "label": label, "dloss": dloss}
        out = {"loss": loss, "total": loss.sum()[None], "dx": dx}
        yield Case("softmax_cross_entropy", name, inputs, out, attrs, "F.cross_entropy, autograd")


def softmax_output_cases(d: Draw) -> Iterator[Case]:
    ignoring: Attrs = {"use_ignore": 1, "ignore_label": 1}
    table: list[tuple[str, int, Attrs]] = [
        ("plain", 1, {}),
        ("batch_smooth", 1, {"normalization": "batch", "smooth_alpha": 0.1, **ignoring}),
        ("multi_null", d.odd(3, 7), {"grad_scale": 2.0}),
        ("multi_batch", d.odd(3, 7), {"normalization": "batch", **ignoring}),
        ("multi_valid", d.odd(3, 7), {"normalization": "valid", **ignoring}),
        ("valid_not_ignoring", 1, {"normalization": "valid", "ignore_label": 1}),
        ("ignore_all", 2, {"normalization": "valid", "use_ignore": 1}),
        ("target", 3, {"normalization": "batch", "grad_scale": 0.5}),
        ("large_logits", 1, {}),
    ]
    for name, s, attrs in table:
        rows, v, ignore = d.between(3, 6), d.prime(7, 23), attrs.get("ignore_label", -1)
        x = leaf(d.normal(rows, v, s, std=1000 if name == "large_logits" else 2))
        if name == "target":  # Sixty-fourths, so that the stored target sums to exactly 1.
            target = F.one_hot(d.integers(rows, s, 64, high=v - 1), v).sum(2).transpose(1, 2) / 64
            inputs, loss = {"x": x, "target": target}, F.cross_entropy(x, target, reduction="sum")
        else:
            label = d.integers(rows, s, high=v - 1)
            label[0, 0] = 1
            if name == "ignore_all":
                label[:] = ignore
            divisors = {"null": s, "batch": rows * s, "valid": max(1, int((label != ignore).sum()))}
            loss = F.cross_entropy(
                x,
                label,
                reduction="sum",
                ignore_index=ignore if attrs.get("use_ignore") else -100,
                label_smoothing=attrs.get("smooth_alpha", 0) * v / (v - 1),
            )
            inputs, loss = (
                {"x": x, "label": label},
                loss / divisors[attrs.get("normalization", "null")],
            )
        (dx,) = torch.autograd.grad(loss * attrs.get("grad_scale", 1), x)
        source = "F.softmax, autograd of F.cross_entropy over the specified divisor"
        yield Case("softmax_output", name, inputs, {"y": F.softmax(x, 1), "dx": dx}, attrs, source)


# Elementwise ops and pooling

ACTIVATIONS: dict[str, Callable[[Tensor, float], Tensor]] = {
    "identity": lambda z, _: z * 1,
    "relu": lambda z, _: F.relu(z),
    "sigmoid": lambda z, _: torch.sigmoid(z),
    "tanh": lambda z, _: torch.tanh(z),
    "softrelu": lambda z, _: F.softplus(z, threshold=100),
    "softsign": lambda z, _: F.softsign(z),
    "leaky": lambda z, alpha: F.leaky_relu(z, alpha),
    "elu": lambda z, alpha: F.elu(z, alpha),
    "selu": lambda z, _: F.selu(z),
    "gelu_erf": lambda z, _: F.gelu(z),
    "gelu_tanh": lambda z, _: F.gelu(z, approximate="tanh"),
    "silu": lambda z, _: F.silu(z),
}


def activate(z: Tensor, attrs: Attrs, slope: Tensor | None = None) -> Tensor:
    kind = attrs.get("kind", "identity")
    if slope is not None:
        return F.prelu(z, slope)
    if kind != "rrelu":
        return ACTIVATIONS[kind](z, attrs.get("alpha", 0.25))
    lower, upper = attrs.get("lower", 0.125), attrs.get("upper", 0.334)
    if not attrs.get("training"):
        return F.rrelu(z, lower, upper)
    slopes = lower + (upper - lower) * (random_words([z.numel()], attrs) >> 8) / 2**24
    return F.prelu(z.reshape(1, -1), slopes).reshape(z.shape)


def activation_cases(d: Draw) -> Iterator[Case]:
    table: list[tuple[str, Attrs]] = [(k, {"kind": k}) for k in (*ACTIVATIONS, "prelu", "rrelu")]
    table += [
        ("leaky_negative", {"kind": "leaky", "alpha": -0.5}),
        ("elu_one", {"kind": "elu", "alpha": 1.0}),
        ("prelu_shared", {"kind": "prelu"}),
        ("rrelu_training", {"kind": "rrelu", "training": 1, "upper": 0.5, **d.random_attrs()}),
    ]
    for name, attrs in table:
        shape = (d.odd(3, 7), d.prime(5, 13), d.between(1, 3))
        channels, x, dy = shape[1], d.normal(*shape, std=2), d.normal(*shape)
        bias = None if name in ("elu_one", "rrelu") else d.normal(channels)
        slopes = {"prelu": channels, "prelu_shared": 1}.get(name)
        slope = leaf(d.normal(slopes, std=0.5)) if slopes else None
        x[0, 0, 0] = 0.0 if bias is None else -bias[0]  # z is exactly 0 here.
        x[1, :4, 0] = torch.tensor([-1e4, 1e4, -95.0, 95.0])
        xs, bs = leaf(x), default(bias, channels, 0.0)
        y = activate(xs + bs[:, None], attrs, slope)
        torch.autograd.backward(y, dy)
        inputs = {"x": x, "bias": bias, "slope": slope}
        source = f"torch.nn.functional ({attrs['kind']})"
        yield Case("bias_activation", name, inputs, {"y": y}, attrs, source)
        out = {"dx": xs.grad, "dbias": bs.grad, "dslope": None if slope is None else slope.grad}
        inputs = {"dy": dy, **inputs}
        yield Case("bias_activation_backward", name, inputs, out, attrs, f"autograd of {source}")


def torch_pool(x: Tensor, attrs: Attrs) -> Tensor:
    k, s, p = (
        [attrs.get(letter + axis, absent) for axis in "dhw"] for letter, absent in (("k", 1), ("s", 1), ("p", 0))
    )
    if attrs.get("global"):
        k, s, p = list(x.shape[2:]), [1] * 3, [0] * 3
    kind, full = attrs.get("kind", "max"), attrs.get("convention") == "full"
    if kind == "max":
        y = F.max_pool3d(x, k, s, p, ceil_mode=full)
    elif kind == "avg":
        y = F.avg_pool3d(x, k, s, p, full, bool(attrs.get("count_include_pad", 1)))
    else:
        power = attrs.get("power", 2) if kind == "lp" else 1
        y = F.avg_pool3d(x**power, k, s, p, full, divisor_override=1)
        if power > 1:
            y = y.sign() * torch.where(y == 0, 1.0, y).abs() ** (1 / power)
    if full:  # PyTorch drops a last window without cells; the specification keeps it as 0.
        for axis in range(3):
            extent = 1 + math.ceil((x.shape[2 + axis] + 2 * p[axis] - k[axis]) / s[axis])
            y = F.pad(y, [0, 0] * (2 - axis) + [0, extent - y.shape[2 + axis]])
    return y


def pooling_cases(d: Draw) -> Iterator[Case]:
    def window(axes: str, k: int, s: int, p: int) -> Attrs:
        return {c + axis: v for c, v in zip("ksp", (k, s, p), strict=True) for axis in axes}

    line, odd = (1, 1, d.prime(11, 31)), (1, d.odd(5, 9), d.odd(5, 9))
    even, cube = (
        (1, 2 * d.between(3, 4), 2 * d.between(3, 4)),
        (d.between(3, 4), 5, d.between(4, 6)),
    )
    full: Attrs = {"convention": "full"}
    mixed: Attrs = {"kd": 2, "kh": 3, "kw": 2, "sd": 1, "sh": 2, "sw": 3, "ph": 1, "pw": 1}
    table: list[tuple[str, tuple[int, int, int], Attrs]] = [
        ("max_1d", line, window("w", 2, 2, 0) | full),
        ("max_2d", odd, window("hw", 3, 2, 1)),
        ("max_3d_nhwc", cube, mixed | {"layout": "nhwc"}),
        ("max_ties", odd, window("hw", 3, 1, 1)),
        ("max_empty_window", odd, window("hw", 2, 2, 1) | full),
        ("max_global", cube, {"global": 1}),
        ("avg_full", even, window("hw", 3, 2, 1) | full | {"kind": "avg"}),
        ("avg_cells", even, window("hw", 3, 2, 1) | full | {"kind": "avg", "count_include_pad": 0}),
        ("avg_3d", cube, mixed | {"kind": "avg"}),
        ("avg_empty_window", line, window("w", 2, 2, 1) | full | {"kind": "avg"}),
        ("avg_global_nhwc", odd, {"kind": "avg", "global": 1, "layout": "nhwc"}),
        ("sum_2d", odd, window("hw", 2, 3, 0) | {"kind": "sum"}),
        ("lp1", line, window("w", 3, 2, 1) | {"kind": "lp", "power": 1}),
        ("lp2_zero_window", odd, window("hw", 3, 2, 1) | {"kind": "lp"}),
        ("lp3", cube, window("dhw", 2, 2, 0) | full | {"kind": "lp", "power": 3}),
    ]
    for name, extents, attrs in table:
        x = d.normal(d.between(1, 2), d.between(2, 3), *extents, mean=-0.5)
        if name == "max_ties":
            x = x.round()
        if name == "lp2_zero_window":
            x[..., :4, :4] = 0
        y = torch_pool(x.requires_grad_(), attrs)
        dy = d.normal(*y.shape)
        (dx,) = torch.autograd.grad(y, x, dy)
        source = "F.avg_pool3d" if "kind" in attrs else "F.max_pool3d"
        source += ", empty windows appended as 0" if "empty" in name else ""
        inputs, out = in_layout({"x": x}, attrs), in_layout({"y": y}, attrs)
        yield Case("pooling", name, inputs, out, attrs, source)
        inputs, out = in_layout({"dy": dy, "x": x}, attrs), in_layout({"dx": dx}, attrs)
        yield Case("pooling_backward", name, inputs, out, attrs, f"autograd of {source}")


# Data movement


def sequence_cases(d: Draw) -> Iterator[Case]:
    for name, axis, steps, batch, width in [
        ("time_major", 0, d.prime(5, 13), d.between(3, 5), d.odd(3, 9)),
        ("batch_major", 1, d.prime(5, 13), d.between(3, 4), 8),
        ("no_lengths", 0, d.between(2, 6), 2, d.odd(3, 9)),
        ("one", 1, 1, 1, 1),
        ("empty_sequence", 0, d.between(4, 8), 3, 1),
    ]:
        x, dy = d.normal(steps, batch, width).numpy(), d.normal(batch, width)
        lengths = d.integers(batch, low=steps if name == "no_lengths" else 1, high=steps)
        lengths[0] = 0 if name == "empty_sequence" else steps
        value = -1.5 if axis else 0.0
        masked, flipped, dx = np.full_like(x, value), x.copy(), np.zeros_like(x)
        for b, n in enumerate(lengths.tolist()):
            masked[:n, b], flipped[:n, b] = x[:n, b], x[:n, b][::-1]
        last = (lengths.numpy() - 1, np.arange(batch))
        dx[last] = dy.numpy()
        xt, masked_t, flipped_t, dxt = (torch.from_numpy(a.swapaxes(0, axis)) for a in (x, masked, flipped, dx))
        given = None if name == "no_lengths" else lengths
        inputs, attrs, source = {"x": xt, "lengths": given}, {"axis": axis}, "numpy indexing"
        yield Case("sequence_mask", name, inputs, {"y": masked_t}, {**attrs, "value": value}, source)
        yield Case("sequence_reverse", name, inputs, {"y": flipped_t}, attrs, source)
        if name != "empty_sequence":
            yield Case("sequence_last", name, inputs, {"y": torch.from_numpy(x[last])}, attrs, source)
            inputs, attrs = {"dy": dy, "lengths": given}, {**attrs, "seq_len": steps}
            yield Case("sequence_last_backward", name, inputs, {"dx": dxt}, attrs, source)


def index_copy_cases(d: Draw) -> Iterator[Case]:
    for name, rows, count, width in [
        ("some", d.prime(11, 23), d.between(3, 7), d.odd(3, 13)),
        ("all", 7, 7, 8),
        ("one", d.odd(3, 9), 1, 1),
    ]:
        x, src, dy = (
            leaf(d.normal(rows, width)),
            leaf(d.normal(count, width)),
            d.normal(rows, width),
        )
        index = torch.from_numpy(d.rng.permutation(rows)[:count])
        y, source = x.index_copy(0, index, src), "torch.index_copy"
        yield Case("index_copy", name, {"x": x, "index": index, "src": src}, {"y": y}, {}, source)
        dx, dsrc = torch.autograd.grad(y, [x, src], dy)
        inputs, out = {"dy": dy, "index": index}, {"dx": dx, "dsrc": dsrc}
        yield Case("index_copy_backward", name, inputs, out, {}, f"autograd of {source}")


def padding_cases(d: Draw) -> Iterator[Case]:
    for name, steps, lengths, width, value in [
        ("ragged", 11, [d.between(1, 10), 11, d.between(1, 10)], d.odd(3, 9), 0.0),
        ("empty_sequences", 7, [0, d.between(1, 6), 0, d.between(1, 6), 0], 8, -2.0),
        ("to_block", 16, [d.odd(9, 15)] * 2, d.odd(3, 9), 0.0),
        ("one", 1, [1], 1, 0.0),
    ]:
        x, offsets = d.normal(len(lengths), steps, width), offsets_of(lengths)
        live = torch.arange(steps) < torch.tensor(lengths)[:, None]
        source = "torch boolean-mask indexing"
        yield Case("unpad", name, {"x": x, "offsets": offsets}, {"y": x[live]}, {}, source)
        out, attrs = (
            {"y": x.masked_fill(~live[..., None], value)},
            {"seq_len": steps, "value": value},
        )
        yield Case("pad", name, {"x": x[live], "offsets": offsets}, out, attrs, source)


# Optimisers


def segment_sizes(d: Draw) -> list[int]:
    return [d.prime(30, 70), 1, 0, d.odd(3, 15), 16, d.odd(17, 33)]


def l2_norm_cases(d: Draw) -> Iterator[Case]:
    spoilers = {"infinity": -INF, "nan": math.nan, "overflow": 2.0**100}
    for name in ("ragged", "one", "long", "zeros", "beyond_f16", *spoilers):
        sizes = {"one": [1], "long": [3, d.prime(4100, 4500)]}.get(name, segment_sizes(d))
        x = d.normal(sum(sizes), std={"zeros": 0, "beyond_f16": 5000}.get(name, 1))
        if name in spoilers:
            x[d.between(0, len(x) - 1)] = spoilers[name]
        norms = torch.stack([torch.linalg.vector_norm(part) for part in (*torch.split(x, sizes), x)])
        norms[norms.square() > torch.finfo(torch.float32).max] = INF
        out = {
            "norms": norms[:-1],
            "total": norms[-1:],
            "nonfinite": (~norms[-1:].isfinite()).int(),
        }
        inputs = {"x": x, "offsets": offsets_of(sizes)}
        yield Case("l2_norm", name, inputs, out, {}, "torch.linalg.vector_norm")


# An update takes one segment (p, with the working gradient in p.grad), its moments, its
# weight decay and the attributes, and changes p and the moments in place.
Update = Callable[[Tensor, dict[str, Tensor], float, Attrs], None]


def adam_update(p: Tensor, state: dict[str, Tensor], decay: float, attrs: Attrs) -> None:
    betas, eps = (attrs.get("beta1", 0.9), attrs.get("beta2", 0.999)), attrs.get("eps", 1e-8)
    # After enough steps both bias corrections are exactly 1.
    step = attrs.get("step", 1) if attrs.get("bias_correction", 1) else 10**9
    if attrs.get("eps_mode") == "legacy":
        eps /= math.sqrt(1 - betas[1] ** step)
    kind = torch.optim.Adam if attrs.get("decay_mode") == "l2" else torch.optim.AdamW
    optimiser = kind([p], attrs.get("lr", 1e-3), betas, eps, decay)
    moments = {"exp_avg": state["m"], "exp_avg_sq": state["v"]}
    optimiser.state[p] = {"step": torch.tensor(step - 1.0), **moments}
    optimiser.step()


def lamb_update(p: Tensor, state: dict[str, Tensor], decay: float, attrs: Attrs) -> None:
    assert p.grad is not None
    if not attrs.get("grad_averaging", 1):  # Add the part of the gradient that Adam leaves out.
        state["m"] += p.grad + (decay * p if attrs.get("decay_mode") == "l2" else 0)
    moved = p.clone()
    moved.grad = p.grad
    adam_update(moved, state, decay, {"eps": 1e-6, **attrs, "lr": 1.0})
    u, ratio = p - moved, 1.0
    if (decay or attrs.get("always_adapt")) and p.any() and u.any():
        ratio = min(float(p.norm() / u.norm()), attrs.get("max_trust") or INF)
        ratio = max(ratio, attrs.get("min_trust", 0))
    p -= attrs.get("lr", 1e-3) * ratio * u


def larc_update(p: Tensor, state: dict[str, Tensor], decay: float, attrs: Attrs) -> None:
    assert p.grad is not None
    lr, p_norm, g_norm = attrs.get("lr", 1e-3), float(p.norm()), float(p.grad.norm())
    if p_norm and g_norm:
        rate = attrs.get("trust", 0.02) * p_norm / (g_norm + decay * p_norm + attrs.get("eps", 1e-8))
        p.grad = (p.grad + decay * p) * (rate if attrs.get("mode") == "scale" else min(rate / lr, 1))
    momentum, nesterov = attrs.get("momentum", 0), bool(attrs.get("nesterov"))
    optimiser = torch.optim.SGD([p], lr, momentum, attrs.get("dampening", 0), nesterov=nesterov)
    if attrs.get("step", 1) > 1:
        optimiser.state[p] = {"momentum_buffer": state["m"].clone()}
    optimiser.step()
    if momentum:
        state["m"].copy_(optimiser.state[p]["momentum_buffer"])


def optimiser_case(d: Draw, op: str, name: str, attrs: Attrs, update: Update, source: str) -> Case:
    sizes, scale = [1] if name == "one" else segment_sizes(d), attrs.get("grad_scale", 1)
    n, size = sum(sizes), 1e-7 if "tiny" in name else 1.0
    p, g = d.normal(n), d.normal(n, std=size * scale)
    state = {"m": d.normal(n, std=0.3 * size)}
    if op != "larc":
        state["v"] = d.uniform(n, low=0.01 * size**2, high=size**2)
        if attrs.get("step", 1) == 1:
            state = {key: torch.zeros(n) for key in state}
    if name == "zero_norms":
        p[: sizes[0]], g[-sizes[-1] :] = 0, 0
    if name == "skip":
        g[d.between(0, n - 1)] = INF
    wd_scale = torch.tensor([1, 0, 1, 0.5, 0, 1]) if "groups" in name else None
    norm = f32(g.norm())[None] if "clipped" in name or name == "skip" else None
    skip = None if norm is None else (~norm.isfinite()).int()
    inputs = {"p": p, "g": g, **state, "offsets": offsets_of(sizes), "wd_scale": wd_scale}
    inputs |= {"grad_norm": norm, "skip": skip}

    p, state = p.clone(), {key: t.clone() for key, t in state.items()}
    if name != "skip":
        p.grad = g / scale
        limit = attrs.get("max_grad_norm", 1 if op == "lamb" else 0)
        if norm is not None and limit > 0:
            torch.nn.utils.clip_grads_with_norm_(p, limit, norm[0] / scale)
        for k, (start, end) in enumerate(itertools.pairwise(offsets_of(sizes).tolist())):
            decay = attrs.get("weight_decay", 0.01 if op == "lamb" else 0)
            decay *= 1 if wd_scale is None else float(wd_scale[k])
            part = p[start:end]
            part.grad = p.grad[start:end]
            update(part, {key: t[start:end] for key, t in state.items()}, decay, attrs)
    out = {"p": p, "p_copy": p, "g": torch.zeros(n) if attrs.get("zero_grad") else g, **state}
    return Case(op, name, inputs, out, attrs, "inputs unchanged" if name == "skip" else source)


def optimiser_cases(d: Draw) -> Iterator[Case]:
    def later(**attrs: object) -> Attrs:
        return {"step": d.between(2, 20), "lr": 0.05, "weight_decay": 0.1, **attrs}

    mixed: Attrs = {"grad_scale": 1024.0, "max_grad_norm": 1.0, "zero_grad": 1}
    shared: dict[str, Attrs] = {
        "defaults": {},
        "one": later(),
        "groups": later(),
        "clipped": later(**mixed),
        "unclipped": later(grad_scale=128.0, max_grad_norm=1000.0),
        "skip": later(**mixed),
    }
    adam: dict[str, Attrs] = {
        "l2_groups": later(decay_mode="l2", beta1=0.8, beta2=0.98, eps=1e-6),
        "tiny_corrected": later(),
        "tiny_legacy": later(eps_mode="legacy"),
        "no_bias_correction": later(bias_correction=0),
        "late": later(step=100000),
    }
    lamb: dict[str, Attrs] = {
        "l2": later(decay_mode="l2"),
        "no_averaging": later(grad_averaging=0),
        "zero_norms": {"lr": 0.05, "weight_decay": 0.0, "always_adapt": 1},
        "max_trust_groups": later(bias_correction=0, always_adapt=1, max_trust=0.3),
        "min_trust": later(min_trust=20.0),
    }
    larc: dict[str, Attrs] = {
        "first_step": later(step=1, momentum=0.9, dampening=0.5),
        "momentum": later(momentum=0.9, dampening=0.25, lr=0.02),
        "scale": later(mode="scale", momentum=0.9, trust=0.001, lr=10.0),
        "nesterov": later(momentum=0.8, nesterov=1),
        "zero_norms": later(momentum=0.9),
        "tiny_scale": later(mode="scale", weight_decay=0.0, eps=1e-6),
    }
    for op, own, update, source in [
        ("adam", adam, adam_update, "torch.optim.Adam or AdamW (legacy mode by rescaling eps)"),
        ("lamb", lamb, lamb_update, "composed: torch.optim.Adam or AdamW times the trust ratio"),
        ("larc", larc, larc_update, "composed: the local rate, then torch.optim.SGD"),
    ]:
        for name, attrs in (shared | own).items():
            yield optimiser_case(d, op, name, attrs, update, source)


# Transducer


def lattice(f_len: Tensor, g_len: Tensor, frames: int, symbols: int) -> Tensor:
    """Which cells of [B, L, U] are inside their utterance."""
    in_time = torch.arange(frames)[:, None] < f_len[:, None, None]
    return in_time & (torch.arange(symbols) < g_len[:, None, None])


def joint_cases(d: Draw) -> Iterator[Case]:
    table: list[tuple[str, Attrs]] = [
        ("plain", {}),
        ("relu", {"relu": 1}),
        ("relu_dropout", {"relu": 1, "p": 0.25, **d.random_attrs()}),
        ("packed", {}),
        ("packed_dropout", {"p": 0.5, **d.random_attrs()}),
        ("one", {"relu": 1}),
    ]
    for name, attrs in table:
        sizes = (3, d.between(4, 6), d.between(2, 4), d.prime(5, 13))
        batch, frames, symbols, width = (1, 1, 1, 1) if name == "one" else sizes
        f, g = leaf(d.normal(batch, frames, width)), leaf(d.normal(batch, symbols, width))
        f_len, g_len = d.integers(batch, low=1, high=frames), d.integers(batch, low=1, high=symbols)
        f_len[0], g_len[0], f_len[-1], g_len[-1] = frames, 1, max(1, frames - 1), symbols
        live, p = lattice(f_len, g_len, frames, symbols), attrs.get("p", 0.0)
        s = f[:, :, None] + g[:, None]
        y = torch.where(live[..., None], drop(F.relu(s) if attrs.get("relu") else s, p, attrs), -1.0)
        gate = keep(s.shape, p, attrs) & live[..., None] & ((s > 0) | (not attrs.get("relu")))
        lengths = {"f_len": f_len, "g_len": g_len}
        if "packed" in name:
            y, gate, lengths["offsets"] = y[live], gate[live], offsets_of((f_len * g_len).tolist())
        source = "torch broadcasting, F.relu, Philox mask"
        out = {"y": y, "gate": gate}
        yield Case("transducer_joint", name, {"f": f, "g": g, **lengths}, out, attrs, source)
        dy = d.normal(*y.shape)
        df, dg = torch.autograd.grad(y, [f, g], dy)
        inputs, out = {"dy": dy, "gate": gate if attrs else None, **lengths}, {"df": df, "dg": dg}
        attrs = {"p": p, "max_f_len": frames, "max_g_len": symbols}
        yield Case("transducer_joint_backward", name, inputs, out, attrs, f"autograd of {source}")


def alignment_loss(log_probs: Tensor, labels: list[int], frames: int, blank: int) -> Tensor:
    """The RNN-T loss by listing every alignment, so with no forward-backward recursion."""
    moves, scores = frames - 1 + len(labels), []
    for emitting in itertools.combinations(range(moves), len(labels)):
        t, u, path = 0, 0, []
        for move in range(moves + 1):
            path.append((t, u, labels[u] if move in emitting else blank))
            t, u = (t, u + 1) if move in emitting else (t + 1, u)
        scores.append(log_probs[tuple(torch.tensor(path).T)].sum())
    return -torch.logsumexp(torch.stack(scores), 0)


def transducer_loss_cases(d: Draw) -> Iterator[Case]:
    for name in ("plain", "blank_zero", "packed", "large_logits", "two_symbols", "one_frame"):
        batch, frames, most = 3, 1 if name == "one_frame" else d.between(5, 7), d.between(3, 4)
        v = 2 if name == "two_symbols" else d.prime(5, 17)
        blank = {"blank_zero": 0, "packed": v // 2}.get(name, v - 1)
        x = leaf(d.normal(batch, frames, most + 1, v, std=100 if name == "large_logits" else 1))
        label = (d.integers(batch, most, low=1, high=v - 1) + blank) % v
        f_len = torch.tensor([frames, d.between(1, frames), max(1, frames - 2)])
        y_len = torch.tensor([most, 0, d.between(1, most - 1)])
        dloss = d.normal(batch) if name in ("blank_zero", "packed") else None
        losses = [
            alignment_loss(F.log_softmax(x[b], -1), label[b, :y].tolist(), int(f_len[b]), blank)
            for b, y in enumerate(y_len.tolist())
        ]
        loss = torch.stack(losses)
        (dx,) = torch.autograd.grad(loss, x, default(dloss, batch, 1.0))
        inputs = {"x": x, "label": label, "f_len": f_len, "y_len": y_len, "dloss": dloss}
        if name == "packed":
            live = lattice(f_len, y_len + 1, frames, most + 1)
            inputs |= {"x": x[live], "offsets": offsets_of((f_len * (y_len + 1)).tolist())}
            dx = dx[live]
        source = "sum over every alignment of F.log_softmax, autograd"
        yield Case("transducer_loss", name, inputs, {"loss": loss, "dx": dx}, {"blank": blank}, source)


# Transformer


def linear_cases(d: Draw) -> Iterator[Case]:
    op = "linear_bias_activation"
    table: list[tuple[str, tuple[int, int, int], Attrs]] = [
        ("identity", (d.odd(3, 9), d.prime(5, 17), d.prime(17, 41)), {}),
        ("relu", (d.prime(11, 19), d.prime(11, 19), d.odd(5, 15)), {"kind": "relu"}),
        ("gelu_tanh", (16, 16, 32), {"kind": "gelu_tanh"}),
        ("gelu_erf_one_row", (1, d.odd(9, 21), d.odd(9, 21)), {"kind": "gelu_erf"}),
        ("silu_no_bias", (d.odd(3, 9), 1, d.prime(200, 300)), {"kind": "silu"}),
        ("leaky_outer_product", (d.odd(3, 9), d.odd(3, 9), 1), {"kind": "leaky", "alpha": 0.1}),
    ]
    for name, (m, n, k), attrs in table:
        x, w = leaf(d.normal(m, k)), leaf(d.normal(n, k, std=k**-0.5))
        bias, dy = None if "no_bias" in name else d.normal(n), d.normal(m, n)
        bs = default(bias, n, 0.0)
        z = F.linear(x, w, bs)
        source = "F.linear, torch.nn.functional activation"
        out = {"y": activate(z, attrs), "z": z}
        yield Case(op, name, {"x": x, "w": w, "bias": bias}, out, attrs, source)
        saved = leaf(f32(z))
        dz = torch.autograd.grad(activate(saved, attrs), saved, dy)
        out = dict(zip(("dx", "dw", "dbias"), torch.autograd.grad(z, [x, w, bs], dz), strict=True))
        inputs = {"dy": dy, "x": x, "w": w, "z": saved if attrs else None}
        yield Case(f"{op}_backward", name, inputs, out, attrs, f"autograd of {source}")


def head_layout(head: int, attrs: Attrs, windows: list[int], ranges: list[list[int]]) -> NDArray[np.bool_]:
    kind, n, causal = attrs.get("kind", "dense"), attrs["blocks"], attrs.get("causal")
    w, g = attrs.get("local_blocks", 4), attrs.get("global_blocks", 1)
    i, j = np.indices((n, n))
    if kind == "dense":
        on, ranges = np.ones((n, n), bool), []
    elif kind == "fixed":
        first = w - (1 + head % attrs.get("patterns", 1)) * g
        starts = [min(e + first, n - g) for e in range(0, n, w)]
        on, ranges = i // w == j // w, [[s, s + g] for s in starts]
    elif kind == "variable":
        sizes = windows + windows[-1:] * n
        owner = np.repeat(np.arange(len(sizes)), sizes)
        on = owner[i] == owner[j]
    else:
        on = abs(i - j) <= attrs.get("window", 3) // 2
        ranges = [[0, g]] if kind == "bigbird" else ranges
    for start, end in ranges:
        on[:, start:end] = True
        on[start:end] |= kind in ("bigbird", "bslongformer") or bool(attrs.get("horizontal"))
    if kind in ("variable", "bigbird"):
        for row, words in enumerate(random_words((head + 1, n, n), attrs)[head].numpy()):
            order = np.argsort(words[: row + 1 if causal else n], kind="stable")
            on[row, order[: attrs.get("random_blocks", 0)]] = True
    return np.tril(on) if causal else on


def make_layout(attrs: Attrs, windows: list[int] | None = None, ranges: list[list[int]] | None = None) -> Tensor:
    heads = range(attrs.get("heads", 1))
    layouts = [head_layout(h, attrs, windows or [4], ranges or [[0, 1]]) for h in heads]
    return torch.from_numpy(np.stack(layouts))


def layout_cases(d: Draw) -> Iterator[Case]:
    fixed: Attrs = {"kind": "fixed", "heads": 4}
    picks: Attrs = {"heads": 2, "random_blocks": 2, **d.random_attrs()}
    table: list[tuple[str, Attrs, list[int] | None, list[list[int]] | None]] = [
        ("dense", {}, None, None),
        ("fixed_patterns", fixed | {"patterns": 4}, None, None),
        ("fixed_causal", fixed | {"causal": 1, "global_blocks": 2, "patterns": 2}, None, None),
        ("fixed_horizontal", {"kind": "fixed", "horizontal": 1, "local_blocks": 6}, None, None),
        ("variable_defaults", {"kind": "variable"}, None, None),
        ("variable", {"kind": "variable", "horizontal": 1}, [1, 4, 3], [[2, 3], [9, 11]]),
        ("variable_random", {"kind": "variable", **picks}, [2], None),
        ("bigbird", {"kind": "bigbird", "global_blocks": 2, **picks}, None, None),
        ("bigbird_causal", {"kind": "bigbird", "causal": 1, **picks}, None, None),
        ("bslongformer", {"kind": "bslongformer", "window": 4}, None, [[3, 4], [12, 99]]),
    ]
    for name, attrs, windows, ranges in table:
        attrs = attrs | {"blocks": d.odd(13, 23)}
        given = {"windows": windows, "globals": ranges}
        inputs = {key: torch.tensor(value) for key, value in given.items() if value}
        out = {"layout": make_layout(attrs, windows, ranges)}
        yield Case("sparse_layout", name, inputs, out, attrs, "composed: the layout rules in numpy")


def live_pairs(length: int, layout: Tensor | None, mask: Tensor | None, attrs: Attrs) -> Tensor:
    """Which (query, key) pairs attend; broadcasts to [B, H, L, L]."""
    live = torch.ones(1, 1, length, length, dtype=torch.bool)
    if layout is not None:
        block = torch.arange(length) // attrs.get("block", 16)
        live = live & layout[:, block][:, :, block]
    if mask is not None:
        live = live & ~mask[:, None, None]
    return live.tril() if attrs.get("causal") else live


def attend(q: Tensor, k: Tensor, v: Tensor, live: Tensor, p: float, attrs: Attrs) -> Tensor:
    scale = attrs.get("scale") or None
    if not p:
        return F.scaled_dot_product_attention(q, k, v, live, scale=scale)
    identity = torch.eye(q.shape[2]).expand(*q.shape[:2], -1, -1)
    return drop(F.scaled_dot_product_attention(q, k, identity, live, scale=scale), p, attrs) @ v


def attention_cases(d: Draw) -> Iterator[Case]:
    op = "block_sparse_attention"
    fixed: Attrs = {"kind": "fixed", "heads": 2, "local_blocks": 2, "patterns": 2}
    bigbird: Attrs = {"kind": "bigbird", "random_blocks": 1, **d.random_attrs()}
    table: list[tuple[str, int, int, Attrs | None, Attrs]] = [
        ("dense", 2, d.prime(5, 13), None, {}),
        ("one", 1, 1, None, {}),
        ("fixed", 1, 64, fixed, {}),
        ("bigbird_padded", 2, d.prime(23, 31), bigbird, {"block": 4}),
        (
            "longformer_causal",
            1,
            d.odd(19, 25),
            {"kind": "bslongformer"},
            {"block": 3, "causal": 1},
        ),
        ("dropout_padded", 2, d.odd(13, 19), fixed, {"block": 4, "p": 0.2, **d.random_attrs()}),
        ("dead_rows_padded", 2, d.odd(13, 15), fixed, {"block": 4}),
        ("large_logits", 1, d.prime(11, 19), None, {"scale": 100.0}),
    ]
    for name, batch, length, pattern, attrs in table:
        shape = (batch, 2, length, 4 if name == "fixed" else d.odd(3, 7))
        (q, k, v), dy = (leaf(d.normal(*shape)) for _ in range(3)), d.normal(*shape)
        blocks = math.ceil(length / attrs.get("block", 16))
        layout = None if pattern is None else make_layout(pattern | {"blocks": blocks})
        mask = None
        if "padded" in name:
            mask = torch.arange(length) >= d.integers(batch, 1, low=length // 2, high=length - 1)
        if layout is not None and mask is not None and "dead" in name:
            mask[0], layout[1, 1] = True, False
        live = live_pairs(length, layout, mask, attrs)
        y = attend(q, k, v, live, attrs.get("p", 0), attrs)
        scores = q @ k.mT * attrs.get("scale", shape[3] ** -0.5)
        lse = scores.masked_fill(~live, -INF).logsumexp(-1)
        inputs = {"q": q, "k": k, "v": v, "layout": layout, "mask": mask}
        source = "F.scaled_dot_product_attention with the layout expanded to a mask"
        yield Case(op, name, inputs, {"y": y, "lse": lse}, attrs, f"{source}, torch.logsumexp")
        out = dict(zip(("dq", "dk", "dv"), torch.autograd.grad(y, [q, k, v], dy), strict=True))
        inputs = {"dy": dy, "y": f32(y), "lse": f32(lse), **inputs}
        yield Case(f"{op}_backward", name, inputs, out, attrs, f"autograd of {source}")


ENCODER_PARAMETERS = {
    "w_qkv": "self_attn.in_proj_weight",
    "b_qkv": "self_attn.in_proj_bias",
    "w_o": "self_attn.out_proj.weight",
    "b_o": "self_attn.out_proj.bias",
    "w_1": "linear1.weight",
    "b_1": "linear1.bias",
    "w_2": "linear2.weight",
    "b_2": "linear2.bias",
    "gamma_1": "norm1.weight",
    "beta_1": "norm1.bias",
    "gamma_2": "norm2.weight",
    "beta_2": "norm2.bias",
}


class StreamDropout(torch.nn.Module):  # type: ignore[misc, unused-ignore]  # the linters run without torch
    """Stands in for an encoder layer's hidden dropout."""

    def __init__(self, attrs: Attrs, substream: int) -> None:
        super().__init__()
        self.attrs, self.substream = attrs, substream

    def forward(self, x: Tensor) -> Tensor:
        return drop(x, self.attrs.get("p_hidden", 0), self.attrs, self.substream)


def use_stream_attention(attention: torch.nn.MultiheadAttention, live: Tensor, attrs: Attrs) -> None:
    """Replace the module's result with one whose dropout follows the random stream."""

    def hook(_module: torch.nn.Module, args: tuple[Tensor, ...], _out: object) -> tuple[Tensor, None]:
        qkv = F.linear(args[0], attention.in_proj_weight, attention.in_proj_bias)
        q, k, v = torch.unflatten(qkv, 2, (3, attrs["heads"], -1)).permute(2, 0, 3, 1, 4)
        context = attend(q, k, v, live, attrs["p_attn"], attrs)
        return attention.out_proj(context.transpose(1, 2).flatten(2)), None

    attention.register_forward_hook(hook)


def torch_encoder_layer(d: Draw, width: int, inner: int, attrs: Attrs) -> torch.nn.TransformerEncoderLayer:
    layer = torch.nn.TransformerEncoderLayer(
        width,
        attrs["heads"],
        inner,
        dropout=0.0,
        activation=lambda z: activate(z, {"kind": "gelu_tanh", **attrs}),
        layer_norm_eps=attrs.get("eps", 1e-12),
        batch_first=True,
        norm_first=bool(attrs.get("pre_ln", 1)),
    )
    layer.add_module("dropout1", StreamDropout(attrs, 1))
    layer.add_module("dropout2", StreamDropout(attrs, 2))
    for name, path in ENCODER_PARAMETERS.items():
        parameter = layer.get_parameter(path)
        parameter.data = d.normal(*parameter.shape, mean=float("gamma" in name), std=0.3)
    return layer


def encoder_cases(d: Draw) -> Iterator[Case]:
    op = "bert_encoder_layer"
    noisy: Attrs = {"heads": 2, "p_attn": 0.1, "p_hidden": 0.2, **d.random_attrs()}
    table: list[tuple[str, int, Attrs]] = [
        ("pre_ln", d.prime(5, 11), {"heads": 2}),
        ("post_ln_padded", d.prime(5, 11), {"heads": 3, "pre_ln": 0, "kind": "gelu_erf"}),
        ("sparse_padded", d.odd(13, 19), {"heads": 2, "block": 2}),
        ("one_token", 1, {"heads": 1, "kind": "relu", "eps": 1e-5}),
        ("pre_ln_dropout", d.prime(5, 11), noisy),
        ("post_ln_dropout_padded", d.prime(5, 11), noisy | {"pre_ln": 0}),
    ]
    for name, length, attrs in table:
        batch, heads = 2, attrs["heads"]
        width = heads * d.between(3, 5)
        layer = torch_encoder_layer(d, width, d.prime(11, 23), attrs)
        x, dy = leaf(d.normal(batch, length, width)), d.normal(batch, length, width)
        mask, layout = None, None
        if "padded" in name:
            mask = torch.arange(length) >= d.integers(batch, 1, low=2, high=length - 1)
        if "sparse" in name:
            layout = make_layout({"kind": "bslongformer", "blocks": (length + 1) // 2})
        live, source = live_pairs(length, layout, mask, attrs), "torch.nn.TransformerEncoderLayer"
        if "p_attn" in attrs:
            use_stream_attention(layer.self_attn, live, attrs)
            source += " with Philox masks and F.scaled_dot_product_attention"
        y = layer(x, ~live.expand(batch, heads, -1, -1).flatten(0, 1))
        leaves = {"x": x} | {k: layer.get_parameter(v) for k, v in ENCODER_PARAMETERS.items()}
        inputs = {**leaves, "mask": mask, "layout": layout}
        yield Case(op, name, inputs, {"y": y}, attrs, source)
        grads = torch.autograd.grad(y, list(leaves.values()), dy)
        out = {f"d{key}": grad for key, grad in zip(leaves, grads, strict=True)}
        yield Case(f"{op}_backward", name, {"dy": dy, **inputs}, out, attrs, f"autograd of {source}")


# Writing

GROUPS: tuple[Callable[[Draw], Iterator[Case]], ...] = (
    layer_norm_cases,
    rms_norm_cases,
    fused_layer_norm_cases,
    sharded_layer_norm_cases,
    batch_norm_cases,
    softmax_cases,
    cross_entropy_cases,
    softmax_output_cases,
    activation_cases,
    dropout_cases,
    pooling_cases,
    sequence_cases,
    index_copy_cases,
    padding_cases,
    l2_norm_cases,
    optimiser_cases,
    joint_cases,
    transducer_loss_cases,
    linear_cases,
    layout_cases,
    attention_cases,
    encoder_cases,
)


def write_tensors(folder: Path, tensors: Tensors, float_type: type[np.floating[Any]]) -> None:
    folder.mkdir(parents=True)
    for name, tensor in tensors.items():
        if tensor is None:
            continue
        array = tensor.detach().numpy()
        stored_type = {"f": float_type, "b": np.uint8}.get(array.dtype.kind, array.dtype)
        stored = np.ascontiguousarray(array, stored_type)
        if not np.array_equal(stored, array, equal_nan=True):
            raise RuntimeError(f"{folder / name} would be rounded when stored")
        np.save(folder / f"{name}.npy", stored)


def write_case(root: Path, case: Case) -> None:
    folder = root / case.op / case.name
    write_tensors(folder / "in", case.inputs, np.float32)
    write_tensors(folder / "out", case.outputs, np.float64)
    (folder / "attrs.txt").write_text("".join(f"{k}={v}\n" for k, v in case.attrs.items()))
    versions = f"torch {torch.__version__}, numpy {np.__version__}, float64"
    (folder / "source.txt").write_text(f"{case.source} ({versions})\n")


def main() -> None:
    parser = argparse.ArgumentParser(description="Write known-answer cases for the catalogue.")
    parser.add_argument("outdir", type=Path, help="a new or empty folder")
    parser.add_argument("--seed", type=int, required=True, help="chooses the shapes and values")
    args = parser.parse_args()
    if args.seed < 0:
        parser.error("--seed must not be negative")
    if args.outdir.exists() and (not args.outdir.is_dir() or any(args.outdir.iterdir())):
        parser.error(f"{args.outdir} is not an empty folder")
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(1)
    check_philox()
    counts: dict[str, int] = {}
    for group in GROUPS:
        for case in group(Draw(args.seed, group.__name__)):
            write_case(args.outdir, case)
            counts[case.op] = counts.get(case.op, 0) + 1
    for op, count in counts.items():
        print(f"{count:4} {op}")
    print(f"{sum(counts.values()):4} cases for {len(counts)} ops")


if __name__ == "__main__":
    main()
