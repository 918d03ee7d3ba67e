"""The leaderboard of one run, as rows of text, with the numbers that let a reader weigh the metrics anew."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from steadyrank.base import counted
from steadyrank.base.ties import TOLERANCE
from steadyrank.benchmark import OK
from steadyrank.cards import HIGHER, Card
from steadyrank.cards.card import merit
from steadyrank.cards.units import with_unit
from steadyrank.mcda.leader.bootstrap import Bootstrap, replicate_unit
from steadyrank.ranking import Run
from steadyrank.ranking.item_means import STANDARD_ERROR_MEANING
from steadyrank.ranking.measured import PARTIAL, PARTIAL_MEANING, geometric_note
from steadyrank.ranking.score_words import Scoring
from steadyrank.report.page.tables import explained, sort_places
from steadyrank.report.results_table import best_values, bold_meaning, listing
from steadyrank.report.typeset import column_texts, error_texts, rank_span

_LARGE_FIELD = 100
"""Past this many methods, the leaders need another decimal and a logarithmic scale to be told apart."""
_MOST_BEFORE_COVERAGE = 6
"""Behind more metrics than this, the coverage would be out of sight."""
_MOST_WEIGHED = 100_000
_OWN_COLUMNS = ("method", "rank", "score", "provisional")


class Cell(NamedTuple):
    """`partial` says how many datasets are behind an average that lacks some results."""

    text: str
    best: bool = False
    partial: str = ""


@dataclass(frozen=True)
class Column:
    """`kind` is "score", "metric", "cost", "evidence", "flag", or "weighed" for what other weights would change."""

    title: str
    hint: str
    kind: str
    cells: list[Cell]
    order: str


class Interval(NamedTuple):
    """`style` gives the ends and the rank itself in percent of the way from first to last."""

    text: str
    style: str
    leading: bool


@dataclass(frozen=True)
class Board:
    """The lists follow `methods`. `blocks` holds the positions of the ranked methods, and then of each kind below."""

    methods: list[str]
    ranks: list[int | None]
    blocks: list[tuple[str, list[int]]]
    columns: list[Column]
    rank_order: str
    name_order: str
    weighing: dict[str, Any] | None
    estimated: dict[str, set[str]]
    intervals: list[Interval | None]
    key: list[tuple[str, str]]


def direction(card: Card) -> str:
    """Which way a metric is better, in a few signs."""
    if card.target is not None:
        return f"best at {card.target:g}"
    return "↑ higher" if card.polarity == HIGHER else "↓ lower"


def board_of(run: Run, ends: pl.DataFrame | None = None, bootstrap: Bootstrap | None = None) -> Board:
    """`ends` has each method's rank interval, from this `bootstrap` or else from one over datasets at 95%."""
    rows = listing(run)
    methods, ranked = rows["method"].to_list(), rows["rank"].count()
    others = [name for name in run.ranking.columns if name not in _OWN_COLUMNS]
    figures = [name for name in others if name in ("skill_score", "seen_test_data") or name.startswith("score_")]
    averages = pl.concat([run.measured, run.controls])
    if averages["metric"].n_unique() > _MOST_BEFORE_COVERAGE:
        figures += [name for name in others if name in ("coverage", "failed")]
    columns = [
        _score(run.score, rows, ranked),
        *(_further(run.score, rows[name], ranked) for name in figures),
        *_measured(run, averages, rows["method"], ranked),
        *(_further(run.score, rows[name], ranked) for name in others if name not in figures),
    ]
    intervals = _intervals(rows, ranked, ends) if ends is not None and "rank_low" in ends else []
    key = [_interval_key(bootstrap, ranked)] if intervals else []
    measured = f"As measured. The arrow says which way is better. {bold_meaning([run])} {geometric_note(averages)}"
    key.append(("Metrics", measured.strip() + (f" {STANDARD_ERROR_MEANING}" if len(run.item_means) else "")))
    if any(cell.partial for column in columns for cell in column.cells):
        key.append((PARTIAL, PARTIAL_MEANING))
    key += [explained("run", "ranking", name) for name in others]
    return Board(
        methods,
        rows["rank"].to_list(),
        _blocks(run.ranking, len(rows)),
        columns,
        sort_places(rows["rank"][:ranked]),
        sort_places(rows["method"][:ranked]),
        _weighing(run, methods[:ranked], estimated := estimated_metrics(run)),
        estimated,
        intervals,
        key,
    )


