"""The guards: named rules, each of which can only lower the evidence that one method is ahead of another."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from steadyrank import pipeline
from steadyrank.base import SteadyrankError
from steadyrank.base.arrays import Floats, Ints, divide, filled
from steadyrank.base.ties import BELOW_ANY_VALUE, TOLERANCE
from steadyrank.benchmark import FAILED
from steadyrank.benchmark.annotations import saw_test_data
from steadyrank.benchmark.labels import among, picked, positions_in
from steadyrank.benchmark.labs import RUNS_HIGH
from steadyrank.mcda.leader.design import Design
from steadyrank.mcda.leader.over_datasets import FEWEST_UNITS
from steadyrank.mcda.leader.over_replicates import OverReplicates
from steadyrank.ranking import Study, evidence
from steadyrank.ranking.labs import is_synthesis, to_one_level
from steadyrank.ranking.score_words import LEAST_COVERAGE
from steadyrank.stats.resampled import LARGEST_Z, count_below


@dataclass(frozen=True)
class Limit:
    """The most that `z` can be for some methods over others, and the `names` to blame, if not those others."""

    z: Callable[[Ints, Ints], Floats]
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Guard:
    """`limit` takes the design and the methods from the first down, and gives None where the guard does not apply.

    `clause` says why {a} is not ahead, {b} being the rivals or the limit's names. A guard `of_winner` applies only to a
    leader that is ahead of every rival without it.
    """

    limit: Callable[[Design, Ints], Limit | None]
    clause: str
    of_winner: bool = False


def _result_weights(study: Study) -> Floats:
    """Each result's part in the score. (metrics, datasets)."""
    weights = study.cube.weights(study.observed.astype(float))
    return study.attempt.weights[0, :, None] * divide(weights, weights.sum(axis=1, keepdims=True), if_zero=0.0)


def _head_to_head(design: Design, order: Ints) -> Limit | None:
    """A lead in wins may come from third methods alone, and any lead from the choice of datasets."""
    study, prepared = design.study, design.prepared
    if prepared.clipped or prepared.poolings[0].by_pairs:
        wins, weights = prepared.cells[0].reshape(-1, len(order)), _result_weights(study).ravel()
    elif study.plan.aggregation_rule.ranks_datasets:
        wins, weights = -study.per_dataset.ranks, study.cube.weights(np.ones(len(study.datasets)))
    else:
        return None if study.known.any(axis=0).all() else _on_shared_datasets(study)
    wins, sizes = wins.astype(np.float32), weights.round(15)
    alike, holes = {size: wins[sizes == size] for size in np.unique(sizes[sizes > 0])}, np.isnan(wins)
    seen = (~holes if holes.any() else ~holes[:1]).astype(np.float32)

    def z(a: Ints, b: Ints) -> Floats:
        lead = np.zeros((len(a), len(b)))
        for size, results in alike.items():
            own, theirs = results.take(a, axis=1), results.take(b, axis=1)
            lead += size * (count_below(-own, -theirs) - count_below(own, theirs))
        return np.where((seen[:, a].T @ seen[:, b] > 0) & (lead <= 1e-9), np.float32(0), np.float32(np.inf))

    return Limit(z)


def _on_shared_datasets(study: Study) -> Limit:
    scores = study.per_dataset.scores
    seen, weights = (~np.isnan(scores)).astype(float), study.cube.weights(np.ones(len(scores)))[:, None]
    weighted, counts = filled(scores) * weights / weights.sum(), seen.sum(axis=0)

    def z(a: Ints, b: Ints) -> Floats:
        shared, lead = seen[:, a].T @ seen[:, b], weighted[:, a].T @ seen[:, b] - seen[:, a].T @ weighted[:, b]
        unlike = (shared > 0) & (shared < np.maximum(counts[a, None], counts[b]))
        return np.where(unlike & (lead <= TOLERANCE), 0, np.inf)

    return Limit(z)


def _uncapped(design: Design, order: Ints) -> Limit | None:
    study = design.study
    if not study.plan.missing_rule.caps or (study.known.all() and study.held is None):
        return None
    uncapped = study.but(missing="adjust")
    if np.allclose(uncapped.outcome.scores, design.outcome.scores, rtol=0, atol=TOLERANCE):
        return None
    return Limit(replace(design, study=uncapped, prepared=uncapped.prepared).z)


def _placed(design: Design, order: Ints) -> Limit | None:
    """A placed method is scored against the field, but not the field against it, which tilts a close pair."""
    study, n_reference = design.study, design.study.plan.n_reference_methods
    if n_reference is None or not any(pooling.depends_on_field for pooling in design.prepared.poolings):
        return None
    joined = study.over(study.source, study.recipe.but(placed=(), min_coverage=0))
    z, at = replace(design, study=joined, prepared=joined.prepared).z, positions_in(joined.methods, study.methods)
    return Limit(lambda a, b: np.where(np.maximum(a[:, None], b) < n_reference, np.inf, z(at[a], at[b])))


def _lab_levels(design: Design, order: Ints) -> Limit | None:
    if (shift := to_one_level(design.study)) is None:
        return None
    cube = design.prepared.cube
    cube = replace(cube, values=cube.values + shift, runs=None if cube.runs is None else cube.runs + shift)
    return Limit(replace(design, prepared=pipeline.prepare(cube, design.study.plan)).z)


