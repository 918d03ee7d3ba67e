"""What the two scopes of a verdict have in common: a study is drawn again, and each draw ranked by the whole recipe."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from steadyrank import pipeline
from steadyrank.base import SteadyrankError, tracked
from steadyrank.base.arrays import CACHED, Floats, Ints, Mask, chunks, sd
from steadyrank.pipeline import Outcome, Pooled, Prepared
from steadyrank.ranking import Study, refusals
from steadyrank.stats.resampled import Draws
from steadyrank.stats.small_samples import Satterthwaite

Scope = Literal["datasets", "replicates"]


class NothingToResampleError(SteadyrankError):
    """The benchmark has a ranking, but is too small or too sparse to be drawn again."""


def stratified_counts(rng: np.random.Generator, draws: int, strata: Ints) -> Floats:
    """How often each unit is taken when every one of the sorted `strata` is drawn with replacement. (draws, units)."""
    sizes = np.bincount(strata)
    taken = (rng.random((draws, len(strata))) * sizes[strata]).astype(np.intp)
    taken += (sizes.cumsum() - sizes)[strata]
    taken += np.arange(0, taken.size, len(strata))[:, None]
    return np.bincount(taken.ravel(), minlength=taken.size).reshape(taken.shape).astype(float)


@dataclass(frozen=True, eq=False)
class Design(ABC):
    """One scope of a `study`, whose cells are `prepared`: its own, or those of a guard. Methods go by position."""

    over: ClassVar[Scope]
    study: Study
    prepared: Prepared
    draws: int
    seed: int

    @property
    @abstractmethod
    def allowance(self) -> Satterthwaite:
        """For each method's bootstrap draws; NaN if it has too little to be judged."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The elements of one draw's largest array."""

    @abstractmethod
    def pooled(self, rng: np.random.Generator, draws: slice) -> Pooled:
        """These of the bootstrap's draws."""

    @abstractmethod
    def statistic(self, a: Ints, b: Ints) -> Floats:
        """As `z`, for the pairs in which the first ranks higher."""

    @abstractmethod
    def notes(self) -> Iterator[str]: ...

    @cached_property
    def outcome(self) -> Outcome:
        own = self.prepared is self.study.prepared
        return self.study.outcome if own else pipeline.finish(pipeline.pool(self.prepared), self.study.plan)

    @cached_property
    def dataset_ranks(self) -> Floats:
        """(datasets, methods)."""
        if self.prepared is self.study.prepared:
            return self.study.per_dataset.ranks
        plan = self.study.plan
        return pipeline.finish(pipeline.per_dataset(self.prepared.cube, plan, self.prepared), plan).ranks

    @cached_property
    def judged(self) -> Mask:
        return np.asarray(~np.isnan(self.allowance.df))

    def z(self, a: Ints, b: Ints) -> Floats:
        """How surely each of `a` is ahead of each of `b`, as a normal deviate; 0 unless it ranks higher."""
        ranks = np.where(self.judged, self.outcome.ranks[0], np.nan)
        return np.where(ranks[a, None] < ranks[b], self.statistic(a, b), 0)

    def df(self, a: Ints, b: Ints) -> Floats:
        return np.asarray(np.minimum(self.allowance.df[a], self.allowance.df[b]))

    def score_bounds(self, tail: float) -> tuple[Floats, Floats]:
        return self.bootstrap.score_bounds(tail)

    def difference_bounds(self, a: Ints, b: Ints, tail: Floats) -> tuple[Floats, Floats]:
        return self.bootstrap.difference_bounds(a, b, tail)

    def standard_error(self, a: Ints, b: Ints) -> Floats:
        """Of each pair's difference in score."""
        scores, inflation = self.bootstrap.scores, self.allowance.inflation
        return np.asarray(sd(scores[:, a] - scores[:, b], 0)[0] * np.sqrt(np.maximum(inflation[a], inflation[b])))

    @cached_property
    def bootstrap(self) -> Draws:
        return self.ranked(self.draws, self.pooled)

    def ranked(
        self, draws: int, pool: Callable[[np.random.Generator, slice], Pooled], tiebreak: Floats | None = None
    ) -> Draws:
        """The draws that can be ranked.

        Tied ranks are told apart by the sum of `tiebreak` (datasets, methods), whole numbers, over a draw's datasets.
        """
        scores = np.empty((draws, len(self.study.methods)))
        ranks, rng, why = np.empty(scores.shape, np.float32), np.random.default_rng(self.seed), None
        for part in tracked(chunks(draws, self.size), "Resampling"):
            pooled = pool(rng, part)
            for some in chunks(len(pooled.values), pooled.values[0].size, 4 * CACHED):
                drawn = pipeline.finish(pooled[some], self.study.plan)
                scores[part][some], ranks[part][some] = drawn.scores, drawn.ranks
                why = why or refusals.reason(self.study, drawn, int(drawn.refused.argmax()))
            if tiebreak is not None and pooled.origin is not None:
                ranks[part] += (pooled.origin.weights > 0) @ tiebreak / (2 * tiebreak.sum(axis=0).max())
        kept, why = (ranks < 2).any(axis=1), why or "they take no dataset on which two methods meet"
        if kept.sum() < draws / 4:
            raise NothingToResampleError(f"Most draws of the {self.over} cannot be ranked: {why}.")
        return Draws(self.outcome.scores[0], scores[kept], ranks[kept], self.allowance, why)
