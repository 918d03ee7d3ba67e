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
    """What a report holds: `title`, `reading`, `references`, `summary`, `tables`, and what to `show` and `hide`."""
    content: dict[str, Any] = json.loads((SCHEMAS / "reports" / f"{name}.json").read_text(encoding="utf-8"))
    return content


@cache
def dtype(name: str) -> pl.DataType:
    """The polars type of a type in a definition. A question mark follows one whose column may be left out."""
    name = name.removesuffix("?")
    return pl.List(dtype(name[5:-1])) if name.startswith("list<") else _SCALAR_TYPES[name]


def labels(names: Sequence[str], positions: Ints) -> pl.Series:
    """The name at each position, as a column."""
    at = np.ravel(positions)
    if len(at) <= max(500, len(names)):
        return pl.Series([names[position] for position in at.tolist()], dtype=pl.String)
    return pl.Series(names, dtype=pl.String).gather(at)


def grid(**axes: Sequence[str]) -> dict[str, pl.Series]:
    """The label columns that go with a raveled array whose axes have these names."""
    positions = np.indices([len(names) for names in axes.values()], dtype=np.uint32)
    return {column: labels(names, at) for (column, names), at in zip(axes.items(), positions, strict=True)}


def _typed(table: pl.DataFrame | Mapping[str, Any], columns: Mapping[str, str]) -> pl.DataFrame:
    given = table.to_dict() if isinstance(table, pl.DataFrame) else table
    kinds = {name: dtype(kind) for name, kind in columns.items() if name in given or not kind.endswith("?")}
    if not given:
        return pl.DataFrame(schema=kinds)
    rows = max(
        (np.size(x) if isinstance(x, np.ndarray) else len(x) for x in given.values() if _is_column(x)), default=1
    )
    made = {name: _column(name, x if _is_column(x) else [x] * rows, kinds.get(name)) for name, x in given.items()}
    return pl.DataFrame([made[name] for name in dict.fromkeys([*kinds, *made])])


def _is_column(x: Any) -> bool:
    return isinstance(x, pl.Series | np.ndarray | list | tuple | range)


def _column(name: str, x: Any, kind: pl.DataType | None) -> pl.Series:
    if not isinstance(x, pl.Series | np.ndarray):
        x = pl.Series(name, x, dtype=kind if kind == pl.String else None, strict=False)
    if isinstance(x, pl.Series) and x.dtype.is_float():
        x = x.to_numpy()
    if isinstance(x, np.ndarray):
        holes = x.dtype.kind == "f" and bool(np.isnan(x).any())
        x = x.astype(np.int64) if kind == pl.Int64 and not holes else x
        x = pl.Series(name, x.ravel().tolist() if x.dtype.kind == "O" else x.ravel(), nan_to_null=holes)
    column: pl.Series = x if kind is None or x.dtype == kind else x.cast(kind)
    return column if column.name == name else column.alias(name)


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