def estimated_metrics(run: Run) -> dict[str, set[str]]:
    """By method, the metrics in which a result, or some of its runs or items, was estimated or is the baseline's."""
    study, rule = run.study, run.study.plan.missing_rule
    filled = pl.col("fitted") | ((pl.col("n_missing") > 0) & rule.as_baseline)
    pairs = pl.concat([run.matrix, run.provisional_matrix]).filter(filled).select("method", "metric").rows()
    if rule.fits and study.held is not None:
        lacking = ((study.held < 1) & (study.status == OK)).any(axis=1)
        pairs += [(study.methods[m], study.metrics[k]) for k, m in zip(*lacking.nonzero(), strict=True)]
    found: dict[str, set[str]] = {}
    for method, metric in pairs:
        found.setdefault(method, set()).add(metric)
    return found


def _percents(column: pl.Series, decimals: int) -> list[Cell]:
    def text(share: float) -> str:
        step = 10.0 ** -(decimals + 2)
        # Rounding must not turn nearly all into all, or a few into none.
        shown = min(max(share, step), 1 - step) if TOLERANCE < share < 1 - TOLERANCE else share
        return f"{shown:z.{decimals}%}"

    return [Cell("" if share is None else text(share)) for share in column]


def _blocks(ranking: pl.DataFrame, rows: int) -> list[tuple[str, list[int]]]:
    """The positions of each kind of method. The rows after the ranking are controls."""
    unranked = ranking["rank"].is_null()
    provisional = ranking["provisional"] if "provisional" in ranking else unranked & False
    blocks = {
        "": (~unranked).arg_true().to_list(),
        "Provisional: too few results for a rank": provisional.arg_true().to_list(),
        "No result": (unranked & ~provisional).arg_true().to_list(),
        "Controls: for reference, not ranked": list(range(len(ranking), rows)),
    }
    return [(title, positions) for title, positions in blocks.items() if positions]


def _scores(score: Scoring, column: pl.Series, ranked: int) -> list[Cell]:
    """A figure such as the mean rank is shown as it is published, and not negated as a score is."""
    if score.win_rate:
        return _percents(column, 1 if ranked <= _LARGE_FIELD else 2)
    return [Cell(text) for text in column_texts((score.sign * column).alias("score"))]


def _score(score: Scoring, rows: pl.DataFrame, ranked: int) -> Column:
    name, hint = score.name or ("win rate" if score.win_rate else "score"), "↑ higher" if score.sign > 0 else "↓ lower"
    # Ties with other failures would give a method that never finished a share of wins.
    cells = zip(_scores(score, rows["score"], ranked), rows["method"].is_in(score.only_failed), strict=True)
    shown = [Cell("failed") if failed else cell for cell, failed in cells]
    return Column(name[0].upper() + name[1:], hint, "score", shown, sort_places(rows["rank"][:ranked]))


def _further(score: Scoring, column: pl.Series, ranked: int) -> Column:
    title, order = explained("run", "ranking", column.name)[0], sort_places(column[:ranked])
    if column.name.startswith("score_"):
        group, cells = column.name.removeprefix("score_"), _scores(score, column, ranked)
        return Column(group, "group score", "weighed", cells, sort_places(-column[:ranked]))
    if column.dtype == pl.Boolean:
        return Column(title, "", "flag", [Cell("yes" if flagged else "") for flagged in column], order)
    if column.name in ("coverage", "failed"):
        return Column(title, "", "evidence", _percents(column, 0), order)
    return Column(title, "", "weighed", [Cell(text) for text in column_texts(column)], order)


