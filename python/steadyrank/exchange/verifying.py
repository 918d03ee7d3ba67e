"""`verify`: a result computed again from what its file holds, and where the two differ."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, cast

import polars as pl

from steadyrank.base import Finding, Note, counted, listed
from steadyrank.base.errors import SteadyrankError, option_dialect
from steadyrank.exchange.reports import Verification, VerificationOutcome
from steadyrank.exchange.result_file import computed, open_result, options_text, report_parts, reports_in, result_table
from steadyrank.files.alteration import ALTERED_SOURCE, has_altered_source
from steadyrank.files.arrow_files import FilePath
from steadyrank.files.stored_result import StoredResult, software, summarized
from steadyrank.files.stored_tables import frame
from steadyrank.ranking import Report

_MOST_LISTED = 20
_RELATIVE, _ABSOLUTE = 1e-6, 1e-12
"""Room for another machine's rounding. A smaller edit does not escape: it changes the hash."""
_HELD, _TURN, _NEW = "\0held", "\0turn", "\0new"
_FROM_TWO_SOURCES = ("comparison", "review", "verification")
_NOTES = ("notes", "note_kinds")
_WORDING = (*_NOTES, "finding", "headline", "findings", "meaning", "reason", "question", "answer", "detail")
"""The columns of sentences. `status`, `concern` and `finding_methods` follow from the numbers, and count as such."""
_RANKINGS = ("run.ranking", "audit.group_rankings", "strata_agreement.ranking")
_OF_A_RANKING = (None, "method", "rank", "score")
"""The columns that no release may change. None stands for rows that only one side has."""


@dataclass(frozen=True)
class Difference:
    """The number of rows in which one column of a part differs, and (row, stored, recomputed) for the first."""

    part: str
    column: str | None
    count: int
    examples: list[tuple[str | None, ...]]


def _same(old: pl.Series, new: pl.Series) -> pl.Series:
    if old.dtype.is_numeric() and new.dtype.is_numeric() and (old.dtype.is_float() or new.dtype.is_float()):
        x, y = (side.cast(pl.Float64).fill_nan(None) for side in (old, new))
        close = ((x - y).abs() <= _ABSOLUTE + _RELATIVE * y.abs()) & y.is_finite()
        return close.fill_null(False) | x.eq_missing(y)
    if old.dtype == new.dtype and not old.dtype.is_nested():
        return old.eq_missing(new)
    return pl.Series(list(map(_same_value, old.to_list(), new.to_list())), dtype=pl.Boolean)


def _same_value(old: object, new: object) -> bool:
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return _same(pl.Series(old), pl.Series(new)).all()
    return old == new or (old in (None, []) and new in (None, []))


def _keys(old: pl.DataFrame, new: pl.DataFrame) -> list[str]:
    """The fewest leading columns of labels that tell the rows apart."""
    keys: list[str] = []
    for name, kind in new.schema.items():
        if len(new) < 2 or (keys and not new.select(keys).is_duplicated().any()):
            break
        if kind in (pl.String, pl.Int64) and old[name].dtype == kind:
            keys.append(name)
    return keys


def as_text(value: object) -> str | None:
    """A value for a table of differences."""
    if isinstance(value, Mapping):
        return ", ".join(f"{name}: {as_text(item)}" for name, item in sorted(value.items())) or None
    if isinstance(value, list | tuple):
        return ", ".join(as_text(item) or "none" for item in value) or None
    return None if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def _differences(part: str, stored: pl.DataFrame, recomputed: pl.DataFrame) -> Iterator[Difference]:
    """Rows that only one table has, then each column that differs. Columns that only one has are not compared."""
    columns = [name for name in recomputed.columns if name in stored]
    old, new = stored.select(columns), recomputed.select(columns)
    if len(old) == len(new) and all(_same(old[name], new[name]).all() for name in columns):
        return
    keys = _keys(old, new)
    order = [*keys, *(name for name, kind in new.schema.items() if name not in keys and not kind.is_nested())]
    marks = {_TURN: pl.int_range(pl.len()).over(keys or pl.lit(0)), _HELD: pl.lit("present")}
    old, new = ((side.sort(order) if order else side).with_columns(**marks) for side in (old, new))
    rows = old.join(new, [*keys, _TURN], "full", suffix=_NEW, coalesce=True, nulls_equal=True).sort(*keys, _TURN)
    rows = rows.with_columns(pl.col(_HELD, _HELD + _NEW).fill_null("absent"))
    for name in (_HELD, *(name for name in columns if name not in keys)):
        if len(differing := rows.filter(~_same(rows[name], rows[name + _NEW]))):
            examples = [
                (", ".join(f"{key} {row[key]}" for key in keys) or None, *map(as_text, (row[name], row[name + _NEW])))
                for row in differing.head(_MOST_LISTED).to_dicts()
            ]
            yield Difference(part, None if name == _HELD else name, len(differing), examples)
        rows = rows.filter(rows[_HELD] == rows[_HELD + _NEW])


