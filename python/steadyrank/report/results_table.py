"""The ordinary table of a paper: methods by datasets, or by metrics, as they were measured."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Unpack

import numpy as np
import polars as pl

from steadyrank.base import SteadyrankError, listed
from steadyrank.base.arrays import Floats, Ints, Mask, divide, filled, highest, lowest, sd
from steadyrank.base.ties import TOLERANCE
from steadyrank.base.words import plural
from steadyrank.benchmark import FAILED, OK, Benchmark
from steadyrank.cards import HIGHER, Card, Polarity
from steadyrank.cards.card import merit
from steadyrank.cards.stated import named
from steadyrank.files.alteration import ALTERED_SOURCE, flagged, has_altered_source
from steadyrank.mcda.audit import Audit
from steadyrank.mcda.leader.bootstrap import Bootstrap
from steadyrank.mcda.leader.records import on_one_metric, scopes_of
from steadyrank.pipeline.inputs import without_zeros
from steadyrank.ranking import Run, Scores, Settings, Study
from steadyrank.ranking.measured import PARTIAL, PARTIAL_MEANING, as_measured, free_name, incomplete
from steadyrank.ranking.run import runs_of
from steadyrank.report.printed import FLAGS, PrintedTable, flagged_names, metric_heading
from steadyrank.report.typeset import Entry, Typeset, number_formats

_NOT_APART, _NOT_RUN = "†", "–"


class ResultsTable(PrintedTable):
    """A polars frame of measured values that prints, and is written, as a table for a paper.

    A result that failed is NaN, and one that is missing is null. A frame that is derived from it is a plain table.

    Attributes
    ----------
    entries
        A row for each `method` and `column`: its `value` and `spread`, and whether it `failed`, is `partial`, is the
        `best`, or is `not_apart` from the best.
    """

    entries: pl.DataFrame


@dataclass(frozen=True)
class _Column:
    """One column for the methods of a run. A `geometric` average has a factor as its spread.

    `assured` is the value with whatever the method lacks counted against it. `cells` (methods, datasets) are what the
    value averages, in logarithms if it is geometric, with these `weights`.
    """

    name: str
    card: Card
    value: Floats
    spread: Floats
    failed: Mask
    partial: Mask
    assured: Floats
    cells: Floats
    weights: Floats
    geometric: bool = False

    def best(self, ranked: Mask) -> Mask:
        """A partial value may have skipped what is hard, so it competes with what is `assured` of it.

        Nobody is best if the winner trails a better-looking value on the datasets that the two share.
        """
        value, shown = np.where(self.partial, self.assured, self.value), merit(self.card, self.value)
        if self.card.target is not None:
            # A bad value on the other side of the target would improve an average.
            complete = ranked & ~self.partial & ~np.isnan(self.value)
            value = np.where(self.partial & complete.any(), np.nan, self.value)
        sure, tie = merit(self.card, value), TOLERANCE * np.abs(value)
        eligible = ranked & ~np.isnan(shown) & ~np.isnan(sure)
        best = np.asarray(eligible & (sure >= sure[eligible].max(initial=-np.inf) - tie))
        for m in np.flatnonzero(best):
            rivals = merit(self.card, self.cells[ranked & (shown > shown[m] + tie[m])])
            best[m] = (filled(merit(self.card, self.cells[m]) - rivals) @ self.weights > 0).all()
        return best


def runs_in(scores: Scores, study: Study) -> list[Run]:
    """The runs of a study: as they are held, if it is that of `scores`."""
    if isinstance(scores, Audit | Run) and scores.study is study:
        return scores.runs if isinstance(scores, Audit) else [scores]
    return runs_of(study)


def results_table(
    scores: Scores, polarity: Polarity = None, *, metric: str | None = None, seed: int = 0, **settings: Unpack[Settings]
) -> ResultsTable:
    """The measured values, with the methods in rank order: by dataset for one metric, or else by metric.

    Nothing is fitted or rescaled. As printed, each value has its standard deviation, or its standard error in a table
    of items. The best of a column is in bold, and daggers reach down to the last value that `standing` cannot tell from
    it. Controls come last. Groups of methods that never meet are listed one after the other, each with its own best.

    Parameters
    ----------
    scores, polarity, **settings
        As for `rank`.
    metric
        A metric or cost, for a column for each dataset: the mean and sd of its replicates. By default there is a column
        for each metric and cost: the average and sd over the datasets, geometric where the heading says so.
    seed
        For the tests against the best.

    Returns
    -------
    ResultsTable
        A polars frame of `method` and the values. `write_table` writes it as Markdown, LaTeX, HTML or xlsx.

    Examples
    --------
    >>> import steadyrank as sr
    >>> sr.results_table(sr.example()).columns
    ['method', 'accuracy', 'auroc', 'log_loss', 'runtime']
    >>> table = sr.results_table(sr.example(), metric="accuracy")
    >>> table.shape
    (10, 17)
    >>> sr.write_table(table, "accuracy.tex")
    """
    study = Study.of(scores, polarity, **settings)
    if metric is not None:
        found = named(str(metric), [*study.metrics, *study.beside])
        if len(found) != 1:
            raise SteadyrankError(
                f"There is no metric {metric}. There are {listed([*study.metrics, *study.beside], 40)}."
            )
        metric = found[0]
    runs = runs_in(scores, study)
    stored = scores.bootstrap if isinstance(scores, Audit) and scores.study is study else None
    parts = [part for run in runs for part in _entries(run, metric, seed, stored)]
    entries = pl.concat(rows for _, rows in parts).unique(["method", "column"], maintain_order=True)
    return _table(runs, entries, {column.name for column, _ in parts if column.geometric}, metric)


def best_values(run: Run) -> Iterator[tuple[str, str]]:
    """Each method whose average is the best, with the metric."""
    methods = listing(run)["method"]
    return ((method, name) for name, _, _, best in _columns(run, None) for method in methods.filter(best))


def bold_meaning(runs: list[Run]) -> str:
    whose = " of its group (the groups share no dataset)" if len(runs) > 1 else ""
    ranked = " among the methods with a rank" if any(run.ranking["rank"].has_nulls() for run in runs) else ""
    lacking = ", unless that depends on results that a method lacks" if any(len(run.partial) for run in runs) else ""
    costs = runs[0].study.incomparable
    unlike = f" Measured on different machines, and so not compared: {listed(costs)}." if costs else ""
    return f"Bold: the best{whose}{ranked}{lacking}.{unlike}"


def listing(run: Run) -> pl.DataFrame:
    """The ranking, and under it the controls."""
    controls = run.controls.select("method", control=True).unique(maintain_order=True).drop_nulls("method")
    return pl.concat([run.ranking, controls], how="diagonal")


def _columns(run: Run, metric: str | None) -> Iterator[tuple[str, int | None, _Column, Mask]]:
    """Each column with its metric, its dataset unless it is an average, and who is best."""
    study, source = run.study, run.study.source
    methods, ranks = listing(run)["method", "rank"]
    rows = methods.cast(pl.Enum(source.methods)).to_physical().to_numpy()
    cells = (*as_measured(source), incomplete(source))
    for name in (name for name in (*study.metrics, *study.beside) if metric in (None, name)):
        for d in [None] if metric is None and len(study.datasets) > 1 else study.positions[1].tolist():
            if d is None:
                column = _over_datasets(run, cells[0], name, rows, methods)
            else:
                column = _on_dataset(source, cells, source.metrics.index(name), d, rows, metric is None)
            yield name, d, column, column.best(ranks.is_not_null().to_numpy() & (name not in study.incomparable))


def _entries(
    run: Run, metric: str | None, seed: int, stored: Bootstrap | None
) -> Iterator[tuple[_Column, pl.DataFrame]]:
    methods, tests = listing(run)["method"], _Tests(run.study, seed, stored)
    for name, d, column, best in _columns(run, metric):
        if len(run.item_means):
            errors = run.standard_errors(name, methods, None if d is None else run.study.source.datasets[d])
            column = replace(column, spread=errors.to_numpy(), geometric=False)
        good = np.where(np.arange(len(methods)) < len(run.ranking), merit(column.card, column.value), np.nan)
        judged, behind = tests.against(methods.filter(best)[0], name, d) if best.any() else ([], [])
        close = len(judged) > 1 and _not_apart(good, best, *(methods.is_in(x).to_numpy() for x in (judged, behind)))
        numbers = {field: getattr(column, field) for field in ("value", "spread", "failed", "partial")}
        marks = {"best": best, "not_apart": close & ~best}
        yield column, pl.DataFrame({"method": methods, "column": column.name, **numbers, **marks}, nan_to_null=True)


def _on_dataset(
    source: Benchmark, cells: tuple[Floats, Floats | None, Mask], k: int, d: int, rows: Ints, by_metric: bool
) -> _Column:
    (values, spreads, partial), at = cells, (rows, d, k)
    spread = np.full(len(rows), np.nan) if spreads is None else spreads[at]
    assured = _assured(source, np.array([d]), k)[rows, 0]
    name = source.metrics[k] if by_metric else source.datasets[d]
    value, failed = values[at], source.status[at] == FAILED
    return _Column(name, source.cards[k], value, spread, failed, partial[at], assured, value[:, None], np.ones(1))


def _assured(source: Benchmark, datasets: Ints, k: int) -> Floats:
    """Values with failed replicates at the bad end, and the dataset's worst for any other gap. (methods, datasets)."""
    at = slice(None), datasets, k
    values = np.where(source.status[at] == OK, source.values[at], np.nan)
    worst = lowest(values, 0) if source.cards[k].polarity == HIGHER else highest(values, 0)
    if source.item_share is not None:
        values = np.where(source.item_share[at] < 1, np.nan, values)
    return np.where(np.isnan(values), worst, values)


