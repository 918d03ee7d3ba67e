"""The fourth step: the names of a long table held against one another. What is proved goes, and the rest is asked."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import filterfalse

import numpy as np
import polars as pl

from steadyrank.base import counted, spell
from steadyrank.base.arrays import Floats
from steadyrank.benchmark.labels import ROLES
from steadyrank.benchmark.tabular import recorded_polarities
from steadyrank.cards import HIGHER, LOWER, PerMetric, card_for, resolve
from steadyrank.cards.registry import arrow_of
from steadyrank.readers import vocabulary as names
from steadyrank.readers.lints import derived
from steadyrank.readers.lints.cube import Cube, Flag
from steadyrank.readers.options import Options
from steadyrank.readers.questions import NAME, Keywords, Question, sampled
from steadyrank.readers.roles.reading import Reading
from steadyrank.readers.vocabulary import AVERAGES, RUNS, SPREADS, among

_ONE = 1 + 1e-6
_RATES = ("wer", "cer", "mape", "smape")
"""Often in percent, although their cards cannot say so, as they may pass 1."""
_CONTRARY = "is named for a metric with another direction"
_WAYS: dict[str, Keywords] = {
    "more is better": {"polarity": {NAME: HIGHER}},
    "less is better": {"polarity": {NAME: LOWER}},
}


def lint(rows: pl.DataFrame, reading: Reading, options: Options) -> tuple[pl.DataFrame, list[str]]:
    """The rows that stay, and their metrics in the table's order.

    No lint is told what the caller keeps, so keeping a name never raises a new doubt.
    """
    cube, flags = Cube.of(rows, reading, options), _summary_runs(rows, reading, options)
    for found in _OF_ANY_TABLE if options.tool else _LINTS:
        for flag in list(found(cube)):
            cube = replace(cube, doubted=cube.doubted | {flag.name})
            if flag.name in options.keep or (_is_stated(flag, reading, options) and not flag.may_be_percent):
                continue
            if flag.hint and (not reading.is_matrix or all(map(reading.is_stated, reading.of(flag.role)))):
                reading.note("column", f"{{0}} {flag.words}, and is read as a {flag.role}.", flag.name)
            else:
                flags.append(flag)
                cube = cube.without(flag.role, flag.name) if flag.proved else cube
    for role, error in reading.nameless.items():
        if "" in cube.names[role]:
            raise error
    rows = _without_proved(rows, flags, reading)
    for name in set(cube.names["metric"]) - set(rows["metric"].unique()) if reading.left_out else ():
        cube = cube.without("metric", name)
    reading.questions += _questions([flag for flag in flags if flag.name and flag.name not in reading.left_out])
    reading.questions += directions(cube, "metric" in reading.across or not reading.of("metric"))
    return rows, cube.names["metric"]


def _is_stated(flag: Flag, reading: Reading, options: Options) -> bool:
    heads = any(label == flag.name and reading.is_stated(column) for column, label in reading.header.items())
    return (heads and flag.role in reading.across) or (flag.role == "metric" and options.states(flag.name))


def _without_proved(rows: pl.DataFrame, flags: list[Flag], reading: Reading) -> pl.DataFrame:
    for flag in [x for x in flags if x.proved]:
        rows, name = rows.filter(pl.col(flag.role).ne_missing(flag.name)), flag.name or "A row with no name"
        reading.left_out[name] = flag.reason
        reading.note("summaries", f"{{0}} {flag.words}, and is left out.", name, *flag.sources)
    return rows


def _summary_runs(rows: pl.DataFrame, reading: Reading, options: Options) -> list[Flag]:
    """Replicates, folds and items that are called mean or std: they take the methods' place in a cube of their own."""
    flags = []
    for role in [x for x in RUNS if rows.schema.get(x) in (pl.String, pl.Categorical)]:
        labels = pl.concat([rows[role].head(2000), rows[role].tail(2000)]).drop_nulls().unique()
        if suspects := [name for name in labels if among(name, f"{AVERAGES} {SPREADS} min max")]:
            runs = rows.drop_nulls(role).select("metric", "value", method=role, dataset=pl.concat_str(ROLES[:2]))
            proved = {x.name for x in derived.summaries(Cube.of(runs, reading, options), ("method",)) if x.proved}
            for name in [x for x in suspects if x not in options.keep]:
                reason = f"sums up other {role}s" if name in proved else "may be a summary of the others"
                flags.append(Flag(role, name, reason, name in proved))
    return flags


