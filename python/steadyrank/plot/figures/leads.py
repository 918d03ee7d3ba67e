"""How far the leading methods are ahead: of each other, and of the control."""

from typing import Any

import plotnine as p9
import polars as pl

from steadyrank.base import listed
from steadyrank.mcda.leader.bootstrap import Bootstrap, replicate_unit
from steadyrank.mcda.leader.control_check import ControlCheck
from steadyrank.mcda.leader.pairwise_superiority import PairwiseSuperiority
from steadyrank.plot.axes import Highlight, method_axis, placed
from steadyrank.plot.canvas import Plot, panel_width
from steadyrank.plot.declaring import figure_of
from steadyrank.plot.forest import forest
from steadyrank.plot.heatmap import diverging, heatmap
from steadyrank.plot.layers import percent, rank_scale, text_layer, whole_percent
from steadyrank.plot.lettering import shortened
from steadyrank.plot.theme import BLUE, FAINT, GREY, INK, ORANGE
from steadyrank.ranking import grid

_STANDINGS = {"could be first": BLUE, "is not first": GREY, "no interval": FAINT}
_MOST_EVEN_RANKS = 200
"""On an even axis of more ranks, the leaders would all lie on one spot."""


def _scope(report: Bootstrap) -> str:
    where = "Other datasets like these"
    if report.over == "replicates":
        where = f"These datasets, with new {replicate_unit(report)}"
    return f"{where}; {report.draws:,} draws."


@figure_of
def bootstrap(report: Bootstrap, highlight: Highlight, top: int | None) -> Plot:
    """Each method's rank with its interval, and the share of the draws in which it is first.

    A point is the rank, and a bar holds the ranks that the evidence allows. Methods that could be first are blue.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each method: `method`, `rank`, `rank_low`, `rank_high` and `p_first`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.bootstrap(sr.example(), draws=200, top=3)
    >>> figure.data["rank"].to_list()
    [1, 2, 3]
    """
    table = report.intervals.drop_nulls("rank")
    rows = method_axis(report, table.sort("rank", "method")["method"], highlight, top)
    (open_, closed, unknown), could = map(pl.lit, _STANDINGS), pl.col("method").is_in(report.could_be_first or [])
    look = pl.when(could).then(open_).when(pl.col("rank_low").is_not_null()).then(closed).otherwise(unknown)
    data = placed(table, y=rows).with_columns(standing=look, look=look)
    last = data.select(pl.max_horizontal("rank", "rank_high").max()).item()
    bars, shares = data.drop_nulls("rank_low"), data.drop_nulls("p_first")
    logged = last > _MOST_EVEN_RANKS
    share = 0.5 / max(panel_width(3.7, rows) - 0.5, 0.7)
    room = (last ** (1 + share) - last if logged else share * last) if len(shares) else 0.0
    powers = [10**power for power in range(len(str(last)))]
    parents = report.parents.drop_nulls().head(5)
    together = zip(shortened(parents["method"].to_list()), map(percent, parents["p_first"]), strict=True)
    layers: list[Any] = [
        p9.scale_x_log10(
            limits=(0.85, 1.05 * last + room), breaks=powers, labels=[f"{x:,}" for x in powers], expand=(0, 0)
        )
        if logged
        else rank_scale(last, panel_width(3.6, rows), room),
        p9.theme(panel_grid_major_y=p9.element_blank()),
    ]
    if len(shares):
        # No draw may put first a method that could be; its share is then under 1%, and not none.
        column = {
            "x": last + room + 0.3,
            "y": [0, *shares["y"]],
            "text": ["First in", *map(percent, shares.select(pl.col("p_first").clip(could * 1e-3)).to_series())],
        }
        layers.append(text_layer(column, ha="right"))
    return forest(
        data,
        rows.reaching(-0.5),
        "rank",
        ("rank_low", "rank_high"),
        *layers,
        key=f"At the {100 * report.level:g}% level",
        kinds=_STANDINGS,
        origin=None,
        title="How sure is each rank?",
        subtitle=_scope(report) if len(bars) else "There is too little to resample.",
        notes=[
            "A point is the rank; a bar holds the ranks that the evidence allows.",
            "On the right is the share of the draws in which the method is first." if len(shares) else "",
            f"With variants counted together: {', '.join(map(' '.join, together))}." if len(parents) else "",
        ],
        x="Rank (log scale)" if logged else "Rank",
    )


