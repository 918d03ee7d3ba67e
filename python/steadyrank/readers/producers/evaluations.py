"""What the tools that evaluate language models share: a score for each task, and often one for each question."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import polars as pl

from steadyrank.base import Note, SteadyrankError, spell
from steadyrank.cards import card_for
from steadyrank.readers.options import Options
from steadyrank.readers.producers.definitions import DEFINITION, with_definitions
from steadyrank.readers.producers.output import Produced, is_number, notes_of

_ITEM = {"item": pl.String, "value": pl.Float64, **dict.fromkeys(("hash", "item_cluster", "status"), pl.String)}
_CELL = ("method", "dataset", "metric")
_ROLES = (*_CELL, "value", "sd", "n", "polarity", "group", "item", "item_cluster", "replicate", "status")


class Item(NamedTuple):
    """All that is kept of one answer to one question."""

    id: str
    value: float | None
    hash: str | None = None
    cluster: str | None = None
    status: str | None = None


class Result(NamedTuple):
    """One run's score on one task as the tool reports it, with the `sd` of its `n` questions."""

    method: str
    dataset: str
    metric: str
    polarity: str | None
    value: float | None
    sd: float | None = None
    n: float | None = None
    items: pl.DataFrame | None = None
    group: str | None = None
    definition: Mapping[str, str | None] = {}


def items_of(items: list[Item]) -> pl.DataFrame | None:
    """The answers as a small table, unless there are none."""
    rows = pl.DataFrame(items, _ITEM, orient="row", strict=False).fill_nan(None)
    return rows.with_columns(hash=pl.when(pl.col("hash") != "").then(pl.col("hash").hash())) if items else None


def spread(error: Any, n: Any, scale: float = 1) -> float | None:
    """The standard deviation behind a standard error, if both are recorded."""
    return error * math.sqrt(n) / scale if is_number(error) and is_number(n) and n > 0 else None


def told_apart(runs: list[tuple[str, dict[str, str], list[str]]]) -> list[str]:
    """The method of each run, from its model's name, its settings and its datasets.

    Runs of one model that meet on a dataset with different settings are different methods, named with those settings.
    """
    met: dict[tuple[str, str], list[dict[str, str]]] = defaultdict(list)
    for name, settings, datasets in runs:
        for dataset in datasets:
            met[name, dataset].append(settings)
    differing: set[tuple[str, str]] = set()
    for (name, _), ways in met.items():
        differing |= {(name, key) for key in set().union(*ways) if len({way.get(key) for way in ways}) > 1}
    details = [", ".join(f"{x}={own[x]}" for x in sorted(own) if (name, x) in differing) for name, own, _ in runs]
    return [f"{name} ({detail})" if detail else name for (name, *_), detail in zip(runs, details, strict=True)]


def produced(title: str, results: list[Result], options: Options, notes: Iterable[Note | str]) -> Produced:
    """A dataset for each task, with its questions as items wherever every run's score is the mean of them."""
    if not results:
        raise SteadyrankError(f"These {title} hold no scores.")
    results, others = (results, []) if options.metrics else _first_metrics(results, options.ignore)
    results, unused = _itemized_alike(results)
    results, partial = _comparable(results)
    rows = pl.concat([_rows(result).with_columns(run=at) for at, result in enumerate(results)], how="diagonal")
    fields = list(dict.fromkeys(field for result in results for field in result.definition))
    rows = _as_fractions(with_definitions(rows, fields, {x: x for x in _CELL}, options, of_methods=True))
    rows = _matched(rows, options) if "item" in rows else rows
    rows = rows.select(column.name for column in rows if column.count() or column.name == "value")
    said = {
        f"Each task is scored by its first metric. {spell(metrics=...)} chooses others: {{names}}.": others,
        "Runs on another number of questions than most are not compared. They are of {names}.": partial,
        "Read without their questions, which some run lacks or does not average for its score: {names}.": unused,
    }
    columns = {role: role for role in _ROLES} | {"annotation": DEFINITION}
    return Produced(title, {"columns": columns}, rows, (*notes, *notes_of(said)), unused=".*")


def _first_metrics(results: list[Result], ignored: list[str]) -> tuple[list[Result], list[str]]:
    """The costs and each task's first metric among those that most runs have, and the metrics that go.

    Metrics count equally in a ranking, so a task that reports eight would otherwise outweigh all that report one.
    """
    # What the caller ignores stays for now, or the name would seem to match nothing.
    spared = {x.metric for x in results if x.metric in ignored or ((card := card_for(x.metric)) and card.cost)}
    runs: dict[str, Counter[str]] = defaultdict(Counter)
    for result in results:
        runs[result.dataset][result.metric] += result.metric not in spared
    kept = {(dataset, metric) for dataset, counts in runs.items() for metric in (*spared, counts.most_common(1)[0][0])}
    others = [x.metric for x in results if (x.dataset, x.metric) not in kept]
    return [x for x in results if (x.dataset, x.metric) in kept], others


