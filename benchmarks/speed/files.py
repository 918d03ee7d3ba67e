"""Reading, writing, reporting and drawing: the functions that take or make a file or a finished result."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import steadyrank as sr
from speed import r_session
from speed.answers import same
from speed.cases import Case
from speed.clock import Clock
from speed.front_ends import COMMAND
from speed.jobs import ANY_OTHER_GOAL, families, features, groups
from speed.rows import Row
from steadyrank.plot import gallery


def annotated(case: Case) -> sr.Benchmark:
    return sr.read_scores(case.values, case.polarity, **families(case), **features(case), **groups(case))


def _pandas_cube(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path, engine="pyarrow") if path.suffix == ".csv" else pd.read_parquet(path)
    return rows.pivot(index=["method", "dataset"], columns="metric", values="value")


def reading(clock: Clock, case: Case, path: Path) -> Iterator[Row]:
    """From a long table to an array."""
    getattr(case.table(), f"write_{path.suffix[1:]}")(path)
    polarity = dict(zip(case.names["metric"], case.polarity, strict=True))
    seconds, ours, _ = clock.best(lambda _: sr.read_scores(path, polarity))
    peer, theirs, _ = clock.best(lambda _: _pandas_cube(path))
    rows = pd.MultiIndex.from_product([ours.methods, ours.datasets])
    same("values", ours.values, theirs.reindex(index=rows, columns=ours.metrics))
    yield Row("python", f"read_scores, {path.suffix[1:]}", case.name, seconds, "pandas", peer, ANY_OTHER_GOAL)


class Exchange:
    """A case's audit and files, made when first needed, and the calls and commands that use them."""

    def __init__(self, case: Case, folder: Path) -> None:
        self.case, self.folder = case, folder
        self.prepared = cache(self._prepare)

    def _prepare(self) -> dict[str, Any]:
        whole = annotated(self.case)
        early = np.arange(len(whole.methods)) < len(whole.methods) - 2
        made = {"scores": whole, "old": whole.take(methods=early), "new": whole.take(methods=~early)}
        made |= {"audit": sr.audit(whole), "run": sr.rank(made["old"])}
        for name, thing in made.items():
            (sr.write_result if isinstance(thing, sr.Report) else sr.write_scores)(thing, self.folder / f"{name}.arrow")
        return made

    def in_python(self, clock: Clock, name: str) -> Iterator[Row]:
        made = self.prepared()
        seconds = clock.best(lambda _: getattr(CALLS[name](made, self.folder), "tables", None))[0]
        yield Row("files", name, f"Python, {self.case.name}", seconds)

    def in_shell(self, clock: Clock, name: str) -> Iterator[Row]:
        self.prepared()
        words = [word.replace("@", f"{self.folder}/") for word in COMMANDS[name].split()]
        yield Row("files", name, f"shell, {self.case.name}", clock.process([COMMAND, *words]).seconds)

    def in_r(self, clock: Clock, name: str) -> Iterator[Row]:
        self.prepared()
        setup = f"""library(steadyrank); at <- function(name) file.path({json.dumps(str(self.folder))}, name)
            audit <- sr_read_result(at("audit.arrow")); scores <- sr_read_scores(at("scores.arrow"))"""
        seconds = r_session.ask(clock, f"sr_{name}({R_ARGUMENTS[name]})", np.zeros(1), setup, answer="0")[0]
        yield Row("files", name, f"R, {self.case.name}", seconds)

    def figures(self, clock: Clock) -> Iterator[Row]:
        audit = self.prepared()["audit"]
        seconds, drawn, _ = clock.best(lambda _: gallery.rendered(audit))
        yield Row("files", f"plot, {len(drawn)} figures as PNG", f"Python, {self.case.name}", seconds)


CALLS: dict[str, Callable[[dict[str, Any], Path], Any]] = {
    "audit": lambda made, at: sr.audit(made["scores"]),
    "write_scores": lambda made, at: sr.write_scores(replace(made["scores"]), at / "out.arrow"),
    "read_scores": lambda made, at: sr.read_scores(at / "scores.arrow"),
    "write_result": lambda made, at: sr.write_result(made["audit"], at / "result.arrow"),
    "read_result": lambda made, at: sr.read_result(at / "audit.arrow"),
    "verify": lambda made, at: sr.verify(at / "audit.arrow"),
    "compare": lambda made, at: sr.compare(at / "audit.arrow", at / "run.arrow"),
    "merge": lambda made, at: sr.merge(at / "old.arrow", at / "new.arrow"),
    "place": lambda made, at: sr.place(at / "new.arrow", at / "run.arrow"),
    "paper_table": lambda made, at: sr.paper_table(made["scores"]),
    "write_table": lambda made, at: sr.write_table(made["audit"], at / "out.tex"),
    "write_report": lambda made, at: sr.write_report(made["audit"], at / "out.html", figures=[]),
    "example": lambda made, at: sr.example(),
    "registry_context": lambda made, at: sr.mcda.registry_context(["ari", "runtime"]),
}
COMMANDS = {
    "audit": "audit @scores.arrow --out @out --no-figures",
    "write_scores": "convert @scores.arrow --out @out.arrow",
    "read_result": "show @audit.arrow",
    "verify": "verify @audit.arrow",
    "compare": "compare @audit.arrow @run.arrow",
    "merge": "merge @old.arrow @new.arrow --out @out.arrow",
    "place": "place @new.arrow --on @run.arrow",
    "paper_table": "table @scores.arrow",
    "registry_context": "cards ari runtime",
}
R_ARGUMENTS = {
    "audit": "scores",
    "write_scores": "scores, at('out.arrow')",
    "read_scores": "at('scores.arrow')",
    "write_result": "audit, at('result.arrow')",
    "read_result": "at('audit.arrow')",
    "verify": "at('audit.arrow')",
    "compare": "at('audit.arrow'), at('run.arrow')",
    "merge": "at('old.arrow'), at('new.arrow')",
    "place": "at('new.arrow'), at('run.arrow')",
    "paper_table": "scores",
    "write_table": "audit, at('out.tex')",
    "example": "",
    "registry_context": "c('ari', 'runtime')",
}
