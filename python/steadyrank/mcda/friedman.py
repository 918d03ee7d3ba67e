"""Whether the methods differ, and which pairs do, from the datasets that have them all."""

from typing import Any, Unpack

from steadyrank.cards import Polarity
from steadyrank.mcda.blocks import every_metric, on_each, stacked
from steadyrank.mcda.omnibus import DIFFER, checked, shared_notes
from steadyrank.mcda.posthoc import Nemenyi, WilcoxonHolm
from steadyrank.options import one_of
from steadyrank.settings import Scores, Settings
from steadyrank.study import Study
from steadyrank.tables import Report

_POSTHOC = {"nemenyi": Nemenyi, "wilcoxon": WilcoxonHolm}
_MOST_PAIRS = 200_000


def critical_difference(
    scores: Scores,
    polarity: Polarity = None,
    *,
    metric: str | None = None,
    alpha: float = 0.05,
    posthoc: str = "nemenyi",
    each_metric: bool = False,
    draws: int | None = None,
    seed: int = 0,
    **settings: Unpack[Settings],
) -> Report:
    """Test whether the methods differ at all, and find the pairs that do (Demšar 2006).

    Friedman's test, corrected for ties, on the datasets that have every method. A cluster makes one block.

    Parameters
    ----------
    scores, polarity, **settings
        As for `rank`.
    metric : str, optional
        The metric to test. By default, the composite score on each dataset.
    alpha : float
        The level of the test, and of all the pairs together.
    posthoc : str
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
    Report
        The chi-square `statistic` and `p_value`, with `permutation_p`, `f_statistic`, `f_p_value`, the
        `critical_difference` and the `verdict`; the tables `methods`, `pairs`, `cliques`, `tests` and `left_out`.
    """
    study, options = Study.of(scores, polarity, **settings), checked(alpha, draws, seed)
    kind = _POSTHOC[one_of("posthoc", posthoc, tuple(_POSTHOC))]
    tests, untested = on_each(study, metric, each_metric, lambda blocks: kind(blocks, **options))
    first = tests[0]
    stands_in = metric is None and first.blocks.metric is not None
    few = sum(test.k * (test.k - 1) // 2 for test in tests) <= _MOST_PAIRS
    contents = {
        "finding": lambda: "The composite score cannot be tested. " * stands_in + first.finding(),
        "concern": lambda: first.verdict != DIFFER,
        "metric": first.blocks.label,
        **first.chi_square,
        **first.iman_davenport,
        "permutation_p": lambda: first.permutation_p,
        "critical_difference": first.critical_difference,
        "alpha": alpha,
        "posthoc": posthoc,
        "n_datasets": len(first.blocks.datasets),
        "n_blocks": first.n,
        "verdict": lambda: first.verdict,
        "tests": lambda: stacked((test.blocks, test.row()) for test in tests),
        "methods": lambda: stacked((test.blocks, test.methods()) for test in tests),
        "pairs": lambda: stacked((test.blocks, test.pairs()) for test in tests),
        "cliques": lambda: stacked((test.blocks, test.cliques(with_members=few)) for test in tests),
        "left_out": lambda: stacked((test.blocks, test.blocks.left_out_table()) for test in tests),
    }
    too_many = [] if few else ["There are too many pairs for a result file; they are computed when asked for."]
    return Report(
        "critical_difference",
        study,
        contents,
        options={"metric": metric, "posthoc": posthoc, "each_metric": bool(each_metric), **options},
        notes=lambda: [*first.notes(), *shared_notes(tests), *too_many],
        dropped=[*first.blocks.dropped, *untested],
        on_demand=[] if few else ["pairs"],
    )


def audit_options(name: str, study: Study) -> dict[str, Any]:
    """The composite and every metric."""
    return every_metric(study)
