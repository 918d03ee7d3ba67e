"""`review`: a submission checked against a leaderboard, and placed on it."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from os import PathLike
from textwrap import shorten
from typing import Any

import numpy as np
import polars as pl

from steadyrank.base import Finding, Note, SteadyrankError, check_choice, counted, did_you_mean, listed, ordinal
from steadyrank.base.arrays import Floats, Mask, divide, highest, lowest, present
from steadyrank.benchmark import MISSING, Benchmark, among, picked, positions_in
from steadyrank.benchmark.annotations import saw_test_data
from steadyrank.cards import HIGHER, Card, Polarity, name_key
from steadyrank.exchange.merging import definition_fields
from steadyrank.exchange.placing import Submission, place, read_under
from steadyrank.exchange.reports import Review
from steadyrank.exchange.result_file import open_result
from steadyrank.exchange.spellings import as_spelled, near_identical, renamed
from steadyrank.mcda.leader.standing import standing
from steadyrank.ranking import Report, Run, Study
from steadyrank.readers.producers.definitions import DEFINITION

KINDS = ("name", "unknown", "definition", "missing", "impossible", "scale", "copy")
"""The kinds of problem that block a submission. The others only inform."""
_FALSE_RANK = {"definition", "impossible", "scale", "copy"}
_RELATIONS = {"ahead": "ahead of", "behind": "behind", "not apart": "too close to call against"}
_MOST_LINES, _WIDTH = 26, 70
Problems = Iterator[tuple[str, str]]


def problems(new: Benchmark, study: Study) -> Problems:
    """The kind and the text of each problem."""
    board = study.benchmark
    alike = {name for group in near_identical("method", [board.methods, new.methods]) for name in group}
    if used := [name for name in board.methods if name in new.methods or name in alike]:
        yield "name", f"The leaderboard already has {listed(used, 3)}."
    for role, own, known in (("dataset", new.datasets, board.datasets), ("metric", new.metrics, board.metrics)):
        if names := sorted(set(own) - set(known)):
            hint = did_you_mean(names[0], sorted(set(known) - set(own)))
            yield "unknown", f"The leaderboard has no {role} {listed(names, 3)}.{hint}"
    if seen := saw_test_data(new.method_table):
        yield "seen_test_data", f"Trained on test data, and flagged for it: {listed(seen, 3)}."
    if DEFINITION in board.dataset_table and DEFINITION not in new.dataset_table:
        yield "undefined", "It does not say how its datasets were defined, so that could not be checked."
    for find in (_other_definitions, _holes, _implausible_values, _copies):
        yield from find(new, study)


def _other_definitions(new: Benchmark, study: Study) -> Problems:
    theirs, found = _descriptions(study.benchmark), {}
    for (dataset, what), here in _descriptions(new).items():
        if here != (there := theirs.get((dataset, what), here)):
            own, other = (listed(sorted(x), 3) or "nothing" for x in (here - there, there - here))
            kind = "missing" if what == "items" and here < there else "definition"
            found[kind, dataset] = f"In the {what} of {dataset} it has {own} where the leaderboard has {other}."
    yield from ((kind, text) for (kind, _), text in found.items())


def _descriptions(scores: Benchmark) -> dict[tuple[str, str], set[str]]:
    """The items of each dataset, each annotation, and the fields of a tool's definition. 24 is the same as 24.0."""
    texts = scores.dataset_table.cast(pl.String, strict=False).unpivot(index="dataset").drop_nulls()
    found = {
        (dataset, what): definition_fields(text) if what == DEFINITION else {text.removesuffix(".0")}
        for dataset, what, text in texts.rows()
    }
    if scores.replicates and (labels := scores.replicates.table) is not None and "item" in labels:
        items = labels.drop_nulls("item").group_by("dataset", maintain_order=True).agg("item")
        found |= {(scores.datasets[at], "items"): set(names) for at, names in items.rows()}
    return found


