"""Which slot of its cell each replicate takes, so that one item, fold or seed is in the same slot for every method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from steadyrank.base import SteadyrankError, listed
from steadyrank.base.arrays import Floats, Ints, Mask
from steadyrank.benchmark.labels import distinct, in_order, positions, positions_in

LABELS = ("replicate", "item", "item_cluster", "fold")
UNITS = ("item", "fold")
"""The parts of a test, which the methods share."""
MOST_VALUES_KEPT = 64_000_000
"""Cells times slots."""
_KEYS = (*UNITS, "replicate", "copy")
_COPY = r"(?:^|/)\(lab (\d+)\)$"
_FEW_LABELS = 100
TURN = "(run "
"""How the labels begin that only count a cell's runs. They pair nothing, so they are dropped when read again."""


@dataclass(frozen=True)
class Placement:
    """The `slot` of each row. Other fields are as in `Replicates`; `repeated` counts cells with a label twice."""

    slot: Ints
    labels: tuple[str, ...]
    table: pl.DataFrame | None = None
    paired: bool = True
    repeated: int = 0


SINGLE = Placement(np.zeros(1, np.intp), ("",), paired=False)
"""For one row in each cell."""


def numbered_slots(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(1, count + 1)))


def given(rows: pl.DataFrame, names: tuple[str, ...]) -> list[str]:
    """Those of these columns that are there and not empty."""
    return [name for name in names if name in rows and rows[name].null_count() < len(rows)]


def place(rows: pl.DataFrame, size: int, most: int, budget: float) -> Placement | None:
    """The slots for rows with the columns cell, dataset (a position), value, status, and any of `LABELS` and lab.

    There are `size` cells, and the fullest has `most` rows. None if the slots of all cells would pass the `budget`.
    """
    units = given(rows, UNITS)
    rows = rows if "replicate" in rows else rows.with_columns(replicate=None)
    if "lab" in rows:
        copy = pl.col("lab").fill_null("").rank("dense").over("cell", *units, "replicate")
        rows = rows.with_columns(copy=pl.when(copy > 1).then(copy))
    # Labels far more numerous than the runs of any cell are ids of single runs, which pair nothing.
    widest = budget / size if units else min(max(_FEW_LABELS, 2 * most), budget / size)
    plain = not given(rows, (*UNITS, "item_cluster", "copy"))
    few = plain and len(labels := distinct(rows["replicate"])) <= widest
    found = by_label(rows, in_order(set(labels.cast(pl.String).fill_null("")))) if few else by_dataset(rows, widest)
    repeated = 0 if found is None else _repeated(found.slot, rows["cell"].to_numpy(), size)
    if found is not None and not repeated:
        return found
    within, by = ["cell", *units], [pl.col(x).cast(pl.String) for x in given(rows, ("lab", "replicate"))]
    order = rows.select(pl.arg_sort_by(*within, *by, "status", "value")).to_series()
    turn = np.empty(len(rows), np.intp)
    turn[order] = rows[order].select(pl.int_range(pl.len()).over(within)).to_series().to_numpy()
    if not units:
        return Placement(turn, tuple(f"{TURN}{at + 1})" for at in range(turn.max() + 1)), None, False, repeated)
    found = by_dataset(rows.with_columns(replicate=pl.Series(turn + 1), copy=None), widest)
    return found and replace(found, paired=not rows[units[0]].has_nulls(), repeated=repeated)


def _repeated(slot: Ints, cells: Ints, size: int) -> int:
    """How many cells have two rows in one slot."""
    width = int(slot.max(initial=0)) + 1
    taken = np.zeros((size, width), bool)
    taken.reshape(-1)[cells * np.intp(width) + slot] = True
    if np.count_nonzero(taken) == len(cells):
        return 0
    return int((np.bincount(cells, minlength=size) > taken.sum(axis=1)).sum())


def by_label(rows: pl.DataFrame, labels: Sequence[str]) -> Placement:
    """These slots, in every dataset. No label is the empty one."""
    slot = positions(rows["replicate"], labels).fill_null(positions_in(labels, [""])[0])
    return Placement(slot.to_numpy(), tuple(labels))


def by_dataset(rows: pl.DataFrame, widest: float = np.inf) -> Placement | None:
    """A slot for each label of each dataset, so that datasets with items of their own share the room."""
    labels = given(rows, _KEYS)
    keys = ["dataset", *labels]
    found, kind = _distinct(rows.select(*keys, *given(rows, ("item_cluster",))))
    clustered = with_one_cluster(found)
    table = _with_plain_labels(clustered.with_columns(pl.exclude("dataset").cast(pl.String)))
    by = [x for name in labels for x in (pl.col(name).str.len_bytes(), pl.col(name))]
    order = table.select(pl.arg_sort_by("dataset", *by)).to_series()
    table = with_slots(table[order])
    width = max(2, int(table["slot"].to_numpy().max(initial=0)) + 1)
    if width > widest:
        return None
    lookup = clustered[order].select(*keys, table["slot"])
    slot = found.join(lookup, keys, "left", nulls_equal=True, maintain_order="left")["slot"].to_numpy().take(kind)
    return Placement(slot, numbered_slots(width), table)


