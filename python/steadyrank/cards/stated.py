"""What the user states about the metrics, laid over the built-in cards."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from os import PathLike
from typing import Any, TypeAlias

from steadyrank.base import Note, SteadyrankError, counted, listed
from steadyrank.base.yaml_files import read_yaml
from steadyrank.cards.card import Card, parse_polarity
from steadyrank.cards.registry import arrow_of, card_for, is_homonym, matches, own_card, unknown_directions, unwrapped
from steadyrank.cards.units import one_unit, unit_in_name

_DIGITS = re.compile(r"\d+")
Polarity: TypeAlias = str | Sequence[str] | Mapping[str, str] | None
CardSource: TypeAlias = "str | PathLike[str] | Card | PerMetric | Mapping[str, Any] | Sequence[CardSource] | None"
_Layers: TypeAlias = Iterator[tuple[str, Card | dict[str, Any]]]
LOG_COST = "log_cost"
"""As one metric's normalization: log_min_max, and the metric is a cost."""
_COST: dict[str, Any] = {"normalization": "log_min_max", "cost": True}


@dataclass(frozen=True)
class PerMetric:
    """One field of the cards for several metrics: a mapping by name, or a sequence in the metrics' order."""

    field: str
    values: Any


def by_metric(given: Any, metrics: Sequence[str], ordered: bool, what: str) -> dict[str, Any]:
    """A mapping, or a sequence with one entry for each metric, as a mapping."""
    if hasattr(given, "items") and list(given.keys()) == list(range(len(metrics))) and "0" not in metrics:
        given = [value for _, value in given.items()]
    if hasattr(given, "items"):
        return {str(name): value for name, value in given.items()}
    if isinstance(given, str) or not hasattr(given, "__len__") or isinstance(given, set | frozenset):
        raise SteadyrankError(f"Give {what} as a mapping from metrics, or as a sequence; not {given!r}.")
    if len(given) != len(metrics):
        raise SteadyrankError(
            f"Got {counted(len(given), 'entry', 'entries')} for {what}, but there are "
            f"{counted(len(metrics), 'metric')}: {listed(metrics)}."
        )
    if not ordered and len(metrics) > 1:
        raise SteadyrankError(f"The metrics of a long table have no order, so give {what} by name: {listed(metrics)}.")
    return dict(zip(metrics, given, strict=True))


def named(name: str, metrics: Sequence[str]) -> list[str]:
    """The metrics that `name` stands for: itself, else those spelled alike, sharing its card, or wrapping it."""
    if name in metrics:
        return [name]
    if alike := [metric for metric in metrics if matches(name, metric)]:
        return alike
    card = own_card(name)
    # Names with numbers in them, such as top1 and top5, share a card and are not one metric.
    digits = _DIGITS.findall(name)
    sharing = [m for m in metrics if card and own_card(m) is card and (name == card.id or _DIGITS.findall(m) == digits)]
    return sharing or [m for m in metrics if _wraps(m, name)]


def _wraps(metric: str, name: str) -> bool:
    card = card_for(metric)
    return any(matches(name, inner) for inner in unwrapped(metric)) or (card is not None and card.id == name)


def resolve(
    metrics: Sequence[str],
    polarity: Polarity = None,
    cards: CardSource = None,
    *,
    ordered: bool = False,
    held: Sequence[Card] | None = None,
    recorded: Mapping[str, str] | None = None,
) -> tuple[tuple[Card, ...], set[str], list[Note]]:
    """The card of each metric, the metrics whose direction was stated, and notes.

    From weakest to strongest: the built-in cards (or those `held` already), an arrow in the name, the
    directions `recorded` in the table, `cards`, and `polarity`.
    """
    base = dict(zip(metrics, held or map(card_for, metrics), strict=True))
    layers = {metric: _from_table(metric, recorded or {}, arrows=not held) for metric in metrics}
    stated = [cards] if isinstance(polarity, str) else [cards, PerMetric("polarity", polarity)]
    notes: list[Note] = []
    # A unit belongs to the values, so it outlasts a card that is set aside or replaced.
    units = {metric: [card.unit] if card else [] for metric, card in base.items()}
    for metric, layer in _layers(stated, metrics, ordered, notes):
        units[metric].append(_unit(layer))
        layers[metric].append(_without_unit(layer))
    default = polarity if isinstance(polarity, str) else None
    if not held:
        base = {metric: _giving_way(metric, card, layers[metric], default) for metric, card in base.items()}
    found = {metric: _combine(metric, base[metric], layers[metric], default, notes) for metric in metrics}
    if unknown := [metric for metric, card in found.items() if card is None]:
        raise unknown_directions(unknown)
    resolved = {metric: replace(card, unit=one_unit(metric, units[metric])) for metric, card in found.items() if card}
    sure = {metric for metric in metrics if _states_direction(layers[metric])}
    return tuple(resolved.values()), sure, [*notes, *_overruled(default, resolved)]


