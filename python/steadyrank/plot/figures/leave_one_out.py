"""How the ranks shift when one thing is left out."""

from typing import Any

import plotnine as p9
import polars as pl

from steadyrank.base import counted
from steadyrank.mcda.choices.leave_one_out import (
    LeaveOneDatasetOut,
    LeaveOneGroupOut,
    LeaveOneMethodOut,
    LeaveOneMetricOut,
    LeaveOneOut,
)
from steadyrank.plot.axes import Axis, Highlight, first_of, method_axis, placed
from steadyrank.plot.canvas import Plot, panel_width
from steadyrank.plot.declaring import Figure, figure_of
from steadyrank.plot.forest import forest
from steadyrank.plot.heatmap import shift_heatmap
from steadyrank.plot.layers import decimals, rank_scale
from steadyrank.plot.theme import INK

_MOST_LEFT_OUT = 20
_DOC = """The places that each method gains or loses without each {noun}.

Each column leaves out one {noun}, under its tau with the full ranking; red is a fall and blue a rise. Of more than
20 {noun}s, those that change the ranking most are shown. A report too large to hold every rank is drawn as each
method's span of ranks.

Returns
-------
plotnine.ggplot
    Its `data` has a row for each cell: `method`, `left_out`, `rank` and `shift`.

Examples
--------
>>> import steadyrank as sr
>>> figure = sr.plot.leave_one_{noun}_out(sr.example(), highlight="knn"{options})
>>> figure.data.filter("highlighted")["method"].unique().to_list()
['knn']
"""


def _figure(report: LeaveOneOut, highlight: Highlight, top: int | None) -> Plot:
    noun = report.noun
    methods = report.methods.sort("rank", "method", nulls_last=True)
    winners = methods.filter(min_rank=1)["method"]
    rows = method_axis(report, methods["method"], highlight, top, winners=winners)
    changes, among = report.effects["top_changes"].sum(), " among the others" if noun == "method" else ""
    outcome = f"changes for {changes:,} of" if changes else "holds for each of"
    subtitle = f"The first place{among} {outcome} the {counted(len(report.effects), noun)} left out."
    draw = _spans if "ranks" in report.on_demand else _shifts
    return draw(report, rows, noun, {"title": f"Does one {noun} carry the ranking?", "subtitle": subtitle})


def _shifts(report: LeaveOneOut, rows: Axis, noun: str, heading: dict[str, Any]) -> Plot:
    own_row = rows.for_column("left_out").position() if noun == "method" else pl.col("left_out")
    keys = ~pl.col("top_changes"), pl.col("tau").round(9), own_row.alias("row"), "left_out"
    effects = report.effects.sort(*keys, nulls_last=True)
    columns = first_of("left_out", effects["left_out"], f"{noun}s whose absence changes most", _MOST_LEFT_OUT)
    unranked = pl.when(pl.col("rank").is_null()).then(pl.lit("no rank"))
    data = placed(report.ranks, x=columns, y=rows).with_columns(mark=unranked)
    new_first = data.filter(
        pl.col("rank") == 1, pl.col("left_out").is_in(effects.filter("top_changes")["left_out"].to_list())
    )
    return shift_heatmap(
        data,
        columns,
        rows,
        "shift",
        "Change\nin rank",
        p9.geom_tile(data=new_first, width=0.94, height=0.9, fill="none", color=INK, size=0.6),
        above=placed(effects, x=columns).with_columns(text=decimals("tau").fill_null("–")),
        numbers="Above each column is its tau with the full ranking.",
        notes=[
            f"Each column leaves out one {noun}.",
            "Where the first place changes, a frame marks who takes it." if len(new_first) else "",
            "Methods are in the order of the full ranking, and red is a fall.",
        ],
        **heading,
    )


def _spans(report: LeaveOneOut, rows: Axis, noun: str, heading: dict[str, Any]) -> Plot:
    """For a report too large to hold every rank."""
    data = placed(report.methods.drop_nulls(), y=rows)
    return forest(
        data,
        rows,
        "rank",
        ("min_rank", "max_rank"),
        rank_scale(data.select(pl.max_horizontal("rank", "max_rank").max()).item(), panel_width(3.6, rows)),
        origin=None,
        notes=[
            f"A point is the rank; a bar runs from the best to the worst rank without any one {noun}.",
            "It is no margin of error.",
        ],
        x="Rank",
        **heading,
    )


def _omission(kind: type[LeaveOneOut], options: str = "") -> Figure:
    """The figure of one kind of omission. `options` are those that its example needs."""
    return figure_of(_figure, kind, kind.about.name, _DOC.format(noun=kind.noun, options=options))


leave_one_metric_out = _omission(LeaveOneMetricOut)
leave_one_dataset_out = _omission(LeaveOneDatasetOut)
leave_one_method_out = _omission(LeaveOneMethodOut)
leave_one_group_out = _omission(LeaveOneGroupOut, ', groups={"Labels": ["accuracy"], "Odds": ["auroc", "log_loss"]}')
