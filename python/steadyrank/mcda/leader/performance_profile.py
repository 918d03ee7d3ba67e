"""How often each method reaches a value, or comes within a factor of the best."""

from collections.abc import Sequence
from typing import Any, Literal, Unpack

import numpy as np
import polars as pl

from steadyrank.base import Finding, Note, SteadyrankError, check_number, listed, percent, spell
from steadyrank.base.arrays import Floats, divide, highest, lowest, present
from steadyrank.base.ties import TOLERANCE
from steadyrank.benchmark import FAILED, OK
from steadyrank.mcda.checks import Probability, check
from steadyrank.mcda.leader.design import Scope
from steadyrank.mcda.leader.records import shared_weights
from steadyrank.mcda.parts.units import with_costs
from steadyrank.ranking import About, Polarity, Report, Scores, Settings, Study, Table, grid
from steadyrank.ranking.evidence import best_first
from steadyrank.stats.shares import Share, share_over_datasets, share_over_runs

Kind = Literal["value", "ratio"]
_NEAR = 1.1
"""The factor that the finding quotes."""
_QUANTILES = np.linspace(0.01, 1, 100)
"""The worst hundredth is left out, where one value that blew up would take the whole axis."""
_MOST_AUDITED = 500
_PROFILE = dict.fromkeys(("metric", "kind", "method"), "string") | dict.fromkeys(("threshold", *Share._fields), "float")


class PerformanceProfile(Report):
    """The report of `performance_profile`."""

    about = About(
        name="performance_profile",
        title="Performance profile",
        reading="Each curve is the share of a method's runs that are better than a value, or of the datasets on which "
        "it is within a factor of the best. A curve that lies above another throughout is better at any standard.",
        references=("agarwal2021reinforcement", "dolan2002benchmarking"),
        show=("methods",),
        figures=("performance_profile",),
        pictured=True,
    )
    over: Scope
    level: float
    best_first: list[str] | None = None
    methods: Table = Table({**_PROFILE, "n_datasets": "int"})
    profiles: Table = Table(_PROFILE)


def audit_options(study: Study) -> dict[str, Any]:
    """An audit draws the profile of a leaderboard with one metric."""
    if len(study.metrics) > 1 or len(study.methods) > _MOST_AUDITED:
        raise SteadyrankError(f"An audit draws profiles only for one metric, and up to {_MOST_AUDITED} methods.")
    if study.source.itemized:
        raise SteadyrankError("An audit draws no profile of a table of items.")
    return {}


@check(PerformanceProfile, question="leader", words="the methods' performance profiles", sizing=audit_options)
def performance_profile(
    scores: Scores,
    polarity: Polarity = None,
    *,
    metric: str | None = None,
    kind: Kind | None = None,
    thresholds: Sequence[float] | None = None,
    over: Scope = "datasets",
    level: Probability = 0.95,
    **settings: Unpack[Settings],
) -> PerformanceProfile:
    """The share of runs that are better than each value, or of datasets within each factor of the best, with bands.

    Each dataset counts by its weight, however many runs it has. A failure reaches no threshold, and a result that is
    missing is left out. Nothing is fitted. Items and folds are parts of one test, so their mean is the run, unless
    `over` is ``"replicates"``.

    Parameters
    ----------
    scores, polarity, **settings
        As for `rank`. No pooled ranking is needed.
    metric
        A metric or a cost. By default each scored metric has a profile.
    kind
        ``"value"``: the share of runs strictly better than the threshold (Agarwal and others 2021). ``"ratio"``: the
        share of datasets on which the method's mean is within that factor of the best mean (Dolan and Moré 2002). By
        default ``"ratio"`` for a metric on a ratio scale, unless `over` is ``"replicates"``.
    thresholds
        The values or factors at which to take the share. By default, the percentiles of all the results.
    over
        What the bands allow for: other ``"datasets"`` like these, or new ``"replicates"`` on these datasets.
    level
        The confidence of a band at each threshold by itself.

    Returns
    -------
    PerformanceProfile
        - `best_first`: the methods in the order of the ranking; empty if there is none.
        - `over`, `level`: as given.
        - `profiles`: metric, kind, method, threshold, share, and the band from low to high.
        - `methods`: the same at one threshold, the highest share first, with the method's n_datasets. That is the
          median of all runs, or a factor of 1.1.

    Notes
    -----
    A band is Clopper and Pearson's interval on the number of independent trials that the share is worth (Korn and
    Graubard 1998). A method that skipped hard datasets has too high a share. A profile of values needs datasets on one
    scale.

    References
    ----------
    Agarwal R and others (2021). Advances in Neural Information Processing Systems 34.

    Dolan ED, Moré JJ (2002). Mathematical Programming 91(2), 201-213.

    Examples
    --------
    >>> import steadyrank as sr
    >>> report = sr.mcda.performance_profile(sr.example(), metric="runtime", thresholds=[1, 2, 10])
    >>> report.profiles.filter(method="knn").select("kind", "threshold").rows()
    [('ratio', 1.0), ('ratio', 2.0), ('ratio', 10.0)]
    """
    given, at = Study.of(scores, polarity, **settings), _checked(thresholds)
    study = with_costs(given, [metric])
    if len(study.datasets) == 1 and study.source.replicates is None:
        raise SteadyrankError("With one result for each method there is no profile.")
    asked = np.argsort(study.metrics).tolist() if metric is None else [study.metric_index(metric)]
    curves, quoted, sentences = zip(*(_profile(study, k, kind, at, over, level) for k in asked), strict=True)
    skipped = Note("missing", "A share is of the datasets that the method has, so skipping hard ones raises it.")
    return PerformanceProfile(
        given,
        conclusion=Finding("info", " ".join(sentences[:3])),
        remarks=[skipped] if (study.observed[..., None] & ~study.known)[asked].any() else [],
        options={"thresholds": at},
        over=over,
        level=level,
        methods=pl.concat(quoted),
        profiles=pl.concat(curves),
        best_first=best_first(given),
    )


