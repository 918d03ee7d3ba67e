"""The words on a figure: names, units and sentences, measured, shortened and wrapped to fit."""

import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import takewhile

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from steadyrank.base import correlation
from steadyrank.cards.units import unit_of, without_unit
from steadyrank.pipeline.aggregation import AGGREGATIONS
from steadyrank.plot.theme import LABEL_SIZE, fonts
from steadyrank.ranking import Study

LONGEST_NAME = 44
GLYPH_WARNING = r"Glyph \d+ .*missing from|Matplotlib currently does not support"
NO_FONT = (
    "No installed font has all the letters of these names, so figures show boxes for some. "
    "For Chinese, Japanese or Korean, install Noto Sans CJK."
)
_WORD = re.compile(r"\S+(?: [<=>≤] \S+)?")
"""A comparison, such as p < 0.001, stays on one line."""


@cache
def _warn_of_boxes() -> None:
    """One sentence in the place of matplotlib's warning for each letter, which comes whenever a figure is shown."""
    warnings.filterwarnings("ignore", GLYPH_WARNING, append=True)
    warnings.warn(NO_FONT, stacklevel=2)


@lru_cache(maxsize=4096)
def _advance(character: str) -> float:
    """The width of a character, in ems."""
    font = FontProperties(family=fonts(), size=100)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        framed, frame = (
            text_to_path.get_text_width_height_descent(s, font, False)[0] for s in (f"|{character}|", "||")
        )
    if any(re.match(GLYPH_WARNING, str(found.message)) for found in caught):
        _warn_of_boxes()
    return float(framed - frame) / 100


def widest(texts: Iterable[str], size: float = LABEL_SIZE) -> float:
    """The width in inches of the longest line among these texts."""
    return max((sum(map(_advance, line)) for text in texts for line in text.split("\n")), default=0.0) * size / 72


def wrapped(text: str, width: float, size: float = LABEL_SIZE) -> str:
    """The text broken at spaces into lines of at most `width` inches."""
    lines: list[str] = []
    for word in _WORD.findall(text):
        if lines and widest([f"{lines[-1]} {word}"], size) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return "\n".join(lines)


def shortened(names: Sequence[str], most: int = LONGEST_NAME) -> list[str]:
    """Each name on one line of about `most` characters or fewer. Names that differ still differ."""
    plain = ["".join(" " if unicodedata.category(c) == "Cc" else c for c in name) for name in names]
    short = [_cut(name, most) for name in plain]
    for members in _alike(short):
        columns = zip(*(plain[at] for at in members), strict=False)
        shared = len(list(takewhile(lambda letters: len(set(letters)) == 1, columns)))
        for at in members:
            short[at] = _cut(plain[at], most, around=shared)
    for members in _alike(short):
        for number, at in enumerate(members, 1):
            short[at] += f" [{number}]"
    return short


def _cut(name: str, most: int, around: int | None = None) -> str:
    """Keep both ends of a name, or its start and the part `around` one position."""
    if len(name) <= most:
        return name
    head = most // 2
    if around is None:
        return f"{name[:head]}…{name[head + 1 - most :]}"
    start = max(around - head // 2, head)
    return f"{name[:head]}…{name[start : start + most - head - 2]}…"


def _alike(texts: Sequence[str]) -> list[list[int]]:
    positions = defaultdict(list)
    for at, text in enumerate(texts):
        positions[text].append(at)
    return [members for members in positions.values() if len(members) > 1]


def tau_text(tau: float | None) -> str:
    """A correlation to two decimals."""
    return "undefined" if tau is None else correlation(tau)


def metric_text(metric: str | None) -> str:
    """What a test was run on."""
    return "the composite score" if metric is None or metric == "composite" else shortened([metric])[0]


def rule_text(rule: str) -> str:
    """An aggregation under its name for readers, and any other rule as it is."""
    return AGGREGATIONS[rule].words.removeprefix("a ") if rule in AGGREGATIONS else rule


def unit_in(study: Study, metric: str) -> str | None:
    """A metric's unit, if it is known."""
    return unit_of(metric, study.source.cards_by_metric[metric])


def metric_headings(study: Study, metrics: list[str], most: int) -> list[str]:
    """The names of metrics over their measured values. A long name is shortened, and keeps its unit."""
    units = [unit_in(study, metric) for metric in metrics]
    bare = [
        without_unit(metric).removesuffix(f"_{unit}") if unit else metric
        for metric, unit in zip(metrics, units, strict=True)
    ]
    names = shortened(bare if len(set(bare)) == len(bare) else metrics, most)
    return [f"{name} ({shortened([unit], 12)[0]})" if unit else name for name, unit in zip(names, units, strict=True)]