def _from_table(metric: str, recorded: Mapping[str, str], arrows: bool) -> list[Card | dict[str, Any]]:
    """The direction that the table gives, in a column or as an arrow in the name."""
    word = recorded.get(metric, arrow_of(metric) if arrows else None)
    return [{"polarity": word}] if word else []


def _states_direction(layers: list[Card | dict[str, Any]]) -> bool:
    return any(isinstance(layer, Card) or "polarity" in layer for layer in layers)


def _overruled(default: str | None, cards: Mapping[str, Card]) -> Iterator[Note]:
    """A note on the cards that hold against the one direction given for all metrics."""
    if default:
        way = parse_polarity(default, "The metrics")
        if others := tuple(metric for metric, card in cards.items() if card.polarity != way):
            words = f"{way} applies to metrics with no card; the cards of {{names}} say otherwise and hold."
            yield Note("card", words, others)


def _unit(layer: Card | dict[str, Any]) -> str | None:
    return layer.unit if isinstance(layer, Card) else str(layer.get("unit", ""))


def _without_unit(layer: Card | dict[str, Any]) -> Card | dict[str, Any]:
    return layer if isinstance(layer, Card) else {field: value for field, value in layer.items() if field != "unit"}


def _giving_way(
    metric: str, card: Card | None, layers: list[Card | dict[str, Any]], default: str | None
) -> Card | None:
    """What is left of a card that only a wrapper or one tool's usage points to, once a direction is stated."""
    if card is None or own_card(metric):
        return card
    stated = [x for x in layers if isinstance(x, Card) or "polarity" in x or "target" in x]
    # One word for all the metrics does not turn eval/rmse round, any more than it does rmse.
    holds = default is None or (parse_polarity(default, metric) != card.polarity and not is_homonym(metric))
    if holds and not stated:
        return card
    if card.cost and all(isinstance(x, dict) and set(x) == {"polarity"} for x in stated):
        return Card(metric, card.polarity, normalization="min_max", pooling="scaled", cost=True, origin="polarity")
    return None


def _combine(
    metric: str, base: Card | None, layers: list[Card | dict[str, Any]], default: str | None, notes: list[Note]
) -> Card | None:
    changes: dict[str, Any] = {}
    for layer in layers:
        if isinstance(layer, Card):
            base, changes = layer, {}
        else:
            changes |= layer
    if "target" in changes:
        changes.setdefault("polarity", "target_value")
    if base and "polarity" in changes:
        if (way := parse_polarity(changes["polarity"], metric)) == base.polarity:
            del changes["polarity"]
        else:
            if base.origin != "polarity":
                words = f"{{0}} is stated as {way}, so its card ({{1}}, {base.polarity}) is set aside."
                notes.append(Note("card", words, (metric, base.id)))
            base = None
    if base is None:
        if changes.setdefault("polarity", default) is None:
            return None
        origin = "user" if set(changes) - {"polarity", "group"} else "polarity"
        return Card.from_dict({"id": metric, "origin": origin, **changes})
    if not changes:
        return base
    kept = base.essentials()
    if "bounds" in changes and Card(metric, "higher", bounds=changes["bounds"]).bounds != base.bounds:
        # New bounds mean a new unit, in which the old baseline and noise floor say nothing.
        kept |= {"baseline": None, "noise_floor": None, "percent": False}
    if base.origin == "polarity" and set(changes) - {"group"}:
        kept["origin"] = "user"
    return Card.from_dict(kept | changes)


