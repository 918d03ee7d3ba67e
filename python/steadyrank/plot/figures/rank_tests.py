"""The tests of whether the methods differ: the critical-difference diagram, and Skillings-Mack's z."""

import math
from collections.abc import Iterator
from typing import Any

import plotnine as p9
import polars as pl
from matplotlib.ticker import MaxNLocator

from steadyrank.base import counted, p_value
from steadyrank.mcda.leader.critical_difference import CriticalDifference
from steadyrank.mcda.leader.skillings_mack import SkillingsMack
from steadyrank.plot.axes import Highlight, method_axis, placed
from steadyrank.plot.canvas import Plot, figure, panel_width
from steadyrank.plot.declaring import figure_of
from steadyrank.plot.forest import forest
from steadyrank.plot.layers import segment_layer, signed, text_layer
from steadyrank.plot.lettering import metric_text, widest
from steadyrank.plot.theme import ACCENT, BLUE, GREY, INK, on_paper

# In inches, as y is; x is the mean rank.
_AXIS, _SHORTEST, _BAR_STEP, _ELBOW = 3.6, 1.2, 0.075, 0.08
_VERDICTS = {
    "differ": "the methods differ",
    "not shown": "no difference is shown",
    "too small": "the design is too small to tell",
}


@figure_of
def critical_difference(report: CriticalDifference, highlight: Highlight, top: int | None) -> Plot:
    """The methods on an axis of mean ranks, with a bar over each set that cannot be told apart at `alpha`.

    Rank 1 is on the left. Under Nemenyi's test a ruler shows the critical difference to scale.

    Parameters
    ----------
    posthoc
        How pairs are told apart: by one critical difference of mean ranks, or by signed-rank tests with Holm's
        correction. By default as in the report given, and otherwise ``"nemenyi"``.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each method: `method` and `mean_rank`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.critical_difference(sr.example(), metric="accuracy", alpha=0.01, highlight="knn")
    >>> figure.data.filter("highlighted")["method"].unique().to_list()
    ['knn']
    """
    table = report.methods.filter(metric=report.metric)
    methods = method_axis(report, table["method"], highlight, top)
    data = placed(table, order=methods)
    first, last = 1, len(table)
    if len(methods) < len(table):
        first = min(math.floor(data["mean_rank"][0]), len(table) - 1)
        last = max(math.ceil(data["mean_rank"][-1]), first + 1)
    bars = _bars(report, data)
    texts = [f"{label} ({rank:.2f})" for label, rank in zip(methods.labels, data["mean_rank"], strict=True)]
    # A highlighted name is bold, which in the widest font takes a sixth more room.
    slack, half = 1.17 if methods.highlighted else 1.05, (len(data) + 1) // 2
    room = [widest([text], methods.font_size) * slack + _ELBOW + 0.06 for text in texts]
    if on_paper() and panel_width(0, None) - max(room[:half]) - max(room[half:], default=0) < _SHORTEST:
        half = len(data)
    left, right = max(room[:half]), max(room[half:], default=0.12)
    axis = max(panel_width(left + _AXIS + right, None) - left - right, _SHORTEST)
    inch = (last - first) / axis
    edges = first - _ELBOW * inch, last + _ELBOW * inch
    data = _place_names(data.with_columns(text=pl.Series(texts)), half, 0.22 + _BAR_STEP * len(bars), edges)
    ruler = report.critical_difference
    ruler = ruler if ruler is not None and first + ruler <= edges[1] else None
    ceiling, floor = 0.25 if ruler is None else 0.55, data.select(pl.col("y").min()).item() - 0.1
    return figure(
        data,
        p9.aes("mean_rank", "y"),
        *_axis(first, last, axis, ruler),
        *_stems(data, inch, methods.font_size),
        segment_layer(bars.with_columns(pl.col("xend") + 0.002 * inch), color=BLUE, size=1.7, lineend="round"),
        p9.scale_x_continuous(limits=(first - left * inch, last + right * inch), expand=(0, 0), breaks=[]),
        p9.scale_y_continuous(limits=(floor, ceiling), expand=(0, 0), breaks=[]),
        title="Which methods can be told apart?",
        subtitle=_outcome(report, "Friedman"),
        notes=[*_notes(report, len(bars), len(methods) < len(table)), methods.note],
        x=None,
        y=None,
        width=left + axis + right,
        least=left + axis + right,
        height=ceiling - floor,
    )


def _bars(report: CriticalDifference, shown: pl.DataFrame) -> pl.DataFrame:
    """Each clique over those of its methods that are shown, unless another bar then covers it."""
    order = report.methods.filter(metric=report.metric)["method"].to_list()
    ranks, spans = dict(shown["method", "mean_rank"].rows()), []
    for first, last in report.cliques.filter(metric=report.metric)["first", "last"].rows():
        spans.append([name for name in order[order.index(first) : order.index(last) + 1] if name in ranks])
    kept = dict.fromkeys((x[0], x[-1]) for x in spans if len(x) > 1 and not any(set(x) < set(y) for y in spans))
    bars = pl.DataFrame([(ranks[a], ranks[b]) for a, b in kept], {"x": pl.Float64, "xend": pl.Float64}, orient="row")
    height = -0.12 - _BAR_STEP * pl.int_range(pl.len())
    return bars.with_columns(y=height, yend=height)


