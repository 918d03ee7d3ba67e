"""What it would take to tell two methods apart."""

import math
from bisect import bisect_left
from typing import Annotated, Unpack

import numpy as np
import polars as pl

from steadyrank.base import Finding, SteadyrankError, percent
from steadyrank.base.arrays import Floats, divide, filled, mean
from steadyrank.base.words import number_text
from steadyrank.mcda.checks import Between, Probability, Seed, check
from steadyrank.mcda.leader.design import Scope
from steadyrank.mcda.leader.effects import Effects
from steadyrank.mcda.leader.records import entrants, scopes_of
from steadyrank.mcda.leader.verdicts import Verdict
from steadyrank.ranking import About, Polarity, Report, Scores, Settings, Study, Table, table
from steadyrank.ranking.score_words import is_win_rate
from steadyrank.stats.forecast import chances_beyond, likely_share, rank_correlation

_FACTORS = (2, 3, 5, 10, 20, 50)
_GOOD_CHANCE = 0.8
_SAME_CHANCE = 0.05
"""Two foreseen chances that are closer than this give no reason to choose."""


class DatasetsNeeded(Report):
    """The report of `datasets_needed`."""

    about = About(
        name="datasets_needed",
        title="What it would take to tell two methods apart",
        reading="Each row multiplies the present datasets or replicates by a factor. It gives the chance that the two "
        "are apart by then, and the chance that the first of them is the one ahead.",
        show=("chances",),
    )
    method: str
    rival: str
    apart: bool
    over: Scope | None
    n_datasets: int
    needed: int | None
    smallest_difference: float | None
    helps_more: Scope | None
    chances: Table = table(more="string", factor="int", total="int", chance="float", chance_ahead="float")


@check(
    DatasetsNeeded,
    words="the chance of telling two methods apart with more data",
    on_request="rival",
    question="leader",
)
def datasets_needed(
    scores: Scores,
    method: str,
    rival: str,
    polarity: Polarity = None,
    *,
    difference: Annotated[float, Between(0, np.inf, ends=False)] | None = None,
    over: Scope | None = None,
    draws: int = 1000,
    level: Probability = 0.95,
    seed: Seed = 0,
    **settings: Unpack[Settings],
) -> DatasetsNeeded:
    """How many datasets, items or other replicates would tell two methods apart, and what the present ones can show.

    The chances allow for the uncertainty of the present lead, so they are lower than a power calculation that takes
    that lead as true; the other methods show how large leads tend to be. They assume new data like these, in new
    clusters if there are any, and that the verdict is read once, at the size chosen.

    Parameters
    ----------
    scores, polarity, **settings
        As for `rank`.
    method, rival
        The two methods.
    difference
        A true difference of their scores to plan for. For a mean over items it is in the metric's unit.
    over, draws, level, seed
        As for `standing`, whose verdict this foresees.

    Returns
    -------
    DatasetsNeeded
        - `apart`: whether they are already, and `over` what. If so, there are no chances.
        - `n_datasets`: the datasets that they share.
        - `needed`: a total of datasets or, over replicates, of items (in all) or of runs (of each result). It is the
          first in `chances` that reaches 80%, or the one that shows the `difference` 80% of the time, if any does.
        - `smallest_difference`: the true difference that the present data would show 80% of the time.
        - `helps_more`: "datasets" or "replicates", for twice the runs; None without replicates, or if the two chances
          are within 5 points.
        - `chances`: more ("datasets" or "replicates"), factor, total, chance (of being apart, either way) and
          chance_ahead (of `method` being ahead).

    Examples
    --------
    >>> import steadyrank as sr
    >>> report = sr.mcda.datasets_needed(sr.example(), "mlp", "random_forest")
    >>> report.apart, report.n_datasets
    (False, 16)
    """
    study = Study.of(scores, polarity, **settings)
    if method == rival:
        raise SteadyrankError(f"Name two different methods, not {method} twice.")
    field = entrants(study, method, rival)
    a, b = field.methods.index(method), field.methods.index(rival)
    verdict = scopes_of(field, over, draws, level, seed)[0]
    if verdict is None or not verdict.judged[[a, b]].all():
        raise SteadyrankError(f"{method} and {rival} have too few datasets or replicates to foresee others.")
    future, (ahead, behind) = _Future(field, verdict, a, b), verdict.ahead(np.array([a, b]), np.array([b, a]))
    now, chances, needed, helps_more = future.size(verdict.over), None, None, None
    if ahead or behind:
        text = f"{method if ahead else rival} is already ahead of {rival if ahead else method}, on {future.words(now)}."
    else:
        chances = future.chances()
        needed, helps_more, text = _conclusion(chances, future, f"{method} and {rival}")
    if (smallest := future.detectable(1)) > 0:
        text += f" The present {future.nouns} have an {percent(_GOOD_CHANCE)} chance of showing a true difference"
        text += f" in score of {number_text(smallest, 2)}."
    if difference is not None:
        needed = future.needed(difference)
        amount = f"takes {future.words(needed)} in all" if needed else "cannot be planned for from these"
        text += f" One of {difference:g} {amount}."
    return DatasetsNeeded(
        study,
        conclusion=Finding("info", text, (method, rival)),
        method=method,
        rival=rival,
        apart=ahead or behind,
        over=verdict.over,
        n_datasets=future.size("datasets"),
        needed=needed,
        smallest_difference=smallest if smallest > 0 else None,
        helps_more=helps_more,
        chances=chances,
    )