def _aligned(scores: Benchmark, x: Any, study: Study, absent: float = np.nan) -> Floats:
    """An array (methods, datasets, metrics, ...) of the scores, on the study's datasets and scored metrics."""
    padded = np.pad(x.astype(float), [(0, 0), (0, 1), (0, 1), (0, 0)][: x.ndim], constant_values=absent)
    return padded[
        :, positions_in(scores.datasets, study.datasets)[:, None], positions_in(scores.metrics, study.metrics)
    ]


def _holes(new: Benchmark, study: Study) -> Problems:
    lacking = (new.status == MISSING) | (False if new.n_missing is None else new.n_missing > 0)
    holes, board = _aligned(new, lacking, study, True) > 0, study.benchmark
    if new.n is not None and board.n is not None:  # Fewer runs than any rival may be the best of more.
        holes |= _aligned(new, new.n, study) < lowest(_aligned(board, np.where(board.n, board.n, np.nan), study), 0)
    if (holes := holes & study.observed.T).any():
        metrics, datasets = picked(study.metrics, np.any(holes, (0, 1))), picked(study.datasets, np.any(holes, (0, 2)))
        where = f"{len(datasets):,} of {counted(len(study.datasets), 'dataset')}: {listed(datasets, 3)}"
        yield "missing", f"It lacks results, or runs, for {listed(metrics, 3)} on {where}."


def _median(x: Floats, axis: int) -> Floats:
    some = present(x, axis) > 0
    return np.where(some, np.nanmedian(np.where(some, x, 0), axis, keepdims=True), np.nan)


def _implausible_values(new: Benchmark, study: Study) -> Problems:
    """Values that are perfect where no method comes near, or further beyond the field than the field is wide."""
    values = _aligned(new, new.values, study).T
    for metric, card, own, field in zip(study.metrics, study.cards, values, study.cube.values[0], strict=True):
        ideal = card.target if card.target is not None else card.bounds[card.polarity == HIGHER]
        gaps, measured = np.abs(field - (np.nan if ideal is None else ideal)), present(own, 0)[0]
        perfect = (own == ideal) & (lowest(gaps) > _median(gaps, 1) / 2)
        for m in np.flatnonzero(perfect.sum(axis=0) >= np.maximum(3, measured / 10)):
            where = f"{counted(int(perfect[:, m].sum()), 'dataset')} where no other method comes near that"
            yield "impossible", f"The {metric} of {new.methods[m]} is a perfect {ideal:g} on {where}."
        sign = np.sign(highest(field))
        low, high, size = lowest(field * sign), highest(field * sign), own * sign
        # Honest methods are often 5 times worse than all others, or score 0; hardly ever are they 5 times better.
        up, large_is_good = np.maximum(5, divide(high, low)), (sign > 0) == (card.polarity == HIGHER)
        poor = np.where(large_is_good, (size > 0) & (size < low / 20), size > high * 20)
        beyond = (low > 0) & ~perfect & (poor | np.where(large_is_good, size > high * up, size < low / up))
        for m in np.flatnonzero(
            (beyond.sum(axis=0) > measured / 2) & (all(x.cost for x in study.cards) or not card.cost)
        ):
            d = beyond[:, m].argmax()
            example = f"{own[d, m]:.3g} on {study.datasets[d]}, against a median of {np.nanmedian(field[d]):.3g}"
            yield "scale", f"The {metric} of {new.methods[m]} is on another scale on most datasets: {example}."