def verify(result: Report | FilePath) -> Verification:
    """Check a result against its hashes, compute it again from the scores it holds, and report each difference.

    Parameters
    ----------
    result
        The path of a result file, or a result.

    Returns
    -------
    Verification
        True, like its `ok`, if the result passed. `verdict` is "reproduced"; "altered" when content does not match its
        hash; "other software" when intact content gives other numbers under other versions; "not reproduced" when it
        does under the same ones; or "intact" for a comparison or verification, of which only the hashes can be checked.
        It is "altered source" for a result that was made from an altered one. Of another release's result, the ranks
        and scores must come out the same; `changed` names the checks that do not.
        Its tables are:

        - `altered`: part, change. The parts of the file that were changed, added or removed.
        - `differences`: part, row, column, stored, recomputed, cause. Up to 20 entries of each column that differs.
        - `software`: name, stored, current. The versions then and now.

    Examples
    --------
    >>> import steadyrank as sr
    >>> sr.write_result(sr.rank(sr.example()), "result.arrow")
    >>> sr.verify("result.arrow").verdict
    'reproduced'
    """
    # As whoever receives its file would read it.
    report = open_result(result)
    report = report if report.stored else open_result(result_table(report))
    stored, reports = cast(StoredResult, report.stored), reports_in(report)
    again = {name: held for name, held in reports.items() if name not in _FROM_TWO_SOURCES}
    by_kind = defaultdict[str, list[Difference]](list)
    with option_dialect("python"):
        for difference in _all_differences(stored, again):
            by_kind[_kind(stored, difference)].append(difference)
    found, altered, hashed = by_kind["counts"], stored.altered(), {row["part"] for row in stored.hashes}
    versions = [(name, stored.software.get(name), version) for name, version in software().items()]
    others = listed(f"{name} {old} (here {new})" for name, old, new in versions if old != new)
    revised = dict.fromkeys(x.part.partition(".")[0] for x in by_kind["revised"])
    verdict, finding = _verdict(stored, found, others, list(again), list(revised))
    ok = verdict in ("reproduced", "intact")
    changes = dict.fromkeys(altered, "removed") | {x: "changed" if x in hashed else "added" for x in stored.parts}
    return Verification(
        lambda: report.study,
        conclusion=Finding("info" if ok else "doubt", finding),
        remarks=list(_notes(stored, by_kind, others)),
        ok=ok,
        verdict=verdict,
        intact=not altered,
        same_software=not others,
        n_differences=sum(difference.count for difference in found),
        recomputed=list(again),
        changed=[] if altered else _checks(revised),
        hash=stored.plain["hash"],
        altered=[(part, "changed" if part in ("recipe", "hashes") else changes[part]) for part in altered],
        differences=list(_listing(found, altered, bool(others))),
        software=versions,
    )


def _checks(reports: Iterable[str]) -> list[str]:
    return [name for name in reports if name not in ("run", "audit")]


def _all_differences(stored: StoredResult, reports: dict[str, Report]) -> Iterator[Difference]:
    of_audit: dict[str, Report] = {}
    for name, report in reports.items():
        try:
            again = of_audit.get(name)
            if again is None or options_text(again) != options_text(report):
                again = computed(name, report.study, report.options)
            parts = report_parts(again)
        except SteadyrankError as error:
            yield Difference(name, None, 1, [(None, "present", f"refused: {error}")])
            continue
        of_audit |= reports_in(again)
        for part in (part for part in parts if part in stored.parts):
            new = frame(parts[part]).drop(["options", "on_demand"] if part.endswith(".summary") else [])
            yield from _differences(part, frame(stored.parts[part]), new)


