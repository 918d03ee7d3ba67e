"""A forest plot: a row for each name, with a point and its interval."""

from collections.abc import Mapping
from typing import Any

import plotnine as p9
import polars as pl

from steadyrank.plot.axes import Axis
from steadyrank.plot.canvas import Plot, figure
from steadyrank.plot.theme import BLUE, GREY, INK, ORANGE

_SHAPES = {BLUE: "o", GREY: "s", ORANGE: "D"}
"""So that the kinds stay apart in print."""


def forest(
    data: pl.DataFrame,
    rows: Axis,
    value: str,
    span: tuple[str, str] | None,
    *layers: Any,
    key: str = "",
    kinds: Mapping[str, str] | None = None,
    origin: float | pl.Expr | None = 0.0,
    **frame: Any,
) -> Plot:
    """The column `value`, with a bar over the columns of `span`, or else a stem from the upright line at `origin`.

    `kinds` gives the colour of each text in the column `look`, under the heading `key`. `frame` is for `figure`.
    """
    drawn = data.drop_nulls(value).with_columns(origin=origin)
    low, high = span or ("origin", value)
    origins = drawn.select("origin", pl.col("^panel$")).drop_nulls().unique(maintain_order=True)
    look: dict[str, Any] = {} if kinds else {"color": BLUE}
    bar = p9.aes(low, xend=high, yend="y")
    parts: list[Any] = [
        p9.geom_vline(p9.aes(xintercept="origin"), origins, color=INK, size=0.4),
        p9.geom_segment(bar, drawn.drop_nulls([low, high]), size=1.1, alpha=0.55, show_legend=False, **look),
        p9.geom_point(p9.aes(shape="look") if kinds else None, drawn, size=min(2.2, 13 * rows.step), stroke=0, **look),
    ]
    if shown := [kind for kind in kinds or () if kind in drawn["look"]]:
        colours = [(kinds or {})[kind] for kind in shown]
        parts.append(p9.scale_color_manual(colours, limits=shown, name=key))
        parts.append(p9.scale_shape_manual([_SHAPES.get(colour, "^") for colour in colours], limits=shown, name=key))
    mapping = p9.aes(value, "y", color="look") if kinds else p9.aes(value, "y")
    return figure(data, mapping, *parts, *layers, y=rows, **{"width": 3.6, **frame})
