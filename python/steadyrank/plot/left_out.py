"""The heatmaps of how the ranks shift when one thing is left out."""

from typing import Any

import plotnine as p9
import polars as pl

from steadyrank.cards import Polarity
from steadyrank.plot.axes import Highlight, first_of, method_axis, placed
from steadyrank.plot.canvas import figure
from steadyrank.plot.layers import decimals, kinds_of_mark, marks, shift_cells, signed, written
from steadyrank.plot.sources import report_of
from steadyrank.plot.theme import GREY
from steadyrank.settings import Scores
from steadyrank.tables import Report
from steadyrank.words import counted

_MOST_LEFT_OUT = 20


def leave_one_metric_out(
    scores: Scores, polarity: Polarity = None, *, highlight: Highlight = None, top: int | None = None, **options: Any
) -> p9.ggplot:
    """The places that each method gains or loses without each metric."""
    return _shifts(report_of("leave_one_metric_out", scores, polarity, options), "metric", highlight, top)


def leave_one_dataset_out(
    scores: Scores, polarity: Polarity = None, *, highlight: Highlight = None, top: int | None = None, **options: Any
) -> p9.ggplot:
    """The places that each method gains or loses without each dataset."""
    return _shifts(report_of("leave_one_dataset_out", scores, polarity, options), "dataset", highlight, top)


def leave_one_method_out(
    scores: Scores, polarity: Polarity = None, *, highlight: Highlight = None, top: int | None = None, **options: Any
) -> p9.ggplot:
    """The places that each method gains or loses without each method."""
    return _shifts(report_of("leave_one_method_out", scores, polarity, options), "method", highlight, top)


def leave_one_group_out(
    scores: Scores, polarity: Polarity = None, *, highlight: Highlight = None, top: int | None = None, **options: Any
) -> p9.ggplot:
    """The places that each method gains or loses without each group of metrics."""
    return _shifts(report_of("leave_one_group_out", scores, polarity, options), "group", highlight, top)


def _shifts(report: Report, noun: str, highlight: Highlight, top: int | None) -> p9.ggplot:
    rows = method_axis(report, report.methods.sort("rank", "method", nulls_last=True)["method"], highlight, top)
    effects = report.effects.sort(~pl.col("top_changes"), pl.col("tau").round(9), "left_out", nulls_last=True)
    columns = first_of("left_out", effects["left_out"], f"{noun}s whose absence changes most", _MOST_LEFT_OUT)
    columns = columns.but(pitch=min(0.8, max(0.31, 2.6 / len(columns))))
    unranked = pl.when(pl.col("rank").is_null()).then(pl.lit("no rank"))
    data = placed(report.ranks, x=columns, y=rows).with_columns(mark=unranked)
    moved = pl.when(pl.col("shift") != 0).then("shift")
    text = moved.map_elements(lambda shift: signed([shift])[0], return_dtype=pl.String)
    taus = placed(effects, x=columns).select("x", y=0, text=decimals("tau").fill_null("–"))
    changes = effects["top_changes"].sum()
    return figure(
        data,
        p9.aes("x", "y"),
        [
            *shift_cells(data, "shift", "Change\nin rank", text),
            *marks(data),
            written(taus, color=GREY),
            p9.expand_limits(y=-0.5),
        ],
        title=f"Does one {noun} carry the ranking?",
        subtitle=f"The first place changes for {changes or 'none'} of the {counted(len(effects), noun)} left out.",
        notes=[
            f"Each column leaves out one {noun}; above it is its tau with the full ranking.",
            "Methods are in the order of the full ranking, and red is a fall.",
        ],
        x=columns,
        y=rows,
        height=rows.inches + rows.step,
        legend=["Change", *kinds_of_mark(data)],
    )
