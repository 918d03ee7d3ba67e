"""A figure in ggplot2's terms.

Until it is drawn, a plotnine object only describes a figure: data, mappings, layers, scales and labels. This module
puts that description in ggplot2's names and units, as plain data. A mapping is the name of a column, never a formula,
so R evaluates nothing.
"""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotnine as p9
import polars as pl
from matplotlib.colors import to_hex
from plotnine.scales.scale_discrete import scale_discrete

from steadyrank.plot.canvas import Plot
from steadyrank.plot.heatmap import CellNumbers
from steadyrank.plot.layers import MARKED

_POINTS_PER_MM = 72.27 / 25.4
_SIZE = math.sqrt(math.pi) / (0.75 * _POINTS_PER_MM)
"""A line or a point of size 1 is the root of pi points across in plotnine, and three quarters of a mm in ggplot2."""
_STROKE = 1.5 * _SIZE
_SHAPES = {"o": 21, "s": 22, "^": 24, "v": 25, "x": 4, "+": 3, "_": 45, ".": 20}
_SOLID = {"o": 16, "s": 15, "D": 18, "^": 17, "v": 6, "P": 3, "<": 8, ">": 7}
_IN_LATIN_1 = {
    "−": "-",
    "–": "-",
    "“": '"',
    "”": '"',
    "…": "...",
    "‡": "*",
    "↑": "(higher is better)",
    "↓": "(lower is better)",
}
"""The figures' own signs that R's pdf() lacks. It draws a hyphen as a minus."""
_JUSTIFIED = {"left": 0.0, "bottom": 0.0, "center": 0.5, "right": 1.0, "top": 1.0}
_NAMES = {"color": "colour", "ha": "hjust", "va": "vjust", "fontweight": "fontface", "label_size": "label.size"}
_TEXTS = (
    *("plot_title", "plot_subtitle", "plot_caption", "strip_text"),
    *("axis_text_x", "axis_text_y", "axis_title_x", "axis_title_y", "legend_title", "legend_text"),
)
_LETTERS = {"title": 60, "subtitle": 68, "caption": 84, "x": 68, "y": 68}
"""The length of a line that fits five inches in the larger type of ggplot2's own themes."""
_LINES = ("panel_grid_major_x", "panel_grid_major_y", "panel_grid_minor")


def described(plot: Plot) -> dict[str, Any]:
    """The `table`, `mapping`, `layers`, `scales`, `axes`, `facet`, `labels` and `theme` of a figure.

    Names that hang `beside` a diagram become the labels of two axes, for which ggplot2 leaves room at any size.
    """
    beside = plot.data["y", "text", "left", "x"] if "left" in plot.data else None
    layers = [
        layer for layer in plot.layers if not (isinstance(layer.geom, p9.geom_text) and "left" in _data(plot, layer))
    ]
    return {
        "table": ordered_table(plot.data, plot.orders),
        "mapping": _mapping(plot.mapping),
        "layers": [_layer(plot, layer) for layer in layers],
        "scales": [_scale(plot, scale) for scale in plot.scales],
        "axes": {side: _axis(plot, side) for side in "xy"},
        "beside": None
        if beside is None
        else beside.with_columns(pl.col("text").str.replace_many(_IN_LATIN_1)).to_dict(as_series=False),
        "facet": _facet(plot),
        "labels": {name: _label(plot.labels.get(name, ""), letters) for name, letters in _LETTERS.items()},
        "theme": _theme(plot.theme),
    }


def _facet(plot: Plot) -> dict[str, Any] | None:
    if not isinstance(plot.facet, p9.facet_wrap):
        return None
    names = plot.data["panel"].unique(maintain_order=True).to_list()
    letters = 12 * plot.theme.getp("figure_size")[0] // (plot.facet._ncol or 1)
    texts = ["\n".join(_label(line, int(letters)) or "" for line in name.split("\n")) for name in names]
    return {"ncol": plot.facet._ncol, "names": names, "texts": texts}


