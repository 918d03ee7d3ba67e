"""Frames that carry their own typesetting, and the leaderboard as one."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import TypedDict, Unpack

import polars as pl

from steadyrank.base import SteadyrankError, check_integer
from steadyrank.cards import HIGHER
from steadyrank.cards.units import with_unit
from steadyrank.files.alteration import flagged
from steadyrank.ranking import Run
from steadyrank.ranking.item_means import STANDARD_ERROR_MEANING
from steadyrank.ranking.measured import PARTIAL, PARTIAL_MEANING, geometric_note, measured_columns
from steadyrank.report import formats
from steadyrank.report.typeset import Entry, Typeset, error_texts, typeset

FLAGS = {
    "provisional": (" (provisional)", "A provisional method has too few results for a rank."),
    "seen_test_data": (" (saw test data)", "A method that saw test data in training may be flattered."),
    "control": (" (control)", "A control is shown for reference, and has no rank."),
}
"""The columns of a ranking that are printed after a method's name, each with its words and its legend."""


class Layout(TypedDict, total=False):
    """As for `write_table`."""

    caption: str | None
    label: str | None
    digits: int | None
    transpose: bool | None


class PrintedTable(pl.DataFrame):
    """A polars frame that prints, and is written, as a table for a paper. One that is derived from it is plain."""

    typeset: Typeset | None = None

    def to_markdown(self, **layout: Unpack[Layout]) -> str:
        """A pipe table and its legend. The keywords are those of `write_table`."""
        return formats.as_markdown(laid_out(self, **layout))

    def to_latex(self, **layout: Unpack[Layout]) -> str:
        """For the booktabs package, laid out to fit the page. The keywords are those of `write_table`."""
        return formats.as_latex(laid_out(self, **layout))

    def to_html(self, **layout: Unpack[Layout]) -> str:
        """A table element, with its legend as the caption. The keywords are those of `write_table`."""
        return formats.as_html(laid_out(self, **layout))

    def __str__(self) -> str:
        return self.to_markdown() if self.typeset else super().__str__()

    def _repr_html_(self, **options: bool) -> str:
        return self.to_html()


def laid_out(table: pl.DataFrame, **layout: Unpack[Layout]) -> PrintedTable:
    """The table with this caption and label, rounded and turned as asked."""
    page = typeset(table)
    label, turn = layout.get("label") or page.label, layout.get("transpose")
    if unknown := layout.keys() - Layout.__annotations__:
        raise SteadyrankError(f"A table has no option {unknown.pop()}.")
    if not re.fullmatch(r"[\w:./+ -]*", label, re.ASCII):
        raise SteadyrankError(
            f"{label} cannot be a label in LaTeX. Use letters, digits and : . - _, as in tab:results."
        )
    if (digits := layout.get("digits")) is not None:
        digits = check_integer("digits", digits, 0, 15)
        page = replace(page, rows=[[entry.rounded(digits) for entry in row] for row in page.rows])
    printed, page = PrintedTable(table), page.turned() if turn else page
    may_turn = page.may_turn and turn is None
    printed.typeset = replace(page, caption=layout.get("caption") or page.caption, label=label, may_turn=may_turn)
    return printed


def metric_heading(run: Run, metric: str, averaged: bool = True) -> str:
    """The name with its unit, the kind of mean unless that is the plain one, and an arrow for the better way."""
    study, kinds = run.study, run.measured.filter(metric=metric)["average"]
    card = run.benchmark.cards_by_metric[metric]
    weighted = any(map(study.has_dataset_column, ("weight", "group")))
    kind = " ".join(word for word, holds in (("weighted", weighted), ("geometric", "geometric" in kinds)) if holds)
    way = f"→ {card.target:g}" if card.target is not None else "↑" if card.polarity == HIGHER else "↓"
    name = with_unit(metric, card).removesuffix(way).rstrip() + (f", {kind} mean" if kind and averaged else "")
    return f"{name} {way}"


def printed_leaderboard(
    table: pl.DataFrame, runs: Sequence[Run], meaning: str = "", best: Container[tuple[str, str]] = ()
) -> PrintedTable:
    """The leaderboard of these runs, with its headings, marks and legend. Each `best` method and metric is in bold."""
    printed = PrintedTable(table := flagged(table, runs[0].benchmark))
    table = table.drop("coverage") if "coverage" in table and (table["coverage"] == 1).all() else table
    page = typeset_ranking(table, runs)
    metrics = {column: (run, metric) for run in runs for column, metric in metrics_by_column(run).items()}
    for at, column in enumerate(printed_columns(table)):
        if column in metrics:
            page.header[at] = Entry(metric_heading(*metrics[column]))
            for method, row in zip(table["method"], page.rows, strict=True):
                row[at] = replace(row[at], bold=(method, metrics[column][1]) in best)
        elif column.partition("_")[0] == "score":
            page.header[at] = Entry(f"{runs[0].score.label}{column.removeprefix('score').replace('_', ', ', 1)} ↑")
    if "rank_low" in table and table["rank_low"].count():
        meaning += " The interval holds the ranks that a method could have, at 95% confidence."
    printed.typeset = replace(page, legend=f"{meaning} {page.legend}".strip(), may_turn=False)
    return printed


def printed_columns(table: pl.DataFrame) -> list[str]:
    """The columns of a leaderboard that are printed as columns. The others are part of one."""
    return [name for name in table.columns if name not in (*FLAGS, "rank_high", "standard_error")]


def metrics_by_column(run: Run) -> dict[str, str]:
    return {column: metric for metric, column in measured_columns(run.ranking, run.measured).items()}


def flagged_names(ranking: pl.DataFrame) -> list[Entry]:
    rows = ranking.iter_rows(named=True)
    return [Entry(row["method"], after="".join(FLAGS[flag][0] for flag in FLAGS if row.get(flag))) for row in rows]


def typeset_ranking(table: pl.DataFrame, runs: Sequence[Run]) -> Typeset:
    """Any rows and columns of these runs' leaderboard. An average over fewer datasets cannot pass for a whole one."""
    plain, methods = typeset(table.drop(*FLAGS, "standard_error", strict=False)), table["method"].to_list()
    columns, rows, header, shown = printed_columns(table), plain.rows, plain.header, []
    for run in runs:
        for column, metric in metrics_by_column(run).items():
            if column in columns:
                at, partial = columns.index(column), run.partial_methods(metric)
                shown.append(metric)
                header[at] = Entry(with_unit(column, run.benchmark.cards_by_metric[metric]))
                errors = run.standard_errors(metric, table["method"])
                for method, row, error, text in zip(
                    methods, rows, errors, error_texts(table[column], errors), strict=True
                ):
                    marks = PARTIAL if method in partial else row[at].marks
                    row[at] = replace(row[at], marks=marks, **({"after": text, "spread": error} if text else {}))
    for row, name in zip(rows, flagged_names(table), strict=True):
        row[columns.index("method")] = name
    legend = [
        STANDARD_ERROR_MEANING if any(len(run.item_means) for run in runs) and shown else "",
        geometric_note(pl.concat(run.measured for run in runs).filter(pl.col("metric").is_in(shown))),
        f"{PARTIAL} {PARTIAL_MEANING}" if any(entry.marks for row in rows for entry in row) else "",
        *(legend for flag, (_, legend) in FLAGS.items() if flag in table and table[flag].any()),
    ]
    return Typeset(header, rows, plain.numeric, " ".join(filter(None, legend)))