def _itemized_alike(results: list[Result]) -> tuple[list[Result], list[str]]:
    """The results without their items where any run's score is not the mean of its own, and those tasks."""
    summarized = {(x.dataset, x.metric) for x in results if not _is_mean(x)}
    unused = [x.dataset for x in results if x.items is not None and (x.dataset, x.metric) in summarized]
    return [x._replace(items=None) if (x.dataset, x.metric) in summarized else x for x in results], unused


def _is_mean(result: Result) -> bool:
    """Whether the answers give the tool's own figure, as those behind BLEU or in a file cut short do not."""
    if result.items is None or result.value is None:
        return result.items is not None
    mean = result.items.group_by("item").agg(pl.col("value").mean())["value"].mean()
    # A record may hold a figure that is rounded to three decimals.
    return isinstance(mean, float) and math.isclose(mean, result.value, rel_tol=1e-6, abs_tol=5e-4)


def _comparable(results: list[Result]) -> tuple[list[Result], list[str]]:
    """Without the runs on a part of a task, unless their questions say which part; and whose they are."""
    sizes: dict[tuple[str, ...], dict[float, set[str]]] = defaultdict(lambda: defaultdict(set))
    for x in results:
        if x.n and x.items is None:
            sizes[x.dataset, x.metric, str(x.definition)][x.n].add(x.method)
    kept, partial = [], []
    for x in results:
        methods = sizes[x.dataset, x.metric, str(x.definition)]
        usual = max(methods, key=lambda n: (len(methods[n]), n), default=None)
        if not (x.n and usual) or x.n == usual:
            kept.append(x)
        else:
            partial.append(x.method)
            kept += [] if x.method in methods[usual] else [x._replace(value=None, sd=None)]
    return kept, partial


def _rows(result: Result) -> pl.DataFrame:
    summary = {"value": result.value, "sd": result.sd, "n": None if result.sd is None else result.n}
    rows = pl.DataFrame([summary], dict.fromkeys(summary, pl.Float64)) if result.items is None else result.items
    labels = {name: getattr(result, name) for name in (*_CELL, "polarity", "group")} | dict(result.definition)
    return rows.with_columns(pl.lit(text, pl.String).alias(name) for name, text in labels.items())


def _as_fractions(rows: pl.DataFrame) -> pl.DataFrame:
    """One scale for a metric that some tasks give in percent and others not, as SQuAD and DROP do with F1."""
    shares = [name for name in rows["metric"].unique() if (card := card_for(name)) and card.percent]
    in_percent = (pl.col("value").abs().max() > 1).over("dataset", "metric") & pl.col("metric").is_in(shares)
    rows = rows.with_columns(percent=in_percent)
    mixed = pl.col("percent") & (~pl.col("percent")).any().over("metric")
    return rows.with_columns(pl.col("^(value|sd)$") / pl.when(mixed).then(100).otherwise(1)).drop("percent")


def _matched(rows: pl.DataFrame, options: Options) -> pl.DataFrame:
    """The rows with one id for each question, and further answers to it numbered as replicates."""
    method, dataset = ([x for x in options.columns.get(role, ()) if x in rows] or [role] for role in _CELL[:2])
    hashed = rows.select(*dataset, "item", "hash", "method").drop_nulls("hash")
    known = hashed.filter(~pl.any_horizontal(pl.col(dataset[0], "method").is_in(options.ignore)))
    known = known.unique([*dataset, "item", "hash"], maintain_order=True, keep="first")
    if len(clashes := known.filter(pl.len().over(*dataset, "item") > 1).sort(*dataset, "item", maintain_order=True)):
        first, second = clashes.head(2).rows(named=True)
        raise SteadyrankError(
            f"Question {first['item']} of {first[dataset[0]]} has one hash for {first['method']} and another for "
            f"{second['method']}, so they were not asked the same.",
            f"Evaluate all on one version of the task, or leave one out with {spell(ignore=[second['method']])}.",
        )
    if known.n_unique([*dataset, "hash"]) < len(known):
        # A test may ask the same twice, and those stay two questions.
        rows = rows.with_columns(copy=pl.col("item").rank("dense").over("run", "hash"))
        least = pl.when(pl.col("hash").is_not_null()).then(pl.col("item").min().over(*dataset, "hash", "copy"))
        rows = rows.with_columns(item=least.otherwise("item")).drop("copy")
    again = pl.int_range(1, pl.len() + 1).over(*method, *dataset, "metric", "item")
    numbered = rows.with_columns(replicate=pl.when(pl.col("item").is_not_null()).then(again))
    return numbered if (numbered["replicate"] > 1).any() else rows