def _layers(source: CardSource, metrics: Sequence[str], ordered: bool, notes: list[Note]) -> _Layers:
    if source is None:
        return
    if isinstance(source, str | PathLike):
        yield from _layers(read_yaml(source), metrics, ordered, notes)
    elif isinstance(source, PerMetric):
        yield from _field_layers(source, metrics, ordered, notes)
    elif isinstance(source, Card):
        yield from _card_layers(source.id, source, metrics, notes)
    elif isinstance(source, Mapping) and isinstance(source.get("id"), str):
        yield from _card_layers(source["id"], source, metrics, notes)
    elif isinstance(source, Mapping) and list(source) in (["cards"], ["metrics"]):
        yield from _layers(next(iter(source.values())), metrics, ordered, notes)
    elif isinstance(source, Mapping):
        # Exact names last, so that they win over a looser match.
        for name in sorted(source, key=lambda name: name in metrics):
            yield from _card_layers(str(name), source[name], metrics, notes)
    elif isinstance(source, Sequence):
        for part in source:
            yield from _layers(part, metrics, ordered, notes)
    else:
        raise SteadyrankError(f"Cards are a YAML file, a mapping from metrics to fields, or a list; not {source!r}.")


def _card_layers(name: str, card: Any, metrics: Sequence[str], notes: list[Note]) -> _Layers:
    if not isinstance(card, Card | Mapping):
        raise SteadyrankError(f"The card of {name} must map fields to values, such as polarity; not {card!r}.")
    layer = card if isinstance(card, Card) else {key: value for key, value in card.items() if value is not None}
    aliases = layer.aliases if isinstance(layer, Card) else layer.get("aliases", ())
    spellings = [name, *([aliases] if isinstance(aliases, str) else map(str, aliases))]
    if isinstance(layer, Card) and name != layer.id:
        spellings = [name]
    found = dict.fromkeys(metric for spelling in spellings for metric in named(spelling, metrics))
    # A file of cards may serve many benchmarks, so a card for another metric is no fault; a near miss is.
    if not found and isinstance(layer, dict) and (near := [m for m in metrics if _misspelt(name, m)]):
        notes.append(Note("card", "The card of {0} matches no metric, and is not used for {1}.", (name, near[0])))
    for metric in found:
        # A card for runtime in seconds is no card for "Runtime (ms)".
        if isinstance(layer, dict) or name != metric:
            one_unit(metric, [unit_in_name(metric), _unit(layer)])
        yield metric, layer


def _misspelt(name: str, metric: str) -> bool:
    return SequenceMatcher(None, name.casefold(), metric.casefold()).ratio() > 0.8


def _field_layers(source: PerMetric, metrics: Sequence[str], ordered: bool, notes: list[Note]) -> _Layers:
    if source.values is None:
        return
    given = by_metric(source.values, metrics, ordered, source.field)
    if unknown := [name for name in given if not named(name, metrics)]:
        # One mapping of directions may serve a benchmark and its parts, so only a likely slip is refused.
        unstated = set(metrics).difference(*(named(name, metrics) for name in given))
        slip = len(unknown) == len(given) or any(_misspelt(name, m) for name in unknown for m in unstated)
        if slip or source.field != "polarity":
            raise SteadyrankError(
                f"A {source.field} is given for {listed(unknown)}, but the metrics are {listed(metrics, 40)}."
            )
        notes.append(Note("unmatched", "A polarity is given for {names}, but there is no such metric.", tuple(unknown)))
    for name in sorted(given, key=lambda name: name in metrics):
        value = given[name]
        if value is not None and not (isinstance(value, float) and math.isnan(value)):
            layer = dict(_COST) if source.field == "normalization" and value == LOG_COST else {source.field: value}
            yield from ((metric, layer) for metric in named(name, metrics))
