"""From a long table or an array to runs. A table too long to hold is collapsed to its cells as it streams."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from steadyrank.base import Note, SteadyrankError, counted, listed
from steadyrank.base.arrays import Floats, Mask, filled
from steadyrank.benchmark import slots
from steadyrank.benchmark.entries import FAILED, MISSING, OK, STATUSES, SUMMARIES, Replicates
from steadyrank.benchmark.item_fit import COMPLETE
from steadyrank.benchmark.labels import ROLES, Axes, check_size, distinct, in_order, numbered, positions, positions_in
from steadyrank.benchmark.labs import counted_once
from steadyrank.benchmark.missing_runs import checksums, missing_runs
from steadyrank.benchmark.slots import MOST_VALUES_KEPT, numbered_slots
from steadyrank.benchmark.tallies import checked_statuses, completed, tally
from steadyrank.cards.card import parse_polarity

OPTIONAL = ("status", *slots.LABELS, "polarity", "n", "sd", *SUMMARIES, "itemized", "lab")
MOST_ROWS_HELD = 10_000_000
"""A longer table is tallied first, to learn whether its replicates can be kept."""
_FIRST_ROWS = 250_000
_REPEATS = "<repeats>"
"""The column that marks a table as tallied already."""
_TOO_MANY_SUMMARIES = (
    "The table has a column n, and too many rows for the same method, dataset and metric to hold. "
    "Give one row for each, or the single runs without n."
)


def widened(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """A number column as float64; float32 goes through its shortest decimal, so that 0.1 stays 0.1."""
    return (column.cast(pl.String) if dtype == pl.Float32 else column).cast(pl.Float64)


def tidy(table: pl.DataFrame | pl.LazyFrame) -> pl.LazyFrame:
    """The columns that have a meaning, checked."""
    schema = table.collect_schema()
    if _REPEATS in schema:
        return table.lazy()
    if absent := [name for name in (*ROLES, "value") if name not in schema]:
        raise SteadyrankError(
            f"A long table needs the columns method, dataset, metric and value; not found: {listed(absent)}."
        )
    if not (schema["value"].is_numeric() or schema["value"] in (pl.Null, pl.Boolean)):
        raise SteadyrankError(f"The value column must hold numbers, not {schema['value']}.")
    columns = [*ROLES, *(name for name in OPTIONAL if name in schema)]
    return table.lazy().select(*columns, value=widened(pl.col("value"), schema["value"]))


def collapsed(table: pl.LazyFrame) -> pl.DataFrame:
    """A long table as `Benchmark.from_table` takes it: its rows if its replicates can be kept, else tallies."""
    check_size(*table.head(_FIRST_ROWS).select(pl.col(ROLES).n_unique()).collect(engine="streaming").row(0))
    columns = table.collect_schema()

    def n_distinct(name: str) -> int:
        return len(table.select(pl.col(name).unique()).collect(engine="streaming")) if name in columns else 1

    if "n" in columns:
        check_size(*(sizes := list(map(n_distinct, ROLES))))
        if table.select(pl.len()).collect().item() > math.prod(sizes):
            raise SteadyrankError(_TOO_MANY_SUMMARIES)
        return table.collect()
    tallies, runs = tally(table), pl.col("n") + pl.col("failed")
    most, *sizes = tallies.select(runs.sum().over(ROLES).max(), pl.col(ROLES).n_unique()).row(0)
    check_size(*sizes)
    repeats = set(slots.UNITS).isdisjoint(columns) and most > (labels := n_distinct("replicate"))
    if repeats and "replicate" in columns and (once := _listed_once(table)) is not None:
        return once
    if most <= 1 or most * math.prod(sizes) > slots.MOST_VALUES_KEPT:
        return _marked(tallies, table)
    if repeats:
        # To sort so many rows into slots takes gigabytes, and without labels of their own they pair nothing.
        return completed(tallies, table).with_columns((runs > labels).alias(_REPEATS))
    return table.with_columns(pl.col(pl.String).cast(pl.Categorical)).collect(engine="streaming")


def _listed_once(table: pl.LazyFrame) -> pl.DataFrame | None:
    """A row for each labelled run, if all that repeat are copies."""
    keys, value = [x for x in (*ROLES, "replicate", "lab") if x in table.collect_schema()], pl.col("value")
    same = value.min().eq_missing(value.max()) & (value.null_count() % pl.len() == 0)
    runs = table.group_by(keys).agg(pl.all().first(), same=same, times=pl.len()).collect(engine="streaming")
    copies = runs["same"] & (runs["replicate"].is_not_null() | (runs["times"] == 1))
    return runs.drop("same", "times") if copies.all() else None


def _marked(tallies: pl.DataFrame, table: pl.LazyFrame) -> pl.DataFrame:
    unlabelled = not set(slots.LABELS).intersection(table.collect_schema())
    repeats = (pl.col("n") + pl.col("failed") > 1) & unlabelled
    return completed(tallies, table).with_columns(repeats.alias(_REPEATS))


def read_runs(
    table: pl.DataFrame | pl.LazyFrame, metrics: Sequence[str] | None
) -> tuple[Replicates, Axes, pl.DataFrame, list[Note]]:
    """The runs, their names, a table with at least one row for each metric's polarity, and notes."""
    lazy = tidy(table)
    streams = isinstance(table, pl.LazyFrame) and lazy.select(pl.len()).collect().item() > MOST_ROWS_HELD
    rows = collapsed(lazy) if streams else lazy.collect()
    rows = rows.cast({role: pl.Categorical for role in ROLES if rows.schema[role] == pl.String})
    names = _names(rows, metrics)
    found = None if _REPEATS in rows else _held(rows, names)
    if found is None:
        rows = rows if _REPEATS in rows else _marked(tally(rows.lazy()), rows.lazy())
        found = _tallied(rows, names), int(rows[_REPEATS].sum())
    words = f"{counted(found[1], 'cell')} had several values with nothing to tell them apart: averaged as replicates."
    return found[0], names, rows, [Note("repeats", words)] if found[1] else []


