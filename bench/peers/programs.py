"""The programs that this package drives."""

import json
import subprocess
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[2] / "build"
FUSETUNE = BUILD / "fusetune"
HELPER = BUILD / "bench_peers"

Json = dict[str, Any]


class ProgramError(Exception):
    """A program failed. The text is its own message."""


def output_of(*command: str | Path) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    except OSError as error:
        raise ProgramError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode:
        raise ProgramError(done.stderr.strip() or f"{command[0]} ended with {done.returncode}")
    return done.stdout


def catalogue_shapes() -> dict[str, list[Json]]:
    """The "shapes" of each op's manifest."""
    ops = map(json.loads, output_of(FUSETUNE, "ops", "--json").splitlines())
    return {op["name"]: op["shapes"] for op in ops}