@figure_of
def pairwise_superiority(report: PairwiseSuperiority, highlight: Highlight, top: int | None) -> Plot:
    """The share of datasets that each row wins against each column, less the share that it loses.

    Blue is a lead for the row, and a frame marks a row that the verdict puts ahead of the column. Numbers are the
    percentage of datasets won, less that lost. With one dataset of items, they are the paired differences instead.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each cell: `method`, `rival`, `won`, `lead`, `decided` and `n_datasets`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.pairwise_superiority(sr.example(), metric="accuracy", top=4)
    >>> len(figure.data)
    16
    """
    rows = method_axis(report, report.methods["method"], highlight, top)
    pairs = report.pairs.filter(pl.col("a").is_in(rows.names), pl.col("b").is_in(rows.names))
    by_item = "effect" in pairs and report.pairs["n_datasets"].max() == 1 and pairs["effect"].abs().le(1).all()
    # A difference is negative for the method that ranks higher where lower is better.
    lead = pl.col("effect") * pl.col("effect").sum().sign() if by_item else pl.col("won") - pl.col("lost")
    sides = pl.concat(
        pairs.select("decided", "n_datasets", method=a, rival=b, won=won, lead=sign * lead)
        for a, b, won, sign in (("a", "b", "won", 1), ("b", "a", "lost", -1))
    )
    table = pl.DataFrame(grid(method=rows.names, rival=rows.names)).join(sides, on=["method", "rival"], how="left")
    strangers = pl.col("lead").is_null() & (pl.col("method") != pl.col("rival"))
    few = pl.col("n_datasets") < pl.col("n_datasets").max().clip(upper_bound=3)
    mark = pl.when(strangers).then(pl.lit("undefined")).when(few).then(pl.lit("partly measured"))
    data = placed(table, x=rows.for_column("rival"), y=rows).with_columns(mark=mark)
    # Before release 0.3.0, a pair was decided for whichever of the two had the better record.
    decided = data.filter("decided", pl.col("y") < pl.col("x") if "over" in report.options else pl.col("lead") > 0)
    ranked = not report.methods["rank"].has_nulls()
    return heatmap(
        data,
        rows.for_column("rival"),
        rows,
        "lead",
        diverging("Lead of\nthe row" if by_item else "Won\nminus lost", in_percent=True),
        p9.geom_tile(data=decided, width=0.88, height=0.88, fill="none", color=INK, size=0.5),
        text=whole_percent("lead"),
        title="Who beats whom?" if by_item else "Who beats whom, dataset by dataset?",
        subtitle="The lead of the row's mean over the column's, in hundredths, on shared items."
        if by_item
        else "Blue: the row wins more datasets than it loses against the column.",
        numbers="" if by_item else "Number and colour are the percentage of datasets won, less that lost.",
        shows="The paired difference between each two methods." if by_item else "",
        notes=[
            "A frame marks a row whose score is ahead of the column's beyond chance." if len(decided) else "",
            "Methods are in order of rank, so red above the diagonal is a majority against the ranking."
            if ranked and not by_item
            else "",
            "A dot marks two methods that never meet." if "undefined" in data["mark"] else "",
            "A triangle marks two that meet on only one or two datasets." if "partly measured" in data["mark"] else "",
        ],
    )


@figure_of
def control_check(report: ControlCheck, highlight: Highlight, top: int | None) -> Plot:
    """Each method's score minus the random control's, with the costs left out.

    Methods that do no better than the control are orange, and the controls grey.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each method and control: `method`, `lead` and `beats_control`.

    Examples
    --------
    >>> import polars as pl
    >>> import steadyrank as sr
    >>> controls = pl.DataFrame({"method": ["naive_bayes"], "control": ["random"]})
    >>> scores = sr.example().describe(methods=controls)
    >>> figure = sr.plot.control_check(scores)
    >>> figure.labels.subtitle
    'The control is naive_bayes.'
    """
    verdict = (
        pl.when("beats_control")
        .then(pl.lit("better"))
        .when(pl.col("method").is_in(report.held_back or []))
        .then(pl.lit("held back by failures"))
        .otherwise(pl.lit("no better"))
    )
    controls = report.controls.select("method", "lead", verdict=pl.lit("a control"))
    data = pl.concat([report.methods.with_columns(verdict=verdict), controls], how="diagonal").drop_nulls("lead")
    order = data.sort(-pl.col("lead"), "method")["method"]
    rows = method_axis(report, order, highlight, top, winners=controls["method"])
    notes = []
    if report.no_result:
        notes.append(f"{listed(shortened(report.no_result), 5)} produced no result.")
    if report.unsolved_datasets:
        notes.append(f"No method beats it on {listed(shortened(report.unsolved_datasets), 5)}.")
    return forest(
        placed(data, y=rows).with_columns(look="verdict"),
        rows,
        "lead",
        None,
        key="Against\nthe control",
        kinds={"better": BLUE, "no better": ORANGE, "held back by failures": INK, "a control": GREY},
        title="Do the methods beat the random control?",
        subtitle=f"The control is {listed(shortened(report.control))}.",
        notes=[*notes, *report.notes],
        x=f"{report.score_label or 'Score'} minus the control's",
    )
