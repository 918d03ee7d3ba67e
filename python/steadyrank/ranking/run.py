"""`rank`, and the Run that it returns."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from os import PathLike
from typing import Any, Unpack, overload

import numpy as np
import polars as pl

from steadyrank import pipeline
from steadyrank.base import Finding, SteadyrankError
from steadyrank.base.arrays import Floats, divide
from steadyrank.base.threads import one_thread
from steadyrank.base.ties import TOLERANCE
from steadyrank.benchmark import FAILED, MISSING, OK, STATUSES, picked
from steadyrank.benchmark.annotations import saw_test_data
from steadyrank.benchmark.core import card_columns
from steadyrank.cards import Polarity
from steadyrank.pipeline.normalization import reported_rules
from steadyrank.ranking import evidence
from steadyrank.ranking.fields import Table, TableData, grid, labels, on_demand_if, table
from steadyrank.ranking.item_means import item_means
from steadyrank.ranking.measured import measured_averages, measured_columns, partial_averages, with_measured
from steadyrank.ranking.refusals import SeparateGroupsError
from steadyrank.ranking.report import About, Report
from steadyrank.ranking.run_notes import run_notes
from steadyrank.ranking.score_words import Scoring, has_skill_score, score_meaning, uncapped_words, who_is_first
from steadyrank.ranking.settings import Scores, Settings
from steadyrank.ranking.strata import StrataAgreement, group_study, strata_agreement
from steadyrank.ranking.study import Study

_MOST_ROWS, _MOST_WITH_COSTS = 5_000_000, 100_000


class Run(Report):
    """One ranking of a benchmark.

    Attributes
    ----------
    first
        The methods with rank 1.
    first_uncapped
        Those that are not first, and would be if what they lack were estimated with no cap.
    meaning
        What the score is, in a sentence.
    ranking
        `method`, `rank`, `score`, `coverage` (the share of its results that were measured), and whether it is
        `provisional`, with too few results for a rank. Where they apply: `skill_score`, 1 minus the geometric mean of
        its error over the baseline's; `failed`, the share that failed; `shared_rank`, the rank on the metrics that all
        have; `seen_test_data`, from the methods table; the `lab` of costs that cannot be compared; each group's
        score.
    measured
        For each `method` and each `metric` or cost: its `value` in its own unit, the kind of `average`, the
        `n_datasets` behind it, and whether it is `scored`. `leaderboard` sets these beside the ranking.
    item_means
        For a table of items: the `mean` of each `method` and `metric` on each `dataset`, and overall where that is
        null, with its `standard_error`, which allows for clusters of items and holds for these datasets.
    metrics
        Each scored `metric` with its `card`, `polarity`, `weight`, `influence` on the order, `group`, whether it is a
        `cost`, and its `pooling` and `normalization`.
    matrix
        For each `method` and `metric`: the `pooled` and `normalized` value, whether a hole was `fitted`, and the
        datasets behind it (`n_measured`, `n_failed`, `n_missing`).
    dataset_scores
        The `score`, `rank`, `coverage` and `status` of each `method` on each `dataset` alone.
    group_scores
        The `score` and `rank` of each `method` on each `group` of metrics.
    overtaken
        Each method ranked `above` one (`below`) that beats it wherever they meet, in `n_cells` results.
    partial
        The `method` and `metric` of each average that lacks a dataset that others have, or part of a result.
    controls, provisional_matrix
        As `measured` for the controls, and as `matrix` for the provisional methods.
    with_costs
        As `matrix`, if all that stands beside the score were scored too. Empty for a large benchmark.
    scoring
        One row on what the score is, from which the run is printed and drawn.

    Examples
    --------
    >>> import steadyrank as sr
    >>> sr.rank(sr.example()).ranking.columns[:3]
    ['method', 'rank', 'score']
    """

    about = About(
        name="run",
        title="Ranking",
        reading="Rank 1 is best. Coverage is the share of a method's results that were measured.",
        show=("ranking", "metrics"),
        hide=("card", "cost"),
        figures=("funky_heatmap",),
    )
    first: list[str]
    first_uncapped: list[str] | None = None
    meaning: str | None
    ranking: Table = table(
        method="string",
        rank="int",
        score="float",
        skill_score="float?",
        coverage="float",
        provisional="bool?",
        failed="float?",
        shared_rank="int?",
        seen_test_data="bool?",
        lab="string?",
    )
    metrics: Table = table(
        metric="string",
        card="string",
        polarity="string",
        weight="float",
        influence="float",
        group="string",
        cost="bool",
        pooling="string",
        normalization="string",
    )
    matrix: Table = table(
        method="string",
        metric="string",
        pooled="float",
        normalized="float",
        fitted="bool",
        n_measured="int",
        n_failed="int",
        n_missing="int",
    )
    measured: Table = table(
        method="string", metric="string", value="float", average="string", n_datasets="int", scored="bool"
    )
    item_means: Table = table(method="string", metric="string", dataset="string", mean="float", standard_error="float")
    dataset_scores: Table = table(
        dataset="string", method="string", score="float", rank="int", coverage="float", status="string"
    )
    group_scores: Table = table(group="string", method="string", score="float", rank="int")
    overtaken: Table = table(above="string", below="string", n_cells="int")
    partial: Table = table(method="string", metric="string")
    controls: Table = Table(measured.columns)
    provisional_matrix: Table = Table(matrix.columns)
    with_costs: Table = Table(matrix.columns)
    scoring: Table = Scoring.field()

    @classmethod
    @one_thread()
    def of(cls, study: Study) -> "Run":
        """The ranking of a study."""
        study.require_ranking()
        by_group = _group_scores(study)
        made: dict[str, TableData] = {name: make(study) for name, make in DISPLAY_TABLES.items()}
        made |= {
            "ranking": _ranking(study, by_group),
            "group_scores": by_group,
            "metrics": _metrics(study),
            "matrix": _matrix(study),
            "overtaken": evidence.overtaken(study),
        }
        tables: dict[str, Any] = {name: cls.table_fields[name].convert(given) for name, given in made.items()}
        large = len(study.methods) * len(study.datasets) > _MOST_ROWS
        uncapped, leader = evidence.first_uncapped(study), tables["ranking"].row(0, named=True)
        opening = who_is_first(study, leader.get("skill_score")) + uncapped_words(uncapped)
        return cls(
            study,
            conclusion=Finding("info", opening, tuple(study.first)),
            remarks=list(run_notes(study, tables)),
            first=study.first,
            first_uncapped=uncapped,
            meaning=score_meaning(study),
            dataset_scores=on_demand_if(large, lambda: dataset_scores(study)),
            dropped=study.dropped,
            **tables,
        )

    @cached_property
    def score(self) -> Scoring:
        """The row of `scoring`."""
        return Scoring.read(self.scoring)

    def partial_methods(self, metric: str) -> set[str]:
        """The methods whose average on this metric is `partial`."""
        return set(self.partial.filter(metric=metric)["method"])

    def standard_errors(self, metric: str, methods: pl.Series, dataset: str | None = None) -> pl.Series:
        """Those of `item_means` for these methods, overall or on one dataset; null where there is none."""
        rows = self.item_means.filter(pl.col("dataset").eq_missing(dataset), metric=metric)
        return methods.to_frame("method").join(rows, "method", "left", maintain_order="left")["standard_error"]

    def leaderboard(self) -> pl.DataFrame:
        """The ranking, with each metric and cost beside the score as it was `measured`.

        For a table of items with one scored metric, `standard_error` is that of its mean.
        """
        ranking = self.ranking
        if "provisional" in ranking and not ranking["provisional"].any():
            ranking = ranking.drop("provisional")
        board = with_measured(ranking, self.measured)
        if len(self.item_means) and len(self.metrics) == 1:
            metric = self.metrics["metric"][0]
            after = board.columns.index(measured_columns(ranking, self.measured)[metric])
            board.insert_column(after + 1, self.standard_errors(metric, board["method"]))
        return board

    def write_recipe(self, path: str | PathLike[str]) -> None:
        """Write the recipe, with the metrics' groups, as a YAML file that ``recipe=`` reads.

        Parameters
        ----------
        path
            The file to write.

        Examples
        --------
        >>> import steadyrank as sr
        >>> sr.rank(sr.example(), aggregation="topsis").write_recipe("recipe.yaml")
        >>> sr.rank(sr.example(), recipe="recipe.yaml").recipe.aggregation
        'topsis'
        """
        import yaml

        from steadyrank.files.paths import replacing

        groups: dict[str, list[str]] = {}
        for metric, group in self.study.groups.items():
            groups.setdefault(group, []).append(metric)
        recipe = self.recipe.but(groups={**{name: [] for name in self.recipe.groups}, **groups}).to_dict()
        with replacing(path) as temporary:
            temporary.write_text(yaml.safe_dump(recipe, sort_keys=False, allow_unicode=True), encoding="utf-8")


def runs_of(study: Study) -> list[Run]:
    """The study's one run, or one for each group if the methods fall into groups that never meet."""
    try:
        return [Run.of(study)]
    except SeparateGroupsError as error:
        return [Run.of(group_study(study, group)) for group in error.groups]


