"""Each job in Python beside its peers, and how it grows."""

import inspect
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from speed.answers import check
from speed.cases import USUAL, Case, generated, label
from speed.clock import Clock
from speed.jobs import ANY_OTHER_GOAL, Job, Peer
from speed.rows import Row, memory, times

MOST_GROWTH = 12
PAIRWISE = {
    "methods": ("pairwise_superiority", "leave_one_method_out", "critical_difference, pairs", "smaa"),
    "datasets": ("dataset_concordance",),
}
"""The jobs whose output has a row for each two of these (for SMAA, for each method and rank)."""


def peer_time(clock: Clock, job: Job, case: Case, peer: Peer, ours: Any) -> tuple[float, bool]:
    """A peer's time and whether it is extrapolated, once its answer is found to be ours."""
    with np.errstate(all="ignore"):
        seconds, theirs, part = clock.best(lambda part: peer(case, part))
    if part.instead or ours is None:
        ours = job.ready(part.instead.pop("case", case), **part.instead)()
    check(ours, theirs)
    return seconds, part.extrapolated


def beside_peers(clock: Clock, job: Job, case: Case) -> Iterator[Row]:
    methods, datasets, _ = case.values.shape
    if methods > job.largest[0] or methods * datasets > job.largest[1] or (taken := job.takes(case)) is None:
        return
    seconds, ours, _ = clock.best(job.ready(taken))
    if not job.peers:
        yield Row("python", job.name, case.name, seconds)
        return
    peers = {**job.peers, **(job.also_beside if case.name in job.goals else {})}
    (best, extrapolated, name), *others = sorted(
        (*peer_time(clock, job, taken, peer, ours), name) for name, peer in peers.items()
    )
    remark = "; ".join(f"{'~' * cut}{times(theirs / seconds)} {other}" for theirs, cut, other in others)
    section, goal = "goals" if case.name in job.goals else "python", job.goals.get(case.name, ANY_OTHER_GOAL)
    yield Row(section, job.name, case.name, seconds, name, best, goal, extrapolated=extrapolated, remark=remark)


def _cost(clock: Clock, call: Callable[..., Any]) -> tuple[float, int]:
    seconds = clock.best(call)[0]
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def tenfold(clock: Clock, job: Job) -> Iterator[Row]:
    methods, datasets, metrics = USUAL
    holes = job.takes(generated(USUAL)) is None
    base = job.takes(generated(USUAL, holes))
    larger = {"methods": (10 * methods, datasets, metrics), "datasets": (methods, 10 * datasets, metrics)}
    calls = {axis: job.ready(case) for axis, shape in larger.items() if (case := job.takes(generated(shape, holes)))}
    if "draws" in (parameters := inspect.signature(job.call).parameters):
        draws = job.options(base).get("draws", parameters["draws"].default)
        calls |= {"draws": job.ready(base, draws=10 * draws)} if draws else {}
    before, peak_before = _cost(clock, job.ready(base))
    for axis, call in calls.items():
        seconds, peak = _cost(clock, call)
        most = None if job.name in PAIRWISE.get(axis, ()) else MOST_GROWTH
        remark = f"{times(peak / peak_before)} ({memory(peak)})"
        too_large = most is not None and peak > most * peak_before
        yield Row(
            "tenfold", job.name, axis, seconds, label(USUAL), before, at_most=most, remark=remark, too_large=too_large
        )
