"""Tunes ops on the simulator, and holds each winner's counts to the goals in docs/counts.md, worst first."""

import argparse
import json
import math
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

FUSETUNE = "build/fusetune"
EXIT_FINDING = 1
EXIT_BAD_INPUT = 2

MOST_BYTES = 1.05  # of the allowance
LEAST_WIDE_SHARE = 0.9
MOST_INSTRUCTIONS = 25  # for each 4 bytes of the least traffic
MOST_PER_ELEMENT = {"dropout": 35}  # its cost is the random stream's, whatever an element's size
COMPUTE_BOUND = 20  # flops for each byte, past which an H100's f32 units are slower than its memory
AWKWARD_WIDTHS = (50, 1023, 50257)

HEADINGS = ("op", "case", "design", "moved", "of allowed", "16-byte", "spilled", "instructions", "tensor", "misses")
NUMBER_COLUMNS = range(3, 9)


class FusetuneError(Exception):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def fusetune(*arguments: str) -> list[Json]:
    done = subprocess.run([FUSETUNE, *arguments, "--json"], capture_output=True, text=True, check=False)
    if done.returncode:
        raise FusetuneError(done.stderr.strip().rpartition("fusetune: ")[2] or done.stdout.strip(), done.returncode)
    return [json.loads(line) for line in done.stdout.splitlines()]


@dataclass
class Row:
    """A winner, from a line of `fusetune profile`."""

    case: str
    counts: Json

    def ratio(self, numerator: str, denominator: str) -> float:
        return float(self.counts[numerator] / max(self.counts[denominator], 1))

    @property
    def per_element(self) -> bool:
        return self.counts["op"] in MOST_PER_ELEMENT

    @property
    def instructions(self) -> float:
        if self.per_element:
            return self.ratio("instructions", "elements")
        return 4 * self.ratio("instructions", "bytes_min")

    @property
    def wide_share(self) -> float:
        return self.ratio("bytes_requested_wide", "bytes_requested")

    def loads(self) -> dict[str, float]:
        """How much of each goal is used up: above 1 is a miss."""
        loads = {"spills": 2.0 if self.counts["spill_bytes"] else 0.0}
        if self.counts["tensor_instructions"] or self.ratio("flops", "bytes_min") > COMPUTE_BOUND:
            return loads
        return loads | {
            "bytes": self.ratio("bytes_moved", "bytes_allowed") / MOST_BYTES,
            "16-byte": 1 + LEAST_WIDE_SHARE - self.wide_share,
            "instructions": self.instructions / MOST_PER_ELEMENT.get(self.counts["op"], MOST_INSTRUCTIONS),
        }

    def misses(self) -> list[str]:
        return [goal for goal, load in self.loads().items() if load > 1]

    def cells(self) -> tuple[str, ...]:
        tensor_share = self.ratio("tensor_instructions", "instructions")
        return (
            self.counts["op"],
            self.case,
            self.counts["config"].get("design", ""),
            f"{self.ratio('bytes_moved', 'bytes_min'):.3f}",
            f"{self.ratio('bytes_moved', 'bytes_allowed'):.3f}",
            f"{self.wide_share:.0%}",
            str(self.counts["spill_bytes"]),
            f"{self.instructions:.1f}{'/element' if self.per_element else ''}",
            f"{tensor_share:.1%}" if tensor_share else "",
            ", ".join(self.misses()),
        )


def shape_options(op: Json, shape: Json, optional: list[str]) -> list[str]:
    """An entry of a manifest's "shapes" as options."""
    options = ["--shape", ",".join(f"{dim}={shape[dim]}" for dim in op["dims"] if dim in shape)]
    for attr in op["attrs"]:
        if attr in shape:
            options += ["--attr", f"{attr}={shape[attr]}"]
    for tensor in optional if "with" in shape else []:
        options += ["--with" if tensor in shape["with"] else "--without", tensor]
    return options + (["--recipe", shape["recipe"]] if "recipe" in shape else [])


