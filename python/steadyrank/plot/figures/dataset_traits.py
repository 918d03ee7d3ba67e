"""A row for each dataset: how far it tells methods apart, how hard it is, and how noisy."""

from typing import Any

import plotnine as p9
import polars as pl

from steadyrank.base import correlation, counted, listed, p_value
from steadyrank.mcda.datasets.dataset_discrimination import DatasetDiscrimination
from steadyrank.mcda.datasets.difficulty_concordance import DifficultyConcordance
from steadyrank.mcda.datasets.noise_ceiling import NoiseCeiling
from steadyrank.plot.axes import first_of, placed, spread_over
from steadyrank.plot.canvas import Plot, figure
from steadyrank.plot.declaring import figure_of
from steadyrank.plot.forest import forest
from steadyrank.plot.layers import few_breaks, plain, segment_layer, share_bars
from steadyrank.plot.lettering import shortened, tau_text
from steadyrank.plot.theme import BLUE, CATEGORIES, FAINT, GREY
from steadyrank.stats.anova import COMPONENTS

_MEASURES = {"spread_log": "Spread", "mean_metric_tau": "Tau between metrics", "kendall_w": "Kendall's W"}
_RESTS = ("most methods", "under half")
_SHAPES = "osD^vP<>"
_SIDES = {"self_tau": "itself", "others_tau": "the others"}


@figure_of
def dataset_discrimination(report: DatasetDiscrimination) -> Plot:
    """Each dataset's spread of the methods, and how well its metrics agree on their order.

    The datasets that separate the methods most are at the top. Kendall's W is grey where it rests on under half of
    the methods.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each dataset and panel: `dataset`, `measure` and `value`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.dataset_discrimination(sr.example())
    >>> figure.data["measure"].unique().sort().to_list()
    ['kendall_w', 'mean_metric_tau', 'spread_log']
    """
    table = report.datasets.sort(-pl.col("spread_log").round(9), "dataset", nulls_last=True)
    rows = spread_over("dataset", table["dataset"], "datasets").with_pitch(0.2)
    measures = {column: title for column, title in _MEASURES.items() if table[column].count() or column == "spread_log"}
    data = (
        placed(table, y=rows)
        .unpivot(list(measures), index=["dataset", "y", "block_methods", "n_methods"], variable_name="measure")
        .with_columns(
            panel=pl.col("measure").replace_strict(measures, return_dtype=pl.Enum(list(measures.values()))),
            thin=(pl.col("measure") == "kendall_w") & (2 * pl.col("block_methods") < pl.col("n_methods")),
        )
    )
    drawn = data.drop_nulls("value")
    ends = data.select("panel", value=pl.when(pl.col("measure") == "spread_log").then(0.0).otherwise(1.0)).unique()
    return forest(
        data.with_columns(look=pl.when("thin").then(pl.lit(_RESTS[1])).otherwise(pl.lit(_RESTS[0]))),
        rows,
        "value",
        None,
        p9.geom_blank(p9.aes("value", "y"), ends.with_columns(y=1), inherit_aes=False),
        p9.scale_x_continuous(breaks=few_breaks, labels=plain),
        key="It rests on",
        kinds=dict(zip(_RESTS, (BLUE, GREY), strict=True)) if drawn["thin"].any() else None,
        title="Which datasets tell the methods apart?",
        subtitle="Those at the top separate them most.",
        notes=[
            "Spread is the standard deviation of the methods' scaled values, with ratio-scale metrics logged.",
            "Tau and W say whether the metrics order the methods alike." if len(measures) > 1 else "",
            "A value that is undefined has no point." if len(drawn) < len(data) else "",
        ],
        x="",
        panels=len(measures),
        width=max(3.0, 1.6 * len(measures)),
        height=rows.inches + 0.2,
        least=0.7 * len(measures),
    )


@figure_of
def difficulty_concordance(report: DifficultyConcordance) -> Plot:
    """Each family's score on each dataset, easiest dataset first. Families that agree move together.

    Of more than eight families, the eight largest are shown.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each family and dataset: `family`, `dataset`, `score` and `n_methods`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> families = {"trees": ["boosting", "random_forest"], "linear": ["lda", "logistic"]}
    >>> figure = sr.plot.difficulty_concordance(sr.example(), families=families, draws=99)
    >>> figure.data["family"].unique().sort().to_list()
    ['linear', 'trees']
    """
    profiles = report.profiles.drop_nulls("score")
    sizes = profiles.group_by("family").agg(pl.col("n_methods").max()).sort(-pl.col("n_methods"), "family")
    families = first_of("family", sizes["family"], "largest families", len(CATEGORIES))
    profiles = profiles.filter(pl.col("family").is_in(families.names))
    ease = profiles.group_by("dataset").agg(pl.col("score").mean().round(9)).sort(-pl.col("score"), "dataset")
    rows = spread_over("dataset", ease["dataset"], "datasets").with_pitch(0.2)
    data = placed(profiles, y=rows)
    return figure(
        data,
        p9.aes("score", "y"),
        *_joined(data, "score", "family", dict(zip(families.names, families.labels, strict=True)), "Family"),
        y=rows,
        title="Do the families find the same datasets hard?",
        subtitle=_correlation(report),
        notes=["Datasets are in order of their mean over the families, easiest first.", families.note],
        x="Mean rescaled value of the family's methods",
    )