def _names(rows: pl.DataFrame, metrics: Sequence[str] | None) -> Axes:
    """The sorted names of each role."""
    labels = [distinct(rows[role]) for role in ROLES]
    check_size(*map(len, labels))
    for column in rows.select(ROLES):
        if column.null_count():
            raise SteadyrankError(f"The {column.name} is not named in {counted(column.null_count(), 'row')}.")
    methods, datasets, found = (in_order(column.cast(pl.String).to_list()) for column in labels)
    return methods, datasets, list(dict.fromkeys([*(metric for metric in metrics or () if metric in found), *found]))


def _cells(rows: pl.DataFrame, names: Axes) -> pl.Series:
    """Each row's position in a flat (metrics, datasets, methods) array."""
    cells = np.zeros(len(rows), np.int32)
    for role, labels in zip(ROLES[::-1], names[::-1], strict=True):
        if len(labels) > 1:
            cells *= len(labels)
            cells += positions(rows[role], labels).to_numpy()
    return pl.Series(cells)


def runs_of(rows: pl.DataFrame, names: Axes) -> pl.DataFrame:
    """A long table with the columns cell, value and status as numbers, and its labels, labs and summaries."""
    status = pl.lit(OK, pl.Int8)
    if "status" in rows:
        checked_statuses(rows["status"])
        status = pl.lit(positions(rows["status"], STATUSES)).fill_null(OK).cast(pl.Int8)
    status = pl.when((status == OK) & pl.col("value").is_nan().fill_null(True)).then(MISSING).otherwise(status)
    columns = [*slots.given(rows, (*slots.LABELS, "lab")), *(x for x in ("n", "sd", *SUMMARIES) if x in rows)]
    runs = slots.without_copy_marks(rows.select("value", *columns, cell=_cells(rows, names), status=status))
    return runs.with_columns(pl.col(x).cast(pl.Categorical) for x in slots.LABELS if runs.schema.get(x) == pl.String)


