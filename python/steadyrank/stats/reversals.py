"""Whether two methods truly change places between datasets, given the noise of their runs."""

import numpy as np

from steadyrank.arrays import Floats, Ints, divide, filled, lowest, mean, present
from steadyrank.ties import TOLERANCE

_SMALLEST_VARIANCE = 0.01
"""Of the dataset's mean variance. Runs that happen to coincide would otherwise have no logarithm."""
_LARGEST_Z = 37.0


def lead_z(scores: Floats, errors: Floats, n: Floats, opponents: Ints, paired: bool) -> Floats:
    """Each method's lead over each opponent, as the normal quantile of a moderated t (Smyth 2004).

    `scores` and `n` are (datasets, methods), on a scale of about 1. The squares of `errors` (datasets, methods, runs)
    sum to the variance of each score; in `paired` runs, what two methods share cancels.
    -> (datasets, methods, opponents), NaN where either has no score.
    """
    from scipy.special import ndtri, stdtr

    lead = scores[..., None] - scores[:, None, opponents]
    lead[:, opponents, np.arange(len(opponents))] = np.nan
    own = (errors**2).sum(axis=-1)
    variance = own[..., None] + own[:, None, opponents] + 0 * lead
    if paired:
        variance = np.maximum(variance - 2 * errors @ errors[:, opponents].swapaxes(-1, -2), 0)
    df = np.minimum(n[..., None], n[:, None, opponents]) - 1 + 0 * lead
    typical = mean(variance, (1, 2))
    others = np.maximum(present(scores)[..., None] - 2, 0) * df
    borrowed = np.minimum(_prior_df(variance, typical, df), others)
    variance = (df * variance + borrowed * typical) / (df + borrowed)
    t = np.where(np.abs(lead) <= TOLERANCE, 0, lead) / np.maximum(np.sqrt(variance), TOLERANCE**2)
    return np.asarray(np.sign(t) * np.minimum(-ndtri(stdtr(df + borrowed, -np.abs(t))), _LARGEST_Z))


def _prior_df(variance: Floats, typical: Floats, df: Floats) -> float:
    """How many degrees of freedom a dataset's typical variance is worth: the more alike the variances, the more."""
    from scipy.special import digamma, polygamma

    logs = np.log(np.maximum(divide(variance, typical), _SMALLEST_VARIANCE))
    known = logs == logs
    levels, level = np.unique(df[known] / 2, return_inverse=True)
    logs[known] -= (digamma(levels) - np.log(levels))[level]
    free = np.maximum(present(logs, (1, 2)) - 1, 0).sum()
    if not free:
        return 0.0
    excess = (filled(logs - mean(logs, (1, 2))) ** 2).sum() / free - polygamma(1, levels)[level].mean()
    candidates = np.geomspace(30, 0.1, 200)
    return float(np.interp(excess, polygamma(1, candidates / 2), candidates))


def reversal_p(z: Floats) -> Floats:
    """The p that a method is ahead of some opponent on a dataset and behind it elsewhere, and the p of the opposite.

    Both halves of the claim must hold, so the larger p counts. "Elsewhere" is any other dataset, or all of them
    together. (datasets, methods, opponents) -> (2, datasets, methods), corrected for the number of opponents.
    """
    from scipy.special import ndtr

    others = np.where(z == z, present(z, 0) - 1, np.nan)
    others[others == 0] = np.nan
    together = (filled(z).sum(axis=0) - z) / np.sqrt(others)
    sides = []
    for sign in (1, -1):
        here = sign * z
        least = ndtr(np.partition(filled(here, np.inf), 1, axis=0)[:2])
        elsewhere = np.minimum(others * np.where(here == lowest(here, 0), least[1], least[0]), ndtr(sign * together))
        p = np.maximum(ndtr(-here), 2 * elsewhere)
        sides.append(np.minimum(lowest(p) * present(p), 1)[..., 0])
    return np.array(sides)


def benjamini_hochberg(p: Floats) -> Floats:
    """The false discovery rate at which each p is accepted (Benjamini and Hochberg 1995). NaN is no test."""
    tests = int((p == p).sum())
    order, adjusted = np.argsort(p, axis=None)[:tests][::-1], np.full(p.size, np.nan)
    adjusted[order] = np.minimum.accumulate(p.ravel()[order] * tests / np.arange(tests, 0, -1))
    return adjusted.reshape(p.shape)
