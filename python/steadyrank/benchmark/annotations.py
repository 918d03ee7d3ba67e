"""The tables that describe methods and datasets, and choosing by them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from steadyrank.base import Note, SteadyrankError, counted, listed
from steadyrank.base.arrays import Floats, Ints, Mask
from steadyrank.cards.stated import named

MEANINGFUL = frozenset({"control", "variant_of", "family", "cluster", "weight", "group", "seen_test_data"})
"""The annotations that a ranking or a check uses without being told to."""
_NO = ("", "false", "no", "0", "0.0", "none", "na", "n/a", "-", "f", "n")
_CONTROLS = {
    None: _NO,
    "random": ("random", "negative", "chance"),
    "perfect": ("perfect", "positive", "oracle"),
    "control": ("control", "true", "yes", "1", "1.0", "t", "y", "x", "baseline"),
}


def align(table: pl.DataFrame | None, role: str, names: Sequence[str], notes: list[Note]) -> pl.DataFrame | None:
    """The table with one row for each of `names`, in their order. Names that it lacks go into `notes`."""
    if table is None:
        return None
    if role not in table.columns:
        raise SteadyrankError(f"The {role}s table needs a column named {role}; it has {listed(table.columns)}.")
    table = table.cast({role: pl.String}).with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    table = table.drop_nulls(role).unique()
    if repeated := table.filter(pl.col(role).is_duplicated())[role].unique().sort().to_list():
        raise SteadyrankError(f"The {role}s table has rows that differ for {listed(repeated)}. Keep one for each.")
    known = set(table[role])
    absent = [name for name in names if name not in known]
    if len(absent) == len(names):
        raise SteadyrankError(f"The {role}s table names none of the {role}s in the scores ({listed(names, 4)}).")
    if absent and set(table.columns) != {role, "control"}:
        notes.append(Note("unannotated", f"The {role}s table has no row for {{names}}.", tuple(absent)))
    aligned = pl.DataFrame({role: names}).join(table, on=role, how="left", maintain_order="left")
    if role == "method" and "control" in aligned.columns:
        aligned = aligned.with_columns(control=_control_kinds(aligned["control"]))
    return aligned if aligned.width > 1 else None


def overlay(old: pl.DataFrame, new: pl.DataFrame | None, notes: list[Note]) -> pl.DataFrame:
    """The columns of both tables, on the rows of the `old` one; where both have one, the new table's."""
    aligned = align(new, old.columns[0], old.to_series().to_list(), notes)
    return old if aligned is None else old.with_columns(aligned)


def _control_kinds(column: pl.Series) -> pl.Series:
    kinds = {word: kind for kind, words in _CONTROLS.items() for word in words}
    words = column.cast(pl.String).str.strip_chars().str.to_lowercase()
    if unknown := sorted(set(words.drop_nulls()) - set(kinds)):
        raise SteadyrankError(
            f"The methods table's control column has {listed(unknown)}. "
            "Write random, perfect or control for a control, and leave the other methods empty."
        )
    return words.replace_strict(kinds, default=None, return_dtype=pl.String)


def controls(methods: pl.DataFrame | None) -> Mask | None:
    """Which methods are controls, if any is."""
    if methods is None or "control" not in methods.columns or methods["control"].null_count() == len(methods):
        return None
    return methods["control"].is_not_null().to_numpy()


def saw_test_data(methods: pl.DataFrame) -> list[str]:
    """The methods that the column `seen_test_data` flags."""
    if "seen_test_data" not in methods:
        return []
    said = methods["seen_test_data"].cast(pl.String).str.strip_chars().str.to_lowercase()
    return methods["method"].filter(~said.is_in(_NO)).to_list()


def dataset_weights(datasets: pl.DataFrame) -> Floats:
    """The `weight` column, which must hold a number of at least 0 for every dataset."""
    weights = datasets["weight"].cast(pl.Float64, strict=False).to_numpy()
    unfit = ~(np.isfinite(weights) & (weights >= 0))
    if unfit.any():
        names = listed(datasets["dataset"].filter(pl.Series(unfit)))
        raise SteadyrankError(f"The datasets table needs a weight of 0 or more for {names}.")
    if not weights.any():
        raise SteadyrankError("Every weight in the datasets table is 0.")
    return weights


def codes(column: pl.Series) -> Ints:
    """0, 1, ... for the distinct values in order of appearance; each empty entry has a code of its own."""
    first: dict[object, int] = {}
    keys = (value if value not in (None, "") else (row,) for row, value in enumerate(column))
    return np.array([first.setdefault(key, len(first)) for key in keys], dtype=np.intp)


Choice: TypeAlias = str | Iterable[str] | Mapping[str, Any] | None