def _questions(flags: list[Flag]) -> list[Question]:
    questions = []
    for role in dict.fromkeys(flag.role for flag in flags):
        own = [flag for flag in flags if flag.role == role]
        choices: dict[str, Keywords] = {"it is": {"keep": [NAME]}, "something else": {"ignore": [NAME]}}
        if any(flag.may_be_percent for flag in own):
            choices["in percent"] = {"percent": [NAME]}
        subjects = {flag.name: next(x.reason for x in own if x.name == flag.name) for flag in own}
        questions.append(Question(f"Is each of these one of the {role}s?", choices, subjects, about=role))
    return questions


def _direction(cube: Cube) -> str | None:
    """That of a table's only metric, if it is known."""
    if card := card_for(cube.names["metric"][0]):
        return card.polarity
    return next((way for way in (LOWER, HIGHER) if way.split("_")[0] in str(cube.options.polarity)), None)


def misnamed_datasets(cube: Cube) -> Iterator[Flag]:
    """In a paper's table, only its place says that a name is a dataset's. Its words may say something else."""
    labels, one_metric = cube.names["dataset"], len(cube.names["metric"]) == 1
    if "dataset" in cube.reading.across or (cube.reading.is_matrix and one_metric and len(labels) <= 30):
        card, way = card_for(cube.names["metric"][0]), _direction(cube) if one_metric else None
        splits = "train training" + (" val valid validation dev" if "test" in map(names.plain, labels) else "")
        tests: dict[str, Callable[[str], object]] = {
            "is named like a size or a setting": lambda x: (len(x) > 2 or x == "lr") and names.like_setting(x),
            "is named like training or validation data": lambda x: names.among(x, splits),
            "is named like a cost": lambda x: not (card and card.cost) and names.like_cost(x),
            _CONTRARY: lambda x: way and _named_way(x) not in (None, way),
        }
        for reason, test in tests.items():
            found = list(filter(test, labels))
            yield from (Flag("dataset", x, reason, hint=reason != _CONTRARY) for x in found if found != labels)


def _named_way(name: str) -> str | None:
    """F1 is as often the first of some test functions."""
    return arrow_of(name) or (card.polarity if name != "F1" and (card := card_for(name)) else None)


def out_of_bounds(cube: Cube) -> Iterator[Flag]:
    """In a paper's table of one metric, a few names beyond the 1 or the 100 within which the rest stay."""
    card = card_for(cube.names["metric"][0])
    if not cube.reading.is_matrix or len(cube.names["metric"]) > 1:
        return
    for role in ("method", "dataset") if (card.bounds[1] is not None if card else _direction(cube) == HIGHER) else ():
        sizes = np.array([np.nan if np.isnan(x).all() else np.nanmedian(x) for x in np.abs(cube.along(role))])
        typical = np.nanquantile(sizes, 0.5, method="lower") if np.isfinite(sizes).any() else np.inf
        bound = 1.5 if typical <= _ONE else 100 if typical <= 100 else np.inf
        for at in np.flatnonzero(sizes > (bound if card else max(bound, 25 * typical))):
            reason = f"is near {sizes[at]:g}, where the others are near {typical:g}"
            yield Flag(role, cube.names[role][at], reason, may_be_percent=bound < 100 and sizes[at] <= 100)


def methods_in_percent(cube: Cube) -> Iterator[Flag]:
    """Methods whose every value is about a hundred times that of the others, which are fractions."""
    lows, highs = np.fmin.reduce(cube.values, axis=1).T, np.fmax.reduce(cube.values, axis=1).T
    for k, (metric, low, high) in enumerate(zip(cube.names["metric"], lows, highs, strict=True)):
        card, large, small = card_for(metric), (low > _ONE) & (high <= 100), (low >= -1) & (high <= _ONE)
        share = not card or card.percent or card.id in _RATES
        split = large.any() and small.any() and (large | small | np.isnan(low)).all()
        if not (share and split) or metric in cube.options.costs or names.like_cost(metric):
            continue
        odd, rest = cube.values[large, :, k], cube.values[small, :, k]
        apart = np.isfinite(cube.values[..., k]).sum() > 2 and _is_hundredfold(odd, rest)
        for at in np.flatnonzero(large) if apart or (card and card.percent and len(odd) <= len(rest)) else ():
            reason = f"has {metric} from {low[at]:g} to {high[at]:g}, where the others reach {high[small].max():g}"
            yield Flag("method", cube.names["method"][at], reason, may_be_percent=True)


