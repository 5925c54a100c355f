"""The run on a GPU: checks and times one piece's worth of cases, and writes what is known so far."""

import functools
import re
import time
from collections.abc import Callable
from dataclasses import astuple
from pathlib import Path

import torch

from peers import results
from peers.case import Case
from peers.check import AGREES, DIFFERS, FAILED, Verdict, check_peers, describe_failure, draw_inputs
from peers.header import Header
from peers.journal import Journal
from peers.ops import ENTRIES
from peers.plan import DTYPE_ORDER, Task, plan_tasks
from peers.programs import FUSETUNE, Json, output_of
from peers.timing import Race, copy_step

HeaderOf = Callable[[str, str], Header]


def blank_result(task: Task) -> Json:
    case = {"op": task.op, "dtype": task.dtype}
    label = ",".join(f"{name}={value}" for name, value in task.call.items())
    return {"case": case, "label": label, "tuned": task.tuned, "pytorch": torch.__version__, "times_us": {}}


def failed_result(task: Task, verdict: Verdict) -> Json:
    return blank_result(task) | {"verdicts": {"the case": astuple(verdict)}}


def measure(task: Task, header: Header) -> Json:
    torch.compiler.reset()
    entry, case = ENTRIES[task.op], Case.of(task.op, task.dtype, task.call)
    inputs, moved_bytes = draw_inputs(case, entry, header.device), case.description["bytes"]
    verdicts = dict(check_peers(case, entry, header, inputs, entry.peers))

    race = Race(inputs, moved_bytes)
    race.enter(results.OURS, lambda arguments: header.step(case, arguments))
    race.enter(results.COPY, lambda _: copy_step(moved_bytes))
    for peer in entry.peers:
        try:
            if verdicts[peer].status == AGREES:
                race.enter(peer.name, peer.step)
        except Exception as error:  # It may lack memory, or dropout, which the check leaves out.
            verdicts[peer] = describe_failure(error)

    result = blank_result(task)
    result["case"] |= {key: case.description[key] for key in ("shape", "attrs", "with")}
    result |= {"label": case.description["label"], "variant": header.explain(), "times_us": race.run()}
    return result | {"verdicts": {peer.name: astuple(verdict) for peer, verdict in verdicts.items()}}


def attempt(task: Task, header_of: HeaderOf) -> Json:
    try:
        result = measure(task, header_of(task.op, task.dtype))
    except Exception as error:
        result = failed_result(task, describe_failure(error))
    # After a kernel's fault this raises and ends the piece, rather than let every later case fail.
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    return result


def publish(found: list[Json], gpu: str, store: Path, stem: Path) -> None:
    stem.with_suffix(".md").write_text(results.table_page(found, gpu))
    if lines := results.import_lines(found, gpu):
        stem.with_suffix(".jsonl").write_text(lines)
        output_of(FUSETUNE, "import", stem.with_suffix(".jsonl"), "--db", store)


def run_piece(store: Path, folder: Path, work: Path, ops: list[str], dtypes: list[str], seconds: float) -> bool:
    """Begins no case after `seconds`. False if any peer has differed or failed."""

    @functools.cache
    def header_of(op: str, dtype: str) -> Header:
        path = work / f"{op}_{dtype}.h"
        output_of(FUSETUNE, "dispatch", op, "--dtype", dtype, "--db", store, "-o", path)
        return Header(path, None)

    deadline, gpu = time.monotonic() + seconds, torch.cuda.get_device_name()
    tasks, every_task = plan_tasks(store, gpu, ops, dtypes), plan_tasks(store, gpu, list(ENTRIES), DTYPE_ORDER)
    folder.mkdir(parents=True, exist_ok=True)
    stem = folder / re.sub(r"\W+", "-", f"peers {gpu}".lower())
    journal = Journal(stem.with_suffix(".journal"))
    for task in tasks:
        if task.key in journal.results or time.monotonic() > deadline:
            continue
        print(task.op, task.dtype, flush=True)
        given_up = failed_result(task, Verdict(FAILED, "it was begun twice and never ended"))
        journal.finish(task.key, attempt(task, header_of) if journal.begin(task.key) else given_up)
        # After every case, since the time limit may end the process in the next.
        publish([journal.results[done.key] for done in every_task if done.key in journal.results], gpu, store, stem)

    found = [journal.results[task.key] for task in tasks if task.key in journal.results]
    troubled = [one for one in found if any(status in (DIFFERS, FAILED) for status, _ in one["verdicts"].values())]
    print(*results.summary([result for result in found if result["times_us"]]), sep="\n")
    print(f"{len(found)} of {len(tasks)} cases done, {len(troubled)} with a difference or a failure; see {stem}.md")
    return not troubled
