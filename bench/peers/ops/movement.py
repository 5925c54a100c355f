"""Ops that only move data. Indices are made beforehand, as a model makes them once for all its layers."""

import torch
from torch import Tensor

from peers.case import Arguments
from peers.peer import Entry, Step, pytorch


def grid_of(a: Arguments, steps: int, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """The row of each step of each sequence in the flat tensor, each step and each length; all broadcast to [L, B]."""
    rows = torch.arange(steps * a.B, device=device)
    lengths = torch.full((a.B,), steps, device=device) if a.lengths is None else a.lengths
    rows = rows.view(a.B, steps).T if a.axis else rows.view(steps, a.B)
    return rows, torch.arange(steps, device=device)[:, None], lengths[None]


def in_layout(grid: Tensor, a: Arguments) -> Tensor:
    return grid.T.contiguous() if a.axis else grid


def take_rows(x: Tensor, rows: Tensor) -> Step:
    return lambda: {"y": x.flatten(0, 1).index_select(0, rows)}


def sequence_mask(a: Arguments) -> Step:
    _, steps, lengths = grid_of(a, a.L, a.x.device)
    live = in_layout(steps < lengths, a)[..., None]
    return lambda: {"y": torch.where(live, a.x, a.value)}


def sequence_reverse(a: Arguments) -> Step:
    rows, steps, lengths = grid_of(a, a.L, a.x.device)
    sources = rows.gather(0, torch.where(steps < lengths, lengths - 1 - steps, steps))
    return take_rows(a.x, in_layout(sources, a).flatten())


def last_rows(a: Arguments, steps: int, device: torch.device) -> Tensor:
    rows, _, lengths = grid_of(a, steps, device)
    return rows.gather(0, lengths - 1)[0]


def sequence_last(a: Arguments) -> Step:
    return take_rows(a.x, last_rows(a, a.L, a.x.device))


def sequence_last_backward(a: Arguments) -> Step:
    rows = last_rows(a, a.seq_len, a.dy.device)
    return lambda: {"dx": a.dy.new_zeros(a.seq_len * a.B, a.D).index_copy_(0, rows, a.dy)}


def index_copy(a: Arguments) -> Step:
    return lambda: {"y": a.x.index_copy(0, a.index, a.src)}


def index_copy_backward(a: Arguments) -> Step:
    return lambda: {"dx": a.dy.index_fill(0, a.index, 0), "dsrc": a.dy.index_select(0, a.index)}


def live_rows(offsets: Tensor, steps: int) -> Tensor:
    return (torch.arange(steps, device=offsets.device) < offsets.diff()[:, None]).flatten().nonzero().flatten()


def unpad(a: Arguments) -> Step:
    return take_rows(a.x, live_rows(a.offsets, a.L))


def pad(a: Arguments) -> Step:
    rows = live_rows(a.offsets, a.seq_len)
    return lambda: {"y": a.x.new_full((a.B * a.seq_len, a.D), a.value).index_copy_(0, rows, a.x)}


SMALL, SMALL_OUTPUT, SMALL_TABLE = {"B": 3, "L": 7, "D": 12}, {"B": 3, "seq_len": 7, "D": 12}, {"R": 9, "K": 4, "D": 12}
AWKWARD = {"D": 1021}

ENTRIES = {
    "sequence_mask": Entry(pytorch(sequence_mask), SMALL, AWKWARD),
    "sequence_reverse": Entry(pytorch(sequence_reverse), SMALL, AWKWARD),
    "sequence_last": Entry(pytorch(sequence_last), SMALL, AWKWARD),
    "sequence_last_backward": Entry(pytorch(sequence_last_backward), SMALL_OUTPUT, AWKWARD),
    "index_copy": Entry(pytorch(index_copy), SMALL_TABLE, AWKWARD),
    "index_copy_backward": Entry(pytorch(index_copy_backward), SMALL_TABLE, AWKWARD),
    "unpad": Entry(pytorch(unpad), SMALL, AWKWARD),
    "pad": Entry(pytorch(pad), SMALL_OUTPUT, AWKWARD),
}
