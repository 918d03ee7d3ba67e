"""What the weights of the metrics do to the ranking, and which metrics count twice."""

import math
from dataclasses import replace

import plotnine as p9
import polars as pl

from steadyrank.base import listed
from steadyrank.mcda.choices.group_weight_sweep import GroupWeightSweep
from steadyrank.mcda.choices.metric_redundancy import MetricRedundancy
from steadyrank.mcda.choices.smaa import Smaa
from steadyrank.mcda.choices.tipping_point import TippingPoint
from steadyrank.plot.axes import Axis, Highlight, first_of, highlighted, method_axis, placed
from steadyrank.plot.canvas import Plot, figure, panel_width
from steadyrank.plot.declaring import figure_of
from steadyrank.plot.forest import forest
from steadyrank.plot.heatmap import block_outlines, both_ways, correlation_heatmap, heatmap
from steadyrank.plot.layers import few_breaks, method_lines, text_layer, whole_percent
from steadyrank.plot.lettering import shortened, widest
from steadyrank.plot.theme import GREY, INK, SEQUENTIAL, SMALL_SIZE, method_colours, on_paper

_MOST_RANKS = 25
_BINS = (1, 2, 3, 4, 5, 6, 11, 21, 51, 101)
"""Where the columns start when there are more ranks than that."""
_BEYOND = {
    "never": "never first, whatever the weights",
    "not found": "not first under any weights that were tried",
    "not searched": "left out of the search",
}
_MOST_PANELS = 9


@figure_of
def smaa(report: Smaa, highlight: Highlight, top: int | None) -> Plot:
    """The share of all weightings under which each method takes each rank.

    Methods are in the order of the ranking, and numbers are percentages. Of more than 25 ranks, the later ones share
    columns.

    Parameters
    ----------
    over
        Whether the weights of the metrics vary, or those of their groups. By default as in the report given, and
        otherwise ``"metrics"``.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each cell: `method`, the ranks from `rank` to `last_rank`, and `share`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.smaa(sr.example(), draws=500, top=3)
    >>> figure.data["method"].n_unique()
    3
    """
    methods = report.methods.sort("rank", "method", nulls_last=True)
    rows = method_axis(
        report, methods["method"], highlight, top, winners=methods.filter(pl.col("p_first") >= 0.01)["method"]
    )
    starts = (
        list(range(1, len(methods) + 1)) if len(methods) <= _MOST_RANKS else [r for r in _BINS if r <= len(methods)]
    )
    ends = [*(start - 1 for start in starts[1:]), len(methods)]
    labels = [f"{start}–{end}" if end > start else str(start) for start, end in zip(starts, ends, strict=True)]
    columns = Axis("rank", labels, pitch=widest(labels) + 0.08)
    bins = pl.DataFrame({"rank": starts, "last_rank": ends, "x": range(1, len(starts) + 1)})
    return heatmap(
        placed(_shares(report, rows, bins), y=rows),
        columns,
        rows,
        "share",
        p9.scale_fill_gradientn(
            SEQUENTIAL, name="Share of\nweightings", limits=(0, 1), breaks=[0, 0.5, 1], labels=["0%", "50%", "100%"]
        ),
        p9.labs(x="Rank"),
        p9.theme(axis_title_x=p9.element_text()),
        text=pl.when(pl.col("share") > 0.005).then(whole_percent("share")),
        title="Which ranks do other weights give?",
        subtitle=_subtitle(report),
        numbers="Numbers are percentages.",
        notes=["Methods are in the order of the ranking."],
        height=rows.inches + 0.2,
    )


def _subtitle(report: Smaa) -> str:
    how = "evenly" if report.options.get("concentration") is None else "around the recipe's weights"
    ordered = ", in the stated order of importance" if report.options.get("order") else ""
    return f"{report.draws:,} weightings of the {report.over}, drawn {how}{ordered}."


def _shares(report: Smaa, rows: Axis, bins: pl.DataFrame) -> pl.DataFrame:
    """Each method's share in each bin of ranks. The last is what is left, since a report may omit the worst ranks."""
    known = report.acceptability.filter(pl.col("method").is_in(rows.names)).sort("rank").join_asof(bins, on="rank")
    every = pl.DataFrame({"method": rows.names}).join(bins, how="cross")
    summed = known.group_by("method", "x").agg(pl.col("share").sum())
    last, share = pl.col("x") == len(bins), pl.col("share").fill_null(0)
    rest = (1 - share.filter(~last).sum().over("method")).round(12).clip(0, 1)
    table = every.join(summed, ["method", "x"], "left").sort("x")
    return table.with_columns(share=pl.when(last).then(rest).otherwise(share))


