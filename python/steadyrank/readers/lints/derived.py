"""Names whose values are made from the others': means, totals, copies, differences and ratios."""

import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from steadyrank.base.arrays import Floats
from steadyrank.benchmark.labels import ROLES
from steadyrank.cards import card_for
from steadyrank.readers import vocabulary as names
from steadyrank.readers.lints.cube import Cube, Flag, last_digit, resolution

_BEYOND_CHANCE = 6
"""The cells in which a pattern must hold to count with no support from a name."""
_MOST_CELLS = 500
_MOST_IN_A_PAPER = 30


def summaries(cube: Cube, roles: tuple[str, ...] = ROLES) -> Iterator[Flag]:
    """A name says where to look, as does having none, or standing at an end of the header. The values decide."""
    for role in roles:
        labels = cube.names[role]
        suspects = [x for x in labels if not x or (names.like_summary(x) and not (role == "metric" and card_for(x)))]
        ends = _ends(labels) if cube.reading.across == [role] and role != "metric" else []
        if len(suspects) == len(labels) or not (suspects or ends):
            continue
        values, aside = cube.along(role), {*suspects, *cube.doubted}
        for name in dict.fromkeys([*suspects, *ends]):
            cells = values[:, np.flatnonzero(np.isfinite(values[labels.index(name)]))[:_MOST_CELLS]]
            parts = [cells[[x != name and x not in without for x in labels]] for without in (aside, suspects, ())]
            if flag := _summary(cube, role, name, name in suspects, cells[labels.index(name)], parts):
                yield flag


def _ends(labels: list[str]) -> list[str]:
    """The first and the last column, where a mean stands under any name, unless they are part of a numbered series."""
    shapes = [re.sub(r"\d+", "0", name) for name in labels]
    return [labels[at] for at in (0, -1) if shapes.count(shapes[at]) == 1 and len(labels[at]) > 1 and len(labels) > 2]


def _summary(cube: Cube, role: str, name: str, suspect: bool, own: Floats, parts: list[Floats]) -> Flag | None:
    if not (suspect and name) and (len(own) < 2 or np.ptp(own) == 0):
        return None
    # In a paper's table a summary is the rule, and in a tidy one the exception.
    laid_out, step = cube.reading.is_matrix or not name, cube.step(role, name)
    chances = (_chance(name if suspect and name else "mean", own, others, step) for others in parts)
    chance = next((x for x in chances if x is not None), None)
    if chance is not None and chance < (0.5 if laid_out else 1e-4):
        return Flag(role, name, f"sums up other {role}s", proved=True)
    if suspect and name and (chance is not None or (role != "metric" and _is_unlike(name, own, parts[0], laid_out))):
        return Flag(role, name, "may be a summary of the others")
    return _unproved_average(role, name)


def _unproved_average(role: str, name: str) -> Flag | None:
    """ALL is a leukemia, and among methods Mean is a fair baseline."""
    if role == "dataset" and names.among(name, names.AVERAGES) and not names.among(name, "all"):
        return Flag(role, name, "may be an average of datasets that are not all here", hint=True)
    return None


def _chance(name: str, own: Floats, others: Floats, step: float) -> float | None:
    """How likely the values are to equal by chance the statistic that the name promises; None if they differ."""
    count = np.isfinite(others).sum(axis=0)
    own, x, n = own[count > 1], others[:, count > 1], count[count > 1]
    if not len(own):
        return None
    mean, sd = np.nanmean(x, axis=0), np.nanstd(x, axis=0, ddof=1)
    if names.mentions(name, names.EXTREMES):
        # The best is the greatest on one metric and the least on another. In a few cells, a tie with it is no rarity.
        tied = np.isclose(own, np.nanmin(x, axis=0)) | np.isclose(own, np.nanmax(x, axis=0))
        return float(len(own) < _BEYOND_CHANCE) if tied.all() and sd.any() else None
    promised = {
        "mean avg average overall total all aggregate": [mean],
        "median": [np.nanmedian(x, axis=0)],
        "geomean gmean geo geometric": [np.exp(np.nanmean(np.log(np.abs(x) + 1e-300), axis=0))],
        "sum all total": [mean * n],
        names.SPREADS: [sd, np.nanstd(x, axis=0), sd / np.sqrt(n)],
        "var variance": [sd**2, np.nanvar(x, axis=0)],
        "count": [n],
    }
    for values in (found for words, group in promised.items() if names.mentions(name, words) for found in group):
        # Rounding is off by a quarter of a step on average, and a long table may have a stale row.
        off = np.abs(values - own) / step
        if np.mean(off <= 1.01) >= 0.9 and np.median(off) <= 0.51 and (sd > step).any():
            return 0.0 if off.max() < 1e-6 else float(np.prod(2 * step / np.maximum(sd, 2 * step)))
    return 0.0 if names.mentions(name, names.AVERAGES) and _is_weighted_mean(own, x, _BEYOND_CHANCE, step) else None