def _measured(run: Run, averages: pl.DataFrame, methods: pl.Series, ranked: int) -> Iterator[Column]:
    datasets, best = counted(len(run.study.datasets), "dataset"), set(best_values(run))
    for (metric,), own in averages.group_by("metric", maintain_order=True):
        card = run.benchmark.cards_by_metric[metric]
        rows = methods.to_frame().join(own, "method", "left", maintain_order="left")
        values, partial = rows["value"], methods.is_in(run.partial_methods(metric))
        errors, cells = error_texts(values, run.standard_errors(metric, methods)), []
        each = zip(methods, column_texts(values), errors, partial, rows["n_datasets"], strict=True)
        for method, text, error, lacks, count in each:
            behind = f"Measured on {count:,} of {datasets}" if text and lacks else ""
            cells.append(Cell((text or "–") + error, (method, metric) in best, behind))
        order = sort_places(-merit(card, values[:ranked]), partial[:ranked])
        yield Column(with_unit(metric, card), direction(card), "metric" if own["scored"][0] else "cost", cells, order)


def _intervals(rows: pl.DataFrame, ranked: int, ends: pl.DataFrame) -> list[Interval | None]:
    ends = rows.select("method").join(ends, "method", "left", maintain_order="left")
    if ends["rank_low"].is_null().all():
        return []

    def along(rank: int) -> float:
        share = math.log(rank, ranked) if ranked > _LARGE_FIELD else (rank - 1) / (ranked - 1)
        return round(100 * share, 1)

    def interval(rank: int, low: int, high: int) -> Interval:
        return Interval(rank_span(low, high), f"--from:{along(low)}%;--at:{along(rank)}%;--to:{along(high)}%", low == 1)

    return [None if row[1] is None else interval(*row) for row in ends.select("rank", "rank_low", "rank_high").rows()]


def _interval_key(bootstrap: Bootstrap | None, ranked: int) -> tuple[str, str]:
    level, where = bootstrap.level if bootstrap else 0.95, "on other datasets like these"
    if bootstrap and bootstrap.resampled == "replicates":
        where = f"with as many new {replicate_unit(bootstrap)}"
    scale = " The bars are on a logarithmic scale." if ranked > _LARGE_FIELD else ""
    text = f"The ranks that a method could have {where} ({100 * level:g}% confidence)."
    return "Could rank", f"{text} Blue reaches first place.{scale}"


def _weighing(run: Run, methods: list[str], estimated: dict[str, set[str]]) -> dict[str, Any] | None:
    """What the page needs to form the score under other weights, if that is a weighted sum of these numbers."""
    score, matrices = run.score, [matrix for matrix in (run.matrix, run.with_costs) if len(matrix)]
    # A single metric is ordered by its own values, but can still be weighed against a cost.
    rule = run.study.plan.aggregation_rule
    summed = score.weighted_sum or (len(run.metrics) == 1 and rule.linear_in_values and not rule.ranks_datasets)
    if not summed or not 1 < len(methods) < len(matrices[-1]) <= _MOST_WEIGHED:
        return None

    def basis(matrix: pl.DataFrame) -> dict[str, Any]:
        """A method's `sources` are a letter for each metric: measured, partly estimated, or none at all."""
        guessed = [metric in estimated.get(method, ()) for method, metric in matrix.select("method", "metric").rows()]
        none, partly = pl.col("n_measured") + pl.col("n_failed") == 0, pl.col("fitted") | pl.Series(guessed)
        sources = pl.when(none).then(pl.lit("n")).when(partly).then(pl.lit("e")).otherwise(pl.lit("m"))
        rows = matrix.with_columns(sources=sources).group_by("method").agg("normalized", pl.col("sources").str.join())
        rows = pl.DataFrame({"method": methods}).join(rows, "method", "left", maintain_order="left")
        return {
            "metrics": matrix["metric"].unique(maintain_order=True).to_list(),
            **rows.drop("method").to_dict(as_series=False),
        }

    return {
        "weights": run.metrics["weight"].to_list(),
        "stated": basis(run.matrix) | {"percent": score.win_rate},
        # Several metrics are pooled by wins unless the recipe says otherwise.
        "withCosts": basis(matrices[-1]) | {"percent": score.win_rate or run.recipe.auto} if matrices[1:] else None,
        "onlyFailed": [at for at, method in enumerate(methods) if method in score.only_failed],
        "tolerance": TOLERANCE,
        "sign": score.sign,
    }
