"""The summary table as a figure: ranks, scores, costs and a disc for each metric."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Unpack

import plotnine as p9
import polars as pl

from steadyrank.base import SteadyrankError
from steadyrank.base.words import counted, number_text
from steadyrank.exchange.result_file import as_result
from steadyrank.mcda.audit import Audit
from steadyrank.mcda.choices.choice_agreement import AggregationAgreement, ChoiceAgreement, NormalizationAgreement
from steadyrank.plot.axes import Axis, Highlight, first_of, method_axis, placed
from steadyrank.plot.canvas import Plot, figure
from steadyrank.plot.declaring import public, report_of
from steadyrank.plot.layers import NO_GRID, decimals, marks, percent, text_layer
from steadyrank.plot.lettering import metric_headings, shortened, widest, wrapped
from steadyrank.plot.theme import BLUE, CATEGORIES, FAINT, GREY, INK, LABEL_SIZE, SMALL_SIZE, on_paper
from steadyrank.ranking import Polarity, Report, Run, Scores, Settings, Study
from steadyrank.ranking.measured import PARTIAL, PARTIAL_MEANING
from steadyrank.ranking.refusals import SeparateGroupsError
from steadyrank.ranking.run import runs_of

_MOST_METRICS, _MOST_COSTS = 40, 4


@dataclass
class _Columns:
    """The columns so far, from left to right; x is in inches."""

    rows: Axis
    x: float = 0.08
    layers: list[Any] = field(default_factory=list)
    heads: list[tuple[float, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add_texts(self, head: str, y: Iterable[int], texts: Iterable[str]) -> None:
        column = pl.DataFrame({"y": list(y), "text": list(texts)}, {"y": pl.Int64, "text": pl.String})
        self.add(head, widest(column["text"], SMALL_SIZE))
        self.layers.append(text_layer(column.with_columns(x=self.heads[-1][0])))

    def add(self, head: str, width: float, *layers: Any) -> None:
        """On paper the heads stand upright, so that a column is only as wide as what it holds."""
        width = max(width, 0.12 * len(head.split("\n")) if on_paper() else widest([head]))
        self.layers += layers
        self.heads.append((self.x + width / 2, head))
        self.x += width + (0.05 if on_paper() else 0.12)


@public(Run)
def funky_heatmap(
    scores: Scores,
    polarity: Polarity = None,
    *,
    show_normalization_consensus: bool = False,
    highlight: Highlight = None,
    top: int | None = None,
    paper: bool = False,
    **options: Unpack[Settings],
) -> Plot:
    """The methods in rank order, with their scores and every metric.

    A disc grows with the method's win rate or rescaled value on a metric, and is darker the higher the method stands in
    that column. A result that is fitted, failed or was not run has a sign in place of its disc. Provisional methods
    follow the others with no rank, and the costs beside the score are given in their own units. Groups of methods that
    never meet are each ranked by themselves. The ranks that other aggregations give are shown too, except on
    paper, or for a result file that lacks them.

    Parameters
    ----------
    scores
        A run, an audit, any other report, a result file, or anything that `rank` takes.
    show_normalization_consensus
        Add the ranks that other normalizations give.
    **options
        The settings of `rank`. With any of them the methods are ranked again.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each method and metric: `method`, `metric`, `normalized` and `mark`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.funky_heatmap(sr.example(), show_normalization_consensus=True, top=3)
    >>> figure.data["metric"].unique().sort().to_list()
    ['accuracy', 'auroc', 'log_loss']
    """
    result = as_result(scores)
    runs = _runs(result or scores, polarity, options)
    run, everyone = runs[0], _stacked((_ranking(run) for run in runs), "method")
    listing = everyone.filter(pl.col("rank").is_not_null() | pl.col("provisional"))
    after_the_leaders = listing.filter(pl.col("provisional") | (pl.col("rank") == 1))["method"]
    rows = method_axis(run, listing["method"], highlight, top, winners=after_the_leaders).with_pitch(0.25)
    columns = _Columns(rows)
    if len(runs) > 1:
        _add_groups(columns, listing)
    _add_scores(columns, listing, run.score.label)
    _add_costs(columns, runs)
    if len(runs) == 1:
        source = result if isinstance(result, Audit) and result.run is run else run
        if not paper and (not source.stored or getattr(source, "aggregation_agreement", None)):
            _add_other_ranks(columns, AggregationAgreement, source, listing)
        if show_normalization_consensus:
            _add_other_ranks(columns, NormalizationAgreement, source, listing)
    metrics = _metrics(_stacked((run.metrics for run in runs), "metric"), columns)
    matrices = (pl.concat([run.matrix, run.provisional_matrix]) for run in runs)
    data = _cells(_stacked(matrices, "method", "metric"), metrics, rows)
    heads = pl.DataFrame(columns.heads, ["x", "text"], orient="row").with_columns(y=0.3)
    titles, right, above = _titles(heads, metrics.select("x", "text", y=0.3))
    stripes = pl.DataFrame({"y": range(1, len(rows) + 1, 2), "end": metrics["x"][-1] + 0.6 * rows.step})
    stripe = p9.aes(xmin=0.04, xmax="end", ymin="y - 0.5", ymax="y + 0.5")
    unranked = len(everyone) - len(listing)
    disc = "Win rate" if run.score.win_rate else "Rescaled"
    meaning = "the win rate on a metric" if run.score.win_rate else "a metric's rescaled value (1 is best)"
    return figure(
        data,
        p9.aes("x", "y"),
        p9.geom_rect(stripe, stripes, inherit_aes=False, fill="#F3F3F3"),
        *columns.layers,
        *_discs(data, rows, disc),
        *marks(data, size=min(2.2, 12 * rows.step), corner=(0.42 * rows.step, -0.3)),
        *titles,
        p9.scale_x_continuous(limits=(0, right), expand=(0, 0), breaks=[]),
        NO_GRID,
        title="The ranking, and what it rests on",
        notes=[
            f"A disc grows with {meaning}, and the better methods in each column are darker.",
            *columns.notes,
            f"Not shown: {counted(unranked, 'method')} with no rank." if unranked else "",
        ],
        x=None,
        y=rows.reaching(0.5 - above / rows.step),
        width=right,
        least=right,
    )


def _titles(heads: pl.DataFrame, metrics: pl.DataFrame) -> tuple[list[Any], float, float]:
    """The layers of the heads of the columns and of the metrics, the inches across, and those above the rows."""
    if on_paper():
        both = pl.concat([heads, metrics])
        layer = text_layer(both, angle=90, va="bottom")
        return [layer], metrics["x"][-1] + 0.1, widest(both["text"], SMALL_SIZE) + 0.1
    slant, shifted = math.sqrt(0.5), metrics.with_columns(pl.col("x") - 0.04)
    right = max(x + max(slant * widest([text]) + 0.08, 0.2) for x, text in metrics["x", "text"].rows())
    layers = [
        text_layer(heads, LABEL_SIZE, va="bottom"),
        text_layer(shifted, LABEL_SIZE, angle=45, ha="left", va="bottom"),
    ]
    return layers, right, max(0.36, slant * widest(metrics["text"]) + 0.17)


def _runs(scores: Scores, polarity: Polarity, options: Settings) -> list[Run]:
    """The one run, or that of each group if the methods fall into groups that never meet."""
    if isinstance(scores, Audit) and polarity is None and not options:
        return scores.runs
    try:
        return [report_of(Run, scores, polarity, options)]
    except SeparateGroupsError:
        return runs_of(Study.of(scores, polarity, **options))


def _ranking(run: Run) -> pl.DataFrame:
    """A result of release 0.1.0 has no provisional methods."""
    return run.ranking.with_columns(provisional=pl.coalesce(pl.col("^provisional$"), False))


def _stacked(tables: Iterable[pl.DataFrame], *key: str) -> pl.DataFrame:
    """A table of each run as one, with the number of the `run`. What several runs hold is taken from the first."""
    numbered = [table.with_columns(run=number) for number, table in enumerate(tables, 1)]
    return pl.concat(numbered, how="diagonal").unique(key, keep="first", maintain_order=True)


def _add_groups(columns: _Columns, ranking: pl.DataFrame) -> None:
    starts = placed(ranking, y=columns.rows).unique("run", keep="first", maintain_order=True)
    columns.add_texts("Group", starts["y"], starts["run"].cast(pl.String))
    columns.layers.append(p9.geom_hline(yintercept=(starts["y"][1:] - 0.5).to_list(), size=0.4))
    columns.notes.append("The groups never meet, so each is ranked by itself and they cannot be compared.")


def _add_scores(columns: _Columns, ranking: pl.DataFrame, name: str) -> None:
    shown, score = placed(ranking, y=columns.rows), pl.col("score")
    columns.add_texts("Rank", shown["y"], shown["rank"].cast(pl.String).fill_null("provisional"))
    if shown["rank"].has_nulls():
        columns.notes.append("A provisional method has too few results for a rank.")
    low, high = ranking.drop_nulls("rank").select(low=score.min().clip(upper_bound=0), high=score.max()).row(0)
    longest = 0.3 if on_paper() else 0.8
    # A provisional score may rest on a single result, so it gets no bar to be compared with the others'.
    length = pl.when(pl.col("rank").is_not_null()).then(longest * (score - low) / (high - low or 1)).otherwise(0)
    scored = shown.drop_nulls("score").with_columns(start=columns.x, end=columns.x + length)
    text = decimals("score", 0 if high >= 100 else 3)
    text = pl.when(pl.col("rank").is_null()).then(pl.format("({})", text)).otherwise(text)
    numbers = scored.with_columns(x=pl.col("end") + 0.04, text=text)
    bar = p9.aes(xmin="start", xmax="end", ymin="y - 0.3", ymax="y + 0.3")
    bars = p9.geom_rect(bar, scored.drop_nulls("rank"), inherit_aes=False, fill="#5B6B7A")
    columns.add(
        wrapped(name, 1.1), longest + 0.04 + widest(numbers["text"], SMALL_SIZE), bars, text_layer(numbers, ha="left")
    )
    if (ranking["coverage"] < 1).any():
        columns.add_texts("Results\nmeasured", shown["y"], map(percent, shown["coverage"]))


def _add_costs(columns: _Columns, runs: list[Run]) -> None:
    measured = _stacked((run.measured for run in runs), "method", "metric")
    beside, marked = measured.filter(~pl.col("scored")).drop_nulls("value"), False
    for metric in beside["metric"].unique(maintain_order=True).head(_MOST_COSTS):
        shown = placed(beside.filter(metric=metric), y=columns.rows)
        lacking = shown["method"].is_in([method for run in runs for method in run.partial_methods(metric)])
        texts = [
            number_text(x, 3) + (PARTIAL if lacks else "") for x, lacks in zip(shown["value"], lacking, strict=True)
        ]
        head, marked = [*metric_headings(runs[0].study, [metric], 18), "(not scored)"], marked or any(lacking)
        if texts:
            columns.add_texts("\n".join(head), shown["y"], texts)
    if marked:
        columns.notes.append(f"{PARTIAL} {PARTIAL_MEANING}")


def _add_other_ranks(columns: _Columns, kind: type[ChoiceAgreement], source: Report, ranking: pl.DataFrame) -> None:
    """Each rank is written out: a bar or a range would be read as a confidence interval."""
    choice = kind.choice
    try:
        ranks = report_of(kind, source, None, {}).ranks.drop_nulls("rank")
    except SteadyrankError as error:
        columns.notes.append(f"There are no ranks under other {choice}s. {error}")
        return
    shown = placed(ranking.drop_nulls("rank").select("method", own="rank").join(ranks, "method"), y=columns.rows)
    others = pl.col("rank").filter(pl.col("rank") != pl.col("own")).unique().sort().cast(pl.String)
    texts = shown.group_by("y", maintain_order=True).agg(text=others.str.join(", ").replace("", "same"))
    columns.add_texts(f"Rank under other\n{choice}s", texts["y"], texts["text"])
    columns.notes.append("Ranks under other rules come from the same results, and are no margin of error.")


def _metrics(scored: pl.DataFrame, columns: _Columns) -> pl.DataFrame:
    """The metrics shown, group by group, with their places and labels."""
    heaviest = scored.sort(-pl.col("weight").round(9), "metric")["metric"]
    chosen = first_of("metric", heaviest, "metrics with the most weight", _MOST_METRICS)
    columns.notes.append(chosen.note)
    metrics = scored.filter(pl.col("metric").is_in(chosen.names))
    metrics = metrics.sort("group", nulls_last=True, maintain_order=True)
    x = columns.x + (0.15 if on_paper() else 0.27) * (pl.int_range(pl.len()) + 0.5) + 0.1 * pl.col("group").rle_id()
    return metrics.select("metric", "group", x=x, text=pl.Series(shortened(metrics["metric"].to_list(), 30)))


def _cells(matrix: pl.DataFrame, metrics: pl.DataFrame, rows: Axis) -> pl.DataFrame:
    measured, failed, missing, z = map(pl.col, ("n_measured", "n_failed", "n_missing", "normalized"))
    kinds = {
        "failed": (measured == 0) & (failed > 0),
        "fitted": (measured == 0) & pl.col("fitted"),
        "not run": measured == 0,
        "partly failed": failed > 0,
        "partly fitted": pl.col("fitted"),
        "partly measured": missing > 0,
    }
    value = pl.when(measured > 0).then(z)
    # With no normalization, values lie on their own scales, which discs cannot share.
    stretched = ((value - value.min()) / (value.max() - value.min())).fill_nan(0.5)
    cells = matrix.with_columns(
        mark=pl.coalesce(pl.when(holds).then(pl.lit(kind)) for kind, holds in kinds.items()),
        area=pl.when((z.min() >= 0) & (z.max() <= 1)).then(value).otherwise(stretched).over("run", "metric"),
        shade=((value.round(9).rank("max") - 1) / (value.count() - 1)).fill_nan(1).over("run", "metric"),
    )
    return placed(cells.join(metrics.drop("text"), "metric").sort("x"), y=rows)


def _discs(data: pl.DataFrame, rows: Axis, name: str) -> list[Any]:
    groups = data["group"].drop_nulls().unique(maintain_order=True).to_list()
    groups = groups if len(groups) <= len(CATEGORIES) else []
    labels, drawn = shortened(groups, 24), data.drop_nulls("area")
    mapping = p9.aes(size="area", alpha="shade")
    grouped = pl.col("group").is_in(groups).fill_null(False)
    look: dict[str, Any] = {"color": INK, "stroke": 0.15}
    layers: list[Any] = [
        p9.geom_point(mapping, drawn.filter(~grouped), fill=GREY if groups else BLUE, **look),
        p9.scale_size_continuous(range=(0.5, 26 * rows.step), limits=(0, 1), breaks=[0.1, 0.5, 1], name=name),
        p9.scale_alpha_continuous(range=(0.2, 1), limits=(0, 1)),
        p9.guides(alpha="none", size=p9.guide_legend(order=1, override_aes={"fill": FAINT})),
    ]
    if groups:
        layers += [
            p9.geom_point(p9.aes(fill="group", **mapping), drawn.filter(grouped), **look),
            p9.scale_fill_manual(list(CATEGORIES), limits=groups, labels=labels, name="Group"),
            p9.guides(fill=p9.guide_legend(order=3, override_aes={"size": 3.5})),
        ]
    return layers
