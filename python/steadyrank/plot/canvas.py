"""Data and layers put together as a figure whose size follows its content."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import matplotlib as mpl
import plotnine as p9
import polars as pl
from matplotlib.figure import Figure
from mizani.bounds import squish
from plotnine.scales.scale_continuous import scale_continuous

from steadyrank.plot.axes import Axis
from steadyrank.plot.lettering import shortened, widest, wrapped
from steadyrank.plot.theme import ACCENT, INK, SMALL_SIZE, TEXT_SIZE, TITLE_SIZE, on_paper, theme_steadyrank

_MARGIN, _NARROWEST, _LARGEST = 0.08, 4.6, 25.0
_COLUMN, _BAND = 3.3, 0.5
_SIZES = {"title": TITLE_SIZE, "subtitle": TEXT_SIZE, "caption": SMALL_SIZE}


class Plot(p9.ggplot):
    """A ggplot that draws names as they are under any theme: ``$x_1$`` is a name, not a formula."""

    data: Any
    orders: Mapping[str, Sequence[str]]
    """The names on its axes, from the top or the left, by the column of `data` that holds them."""
    shows: str
    caption: str
    """All that the figure has to say in words, as plain text. It starts with what the figure `shows`."""

    def with_title(self, title: str) -> "Plot":
        """A copy with another title, or none if it is empty. The panel keeps its size."""
        width, height = self.theme.getp("figure_size")
        text = _fitted("title", title, width)
        height += _room("title", text) - _room("title", self.labels.get("title", ""))
        return cast("Plot", self + p9.labs(title=text) + p9.theme(figure_size=(width, height)))

    def draw(self, *, show: bool = False) -> Figure:
        with mpl.rc_context({"text.parse_math": False}):
            return super().draw(show=show)


@dataclass(frozen=True)
class _Side:
    """What one axis adds to a plot, and the inches that it takes left of the panel and under it."""

    parts: list[Any]
    left: float = 0.0
    below: float = 0.0


def panel_width(wanted: float, y: Axis | str | None) -> float:
    """The inches for the panels: those `wanted`, or on paper what the axis `y` leaves of a column."""
    return _COLUMN - 2 * _MARGIN - _left_of(y) if on_paper() else wanted


def column_step(x: Axis, y: Axis | str | None) -> float:
    """The inches from one name to the next across the panel. On paper that is at least a line of upright text."""
    if not on_paper():
        return x.step
    return max(max(panel_width(0, y), 1.0) / len(x), 1.08 * SMALL_SIZE / 72)


def figure(
    data: pl.DataFrame,
    mapping: p9.aes,
    *layers: Any,
    title: str,
    x: Axis | str | None,
    y: Axis | str | None,
    subtitle: str = "",
    shows: str = "",
    notes: Iterable[str] = (),
    panels: int = 0,
    width: float = 4.0,
    height: float | None = None,
    least: float = 1.0,
) -> Plot:
    """One finished plot.

    `x` and `y` are each an Axis of names (for the positions that `placed` adds), the title of a numeric axis, or None
    for no axis. `layers` may hold scales, theme changes and None. The column `panel` splits the data into so many
    `panels` side by side.

    `width` and `height` are the inches of the panels; an Axis knows its own. On paper the figure fills a column, or
    is wider if that leaves its panels less than `least`.

    `notes` and those of the axes are written under the figure. On paper they go into the `caption` instead, after
    what the figure `shows` (by default its docstring's summary).
    """
    if isinstance(x, Axis):
        width = column_step(x, y) * len(x)
    elif on_paper():
        width = max(panel_width(width, y), least)
    height = height or (y.inches if isinstance(y, Axis) else 2.1 if on_paper() else 3.0)
    across, down = _horizontal(x, width), _vertical(y, height)
    named = [axis for axis in (y, x) if isinstance(axis, Axis)]
    prefixes = [f"“{shortened([axis.prefix])[0]}” is left out of the names." for axis in named if axis.prefix]
    caption = " ".join(filter(None, dict.fromkeys([*notes, *(axis.note for axis in named), *prefixes])))
    plot = Plot(data, mapping)
    plot.orders = {axis.column: axis.names for axis in named}
    plot.shows, plot.caption = shows, f"{subtitle} {caption}".strip()
    plot += theme_steadyrank(cjk=_has_cjk(data, [subtitle, caption]))
    for part in (*across.parts, *down.parts, *layers, *_outlines(x, y)):
        # plotnine takes as long over an empty layer as over a full one.
        if not (isinstance(rows := getattr(part, "data", None), pl.DataFrame) and rows.is_empty()):
            plot += part
    for each in plot.scales:
        # A value that is a rounding error past a limit would be dropped, or grey.
        if isinstance(each, scale_continuous) and each.limits is not None:
            each.oob = squish
    if panels:
        heading: Any = p9.labeller(default=lambda text: _heading(text, width / panels))
        plot += p9.facet_wrap("panel", ncol=panels, scales="free_x", labeller=heading)
    if on_paper():
        _for_paper(plot, down.left + width + 2 * _MARGIN, height + across.below + 2 * _MARGIN)
    else:
        texts = {"title": title, "subtitle": subtitle, "caption": caption}
        _for_screen(plot, max(across.left, down.left) + width + 2 * _MARGIN, height + across.below, texts)
    return plot


def _heading(text: str, width: float) -> str:
    return "\n".join(wrapped(line, width, SMALL_SIZE if on_paper() else TEXT_SIZE * 1.1) for line in text.split("\n"))


def _legends(plot: Plot) -> list[tuple[Any, list[str]]]:
    """Each scale that has a legend, with its entries. Scales of one name share theirs, and a colour bar has none."""
    found = [each for each in plot.scales if each.name and each.guide]
    stated = ([x for x in (each.labels, each.breaks, each.limits) if isinstance(x, list)] for each in found)
    return [
        (each, [str(x) for x in texts[0]] * (each.guide != "colorbar"))
        for each, texts in zip(found, stated, strict=True)
    ]


def _for_screen(plot: Plot, width: float, height: float, texts: Mapping[str, str]) -> None:
    """The words are drawn in, and the legends stand on the right."""
    legend = [text for each, entries in _legends(plot) for text in (str(each.name), *entries)]
    width = max(width + (widest(legend) + 0.45 if legend else 0.0), _NARROWEST)
    texts = {name: _fitted(name, text, width) for name, text in texts.items()}
    height = max(height, 1.1 + 0.18 * len(set(legend)) if legend else 0.6)
    plot += p9.labs(**texts)
    plot += _size_theme(width, height + sum(_room(name, text) for name, text in texts.items()) + 2 * _MARGIN)


def _for_paper(plot: Plot, width: float, height: float) -> None:
    """No words are drawn in, the legends lie below in as many rows as they need, and letters stay text."""
    rows = {}
    for each, entries in _legends(plot):
        name = each.name = str(each.name).replace("\n", " ")
        rows[name] = 0.3
        if entries:
            room = width - 2 * _MARGIN - widest([name], SMALL_SIZE) - 0.1
            fitting = (n for n in range(1, len(entries) + 1) if _row_width(entries, n) <= room)
            guide = getattr(plot.guides, each.aesthetics[0]) or p9.guide_legend()
            guide.nrow = next(fitting, len(entries))
            plot += p9.guides(**{each.aesthetics[0]: guide})
            rows[name] = 0.05 + 0.15 * guide.nrow
    plot += _size_theme(width, height + sum(rows.values()))
    plot += p9.theme(
        legend_text=p9.element_text(size=SMALL_SIZE),
        strip_text=p9.element_text(size=SMALL_SIZE, weight="normal"),
        legend_title=p9.element_text(size=SMALL_SIZE, margin={"r": 5, "unit": "pt"}),
        legend_position="bottom",
        legend_box="vertical",
        legend_box_just="right",
        legend_justification_bottom="right",
        legend_box_spacing=0.05 / width,
        legend_spacing=3,
        legend_key_size=9,
        legend_key_spacing_x=4,
        legend_key_spacing_y=1,
    )
    plot.theme._rcParams["svg.fonttype"] = "none"


def _row_width(entries: Sequence[str], rows: int) -> float:
    """The inches of a legend that is filled column by column."""
    return sum(widest(entries[at : at + rows], SMALL_SIZE) + 0.24 for at in range(0, len(entries), rows))


def _fitted(name: str, text: str, width: float) -> str:
    # Bold type is about a tenth wider than what is measured.
    return wrapped(text, (width - 3 * _MARGIN) * (0.9 if name == "title" else 0.98), _SIZES[name])


def _room(name: str, text: str) -> float:
    """The inches that a title, a subtitle or a caption takes."""
    return (len(text.splitlines()) * 1.2 * _SIZES[name] + (6 if text else 0)) / 72


def _has_cjk(data: pl.DataFrame, texts: Sequence[str]) -> bool:
    columns = [pl.Series(texts), *data.select(pl.col(pl.String)).get_columns()]
    return any(column.str.contains(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]").any() for column in columns)


def _size_theme(width: float, height: float) -> p9.theme:
    """The size, and margins that are the same in inches at every size; plotnine takes them as shares of the width."""

    def gap(side: str, inches: float) -> p9.element_text:
        margin: Any = {side: inches / width, "unit": "fig"}
        return p9.element_text(margin=margin)

    return p9.theme(
        figure_size=(round(min(width, _LARGEST), 2), round(min(height, _LARGEST), 2)),
        plot_margin=_MARGIN / width,
        legend_box_spacing=0.12 / width,
        panel_spacing=0.16 / width,
        plot_title=gap("b", 0.06),
        plot_subtitle=gap("b", 0.09),
        plot_caption=gap("t", 0.09),
    )


def _scale(axis: Axis) -> dict[str, Any]:
    breaks = list(range(1, len(axis) + 1))
    return {"limits": axis.ends, "breaks": breaks, "labels": axis.labels, "minor_breaks": [], "expand": (0, 0)}


def _label_style(axis: Axis, **more: Any) -> p9.element_text:
    if axis.highlighted:
        marked = [name in axis.highlighted for name in axis.names]
        more |= {"color": [ACCENT if m else INK for m in marked], "weight": ["bold" if m else "normal" for m in marked]}
    return p9.element_text(size=axis.font_size, **more)


def _horizontal(axis: Axis | str | None, width: float) -> _Side:
    blank = p9.element_blank()
    if axis is None:
        return _Side([p9.theme(axis_text_x=blank, axis_title_x=blank, panel_grid_major_x=blank)])
    if isinstance(axis, str):
        title = wrapped(axis, width + 2 * _MARGIN, SMALL_SIZE if on_paper() else TEXT_SIZE)
        return _Side([p9.labs(x=title), _numbers("x")], below=0.28 + 0.12 * len(title.split("\n")))
    step, longest = width / len(axis), widest(axis.labels, axis.font_size)
    if longest + 0.06 <= step:
        text, left, below = _label_style(axis), 0.0, 0.08 + 0.13 * max(label.count("\n") + 1 for label in axis.labels)
    elif step >= 0.2:
        slant = math.sqrt(0.5)
        left = max(slant * widest([label]) - (at + 0.5) * step for at, label in enumerate(axis.labels))
        text, below = _label_style(axis, rotation=45, ha="right"), slant * longest + 0.15
    else:
        text, left, below = _label_style(axis, rotation=90, ha="center"), 0.0, longest + 0.08
    look = p9.theme(axis_text_x=text, axis_title_x=blank, panel_grid_major_x=blank)
    return _Side([p9.scale_x_continuous(**_scale(axis)), look], left, below)


def _numbers(side: str) -> p9.theme | None:
    small: dict[str, Any] = {f"axis_{part}_{side}": p9.element_text(size=SMALL_SIZE) for part in ("text", "title")}
    return p9.theme(**small) if on_paper() else None


def _left_of(axis: Axis | str | None) -> float:
    return widest(axis.labels, axis.font_size) + 0.08 if isinstance(axis, Axis) else 0.55 if axis else 0.0


def _vertical(axis: Axis | str | None, height: float) -> _Side:
    blank = p9.element_blank()
    if axis is None:
        return _Side([p9.theme(axis_text_y=blank, axis_title_y=blank, panel_grid_major_y=blank)])
    if isinstance(axis, str):
        return _Side([p9.labs(y=wrapped(axis, height, SMALL_SIZE)), _numbers("y")], _left_of(axis))
    look = p9.theme(axis_text_y=_label_style(axis), axis_title_y=blank)
    return _Side([p9.scale_y_reverse(**_scale(axis)), look], _left_of(axis))


def _outlines(x: Axis | str | None, y: Axis | str | None) -> Iterable[Any]:
    """A frame around the row or the column of each highlighted method."""
    for axis, along, other in ((x, "x", "y"), (y, "y", "x")):
        if isinstance(axis, Axis) and axis.highlighted and axis.framed:
            at = [axis.names.index(name) + 1 for name in axis.highlighted]
            edges = {f"{along}min": [p - _BAND for p in at], f"{along}max": [p + _BAND for p in at]}
            edges |= {f"{other}min": [-math.inf] * len(at), f"{other}max": [math.inf] * len(at)}
            mapping = p9.aes(**{name: name for name in edges})
            yield p9.geom_rect(mapping, pl.DataFrame(edges), inherit_aes=False, fill="none", color=ACCENT, size=0.5)