def _is_unlike(name: str, own: Floats, others: Floats, laid_out: bool) -> bool:
    """Whether values that are no statistic of the others still do what their name says: count, rank or lie between."""
    compared = np.isfinite(others).any(axis=0)
    if not compared.any():
        return laid_out and len(own) > 0
    own, low, high = own[compared], np.nanmin(others[:, compared], axis=0), np.nanmax(others[:, compared], axis=0)
    outside = ((own < low) | (own > high)).mean()
    if names.mentions(name, names.TALLIES) and outside > 0.5:
        counts = (own % 1 == 0).all() and own.max() > 1 and (others % 1 > 0).any()
        if counts or (own.min() >= 1 and (laid_out or own.max() <= len(own))):
            return True
    far = ((np.abs(own) < np.abs(low) / 3) | (np.abs(own) > 3 * np.abs(high))).all()
    average = names.mentions(name, names.AVERAGES) and not names.among(name, "all") and outside == 0
    return laid_out and bool(far or average)


def _is_weighted_mean(own: Floats, parts: Floats, spare: int, step: float) -> bool:
    """Whether `own` (cells,) is a weighted mean of `parts` (parts, cells), with `spare` more cells than unknowns."""
    full = np.isfinite(own) & np.isfinite(parts).all(axis=0)
    own, parts = own[full], parts[:, full]
    if len(parts) < 2 or len(own) < len(parts) - 1 + spare:
        return False
    free = np.linalg.lstsq((parts[1:] - parts[0]).T, own - parts[0], rcond=None)[0]
    weights = np.array([1 - free.sum(), *free])
    used = parts[weights > 0.1 / len(parts)]
    if np.abs(weights @ parts - own).max() > 1.01 * step or weights.min() <= -0.02 or len(used) < 2:
        return False
    # Parts that differ by a constant, or hardly at all, are fitted by anything between them.
    return bool(np.ptp(used - used[0], axis=1).max() > 8 * step and np.abs(used - own).max(axis=1).min() > 2 * step)


def suites(cube: Cube) -> Iterator[Flag]:
    """A dataset that is a weighted mean of those named after it, as ``quiz`` is of ``quiz_art``, under any metric."""
    position = {name: at for at, name in enumerate(cube.names["dataset"][:20_000])}
    families: dict[str, list[str]] = {}
    for name in position:
        stems = (name[:end] for end in range(len(name) - 1, 0, -1) if not name[end].isalnum())
        if parent := next((stem for stem in stems if stem in position), None):
            families.setdefault(parent, []).append(name)
    scores = [k for k, name in enumerate(cube.names["metric"]) if not ((card := card_for(name)) and card.cost)]
    for parent, children in families.items():
        # (datasets, metrics, methods)
        family = cube.values[:_MOST_CELLS, [position[x] for x in (parent, *children)]]
        own, *parts = family[..., scores].transpose(1, 2, 0)
        mine, theirs = (np.isfinite(x).any(axis=-1) for x in (own, np.sum(parts, axis=0)))
        if mine.any() and theirs.any():
            k = mine.argmax()
            means = np.array(parts)[:, k if theirs[k] else theirs.argmax()]
            if _is_weighted_mean(own[k], means, 2, cube.step("dataset", parent)):
                yield Flag("dataset", parent, "is a weighted mean of {names}", True, tuple(children))


def copies(cube: Cube) -> Iterator[Flag]:
    """Metrics that repeat another or its complement, and error bars that are listed as metrics."""
    metrics, options = cube.names["metric"], cube.options
    if not 1 < len(metrics) <= 200:
        return
    values = dict(zip(metrics, np.moveaxis(cube.values, 2, 0).reshape(len(metrics), -1), strict=True))
    for name in metrics:
        bar = re.fullmatch(rf"(?i)(.+?)[\W_]+(?:{names.SPREADS.replace(' ', '|')})\W?", name)
        if bar and bar[1] in {*metrics, *map(names.without_centre, metrics)}:
            yield Flag("metric", name, "is an error bar of {names}", True, (bar[1],))
        elif names.is_value(name) and not options.wants(name) and len(values) > 1 and _is_coalesced(name, values):
            del values[name]
            yield Flag("metric", name, "repeats values of the other metrics", proved=True)

    def standing(name: str) -> tuple[object, ...]:
        worse = names.mentions(name, "err error loss neg")
        return name in cube.reading.beside, not options.states(name), card_for(name) is None, worse, name

    for kept, name in combinations(sorted(values, key=standing), 2):
        # Most pairs differ in their first cells already.
        if kept in values and name in values and _relation(values[kept][:50], values[name][:50]):
            relation = _relation(values[kept], values[name])
            if relation and _is_credible(relation, kept, name, len(np.unique(values[name][np.isfinite(values[name])]))):
                del values[name]
                yield Flag("metric", name, f"is {relation} of {{names}}", True, (kept,))