class _Future:
    """The verdict on the methods at `a` and `b` as a t test, whose standard error falls as the data grow."""

    def __init__(self, study: Study, verdict: Verdict, a: int, b: int) -> None:
        from scipy.special import ndtr, stdtrit

        self.study, self.verdict, self.pair = study, verdict, (a, b)
        judged = np.flatnonzero(verdict.judged)
        pairs = np.repeat([a, b], len(judged)), np.tile(judged, 2)
        scores, errors = study.outcome.scores[0], verdict.design.standard_error(*pairs)
        t, z = filled(divide(scores[pairs[0]] - scores[pairs[1]], errors)), verdict.z(*pairs)
        self.t: Floats = np.where(verdict.guard(*pairs).astype(bool), z, t).reshape(2, -1)
        """Of each of the two against each method that can be judged; what a guard leaves, where one decides."""
        self._others, self._rival = (judged != a) & (judged != b), int(np.searchsorted(judged, b))
        self.error, self.df = float(errors[self._rival]), float(verdict.design.df(*pairs)[self._rival])
        tested = -stdtrit(self.df, ndtr(-abs(z[self._rival])))
        self._shortfall = max(abs(self.t[0, self._rival]) - tested, 0.0)
        """How much less the verdict's own test sees than a t test. It is coarse on few datasets."""
        self._effects = [Effects(study, metric, a) for metric in study.metrics]
        self._items = self._effects[0].items[0][0, b]
        self.shares = {"datasets": 1.0, "replicates": self._share_of_replicates()}
        """The part of the variance that more of each would reduce."""
        self.nouns = "datasets" if verdict.over == "datasets" else verdict.unit

    def _share_of_replicates(self) -> float:
        """On the metrics' own scales. More repeats of the folds do nothing for their overlap."""
        shares = []
        for effects in self._effects if self.study.source.n is not None else []:
            whole = effects.over_datasets if self.verdict.over == "datasets" else effects.over_replicates
            part = effects.over_replicates(effects.ratio, overlap=False)
            shares.append(divide(part.variance, whole(effects.ratio).variance, if_zero=1.0)[self.pair[1]])
        share = float(mean(np.array([*shares, np.nan]))[0])
        return likely_share(share, self.df) if self.verdict.over == "datasets" else float(np.fmin(share, 1))

    def size(self, more: str) -> int:
        """The present datasets, or items in all, or runs of a result."""
        known, n = self.study.known[..., self.pair].all(axis=-1), self.study.source.n
        if more == "datasets" or n is None:
            return int(known.any(axis=0).sum())
        runs = self.study.cut(n)[..., self.pair]
        return int(self._items if self._items > 0 else np.median(runs[runs > 0]))

    def words(self, total: int) -> str:
        return f"{total:,} {self.nouns}"

    def _growth(self, more: str, factor: float) -> tuple[float, float]:
        """The standard error as a share of the present one, and how the noise then correlates with today's."""
        error = math.sqrt(1 - self.shares[more] + self.shares[more] / factor)
        reranked = more != self.verdict.over and is_win_rate(self.study)
        return error, rank_correlation(error, len(self.study.methods)) if reranked else error

    def _critical(self, more: str, factor: float) -> float:
        """Holm's, where the rivals still in question are those expected to be no further off than the pair must be."""
        from scipy.special import stdtrit

        alpha, df = 1 - self.verdict.level, self.df * (factor if more == self.verdict.over else 1)
        plain, growth = -stdtrit(df, alpha / 2), self._growth(more, max(factor, 1))
        close = [(1 - np.add(*chances_beyond(t[self._others], t, plain, *growth))).sum() for t in self.t]
        first = self.study.outcome.ranks[0, self.pair] == 1
        # The leader's steps are one-sided, and it needs none once it is apart from all the rest.
        return float(-stdtrit(df, alpha / (max(2, 1 + min(close)) if first.any() else 2 + 2 * max(close))))

    def chances(self) -> pl.DataFrame:
        rows, t = [], self.t[0]
        kinds = ("datasets", "replicates") if self.verdict.over == "datasets" else ("replicates",)
        for more in (more for more in kinds if not math.isnan(self.shares[more])):
            for factor in _FACTORS if more == self.verdict.over else _FACTORS[:4]:
                critical = self._critical(more, factor) + self._shortfall / (factor**0.5 if more == kinds[0] else 1)
                found = chances_beyond(t[[self._rival]], t, critical, *self._growth(more, factor))
                ahead, behind = (float(x[0]) * (self.error > 0) for x in found)
                rows.append((more, factor, factor * self.size(more), ahead + behind, ahead))
        return pl.DataFrame(rows, ["more", "factor", "total", "chance", "chance_ahead"], orient="row")

    def detectable(self, factor: float) -> float:
        """The true difference that `factor` times the data would show with a good chance.

        The noncentral t allows for the error of the present variance, which few clusters leave large.
        """
        from scipy.special import nctdtrit

        over = self.verdict.over
        noncentrality = nctdtrit(self.df, self._critical(over, factor), _GOOD_CHANCE)
        return float(noncentrality * self.error * self._growth(over, factor)[0])

    def needed(self, difference: float) -> int | None:
        """The least total that would show this difference with a good chance, if a million times the data would."""
        now = self.size(self.verdict.over)
        totals = range(math.ceil(2 * now / self.df), 1_000_000 * now)
        at = bisect_left(totals, True, key=lambda total: self.detectable(total / now) <= difference)
        return totals[at] if at < len(totals) and self.error > 0 else None


