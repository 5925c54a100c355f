"""Times a store's winners beside PyTorch and other libraries. The same command goes on where it stopped."""

import argparse
import sys
import tempfile
from pathlib import Path

import torch
import torch._functorch.config

from peers.benchmark import run_piece
from peers.ops import ENTRIES
from peers.plan import DTYPE_ORDER
from peers.programs import ProgramError, catalogue_shapes
from peers.rehearsal import rehearse

FINE, FINDING, BAD_INPUT = 0, 1, 2


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/peers.sh", description=__doc__)
    parser.add_argument("ops", nargs="*", metavar="OP", help="the default is the whole catalogue")
    parser.add_argument("--dtype", action="append", choices=DTYPE_ORDER, help="may repeat")
    parser.add_argument("--db", type=Path, default=Path("fusetune.db"), help="the store (default fusetune.db)")
    parser.add_argument("-o", type=Path, default=Path("results"), metavar="FOLDER", help="default results")
    parser.add_argument("--gpu", type=int, default=0, metavar="N", help="the GPU's number (default 0)")
    parser.add_argument("--seconds", type=float, default=480, help="begin no case after this long (default 480)")
    parser.add_argument("--rehearse", action="store_true", help="only check, on the CPU and the simulator")
    parser.add_argument("--compile", action="store_true", help="rehearse torch.compile too, which is slow")
    options = parser.parse_args()
    options.ops = options.ops or list(catalogue_shapes())
    if unknown := [op for op in options.ops if op not in ENTRIES]:
        parser.error(f"bench/peers/ops has no peers for {', '.join(unknown)}")
    return options


def run(options: argparse.Namespace, work: Path) -> bool:
    # A compiled backward pass runs many times on one forward pass, so it may not overwrite what that saved.
    torch._functorch.config.donated_buffer = False
    if options.rehearse:
        torch.set_num_threads(1)
        return rehearse(work, options.ops, options.dtype or ["f32"], options.compile)
    if not torch.cuda.is_available():
        print("skipped: PyTorch sees no GPU; --rehearse checks the peers without one")
        return True
    torch.cuda.set_device(options.gpu)
    torch.backends.cudnn.benchmark = True
    return run_piece(options.db, options.o, work, options.ops, options.dtype or DTYPE_ORDER, options.seconds)


def main() -> int:
    try:
        with tempfile.TemporaryDirectory() as work:
            return FINE if run(parse_options(), Path(work)) else FINDING
    except ProgramError as error:
        print(f"peers.sh: {error}", file=sys.stderr)
        return BAD_INPUT


if __name__ == "__main__":
    sys.exit(main())