def _kind(stored: StoredResult, difference: Difference) -> Literal["counts", "reworded", "revised", "none"]:
    """In another release's result, a difference may be one of wording or that of a revised check."""
    part, column, altered = difference.part, difference.column, stored.altered()
    # Opening an altered file adds a note to its scores, which is no difference of the file's own.
    if altered and column in _NOTES and part not in altered:
        return "none"
    if stored.software.get("steadyrank") == software()["steadyrank"]:
        return "counts"
    # An audit's list of the checks that it skipped grows with the checks that there are.
    if column in _WORDING or part == "audit.skipped":
        return "reworded"
    # Ranks and scores count, as does the refusal to compute them. An edited part is not excused by its release.
    of_ranking = part in ("run", "strata_agreement") or (part in _RANKINGS and column in _OF_A_RANKING)
    return "counts" if of_ranking or part in altered else "revised"


def _verdict(
    stored: StoredResult, found: list[Difference], others: str, again: list[str], revised: list[str]
) -> tuple[VerificationOutcome, str]:
    """The verdict and its sentence. `others` lists the software that has another version here."""
    entries, parts = counted(sum(x.count for x in found), "entry", "entries"), dict.fromkeys(x.part for x in found)
    differ = f" Computed again, the result differs in {entries} of {listed(parts, 4)}." if found else ""
    if altered := listed(stored.altered(), 4):
        return "altered", f"The content was altered after it was computed: the hash differs for {altered}.{differ}"
    if found and others:
        return "other software", f"The content is intact, but was computed with other software: {others}.{differ}"
    if found:
        return "not reproduced", f"The content matches its hashes and the software has the same versions.{differ}"
    if has_altered_source(stored.benchmark):
        return "altered source", f"The content matches its hashes. {ALTERED_SOURCE}"
    if not again:
        return "intact", "The content is intact. It was made from more than its file holds, and was not computed again."
    if not revised:
        reports = counted(len(again), "report")
        return "reproduced", f"The content is intact, and computing {reports} again changed nothing."
    ranked = not stored.parts.keys().isdisjoint(_RANKINGS)
    finding = "The content is intact" + (", and its ranking is reproduced." if ranked else ".")
    if checks := _checks(revised):
        finding += (
            f" Since steadyrank {stored.software.get('steadyrank')}, the method of {listed(checks, None)} has changed: "
            "those numbers cannot be confirmed. Audit the file again for this release's."
        )
    return "reproduced" if ranked or set(again) - set(checks) else "intact", finding


def _listing(found: list[Difference], altered: list[str], other_software: bool) -> Iterator[tuple[str | None, ...]]:
    inputs = any(part == "recipe" or part.startswith("scores.") for part in altered)
    for x in found:
        # A report's options are in its summary.
        edited = inputs or x.part in altered or f"{x.part.partition('.')[0]}.summary" in altered
        cause = "altered content" if edited else "other software" if other_software else "unexplained"
        yield from ((x.part, row, x.column, old, new, cause) for row, old, new in x.examples)


def _notes(stored: StoredResult, by_kind: dict[str, list[Difference]], others: str) -> Iterator[Note]:
    if others:
        yield Note("software", f"The result was computed with {others}.")
    if parts := dict.fromkeys(x.part for x in by_kind["reworded"]):
        yield Note("reworded", f"This release words things differently in {listed(parts)}.")
    if any(x.count > _MOST_LISTED for x in by_kind["counts"]):
        yield Note("shortened", f"Only the first {_MOST_LISTED} differences of a column are listed.")
    beside = [f"{x.part}.{x.column}" if x.column else x.part for x in by_kind["revised"] if x.part.startswith("run.")]
    if beside and not stored.altered():
        yield Note("revised", f"Beside the ranks and scores, this release gives other values for {listed(beside)}.")
    if later := sorted(set(summarized(stored.parts)) - set(stored.reports)):
        yield Note("later_format", f"This release does not know {listed(later)}, so nothing there was computed again.")
