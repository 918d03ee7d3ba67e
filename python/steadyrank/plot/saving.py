"""A figure that is drawn once, and then saved in any number of formats."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from io import BytesIO
from typing import Any, cast

import matplotlib as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.layout_engine import LayoutEngine
from plotnine import ggplot

from steadyrank.plot.lettering import GLYPH_WARNING

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}


class Drawing:
    """`ggplot.save` would build the figure anew for each file, and lay it out and paint it twice."""

    def __init__(self, figure: ggplot) -> None:
        self._settings: dict[Any, Any] = {
            **figure.theme.rcParams,
            "figure.autolayout": False,
            "figure.constrained_layout.use": False,
            "svg.fonttype": "none",
            # Without a salt the names of an SVG's parts are random.
            "svg.hashsalt": "steadyrank",
        }
        self._figure = deepcopy(figure).draw()
        # A canvas of its own keeps one renderer, so that each text is measured once for the layout and a PNG.
        FigureCanvasAgg(self._figure)
        with self._drawing():
            cast(LayoutEngine, self._figure.get_layout_engine()).execute(self._figure)
            self._figure.set_layout_engine(None)
        for axis in (axis for panel in self._figure.axes for axis in (panel.xaxis, panel.yaxis)):
            # matplotlib would measure every name again, to place a title that plotnine leaves empty.
            axis.set_label_coords(0, 0)

    @contextmanager
    def _drawing(self) -> Iterator[None]:
        """Letters that no font has were told of when the names were measured."""
        with mpl.rc_context(self._settings), warnings.catch_warnings():
            warnings.filterwarnings("ignore", GLYPH_WARNING)
            yield

    def saved(self, form: str, dpi: float | None = None) -> bytes:
        """The figure as "png", "svg" or "pdf". The same figure gives the same bytes."""
        buffer = BytesIO()
        for legend in self._figure.artists:
            # plotnine would keep a colour bar at its size in the dots of the first format.
            for bar in legend.findobj(lambda part: hasattr(part, "_dpi_corrected")):
                vars(bar)["_dpi_corrected"] = False
        with self._drawing():
            self._figure.savefig(buffer, format=form, dpi=dpi or "figure", **_OPTIONS[form])
        return _portable(buffer.getvalue().decode()).encode() if form == "svg" else buffer.getvalue()


def _portable(svg: str) -> str:
    """A small SVG without the characters that XML forbids, and with a kind of font for a viewer that lacks ours."""
    svg = re.sub(r'<metadata>.*?</metadata>|(?<=<g) id="[^"]*"', "", svg, flags=re.DOTALL)
    svg = re.sub(r"""<text style="[^"]*'DejaVu Sans'""", r"\g<0>, sans-serif", svg)
    return re.sub(r">\n\s*<", "><", _NOT_IN_XML.sub(" ", svg))
