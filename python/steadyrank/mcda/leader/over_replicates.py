"""The scope of these same datasets, with new items, folds or seeds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from steadyrank import pipeline
from steadyrank.base.arrays import Floats, Ints, Mask, divide, filled, lowest, mean, present, sd
from steadyrank.benchmark import OK
from steadyrank.mcda.leader.design import Design, stratified_counts
from steadyrank.mcda.parts.replicated import moved
from steadyrank.pipeline import Pooled
from steadyrank.ranking.sampling import between_datasets, right_or_wrong, samples
from steadyrank.stats.resampled import LARGEST_Z, count_below
from steadyrank.stats.small_samples import Satterthwaite
from steadyrank.stats.standard_errors import Estimate, Sample, Seeds, combined, mean_correlation

FEWEST_REPLICATES = 3
_AMPLE = 1e6
_MOST_PAIRED = 4_000_000
"""Methods x methods x datasets, for the closed form."""
_FEW_RESULTS = 10
"""The draws' noise shifts a count of wins by under 0.1 a result, which on so few is within its error."""
_ATTENUATION = 3 / 2
"""At worst, between tied methods, a win has a variance of 1/4 over repeats but of 1/6 over the draws of one."""


@dataclass(frozen=True)
class _Noise:
    """The `variance` and `df` of each result, and the part of the variance that is its `own`: (metrics, datasets,
    methods). For a dataset whose units the methods share, E'E is the rest, of its `shared` (rank, metrics x methods).
    """

    variance: Floats
    df: Floats
    own: Floats
    shared: dict[int, Floats]


