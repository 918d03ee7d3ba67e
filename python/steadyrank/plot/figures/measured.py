"""The methods against values in their own units: the standards that they reach, and what they cost."""

import math

import numpy as np
import plotnine as p9
import polars as pl

from steadyrank.base import counted, percent
from steadyrank.cards import HIGHER
from steadyrank.mcda.leader.performance_profile import PerformanceProfile
from steadyrank.mcda.leader.quality_and_cost import QualityAndCost
from steadyrank.plot.axes import Highlight, highlighted, in_order
from steadyrank.plot.canvas import Plot, figure, panel_width
from steadyrank.plot.declaring import figure_of
from steadyrank.plot.layers import method_lines
from steadyrank.plot.lettering import metric_headings, shortened, unit_in, widest
from steadyrank.plot.theme import ACCENT, BLUE, GREY, INK, SMALL_SIZE, method_colours, on_paper

_MOST_PANELS, _BANDED, _MOST_CURVES = 6, 3, 100
_SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)
_ALL_NAMED, _MOST_COSTS = 30, 4
_DOT = 0.02
"""Half of a point, in inches."""
_PAD, _LEAD = 0.08, 0.25
"""The room around the points, and left of them for the front's names, as shares of their range."""
_SIDES = [(ha, va) for va in ("bottom", "center", "top") for ha in ("left", "right")]
_ANCHORS = {"left": 0.0, "bottom": 0.0, "center": 0.5, "right": 1.0, "top": 1.0}


@figure_of
def performance_profile(report: PerformanceProfile, highlight: Highlight) -> Plot:
    """The share of runs better than each value, or of datasets within each factor of the best.

    Each metric has a panel, up to six. The leading methods are coloured, and the first three have bands.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each metric, method and threshold, with `share`, `low` and `high`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.performance_profile(sr.example(), metric="accuracy")
    >>> figure.data["kind"].unique().to_list()
    ['value']
    """
    kinds = report.methods.select("metric", "kind").unique(maintain_order=True)
    metrics, order = kinds["metric"].head(_MOST_PANELS).to_list(), in_order(report.methods["method"], report.best_first)
    wanted = [name for name in highlighted(report, highlight) if name in order]
    logged = bool((kinds["kind"] == "ratio").all())
    plain, with_units = shortened(metrics, 22), metric_headings(report.study, metrics, 22)
    heads = zip(metrics, plain, with_units, kinds["kind"], strict=False)
    panels = [
        _panel(report, metric, name if kind == "ratio" else full, kind, logged) for metric, name, full, kind in heads
    ]
    threshold = pl.col("threshold")
    data = (
        report.profiles.drop_nulls("share")
        .filter(pl.col("metric").is_in(metrics), pl.col("method").is_in([*order[:_MOST_CURVES], *wanted]))
        .with_columns(
            panel=pl.col("metric").replace_strict(metrics, panels, return_dtype=pl.Enum(panels)),
            x=threshold if logged else pl.when(kind="ratio").then(threshold.log(2)).otherwise(threshold),
        )
        .sort("panel", pl.col("method").cast(pl.Enum(order)), maintain_order=True)
    )
    curves = data.filter(pl.len().over("metric", "method") > 1)
    colours = method_colours(report.best_first, order, (), wanted)
    # A share holds until the next threshold, as a step does.
    banded = curves.filter(pl.col("method").is_in([*order[:_BANDED], *wanted]))
    bands = banded.with_columns(end=pl.col("x").shift(-1).over("metric", "method")).drop_nulls("end")
    band = p9.aes(xmin="x", xmax="end", ymin="low", ymax="high", fill="method")
    across = min(len(metrics), 2)
    notes = [f"Bands are {percent(report.level)} intervals over {report.over}, at each threshold by itself."]
    if len(order) > len(colours):
        notes.append(f"In grey: {counted(data['method'].n_unique() - len(colours), 'other method')}.")
    if len(kinds) > len(metrics):
        notes.append(f"The first {len(metrics)} metrics are shown.")
    return figure(
        data,
        p9.aes("x", "share", group="method"),
        p9.geom_rect(band, bands, inherit_aes=False, alpha=0.1, show_legend=False),
        *method_lines(p9.geom_step, curves, colours),
        p9.geom_point(p9.aes(color="method"), data.filter(pl.col("method").is_in(list(colours))))
        if len(curves) < len(data)
        else None,
        p9.scale_fill_manual(colours) if len(bands) else None,
        p9.scale_x_log10(labels=lambda breaks: [f"{x:,.3g}" for x in breaks]) if logged else None,
        p9.scale_y_continuous(limits=(0, 1), breaks=_SHARES, labels=list(map(percent, _SHARES))),
        title="How often does each method reach a standard?",
        notes=[*notes, *report.notes],
        x="Factor (log scale)" if logged else "Threshold",
        y="Share of datasets" if logged else "Share of results",
        width=max(4.0, 2.9 * across),
        panels=across,
        height=(1.7 if on_paper() else 2.8) * math.ceil(len(metrics) / across),
    )


def _panel(report: PerformanceProfile, metric: str, name: str, kind: str, logged: bool) -> str:
    card = report.study.source.cards_by_metric[metric]
    if kind == "ratio":
        return f"{name} within {'a factor' if logged else '2^x times'} of the best"
    if card.target is not None:
        return f"{name} nearer its target than"
    return f"{name} {'above' if card.polarity == HIGHER else 'below'}"


