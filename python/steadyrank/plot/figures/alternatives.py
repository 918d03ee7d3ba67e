"""Rankings side by side, under the alternatives to a choice or from two results: as heatmaps and bump charts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import plotnine as p9
import polars as pl

from steadyrank.base import SteadyrankError, counted, listed
from steadyrank.exchange import comparing
from steadyrank.exchange.comparing import Comparison
from steadyrank.exchange.result_file import as_result
from steadyrank.mcda.choices.choice_agreement import (
    AggregationAgreement,
    ChoiceAgreement,
    MissingAgreement,
    NormalizationAgreement,
    PoolingAgreement,
    WeightingAgreement,
)
from steadyrank.mcda.choices.sweep import normalization_label, score_name
from steadyrank.plot.axes import Axis, Highlight, method_axis, placed
from steadyrank.plot.canvas import Plot, figure, panel_width
from steadyrank.plot.declaring import Figure, figure_of, public
from steadyrank.plot.heatmap import both_ways, correlation_heatmap
from steadyrank.plot.layers import NO_GRID, segment_layer, text_layer
from steadyrank.plot.lettering import rule_text, shortened, tau_text, widest, wrapped
from steadyrank.plot.theme import FAINT, GREY, PALE, method_colours, on_paper
from steadyrank.ranking.agreement import TAU_GLOSS

_HEATMAP = """Kendall's tau-b between the rankings under each {noun}.

The rest of the recipe is held. The caption names any alternative that cannot run on these scores.

Returns
-------
plotnine.ggplot
    Its `data` has a row for each cell: the alternatives `a` and `b`, and `tau`.

Examples
--------
>>> import steadyrank as sr
>>> scores = {scores}
>>> sr.plot.{choice}_agreement(scores).data["tau"].max()
1.0
"""
_EFFECT = """Each method's rank under each {noun}.

Each line is a method, and the recipe's own choice is on the left. Unless some are highlighted, the leaders and the
methods that are first somewhere are in colour.

Returns
-------
plotnine.ggplot
    Its `data` has a row for each method and alternative: `method`, `choice` and `rank`.

