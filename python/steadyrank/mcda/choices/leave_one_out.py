"""Whether one metric, group of metrics, dataset or method carries the result."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal, Self, Unpack

import numpy as np

from steadyrank.base import Finding, Note, SteadyrankError, correlation, counted, listed
from steadyrank.base.arrays import Floats, Ints, Mask, filled, highest, lowest
from steadyrank.base.ties import TOLERANCE, competition_ranks
from steadyrank.benchmark import picked, positions_in
from steadyrank.mcda.checks import Count, check
from steadyrank.mcda.parts import omissions
from steadyrank.mcda.parts.omissions import Omitted
from steadyrank.mcda.parts.units import metric_units
from steadyrank.ranking import About, Polarity, Report, Scores, Settings, Study, Table, table
from steadyrank.ranking.agreement import TAU_GLOSS, by_rank, displaced, first_places, sharing
from steadyrank.ranking.fields import grid, labels, on_demand_if
from steadyrank.stats.kendall import tau_against

LEADERS = 3
_MOST_ROWS = 1_000_000


class LeaveOneOut(Report):
    """The rankings without one metric, group, dataset or method at a time, compared with the full ranking.

    Each is what `rank` gives on the rest. It is a concern if an omission changes the first place.

    Attributes
    ----------
    min_tau
        The lowest Kendall's tau-b with the full ranking; None if ties leave none defined.
    changes_top
        Those without which the first place changes.
    effects
        For each one `left_out`, its `tau`, whether the `top_changes`, who is `first`, the `max_shift` in places, and
        `n_unranked`, the number of methods that lose their rank.
    ranks
        For each one `left_out` and each `method`, its `rank` and `shift`, positive for a fall.
    methods
        Each `method` with its full `rank`, and its `min_rank` and `max_rank` over the omissions.

    References
    ----------
    Kendall MG (1945). The treatment of ties in ranking problems. Biometrika 33(3), 239-251.
    """

    noun = ""
    """What is left out."""

    min_tau: float | None
    changes_top: list[str]
    effects: Table = table(
        left_out="string", tau="float", top_changes="bool", first="string", max_shift="int", n_unranked="int"
    )
    ranks: Table = table(left_out="string", method="string", rank="int", shift="int")
    methods: Table = table(method="string", rank="int", min_rank="int", max_rank="int")

    @classmethod
    def of(cls, study: Study, tried: Sequence[str], found: Omitted, notes: Sequence[Note] = ()) -> Self:
        """The report on the rankings `found` without each of `tried`."""
        dropped = [(tried[at], why) for at, why in found.reasons.items()]
        kept = [at for at in range(len(tried)) if at not in found.reasons]
        if not kept:
            raise SteadyrankError(f"No {cls.noun} can be left out: without {dropped[0][0]}, {dropped[0][1]}.")
        names, ranks, full = [tried[at] for at in kept], found.ranks[kept], study.outcome.ranks[0]
        lost = np.isnan(ranks)
        # The full ranking of the methods that each omission still ranks.
        before = competition_ranks(np.where(lost, np.nan, -full)) if lost.any() else full[None]
        shift, tau = ranks - before, tau_against(full, ranks)
        changes = ((ranks == 1) != (full == 1)).any(axis=1)
        columns = {"tau": tau, "max_shift": highest(np.abs(shift))[:, 0], "n_unranked": lost.sum(axis=1)}
        own: dict[str, Any] = {}
        if cls.noun == "method":
            # The one left out loses its rank, and those below it move up, even to first place: neither is a change.
            changes = ((ranks == 1) != (before == 1)).any(axis=1) & ((full == 1) & ~lost).any(axis=1)
            reordered = ((shift != 0) & (np.minimum(ranks, before) <= LEADERS)).any(axis=1)
            columns |= {"n_unranked": columns["n_unranked"] - 1, "leaders_change": reordered}
            own["reorders_leaders"] = picked(names, reordered & (full[positions_in(study.methods, names)] > LEADERS))
        order = np.lexsort((tau.round(9), ~changes))
        on_order = _on_order(names, shift, tau)
        if reordering := own.get("reorders_leaders"):
            on_order = f" Dropping one method further down ({listed(reordering, 4)}) reorders the first {LEADERS}."
        rest = f"; without {listed([name for name, _ in dropped], 3)} there is no ranking" if dropped else ""
        finding = _finding(study, cls.noun, names, ranks, changes, f"{rest}.{on_order}")
        if reordering and not changes.any():
            finding = replace(finding, status="doubt", headline=on_order.strip())
        return cls(
            study,
            conclusion=finding,
            remarks=[*notes, *found.notes],
            dropped=dropped,
            min_tau=lowest(tau)[0],
            changes_top=picked(names, changes),
            effects={
                "left_out": labels(names, order),
                "first": first_places(study.methods, ranks[order]),
                "top_changes": changes[order],
                **{name: x[order] for name, x in columns.items()},
            },
            ranks=on_demand_if(
                ranks.size > _MOST_ROWS,
                lambda: {**grid(left_out=names, method=study.methods), "rank": ranks, "shift": shift},
            ),
            methods=by_rank(study, min_rank=lowest(ranks, 0)[0], max_rank=highest(ranks, 0)[0]),
            **own,
        )


def _about_omission(name: str, unit: str) -> About:
    return About(
        name=name,
        title=f"Leaving out one {unit}",
        reading=f"The methods are ranked again without one {unit} at a time. A low tau, or a change of first place, "
        "marks one that carries the result; a positive shift is a fall.",
        show=("effects",),
        figures=(name,),
    )


def _methods_sentence(ran: list[LeaveOneOut]) -> str:
    nouns = ("group of metrics" if report.noun == "group" else report.noun for report in ran)
    return f"The ranking was repeated without one {listed(nouns).replace(' and ', ' or ')} at a time"


def _require_several(study: Study, noun: Literal["metric", "dataset", "method"]) -> None:
    study.require_two(noun, "there is none to leave out")
    study.require_two("method", "there is no order")
    study.require_ranking()


def _at_most(count: int, nanoseconds_each: float) -> dict[str, Any]:
    """Limit the omissions tried in an audit to about two seconds' work."""
    most = max(5, int(2e9 / nanoseconds_each))
    return {"most": most} if most < count else {}


