"""How the rankings on single datasets, on strata and on subsets compare."""

from dataclasses import replace
from typing import Any

import plotnine as p9
import polars as pl

from steadyrank.base import correlation, counted
from steadyrank.mcda.datasets.dataset_concordance import DatasetConcordance
from steadyrank.mcda.datasets.representative_datasets import RepresentativeDatasets
from steadyrank.plot.axes import Axis, Highlight, first_of, method_axis, placed, spread_over
from steadyrank.plot.canvas import Plot, figure
from steadyrank.plot.declaring import figure_of
from steadyrank.plot.heatmap import block_outlines, both_ways, correlation_heatmap, heatmap, shift_heatmap
from steadyrank.plot.layers import rank_breaks
from steadyrank.plot.lettering import tau_text
from steadyrank.plot.theme import BLUE, GREY, INK, PALE, SEQUENTIAL
from steadyrank.ranking import grid
from steadyrank.ranking.agreement import TAU_GLOSS
from steadyrank.ranking.strata import StrataAgreement
from steadyrank.stats.kendall import tau_matrix

_ALL_DATASETS = 60
_MARK = (
    pl.when(pl.col("status") == "failed")
    .then(pl.lit("failed"))
    .when(pl.col("status") == "missing")
    .then(pl.lit("not run"))
    .when(pl.col("coverage") < 1)
    .then(pl.lit("partly measured"))
)
_LINES = {
    "held_out_tau": "chosen, held out",
    "in_sample_tau": "chosen, in sample",
    "random_tau": "at random",
}


@figure_of
def dataset_concordance(report: DatasetConcordance) -> Plot:
    """Kendall's tau-b between the rankings of every two datasets, ordered by group, with the groups outlined.

    Blue is agreement and red its opposite. A dot marks two datasets whose tau is undefined.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each cell: the datasets `a` and `b`, `tau` and `n_methods`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.dataset_concordance(sr.example(), threshold=0.6)
    >>> figure.data["a"].n_unique()
    16
    """
    axis = spread_over("dataset", _by_group(report), "datasets")
    mean, groups = tau_text(report.mean_tau), counted(len(report.groups), "group")
    return correlation_heatmap(
        _pairs(report, axis),
        axis,
        "tau",
        block_outlines(report.datasets, axis, "group", size=0.7),
        title="Do the datasets rank the methods alike?",
        subtitle=f"Mean tau is {mean} {TAU_GLOSS} over {len(report.datasets):,} datasets, in {groups}.",
        notes=[f"An outline holds datasets that are linked by a chain of taus of at least {report.threshold:g}."],
    )


def _by_group(report: DatasetConcordance) -> pl.Series:
    """The datasets, the largest group first, and within a group those that agree most with all the others."""
    keys = [-pl.len().over("group").cast(pl.Int64), pl.col("group"), -pl.col("mean_tau").round(9), pl.col("dataset")]
    return report.datasets.sort(keys, nulls_last=True)["dataset"]


def _pairs(report: DatasetConcordance, axis: Axis) -> pl.DataFrame:
    """The stored pairs. A report of over 2,000 datasets holds none, so the few shown come from its stored ranks."""
    if "pairs" not in report.on_demand:
        return both_ways(report.pairs, report.datasets.select("n_methods", a="dataset", b="dataset", tau=1.0))
    ranks = placed(report.deviations, at=axis).sort("at", "method")["rank"]
    tau, shared = tau_matrix(ranks.cast(pl.Float64).to_numpy().reshape(len(axis), -1))
    pairs = pl.DataFrame({**grid(a=axis.names, b=axis.names), "tau": tau.ravel(), "n_methods": shared.ravel()})
    return pairs.fill_nan(None)


@figure_of
def dataset_struggle(report: DatasetConcordance, highlight: Highlight, top: int | None) -> Plot:
    """Each method's rank on each dataset against its usual rank. Cells that failed or were not run are marked.

    Red is a worse place than usual among the same rivals, and blue a better one. Numbers are ranks on the dataset.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each cell: `method`, `dataset`, `rank`, `deviation` and `mark`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.dataset_struggle(sr.example(), highlight="knn")
    >>> figure.data.filter("highlighted")["method"].unique().to_list()
    ['knn']
    """
    methods = method_axis(report, report.methods["method"], highlight, top)
    table = report.deviations.filter(pl.col("method").is_in(methods.names))
    datasets = _datasets(report, table)
    upright = len(datasets) <= max(40, len(methods))
    x, y = (datasets, methods) if upright else (methods, datasets)
    data = placed(table, x=x, y=y).with_columns(mark=_MARK, shown=pl.when(pl.col("status") == "ok").then("deviation"))
    return shift_heatmap(
        data,
        x,
        y,
        "shown",
        "Rank minus\nusual rank",
        text=pl.when(pl.col("status") == "ok").then(pl.col("rank").cast(pl.String)),
        title="Where does each method struggle?",
        numbers="A number is the rank on that dataset.",
        subtitle="Red is a worse place than usual among the same rivals, and blue a better one.",
        notes=["Methods are in order of mean rank."],
    )