def _joined(points: pl.DataFrame, value: str, kind: str, labels: dict[str, str], name: str) -> list[Any]:
    """In each row a point for each `kind`, on a line from the lowest `value` to the highest."""
    ends = points.group_by("y", maintain_order=True).agg(x=pl.min(value), xend=pl.max(value)).with_columns(yend="y")
    key: dict[str, Any] = {"name": name, "limits": list(labels), "labels": list(labels.values())}
    return [
        segment_layer(ends, color=FAINT, size=0.8),
        p9.geom_point(p9.aes(value, color=kind, shape=kind), points, size=2.2, stroke=0, alpha=0.9),
        p9.scale_color_manual(list(CATEGORIES), **key),
        p9.scale_shape_manual(list(_SHAPES), **key),
    ]


def _correlation(report: DifficultyConcordance) -> str:
    pairs = report.pairs.drop_nulls("rho")
    if pairs.is_empty():
        return "No two families share enough datasets for a correlation."
    if len(pairs) > 1:
        span = f"from {correlation(min(pairs['rho']))} to {correlation(max(pairs['rho']))}"
        return f"Mean Spearman rho {tau_text(report.mean_rho)} over {len(pairs)} pairs of families ({span})."
    pair = pairs.row(0, named=True)
    test = "" if pair["p_value"] is None else f" ({p_value(pair['p_value'])})"
    return f"Spearman rho {correlation(pair['rho'])} over {counted(pair['n_datasets'], 'dataset')}{test}."


@figure_of
def noise_ceiling(report: NoiseCeiling) -> Plot:
    """How well half of a dataset's replicates agree with its other half, and with the other datasets.

    The line between a dataset's two points is the disagreement that noise does not account for.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each dataset: `dataset`, `self_tau` and `others_tau`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.noise_ceiling(sr.example(), splits=10)
    >>> len(figure.data)
    16
    """
    rows = spread_over("dataset", report.datasets["dataset"], "datasets")
    data = placed(report.datasets, y=rows)
    points = data.unpivot(list(_SIDES), index="y", variable_name="side", value_name="tau")
    return figure(
        data,
        p9.aes(y="y"),
        *_joined(points, "tau", "side", _SIDES, "Agreement with"),
        p9.expand_limits(x=[0, 1]),
        y=rows,
        title="Is the disagreement between datasets real?",
        subtitle=report.finding,
        notes=["Noise keeps a dataset from agreeing fully with itself. The line is what noise does not account for."],
        x="Mean Kendall's tau-b between halves of the replicates",
    )


@figure_of
def noise_components(report: NoiseCeiling) -> Plot:
    """The shares of each metric's variance that come from method, dataset, their interaction and noise.

    The interaction is disagreement between datasets that more runs would not remove. Noise is that of a single run.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each metric and source of variance: `metric`, `component` and `share`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.noise_components(sr.example(), splits=10)
    >>> figure.data["component"].unique().sort().to_list()
    ['dataset', 'method', 'method x dataset', 'noise']
    """
    table = report.components
    rows = first_of("metric", table["metric"], "first metrics").with_pitch(0.35)
    data = placed(table.drop_nulls("share"), y=rows)
    logged = table.filter(scale="log")["metric"].unique(maintain_order=True)
    colours = dict(zip(COMPONENTS, (CATEGORIES[2], CATEGORIES[4], CATEGORIES[1], FAINT), strict=True))
    return figure(
        data,
        p9.aes(),
        *share_bars(data, "component", colours, "Source", rows),
        title="Where does each metric's variance come from?",
        subtitle="Method x dataset is disagreement between datasets that more runs would not remove.",
        notes=[
            "Noise is the variance of a single run.",
            f"In logarithms: {listed(shortened(logged.to_list()))}." if len(logged) else "",
            "An empty row could not be split." if table["share"].has_nulls() else "",
        ],
        x="Share of the variance",
        y=rows,
    )