def _is_hundredfold(large: Floats, small: Floats) -> bool:
    """Both are (methods, datasets). The last of many may just lie near zero, so there the ratio must also be steady."""
    ratios = np.nanmean(large, axis=1) / max(np.nanmean(small, axis=1).max(), 1e-12)
    each = large / np.maximum(np.fmax.reduce(small), 1e-12)
    steady = len(large) <= len(small) or ((each < 25) | (each > 400)).mean() < 1 / 3
    return bool(steady and ((ratios > 25) & (ratios < 400)).all())


def directions(cube: Cube, ordered: bool) -> Iterator[Question]:
    """Metrics whose direction nothing gives, whose card the value column contradicts, or that are no test scores."""
    metrics, options, reading = cube.names["metric"], cube.options, cube.reading
    blanket, unstated = isinstance(options.polarity, str), _unstated(cube, ordered)
    value = next(name for name in reading.values if name not in reading.beside)
    if not reading.across and names.mentions(value, "error err loss regret") and value not in metrics:
        rising = [name for name in unstated if (card := card_for(name)) and card.polarity == HIGHER]
        yield from _ask(cube, f"The values are in the column {value}, but more is normally better.", rising, _WAYS)
    if len(fitted := _fitted([x for x in unstated if not options.wants(x)], metrics, blanket)) < len(metrics):
        choices: dict[str, Keywords] = {"score it": {"keep": [NAME]}, "leave it out": {"ignore": [NAME]}}
        yield from _ask(cube, "Does what was measured on the training or validation data count?", fitted, choices)
    unknown = [] if blanket else list(filterfalse(card_for, unstated))
    if len(metrics) == 1:
        hint = f"Or name it, as in {spell(metrics='accuracy')}; or if each column is a metric, give each a direction."
        yield from _ask(
            cube, "The direction of the metric is unknown.", unknown, _WAYS, hint if names.is_value(metrics[0]) else ""
        )
    else:
        text = f"The direction of {counted(len(unknown), 'metric')} is unknown."
        hint = f"Or name the metrics with {spell(metrics=...)}, and the other numbers are left out."
        yield from _ask(cube, text, unknown, _WAYS | {"not a metric": {"ignore": [NAME]}}, hint)


def _unstated(cube: Cube, ordered: bool) -> list[str]:
    """The metrics whose direction neither the caller nor the table gives."""
    metrics, polarity, recorded = cube.names["metric"], cube.options.polarity, recorded_polarities(cube.rows)
    stated = [cube.options.cards, None if isinstance(polarity, str) else PerMetric("polarity", polarity)]
    cards, sure, _ = resolve(metrics, HIGHER, stated, ordered=ordered, recorded=recorded)
    return [name for name, card in zip(metrics, cards, strict=True) if name not in sure and card.target is None]


def _ask(cube: Cube, text: str, metrics: list[str], choices: dict[str, Keywords], hint: str = "") -> list[Question]:
    values = {name: cube.values[:20, :20, cube.names["metric"].index(name)] for name in metrics}
    shown = {name: sampled([f"{x:g}" for x in found[np.isfinite(found)][:5]]) for name, found in values.items()}
    reason = "is not measured on the test data" if "score it" in choices else "has no known direction"
    return [Question(text, choices, shown, hint, "metric", reason)] if metrics else []


def _fitted(unstated: list[str], metrics: list[str], blanket: bool) -> list[str]:
    """The metrics that would be scored, and were measured on the training data, or on validation beside test data."""
    scored = [x for x in unstated if (not card.cost if (card := card_for(x)) else blanket)]
    tested = any(names.mentions(name, "test") and card_for(name) for name in metrics)
    return [x for x in scored if names.mentions(x, "train training" + (" val valid validation dev" if tested else ""))]


_OF_ANY_TABLE = (derived.copies, methods_in_percent)
_LINTS = (
    *(misnamed_datasets, out_of_bounds, derived.copies, derived.totals, derived.summaries),
    *(derived.suites, derived.differences, methods_in_percent),
)
