"""A heatmap: a cell for each two names, with its number where there is room."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import plotnine as p9
import polars as pl
from matplotlib.artist import Artist
from matplotlib.colors import to_rgba_array
from matplotlib.font_manager import FontProperties

from steadyrank.base import correlation
from steadyrank.plot.axes import Axis, placed
from steadyrank.plot.canvas import Plot, column_step, figure
from steadyrank.plot.layers import NO_GRID, marks, signed
from steadyrank.plot.lettering import widest
from steadyrank.plot.theme import DIVERGING, GREY, INK, PALE, SMALL_SIZE, fonts, on_paper

_MOST_NUMBERS, _MOST_TILES = 400, 2500
"""More numbers would be too small to read, and more tiles would bloat a page."""
_DIGIT_HEIGHT = 0.7 * SMALL_SIZE
_LUMA = (0.299, 0.587, 0.114, 0.0)


class _Numbers(Artist):
    """matplotlib takes over a millisecond to lay out each text, which would be the larger part of drawing a heatmap."""

    def __init__(self, cells: Any) -> None:
        super().__init__()
        self.cells = cells

    def draw(self, renderer: Any) -> None:
        pen, font = renderer.new_gc(), FontProperties(family=fonts(), size=SMALL_SIZE)
        centres, dots = self.get_transform().transform(self.cells[["x", "y"]]), renderer.points_to_pixels(1.0)
        for (x, y), text, colour in zip(centres, self.cells["label"], self.cells["color"], strict=True):
            left, base = x - dots * 72 * widest([text], SMALL_SIZE) / 2, y - dots * _DIGIT_HEIGHT / 2
            base = renderer.get_canvas_width_height()[1] - base if renderer.flipy() else base
            pen.set_foreground(colour)
            renderer.draw_text(pen, left, base, text, font, 0)
        pen.restore()


class CellNumbers(p9.geom_text):
    """Short texts of one line, centred, in the small size, drawn as one artist."""

    @staticmethod
    def draw_group(data: Any, panel_params: Any, coord: Any, ax: Any, params: dict[str, Any]) -> None:
        ax.add_artist(_Numbers(coord.transform(data, panel_params))).set_zorder(params["zorder"])


def heatmap(
    data: pl.DataFrame,
    x: Axis,
    y: Axis,
    fill: str,
    scale: p9.scale_fill_gradientn,
    *layers: Any,
    text: pl.Expr,
    above: pl.DataFrame | None = None,
    low_on_top: bool = False,
    numbers: str = "",
    notes: Iterable[str] = (),
    **frame: Any,
) -> Plot:
    """The column `fill` of the `placed` data on this `scale`, with the sign for any `mark`. `frame` is for `figure`.

    A cell carries its `text`, and a column the `text` that `above` has for its `x`, unless these are too many or too
    wide. `numbers` is the note that explains them.
    """
    texts = _cell_texts(data, fill, scale, text)
    if above is not None:
        texts = pl.concat([texts, above.select("x", "text", y=0, ink=pl.lit(GREY))], how="diagonal_relaxed")
        y = y.reaching(-0.5)
    longest = widest(texts["text"], SMALL_SIZE)
    x, y = _spaced(x, y, longest)
    texts = texts if longest + 0.01 <= column_step(x, y) else texts.clear()
    width, height = (100, 6) if on_paper() else (8, 60)
    slim = p9.theme(legend_key_width=width, legend_key_height=height)
    bar = p9.guide_colorbar(nbin=48, display="rectangles", theme=slim, order=1, reverse=low_on_top and not on_paper())
    return figure(
        data,
        p9.aes("x", "y"),
        p9.geom_raster(p9.aes(fill=fill), interpolation="none")
        if len(data) > _MOST_TILES and not on_paper()
        else p9.geom_tile(p9.aes(fill=fill), width=1, height=1, color="white", size=0.3),
        CellNumbers(p9.aes(label="text", color="ink"), texts, size=SMALL_SIZE),
        *(marks(data, size=min(2.2, 12 * min(x.step, y.step))) if "mark" in data else ()),
        p9.scale_color_identity(),
        scale,
        p9.guides(fill=bar),
        NO_GRID,
        *layers,
        notes=[numbers if len(texts) else "", *notes],
        x=x,
        y=y,
        **frame,
    )


def _cell_texts(data: pl.DataFrame, fill: str, scale: Any, text: pl.Expr) -> pl.DataFrame:
    """Each `text` at its `x` and `y`, in an `ink` that can be read on its cell."""
    texts = data.select("x", "y", fill=pl.col(fill).fill_null(0), text=text).drop_nulls("text")
    if not 0 < len(texts) <= _MOST_NUMBERS or len(data) > _MOST_TILES:
        return texts.clear().select("x", "y", "text", ink="text")
    colours = to_rgba_array(scale.palette(np.interp(texts["fill"], scale.limits, (0, 1))))
    return texts.select("x", "y", "text", ink=np.where(colours @ _LUMA < 0.5, "white", INK))


def _spaced(x: Axis, y: Axis, longest: float) -> tuple[Axis, Axis]:
    """Columns have room for the `longest` number, and a few for their names upright. A matrix has rows as high."""
    pitch, upright = max(x.pitch, 0.3 if longest else 0, longest + 0.04, min(0.5, 3 / len(x))), widest(x.labels) + 0.08
    rows = y.with_pitch(pitch) if x.names == y.names else y
    return x.with_pitch(upright if pitch < upright <= min(1.2, 5 / len(x)) else pitch), rows


def diverging(name: str, limit: float = 1.0, *, good: int = 1, in_percent: bool = False) -> p9.scale_fill_gradientn:
    """A fill from -`limit` to `limit`, white at zero, with blue on the side whose sign is `good`."""
    breaks = [-limit, 0, limit] if on_paper() else [-limit, -limit / 2, 0, limit / 2, limit]
    labels = [f"{text}%" for text in signed([100 * x for x in breaks])] if in_percent else signed(breaks)
    return p9.scale_fill_gradientn(
        DIVERGING[::good], name=name, limits=(-limit, limit), breaks=breaks, labels=labels, na_value=PALE
    )


def shift_heatmap(data: pl.DataFrame, x: Axis, y: Axis, fill: str, name: str, *layers: Any, **more: Any) -> Plot:
    """Changes in rank: blue for a rise, which is a negative change. By default those other than 0 are written."""
    largest = data.select(pl.col(fill).abs().max()).item() or 0
    scale = diverging(name, max(2, 2 * math.ceil(largest / 2)), good=-1)
    moved = pl.when(pl.col(fill) != 0).then(fill).map_elements(lambda change: signed([change])[0], pl.String)
    return heatmap(data, x, y, fill, scale, *layers, low_on_top=True, **{"text": moved, **more})


def correlation_heatmap(cells: pl.DataFrame, axis: Axis, fill: str, *layers: Any, **frame: Any) -> Plot:
    """The "tau" or "rho" of the names `a` and `b` in each of the `cells`, with a mark where it is undefined."""
    undefined = pl.when(pl.col(fill).is_null()).then(pl.lit("undefined"))
    x, y = axis.for_column("b"), axis.for_column("a")
    text = pl.col(fill).map_elements(lambda value: correlation(value).replace("-", "−"), pl.String)
    scale = diverging({"tau": "Kendall's\ntau-b", "rho": "Spearman's\nrho"}[fill])
    return heatmap(placed(cells, x=x, y=y).with_columns(mark=undefined), x, y, fill, scale, *layers, text=text, **frame)


def both_ways(pairs: pl.DataFrame, diagonal: pl.DataFrame) -> pl.DataFrame:
    """The cells of a symmetric matrix, from a table of pairs (a, b, ...) and one of each name with itself."""
    return pl.concat([pairs, pairs.with_columns(a="b", b="a"), diagonal], how="diagonal")


def block_outlines(members: pl.DataFrame, axis: Axis, block: str, size: float) -> p9.geom_rect:
    """A square on the diagonal around each `block` of the `members` that the axis shows."""
    squares = placed(members, at=axis).group_by(block).agg(low=pl.min("at") - 0.5, high=pl.max("at") + 0.5)
    corners = p9.aes(xmin="low", xmax="high", ymin="low", ymax="high")
    return p9.geom_rect(corners, squares.sort("low"), inherit_aes=False, fill="none", color=INK, size=size)
