"""The size of one method's lead over each rival on each metric, in the metric's own units, and against a margin."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from steadyrank.base import SteadyrankError, check_number, counted, listed, spell
from steadyrank.base.arrays import Floats, Ints, Mask, divide, filled, highest
from steadyrank.base.ties import TOLERANCE
from steadyrank.benchmark import OK
from steadyrank.cards import HIGHER
from steadyrank.cards.stated import named
from steadyrank.cards.units import FRACTION, PERCENT, unit_of, without_unit
from steadyrank.mcda.leader.over_datasets import FEWEST_UNITS
from steadyrank.mcda.leader.records import SharedValues, item_samples, shared_weights
from steadyrank.ranking import Study
from steadyrank.ranking.labs import to_one_level
from steadyrank.ranking.sampling import between_datasets, right_or_wrong, samples
from steadyrank.stats.standard_errors import Estimate, Sample, combined, unit_sums

Margins = Mapping[str, float | str] | float | str | None


@dataclass(frozen=True)
class Margin:
    """A difference that does not matter: in the metric's unit, or as a share of the rival's value if `relative`."""

    size: float
    relative: bool = False


def compared_metrics(study: Study) -> list[str]:
    """The scored metrics, the heaviest first, and then the costs."""
    scored = [study.metrics[k] for k in np.argsort(-study.outcome.weights[0].round(12), kind="stable")]
    return [*scored, *(cost for cost in study.beside if cost not in study.incomparable)]


def ratio_words(n_datasets: int) -> str:
    """What a ratio is of, for a legend. On one dataset it is of plain means."""
    return f"{'the geometric mean of its value' if n_datasets > 1 else 'its mean'} over the rival's"


def margins_of(study: Study, given: Margins) -> dict[str, Margin]:
    """The margin of each metric and cost that has one: as given, or else its card's noise floor."""
    metrics, cards = compared_metrics(study), study.source.cards_by_metric
    found = {metric: Margin(floor) for metric in metrics if (floor := cards[metric].noise_floor)}
    if given is not None and not isinstance(given, Mapping):
        if len(study.metrics) > 1:
            raise SteadyrankError(f"{spell(margin=...)} must name its metric, as there are {listed(study.metrics)}.")
        given = {study.metrics[0]: given}
    for name, size in (given or {}).items():
        if not (matching := named(str(name), metrics)):
            raise SteadyrankError(f"There is no metric {name} for a margin. The metrics are {listed(metrics, 40)}.")
        relative = isinstance(size, str) and size.endswith("%")
        if relative and not all(cards[metric].ratio_scale for metric in matching):
            raise SteadyrankError(f"{name} is not on a ratio scale, so give its margin in its own unit, not as {size}.")
        number = pl.Series([size.removesuffix("%")]).cast(float, strict=False)[0] if isinstance(size, str) else size
        number = check_number("margin", size if number is None else number, 0, np.inf)
        found |= dict.fromkeys(matching, Margin(number / 100 if relative else number, relative))
    return found


