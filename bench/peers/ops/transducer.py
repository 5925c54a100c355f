"""The transducer's joint and loss."""

import torch
import torch.nn.functional as F
from torch import Tensor

from peers.case import Arguments
from peers.peer import Builder, Entry, Forward, Gradients, Outputs, Peer, Step, differentiate, pytorch, require


def lattice(f_len: Tensor, g_len: Tensor, frames: int, symbols: int) -> Tensor:
    """Which cells of [B, L, U] are inside their utterance."""
    in_time = torch.arange(frames, device=f_len.device)[:, None] < f_len[:, None, None]
    return in_time & (torch.arange(symbols, device=f_len.device) < g_len[:, None, None])


def joint(a: Arguments) -> Step:
    live = lattice(a.f_len, a.g_len, a.L, a.U)

    def activate(s: Tensor) -> Tensor:
        return F.dropout(s.relu_() if a.relu else s, a.p)

    if a.offsets is None:
        dead = ~live[..., None]
        return lambda: {"y": activate(a.f[:, :, None] + a.g[:, None]).masked_fill_(dead, -1)}
    utterance, frame, symbol = live.nonzero().unbind(1)
    f_rows, g_rows = utterance * a.L + frame, utterance * a.U + symbol
    f, g = a.f.flatten(0, 1), a.g.flatten(0, 1)
    return lambda: {"y": activate(f.index_select(0, f_rows) + g.index_select(0, g_rows))}


def joint_backward(a: Arguments) -> Step:
    live = lattice(a.f_len, a.g_len, a.max_f_len, a.max_g_len)
    rows, scale = live.flatten().nonzero().flatten(), 1 / (1 - a.p)
    gate = None if a.gate is None else a.gate != 0
    if a.offsets is None:
        gate = live[..., None] if gate is None else gate & live[..., None]

    def run() -> Outputs:
        e = a.dy if gate is None else a.dy * gate
        if a.offsets is not None:
            e = e.new_zeros(live.numel(), a.H).index_copy_(0, rows, e).view(*live.shape, a.H)
        return {"df": e.sum(2) * scale, "dg": e.sum(1) * scale}

    return run


def forward_variables(blanks: Tensor, labels: Tensor) -> Tensor:
    """Alpha, a whole column at a time: along the frames its recursion is a cumulative log-sum-exp."""
    waits = blanks.cumsum(1) - blanks
    columns = [waits[:, :, 0]]
    for wait, label in zip(waits.unbind(2)[1:], labels.unbind(2), strict=False):
        columns.append(wait + (columns[-1] + label - wait).logcumsumexp(1))
    return torch.stack(columns, 2)


def losses(a: Arguments) -> Step:
    live = lattice(a.f_len, a.y_len + 1, a.L, a.U)
    labels = F.pad(a.label, (0, 1)).clamp(0, a.V - 1)[:, None].expand(live.shape)
    moves = torch.stack([torch.full_like(labels, a.blank), labels], 3)
    rows = None
    if a.offsets is not None:
        moves, rows = moves[live], (live.flatten().cumsum(0) - 1).view(live.shape)
    last = (torch.arange(a.B, device=live.device), a.f_len - 1, a.y_len)

    def run() -> Outputs:
        chosen = F.log_softmax(a.x, -1, dtype=torch.float32).gather(-1, moves)
        blanks, emissions = (chosen if rows is None else chosen[rows]).unbind(3)
        return {"loss": -(forward_variables(blanks, emissions) + blanks)[last]}

    return run


def torchaudio_losses(a: Arguments) -> Step:
    from torchaudio.functional import rnnt_loss

    require(hasattr(torch.ops.torchaudio, "rnnt_loss_forward"), "compiled extension in this build")
    require(a.offsets is None, "packed lattice")
    label, f_len, y_len = a.label.clamp(0, a.V - 1).int(), a.f_len.int(), a.y_len.int()
    # It has no bf16, and gives the loss in the type of the logits, where f16 is too coarse.
    return lambda: {"loss": rnnt_loss(a.x.float(), label, f_len, y_len, a.blank, reduction="none")}


def with_gradient(forward: Forward) -> Builder:
    def build(a: Arguments) -> Step | Gradients:
        if "dx" not in a.wanted:
            return forward(a)
        weights = torch.ones(a.B, device=a.x.device) if a.dloss is None else a.dloss
        return differentiate(forward, a, {"loss": weights}, times_forward=True)

    return build


NO_DROPOUT = {"p": 0.0}

# The peers keep alpha and beta in f32. They reach some thousands, and the gradient is the exponential of their sum.
LOSS_TOLERANCE = 2e-2

ENTRIES = {
    "transducer_joint": Entry(pytorch(joint), {"B": 3, "L": 7, "U": 5, "H": 12}, {"L": 251, "H": 509}, NO_DROPOUT),
    "transducer_joint_backward": Entry(
        pytorch(joint_backward), {"B": 3, "max_f_len": 7, "max_g_len": 5, "H": 12}, {"max_f_len": 251, "H": 509}
    ),
    "transducer_loss": Entry(
        [*pytorch(with_gradient(losses)), Peer("torchaudio", with_gradient(torchaudio_losses))],
        {"B": 3, "L": 7, "U": 5, "V": 11},
        {"L": 251, "V": 1021},
        tolerance=LOSS_TOLERANCE,
    ),
}
