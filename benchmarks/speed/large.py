"""The two jobs whose peak memory is a goal. Each runs in a process of its own."""

import io
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

import steadyrank as sr
from speed.cases import Case
from speed.clock import Clock
from speed.files import annotated
from speed.front_ends import COMMAND, same_table
from speed.in_python import peer_time
from speed.jobs import Job
from speed.peers import datasets
from speed.rows import GIB, Row, memory

MOST_MEMORY = 2 * GIB
_GROUP_BY = """
import sys, polars as pl
means = pl.scan_parquet(sys.argv[1]).group_by("method", "dataset", "metric").agg(pl.col("value").mean())
means.collect(engine="streaming").write_parquet(sys.argv[2])
"""
_AUDIT = "import sys, steadyrank as sr; sr.write_result(sr.audit(sys.argv[1]), sys.argv[2])"


def _write_items(path: Path, case: Case, rows: int) -> None:
    """Every cell's value on each of many items, one method after another."""
    cells, rng = case.table(), np.random.default_rng(0)
    items = pl.DataFrame({"replicate": np.arange(rows // len(cells), dtype=np.int32)})
    parts = (cells.join(items, how="cross") for cells in cells.partition_by("method"))
    tables = (part.with_columns(pl.col("value") + rng.normal(0, 0.1, len(part))).to_arrow() for part in parts)
    first = next(tables)
    with pq.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def parquet(clock: Clock, case: Case, rows: int, folder: Path) -> Iterator[Row]:
    path, means = folder / "items.parquet", folder / "means.parquet"
    _write_items(path, case, rows)
    polarity = dict(zip(case.names["metric"], case.polarity, strict=True))
    flags = [f"--{direction.split('_')[0]}={metric}" for metric, direction in polarity.items()]
    bare = clock.process([sys.executable, "-c", _GROUP_BY, path, means], repeats=2)
    ours = clock.process([COMMAND, "rank", path, *flags, "--format=csv"], repeats=2)
    path.unlink()
    same_table(sr.rank(means, polarity).ranking, pl.read_csv(io.StringIO(ours.output)))
    peaks = {"remark": f"{memory(ours.peak)} (polars: {memory(bare.peak)})", "too_large": ours.peak >= MOST_MEMORY}
    size = f"{rows:,} rows of Parquet"
    yield Row("goals", "steadyrank rank", size, ours.seconds, "polars group-by", bare.seconds, at_most=1.5, **peaks)


def audit(clock: Clock, case: Case, folder: Path) -> Iterator[Row]:
    """From a scores file to a result file."""
    scores, result = folder / "scores.arrow", folder / "result.arrow"
    sr.write_scores(annotated(case), scores)
    ours = clock.process([sys.executable, "-c", _AUDIT, scores, result])
    peer, extrapolated = peer_time(clock, Job("dataset_concordance"), case, datasets.concordance_with_scipy, None)
    peaks = {"remark": memory(ours.peak), "too_large": ours.peak >= MOST_MEMORY}
    yield Row(
        "goals", "audit", case.name, ours.seconds, "scipy's concordance", peer, 1, extrapolated=extrapolated, **peaks
    )
