"""The typed fields of a report: its tables and scalars."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import NoneType, UnionType
from typing import Any, Literal, TypeAlias, Union, get_args, get_origin

import numpy as np
import polars as pl

from steadyrank.base.arrays import Ints
from steadyrank.files.schemas import dtype

ColumnType = Literal[
    "string", "float", "int", "bool", "string?", "float?", "int?", "bool?", "list<string>", "list<string>?"
]
_SCALARS = {"string": str, "float": float, "int": int, "bool": bool}


TableData: TypeAlias = pl.DataFrame | Mapping[str, Any] | Sequence[tuple[Any, ...]]
"""A frame, a mapping of columns, or rows of the declared columns."""


class Table:
    """A field of a report that reads as a polars frame.

    It is given as `TableData`; as None if the report leaves it out, and it then reads as empty; or as a function if it
    is too large to make unasked, and it is then made when first read and never stored.
    """

    def __init__(self, columns: Mapping[str, str]) -> None:
        self.columns = columns

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, report: object, given: TableData | Callable[[], TableData] | None) -> None:
        if given is not None and not isinstance(given, Table):
            vars(report)[self.name] = given if callable(given) else self.convert(given)

    def __get__(self, report: object, owner: type) -> pl.DataFrame:
        if report is None:
            return self  # type: ignore[return-value]
        held = vars(report).get(self.name)
        if callable(held):
            made = vars(report).setdefault("_made", {})
            held = made[self.name] = made[self.name] if self.name in made else self.convert(held())
        return self.convert({}) if held is None else held

    def convert(self, given: TableData) -> pl.DataFrame:
        """A frame with the declared columns first. Arrays are raveled, single values repeated, and NaN made null."""
        if isinstance(given, Sequence):
            given = dict(zip(self.columns, zip(*given, strict=True), strict=False))
        given = given.to_dict() if isinstance(given, pl.DataFrame) else given
        kinds = {name: dtype(kind) for name, kind in self.columns.items() if name in given or not kind.endswith("?")}
        if not given:
            return pl.DataFrame(schema=kinds)
        sizes = (np.size(x) if isinstance(x, np.ndarray) else len(x) for x in given.values() if _is_column(x))
        rows = max(sizes, default=1)
        made = {name: _column(name, x if _is_column(x) else [x] * rows, kinds.get(name)) for name, x in given.items()}
        # A table from an older file lacks the columns that were declared since.
        made |= {name: pl.Series(name, [None] * rows, kinds[name]) for name in kinds if name not in made}
        return pl.DataFrame([made[name] for name in kinds | made])


class Backfill(partial[TableData]):
    """Makes a table that an older file lacks. It is no part of what the file holds."""


def table(**columns: ColumnType) -> Table:
    """Declare a table of a report by the types of its columns. A question mark marks one that may be left out."""
    return Table(columns)


def on_demand_if(large: bool, make: Callable[[], TableData]) -> TableData | Callable[[], TableData]:
    """A table that is made now, or when it is first read if it is `large`."""
    return make if large else make()


def labels(names: Sequence[str], positions: Ints) -> pl.Series:
    """The name at each position, as a column."""
    return pl.Series(names, dtype=pl.String)[np.ravel(positions).astype(np.int64, copy=False)]


def grid(**axes: Sequence[str]) -> dict[str, pl.Series]:
    """The label columns that go with a raveled array whose axes have these names."""
    positions = np.indices([len(names) for names in axes.values()])
    return {column: labels(names, at) for (column, names), at in zip(axes.items(), positions, strict=True)}


def scalar_kind(annotation: Any) -> str:
    """The type in a file of a scalar with this annotation."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        (single,) = (argument for argument in arguments if argument is not NoneType)
        return scalar_kind(single)
    if origin is list:
        return f"list<{scalar_kind(arguments[0])}>"
    python_type = type(arguments[0]) if origin is Literal else annotation
    return {scalar: kind for kind, scalar in _SCALARS.items()}[python_type]


def plain_scalar(value: Any, kind: str) -> Any:
    """A plain Python value; NaN is None."""
    if value is None or (isinstance(value, float | np.floating) and math.isnan(value)):
        return None
    return [plain_scalar(item, kind[5:-1]) for item in value] if kind.startswith("list<") else _SCALARS[kind](value)


def _is_column(x: Any) -> bool:
    return isinstance(x, pl.Series | np.ndarray | list | tuple | range)


def _column(name: str, x: Any, kind: pl.DataType | None) -> pl.Series:
    if isinstance(x, np.ndarray):
        column = pl.Series(x.ravel().tolist() if x.dtype.kind == "O" else x.ravel(), nan_to_null=True)
    elif isinstance(x, pl.Series):
        column = x
    else:
        column = pl.Series(x, dtype=kind if kind == pl.String else None, strict=False)
    if column.dtype.is_float() and not (isinstance(x, np.ndarray) and x.dtype.kind == "f"):
        column = pl.Series(column.to_numpy(), nan_to_null=True)
    return (column if kind is None or column.dtype == kind else column.cast(kind)).alias(name)