def ordered_table(frame: pl.DataFrame, orders: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """A `frame`, and the `levels` of each column of text: those of `orders`, then any others as they first occur."""
    levels = {}
    for column in frame.select(pl.col(pl.String, pl.Enum)):
        known = column.dtype.categories if isinstance(column.dtype, pl.Enum) else orders.get(column.name, ())
        levels[column.name] = list(dict.fromkeys([*known, *column.drop_nulls()]))
    return {"frame": frame.cast(dict.fromkeys(levels, pl.String)), "levels": levels}


def _text(text: str) -> str | None:
    return text.translate(str.maketrans(_IN_LATIN_1)) or None


def _label(text: str, letters: int) -> str | None:
    return _text(textwrap.fill(_text(text) or "", letters, break_long_words=False, break_on_hyphens=False))


def _mapping(mapping: Mapping[str, str]) -> dict[str, str]:
    return {_NAMES.get(name, name): str(column) for name, column in mapping.items()}


def _data(plot: Plot, layer: Any) -> pl.DataFrame:
    data: Any = plot.data if layer.geom.data is None else layer.geom.data
    return data if isinstance(data, pl.DataFrame) else pl.DataFrame(data.to_dict("list"))


def _layer(plot: Plot, layer: Any) -> dict[str, Any]:
    geom = "geom_text" if isinstance(layer.geom, CellNumbers) else type(layer.geom).__name__
    data, look = _data(plot, layer), _look(geom, layer.geom.aes_params)
    mapped = {**(plot.mapping if layer.inherit_aes else {}), **layer.mapping}
    data = data.with_columns(pl.sql_expr(str(x)).alias(str(x)) for x in set(mapped.values()) if x not in data.columns)
    if geom == "geom_point" and "shape" not in mapped:
        look.setdefault("shape", _SHAPES["o"] if "fill" in mapped or "fill" in look else 16)
    if geom == "geom_segment":
        look["lineend"] = layer.geom.params["lineend"]
    if "label" in mapped:
        data = data.with_columns(pl.col(mapped["label"]).cast(pl.String).str.replace_many(_IN_LATIN_1))
    data = data.with_columns(pl.col(mapped[name]).replace_strict(_JUSTIFIED) for name in ("ha", "va") if name in mapped)
    if look.get("angle") == 90:
        # plotnine aligns the box around a turned text, and ggplot2 the text before it is turned.
        look |= {"hjust": look["vjust"], "vjust": 0.5}
    return {
        "geom": geom,
        "table": None if data.equals(plot.data) else ordered_table(data, plot.orders),
        "mapping": _mapping(layer.mapping),
        "arguments": look if geom in ("geom_vline", "geom_hline") else {**look, "inherit.aes": layer.inherit_aes},
        "legend": layer.show_legend is not False,
    }


def _look(geom: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """A layer's fixed aesthetics."""
    look = {}
    for name, value in given.items():
        if name == "size" and geom in ("geom_text", "geom_label"):
            look["size"] = value / _POINTS_PER_MM
        elif name == "size":
            look["size" if geom == "geom_point" else "linewidth"] = value * _SIZE
        elif name == "stroke":
            look[name] = value * _STROKE
        elif name == "shape":
            look[name] = _SHAPES[value]
        elif name in ("ha", "va"):
            look[_NAMES[name]] = _JUSTIFIED[value]
        else:
            look[_NAMES.get(name, name)] = "transparent" if value == "none" else value
    return look


def _scale(plot: Plot, scale: Any) -> dict[str, Any]:
    aesthetic, kind = scale.aesthetics[0], type(scale).__name__.rpartition("_")[2]
    arguments = _stated(scale)
    if kind in ("log10", "reverse") and "limits" in arguments:
        # plotnine has already transformed them.
        arguments["limits"] = [float(end) for end in scale.inverse(np.array(arguments["limits"]))]
    if kind == "gradientn":
        arguments |= {"colours": list(scale.palette.colors), "na.value": scale.na_value}
    elif kind == "continuous" and aesthetic not in "xy":
        arguments["range"] = [float(x) * (_SIZE if aesthetic == "size" else 1) for x in scale.palette(np.array([0, 1]))]
    elif kind == "manual":
        arguments |= _manual(scale)
    if scale.name:
        arguments["name"] = scale.name
    guide = None if aesthetic in "xy" or kind == "identity" else _guide(plot, scale)
    return {"scale": f"scale_{_NAMES.get(aesthetic, aesthetic)}_{kind}", "arguments": arguments, "guide": guide}


def _stated(scale: Any) -> dict[str, Any]:
    """The lists that a scale states. What is left to a function is left to ggplot2's own."""
    arguments: dict[str, Any] = {"n.breaks": 3} if callable(scale.breaks) else {}
    for name in ("limits", "breaks", "minor_breaks", "labels", "expand"):
        if isinstance(values := getattr(scale, name, None), list | tuple):
            # A list that mixes whole numbers and fractions would reach R as a list, not as a vector.
            vector = [x if isinstance(x, str) else float(x) for x in values]
            arguments[name] = ([_text(x) or "" for x in values] if name == "labels" else vector) or None
    return arguments


def _manual(scale: scale_discrete) -> dict[str, Any]:
    values: Any = scale.palette(len(scale.limits) if isinstance(scale.limits, list) else 0)
    limits = list(scale.limits) if isinstance(scale.limits, list) else list(values)
    values = [values[name] for name in limits] if isinstance(values, dict) else list(values)[: len(limits)]
    values = (
        [(_SHAPES if scale.name == MARKED else _SOLID)[x] for x in values] if "shape" in scale.aesthetics else values
    )
    return {"limits": limits, "values": values}


def _guide(plot: Plot, scale: Any) -> dict[str, Any]:
    aesthetic = scale.aesthetics[0]
    guide = getattr(plot.guides, aesthetic)
    if not (scale.guide and scale.name):
        return {"guide": "guide_none", "arguments": {}}
    arguments = {"reverse": guide.reverse, "order": guide.order} if guide else {}
    if isinstance(guide, p9.guide_legend):
        arguments |= {"override.aes": _look("geom_point", guide.override_aes), "nrow": guide.nrow}
    if scale.guide == "colorbar":
        return {"guide": "guide_colourbar", "arguments": {**arguments, "display": "rectangles", "nbin": 48}}
    return {"guide": "guide_legend", "arguments": arguments}


def _axis(plot: Plot, side: str) -> dict[str, Any]:
    """Whether an axis is drawn and how its labels turn are said in its guide, so that they hold under any theme."""
    if plot.theme.themeables.is_blank(f"axis_text_{side}"):
        return {"guide": "guide_none", "arguments": {}}
    angle = plot.theme.getp((f"axis_text_{side}", "rotation"), 0)
    return {"guide": "guide_axis", "arguments": {"angle": angle} if angle else {}}


def _theme(theme: p9.theme) -> dict[str, Any]:
    """What differs from ggplot2's minimal theme: the sizes and colours of `texts`, and the lines that are `blank`."""
    texts = {}
    for name in _TEXTS:
        if not theme.themeables.is_blank(name):
            size, colour, weight = (theme.getp((name, key)) for key in ("size", "color", "weight"))
            texts[name.replace("_", ".")] = {
                "size": size,
                "colour": to_hex(colour if isinstance(colour, str) else theme.getp(("text", "color"))),
                "face": "bold" if weight == "bold" else "plain",
            }
    blank = [name.replace("_", ".") for name in _LINES if theme.themeables.is_blank(name)]
    return {
        "size": theme.getp(("text", "size")),
        "texts": texts,
        "blank": blank,
        "legend": theme.getp("legend_position"),
    }
