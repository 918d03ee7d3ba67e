"""Whether the methods differ, and which pairs do, from the datasets that have them all."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal, Unpack

import numpy as np
import polars as pl

from steadyrank.base import Finding, Note, SteadyrankError, counted, listed
from steadyrank.base.ties import TOLERANCE, competition_ranks, snap
from steadyrank.benchmark import picked
from steadyrank.mcda.checks import Between, Probability, Seed, check
from steadyrank.mcda.leader.omnibus import TEST_COLUMNS, Omnibus, RankTest
from steadyrank.mcda.parts.blocks import Blocks, Columns, every_metric, on_each, stacked
from steadyrank.ranking import About, Polarity, Scores, Settings, Study
from steadyrank.ranking.fields import Table, labels, on_demand_if, table
from steadyrank.ranking.score_words import is_win_rate
from steadyrank.stats.friedman import nemenyi_p
from steadyrank.stats.signed_rank import holm, signed_rank_p
from steadyrank.stats.standard_errors import unit_means

PosthocName = Literal["nemenyi", "wilcoxon"]
_MOST_PAIRS = 200_000


class CriticalDifference(RankTest):
    """The report of `critical_difference`."""

    about = About(
        name="critical_difference",
        title="Critical difference",
        reading="Methods are placed by their mean rank over the datasets, 1 being best. Methods that a bar joins "
        "cannot be told apart on this evidence, which does not make them equal.",
        references=("demsar2006statistical",),
        show=("methods", "tests"),
        figures=("critical_difference",),
        pictured=True,
    )
    f_statistic: float | None
    f_p_value: float | None
    critical_difference: float | None
    posthoc: PosthocName
    tests: Table = table(
        **TEST_COLUMNS, f_statistic="float", f_p_value="float", critical_difference="float", pairs_apart="int"
    )
    methods: Table = table(metric="string", method="string", mean_rank="float", rank="int", behind_first="bool")
    pairs: Table = table(
        metric="string", a="string", b="string", difference="float", p_value="float", significant="bool"
    )
    cliques: Table = table(
        metric="string",
        clique="int",
        first="string",
        last="string",
        low="float",
        high="float",
        n_methods="int",
        methods="list<string>?",
    )
    left_out: Table = table(metric="string", dataset="string", reason="string")


def _methods_sentence(ran: list[CriticalDifference]) -> str:
    report = ran[0]
    pairs = "Nemenyi's critical difference" if report.posthoc == "nemenyi" else "Holm-corrected Wilcoxon tests"
    datasets = " on the datasets with every method" if len(report.left_out) else ""
    return (
        f"Differences between the methods were tested{datasets} by the tie-corrected Friedman test, "
        f"and between pairs by {pairs}, at alpha {report.alpha:g}"
    )


@check(CriticalDifference, question="leader", words=_methods_sentence, sizing=every_metric)
def critical_difference(
    scores: Scores,
    polarity: Polarity = None,
    *,
    metric: str | None = None,
    alpha: Probability = 0.05,
    posthoc: PosthocName = "nemenyi",
    each_metric: bool = False,
    draws: Annotated[int, Between(0)] | None = None,
    seed: Seed = 0,
    **settings: Unpack[Settings],
) -> CriticalDifference:
    """Test whether the methods differ at all, and find the pairs that do (Demšar 2006).

    Friedman's test, corrected for ties, on the datasets that have every method. A cluster makes one block. Under the
    win rate, a rank on a dataset is the mean rank over its metrics, so on complete data the order is the reported one.

    Parameters
    ----------
    scores, polarity, **settings
        As for `rank`.
    metric : str, optional
        The metric to test. By default, the composite score on each dataset.
    alpha : float
        The level of the test, and of all the pairs together.
    posthoc : {"nemenyi", "wilcoxon"}
        ``"nemenyi"`` for one critical difference of mean ranks, or ``"wilcoxon"`` for signed-rank tests with Holm's
        correction.
    each_metric : bool
        Test every metric as well. The tables then hold them all, and the scalars are those of `metric`.
    draws : int, optional
        The shuffles behind `permutation_p`. By default up to 1,999, and only if `p_value` is within a factor of 10 of
        `alpha`.
    seed : int
        The seed of the shuffles.

    Returns
    -------
    CriticalDifference
        With these scalars and tables. Each table starts with a ``metric`` column that says which test a row is from.

        - ``metric``: what was tested; ``"composite"`` for the composite score.
        - ``verdict``: ``"differ"``, ``"not shown"``, or ``"too small"`` if no outcome could have been significant.
        - ``statistic``, ``df``, ``p_value``: Friedman's chi-square test.
        - ``permutation_p``: the p from shuffles within the blocks; None if none were made.
        - ``f_statistic``, ``f_p_value``: Iman and Davenport's F test; None if all blocks rank the methods alike.
        - ``critical_difference``: the gap in mean rank that sets two methods apart; None under ``"wilcoxon"``.
        - ``n_datasets``, ``n_blocks``: the datasets used, and the independent blocks that they make.
        - ``alpha``, ``posthoc``: as given.
        - ``methods``, best first: ``method``, ``mean_rank``, its ``rank``, and ``behind_first``, whether it differs
          from every method with the best mean rank.
        - ``pairs``: ``a``, ``b`` (the one behind), their ``difference`` in mean rank, a ``p_value`` that allows for
          the number of pairs, and ``significant``.
        - ``cliques``, the longest runs of methods in which no pair differs: ``clique`` (from 1), the ``first`` and
          ``last`` method, their mean ranks ``low`` and ``high``, ``n_methods``, and ``methods`` (left out above
          200,000 pairs).
        - ``tests``, a row for each test: ``verdict``, ``n_methods``, ``n_datasets``, ``n_blocks``, ``statistic``,
          ``df``, ``p_value``, ``permutation_p``, ``f_statistic``, ``f_p_value``, ``critical_difference``, and
          ``pairs_apart``, how many pairs differ.
        - ``left_out``: each ``dataset`` that was not used, and the ``reason``.

    See Also
    --------
    skillings_mack : The test for datasets that lack some methods.

    Notes
    -----
    Nemenyi's critical difference is q sqrt(k (k + 1) / (12 N)) for k methods and N blocks, q being the upper `alpha`
    point of the range of k standard normal values. Its verdict on a pair depends on which other methods take part, and
    is cautious with many ties and under the win rate. Wilcoxon's depends on the pair alone, but compares differences
    across datasets, which suits a metric on one scale and not a runtime. It leaves out zero differences, and is exact
    for up to 50 (20 with ties).

    On one metric, a failure is behind every value. The datasets' weights and groups are not used, and nothing is
    corrected for the number of metrics. `permutation_p` decides the verdict if 25 or more draws are expected in its
    tail.

    References
    ----------
    Demšar J (2006). Statistical comparisons of classifiers over multiple data sets. Journal of Machine Learning
    Research 7, 1-30.

    Examples
    --------
    >>> import steadyrank as sr
    >>> report = sr.mcda.critical_difference(sr.example(), metric="accuracy")
    >>> report.verdict, round(report.critical_difference, 2)
    ('differ', 3.39)
    >>> report.methods["method"][0]
    'kernel_logistic'
    """
    study = Study.of(scores, polarity, **settings)
    tests, untested = on_each(
        study, metric, each_metric, lambda x: Omnibus("Friedman", _complete(x), alpha, draws, seed)
    )
    compared = [Posthoc(posthoc, test, alpha) for test in tests]
    for test, found in zip(tests, compared, strict=True):
        test.row["f_statistic"], test.row["f_p_value"] = _iman_davenport(test)
        test.row |= {"critical_difference": found.critical_difference, "pairs_apart": found.pairs_apart}
    large = sum(len(found.names) * (len(found.names) - 1) // 2 for found in compared) > _MOST_PAIRS
    first, text = compared[0], " ".join(_finding(tests[0], compared[0]))
    if metric is None and first.blocks.metric is not None:
        text = f"The composite score cannot be tested. {text}"
    return CriticalDifference.of(
        study,
        tests,
        untested,
        conclusion=Finding("info", text, tuple(first.names.filter(~first.behind_first))),
        remarks=list(_notes(first)),
        alpha=alpha,
        posthoc=posthoc,
        methods=stacked((found.blocks, found.methods()) for found in compared),
        pairs=on_demand_if(large, lambda: stacked((found.blocks, found.pairs()) for found in compared)),
        cliques=stacked((found.blocks, found.cliques(with_members=not large)) for found in compared),
    )


def _complete(blocks: Blocks) -> Blocks:
    holes = np.isnan(blocks.merit)
    incomplete = np.asarray(holes.any(axis=1))
    if (~incomplete).sum() < 2 <= len(incomplete):
        raise SteadyrankError(
            f"Fewer than two datasets have every method on {blocks.subject}; the Skillings-Mack test takes any."
        )
    names = blocks.names
    blocks = blocks.without(incomplete, [f"no value for {listed(picked(names, row), 3)}" for row in holes[incomplete]])
    # Ranking each dataset's win rates once more would give another order than the one reported.
    several = blocks.metric is None and blocks.study.observed.sum(axis=0).max() > 1
    return replace(blocks, averages_metrics=bool(several and is_win_rate(blocks.study)))


def _iman_davenport(test: Omnibus) -> tuple[float | None, float | None]:
    """The F statistic and its p. Undefined when every block gives the same ranking, so that Kendall's W is 1."""
    from scipy.special import fdtrc

    n, df = len(test.sums.ranks), test.sums.df
    w = test.sums.tie_corrected / (n * df)
    if w > 1 - TOLERANCE:
        return None, None
    f = (n - 1) * w / (1 - w)
    return f, float(fdtrc(df, df * (n - 1), f))


