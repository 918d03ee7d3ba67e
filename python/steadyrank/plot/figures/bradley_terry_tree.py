"""The Bradley-Terry tree, over the worths in each of its leaves."""

from typing import Any

import plotnine as p9
import polars as pl

from steadyrank.base import counted, p_value
from steadyrank.mcda.datasets.bradley_terry_tree import BradleyTerryTree
from steadyrank.plot.axes import Highlight, method_axis, placed
from steadyrank.plot.canvas import Plot, figure, panel_width
from steadyrank.plot.declaring import figure_of
from steadyrank.plot.layers import NO_GRID, decimals, segment_layer, text_layer
from steadyrank.plot.lettering import metric_text, shortened, wrapped
from steadyrank.plot.theme import BLUE, FAINT, GREY, INK, LABEL_SIZE, SMALL_SIZE, on_paper

_LEVEL, _WIDEST = 0.95, 20.0
"""In inches: one level of the tree, and all its leaves."""
_BAR = 0.55
"""The longest bar, as a share of a leaf's width."""
_WORTH = pl.when(pl.col("worth") < 0.001).then(pl.lit("<0.001")).otherwise(decimals("worth", 3))


@figure_of
def bradley_terry_tree(report: BradleyTerryTree, highlight: Highlight, top: int | None) -> Plot:
    """The splits of the datasets by their features, and under each leaf the methods' worths there.

    Within a leaf, one method beats another with the odds of their worths. The best in each leaf is blue.

    Parameters
    ----------
    top
        How many of the leading methods to show, up to 150. By default 30.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each leaf and method: `node`, `method`, `worth` and `rank`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.bradley_terry_tree(sr.example(), metric="accuracy", features=["task"], top=3)
    >>> figure.data["method"].n_unique()
    3
    """
    nodes, splits, worths = (x.filter(metric=report.metric) for x in (report.nodes, report.splits, report.worths))
    children = {node: (left, right) for node, left, right in splits.select("node", "left", "right").iter_rows()}
    leaves = _leaves(1, children)
    overall = worths.filter(node=1).sort("group", "rank", "method", nulls_last=True)["method"]
    rows = method_axis(report, overall, highlight, top, 30, worths.filter(rank=1)["method"])
    # The unit of x is a leaf, and that of y a row of methods. The tree stands above the rows, where y is negative.
    leaf_width = min(max(1.05 if on_paper() else 1.4, panel_width(3.6, rows) / len(leaves)), _WIDEST / len(leaves))
    levels = pl.when("leaf").then(0).otherwise(pl.max("depth") - pl.col("depth"))
    middles = pl.Series([_middle(node, children, leaves) for node in nodes["node"]])
    nodes = nodes.with_columns(x=middles, y=-0.1 - _LEVEL / rows.step * levels)
    data = placed(worths.filter(pl.col("node").is_in(leaves)).drop_nulls("worth"), y=rows)
    start = pl.col("node").replace_strict({leaf: at + 0.06 for at, leaf in enumerate(leaves)})
    data = data.with_columns(start=start, end=start + _BAR * pl.col("worth") / pl.col("worth").max())
    groups = placed(worths.filter(node=1), y=rows)
    borders = (groups.filter(pl.col("group").diff() != 0)["y"] - 0.5).to_list()
    ceiling = min(nodes["y"]) - (0.24 if children else 0.12) / rows.step
    baselines = data.select(x="start", xend="start", y=0.5, yend=len(rows) + 0.5).unique().sort("x")
    return figure(
        data,
        p9.aes(y="y"),
        p9.geom_rect(p9.aes(xmin="start", xmax="end", ymin="y - 0.36", ymax="y + 0.36", fill="rank == 1")),
        p9.scale_fill_manual({True: BLUE, False: FAINT}, guide=None),
        segment_layer(baselines, color=GREY, size=0.4),
        text_layer(data.with_columns(x=pl.col("end") + 0.03 / leaf_width, text=_WORTH), ha="left"),
        *_branches(nodes, splits, leaf_width, 1 / rows.step),
        p9.geom_hline(yintercept=borders, color=GREY, size=0.4, linetype="dashed") if borders else None,
        p9.scale_x_continuous(limits=(0, len(leaves)), expand=(0, 0), breaks=[]),
        NO_GRID,
        title="Does the order depend on the kind of dataset?",
        subtitle=_subtitle(report, len(leaves)),
        notes=[
            "Bars are worths: within a leaf, one method beats another with the odds of theirs. The best is blue.",
            "Methods that never meet have worths that cannot be compared." if data["group"].n_unique() > 1 else "",
            "A method with no bar was not run on those datasets." if len(data) < len(rows) * len(leaves) else "",
        ],
        x=None,
        y=rows.reaching(ceiling),
        width=leaf_width * len(leaves),
        least=leaf_width * len(leaves),
    )


