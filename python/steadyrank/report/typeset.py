"""Headings, sentences and tables as they are printed: rounded numbers, bold, marks and a legend."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import polars as pl

from steadyrank.base import counted, listed

MOST_ROWS = 25
_MOST_DECIMALS, _ZERO = 6, 1e-12
HEADINGS = {
    **{x: x.capitalize() for x in ("method", "dataset", "group", "rank", "score", "coverage", "failed", "lab")},
    **{"rank_low": "Rank interval", "p_first": "Share of draws first", "shared_rank": "Rank on shared metrics"},
    **{"skill_score": "Skill score", "standard_error": "Standard error", "source_altered": "Source altered"},
}
"""How a table for a paper heads our own columns."""


@dataclass(frozen=True)
class Line:
    kind: Literal["heading", "text", "item", "note", "question", "answer"]
    text: str


def cell_text(value: Any) -> str:
    """A value that stands by itself."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return column_texts(pl.Series([value]))[0]
    return listed(map(cell_text, value)) if isinstance(value, list) else str(value)


def number_formats(column: Iterable[float | None]) -> Callable[[float], str]:
    """The format for each number of a column, with the decimals that their size calls for: 0.912, 0.00314, 1,250."""
    sizes = sorted(abs(x) for x in column if x is not None and _ZERO <= abs(x) < math.inf) or [1.0]
    largest, middle = sizes[-1], sizes[len(sizes) // 2]
    shared = _decimals(largest, 3) if largest < 0.1 else min(3, _decimals(middle, 4))
    # Above 1.641, a reader would take 1,565 for its like.
    comma = "" if shared == 3 else ","

    def form(value: float) -> str:
        size = abs(value)
        if not _ZERO <= size < math.inf:
            return f"z.{min(shared, _MOST_DECIMALS)}f"
        # A small value among large ones must not read as zero, nor be left with one digit.
        small = size < 10**-shared or size < min(10 ** (1 - shared), middle / 20)
        decimals = _decimals(size, 2) if small else min(shared, _decimals(size, 4)) if size >= 100 else shared
        return ".2e" if decimals > _MOST_DECIMALS or size >= 1e9 else f"z{comma}.{decimals}f"

    return form


def _decimals(size: float, digits: int) -> int:
    return max(0, digits - 1 - math.floor(math.log10(size)))


def column_texts(column: pl.Series) -> list[str]:
    """A column's values as they are shown. What rounding has left of a zero is a zero, unless it is a p-value."""
    if not column.dtype.is_float():
        return list(map(cell_text, column.to_list()))
    form = _p_format if _is_p_value(column) else number_formats(column)
    return ["" if value is None else format(value, form(value)) for value in column]


def error_texts(values: pl.Series, errors: pl.Series) -> list[str]:
    """What follows each value, as " ± 0.013"."""
    form, pairs = number_formats(values), zip(values, errors, strict=True)
    return ["" if value is None or error is None else _error_text(error, form(value)) for value, error in pairs]


def _error_text(error: float, form: str) -> str:
    """An error has the decimals of its value, unless they would hide it."""
    shown = format(error, form)
    return f" ± {shown if shown.strip('0.') or error < _ZERO else format(error, '.1g')}"


def _is_p_value(column: pl.Series) -> bool:
    return bool({"p", "q"} & set(column.name.split("_")))


def _p_format(p: float) -> str:
    return ".1e" if 0 < p < 0.001 else "z.3f"


def row_texts(table: pl.DataFrame) -> list[list[str]]:
    return [list(row) for row in zip(*map(column_texts, table), strict=True)]


def filled_columns(table: pl.DataFrame) -> pl.DataFrame:
    """The table without its empty columns."""
    return table.select(column for column in table if column.null_count() < len(table))


@dataclass(frozen=True)
class Entry:
    """One place in a printed table: its text, perhaps in bold, what follows that, and raised marks.

    A number keeps its `value`, and the `spread` that follows it, to be rounded anew.
    """

    text: str
    bold: bool = False
    after: str = ""
    marks: str = ""
    value: float | None = None
    spread: float | None = None

    def rounded(self, digits: int) -> "Entry":
        """With so many decimals, unless the value would then read as zero."""
        if self.value is None or (abs(self.value) >= _ZERO and not round(self.value, digits)):
            return self
        after = self.after if self.spread is None else _error_text(self.spread, f"z,.{digits}f")
        return replace(self, text=f"{self.value:z,.{digits}f}", after=after)

    def written(self, escape: Callable[[str], str], bold: str, raised: str) -> str:
        """In a format that has this way to escape text, and these templates."""
        text = bold.format(escape(self.text)) if self.bold else escape(self.text)
        return text + escape(self.after) + (raised.format(escape(self.marks)) if self.marks else "")


@dataclass(frozen=True)
class Typeset:
    """A table as every format prints it. Of an `excerpt`, a narrow terminal shows only the columns that fit."""

    header: list[Entry]
    rows: list[list[Entry]]
    numeric: list[bool]
    legend: str = ""
    caption: str = ""
    label: str = ""
    may_turn: bool = True
    excerpt: bool = False

    def turned(self) -> "Typeset":
        """With the rows as columns."""
        header, *rows = map(list, zip(self.header, *self.rows, strict=True))
        return replace(self, header=header, rows=rows, numeric=[False] + [True] * len(self.rows))


def of_texts(table: pl.DataFrame, numeric: Iterable[bool], legend: str = "") -> Typeset:
    """A table under its own names, which are never turned."""
    rows = [list(map(Entry, row)) for row in row_texts(table)]
    return Typeset(list(map(Entry, table.columns)), rows, list(numeric), legend, may_turn=False)


def table_blocks(table: pl.DataFrame, name: str, most: int | None = MOST_ROWS) -> Iterator[Line | Typeset]:
    """The first rows of a table, without its empty columns."""
    shown = filled_columns(table).head(most or len(table))
    if shown.width:
        yield of_texts(shown, (kind.is_numeric() for kind in shown.dtypes))
        if len(table) > len(shown):
            yield Line("note", f"{counted(len(table) - len(shown), 'more row')} in {name}.")


def broken(text: str, most: float, width: Callable[[str], float], longest_word: int) -> list[str]:
    """The lines of a name or a heading. It breaks between its words, and within one only if that is very long."""
    if width(text) <= most:
        return [text]
    lines = [""]
    for word in re.findall(rf"[^ _/-]{{0,{longest_word}}}[ _/-]*(?:[↑↓]$)?", text):
        if word and lines[-1] and width((lines[-1] + word).rstrip()) > most:
            lines.append("")
        lines[-1] += word
    return [line.rstrip() for line in lines]


def panels_of(widths: Sequence[float], most: float, names: int = 1) -> list[list[int]]:
    """The columns of a table in panels of at `most` this width. Each starts with the columns of `names`."""
    panels = [list(range(names))]
    for at in range(names, len(widths)):
        if len(panels[-1]) > names and sum(widths[n] for n in (*panels[-1], at)) > most:
            panels.append(list(range(names)))
        panels[-1].append(at)
    return panels


def rank_span(low: int, high: int) -> str:
    """The ends of a rank's interval, or the one rank if it is sure."""
    return f"{low:,}–{high:,}" if low < high else f"{low:,}"


def typeset(table: pl.DataFrame) -> Typeset:
    """A table that brings its own typesetting keeps it. Any other is rounded, with a rank interval in one column."""
    if isinstance(own := getattr(table, "typeset", None), Typeset):
        return own
    numeric = {name: kind.is_numeric() for name, kind in table.schema.items()}
    if numeric.get("rank_low") and numeric.get("rank_high"):
        spans = [None if None in ends else rank_span(*ends) for ends in table.select("rank_low", "rank_high").rows()]
        table = table.with_columns(rank_low=pl.Series(spans, dtype=pl.String)).drop("rank_high")
    rows = [list(row) for row in zip(*map(_entries, table), strict=True)]
    header = [Entry(HEADINGS.get(name, name)) for name in table.columns]
    return Typeset(header, rows, [numeric[name] for name in table.columns])


def _entries(column: pl.Series) -> list[Entry]:
    kept = column.dtype.is_float() and not _is_p_value(column)
    return [Entry(text, value=x if kept else None) for text, x in zip(column_texts(column), column, strict=True)]
