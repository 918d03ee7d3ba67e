"""An axis of names: which are shown, in what order, and how much room they take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import polars as pl

from steadyrank.base import SteadyrankError, check_integer, listed, spell
from steadyrank.plot.lettering import shortened
from steadyrank.plot.theme import LABEL_SIZE, SMALL_SIZE, on_paper
from steadyrank.ranking import Report

Highlight: TypeAlias = str | Sequence[str] | None
ALL_METHODS, LEADERS = 50, 30
"""Up to 50 methods are all shown; of more, the first 30."""
ALL_NAMES, ALL_ON_PAPER, SOME_NAMES = 110, 55, 50
"""The same for datasets and other names."""
MOST_ROWS = 150
"""What fits in plotnine's largest figure."""
_MOST_WINNERS = 5
_PAGE, _TIGHTEST, _WIDEST_ON_PAPER = 8.0, 0.115, 0.15


class NothingToDrawError(SteadyrankError):
    """The result is sound, but has nothing that this figure could show."""


@dataclass(frozen=True)
class Axis:
    """The values of `column` at the positions 1, 2, ..., from the top or the left.

    `pitch` is the room for each in inches, which shrinks when there are many. `note` says what was left out.
    """

    column: str
    names: Sequence[str]
    highlighted: Sequence[str] = ()
    note: str = ""
    pitch: float = 0.22
    texts: Sequence[str] | None = None
    """What to write for each name, if not the name."""
    framed: bool = True
    """Whether the row of a highlighted name is outlined."""
    reach: Sequence[float] = ()
    """Places before or after the names that the axis takes in, such as a row of headings."""

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def labels(self) -> list[str]:
        if self.texts is not None:
            return list(self.texts)
        return shortened([name.removeprefix(self.prefix) for name in self.names], 34 if on_paper() else 44)

    @cached_property
    def prefix(self) -> str:
        """What all the names start with, up to a slash, and the labels leave out. A method keeps its whole name."""
        if self.texts is not None or self.column in ("method", "rival") or len(self) < 2:
            return ""
        folder = self.names[0].partition("/")[0] + "/"
        return folder if all(name.startswith(folder) and name != folder for name in self.names) else ""

    @property
    def step(self) -> float:
        """The inches from one name to the next."""
        room = min(_WIDEST_ON_PAPER, _PAGE / 2 / len(self)) if on_paper() else min(self.pitch, _PAGE / len(self))
        return max(_TIGHTEST, room)

    @property
    def ends(self) -> tuple[float, float]:
        return min([0.5, *self.reach]), max([len(self) + 0.5, *self.reach])

    @property
    def inches(self) -> float:
        return self.step * (self.ends[1] - self.ends[0])

    @property
    def font_size(self) -> float:
        return LABEL_SIZE if self.step >= 0.14 and not on_paper() else SMALL_SIZE

    def for_column(self, column: str) -> "Axis":
        """The same names, as the values of another column."""
        return replace(self, column=column)

    def with_pitch(self, pitch: float) -> "Axis":
        """The same names, with so many inches for each."""
        return replace(self, pitch=pitch)

    def reaching(self, *places: float) -> "Axis":
        """The same names, on an axis that also takes in these places."""
        return replace(self, reach=(*self.reach, *places))

    def position(self) -> pl.Expr:
        """The position of each name in the column; null for one that is not shown."""
        positions = list(range(1, len(self) + 1))
        return pl.col(self.column).replace_strict(list(self.names), positions, default=None, return_dtype=pl.Int64)


def placed(table: pl.DataFrame, **axes: Axis) -> pl.DataFrame:
    """The rows that the axes show, with a column of positions for each: ``placed(table, y=rows)``.

    An axis of methods also adds the column `highlighted`.
    """
    for name, axis in axes.items():
        table = table.filter(pl.col(axis.column).is_in(list(axis.names))).with_columns(axis.position().alias(name))
        if axis.column == "method":
            table = table.with_columns(highlighted=pl.col("method").is_in(list(axis.highlighted)))
    return table.sort(*axes, maintain_order=True)


def highlighted(report: Report, highlight: Highlight, others: Iterable[str] = ()) -> list[str]:
    """The methods that `highlight` names, which must be the benchmark's or among the `others`."""
    given = [] if highlight is None else highlight
    names = (
        [str(name) for name in given] if isinstance(given, Iterable) and not isinstance(given, str) else [str(given)]
    )
    known = dict.fromkeys((*report.study.source.methods, *report.study.benchmark.methods, *others))
    if unknown := [name for name in names if name not in known]:
        raise SteadyrankError(
            f"{spell(highlight=...)} names {listed(unknown)}, but the methods are {listed(known, 20)}."
        )
    return list(dict.fromkeys(names))


def method_axis(
    report: Report,
    best_first: Iterable[str],
    highlight: Highlight = None,
    top: int | None = None,
    all_up_to: int = ALL_METHODS,
    winners: Iterable[str] = (),
) -> Axis:
    """All the methods if they are few; else the leaders, those highlighted, and a few `winners` of other rankings.

    `top` is the user's own number of leaders.
    """
    order = list(dict.fromkeys(best_first))
    wanted = highlighted(report, highlight, order)
    if not order:
        raise SteadyrankError("There is no method to draw.")
    if top is None:
        count, won = all_up_to if len(order) <= all_up_to else min(all_up_to, LEADERS), set(winners)
    else:
        count, won = check_integer("top", top, 1, MOST_ROWS), set()
    others = {*wanted, *[name for name in order[count:] if name in won][:_MOST_WINNERS]}
    extra = [name for name in order[count:] if name in others][: MOST_ROWS - count]
    names, notes = order[:count] + extra, []
    if len(names) < len(order):
        more = f", and {len(extra)} from further down" if extra else ""
        notes.append(f"Shown are the first {count} of {len(order):,} methods{more}.")
    if absent := [name for name in wanted if name not in names]:
        notes.append(f"Not in this figure: {listed(shortened(absent))}.")
    return Axis("method", names, [name for name in wanted if name in names], " ".join(notes))


def in_order(names: Iterable[str], best_first: Sequence[str] | None) -> list[str]:
    """Each name once, in the order of a ranking. Without one, as in a file of an earlier release, they keep theirs."""
    own = dict.fromkeys(names)
    return list(dict.fromkeys([*(name for name in best_first or () if name in own), *own]))


def _most_names() -> int:
    return ALL_ON_PAPER if on_paper() else ALL_NAMES


def first_of(column: str, names: Iterable[str], which: str, all_up_to: int = ALL_NAMES) -> Axis:
    """All the names if they fit, else the first. `which` goes into the note: "datasets with the lowest tau"."""
    order = list(dict.fromkeys(names))
    count = min(all_up_to, SOME_NAMES)
    if len(order) <= min(all_up_to, _most_names()):
        return Axis(column, order)
    return Axis(column, order[:count], note=f"Only the {which} are shown: {count} of {len(order):,}.")


def spread_over(column: str, names: Iterable[str], what: str) -> Axis:
    """All the names if they fit, else some at even steps from the first to the last."""
    order = list(dict.fromkeys(names))
    if len(order) <= _most_names():
        return Axis(column, order)
    some = [order[round(at * (len(order) - 1) / (SOME_NAMES - 1))] for at in range(SOME_NAMES)]
    return Axis(column, some, note=f"Shown are {SOME_NAMES} of {len(order):,} {what}, at even steps through the order.")
