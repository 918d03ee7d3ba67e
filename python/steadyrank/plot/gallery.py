"""Every figure of a result, as pictures."""

from io import BytesIO
from typing import TYPE_CHECKING

from steadyrank import plot
from steadyrank.auditing import Audit
from steadyrank.progress import tracked
from steadyrank.tables import Report

if TYPE_CHECKING:
    from plotnine import ggplot

FIGURES: dict[str, tuple[str, ...]] = {
    "dataset_concordance": ("dataset_concordance", "dataset_struggle"),
    "strata_agreement": ("strata_agreement",),
    "standing": ("standing",),
    "control_check": ("control_check",),
    "quality_and_cost": ("quality_and_cost",),
    "group_weight_sweep": ("group_weight_sweep",),
}
"""The figures of each report, by their names in `steadyrank.plot`."""


def rendered(result: Report) -> list[tuple[str, str, bytes]]:
    """The figure's name, its report's name and a PNG, for every figure of an audit, a run or a report."""
    reports = result.reports if isinstance(result, Audit) else {result.name: result}
    wanted = [(figure, name) for name in reports for figure in FIGURES.get(name, ())]
    return [(figure, name, png(getattr(plot, figure)(result))) for figure, name in tracked(wanted, "Figures")]


def png(figure: "ggplot") -> bytes:
    """A figure as a PNG."""
    buffer = BytesIO()
    figure.save(buffer, "png", verbose=False)
    return buffer.getvalue()
