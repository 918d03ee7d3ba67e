"""The counts behind tau-b, from the sign of every pair of entries. Quadratic in n, but a matrix product does the work.

Each function gives concordant minus discordant pairs, and the shared pairs that x and that y leave untied.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from steadyrank.arrays import Floats, Ints, Mask, chunks
from steadyrank.ties import competition_ranks

Counts = tuple[Floats, Floats, Floats]
LONGEST = 4096
"""Up to this length every count is below 2^24, so that float32 holds it exactly."""
COST_OF_MATCHED = 0.8
"""Nanoseconds for each of the n x n entries of a matched pair, roughly."""


def cost(rankings: int, pairs: int, n: int) -> float:
    """Nanoseconds that `crossed` takes, roughly."""
    return n * n * (0.6 * rankings + 0.012 * pairs) if n <= LONGEST else np.inf


def matched(x: Floats, y: Floats) -> Counts:
    """Row against row. Twice (rows, n) -> (rows,)."""
    counts = np.zeros((3, len(x)))
    for part in chunks(len(x), x.shape[1], budget=1 << 15):
        shared = (x[part] == x[part]) & (y[part] == y[part])
        sides = (_signs(np.where(shared, side[part], np.nan)[None]) for side in (x, y))
        for a, b in zip(*sides, strict=True):
            counts[:, part] += [product[0].sum(axis=0, dtype=np.int32) for product in (a * b, a * a, b * b)]
    return counts[0], counts[1], counts[2]


def crossed(x: Floats, y: Floats | None) -> Counts:
    """Every row of x (batch, rows, n) against every row of y (batch, columns, n), or of x. -> (batch, rows, columns)."""
    rows = x.shape[1]
    both = x if y is None else np.concatenate([x, y], axis=1)
    of_y = slice(0 if y is None else rows, None)
    net = np.zeros((len(x), rows, both[:, of_y].shape[1]), dtype=np.float32)
    untied = np.zeros(both.shape[:2], dtype=np.float32)
    for signs in _signs(both, least=4 * rows):
        untied += (signs != 0).sum(axis=1, dtype=np.int32) if rows > 32 else _column_sums(signs)
        block = signs.astype(np.float32)
        net += block[..., :rows].swapaxes(-1, -2) @ block[..., of_y]
    seen = both == both
    if seen.all():
        return net, untied[:, :rows, None], untied[:, None, of_y]
    ones = seen.astype(np.float32)
    shared = ones[:, :rows] @ ones[:, of_y].swapaxes(-1, -2)
    pairs = shared * (shared - 1) / 2
    own = ones.sum(axis=-1)
    if (untied == own * (own - 1) / 2).all():
        return net, pairs, pairs
    tied_x = _tied_pairs(x, seen[:, of_y])
    tied_y = tied_x if y is None else _tied_pairs(y, seen[:, :rows])
    return net, pairs - tied_x, pairs - tied_y.swapaxes(-1, -2)


def _column_sums(signs: Ints) -> Floats:
    return np.asarray(np.ones(signs.shape[1], np.float32) @ np.abs(signs).astype(np.float32))


@lru_cache(maxsize=2)
def _pairs(n: int) -> tuple[Ints, Ints]:
    i, j = np.triu_indices(n, 1)
    return i.astype(np.int16), j.astype(np.int16)


def _signs(x: Floats, least: int = 1) -> Iterator[Ints]:
    """(batch, rows, n) -> blocks (batch, pairs of entries, rows) of -1 and 1, and 0 for a tie or a hole."""
    entries = np.ascontiguousarray(x.swapaxes(-1, -2))
    if np.fmax.reduce(np.abs(entries), axis=None, initial=0) < 2**24:
        narrow = entries.astype(np.float32)
        entries = narrow if not (np.abs(narrow - entries) > 0).any() else entries
    i, j = _pairs(x.shape[-1])
    width = x.shape[0] * x.shape[1]
    for part in chunks(len(i), width, budget=max(1 << 17, least * width)):
        signs = np.empty((len(x), part.stop - part.start, x.shape[1]), dtype=np.int8)
        for piece in chunks(signs.shape[1], width, budget=1 << 16):
            a, b = entries.take(i[part][piece], axis=1), entries.take(j[part][piece], axis=1)
            np.subtract((a > b).view(np.int8), (a < b).view(np.int8), out=signs[:, piece])
        yield signs


def _tied_pairs(x: Floats, seen: Mask) -> Floats:
    """The pairs tied in each row of x, among the entries of each row of `seen`. -> (batch, rows, columns).

    A run of ties with c members seen has c (c - 1) / 2 such pairs, and one sparse product counts c for every run.
    """
    from scipy.sparse import csr_array

    batch, rows, n = x.shape
    places = competition_ranks(x, 0.0).reshape(-1, n)
    row, entry = np.nonzero(places == places)
    run = row * n + places[row, entry].astype(np.intp) - 1
    is_tie = np.bincount(run, minlength=places.size) > 1
    tied, owner = is_tie[run], np.flatnonzero(is_tie) // n
    where = is_tie.cumsum()[run[tied]] - 1, (row // rows * n + entry)[tied]
    members = csr_array((np.ones(len(where[0]), np.float32), where), shape=(len(owner), batch * n))
    columns = np.ascontiguousarray(seen.swapaxes(-1, -2), dtype=np.float32).reshape(batch * n, -1)
    twice = np.zeros((batch * rows, columns.shape[1]), dtype=np.float32)
    for part in chunks(len(owner), columns.shape[1], budget=1 << 18):
        c, of = members[part] @ columns, owner[part]
        owned = csr_array((np.ones(len(of), np.float32), (of - of[0], np.arange(len(of)))))
        twice[of[0] : of[-1] + 1] += owned @ (c * (c - 1))
    return twice.reshape(batch, rows, -1) / 2
