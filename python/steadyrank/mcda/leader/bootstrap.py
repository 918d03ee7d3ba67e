"""How far the ranks could move with other datasets like these, or with new replicates."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal, Unpack, cast

import numpy as np
import polars as pl

from steadyrank.base import Finding, Note, SteadyrankError, counted, listed, percent
from steadyrank.base.arrays import Floats, Ints, present
from steadyrank.base.records import Status
from steadyrank.base.ties import TOLERANCE
from steadyrank.base.words import number_text
from steadyrank.mcda.checks import check
from steadyrank.mcda.datasets.dataset_concordance import MOST_PAIRED
from steadyrank.mcda.leader.over_datasets import FEWEST_UNITS, units_and_strata
from steadyrank.mcda.leader.verdicts import Verdict, Verdicts, audit_options, verdicts
from steadyrank.ranking import About, Polarity, Report, Scores, Settings, Study
from steadyrank.ranking.agreement import by_rank, first_shares
from steadyrank.ranking.evidence import share_of_cells
from steadyrank.ranking.fields import Table, labels, on_demand_if, table
from steadyrank.ranking.score_words import LEAST_COVERAGE, is_win_rate, who_is_first
from steadyrank.ranking.variants import PARENT
from steadyrank.stats.kendall import tau_matrix
from steadyrank.stats.mean_tau import mean_tau_interval

_MOST_METHODS_PAIRED = 300
_WELL_BELOW = 0.9
"""A leader's holes are mentioned if it has less than this part of the median method's results."""
_PAIRS: dict[str, Any] = {
    **dict.fromkeys(("a", "b"), "string"),
    **dict.fromkeys(("difference", "difference_low", "difference_high", "p_ahead"), "float"),
    "apart": "bool",
    "guard": "string?",
}


class Bootstrap(Report):
    """The report of `bootstrap`."""

    about = About(
        name="bootstrap",
        title="Uncertainty of the ranks",
        reading="Each interval holds the ranks that a method could have over many more datasets like these or, "
        "where the replicates were drawn, over many repeats of this benchmark with as many new ones. Two methods are "
        "apart when their order is beyond chance, allowing for the number of rivals. A method that is first in none "
        "of the draws may still reach first place: the draws only reuse what was measured, and an interval keeps every "
        "rank that the tests cannot rule out.",
        references=("holm1979simple", "mogstad2024inference", "sood2025powerful"),
        show=("intervals", "scopes", "neighbours", "parents"),
        figures=("bootstrap",),
    )
    winner: str | None
    top_sets: list[int]
    could_be_first: list[str] | None
    over: Literal["datasets", "replicates"]
    winner_over_replicates: str | None
    guard: str | None
    no_interval: list[str]
    resampled: Literal["datasets", "clusters", "replicates"]
    n_resampled: int
    level: float
    draws: int
    mean_tau: float | None
    mean_tau_low: float | None
    mean_tau_high: float | None
    intervals: Table = table(
        method="string",
        rank="int",
        rank_low="int",
        rank_high="int",
        p_first="float",
        score="float",
        score_low="float",
        score_high="float",
        n_draws="int",
    )
    scopes: Table = table(over="string", winner="string", could_be_first="list<string>", unit="string", guard="string")
    pairs: Table = table(**_PAIRS)
    neighbours: Table = table(**_PAIRS)
    parents: Table = table(method="string", p_first="float", n_variants="int")

    def beside(self, ranking: pl.DataFrame) -> pl.DataFrame:
        """A run's ranking with each method's rank interval and its share of first places."""
        intervals = self.intervals.select("method", "rank_low", "rank_high", "p_first")
        joined = ranking.join(intervals, on="method", how="left", maintain_order="left")
        return joined.select(list(dict.fromkeys(["method", "rank", "rank_low", "rank_high", "score", *joined.columns])))


def replicate_unit(report: Bootstrap) -> str:
    """The user's word for what is new in the scope over replicates, such as "seeds"."""
    return str(report.scopes.filter(over="replicates")["unit"].first() or "replicates")


def _methods_sentence(ran: list[Bootstrap]) -> str:
    report = ran[0]
    if report.intervals["rank_low"].is_null().all():
        return "The data were too few for bootstrap intervals of the ranks"
    test, drawn = f"sign-flip tests over the {report.resampled}", f"bootstrap resamples of the {report.resampled}"
    if report.over == "replicates":
        test = f"tests over the {replicate_unit(report)}, which hold for these datasets only"
        drawn = "simulated repeats"
    return (
        f"The {report.level:.0%} intervals of the ranks come from {test}, stepping down over each method's rivals, and "
        f"the shares of first places from {report.draws:,} {drawn}; a winner had "
        "to be apart from each rival in an unadjusted two-sided test"
    )


