"""Timing a call, a part of a loop, and a process."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

# A process inherits its parent's peak memory, so a small one in between starts the command.
_LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
wall, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([done.returncode, done.stdout, done.stderr, wall, used.ru_utime + used.ru_stime, peak]))
"""


@dataclass(frozen=True)
class Process:
    seconds: float
    peak: int
    output: str


@dataclass(frozen=True)
class Clock:
    """`patience` is the time, in seconds, that goes into repeating a call, or into a loop before it is cut short."""

    cpu: bool
    patience: float

    def now(self) -> float:
        return time.process_time() if self.cpu else time.perf_counter()

    def best(self, call: Callable[["Part"], Any]) -> tuple[float, Any, "Part"]:
        """The shortest time of a call that is repeated while patience lasts, with its last result."""
        times, end = [], self.now() + self.patience
        latest = time.perf_counter() + 4 * self.patience  # waiting for R takes no CPU time
        while not times or (self.now() < end and time.perf_counter() < latest):
            part, start = Part(self), self.now()
            result = call(part)
            times.append(self.now() - start + part.correction)
        return min(times), result, part

    def process(self, command: Sequence[Any], repeats: int = 1) -> Process:
        """The quickest of some runs of a command."""
        runs = []
        for _ in range(repeats):
            launched = subprocess.check_output([sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)])
            code, output, errors, wall, cpu, peak = json.loads(launched)
            if code:
                raise RuntimeError(f"{' '.join(map(str, command))} ended with {code}: {errors}")
            runs.append(Process(cpu if self.cpu else wall, peak, output))
        return min(runs, key=lambda run: run.seconds)


@dataclass
class Part:
    """Lets a peer do part of its work, and be charged for the whole.

    If the part's answer is not a part of the whole answer, the peer sets `instead` to the options (or the `case`) that
    make our function do that same part.
    """

    clock: Clock
    correction: float = 0.0
    extrapolated: bool = False
    instead: dict[str, Any] = field(default_factory=dict)

    @contextmanager
    def loop(self, count: int, fewest: int = 2) -> Iterator[Iterator[int]]:
        """Steps 0, 1, ... while patience lasts. All that happens in the block must be in proportion to the steps."""
        start, done = self.clock.now(), 0

        def steps() -> Iterator[int]:
            nonlocal done
            while done < count and (done < fewest or self.clock.now() < start + self.clock.patience):
                yield done
                done += 1

        yield steps()
        self._scale(start, count / done)

    @contextmanager
    def pairs(self, count: int, most: int) -> Iterator[int]:
        """How many of `count` things to take in a block whose time is in proportion to their pairs."""
        start, taken = self.clock.now(), min(count, most)
        yield taken
        self._scale(start, count * (count - 1) / (taken * (taken - 1)))

    @contextmanager
    def untimed(self) -> Iterator[None]:
        """For work that is done only to compare the answers."""
        start = self.clock.now()
        yield
        self._scale(start, 0)

    def _scale(self, start: float, factor: float) -> None:
        self.correction += (self.clock.now() - start) * (factor - 1)
        self.extrapolated |= factor > 1
