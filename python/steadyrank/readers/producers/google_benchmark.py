"""The JSON and CSV output of Google Benchmark."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from steadyrank.base import SteadyrankError
from steadyrank.cards import HIGHER, LOWER
from steadyrank.readers.producers.output import Document, Output, Produced
from steadyrank.readers.sources import file_labels, opened, start_of
from steadyrank.readers.table import HEADER

_HEADER = (
    "name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,error_occurred,error_message"
)
_LONGEST_CONTEXT = 8000
_NANOSECONDS = {"ns": 1.0, "us": 1e3, "ms": 1e6, "s": 1e9}
_TIMES = ("real_time", "cpu_time")
_SETTING = re.compile(r"/((real|manual|process)_time|(iterations|repeats|min_time|min_warmup_time):[\d.]+)(?=/|$)")
_ARGUMENTS = re.compile(r"/(?=(?:[^/:]+:)?-?\d+[kMG]?(?:/|$))")
_TIME = {"polarity": LOWER, "bounds": (0, None), "cost": True}
Run = Mapping[str, Any]


def read(output: Output) -> Produced | None:
    """Files that share a benchmark are the methods. Otherwise functions are, and their arguments are the datasets."""
    if not (files := _files(output)):
        return None
    labels = file_labels([file.path for file in files])
    runs = [(label, *run) for label, file in zip(labels, files, strict=True) for run in _measured(file.content)]
    names = _names({(label, name) for label, name, _ in runs})
    records = [_values(run) | names[name] | {"file": label} for label, name, run in runs]
    rows, unit = _in_one_unit(pl.DataFrame(records, infer_schema_length=None))
    rows = rows.with_columns(run=pl.int_range(1, pl.len() + 1).over("file", "name"))
    shared = rows.n_unique(["file", "name"]) > rows["name"].n_unique()
    keys = {"method": "file", "dataset": "name"} if shared else {"method": "function", "dataset": "arguments"}
    cards = dict.fromkeys(_TIMES, _TIME | {"unit": unit})
    cards |= dict.fromkeys(("bytes_per_second", "items_per_second"), _TIME | {"polarity": HIGHER})
    columns = {**keys, "metric": HEADER, "replicate": "run", "status": "status"}
    options = {"columns": columns, "metrics": ["real_time"], "cards": cards}
    return Produced(f"Google Benchmark times in {unit}", options, rows, output.unread(files), unused=".*")


def _values(run: Run) -> dict[str, str | None]:
    """A run as text. One that failed or was skipped reports a time of 0, which is not kept."""
    skipped = run.get("skipped") or run.get("error_message")
    status = "failed" if run.get("error_occurred") in (True, "true") else "missing" if skipped else "ok"
    measured = {key: str(x) for key, x in run.items() if status == "ok" and x not in (None, "")}
    return dict.fromkeys((*_TIMES, "time_unit")) | measured | {"status": status}


def _in_one_unit(rows: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    """The times in the unit that most have. Versions that wrote no unit measured in nanoseconds."""
    units = Counter(rows["time_unit"].drop_nulls())
    if strange := set(units) - set(_NANOSECONDS):
        raise SteadyrankError(f"Google Benchmark's time_unit must be ns, us, ms or s; not {min(strange)!r}.")
    unit = max(units, key=units.__getitem__, default="ns")
    own = pl.col("time_unit").cast(pl.String).fill_null("ns").replace_strict(_NANOSECONDS)
    return rows.with_columns(pl.col(_TIMES).cast(pl.Float64) * own / _NANOSECONDS[unit]), unit


def _names(benchmarks: set[tuple[str, str]]) -> dict[str, dict[str, str]]:
    """The parts of each name, without the settings of its timer unless they tell two benchmarks of a file apart.

    A label is an argument (``BM_sort/small``), unless one fixture has it before numbers (``Sort/heap/8``).
    """
    plain = {name: _SETTING.sub("", name) for _, name in benchmarks}
    alike = {name for (_, name), n in Counter((file, plain[name]) for file, name in benchmarks).items() if n > 1}
    shown = {name: name if plain[name] in alike else plain[name] for name in plain}
    split = {name: _ARGUMENTS.split(shown[name], maxsplit=1) for name in shown}
    labels = Counter(stem.partition("/")[2] for stem in {stem for stem, *_ in split.values()})
    parts = {}
    for name, (stem, *numbers) in split.items():
        function = stem if numbers and labels[stem.partition("/")[2]] == 1 else stem.partition("/")[0]
        arguments = shown[name][len(function) + 1 :] or "none"
        parts[name] = {"name": shown[name], "function": function, "arguments": arguments}
    return parts


def _files(output: Output) -> list[Document]:
    """CSV is split here, as the library puts its context above the header and cuts the row of an error short."""
    if any("num_cpus" in content["context"] for _, content in output.documents_with(context=Mapping)):
        return output.documents_listing("benchmarks", "name")
    files = []
    for path, source in output.files():
        if _HEADER.encode() in start_of(source, _LONGEST_CONTEXT):
            with opened(source, output.options) as file:
                text = file.read()
            runs = list(csv.DictReader(io.StringIO(text[text.index(_HEADER) :])))
            if cut := [run["name"] for run in runs if run["error_message"] is None or None in run]:
                raise SteadyrankError(f"{path}: the row of {cut[0]} does not have the fields of the header.")
            files.append(Document(path, runs))
    return files


def _measured(runs: list[Run]) -> Iterator[tuple[str, Run]]:
    """Each repetition under its benchmark's name, or their mean where only aggregates were reported."""
    names = {str(run["name"]): run for run in runs}
    stems = (name.removesuffix("_stddev") for name in names if name.endswith("_stddev"))
    means = {stem: names[f"{stem}_mean"] for stem in stems if f"{stem}_mean" in names}
    for run in runs:
        name = str(run["name"])
        stem, _, statistic = name.rpartition("_")
        if "run_type" in run:
            aggregate = run["run_type"] == "aggregate"
        else:
            # CSV does not mark its aggregates, but those of one benchmark share their count of iterations.
            fitted = statistic in ("BigO", "RMS") and not run.get("iterations")
            aggregate = fitted or (stem in means and run.get("iterations") == means[stem].get("iterations"))
        if not aggregate:
            yield name, run
        elif statistic == "mean" and stem not in names:
            yield stem, run