def _method_rows(study: Study, scores: Floats) -> pl.DataFrame:
    """The columns of the ranking that a provisional method has too."""
    columns: dict[str, Any] = {"method": study.methods, "score": scores}
    if has_skill_score(study):
        ratios = study.but(pooling="relative", normalization="none", aggregation="saw").attempt
        columns["skill_score"] = 1 + ratios.scores[0]
    columns["coverage"] = evidence.share_of_cells(study)
    columns["failed"] = evidence.share_failed(study)
    return pl.DataFrame(columns, nan_to_null=True)


def _ranking(study: Study, by_group: dict[str, Any]) -> pl.DataFrame:
    scores, ranks = study.outcome.scores[0], study.outcome.ranks[0]
    # Scores that tie but for rounding could be printed a digit apart.
    equal = pl.when((pl.col("score") - pl.col("score").min()).abs() <= TOLERANCE).then(pl.col("score").min())
    ranked = _method_rows(study, scores).with_columns(rank=ranks).with_columns(equal.otherwise("score").over("rank"))
    groups = zip(dict.fromkeys(by_group.get("group", ())), by_group.get("score", ()), strict=True)
    ranked = ranked.with_columns(pl.Series(f"score_{group}", scores) for group, scores in groups)
    if (shared := evidence.shared_ranks(study)) is not None:
        ranked = ranked.with_columns(shared_rank=shared)
    unranked = pl.DataFrame({"method": pl.Series(study.unranked, dtype=pl.String)})
    parts = [ranked.sort("rank", maintain_order=True), _provisional(study), unranked]
    ranking = pl.concat(parts, how="diagonal").with_columns(
        pl.col("coverage", "failed").fill_null(0.0), provisional=pl.col("method").is_in(study.provisional)
    )
    if seen := saw_test_data(study.source.method_table):
        ranking = ranking.with_columns(seen_test_data=pl.col("method").is_in(seen))
    if study.incomparable and (labs := study.benchmark.labs) is not None:
        timed = labs.filter(pl.col("metric").is_in(study.incomparable)).group_by("method")
        ranking = ranking.join(
            timed.agg(pl.col("lab").unique().sort().str.join(", ")), "method", "left", maintain_order="left"
        )
    return ranking if ranking["failed"].sum() else ranking.drop("failed")


