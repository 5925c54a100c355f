"""Times steps on the GPU, all in one way."""

import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch

from peers.case import Arguments
from peers.peer import Step

# A span makes one call on each of as many sets of tensors as move this much, so that the events' own cost is small.
SPAN_BYTES, MOST_SETS = 512 << 20, 16
FLUSHED_CACHES = 3
MOST_ROUNDS, LEAST_ROUNDS, PATIENCE_SECONDS = 20, 4, 2.0

# The GPU is held for twice the time that the host took to enqueue the span, at a clock that none exceeds by much.
HELD_CYCLES_PER_SECOND, MOST_HELD_SECONDS = 2 * 2e9, 0.1
MICROSECONDS_PER_MILLISECOND = 1000


@dataclass
class Contestant:
    steps: list[Step]  # one for each set
    enqueue_seconds: float = 0.0


def copy_step(moved_bytes: float) -> Step:
    source = torch.zeros(math.ceil(moved_bytes / 2), dtype=torch.uint8, device="cuda")
    target = torch.empty_like(source)
    return lambda: {"y": target.copy_(source)}


class Race:
    """Contestants share the sets of inputs, which are restored before each span, and take turns."""

    def __init__(self, inputs: Arguments, moved_bytes: float) -> None:
        self.inputs = inputs
        self.sets = [inputs.clone() for _ in range(min(math.ceil(SPAN_BYTES / moved_bytes), MOST_SETS))]
        self.contestants: dict[str, Contestant] = {}
        cache_bytes = torch.cuda.get_device_properties(torch.cuda.current_device()).L2_cache_size
        self.flush = torch.zeros(FLUSHED_CACHES * cache_bytes, dtype=torch.uint8, device="cuda")

    def enter(self, name: str, make_step: Callable[[Arguments], Step]) -> None:
        """Its first span compiles and tunes what is lazy, and its second shows how long the host takes."""
        contestant = Contestant([make_step(arguments) for arguments in self.sets])
        self.sample(contestant)
        self.sample(contestant)
        self.contestants[name] = contestant

    def sample(self, contestant: Contestant) -> float:
        for arguments in self.sets:
            arguments.restore(self.inputs)
        self.flush.max()  # Reading leaves L2 with nothing that the span would have to write back.
        torch.cuda._sleep(int(min(contestant.enqueue_seconds, MOST_HELD_SECONDS) * HELD_CYCLES_PER_SECOND))
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        began = time.perf_counter()
        start.record()
        # Outputs are kept, or the allocator would give every call the same memory, which stays in L2.
        outputs = [step() for step in contestant.steps]
        end.record()
        contestant.enqueue_seconds = time.perf_counter() - began
        end.synchronize()
        return float(start.elapsed_time(end)) * MICROSECONDS_PER_MILLISECOND / len(outputs)

    def run(self) -> dict[str, float]:
        """The median time of a call for each contestant, in microseconds."""
        samples: dict[str, list[float]] = {name: [] for name in self.contestants}
        order, deadline = list(self.contestants), time.monotonic() + PATIENCE_SECONDS
        for done in range(MOST_ROUNDS):
            if done >= LEAST_ROUNDS and time.monotonic() > deadline:
                break
            for name in order:
                samples[name].append(self.sample(self.contestants[name]))
            order.reverse()
        return {name: statistics.median(times) for name, times in samples.items()}