def _shortlist(
    names: Sequence[str], most: int | None, priority: Callable[[], Floats], noun: str, which: str
) -> tuple[Ints, list[Note]]:
    """The positions to try, in their own order: all, or the `most` with the highest priority, with a note on that."""
    if most is None or most >= len(names):
        return np.arange(len(names)), []
    note = Note("sampled", f"Of the {counted(len(names), noun)}, the {most:,} {which} were tried.")
    return np.sort(np.argsort(-priority().round(9), kind="stable")[:most]), [note]


def _on_order(names: list[str], shift: Floats, tau: Floats) -> str:
    if not filled(shift).any():
        return " The order of the methods never changes."
    if np.isnan(least := lowest(tau)[0]):
        return ""
    worst = listed(picked(names, tau <= least + TOLERANCE), 3)
    return f" The order changes most without {worst}, to a tau of {correlation(least)} {TAU_GLOSS}."


def _finding(study: Study, noun: str, names: list[str], ranks: Floats, changes: Mask, ending: str) -> Finding:
    tried, changing = counted(len(names), noun), picked(names, changes)
    if not changing:
        exception = ", unless it is the leader" if noun == "method" else ""
        return Finding("holds", f"Leaving out any one of {tried} does not change who is first{exception}{ending}")
    lost = changes & displaced(study, ranks == 1)
    named, first = picked(names, lost) or changing, ranks[lost if lost.any() else changes] == 1
    several = f"any of {counted(len(named), noun)} ({listed(named, 3)})"
    when = f"on leaving out {f'the {noun} {named[0]}' if len(named) == 1 else several}"
    rivals = tuple(picked(study.methods, first.any(axis=0) & (study.outcome.ranks[0] != 1)))
    if not lost.any():
        headline = sharing(study, first, when)
        return Finding("doubt", headline.removesuffix(".") + ending, rivals, headline)
    winners = first_places(study.methods, ranks[changes][:3])
    cases = "; ".join(f"without {name}, {who}" for name, who in zip(changing, winners, strict=False))
    more = f"; and {len(changing) - 3:,} more" if len(changing) > 3 else ""
    text = f"First place rests on {len(changing):,} of the {tried} ({cases}{more}){ending}"
    return Finding("changes", text, rivals, f"First place changes {when}.")