@check(Bootstrap, words=_methods_sentence, sizing=audit_options, question="leader", leads=True)
def bootstrap(
    scores: Scores,
    polarity: Polarity = None,
    *,
    over: Literal["datasets", "replicates"] | None = None,
    draws: int = 1000,
    level: float = 0.95,
    seed: int = 0,
    **settings: Unpack[Settings],
) -> Bootstrap:
    """Is the leader really first, who else could be, and which ranks could each method have?

    Every answer comes from one relation, "a is ahead of b", in each scope that the data allow: over other datasets like
    these, and over new items, folds or seeds of these same datasets. `standing` and `pairwise_superiority` read it too.

    Parameters
    ----------
    scores, polarity, **settings
        As for `rank`.
    over
        The scope that fills the plain fields, "datasets" or "replicates". By default replicates for a table of items or
        of under 5 datasets or clusters, and otherwise datasets. Over replicates, an interval is for the average over
        repeats of the benchmark, each with as many replicates as it has. A win rate changes with their number.
    draws
        How many times to resample.
    level
        The share of benchmarks in which an interval should hold the true value.
    seed
        Fixes the draws.

    Returns
    -------
    Bootstrap
        - `winner`: the leader, if it is ahead of each rival. `guard`: the guard that keeps it from that, if any.
        - `top_sets`: each k for which the first k methods are apart from all the rest.
        - `could_be_first`: the methods that no other is ahead of, even for want of results (see `no_interval`); None if
          the data are too few for any interval.
        - `over`: what these hold for. `winner_over_replicates`: the winner on these same datasets.
        - `scopes`, a row for each that the data allow: over, winner, could_be_first, unit (what is drawn), guard.
        - `no_interval`: the methods with too few datasets or replicates for one.
        - `resampled`, `n_resampled`: what was drawn, and how many of them there are. `level`, `draws`: as given.
        - `mean_tau`, `mean_tau_low`, `mean_tau_high`: the mean Kendall's tau between two datasets, with its interval.
        - `intervals`: method, rank, rank_low, rank_high, p_first (its share of first places), score, score_low,
          score_high, n_draws (the draws that ranked it).
        - `pairs`: a, b, difference (a's score minus b's), difference_low, difference_high, p_ahead, apart (null
          if either has no interval), guard (one that keeps them from being apart). Each interval is as wide as the
          test that decides the pair.
        - `neighbours`: the rows of `pairs` for methods next to each other.
        - `parents`, where the methods are variants: method, p_first, n_variants.

    References
    ----------
    Mogstad M, Romano JP, Shaikh AM, Wilhelm D (2024). Review of Economic Studies 91(1), 476-518.

    Sood A (2025). arXiv:2503.01065.

    Examples
    --------
    >>> import steadyrank as sr
    >>> report = sr.mcda.bootstrap(sr.example(), draws=200)
    >>> report.resampled, report.n_resampled
    ('datasets', 16)
    """
    study = Study.of(scores, polarity, **settings)
    if len(study.methods) + len(study.provisional) < 2:
        raise SteadyrankError("With one method there is no ranking to doubt.")
    found = verdicts(study, over, draws, level, seed)
    verdict, order = found.plain, np.argsort(found.plain.place)
    drawn, scopes, n = verdict.design.bootstrap, found.scopes, study.source.n
    p_first = np.where(verdict.could_be_first is None, np.nan, first_shares(drawn.ranks))
    separate = study.recipe.variants == "separate" and "variant_of" in study.method_table
    parents = _parents(study, p_first) if separate else None
    mean_tau, mean_tau_low, mean_tau_high = _mean_tau(study, verdict.level, seed)
    score_low, score_high = verdict.score_bounds()
    neighbours = _pairs(verdict, order[:-1], order[1:])
    notes = [Note("draws", words) for words in _notes(verdict)]
    status: Status = "holds" if verdict.winner else "doubt"
    return Bootstrap(
        study,
        conclusion=Finding(status, _finding(found), tuple(verdict.could_be_first or ()), _headline(found)),
        remarks=[*_why(verdict, neighbours), *notes, *_variants_together(parents)],
        options={"over": over, "draws": verdict.design.draws, "level": verdict.level, "seed": verdict.design.seed},
        winner=verdict.winner,
        top_sets=verdict.top_sets,
        could_be_first=verdict.could_be_first,
        over=verdict.over,
        winner_over_replicates=scopes["replicates"].winner if "replicates" in scopes else None,
        guard=verdict.decided_by,
        no_interval=verdict.named(~verdict.judged),
        resampled="replicates" if verdict.over == "replicates" else cast(Any, verdict.unit),
        n_resampled=study.clusters.max() + 1 if verdict.over == "datasets" or n is None else study.cut(n).max(),
        level=level,
        draws=draws,
        mean_tau=mean_tau,
        mean_tau_low=mean_tau_low,
        mean_tau_high=mean_tau_high,
        intervals=by_rank(
            study,
            rank_low=verdict.rank_low,
            rank_high=verdict.rank_high,
            p_first=p_first,
            score=drawn.measured,
            score_low=score_low,
            score_high=score_high,
            n_draws=present(drawn.scores, 0)[0],
        ),
        scopes=[(v.over, v.winner, v.could_be_first, v.unit, v.decided_by) for v in scopes.values()],
        pairs=on_demand_if(len(order) > _MOST_METHODS_PAIRED, partial(_all_pairs, verdict, order)),
        neighbours=neighbours,
        parents=parents,
    )