def _provisional(study: Study) -> pl.DataFrame:
    """Each provisional method with the score that it gets among the ranked ones, if it meets any."""
    names = pl.DataFrame({"method": pl.Series(study.provisional, dtype=pl.String)})
    if names.is_empty():
        return names
    placed = study.with_provisional
    rows = _method_rows(placed, placed.attempt.scores[0].clip(*pipeline.score_limits(placed.prepared, placed.plan)))
    found = names.join(rows, "method", "left")
    return found.sort(pl.col("score").round(12), "method", descending=[True, False], nulls_last=True)


def _group_scores(study: Study) -> dict[str, Any]:
    """Each group's scores and ranks: the recipe's aggregation of its metrics, at their weights in the whole."""
    outcome = study.outcome
    names = sorted({study.groups[metric] for metric in study.metrics if metric in study.groups})
    if not names:
        return {}
    members = np.array([[study.groups.get(metric) == name for metric in study.metrics] for name in names])
    weights = members * outcome.weights
    weights = np.where(weights.any(axis=1, keepdims=True), weights, members)
    found = pipeline.score(outcome.normalized, study.plan, divide(weights, weights.sum(axis=1, keepdims=True)))
    measured = members @ ~outcome.normalized.holes[0].T
    found.scores[~measured] = np.nan
    return {**grid(group=names, method=study.methods), "score": found.scores, "rank": found.ranks}


def _metrics(study: Study) -> dict[str, Any]:
    return {
        **card_columns(study.metrics, study.cards),
        "group": [study.groups.get(metric) for metric in study.metrics],
        "weight": study.outcome.weights[0],
        "influence": evidence.influence(study),
        "pooling": study.prepared.rules,
        "normalization": reported_rules(study.pooled.scales, study.plan.normalization),
    }