def choose(
    tables: Mapping[str, pl.DataFrame], choices: Sequence[Choice], where: Mapping[str, Any], keep: bool
) -> tuple[list[Mask | None], list[Note]]:
    """A mask for each role of what to keep, and a note that records each condition."""
    conditions = [
        (role, column, wanted)
        for role, choice in zip(tables, choices, strict=True)
        if choice is not None
        for column, wanted in (choice if isinstance(choice, Mapping) else {role: choice}).items()
    ]
    conditions += [(role_of(tables, column), column, wanted) for column, wanted in where.items()]
    masks: dict[str, Mask] = {}
    notes = []
    for role, column, wanted in conditions:
        values = [wanted] if isinstance(wanted, str) or not isinstance(wanted, Iterable) else list(wanted)
        found = _matching(tables[role], role, column, values)
        masks[role] = masks.get(role, True) & (found if keep else ~found)
        # An annotation such as variant_of or cluster may hold names too.
        by_name = role != "metric" and not set(tables[role][role]).isdisjoint(map(str, values))
        if not keep and (by_name or column == "variant_of"):
            notes.append(Note("selection", f"Left out: {counted(int(found.sum()), role)}."))
        else:
            words = f"{'Selected' if keep else 'Left out'}: {{0}} {{names}}."
            notes.append(Note("selection", words, (column, *map(str, values))))
    if empty := [role for role, mask in masks.items() if not mask.any()]:
        raise SteadyrankError(f"The selection leaves no {empty[0]}.")
    return [masks.get(role) for role in tables], notes


def notes_without(notes: Sequence[Note], before: Collection[str], after: Collection[str]) -> list[Note]:
    """The notes with no trace of the names that were there `before` and are not `after`."""
    hidden = set(before) - set(after)
    kept = [note.without(hidden) for note in notes]
    # A list that has become empty is no loss, but a quoted text may have said something of what remains.
    if lost := sum(new is None and "{names}" not in old.words for old, new in zip(notes, kept, strict=True)):
        kept.append(Note("withheld", f"Withheld, as it may name what was left out: {counted(lost, 'note')}."))
    return [note for note in kept if note]


def annotations_without(table: pl.DataFrame | None, before: Collection[str]) -> pl.DataFrame | None:
    """The annotations with no trace of the names that were there `before` and have no row now.

    Those that shared such a name, as their `variant_of` or `cluster`, still belong together under the first of theirs.
    """
    if table is None:
        return None
    role = table.columns[0]
    gone = list(set(before) - set(table[role]))
    texts = [name for name in table.columns[1:] if table[name].dtype == pl.String and name != "control"]
    for name in texts if gone else ():
        first = pl.col(role).first().over(name)
        # Another row may use that name already, and must not be joined by these.
        free = pl.when(first.is_in(table[name].drop_nulls().implode())).then(first + " (2)").otherwise(first)
        table = table.with_columns(pl.when(pl.col(name).is_in(gone)).then(free).otherwise(name).alias(name))
    return table


def role_of(tables: Mapping[str, pl.DataFrame], column: str) -> str:
    """Whether this annotation belongs to the methods, the datasets or the metrics."""
    roles = [role for role, table in tables.items() if column in table and table[column].null_count() < len(table)]
    if not roles:
        known = listed(dict.fromkeys(name for table in tables.values() for name in table.columns), 20)
        raise SteadyrankError(f"No annotation is named {column}. There are {known}.")
    if len(roles) > 1:
        raise SteadyrankError(f"Both {listed(role + 's' for role in roles)} have a {column}; say which is meant.")
    return roles[0]


def _matching(table: pl.DataFrame, role: str, column: str, wanted: list[Any]) -> Mask:
    if column not in table:
        raise SteadyrankError(f"The {role}s have no annotation {column}. They have {listed(table.columns, 20)}.")
    held = [_comparable(value, table[column].dtype) for value in table[column]]
    known = dict.fromkeys(held)
    if column == "metric":
        wanted = [metric for name in wanted for metric in named(str(name), table[column].to_list()) or [name]]
    sought = {_comparable(value, table[column].dtype): value for value in wanted}
    if unknown := [value for key, value in sought.items() if key not in known]:
        there = listed(table[column].drop_nulls().unique(maintain_order=True), 20)
        raise SteadyrankError(f"No {role} has {column} {listed(unknown)}. There are {there}.")
    return np.array([value in sought for value in held])


def _comparable(value: Any, dtype: pl.DataType) -> object:
    """The command line gives every value as text, and R gives every number as a double."""
    if value is None:
        return None
    if dtype == pl.Boolean:
        return str(value).lower()
    try:
        return float(value) if dtype.is_numeric() else str(value)
    except ValueError:
        return value
