"""Turns results into the lines that `fusetune import` reads, and into a table for people."""

import json
import statistics

from peers.check import AGREES
from peers.peer import COMPILED, EAGER
from peers.programs import Json

OURS, COPY = "fusetune", "copy"
COLUMNS = ("op", "dtype", "call", "tuned", "us", "copy", "eager", "compiled", "best peer", "its name")


def peer_times(result: Json) -> dict[str, float]:
    return {name: time for name, time in result["times_us"].items() if name not in (OURS, COPY)}


def import_lines(results: list[Json], gpu: str) -> str:
    lines = [
        {"peer": name, **result["case"], "device": gpu, "time_us": round(time, 3)}
        for result in results
        for name, time in peer_times(result).items()
    ]
    return "".join(json.dumps(line) + "\n" for line in lines)


def ratio(result: Json, name: str) -> float | None:
    """Its time over ours, so above 1 ours is faster."""
    times = result["times_us"]
    return float(times[name] / times[OURS]) if name in times else None


def best_peer(result: Json) -> str:
    times = peer_times(result)
    return min(times, key=times.__getitem__, default="")


def table_row(result: Json) -> list[str]:
    best = best_peer(result)
    ratios = [ratio(result, name) for name in (COPY, EAGER, COMPILED, best)]
    return [
        result["case"]["op"],
        result["case"]["dtype"],
        result["label"],
        "yes" if result["tuned"] else "no",
        f"{result['times_us'][OURS]:.1f}",
        *("" if value is None else f"{value:.2f}" for value in ratios),
        best,
    ]


def means(results: list[Json], title: str) -> list[str]:
    lines = []
    for name in (EAGER, COMPILED, "the best peer"):
        ratios = [ratio(result, name if name in (EAGER, COMPILED) else best_peer(result)) for result in results]
        if known := [value for value in ratios if value]:
            mean, behind = statistics.geometric_mean(known), sum(value < 1 for value in known)
            lines.append(f"- {title}, against {name}: {mean:.2f} in geometric mean; behind in {behind} of {len(known)}")
    return lines


def summary(results: list[Json]) -> list[str]:
    tuned = [result for result in results if result["tuned"]]
    untuned = [result for result in results if not result["tuned"]]
    return means(tuned, "Tuned shapes") + means(untuned, "Awkward shapes")


def notes(results: list[Json]) -> list[str]:
    return [
        f"- {result['case']['op']} {result['case']['dtype']} {result['label']}: {name} {status}: {detail}"
        for result in results
        for name, (status, detail) in result["verdicts"].items()
        if status != AGREES
    ]


def table_page(results: list[Json], gpu: str) -> str:
    """The worst ratio comes first."""
    timed = [result for result in results if result["times_us"]]
    timed.sort(key=lambda result: ratio(result, best_peer(result)) or 0.0)
    rows = [list(COLUMNS), ["---"] * len(COLUMNS), *map(table_row, timed)]
    versions = ", ".join(sorted({result["pytorch"] for result in results}))
    lines = [
        f"# Peers on the {gpu}\n",
        f"Measured with PyTorch {versions}. Each ratio is that time over ours, so above 1 ours is faster.\n",
        *summary(timed),
        "",
        *(f"| {' | '.join(row)} |" for row in rows),
        "\n## Not timed\n",
        *notes(results),
    ]
    return "\n".join(lines) + "\n"