def _copies(new: Benchmark, study: Study) -> Problems:
    """Values that are a rival's, rounded or rescaled, far more often than the field's are their nearest neighbour's.

    Honest methods coincide where both fall back on a naive answer. So a part is a copy only if it is most of the
    submission, or if the rival is in the better half there.
    """
    board, noun = study.benchmark, "dataset"
    own, field = (_aligned(x, x.values, study) * study.cube.scales.sign.ravel() for x in (new, board))
    if len(study.datasets) < 5:  # Metrics tie together, so a dataset is one unit, unless there are too few.
        runs: list[Any] = [_aligned(x, x.replicates.values, study) for x in (new, board) if x.replicates]
        own, field = runs if len(runs) == 2 and runs[0].shape[1:] == runs[1].shape[1:] else (own, field)
        own, field, noun = own.reshape(len(own), -1, 1), field.reshape(len(field), -1, 1), "value"
    for method, values in zip(new.methods, own, strict=True):
        rounded = field.round(next((n for n in range(13) if not (abs(values.round(n) - values) > 0).any()), 13))
        sample = range(0, len(field), 1 + len(field) // 20)
        usual = np.median([np.delete(_same(rounded[m], rounded), m, 0).mean(axis=1).max(initial=0) for m in sample])
        # Two methods that get nearly every item wrong, or right, match in any order.
        usual = max(usual, _same(values, rounded[:, ::-1]).mean(axis=1).max())
        same = _same(values, rounded) | _same(
            values, field * _median(divide(values, np.where(values == 0, 0, field)), 1)
        )
        same[among(board.methods, [method])] = False
        r = same.sum(axis=1).argmax()
        size, leads = (
            int((~np.isnan(values - field[r])).any(axis=1).sum()),
            np.nansum(np.sign(field[r] - field), (0, 2)) > 0,
        )
        if _beyond_chance(count := same[r].sum(), size, usual):
            copied = count > size / 2 or _beyond_chance((same[r] & leads).sum(), size, usual)
            text = f"{method} matches {board.methods[r]} on {count:,} of {counted(size, noun)}."
            yield "copy" if copied else "alike", text


def _same(own: Floats, field: Floats) -> Mask:
    """(methods, units): where the metrics that both have are the same, and there is one."""
    equal = np.abs(own - field) <= 1e-7 * np.abs(own)
    return np.asarray(equal.any(axis=2) & (equal | np.isnan(own - field)).all(axis=2))


def _beyond_chance(count: int, size: int, usual: float) -> bool:
    """A binomial test. Honest relatives may tie at 5 times the `usual` odds, or once where the field never does."""
    from scipy.special import bdtrc

    return bool(bdtrc(count - 1, size, max(5 * usual / (1 + 4 * usual), 1 / (size + 2))) < 1e-4)


def review(
    submission: Submission,
    on: Report | str | PathLike[str],
    polarity: Polarity = None,
    *,
    waive: Sequence[str] | str = (),
    **reading: Any,
) -> Review:
    """Check a submission against a leaderboard, and say in at most 30 lines where it would stand there.

    Parameters
    ----------
    submission
        The new methods' values, in any form that `read_scores` takes; or a function that reads them under given cards.
    on
        The leaderboard: a run, an audit or a result file. Its cards and recipe are held.
    polarity, **reading
        As for `read_scores`.
    waive
        The kinds of problem that are not to block: "name", "unknown", "definition", "missing", "impossible", "scale"
        or "copy". Where a name in use is waived, the submission takes that method's place.

    Returns
    -------
    Review
        `passed`; `problems` (kind, blocking, text); the best new `method`, its `rank`, the `leader` of the others and
        the `verdict` of `standing` on the two. Those four are None while a problem blocks that would make a rank false.

    Examples
    --------
    >>> import steadyrank as sr
    >>> scores = sr.example()
    >>> sr.review(scores.select(methods="knn"), on=sr.rank(scores.drop(methods="knn"))).passed
    True
    """
    waived = [check_choice("waive", kind, KINDS) for kind in ([waive] if isinstance(waive, str) else waive)]
    study = Study.of(open_result(on))
    # A metric that the leaderboard lacks is never ranked, so its direction is not worth a question.
    new, found = _checked(submission, study, polarity or HIGHER, reading)
    blocking = {kind for kind, _ in found if kind in KINDS and kind not in waived}
    said, fields = ["It is not ranked until its values can be compared."], dict[str, Any]()
    # A problem that blocks may also leave nothing to place.
    with suppress(SteadyrankError) if blocking else nullcontext():
        said, fields = _standing(new, study) if blocking.isdisjoint(_FALSE_RANK) else (said, fields)
    lines = [f"{'Blocked' if blocking else 'Passed'}: {listed(new.methods, 2)}. {said[0]}"]
    for kind in sorted(dict(found), key=lambda kind: kind not in blocking):
        first, *more = (text for each, text in found if each == kind)
        label = "Blocking" if kind in blocking else "Waived" if kind in waived else "Not blocking"
        lines.append(f"{label} ({kind}{f', one of {len(more) + 1:,}' if more else ''}): {first}")
    verdict, *notes = _fitted([*lines, *said[1:]], new.remarks)
    return Review(
        study,
        conclusion=Finding("doubt" if blocking else "info", verdict, new.methods),
        remarks=[Note("comment", note) for note in notes],
        passed=not blocking,
        problems=[(kind, kind in blocking, text) for kind, text in found],
        **fields,
    )


def _checked(source: Any, study: Study, polarity: Polarity, reading: Any) -> tuple[Benchmark, list[tuple[str, str]]]:
    cards = study.benchmark.cards_by_metric
    try:
        new, found = read_under(cards, source, polarity, reading), []
    except SteadyrankError as error:  # If it reads without the cards' bounds, its values were at fault.
        bare = {name: Card(name, x.polarity, target=x.target, origin="polarity") for name, x in cards.items()}
        new, found = read_under(bare, source, polarity, reading), [("impossible", f"{error.cause}.")]
    return new, [*found, *problems(renamed(new, as_spelled(new.metrics, list(cards))), study)]


def _fitted(texts: list[str], notes: Sequence[Note]) -> list[str]:
    """The first texts that fit a narrow terminal, each on one line. The verdict and every kind of problem always do."""
    texts = [*texts, *(f"Note: {note.text}" for note in notes if note.kind != "card")]
    short = [shorten(text, 3 * _WIDTH, placeholder=" ...") for text in texts]
    return [text for at, text in enumerate(short) if sum(-(-len(x) // _WIDTH) for x in short[: at + 1]) <= _MOST_LINES]


def _standing(new: Benchmark, study: Study) -> tuple[list[str], dict[str, Any]]:
    """Sentences and fields on where the best new method stands. Its costs are from another machine, so they go."""
    costs = [metric for metric, card in zip(study.metrics, study.cards, strict=True) if card.cost]
    costs = costs if len(costs) < len(study.metrics) else []
    drop = {"methods": [name for name in new.methods if name in study.benchmark.methods], "metrics": costs}
    board = Run.of(Study.of(study, drop={role: names for role, names in drop.items() if names} or None))
    scored = among(list(map(name_key, new.metrics)), list(map(name_key, board.study.metrics)))
    joined, is_new = place(new.take(metrics=scored), board, same_machine=True), pl.col("method").is_in(new.methods)
    # As it will be ranked once accepted. Merely placed, it could win from a rival without the rival losing to it.
    run = Run.of(Study(joined.benchmark, joined.recipe.but(placed=board.recipe.placed)))
    (method, rank), *others = run.ranking.filter(is_new).select("method", "rank").rows()
    leader, report = run.ranking.filter(~is_new)["method"][0], standing(run, method)
    verdict = report.rivals.filter(rival=leader)["verdict"][0]
    stands = f"would rank {ordinal(rank)} of {len(run.study.methods):,}" if rank else "has too few results for a rank"
    lines = [f"{method} {stands}, and is {_RELATIONS.get(verdict, 'untested against')} the leader, {leader}."]
    if costs:
        lines.append(f"This rank leaves out {listed(costs, 3)}: costs from another machine are not compared.")
    if places := [f"{name} ({ordinal(at)})" for name, at in others if at]:
        lines.append(f"Also new: {listed(places, 4)}.")
    lines += [f"On average, {sentence}" for sentence in report.effects.filter(rival=leader)["sentence"].head(4)]
    measured = run.dataset_scores.filter(pl.col("status") != "missing")
    both = measured.filter(method=method).join(measured.filter(method=leader), "dataset")
    lost = both.filter(pl.col("rank") > pl.col("rank_right")).sort(pl.col("score") - pl.col("score_right"), "dataset")
    if len(both) > 1:
        most = f", furthest on {listed(lost['dataset'][:3])}" if len(lost) else ""
        lines.append(f"It ranks below {leader} on {len(lost):,} of {counted(len(both), 'dataset')}{most}.")
    return lines, {"method": method, "rank": rank, "leader": leader, "verdict": verdict}