def _checked(thresholds: Sequence[float] | None) -> list[float] | None:
    if thresholds is None:
        return None
    if not np.size(thresholds):
        raise SteadyrankError(f"{spell(thresholds=...)} takes one number or more.")
    return sorted({check_number("thresholds", x, -1e300, 1e300) for x in np.atleast_1d(thresholds).tolist()})


def _profile(
    study: Study, k: int, kind: Kind | None, thresholds: list[float] | None, over: Scope, level: float
) -> tuple[pl.DataFrame, pl.DataFrame, str]:
    """One metric's rows of `profiles` and of `methods`, and its sentence."""
    kind, sign, merit = _runs(study, k, kind, over)
    runs, finite = present(merit, 0)[0].astype(float), merit[np.isfinite(merit)]
    weights = shared_weights(study, runs > 0)
    quoted = _NEAR if kind == "ratio" else sign * float(np.quantile(finite, 0.5, method="lower"))
    thresholds = thresholds or sorted({*(sign * np.quantile(finite, _QUANTILES, method="nearest")).tolist(), quoted})

    def share_at(threshold: float) -> Share:
        bar, margin = sign * threshold, TOLERANCE * abs(threshold)
        shares = divide((merit >= bar - margin if kind == "ratio" else merit > bar + margin).sum(axis=0), runs)
        if over == "replicates":
            return share_over_runs(shares, weights, runs, level)
        return share_over_datasets(shares, weights, study.clusters, runs, level)

    def rows(at: list[float]) -> pl.DataFrame:
        bands = np.array([share_at(threshold) for threshold in at]).transpose(1, 2, 0).reshape(3, -1)
        found = pl.DataFrame(dict(zip(Share._fields, bands, strict=True)), nan_to_null=True)
        named = grid(metric=[study.metrics[k]], kind=[kind], method=[name for name in study.methods for _ in at])
        return found.with_columns(**named, threshold=np.tile(at, len(study.methods)))

    methods = rows([quoted]).with_columns(n_datasets=(runs > 0).sum(axis=0)).drop_nulls("share")
    best_first = methods.sort(-pl.col("share").round(9), maintain_order=True)
    return rows(thresholds), best_first, _sentence(study, k, kind, quoted, methods)


def _runs(study: Study, k: int, kind: Kind | None, over: Scope) -> tuple[Kind, float, Floats]:
    """The kind of profile, the sign that makes higher better, and each run's value or ratio times that sign.

    (runs, datasets, methods): -inf for a failure, NaN for no run.
    """
    scales, card, runs = study.cube.scales, study.cards[k], study.source.replicates
    sign, status = float(scales.sign[k, 0]), study.status[k]
    values = scales.distances(study.cut(study.source.values))[k]
    negative = (values < 0).any()
    kind = kind or ("ratio" if card.ratio_scale and not negative and over == "datasets" else "value")
    if over == "replicates" and (runs is None or kind == "ratio"):
        raise SteadyrankError(f"{spell(over='replicates')} needs each run's value, and {spell(kind='value')}.")
    if kind == "ratio" and negative:
        raise SteadyrankError(f"{study.metrics[k]} has negative values, and so no ratios. Use {spell(kind='value')}.")
    if kind == "ratio":
        best = lowest(values) if sign < 0 else highest(values)
        ratios = divide(np.maximum(values, best), np.minimum(values, best), if_zero=np.inf)
        sign, merit = -1.0, np.where(status == OK, -np.where(values == best, 1.0, ratios), np.nan)[None]
    elif runs is None or (runs.units is not None and over == "datasets"):
        merit = sign * values[None]
    else:
        each, outcomes = sign * scales.distances(study.cut(runs.values))[:, k], study.cut(runs.status)[:, k]
        merit = np.select([outcomes == OK, outcomes == FAILED], [each, -np.inf], np.nan)
    merit[0, status == FAILED] = -np.inf
    return kind, sign, np.where(study.known[k], merit, np.nan)


def _sentence(study: Study, k: int, kind: Kind, threshold: float, methods: pl.DataFrame) -> str:
    metric, most = study.metrics[k], methods["share"].to_numpy().max(initial=0)
    best = methods.filter(pl.col("share") >= most - TOLERANCE)["method"]
    who = f"{listed(best, 3)} {'is' if len(best) == 1 else 'are'}"
    if kind == "ratio":
        return f"{who} most often within {percent(_NEAR - 1)} of the best {metric}: on {percent(most)} of datasets."
    what = metric if study.cards[k].target is None else f"distance of {metric} from its target"
    if not most:
        return f"No run is better than the median {what} of {threshold:.3g}."
    return f"{who} most often better than the median {what} of {threshold:.3g}: in {percent(most)} of runs."