def _is_coalesced(name: str, values: dict[str, Floats]) -> bool:
    """Whether each value, or its negative, is that of another metric."""
    filled = np.flatnonzero(np.isfinite(values[name]))[:_MOST_CELLS]
    own, others = values[name][filled], [x[filled] for other, x in values.items() if other != name]
    return len(np.unique(own)) > 1 and bool(np.isclose(np.abs(own), np.abs(others), rtol=1e-5).any(axis=0).all())


def _relation(a: Floats, b: Floats) -> str | None:
    a, b = a[np.isfinite(b)], b[np.isfinite(b)]
    if any((np.abs(a * scale - b) <= 1e-9 * np.abs(b)).all() for scale in (1, 100, 0.01)):
        return "a copy"
    if not np.ptp(a + b) <= 0.005:
        return None
    slack = min(resolution(a), resolution(b), 0.002) * 1.01
    complete = any(np.allclose(a + b, x, rtol=0, atol=slack * (x > 0) + 1e-12) for x in (1, 100, 0))
    return "the complement" if complete else None


def _is_credible(relation: str, first: str, second: str, distinct: int) -> bool:
    """Few cells agree by chance, so there the names must point the same way."""
    cards = card_for(first), card_for(second)
    ways = {card.polarity for card in cards if card}
    if distinct < 2 or (len(ways) == 2 if relation == "a copy" else all(cards) and len(ways) == 1):
        return False
    if distinct >= (4 if all(cards) else 3):
        return True
    alike = bool(cards[0]) and cards[1] in (None, cards[0])
    return alike if relation == "a copy" else names.mentions(second, "err error loss neg")


def totals(cube: Cube) -> Iterator[Flag]:
    """Metrics that are the mean or the sum of a run of their neighbours."""
    metrics = list(cube.names["metric"])
    if not 2 < len(metrics) <= 200:
        return
    values = cube.values.reshape(-1, len(metrics))
    values = values[:: 1 + len(values) // 200].T
    values = values[:, np.isfinite(values).all(axis=0)]
    for at, name in reversed(list(enumerate(metrics))):
        hinted, own = names.mentions(name, "mean avg average overall total sum aggregate combined"), values[at]
        if (hinted or not card_for(name)) and len(own) >= (2 if hinted else _BEYOND_CHANCE):
            slack = 1.01 * resolution(own)
            summed = any(_is_summed_run(own, side, slack) for side in (values[:at], values[at + 1 :]))
            if summed and np.ptp(own) > (0 if hinted else 20 * slack):
                values = np.delete(values, at, axis=0)
                yield Flag("metric", name, "sums up other metrics", proved=True)


def _is_summed_run(own: Floats, others: Floats, slack: float) -> bool:
    running = np.concatenate([np.zeros((1, len(own))), others.cumsum(axis=0)])
    sums = ((running[size:] - running[:-size]) / x for size in range(2, len(running)) for x in (1, size))
    return any((np.abs(found - own) <= slack).all(axis=1).any() for found in sums)


def differences(cube: Cube) -> Iterator[Flag]:
    """In a wide table, the difference, the ratio or the relative change of two names before it."""
    for role in ("method", "dataset") if cube.reading.is_matrix else ("method",) if cube.reading.across else ():
        values = cube.along(role) if len(cube.names[role]) <= _MOST_IN_A_PAPER else np.empty((0, 0))
        for at in range(2, len(values)):
            cells = np.flatnonzero(np.isfinite(values[at, :_MOST_CELLS]))[:12]
            if len(np.unique(values[at, cells])) > 1 and _is_difference(values[at, cells], values[:at, cells]):
                yield Flag(role, cube.names[role][at], "is the difference or the ratio of two others")


def _is_difference(own: Floats, before: Floats) -> bool:
    # A gain is often over the best of the rest, whichever that is.
    sources = np.vstack([before, np.fmin.reduce(before[:-1]), np.fmax.reduce(before[:-1])])
    a, b, step, own_step = sources[:, None], sources[None], last_digit(before), last_digit(own)
    with np.errstate(all="ignore"):
        ratio, rounding = a / b, (step / np.abs(a) + step / np.abs(b)) * np.abs(a / b) / 2
        forms = [(a - b, step + np.zeros_like(ratio))]
        forms += [(x * scale, rounding * scale) for x in (ratio, ratio - 1, 1 - ratio) for scale in (1, 100)]
        for result, error in forms:
            slack = error + own_step * 0.51
            chance = np.minimum(2 * slack / np.ptp(own), 1).prod(axis=-1) * ratio[..., 0].size
            if ((np.abs(result - own) <= slack).all(axis=-1) & (chance < 0.01)).any():
                return True
    return False