class Effects:
    """The method at `m` against each method, on the measured values of one metric that both have.

    The arrays are (datasets, methods), and the estimates (methods,).
    """

    def __init__(self, study: Study, metric: str, m: int) -> None:
        self.study, self.metric, self.m, self.k = study, metric, m, study.source.metrics.index(metric)
        self.card = study.source.cards[self.k]
        self.sign = 1 if self.card.polarity == HIGHER else -1
        sides = SharedValues(study, np.array([self.k]), measured=True).of(m)
        self.own, self.theirs = (self._distances(x[0]) for x in sides)
        self.shared: Mask = ~np.isnan(self.own - self.theirs)
        positive = (self.own > 0) & (self.theirs > 0)
        self.ratio: Mask = np.all(positive | ~self.shared, axis=0) & bool(self.card.ratio_scale)
        self.weights = shared_weights(study, self.shared)

    def _distances(self, values: Floats) -> Floats:
        return values if self.card.target is None else np.abs(values - self.card.target)

    def _scaled(self, values: Floats, logged: Mask | bool) -> tuple[Floats, Floats]:
        """Raw values on the scale of the effect, and the slope of that scale there."""
        size, side = self._distances(values), 1.0 if self.card.target is None else np.sign(values - self.card.target)
        positive = np.where(size > 0, size, np.nan)
        return np.where(logged, np.log(positive), size), side / np.where(logged, positive, 1.0)

    def over_datasets(self, logged: Mask | bool) -> Estimate:
        """The mean gap, in logarithms where `logged`, with the datasets' weights and each cluster whole."""
        logs = np.log(np.where(self.shared & (self.own > 0) & (self.theirs > 0), divide(self.own, self.theirs), np.nan))
        found = Sample(np.where(logged, logs, self.own - self.theirs), self.study.clusters, self.weights).means()
        enough = (unit_sums(self.weights, self.study.clusters) > 0).sum(axis=0) >= FEWEST_UNITS
        return replace(found, variance=np.where(enough, found.variance, np.nan))

    def over_replicates(self, logged: Mask | bool, overlap: bool = True) -> Estimate:
        """The same mean with these datasets held (the delta method), without the `overlap` of splits if so asked."""
        (methods, datasets, _), parts = self.study.positions, []
        for sample in samples(self.study.source, self.k, datasets, methods, measured=True):
            (own, own_slope), (theirs, their_slope) = (self._scaled(x, logged) for x in sample.shared_means(self.m))
            sample = sample if overlap else replace(sample, test_share=0.0)
            parts.append(replace(sample.against(self.m, own_slope, their_slope), value=own - theirs))
        return combined(parts, self.weights, between_datasets(self.study, self.k))

    @cached_property
    def items(self) -> tuple[Floats, bool]:
        """The items shared, and those on which the method is higher and lower; and whether all are 0 or 1."""
        counts, binary = np.zeros((3, len(self.study.methods))), self.card.target is None
        for sample in item_samples(self.study, self.k):
            x = self._distances(sample.values)
            gaps, tie = x[:, [self.m]] - x, TOLERANCE * np.abs(x)
            counts += [np.count_nonzero(marks, axis=0) for marks in (~np.isnan(gaps), gaps > tie, gaps < -tie)]
            binary = binary and bool(np.all((x == 0) | (x == 1) | np.isnan(x)))
        return np.where(counts[0] > 0, counts, np.nan), binary

    def within(self, margin: Margin, found: Estimate, level: float) -> pl.Series:
        """Against each rival "equivalent", "no worse" or null, by one-sided bounds on the gap that was `found`.

        What one of the two failed or lacks beyond the other counts against it, as lost by the whole of the metric's
        range, or else as twice as bad. So does what it owes to the level of its labs.
        """
        (n_items, *_), binary = self.items
        size, (low, high) = margin.size, self.card.bounds
        loss = np.log(2) if margin.relative else highest(np.abs(self.theirs), (0, 1)).item()
        loss = loss if margin.relative or low is None or high is None else high - low
        found = found.of_answers(n_items, size) if binary and not margin.relative else found
        held, half, passes = self._held(), found.half_width(1 - level), []
        weights = shared_weights(self.study, (held > 0) | (held[:, [self.m]] > 0))
        levelled = self._change_at_one_level(margin.relative)
        for side in (1, -1):
            lacking = (weights * np.maximum(side * (held - held[:, [self.m]]), 0)).sum(axis=0)
            lead = side * self.sign * found.value + np.minimum(side * self.sign * levelled, 0)
            bound = (1 - lacking) * (lead - half) - lacking * loss
            passes.append(
                (bound > -(np.log1p(size) if margin.relative else size)) & (self.ratio | (not margin.relative))
            )
        return pl.Series(np.select([passes[0] & passes[1], passes[0]], ["equivalent", "no worse"], "")).replace(
            "", None
        )

    def _change_at_one_level(self, logged: bool) -> Floats | float:
        """Of the mean gap, once the labs' levels are taken out."""
        if self.metric not in self.study.metrics or (shift := to_one_level(self.study)) is None:
            return 0.0
        k = self.study.metrics.index(self.metric)
        before, after = (self._scaled(self.study.cube.values[0, k] + x, logged)[0] for x in (0, shift[k]))
        change = filled(after - before)
        return np.asarray((self.weights * (change[:, [self.m]] - change)).sum(axis=0))

    def _held(self) -> Floats:
        """The share of each result that was measured."""
        source, at = self.study.source, np.ix_(*self.study.positions[:2], np.array([self.k]))
        held = (source.status[at] == OK) * (1.0 if source.item_share is None else source.item_share[at])
        if source.n is not None:
            failed, missing = (0 if x is None else x[at] for x in (source.n_failed, source.n_missing))
            held = held * divide(source.n[at] - failed, source.n[at] + missing, if_zero=1.0)
        return np.asarray(held.T[0])

    def table(self, rivals: Ints, over: str, level: float, margin: Margin | None) -> pl.DataFrame:
        """The rows of `standing`'s table of effects, for those of these rivals that the method meets."""
        estimate = self.over_replicates if over == "replicates" else self.over_datasets
        found, gaps = estimate(self.ratio), self.own - self.theirs
        (n_items, *by_item), binary = self.items[0], right_or_wrong(self.study.source, self.k)
        found = found.of_answers(n_items) if binary and over == "replicates" and not self.ratio.any() else found
        ends = found.value + np.array([[0], [-1], [1]]) * found.half_width((1 - level) / 2)
        ends[0] = found.value
        ends[:, self.ratio] = np.exp(ends[:, self.ratio])
        higher, lower = ((side * gaps > TOLERANCE * np.abs(self.theirs)).sum(axis=0) for side in (1, -1))
        columns = {
            "rival": self.study.methods,
            "metric": self.metric,
            "kind": np.where(self.ratio, "ratio", "difference"),
            **dict(zip(("effect", "effect_low", "effect_high"), ends, strict=True)),
            "within_margin": self.within(margin, estimate(margin.relative), level) if margin else None,
            "n_datasets": self.shared.sum(axis=0),
            **dict(zip(("n_better", "n_worse"), (higher, lower)[:: self.sign], strict=True)),
            **dict(zip(("n_items", "items_better", "items_worse"), [n_items, *by_item[:: self.sign]], strict=True)),
        }
        table = pl.DataFrame(columns, nan_to_null=True)[rivals].filter(pl.col("n_datasets") > 0)
        table = table.cast({"within_margin": str, "n_items": int, "items_better": int, "items_worse": int})
        sentences = [self._sentence(row, level, margin) for row in table.iter_rows(named=True)]
        return table.with_columns(sentence=pl.Series(sentences, dtype=pl.String))

    def _sentence(self, row: dict[str, Any], level: float, margin: Margin | None) -> str:
        unit = unit_of(self.metric, self.card)
        name = without_unit(self.metric) if unit else self.metric
        what = name if self.card.target is None else f"the distance of {name} from its target"
        after = {None: "", FRACTION: "", PERCENT: " percentage points"}.get(unit, f" {unit}")
        ends = np.array([row["effect"], row["effect_low"], row["effect_high"]], dtype=float)
        way, amount, span = _in_words(ends, row["kind"] == "ratio", after)
        text = f"{what} is {amount} {row['rival']}'s" + (f" ({100 * level:g}% interval {span})" if span else "")
        if row["n_items"]:
            items = counted(row["n_items"], self.study.source.noun("item"))
            better, worse = row["items_better"], row["items_worse"]
            if self.items[1] and self.sign > 0:
                own = self.study.methods[self.m]
                text += f"; of {items}, {better:,} were got right only by {own} and {worse:,} only by {row['rival']}"
            else:
                text += f"; of {items}, it is better on {better:,} and worse on {worse:,}"
        elif row["n_datasets"] > 1 and way:
            count = row["n_better" if (way == "higher") == (self.sign > 0) else "n_worse"]
            text += f", and {way} on {count:,} of {counted(row['n_datasets'], 'dataset')}"
        if margin:
            size = f"{100 * margin.size:g}%" if margin.relative else f"{margin.size:g}{after}"
            shown = f"By one-sided bounds it is {row['within_margin']} within a margin of {size}"
            text += f". {shown}" if row["within_margin"] else f". A loss beyond the margin of {size} is not ruled out"
        return f"{text}."


