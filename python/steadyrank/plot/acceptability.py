"""The heatmap of how often each method takes each rank as the weights vary."""

from typing import Any

import plotnine as p9
import polars as pl

from steadyrank.cards import Polarity
from steadyrank.plot.axes import Axis, Highlight, method_axis, placed
from steadyrank.plot.canvas import figure
from steadyrank.plot.layers import cells, sequential_fill
from steadyrank.plot.sources import report_of
from steadyrank.settings import Scores

_MOST_RANKS = 24


def smaa(
    scores: Scores, polarity: Polarity = None, *, highlight: Highlight = None, top: int | None = None, **options: Any
) -> p9.ggplot:
    """The share of all weightings under which each method takes each rank."""
    report = report_of("smaa", scores, polarity, options)
    methods = report.methods.sort("rank", "method", nulls_last=True)
    rows = method_axis(report, methods["method"], highlight, top)
    last = len(methods) if len(methods) <= _MOST_RANKS + 1 else min(_MOST_RANKS, report.acceptability["rank"].max())
    cell = pl.DataFrame({"method": rows.names}).join(pl.DataFrame({"rank": range(1, last + 1)}), how="cross")
    table = cell.join(report.acceptability, ["method", "rank"], "left").with_columns(pl.col("share").fill_null(0))
    labels = [str(rank) for rank in range(1, last + 1)]
    if last < len(methods):
        rest = table.group_by("method").agg(rank=last + 1, share=(1 - pl.col("share").sum()).clip(0, 1))
        table, labels = pl.concat([table, rest], how="vertical_relaxed"), [*labels, f"{last + 1}+"]
    columns = Axis("rank", labels, pitch=min(0.6, max(0.28, 3 / len(labels))))
    data = placed(table.with_columns(x="rank").sort("rank"), y=rows)
    text = pl.when(pl.col("share") >= 0.005).then((100 * pl.col("share")).round().cast(pl.Int64).cast(pl.String))
    return figure(
        data,
        p9.aes("x", "y"),
        [
            *cells(data, "share", text, pl.col("share") > 0.6),
            *sequential_fill("Share of\nweightings", (0, 1 + 1e-9), breaks=[0, 0.5, 1], labels=["0%", "50%", "100%"]),
            p9.labs(x="Rank"),
            p9.theme(axis_title_x=p9.element_text()),
        ],
        title="Which ranks do other weights give?",
        subtitle=f"{report.draws:,} weightings, drawn evenly from all that are possible.",
        notes=["Numbers are percentages. Methods are in the order of the ranking."],
        x=columns,
        y=rows,
        height=rows.inches + 0.2,
        legend=["weightings"],
    )
