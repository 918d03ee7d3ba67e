"""`compare`: two results, or a result and published ranks, set against each other."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from steadyrank.base import correlation, counted, listed
from steadyrank.base.arrays import Ints, Mask, divide, filled
from steadyrank.base.errors import SteadyrankError, option_dialect
from steadyrank.base.records import Finding, Note, Status
from steadyrank.base.ties import TOLERANCE
from steadyrank.benchmark import MISSING, STATUSES, Benchmark, Replicates
from steadyrank.benchmark.labels import ROLES, among, cut, in_order, picked, positions_in
from steadyrank.benchmark.provenance import ALTERED
from steadyrank.exchange.merging import CARD_FIELDS
from steadyrank.exchange.published import ranks_or_result
from steadyrank.exchange.reports import Comparison as Comparison
from steadyrank.exchange.spellings import Renaming, by_name, near_identical, renamed, renamed_recipe, renamings
from steadyrank.exchange.verifying import as_text
from steadyrank.files.alteration import alteration, has_altered_source, marked_altered
from steadyrank.files.stored_result import software
from steadyrank.mcda.audit import Audit
from steadyrank.ranking import Polarity, Report, Run, Scores, Study, labels
from steadyrank.stats.kendall import tau_against
from steadyrank.stats.standard_errors import Estimate

MOST_VALUES = 10_000
Row = tuple[str, str, str | None, str | None]
Cause = tuple[str, int, str, float]
_STEADY_RATIO, _STEADY_OTHER = 0.25, 0.02
"""A factor is constant if its logarithm varies by less than this share of itself: on a ratio scale, and on another."""
_ANNOTATIONS_IN_PLAY = (("method", "control"), ("dataset", "weight"), ("dataset", "group"), ("dataset", "cluster"))
_FEWEST_TELLING = 5
"""With fewer methods, one order or its exact reverse comes about by chance more than once in twenty."""
_LOW_TAU = 0.5
_CAUSES = {
    "noise": "within the noise of the runs",
    "beyond noise": "by more than the noise of the runs",
    "unknown": "by no constant factor, with no repeated runs to show the noise",
}
_IN_WORDS = {"cells": "missing cells", **{what: f"{what}s" for what in ("card", "annotation", *ROLES)}}


def unshared(role: str, a: Sequence[str], b: Sequence[str]) -> list[Row]:
    """A row for each name that only one side has."""
    sides = ((a, b, "present", "absent"), (b, a, "absent", "present"))
    return [(role, name, in_a, in_b) for own, other, in_a, in_b in sides for name in in_order(set(own) - set(other))]


def _against_noise(a: Estimate, b: Estimate) -> str:
    """Pooled t tests of the results: is any beyond chance by Bonferroni, or all together by Fisher or by their sign?"""
    from scipy.special import chdtrc, ndtr, stdtr

    df, gap = a.df + b.df, b.value - a.value
    pooled = divide(sum(filled(x.variance) * (x.df + 1) * x.df for x in (a, b)), df)
    t = gap / np.sqrt(np.maximum(pooled * (1 / (a.df + 1) + 1 / (b.df + 1)), np.finfo(float).tiny))
    if not (tested := np.isfinite(t) & (gap != 0)).any():
        return "unknown"
    p = np.maximum(2 * stdtr(df[tested], -np.abs(t[tested])), np.finfo(float).tiny)
    signs = 2 * ndtr(-abs(np.sign(t[tested]).sum()) / np.sqrt(len(p)))
    return "noise" if min(p.min() * len(p), chdtrc(2 * len(p), -2 * np.log(p).sum()), signs) > 0.01 else "beyond noise"


class TwoStudies:
    """Arrays are on the `shared` names, in a's order. `known` cells were measured, or failed, in both."""

    def __init__(self, a: Study, b: Study) -> None:
        self.a, self.b, self.sources = a, b, (a.source, b.source)
        self.shared = [picked(x, among(x, y)) for x, y in zip(a.source.axes, b.source.axes, strict=True)]
        self._values, self._status = ([self._cut(x, name) for x in self.sources] for name in ("values", "status"))
        self.known: Mask = (self._status[0] != MISSING) & (self._status[1] != MISSING)
        self.differing: Mask = self.known & ~np.isclose(self._values[0], self._values[1], TOLERANCE, 0, equal_nan=True)

    def _positions(self, source: Benchmark) -> list[Ints]:
        return list(map(positions_in, source.axes, self.shared))

    def _cut(self, source: Benchmark, name: str) -> Any:
        return cut(getattr(source, name), self._positions(source))

    def values(self) -> dict[str, Any]:
        """The cells that differ, those that differ by the largest share first."""
        x, y = (side[self.differing] for side in self._values)
        order = np.argsort(-np.nan_to_num(np.abs(x - y) / np.maximum(np.abs(x), np.abs(y)), nan=3), kind="stable")
        at = tuple(axis[order[:MOST_VALUES]] for axis in np.nonzero(self.differing))
        return {
            **dict(zip(ROLES, map(labels, self.shared, at), strict=True)),
            **{f"value_{side}": values[at] for side, values in zip("ab", self._values, strict=True)},
            **{f"status_{side}": labels(STATUSES, status[at]) for side, status in zip("ab", self._status, strict=True)},
        }

    def causes(self) -> Iterator[Cause]:
        """For each metric whose values differ: how many do, why, and b over a if that is why."""
        estimates, cards = list(map(self._estimate, self.sources)), self.a.source.cards_by_metric
        for k, metric in enumerate(self.shared[2]):
            if not (differ := self.differing[..., k]).any():
                continue
            a, b = (estimate[..., k][self.known[..., k]] for estimate in estimates)
            cause, ratios = _against_noise(a, b), divide(b.value, a.value)
            logs = np.log(ratios[ratios > 0])
            steady = _STEADY_RATIO if cards[metric].ratio_scale else _STEADY_OTHER
            constant = cause != "noise" and len(logs) > 2 and logs.std(ddof=1) < steady * abs(logs.mean())
            factor = float(np.exp(logs.mean())) if constant else np.nan
            yield metric, int(differ.sum()), "factor" if constant else cause, factor

    def _estimate(self, source: Benchmark) -> Estimate:
        """The spread over items or folds is that of the test, and says nothing of a second run."""
        values, n, sd = (self._cut(source, name) for name in ("values", "n", "sd"))
        if n is None or sd is None or source.itemized or (source.replicates and source.replicates.units is not None):
            n = sd = np.ones(self.known.shape)
        n = np.maximum(n, 1)
        return Estimate(values, np.where(n > 1, sd**2 / n, np.nan), n - 1.0)

    def differences(self) -> list[Row]:
        """(what, name, a, b) for each thing that is not the same in both."""
        a, b = (dict(self._statements(study)) for study in (self.a, self.b))
        said = [(*key, as_text(a[key]), as_text(b[key])) for key in a]
        rows = [row for row in said if row[2] != row[3]]
        counts = (x.sum(axis=(0, 1)) for x in (self.differing, *((s != MISSING) & ~self.known for s in self._status)))
        for metric, differ, only_a, only_b in zip(self.shared[2], *counts, strict=True):
            if differ:
                rows.append(("values", metric, f"{differ:,} differ", f"{differ:,} differ"))
            if only_a or only_b:
                rows.append(("cells", metric, f"{only_a:,} only here", f"{only_b:,} only here"))
        return rows + [row for at in (2, 1, 0) for row in unshared(ROLES[at], *(x.axes[at] for x in self.sources))]

    def _statements(self, study: Study) -> Iterator[tuple[tuple[str, str], Any]]:
        source, cards = study.source, study.source.cards_by_metric
        yield from ((("recipe", x.name), getattr(study.recipe, x.name)) for x in fields(study.recipe))
        yield from ((("card", f"{x} of {k}"), getattr(cards[k], x)) for k in self.shared[2] for x in CARD_FIELDS)
        for role, column in _ANNOTATIONS_IN_PLAY:
            table = getattr(source, f"{role}_table")
            said = dict(table[role, column].rows()) if column in table else {}
            yield from ((("annotation", f"{column} of {x}"), said.get(x)) for x in self.shared[ROLES.index(role)])

    def on_shared_cells(self) -> list[Run]:
        """Each side's values on the `known` cells, ranked with a's recipe, cards and annotations."""
        masks = map(among, self.a.source.axes, self.shared)
        frame = replace(self.a.source, replicates=None, lab_summaries=None).take(*masks)
        all_metrics = frame.metrics == self.a.source.metrics
        recipe = self.a.recipe.but(variants="separate") if all_metrics else self.a.on_metrics(frame.metrics).recipe
        return [Run.of(Study(replace(frame, replicates=self._known_runs(x)).describe(), recipe)) for x in self.sources]

    def _known_runs(self, source: Benchmark) -> Replicates:
        """One side's runs on the `known` cells, if the ranking needs them; or else those cells' values."""
        needed = bool(self.a.pools_runs and self.b.source.replicates) or source.item_share is not None
        runs = replace(source, n=None, sd=None, lab_codes=None, lab_summaries=None)._runs(needed)
        return runs.rearranged(self._positions(source)).only(self.known[..., None])