def _conclusion(chances: pl.DataFrame, future: _Future, pair: str) -> tuple[int | None, Scope | None, str]:
    over = future.verdict.over
    main, other = chances.filter(more=over), chances.filter(pl.col("more") != over)
    enough, twice = main.filter(pl.col("chance") >= _GOOD_CHANCE), main.row(0, named=True)
    furthest = enough.row(0, named=True) if len(enough) else main.row(-1, named=True)
    further = f", and with {furthest['total']:,} it is {_chance(furthest['chance'])}" if furthest != twice else ""
    runs = future.study.source.replicates
    clustered = future.verdict.unit == "clusters" if over == "datasets" else runs and runs.item_clusters is not None
    text = (
        f"{pair} are too close to call on {future.words(future.size(over))}. With {twice['total']:,} in all the chance "
        f"of telling them apart is {_chance(twice['chance'])}{further}, if the new {future.nouns} are like these"
        f"{' and come in new clusters' if clustered else ''}."
    )
    if over == "replicates" and future.shares[over] < 0.99:
        text += " Splits of the same data overlap, so more of them add little."
    helps: Scope | None = None
    if len(other):
        gain = other["chance"][0] - twice["chance"]
        helps = None if abs(gain) < _SAME_CHANCE else "replicates" if gain > 0 else "datasets"
        advice = f": more {helps} help more" if helps else ", much the same as with twice the datasets"
        text += f" With twice the replicates instead it is {_chance(other['chance'][0])}{advice}."
    return furthest["total"] if len(enough) else None, helps, text


def _chance(share: float) -> str:
    """No forecast shows that something is impossible, or certain."""
    return percent(min(max(share, 0.001), 0.999))