def _held(rows: pl.DataFrame, names: Axes) -> tuple[Replicates, int] | None:
    """One slot for each replicate, and the number of cells whose replicates had no labels of their own.

    None if the replicates are too many to keep.
    """
    runs = runs_of(rows, names)
    if runs.schema.get("replicate") in (pl.Categorical, pl.Enum):
        turns = [x for x in distinct(runs["replicate"]).drop_nulls() if x.startswith(slots.TURN)]
        runs = runs.with_columns(pl.when(~pl.col("replicate").is_in(turns)).then("replicate")) if turns else runs
    size, most = math.prod(map(len, names)), int(np.bincount(runs["cell"].to_numpy()).max())
    budget = math.inf if "n" in rows else slots.MOST_VALUES_KEPT
    if most > 1 and most * size > slots.MOST_VALUES_KEPT:
        if "n" in rows:
            raise SteadyrankError(_TOO_MANY_SUMMARIES)
        return None
    found: slots.Placement | None = slots.SINGLE
    # Even a single item keeps its label: a merge may bring the others.
    if most > 1 or ("n" not in rows and slots.given(rows, slots.LABELS[1:])):
        runs = with_missing_runs(runs, names)
        runs = counted_once(runs.cast({"lab": pl.String})) if "lab" in runs else runs
        found = slots.place(runs.with_columns(roles_of(names)["dataset"]), size, most, budget)
        if found and found.repeated and len(once := _without_copies(runs)) < len(runs):
            runs, found = once, slots.place(once.with_columns(roles_of(names)["dataset"]), size, most, budget)
    if found is None:
        return None
    if "n" in runs:
        runs = runs.with_columns(n=pl.max_horizontal(pl.col("n").cast(pl.Float64), 1))
    _check_summaries(runs)
    return in_slots(found, runs, names), found.repeated


def _without_copies(runs: pl.DataFrame) -> pl.DataFrame:
    """A run that is listed again counts once. Single values agree by chance, so all that repeat in a cell must."""
    keys = ["cell", *slots.given(runs, (*slots.LABELS, "lab"))]
    if "replicate" not in keys:
        return runs
    copies = (pl.struct(pl.exclude(keys)).n_unique().over(keys) == 1).all().over("cell")
    return runs.filter(~copies | pl.col("replicate").is_null() | pl.struct(keys).is_first_distinct())


def roles_of(names: Axes) -> dict[str, pl.Expr]:
    """The position along each role, from the column cell."""
    cell, methods, datasets = pl.col("cell"), len(names[0]), len(names[1])
    positions = cell % methods, cell // methods % datasets, cell // (methods * datasets)
    return {role: x.alias(role) for role, x in zip(ROLES, positions, strict=True)}


def with_missing_runs(runs: pl.DataFrame, names: Axes) -> pl.DataFrame:
    """Rows with the columns cell, value and status, in which a blank one stands for each missing run and no other."""
    ran, roles = (pl.col("status") != MISSING) | pl.col("value").is_not_nan().fill_null(False), roles_of(names)
    labelled, plain = slots.given(runs, ("replicate",)), not slots.given(runs, (*slots.UNITS, "lab"))
    full = not labelled or (plain and len(runs) == math.prod(map(len, names)) * runs["replicate"].n_unique())
    if full and not (runs["status"] == MISSING).any():
        return runs
    if not labelled:
        if not plain:
            return runs.filter(ran)
        # Without labels, a blank row is a run only where some rival has as many runs as the cell has rows.
        counts = runs.with_columns(roles.values(), rows=pl.len().over("cell"), had=ran.sum().over("cell"))
        fits = (pl.col("had") > 0) & (pl.col("rows") <= pl.col("had").max().over("dataset", "metric"))
        return counts.filter(ran | fits).select(runs.columns)
    cells = runs.group_by("cell").agg(**checksums(ran)).with_columns(roles.values())
    if (missing := missing_runs(runs.lazy().with_columns(roles.values()), ran, cells)) is None:
        return runs
    cell = (pl.col("metric") * len(names[1]) + pl.col("dataset")) * len(names[0]) + pl.col("method")
    missing = missing.with_columns(cell=cell, status=pl.lit(MISSING, runs["status"].dtype)).drop(ROLES)
    return pl.concat([runs.filter(ran), missing], how="diagonal", rechunk=True)


