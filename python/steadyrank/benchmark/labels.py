"""The names along a benchmark's three axes: their order, their positions and their limits."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
import polars as pl

from steadyrank.base import SteadyrankError
from steadyrank.base.arrays import Ints, Mask

T = TypeVar("T")
ROLES = ("method", "dataset", "metric")
Axes: TypeAlias = Sequence[Sequence[str]]
"""The names along each of `ROLES`."""
LIMITS = {"method": 20_000, "dataset": 1_000_000, "metric": 2_000, "cell": 40_000_000}
"""An audit takes about 170 bytes for each cell, so this many need 7 GiB."""
_ROWS_AT_ONCE = 1 << 17
"""numpy widens an index to 64 bits, which for millions of rows takes longer than to use it."""
_DIGITS = re.compile(r"[0-9]+")


def in_order(names: Iterable[str]) -> list[str]:
    """Names sorted as a person would: whatever their case, and ``d2`` before ``d10``."""
    return sorted(names, key=lambda name: (_DIGITS.sub(lambda run: run[0].zfill(12), name.casefold()), name))


def picked(names: Sequence[T], where: Mask | Ints) -> list[T]:
    """The names that a mask marks, or those at some positions."""
    return [names[at] for at in np.arange(len(names))[where].tolist()]


def among(names: Sequence[str], chosen: Iterable[str | None]) -> Mask:
    """Which of the names are `chosen`."""
    wanted = set(chosen)
    return np.array([name in wanted for name in names], dtype=bool)


def positions_in(names: Iterable[str], sought: Iterable[str]) -> Ints:
    """The position of each `sought` name among `names`, or -1."""
    position = {name: at for at, name in enumerate(names)}
    return np.array([position.get(name, -1) for name in sought], dtype=np.intp)


def cut(x: Any, positions: Sequence[Ints]) -> Any:
    """An array (methods, datasets, metrics, ...) at these positions, with the methods adjacent in memory; or None."""
    for axis, at in enumerate(positions):
        if x is not None and not np.array_equal(at, np.arange(x.shape[axis])):
            x = x.T.take(at, axis=-1 - axis).T
    return x


def distinct(column: pl.Series) -> pl.Series:
    """A column's distinct values. Those of a categorical are found by their codes, which is quicker than hashing."""
    if column.dtype != pl.Categorical or column.has_nulls():
        return column.unique()
    codes = column.to_physical()
    used = np.zeros(cast(int, codes.max() or 0) + 1, bool)
    for start in range(0, len(codes), _ROWS_AT_ONCE):
        used[codes[start : start + _ROWS_AT_ONCE].to_numpy()] = True
    return pl.Series(column.name, np.flatnonzero(used), codes.dtype).cat.to(column.dtype)


def positions(column: pl.Series, names: Sequence[str]) -> pl.Series:
    """The position of each row's label among `names`, or -1; null for a null."""
    if isinstance(column.dtype, pl.Categorical | pl.Enum):
        # Only the few codes are looked up, and not the text of each row.
        known = pl.Series(names, dtype=pl.String).cast(column.dtype, strict=False).to_physical()
        lookup = np.full(cast(int, pl.concat([known, column.to_physical()]).max() or 0) + 1, -1, np.int32)
        lookup[known.drop_nulls()] = known.is_not_null().arg_true()
        return pl.Series(lookup).gather(column.to_physical())
    labels = column.unique().drop_nulls()
    found = positions_in(names, labels.cast(pl.String))
    return column.replace_strict(labels, found, default=None, return_dtype=pl.Int32)


def numbered(role: str, count: int) -> tuple[str, ...]:
    """``method_1``, ``method_2``, ..."""
    return tuple(f"{role}_{number}" for number in range(1, count + 1))


def check_size(methods: int, datasets: int, metrics: int, stored: int = 0) -> None:
    """Refuse a benchmark that is empty, or past the limits. Cells that a file has really `stored` are within them."""
    sizes = dict(zip(LIMITS, (methods, datasets, metrics, methods * datasets * metrics), strict=True))
    if not sizes["cell"]:
        raise SteadyrankError("The table is empty: there are no scores to rank.")
    for what, size in sizes.items():
        if size > LIMITS[what] and not (what == "cell" and size <= stored):
            raise SteadyrankError(
                f"There are at least {size:,} {what}s ({methods:,} methods x {datasets:,} datasets x {metrics:,} "
                f"metrics); the limit is {LIMITS[what]:,}. Was a column of ids taken for the method or the dataset?"
            )