Examples
--------
>>> import steadyrank as sr
>>> scores = {scores}
>>> figure = sr.plot.{choice}_effect(scores, highlight="knn")
>>> figure.data.filter("highlighted")["method"].unique().to_list()
['knn']
"""
_SPARE_ROWS = 5
"""The room for all the ranks that are worse than the number of methods shown."""


def _verdict(report: ChoiceAgreement) -> str:
    """The mean tau, and whether the first place holds."""
    first = "is the same in all" if report.top_is_unanimous else "changes"
    return f"The first place {first}. Mean tau is {tau_text(report.mean_tau)} {TAU_GLOSS}."


def _choice_axis(report: ChoiceAgreement, column: str, choices: Sequence[str]) -> Axis:
    """The alternatives, with the poolings under the names of their scores."""
    names = map(score_name if isinstance(report, PoolingAgreement) else rule_text, choices)
    return Axis(column, choices, texts=[name if on_paper() else wrapped(name, 0.75) for name in names])


def _not_run(report: ChoiceAgreement) -> str:
    """A sentence on the alternatives that are absent, if any are."""
    names = [f"“{name}”" for name in report.dropped["name"]]
    return f"Left out, as it cannot run here: {listed(names)}." if names else ""


def _heatmap(report: ChoiceAgreement) -> Plot:
    own = pl.DataFrame({"a": report.labels, "b": report.labels, "tau": report.tau_matrix.diagonal()}).fill_nan(None)
    return correlation_heatmap(
        both_ways(report.pairs, own),
        _choice_axis(report, "a", report.labels).with_pitch(0.42),
        "tau",
        title=report.about.title,
        subtitle=_verdict(report),
        notes=["The rest of the recipe is held.", _not_run(report)],
    )


def _effect(report: ChoiceAgreement, highlight: Highlight, top: int | None) -> Plot:
    own = getattr(report.recipe, report.choice)
    own = own if isinstance(own, str) else "stated"
    if report.choice == "normalization" and own not in report.labels:
        own = normalization_label(report.study, own)
    choices = _choice_axis(report, "choice", sorted(report.labels, key=lambda label: label != own))
    first = report.ranks.filter(choice=choices.names[0])
    order = first.sort("rank", "method", nulls_last=True)["method"]
    methods = method_axis(report, order, highlight, top, winners=report.consensus.filter(min_rank=1)["method"])
    return _bump_chart(
        report.ranks,
        order.to_list(),
        methods,
        choices,
        title=f"Does the {report.noun} change the ranking?",
        subtitle=_verdict(report),
        notes=["The recipe's own choice is on the left." if own in report.labels else "", _not_run(report)],
    )


def _figures(kind: type[ChoiceAgreement], scores: str = "sr.example()") -> tuple[Figure, Figure]:
    """The heatmap and the bump chart of one choice. `scores` is what their examples draw."""
    words = {"choice": kind.choice, "noun": kind.noun, "scores": scores}
    return (
        figure_of(_heatmap, kind, f"{kind.choice}_agreement", _HEATMAP.format(**words)),
        figure_of(_effect, kind, f"{kind.choice}_effect", _EFFECT.format(**words)),
    )


aggregation_agreement, aggregation_effect = _figures(AggregationAgreement)
normalization_agreement, normalization_effect = _figures(NormalizationAgreement)
weighting_agreement, weighting_effect = _figures(WeightingAgreement)
pooling_agreement, pooling_effect = _figures(PoolingAgreement)
missing_agreement, missing_effect = _figures(
    MissingAgreement, 'sr.example().to_table().remove(method="knn", dataset="iris")'
)


@public(Comparison)
def compare(
    a: Any, b: Any = None, *, highlight: Highlight = None, top: int | None = None, paper: bool = False, **options: Any
) -> Plot:
    """Each shared method's rank in two results.

    Ranks are counted among the methods that both results rank, so a method that only one has moves no other.

    Parameters
    ----------
    a
        The report of `compare`; or the first side, as a result, its file, or scores.
    b
        The second side: a result, its file, scores, or published ranks. Left out if `a` is a comparison.
    **options
        `polarity`, `rename` and the settings of `rank`, as for `compare`. They need both sides.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each method and side: `method`, `result` and `rank`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> run = sr.rank(sr.example())
    >>> figure = sr.plot.compare(run, {"knn": 1, "boosting": 2, "lda": 3})
    >>> figure.data["method"].unique().sort().to_list()
    ['boosting', 'knn', 'lda']
    """
    report = as_result(a) if b is None else comparing.compare(a, b, **options)
    if not isinstance(report, Comparison) or (b is None and options):
        raise SteadyrankError("Give the two results to compare, or a finished comparison with no further options.")
    moves = report.moves.drop_nulls("moved").select("method", a="among_shared_a", b="among_shared_b")
    if moves.is_empty():
        raise SteadyrankError("The two results share no ranked method, so there is nothing to draw.")
    order, winners = moves.sort("a", "b", "method")["method"], moves.filter(pl.col("b") == 1)["method"]
    tau, alone = tau_text(report.tau), len(report.moves) - len(moves)
    return _bump_chart(
        moves.unpivot(index="method", variable_name="result", value_name="rank"),
        report.moves.drop_nulls("rank_a").sort("rank_a", "method")["method"].to_list(),
        method_axis(report, order, highlight, top, winners=winners),
        Axis("result", ["a", "b"], texts=shortened(report.names or ["a", "b"])),
        title="Who moved?",
        subtitle=f"Tau {tau} over the {counted(len(moves), 'method')} that both results rank.",
        notes=[f"Ranks leave out {counted(alone, 'method')} that only one result has." if alone else ""],
    )


def _bump_chart(
    ranks: pl.DataFrame, best_first: list[str], methods: Axis, rankings: Axis, notes: Iterable[str], **heading: Any
) -> Plot:
    """The chart of a table with `method`, `rank` and the column of `rankings`. A line starts at its method's name."""
    rankings = rankings.with_pitch(max(min(widest(rankings.labels) + 0.12, 1.0), 0.6, 2.8 / len(rankings)))
    data = placed(ranks, row=methods, x=rankings)
    rows, last = len(methods), data.select(pl.col("rank").max()).item() or 1
    tie = (pl.int_range(pl.len()) - (pl.len() - 1) / 2) * (0.6 / pl.len()).clip(upper_bound=0.25)
    data = data.with_columns(y=_height(pl.col("rank"), rows, last) + tie.over("x", "rank"))
    colours = method_colours(best_first, methods.names, data.filter(rank=1)["method"], methods.highlighted)
    colours = {name: colours[name] for name in methods.highlighted or colours}
    drawn = data.drop_nulls("rank").with_columns(
        colour=pl.col("method").replace_strict(colours, default=FAINT, return_dtype=pl.String)
    )
    drawn = drawn.sort(pl.col("colour") != FAINT, -pl.col("row"), "x")
    beside = 0.18 * len(rankings) / (panel_width(rankings.inches + 0.3, methods) - 0.3)
    ticks = _ticks(rows, last).with_columns(x=len(rankings) + beside, text=pl.col("rank").cast(pl.String))
    depth = max(rows, ticks.select(pl.col("y").max()).item())
    coloured = "" if methods.highlighted else "The leaders, and those that are first somewhere, are in colour."
    squeezed = f"Ranks past {rows} are drawn closer together." if last > rows + _SPARE_ROWS else ""
    return figure(
        data,
        p9.aes("x", "y"),
        segment_layer(ticks.with_columns(x=1, xend=len(rankings), yend="y"), color=PALE, size=0.4),
        p9.geom_segment(p9.aes(xend="xend", yend="yend", color="colour"), _links(drawn), size=0.8, lineend="round"),
        p9.geom_point(p9.aes(color="colour"), drawn, size=min(2.4, 12 * methods.step), stroke=0),
        p9.scale_color_identity(),
        text_layer({"x": ticks["x"][0], "y": [0.0, *ticks["y"]], "text": ["Rank", *ticks["text"]]}, color=GREY),
        NO_GRID,
        notes=["Each line is a method.", coloured, *notes, squeezed],
        x=rankings.reaching(len(rankings) + 2 * beside),
        y=replace(methods, framed=False).reaching(-0.5, depth + 0.5),
        **heading,
    )


def _height(rank: pl.Expr, rows: int, last: int) -> pl.Expr:
    if last <= rows + _SPARE_ROWS:
        return rank.cast(pl.Float64)
    return pl.when(rank <= rows).then(rank).otherwise(rows + _SPARE_ROWS * (rank - rows) / (last - rows))


def _ticks(rows: int, last: int) -> pl.DataFrame:
    if last <= rows + _SPARE_ROWS:
        ranks = list(range(1, max(rows, last) + 1))
    else:
        ranks = [*range(1, rows + 1), (rows + last) // 2, last]
    return pl.DataFrame({"rank": ranks}).with_columns(y=_height(pl.col("rank"), rows, last))


def _links(drawn: pl.DataFrame) -> pl.DataFrame:
    """From each point back to the one before it, or to the name. A ranking that lacks the method breaks its line."""
    x, y = (pl.col(name).shift().over("method") for name in "xy")
    start = pl.col("x") == 1
    links = drawn.with_columns(
        xend=pl.when(start).then(0.55).otherwise(x), yend=pl.when(start).then("row").otherwise(y)
    )
    return links.filter(pl.col("x") - pl.col("xend") <= 1)
