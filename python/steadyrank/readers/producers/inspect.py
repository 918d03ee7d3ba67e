"""The logs of Inspect, as ``.eval`` archives or as JSON. Their transcripts are never held in memory."""

import copy
import io
import json
import math
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from steadyrank.base import SteadyrankError, counted
from steadyrank.readers.formats.blocks import LONGEST_DOCUMENT
from steadyrank.readers.producers.definitions import settings_of, shown
from steadyrank.readers.producers.evaluations import Item, Result, items_of, produced, spread, told_apart
from steadyrank.readers.producers.output import Output, Produced, field, is_number, notes_of
from steadyrank.readers.sources import opened, reporting, start_of

_BLOCK = 1 << 22
_TOKEN = re.compile(r"[^\s,:]")
_decode = json.JSONDecoder().raw_decode
_START = re.compile(rb'\s*\{.*?"eval"\s*:\s*\{', re.DOTALL)
_ZSTANDARD = 93
# As Inspect's value_to_float, under which any other text counts as 0.
_GRADES = {"C": 1.0, "P": 0.5, "yes": 1.0, "true": 1.0}
# These change how a model is called, and not what it is.
_PLUMBING = ("max_connections", "max_retries", "timeout", "attempt_timeout", "cache", "cache_prompt", "batch", "seed")


class JsonStream:
    """Each method takes what comes next."""

    def __init__(self, file: IO[str]) -> None:
        self._file, self._text, self._at = file, "", 0

    def _read_more(self) -> None:
        rest = self._text[self._at :]
        if len(rest) > LONGEST_DOCUMENT or not (more := self._file.read(max(_BLOCK, len(rest)))):
            raise EOFError("it is cut short, or is not valid JSON.")
        self._text, self._at = rest + more, 0

    def _next(self) -> str:
        while not (found := _TOKEN.search(self._text, self._at)):
            self._read_more()
        self._at = found.start()
        return found[0]

    def value(self) -> Any:
        # A number that ends with the block may go on in the next.
        while self._next() in "-0123456789" and not re.compile(r"[,\]}]").search(self._text, self._at):
            self._read_more()
        while True:
            try:
                value, self._at = _decode(self._text, self._at)
                return value
            except json.JSONDecodeError:
                self._read_more()

    def parts(self) -> Iterator[Any]:
        """The elements of an array; or the keys of an object, after each of which the caller takes its value."""
        if self._next() not in "[{":
            self.value()
            return
        self._at += 1
        while self._next() not in "]}":
            yield self.value()
        self._at += 1


class _Sample(NamedTuple):
    values: dict[tuple[str, str], float | None]  # By scorer and score, as one scorer may give several.
    status: str | None
    clusters: dict[str, str]
    cost: float | None


class _Log(NamedTuple):
    path: Path
    model: str
    task: str
    header: dict[str, Any]
    samples: dict[tuple[int, str], _Sample]  # By epoch and id.


def read(output: Output) -> Produced | None:
    """A method for each model, a dataset for each task, an item for each sample and a replicate for each epoch."""
    if not (logs := [log for path, source in output.files() if (log := _opened(path, source, output))]):
        return None
    # A retry has the id of the task that it repeats, and holds the samples that had been finished.
    attempts = sorted(logs, key=lambda x: (x.header.get("status") == "success", str(x.header["eval"].get("created"))))
    last = list({(x.header["eval"].get("task_id") or x.path, x.model, x.task): x for x in attempts}.values())
    runs = list(zip(told_apart([(x.model, _settings(x.header), [x.task]) for x in last]), last, strict=True))
    errors = [method for method, log in runs for sample in log.samples.values() if sample.status]
    unfinished = [method for method, log in runs if log.header.get("status") != "success"]
    failed = f"{counted(len(errors), 'sample')} of {{names}} ended in an error: failed here, and left out by Inspect."
    notes = notes_of({failed: errors, "Some logs did not finish, and are read as far as they go: {names}.": unfinished})
    notes += output.unread(logs, "logs.json", "listing.json", "eval-set.json")
    results = [result for method, log in runs for result in _results(method, log, output.options.metrics)]
    return produced("Inspect logs", results, output.options, notes)


def _settings(header: Mapping[str, Any]) -> dict[str, str]:
    spec, plan = header["eval"], header.get("plan") or {}
    solver = {"solver": [field(step, "solver") for step in plan.get("steps") or ()], "args": spec.get("solver_args")}
    given = [spec.get("model_args"), spec.get("model_generate_config"), plan.get("config"), solver]
    return {key: value for part in given for key, value in settings_of(part).items() if key not in _PLUMBING}


def _opened(path: Path, source: Path | bytes, output: Output) -> _Log | None:
    with reporting(str(path), output.options):
        if path.suffix == ".eval":
            with zipfile.ZipFile(path) as archive:
                if log := _log(path, _archived(archive)):
                    return log
            raise SteadyrankError(f"{path} has no header, and so is not a log of Inspect.")
        if path.suffix == ".jsonl" or not _START.match(start_of(source, 2000)):
            return None
        with opened(source, output.options) as file:
            stream = JsonStream(file)
            return _log(path, ((key, stream.parts() if key == "samples" else stream.value()) for key in stream.parts()))


def _log(path: Path, entries: Iterator[tuple[str, Any]]) -> _Log | None:
    header: dict[str, Any] = {}
    samples: dict[tuple[int, str], _Sample] = {}
    for key, content in entries:
        if key == "samples":
            clusters = set(filter(None, map(_cluster, field(header, "results", "scores") or ())))
            samples |= {(field(x, "epoch") or 1, str(field(x, "id"))): _sample(x, clusters) for x in content}
        elif key != "reductions" or any(map(_reducer, field(header, "results", "scores") or ())):
            header[key] = content
    model, task = (field(header, "eval", key) for key in ("model", "task"))
    return _Log(path, str(model), str(task), header, samples) if model and task and "status" in header else None


