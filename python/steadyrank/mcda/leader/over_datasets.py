"""The scope of other datasets like these. Its units are the datasets, or whole clusters of them."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from steadyrank import pipeline
from steadyrank.base.arrays import Floats, Ints, Mask, divide, filled
from steadyrank.mcda.leader.design import Design, stratified_counts
from steadyrank.pipeline import Cube, Pooled, Prepared
from steadyrank.ranking import Study
from steadyrank.ranking.score_words import is_win_rate
from steadyrank.stats.resampled import Draws
from steadyrank.stats.small_samples import Satterthwaite

FEWEST_UNITS = 5
"""The fewest datasets, or clusters, on which a method is judged."""


def units_and_strata(study: Study) -> tuple[Ints, Ints]:
    """Each dataset's unit, and each unit's stratum, in rising order. A stratum is a group of datasets."""
    strata, groups = np.zeros(study.clusters.max() + 1, dtype=int), study.cube.dataset_groups
    if groups is not None:
        links = np.unique(np.stack([study.clusters, groups]), axis=1)
        alone = np.bincount(links[1]) == 1
        # A group of one unit cannot vary by itself, so such groups are drawn from together.
        if links.shape[1] == len(strata) and alone.sum() != 1:
            strata = np.unique(np.where(alone[links[1]], -1, links[1]), return_inverse=True)[1]
    order = np.argsort(strata, kind="stable")
    return np.argsort(order)[study.clusters], strata[order]


@dataclass(frozen=True)
class _WholeGroups(Cube):
    """A cube in which a group that lies within one cluster counts as often as it is drawn."""

    whole: Mask | bool = False

    def weights(self, counts: Floats) -> Floats:
        return super().weights(counts) * np.where(self.whole, counts, 1)


class OverDatasets(Design):
    """The test ranks random halves of the units.

    For a mean, a half reverses or levels a lead exactly as often as flipped signs would (Hartigan 1969). So it is the
    sign-flip test, and holds for a few large gaps, or for plain wins and losses, where a t test or a bootstrap errs.
    """

    over = "datasets"

    @cached_property
    def _layout(self) -> tuple[Ints, Ints]:
        return units_and_strata(self.study)

    @property
    def size(self) -> int:
        return max(len(self.study.datasets), len(self.study.methods) * len(self.study.metrics))

    @cached_property
    def allowance(self) -> Satterthwaite:
        study, (units, strata) = self.study, self._layout
        cells = study.observed[..., None] if study.plan.missing_rule.as_failed else study.known
        cells = cells[..., :1] if cells.all() else cells
        weights = study.cube.weights(study.observed.astype(float))
        weights = np.einsum("kd,kdm->dm", divide(weights, weights.sum(axis=1, keepdims=True), if_zero=0.0), cells)
        order = np.argsort(units, kind="stable")
        weights = np.add.reduceat(weights[order], np.flatnonzero(np.diff(units[order], prepend=-1)))
        found = Satterthwaite.of_weights(weights, strata)
        df = np.where((weights > 0).sum(axis=0) >= FEWEST_UNITS, found.df, np.nan)
        return Satterthwaite(*(np.broadcast_to(x, len(study.methods)) for x in (found.inflation, df)))

    @cached_property
    def _drawable(self) -> Prepared:
        cube = self.prepared.cube
        if cube.dataset_groups is None:
            return self.prepared
        alone = np.bincount(np.unique(np.stack([self.study.clusters, cube.dataset_groups]), axis=1)[1]) == 1
        cells = {field.name: getattr(cube, field.name) for field in fields(Cube)}
        return replace(self.prepared, cube=_WholeGroups(**cells, whole=alone[cube.dataset_groups]))

    def pooled(self, rng: np.random.Generator, draws: slice) -> Pooled:
        units, strata = self._layout
        return pipeline.pool(self._drawable, stratified_counts(rng, draws.stop - draws.start, strata).take(units, 1))

    @cached_property
    def _halves(self) -> Draws:
        """All the halves if they are few. A stratum that would be empty is taken whole."""
        (units, strata), study = self._layout, self.study
        every = 2 ** min(len(strata), 30) <= max(2 * self.draws, 64)

        def pooled(rng: np.random.Generator, draws: slice) -> Pooled:
            numbers = np.arange(draws.start, draws.stop)[:, None] + 1
            taken = numbers >> np.arange(len(strata)) & 1 if every else rng.integers(0, 2, (len(numbers), len(strata)))
            empty = np.add.reduceat(taken, np.flatnonzero(np.diff(strata, prepend=-1)), axis=1) == 0
            counts = taken.astype(bool).take(units, 1) | empty.take(strata[units], 1)
            return pipeline.pool(self._drawable, counts.astype(float))

        # Level halves count against a lead. A second statistic makes them rarer, and leaves the test exact.
        tiebreak = filled(self.dataset_ranks, len(study.methods)) ** 2
        halves = self.ranked(2 ** len(strata) - 1 if every else self.draws, pooled, tiebreak)
        # Halves of n units vary about (n + 1) / (n - 1) times as much as their mean, but less in the smallest strata.
        plain = replace(self.allowance, inflation=self.allowance.df / (self.allowance.df + 2))
        return halves if strata.any() else replace(halves, allowance=plain)

    def statistic(self, a: Ints, b: Ints) -> Floats:
        """Gaps that are all alike do not show that gaps cannot vary, so each is given the noise of one place."""
        scores, strata = self.outcome.scores[0], self._layout[1]
        place = (1.0 if is_win_rate(self.study) else float(np.ptp(scores))) / (len(scores) - 1)
        return self._halves.z(a, b, studentized=bool(strata.any()), least_variance=place**2 / len(strata))

    def notes(self) -> Iterator[str]:
        units, strata = self._layout
        if len(strata) < len(units):
            yield f"The {len(units):,} datasets were resampled as {len(strata):,} whole clusters."
        if strata.any():
            yield "Each group of datasets was resampled by itself, so the intervals hold for this mix of groups."
