"""The words of the methods paragraph. A check that has none here is named by its title."""

from collections.abc import Callable

from steadyrank.tables import Report, definition
from steadyrank.words import listed

MISSING = {
    "adjust": "estimated by an additive least-squares fit of method and dataset (or metric) effects",
    "available": "left out",
    "worst": "counted as failures",
    "zero": "counted as failures",
}
VARIANTS = {
    "mean": "The variants of a method were averaged.",
    "best": "On each dataset, a method was represented by the variant that did best on the other datasets.",
}
DATASET_COLUMNS = {"weight": "using the datasets' weights", "group": "counting each group of datasets equally"}
POOLING = {
    "mean": "by the mean",
    "median": "by the median",
    "geometric": "by the geometric mean",
    "scaled": "by the mean after min-max scaling within each dataset",
    "rank": "by the mean rank",
    "controls": "by the mean after scaling between each dataset's control methods",
}
NORMALIZATION = {
    "min_max": "by min-max scaling",
    "log_min_max": "by min-max scaling of logarithms",
    "log_cost": "by min-max scaling of logarithms over a range of at least tenfold",
    "rank": "by ranks",
    "zscore": "by the logistic function of z-scores",
    "baseline_relative": "relative to the chance level",
    "target_relative": "by the distance from the target",
}
WEIGHTING = {
    "equal": "equal weights",
    "entropy": "entropy weights",
    "std": "weights proportional to their standard deviations",
    "critic": "CRITIC weights",
    "merec": "MEREC weights",
}
AGGREGATION = {
    "saw": "a weighted sum",
    "topsis": "TOPSIS",
    "vikor": "VIKOR",
    "promethee_ii": "PROMETHEE II",
    "comet": "COMET",
}
SOURCES = {
    "topsis": ["Hwang CL, Yoon K (1981). Multiple Attribute Decision Making. Springer."],
    "vikor": [
        "Duckstein L, Opricovic S (1980). Multiobjective optimization in river basin development. "
        "Water Resources Research 16(1), 14-20."
    ],
    "promethee_ii": [
        "Brans JP, Vincke P, Mareschal B (1986). How to select and how to rank projects: the PROMETHEE method. "
        "European Journal of Operational Research 24(2), 228-238."
    ],
    "comet": [
        "Sałabun W (2015). The characteristic objects method: a new distance-based approach to multicriteria "
        "decision-making problems. Journal of Multi-Criteria Decision Analysis 22(1-2), 37-50."
    ],
    "critic": [
        "Diakoulaki D, Mavrotas G, Papayannakis L (1995). Determining objective weights in multiple criteria "
        "problems: the CRITIC method. Computers & Operations Research 22(7), 763-770."
    ],
    "merec": [
        "Keshavarz-Ghorabaee M, Amiri M, Zavadskas EK, Turskis Z, Antucheviciene J (2021). Determination of objective "
        "weights using a new method based on the removal effects of criteria (MEREC). Symmetry 13(4), 525."
    ],
}
_CHOICES = {
    "aggregation_agreement": "aggregation",
    "normalization_agreement": "normalization",
    "weighting_agreement": "weighting",
    "pooling_agreement": "pooling",
    "missing_agreement": "missing values",
}
_OMISSIONS = {
    "leave_one_dataset_out": "dataset",
    "leave_one_metric_out": "metric",
    "leave_one_group_out": "group of metrics",
    "leave_one_method_out": "method",
}
_TOPICS = {
    "pairwise_superiority": "head-to-head wins",
    "control_check": "each method's lead over the random control",
    "noise_ceiling": "how much of the datasets' disagreement is replicate noise",
    "dataset_discrimination": "how well each dataset separates the methods",
    "difficulty_concordance": "whether families of methods find the same datasets hard",
    "representative_datasets": "which few datasets reproduce the ranking",
    "variance_decomposition": "the shares of rank variance due to the choices and the datasets",
    "specification_curve": "the ranking under combinations of choices",
    "tipping_point": "the smallest change of weights that alters first place",
    "group_weight_sweep": "the effect of each metric group's weight",
    "quality_and_cost": "the ranking without the costs",
    "metric_redundancy": "the redundancy of the metrics",
    "strata_agreement": "the ranking within each stratum of the datasets",
    "standing": "one method's differences from its rivals",
}


def title(report: Report) -> str:
    """What a check looks at, to follow "We examined"."""
    return _TOPICS.get(report.name) or f"“{definition(report.name)['title']}”"


def _bootstrap(ran: list[Report]) -> str:
    report = ran[0]
    if report.intervals["rank_low"].is_null().all():
        return "The data were too few for bootstrap intervals of the ranks"
    only = ", and hold for these datasets only" * (report.resampled == "replicates")
    return (
        f"The {report.level:.0%} intervals of the ranks come from simultaneous intervals for score differences, "
        f"over {report.draws:,} bootstrap resamples of the {report.resampled}{only}"
    )


def _friedman(ran: list[Report]) -> str:
    report = ran[0]
    pairs = "Nemenyi's critical difference" if report.posthoc == "nemenyi" else "Holm-corrected Wilcoxon tests"
    datasets = " on the datasets with every method" * bool(len(report.left_out))
    return (
        f"Differences between the methods were tested{datasets} by the tie-corrected Friedman test, "
        f"and between pairs by {pairs}, at alpha {report.alpha:g}"
    )


def _tree(ran: list[Report]) -> str:
    if not ran[0].features:
        return "Bradley-Terry worths were fitted to the pairwise wins on each dataset"
    return (
        f"The effect of the datasets' features ({listed(ran[0].features)}) on pairwise wins was tested by a "
        f"Bradley-Terry tree, with Bonferroni-corrected permutation tests at alpha {ran[0].alpha:g}"
    )


def _omissions(ran: list[Report]) -> str:
    roles = listed(_OMISSIONS[report.name] for report in ran).replace(" and ", " or ")
    return f"The ranking was repeated without one {roles} at a time"


def _choices(ran: list[Report]) -> str:
    return f"Rankings under other rules for {listed(_CHOICES[r.name] for r in ran)} were compared by Kendall's tau-b"


CHECKS: dict[tuple[str, ...], Callable[[list[Report]], str]] = {
    ("bootstrap",): _bootstrap,
    ("critical_difference",): _friedman,
    ("skillings_mack",): lambda _: "The Skillings-Mack test, which admits incomplete datasets, compared all methods",
    ("dataset_concordance",): lambda _: "Agreement between the rankings on single datasets is Kendall's tau-b",
    ("bradley_terry_tree",): _tree,
    tuple(_OMISSIONS): _omissions,
    tuple(_CHOICES): _choices,
    ("smaa",): lambda ran: f"Rank acceptabilities rest on {ran[0].draws:,} random weight vectors",
}
"""A sentence for each set of checks, from those of them that ran."""