class LeaveOneMetricOut(LeaveOneOut):
    """The report of `leave_one_metric_out`."""

    noun = "metric"
    about = _about_omission("leave_one_metric_out", "metric")


@check(LeaveOneMetricOut, question="choices", words=_methods_sentence, survives="leaving out one metric")
def leave_one_metric_out(scores: Scores, polarity: Polarity = None, **settings: Unpack[Settings]) -> LeaveOneMetricOut:
    """Rank again without each metric in turn.

    Parameters
    ----------
    scores, polarity, **settings
        As for `rank`. Stated weights keep their proportions; a group's weight passes to its other metrics.

    Returns
    -------
    LeaveOneMetricOut
        Its tables and scalars are described in its base, `LeaveOneOut`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> report = sr.mcda.leave_one_metric_out(sr.example())
    >>> sorted(report.effects["left_out"])
    ['accuracy', 'auroc', 'log_loss']
    """
    study = Study.of(scores, polarity, **settings)
    _require_several(study, "metric")
    found = omissions.without_metrics(study, ~np.eye(len(study.metrics), dtype=bool))
    return LeaveOneMetricOut.of(study, study.metrics, found)


class LeaveOneGroupOut(LeaveOneOut):
    """The report of `leave_one_group_out`."""

    noun = "group"
    about = _about_omission("leave_one_group_out", "group of metrics")


@check(LeaveOneGroupOut, question="choices", words=_methods_sentence, survives="leaving out one group of metrics")
def leave_one_group_out(scores: Scores, polarity: Polarity = None, **settings: Unpack[Settings]) -> LeaveOneGroupOut:
    """Rank again without each group of metrics in turn. A metric with no group is a group of its own.

    Parameters
    ----------
    scores, polarity, **settings
        As for `rank`. The groups come from `groups`, the cards or the recipe.

    Returns
    -------
    LeaveOneGroupOut
        Its tables and scalars are described in its base, `LeaveOneOut`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> groups = {"quality": ["accuracy", "auroc", "log_loss"], "cost": ["runtime"]}
    >>> report = sr.mcda.leave_one_group_out(sr.example(), groups=groups)
    >>> sorted(report.effects["left_out"])
    ['cost', 'quality']
    """
    study = Study.of(scores, polarity, **settings)
    _require_several(study, "metric")
    names, members = metric_units(study, "groups")
    return LeaveOneGroupOut.of(study, names, omissions.without_metrics(study, ~members))


class LeaveOneMethodOut(LeaveOneOut):
    """The report of `leave_one_method_out`."""

    noun = "method"
    about = replace(
        _about_omission("leave_one_method_out", "method"),
        reading="The methods are ranked again without one method at a time. The others are compared with their own "
        "order in the full ranking, so any shift is a change of order.",
    )
    reorders_leaders: list[str]
    effects: Table = table(
        left_out="string",
        tau="float",
        top_changes="bool",
        leaders_change="bool",
        first="string",
        max_shift="int",
        n_unranked="int",
    )


def _method_sizing(study: Study) -> dict[str, Any]:
    pooling = (40 + 0.1 * study.prepared.work) * len(study.datasets) if omissions.must_pool_again(study) else 0
    return _at_most(len(study.methods), len(study.methods) * (1000 + len(study.metrics) * (100 + pooling)))