def _place_names(data: pl.DataFrame, half: int, depth: float, edges: tuple[float, float]) -> pl.DataFrame:
    """Each method's side and the height of its name. The outermost hang highest, so that no lines cross."""
    left = pl.col("order") <= half
    step = pl.when(left).then(pl.col("order") - 1).otherwise(len(data) - pl.col("order"))
    edge = pl.when(left).then(edges[0]).otherwise(edges[1])
    return data.with_columns(left=left, x=edge, y=-depth - (0.125 if on_paper() else 0.18) * step)


def _stems(data: pl.DataFrame, inch: float, size: float) -> Iterator[Any]:
    """From the axis down and out to each name."""
    gap = pl.when("left").then(-0.04 * inch).otherwise(0.04 * inch)
    side = pl.when("left").then(pl.lit("right")).otherwise(pl.lit("left"))
    for (marked,), part in data.group_by("highlighted", maintain_order=True):
        drops = part.select("y", x="mean_rank", xend="mean_rank", yend=0.0)
        arms = part.select("y", "x", xend="mean_rank", yend="y")
        look = {"color": ACCENT, "fontweight": "bold"} if marked else {}
        yield segment_layer(pl.concat([drops, arms]), color=ACCENT if marked else GREY, size=0.7 if marked else 0.4)
        yield text_layer(part.with_columns(pl.col("x") + gap, ha=side), size, **look)


def _axis(first: int, last: int, inches: float, ruler: float | None) -> list[Any]:
    """The axis with its ticks, and above it a `ruler` of the critical difference."""
    locator = MaxNLocator(int(inches * (4.5 if last < 100 else 2.5)), steps=[1, 2, 5, 10], integer=True)
    breaks = [int(tick) for tick in locator.tick_values(first, last) if first <= tick <= last]
    breaks = sorted({1, *breaks}) if first == 1 and breaks and (breaks[0] - 1) * inches > 0.12 * last else breaks
    lines: list[tuple[float, ...]] = [(first, last, 0, 0), *((at, at, 0, 0.05) for at in breaks)]
    texts = [(at, 0.13, str(at), "center") for at in breaks]
    if ruler is not None:
        lines += [(first, first + ruler, 0.32, 0.32), *((at, at, 0.29, 0.35) for at in (first, first + ruler))]
        texts.append((first, 0.44, f"critical difference {ruler:.2f}", "left"))
    return [
        segment_layer(pl.DataFrame(lines, dict.fromkeys(("x", "xend", "y", "yend"), float), orient="row"), color=INK),
        text_layer(pl.DataFrame(texts, ["x", "y", "text", "ha"], orient="row")),
    ]


def _notes(report: CriticalDifference, bars: int, partial: bool) -> list[str]:
    rule = "Wilcoxon tests with Holm's correction"
    if report.critical_difference is not None:
        rule = f"Nemenyi's test, critical difference {report.critical_difference:.2f}"
    joined = "A bar joins methods whose mean ranks cannot be told apart"
    apart = f"Every pair of methods {'shown ' if partial else ''}differs"
    left_out = len(report.left_out.filter(metric=report.metric))
    return [
        "The axis is the mean rank; 1 is best.",
        f"{joined if bars else apart} at alpha {report.alpha:g} ({rule}).",
        "This is a test of its own, and not the verdict on which method is ahead.",
        f"Left out for want of values: {counted(left_out, 'dataset')}." if left_out else "",
    ]


@figure_of
def skillings_mack(report: SkillingsMack, highlight: Highlight, top: int | None) -> Plot:
    """How far each method tends to place ahead of those it meets, in standard deviations.

    If all methods were alike, a point would usually lie between the dashed lines at -2 and 2.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each method: `method` and `z`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.skillings_mack(sr.example(), metric="accuracy", highlight="knn")
    >>> figure.data.filter("highlighted")["method"].unique().to_list()
    ['knn']
    """
    table = report.methods.filter(metric=report.metric).drop_nulls("z")
    rows = method_axis(report, table.sort(-pl.col("z").round(9), "method")["method"], highlight, top)
    data = placed(table, y=rows)
    reach = 1.05 * max(2.2, data.select(pl.col("z").abs().max()).item())
    return forest(
        data,
        rows,
        "z",
        None,
        p9.geom_vline(xintercept=[-2, 2], color=GREY, size=0.4, linetype="dashed"),
        p9.scale_x_continuous(limits=(-reach, reach), labels=signed, expand=(0, 0)),
        title="Do the methods differ at all?",
        subtitle=_outcome(report, "Skillings-Mack"),
        notes=[
            "If all were alike, a method's z would usually lie between the dashed lines.",
            "Some methods never meet, and their z cannot be compared." if report.df < len(table) - 1 else "",
        ],
        x="z (above 0: ahead of the methods that it meets)",
    )


def _outcome(report: CriticalDifference | SkillingsMack, test: str) -> str:
    """The verdict of a test of whether the methods differ, with its p."""
    result = f" ({test} {p_value(report.p_value)})" if report.p_value is not None else ""
    datasets = counted(report.n_datasets, "dataset")
    return f"On {metric_text(report.metric)} over {datasets}, {_VERDICTS[report.verdict]}{result}."
