"""One method against its rivals: in score, on each metric, on each dataset and in each lab."""

import math
from collections.abc import Sequence

import numpy as np
import plotnine as p9
import polars as pl

from steadyrank.base import SteadyrankError, check_choice, listed, percent
from steadyrank.base.arrays import divide
from steadyrank.base.ties import TOLERANCE
from steadyrank.cards import HIGHER
from steadyrank.mcda.datasets.lab_agreement import LabAgreement
from steadyrank.mcda.leader.effects import Effects, compared_metrics, ratio_words
from steadyrank.mcda.leader.records import entrants
from steadyrank.mcda.leader.standing import Standing
from steadyrank.plot.axes import Axis, Highlight, NothingToDrawError, first_of, method_axis, placed, spread_over
from steadyrank.plot.canvas import Plot, panel_width
from steadyrank.plot.declaring import figure_of, figure_of_method
from steadyrank.plot.forest import forest
from steadyrank.plot.layers import few_breaks, plain, text_layer
from steadyrank.plot.lettering import metric_headings, shortened, widest
from steadyrank.plot.theme import BLUE, FAINT, GREY, ORANGE, SMALL_SIZE

_VERDICTS = {"ahead": BLUE, "too close to call": GREY, "behind": ORANGE, "unknown": FAINT}
_PLACES = {"first": BLUE, "level with the best": GREY, "behind": ORANGE}
_CONTRASTS = {"better here": BLUE, "too close to call": GREY, "worse here": ORANGE}
_TALLEST, _LARGEST_EVEN_RATIO = 7.0, 5


def _rivals(report: Standing, highlight: Highlight, top: int | None) -> tuple[pl.DataFrame, Axis]:
    rows = method_axis(report, report.rivals["rival"], highlight, top)
    look = pl.col("verdict").replace("not apart", "too close to call")
    return placed(report.rivals.with_columns(method="rival", look=look), y=rows), rows


@figure_of_method
def standing(report: Standing, highlight: Highlight, top: int | None) -> Plot:
    """A method's lead in score over each rival, with its interval.

    A point right of zero is a lead over that rival; its colour and shape say whether the lead is beyond chance.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each rival: `rival`, `difference`, `difference_low`, `difference_high` and `verdict`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> figure = sr.plot.standing(sr.example(), "knn", draws=200)
    >>> figure.labels.title
    'Where does knn stand?'
    """
    (data, rows), name = _rivals(report, highlight, top), shortened([report.method])[0]
    place = "It is provisional." if report.rank is None else f"Its rank is {report.rank}."
    level = percent(report.options["level"])
    # In release 0.2.0 alone, the differences were not those of the scores.
    of_scores = report.over is None or "verdict_over_datasets" in report.rivals
    return forest(
        data,
        rows,
        "difference",
        ("difference_low", "difference_high"),
        key="It is",
        kinds=_VERDICTS,
        title=f"Where does {name} stand?",
        shows=f"The lead of {report.method} in score over each rival.",
        subtitle=f"{place} Rivals are in order of rank.",
        notes=[f"The {level} intervals allow for the number of rivals." if data["difference_low"].count() else ""],
        x="Its score minus the rival's" if of_scores else "Share of comparisons won, minus lost",
    )


