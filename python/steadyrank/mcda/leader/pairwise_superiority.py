"""Each method against each other one, dataset by dataset."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Unpack

import numpy as np
import polars as pl

from steadyrank.base import Finding, Note, SteadyrankError, counted, listed, ordinal, percent, tracked
from steadyrank.base.arrays import Floats, Ints, Mask, present
from steadyrank.base.ties import TOLERANCE
from steadyrank.benchmark import picked, positions_in
from steadyrank.cards import HIGHER
from steadyrank.mcda.checks import Between, Probability, Seed, check
from steadyrank.mcda.leader import verdicts
from steadyrank.mcda.leader.design import Scope
from steadyrank.mcda.leader.records import Records, item_samples, on_one_metric, scopes_of, shared_weights
from steadyrank.mcda.parts.units import with_costs
from steadyrank.ranking import About, Polarity, Report, Scores, Settings, Study, Table, labels, table
from steadyrank.ranking.evidence import best_first, share_of_cells
from steadyrank.ranking.run import runs_of
from steadyrank.ranking.sampling import between_datasets, right_or_wrong
from steadyrank.ranking.score_words import LEAST_COVERAGE
from steadyrank.stats.dominance import shortest_cycle, strong_components
from steadyrank.stats.sign_test import bayesian_sign_test, effective_count
from steadyrank.stats.standard_errors import combined


class PairwiseSuperiority(Report):
    """The report of `pairwise_superiority`."""

    about = About(
        name="pairwise_superiority",
        title="Pairwise superiority",
        reading="Won, tied and lost are the shares of datasets that method a wins, ties and loses against "
        "method b, which is ranked below it. They only describe. A pair is decided when the verdict on the scores "
        "puts a ahead of b.",
        references=("benavoli2017time", "mogstad2024inference"),
        show=("methods", "cycles", "upsets"),
        figures=("pairwise_superiority",),
    )
    metric: str
    condorcet_winner: str | None
    n_decided: int
    n_cycles: int
    methods: Table = table(
        method="string",
        rank="int",
        beats="int",
        level_with="int",
        beaten_by="int",
        decided_wins="int",
        decided_losses="int",
    )
    pairs: Table = table(
        a="string",
        b="string",
        n_datasets="int",
        won="float",
        tied="float",
        lost="float",
        lead="float?",
        p_a_better="float",
        p_equivalent="float",
        p_b_better="float",
        p_adjusted="float",
        decided="bool",
        effect="float?",
        effect_low="float?",
        effect_high="float?",
        items_better="int?",
        items_worse="int?",
    )
    upsets: Table = table(a="string", b="string", won="float", tied="float", lost="float", decided="bool")
    cycles: Table = table(cycle="list<string>", members="list<string>", decided="bool")


def audit_options(study: Study) -> dict[str, Any]:
    """The table of pairs grows with the square of the methods, and each method takes a pass over all the cells."""
    return {"top": int(np.clip(200_000_000 // study.status.size, 30, 300)), **verdicts.audit_options(study)}


@check(PairwiseSuperiority, words="head-to-head wins", sizing=audit_options, question="leader")
def pairwise_superiority(
    scores: Scores,
    polarity: Polarity = None,
    *,
    metric: str | None = None,
    noise_floor: Annotated[float, Between(0, np.inf)] | None = None,
    alpha: Probability = 0.05,
    top: Annotated[int, Between(2)] = 1000,
    over: Scope | None = None,
    draws: int = 1000,
    seed: Seed = 0,
    **settings: Unpack[Settings],
) -> PairwiseSuperiority:
    """For each pair of methods, the shares of datasets won, tied and lost, and whether one is ahead.

    Each pair is compared on the results that both have, so no third method and no fitted value has a part. A dataset
    goes to the method that wins the greater weight of metrics on it. That record has no test of its own: the verdict is
    that of `bootstrap` and `standing`. The methods may fall into groups that never meet.

    Parameters
    ----------
    scores, polarity, **settings
        As for `rank`.
    metric : str, optional
        The metric or cost to compare on. By default, all the scored metrics.
    noise_floor : float, optional
        The largest difference that is a tie: in the metric's units, or with several metrics in the weight won less
        the weight lost. It changes the record, not the verdict. By default, each card's noise floor.
    alpha : float
        One minus the level of the verdict.
    top : int
        How many methods to compare, from the top of the ranking.
    over, draws, seed
        As for `bootstrap`.

    Returns
    -------
    PairwiseSuperiority
        With these scalars and tables. One method beats another if it wins more datasets than it loses.

        - ``metric``: what was compared; ``"composite"`` for all the metrics.
        - ``condorcet_winner``: the method that beats every other; None if there is none, or if it has under half of
          the results.
        - ``n_decided``: the pairs that the verdict sets apart.
        - ``n_cycles``: the rows of ``cycles``.
        - ``pairs``, for those that meet: ``a``, ``b`` (ranked no higher), their ``n_datasets``; the weighted shares
          that ``a`` ``won``, ``tied`` and ``lost``; the ``lead``, won less lost; the posterior probability that each
          outcome is the likeliest, as ``p_a_better``, ``p_equivalent`` and ``p_b_better``; the verdict's
          ``p_adjusted``, at most `alpha` if ``a`` is ahead, or ``decided``. On one metric of a table of items, also the
          paired difference a - b (``effect``, ``effect_low``, ``effect_high``; each interval holds by itself), and the
          items on which ``a`` is better and worse (``items_better``, ``items_worse``).
        - ``methods``: ``method``, its ``rank`` in the ranking, how many others it ``beats``, is ``level_with`` and is
          ``beaten_by``, and its ``decided_wins`` and ``decided_losses``.
        - ``upsets``, the pairs whose majority is against the ranking: ``a``, ``b``, ``won``, ``tied``, ``lost``, and
          ``decided`` if ``a`` is ahead all the same.
        - ``cycles``, a row for each set of methods whose majorities run in a circle: its ``members``, one ``cycle``
          in which each beats the next and the last beats the first. ``decided`` is false, as verdicts make no circle.

    References
    ----------
    Benavoli A, Corani G, Demšar J, Zaffalon M (2017). Time for a change: a tutorial for comparing multiple classifiers
    through Bayesian analysis. Journal of Machine Learning Research 18(77), 1-36.

    Mogstad M, Romano JP, Shaikh AM, Wilhelm D (2024). Review of Economic Studies 91(1), 476-518.

    Examples
    --------
    >>> import steadyrank as sr
    >>> report = sr.mcda.pairwise_superiority(sr.example(), metric="accuracy")
    >>> report.pairs.select("a", "b", "won", "tied", "lost").row(0)
    ('kernel_logistic', 'mlp', 0.5625, 0.0625, 0.375)
    """
    given = Study.of(scores, polarity, **settings)
    given.require_two("method", "there are no pairs")
    metric = None if metric == "composite" and metric not in given.metrics else metric
    study = with_costs(given, [metric])
    if metric is not None:
        metric = study.metrics[study.metric_index(metric)]
        study = on_one_metric(study, metric)
    parts = _ranked_parts(study)
    names = list(dict.fromkeys([*(name for part in parts for name in best_first(part)), *study.methods]))[:top]
    order = positions_in(study.methods, names)
    # The matrices are (methods, methods), the row against the column, in the order of the ranking.
    used, won, met, effective_n = _records(study, order, noise_floor)
    verdicts_of = (scopes_of(part, over, draws, 1 - alpha, seed)[0] for part in parts if len(part.methods) > 1)
    decided, p, where = _decided(filter(None, verdicts_of), names, alpha)
    ranks, beats, (a, b) = study.attempt.ranks[0, order], won - won.T > TOLERANCE, np.nonzero(np.triu(met, 1))
    shares = np.stack([won[a, b], np.maximum(1 - won[a, b] - won[b, a], 0).round(12), won[b, a]], axis=-1)
    posterior = bayesian_sign_test((shares * effective_n[a, b, None]).round(9))
    pairs = pl.DataFrame(
        {
            "a": labels(names, a),
            "b": labels(names, b),
            "n_datasets": met[a, b],
            **dict(zip(("won", "tied", "lost"), shares.T, strict=True)),
            "lead": (won - won.T)[a, b].round(12),
            **dict(zip(("p_a_better", "p_equivalent", "p_b_better"), posterior.T, strict=True)),
            "p_adjusted": p[a, b],
            "decided": (decided | decided.T)[a, b],
            **_on_items(study, order, a, b, alpha),
        }
    )
    upsets = pairs.filter(beats[b, a] & (ranks[b] > ranks[a])).select("a", "b", "won", "tied", "lost", "decided")
    cycles = [(picked(names, shortest_cycle(beats, x[0])), picked(names, x), False) for x in strong_components(beats)]
    level = (met > 0) & ~beats & ~beats.T & ~np.eye(len(names), dtype=bool)
    relations = {"beats": beats, "level_with": level, "beaten_by": beats.T}
    relations |= {"decided_wins": decided, "decided_losses": decided.T}
    winner, on_records = _head_to_head(study, names, beats, ranks)
    apart = f"{decided[a, b].sum():,} of {counted(len(a), 'pair')}"
    text = f"The verdict sets {apart} apart {where}." if where else "There is too little for a verdict."
    return PairwiseSuperiority(
        given,
        conclusion=Finding("info", f"{on_records} {text}{_on_upsets(upsets)}" if len(study.datasets) > 1 else text),
        remarks=list(_notes(study, len(names), len(a))),
        options={"metric": metric},
        dropped=[(name, "fewer than two methods have a value") for name in picked(study.datasets, ~used)],
        metric=metric or "composite",
        condorcet_winner=winner,
        n_decided=int(decided.sum()),
        n_cycles=len(cycles),
        methods={"method": names, "rank": ranks, **{name: x.sum(axis=1) for name, x in relations.items()}},
        pairs=pairs,
        upsets=upsets,
        cycles=cycles,
    )


def _ranked_parts(study: Study) -> list[Study]:
    """The study; or each of its groups of methods, if they never meet; or none, if it cannot be ranked."""
    try:
        return [run.study for run in runs_of(study)] if study.attempt.refusals else [study]
    except SteadyrankError:
        return []


def _records(study: Study, order: Ints, floor: float | None) -> tuple[Mask, Floats, Floats, Floats]:
    """The datasets used; and for each pair the share won, the datasets shared, and their effective number."""
    records = Records(study, floor)
    meets = ~np.isnan(records.good)
    seen = np.any(meets & (meets.sum(axis=-1, keepdims=True) > 1), axis=0)
    if not (used := np.any(seen, axis=1)).any():
        raise SteadyrankError("No dataset compares two methods.")
    won, met = np.empty((2, len(order), len(order)))
    for row, method in enumerate(tracked(order, "Head to head")):
        record = records.of(method)[:, order]
        won[row] = np.minimum(((record > 0) * shared_weights(study, ~np.isnan(record))).sum(axis=0), 1)
        met[row] = present(record, 0)[0]
    return used, won, met, effective_count(seen[:, order], study.cube.weights(used.astype(float)), study.clusters)


def _decided(of_parts: Iterable[verdicts.Verdict], names: list[str], alpha: float) -> tuple[Mask, Floats, str]:
    """Who is ahead of whom, the adjusted p of each pair, and what the verdicts hold for."""
    from scipy.special import ndtr

    decided, p, where = np.zeros((len(names),) * 2, dtype=bool), np.full((len(names),) * 2, np.nan), ""
    for verdict in of_parts:
        at = positions_in(verdict.design.study.methods, names)
        cells, a, b = np.ix_(at >= 0, at >= 0), at[at >= 0, None], at[at >= 0]
        adjusted = np.minimum(alpha * ndtr(-np.abs(verdict.z(a, b))) / ndtr(-verdict.critical(a, b)), 1)
        decided[cells] = verdict.ahead(a, b)
        p[cells] = np.where(verdict.judged[a] & verdict.judged[b], adjusted, np.nan)
        where = verdict.where if verdict.judged.sum() > 1 else where
    return decided, p, where


def _on_items(study: Study, order: Ints, a: Ints, b: Ints, alpha: float) -> dict[str, Any]:
    card, k = study.cards[0], study.positions[2][0]
    parts = item_samples(study, k, order) if len(study.metrics) == 1 else []
    if len(parts) < len(study.datasets) or card.target is not None:
        return {}
    weights = study.cube.weights(study.observed[0].astype(float))
    found = combined([part.differences()[a, b] for part in parts], weights, between_datasets(study))
    if right_or_wrong(study.source, k):
        seen = np.vstack([~np.isnan(part.values) for part in parts]).astype(np.float32)
        found = found.of_answers((seen.T @ seen)[a, b].clip(1).astype(float))
    half, higher = found.half_width(alpha / 2), sum(part.counts_above() for part in parts)
    better = np.asarray(higher if card.polarity == HIGHER else np.transpose(higher))
    ends = {"effect": found.value, "effect_low": found.value - half, "effect_high": found.value + half}
    return ends | {"items_better": better[a, b], "items_worse": better[b, a]}


def _head_to_head(study: Study, names: list[str], beats: Mask, ranks: Floats) -> tuple[str | None, str]:
    """The Condorcet winner, and a sentence. A method that has under half of the results is not called the winner."""
    among = f"Among the first {len(names):,} methods" if len(names) < len(study.methods) else "Head to head"
    if beats[at := int(beats.sum(axis=1).argmax())].sum() < len(names) - 1:
        unbeaten = listed(picked(names, np.any(beats, axis=1) & ~np.any(beats, axis=0)), 3)
        return None, f"{among}, no method beats every other{f', though none beats {unbeaten}' if unbeaten else ''}."
    covered = share_of_cells(study)[study.methods.index(names[at])] >= LEAST_COVERAGE
    aside = f", which ranks {ordinal(int(ranks[at]))}," if ranks[at] > 1 else ""
    who = names[at] + (aside if covered else ", which has under half of the results,")
    text = f"{among}, {who} wins more datasets than it loses against every other method."
    return names[at] if covered else None, text


def _on_upsets(upsets: pl.DataFrame) -> str:
    """The highest of the records that the ranking does not show, if there is any."""
    if upsets.is_empty():
        return ""
    a, b, won, _, lost, _ = upsets.row(0)
    count = f" ({len(upsets):,} records go against the ranking)" if len(upsets) > 1 else ""
    return f" {b} ranks below {a} but wins {percent(lost)} of their datasets and loses {percent(won)}{count}."


def _notes(study: Study, n: int, pairs: int) -> Iterator[Note]:
    if n < len(study.methods):
        yield Note("top", f"Only the first {n:,} of the {len(study.methods):,} methods are compared.")
    if study.plan.weighting_rule.objective and len(study.metrics) > 1:
        yield Note("record", "In a record the metrics count equally, as fitted weights depend on every method.")
    if study.source.item_share is not None:
        yield Note("record", "Where a method lacks some items, each pair is compared on those that both have.")
    if unmet := n * (n - 1) // 2 - pairs:
        yield Note("groups", f"The table leaves out {counted(unmet, 'pair')} of methods that never meet.")
    if study.attempt.refusals:
        yield Note("groups", "There is no ranking of all the methods, so each group that meets is listed by its own.")