def largest_axes(tensors: Json, shape: Json) -> list[str]:
    """The axes of the largest tensor that are plain dims, or none if it is flat or its last axis is not one."""
    layouts = [tensor["shape"] for tensor in tensors.values() if tensor["role"] != "scratch"]
    layouts = [layout[0]["shape"] if layout and isinstance(layout[0], dict) else layout for layout in layouts]
    largest = max(layouts, key=lambda layout: math.prod(shape.get(axis, 1) for axis in layout))
    return [axis for axis in largest if axis in shape] if len(largest) > 1 and largest[-1] in shape else []


def awkward_selections(op: Json) -> Iterator[list[str]]:
    """The op's first shape at each awkward width, with its outer dims changed so that the size stays near."""
    shape, tensors = op["shapes"][0], json.loads(Path(op["manifest"]).read_text())["tensors"]
    optional = [name for name, tensor in tensors.items() if tensor.get("optional")]
    axes = largest_axes(tensors, shape)
    for width in AWKWARD_WIDTHS if axes else ():
        changed = shape | {axes[-1]: width}
        growth = width / shape[axes[-1]]
        for dim in axes[:-1]:
            changed[dim] = max(round(shape[dim] / growth), 1) if growth > 2 or growth < 1 / 2 else shape[dim]
            growth *= changed[dim] / shape[dim]
        yield shape_options(op, changed, optional)


def describe(counts: Json, others: list[Json]) -> str:
    """The dims, and whatever else tells this case from one with the same dims."""
    twins = [other for other in others if other["shape"] == counts["shape"]]
    words = [f"{dim}={value}" for dim, value in counts["shape"].items()]
    words += [
        f"{attr}={value}" for attr, value in counts["attrs"].items() if any(t["attrs"][attr] != value for t in twins)
    ]
    words += [f"+{tensor}" for tensor in counts["with"] if any(tensor not in twin["with"] for twin in twins)]
    return " ".join(words)


def count(op: Json, selection: list[str], options: argparse.Namespace) -> list[Row]:
    common = [op["manifest"], "--device", "sim", "--db", options.db, "--dtype", options.dtype, *selection]
    fusetune("sweep", *common, "--budget", str(options.budget))
    lines = fusetune("profile", *common)
    return [Row(describe(line, lines), line) for line in lines]


def print_table(rows: list[Row]) -> None:
    table = [HEADINGS, *(row.cells() for row in sorted(rows, key=lambda row: -max(row.loads().values())))]
    widths = [max(len(cells[column]) for cells in table) for column in range(len(HEADINGS))]
    for cells in table:
        padded = (
            cell.rjust(widths[i]) if i in NUMBER_COLUMNS else cell.ljust(widths[i]) for i, cell in enumerate(cells)
        )
        print("  ".join(padded).rstrip())
    print(
        f"\n{sum(not row.misses() for row in rows)} of {len(rows)} winners meet every goal, as counted on the simulator"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops", nargs="*", metavar="OP", help="names or manifests; the whole catalogue by default")
    parser.add_argument("--db", required=True, help="the store, from which a later run resumes")
    parser.add_argument("--dtype", default="bf16")
    parser.add_argument("--budget", type=int, default=32, help="variants to try in each case")
    parser.add_argument("--awkward", action="store_true", help=f"the widths {AWKWARD_WIDTHS}, not the benchmark shapes")
    options = parser.parse_args()
    try:
        ops = fusetune("ops", *options.ops)
    except FusetuneError as error:
        parser.error(str(error))
    if not any(options.dtype in op["dtypes"] for op in ops):
        parser.error(f"none of these ops has the precision '{options.dtype}'")

    rows: list[Row] = []
    failed = False
    for number, op in enumerate(ops, 1):
        print(f"[{number}/{len(ops)}] {op['name']}", file=sys.stderr)
        if options.dtype not in op["dtypes"]:
            print(f"    left out: it has no {options.dtype}", file=sys.stderr)
            continue
        for selection in awkward_selections(op) if options.awkward else [[]]:
            try:
                rows += count(op, selection, options)
            except FusetuneError as error:
                is_invalid_width = options.awkward and error.status == EXIT_BAD_INPUT
                print(f"    {'left out' if is_invalid_width else 'failed'}: {error}", file=sys.stderr)
                failed |= not is_invalid_width
    print_table(rows)
    return EXIT_FINDING if failed else 0


if __name__ == "__main__":
    sys.exit(main())
