"""Every figure of a result, as pictures."""

from copy import deepcopy
from io import BytesIO
from typing import TYPE_CHECKING, cast

from steadyrank import plot
from steadyrank.auditing import Audit
from steadyrank.progress import tracked
from steadyrank.tables import Report

if TYPE_CHECKING:
    from matplotlib.layout_engine import LayoutEngine
    from plotnine import ggplot

FIGURES: dict[str, tuple[str, ...]] = {
    "run": ("funky_heatmap",),
    "comparison": ("compare",),
    "bootstrap": ("bootstrap",),
    "critical_difference": ("critical_difference",),
    "skillings_mack": ("skillings_mack",),
    "dataset_discrimination": ("dataset_discrimination",),
    "difficulty_concordance": ("difficulty_concordance",),
    "bradley_terry_tree": ("bradley_terry_tree",),
    "leave_one_dataset_out": ("leave_one_dataset_out",),
    "leave_one_metric_out": ("leave_one_metric_out",),
    "leave_one_group_out": ("leave_one_group_out",),
    "leave_one_method_out": ("leave_one_method_out",),
    "variance_decomposition": ("variance_decomposition",),
    "specification_curve": ("specification_curve",),
    "smaa": ("smaa",),
    "aggregation_agreement": ("aggregation_agreement", "aggregation_effect"),
    "normalization_agreement": ("normalization_agreement", "normalization_effect"),
    "weighting_agreement": ("weighting_agreement", "weighting_effect"),
    "pooling_agreement": ("pooling_agreement", "pooling_effect"),
    "missing_agreement": ("missing_agreement", "missing_effect"),
    "dataset_concordance": ("dataset_concordance", "dataset_struggle"),
    "strata_agreement": ("strata_agreement",),
    "standing": ("standing",),
    "control_check": ("control_check",),
    "quality_and_cost": ("quality_and_cost",),
    "group_weight_sweep": ("group_weight_sweep",),
    "noise_ceiling": ("noise_ceiling", "noise_components"),
    "representative_datasets": ("representative_datasets",),
    "tipping_point": ("tipping_point",),
    "pairwise_superiority": ("pairwise_superiority",),
    "metric_redundancy": ("metric_redundancy",),
}
"""The figures of each report, by their names in `steadyrank.plot`."""


def rendered(result: Report) -> list[tuple[str, str, bytes]]:
    """The figure's name, its report's name and a PNG, for every figure of an audit, a run or a report."""
    reports = result.reports if isinstance(result, Audit) else {result.name: result}
    wanted = [(figure, name) for name in reports for figure in FIGURES.get(name, ())]
    return [(figure, name, png(getattr(plot, figure)(result))) for figure, name in tracked(wanted, "Figures")]


def png(figure: "ggplot") -> bytes:
    """The PNG that `figure.save` writes, laid out once and drawn once where `save` does each twice."""
    import matplotlib as mpl

    buffer, drawn = BytesIO(), deepcopy(figure).draw()
    with mpl.rc_context({**figure.theme.rcParams, "figure.autolayout": False, "figure.constrained_layout.use": False}):
        cast("LayoutEngine", drawn.get_layout_engine()).execute(drawn)
        drawn.set_layout_engine(None)
        drawn.savefig(buffer, format="png", dpi="figure")
    return buffer.getvalue()
