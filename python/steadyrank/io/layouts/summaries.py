"""Methods, datasets, metrics and replicates that only sum up the others."""

import numpy as np
import polars as pl

from steadyrank.arrays import Floats
from steadyrank.cards import card_for
from steadyrank.errors import spell
from steadyrank.io.layouts import vocabulary as names
from steadyrank.io.layouts.layout import Layout
from steadyrank.io.layouts.long import CELL, key
from steadyrank.io.layouts.options import Options, Question
from steadyrank.io.layouts.splitting import KEYS
from steadyrank.io.layouts.table import HEADER, PART, ROW, Table, as_numbers
from steadyrank.words import listed

_HINT = (
    r"(?i)mean|av(?:era)?g|overall|total|rank|win|loss|ties|draws|median|sum|min|max|best|worst|all|count|std|sd|se|"
    r"p.?val|w.?[td].?l|improv|var|ci|iqr|position|place|aggregate"
)
_NOT_METHODS = "overall total rank ranks ranking wins win losses ties draws score scores"


def resolution(values: Floats) -> float:
    """One unit in the last decimal place to which these numbers are written, and at most 0.01."""
    finite = values[np.isfinite(values)]
    places = next((at for at in range(2, 9) if np.allclose(np.round(finite, at), finite, rtol=1e-12, atol=0)), 8)
    return 10.0**-places


def suspects(role: str, labels: list[str], options: Options) -> list[str]:
    """The names that may be summaries."""
    found = pl.Series(labels, dtype=pl.String)
    hinted = [name for name in found.filter(found.str.contains(_HINT)) if name not in options.keep]
    if role == "metric":
        bases = names.measured_names(labels) if hinted else set()
        summaries = [x for x in hinted if names.is_summary(x) or names.is_statistic(x) or names.is_spread(x, bases)]
        return [name for name in summaries if not options.knows(name)]
    return [name for name in hinted if names.is_summary(name) or names.is_statistic(name) or _is_verdict(name)]


def _is_verdict(name: str) -> bool:
    """Whether a row is one that papers put below a table: ``Mean accuracy``, ``p-value``, ``W/T/L``."""
    if names.among(name, "pvalue pvalues pval wtl wdl improv improvement relativeimprovement"):
        return True
    return names.starts_like_summary(name) and card_for(" ".join(names.tokens(name)[1:])) is not None


def without_summaries(long: Table, layout: Layout, options: Options, labels: dict[str, list[str]]) -> Table:
    """Without summary rows. A name such as Mean or VAR may be a method, so there the values decide."""
    for role, found in labels.items():
        doubted = [] if role == "metric" and layout.across == [role] else suspects(role, found, options)
        if len(doubted) == len(found) and role != "replicate":
            continue
        if dropped := [name for name in doubted if _sums_up(long, role, name, doubted)]:
            long = long.filter(~pl.col(key(role)).cast(pl.String).is_in(dropped).fill_null(False))
            layout.notes.append(f"Left out as summaries, and not {role}s: {listed(dropped)}.")
            layout.left_out |= dict.fromkeys(dropped, "summary")
    return long


def _sums_up(long: Table, role: str, name: str, doubted: list[str]) -> bool:
    usual = names.is_centre(name) or not names.is_statistic(name) or names.among(name, "median std sd stdev stddev")
    if role == "replicate" or (role != "method" and usual):
        return True
    if role == "method" and (names.mentions(name, _NOT_METHODS) or _is_verdict(name) or names.among(name, "std")):
        return True
    own, others = pl.col(key(role)) == name, ~pl.col(key(role)).is_in(doubted)
    rest = [key(other) for other in KEYS if other != role and key(other) in long.sample]
    rows = long.sample.select(*rest, key(role), PART, ROW, HEADER)
    rows = rows.with_columns(x=pl.Series(as_numbers(long.sample[CELL]), nan_to_null=True))
    nameless = rows.filter(own).select(pl.any_horizontal(pl.col(rest).is_null().all())).item()
    if nameless or (rows.filter(others)[key(role)].n_unique() > 1 and _matches(rows, name, own, others, rest)):
        return True
    # A summary comes after what it sums up.
    place = pl.struct(PART, ROW).rank("dense")
    last = rows.select(place.filter(own).min() > place.filter(others).max()).item()
    last = last or (rows[HEADER].n_unique() > 2 and rows[HEADER][-1] == name)
    if role == "method" and names.is_centre(name) and last:
        raise Question(
            f"Is {name} a summary? Its values are not the mean of the others. "
            f"If it is a method, add {spell(keep=[name])}.",
            ignore=[name],
        )
    return False


def _matches(rows: pl.DataFrame, name: str, own: pl.Expr, others: pl.Expr, rest: list[str]) -> bool:
    """Whether every value under a name is the statistic that the name promises."""
    x = pl.col("x").filter(others)
    promised = {
        "median": [x.median()],
        "sum all": [x.sum(), x.mean()],
        "min max minimum maximum best worst": [x.min(), x.max()],
        "sd stdev stddev se sem": [x.std(), x.std(0), x.std() / x.count().sqrt()],
        "var variance": [x.var(), x.var(0)],
        "count": [x.count()],
    }
    statistics = next((found for words, found in promised.items() if names.mentions(name, words)), [x.mean()])
    table = rows.group_by(rest).agg(
        pl.col("x").filter(own).mean(), *(statistic.alias(f"<{at}>") for at, statistic in enumerate(statistics))
    )
    given, *expected = table.drop(rest).filter(pl.col("x").is_finite()).to_numpy().astype(float).T
    with np.errstate(invalid="ignore"):
        return len(given) > 0 and bool((np.abs(np.array(expected) - given) <= resolution(given)).any(axis=0).all())