def _over_datasets(run: Run, values: Floats, metric: str, rows: Ints, methods: pl.Series) -> _Column:
    study, source = run.study, run.study.source
    k = source.metrics.index(metric)
    at = rows[:, None], study.positions[1], k
    x, partial = values[at], methods.is_in(run.partial_methods(metric)).to_numpy()
    measured = pl.concat([run.measured, run.controls]).filter(metric=metric)
    value = methods.replace_strict(measured["method"], measured["value"], default=None).to_numpy()
    geometric = "geometric" in measured["average"]
    failed = np.isnan(x).all(axis=1) & np.any(source.status[at] == FAILED, axis=1)
    weights = study.cube.weights((~np.isnan(x)).any(axis=0).astype(float))
    floor = _assured(source, study.positions[1], k)[rows].T
    cells, floor = (np.log(without_zeros(each)) if geometric else each for each in (x.T, floor))
    found = sd(cells.T)[:, 0], divide(weights @ filled(floor), weights.sum())
    spread, assured = np.exp(found) if geometric else found
    return _Column(metric, source.cards[k], value, spread, failed, partial, assured, cells.T, weights, geometric)


class _Tests:
    """The verdicts on single metrics. An audit's bootstrap has `stored` only that on its whole score."""

    def __init__(self, study: Study, seed: int, stored: Bootstrap | None) -> None:
        self.study, self.alone = study, cache(partial(on_one_metric, study))
        self.options: dict[str, Any] = {"over": None, "draws": 1000, "level": 0.95, "seed": seed}
        self.stored = stored if stored and stored.options == self.options and len(stored.scopes) else None

    def against(self, best: str, metric: str, dataset: int | None) -> tuple[list[str], list[str]]:
        """The methods that can be judged on a metric, overall or on a dataset, and those that are behind the `best`."""
        study, stored = self.study, self.stored
        if len(study.methods) < 2 or (dataset is not None and study.source.n is None):
            return [], []
        whole = dataset is None or len(study.datasets) == 1
        if stored and whole and study.metrics == (metric,) and "pairs" not in stored.on_demand:
            judged = [method for method in study.methods if method not in stored.no_interval]
            return judged, stored.pairs.filter("apart", a=best)["b"].to_list()
        try:
            alone = self.alone(metric)
            if dataset is not None and len(alone.datasets) > 1:
                alone = alone.over(alone.source.take(datasets=np.arange(len(alone.source.datasets)) == dataset))
            verdict = scopes_of(alone, **self.options)[0]
        except SteadyrankError:
            return [], []
        if verdict is None or best not in alone.methods:
            return [], []
        everyone = np.arange(len(alone.methods))
        return verdict.named(verdict.judged), verdict.named(
            verdict.ahead(everyone[[alone.methods.index(best)]], everyone)
        )


