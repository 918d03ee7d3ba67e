"""Array types, and the arithmetic that every kernel shares. NaN stands for "no value" throughout."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Axis = int | tuple[int, ...]

BUDGET = 1 << 20
"""Elements in one array of a batch: a few such arrays fit in the processor's cache."""
CACHED = 1 << 15
"""The budget for work that passes over its arrays many times: they then stay in the core's own cache."""


def chunks(length: int, size_of_one: int, budget: int = BUDGET) -> Iterator[slice]:
    """Cut a batch of `length` members into slices that keep to the memory budget."""
    step = max(1, budget // max(1, size_of_one))
    return (slice(start, min(start + step, length)) for start in range(0, length, step))


def divide(top: ArrayLike, bottom: ArrayLike, if_zero: float = np.nan) -> Floats:
    """top / bottom, and `if_zero` where the bottom is zero."""
    zero = np.equal(bottom, 0)
    if not zero.any():
        return np.asarray(np.divide(top, bottom))
    return np.where(zero, if_zero, np.divide(top, np.where(zero, 1, bottom)))


def lowest(x: Floats, axis: Axis = -1) -> Floats:
    """The minimum over the values present, keeping the axis."""
    return np.asarray(np.fmin.reduce(x, axis=axis, keepdims=True))


def highest(x: Floats, axis: Axis = -1) -> Floats:
    """The maximum over the values present, keeping the axis."""
    return np.asarray(np.fmax.reduce(x, axis=axis, keepdims=True))


def filled(x: Floats, value: float = 0.0) -> Floats:
    """`x` with `value` in its holes; `x` itself when it has none."""
    holes = np.isnan(x)
    return np.where(holes, value, x) if holes.any() else x


def present(x: Floats, axis: Axis = -1) -> Ints:
    """How many values are present, keeping the axis."""
    return np.asarray((~np.isnan(x)).sum(axis=axis, keepdims=True))


def present_first(seen: Mask) -> Ints:
    """The positions that each row has `seen`, in order, padded with others to the length of the fullest row."""
    return np.argsort(~seen, kind="stable")[..., : seen.sum(axis=-1).max(initial=0)]


def mean(x: Floats, axis: Axis = -1) -> Floats:
    """The mean of the values present, keeping the axis."""
    return divide(filled(x).sum(axis=axis, keepdims=True), present(x, axis))


def sd(x: Floats, axis: Axis = -1, ddof: int = 1) -> Floats:
    """The standard deviation of the values present, keeping the axis."""
    squares = (filled(x - mean(x, axis)) ** 2).sum(axis=axis, keepdims=True)
    return np.sqrt(divide(squares, np.maximum(present(x, axis) - ddof, 0)))