def _all_pairs(verdict: Verdict, order: Ints) -> dict[str, Any]:
    above, below = np.triu_indices(len(order), 1)
    return _pairs(verdict, order[above], order[below])


def _pairs(verdict: Verdict, a: Ints, b: Ints) -> dict[str, Any]:
    methods, (difference, low, high) = verdict.design.study.methods, verdict.difference(a, b)
    ahead = np.where(np.isnan(low), np.nan, [verdict.design.bootstrap.share_ahead(a, b), verdict.ahead(a, b)])
    columns = labels(methods, a), labels(methods, b), difference, low, high, *ahead, verdict.guard(a, b).tolist()
    return dict(zip(_PAIRS, columns, strict=True))


def _mean_tau(study: Study, level: float, seed: int) -> tuple[float, float, float]:
    kept = study.ordering_datasets
    if len(kept) < 2:
        return np.nan, np.nan, np.nan
    if len(kept) > MOST_PAIRED:
        kept = np.random.default_rng(seed).choice(kept, MOST_PAIRED, replace=False)
        taus = tau_matrix(study.per_dataset.ranks[kept])[0]
    else:
        taus = study.dataset_taus
    units, strata = units_and_strata(study)
    return mean_tau_interval(taus, len(study.methods), units[kept], strata[units[kept]], level, FEWEST_UNITS)


def _parents(study: Study, p_first: Floats) -> pl.DataFrame:
    shares = study.method_table.select(method=PARENT, p_first=pl.Series(p_first))
    shares = shares.group_by("method").agg(pl.col("p_first").sum().clip(0, 1), n_variants=pl.len())
    return shares.sort(pl.col("p_first").round(9), "method", descending=[True, False])


def _finding(found: Verdicts) -> str:
    """Who leads, and whether that holds on these datasets and on others."""
    plain, other, study = found.plain, found.other, found.plain.design.study
    leads, coverage = who_is_first(study), share_of_cells(study)
    share, method = min(zip(coverage[study.outcome.ranks[0] == 1], study.first, strict=True))
    if share < LEAST_COVERAGE or len(study.methods) == 1:
        return leads
    if share < 1 and (plain.decided_by == "missing as lost" or share < _WELL_BELOW * np.median(coverage)):
        leads = f"{leads[:-1]}, though {method} has only {percent(share)} of the results."
    confidence = f"{100 * plain.level:g}% confidence"
    if plain.winner:
        aside = plain.named(plain.aside)
        unjudged = f", leaving aside {listed(aside, 3)} with too few results to judge" if aside else ""
        claim = f"{plain.winner} is the winner: it would stay first {plain.where} ({confidence}){unjudged}."
        if other is None:
            return f"{leads} {claim}"
        also = "It would also stay first" if other.winner else "It is not sure to stay first"
        return f"{leads} {claim} {also} {other.where}."
    if other and other.winner:
        claim = f"{other.winner} would stay first {other.where} ({confidence})."
        return f"{leads} {claim} Beyond that there is no clear winner{_doubt(plain, confidence)}"
    nor = f" Nor is there one {other.where}." if other else ""
    return f"{leads} There is no clear winner{_doubt(plain, confidence)}{nor}"


def _headline(found: Verdicts) -> str:
    """The answer to "is the leader really ahead?" in one line."""
    plain, other = found.plain, found.other
    if plain.winner:
        alone = plain.over == "replicates" and not (other and other.winner)
        return f"Yes: {plain.winner} is ahead of each rival beyond chance{f', {plain.where}' if alone else ''}."
    if plain.could_be_first is None:
        return "The data are too few to say."
    could, count, unjudged = int((plain.rank_low == 1).sum()), len(plain.place), int((~plain.judged).sum())
    doubt = f"{'any' if could == count > 2 else f'{could:,}'} of the {counted(count, 'method')} could be first"
    if unjudged:
        doubt += f", and {unjudged:,} {'has' if unjudged == 1 else 'have'} too few results to judge"
    if plain.decided_by or could < 2:
        doubt = _guarded(plain) if plain.decided_by else "too many results are missing to say"
    return f"Only {other.where}; beyond that, {doubt}." if other and other.winner else f"Not clearly: {doubt}."