@dataclass(frozen=True)
class _Side:
    """A ranking, best first, and its study unless only the ranks were published."""

    name: str
    ranks: dict[str, int]
    study: Study | None = None
    software: Mapping[str, str] = field(default_factory=dict)
    warnings: Sequence[Note] = ()

    def renamed(self, new: dict[str, str]) -> "_Side":
        ranks, study = {new.get(method, method): rank for method, rank in self.ranks.items()}, self.study
        if study and new:
            study = Study(renamed(study.benchmark, new), renamed_recipe(study.recipe, study.source, new))
        return replace(self, ranks={m: ranks[m] for m in sorted(in_order(ranks), key=ranks.__getitem__)}, study=study)

    @property
    def axes(self) -> Sequence[Sequence[str]]:
        return self.study.source.axes if self.study else [list(self.ranks), [], []]

    @property
    def first(self) -> list[str]:
        best = min(self.ranks.values(), default=None)
        return [method for method, rank in self.ranks.items() if rank == best]

    def ranked_beyond(self, other: "_Side") -> list[str]:
        return [method for method in self.ranks if method not in other.ranks]


def compare(
    a: Scores,
    b: Scores | Mapping[str, float],
    polarity: Polarity = None,
    *,
    names: Sequence[str] | None = None,
    rename: Renaming | None = None,
    **settings: Any,
) -> Comparison:
    """Set two results against each other: how far their rankings agree, who moved, and what differs between them.

    Parameters
    ----------
    a
        A result or its file, or scores, which are ranked.
    b
        The same; or published ranks, as a mapping from methods, or a table or file with the columns method and rank.
    polarity
        As for `rank`.
    names
        What to call the two sides. By default the names of their files, or else of their labs, or else a and b.
    rename
        Maps names of methods, datasets or metrics to those that the other side uses.
    **settings
        As for `rank`. Both sides are ranked again under them.

    Returns
    -------
    Comparison
        `tau` is Kendall's tau-b over the methods that both rank. `shared_tau` is the same once both are ranked again on
        the results that both have, with the recipe and cards of `a`. Its tables are:

        - `moves`: method, rank_a, rank_b, among_shared_a, among_shared_b, moved (places gained in `b`).
        - `differences`: what, name, a, b. Each thing that differs in recipe, cards, names, values or software.
        - `values`: method, dataset, metric, value_a, value_b, status_a, status_b. The 10,000 that differ most.
        - `causes`: metric, n_differ, cause, factor (`b` over `a`). Whether the differing values are within the runs'
          "noise", "beyond noise", a constant "factor" apart, or "unknown" for want of repeated runs.
        - `shared_ranks`: method, rank_a, rank_b, score_a, score_b. The rankings behind `shared_tau`.

        The last three are empty beside published ranks.

    Examples
    --------
    >>> import steadyrank as sr
    >>> scores = sr.example()
    >>> comparison = sr.compare(scores, scores.drop(metrics="auroc"))
    >>> comparison.differences.rows()
    [('metric', 'auroc', 'present', 'absent')]
    >>> comparison.shared_tau
    1.0
    """
    given = by_name((a, b), names or _names(a, b), "side", names=...)
    sides = [_side(name, source, polarity, settings) for name, source in given.items()]
    study = sides[0].study or sides[1].study
    if study is None:
        raise SteadyrankError("Both sides are published ranks. At least one must be a result, or scores.")
    keyed = {side.name if side.name in (rename or ()) else key: side for key, side in zip("ab", sides, strict=True)}
    new = renamings(rename, {key: side.axes for key, side in keyed.items()})
    first, second = (side.renamed(new[key]) for key, side in keyed.items())
    moves = _moves(first.ranks, second.ranks)
    both = moves.drop_nulls("moved")
    tau, (cells, notes) = _tau(both), _on_cells(first, second)
    return Comparison(
        Study(marked_altered(study.benchmark), study.recipe) if first.warnings or second.warnings else study,
        conclusion=_finding(first, second, both, cells),
        remarks=[*_notes(first, second, len(both), cells["n_values_differ"] or 0), *notes],
        options={"rename": dict(rename)} if rename else {},
        tau=tau,
        n_methods=len(both),
        same_first=set(_shared_first(both, "a")) == set(_shared_first(both, "b")) if len(both) > 1 else None,
        first_a=first.first,
        first_b=second.first,
        entrants=second.ranked_beyond(first),
        leavers=first.ranked_beyond(second),
        names=[first.name, second.name],
        moves=moves,
        **cells,
    )


