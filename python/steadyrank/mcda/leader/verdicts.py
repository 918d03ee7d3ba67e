"""The one answer to "is a ahead of b?" in each scope: from z statistics, through the guards, to the relation."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steadyrank import pipeline
from steadyrank.base import SteadyrankError, check_integer, check_number, listed, spell, tracked
from steadyrank.base.arrays import Floats, Ints, Mask, chunks, filled, highest, lowest, mean
from steadyrank.base.ties import TOLERANCE
from steadyrank.base.words import plural
from steadyrank.benchmark.labels import picked
from steadyrank.mcda.leader.design import Design, NothingToResampleError, Scope
from steadyrank.mcda.leader.guards import GUARDS
from steadyrank.mcda.leader.over_datasets import FEWEST_UNITS, OverDatasets
from steadyrank.mcda.leader.over_replicates import FEWEST_REPLICATES, OverReplicates
from steadyrank.mcda.parts.replicated import has_noise
from steadyrank.ranking import Study, evidence
from steadyrank.ranking.labs import is_synthesis
from steadyrank.ranking.sampling import has_items
from steadyrank.ranking.score_words import LEAST_COVERAGE
from steadyrank.stats.relation import Relation, critical_value, relation

_SECOND_SCOPE_WORK = 10_000_000
_MOST_IN_SINGLE_PRECISION = 5000


def scope_words(study: Study, over: str, unit: str) -> str:
    """What a verdict holds for, to follow "it would stay first". Over replicates, `unit` says what is new."""
    if is_synthesis(study.source):
        return "over more datasets from these studies"
    labs = " in the same labs" if len(study.source.lab_names) > 1 else ""
    these = "this dataset" if len(study.datasets) == 1 else "these datasets"
    if over == "replicates":
        return f"on {these} alone, with new {unit}{labs}"
    return f"over other datasets like these{labs}"


@dataclass(frozen=True, eq=False)
class Verdict:
    """One scope's result. Methods go by their position in the study, and `place` is each one's in the `relation`.

    Methods set `aside` have too few results to be judged, or to be anybody's rival. `guarded` numbers from 1 the guard
    that took a pair's lead, by place, and `blamed` has the names that a guard blames. `decided_by` is the guard without
    which the leader would be the winner.
    """

    design: Design
    level: float
    relation: Relation
    place: Ints
    aside: Mask
    guarded: Ints
    blamed: dict[str, tuple[str, ...]]
    decided_by: str | None
    winner: str | None
    top_sets: list[int]
    could_be_first: list[str] | None
    rank_low: Floats
    rank_high: Floats

    @property
    def over(self) -> Scope:
        return self.design.over

    @property
    def judged(self) -> Mask:
        return self.design.judged

    @property
    def unit(self) -> str:
        """What is drawn, in the plural of the user's own word."""
        study, runs = self.design.study, self.design.study.source.replicates
        if self.over == "datasets":
            return "clusters" if study.clusters.max() + 1 < len(study.datasets) else "datasets"
        role = "item" if study.source.itemized else "fold" if runs and runs.folds is not None else "replicate"
        return plural(study.source.noun(role))

    @property
    def where(self) -> str:
        return scope_words(self.design.study, self.over, self.unit)

    @property
    def notes(self) -> list[str]:
        study, notes = self.design.study, list(self.design.notes())
        if self.judged.any() and not self.judged.all():
            notes.append(f"With too few {self.unit}, there is no interval for {listed(self.named(~self.judged))}.")
        if study.recipe.variants == "best":
            notes.append("The choice of each method's best variant is held as it is in every draw.")
        return notes

    def named(self, chosen: Mask) -> list[str]:
        """These methods, the best first."""
        return [self.design.study.methods[at] for at in np.argsort(self.place) if chosen[at]]

    def ahead(self, a: Ints, b: Ints) -> Mask:
        return self.relation.ahead(self.place[a], self.place[b])

    def z(self, a: Ints, b: Ints) -> Floats:
        """The evidence for a over b after the guards, as a normal deviate. a is ahead if it reaches `critical`."""
        z, first, second = self.relation.z, self.place[a], self.place[b]
        return np.asarray(z[first, second] - z[second, first], dtype=float)

    def critical(self, a: Ints, b: Ints) -> Floats:
        return self.relation.critical(self.place[a], self.place[b])

    def guard(self, a: Ints, b: Ints) -> NDArray[np.object_]:
        """The name of the guard that keeps the two from being apart, or None."""
        numbers = self.guarded[self.place[a], self.place[b]] + self.guarded[self.place[b], self.place[a]]
        return np.asarray(np.array([None, *GUARDS], dtype=object)[numbers])

    def reason(self, guard: str, upper: str, rivals: list[str]) -> str:
        """Why a guard keeps the method that ranks higher from being ahead of these rivals, as a clause."""
        return GUARDS[guard].clause.format(a=upper, b=listed(self.blamed[guard] or rivals, 3))

    def score_bounds(self) -> tuple[Floats, Floats]:
        """An interval for each score by itself."""
        scores, slack, (least, most) = self.design.outcome.scores[0], self._slack, self._limits
        low, high = self.design.score_bounds((1 - self.level) / 2)
        # A placed method may lie beyond the scale, and then has no limit on that side.
        low = np.minimum(low, scores - slack).clip(np.where(scores < least - TOLERANCE, -np.inf, least), scores)
        high = np.maximum(high, scores + slack).clip(None, np.where(scores > most + TOLERANCE, np.inf, most))
        return np.where(self.judged, low, np.nan), np.where(self.judged, np.maximum(high, scores), np.nan)

    def difference(self, a: Ints, b: Ints) -> tuple[Floats, Floats, Floats]:
        """a's score less b's, and its interval at the level that decides the pair. That holds 0 unless they are apart.

        The test goes by the order in the draws and not by their spread. So where the spread alone would reach 0, the
        interval of a pair that is apart ends halfway from 0 to the least lead that was drawn.
        """
        from scipy.special import ndtr

        scores, turned = self.design.outcome.scores[0], self.place[a] > self.place[b]
        upper, lower = np.where(turned, b, a), np.where(turned, a, b)
        lead, apart = scores[upper] - scores[lower], self.ahead(upper, lower)
        low, high = self.design.difference_bounds(upper, lower, ndtr(-self.critical(upper, lower)))
        if (just := apart & (low <= TOLERANCE)).any():
            low[just] = self.design.bootstrap.least_lead(upper[just], lower[just]) / 2
        span, slack = np.ptp(self._limits), 2 * np.fmax(self._slack[a], self._slack[b])
        low = np.minimum(np.minimum(low, np.where(apart, lead, np.minimum(lead - slack, 0))).clip(-span), lead)
        high = np.maximum(np.maximum(high, lead + slack).clip(None, span), lead)
        low, high = (np.where(self.judged[a] & self.judged[b], end, np.nan) for end in (low, high))
        return scores[a] - scores[b], np.where(turned, -high, low), np.where(turned, -low, high)

    @cached_property
    def _limits(self) -> tuple[float, float]:
        return pipeline.score_limits(self.design.study.prepared, self.design.study.plan)

    @cached_property
    def _slack(self) -> Floats:
        """For a method that could rank anywhere, the scale itself may be stretched noise, which no draw would show."""
        anywhere = (self.rank_low == 1) & (self.rank_high >= (~self.aside).sum())
        return np.where(anywhere, _stretch(self.design.study) if anywhere.any() else 0.0, 0.0)


