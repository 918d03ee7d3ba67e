"""Layers and scales that several figures share."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotnine as p9
import polars as pl
from matplotlib.ticker import MaxNLocator

from steadyrank.base import words
from steadyrank.plot.axes import Axis
from steadyrank.plot.canvas import panel_width
from steadyrank.plot.lettering import shortened
from steadyrank.plot.theme import FAINT, INK, SMALL_SIZE

MARKS = {
    "failed": "x",
    "partly failed": "+",
    "not run": "_",
    "no rank": "_",
    "fitted": "o",
    "partly fitted": "^",
    "partly measured": "v",
    "undefined": ".",
}
"""The sign for each kind of cell that holds something other than a measurement."""
MARKED = "Result"
NO_GRID = p9.theme(panel_grid_major_x=p9.element_blank(), panel_grid_major_y=p9.element_blank())


def text_layer(data: pl.DataFrame | Mapping[str, Any], size: float = SMALL_SIZE, **look: Any) -> p9.geom_text:
    """The `text` of each row at its `x` and `y`, aligned by its `ha` if it has one."""
    mapping = p9.aes("x", "y", label="text", **({"ha": "ha"} if "ha" in data else {}))
    return p9.geom_text(mapping, pl.DataFrame(data), inherit_aes=False, size=size, **{"color": INK, **look})


def segment_layer(data: pl.DataFrame | Mapping[str, Any], **look: Any) -> p9.geom_segment:
    """A line for each row, from `x` and `y` to `xend` and `yend`."""
    mapping = p9.aes("x", "y", xend="xend", yend="yend")
    return p9.geom_segment(mapping, pl.DataFrame(data), inherit_aes=False, **look)


def method_lines(line: Any, data: pl.DataFrame, colours: dict[str, str]) -> list[Any]:
    """A `line` for each method: in colour and in the legend for those of `colours`, and in grey under them."""
    named, names = pl.col("method").is_in(list(colours)), list(colours)
    return [
        line(data=data.remove(named), color=FAINT, size=0.25),
        line(p9.aes(color="method"), data.filter(named), size=0.7),
        p9.scale_color_manual(colours, limits=names, labels=shortened(names), name="Method"),
    ]


def share_bars(data: pl.DataFrame, part: str, colours: dict[str, str], name: str, rows: Axis) -> list[Any]:
    """For each `y` a bar from 0 to 100%, of the `share` of each `part` in the order of the rows."""
    end = pl.col("share").cum_sum().over("y")
    bars = data.drop_nulls("share").with_columns(start=end - pl.col("share"), end=end)
    wide = bars.filter(pl.col("share") * panel_width(4.0, rows) >= 0.32)
    return [
        p9.geom_rect(p9.aes(xmin="start", xmax="end", ymin="y - 0.42", ymax="y + 0.42", fill=part), bars),
        text_layer(wide.with_columns(x=pl.col("end") - pl.col("share") / 2, text=whole_percent("share") + "%")),
        p9.scale_fill_manual(colours, limits=list(colours), name=name),
        p9.scale_x_continuous(limits=(0, 1), breaks=[0, 0.5, 1], labels=["0%", "50%", "100%"], expand=(0, 0, 0.07, 0)),
        NO_GRID,
    ]


def percent(share: float) -> str:
    """A share as the findings write it, made short enough for a column."""
    return words.percent(share, over=">", under="<")


def whole_percent(column: str) -> pl.Expr:
    """A column of shares as text, in percent and without the percent sign."""
    return (100 * pl.col(column)).round().cast(pl.Int64).cast(pl.String).str.replace("-", "−")


def signed(numbers: Sequence[Any]) -> list[str]:
    """Numbers with their sign, for a scale that is centred on zero."""
    return [f"{x:+g}".replace("-", "−") if x else "0" for x in numbers]


def plain(numbers: Sequence[Any]) -> list[str]:
    """Numbers as an axis has them."""
    return [f"{x:g}".replace("-", "−") for x in numbers]


def few_breaks(limits: tuple[float, float]) -> list[float]:
    """Round numbers between the limits, few enough for a narrow panel."""
    ticks = MaxNLocator(4, steps=[1, 2, 5, 10], min_n_ticks=2).tick_values(*limits)
    # Adding zero turns -0.0 into 0.0, which is labelled without a sign.
    return [float(f"{x:.9g}") + 0.0 for x in ticks if limits[0] <= x <= limits[1]]


def decimals(column: str, places: int = 2) -> pl.Expr:
    """A column as text with a fixed number of decimals."""
    return pl.col(column).map_elements(lambda x: f"{x:z.{places}f}".replace("-", "−"), return_dtype=pl.String)


def marks(data: pl.DataFrame, size: float = 2.0, corner: tuple[float, float] = (0.32, -0.27)) -> list[Any]:
    """The sign for each `mark` of `data`: in the middle of a cell, or in its `corner` if it holds for a part."""
    marked = data.filter(pl.col("mark").is_not_null())
    if marked.is_empty():
        return []
    partly = pl.col("mark").str.starts_with("partly")
    marked = marked.with_columns(
        x=pl.col("x") + pl.when(partly).then(corner[0]).otherwise(0),
        y=pl.col("y") + pl.when(partly).then(corner[1]).otherwise(0),
    )
    kinds = [kind for kind in MARKS if kind in marked["mark"]]
    parts: list[Any] = [
        p9.geom_point(
            p9.aes(shape="mark"), part, size=size * (0.55 if small else 1), stroke=0.45, color=INK, fill="white"
        )
        for (small,), part in marked.group_by(partly, maintain_order=True)
    ]
    scale = p9.scale_shape_manual([MARKS[kind] for kind in kinds], limits=kinds, name=MARKED)
    return [*parts, scale, p9.guides(shape=p9.guide_legend(order=2, override_aes={"size": 2}))]


def rank_breaks(last: float, most: float = 12) -> list[int]:
    """Whole-numbered breaks for ranks from 1 to `last`, 1 among them."""
    step = next(
        s * 10**power
        for power in range(9)
        for s in (1, 2, 5)
        if last / (s * 10**power) <= most / (1 if power < 2 else 1.5)
    )
    return sorted({1, *range(4 if step == 2 and most < 8 else step, int(last) + 1, step)})


def rank_scale(last: float, inches: float, room: float = 0.0) -> p9.scale_x_continuous:
    """A horizontal scale of ranks, with rank 1 on the left, and `room` for so many more after the last."""
    pad = max(0.5, 0.02 * last)
    return p9.scale_x_continuous(
        breaks=rank_breaks(last, 3.5 * inches), limits=(1 - pad, last + pad + room), expand=(0, 0), minor_breaks=[]
    )
