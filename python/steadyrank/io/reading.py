"""Reading scores."""

from typing import Any

import polars as pl

from steadyrank.benchmark import Benchmark
from steadyrank.cards import CardSource, Polarity
from steadyrank.settings import is_array


def read_scores(
    source: Any,
    polarity: Polarity = None,
    *,
    cards: CardSource = None,
    methods: Any = None,
    datasets: Any = None,
    metrics: Any = None,
) -> Benchmark:
    """A benchmark from a long table, an array, or a Benchmark with more said about it."""
    if isinstance(source, list) and len(source) == 1 and isinstance(source[0], str):
        source = source[0]
    if is_array(source):
        return Benchmark.from_arrays(source, polarity, cards=cards, methods=methods, datasets=datasets, metrics=metrics)
    methods, datasets = (x if x is None or isinstance(x, pl.DataFrame) else pl.read_csv(x) for x in (methods, datasets))
    if isinstance(source, Benchmark):
        benchmark = source.describe(polarity, cards=cards, methods=methods, datasets=datasets)
    else:
        if not isinstance(source, pl.DataFrame | pl.LazyFrame):
            source = pl.read_csv(source, infer_schema=False).with_columns(pl.col("value").cast(pl.Float64))
        benchmark = Benchmark.from_table(source, polarity, cards=cards, methods=methods, datasets=datasets)
    return benchmark if metrics is None else benchmark.select(metrics=metrics)
