"""The built-in cards, found by the names people use, and inside what tools put around a name.

Those wrappers are listed, and anything else is taken to change the meaning: ``neg_rmse``, ``auc_err``, ``batch ARI``.
"""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from steadyrank.base import SteadyrankError, counted, listed, spell
from steadyrank.cards.card import HIGHER, LOWER, Card
from steadyrank.cards.units import UNIT_IN_NAME

_INNER_SEPARATOR = re.compile(r"(?<=\w)[\s_\-./:]+(?=\w)")
_ARROW = re.compile(r"\s*[(\[]?([↑↓])[)\]]?")
_CUTOFF = re.compile(r"(?:@|at)(?:k|[\d.]+)$")
_SEPARATOR = r"[\s_./:-]+"
_HELD_OUT = "test|val|valid|validation|eval"
_FILTERS = "none|strict-match|flexible-extract|get-answer|custom-extract|remove_whitespace|create_test"
_WRAPPER = re.compile(
    rf"^(?:metrics?|classif|regr|dev|{_HELD_OUT}){_SEPARATOR}"
    rf"|{_SEPARATOR}(?:{_HELD_OUT})$|\s*\((?:{_HELD_OUT})\)$"
    rf"|,(?:{_FILTERS})$|\[(?:0\.\d+|mean|median)\]$"
)
_TIME_OR_SIZE = re.compile(r"(.*(?:time|memory|latency))[\s_](?:[mnu]?s|secs?|seconds|[kmg]i?b)")
# An error rate of a transcript means the same whatever corpus is named before it. Few other metrics do.
_OF_A_CORPUS = re.compile(rf"([^\W\d_][\w\s.-]*?){_SEPARATOR}(wer|cer)(?:\s*\(%\))?")
_NO_CORPUS = re.compile(
    r"neg\w*|minus|inv\w*|one|1|100|[δd]|delta|diff\w*|change|rel|relative|gain|improv\w*|reduc\w*|drop|skill"
    r"|std\w*|sd|sem?|var|variance|err|ci\d*|low(?:er)?|high|upper|rank|n|num|count|train\w*|norm\w*|scaled|score"
    r"|avg|average|mean|median|total|overall"
)


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """A metric's name without its case, its separators, an arrow and a unit in brackets.

    Parameters
    ----------
    name
        The name as a table has it.

    Examples
    --------
    >>> name_key("Log-Loss (nats)")
    'logloss'
    """
    plain = _ARROW.sub("", unicodedata.normalize("NFKC", name)).strip().casefold()
    return _INNER_SEPARATOR.sub("", UNIT_IN_NAME.sub("", plain).rstrip("."))


def matches(name: str, metric: str) -> bool:
    """Whether a name spells this metric; ``ndcg@k`` spells it at every cutoff."""
    return name_key(name) in (name_key(metric), _CUTOFF.sub("@k", name_key(metric)))


def arrow_of(metric: str) -> str | None:
    """The direction that an arrow in the name states."""
    return {"↑": HIGHER, "↓": LOWER}.get("".join(_ARROW.findall(metric)))


@cache
def _file(name: str) -> dict[str, Any]:
    with (Path(__file__).parent / name).open("rb") as file:
        return tomllib.load(file)


@cache
def _cards() -> dict[str, Card]:
    entries = {**_file("builtin.toml"), **_file("of_tools.toml")["cards"]}
    return {id: Card.from_dict({**entry, "id": id, "origin": "built-in"}) for id, entry in entries.items()}


@cache
def _cards_by_key(of_tools: bool) -> dict[str, Card]:
    cards = [card for id, card in _cards().items() if of_tools or id in _file("builtin.toml")]
    more = _file("of_tools.toml")["names"] if of_tools else {}
    return {name_key(name): card for card in cards for name in (card.id, *card.aliases, *more.get(card.id, ()))}


def _look_up(name: str, of_tools: bool) -> Card | None:
    key, cards = name_key(name), _cards_by_key(of_tools)
    return cards.get(key) or cards.get(_CUTOFF.sub("@k", key))


def builtin_cards() -> list[Card]:
    """Every built-in card.

    Examples
    --------
    >>> "ari" in [card.id for card in builtin_cards()]
    True
    """
    return list(_cards().values())


@lru_cache(maxsize=4096)
def card_for(name: str) -> Card | None:
    """The built-in card that has this name, if any, also inside a wrapper such as ``eval/`` or ``,none``.

    Parameters
    ----------
    name
        A metric's name, in any case and with any separators.

    Examples
    --------
    >>> card_for("Runtime (s)").cost, card_for("neg_rmse")
    (True, None)
    >>> card_for("eval_metrics/MASE[0.5]").id
    'mase'
    """
    return next(filter(None, (_look_up(inner, of_tools=True) for inner in (name, *unwrapped(name)))), None)


def own_card(name: str) -> Card | None:
    """The card that has this very name in every field, with no wrapper around it."""
    return _look_up(name, of_tools=False)


def is_homonym(name: str) -> bool:
    """Whether a name that has a card is also in use for something whose direction is the opposite."""
    return any(name_key(inner) in _file("of_tools.toml")["homonyms"] for inner in (name, *unwrapped(name)))


def unknown_directions(metrics: list[str]) -> SteadyrankError:
    """The error for metrics that have neither a card nor a polarity."""
    higher, lower = (spell(polarity={"NAME": way}) for way in (HIGHER, LOWER))
    return SteadyrankError(
        f"The direction of {counted(len(metrics), 'metric')} is unknown: {listed(metrics, 40)}.\n"
        f"State {higher} where more is better and {lower} where less is, or give cards with {spell(cards=...)}."
    )


def cards_for(metrics: Iterable[str]) -> list[Card]:
    """The built-in card of each metric; an error lists those that have none.

    Parameters
    ----------
    metrics
        The metrics' names.

    Examples
    --------
    >>> [card.baseline for card in cards_for(["ari", "auroc"])]
    [0.0, 0.5]
    """
    found = [(name, card_for(name)) for name in ([metrics] if isinstance(metrics, str) else metrics)]
    if unknown := [name for name, card in found if card is None]:
        raise unknown_directions(unknown)
    return [card for _, card in found if card]


def polarities_for(metrics: Iterable[str]) -> list[str]:
    """The direction of each metric, from its built-in card.

    Parameters
    ----------
    metrics
        The metrics' names. One with no built-in card is an error.

    Examples
    --------
    >>> polarities_for(["ari", "runtime"])
    ['higher_is_better', 'lower_is_better']
    """
    return [card.polarity for card in cards_for(metrics)]


def unwrapped(name: str) -> Iterator[str]:
    """The name after each of its wrappers has come off, from the outside in.

    Examples
    --------
    >>> list(unwrapped("metrics.acc_test"))
    ['acc_test', 'acc']
    """
    inner = name.strip().casefold()
    while found := _WRAPPER.search(inner):
        inner = inner[: found.start()] + inner[found.end() :]
        yield inner
    if found := _TIME_OR_SIZE.fullmatch(inner):
        yield found[1]
    elif (found := _OF_A_CORPUS.fullmatch(inner)) and _is_corpus(found[1]):
        yield found[2]


def _is_corpus(name: str) -> bool:
    return not any(map(_NO_CORPUS.fullmatch, re.split(_SEPARATOR, name)))