@figure_of
def tipping_point(report: TippingPoint, highlight: Highlight, top: int | None) -> Plot:
    """The share of the weight that must move to put each rival level with the first method, and where it goes.

    The nearest rival is on top, under the first method. A text names the metric that gains the weight. A rival that no
    weights put first has no place on the axis, and is named in the caption.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each method on the axis: `method`, `shift`, `toward` and `verdict`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.tipping_point(sr.example(), top=3)
    >>> figure.data["method"].to_list()
    ['kernel_logistic', 'mlp']
    """
    rivals = report.rivals.unique("method", keep="first", maintain_order=True)
    wanted = pl.col("shift").is_not_null() | pl.col("method").is_in(highlighted(report, highlight))
    rows = method_axis(report, [*report.first, *rivals.filter(wanted)["method"]], highlight, top)
    beyond = rivals.filter(~wanted).group_by("verdict", maintain_order=True).agg("method")
    data = placed(report.pareto.join(rivals, on="method", how="left"), y=rows)
    short = dict(zip(report.study.metrics, shortened(report.study.metrics, 24), strict=True))
    texts = [_text(verdict, [short[m] for m in toward or ()]) for verdict, toward in data["verdict", "toward"].rows()]
    longest = float(data["shift"].fill_null(0).to_numpy().max()) or 1.0
    data = data.with_columns(end=pl.col("shift").fill_null(0), text=pl.Series(texts))
    bars = max(0.7, panel_width(0, rows) - 0.2 - widest(texts, SMALL_SIZE)) if on_paper() else 2.8
    width = 0.2 + max(bars, *(bars * end / longest + widest([t], SMALL_SIZE) for end, t in data["end", "text"].rows()))
    breaks = few_breaks((0, longest))
    return forest(
        data,
        rows,
        "shift",
        None,
        text_layer(data.with_columns(x=pl.col("end") + 0.08 * longest / bars), ha="left"),
        p9.scale_x_continuous(
            breaks=breaks, labels=[f"{100 * x:g}%" for x in breaks], expand=(0, 0.06 * longest / bars, 0, 0)
        ),
        p9.expand_limits(x=[0, longest * width / bars]),
        p9.theme(panel_grid_major_y=p9.element_blank()),
        title="How far must the weights move to change first place?",
        subtitle=report.finding,
        notes=[
            "A text names the metric that gains the weight." if data["shift"].count() else "",
            *(f"{_BEYOND[verdict].capitalize()}: {listed(shortened(names), 6)}." for verdict, names in beyond.rows()),
            "" if report.exact else "Shifts come from a search; smaller ones may exist.",
        ],
        x="Share of the weight moved",
        width=width,
        least=width,
    )


def _text(verdict: str | None, toward: list[str]) -> str:
    if verdict is None:
        return "first"
    if not toward:
        return _BEYOND.get(verdict, verdict)
    return f"to {listed(toward, 1)}" + (" (a tie at best)" if verdict == "can only tie" else "")


@figure_of
def group_weight_sweep(report: GroupWeightSweep, highlight: Highlight) -> Plot:
    """Each method's score against the weight of a group of metrics.

    Each group has a panel, up to nine. The leaders, and those that are ever first, are coloured. The solid upright line
    is the weight in use, and a dotted one a change of winner.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each group, weight and method: `group`, `weight`, `method` and `score`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.group_weight_sweep(sr.example(), group="runtime", steps=5)
    >>> figure.data["weight"].unique().sort().to_list()
    [0.0, 0.25, 0.5, 0.75, 1.0]
    """
    groups = report.groups["group"].head(_MOST_PANELS).to_list()
    panel = pl.col("group").replace_strict(groups, shortened(groups, 30), default=None)
    now, winners, sweep = (
        table.with_columns(panel=panel).drop_nulls("panel") for table in (report.groups, report.winners, report.sweep)
    )
    wanted = [name for name in highlighted(report, highlight) if name in sweep["method"]]
    colours = method_colours(report.best_first, sweep["method"].to_list(), winners["method"], wanted)
    changes = winners.filter(pl.col("weight_from") > 1e-6)
    across = min(len(groups), 2 if len(groups) == 4 or on_paper() else 3)
    return figure(
        sweep,
        p9.aes("weight", "score", group="method"),
        p9.geom_vline(p9.aes(xintercept="weight"), now, color=INK, size=0.4),
        p9.geom_vline(p9.aes(xintercept="weight_from"), changes, color=GREY, linetype="dotted"),
        *method_lines(p9.geom_line, sweep, colours),
        p9.scale_x_continuous(breaks=[0, 0.5, 1], labels=["0", "0.5", "1"]),
        title="At what weight does the winner change?",
        subtitle="Solid upright line: the weight in use." + (" Dotted: a change of winner." if len(changes) else ""),
        notes=[*report.notes, f"The first {len(groups)} groups are shown." if len(groups) < len(report.groups) else ""],
        x="Weight of the group",
        y=report.score_label or "Score",
        width=max(3.6, 2.3 * across),
        panels=across,
        height=(1.6 if on_paper() else 2.6) * math.ceil(len(groups) / across),
    )


@figure_of
def metric_redundancy(report: MetricRedundancy) -> Plot:
    """The mean rank correlation within datasets of every two metrics, with the redundant sets outlined.

    Every metric is turned so that higher is better. A star marks a metric that runs against its group.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each cell: the metrics `a` and `b`, and `rho`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.metric_redundancy(sr.example(), threshold=0.7)
    >>> figure.data["a"].unique().sort().to_list()
    ['accuracy', 'auroc', 'log_loss']
    """
    metrics = report.metrics.sort("set", "against_group", "group", "counts_as", "metric", nulls_last=True)
    axis = first_of("metric", metrics["metric"], "most redundant metrics")
    starred = [
        f"{label} *" if name in report.against_group else label
        for name, label in zip(axis.names, axis.labels, strict=True)
    ]
    linked = f"An outline holds metrics linked by a rho of at least {report.threshold:g} that is beyond chance."
    return correlation_heatmap(
        both_ways(report.pairs, metrics.select(a="metric", b="metric", rho=1.0)),
        replace(axis, texts=starred),
        "rho",
        block_outlines(metrics.drop_nulls("set"), axis, "set", size=0.9),
        title="Which metrics measure the same thing?",
        subtitle=report.finding,
        notes=[
            "Rho is over the methods within a dataset, with every metric turned so that higher is better.",
            linked if metrics["set"].count() else "",
            "A star marks a metric that runs against its group." if report.against_group else "",
        ],
    )