def _not_apart(good: Floats, best: Mask, judged: Mask, behind: Mask) -> Mask:
    """The values down to the last that the best is not shown to be ahead of.

    A method that could not be tested carries the marks no further than to the next value that is shown to be worse.
    """
    last = good[best | (~np.isnan(good) & judged & ~behind)].min()
    return np.asarray(good > good[behind & (good < last)].max(initial=-np.inf))


def _table(runs: list[Run], entries: pl.DataFrame, geometric: set[str], metric: str | None) -> ResultsTable:
    """The `entries` as a frame, and as they are printed. The columns named in `geometric` hold such averages."""
    methods = pl.concat((listing(run).with_columns(group=n) for n, run in enumerate(runs, 1)), how="diagonal")
    methods = methods.unique("method", keep="last", maintain_order=True)
    corner = metric_heading(runs[0], metric, averaged=False) if metric else "Method"
    frame, printed = {"method": methods["method"]}, [[Entry(corner), *flagged_names(methods)]]
    if len(runs) > 1:
        frame["group"] = methods["group"]
        printed.append([Entry(str(text)) for text in ("Group", *methods["group"])])
    for (name,), own in entries.group_by("column", maintain_order=True):
        rows, formats = (
            methods[["method"]].join(own, "method", "left", maintain_order="left"),
            number_formats(own["value"]),
        )
        frame[free_name(name, frame)] = rows.select(pl.when("failed").then(math.nan).otherwise("value")).to_series()
        heading = Entry(name if metric else metric_heading(runs[0], name))
        printed.append([heading, *(_entry(row, formats, name in geometric) for row in rows.iter_rows(named=True))])
    header, *lines = map(list, zip(*printed, strict=True))
    legend = " ".join(_legend(runs, methods, entries, bool(geometric), metric is None))
    table = ResultsTable(flagged(pl.DataFrame(frame), runs[0].benchmark))
    table.entries, table.typeset = entries, Typeset(header, lines, [False] + [True] * (len(header) - 1), legend)
    return table


