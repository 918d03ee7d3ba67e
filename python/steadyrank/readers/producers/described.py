"""The tools that are data: each has a YAML file here, which is a reading file with a `title` and a `signature`.

The signature lists columns, quoted and on one line. With `records`, also quoted, it may list the fields of the records
that a JSON document has under that key. Under `tool`, each of these applies where the tool wrote its columns:

- `left_out`: SQL conditions on rows, each with its note;
- `derived`: SQL for new columns, of which a later one replaces an earlier;
- `columns`: more roles;
- `unused`: a pattern for the columns that are not worth a mention, unless the caller names them;
- `measures`: a pattern for the columns of numbers that are metrics;
- `own_metric`: the columns with the name and the value of the one metric on which each row is scored;
- `runs`: the fields of a record that list a value for each run;
- `settings`: a pattern for the columns of which one names the methods, the first of `usual` that varies or else as
  asked, and the rest the datasets;
- `template`: a column in which the settings' values stand, and are taken out;
- `definition`: the columns that define a dataset;
- `seen_in_training`: a true or false column, where true makes a result missing.
"""

import json
import re
from collections.abc import Mapping
from functools import cache, reduce
from pathlib import Path
from typing import Any

import polars as pl

from steadyrank.base import counted, spell
from steadyrank.base.yaml_files import read_yaml
from steadyrank.readers.cells import truth
from steadyrank.readers.options import Options, load_reading
from steadyrank.readers.producers.definitions import DEFINITION, with_definitions
from steadyrank.readers.producers.output import Document, Output, Produced, notes_of, origin_columns
from steadyrank.readers.questions import Question, sampled
from steadyrank.readers.sources import file_labels
from steadyrank.readers.table import FILE, HEADER, Table

Tool = Mapping[str, Any]


@cache
def _line(path: Path, key: str) -> Any:
    """These lines are JSON too, so that any other table is spared the loading of a YAML parser."""
    found = re.search(rf"^{key}:(.*)", path.read_text("utf-8"), re.MULTILINE)
    return found and json.loads(found[1])


def read(path: Path, output: Output) -> Produced | None:
    """The reading in a YAML file, without the metrics and columns that this version of the tool did not write."""
    signature, key, given = _line(path, "signature"), _line(path, "records"), output.options
    documents = output.documents_listing(key, *signature) if key else []
    if not (table := documents or output.table_with(*signature)):
        return None
    content = dict(read_yaml(path))
    tool, options = content["tool"], load_reading(content)
    rows = _flat(table, tool) if isinstance(table, list) else table.rows.collect()
    origins = [FILE] if isinstance(table, list) else origin_columns(table)
    rows, said = _derived(rows, tool)
    rows, metrics = _metrics(rows, options, tool, given)
    if metrics == [] or not set(options["columns"].values()) <= {*rows.columns, HEADER}:
        return None
    rows, settled = _settled(rows, origins, tool, given) if "settings" in tool else (rows, {})
    columns = options["columns"] | settled | tool.get("columns", {})
    columns["annotation"] = [*columns.get("annotation", ()), DEFINITION]
    # A spread belongs to the usual metric.
    columns |= {"sd": [], "n": []} if given.metrics and columns["metric"] == HEADER else {}
    rows = with_definitions(rows, tool.get("definition", []), columns, given)
    notes = notes_of(said) + (output.unread(documents) if documents else ())
    if (flag := tool.get("seen_in_training")) in set(rows.columns) - {*given.named_columns, *given.ignore}:
        seen = pl.col(flag).cast(pl.String).is_in([x for x in rows[flag].cast(pl.String).unique() if x and truth(x)])
        methods = rows.filter(seen)[columns["method"]].cast(pl.String)
        words = f"Treated as missing: {counted(len(methods), 'result')} on data that the model was trained on, of "
        words += f"{{names}}. {spell(ignore=[flag])} keeps them, as does the tool's recipe."
        notes += notes_of({words: methods.sort()}, "seen_in_training")
        # The value stays beside its status, for a recipe that follows the tool's own leaderboard.
        rows, columns["status"] = rows.with_columns(pl.when(seen).then(pl.lit("missing")).alias(flag)), flag
    options |= {"columns": columns} | ({"metrics": metrics} if metrics else {})
    found = rows if isinstance(table, list) else Table(rows, None, table.places)
    return Produced(content["title"], options, found, notes, tool.get("unused", ""))


