"""The tables and scalars that compare several labelled rankings of the same methods."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from steadyrank.arrays import Floats, highest, lowest, mean
from steadyrank.stats.kendall import tau_matrix
from steadyrank.stats.usual_ranks import usual_ranks
from steadyrank.tables import grid, labels
from steadyrank.ties import competition_ranks


def compared(names: Sequence[str], methods: Sequence[str], ranks: Floats, column: str = "choice") -> dict[str, Any]:
    """Report contents for competition ranks (names, methods), in which NaN is a method with no rank.

    They are `labels`, `tau_matrix`, `mean_tau`, `top_is_unanimous`, and, made when asked for, `ranks` (whose first
    column is named `column`), `pairs` and `consensus`.
    """
    tau, shared = tau_matrix(ranks)
    a, b = np.nonzero(~np.tri(len(names), dtype=bool))
    first = ranks == 1
    return {
        "labels": list(names),
        "tau_matrix": tau,
        "mean_tau": float(mean(tau[a, b])[0]),
        "top_is_unanimous": bool((first == first[0]).all()),
        "ranks": lambda: {**grid(**{column: names, "method": methods}), "rank": ranks},
        "pairs": lambda: {"a": labels(names, a), "b": labels(names, b), "tau": tau[a, b], "n_methods": shared[a, b]},
        "consensus": lambda: _consensus(methods, ranks),
    }


def _consensus(methods: Sequence[str], ranks: Floats) -> dict[str, Any]:
    mean_rank = usual_ranks(ranks)[0]
    columns = {
        "rank": competition_ranks(-mean_rank, mean_rank),
        "mean_rank": mean_rank,
        "min_rank": lowest(ranks, 0)[0],
        "max_rank": highest(ranks, 0)[0],
    }
    order = np.argsort(columns["rank"], kind="stable")
    return {"method": labels(methods, order), **{name: x[order] for name, x in columns.items()}}
