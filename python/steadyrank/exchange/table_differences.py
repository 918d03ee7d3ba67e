"""Where a stored table and its recomputed twin differ, whatever the order of their rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

MOST_LISTED = 20
_RELATIVE, _ABSOLUTE = 1e-6, 1e-12
"""Room for another machine's rounding. A smaller edit does not escape: it changes the hash."""
_HELD, _TURN, _NEW = "\0held", "\0turn", "\0new"


@dataclass(frozen=True)
class Difference:
    """The number of rows in which one column differs, and (row, stored, recomputed) for the first of them."""

    column: str | None
    count: int
    examples: list[tuple[str | None, str | None, str | None]]


def _same(old: pl.Series, new: pl.Series) -> pl.Series:
    if old.dtype.is_numeric() and new.dtype.is_numeric() and (old.dtype.is_float() or new.dtype.is_float()):
        x, y = (side.cast(pl.Float64).fill_nan(None) for side in (old, new))
        close = ((x - y).abs() <= _ABSOLUTE + _RELATIVE * y.abs()) & y.is_finite()
        return close.fill_null(False) | x.eq_missing(y)
    if old.dtype == new.dtype and not old.dtype.is_nested():
        return old.eq_missing(new)
    pairs = zip(old.to_list(), new.to_list(), strict=True)
    return pl.Series([_same_value(x, y) for x, y in pairs], dtype=pl.Boolean)


def _same_value(old: object, new: object) -> bool:
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return _same(pl.Series(old), pl.Series(new)).all()
    return old == new or (old in (None, []) and new in (None, []))


def _keys(old: pl.DataFrame, new: pl.DataFrame) -> list[str]:
    """The fewest leading columns of labels that tell the rows apart."""
    keys: list[str] = []
    for name, kind in new.schema.items():
        if len(new) < 2 or (keys and not new.select(keys).is_duplicated().any()):
            break
        if kind in (pl.String, pl.Int64) and old[name].dtype == kind:
            keys.append(name)
    return keys


def _aligned(old: pl.DataFrame, new: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    order = [*keys, *(name for name, kind in new.schema.items() if name not in keys and not kind.is_nested())]
    turn = pl.int_range(pl.len()).over(keys) if keys else pl.int_range(pl.len())
    old, new = (
        (side.sort(order) if order else side).with_columns(turn.alias(_TURN), pl.lit(True).alias(_HELD))
        for side in (old, new)
    )
    on = [*keys, _TURN]
    return old.join(new, on=on, how="full", suffix=_NEW, coalesce=True, nulls_equal=True).sort(on)


def _text(value: object) -> str | None:
    if isinstance(value, list):
        return "; ".join(str(_text(item)) for item in value)
    return None if value is None else f"{value:.9g}" if isinstance(value, float) else str(value)


def _difference(rows: pl.DataFrame, keys: list[str], column: str | None) -> Difference:
    examples = []
    for row in rows.head(MOST_LISTED).iter_rows(named=True):
        sides = [row[(column or _HELD) + suffix] for suffix in ("", _NEW)]
        old, new = map(_text, sides) if column else ("present" if side else "absent" for side in sides)
        examples.append((", ".join(f"{key} {row[key]}" for key in keys) or None, old, new))
    return Difference(column, len(rows), examples)


def differences(stored: pl.DataFrame, recomputed: pl.DataFrame) -> Iterator[Difference]:
    """Rows that only one table has, then each column that differs. Columns that only one has are not compared."""
    columns = [name for name in recomputed.columns if name in stored]
    old, new = stored.select(columns), recomputed.select(columns)
    if len(old) == len(new) and all(_same(old[name], new[name]).all() for name in columns):
        return
    keys = _keys(old, new)
    rows = _aligned(old, new, keys)
    in_both = rows[_HELD].is_not_null() & rows[_HELD + _NEW].is_not_null()
    if not in_both.all():
        yield _difference(rows.filter(~in_both), keys, None)
    rows = rows.filter(in_both)
    for name in columns:
        if name not in keys and (differs := ~_same(rows[name], rows[name + _NEW])).any():
            yield _difference(rows.filter(differs), keys, name)
