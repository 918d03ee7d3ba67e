"""Kendall's tau-b (Kendall 1945), over the entries that two rankings share.

A ranking is any numbers along the last axis. Equal numbers are ties, so pass ranks or snapped values. NaN is a hole in
a ranking, and an undefined tau: fewer than two shared entries, or all of them tied on one side.
"""

from collections.abc import Iterator
from itertools import combinations_with_replacement, product

import numpy as np

from steadyrank.base.arrays import Floats, Ints, Mask, chunks, divide, filled, present, present_first
from steadyrank.base.threads import all_threads
from steadyrank.base.ties import competition_ranks

_TILE = 1024
_LONG = 500
"""Past this many entries, comparing every pair of them is slower than scipy's sort of two rankings."""
_SHORT, _SPARSE = 200, 20
"""Rankings of more entries than the first, with under one in so many present, are compared as sparse matrices."""
Tile = tuple[slice, slice]


def tau_against(reference: Floats, rankings: Floats) -> Floats:
    """Each ranking against the reference, or against its own if the reference is a batch too. (..., n) -> (...)."""
    x, y = np.broadcast_arrays(reference, rankings)
    shape, n = x.shape[:-1], x.shape[-1]
    if n < 2 or x.size == 0:
        return np.full(shape, np.nan)
    x, y = x.reshape(-1, n), y.reshape(-1, n)
    if n > _LONG:
        return np.reshape([_by_sorting(a, b) for a, b in zip(x, y, strict=True)], shape)
    counts = np.zeros((3, len(x)))
    for part in chunks(len(x), n, budget=1 << 17):
        unshared = np.isnan(x[part]) | np.isnan(y[part])
        of_x, of_y = (_signs(_places(np.where(unshared, np.nan, side[part]))) for side in (x, y))
        for a, b in zip(of_x, of_y, strict=True):
            counts[:, part] += [terms.sum(axis=0, dtype=np.int16) for terms in (a * b, a * a, b * b)]
    return _tau(*counts).reshape(shape)


def tau_matrix(rankings: Floats) -> tuple[Floats, Ints]:
    """Tau between every two rows, and how many entries they share. (..., rows, n) -> twice (..., rows, rows)."""
    *batch, rows, n = rankings.shape
    x = rankings.reshape(int(np.prod(batch)), rows, n)
    if not (used := np.any(~np.isnan(x), axis=1, keepdims=True)).all():
        x = np.take_along_axis(x, present_first(np.asarray(used)), axis=-1)
    tau = np.empty((len(x), rows, rows))
    for a, b in tiles(rows):
        for part in chunks(len(x), rows * max(x.shape[1:]), budget=1 << 17):
            tau[part, a, b] = _between(x[part, a], None if a == b else x[part, b])
        if a != b:
            tau[:, b, a] = tau[:, a, b].swapaxes(-1, -2)
    return tau.reshape(*batch, rows, rows), shared_counts(rankings)


def shared_counts(rankings: Floats) -> Ints:
    """How many entries every two rows share. (..., rows, n) -> (..., rows, rows)."""
    seen = ~np.isnan(rankings)
    if seen.all():
        return np.full((*seen.shape[:-1], seen.shape[-2]), seen.shape[-1], dtype=np.int32)
    ones = seen.astype(np.float32)
    return np.asarray(ones @ ones.swapaxes(-1, -2), dtype=np.int32)


def tiles(rows: int) -> Iterator[Tile]:
    """The tiles of a matrix that lie on or above its diagonal."""
    cuts = list(chunks(rows, 1, budget=_TILE))
    return ((a, b) for at, a in enumerate(cuts) for b in cuts[at:])


def tau_tile(rankings: Floats, tile: Tile) -> Floats:
    """One tile of the matrix of (rows, n) rankings, for summaries of a matrix that is too large to hold."""
    a, b = tile
    return np.asarray(_between(rankings[None, a], None if a == b else rankings[None, b])[0])


def _between(x: Floats, y: Floats | None) -> Floats:
    """(batch, rows, n) against (batch, columns, n), or against itself. -> (batch, rows, columns)."""
    batch, rows, n = x.shape
    other = x if y is None else y
    columns = other.shape[1]
    tau = np.full((batch, rows, columns), np.nan)
    if n < 2:
        return tau
    if n > _SHORT and max(present(x).max(), present(other).max()) * _SPARSE < n:
        return np.array([_by_own_pairs(a, b) for a, b in zip(x, other, strict=True)])
    # The signs of a ranking serve for all its partners, so the more of those, the longer it may be.
    if n * n <= _LONG**2 * max(rows, columns):
        return _by_signs(x, y)
    pairs = combinations_with_replacement(range(rows), 2) if y is None else product(range(rows), range(columns))
    for at, (a, b) in product(range(batch), pairs):
        tau[at, a, b] = _by_sorting(x[at, a], other[at, b])
    return np.fmax(tau, tau.swapaxes(-1, -2)) if y is None else tau


