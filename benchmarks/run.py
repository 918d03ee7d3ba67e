"""Time steadyrank beside its peers, once both are found to give the same answer.

A whole run rewrites the tables of docs/performance.md, which also explains the method.
"""

import argparse
import compileall
import re
import shlex
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from inspect import isfunction
from itertools import product
from pathlib import Path

from speed import cases, files, front_ends, in_python, large, page
from speed.cases import LARGE, MANY_DATASETS, MANY_METHODS, USUAL, Case, generated
from speed.clock import Clock
from speed.jobs import JOBS
from speed.rows import Row

import steadyrank as sr

Task = tuple[str, Callable[[], Iterator[Row]]]


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="PATTERN", help="a regular expression for the names in --list")
    parser.add_argument("--list", action="store_true", help="name the measurements, and stop")
    parser.add_argument("--quick", action="store_true", help="small sizes and few repeats")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a busy machine")
    parser.add_argument("--seed", type=int, default=0, help="draws the two further sizes")
    return parser.parse_args()


def _cases(quick: bool, seed: int) -> list[Case]:
    shapes = [USUAL] if quick else [USUAL, LARGE, MANY_DATASETS, MANY_METHODS]
    found = [generated(shape, holes) for shape in shapes for holes in (False, True)]
    found += [
        generated(shape, holes)
        for shape, holes in zip(cases.drawn_shapes(seed), (True, False), strict=True)
        if not quick
    ]
    if not cases.DUO.exists():
        print("Duo is skipped: the published benchmarks are not beside this checkout, in ../shared/data.")
        return found
    return [cases.duo(), *found]


def _in_python(clock: Clock, every: list[Case], folder: Path) -> Iterator[Task]:
    for job in JOBS:
        for case in map(generated, job.shapes) if job.shapes else every:
            yield f"python {job.name} {case.name}", partial(in_python.beside_peers, clock, job, case)
    for kind, case in product(("csv", "parquet"), every):
        yield f"python read_scores, {kind} {case.name}", partial(files.reading, clock, case, folder / f"long.{kind}")


def _front_ends(clock: Clock, every: list[Case], folder: Path) -> Iterator[Task]:
    if cases.DUO.exists():
        yield "shell cold start", partial(front_ends.cold_start, clock)
    for job in (job for job in JOBS if not job.shapes):
        yield f"shell {job.name} {every[0].name}", partial(front_ends.in_shell, clock, job, every[0], folder)
        for case in every[:2]:
            yield f"R {job.name} {case.name}", partial(front_ends.in_r, clock, job, case, folder)


def _on_files(clock: Clock, case: Case, folder: Path) -> Iterator[Task]:
    exchange = files.Exchange(case, Path(tempfile.mkdtemp(dir=folder)))
    for where, names, run in (
        ("python", files.CALLS, exchange.in_python),
        ("shell", files.COMMANDS, exchange.in_shell),
        ("R", files.R_ARGUMENTS, exchange.in_r),
    ):
        yield from ((f"files {where} {name} {case.name}", partial(run, clock, name)) for name in names)


def tasks(clock: Clock, quick: bool, seed: int, folder: Path) -> Iterator[Task]:
    every = _cases(quick, seed)
    yield from _in_python(clock, every, folder)
    yield from _front_ends(clock, every, folder)
    for case in every[: 1 if quick else 2]:
        yield from _on_files(clock, case, folder)
    yield "files plot", partial(files.Exchange(every[0], Path(tempfile.mkdtemp(dir=folder))).figures, clock)
    yield (
        "parquet",
        partial(large.parquet, clock, generated((100, 100, 5)), 20_000_000 if quick else 100_000_000, folder),
    )
    for case in (generated(USUAL if quick else LARGE, holes) for holes in (False, True)):
        yield f"audit {case.name}", partial(large.audit, clock, case, folder)
    if not quick:
        yield from ((f"tenfold {job.name}", partial(in_python.tenfold, clock, job)) for job in JOBS if not job.shapes)


def _untimed() -> list[str]:
    public = {name for module in (sr, sr.mcda) for name in module.__all__ if isfunction(getattr(module, name))}
    return sorted(public - {job.function for job in JOBS} - set(files.CALLS))


def main() -> int:
    given, rows, failed, start = options(), [], [f"{name} (it has no job)" for name in _untimed()], time.monotonic()
    clock = Clock(given.cpu, patience=0.1 if given.quick else 0.2)
    warnings.simplefilter("ignore")
    # An installed package is compiled, but a checkout may not be, and each new process would pay for that.
    compileall.compile_dir(Path(sr.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        for name, run in tasks(clock, given.quick, given.seed, Path(folder)):
            if not re.search(given.only, name):
                continue
            if given.list:
                print(name)
                continue
            try:
                for row in run():
                    rows.append(row)
                    print(
                        f"{time.monotonic() - start:4.0f} {name.split()[0]:8}"
                        + "{:28} {:25} {:>8} | {:15} {:>8} {:>11} {:8} {}".format(*row.cells()),
                        flush=True,
                    )
            except Exception:
                failed.append(name)
                print(f"FAILED {name}\n{traceback.format_exc(limit=-2)}", flush=True)
    missed = sum(row.short for row in rows)
    print(f"{len(rows)} measurements in {time.monotonic() - start:.0f} s; {missed} miss their goal (!).")
    if failed:
        print("Failed:", *failed, sep="\n  ", file=sys.stderr)
    if not (given.only or given.quick or given.list):
        page.write(
            rows, failed, shlex.join(["make", "bench", *[f"BENCH={' '.join(sys.argv[1:])}"] * bool(sys.argv[1:])])
        )
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