class OverReplicates(Design):
    """A plain mean has a t test. For any other score, each result is drawn about its value, with errors like t's.

    Resampling would never reverse three seeds that agree, though they agree by chance one time in four. So only a
    pooling that takes the single runs resamples them.
    """

    over = "replicates"

    @cached_property
    def _samples(self) -> list[list[Sample | Seeds]]:
        """By metric and dataset."""
        methods, datasets, metrics = self.study.positions
        return [list(samples(self.study.source, k, datasets, methods)) for k in metrics.tolist()]

    @cached_property
    def _means(self) -> Estimate:
        """(metrics, datasets, methods)."""
        means = [[_allowing_for_sizes(sample, sample.means()) for sample in row] for row in self._samples]
        return Estimate(*np.array([[(m.value, m.variance, m.df) for m in row] for row in means]).transpose(2, 0, 1, 3))

    @cached_property
    def _half_a_miss(self) -> Floats:
        """Added to the variance of a share of right answers, which is 0 if all agree (Agresti and Min 2005)."""
        added = np.zeros(self.study.observed.shape)
        for k, row in enumerate(self._samples):
            if right_or_wrong(self.study.source, int(self.study.positions[2][k])):
                added[k] = [0.5 / len(x.values) ** 2 if isinstance(x, Sample) else 0.0 for x in row]
        return added

    @cached_property
    def _noise(self) -> _Noise:
        values, means, shared = self.study.cube.values[0], self._means, {}
        # The noise of a result with one run is unknown, but no more than the spread of the methods on that dataset.
        single = np.isnan(means.variance) & ~np.isnan(values)
        variance = filled(np.where(single, sd(values) ** 2, means.variance))
        own = variance + self._half_a_miss[..., None]
        for d, by_metric in enumerate(zip(*self._samples, strict=True)):
            if isinstance(first := by_metric[0], Sample):
                together = replace(first, values=np.hstack([x.values for x in by_metric]))
                shared[d] = _factor(*map(filled, together.errors()))
                own[:, d] -= variance[:, d] * ~single[:, d]
                for k, sample in enumerate(by_metric):
                    own[k, d] += sample.of_runs.variance if isinstance(sample, Sample) and sample.of_runs else 0
        return _Noise(variance, np.where(single, (present(values) - 1).clip(1), means.df), own.clip(0), shared)

    @cached_property
    def _compares(self) -> bool:
        """Whether the methods are compared on each dataset, so that noise draws their scores together."""
        by_field = any(pooling.depends_on_field for pooling in self.prepared.poolings)
        return by_field or self.study.plan.aggregation_rule.ranks_datasets

    @cached_property
    def _df(self) -> float:
        """Of the variance of a sum over the datasets (Satterthwaite 1946), for the metric and method with the fewest.

        Where wins are counted, a dataset's part in that variance is how open it is between the first two methods.
        """
        from scipy.special import stdtr

        parts, df = self._noise.variance * self.judged, np.where(self.judged, self._noise.df, np.nan)
        if self._compares and not self.prepared.takes_runs:
            two = np.argsort(self.study.outcome.ranks[0], kind="stable")[:2]
            gaps, spread = np.diff(self.study.oriented()[..., two]), parts[..., two].sum(axis=-1, keepdims=True) ** 0.5
            df = lowest(df)
            parts = filled(stdtr(df, -np.abs(divide(gaps, spread, if_zero=np.inf)))) + 1e-9 * ~np.isnan(df)
        found = float(
            filled(lowest(divide(parts.sum(axis=1) ** 2, filled(parts**2 / df).sum(axis=1)).ravel()), _AMPLE)[0]
        )
        rho, datasets = self.between_datasets, len(self.study.datasets)
        return min(found, float(np.nanmin(df)) * ((1 + rho * (datasets - 1)) / (rho * datasets)) ** 2) if rho else found

    @cached_property
    def _between_metrics(self) -> float:
        """The correlation of a seed's errors, on average. Without the runs it is 1, the widest case."""
        study = self.study
        if (kept := study.source.replicates) is None or len(self._noise.shared) == len(study.datasets):
            return 1.0
        runs = study.cube.scales.sign[..., None] * study.cube.scales.distances(study.cut(kept.settled))
        errors = divide(runs - mean(runs, 0), sd(runs, 0)).swapaxes(0, 1).reshape(len(study.metrics), -1)
        return mean_correlation(errors, np.zeros(len(errors), dtype=int))

    @cached_property
    def _runs_move_items(self) -> bool:
        """Then they are taken to move all the datasets together too, as one trained model's do."""
        kept = self.study.source.replicates
        if kept is None or kept.runs is None or len(self.study.datasets) == 1:
            return False
        return any(isinstance(x, Sample) and x.of_runs for row in self._samples for x in row)

    @cached_property
    def between_datasets(self) -> float:
        """The correlation between datasets of the errors that are each result's own."""
        return 1.0 if self._runs_move_items else between_datasets(self.study)

    @cached_property
    def judged(self) -> Mask:
        return np.asarray((self._means.df > FEWEST_REPLICATES - 2).any(axis=(0, 1)))

    @cached_property
    def allowance(self) -> Satterthwaite:
        inflation, df = 1.0, _AMPLE
        if self.prepared.takes_runs:
            # The runs themselves cannot be stretched, so the allowance for few or overlapping ones is made afterwards.
            n = np.where(self.judged, self._means.df, np.nan) + 1
            test_share = np.array([x.test_share for x in self._samples[0]])[:, None]
            inflation, df = np.nanmax(n / (n - 1) * (1 + n * test_share / (1 - test_share)), initial=1), self._df
        return Satterthwaite(np.full(len(self.judged), inflation), np.where(self.judged, df, np.nan))

    @property
    def size(self) -> int:
        return self.prepared.cells.size if self.prepared.runs is None else self.prepared.runs.size

    def pooled(self, rng: np.random.Generator, draws: slice) -> Pooled:
        cube, noise, count = self.prepared.cube, self._noise, draws.stop - draws.start
        if self.prepared.runs is not None:
            return pipeline.pool(self.prepared, run_counts=self._run_counts(rng, count, self.prepared.runs[0]))
        errors = rng.standard_normal((count, 1, *noise.own.shape[1:]))
        if (rho := self._between_metrics) < 1:
            errors = rho**0.5 * errors + (1 - rho) ** 0.5 * rng.standard_normal((count, *noise.own.shape))
        if rho := self.between_datasets:
            errors = (1 - rho) ** 0.5 * errors + rho**0.5 * rng.standard_normal((count, 1, 1, errors.shape[-1]))
        errors = errors * (cube.scales.sign[..., None] * noise.own**0.5)
        rho = between_datasets(self.study)
        common = rng.standard_normal((count, noise.own[:, 0].size)) if rho and noise.shared else None
        for d, factor in noise.shared.items():
            deviates = rng.standard_normal((count, len(factor)))
            if common is not None:
                # The polar factor turns what the datasets share into this one's directions.
                left, _, right = np.linalg.svd(factor, full_matrices=False)
                deviates = (1 - rho) ** 0.5 * deviates + rho**0.5 * common @ (left @ right).T
            errors[:, :, d] += (deviates @ factor).reshape(count, len(noise.own), -1)
        errors *= np.sqrt(self._df / rng.chisquare(self._df, (count, 1, 1, 1)))
        cube = replace(cube, values=moved(cube.values[0], errors, cube.scales))
        if cube.lost is not None and self.study.source.n is not None:
            # The share of a result's runs that failed is an estimate too.
            n = self.study.cut(self.study.source.n)
            shares = rng.beta(n * cube.lost + 0.5, n * (1 - cube.lost) + 0.5, cube.values.shape)
            cube = replace(cube, lost=np.where((cube.lost > 0) & (cube.lost < 1), shares, cube.lost))
        return pipeline.pool(pipeline.prepare(cube, self.study.plan))

    def _run_counts(self, rng: np.random.Generator, draws: int, runs: Floats) -> Floats:
        """How often each run is taken, items and clusters whole. (draws, datasets, runs, methods or 1)."""
        kept = self.study.source.replicates
        assert kept is not None
        used = np.any(~np.isnan(runs), axis=1).transpose(1, 2, 0)
        used = np.any(used, axis=1, keepdims=True) if kept.paired else used
        unit, slots = np.indices(used.shape)[2], used.shape[2]
        for offset, codes in enumerate((kept.items, kept.item_clusters), 1):
            if codes is not None:
                codes = codes[self.study.positions[1], None]
                unit = np.where(codes >= 0, offset * slots + codes, unit)
        span = int(unit.max()) + 1
        keys, units = np.unique(np.flatnonzero(used) // slots * span + unit[used], return_inverse=True)
        counts = np.zeros((draws, used.size))
        counts[:, used.ravel()] = stratified_counts(rng, draws, keys // span)[:, units]
        return counts.reshape(draws, *used.shape).swapaxes(-1, -2)

    @cached_property
    def _closed_form(self) -> tuple[Estimate, Estimate] | None:
        """The errors of the scores, and of all their differences, where a score is the mean of one metric."""
        study, pooling = self.study, self.prepared.poolings[0]
        plain = pooling.linear and pooling.unit == "own" and study.cards[0].target is None
        plain &= not (study.plan.normalizes or self._compares) and study.plan.aggregation_rule.linear_in_values
        small = len(study.metrics) == 1 and len(study.methods) ** 2 * len(study.datasets) <= _MOST_PAIRED
        if not (plain and small and (study.status == OK).all()) or self._runs_move_items:
            return None
        weights = study.cube.weights(np.ones(len(study.datasets)))
        added = np.mean((weights / weights.sum()) ** 2 * self._half_a_miss[0])
        of_means, of_pairs = (between_datasets(study, paired=paired) for paired in (False, True))
        means = combined([self._means[0, d] for d in range(len(weights))], weights, of_means)
        pairs = combined([_allowing_for_sizes(x, x.differences()) for x in self._samples[0]], weights, of_pairs)
        if np.isnan(pairs.variance[np.ix_(self.judged, self.judged)]).any():
            return None
        # A share by itself takes two of each, as in Agresti and Coull's (1998) interval.
        return replace(means, variance=means.variance + 4 * added), replace(pairs, variance=pairs.variance + 2 * added)

    def statistic(self, a: Ints, b: Ints) -> Floats:
        from scipy.special import ndtri, stdtr

        if self._closed_form:
            pairs, scores = self._closed_form[1][np.ix_(a, b)], self.outcome.scores[0]
            t = divide(scores[a, None] - scores[b], pairs.standard_error, if_zero=np.inf)
            return np.asarray(-ndtri(stdtr(pairs.df, -t))).clip(0, LARGEST_Z)
        z = self.bootstrap.z(a, b, studentized=self.prepared.takes_runs)
        if self._compares and self.study.observed.sum() > _FEW_RESULTS:
            # Added noise takes more from narrow wins than from wide ones. Over many results that could make a lead in
            # the draws alone, so if the rival wins anywhere, the lead as measured must pass too.
            ranks = self.dataset_ranks.astype(np.float32)
            measured = self.bootstrap.z_of_lead(a, b, inflation=_ATTENUATION)
            return np.where(count_below(-ranks.take(a, axis=1), -ranks.take(b, axis=1)), np.minimum(z, measured), z)
        return z

    def df(self, a: Ints, b: Ints) -> Floats:
        return np.asarray(self._closed_form[1].df[a, b]) if self._closed_form else super().df(a, b)

    def standard_error(self, a: Ints, b: Ints) -> Floats:
        return self._closed_form[1][a, b].standard_error if self._closed_form else super().standard_error(a, b)

    def score_bounds(self, tail: float) -> tuple[Floats, Floats]:
        if not self._closed_form:
            return super().score_bounds(tail)
        scores, half = self.outcome.scores[0], self._closed_form[0].half_width(tail)
        return scores - half, scores + half

    def difference_bounds(self, a: Ints, b: Ints, tail: Floats) -> tuple[Floats, Floats]:
        from scipy.special import stdtrit

        if not self._closed_form:
            return super().difference_bounds(a, b, tail)
        pairs, difference = self._closed_form[1][a, b], self.outcome.scores[0, a] - self.outcome.scores[0, b]
        half = -stdtrit(pairs.df, tail) * pairs.standard_error
        return difference - half, difference + half

    def notes(self) -> Iterator[str]:
        if any(x.test_share for x in self._samples[0]):
            yield "The splits of a dataset share their data, and the verdict on these datasets allows for that."
        if any(isinstance(x, Sample) and x.clusters is not None for x in self._samples[0]):
            yield f"The verdict on these datasets takes each {self.study.source.noun('item_cluster')} as a whole."
        if between_datasets(self.study):
            yield "Replicates with one label fare alike on several datasets, and the verdicts allow for that."
        if self._compares:
            yield (
                "On these datasets, the verdict is for the average over repeats of this benchmark. With more "
                "replicates of each result, narrow wins would become steadier and the scores would change."
            )


def _allowing_for_sizes(sample: Sample | Seeds, found: Estimate) -> Estimate:
    """With the geometric mean of its df and of those that hold if the items of each cluster all move together.

    Bell and McCaffrey's take the items as independent, and are too many where a few large clusters do differ.
    """
    if isinstance(sample, Seeds) or (codes := sample.clusters) is None:
        return found
    sizes = np.append(np.bincount(codes[codes >= 0]), np.ones(np.count_nonzero(codes < 0))).astype(float)
    together = Satterthwaite.of_weights(sizes[:, None], np.zeros(len(sizes), dtype=int)).df
    return replace(found, df=np.minimum(found.df, np.sqrt(found.df * together)))


def _factor(by_unit: Floats, by_cluster: Floats | None = None) -> Floats:
    """Errors of few rows whose covariance is that by unit, and more in each direction in which clusters have more."""
    errors = np.asarray(np.linalg.qr(by_unit, mode="r")) if len(by_unit) > by_unit.shape[1] else by_unit
    if by_cluster is None:
        return errors
    scale = np.sqrt((errors**2).sum(axis=0))
    whole, single = (divide(x, scale, if_zero=0.0) for x in (by_cluster, errors))
    excess, directions = np.linalg.eigh(whole.T @ whole - single.T @ single)
    return np.vstack([errors, (directions * np.sqrt(excess.clip(0))).T[excess > 1e-9] * scale])
