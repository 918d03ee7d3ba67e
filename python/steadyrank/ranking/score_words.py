"""What a score is, and who has the best, in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from steadyrank.base import listed, percent
from steadyrank.base.ties import TOLERANCE
from steadyrank.benchmark import OK, picked
from steadyrank.pipeline import POOLINGS
from steadyrank.pipeline.normalization import rules_for
from steadyrank.pipeline.pooling_rules import Figure
from steadyrank.ranking.evidence import share_of_cells
from steadyrank.ranking.fields import Table, scalar_kind
from steadyrank.ranking.study import Study

LEAST_COVERAGE = 0.5
"""A method with a smaller share of the results is never called the winner."""


@dataclass(frozen=True)
class Scoring:
    """What a score is and how the recipe met the data, so that a result can be shown without running the pipeline.

    A score that is a leaderboard's figure has its `name`, and `sign` turns it into that figure, which `caption`
    describes. Under other weights, a `weighted_sum` follows from the normalized values, those that `only_failed` being
    last. The rest are as in `pipeline.Prepared`, with a rule for each metric.
    """

    name: str | None
    sign: float
    win_rate: bool
    label: str
    caption: str
    weighted_sum: bool
    only_failed: list[str]
    poolings: list[str]
    normalizations: list[str]
    clipped: bool
    fits: bool
    takes_runs: bool

    @classmethod
    def of(cls, study: Study) -> Self:
        prepared, normalized, rule = study.prepared, study.attempt.normalized, study.plan.aggregation_rule
        figure, sign = score_figure(study) or (None, 1.0)
        by_raw_values = normalized.order is not None and not np.isnan(normalized.order).all()
        return cls(
            name=figure.name if figure else None,
            sign=sign,
            win_rate=is_win_rate(study),
            label=score_label(study),
            caption=score_meaning(study, as_published=figure is not None),
            weighted_sum=rule.linear_in_values and not by_raw_values,
            only_failed=picked(study.methods, normalized.last[0]),
            poolings=list(prepared.rules),
            normalizations=rules_for(prepared.scales, study.recipe.normalization),
            clipped=prepared.clipped,
            fits=prepared.fits,
            takes_runs=prepared.takes_runs,
        )

    @classmethod
    def field(cls) -> Table:
        """Declare the table that holds it as one row."""
        return Table({name: scalar_kind(annotation) for name, annotation in cls.__annotations__.items()})

    @classmethod
    def read(cls, stored: pl.DataFrame) -> Self:
        return cls(**stored.select(*cls.field().columns).row(0, named=True))


def is_win_rate(study: Study) -> bool:
    """Whether a score is a share of comparisons won."""
    if study.plan.aggregation_rule.ranks_datasets and len(study.datasets) > 1:
        return True
    return study.prepared.clipped and _is_as_pooled(study)


def score_figure(study: Study) -> tuple[Figure, float] | None:
    """The leaderboard's figure that the score is, if it is one, and the sign that turns the score into it."""
    figure, signs = study.prepared.poolings[0].figure, set(study.prepared.scales.sign[:, 0])
    return (figure, float(signs.pop())) if figure and _is_as_pooled(study) and len(signs) == 1 else None


def _is_as_pooled(study: Study) -> bool:
    return not study.plan.normalizes and study.plan.aggregation_rule.linear_in_values


def has_skill_score(study: Study) -> bool:
    """Whether the recipe asks for ratios of errors to a baseline's."""
    figure = study.prepared.poolings[0].figure
    of_ratios = study.recipe.clip is not None or (figure is not None and figure.of_ratios)
    return of_ratios and study.baseline is not None and bool((study.cube.scales.sign < 0).all())


def score_meaning(study: Study, as_published: bool = False) -> str:
    """What the score is, and what the columns beside it are. A figure `as_published` is not negated."""
    sentences = [f"The score is {score_definition(study, as_published)}."]
    if has_skill_score(study):
        sentences.append(f"The skill score is 1 minus the geometric mean of a method's error over {study.baseline}'s.")
    if len(study.datasets) > 1:
        sentences.append("Each metric is shown as its average where it was measured.")
    if study.beside:
        sentences.append(f"Shown but not scored: {listed(study.beside)}.")
    return " ".join(sentences)


def pooling_words(study: Study, rules: Sequence[str]) -> list[str]:
    """For each metric, what follows "Values were pooled over the datasets"."""
    return [POOLINGS[rule].words + _reference_words(study, POOLINGS[rule].figure) for rule in rules]


def _reference_words(study: Study, figure: Figure | None) -> str:
    """The methods that the pooled figure refers to, as a clause with its comma."""
    clip = study.recipe.clip
    if figure and figure.centre is not None:
        return f", with {study.baseline or 'the mean'} at {figure.centre:g}"
    if figure and figure.of_ratios:
        within = f" and each ratio held between {clip[0]:g} and {clip[1]:g}" if clip else ""
        return f", with {study.baseline} as the baseline{within}"
    if figure and figure.takes_between and study.cube.between:
        return f", with each dataset scaled from 0 for {study.between[0]} to 1 for {study.between[1]}"
    return ""