def _entry(row: dict[str, float], formats: Callable[[float], str], geometric: bool) -> Entry:
    if row["value"] is None:
        return Entry("failed" if row["failed"] else _NOT_RUN)
    value, spread, form = row["value"], row["spread"], formats(row["value"])
    after = "" if spread is None else f" ×/÷ {spread:.2f}" if geometric else f" ± {spread:{form}}"
    marks = (_NOT_APART if row["not_apart"] else "") + (PARTIAL if row["partial"] else "")
    return Entry(f"{value:{form}}", bool(row["best"]), after, marks, value, None if geometric else spread)


def _legend(
    runs: list[Run], methods: pl.DataFrame, entries: pl.DataFrame, geometric: bool, by_metric: bool
) -> Iterator[str]:
    study = runs[0].study
    if len(runs[0].item_means):
        yield f"Mean ± standard error over the {plural(study.source.noun('item'))}."
    elif by_metric and len(study.datasets) > 1:
        yield "Mean ± sd over the datasets" + ("; ×/÷ marks a geometric mean and sd." if geometric else ".")
    elif entries["spread"].is_not_null().any():
        yield "Mean ± sd over the replicates."
    yield bold_meaning(runs)
    if entries["not_apart"].any():
        yield f"{_NOT_APART} Not shown to be worse than the best at the 95% level, or better than such a value."
    if entries["partial"].any():
        yield f"{PARTIAL} {PARTIAL_MEANING}"
    if (
        len(entries.filter(pl.col("value").is_not_null() | pl.col("failed")))
        < len(methods) * entries["column"].n_unique()
    ):
        yield f"{_NOT_RUN} No result."
    yield from (legend for flag, (_, legend) in FLAGS.items() if flag in methods and methods[flag].any())
    if has_altered_source(study.benchmark):
        yield ALTERED_SOURCE
