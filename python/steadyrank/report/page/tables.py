"""Tables and scalars as the HTML page shows them, with the titles and meanings that columns.yaml gives."""

import math
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl
import yaml

from steadyrank.report.formats import as_csv, as_latex
from steadyrank.report.typeset import cell_text, filled_columns, row_texts

MOST_ROWS, _ROWS_OF_A_LONG_TABLE, _MOST_CSV_CELLS = 250, 25, 75_000
_CHOICES = ("missing", "pooling", "normalization", "weighting", "aggregation")


def as_table(report: str, name: str, frame: pl.DataFrame, estimated: set[str]) -> dict[str, Any]:
    """A table of a report, without its empty columns. A download holds all the rows, or is None.

    The names of rules are put in plain words, which the `key` explains. The scores of `estimated` methods are marked.
    """
    whole, filled = len(frame) <= MOST_ROWS, filled_columns(frame)
    shown = filled if whole else filled.head(_ROWS_OF_A_LONG_TABLE)
    key = dict(explained(report, name, column) for column in shown.columns)
    varied = dict.fromkeys(("choice", "a", "b"), report.removesuffix("_agreement"))
    for column in shown.select(pl.col(pl.String)):
        if (choice := varied.get(column.name, column.name)) in _CHOICES:
            words = {rule: gloss(choice, rule) for rule in column.drop_nulls().unique(maintain_order=True)}
            shown = shown.with_columns(column.replace({rule: plain for rule, (plain, _) in words.items()}))
            key |= {f"{plain} ({rule})" if plain != rule else rule: text for rule, (plain, text) in words.items()}
    pooled = shown["method"].is_in(estimated) if "method" in shown and "dataset" not in shown else pl.Series()
    return {
        "title": table_title(report, name),
        "columns": [(x.name, explained(report, name, x.name)[0], x.dtype.is_numeric(), sort_places(x)) for x in shown],
        "rows": row_texts(shown),
        "estimated": list(shown.get_column("fitted", default=pooled)),
        "key": [(term, meaning) for term, meaning in key.items() if meaning],
        "csv": as_csv(frame) if frame.height * frame.width <= _MOST_CSV_CELLS else None,
        "latex": as_latex(filled) if whole else None,
    }


def sort_places(column: pl.Series, last: pl.Series | None = None) -> str:
    """Each row's place by exact value, so that the page never sorts rounded text. Negative if `last`; 0 if empty."""
    values = column.to_list()
    if not column.dtype.is_numeric():
        values = [cell_text(value).casefold() or None for value in values]
    elif column.dtype.is_float():
        values = [math.inf if value is not None and math.isnan(value) else value for value in values]
    order = {value: place for place, value in enumerate(sorted(set(values) - {None}), 1)}
    signs = [1] * len(values) if last is None else [-1 if is_last else 1 for is_last in last]
    return " ".join(str(sign * order.get(value, 0)) for sign, value in zip(signs, values, strict=True))


def gloss(choice: str, rule: str) -> tuple[str, str]:
    """A rule's name in plain words, and what it does."""
    plain, _, meaning = _entries().get(f"{choice} {rule}", rule).partition(" | ")
    return plain, meaning


@cache
def _entries() -> dict[str, str]:
    text = (Path(__file__).parent / "columns.yaml").read_text("utf-8")
    entries: dict[str, str] = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return entries


def explained(report: str, table: str, column: str) -> tuple[str, str]:
    """A column's title, and its meaning if the title does not say it all.

    The entry for this table goes before that for the report, and that before the general one. An entry that ends in
    ``_*`` is for columns named after a group or a stratum, which keep the user's spelling.
    """
    entries, (prefix, _, named) = _entries(), column.partition("_")
    for scope in (f"{report}.{table}.", f".{table}.", f"{report}.", ""):
        if entry := entries.get(f"{scope}{column}") or entries.get(f"{scope}{prefix}_*"):
            title, _, meaning = entry.partition(" | ")
            return title.replace("*", named), meaning
    return column.replace("_", " ").capitalize(), ""


def table_title(report: str, table: str) -> str:
    title = _entries().get(f"table {report}.{table}") or _entries().get(f"table {table}")
    return title or table.replace("_", " ").capitalize()