@figure_of
def quality_and_cost(report: QualityAndCost, highlight: Highlight) -> Plot:
    """The score without the costs against each cost, with the front of the methods that nothing dominates.

    Each cost has a panel, up to four, on a log scale unless a cost is negative. The front is blue. A name stands
    beside its point where there is room, and of over 30 methods only the front and those highlighted are named.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each method and cost: `method`, `metric`, `cost`, `quality` and `on_front`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.quality_and_cost(sr.example(), highlight="knn")
    >>> figure.data["metric"].unique().sort().to_list()
    ['runtime']
    """
    costs = report.costs["metric"].unique(maintain_order=True).head(_MOST_COSTS).to_list()
    data = report.costs.drop_nulls().filter(pl.col("metric").is_in(costs))
    data = data.with_columns(
        panel=pl.col("metric").replace_strict(costs, metric_headings(report.study, costs, 36)),
        highlighted=pl.col("method").is_in(highlighted(report, highlight)),
    ).with_columns(
        colour=pl.when("highlighted").then(pl.lit(ACCENT)).when("on_front").then(pl.lit(BLUE)).otherwise(pl.lit(GREY))
    )
    paid = data["cost"].filter(data["cost"] > 0).to_numpy()
    logged = len(paid) > 0 and bool((data["cost"] >= 0).all())
    # On a log scale, a cost of zero gets a place of its own, a power of ten to the left of all the others.
    zero = 10 ** (np.floor(np.log10(paid.min())) - 1) if logged and len(paid) < len(data) else None
    data = data.with_columns(x=pl.col("cost").clip(lower_bound=zero))
    width, height = panel_width(5.3, "Score") - 0.1, 2.0 if on_paper() else 3.2
    across = pl.col("x").log10() if logged else pl.col("x")
    data = data.with_columns(
        right=_inches(across, width, _LEAD).over("metric"), up=_inches(pl.col("quality"), height, _PAD)
    ).sort("highlighted", "on_front", "quality", descending=True, maintain_order=True)
    names = pl.concat(_named(points, width) for points in data.partition_by("metric"))
    front = data.filter("on_front").filter(pl.len().over("metric") > 1).sort("cost")
    what = data["panel"][0] if len(costs) == 1 else "Cost"
    what += "" if all(unit_in(report.study, cost) for cost in costs) else ", as measured"
    return figure(
        data.drop("right", "up"),
        p9.aes("x", "quality"),
        p9.geom_step(data=front, color=BLUE, size=0.4, alpha=0.5),
        p9.geom_point(p9.aes(color="colour"), data.reverse().remove("on_front"), size=1.2),
        p9.geom_point(p9.aes(color="colour"), data.filter("on_front"), size=2.2),
        p9.geom_text(p9.aes(label="name", color="ink", ha="ha", va="va"), names, size=SMALL_SIZE),
        p9.scale_color_identity(),
        _log_scale(zero, paid.max()) if logged else p9.scale_x_continuous(expand=(_LEAD, 0, _PAD, 0)),
        p9.scale_y_continuous(expand=(_PAD, 0)),
        title="What does quality cost?",
        subtitle="Blue: the front. No other method is both better and cheaper.",
        notes=[
            *report.notes,
            "Points are named where there is room, the front first." if len(names) < len(data) else "",
        ],
        x=f"{what}, on a log scale" if logged else what,
        y=f"{report.score_label or 'Score'} without the costs",
        panels=int(len(costs) > 1),
        width=width + 0.1,
        height=len(costs) * (height + 0.4),
    )


def _log_scale(zero: float | None, largest: float) -> p9.scale_x_log10:
    if zero is None:
        return p9.scale_x_log10(labels=lambda places: [f"{x:,g}" for x in places], expand=(_LEAD, 0, _PAD, 0))
    powers = (10 ** np.arange(round(np.log10(zero)), np.log10(largest) + 0.1)).tolist()
    return p9.scale_x_log10(breaks=powers, labels=["0", *(f"{x:,g}" for x in powers[1:])], expand=(_LEAD, 0, _PAD, 0))


def _inches(values: pl.Expr, panel: float, before: float) -> pl.Expr:
    share = ((values - values.min()) / (values.max() - values.min())).fill_nan(0.5)
    return panel * (share + before) / (1 + before + _PAD)


def _named(points: pl.DataFrame, panel: float) -> pl.DataFrame:
    """The points, in their order, whose names fit on some side without covering a point or an earlier name."""
    x, y = points["right"].to_numpy(), points["up"].to_numpy()
    taken, line = np.column_stack([x - _DOT, y - _DOT, x + _DOT, y + _DOT]), 1.15 * SMALL_SIZE / 72
    # In a crowd it is unclear which point a name belongs to. Those that are named all the same come first in order.
    candidates = points if len(points) <= _ALL_NAMED else points.filter(pl.col("highlighted") | pl.col("on_front"))
    rows = []
    for at, name in enumerate(shortened(candidates["method"].to_list())):
        text = f"  {name}  "
        width = widest([text], SMALL_SIZE)
        for ha, va in _SIDES:
            left, low = x[at] - _ANCHORS[ha] * width, y[at] - _ANCHORS[va] * line
            box = np.array([left, low + _DOT, left + width, low + line - _DOT / 2])
            covered = np.asarray(((taken[:, :2] < box[2:]) & (taken[:, 2:] > box[:2])).all(axis=1))
            # A highlighted name is written even over other points.
            covered[slice(len(points)) if points["highlighted"][at] else at] = False
            if left >= 0 and left + width <= panel and not covered.any():
                taken = np.vstack([taken, box])
                rows.append((at, text, ha, va))
                break
    chosen = pl.DataFrame(rows, {"at": pl.Int64, "name": pl.String, "ha": pl.String, "va": pl.String}, orient="row")
    return points[chosen["at"]].hstack(chosen.drop("at")).with_columns(ink=pl.col("colour").replace(GREY, INK))
