"""What moves the ranks, over all combinations of the choices."""

from dataclasses import replace

import plotnine as p9
import polars as pl

from steadyrank.mcda.choices.specification_curve import SpecificationCurve
from steadyrank.mcda.choices.variance_decomposition import VarianceDecomposition
from steadyrank.plot.axes import Axis, Highlight, in_order, method_axis, placed
from steadyrank.plot.canvas import Plot, column_step, figure
from steadyrank.plot.declaring import figure_of
from steadyrank.plot.heatmap import shift_heatmap
from steadyrank.plot.layers import percent, share_bars, text_layer
from steadyrank.plot.lettering import rule_text
from steadyrank.plot.theme import CATEGORIES, FAINT, GREY, INK

_CHOICES = ("normalization", "weighting", "aggregation")
_COLOURS = {
    "dataset": CATEGORIES[4],
    "normalization": CATEGORIES[1],
    "weighting": CATEGORIES[2],
    "aggregation": CATEGORIES[5],
}


@figure_of
def specification_curve(report: SpecificationCurve, highlight: Highlight, top: int | None) -> Plot:
    """How each normalization, weighting and aggregation moves each method, over all combinations with the others.

    A column sums up the combinations that hold one choice. A cell is the method's median change in rank among them, red
    for a fall and blue for a rise; above it is the share of them in which the first place holds.

    Parameters
    ----------
    top
        How many of the leading methods to show, up to 150. By default 20.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each method and column: `method`, the `choice` and its `level`, and the median `shift`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.specification_curve(sr.example(), without=["vikor"], top=3)
    >>> figure.data["method"].n_unique()
    3
    """
    order = report.methods.sort("rank", "method", nulls_last=True)
    methods = method_axis(report, order["method"], highlight, top, 20, order.filter(min_rank=1)["method"])
    combinations = report.specifications.select("specification", "top_changes", *_CHOICES)
    held = combinations.unpivot(_CHOICES, index=["specification", "top_changes"], variable_name="choice")
    held = held.rename({"value": "level"}).with_columns(column=pl.format("{}: {}", "choice", "level"))
    levels = held.group_by("column", "choice", "level", maintain_order=True).agg(holds=1 - pl.col("top_changes").mean())
    columns = Axis("column", levels["column"].to_list(), pitch=0.34, texts=list(map(rule_text, levels["level"])))
    shifts = (
        report.ranks.filter(pl.col("method").is_in(methods.names))
        .join(report.methods.select("method", reported="rank"), "method")
        .join(held, "specification")
        .group_by("method", "column", "choice", "level")
        .agg(shift=(pl.col("rank") - pl.col("reported")).median())
    )
    data, levels = placed(shifts, x=columns, y=methods), placed(levels, x=columns)
    blocks = levels.group_by("choice", maintain_order=True).agg(pl.col("x").mean(), end=pl.col("x").max() + 0.5)
    room = pl.col("end").diff().fill_null(pl.col("end") - 0.5) * column_step(columns, methods)
    heads = blocks.filter(room > 0.055 * pl.col("choice").str.len_chars())
    return shift_heatmap(
        data,
        columns,
        methods.reaching(-1.6),
        "shift",
        "Median change\nin rank",
        text_layer(heads.select("x", y=-1, text=pl.col("choice").str.to_titlecase())),
        p9.geom_vline(xintercept=blocks["end"][:-1].to_list(), color=INK, size=0.4),
        above=levels.with_columns(text=pl.Series(map(percent, levels["holds"]))),
        title="Does the ranking hold under every combination of choices?",
        subtitle=f"The first place holds in {percent(report.share_same_first)} of {len(combinations)} combinations.",
        numbers="Above a column is the share of its combinations in which the first place holds.",
        notes=["A column sums up the combinations with that choice. Methods are in rank order, and red is a fall."],
    )


@figure_of
def variance_decomposition(report: VarianceDecomposition, highlight: Highlight, top: int | None) -> Plot:
    """The shares of the variation in rank that the datasets and each choice explain, pooled and for each method.

    The top bar is that of all methods together. The remainder is what the factors do only in combination.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each part of a bar: `method` (null in the top bar), `factor` and `share`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.variance_decomposition(sr.example(), sample=6)
    >>> figure.data["factor"].unique().sort().to_list()
    ['aggregation', 'dataset', 'normalization', 'remainder', 'weighting']
    """
    methods = method_axis(report, in_order(report.methods["method"], report.best_first), highlight, top)
    factors = sorted(report.shares["factor"], key=lambda f: [*_COLOURS, f].index(f))
    pooled = report.shares.select("factor", "share", y=pl.lit(1, pl.Int64), highlighted=False)
    each = placed(report.methods, y=methods).with_columns(pl.col("y") + 2)
    data = pl.concat([each, pooled], how="diagonal").sort("y", pl.col("factor").cast(pl.Enum(factors)))
    still = data.group_by("y").agg(pl.col("share").count()).filter(share=0).sort("y")
    return figure(
        data,
        p9.aes(),
        *share_bars(data, "factor", {factor: _COLOURS.get(factor, FAINT) for factor in factors}, "Factor", methods),
        text_layer(still.with_columns(x=0.01, text=pl.lit("its rank never moves")), color=GREY, ha="left"),
        title="What moves a method's rank?",
        subtitle=f"{report.n_rankings:,} rankings: every dataset under every combination of choices.",
        notes=["The remainder is what the factors do only together."],
        x="Share of the variation in rank",
        y=replace(methods, names=["", "", *methods.names], texts=["All methods", "", *methods.labels]),
    )
