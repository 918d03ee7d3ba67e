"""Bradley-Terry worths from rankings: each block gives every pairwise win, and a tie is half a win each.

In the fits a method also ties with itself in each of its blocks, which changes no worth.
"""

from dataclasses import dataclass

import numpy as np

from steadyrank.base.arrays import CACHED, Floats, Ints, Mask, chunks, divide, filled, highest, present
from steadyrank.base.ties import TOLERANCE, average_ranks, competition_ranks
from steadyrank.stats.meeting import connected_components, linked_sets
from steadyrank.stats.standard_errors import unit_sums

_MOST_STEPS, _CONVERGED, _LONGEST_STEP = 200, 1e-7, 2.0
_HALVINGS, _LARGEST_LOG, _FEW_BLOCKS = 56, 300, 64
_SPARSE_SHARE = 0.01
"""Methods that meet few rivals take hundreds of conjugate gradients a step, so their products must be cheap."""
_LARGEST_DIRECT = 3_000_000
"""Fits x methods cubed. Beyond it the steps are solved by conjugate gradients, which saves seconds at 4,000 methods."""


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
    seen = ~np.isnan(ranks)
    wins, entered = filled(present(ranks) - ranks + 0.5), seen.astype(np.float32)
    meetings = _meetings(entered, np.ones((1, len(entered)), dtype=np.float32))[0]
    groups, tiers = connected_components(seen), _strong_components(ranks, seen)
    if tiers.max() > groups.max():
        log_worths = _centred_fit(wins.sum(axis=0) + (meetings > 0).sum(axis=1) / 2, meetings + (meetings > 0), groups)
        return Worths(log_worths, groups, _residuals_within(tiers, ranks, meetings), True)
    log_worths = _centred_fit(wins.sum(axis=0), meetings, groups)
    expected = np.hstack([entered @ _chances(log_worths, rows).T for rows in chunks(len(groups), len(groups))])
    return Worths(log_worths, groups, wins - entered * expected, False)


def _meetings(entered: Floats, weights: Floats) -> Floats:
    """The weight of the blocks that every two methods share. -> (draws, methods, methods); a view if they share all."""
    if entered.all():
        return np.broadcast_to(weights.sum(axis=1)[:, None, None], (len(weights), entered.shape[1], entered.shape[1]))
    return (entered.T * weights[:, None]) @ entered


def _residuals_within(tiers: Ints, ranks: Floats, meetings: Floats) -> Floats:
    """In the limit of the plain fit, wins between tiers are certain. Smoothed residuals would follow the holes."""
    residuals, shared = np.zeros(ranks.shape), np.bincount(tiers)[tiers] > 1
    if shared.any():
        tiers, ranks = np.unique(tiers[shared], return_inverse=True)[1], ranks[:, shared]
        entered, together = (~np.isnan(ranks)).astype(float), tiers[:, None] == tiers
        places = average_ranks(tiers * (len(shared) + 1.0) - ranks, 0.0)
        wins = filled(places - competition_ranks(np.where(np.isnan(ranks), np.nan, -tiers), 0.0) + 0.5)
        log_worths = _centred_fit(wins.sum(axis=0), meetings[np.ix_(shared, shared)] * together, tiers)
        residuals[:, shared] = wins - entered * (entered @ (_chances(log_worths) * together).T)
    return residuals


def _strong_components(ranks: Floats, seen: Mask) -> Ints:
    """A code for each set of methods in which a chain of wins or ties leads from any to any other."""
    order = np.where(seen, ranks, np.inf).argsort(axis=1)
    steps = np.diff(np.take_along_axis(ranks, order, axis=1), axis=1)
    ahead, behind = order[:, :-1], order[:, 1:]
    ends = np.append(ahead[steps >= 0], behind[steps == 0]), np.append(behind[steps >= 0], ahead[steps == 0])
    return linked_sets(*ends, ranks.shape[1], "strong")