def _names(*sources: Any) -> list[str]:
    files = [Path(x).stem for x in sources if isinstance(x, str | PathLike)]
    held = (x.benchmark if isinstance(x, Report) else x for x in sources)
    labs = [x.lab_names[0] for x in held if isinstance(x, Benchmark) and len(x.lab_names) == 1]
    return next(found for found in (files, labs, ["a", "b"]) if len(set(found) - {""}) == 2)


def _side(name: str, source: Any, polarity: Polarity, settings: Mapping[str, Any]) -> _Side:
    source = ranks_or_result(source)
    if isinstance(source, dict):
        return _Side(name, source)
    study, run = Study.of(source, polarity, **settings), source.run if isinstance(source, Audit) else source
    if not isinstance(run, Run) or run.study is not study:
        run = Run.of(study)
    found = dict(run.ranking.select("method", "rank").drop_nulls().rows())
    warnings = [replace(ALTERED, lab=name)] if has_altered_source(study.benchmark) else []
    if warning := alteration(getattr(source, "stored", None), f"Result {name}"):
        warnings = [Note(ALTERED.kind, warning)]
    return _Side(name, found, study, run.stored.software if run.stored else software(), warnings)


def _moves(a: Mapping[str, int], b: Mapping[str, int]) -> pl.DataFrame:
    """A row for each method of either side, the shared ones first and in a's order."""
    methods = in_order({*a, *b})
    ranks = {"rank_a": [a.get(m) for m in methods], "rank_b": [b.get(m) for m in methods]}
    table = pl.DataFrame({"method": methods, **ranks}, schema_overrides=dict.fromkeys(ranks, pl.Int64))
    shared = pl.col("rank_a").is_not_null() & pl.col("rank_b").is_not_null()
    among = {f"among_shared_{s}": pl.when(shared).then(f"rank_{s}").rank("min").cast(pl.Int64) for s in "ab"}
    table = table.with_columns(**among).with_columns(moved=pl.col("among_shared_a") - pl.col("among_shared_b"))
    return table.sort("among_shared_a", "rank_a", "rank_b", nulls_last=True, maintain_order=True)


