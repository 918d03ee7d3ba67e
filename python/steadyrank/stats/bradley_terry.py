"""Bradley-Terry worths from rankings: each block gives every pairwise win, and a tie is half a win each."""

from dataclasses import dataclass

import numpy as np

from steadyrank.arrays import Floats, Ints, Mask, filled, highest, present
from steadyrank.stats.meeting import meeting_groups

_MOST_STEPS, _CONVERGED, _LONGEST_STEP = 200, 1e-5, 2.0
_LARGEST_DIRECT = 300


@dataclass(frozen=True)
class Worths:
    """`log_worths` (methods,) have mean 0 in each of the `groups` of methods that meet.

    `residuals` (blocks, methods) are the wins less those that the model expects: each block's score function.
    `smoothed` says that no finite worths fit the wins alone, so that each pair that meets was given one more tie.
    """

    log_worths: Floats
    groups: Ints
    residuals: Floats
    smoothed: bool


def fit_worths(ranks: Floats) -> Worths:
    """Maximum likelihood, from average ranks (blocks, methods) with 1 the best. Every method is in some block."""
    seen = ranks == ranks
    wins, there = filled(present(ranks) - ranks), seen.astype(float)
    meetings, total, groups = there.T @ there, wins.sum(axis=0), meeting_groups(seen)
    np.fill_diagonal(meetings, 0)
    smoothed = not _finite(ranks, seen, int(groups.max()) + 1)
    if smoothed:
        total += (meetings > 0).sum(axis=1) / 2
        meetings += meetings > 0
    log_worths = _newton(total, meetings, groups)
    return Worths(log_worths, groups, wins - there * (there @ _chances(log_worths).T - 0.5), smoothed)


def _finite(ranks: Floats, seen: Mask, groups: int) -> bool:
    """Whether, within each group, a chain of wins or ties leads from every method to every other (Ford's condition)."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    order = np.where(seen, ranks, np.inf).argsort(axis=1)
    steps = np.diff(np.take_along_axis(ranks, order, axis=1), axis=1)
    ahead, behind = order[:, :-1], order[:, 1:]
    ends = np.append(ahead[steps >= 0], behind[steps == 0]), np.append(behind[steps >= 0], ahead[steps == 0])
    links = coo_array((np.ones(len(ends[0])), ends), shape=(ranks.shape[1],) * 2)
    return bool(connected_components(links, connection="strong")[0] == groups)


def _chances(log_worths: Floats) -> Floats:
    """P(the row's method beats the column's)."""
    half = np.subtract.outer(log_worths / 2, log_worths / 2)
    np.tanh(half, out=half)
    half += 1
    half /= 2
    return np.asarray(half)


def _newton(wins: Floats, meetings: Floats, groups: Ints) -> Floats:
    sizes = np.bincount(groups)
    log_worths = np.log((wins + 0.5) / (meetings.sum(axis=1) - wins + 0.5))
    for _ in range(_MOST_STEPS):
        log_worths -= (np.bincount(groups, log_worths) / sizes)[groups]
        chances = _chances(log_worths)
        gradient = wins - np.einsum("ij,ij->i", meetings, chances)
        coupling = 1 - chances
        coupling *= chances
        coupling *= meetings
        step = _solve(coupling, gradient)
        step -= (np.bincount(groups, step) / sizes)[groups]
        # The likelihood is nearly flat far out, where a full step would overshoot.
        strain = float(highest(np.abs(gradient) / coupling.sum(axis=1))[0])
        log_worths += step / max(1.0, min(strain, np.abs(step).max()) / _LONGEST_STEP)
        if np.abs(step).max() < _CONVERGED:
            return np.asarray(log_worths)
    raise ArithmeticError("The Bradley-Terry worths did not converge.")


def _solve(coupling: Floats, gradient: Floats) -> Floats:
    """Solve with the information matrix, which is the Laplacian of `coupling`; a ridge pins each group's level."""
    diagonal = coupling.sum(axis=1) * (1 + 1e-10)
    if len(gradient) <= _LARGEST_DIRECT:
        return np.linalg.solve(np.diag(diagonal) - coupling, gradient)
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import LinearOperator, cg

    information = LinearOperator(coupling.shape, lambda x: diagonal * x - coupling @ x, dtype=float)
    return np.asarray(cg(information, gradient, rtol=1e-4, atol=1e-12 * diagonal.max(), M=diags_array(1 / diagonal))[0])
