"""The results of an Open Problems task, in the schema ``results_v4`` or in the one before it."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from steadyrank.base import SteadyrankError
from steadyrank.cards import HIGHER, LOWER
from steadyrank.readers.producers.output import Document, Output, Produced, field

_NOT_APPLICABLE = 99
_SIGNATURES = (
    {"method_id", "dataset_id", "metric_values"},
    {"method_name", "dataset_name", "metric_names", "metric_values", "succeeded"},
)
Record = Mapping[str, Any]


def read(output: Output) -> Produced | None:
    """The raw values, with the directions and the controls that the files beside them give."""
    # task_results.json holds all the other files in one.
    combined = output.documents_with(results=list, method_info=list, metric_info=list)
    files = [x for x in combined if _holds_runs(x.content["results"])]
    if not (files := files or [x for x in output.documents if _holds_runs(x.content)]):
        return None
    if len(files) > 1:
        raise SteadyrankError(f"These are the results of {len(files)} Open Problems tasks. Read one at a time.")
    path, content = files[0]
    records = field(content, "results") or content
    metrics, methods = (_info(files[0], name, output) for name in ("metric_info", "method_info"))
    if not methods:
        raise SteadyrankError(f"{path} needs method_info.json beside it, which says which methods are controls.")
    ways = {_id(x, "metric"): {True: HIGHER, False: LOWER}.get(x.get("maximize", "")) for x in metrics}
    controls = {_id(method, "method"): _control(method) for method in methods}
    entries = [entry for record in records for entry in _entries(record, ways, controls, path)]
    roles = ("method", "dataset", "metric", "polarity", "control", "value")
    rows = pl.DataFrame(entries, {**dict.fromkeys(roles, pl.String), "crashed": pl.Boolean}, orient="row")
    measured = pl.col("value").is_not_null()
    # A crash costs only the metrics that the dataset has, and that the method gives when it does run.
    applies = measured.any().over("method", "metric") | ~measured.any().over("method")
    failed = pl.col("crashed") & ~measured & applies & measured.any().over("dataset", "metric")
    rows = rows.with_columns(status=pl.when(failed).then(pl.lit("failed"))).drop("crashed")
    return Produced("Open Problems results", {"columns": {x: x for x in rows.columns}}, rows)


def _holds_runs(content: Any) -> bool:
    records = isinstance(content, list) and all(isinstance(record, Mapping) for record in content)
    return records and any(fields <= set(record) for record in content for fields in _SIGNATURES)


def _info(file: Document, name: str, output: Output) -> list[Record]:
    path = file.path.with_name(f"{name}.json")
    found = field(file.content, name) or output.parsed(path) or []
    if not isinstance(found, list) or not all(isinstance(record, dict) for record in found):
        raise SteadyrankError(f"{path} must hold a list of records.")
    return found


def _id(record: Record, kind: str) -> str:
    return str(record.get(f"{kind}_id", record.get("name")))


def _entries(record: Record, ways: Record, controls: Record, path: Path) -> Iterator[tuple[Any, ...]]:
    """A run's row for each metric. One with no values has a blank for every metric."""
    if "metric_names" in record:
        names, cells, codes = (_as_list(record.get(x)) for x in ("metric_names", "metric_values", "run_exit_code"))
        method, dataset, setting = map(record.get, ("method_name", "dataset_name", "paramset_name"))
        if len(names) != len(cells):
            raise SteadyrankError(f"{path}: {method} on {dataset} has {len(cells)} values for {len(names)} metrics.")
        values = dict(zip(names, cells, strict=True))
        crashed = record.get("succeeded") is False and _NOT_APPLICABLE not in codes
    else:
        method, dataset, setting = record.get("method_id"), record.get("dataset_id"), None
        code = str(field(record, "resources", "exit_code"))
        values = record["metric_values"] if isinstance(record.get("metric_values"), dict) else {}
        crashed = code.lstrip("-").isdigit() and int(code) not in (0, _NOT_APPLICABLE)
    for metric, value in (values or dict.fromkeys(ways)).items() if method and dataset else ():
        name, text = f"{method} ({setting})" if setting else str(method), None if value in (None, "NA") else str(value)
        yield name, str(dataset), metric, ways.get(metric), controls.get(str(method)), text, crashed


def _as_list(field: Any) -> list[Any]:
    return field if isinstance(field, list) else [] if field is None else [field]


def _control(method: Record) -> str | None:
    """Random or perfect only where the name says so; a shuffle within groups keeps some of the signal."""
    if not method.get("is_baseline") and method.get("type") != "control_method":
        return None
    label = method.get("method_name", method.get("label"))
    names = [str(name).casefold().replace("_", " ") for name in (_id(method, "method"), label)]
    if any(re.match(r"(?:perfect|true|oracle|ground truth|positive control)\b", name) for name in names):
        return "perfect"
    chance = re.match(r"(?:random|shuffled?)\b", names[0]) and not re.search(r"\b(?:by|within|per)\b", names[0])
    return "random" if chance else "control"
