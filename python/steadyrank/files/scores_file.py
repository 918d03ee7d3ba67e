"""The scores file, which `schemas/scores.json` defines."""

import json
import math
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import polars as pl
import pyarrow as pa

from steadyrank.base import SteadyrankError, listed, spell
from steadyrank.benchmark import ROLES, Benchmark, tabular
from steadyrank.benchmark.annotations import MEANINGFUL
from steadyrank.cards import CardSource, Polarity
from steadyrank.files import arrow_files
from steadyrank.files.alteration import refuse_altered
from steadyrank.files.arrow_files import FilePath
from steadyrank.files.benchmark_parts import TABLES, benchmark_of, describing, meaningful, parts_of, read_anew
from steadyrank.files.digests import Hashes, altered, hashes_of
from steadyrank.files.schemas import read_schema
from steadyrank.files.stored_result import StoredResult
from steadyrank.files.stored_tables import checked, from_json, from_rows, stored, to_json

_LAYOUT, _HASHES = read_schema("scores"), read_schema("result")["tables"]["hashes"]
_KEY = _LAYOUT["metadata_key"].encode()
_DESCRIBED = "scores.described"


class Result(Protocol):
    """A run, an audit or any other report."""

    @property
    def benchmark(self) -> Benchmark: ...


def for_sharing(scores: Benchmark | Result) -> Benchmark:
    """The benchmark without its undeclared columns, which a warning names. A `file_table` stays whole."""
    refuse_altered(getattr(scores, "stored", None))
    benchmark = getattr(scores, "benchmark", scores)
    if not isinstance(benchmark, Benchmark):
        raise SteadyrankError(f"A scores file holds a benchmark, not a {type(scores).__name__}: use read_scores first.")
    private = sorted({name for _, name in benchmark.undeclared_columns} - MEANINGFUL)
    if not private or benchmark.file_table is not None:
        return benchmark
    warnings.warn(
        f"Left out of the scores file: {listed(private, None)}. A column that merely stood among the scores may be "
        f"private. To keep one, read the table with {spell(columns={'annotation': private[0]})}.",
        stacklevel=3,
    )
    return benchmark.without_undeclared_columns(MEANINGFUL)


def scores_table(benchmark: Benchmark) -> pa.Table:
    """The table of a scores file."""
    if benchmark.file_table is not None:
        return benchmark.file_table
    parts, hashes = parts_of(benchmark)
    cells, rows = parts["scores.cells"], benchmark.to_table(coded=True)
    for column in rows.drop(cells.column_names, strict=False):
        cells = cells.append_column(column.name, stored(column.to_frame())[0])
    parts = parts | {"hashes": from_rows(hashes + hashes_of(_described(cells)), _HASHES)}
    del parts["scores.cells"]
    tables = {name.removeprefix("scores."): to_json(table) for name, table in parts.items()}
    header = {"format": _LAYOUT["format"], "schema_version": _LAYOUT["version"], "tables": tables}
    if benchmark.recipe:
        header["recipe"] = json.dumps(dict(benchmark.recipe), ensure_ascii=False)
    return cells.replace_schema_metadata({_KEY: json.dumps(header, ensure_ascii=False, allow_nan=False)})


def _described(cells: pa.Table) -> dict[str, pa.Table]:
    """The part that shows whether the rows' cards and annotations were edited."""
    columns = describing(cells.column_names)
    return {_DESCRIBED: cells.select([*ROLES, *columns])} if columns else {}


def write_scores(scores: Benchmark | Result, path: FilePath) -> None:
    """Write a benchmark, with its cards and annotations, as an Arrow file that `read_scores` reads back exactly.

    A column that merely stood among the scores, such as a local path, is left out with a warning. To keep it, give it
    the role annotation, or pass it in `methods` or `datasets`, when the table is read.

    Parameters
    ----------
    scores
        A Benchmark, or a result, whose benchmark is written.
    path
        The file. An earlier scores file there is replaced only once the new one is whole.

    Examples
    --------
    >>> import steadyrank as sr
    >>> sr.write_scores(sr.example(), "scores.arrow")
    >>> sr.read_scores("scores.arrow").shape
    (10, 16, 4)
    """
    arrow_files.write_table(scores_table(for_sharing(scores)), path, "scores")