def _tau(table: pl.DataFrame) -> float | None:
    tau = float(tau_against(*(table[f"rank_{side}"].to_numpy().astype(np.float64) for side in "ab")))
    return None if math.isnan(tau) else tau


def _shared_first(both: pl.DataFrame, side: str) -> list[str]:
    return both.filter(pl.col(f"among_shared_{side}") == 1)["method"].to_list()


def _notes(a: _Side, b: _Side, shared: int, differ: int) -> Iterator[Note]:
    yield from (*a.warnings, *b.warnings)
    if differ > MOST_VALUES:
        yield Note(
            "shortened", f"Of the {differ:,} results that differ, the {MOST_VALUES:,} that differ most are listed."
        )
    if 1 < shared < _FEWEST_TELLING:
        chance = f"two random orders are the same once in {math.factorial(shared)} times"
        yield Note("few_methods", f"With {shared} shared methods, agreement cannot be told from chance: {chance}.")
    for role, *names in zip(ROLES, a.axes, b.axes, strict=True):
        if groups := near_identical(role, names):
            alike = listed(" / ".join(group) for group in groups)
            text = f"These {role}s have nearly the same name, and were not matched: {alike}. Rename one to match them."
            yield Note.quoting("spelling", text, (name for group in groups for name in group))


def _on_cells(a: _Side, b: _Side) -> tuple[dict[str, Any], list[Note]]:
    """The fields on what differs behind two rankings, and on how they agree on the results that both have."""
    cells: dict[str, Any] = {"shared_tau": None, "shared_ranks": (), "causes": (), "values": ()}
    if a.study is None or b.study is None:
        words = "Published ranks come without their scores, so why the rankings differ cannot be told."
        cells |= {"n_cells": None, "n_values_differ": None}
        return cells | {"differences": unshared("method", list(a.ranks), list(b.ranks))}, [Note("published", words)]
    pair = TwoStudies(a.study, b.study)
    versions = [("software", name, a.software.get(name), b.software.get(name)) for name in {**a.software, **b.software}]
    cells["differences"] = pair.differences() + [row for row in versions if row[2] != row[3]]
    cells |= {"n_cells": int(pair.known.sum()), "n_values_differ": int(pair.differing.sum())}
    cells |= {"values": pair.values(), "causes": list(pair.causes())}
    if pair.known.any(axis=(1, 2)).sum() < 2:
        words = "No two methods have shared results, so design cannot be told apart from measurement."
        return cells, [Note("unshared", words)]
    try:
        with option_dialect("python"):
            x, y = (run.ranking["method", "rank", "score"] for run in pair.on_shared_cells())
    except SteadyrankError as error:
        words = f"The shared results cannot be ranked with one recipe. {error}"
        return cells, [Note.quoting("unshared", words, (name for axis in a.axes for name in axis))]
    ranks = x.join(y, "method", suffix="_b", maintain_order="left").rename({"rank": "rank_a", "score": "score_a"})
    return cells | {"shared_ranks": ranks.drop_nulls(), "shared_tau": _tau(ranks.drop_nulls())}, []


