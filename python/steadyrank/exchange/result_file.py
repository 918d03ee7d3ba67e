"""The result file, which `schemas/result.json` defines."""

import inspect
import json
import warnings
from collections.abc import Callable, Mapping
from functools import cache, partial
from itertools import chain, repeat
from os import PathLike
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa

from steadyrank.base import Finding, Note, SteadyrankError, listed
from steadyrank.benchmark import Benchmark
from steadyrank.exchange import reports as reports  # A class is listed once its module is imported.
from steadyrank.files import arrow_files, migrations, stored_tables
from steadyrank.files.alteration import alteration
from steadyrank.files.arrow_files import FilePath
from steadyrank.files.stored_result import StoredResult, defined_tables, row_of
from steadyrank.files.stored_tables import frame, from_rows
from steadyrank.mcda.audit import Audit, audit, later_tables
from steadyrank.mcda.checks import CHECKS
from steadyrank.ranking import Recipe, Run, Study
from steadyrank.ranking.report import REPORT_CLASSES, Report, used_annotations

_SHARED: WeakKeyDictionary[Benchmark, dict[frozenset[str], Benchmark]] = WeakKeyDictionary()


def report_classes() -> dict[str, type[Report]]:
    """The class of every report that a result file can hold, by name."""
    return REPORT_CLASSES


def reports_in(result: Report) -> dict[str, Report]:
    """The result itself, and the reports of an audit."""
    return {result.name: result, **(result.reports if isinstance(result, Audit) else {})}


def result_table(result: Report, *, with_scores: bool = True) -> pa.Table:
    """The table of a result file. A result that was read from one is given back as it was stored.

    A caller that has the columns ``scores.*`` already can do without them; the hashes cover them all the same.
    """
    if not isinstance(result, Report):
        raise SteadyrankError(f"A result file holds an audit, a run or a report, not a {type(result).__name__}.")
    if stored := result.stored:
        table = stored.only(result.name)
        return table.select([name for name in table.column_names if with_scores or not name.startswith("scores.")])
    parts = (part for report in reports_in(result).values() for part in report_parts(report).items())
    return row_of(result.name, shared_benchmark(result), result.recipe.to_dict(), parts, with_scores)


def shared_benchmark(result: Report) -> Benchmark:
    """A result's benchmark as others may see it: without the undeclared columns that none of its reports names.

    Results that use the same ones get the same object, and so share its hashes.
    """
    benchmark = result.benchmark
    named = used_annotations(report.options for report in reports_in(result).values())
    undeclared = frozenset(name for _, name in benchmark.undeclared_columns)
    if undeclared <= named:
        return benchmark
    made, used = _SHARED.setdefault(benchmark, {}), undeclared & named
    if used not in made:
        made[used] = benchmark.without_undeclared_columns(used)
    return made[used]


def options_text(report: Report) -> str:
    """A report's options as JSON."""
    return json.dumps(report.options, ensure_ascii=False, sort_keys=True, default=lambda x: np.asarray(x).tolist())


def report_parts(report: Report) -> dict[str, pa.Table]:
    """The tables of one report, named ``<report>.<table>``."""
    row = {**report.summary, "notes": report.notes, "options": options_text(report), "on_demand": report.on_demand}
    row |= {"headline": report.conclusion.headline, "finding_methods": report.conclusion.methods}
    row["note_kinds"] = [note.kind for note in report.remarks]
    columns = {name: kind for name, kind in defined_tables(report.name)["summary"].items() if name in row}
    tables = {name: stored_tables.stored(table) for name, table in {**report.tables, "dropped": report.dropped}.items()}
    return {f"{report.name}.{name}": x for name, x in {"summary": from_rows([row], columns), **tables}.items()}


def write_result(result: Report, path: FilePath) -> None:
    """Write a result as one Arrow file, with the scores, cards, recipe and options that it was computed from.

    Parameters
    ----------
    result
        An audit, a run, or any other report.
    path
        The file. An earlier result there is replaced only once the new one is whole; a scores file never is.

    Examples
    --------
    >>> import steadyrank as sr
    >>> sr.write_result(sr.rank(sr.example()), "result.arrow")
    >>> sr.verify("result.arrow").ok
    True
    """
    arrow_files.write_table(result_table(result), path, "result")