def _flat(documents: list[Document], tool: Tool) -> pl.DataFrame:
    """The records as text, with a row for each of their runs. An object's text comes without its address in memory."""
    rows = []
    for label, (_, records) in zip(file_labels([file.path for file in documents]), documents, strict=True):
        for record in records:
            nested = {f"{a}.{b}": x for a in record if isinstance(record[a], dict) for b, x in record[a].items()}
            plain = {key: x for key, x in (record | nested).items() if not isinstance(x, dict | None)}
            runs = {key: map(str, plain.pop(key)) for key in tool.get("runs", ()) if plain.get(key)}
            row = {FILE: label} | {key: re.sub(r" at 0x\w+", "", str(x)) for key, x in plain.items()}
            each = enumerate(zip(*runs.values(), strict=False), 1)
            rows += [{**row, **dict(zip(runs, values, strict=True)), "run": run} for run, values in each] or [row]
    return pl.DataFrame(rows, infer_schema_length=None)


def _derived(rows: pl.DataFrame, tool: Tool) -> tuple[pl.DataFrame, dict[str, list[str]]]:
    said = {}
    for condition, words in tool.get("left_out", {}).items():
        said[words] = rows.filter(pl.sql_expr(condition))[pl.sql_expr(condition).meta.output_name()].to_list()
        rows = rows.remove(pl.sql_expr(condition))
    for column in map(pl.sql_expr, tool.get("derived", ())):
        rows = rows.with_columns(column) if set(column.meta.root_names()) <= set(rows.columns) else rows
    return rows, said


def _metrics(rows: pl.DataFrame, options: Tool, tool: Tool, given: Options) -> tuple[pl.DataFrame, list[str] | None]:
    if "measures" in tool:
        fitting = [x for x in rows.columns if re.fullmatch(tool["measures"], x) and x not in given.named_columns]
        return rows, [name for name in fitting if rows[name].cast(pl.Float64, strict=False).count()]
    if "metrics" not in options:
        return rows, None
    across = options["columns"]["metric"] == HEADER
    metrics = [x for x in options["metrics"] if x in (rows.columns if across else rows[options["columns"]["metric"]])]
    own, value = tool.get("own_metric", (None, None))
    if given.metrics or own not in rows.columns or not rows[own].count():
        return rows, metrics
    optimised = rows[own].drop_nulls().unique().sort().to_list()
    rows = rows.with_columns(pl.when(pl.col(own) == x).then(value).alias(x) for x in optimised)
    return rows, optimised + [name for name in metrics if name in options["cards"]]


def _settled(rows: pl.DataFrame, origins: list[str], tool: Tool, given: Options) -> tuple[pl.DataFrame, Tool]:
    """The roles of the settings that vary. The files are among them if they share a benchmark."""
    settings = [name for name in rows.columns if re.fullmatch(tool["settings"], name) and name not in origins]
    settings.sort(key=lambda name: name not in tool.get("usual", ()))
    floats = [name for name in settings if rows[name].dtype.is_float()]
    rows = rows.with_columns(pl.col(floats).cast(pl.String).str.strip_suffix(".0"))
    rows = rows.with_columns(pl.col(settings).cast(pl.String).fill_null("unset"))
    if (name := tool.get("template")) and len(settings) > 1:
        rows = _with_template(rows, name, [x for x in settings if x != name], origins)
    settings += origins if rows.n_unique([*settings, *origins]) > rows.n_unique(settings) else []
    usual = [x for name in tool.get("usual", ()) for x in (origins if name == FILE else [name])]
    return rows, _roles(rows, settings, usual, given)


def _roles(rows: pl.DataFrame, settings: list[str], usual: list[str], given: Options) -> Tool:
    varying = [x for x in settings if rows[x].n_unique() > 1 and x not in (*given.named_columns, *given.ignore)]
    methods = given.columns.get("method") or [name for name in usual if name in varying][:1]
    if not methods and len(varying) > 1:
        shown = {x: sampled(rows[x].unique(maintain_order=True).to_list()) for x in varying}
        choices = {f"{x} ({values})": {"columns": {"method": x}} for x, values in shown.items()}
        raise Question("Which of these names the methods? The others will name the datasets.", choices)
    methods = methods or varying or settings[:1]
    return {"method": methods, "dataset": [name for name in varying if name not in methods]}


def _with_template(rows: pl.DataFrame, name: str, settings: list[str], origins: list[str]) -> pl.DataFrame:
    """Each command as it was typed, with ``{}`` for a parameter. Under every setting they come in one order."""
    pairs = rows.select(name, *settings).iter_rows()
    typed = [reduce(lambda text, value: text.replace(value, "{}"), values, command) for command, *values in pairs]
    place = pl.col(name).is_first_distinct().cum_sum().over(*settings, *origins)
    rows = rows.with_columns(pl.Series(name, typed), place=place)
    # A value may also occur in a command by chance, as 1 does in 0.01.
    plainest = pl.col(name).sort_by(pl.col(name).str.count_matches("{}", literal=True), maintain_order=True).first()
    return rows.with_columns(plainest.over("place", *origins)).drop("place")
