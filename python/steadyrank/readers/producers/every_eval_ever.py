"""The records of Every Eval Ever: one for each evaluation, which may name a file with one for each answer."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from steadyrank.cards import HIGHER, LOWER, card_for
from steadyrank.readers.producers.definitions import settings_of
from steadyrank.readers.producers.evaluations import Item, Result, items_of, produced, spread, told_apart
from steadyrank.readers.producers.output import Document, Output, Produced, field, is_number
from steadyrank.readers.sources import start_of

_SAMPLES = "_samples.jsonl"
_RUN = ("model_id", "evaluation_name", "evaluation_id", "evaluation_result_id")
_GENERATION = ("temperature", "top_p", "top_k", "max_tokens", "reasoning", "max_attempts")


def read(output: Output) -> Produced | None:
    """A method for each model, and a dataset for each evaluation. Those of one source's data share one weight."""
    samples = [path for path, _ in output.files() if path.name.endswith(_SAMPLES)]
    output = output.including(path.with_name(path.name.replace(_SAMPLES, ".json")) for path in samples)
    found = output.documents_with(evaluation_id=str, model_info=Mapping, evaluation_results=list)
    files = [file for file in found if "schema_version" in file.content]
    pairs = [pair for file in files for pair in _results(file, output)]
    if not (pairs := pairs or [(x, {}) for path, _ in output.files() for x in _without_record(path, output)]):
        return None
    methods = told_apart([(result.method, settings, [result.dataset]) for result, settings in pairs])
    groups = {result.dataset: result.group or result.dataset for result, _ in pairs}
    grouped = 1 < len(set(groups.values())) < len(groups)
    results = [
        result._replace(method=method, group=groups[result.dataset] if grouped else None)
        for method, (result, _) in zip(methods, pairs, strict=True)
    ]
    notes = output.unread(files, "*.jsonl", "adapter_reports/*")
    return produced("Every Eval Ever records", results, output.options, notes)


def _without_record(path: Path, output: Output) -> Iterator[Result]:
    """Whether each answer is correct, as only its evaluation's record says what its score means."""
    start = start_of(path, 1 << 20) if path.suffix == ".jsonl" and path.is_file() else b""
    if not all(f'"{key}"'.encode() in start for key in ("schema_version", "sample_id", "is_correct", *_RUN[:3])):
        return
    runs: dict[tuple[Any, ...], list[Item]] = defaultdict(list)
    for line in output.lines(path, "sample_id"):
        runs[tuple(map(line.get, _RUN))].append(_item(line, "is_correct"))
    # An answer has a line for each of the evaluation's results.
    first = {key[:3]: items for key, items in reversed(runs.items())}
    for (model, name, _), items in first.items():
        yield Result(str(model), str(name), "correct", HIGHER, None, items=items_of(items))


def _item(line: Any, value: str) -> Item:
    status = "failed" if line.get("error") else None
    return Item(str(line["sample_id"]), field(line, "evaluation", value), line.get("sample_hash"), None, status)


def _results(file: Document, output: Output) -> Iterator[tuple[Result, dict[str, str]]]:
    path, content = file
    named = field(content, "detailed_evaluation_results", "file_path")
    samples = path.with_name(Path(str(named or "")).name or path.stem + _SAMPLES)
    items: dict[tuple[Any, Any], list[Item]] = defaultdict(list)
    for line in output.lines(samples, "sample_id") if samples.is_file() else ():
        items[line.get("evaluation_name"), line.get("evaluation_result_id")].append(_item(line, "score"))
    model = str(content["model_info"].get("id") or content["model_info"].get("name"))
    for entry in content["evaluation_results"]:
        name, generation = field(entry, "evaluation_name"), field(entry, "generation_config", "generation_args")
        answers = items_of(items[name, field(entry, "evaluation_result_id")] or items[name, None])
        yield _result(model, entry, answers), settings_of({key: field(generation, key) for key in _GENERATION})


def _result(model: str, entry: Any, answers: pl.DataFrame | None) -> Result:
    config, uncertainty = field(entry, "metric_config") or {}, field(entry, "score_details", "uncertainty")
    lower, value = config.get("lower_is_better"), field(entry, "score_details", "score")
    metric = str(config.get("metric_name") or config.get("metric_id") or ("error_score" if lower else "score"))
    in_percent = config.get("metric_unit") == "percent" or config.get("max_score") == 100
    scale = 100 if in_percent and (card := card_for(metric)) and card.percent else 1
    value = value / scale if is_number(value) and not (value == -1 and config.get("has_unknown_level")) else None
    if answers is not None and (answers["value"] > 1).any():
        answers = answers.with_columns(answers["value"] / scale)
    n, data = field(uncertainty, "num_samples"), field(entry, "source_data")
    shots = field(entry, "generation_config", "additional_details", "num_fewshot")
    sd = spread(field(uncertainty, "standard_error", "value"), n, scale)
    definition = settings_of({"split": field(data, "hf_split"), "shots": shots})
    dataset, polarity = str(field(entry, "evaluation_name")), None if lower is None else LOWER if lower else HIGHER
    return Result(model, dataset, metric, polarity, value, sd, n, answers, field(data, "dataset_name"), definition)
