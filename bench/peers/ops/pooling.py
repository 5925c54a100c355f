"""Pooling, through PyTorch's 2-D kernels wherever the depth is 1."""

from collections.abc import Callable

import torch.nn.functional as F
from torch import Tensor

from peers.case import Arguments
from peers.peer import Entry, Outputs, Step, backward_of, pytorch, require


def pool_of(a: Arguments, axes: str) -> Callable[[Tensor], Tensor]:
    values, flat = vars(a), axes == "hw"
    if values["global"] and a.kind == "avg":
        return lambda x: (F.adaptive_avg_pool2d if flat else F.adaptive_avg_pool3d)(x, 1)
    window, stride, padding = ([values[letter + axis] for axis in axes] for letter in "ksp")
    if values["global"]:
        window, stride, padding = [values[axis.upper()] for axis in axes], [1] * len(axes), [0] * len(axes)
    full = a.convention == "full"
    if a.kind == "max":
        return lambda x: (F.max_pool2d if flat else F.max_pool3d)(x, window, stride, padding, ceil_mode=full)
    require(a.kind != "lp", "signed lp pooling with padding")
    average, divisor = F.avg_pool2d if flat else F.avg_pool3d, 1 if a.kind == "sum" else None
    return lambda x: average(x, window, stride, padding, full, bool(a.count_include_pad), divisor)


def pooling(a: Arguments) -> Step:
    flat, channels_last = a.D == 1 and a.pd == 0, a.layout == "nhwc"
    pool = pool_of(a, "hw" if flat else "dhw")
    depth = 1 if channels_last else 2

    def run() -> Outputs:
        x = a.x.squeeze(depth) if flat else a.x
        y = pool(x.movedim(-1, 1)).movedim(1, -1) if channels_last else pool(x)
        return {"y": y.unsqueeze(depth) if flat else y}

    return run


SMALL, AWKWARD = {"N": 2, "C": 3, "H": 7, "W": 9}, {"N": 127, "C": 63, "H": 111, "W": 113}

ENTRIES = {
    "pooling": Entry(pytorch(pooling), SMALL, AWKWARD),
    "pooling_backward": Entry(pytorch(backward_of(pooling)), SMALL, AWKWARD),
}