def in_slots(found: slots.Placement, runs: pl.DataFrame, names: Axes) -> Replicates:
    """The arrays of rows with the columns cell, value and status, and any of lab, n, sd and `SUMMARIES`."""
    shape = (len(found.labels), *map(len, names[::-1]))
    at, status = found.slot * np.intp(math.prod(shape[1:])) + runs["cell"].to_numpy(), runs["status"].to_numpy()

    def spread(x: Any, empty: Any = np.nan) -> Any:
        (out := np.full(shape, empty)).reshape(-1)[at] = x
        return out.T

    more = {x: spread(runs[x].cast(float).to_numpy()) for x in ("n", "sd", *SUMMARIES, "item_factor") if x in runs}
    values, several = spread(runs["value"].cast(float).to_numpy()), shape[0] > 1
    labs = tuple(runs["lab"].unique().cast(pl.String).drop_nulls().sort()) if "lab" in runs else ()
    return Replicates(
        found.labels if several else (),
        values,
        spread(status, np.int8(MISSING)) if status.any() or len(at) < values.size else np.zeros(shape, np.int8).T,
        values,
        found.paired,
        found.table,
        missing=spread(status == MISSING, False) if several and (status == MISSING).any() else None,
        labs=spread(positions(runs["lab"], labs).fill_null(-1).to_numpy(), np.int32(-1)) if labs else None,
        lab_labels=labs,
        summaries=more | {name: filled(x) for name, x in more.items() if name == "n"},
    )


def _check_summaries(runs: pl.DataFrame) -> None:
    limits: dict[str, Any] = {"n_failed": "n", "n_effective": "n", "n_missing": math.inf, "item_share": 1}
    for name in (name for name in limits if name in runs):
        if name != "item_share" and "n" not in runs:
            raise SteadyrankError(f"The column {name} needs the column n, the number of replicates behind each value.")
        if not runs.select(pl.col(name).cast(pl.Float64).fill_nan(None).is_between(0, limits[name]).all()).item():
            raise SteadyrankError(f"The column {name} must lie between 0 and {limits[name]}.")


def _tallied(tallies: pl.DataFrame, names: Axes) -> Replicates:
    """For each lab of a cell, slots for the mean and for the failures, and for extremes that count for no run."""
    tallies = tallies.with_columns(cell=_cells(tallies, names))
    shared = [name for name in ("cell", "lab", *COMPLETE) if name in tallies]
    own = [name for name in ("sd", "n_missing", "n_effective") if name in tallies]
    kinds = [
        tallies.filter(pl.col("n") > 0).select(*shared, *own, "n", value="mean", status=OK),
        *(tallies.filter(pl.col("n") > 1).select(*shared, n=0, value=x, status=OK) for x in ("low", "high")),
        *(
            tallies.filter(pl.col("failed") > 0).select(*shared, n=n, value=x, status=FAILED)
            for n, x in (("failed", "noted"), (0, "noted_low"), (0, "noted_high"))
        ),
    ]
    runs = pl.concat(kinds, how="diagonal_relaxed")
    slot = runs.select(pl.int_range(pl.len()).over("cell")).to_series().to_numpy()
    found = slots.Placement(slot, slots.numbered_slots(max(2, slot.max(initial=0) + 1)), paired=False)
    return replace(in_slots(found, runs, names), labels=())


def is_itemized(rows: pl.DataFrame) -> bool:
    """Whether the rows are items, or say that they sum up items."""
    marks = rows["itemized"].unique().cast(pl.String).str.to_lowercase() if "itemized" in rows else ()
    return bool(slots.given(rows, ("item",))) or "true" in marks