@check(
    LeaveOneMethodOut,
    question="choices",
    words=_methods_sentence,
    survives="leaving out one other method",
    sizing=_method_sizing,
)
def leave_one_method_out(
    scores: Scores, polarity: Polarity = None, *, most: Count | None = None, **settings: Unpack[Settings]
) -> LeaveOneMethodOut:
    """Rank again without each method in turn: does dropping an also-ran reorder the leaders?

    The methods that remain are compared with their own order in the full ranking, so moving up into the place of the
    one left out is no change.

    Parameters
    ----------
    scores, polarity, **settings
        As for `rank`. There must be three or more methods.
    most
        Try only this many methods: those that most often hold an end of a scale.

    Returns
    -------
    LeaveOneMethodOut
        Its tables and scalars are described in its base, `LeaveOneOut`; a lone leader is never in `changes_top`. Also:

        - `reorders_leaders`: the methods outside the first three whose absence changes those three. Any is a concern.
        - `leaders_change`, a column of `effects`: whether the first three change.

    Examples
    --------
    >>> import steadyrank as sr
    >>> report = sr.mcda.leave_one_method_out(sr.example(), most=3)
    >>> len(report.effects)
    3
    """
    study = Study.of(scores, polarity, **settings)
    _require_several(study, "method")
    if len(study.methods) < 3:
        raise SteadyrankError("Without one of two methods there is no order left.")

    def ends() -> Floats:
        return _ends_held(study.pooled.values[0].T) + _ends_held(study.cube.values[0]) / study.observed.size

    at, notes = _shortlist(study.methods, most, ends, "method", "most often at an end of a scale")
    found = omissions.without_methods(study, at)
    return LeaveOneMethodOut.of(study, picked(study.methods, at), found, notes)


def _ends_held(x: Floats) -> Floats:
    """How often each method (the last axis) has the lowest or the highest value."""
    return np.asarray(((x == lowest(x)) | (x == highest(x))).reshape(-1, x.shape[-1]).sum(axis=0), dtype=float)


def _dataset_sizing(study: Study) -> dict[str, Any]:
    methods, datasets, metrics = len(study.methods), len(study.datasets), len(study.metrics)
    fitted = study.prepared.fits and not study.known.all()
    per_cell = max(0.1 * study.prepared.work, 2 if fitted else 0)
    return _at_most(datasets, methods * metrics * (datasets * per_cell + 100) + 10 * datasets)


class LeaveOneDatasetOut(LeaveOneOut):
    """The report of `leave_one_dataset_out`."""

    noun = "dataset"
    about = _about_omission("leave_one_dataset_out", "dataset")


@check(
    LeaveOneDatasetOut,
    question="datasets",
    words=_methods_sentence,
    survives="leaving out one dataset",
    sizing=_dataset_sizing,
)
def leave_one_dataset_out(
    scores: Scores, polarity: Polarity = None, *, most: Count | None = None, **settings: Unpack[Settings]
) -> LeaveOneDatasetOut:
    """Pool and rank again without each dataset in turn.

    Parameters
    ----------
    scores, polarity, **settings
        As for `rank`.
    most
        Try only this many datasets: those whose own scores, by their weight, lie furthest from the pooled ones.

    Returns
    -------
    LeaveOneDatasetOut
        Its tables and scalars are described in its base, `LeaveOneOut`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> report = sr.mcda.leave_one_dataset_out(sr.example(), most=3)
    >>> len(report.effects)
    3
    """
    study = Study.of(scores, polarity, **settings)
    _require_several(study, "dataset")

    def influence() -> Floats:
        distance = np.sqrt((filled(study.per_dataset.scores - study.outcome.scores) ** 2).sum(axis=1))
        return np.asarray(distance * study.cube.weights(np.ones(len(distance))))

    at, notes = _shortlist(study.datasets, most, influence, "dataset", "least like the pooled scores")
    found = omissions.without_datasets(study, at)
    return LeaveOneDatasetOut.of(study, picked(study.datasets, at), found, notes)