def score_definition(study: Study, as_published: bool) -> str:
    plan, pooling = study.plan, study.prepared.poolings[0]
    weights = plan.weighting_rule.words
    if plan.aggregation_rule.ranks_datasets:
        overall = f"the sum of the scaled metrics with {weights}"
        return (
            f"the share of its rivals that a method beats on a dataset, by {overall}" if is_win_rate(study) else overall
        )
    if plan.normalizes:
        name = pooling.figure.name if pooling.figure else "pooled value"
        what = f"each metric's {name}, rescaled so that higher is better"
    else:
        pooled = listed(dict.fromkeys(pooling_words(study, study.prepared.rules)))
        what = f"the {pooling.name}: {pooling.definition}" if pooling.name else f"the values pooled {pooled}"
        what += _reference_words(study, pooling.figure)
        if (lower := study.prepared.scales.sign < 0).any() and not as_published:
            what += (
                "; it is negated, so that higher is better" if lower.all() else "; it is negated where lower is better"
            )
    if len(study.metrics) > 1:
        what += f"; the metrics are combined by {plan.aggregation_rule.words}, with {weights}"
    return what


def score_label(study: Study) -> str:
    """What to call a score on an axis, so that one that was rescaled is not taken for a measurement."""
    if is_win_rate(study):
        return "Win rate"
    if found := score_figure(study):
        name = found[0].name if found[1] > 0 else f"minus {found[0].name}"
        return name[0].upper() + name[1:]
    return "Rescaled score" if study.plan.normalizes else "Score"


def digits_apart(a: float, b: float, fewest: int, form: str = "f") -> int:
    """The fewest digits with which two numbers are written differently."""
    return next((n for n in range(fewest, 13) if f"{a:.{n}{form}}" != f"{b:.{n}{form}}"), fewest)


def uncapped_words(methods: Sequence[str] | None) -> str:
    """What follows an opening sentence, with its space, if these methods would be first by their uncapped estimates."""
    if not methods:
        return ""
    lack = "it lacks were as good as its" if len(methods) == 1 else "they lack were as good as their"
    place = "be first" if len(methods) == 1 else "lead"
    return f" {listed(methods, 3)} would {place} if the results that {lack} measured ones."


def who_is_first(study: Study, skill_score: float | None = None) -> str:
    """The head of the ranking in a sentence, and the leader's `skill_score` in another."""
    ranks, scores, coverage = study.outcome.ranks[0], study.outcome.scores[0], share_of_cells(study)
    first, runners_up = ranks == 1, ranks == ranks.min(initial=np.inf, where=ranks > 1)
    # Scores that tie but for rounding could be printed a digit apart, so the least stands for them, as in the table.
    names, best, alone = listed(study.first), scores[first].min(), len(study.first) == 1
    if not runners_up.any():
        if alone:
            return f"{names} is the only method that can be ranked, so there is nothing to compare."
        return "The two methods tie." if len(study.first) == 2 else f"All {len(study.first)} methods tie."
    if thin := picked(study.methods, first & (coverage < LEAST_COVERAGE)):
        shares = f"{listed(thin, 3)} each have under half of the results"
        if len(thin) == 1:
            shares = f"{thin[0]} has only {percent(coverage[first].min())} of the results"
        return f"No winner is named: the highest score ({best:.3f}) is that of {names}, but {shares}."
    seconds = listed(picked(study.methods, runners_up), 3)
    sentence = _lead_in_words(study, names, alone, best, seconds, scores[runners_up].min())
    if alone and skill_score is not None and names != study.baseline:
        sentence += f" Its skill score against {study.baseline} is {skill_score:.1%}."
    return sentence


def _is_complete(study: Study) -> bool:
    return bool((study.status == OK).all()) and study.held is None and study.source.n_failed is None


def _lead_in_words(study: Study, names: str, alone: bool, best: float, seconds: str, next_best: float) -> str:
    if is_win_rate(study) and best <= 1:
        digits = max(
            digits_apart(best, next_best, 0, "%"), digits_apart(best, 1, 0, "%") if best < 1 - TOLERANCE else 0
        )
        wins = f"wins {best:.{digits}%} of its" if alone else f"each win {best:.{digits}%} of their"
        return f"{names} {wins} comparisons, ahead of {seconds} with {next_best:.{digits}%}."
    what, digits = "highest score", 3
    if found := score_figure(study):
        figure, sign = found
        what, digits = f"{'highest' if sign > 0 else 'lowest'} {figure.name}", figure.decimals
        best, next_best = sign * best + 0.0, sign * next_best + 0.0
    elif study.prepared.rules == ("mean",) and _is_as_pooled(study) and _is_complete(study):
        sign, (metric,) = study.cube.scales.sign.item(), study.metrics
        name = metric if study.cards[0].target is None else f"distance of {metric} from its target"
        what, best, next_best = f"{'highest' if sign > 0 else 'lowest'} mean {name}", sign * best, sign * next_best
    digits = digits_apart(best, next_best, digits)
    return (
        f"{names} {'has' if alone else 'share'} the {what} ({best:z.{digits}f}), "
        f"ahead of {seconds} ({next_best:.{digits}f})."
    )