def read_result(path: FilePath) -> Report:
    """Read a result file: the audit, run or report that was written, with its tables as they were stored.

    Parameters
    ----------
    path
        A file from `write_result`, of any release with the same major version of the format. If its content no
        longer matches its hash, it opens with a warning.

    Returns
    -------
    Report
        Of the class that was written, such as `Run` or `Audit`; ``isinstance`` tells a type checker which. Nothing is
        computed again, but for a table that was too large for the file, when it is first read.

    Examples
    --------
    >>> import steadyrank as sr
    >>> run = sr.rank(sr.example())
    >>> sr.write_result(run, "result.arrow")
    >>> stored = sr.read_result("result.arrow")
    >>> isinstance(stored, sr.Run) and stored.ranking.equals(run.ranking)
    True
    """
    result = open_result(path)
    if warning := alteration(result.stored, str(path)):
        warnings.warn(warning, stacklevel=2)
    return result


def open_result(source: Any) -> Report:
    """The result that this is, or whose file or table it is. The caller checks its hashes."""
    if (result := as_result(source)) is not None:
        return result
    if not isinstance(source, str | PathLike):
        raise SteadyrankError(f"A result is read from the path of its file, not from a {type(source).__name__}.")
    if arrow_files.format_of_file(source) == "scores":
        raise SteadyrankError(f"{source} is a scores file, not a result file. Rank or audit it to get a result.")
    if not (path := Path(source).expanduser()).is_file():
        raise SteadyrankError(
            f"{source} {'is a folder: name the result file in it' if path.is_dir() else 'does not exist'}."
        )
    what = "an Arrow file of something else" if arrow_files.is_arrow_file(path) else "not an Arrow file"
    raise SteadyrankError(f"{source} is not a steadyrank result file: it is {what}.")


def result_from_table(table: pa.Table, *, source: str = "The table") -> Report:
    """The result in the table of a result file."""
    if arrow_files.format_of(table.schema) != "result":
        raise SteadyrankError(f"{source} is not a steadyrank result.")
    stored = StoredResult.of(table, source)
    kind = stored.plain["kind"]
    if kind not in report_classes():
        raise SteadyrankError(f"{source} holds a report that this steadyrank does not know, {kind}. Update steadyrank.")
    with arrow_files.understanding(source, "result"):
        return _restored(stored, kind, cache(lambda: Study(stored.benchmark, Recipe.stored(stored.recipe))))


def as_result(source: Any) -> Report | None:
    """The result that this is, or whose file or table it is; None for anything else."""
    if isinstance(source, Report):
        return source
    if isinstance(source, pa.Table):
        return result_from_table(source) if arrow_files.format_of(source.schema) == "result" else None
    is_file = arrow_files.format_of_file(source) == "result"
    return result_from_table(arrow_files.read_table(source), source=str(source)) if is_file else None


def computed(name: str, study: Study, options: Mapping[str, Any]) -> Report:
    """The run, audit or diagnostic of this name, made anew."""
    if name == "run":
        return Run.of(study)
    if name not in ("audit", *CHECKS):
        raise SteadyrankError(f"A {name} cannot be made again from its file alone.")
    check = audit if name == "audit" else CHECKS[name].function
    # Only a diagnostic's own options are passed on: the shared settings could name files to open.
    if unknown := [key for key in options if key not in inspect.signature(check).parameters or key == "settings"]:
        raise SteadyrankError(f"This steadyrank has no option {listed(unknown)} for {name}.")
    report: Report = check(study, **options)
    return report


def _restored(stored: StoredResult, name: str, study: Callable[[], Study]) -> Report:
    report_class, parts = report_classes()[name], stored.parts
    (row,) = parts[f"{name}.summary"].to_pylist()
    row = migrations.report_summary(name, row, stored.software.get("steadyrank"))
    options = dict(json.loads(row["options"]))
    again = cache(lambda: computed(name, study(), options))
    fields: dict[str, Any] = {key: row.get(key, getattr(report_class, key, None)) for key in report_class.scalar_fields}
    for key in (*report_class.table_fields, "dropped"):
        if f"{name}.{key}" in parts:
            fields[key] = frame(parts[f"{name}.{key}"])
        elif key in (row["on_demand"] or ()):
            fields[key] = partial(lambda wanted: getattr(again(), wanted), key)
    fields = later_tables(name, study, options) | fields
    if name == "audit":
        fields["reports"] = {other: _restored(stored, other, study) for other in stored.reports if other != name}
    return report_class(
        study,
        conclusion=Finding(row["status"], row.get("finding") or "", tuple(row["finding_methods"]), row["headline"]),
        remarks=list(map(Note, chain(row["note_kinds"], repeat("unknown")), row["notes"] or ())),
        stored_concern=row.get("concern"),
        options=options,
        stored=stored,
        **fields,
    )
