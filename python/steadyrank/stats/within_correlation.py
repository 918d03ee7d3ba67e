"""Rank correlations between metrics within datasets, averaged over the datasets."""

from dataclasses import dataclass

import numpy as np

from steadyrank.arrays import Floats, Ints, chunks, divide, filled, mean, present
from steadyrank.ties import average_ranks


@dataclass(frozen=True)
class Correlations:
    """Each is (metrics, metrics). `rho` and its two-sided `p` are NaN where no dataset orders three methods on both.

    `chance` is the variance that rho would have if the two metrics were unrelated.
    """

    rho: Floats
    p: Floats
    chance: Floats
    datasets: Ints


def within_correlations(values: Floats, weights: Floats) -> Correlations:
    """From snapped values (metrics, datasets, methods). A dataset counts by its weight times its methods less one."""
    ranks = np.stack([average_ranks(metric, 0.0) for metric in values])
    ranks -= mean(ranks)
    sums = np.zeros((4, len(values), len(values)))
    for part in chunks(len(weights), len(values) * max(values.shape[::2])):
        rho, n = _each_dataset(ranks[:, part].swapaxes(0, 1))
        weight = (rho == rho) * (n - 1) * weights[part, None, None]
        sums += [(weight * filled(rho)).sum(axis=0), weight.sum(axis=0), (weight * n).sum(axis=0), (weight > 0).sum(0)]
    rho, methods = divide(sums[[0, 2]], sums[1])
    lengths = np.linalg.norm(filled(ranks), axis=-1, keepdims=True)
    ranks *= divide(np.sqrt(np.maximum(present(ranks) - 1, 0) * weights[:, None]), lengths, if_zero=0.0)
    alike = _alike_throughout(filled(ranks))
    chance = np.minimum(divide(alike, methods - 1), 0.5)
    return Correlations(rho, _p(rho, chance, alike, methods), chance, sums[3].astype(int))


def _each_dataset(ranks: Floats) -> tuple[Floats, Floats]:
    """Pearson's r of the ranks over the methods that have both. (datasets, metrics, methods) -> r and their number."""
    x, seen = filled(ranks), (ranks == ranks).astype(float).swapaxes(-1, -2)
    n, total = seen.swapaxes(-1, -2) @ seen, x @ seen
    spread = np.maximum(n * (x**2 @ seen) - total**2, 0)
    shared = n * (x @ x.swapaxes(-1, -2)) - total * total.swapaxes(-1, -2)
    rho = divide(shared, np.sqrt(spread * spread.swapaxes(-1, -2)))
    return np.where(n >= 3, np.clip(rho, -1, 1), np.nan), n


def _alike_throughout(u: Floats) -> Floats:
    """One over the effective number of datasets behind each rho: 1 if both metrics order all datasets alike.

    When one metric's methods are shuffled, in the same way on every dataset, rho has the variance of a single
    dataset's times this. (metrics, datasets, methods) -> (metrics, metrics).
    """
    metrics, datasets, methods = u.shape
    if datasets**2 <= methods**2 * metrics / 2:
        squares = np.zeros((metrics, metrics))
        for part in chunks(datasets, metrics * datasets, budget=1 << 22):
            gram = (u[:, part] @ u.swapaxes(-1, -2)).reshape(metrics, -1)
            squares += gram @ gram.T
    else:
        squares = np.array([((one.T @ u) ** 2).sum(axis=(1, 2)) for one in u])
    lengths = np.linalg.norm(u, axis=-1)
    return divide(squares, (lengths @ lengths.T) ** 2)


def _p(rho: Floats, chance: Floats, alike: Floats, methods: Floats) -> Floats:
    """The tail of the beta distribution with rho's variance, but at least the chance of one order or its reverse."""
    from scipy.special import betainc, gammaln

    df = 1 / np.maximum(chance, 1e-12) - 1
    least = 2 * np.exp(-divide(gammaln(methods + 1), alike))
    return np.asarray(np.clip(betainc(df / 2, 0.5, 1 - np.minimum(rho**2, 1)), least, 1))
