"""Chooses the calls to time, from a store."""

import json
import sqlite3
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from peers.ops import ENTRIES
from peers.programs import Json, ProgramError, catalogue_shapes

DTYPE_ORDER = ["bf16", "f16", "f32"]
WINNERS = """SELECT op, dtype, call, build_id FROM winners
             WHERE device = ? AND measured AND cache = 'cold' AND relative_path IS NULL
             ORDER BY op, dtype, bytes, label"""


@dataclass(frozen=True)
class Task:
    op: str
    dtype: str
    call: Json
    tuned: bool
    builds: tuple[str, ...]  # of the winners that may serve it, so that a new winner is timed anew

    @property
    def key(self) -> str:
        return json.dumps([self.op, self.dtype, self.call, self.builds], sort_keys=True)


def read_winners(store: Path, gpu: str) -> dict[tuple[str, str], list[Task]]:
    try:
        with closing(sqlite3.connect(f"{store.resolve().as_uri()}?mode=ro", uri=True)) as database:
            rows = database.execute(WINNERS, [gpu]).fetchall()
    except sqlite3.Error as error:
        raise ProgramError(f"cannot read the store '{store}': {error}") from error
    groups = defaultdict(list)
    for op, dtype, call, build in rows:
        groups[op, dtype].append(Task(op, dtype, json.loads(call), True, (build,)))
    return groups


def plan_tasks(store: Path, gpu: str, ops: list[str], dtypes: list[str]) -> list[Task]:
    """Every op comes once before any comes twice, so that a short run still covers the catalogue."""
    shapes, ranked = catalogue_shapes(), []
    for (op, dtype), tasks in read_winners(store, gpu).items():
        if op not in ops or dtype not in dtypes:
            continue
        builds = tuple(build for task in tasks for build in task.builds)
        awkward = Task(op, dtype, shapes[op][0] | ENTRIES[op].awkward, False, builds)
        ranked += [((DTYPE_ORDER.index(dtype), place), task) for place, task in enumerate([*tasks, awkward])]
    if not ranked:
        raise ProgramError(f"'{store}' has no such winner for the {gpu}; 'fusetune sweep' finds them")
    return [task for _, task in sorted(ranked, key=lambda pair: pair[0])]
