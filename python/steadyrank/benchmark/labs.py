"""Who measured each run. A label names one lab, or as ``A + B`` several that have the same run."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from steadyrank.base.arrays import Ints
from steadyrank.benchmark.labels import picked
from steadyrank.benchmark.slots import UNITS, given

AND = " + "
RUNS_HIGH = "lab_runs_high"
"""The kind of the note that names the methods which a lab lifts, where a merge kept too little to take that out."""


def members(labels: Iterable[str]) -> list[str]:
    """The labs in these labels, sorted."""
    return sorted({lab for label in labels for lab in label.split(AND)})


def counted_once(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows with the columns cell and lab, in which a run that was passed on is there once, under both labs.

    Single values agree by chance, so two labs have the same runs only if all that they share of a cell agree.
    """
    lab, labels = pl.col("lab"), given(rows, ("replicate", *UNITS))
    rows = rows.with_row_index()
    shared = rows.filter((lab.min() != lab.max()).over("cell")).sort("status", "value")
    shared = shared.with_columns(turn=pl.int_range(pl.len()).over("cell", lab, *labels))
    pairs = shared.join(shared, ["cell", *labels, "turn"], nulls_equal=True).filter(lab < pl.col("lab_right"))
    equal = (pl.col(name).eq_missing(pl.col(f"{name}_right")) for name in given(rows, ("value", "status", "n", "sd")))
    same = pairs.filter(pl.all_horizontal(equal).all().over("cell", lab, "lab_right"))
    credits = same.group_by("index").agg(joint=(lab + AND + pl.col("lab_right")).str.join(AND))
    joint = pl.col("joint").str.split(AND).list.unique().list.sort().list.join(AND)
    rows = rows.filter(~pl.col("index").is_in(same["index_right"].implode()))
    rows = rows.join(credits.with_columns(joint), "index", "left", maintain_order="left")
    return rows.with_columns(lab=pl.coalesce("joint", lab)).drop("index", "joint")


def sources(labs: Ints, labels: Sequence[str]) -> Ints:
    """The labs (slots, ...) of the runs, where those that share a run of a cell are one there."""
    for code, label in enumerate(labels):
        if AND in label:
            related = np.array([not set(members([label])).isdisjoint(members([x])) for x in labels] + [False])
            labs = np.where((labs == code).any(axis=0) & related[labs], code, labs)
    return labs


def of_cells(labs: Ints, labels: Sequence[str]) -> tuple[Ints, tuple[str, ...]]:
    """From the codes of the runs (slots, ...) and their labels, those of the cells."""
    codes = labs.max(axis=0)
    several = ((labs != codes) & (labs >= 0)).any(axis=0)
    if not several.any():
        return codes, tuple(labels)
    present = np.zeros((int(several.sum()), len(labels) + 1), bool)
    present[np.arange(len(present)), labs[:, several]] = True
    kinds, kind = np.unique(present[:, :-1], axis=0, return_inverse=True)
    codes[several] = len(labels) + kind.ravel()
    return codes, (*labels, *(AND.join(members(picked(labels, row))) for row in kinds))