def _finding(a: _Side, b: _Side, both: pl.DataFrame, cells: Mapping[str, Any]) -> Finding:
    shared_a, shared_b, tau = _shared_first(both, "a"), _shared_first(both, "b"), _tau(both)
    new_first, sentences = set(a.first) != set(b.first), []
    # Who is first now, if the shared methods do not tell.
    if new_first and (set(a.first) != set(shared_a) or set(b.first) != set(shared_b)):
        verb = "is" if len(b.first) == 1 else "are"
        sentences.append(f"{listed(b.first, 3)} {verb} first in {b.name}; in {a.name} it was {listed(a.first, 3)}.")
    sentences += [*_absent(b, a, f"New in {b.name}"), *_absent(a, b, f"Gone from {b.name}")]
    sentences += [_agreement(both, cells, a.name, b.name), *_causes(cells["causes"], a.name, b.name)]
    status: Status = "info" if tau is None else "doubt" if tau < _LOW_TAU else "holds"
    if (new_first and len(both)) or set(shared_a) != set(shared_b):
        status = "changes"
    return Finding(status, " ".join(sentences), tuple(dict.fromkeys([*a.first, *b.first])))


def _absent(side: _Side, other: _Side, label: str) -> Iterator[str]:
    """The methods that one side ranks, and the other lacks or holds as provisional."""
    provisional = other.study.provisional if other.study else ()
    if absent := [method for method in side.ranked_beyond(other) if method not in provisional]:
        yield f"{label}: {listed(absent)}."
    if unranked := [method for method in side.ranked_beyond(other) if method in provisional]:
        yield f"Provisional in {other.name} only: {listed(unranked)}."


def _agreement(both: pl.DataFrame, cells: Mapping[str, Any], name_a: str, name_b: str) -> str:
    if len(both) < 2:
        shared = f"one method, {both['method'][0]}" if len(both) else "no method"
        return f"The rankings share {shared}, so their agreement cannot be measured."
    a, b, tau = _shared_first(both, "a"), _shared_first(both, "b"), _tau(both)
    first = listed(a, 3) + (" in both" if set(a) == set(b) else f" in {name_a}, {listed(b, 3)} in {name_b}")
    agreement = "undefined, as one side ties them all" if tau is None else f"{correlation(tau)} (1 is the same order)"
    finding = f"Over {len(both):,} shared methods tau is {agreement}. First of those: {first}."
    causes = listed(dict.fromkeys(_IN_WORDS.get(what, what) for what, *_ in cells["differences"]))
    if cells["shared_tau"] is None:
        return f"{finding} The two differ in their {causes}." if causes else finding
    if not causes:
        return f"{finding} Recipe and values are the same."
    results, again = counted(cells["n_cells"], "shared result"), "the values are the same"
    if cells["n_values_differ"]:
        again = f"with one recipe, tau is {correlation(cells['shared_tau'])}"
    return f"{finding} The two differ in their {causes}; on their {results} {again}."


def _causes(causes: Sequence[Cause], a: str, b: str) -> Iterator[str]:
    for metric, _, cause, factor in causes:
        if cause == "factor":
            high, low = (b, a) if factor > 1 else (a, b)
            yield f"In {high}, {metric} is {max(factor, 1 / factor):.3g} times that in {low}, nearly throughout."
    for cause, words in _CAUSES.items():
        if metrics := [row[0] for row in causes if row[2] == cause]:
            yield f"The values of {listed(metrics)} differ {words}."