@figure_of_method
def effects(report: Standing, metric: str | Sequence[str] | None, highlight: Highlight, top: int | None) -> Plot:
    """A method's difference from each rival on each metric, in the metric's unit, with its interval.

    On a ratio scale it is the geometric mean of the ratios. Colour and shape give the verdict on the ranking's score,
    which an interval on one metric does not decide.

    Parameters
    ----------
    metric
        One metric or cost, or several. By default up to four, as fit a page: the heaviest first, the costs last.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each rival and metric: `rival`, `metric`, `kind`, `effect`, `effect_low`,
        `effect_high` and `verdict`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> len(sr.plot.effects(sr.example(), "knn", metric="accuracy", draws=200).data)
    9
    """
    if report.effects.is_empty():
        raise NothingToDrawError(f"This result holds no effects of {report.method}. If it is old, audit it again.")
    known = report.effects["metric"].unique(maintain_order=True).to_list()
    given = [
        check_choice("metric", name, tuple(known)) for name in ([metric] if isinstance(metric, str) else metric or ())
    ]
    rivals, rows = _rivals(report, highlight, top)
    across, tall = 1 if panel_width(4, rows) < 1.9 else 2, rows.inches + 0.5
    most = across * min(2, max(1, int(_TALLEST / tall)))
    metrics = Axis("metric", list(dict.fromkeys(given))) if given else first_of("metric", known, "first metrics", most)
    data = placed(report.effects.join(rivals.select("rival", "method", "verdict", "look"), "rival"), at=metrics, y=rows)
    ratio, ends = pl.col("kind") == "ratio", {"x": "effect", "low": "effect_low", "high": "effect_high"}
    extreme = pl.max_horizontal(pl.col(ends.values()).log().abs()).max().over("metric", "kind")
    logged = ratio & (extreme > math.log(_LARGEST_EVEN_RATIO))
    data = data.with_columns(
        **{name: pl.when(logged).then(pl.col(end).log10()).otherwise(end) for name, end in ends.items()},
        form=pl.when(logged).then(pl.lit("log10 ratio")).otherwise("kind"),
    )
    heads = [_heading(report, name, form) for name, form in data["metric", "form"].rows()]
    panels, level = list(dict.fromkeys(heads)), percent(report.options["level"])
    across = min(across, len(panels))
    shared = data.filter(ratio)["n_datasets"]
    scope = "with the datasets held fixed" if report.over == "replicates" else "over the datasets"
    return forest(
        data.with_columns(panel=pl.Series(heads, dtype=pl.Enum(panels))),
        rows,
        "x",
        ("low", "high"),
        p9.scale_x_continuous(breaks=few_breaks, labels=plain),
        key="In the ranking it is",
        kinds=_VERDICTS,
        origin=(pl.col("form") == "ratio").cast(float),
        title=f"By how much does {shortened([report.method])[0]} differ?",
        shows=f"How far {report.method} differs from each rival, on the results that both have.",
        notes=[
            f"A bar is a {level} interval {scope}, taken by itself." if data["low"].count() else "",
            f"A ratio is {ratio_words(max(shared))}." if len(shared) else "",
            "A heading says whether higher or lower is better.",
            "Colour is the verdict on the ranking's score, which allows for the number of rivals.",
            metrics.note,
        ],
        x="Against the rival",
        panels=across,
        width=max(3.6, 2.4 * across),
        height=tall * math.ceil(len(panels) / across) - 0.2,
    )


def _heading(report: Standing, metric: str, form: str) -> str:
    card = report.study.source.cards_by_metric[metric]
    name = metric_headings(report.study, [metric], 30)[0] if form == "difference" else shortened([metric], 30)[0]
    name += "" if card.target is None else ", distance from its target"
    return f"{name}\n{form} {'↑' if card.polarity == HIGHER else '↓'}"


@figure_of_method
def gaps(report: Standing, metric: str | None) -> Plot:
    """A method's gap to the best of its rivals on each dataset.

    Right of zero is a lead. The rival is named if there is room.

    Parameters
    ----------
    metric
        The gap is in this metric's unit, or on a ratio scale in percent of the larger value. By default the only
        scored metric; with several, the gap is that of the scores on the dataset.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each dataset: `dataset`, `gap` and `best_rival`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> len(sr.plot.gaps(sr.example(), "knn", metric="accuracy", draws=200).data)
    16
    """
    metric = report.metrics["metric"][0] if metric is None and len(report.metrics) == 1 else metric
    table, unit = report.datasets.filter(status="ok").select("dataset", "best_rival", gap="lead"), "score"
    if metric is not None:
        table, unit = _measured_gaps(report, metric)
    table = table.fill_nan(None).drop_nulls("gap").sort(-pl.col("gap").round(9), "dataset")
    if table.is_empty() or len(report.datasets) < 2:
        raise NothingToDrawError(f"The gaps need several datasets, and a result of {report.method} and of a rival.")
    rows, gap = spread_over("dataset", table["dataset"], "datasets").with_pitch(0.2), pl.col("gap")
    first, level, behind = map(pl.lit, _PLACES)
    data = placed(table, y=rows).with_columns(
        look=pl.when(gap > TOLERANCE).then(first).when(gap < -TOLERANCE).then(behind).otherwise(level)
    )
    methods = report.study.source.methods
    names = ["Best rival", *(shortened([x], 30)[0] if x in methods else "several" for x in data["best_rival"])]
    low, high = data.select(gap.min().clip(upper_bound=0), high=gap.max().clip(lower_bound=0)).row(0)
    beside = widest(names, SMALL_SIZE) + 0.15
    width, absent = panel_width(3.0 + beside, rows), len(report.datasets) - len(table)
    named, reach = width > beside + 0.9, (high - low or 1) * beside / max(width - beside - 0.1, 0.8)
    return forest(
        data,
        rows.reaching(-0.5) if named else rows,
        "gap",
        None,
        text_layer({"x": high + reach, "y": [0, *data["y"]], "text": names}, ha="right", color=GREY) if named else None,
        p9.scale_x_continuous(breaks=few_breaks((low, high)), labels=plain, expand=(0.03, 0)),
        p9.theme(panel_grid_major_y=p9.element_blank()),
        key="It is",
        kinds=_PLACES,
        title=f"Where does {shortened([report.method])[0]} win and lose?",
        shows=f"The gap between {report.method} and the best of its rivals on each dataset.",
        notes=[
            "Right of zero is a lead. The gaps are as measured, and are no test.",
            f"Not shown: {absent:,} of the datasets, where it or every rival has no result." if absent else "",
        ],
        x=f"Lead in {unit}",
        width=width,
    )


