"""MTEB's result folders, ``model/revision/Task.json``, as written since version 1.11."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from steadyrank.cards import HIGHER
from steadyrank.readers.producers.output import Document, Output, Produced, field, is_number, notes_of

_MAIN = "main_score"
# MTEB scores these on their dev split, though their files may hold a test split too.
_ON_DEV = ("MSMARCO", "MSMARCO-Fa", "MSMARCO-VN", "mMARCO-NL")
# The tasks that are the mean of others, each with the names and the number of its parts.
_AGGREGATES = {
    "CQADupstackRetrieval": (r"CQADupstack\w+Retrieval", 12),
    "CQADupstackRetrieval-Fa": (r"CQADupstack\w+Retrieval-Fa", 12),
    "CQADupstackRetrieval-PL": (r"CQADupstack-\w+-PL", 12),
    "CQADupstack-NL": (r"CQADupstack\w+-NL", 12),
    "SynPerChatbotConvSAClassification": (r"SynPerChatbotConvSA(?:[A-Z][a-z]+[^n]|Satisfaction)", 9),
}
_SCHEMA = {**dict.fromkeys(("method", "dataset", "split", "item", "metric"), pl.String), "value": pl.Float64}


def read(output: Output) -> Produced | None:
    """Each task's main score, with its splits and subsets as items."""
    files = [x for x in output.documents_with(task_name=str, scores=Mapping) if _holds_scores(x.content["scores"])]
    if not files:
        return None
    metrics = output.options.metrics or [_MAIN]
    chosen, revised = _one_revision(files, output)
    records = [
        (method, task, split, f"{split}/{entry['hf_subset']}", metric, value if is_number(value) else None)
        for (method, task), (_, content) in chosen.items()
        for split, entries in content["scores"].items()
        for entry in entries
        for metric, value in {**content, **entry}.items()
        if metric == _MAIN or metric in metrics
    ]
    rows = pl.DataFrame(records, _SCHEMA, orient="row")
    rows = rows if "split" in output.options.named_columns else _usual_splits(rows)
    rows, parts = _aggregated(rows, output.options.keep)
    columns = {role: role for role in ("method", "dataset", "item", "metric", "value")}
    options = {"columns": columns, "metrics": metrics, "cards": {_MAIN: {"polarity": HIGHER}}}
    said = {
        "Where several revisions ran a task, the run with the latest MTEB is read: {names}.": revised,
        "As in MTEB, the parts of these tasks count once, by their mean: {names}.": parts,
    }
    unread = output.unread(files, "model_meta.json", "run_settings.jsonl")
    return Produced("MTEB results", options, rows, (*unread, *notes_of(said)))


def _usual_splits(rows: pl.DataFrame) -> pl.DataFrame:
    """The test split, unless at most half of the models ran it: MTEB then scores the task on its other splits."""
    usual = pl.when(pl.col("dataset").is_in(_ON_DEV)).then(pl.lit("dev")).otherwise(pl.lit("test"))
    rows = rows.with_columns(models=pl.col("method").n_unique().over("dataset", "split"))
    common = 2 * pl.col("models") > pl.col("models").max().over("dataset")
    rows = rows.with_columns(rank=pl.when(pl.col("split") != usual).then(1).when(common).then(2).otherwise(0))
    return rows.filter(pl.col("rank") == pl.col("rank").max().over("dataset")).drop("split", "models", "rank")


def _holds_scores(scores: Mapping[str, object]) -> bool:
    entries = [entry for split in scores.values() for entry in (split if isinstance(split, list) else [None])]
    return bool(entries) and all(isinstance(x, Mapping) and _MAIN in x and "hf_subset" in x for x in entries)


def _aggregated(rows: pl.DataFrame, kept: list[str]) -> tuple[pl.DataFrame, list[str]]:
    """Each aggregate in place of its parts, if some model has it or all of them. A model that has neither lacks it."""
    found = []
    for name, (pattern, count) in _AGGREGATES.items():
        is_part, is_whole = pl.col("dataset").str.contains(f"^{pattern}$"), pl.col("dataset") == name
        parts, whole = rows.filter(is_part), rows.filter(is_whole).drop_nulls("value")
        complete = parts.drop_nulls("value").filter(pl.col("dataset").n_unique().over("method") == count)
        if len(parts) and (len(whole) or len(complete)) and not set(parts["dataset"]) & set(kept):
            lacking = complete.join(whole, "method", "anti").group_by(pl.exclude("dataset", "item", "value"))
            both = pl.concat([whole, lacking.agg(pl.col("value").mean())], how="diagonal")
            both = both.with_columns(dataset=pl.lit(name), item=pl.lit("test/default"))
            rows = pl.concat([rows.filter(~is_part & ~is_whole), both])
            found.append(name)
    return rows, found


def _one_revision(files: list[Document], output: Output) -> tuple[dict[tuple[str, str], Document], list[str]]:
    """The file for each model and task, chosen as by MTEB's ``join_revisions``, and the models that had a choice."""
    counts = Counter(path.absolute().parent for path, _ in files)
    # Below one folder, and with nothing to say otherwise, the folders are models and not revisions.
    flat = len({folder.parent for folder in counts}) == 1 < len(counts)
    revisions = all(re.fullmatch(r"[0-9a-f]{7,40}|external|no_revision_available", folder.name) for folder in counts)
    models = {folder: _model(folder, flat and not revisions, output) for folder in counts}

    def priority(file: Document) -> tuple[object, ...]:
        folder = file.path.absolute().parent
        version = [int(x) for x in re.findall(r"\d+", str(file.content.get("mteb_version")))[:3]]
        return bool(version), folder.name not in ("external", "no_revision_available"), version, counts[folder], folder

    runs = defaultdict(list)
    for file in files:
        runs[models[file.path.absolute().parent], file.content["task_name"]].append(file)
    revised = sorted({model for (model, _), found in runs.items() if len(found) > 1})
    return {key: max(found, key=priority) for key, found in runs.items()}, revised


def _model(folder: Path, flat: bool, output: Output) -> str:
    named = field(output.parsed(folder / "model_meta.json"), "name")
    if folder.parent.name == "experiments":
        return f"{named or _model(folder.parent.parent, False, output)} ({folder.name})"
    return str(named or (folder if flat else folder.parent).name.replace("__", "/"))
