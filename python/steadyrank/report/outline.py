"""A report laid out as headings, sentences and tables of text, for a terminal or a notebook to draw."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from steadyrank.tables import Report, definition
from steadyrank.words import counted, listed

MOST_ROWS = 25


@dataclass(frozen=True)
class Line:
    kind: Literal["heading", "text", "item", "note"]
    text: str


@dataclass(frozen=True)
class Grid:
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]


def cell_text(value: Any, column: str = "") -> str:
    """A value as it is shown in a table. What rounding has left of a zero is a zero, unless it is a p-value."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        if abs(value) < 1e-12 and not {"p", "q"} & set(column.split("_")):
            value = 0.0
        return f"{value:z.3f}" if value == 0 or 0.001 <= abs(value) < 1e5 else f"{value:.1e}"
    return listed(map(cell_text, value)) if isinstance(value, list) else str(value)


def table_blocks(table: pl.DataFrame, name: str, most: int | None = MOST_ROWS) -> Iterator[Line | Grid]:
    """The first rows of a table, without its empty columns."""
    shown = table.select(column for column in table if column.null_count() < len(table)).head(most or len(table))
    if shown.width:
        rows = [list(map(cell_text, row, shown.columns)) for row in shown.iter_rows()]
        yield Grid(shown.columns, rows, [kind.is_numeric() for kind in shown.dtypes])
        if len(table) > len(shown):
            yield Line("note", f"{counted(len(table) - len(shown), 'more row')} in {name}.")


def outline(report: Report, most: int | None = MOST_ROWS) -> Iterator[Line | Grid]:
    """The blocks that show a report."""
    if report.name == "audit":
        yield from _audit(report, most)
        return
    defined = definition(report.name)
    yield Line("heading", defined["title"])
    yield Line("text", report.finding)
    for name in defined["show"]:
        if name in dir(report):
            yield from table_blocks(getattr(report, name).drop(defined.get("hide", ()), strict=False), name, most)
    if report.name == "run":
        yield Line("note", f"Recipe: {report.study.recipe}.")
    else:
        yield from (Line("note", text) for text in left_out(report))
    yield from (Line("note", note) for note in report.notes)


def with_reading(report: Report) -> Iterator[Line | Grid]:
    """The outline, after the line on how the table was read, if one was."""
    if report.name in ("run", "audit") and report.study.benchmark.reading:
        yield Line("note", report.study.benchmark.reading)
    yield from outline(report)


def left_out(report: Report) -> Iterator[str]:
    """What a report dropped, in a sentence for each reason."""
    for reason, names in report.dropped.group_by("reason", maintain_order=True).agg("name").rows():
        yield f"Left out: {listed(names)} ({reason})."


def _audit(audit: Report, most: int | None) -> Iterator[Line | Grid]:
    from steadyrank.report.export import ranking_table

    yield Line("heading", "Ranking")
    yield from table_blocks(ranking_table(audit), "the ranking", most)
    yield Line("note", f"Recipe: {audit.study.recipe}.")
    yield from (Line("note", note) for note in audit.notes if not any(note in found for found in audit.findings))
    yield Line("heading", "Findings")
    yield from (Line("item", finding) for finding in audit.findings)
    others = [report for name, report in audit.reports.items() if name != "run"]
    if others := [report for report in others if not any(report.finding in found for found in audit.findings)]:
        yield Line("heading", "Each check")
        yield from (Line("item", f"{report.name}: {report.finding}") for report in others)
    if len(audit.skipped):
        yield Line("heading", "Skipped")
        for reason, names in audit.skipped.group_by("reason", maintain_order=True).agg("name").rows():
            yield Line("note", f"{listed(names, None)}: {reason}")
