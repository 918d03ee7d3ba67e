"""The tables that describe methods or datasets, as files, frames or mappings."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from steadyrank.base import SteadyrankError, spell
from steadyrank.readers import vocabulary as names
from steadyrank.readers.cells import Cell, cleaned, folded, may_be_grouped, parse
from steadyrank.readers.melt.reshape import key
from steadyrank.readers.options import Options, is_mapping
from steadyrank.readers.questions import decimal_question
from steadyrank.readers.roles.reading import EFFECTS, Reading
from steadyrank.readers.sources import gather, read_parts, stacked
from steadyrank.readers.table import Table

_EMPTY = ("", "NA", "nan", "N/A", "n/a")


def annotations_for(
    long: Table, rows: pl.DataFrame, reading: Reading, options: Options
) -> tuple[pl.DataFrame | None, pl.DataFrame | None, frozenset[tuple[str, str]]]:
    """The caller's tables of methods and datasets laid over those in the scores, and the undeclared columns."""
    tables, undeclared = {}, set()
    left = reading.of("annotation", *EFFECTS)
    declared = [*reading.of(*EFFECTS), *filter(reading.is_stated, reading.reasons)]
    for role in ("dataset", "method"):
        if (found := _in_scores(long, role, left, reading)).width > 1:
            labels = {name: _label(name, role, reading) for name in found.columns[1:]}
            left = [name for name in left if name not in labels]
            undeclared |= {(role, label) for name, label in labels.items() if name not in declared}
            found = found.filter(pl.col(key(role)).is_in(rows[role].unique().to_list()))
            tables[role] = typed(found.rename({key(role): role, **labels}), role)
        if (source := options.given.get(f"{role}s")) is not None:
            given = read_annotations(source, role, options, rows[role].unique().cast(pl.String).to_list())
            tables[role] = _laid_over(tables[role], given, role) if role in tables else given
            undeclared -= {(role, name) for name in given.columns}
    if _is_bootstrapped(long, reading):
        # Bootstrap samples vary as much as the benchmark itself would, which is what a test share of one half gives.
        halves = rows.select(pl.col("dataset").unique().cast(pl.String), test_share=0.5)
        tables["dataset"] = _laid_over(halves, tables["dataset"], "dataset") if "dataset" in tables else halves
    for name in set(left) & set(declared):
        whose = next((EFFECTS[role] for role in EFFECTS if name in reading.of(role)), "method or each dataset")
        raise SteadyrankError(f"The column {name} must have one value for each {whose}.")
    return tables.get("method"), tables.get("dataset"), frozenset(undeclared)


def _is_bootstrapped(long: Table, reading: Reading) -> bool:
    runs = [name for name in reading.of("fold", "replicate") if name in long.sample]
    return any(names.count_splits(name, long.seen(name, 20), "boot") for name in runs)


def _in_scores(long: Table, role: str, meant: list[str], reading: Reading) -> pl.DataFrame:
    """Those of the columns, and of the parts of a name, that have one value for each method or dataset."""
    parts = [name for name in reading.columns.get(role, ()) if len(reading.columns[role]) > 1 and name[0] != "<"]
    others = reading.of(*(x for x in EFFECTS if EFFECTS[x] != role)) + (["seen_test_data"] if role == "dataset" else [])
    if not (columns := [name for name in dict.fromkeys([*meant, *parts]) if name not in others]):
        return pl.DataFrame()
    ends = [x for name in columns for x in (pl.col(name).min(), pl.col(name).max().alias(f"<last>{name}"))]
    found = long.ask(lambda rows: rows.group_by(key(role)).agg(ends)).cast({key(role): pl.String}).sort(key(role))
    steady = [name for name in columns if found[name].eq_missing(found[f"<last>{name}"]).all()]
    return found.select(key(role), *(name for name in steady if name in meant or found[name].n_unique() > 1))


def _label(column: str, role: str, reading: Reading) -> str:
    """The column's role if it changes a result; else a name under which it cannot, as nothing says that it should."""
    if effects := [effect for effect in EFFECTS if column in reading.of(effect)]:
        return effects[0]
    if EFFECTS.get(column.casefold()) != role or column.casefold() == "variant_of":
        return f"base_{role}" if column == role else column
    words = "The column {0} is kept as the annotation {1}, and changes nothing unless it is given the role {2}."
    reading.note("column", words, column, f"{role}_{column}", column.casefold())
    return f"{role}_{column}"


def _laid_over(found: pl.DataFrame, given: pl.DataFrame, role: str) -> pl.DataFrame:
    if given[role].is_duplicated().any() or not given[role].is_in(found[role].to_list()).any():
        return given
    replaced = [name for name in given.columns if name not in (role, "control")]
    joined = found.drop(replaced, strict=False).join(given, on=role, how="full", coalesce=True, suffix="<given>")
    if "control<given>" not in joined.columns:
        return joined
    # A control that the scores mark stays one where the caller's table is silent.
    control = pl.coalesce(pl.col("control<given>", "control").cast(pl.String))
    return joined.with_columns(control=control).drop("control<given>")


