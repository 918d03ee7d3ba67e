"""Ranks and min-max scaling in which rounding never decides an order.

Sorted neighbours that differ by at most `TOLERANCE` times the larger of their magnitudes are one value. The magnitude
is 1 for normalized values and scores, and ``abs(x)`` for raw values. All functions work along the last axis, batch
over the others, and pass NaN through.
"""

import numpy as np

from steadyrank.arrays import Floats, Ints, Mask, divide, highest, lowest, present

TOLERANCE = 1e-12
Magnitude = Floats | float


def _runs(x: Floats, magnitude: Magnitude) -> tuple[Ints, Floats, Mask]:
    """Flat positions that sort each row, the sorted values, and where a run of tied values starts."""
    n = x.shape[-1]
    rows = np.ascontiguousarray(x).reshape(-1, n)
    # argsort leaves its vectorised path when it meets a NaN.
    order = np.fmin(rows, np.inf).argsort(axis=-1) if np.isnan(rows).any() else rows.argsort(axis=-1)
    order += np.arange(0, rows.size, n)[:, None]
    order = order.ravel()
    ordered = rows.ravel().take(order)
    reach: Magnitude = TOLERANCE * magnitude
    if isinstance(reach, np.ndarray):
        reach = np.broadcast_to(reach, x.shape).ravel().take(order)
        reach = np.maximum(reach[1:], reach[:-1])
    starts = np.empty(rows.size, dtype=bool)
    np.logical_not(ordered[1:] - ordered[:-1] <= reach, out=starts[1:])
    starts[::n] = True
    return order, ordered, starts


def ordering(x: Floats) -> tuple[Ints, Mask]:
    """For scores (rows, n), the position of each from the lowest up, and where a run of tied ones starts."""
    order, _, starts = _runs(x, 1.0)
    return order.reshape(x.shape) - np.arange(0, x.size, x.shape[1])[:, None], starts.reshape(x.shape)


def _unsorted(x: Floats, order: Ints, in_order: Floats) -> Floats:
    out = np.empty(x.size)
    out[order] = in_order
    out = out.reshape(x.shape)
    out[np.isnan(x)] = np.nan
    return out


def snap(x: Floats, magnitude: Magnitude = 1.0) -> Floats:
    """Replace each run of tied values by its smallest."""
    if x.shape[-1] < 2 or x.size == 0:
        return x
    ordered = np.sort(x, axis=-1)
    gaps = ordered[..., 1:] - ordered[..., :-1]
    widest = highest(magnitude) if isinstance(magnitude, np.ndarray) else magnitude
    near = ((gaps <= TOLERANCE * widest) & (gaps > 0)).any(axis=-1)
    if not near.any():
        return x
    rows = x[near]
    order, ordered, starts = _runs(rows, np.broadcast_to(magnitude, x.shape)[near])
    x = x.copy(order="K")
    x[near] = _unsorted(rows, order, ordered[starts][starts.cumsum() - 1])
    return x


def _ranks(x: Floats, magnitude: Magnitude, through: float) -> Floats:
    """Ascending ranks from 1; a run of ties takes the place `through` of the way from its first to its last."""
    if x.size == 0:
        return np.empty(x.shape)
    n = x.shape[-1]
    order, _, starts = _runs(x, magnitude)
    places = np.tile(np.arange(1.0, n + 1), x.size // n)
    if not starts.all():
        first = np.flatnonzero(starts)
        lengths = np.diff(first, append=x.size)
        places = np.repeat(places[first] + through * (lengths - 1), lengths)
    return _unsorted(x, order, places)


def competition_ranks(scores: Floats, magnitude: Magnitude = 1.0) -> Floats:
    """1 for the highest score; ties share their best place (1, 2, 2, 4)."""
    return _ranks(-scores, magnitude, 0.0)


def average_ranks(x: Floats, magnitude: Magnitude = 1.0) -> Floats:
    """1 for the lowest value; ties share the mean of their places (1, 2.5, 2.5, 4)."""
    return _ranks(x, magnitude, 0.5)


def dense_levels(x: Floats) -> Floats:
    """0 for the lowest value, and one more for each distinct value above it."""
    order, _, starts = _runs(x, 1.0)
    levels = starts.reshape(-1, x.shape[-1]).cumsum(axis=-1) - 1.0
    return _unsorted(x, order, levels.ravel())


def unit_ranks(x: Floats, anchors: int | None = None) -> Floats:
    """Average ranks of snapped values on [0, 1], among the first `anchors` of them; a lone value is 0.5."""
    field = x[..., :anchors]
    places = average_ranks(field, 0.0) - 1
    if anchors is not None:
        side = np.sign(x[..., anchors:, None] - field[..., None, :])
        places = np.concatenate([places, (np.nansum(side, axis=-1) + present(field) - 1) / 2], axis=-1)
    return divide(places, present(field) - 1, if_zero=0.5) + 0 * x


def unit_range(x: Floats, anchors: int | None = None, if_constant: float = 0.5) -> Floats:
    """Min-max scaling of snapped values, between the extremes of the first `anchors` of them."""
    return between(x, lowest(x[..., :anchors]), highest(x[..., :anchors]), if_constant)


def between(x: Floats, low: Floats, high: Floats, if_constant: float = 0.5) -> Floats:
    """0 at `low` and 1 at `high`. Where the two meet, a value off that point is half a unit to its side."""
    offset, flat = x - low, high == low
    scaled = offset / np.where(flat, 1, high - low)
    return np.where(flat, if_constant + np.sign(offset) / 2, scaled) if flat.any() else scaled