def _sample(record: Any, clusters: set[str]) -> _Sample:
    values = {key: x for name, score in (field(record, "scores") or {}).items() for key, x in _values(name, score)}
    error = field(record, "error")
    status = "failed" if error and not values and "CancelledError" not in str(error) else None
    labels = {name: shown(label) for name in clusters if (label := field(record, "metadata", name)) is not None}
    costs = [field(usage, "total_cost") for usage in (field(record, "model_usage") or {}).values()]
    return _Sample(values, status, labels, sum(costs) if costs and None not in costs else None)


def _archived(archive: zipfile.ZipFile) -> Iterator[tuple[str, Any]]:
    """The entries that the log would have as JSON. One that is still being written has only its journal."""
    names = list(dict.fromkeys(archive.namelist()))
    if (header := "header.json" if "header.json" in names else "_journal/start.json") in names:
        yield from {"status": "started", **_member(archive, header).value()}.items()
    if "reductions.json" in names:
        yield "reductions", _member(archive, "reductions.json").value()
    journal = [name for name in names if name.startswith("_journal/summaries/")]
    for name in ["summaries.json"] if "summaries.json" in names else journal:
        yield "samples", _member(archive, name).parts()


def _member(archive: zipfile.ZipFile, name: str) -> JsonStream:
    import pyarrow as pa

    info: Any = copy.copy(archive.getinfo(name))
    if info.compress_type != _ZSTANDARD:
        return JsonStream(io.TextIOWrapper(archive.open(info), "utf-8"))
    # zipfile knows Zstandard only from Python 3.14, so it is asked for the bytes as they are stored.
    info.compress_type, info.file_size, info.CRC = zipfile.ZIP_STORED, info.compress_size, None
    return JsonStream(io.TextIOWrapper(pa.CompressedInputStream(archive.open(info), "zstd"), "utf-8"))


def _values(scorer: str, score: Any) -> Iterator[tuple[tuple[str, str], float | None]]:
    value = field(score, "value")
    for name, grade in value.items() if isinstance(value, Mapping) else [(scorer, value)]:
        number = _GRADES.get(grade, _GRADES.get(grade.lower(), 0.0)) if isinstance(grade, str) else None
        with suppress(TypeError, ValueError):
            number = float(grade)
        yield (scorer, name), number


def _cluster(score: Any) -> Any:
    return field(score, "metrics", "stderr", "params", "cluster")


def _reducer(score: Any) -> Any:
    """What makes one value of a sample's epochs, unless it is their mean."""
    return None if field(score, "reducer") == "mean" else field(score, "reducer")


def _scores(log: _Log) -> dict[Any, Any]:
    """What the log reports of each score under its first reducer, the headline before the others."""
    headline = field(log.header, "results", "headline") or {}
    reported: dict[Any, Any] = {}
    for score in field(log.header, "results", "scores") or ():
        reported.setdefault((field(score, "scorer") or field(score, "name"), field(score, "name")), score)
    first = headline.get("scorer"), headline.get("score")
    reported = {first: reported[first]} | reported if first in reported else reported
    # A log in which every sample failed has only the names of its scorers.
    planned: dict[Any, Any] = {(field(x, "name"),) * 2: {} for x in field(log.header, "eval", "scorers") or ()}
    return reported or {key: {} for sample in log.samples.values() for key in sample.values} or planned


def _results(method: str, log: _Log, wanted: list[str]) -> Iterator[Result]:
    """Each score by its first metric, and then the cost."""
    spec, reported = log.header["eval"], _scores(log)
    main = next(iter(reported), (None, None))
    reducer = _reducer(reported.get(main))
    about = {
        "scorer": main[0],
        "version": spec.get("task_version"),
        "reducer": reducer and [reducer, field(spec, "config", "epochs")],
    }
    definition = settings_of(about) | settings_of(spec.get("task_args"), "task_")
    for key in reported:
        metrics, items = field(reported[key], "metrics") or {}, _items(log, key, reported[key])
        first = (key == main and field(log.header, "results", "headline", "metric")) or next(iter(metrics), "accuracy")
        # Scorers of many names give an accuracy, which is one metric over all the tasks.
        name = first if key == main and first != "mean" and key[1] not in wanted else key[1]
        value, error = (field(metrics, metric, "value") for metric in (first, "stderr"))
        value = value if is_number(value) and not math.isnan(value) else None
        n = len(field(spec, "dataset", "sample_ids") or {x.id for x in items})
        sd = spread(error, n)
        yield Result(method, log.task, name, None, value, sd, n, items_of(items), None, definition)
    if costs := [Item(id, sample.cost) for (_, id), sample in log.samples.items() if sample.cost is not None]:
        yield Result(method, log.task, "cost_usd", None, None, items=items_of(costs), definition=definition)


def _items(log: _Log, key: tuple[str, str], score: Any) -> list[Item]:
    cluster, samples = _cluster(score), sorted(log.samples.items(), key=lambda pair: pair[0])
    items = [Item(id, x.values.get(key), None, x.clusters.get(cluster), x.status) for (_, id), x in samples]
    if not (reducer := _reducer(score)):
        return items
    own = [x for x in log.header.get("reductions") or () if (x.get("scorer"), x.get("reducer")) == (key[0], reducer)]
    values = {str(x["sample_id"]): dict(_values(key[0], x)).get(key) for part in own for x in part["samples"]}
    last = {item.id: item for item in items}
    return [x._replace(value=values[id], status=None) if id in values else x for id, x in last.items()]