class Posthoc:
    """Nemenyi's one critical difference of mean ranks, or a signed-rank test for each pair with Holm's correction.

    The methods are in the order of their mean ranks, best first. `clique_end` is, for each method, the last one such
    that no two from it to that one differ.
    """

    def __init__(self, name: PosthocName, test: Omnibus, alpha: float) -> None:
        from scipy.stats import studentized_range

        blocks, (n, k) = test.blocks, test.sums.ranks.shape
        means = snap(test.sums.ranks.mean(axis=0))
        order = np.lexsort((-blocks.merit.mean(axis=0), means))
        self.blocks, self.alpha, self.names, means = blocks, alpha, labels(blocks.names, order), means[order]
        self.mean_ranks, self._standard_error = means, math.sqrt(k * (k + 1) / (12 * n))
        self.critical_difference: float | None = None
        if name == "nemenyi":
            self.critical_difference = float(studentized_range.isf(alpha, k, np.inf)) * self._standard_error
            self.can_separate = self.critical_difference < k - 1 and test.sums.least_exact_p <= alpha
            self._threshold = means + (self.critical_difference if self.can_separate else np.inf)
            apart = means > self._threshold[:, None]
        else:
            a, b = np.triu_indices(k, 1)
            self._adjusted = holm(signed_rank_p(unit_means(blocks.merit, blocks.clusters).T[order], a, b))
            self.can_separate = 2.0 ** (1 - n) * len(a) <= alpha
            apart = np.zeros((k, k), dtype=bool)
            apart[a, b] = self._adjusted <= alpha
        first_apart = np.where(apart.any(axis=1), apart.argmax(axis=1), k)
        self.clique_end = np.minimum.accumulate(first_apart[::-1])[::-1] - 1
        self.pairs_apart, self.behind_first = int(np.count_nonzero(apart)), np.all(apart[means == means[0]], axis=0)

    def methods(self) -> Columns:
        ranks = competition_ranks(-self.mean_ranks)
        return {"method": self.names, "mean_rank": self.mean_ranks, "rank": ranks, "behind_first": self.behind_first}

    def pairs(self) -> Columns:
        """There can be millions."""
        names, means = self.names, self.mean_ranks
        a, b = np.triu_indices(len(names), 1)
        if self.critical_difference is None:
            p, apart = self._adjusted, self._adjusted <= self.alpha
        else:
            p = nemenyi_p((means[b] - means[a]).round(12) / self._standard_error, len(names))
            apart = means[b] > self._threshold[a]
        return {"a": names[a], "b": names[b], "difference": means[b] - means[a], "p_value": p, "significant": apart}

    def cliques(self, with_members: bool) -> Columns:
        """Each longest run of two methods or more in which no pair differs."""
        ends = self.clique_end
        first = np.flatnonzero((np.diff(ends, prepend=-1) > 0) & (ends > np.arange(len(ends))))
        last = ends[first]
        columns = {
            "clique": np.arange(1, len(first) + 1),
            "first": self.names.gather(first),
            "last": self.names.gather(last),
            "low": self.mean_ranks[first],
            "high": self.mean_ranks[last],
            "n_methods": last - first + 1,
        }
        members = (self.names[start : end + 1] for start, end in zip(first.tolist(), last.tolist(), strict=True))
        return columns | ({"methods": pl.Series(list(members), dtype=pl.List(pl.String))} if with_members else {})


