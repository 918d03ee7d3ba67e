"""Two methods on the results that both have, so that no third method and no fitted result has a part."""

import numpy as np

from steadyrank.base import SteadyrankError, did_you_mean, listed
from steadyrank.base.arrays import Floats, Ints, Mask, chunks, divide, filled
from steadyrank.base.ties import BELOW_ANY_VALUE, TOLERANCE
from steadyrank.benchmark import FAILED, OK
from steadyrank.mcda.leader.design import NothingToResampleError, Scope
from steadyrank.mcda.leader.verdicts import Verdict, verdicts
from steadyrank.pipeline.outcome import unit_weights
from steadyrank.ranking import Study
from steadyrank.ranking.items import cut
from steadyrank.ranking.measured import as_measured, incomplete
from steadyrank.ranking.sampling import has_items, samples
from steadyrank.stats.standard_errors import Sample


def entrants(study: Study, *methods: str) -> Study:
    """The study in which these methods can be compared with the ranked ones, provisional or not."""
    known = [*study.methods, *study.provisional]
    for method in methods:
        if method in known:
            continue
        if reasons := [reason for name, reason in study.dropped if name == method]:
            raise SteadyrankError(f"{method} has no rank, being {reasons[0]}.")
        hint = did_you_mean(str(method), known) or f" The methods are {listed(known, 20)}."
        raise SteadyrankError(f"There is no method {method}.{hint}")
    if placed := [method for method in methods if method in study.provisional]:
        recipe = study.recipe.but(variants="separate", placed=(*study.recipe.placed, *placed), min_coverage=0)
        study = Study(study.source, recipe, provisional=[name for name in study.provisional if name not in placed])
        if alone := [method for method in placed if method not in study.methods]:
            raise SteadyrankError(f"{alone[0]} shares no result with the ranked methods.")
    if len(study.methods) < 2:
        raise SteadyrankError(f"{methods[0]} has no rival.")
    return study


def on_one_metric(study: Study, metric: str) -> Study:
    """The study in which only this metric or cost is scored."""
    return study if study.metrics == (metric,) else study.but(weighting="equal").on_metrics([metric])


def scopes_of(
    study: Study, over: Scope | None, draws: int, level: float, seed: int
) -> tuple[Verdict | None, dict[Scope, Verdict]]:
    """The verdict in the scope asked for, and in each that the data allow; none if the data are too few."""
    try:
        found = verdicts(study, over, draws, level, seed)
    except NothingToResampleError:
        return None, {}
    return found.plain, found.scopes


def shared_weights(study: Study, shared: Mask) -> Floats:
    """The weights of the datasets that a method shares with each rival, which sum to 1. (datasets, rivals)."""
    weights = study.cube.weights(shared.T.astype(float)).T
    return divide(weights, weights.sum(axis=0), if_zero=0.0)


class SharedValues:
    """The `values` (metrics, datasets, methods) of these metrics of the source, and those on a pair's common items.

    A failed replicate is at the bad end of the scale, unless only what was `measured` is wanted.
    """

    def __init__(self, study: Study, metrics: Ints, measured: bool = False) -> None:
        source, (methods, datasets, _) = study.source, study.positions
        self.values: Floats = cut(as_measured(source)[0] if measured else source.values, (methods, datasets, metrics))
        self._uneven = []
        if source.item_share is not None or has_items(source):
            for k, lacking in enumerate(cut(incomplete(source), (methods, datasets, metrics)).any(axis=-1)):
                found = samples(source, int(metrics[k]), datasets[lacking], methods, measured)
                self._uneven += [((k, d), sample) for d, sample in zip(np.flatnonzero(lacking), found, strict=True)]

    def of(self, method: int) -> tuple[Floats, Floats]:
        """The method's value against each rival, and the rival's. Both broadcast to (metrics, datasets, methods)."""
        own, theirs = self.values[..., [method]], self.values
        if self._uneven:
            own, theirs = own.repeat(theirs.shape[-1], axis=-1), theirs.copy()
        for at, sample in self._uneven:
            own[at], theirs[at] = sample.shared_means(method)
        return own, theirs


class Records:
    """Which of two methods wins each dataset: the one that wins the greater weight of metrics there.

    A failure loses to every value. A difference within the card's noise floor is a tie. A `floor` replaces the cards':
    it is in the units of a single metric, and with several it applies to the weight won less the weight lost.
    """

    def __init__(self, study: Study, floor: float | None = None) -> None:
        self._scales, self._shared = study.cube.scales, SharedValues(study, study.positions[2])
        holes_fail = study.plan.missing_rule.as_failed
        self._failed = (study.status != OK) & study.observed[..., None] if holes_fail else study.status == FAILED
        self.good = self._good(self._shared.values, self._failed)
        """(metrics, datasets, methods), higher being better."""
        single = len(study.metrics) == 1
        floors = np.array([(card.noise_floor or 0.0) if floor is None else floor * single for card in study.cards])
        size = filled(np.abs(self._shared.values)) + np.abs(filled(self._scales.target))[..., None]
        self._tie = TOLERANCE * size + floors[:, None, None]
        self._tie_of_weights = TOLERANCE + (floor if floor and not single else 0.0)
        self._weights = unit_weights(study.plan, np.ones(len(study.metrics)))

    def _good(self, values: Floats, failed: Mask) -> Floats:
        return np.where(failed, BELOW_ANY_VALUE, self._scales.sign[..., None] * self._scales.distances(values))

    def of(self, method: int) -> Floats:
        """1 for a win of the method, 0 for a tie and -1 for a loss; NaN where they do not meet. (datasets, methods)."""
        own, theirs = self._shared.of(method)
        own = self._good(own, self._failed[..., [method]])
        theirs = self.good if theirs is self._shared.values else self._good(theirs, self._failed)
        record, ran = np.full(theirs.shape[1:], np.nan), np.flatnonzero(~np.isnan(own).all(axis=(0, 2)))
        # Parts that fit the processor's cache save a second on 5 million results.
        for part in (ran[some] for some in chunks(len(ran), theirs[:, 0].size, budget=1 << 16)):
            gaps, tie = own[:, part] - theirs[:, part], self._tie[:, part]
            tie = np.maximum(tie[..., [method]], tie)
            signs = (gaps > tie).astype(np.int8) - (gaps < -tie)
            leads = divide(*(np.einsum("k,kdm->dm", self._weights, x) for x in (signs, ~np.isnan(gaps))))
            record[part] = np.where(np.abs(leads) <= self._tie_of_weights, 0.0, np.sign(leads))
        return record


def item_samples(study: Study, k: int, among: Ints | slice = slice(None)) -> list[Sample]:
    """The measured values of the source's metric at `k`, for each dataset that has items."""
    methods, datasets, _ = study.positions
    found = samples(study.source, k, datasets, methods[among], measured=True) if has_items(study.source) else ()
    return [sample for sample in found if isinstance(sample, Sample) and not sample.test_share]
