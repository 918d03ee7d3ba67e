"""Tables in the few types that a file holds: to and from Arrow and JSON, and checked against their definitions."""

import math
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, TypeAlias, cast

import numpy as np
import polars as pl
import pyarrow as pa

from steadyrank.base import SteadyrankError, listed
from steadyrank.files.schemas import dtype

Columns: TypeAlias = Mapping[str, str]
"""The type of each column, as a definition under `schemas/` names it."""

_ARROW = {"string": pa.string(), "int": pa.int64(), "float": pa.float64(), "bool": pa.bool_(), "date": pa.date32()}
_TESTS = {
    "string": (pa.types.is_string, pa.types.is_large_string, pa.types.is_string_view),
    "int": (pa.types.is_integer,),
    "float": (pa.types.is_floating, pa.types.is_decimal),
    "bool": (pa.types.is_boolean,),
    "date": (pa.types.is_date32,),
}
_MOST_PLAIN_ROWS = 1_000


def arrow_type(kind: str) -> pa.DataType:
    kind = kind.removesuffix("?")
    return pa.list_(arrow_type(kind[5:-1])) if kind.startswith("list<") else _ARROW[kind]


def kind_of(found: pa.DataType) -> str | None:
    """The name that the definitions have for an Arrow type, if any."""
    types = pa.types
    if types.is_dictionary(found):
        return kind_of(found.value_type)
    if types.is_list(found) or types.is_large_list(found):
        item = "string" if types.is_null(found.value_type) else kind_of(found.value_type)
        return item and f"list<{item}>"
    return next((kind for kind, of_kind in _TESTS.items() if any(test(found) for test in of_kind)), None)


def _stored_column(column: pl.Series) -> pa.Array:
    if isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum):
        if len(column) <= _MOST_PLAIN_ROWS:
            return array_of(column.to_list())
        if column.dtype != pl.Enum:
            column = column.cast(pl.Enum(column.unique().cast(pl.String).drop_nulls().sort()))
        width = pa.from_numpy_dtype(np.min_scalar_type(-len(cast(pl.Enum, column.dtype).categories) - 1))
        return column.to_arrow().cast(pa.dictionary(width, pa.string()))
    if column.dtype.is_float() and column.is_nan().any():
        column = column.cast(pl.Float64).fill_nan(None)
    array = column.to_arrow()
    if kind := kind_of(array.type):
        return array.cast(arrow_type(kind), safe=False)
    return array_of([None if value is None else str(value) for value in column])


def stored(frame: pl.DataFrame) -> pa.Table:
    """A frame in the types of a file. A column of any other type becomes text."""
    return pa.Table.from_arrays([_stored_column(column) for column in frame], frame.columns)


def one_array(column: pa.ChunkedArray) -> pa.Array:
    """A column in one piece. `combine_chunks` would copy it even if it is."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def from_rows(rows: Sequence[Mapping[str, Any]], columns: Columns) -> pa.Table:
    """A small table in the types of its definition."""
    return pa.table({name: array_of([row[name] for row in rows], kind) for name, kind in columns.items()})


def checked(table: pa.Table, columns: Columns, name: str) -> pa.Table:
    """The table, once it has the defined columns. One that another writer gave a kindred type gets the defined type."""
    present = table.column_names
    if absent := [column for column, kind in columns.items() if column not in present and not kind.endswith("?")]:
        raise SteadyrankError(f"its table {name} lacks {listed(absent)}")
    for at, column in enumerate(table.columns):
        wanted = columns.get(present[at], "").removesuffix("?")
        if not wanted or column.type == arrow_type(wanted):
            continue
        found = kind_of(column.type) or str(column.type)
        # A list with nothing in it says as little of its type as a null does.
        empty = found.startswith("list<") and wanted.startswith("list<") and not any(column.to_pylist())
        if column.null_count == len(column):
            table = table.set_column(at, present[at], pa.nulls(len(column), arrow_type(wanted)))
        elif found.replace("int", "float") != wanted.replace("int", "float") and not empty:
            raise SteadyrankError(f"{present[at]} in its table {name} holds {found}, not {wanted}")
        elif wanted != "string":
            table = table.set_column(at, present[at], column.cast(arrow_type(wanted)))
    return table


def frame(table: pa.Table) -> pl.DataFrame:
    """A stored table as a frame, with labels as plain strings."""
    columns = [pl.Series(column).alias(name) for name, column in zip(table.column_names, table, strict=True)]
    return pl.DataFrame([x.cast(pl.String) if x.dtype in (pl.Categorical, pl.Enum) else x for x in columns])


def to_json(table: pa.Table) -> list[dict[str, Any]]:
    """A small table as a list of its columns."""
    return [
        {"name": name, "type": kind_of(column.type), "values": _jsonable(column.to_pylist())}
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]


def from_json(columns: Sequence[Mapping[str, Any]]) -> pa.Table:
    """The table that `to_json` wrote, without any column of a type from a later version."""
    known = [c for c in columns if c["type"].replace("list<", "").rstrip(">") in _ARROW]
    arrays = [array_of(_parsed(c["values"], f"list<{c['type']}>"), c["type"]) for c in known]
    return pa.Table.from_arrays(arrays, [c["name"] for c in known])


def array_of(values: Sequence[Any], kind: str = "string") -> pa.Array:
    """By way of polars, since `pa.array` would spend a fifth of a second importing pandas."""
    return pl.Series(values, dtype=dtype(kind)).to_arrow().cast(arrow_type(kind))


def _jsonable(value: Any) -> Any:
    if isinstance(value, list):
        return [_jsonable(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return {math.inf: "Inf", -math.inf: "-Inf"}.get(value)
    return value.isoformat() if isinstance(value, date) else value


def _parsed(value: Any, kind: str) -> Any:
    if value is None:
        return None
    if kind.startswith("list<"):
        return [_parsed(item, kind[5:-1]) for item in (value if isinstance(value, list) else [value])]
    if kind == "int" and isinstance(value, float) and value.is_integer():
        return int(value)
    return float(value) if kind == "float" else date.fromisoformat(value) if kind == "date" else value
