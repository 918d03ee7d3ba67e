"""A report: named tables and a few scalars, typed by its definition under ``schemas/reports``."""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from steadyrank.arrays import Floats, Ints

if TYPE_CHECKING:
    from steadyrank.study import Study

SCHEMAS = Path(__file__).parent / "schemas"
_SCALAR_TYPES: dict[str, pl.DataType] = {
    "string": pl.String(),
    "float": pl.Float64(),
    "int": pl.Int64(),
    "bool": pl.Boolean(),
}


@cache
def definition(name: str) -> dict[str, Any]:
    """What the report of this name holds: `title`, `reading`, `references`, `summary`, `tables` and `show`."""
    content: dict[str, Any] = json.loads((SCHEMAS / "reports" / f"{name}.json").read_text(encoding="utf-8"))
    return content


def dtype(name: str) -> pl.DataType:
    """The polars type of a type in a definition. A question mark follows one whose column may be left out."""
    name = name.removesuffix("?")
    return pl.List(dtype(name[5:-1])) if name.startswith("list<") else _SCALAR_TYPES[name]


def labels(names: Sequence[str], positions: Ints) -> pl.Series:
    """The name at each position, as a column."""
    return pl.Series(names, dtype=pl.String).gather(np.ravel(positions))


def grid(**axes: Sequence[str]) -> dict[str, pl.Series]:
    """The label columns that go with a raveled array whose axes have these names."""
    positions = np.indices([len(names) for names in axes.values()], dtype=np.uint32)
    return {column: labels(names, at) for (column, names), at in zip(axes.items(), positions, strict=True)}


def _typed(table: pl.DataFrame | Mapping[str, Any], columns: Mapping[str, str]) -> pl.DataFrame:
    if not isinstance(table, pl.DataFrame):
        table = pl.DataFrame(
            {name: x.ravel() if isinstance(x, np.ndarray) else x for name, x in table.items()}, strict=False
        )
    if not table.width:
        return pl.DataFrame(schema={name: dtype(kind) for name, kind in columns.items() if not kind.endswith("?")})
    kinds = {name: dtype(kind) for name, kind in columns.items() if name in table or not kind.endswith("?")}
    typed = []
    for name in dict.fromkeys([*kinds, *table.columns]):
        column = table[name]
        if column.dtype.is_float() and np.isnan(column.to_numpy()).any():
            column = pl.Series(name, column.to_numpy(), nan_to_null=True)
        typed.append(column if column.dtype == kinds.get(name, column.dtype) else column.cast(kinds[name]))
    return pl.DataFrame(typed)


def _scalar(value: Any, kind: str) -> Any:
    if value is None or (isinstance(value, float | np.floating) and math.isnan(value)):
        return None
    kind = kind.removesuffix("?")
    if kind.startswith("list<"):
        return [_scalar(item, kind[5:-1]) for item in value]
    return {"string": str, "float": float, "int": int, "bool": bool}[kind](value)


class Report:
    """The result of a ranking or a diagnostic. Its tables and scalars are attributes.

    `contents` maps their names to values, or to functions that make them when first asked for. A table is a frame or a
    mapping of columns (arrays are raveled; NaN becomes null); it may have more columns than its definition. The scalar
    `finding` says in a sentence or two what was found. `options` are the keywords that make the same report again from
    `study`. Tables named in `on_demand` are too large for a file, and are left out of it.
    """

    def __init__(
        self,
        name: str,
        study: "Study",
        contents: Mapping[str, Any],
        *,
        options: Mapping[str, Any] | None = None,
        notes: Iterable[str] | Callable[[], Iterable[str]] = (),
        dropped: Iterable[tuple[str, str]] = (),
        on_demand: Iterable[str] = (),
    ) -> None:
        self.name, self.study, self.options, self.on_demand = name, study, dict(options or {}), tuple(on_demand)
        self._contents, self._notes, self._dropped = dict(contents), notes, list(dropped)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._contents:
            if name == "tau_matrix" and "pairs" in self._contents:
                return self._matrix_from_pairs()
            raise AttributeError(f"{self.name} has no {name}; it has {', '.join(self._contents)}.")
        value = self._contents[name]
        value = value() if callable(value) else value
        defined = definition(self.name)
        if name in defined["tables"]:
            value = _typed(value, defined["tables"][name])
        elif name in defined["summary"]:
            value = _scalar(value, defined["summary"][name])
        vars(self)[name] = value
        return value

    def _matrix_from_pairs(self) -> Floats:
        names = self.evaluated_datasets if "evaluated_datasets" in self._contents else self.labels
        a, b = (self.pairs[side].cast(pl.Enum(names)).to_physical().to_numpy() for side in "ab")
        matrix = np.full((len(names),) * 2, np.nan)
        matrix[a, b] = matrix[b, a] = self.pairs["tau"].to_numpy()
        np.fill_diagonal(matrix, np.where(np.isnan(matrix).all(axis=0), np.nan, 1))
        return matrix

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._contents})

    def __getstate__(self) -> dict[str, Any]:
        contents = {name: getattr(self, name) for name in self._contents}
        return {**vars(self), "_contents": contents, "_notes": self.notes}

    @cached_property
    def notes(self) -> list[str]:
        """What a reader should know before using the numbers."""
        return list(dict.fromkeys(self._notes() if callable(self._notes) else self._notes))

    @cached_property
    def dropped(self) -> pl.DataFrame:
        """What was left out (name), and why (reason)."""
        return pl.DataFrame(self._dropped, schema={"name": pl.String, "reason": pl.String}, orient="row")

    @property
    def summary(self) -> dict[str, Any]:
        """The scalars."""
        return {name: getattr(self, name) for name in definition(self.name)["summary"] if name in self._contents}

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables, but for those that are made on demand."""
        names = [name for name in definition(self.name)["tables"] if name in self._contents]
        return {name: getattr(self, name) for name in names if name not in self.on_demand}

    def __repr__(self) -> str:
        from steadyrank.report.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from steadyrank.report.notebook import as_html

        return as_html(self)