def _lab_runs_high(design: Design, order: Ints) -> Limit | None:
    """A merge that saw a lab run high, and kept too little to take that out, has named the methods that it lifts."""
    notes = [note for note in design.study.source.remarks if note.kind == RUNS_HIGH]
    lifted = np.array([among(design.study.methods, note.names) for note in notes], dtype=np.float32)
    return Limit(lambda a, b: np.where(lifted[:, a].T @ (1 - lifted[:, b]) > 0, 0, np.inf)) if notes else None


def _shared_luck(design: Design, order: Ints) -> Limit | None:
    """More datasets do not average out the luck of a seed or an item that they share, so its variance is added."""
    study, again = design.study, OverReplicates(design.study, design.prepared, design.draws, design.seed)
    if design.over == "replicates" or not (rho := again.between_datasets):
        return None
    common = rho * len(study.datasets) / (1 + rho * (len(study.datasets) - 1))

    def z(a: Ints, b: Ints) -> Floats:
        own, luck = design.z(a, b), np.where(again.judged[a, None] & again.judged[b], again.z(a, b), LARGEST_Z)
        return divide(own * luck, np.sqrt(luck**2 + common * own**2), if_zero=0.0)

    return Limit(z) if again.judged.sum() > 1 else None


def _missing_as_lost(design: Design, order: Ints) -> Limit | None:
    study, cube, leader = design.study, design.prepared.cube, np.arange(len(order)) == order[0]
    if evidence.share_of_cells(study)[order[0]] < LEAST_COVERAGE:
        return Limit(lambda a, b: np.zeros((len(a), len(b))))
    holes, held = ~study.known & study.observed[..., None] & leader, study.held
    if study.plan.missing_rule.as_failed or not (holes.any() or (held is not None and (held[..., leader] < 1).any())):
        return None
    worst = study.but(missing="worst", items="auto").cube
    changed: dict[str, Any] = {"failed": ((study.status == FAILED) | holes)[None]}
    for name in ("values", "runs", "lost", "regained"):
        if (lost := getattr(worst, name)) is not None:
            changed[name] = np.where(leader, lost, 0.0 if (own := getattr(cube, name)) is None else own)
    return Limit(replace(design, prepared=pipeline.prepare(replace(cube, **changed), study.plan)).z)


def _as_runner_up(design: Design, order: Ints, names: list[str]) -> Limit | None:
    """If there are `names` to blame, the leader is ahead only of those that the runner-up is ahead of."""
    return Limit(lambda a, b: design.z(order[1:2], b), tuple(names)) if names else None


def _provisional_rival(design: Design, order: Ints) -> Limit | None:
    if not design.study.provisional:
        return None
    field = design.study.with_provisional
    good = np.where(field.status == FAILED, BELOW_ANY_VALUE, field.oriented())
    signs = np.sign(good - good[..., [field.methods.index(design.study.methods[order[0]])]])
    leads = np.einsum("kd,kdm->m", _result_weights(field), filled(signs)) > TOLERANCE
    leads &= (~np.isnan(signs)).any(axis=0).sum(axis=0) >= FEWEST_UNITS
    return _as_runner_up(design, order, picked(field.methods, leads & among(field.methods, design.study.provisional)))


def _seen_test_data(design: Design, order: Ints) -> Limit | None:
    leader = design.study.methods[order[0]]
    return _as_runner_up(design, order, [leader] if leader in saw_test_data(design.study.method_table) else [])


def _one_lab(design: Design, order: Ints) -> Limit | None:
    """Of the labs that have some of the leader's results, but not all. The studies of a synthesis share none."""
    study, leader, labs = design.study, design.study.methods[order[0]], []
    first, source = np.zeros(len(order), dtype=bool), study.source
    at, joined = study.positions[0][order[0]], is_synthesis(source)
    for lab in source.lab_names if len(source.lab_names) > 1 and not joined else ():
        rest = source.without_lab(lab)
        if np.array_equal(rest.values[at], source.values[at], equal_nan=True) or np.isnan(rest.values[at]).all():
            continue
        try:
            others = study.over(rest)
        except SteadyrankError:
            continue
        if leader in others.methods and others.first and leader not in others.first:
            first |= among(study.methods, others.first)
            labs.append(lab)
    return Limit(lambda a, b: np.where(first[b], 0, np.inf)[None], tuple(labs)) if first.any() else None


GUARDS = {
    "head to head": Guard(_head_to_head, "{a} does not lead {b} where they meet"),
    "uncapped estimates": Guard(_uncapped, "{a} is not clearly ahead of {b} if missing results are estimated freely"),
    "placed method": Guard(_placed, "{a} is not clearly ahead of {b} once they are ranked together"),
    "lab levels": Guard(_lab_levels, "{a} is not clearly ahead of {b} once shared methods bring the labs to one level"),
    "lab runs high": Guard(_lab_runs_high, "{a} may lead {b} only because its lab's scores run high"),
    "shared luck": Guard(_shared_luck, "{a} may lead {b} by the luck of replicates that the datasets share"),
    "missing as lost": Guard(_missing_as_lost, "the lead of {a} would not be sure had it lost what it lacks", True),
    "provisional rival": Guard(_provisional_rival, "{a} trails the provisional {b} on the datasets they share", True),
    "seen test data": Guard(_seen_test_data, "{a} has seen some of the test data", True),
    "one lab": Guard(_one_lab, "{a} is not first without the results of {b}", True),
}