def weighted_log_worths(wins: Floats, weights: Floats) -> Floats:
    """Maximum likelihood under each row of `weights` (draws, blocks). -> (draws, methods), at an arbitrary level.

    `wins` (blocks, methods) counts the rivals beaten, and is NaN for a method that is not in the block. Where no finite
    worths fit, each method is given one more tie in all, shared out among the rivals that it meets.
    """
    seen, methods = ~np.isnan(wins), wins.shape[1]
    # Blocks with the same methods, such as one study's datasets, add up to one.
    _, first, field = np.unique(np.packbits(seen, axis=1), axis=0, return_index=True, return_inverse=True)
    entered, by_field = seen[first].astype(float), unit_sums(weights.T, field.ravel()).T
    found, all_totals = np.empty((len(weights), methods)), weights @ filled(wins + 0.5)
    for draws in chunks(len(weights), max(methods**2, entered.size), 4 * CACHED):
        w, totals, plays = weights[draws], all_totals[draws], by_field[draws] @ entered > 0
        meetings, split = _meetings(entered, by_field[draws]), ~has_finite_worths(wins, w > 0, plays)
        if split.any():
            meetings, meets = np.require(meetings, requirements="W"), meetings[split] > 0
            rivals = np.asarray(meets.sum(axis=-1)) - 1
            ties = divide(meets, np.maximum(rivals[:, :, None], rivals[:, None]), if_zero=0.0)
            meetings[split] += ties
            totals[split] += ties.sum(axis=-1) / 2
        found[draws] = np.where(plays, _newton(totals, meetings), np.nan)
    return found