def _leaves(node: int, children: dict[int, tuple[int, int]]) -> list[int]:
    return [leaf for child in children[node] for leaf in _leaves(child, children)] if node in children else [node]


def _middle(node: int, children: dict[int, tuple[int, int]], leaves: list[int]) -> float:
    if node not in children:
        return leaves.index(node) + 0.45
    return sum(_middle(child, children, leaves) for child in children[node]) / 2


def _branches(nodes: pl.DataFrame, splits: pl.DataFrame, leaf_width: float, inch: float) -> list[Any]:
    """The tree through each node's `x` and `y`. An `inch` is so many rows."""
    leaves = nodes.filter("leaf")
    sizes = pl.Series([counted(n, "dataset") for n in leaves["n_datasets"]])
    heads = text_layer(leaves.select("x", "y", text=sizes), LABEL_SIZE, fontweight="bold")
    if splits.is_empty():
        return [heads]
    ends = nodes.select("node", "parent", "rule", xend="x", yend="y")
    edges = ends.join(nodes.select("x", "y", parent="node"), "parent", maintain_order="left")
    arms, drops = edges.with_columns(yend="y"), edges.with_columns(x="xend", yend=pl.col("yend") - 0.1 * inch)
    levels = {row[side]: row[f"{side}_levels"] for row in splits.to_dicts() for side in ("left", "right")}
    rules = [_rule(rule, levels[node], leaf_width) for node, rule in edges.select("node", "rule").iter_rows()]
    names = splits["feature"].unique().sort().to_list()
    short = dict(zip(names, shortened(names, 24), strict=True))
    tests = [f"{short[feature]}\n{p_value(p)}" for feature, p in splits.select("feature", "p_value").iter_rows()]
    forks = splits.join(nodes, "node", maintain_order="left").select("x", "y", text=pl.Series(tests))
    middles = edges.select(x="xend", y=pl.col("y") + 0.46 * _LEVEL * inch, text=pl.Series(rules))
    boxed: dict[str, Any] = {"mapping": p9.aes("x", "y", label="text"), "inherit_aes": False, "color": INK}
    return [
        segment_layer(pl.concat([arms, drops]), color=GREY, size=0.5),
        p9.geom_label(data=middles, size=SMALL_SIZE, label_size=0, **boxed),
        p9.geom_label(data=forks, size=LABEL_SIZE, label_size=0.5, **boxed),
        heads,
    ]


def _rule(rule: str, levels: list[str] | None, width: float) -> str:
    """What leads to a node, in up to three lines: a comparison, or the levels of a category."""
    most = int(17 * width)
    if not levels:
        words = [shortened([word], most)[0] for word in shortened([rule], 2 * most + 4)[0].split()]
        return wrapped(" ".join(words), 0.9 * width, SMALL_SIZE)
    names = shortened(levels, most)
    return "\n".join(names if len(names) <= 3 else [*names[:2], f"and {len(names) - 2} more"])


def _subtitle(report: BradleyTerryTree, leaves: int) -> str:
    if not report.features:
        return f"Worths on {metric_text(report.metric)}. The datasets have no features to split them by."
    found = f"the datasets fall into {leaves} kinds" if leaves > 1 else "no feature is shown to matter"
    return f"On {metric_text(report.metric)}, {found} at alpha {report.alpha:g}."
