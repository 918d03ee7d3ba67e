"""What a ranking rests on: coverage, each metric's influence, and orders that holes have turned round."""

import numpy as np

from steadyrank import pipeline
from steadyrank.base.arrays import Floats, Mask, divide, highest, present
from steadyrank.base.ties import TOLERANCE, snap
from steadyrank.benchmark import FAILED, OK, among, picked
from steadyrank.pipeline.outcome import contributions
from steadyrank.ranking.fields import TableData, labels
from steadyrank.ranking.refusals import reason
from steadyrank.ranking.study import Study

_SCREENED = 48
"""Most rivals are behind in one of so many cells taken at random, which spares a look at the rest."""


def share_of_cells(study: Study, status: int = OK) -> Floats:
    """For each method, the share of the cells on offer that are `OK`, or `FAILED`.

    A cell counts in part where it lacks items or runs, or some of its runs failed. Under ``items="mean"`` only missing
    runs lower its coverage.
    """
    source, held = study.source, study.held
    in_part = source.n_failed is not None and (status == FAILED or study.recipe.items != "mean")
    shares: Floats | Mask = study.status == status
    if held is not None or in_part:
        valued = (study.status == OK) * (1.0 if held is None else held)
        lost = np.zeros(valued.shape)
        if source.n_failed is not None and source.n is not None:
            lost = valued * divide(study.cut(source.n_failed), study.cut(source.n), if_zero=0.0)
        shares = valued - lost * in_part if status == OK else lost + shares
    return np.asarray(shares[study.weighted].sum(axis=(0, 1)) / study.observed[study.weighted].sum())


def unscored_failures(study: Study) -> Mask:
    """The failures where no ranked method finished. (metrics in play, datasets of `source`, methods of `source`)."""
    status = study.source.status.T[study.positions[2]]
    finished = (status[..., study.positions[0][: study.plan.n_reference_methods]] == OK).any(axis=-1, keepdims=True)
    return np.asarray((status == FAILED) & ~finished)


def share_failed(study: Study) -> Floats:
    """For each method, the share of its results that failed, with those that could be compared with none."""
    unscored = unscored_failures(study)[study.weighted].sum(axis=(0, 1))[study.positions[0]]
    scored = study.observed[study.weighted].sum()
    return np.asarray((share_of_cells(study, FAILED) * scored + unscored) / (scored + unscored))


def first_uncapped(study: Study) -> list[str]:
    """The methods that are not first, and would be by their uncapped estimates.

    A provisional method counts if it has five datasets, or all: on one or two, any method may come first.
    """
    whole = study.held is None and study.known[study.observed].all()
    if not study.plan.missing_rule.caps or (whole and not study.provisional):
        return []
    uncapped = study.with_provisional.but(missing="adjust")
    merit, thin = uncapped.attempt.merit[0], among(uncapped.methods, study.provisional)
    lead = merit - highest(merit[~thin])
    datasets = uncapped.known.any(axis=0).sum(axis=0)
    ahead = np.flatnonzero((lead >= -TOLERANCE) & (~thin | (datasets >= min(5, len(study.datasets)))))
    return [
        name
        for name in picked(uncapped.methods, ahead[np.argsort(-lead[ahead], kind="stable")])
        if name not in study.first
    ]


def influence(study: Study) -> Floats:
    """For each metric, the covariance of its part of the weighted sum with the sum, over the sum's variance."""
    outcome = study.outcome
    parts = contributions(outcome.normalized.z, outcome.weights, study.plan)[0, : study.plan.n_reference_methods]
    parts = parts[~np.isnan(parts[:, 0])]
    parts -= parts.mean(axis=0)
    total = parts.sum(axis=1)
    return divide(total @ parts, total @ total if np.ptp(total) > TOLERANCE else 0)


def shared_ranks(study: Study) -> Floats | None:
    """The ranks on the metrics that every method has, if some methods lack some."""
    lacking = study.outcome.normalized.holes[0].any(axis=0)
    if not lacking.any():
        return None
    return np.asarray(pipeline.finish(study.pooled.on_metrics(~lacking[None]), study.plan).ranks[0])


def overtaken(study: Study) -> TableData:
    """Pairs in which the method ranked below is never behind where they meet, and ahead somewhere."""
    gappy = np.any(~study.known & study.observed[..., None], axis=(0, 1))
    if not gappy.any():
        return {}
    good = study.oriented()
    good = np.where(study.status == FAILED, -np.inf, snap(good, np.abs(good)))[study.observed]
    ranks = study.outcome.ranks[0]
    order = np.argsort(ranks, kind="stable")
    good = good[np.ix_(np.random.default_rng(0).permutation(len(good)), order)]
    ranks, gappy, found = ranks[order], gappy[order], [np.empty((3, 0), dtype=int)]
    for place, own in enumerate(good.T):
        cells = np.flatnonzero(~np.isnan(own))
        behind = (good[cells[:_SCREENED]] < own[cells[:_SCREENED], None]).any(axis=0)
        if len(rivals := np.flatnonzero((ranks > ranks[place]) & (gappy | gappy[place]) & ~behind)):
            theirs, ours = good[np.ix_(cells, rivals)], own[cells, None]
            better = (theirs > ours).any(axis=0) & ~(theirs < ours).any(axis=0)
            found.append(np.stack([np.full(len(rivals), place), rivals, present(theirs, 0)[0]])[:, better])
    above, below, met = np.hstack(found)
    rows = np.lexsort((ranks[below], ranks[above]))
    above, below = order[above[rows]], order[below[rows]]
    return {"above": labels(study.methods, above), "below": labels(study.methods, below), "n_cells": met[rows]}


def best_first(study: Study) -> list[str]:
    """The methods in the order of the ranking; none if there is no ranking."""
    order = [] if study.attempt.refusals else np.argsort(study.attempt.ranks[0], kind="stable").tolist()
    return [study.methods[at] for at in order]


def why_unranked(study: Study, datasets: Mask) -> list[tuple[str, str]]:
    """Each of these datasets, with the reason that it alone puts the methods in no order."""
    alone = study.per_dataset
    flat = np.where((alone.ranks == 1).sum(axis=1) > 1, "every method ties", "fewer than two methods have a value")
    return [(study.datasets[at], reason(study, alone, at) or str(flat[at])) for at in np.flatnonzero(datasets).tolist()]
