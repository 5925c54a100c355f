"""The check alone, without a GPU: peers on the CPU, and our default variants on the simulator. Nothing is timed."""

import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

from peers.case import Case
from peers.check import AGREES, UNSUPPORTED, check_peers, describe_failure, draw_inputs
from peers.header import Header, Simulator
from peers.ops import ENTRIES
from peers.peer import COMPILED
from peers.programs import HELPER, Json, catalogue_shapes, output_of


def small_cases(op: str, dtype: str, shapes: list[Json]) -> list[Case]:
    """Shapes that differ only in their sizes become one."""
    cases = [Case.of(op, dtype, shape | ENTRIES[op].small) for shape in shapes]
    return list({case.description["label"]: case for case in cases}.values())


def rehearse_case(case: Case, header: Header, may_compile: bool) -> bool:
    entry = ENTRIES[case.op]
    peers = [peer for peer in entry.peers if not peer.needs_gpu and (may_compile or peer.name != COMPILED)]
    torch.compiler.reset()
    verdicts = dict(check_peers(case, entry, header, draw_inputs(case, entry, header.device), peers, may_compile))
    for peer, verdict in verdicts.items():
        print(f"{verdict.status:11} {case.op} {case.dtype} {case.description['label']}: {peer.name}: {verdict.detail}")
    statuses = {verdict.status for verdict in verdicts.values()}
    return statuses - {UNSUPPORTED} == {AGREES}


def rehearse(work: Path, ops: list[str], dtypes: list[str], may_compile: bool) -> bool:
    warnings.filterwarnings("ignore", "flex_attention called without torch.compile")
    simulator, shapes = Simulator(), catalogue_shapes()

    def build(op: str, dtype: str) -> tuple[Header, list[Case]]:
        path = work / f"{op}_{dtype}.h"
        path.write_text(output_of(HELPER, "header", op, dtype))
        Case.of(op, dtype, shapes[op][0] | ENTRIES[op].awkward)  # It is too large to run here, but must be valid.
        return Header(path, simulator), small_cases(op, dtype, shapes[op])

    failed = set()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for op, built in [(op, pool.submit(build, op, dtype)) for op in ops for dtype in dtypes]:
            try:
                header, cases = built.result()
                if not all([rehearse_case(case, header, may_compile) for case in cases]):
                    failed.add(op)
            except Exception as error:  # The other ops are still worth rehearsing.
                print(f"{'failed':11} {op}: {describe_failure(error).detail}")
                failed.add(op)
    print(f"{len(ops) - len(failed)} of {len(ops)} ops agree with their peers. Nothing was timed.")
    return not failed
