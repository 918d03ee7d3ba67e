"""Spearman's rank correlation over the entries that both sides have, and its permutation test."""

import math
from collections.abc import Iterator
from itertools import permutations

import numpy as np

from steadyrank.arrays import Floats, Ints, chunks, divide, filled, present
from steadyrank.ties import average_ranks


def _unit_vectors(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The centred ranks of the shared entries at length 1, so that rho is their dot product; NaN elsewhere."""
    shared = (x == x) & (y == y)
    ranks = average_ranks(np.where(shared, np.stack(np.broadcast_arrays(x, y)), np.nan))
    centred = ranks - (present(ranks) + 1) / 2
    unit = divide(centred, np.linalg.norm(filled(centred), axis=-1, keepdims=True))
    return unit[0], unit[1]


def spearman(x: Floats, y: Floats) -> Floats:
    """Rho, or NaN below three shared entries and where a side is constant. Twice (..., n) -> (...).

    Values are tied as scores are: when they lie within an absolute tolerance.
    """
    products = np.multiply(*_unit_vectors(x, y))
    return np.where(present(products)[..., 0] >= 3, np.clip(filled(products).sum(axis=-1), -1, 1), np.nan)


def permutation_p(x: Floats, y: Floats, draws: int, seed: int) -> Floats:
    """The two-sided p of each row's rho: exact if there are at most `draws` orders. Twice (rows, n) -> (rows,)."""
    u, v = _unit_vectors(x, y)
    shared = ~np.isnan(u * v)
    sizes = shared.sum(axis=-1)
    p = np.full(len(u), np.nan)
    for n in np.unique(sizes[sizes >= 3]).tolist():
        rows = sizes == n
        a, b = (side[rows][shared[rows]].reshape(-1, n) for side in (u, v))
        observed = np.abs(np.vecdot(a, b))[:, None] - 1e-12
        exact = n <= 10 and math.factorial(n) <= draws
        extreme = np.zeros(len(a))
        for orders in [np.array(list(permutations(range(n))))] if exact else _random_orders(n, draws, seed):
            for part in chunks(len(a), orders.size):
                rho = (a[part].take(orders, axis=1) @ b[part, :, None])[..., 0]
                extreme[part] += (np.abs(rho) >= observed[part]).sum(axis=-1)
        p[rows] = extreme / math.factorial(n) if exact else (extreme + 1) / (draws + 1)
    return p


def _random_orders(n: int, draws: int, seed: int) -> Iterator[Ints]:
    rng = np.random.default_rng([seed, n])
    for part in chunks(draws, n, budget=1 << 17):
        yield rng.permuted(np.broadcast_to(np.arange(n), (part.stop - part.start, n)), axis=1)