def from_own_table(
    table: pa.Table, polarity: Polarity = None, cards: CardSource = None, *, source: str = "The table"
) -> Benchmark | None:
    """The benchmark in the table of a scores file or a result file (whose recipe it carries); None for any other table.

    `polarity` and `cards` are used only for rows that were written without the engine, or edited since.
    """
    found = arrow_files.format_of(table.schema)
    if found is None:
        return None
    if found == "result":
        result = StoredResult.of(table, source)
        refuse_altered(result)
        return replace(result.benchmark, recipe=result.recipe)
    table = arrow_files.without_r_objects(table)
    with arrow_files.understanding(source, "scores"):
        header, parts, hashes = _taken_apart(table, source)
        repeated = _described(table)
        own = [row for row in hashes if row["part"] in repeated]
        edited = altered(repeated, own, {name: part.column_names for name, part in repeated.items()})
    benchmark = benchmark_of(parts, hashes, bool(edited), polarity=polarity, cards=cards)
    benchmark = replace(benchmark, recipe=benchmark.recipe or header["recipe"])
    known = {*meaningful(table.column_names), *(name for _, name in benchmark.undeclared_columns)}
    theirs, ours = ([*map(int, version.split("."))] for version in (header["schema_version"], _LAYOUT["version"]))
    holds_more = not known.issuperset(table.column_names) or len(table.schema.metadata) > 1 or theirs > ours
    if holds_more and polarity is None and cards is None:
        object.__setattr__(benchmark, "file_table", table)  # The dataclass is frozen.
    return benchmark


def _taken_apart(table: pa.Table, source: str) -> tuple[dict[str, Any], dict[str, pa.Table], Hashes]:
    """The header, the parts and their hashes."""
    header = json.loads(table.schema.metadata[_KEY])
    arrow_files.check_version(header["schema_version"], "scores", source)
    tables = header.get("tables") or {}
    described = {f"scores.{name}": from_json(tables[name]) for name in _LAYOUT["tables"] if name in tables}
    parts = {name: checked(part, TABLES[name], name) for name, part in (described | {"scores.cells": table}).items()}
    hashes = checked(from_json(tables["hashes"]), _HASHES, "hashes").to_pylist() if "hashes" in tables else []
    header["recipe"] = dict(json.loads(header["recipe"])) if header.get("recipe") else None
    return header, parts, hashes


def read_own_file(path: FilePath, polarity: Polarity = None, cards: CardSource = None) -> Benchmark | None:
    """The benchmark in a scores file or a result file; None for any other file. See `from_own_table`."""
    if not (found := arrow_files.format_of_file(path)):
        return None
    file = Path(path).expanduser()
    if found == "scores" and (rows := arrow_files.check_unpacked_size(file, str(path))) > tabular.MOST_ROWS_HELD:
        with arrow_files.understanding(str(path), "scores"):
            header, parts, _ = _taken_apart(arrow_files.read_columns(path), str(path))
            # Rows that are too many to hold, and too many to be those that were hashed, are streamed.
            if parts.keys() < TABLES.keys() or rows > _most_rows(parts):
                read = read_anew(parts, pl.scan_ipc(file, glob=False), polarity=polarity, cards=cards)
                return replace(read, recipe=read.recipe or header["recipe"])
    benchmark = from_own_table(arrow_files.read_table(path), polarity, cards, source=str(path))
    # Arrow's allocator would hold the file's pages through a whole audit.
    pa.default_memory_pool().release_unused()
    return benchmark


def _most_rows(parts: dict[str, pa.Table]) -> int:
    labels = [label for row in parts["scores.summary"].to_pylist() for label in row["replicates"] or ()]
    return math.prod(len(parts[f"scores.{role}s"]) for role in ROLES) * max(1, len(labels))


def is_as_written(table: pa.Table, source: str) -> bool:
    """Whether every column of a scores file's table is hashed, and matches its hash."""
    with arrow_files.understanding(source, "scores"):
        _, parts, hashes = _taken_apart(table, source)
        hashed = {name for row in hashes if row["part"] in ("scores.cells", _DESCRIBED) for name in row["columns"]}
        return hashed.issuperset(table.column_names) and not altered(parts | {_DESCRIBED: table}, hashes, {})