def _datasets(report: DatasetConcordance, table: pl.DataFrame) -> Axis:
    """Of many, each method's worst, and then those with the largest deviations."""
    deviation = pl.col("deviation").round(9)
    worst = table.sort(-deviation, "dataset", nulls_last=True).unique("method", keep="first")["dataset"].to_list()
    sizes = table.group_by("dataset").agg(size=pl.col("deviation").abs().mean().round(9))
    largest = sizes.sort(~pl.col("dataset").is_in(worst), -pl.col("size"), "dataset", nulls_last=True)["dataset"]
    axis = first_of("dataset", largest, "datasets on which these methods deviate most", _ALL_DATASETS)
    order = _by_group(report)
    return replace(axis, names=order.filter(order.is_in(axis.names)).to_list())


@figure_of
def strata_agreement(report: StrataAgreement, highlight: Highlight, top: int | None) -> Plot:
    """Each method's rank in each stratum of the datasets.

    A better rank is darker. Each stratum's name is followed by its number of datasets.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each cell: `method`, `stratum` and `rank`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.strata_agreement(sr.example(), by="task")
    >>> figure.data["stratum"].unique().sort().to_list()
    ['binary', 'multiclass']
    """
    rows = method_axis(report, report.consensus["method"], highlight, top)
    strata = first_of("stratum", report.labels, "first strata")
    sizes = zip(strata.labels, report.strata["n_datasets"], strict=False)
    strata = replace(strata, texts=[f"{label} ({n})" for label, n in sizes])
    absent = pl.when(pl.col("rank").is_null()).then(pl.lit("not run"))
    data = placed(report.ranking, x=strata, y=rows).with_columns(mark=absent)
    last = max(2, data.select(pl.col("rank").max()).item())
    fill = p9.scale_fill_gradientn(
        SEQUENTIAL[::-1], name="Rank", limits=(1, last), breaks=sorted({1, *rank_breaks(last)[2::2]}), na_value=PALE
    )
    tau = "" if report.mean_tau is None else f"The mean tau-b between the strata is {correlation(report.mean_tau)}."
    return heatmap(
        data,
        strata,
        rows,
        "rank",
        fill,
        text=pl.col("rank").cast(pl.String),
        low_on_top=True,
        title=f"Does the ranking change with {report.by}?",
        subtitle=tau,
        notes=["In brackets is the number of datasets."],
    )


@figure_of
def representative_datasets(report: RepresentativeDatasets) -> Plot:
    """The tau with the full ranking that each number of datasets reaches, beside random subsets.

    A ring marks the smallest size at which the chosen datasets reach the dashed target. The band holds the middle 90%
    of random subsets.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each size: `size`, `held_out_tau`, `in_sample_tau`, `random_tau`, `random_low` and
        `random_high`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.representative_datasets(sr.example(), target=0.8, splits=20, draws=19)
    >>> figure.labels.x
    'Number of datasets'
    """
    curve = report.curve
    lines = curve.unpivot(list(_LINES), index="size", variable_name="subset", value_name="tau")
    kinds: dict[str, Any] = {"limits": list(_LINES), "labels": list(_LINES.values()), "name": "Subsets"}
    total = curve["size"][-1]
    breaks = [n for n in (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000) if n <= total]
    across = p9.scale_x_log10(breaks=breaks) if total > 61 else p9.scale_x_continuous(breaks=rank_breaks(total))
    chosen = curve.filter(pl.col("size") == report.size)
    return figure(
        curve,
        p9.aes("size"),
        p9.geom_ribbon(p9.aes(ymin="random_low", ymax="random_high"), fill=GREY, alpha=0.18),
        p9.geom_hline(yintercept=report.target, color=INK, size=0.4, linetype="dashed"),
        p9.geom_line(p9.aes(y="tau", color="subset", linetype="subset"), lines, size=0.7),
        p9.geom_point(p9.aes(y="held_out_tau"), color=BLUE, size=1.6, stroke=0),
        p9.geom_point(p9.aes(y="held_out_tau"), chosen, color=INK, fill="none", size=4, stroke=0.6),
        p9.scale_color_manual([BLUE, BLUE, GREY], **kinds),
        p9.scale_linetype_manual(["solid", "dotted", "solid"], **kinds),
        across,
        title=f"How few {report.unit}s keep the ranking?",
        subtitle=report.finding,
        notes=[
            "In sample, the same methods choose and judge, which flatters the choice.",
            "The band holds the middle 90% of random subsets.",
            f"The ring marks the smallest size at which both blue lines reach the dashed target of {report.target:g}.",
        ],
        x=f"Number of {report.unit}s" + (" (log scale)" if total > 61 else ""),
        y="Kendall's tau-b with the full ranking",
    )