def _measured_gaps(report: Standing, metric: str) -> tuple[pl.DataFrame, str]:
    """The gap on each dataset in one metric, and the words for its unit."""
    field = entrants(report.study, report.method)
    found = Effects(
        field, check_choice("metric", metric, tuple(compared_metrics(field))), field.methods.index(report.method)
    )
    leads = np.where(found.shared, found.sign * (found.own - found.theirs), np.inf)
    if relative := found.card.ratio_scale:
        leads = np.where(found.shared, 100 * divide(leads, np.maximum(found.own, found.theirs), if_zero=0.0), np.inf)
    leads[:, found.m] = np.inf
    least = leads.min(axis=1)
    rivals = [
        listed(np.array(field.methods)[row <= gap + TOLERANCE].tolist(), 1)
        for row, gap in zip(leads, least, strict=True)
    ]
    table = pl.DataFrame({"dataset": field.datasets, "best_rival": rivals, "gap": least})
    unit = f"{metric} (% of the larger value)" if relative else metric_headings(field, [metric], 30)[0]
    return table.filter(pl.col("gap").is_finite()), unit


@figure_of
def lab_agreement(report: LabAgreement, method: str | None, rival: str | None) -> Plot:
    """A forest plot by lab: how much more a method wins there than elsewhere, or how often it beats one rival.

    Parameters
    ----------
    method
        By default the one on which the labs most surely differ.
    rival
        Draw the method's share of wins against this one, with Wilson's interval.

    Returns
    -------
    plotnine.ggplot
        Its `data` has a row for each `lab`, with the `difference` or the `share`, and `low` and `high`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> scores = sr.example()
    >>> merged = sr.merge({"ours": scores.select(source="bundled"), "theirs": scores.drop(source="bundled")})
    >>> sr.plot.lab_agreement(merged, method="lda", rival="knn").data["lab"].to_list()
    ['ours', 'theirs']
    """
    method = report.contrasts["method"][0] if method is None else method
    table = (
        report.contrasts.filter(method=method) if rival is None else report.records.filter(method=method, rival=rival)
    )
    if table.is_empty():
        shared = listed(report.contrasts["method"].unique().sort(), 20)
        raise SteadyrankError(
            f"There is nothing to draw for {listed(filter(None, (method, rival)))}. Labs share {shared}."
        )
    name, other = shortened([method, rival or ""])
    if rival:
        share, allowance = pl.col("share"), 1.96**2 / pl.col("n_clusters")
        centre, half = share + allowance / 2, (allowance * (share * (1 - share) + allowance / 4)).sqrt()
        table = table.with_columns(low=(centre - half) / (1 + allowance), high=(centre + half) / (1 + allowance))
    else:
        better, close, worse = map(pl.lit, _CONTRASTS)
        kind = pl.when(~pl.col("apart")).then(close).when(pl.col("difference") > 0).then(better).otherwise(worse)
        table = table.with_columns(look=kind)
    labs = first_of("lab", table["lab"].sort(), "first labs").with_pitch(0.3)
    return forest(
        placed(table, y=labs).with_columns(
            x=100 * pl.col("share" if rival else "difference"), start=100 * pl.col("low"), end=100 * pl.col("high")
        ),
        labs,
        "x",
        ("start", "end"),
        p9.scale_x_continuous(limits=(0, 100)) if rival else None,
        key="Allowing for\nall the tests",
        kinds=None if rival else _CONTRASTS,
        origin=50.0 if rival else 0.0,
        title=f"Does {name} beat {other} everywhere?" if rival else f"Does {name} fare the same everywhere?",
        shows=f"The wins of {method} against {rival or 'its rivals'} in each lab.",
        notes=["A bar is a 95% interval over the datasets, taken by itself."],
        x="Share of wins (%)" if rival else "Wins here less wins elsewhere (percentage points)",
    )