def _finding(test: Omnibus, found: Posthoc) -> Iterator[str]:
    """The verdict, and how the first method stands against the rest."""
    gap, apart, k = found.critical_difference, found.pairs_apart, len(found.names)
    rule = "Wilcoxon tests with Holm's correction" if gap is None else f"critical difference {gap:,.2f}"
    rule = f"({rule} at alpha {found.alpha:g})"
    yield test.sentence
    if test.blocks.left_out:
        yield "Only the datasets with every method count here."
    if test.verdict == "differ" and not found.can_separate:
        yield f"The design is too small to tell which pairs do {rule}."
    elif test.verdict == "differ" and not apart:
        yield f"No single pair can be told apart {rule}."
    elif test.verdict != "too small" and found.can_separate and apart:
        if test.verdict == "not shown":
            yield "Even so, some pairs stand apart."
        best = found.mean_ranks == found.mean_ranks[0]
        leaders, close = found.names.filter(best), listed(found.names.filter(~best & ~found.behind_first), 3)
        lead = f"{listed(leaders, 3)} {'has' if len(leaders) == 1 else 'share'} the best mean rank"
        against = f"but this test cannot tell it from {close}"
        against = against if close else "and differs from every other method in this test"
        count = f"{apart:,} of {counted(k * (k - 1) // 2, 'pair')} {'differs' if apart == 1 else 'differ'}"
        yield f"{lead}, {found.mean_ranks[0]:,.2f}, {against}; {count} {rule}."


def _notes(found: Posthoc) -> Iterator[Note]:
    if found.blocks.averages_metrics:
        yield Note("blocks", "A method's rank on a dataset is its mean rank over the metrics, as in the win rate.")
    if left_out := tuple(name for name, _ in found.blocks.left_out):
        yield Note("left_out", "The Skillings-Mack test also uses the incomplete datasets: {names}.", left_out)
    if unjoined := int((len(found.names) - 1 - found.clique_end).sum()) - found.pairs_apart:
        words = "that cannot be told apart, because it would also join a pair that can. The pairs table has them all."
        yield Note("cliques", f"No bar joins {counted(unjoined, 'pair')} {words}")