def with_slots(labels: pl.DataFrame) -> pl.DataFrame:
    """The table of a `Replicates`, in which each dataset's labels take the slots in their order."""
    slot = pl.int_range(pl.len(), dtype=pl.Int32).over("dataset").alias("slot")
    return labels.select("dataset", slot, *given(labels, (*LABELS, "copy")))


def _distinct(rows: pl.DataFrame) -> tuple[pl.DataFrame, Ints]:
    """The distinct rows, and which of them each row is. A join would take twice the time and memory."""
    kind, kinds = np.zeros(len(rows), np.int64), 1
    for column in rows:
        codes: Any = column
        if not (column.dtype.is_integer() and 0 <= (codes.min() or 0) <= (codes.max() or 0) <= len(rows)):
            codes = (column if column.dtype == pl.Categorical else column.cast(pl.String)).cast(pl.Categorical)
        base = (codes.to_physical().max() or 0) + 2
        kind *= base
        kind += codes.to_physical().cast(pl.Int32).fill_null(base - 1).to_numpy()
        if (kinds := kinds * base) > 4 * len(rows):
            used = pl.Series(kind).unique().sort().to_numpy()
            kind, kinds = used.searchsorted(kind), len(used)
    first = np.full(kinds, -1, np.int32)
    first[kind] = np.arange(len(rows), dtype=np.int32)
    return rows[first[first >= 0]], ((first >= 0).cumsum(dtype=np.int32) - 1).take(kind)


def with_one_cluster(rows: pl.DataFrame) -> pl.DataFrame:
    """Distinct rows with the column dataset, in which each item has its cluster though some rows left it empty."""
    if not given(rows, ("item_cluster",)):
        return rows
    cluster = pl.col("item_cluster").cast(pl.String)
    if "item" not in rows or rows.select((pl.col("item").is_null() & cluster.is_not_null()).any()).item():
        raise SteadyrankError(
            "Some rows have an item_cluster and no item.", "Name the item in each, such as a question."
        )
    torn = rows.group_by("dataset", "item").agg(cluster.drop_nulls().unique().sort())
    for _, item, clusters in torn.filter(pl.col("item_cluster").list.len() > 1).sort("dataset", "item").head(1).rows():
        raise SteadyrankError(
            f"The item {item} is in more than one cluster: {listed(clusters, 4)}.",
            "Give each item one cluster. If items are numbered within their cluster, make both columns the item.",
        )
    return rows.with_columns(cluster.max().over("dataset", "item")).unique()


def with_whole_labels(table: pl.DataFrame) -> pl.DataFrame:
    """For a file: the column replicate tells a dataset's slots apart by itself, as readers of format 1.0 need."""
    parts = [pl.format("(lab {})", name) if name == "copy" else pl.col(name) for name in given(table, _KEYS)]
    whole = pl.concat_str(parts or pl.lit(""), separator="/", ignore_nulls=True).replace("", None)
    return table.select("dataset", "slot", whole.alias("replicate"), *given(table, LABELS[1:]))


def without_copy_marks(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with the end of a whole label, such as ``(lab 2)``, moved to the column copy."""
    if len(given(rows, ("lab", "replicate"))) < 2 or rows["replicate"].dtype.is_numeric():
        return rows
    label = pl.col("replicate").cast(pl.String)
    return rows.with_columns(label.str.replace(_COPY, "").replace("", None), copy=label.str.extract(_COPY))


def _with_plain_labels(table: pl.DataFrame) -> pl.DataFrame:
    """Without the item and fold at the start of the column replicate, if all its labels are whole."""
    if "replicate" not in table or not (units := given(table, UNITS)):
        return table
    label, unit = pl.col("replicate"), pl.concat_str(units, separator="/", ignore_nulls=True)
    if not table.select(((unit == "") | (label == unit) | label.str.starts_with(unit + "/")).all()).item():
        return table
    return table.with_columns(label.str.strip_prefix(unit).str.strip_prefix("/").replace("", None))


def sums_within(x: Floats | Mask, groups: Ints | None) -> Floats:
    """For each entry (slots, metrics, datasets, methods), the sum over its group (datasets, slots) in its cell."""
    if groups is None:
        return np.asarray(x.sum(axis=0, keepdims=True, dtype=float))
    sums = np.empty(x.shape)
    for d, codes in enumerate(groups):
        order = np.argsort(codes, kind="stable")
        _, starts, at = np.unique(codes[order], return_index=True, return_inverse=True)
        sums[order, :, d] = np.add.reduceat(x[order, :, d], starts, dtype=float)[at]
    return sums
