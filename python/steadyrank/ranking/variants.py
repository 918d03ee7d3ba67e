"""Hyperparameter variants, collapsed to their method."""

from dataclasses import replace

import numpy as np
import polars as pl

from steadyrank import pipeline
from steadyrank.base import Note, SteadyrankError, counted, spell
from steadyrank.base.arrays import Ints, Mask, chunks, highest
from steadyrank.base.ties import TOLERANCE
from steadyrank.benchmark import ROLES, Benchmark
from steadyrank.pipeline import Plan, Prepared
from steadyrank.ranking.fields import grid

PARENT = pl.col("variant_of").cast(pl.String).replace("", None).fill_null(pl.col("method"))
"""The method that each row of the methods table stands for."""


def parents_of(benchmark: Benchmark) -> pl.Series:
    """The method that each variant stands for: the methods table's `variant_of`, or else itself."""
    if "variant_of" not in benchmark.method_table:
        raise SteadyrankError(
            f"To collapse variants, give {spell(methods=...)} a table with a column variant_of that names each "
            "variant's method."
        )
    return benchmark.method_table.select(PARENT).to_series()


def collapse_variants(benchmark: Benchmark, chosen: Mask | None = None) -> Benchmark:
    """One method for each parent: the mean of its variants, or of those `chosen` (datasets, methods)."""
    methods = benchmark.method_table.with_columns(variant_of=parents_of(benchmark))
    cells = benchmark.to_table(replicates=False, described=False)
    cells = cells.select(*ROLES, "value", "status", *(name for name in ("item_share", "item_shift") if name in cells))
    if chosen is not None:
        pairs = pl.DataFrame(grid(dataset=benchmark.datasets, method=benchmark.methods)).filter(
            pl.Series(chosen.ravel())
        )
        cells = cells.join(pairs, on=["dataset", "method"], how="semi")
    parents = dict(methods.select("method", "variant_of").rows())
    # Variants are averaged as replicates are, a failed one taking the bad end.
    cells = cells.with_columns(replicate="method", method=pl.col("method").replace_strict(parents))
    shared = pl.when(pl.all().n_unique() == 1).then(pl.all().first())
    collapsed = Benchmark.from_table(
        cells,
        cards=benchmark.cards_by_metric,
        methods=methods.drop("method").group_by("variant_of").agg(shared).rename({"variant_of": "method"}),
        datasets=benchmark.dataset_annotations,
        metric_order=benchmark.metrics,
    )
    how = "their mean" if chosen is None else "the one that is best on the other datasets"
    note = (
        f"{counted(len(benchmark.methods), 'variant')} were collapsed to {counted(len(collapsed.methods), 'method')}, "
        f"each by {how}."
    )
    return replace(
        collapsed,
        n=None,
        sd=None,
        n_failed=None,
        n_missing=None,
        replicates=None,
        undeclared_columns=benchmark.undeclared_columns,
        ordered=benchmark.ordered,
        remarks=(*benchmark.remarks, Note("variants", note)),
    )


def best_elsewhere(prepared: Prepared, plan: Plan, clusters: Ints, known: Mask, parents: pl.Series) -> Mask:
    """(datasets, methods): the variants that stand for their method on each dataset.

    They are the best of those that ran on it, by the ranking of the datasets outside its cluster; equals are all kept.
    """
    count = int(clusters.max()) + 1
    if count < 2:
        raise SteadyrankError(
            "The best variant is chosen on the other datasets, so it needs two independent ones.",
            f"Use {spell(variants='mean')}.",
        )
    merit = np.empty((count, len(parents)))
    for part in chunks(count, max(len(clusters), known[:, 0].size)):
        counts = (clusters != np.arange(count)[part, None]).astype(float)
        merit[part] = pipeline.finish(pipeline.pool(prepared, counts), plan).merit
    merit = np.where(known.any(axis=0), np.nan_to_num(merit[clusters], nan=-np.inf), np.nan)
    family = parents.rank("dense").to_numpy()
    beaten = np.zeros(merit.shape, dtype=bool)
    for code in np.flatnonzero(np.bincount(family) > 1):
        theirs = merit[:, family == code]
        beaten[:, family == code] = theirs < highest(theirs) - TOLERANCE
    return ~beaten