def _by_sorting(x: Floats, y: Floats) -> float:
    from scipy.stats import kendalltau

    shared = ~(np.isnan(x) | np.isnan(y))
    if shared.sum() < 2:
        return np.nan
    # scipy divides by two roots in turn, which can leave equal rankings a rounding error short of 1.
    return round(float(kendalltau(x[shared], y[shared]).statistic), 15)


@all_threads()
def _by_signs(x: Floats, y: Floats | None) -> Floats:
    """As `_between`, from matrix products of the signs of all pairs of entries.

    This is what keeps the concordance of 1,000 datasets to seconds: a call to scipy for each pair takes minutes.
    """
    rows = x.shape[1]
    places = _places(x if y is None else np.concatenate([x, y], axis=1))
    of_x, of_y = slice(rows), slice(0 if y is None else rows, None)
    net = np.zeros((len(x), rows, places[:, of_y].shape[1]))
    for signs in _signs(places, at_once=4 * rows):
        block = signs.astype(np.float32).swapaxes(0, 1)
        net += block[..., of_x].swapaxes(-1, -2) @ block[..., of_y]
    untied_x = _untied_pairs(places[:, of_x], ~np.isnan(places[:, of_y]))
    untied_y = untied_x if y is None else _untied_pairs(places[:, of_y], ~np.isnan(x))
    return _tau(net, untied_x, untied_y.swapaxes(-1, -2))


def _by_own_pairs(x: Floats, y: Floats) -> Floats:
    """As `_by_signs` for (rows, n) and (columns, n), from only the pairs of entries that each ranking has."""
    from scipy.sparse import csr_array

    both = np.vstack([x, y])
    entries = present_first(~np.isnan(both))
    a, b = (entries[:, side] for side in np.triu_indices(entries.shape[1], 1))
    places = _places(both)
    signs = np.sign(np.take_along_axis(places, a, 1) - np.take_along_axis(places, b, 1)).astype(float)
    held = ~np.isnan(signs)
    pairs, column = np.unique((a * both.shape[1] + b)[held], return_inverse=True)
    signed, untied, had = (
        csr_array((part[held], (np.nonzero(held)[0], column)), shape=(len(both), len(pairs)))
        for part in (signs, np.abs(signs), held.astype(float))
    )
    products = ((signed, signed), (untied, had), (had, untied))
    return _tau(*((of_x[: len(x)] @ of_y[len(x) :].T).toarray() for of_x, of_y in products))


def _places(x: Floats) -> Floats:
    """Competition ranks, which float32 holds exactly, whatever the values were."""
    return competition_ranks(x, 0.0).astype(np.float32)


def _signs(x: Floats, at_once: int = 1) -> Iterator[Ints]:
    """The sign of every pair of entries, and 0 for a tie or a hole. (..., n) -> blocks of (`at_once` or more, ...)."""
    entries = np.ascontiguousarray(np.moveaxis(x, -1, 0))
    block, size = [], 0
    for gap in range(1, len(entries)):
        a, b = entries[gap:], entries[:-gap]
        block.append((a > b).view(np.int8) - (a < b).view(np.int8))
        size += len(a)
        if size >= at_once or len(a) == 1:
            yield np.concatenate(block)
            block, size = [], 0


def _untied_pairs(places: Floats, seen: Mask) -> Floats:
    """The pairs that each row of `places` orders among the entries of each row of `seen`. -> (batch, rows, columns)."""
    if seen.all():
        # A competition rank is one more than the number of entries that are strictly ahead.
        return np.asarray(filled(places - 1).sum(axis=-1, keepdims=True, dtype=float))
    ones = np.ascontiguousarray(seen.swapaxes(-1, -2), dtype=np.float32)
    untied = _pairs_of((~np.isnan(places)).astype(np.float32) @ ones)
    ordered = np.sort(places)
    repeated = ordered[..., 1:] == ordered[..., :-1]
    repeated[..., 1:] &= ~repeated[..., :-1]
    for at, row in np.argwhere(repeated.any(axis=-1)):
        runs = ordered[at, row, 1:][repeated[at, row], None] == places[at, row]
        untied[at, row] -= _pairs_of(runs @ ones[at]).sum(axis=0)
    return untied


def _pairs_of(count: Floats) -> Floats:
    return np.asarray(np.multiply(count, count - 1, dtype=float) / 2)


def _tau(net: Floats, untied_x: Floats, untied_y: Floats) -> Floats:
    """Concordant minus discordant pairs, over the geometric mean of the pairs that each side orders."""
    return divide(net, np.sqrt(untied_x * untied_y))