def _in_words(ends: Floats, ratio: bool, after: str) -> tuple[str, str, str]:
    """The direction of an effect, its size up to "than", and its interval. `after` follows a difference: its unit."""
    change = (ends - 1) * 100 if ratio else ends
    change = np.where(np.abs(change) <= TOLERANCE, 0.0, change)
    if not filled(change).any():
        return "", "the same as", ""
    way, unit = "higher" if change[0] > 0 else "lower" if change[0] else "", "%" if ratio else after
    if ratio and not 0.1 < ends[0] < 2:
        size, low, high = _rounded(ends if change[0] > 0 else divide(1.0, ends[[0, 2, 1]]), 1.0)
        return way, f"{size} times {way} than", "" if np.isnan(ends[1]) else f"{low} to {high} times"
    size, low, high = (text.lstrip("-") for text in _rounded(change))
    span = f"{low}{unit} lower to {high}{unit} higher"
    if change[1] >= 0 or change[2] <= 0:
        span = f"{low} to {high}{unit}" if change[0] > 0 else f"{high} to {low}{unit}"
    return way, f"{size}{unit} {way} than" if way else "the same as", "" if np.isnan(ends[1]) else span


def _rounded(numbers: Floats, level: float = 0.0) -> list[str]:
    """An estimate and its ends to two digits of the largest, or more to tell any from another or from `level`."""
    known = numbers[~np.isnan(numbers)]
    least = max(0, 1 - int(np.floor(np.log10(np.abs(known).max()))))
    distinct = len({level, *known})
    decimals = next((n for n in range(least, least + 3) if len({level, *known.round(n)}) == distinct), least)
    return [f"{number:,.{decimals}f}" for number in numbers]