def recorded_polarities(rows: pl.DataFrame | pl.LazyFrame) -> dict[str, str]:
    """The directions that a polarity column gives."""
    found: dict[str, str] = {}
    if "polarity" in rows.collect_schema():
        pairs = rows.lazy().select("metric", "polarity").unique().collect(engine="streaming")
        for metric, word in pairs.drop_nulls().cast(pl.String).sort("metric").rows():
            if found.setdefault(metric, way := parse_polarity(word, metric)) != way:
                raise SteadyrankError(f"The polarity column gives {metric} more than one direction.")
    return found


def array_runs(values: ArrayLike, failed: ArrayLike | None, *names: Sequence[str] | None) -> tuple[Replicates, Axes]:
    """The runs in an array, and the names of its methods, datasets and metrics."""
    try:
        given = np.asanyarray(values)
    except ValueError:
        raise SteadyrankError("The rows of the array differ in length.") from None
    if not 2 <= given.ndim <= 4:
        raise SteadyrankError(
            f"An array of scores is (methods, metrics) or (methods, datasets, metrics); this one is {given.shape}."
        )
    if failed is not None and np.shape(failed) != given.shape:
        raise SteadyrankError(f"The failures are {np.shape(failed)}, but the values are {given.shape}.")
    shape = (len(given), 1, given.shape[1], 1) if given.ndim == 2 else (*given.shape, 1)[:4]
    check_size(*shape[:3])
    x = _floats(given.reshape(shape).T)
    status = np.zeros(x.shape, dtype=np.int8)
    if failed is not None:
        status[np.asarray(failed, dtype=bool).reshape(shape).T] = FAILED
    labels = [_axis_names(*each) for each in zip(ROLES, names, shape, strict=False)]
    for axis in (0, 1):
        if names[axis] is not None and (ordered := in_order(labels[axis])) != labels[axis]:
            order = positions_in(labels[axis], ordered)
            x, status, labels[axis] = x.take(order, axis=-1 - axis), status.take(order, axis=-1 - axis), ordered
    runs = numbered_slots(shape[3]) if shape[3] > 1 and x.size <= MOST_VALUES_KEPT else ()
    blank = _blank_runs(~np.isnan(x) | (status == FAILED)).T if shape[3] > 1 else None
    return Replicates(runs, x.T, status.T, x.T, paired=shape[3] > 1, missing=blank), labels


def _axis_names(role: str, stated: Sequence[object] | None, count: int) -> list[str]:
    names = list(numbered(role, count) if stated is None else map(str, stated))
    if len(names) != count:
        raise SteadyrankError(f"The array has {count} {role}s, but {len(names)} names are given for them.")
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise SteadyrankError(f"Each {role} needs a name of its own; {listed(repeated)} is repeated.")
    return names


def _blank_runs(ran: Mask) -> Mask:
    """An array pads a method that has fewer runs, so only a result with a gap among its runs lacks any."""
    blank = ~ran & ran.any(axis=-1, keepdims=True)
    return np.asarray(blank & (np.logical_or.accumulate(blank) & ran).any(axis=0))


def _floats(given: Any) -> Floats:
    if isinstance(given, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(given), np.nan, _floats(given.data))
    if given.dtype == np.float32:
        wide = pl.select(widened(pl.lit(pl.Series(given.ravel())), pl.Float32())).to_series()
        return wide.to_numpy(writable=True).reshape(given.shape)
    try:
        if given.dtype.kind not in "fiubO":
            raise TypeError
        return np.array(given, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise SteadyrankError("An array of scores must hold only real numbers, with NaN for a missing one.") from None


def is_array(scores: object) -> bool:
    """Whether these are bare numbers, not paths, records or a table."""
    nested = isinstance(scores, list | tuple) and all(
        isinstance(row, list | tuple | np.ndarray | float | int) for row in scores
    )
    return nested or isinstance(scores, np.ndarray)
