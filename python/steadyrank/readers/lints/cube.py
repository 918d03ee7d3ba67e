"""The mean of each result as an array, which is all that a lint looks at, whatever the table's layout was."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from steadyrank.base import listed
from steadyrank.base.arrays import Floats
from steadyrank.benchmark.labels import ROLES, positions
from steadyrank.readers.options import Options
from steadyrank.readers.roles.reading import Reading


@dataclass(frozen=True)
class Flag:
    """On one name: proved to be made from the others, and so dropped, or else in doubt.

    A `hint` rests on the name alone, so it is only a note in a long table, or once the caller has stated the role.
    """

    role: str
    name: str
    words: str
    proved: bool = False
    sources: tuple[str, ...] = ()
    may_be_percent: bool = False
    hint: bool = False

    @property
    def reason(self) -> str:
        return self.words.replace("{names}", listed(self.sources))


@dataclass(frozen=True)
class Cube:
    """`values` is (methods, datasets, metrics), each in the table's order. `doubted` are names that prove nothing."""

    rows: pl.DataFrame
    names: dict[str, list[str]]
    values: Floats
    reading: Reading
    options: Options
    doubted: frozenset[str] = frozenset()

    @classmethod
    def of(cls, rows: pl.DataFrame, reading: Reading, options: Options) -> "Cube":
        names, cells = {}, pl.lit(0, pl.Int32)
        for role in reversed(ROLES):
            names[role] = rows[role].unique(maintain_order=True).to_list()
            cells = cells * len(names[role]) + positions(rows[role], names[role])
        value = pl.col("value" if "value" in rows else "mean")
        measured = value.is_finite() & (pl.col("status").ne_missing("missing") if "status" in rows else True)
        found = rows.select(cells.cast(pl.Int64).filter(measured), value.filter(measured))
        at, values, shape = found[:, 0].to_numpy(), found[:, 1].to_numpy(), tuple(map(len, names.values()))
        with np.errstate(invalid="ignore"):
            means = np.bincount(at, values, np.prod(shape)) / np.bincount(at, None, np.prod(shape))
        return cls(rows, names, means.reshape(shape).T, reading, options)

    def along(self, role: str) -> Floats:
        """(names of this role, cells)."""
        return np.moveaxis(self.values, ROLES.index(role), 0).reshape(len(self.names[role]), -1)

    def step(self, role: str, name: str) -> float:
        """One unit in the last decimal place of a name's values, as they were written."""
        own = self.rows.head(1_000_000).filter(pl.col(role) == name)
        return resolution(own["value" if "value" in own else "mean"].head(500).to_numpy())

    def without(self, role: str, name: str) -> "Cube":
        values = self.values.compress([x != name for x in self.names[role]], axis=ROLES.index(role))
        return replace(self, names=self.names | {role: [x for x in self.names[role] if x != name]}, values=values)


def last_digit(values: Floats) -> float:
    """One unit in the last decimal place to which these numbers are written."""
    finite = values[np.isfinite(values)]
    return 10.0 ** -next((at for at in range(8) if np.allclose(np.round(finite, at), finite, rtol=1e-12, atol=0)), 8)


def resolution(values: Floats) -> float:
    """The same, and at most 0.1. Fractions written as .7 and .9 are exact, and not rounded to a tenth."""
    return min(last_digit(values), 0.1 if (np.abs(values[np.isfinite(values)]) > 10).any() else 0.01)