def _guarded(verdict: Verdict) -> str:
    leader, everyone = int(verdict.place.argmin()), np.arange(len(verdict.place))
    rivals = verdict.named(verdict.guard(everyone[[leader]], everyone) == verdict.decided_by)
    return verdict.reason(str(verdict.decided_by), verdict.design.study.methods[leader], rivals)


def _doubt(verdict: Verdict, confidence: str) -> str:
    """What follows "there is no clear winner"."""
    study, first = verdict.design.study, int(verdict.place.argmin())
    leader, units = study.methods[first], counted(len(study.datasets), "dataset")
    units += f" in {counted(study.clusters.max() + 1, 'cluster')}" if verdict.unit == "clusters" else ""
    if verdict.could_be_first is None:
        lacking = f"{units} are too few" if not verdict.judged.any() else "the methods have too few results"
        return f": {lacking} to say whether that would hold on other datasets."
    if verdict.decided_by:
        return f': {_guarded(verdict)} (the guard "{verdict.decided_by}").'
    if not verdict.judged[first]:
        return f": {leader} has too few {verdict.unit} to say whether it would stay first."
    could, unknown = verdict.named(verdict.rank_low == 1), verdict.named(~verdict.judged)
    unjudged = f" There are too few results to judge {listed(unknown, 3)}." if unknown else ""
    if len(could) < 2:
        return f", though {leader} is ahead of each rival that can be judged.{unjudged}"
    who = f"{'either' if len(could) == 2 else 'any'} of {listed(could)}"
    if len(could) == len(study.methods) > 2:
        who = f"any of the {len(could):,} methods"
    elif len(could) > 5:
        who = f"any of {len(could):,} methods ({listed(could, 4)})"
    basis = f", from {units}" if verdict.over == "datasets" else ""
    top = [k for k in verdict.top_sets if k <= min(10, np.ceil(len(study.methods) / 2))]
    rest = f"; the first {top[0]} are clearly ahead of the rest" if top else ""
    tie = "first place is tied, and " if len(study.first) > 1 else ""
    return f": {tie}{who} could be first {verdict.where} ({confidence}{basis}){rest}.{unjudged}"


def _why(verdict: Verdict, neighbours: dict[str, Any]) -> Iterator[Note]:
    """The lead of the first method over the second, with its interval."""
    ends = np.ravel([neighbours[name][:1] for name in ("difference", "difference_low", "difference_high")])
    if len(ends) and np.isfinite(ends).all():
        scale, unit = (100, " points of win rate") if is_win_rate(verdict.design.study) else (1, " in score")
        lead, low, high = (number_text(abs(scale * end), 2) for end in ends)
        span = f"{low} {'behind' if ends[1] < 0 else 'ahead'} and {high} ahead"
        a, b = neighbours["a"][0], neighbours["b"][0]
        gap = f"leads {b} by {lead}{unit}" if ends[0] > TOLERANCE else f"is level with {b}"
        yield Note.quoting("why", f"{a} {gap}; {verdict.where}, it could be anywhere between {span}.", (a, b))


def _variants_together(parents: pl.DataFrame | None) -> list[Note]:
    if parents is None or (leading := parents.filter(pl.col("p_first") > 0)).is_empty():
        return []
    shares = listed((f"{name} in {percent(share)}" for name, share in leading["method", "p_first"].rows()), 3)
    words = f"With its variants counted together, a method leads the resamples as follows: {shares}."
    return [Note("variants_together", words)]


def _notes(verdict: Verdict) -> Iterator[str]:
    yield from verdict.notes
    draws, drawn = verdict.design.draws, verdict.design.bootstrap
    if len(drawn.ranks) < draws:
        yield f"{draws - len(drawn.ranks):,} of the {draws:,} draws could not be ranked: {drawn.why_lost}."
    if verdict.could_be_first is None:
        yield f"There are too few {verdict.unit} for any interval, or for the chance of being first."
    if len(verdict.design.study.ordering_datasets) > MOST_PAIRED:
        yield f"The mean tau and its interval come from a random sample of {MOST_PAIRED:,} datasets."
    if draws < 1000:
        yield f"The intervals rest on {draws} draws; more would make their ends steadier."