@dataclass(frozen=True)
class Verdicts:
    """The `scopes` that the data allow, and the one that fills the `plain` fields, even if it can judge nobody."""

    plain: Verdict
    scopes: dict[Scope, Verdict]

    @property
    def other(self) -> Verdict | None:
        return next((verdict for verdict in self.scopes.values() if verdict is not self.plain), None)


def audit_options(study: Study) -> dict[str, Any]:
    """Fewer draws where each is dear: holes to fit, a dear pooling, replicates, or very many methods."""
    methods, datasets, metrics = len(study.methods), len(study.datasets), len(study.metrics)
    per_cell = max(10 if study.prepared.fits and not study.known.all() else 1, study.prepared.work)
    if study.source.n is not None and (study.clusters.max() + 1 < FEWEST_UNITS or has_items(study.source)):
        per_cell = 400
    work = methods * (metrics * (datasets * per_cell + 1000) + 10 * methods)
    if study.plan.weighting_rule.objective or np.ptp(study.attempt.weights) > 0:
        work += study.plan.aggregation_rule.work(metrics) * (methods + 1000)
    return {"draws": int(np.clip(4e10 / work // 100 * 100, 200, 1000))}


def verdicts(
    study: Study, over: Scope | None = None, draws: int = 1000, level: float = 0.95, seed: int = 0
) -> Verdicts:
    """Worked out once for a study and these options. The second scope takes fewer draws if they are dear."""
    study.require_ranking()
    draws, seed = check_integer("draws", draws, 20, 1_000_000), check_integer("seed", seed)
    key = "verdicts", over, draws, check_number("level", level, 0, 1, ends=False), seed
    if key not in study.kept:
        kinds = (OverDatasets, OverReplicates) if has_noise(study).any() else (OverDatasets,)
        designs: dict[Scope, Design] = {kind.over: kind(study, study.prepared, draws, seed) for kind in kinds}
        plain, scopes = verdict(_plain_design(study, designs, over), level), {}
        for name, design in designs.items():
            if name == plain.over and plain.could_be_first:
                scopes[name] = plain
            elif name != plain.over:
                fewer = min(draws, max(200, int(_SECOND_SCOPE_WORK / (design.size * study.prepared.work))))
                with suppress(NothingToResampleError):
                    if (other := verdict(replace(design, draws=fewer), level)).could_be_first:
                        scopes[name] = other
        study.kept[key] = Verdicts(plain, scopes)
    found: Verdicts = study.kept[key]
    return found


def _plain_design(study: Study, designs: dict[Scope, Design], over: Scope | None) -> Design:
    """By default the replicates for a table of items or of too few datasets, and otherwise the datasets."""
    units = study.clusters.max() + 1
    if over == "replicates" or (over is None and (units < FEWEST_UNITS or has_items(study.source))):
        if "replicates" in designs and designs["replicates"].judged.sum() > 1:
            return designs["replicates"]
        if over == "replicates":
            raise SteadyrankError(
                f"{spell(over='replicates')} needs {FEWEST_REPLICATES} or more replicates (seeds, folds or items) of "
                "each result, for at least two methods. Give a row for each, or the columns n and sd."
            )
    if units < 2:
        unit, also = "cluster" if len(study.datasets) > 1 else "dataset", "" if over else " and too few replicates"
        raise NothingToResampleError(f"With one {unit}{also} there is nothing to resample.")
    return designs["datasets"]


def verdict(design: Design, level: float) -> Verdict:
    study, ranks, judged = design.study, design.outcome.ranks[0], design.judged
    order, enough = np.argsort(ranks, kind="stable"), judged.sum() > 1
    # Like a provisional method, one that cannot be judged and has under half of the results is nobody's rival.
    aside = ~judged & (evidence.share_of_cells(study) < LEAST_COVERAGE) & (ranks > 1) & enough
    z, guarded, blamed, decided_by = _guarded_z(design, order, aside[order], float(critical_value((1 - level) / 2)))
    found, place = relation(z, level, judged[order], aside[order]), np.argsort(order)
    ahead_of, behind = (count[place] for count in found.counts())
    aside_below = aside.sum() - np.searchsorted(np.sort(ranks[aside]), ranks, side="right")
    rank_low, rank_high = np.where(judged & enough, [1 + behind, len(order) - ahead_of - aside_below], np.nan)
    return Verdict(
        *(design, level, found, place, aside, guarded, blamed, decided_by),
        winner=study.methods[order[0]] if 1 in found.top_sets else None,
        top_sets=found.top_sets.tolist(),
        could_be_first=picked(study.methods, order[((behind == 0) & ~aside)[order]]) if enough else None,
        rank_low=rank_low,
        rank_high=rank_high,
    )


def _guarded_z(
    design: Design, order: Ints, aside: Mask, critical: float
) -> tuple[Floats, Ints, dict[str, tuple[str, ...]], str | None]:
    """By place: z after the guards, and as in `Verdict` the pairs `guarded`, the names `blamed`, and who decided."""
    n, decided_by = len(order), None
    blamed: dict[str, tuple[str, ...]] = {}
    z = np.zeros((n, n), np.float32 if n <= _MOST_IN_SINGLE_PRECISION else np.float16)
    guarded, blocks = np.zeros((n, n), np.int8), list(chunks(n - 1, 1, budget=64))
    if design.judged.sum() < 2:
        return z, guarded, blamed, None

    def wins() -> bool:
        return bool(((z[0] >= critical) | aside)[1:].all())

    for rows in tracked(blocks, "Testing the pairs"):
        z[rows, rows.start :] = design.z(order[rows], order[rows.start :])
    for number, (name, guard) in enumerate(GUARDS.items(), 1):
        won = wins()
        if (won or not guard.of_winner) and (limit := guard.limit(design, order)):
            for rows in tracked([slice(0, 1)] if guard.of_winner else blocks, "Guarding the pairs"):
                at, most = (rows, slice(rows.start, n)), limit.z(order[rows], order[rows.start :])
                guarded[at][(z[at] >= critical) & (most < critical)] = number
                np.minimum(z[at], most, out=z[at], casting="unsafe")
            blamed[name], decided_by = limit.names, name if won and not wins() else decided_by
    return z, guarded, blamed, decided_by


def _stretch(study: Study) -> float:
    """The range of the scores were the pooled values all but the same, and in one order on every metric."""
    values, sign = study.pooled.values, study.pooled.scales.sign[:, 0]
    centre = mean(values, 1)
    gaps = sign * np.sort(filled(sign * (values - centre)), axis=1)
    scores = pipeline.finish(replace(study.pooled, values=centre + 1e-6 * gaps), study.plan).scores[0]
    return float(filled(highest(scores) - lowest(scores))[0])
