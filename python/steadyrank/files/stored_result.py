"""The one row of a result file, taken apart into named tables and put together from them."""

import json
import platform
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from typing import Any

import pyarrow as pa

from steadyrank.base import SteadyrankError
from steadyrank.base.version import VERSION
from steadyrank.benchmark import Benchmark
from steadyrank.files import arrow_files, benchmark_parts, digests
from steadyrank.files.alteration import marked_altered
from steadyrank.files.schemas import definition, known_reports, read_schema
from steadyrank.files.stored_tables import Columns, array_of, checked, from_rows, one_array

_LAYOUT = read_schema("result")
EVERY_SUMMARY: Columns = _LAYOUT["every_report"]["summary"]


@cache
def software() -> dict[str, str]:
    """The versions that the numbers depend on."""
    libraries = {name: version(name) for name in ("numpy", "scipy", "polars", "pyarrow")}
    return {"steadyrank": VERSION, "python": platform.python_version(), **libraries}


def defined_tables(report: str) -> dict[str, Columns]:
    """The columns of each table that a report of this name may have in a file."""
    defined = definition(report)
    scalars = {name: kind.removesuffix("?") + "?" for name, kind in defined["summary"].items()}
    return {**defined["tables"], **_LAYOUT["every_report"], "summary": {**scalars, **EVERY_SUMMARY}}


def summarized(parts: Iterable[str]) -> list[str]:
    """The reports that have a summary among these parts, whether or not this release knows them."""
    return [name.removesuffix(".summary") for name in parts if name.endswith(".summary") and name != "scores.summary"]


def _report_columns(reports: list[str], parts: Mapping[str, pa.Table]) -> dict[str, Columns]:
    named = {f"{report}.{name}": columns for report in reports for name, columns in defined_tables(report).items()}
    return {name: columns for name, columns in named.items() if name in parts}


def _recipe_part(text: str) -> dict[str, pa.Table]:
    return {"recipe": pa.table({"recipe": array_of([text])})}


def _packed(table: pa.Table) -> pa.Array:
    rows = pa.StructArray.from_arrays(list(map(one_array, table.columns)), table.column_names)
    return pa.ListArray.from_arrays(array_of([0, len(table)], "int").cast(pa.int32()), rows)


def _unpacked(column: pa.ChunkedArray) -> pa.Table | None:
    if not (pa.types.is_list(column.type) or pa.types.is_large_list(column.type)):
        return None
    rows = next(chunk for chunk in column.chunks if len(chunk)).flatten()
    return pa.Table.from_struct_array(rows) if pa.types.is_struct(rows.type) else None


def _hash_columns(hashes: digests.Hashes) -> dict[str, pa.Array]:
    table = from_rows(hashes, _LAYOUT["tables"]["hashes"])
    return {"hash": array_of([digests.overall(hashes)]), "hashes": _packed(table)}


def row_of(
    kind: str,
    benchmark: Benchmark,
    choices: Mapping[str, Any],
    tables: Iterable[tuple[str, pa.Table]],
    with_scores: bool,
) -> pa.Table:
    """The table of a result file for the named `tables` of reports just computed under a recipe's `choices`."""
    recipe = json.dumps(choices, ensure_ascii=False)
    scores, hashes = benchmark_parts.parts_of(benchmark, with_scores)
    # After the scores, whose making takes the most memory.
    parts = dict(tables)
    plain = {"format": _LAYOUT["format"], "schema_version": _LAYOUT["version"], "kind": kind, "recipe": recipe}
    versions = [{"name": name, "version": number} for name, number in software().items()]
    columns = {
        **{name: array_of([text]) for name, text in plain.items()},
        **_hash_columns(hashes + digests.hashes_of(_recipe_part(recipe) | parts)),
        "software": _packed(from_rows(versions, _LAYOUT["tables"]["software"])),
        **{name: _packed(table) for name, table in (scores | parts).items()},
    }
    return pa.table(columns)


@dataclass(frozen=True)
class StoredResult:
    """The table of a result file, with its plain columns and its `parts` held against their definitions."""

    table: pa.Table
    source: str
    plain: dict[str, str]
    parts: dict[str, pa.Table]
    reports: list[str]

    @classmethod
    def of(cls, table: pa.Table, source: str) -> "StoredResult":
        table = arrow_files.without_r_objects(table)
        with arrow_files.understanding(source, "result"):
            for claimed in table["schema_version"][:1].to_pylist():
                arrow_files.check_version(claimed, "result", source)
            if len(table) != 1:
                raise SteadyrankError(f"it has {len(table):,} rows, not one")
            names = [name for name in _LAYOUT["columns"] if name in table.column_names]
            plain = checked(table.select(names), _LAYOUT["columns"], "of plain columns").to_pylist()[0]
            parts = {name: part for name in table.column_names if (part := _unpacked(table[name])) is not None}
            known = known_reports()
            reports = [name for name in summarized(parts) if name in known]
            needed = [*(f"{report}.dropped" for report in reports), *(["run.ranking"] if "run" in reports else [])]
            for name in [*_LAYOUT["tables"], *benchmark_parts.TABLES, *needed]:
                if name not in parts:
                    raise KeyError(name)
            defined = {**_LAYOUT["tables"], **_report_columns(reports, parts), **benchmark_parts.TABLES}
            parts |= {name: checked(parts[name], columns, name) for name, columns in defined.items()}
        return cls(table, source, plain, parts, reports)

    @cached_property
    def hashes(self) -> digests.Hashes:
        return list(self.parts["hashes"].to_pylist())

    @property
    def software(self) -> dict[str, str]:
        return {row["name"]: row["version"] for row in self.parts["software"].to_pylist()}

    @cached_property
    def benchmark(self) -> Benchmark:
        with arrow_files.understanding(self.source, "result"):
            benchmark = benchmark_parts.benchmark_of(self.parts, self.hashes)
        return marked_altered(benchmark) if self._altered else benchmark

    @cached_property
    def recipe(self) -> dict[str, Any]:
        """The recipe's fields as they were written, with any that this release does not know."""
        with arrow_files.understanding(self.source, "result"):
            return dict(json.loads(self.plain["recipe"]))

    def altered(self) -> list[str]:
        """The parts that are not as they were when the result was computed."""
        return list(self._altered)

    @cached_property
    def _altered(self) -> list[str]:
        parts = self.parts
        used = {"recipe": ["recipe"], **benchmark_parts.used_columns(parts), **_report_columns(self.reports, parts)}
        found = digests.altered(parts | _recipe_part(self.plain["recipe"]), self.hashes, used)
        return found if digests.overall(self.hashes) == self.plain["hash"] else [*found, "hashes"]

    def only(self, report: str) -> pa.Table:
        """The table of a result file for one of the reports, which keeps the hashes that it has here."""
        if report == self.plain["kind"]:
            return self.table
        others = tuple(f"{name}." for name in summarized(self.parts) if name != report)
        columns = {name: self.table[name] for name in self.table.column_names if not name.startswith(others)}
        hashes = [row for row in self.hashes if not row["part"].startswith(others)]
        renewed = {"kind": array_of([report]), **_hash_columns(hashes)}
        if "hashes" in self._altered:
            del renewed["hash"]  # A new one would vouch for the altered hashes.
        return pa.table(columns | renewed, metadata=self.table.schema.metadata)