def has_finite_worths(wins: Floats, used: Mask, plays: Mask) -> Mask:
    """Whether no set of the methods that play won everything against the rest, in the blocks `used`. (draws,)."""
    finite = np.zeros(len(used), dtype=bool)
    # A few of the blocks mostly settle it.
    for step in sorted({len(wins) // _FEW_BLOCKS or 1, 1}, reverse=True):
        open_, some = np.flatnonzero(~finite), wins[::step]
        for part in chunks(len(open_), some.size, 4 * CACHED):
            at = open_[part]
            draws = used[at, ::step], plays[at]
            finite[at] = _reaches_all(some, *draws) & _reaches_all(-some, *draws)
    return finite


def _reaches_all(wins: Floats, used: Mask, plays: Mask) -> Mask:
    """Whether chains of wins or ties in the blocks `used` lead from the first method that `plays` to all. (draws,)."""
    places = wins.astype(np.float32)
    first = plays.argmax(axis=1)
    reached: Mask = np.zeros(plays.shape, dtype=bool)
    best: Floats = places.T[first]
    while True:
        wider = np.asarray((places <= np.where(used, best, np.nan)[..., None]).any(axis=1))
        done = (wider == plays).all(axis=1)
        if (done | (wider == reached).all(axis=1)).all():
            return np.asarray(done)
        reached, best = wider, highest(np.where(wider[:, None], places, np.nan))[..., 0]


def placed_log_worths(wins: Floats, field: Mask, weights: Floats, log_worths: Floats) -> Floats:
    """The worths at which newcomers are expected to win as they did, those of the field being held.

    `wins` is (blocks, newcomers), `field` (blocks, methods) and `log_worths` (draws, methods). One who wins or loses
    everything is given one more tie. -> (draws, newcomers).
    """
    found, known = np.empty((len(weights), wins.shape[1])), filled(log_worths)
    for at, theirs in enumerate(wins.T):
        meetings = (weights * ~np.isnan(theirs)) @ field
        won, played = weights @ filled(theirs), meetings.sum(axis=1)
        share = divide(won, played)
        share = np.where(np.abs(share - 0.5) > 0.5 - TOLERANCE, (won + 0.5) / (played + 1), share)
        odds = np.log(share / (1 - share))
        low, high = odds + known.min(axis=1), odds + known.max(axis=1)
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            short = np.vecdot(meetings, 1 + np.tanh((middle[:, None] - known) / 2)) < 2 * share * played
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        found[:, at] = (low + high) / 2
    return found


def _chances(log_worths: Floats, rows: slice = slice(None)) -> Floats:
    """P(the row's method beats the column's)."""
    worths = np.exp((log_worths - log_worths.mean(axis=-1, keepdims=True)).clip(-_LARGEST_LOG, _LARGEST_LOG))
    both = worths[..., rows, None] + worths[..., None, :]
    return np.asarray(np.divide(worths[..., rows, None], both, out=both))


def _centred_fit(wins: Floats, meetings: Floats, groups: Ints) -> Floats:
    log_worths = _newton(wins[None], meetings[None])[0]
    return np.asarray(log_worths - (np.bincount(groups, log_worths) / np.bincount(groups))[groups])


def _newton(wins: Floats, meetings: Floats) -> Floats:
    """(fits, methods) and (fits, methods, methods) -> log worths (fits, methods), at an arbitrary level."""
    losses, against_self = meetings.sum(axis=-1, dtype=float) - wins, np.diagonal(meetings, axis1=1, axis2=2) / 2
    log_worths = np.log((wins - against_self + 0.5) / (losses - against_self + 0.5))
    ones, coupling, gradient = np.ones(wins.shape[-1]), np.empty(meetings.shape), np.empty(wins.shape)
    for _ in range(_MOST_STEPS):
        for rows in chunks(len(ones), wins.size, 4 * CACHED):
            chances = _chances(log_worths, rows)
            gradient[:, rows] = wins[:, rows] - np.multiply(meetings[:, rows], chances, out=coupling[:, rows]) @ ones
            coupling[:, rows] *= np.subtract(1, chances, out=chances)
        np.einsum("fii->fi", coupling)[:] = 0
        degree = coupling @ ones
        degree[degree == 0] = 1
        step = newton_step(coupling, degree, gradient)
        # The likelihood is nearly flat far out, where a full step would overshoot.
        diagonal_step = highest(np.abs(gradient) / degree)
        log_worths += step / np.maximum(1.0, np.minimum(diagonal_step, highest(np.abs(step))) / _LONGEST_STEP)
        if diagonal_step.max() < _CONVERGED:
            return np.asarray(log_worths)
    raise ArithmeticError("The Bradley-Terry worths did not converge.")


def newton_step(coupling: Floats, degree: Floats, gradient: Floats) -> Floats:
    """Solve with the information matrices, the Laplacians of `coupling`; a ridge pins each group's level."""
    diagonal, methods = degree * (1 + 1e-10), gradient.shape[-1]
    if coupling.size * methods <= _LARGEST_DIRECT:
        return np.linalg.solve(diagonal[..., None] * np.eye(methods) - coupling, gradient[..., None])[..., 0]
    # Conjugate gradients, for all the fits at once: scipy's solver takes one at a time.
    sparse = None
    if len(coupling) == 1 and np.count_nonzero(coupling > 0) < _SPARSE_SHARE * coupling.size:
        from scipy.sparse import csr_array

        sparse = csr_array(coupling[0])
    solution, residual, step = np.zeros(gradient.shape), gradient.copy(), gradient / diagonal
    error = np.vecdot(residual, step)
    enough = np.maximum(1e-8 * error, 1e-28 * diagonal.sum(axis=-1))
    for _ in range(10 * methods):
        going = error > enough
        if not going.any():
            break
        pulled = (coupling @ step[..., None])[..., 0] if sparse is None else sparse @ step[0]
        pushed = diagonal * step - pulled
        length = divide(error * going, np.vecdot(step, pushed), if_zero=0.0)[:, None]
        solution += length * step
        residual -= length * pushed
        direction = residual / diagonal
        previous, error = error, np.vecdot(residual, direction)
        step = direction + divide(error * going, previous, if_zero=0.0)[:, None] * step
    return solution