def _matrix(study: Study) -> dict[str, Any]:
    normalized = study.attempt.normalized
    measured, failed, missing = (
        ((study.status == status) & study.observed[..., None]).sum(axis=1).T for status in (OK, FAILED, MISSING)
    )
    return {
        **grid(method=study.methods, metric=study.metrics),
        "pooled": study.pooled.values[0],
        "normalized": normalized.z[0],
        "fitted": (np.isnan(study.prepared.cells[0]) & study.observed[..., None]).any(axis=1).T
        & (missing > 0)
        & study.prepared.fits,
        "n_measured": measured,
        "n_failed": failed + evidence.unscored_failures(study).sum(axis=1).T[study.positions[0]],
        "n_missing": missing,
    }


def dataset_scores(study: Study) -> dict[str, Any]:
    alone = study.per_dataset
    return {
        **grid(dataset=study.datasets, method=study.methods),
        "score": alone.scores,
        "rank": alone.ranks,
        "coverage": divide((study.status == OK).sum(axis=0), study.observed.sum(axis=0)[:, None], if_zero=0.0),
        "status": labels(STATUSES, study.status.min(axis=0)),
    }


def _provisional_matrix(study: Study) -> TableData:
    if not study.provisional:
        return {}
    matrix = Run.table_fields["matrix"].convert(_matrix(study.with_provisional))
    return matrix.filter(pl.col("method").is_in(study.provisional))


def _with_costs(study: Study) -> TableData:
    if study.beside and not study.incomparable and study.status.size <= _MOST_WITH_COSTS:
        with suppress(SteadyrankError):
            scored = study.but(costs="score", scored=(), weighting="equal")
            scored.require_ranking()
            return _matrix(scored)
    return {}


def _controls(study: Study) -> TableData:
    if study.control_mask is None or study.recipe.controls != "exclude":
        return {}
    controls = picked(study.source.methods, study.control_mask)
    everyone = study.over(study.source, study.recipe.but(controls="rank", min_coverage=0))
    return Run.table_fields["measured"].convert(measured_averages(everyone)).filter(pl.col("method").is_in(controls))


DISPLAY_TABLES: dict[str, Callable[[Study], TableData]] = {
    "measured": measured_averages,
    "item_means": item_means,
    "partial": partial_averages,
    "controls": _controls,
    "provisional_matrix": _provisional_matrix,
    "with_costs": _with_costs,
    "scoring": lambda study: pl.DataFrame([asdict(Scoring.of(study))]),
}
"""The tables that serve to show a run, and how each is made. An older file lacks them."""


@overload
def rank(scores: Scores, polarity: Polarity = None, *, by: None = None, **settings: Unpack[Settings]) -> Run: ...
@overload
def rank(scores: Scores, polarity: Polarity = None, *, by: str, **settings: Unpack[Settings]) -> StrataAgreement: ...
def rank(
    scores: Scores, polarity: Polarity = None, *, by: str | None = None, **settings: Unpack[Settings]
) -> Run | StrataAgreement:
    """Rank the methods of a benchmark.

    Parameters
    ----------
    scores
        A Benchmark, a path, a polars, pandas or Arrow table, an array (methods, metrics) or (methods, datasets,
        metrics), or an earlier result, whose recipe is held.
    polarity
        The direction of the metrics: a mapping, a sequence, or one value for every metric that has no card.
    by
        An annotation of the datasets, or "lab". Each value is ranked by itself, and the result is `strata_agreement`'s.
    **settings
        The recipe (`missing`, `pooling`, `normalization`, `weighting` or `weights`, `comparisons`, `aggregation`,
        `controls`, `variants`, `costs`, `items`, `min_coverage`, `scored`, `baseline`, `clip`, `between`, or a whole
        `recipe`; see `Recipe`), what is known of the metrics (`cards`, `bounds`, `baselines`, `targets`, `groups`), a
        part to rank (`select`, `drop`), and the keywords of `read_scores`.

    Returns
    -------
    Run
        With the tables `ranking`, `measured`, `metrics`, `matrix`, `dataset_scores`, `group_scores` and `overtaken`.

    Examples
    --------
    >>> rank([[0.9, 12.0], [0.7, 3.0], [0.5, 40.0]], ["higher", "lower"]).ranking["method"].to_list()
    ['method_1', 'method_2', 'method_3']
    """
    study = Study.of(scores, polarity, **settings)
    if by is None:
        return Run.of(study)
    return strata_agreement(study, by=by)