def read_annotations(source: Any, role: str, options: Options, known: Sequence[str]) -> pl.DataFrame:
    """A table with a column named `role`, in which each name is spelled as in `known`."""
    if isinstance(source, Mapping):
        source = _from_mapping(source, role, known)
    own = Options({"encoding": options.given.get("encoding"), "decimal": options.decimal})
    items = gather(source)
    parts = [part for item in items for part in read_parts(item, own)]
    table = stacked([part for part in parts if names.naming(part.origins.values(), role)][:1] or parts)
    rows = table.rows.collect()
    exact = role in table.columns and set(rows[role].cast(pl.String)) == set(known)
    column = role if exact else _key_column(table, role, known)
    keys = rows[column].cast(pl.String) if exact else _respelled(rows[column].cast(pl.String), options, known)
    keyed = pl.DataFrame([keys.alias(role), *_other_columns(table, column, role, own)])
    keyed = keyed if exact else keyed.filter(pl.col(role).is_in(known) | ~pl.col(role).is_in(known).any())
    # A frame has nulls of its own, so NA is a name in it, as North America may be.
    return typed(keyed, role, own.decimal, _EMPTY if isinstance(items[0], Path | bytes) else ("", "nan"))


def _other_columns(table: Table, keys: str, role: str, options: Options) -> pl.DataFrame:
    """The columns beside the names. Those that have a meaning are spelled as it is."""
    rows = table.rows.select(x for x in table.columns if x != keys and not names.is_unnamed(x)).collect()
    for name in rows.select(pl.col(pl.String)).columns if options.decimal is None else ():
        if text := may_be_grouped(table.seen(name)):
            raise decimal_question(f"{table.places[0]}, column {name}", text)
    meant = {x: x.casefold() for x in rows.columns if x.casefold() in {*EFFECTS, "family"} - {*table.columns}}
    return rows.rename(meant | {role: f"{role}_name"}, strict=False)


def _respelled(keys: pl.Series, options: Options, known: Sequence[str]) -> pl.Series:
    spelled = {folded(name): name for name in known} | {name: name for name in known}
    texts = (cleaned(text or "") for text in keys)
    found = [spelled.get(x) or spelled.get(folded(x)) or options.rename.get(x) or x or None for x in texts]
    return pl.Series(found, dtype=pl.String)


def _from_mapping(source: Mapping[Any, Any], role: str, known: Sequence[str]) -> Any:
    """``{name: {column: value}}``, ``{column: {name: value}}``, ``{column: [values]}`` or ``{method: family}``."""
    values = list(source.values())
    if values and all(map(is_mapping, values)):
        if set(map(str, source)).isdisjoint(known):
            keys = dict.fromkeys(name for column in values for name, _ in column.items())
            source = {name: {column: dict(of.items()).get(name) for column, of in source.items()} for name in keys}
        return [{role: name, **dict(fields.items())} for name, fields in source.items()]
    if not all(isinstance(value, str | int | float | None) for value in values):
        return source
    if role == "dataset":
        example = spell(datasets={"group": dict(list(source.items())[:1])})
        raise SteadyrankError(f"Say what these values are, as in {example}.")
    controls = all(not value or names.among(str(value), "random perfect control") for value in values)
    return {role: list(source), "control" if controls else "family": values}


def _key_column(table: Table, role: str, known: Sequence[str]) -> str:
    """The column that has the most of the known names; among equals, the usual one, or else the first."""
    if not table.columns:
        raise SteadyrankError(f"The {role}s table is empty.")
    wanted = {name.casefold() for name in known}
    usual = names.naming(table.columns, names.ROLE_NAMES[role])
    return max([*usual, *table.columns], key=lambda x: sum(text.casefold() in wanted for text in table.seen(x, 10**6)))


def typed(table: pl.DataFrame, role: str, decimal: str | None = None, empty: Sequence[str] = _EMPTY) -> pl.DataFrame:
    """Columns of text without their padding, and as numbers where every cell is one."""
    return pl.DataFrame([_typed(x, decimal, empty) if x.dtype == pl.String and x.name != role else x for x in table])


def _one_spelling(column: pl.Series) -> pl.Series:
    """The commonest spelling for labels that differ only in case, which would otherwise be two groups."""
    counts = Counter(column.drop_nulls())
    usual = {folded(text): text for text in sorted(counts, key=lambda text: (counts[text], text))}
    return column.replace({text: usual[folded(text)] for text in counts}) if len(usual) < len(counts) else column


def _typed(column: pl.Series, decimal: str | None, empty: Sequence[str]) -> pl.Series:
    texts = {text: cleaned(text) for text in column.drop_nulls().unique()}
    cells = {text: cell for text in texts if (cell := parse(text)) is None or cell.status != "missing"}
    numbers = {text: x for text, x in cells.items() if x and x.status == "ok" and not re.match(r"\s*0\d", text)}
    if not numbers or len(numbers) < len(cells):
        kept = {text: label for text, label in texts.items() if label not in empty}
        return _one_spelling(column.replace_strict(kept, default=None, return_dtype=pl.String))
    found = column.replace_strict(_values(numbers, decimal), default=None, return_dtype=pl.Float64)
    if ((found % 1 == 0) & (found.abs() < 2**53)).all():
        return found.cast(pl.Int64)
    # Two spellings of one number, such as the versions 1.1 and 1.10, are names.
    versions = found.drop_nulls().n_unique() < len({texts[text] for text in numbers}) and column.name != "weight"
    return column.replace_strict(texts, default=None, return_dtype=pl.String) if versions else found


def _values(numbers: dict[str, Cell], decimal: str | None) -> dict[str, float | None]:
    comma = decimal == "," or (decimal is None and any(cell.point is None for cell in numbers.values()))
    return {text: cell.comma if comma and cell.comma is not None else cell.number for text, cell in numbers.items()}
