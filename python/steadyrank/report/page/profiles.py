"""What the page tells of one method: its measured values, its place on each dataset, and where it struggles."""

import math
from typing import Any

import numpy as np
import polars as pl

from steadyrank.base.arrays import Floats, Ints, highest
from steadyrank.base.words import number_text
from steadyrank.benchmark import FAILED
from steadyrank.cards.units import with_unit
from steadyrank.mcda.datasets.dataset_concordance import MOST_PAIRED
from steadyrank.mcda.leader.bootstrap import Bootstrap
from steadyrank.mcda.leader.records import Records
from steadyrank.ranking import Run, Study, grid
from steadyrank.ranking.measured import as_measured
from steadyrank.report.page.board import Board, direction
from steadyrank.stats.usual_ranks import usual_ranks

_MOST_VALUES, _MOST_PAIRS, _MOST_OUTCOMES, _MOST_NAMED = 250_000, 40_000, 1_000_000, 3


def profiles_of(run: Run, board: Board, bootstrap: Bootstrap | None) -> dict[str, Any] | None:
    """For the first rows of the board, as many as a page has room for. `values` is by dataset and then by metric."""
    study, source = run.study, run.study.source
    metrics = [source.metrics.index(name) for name in (*study.metrics, *study.beside)]
    methods = board.methods[: _MOST_VALUES // (len(study.datasets) * (len(metrics) + 1))]
    if not methods or len(study.datasets) > MOST_PAIRED:
        return None
    in_source, in_play = ({name: at for at, name in enumerate(names)} for names in (source.methods, study.methods))
    cells, ranks = np.ix_(study.positions[1], np.array(metrics)), _dataset_ranks(run)
    measured, struggles = as_measured(source)[0], dict(zip(study.methods, _struggles(ranks), strict=True))
    places = dict(zip(study.methods, np.nan_to_num(ranks.T).astype(int).tolist(), strict=True))
    ranked = [name for name in board.methods if name in in_play]
    rivals = ranked[: min(len(methods), _MOST_PAIRS // len(ranked), _MOST_OUTCOMES // ranks.size)]
    records, apart = _records(study, [in_play[name] for name in rivals]), _apart(bootstrap, ranked, rivals)
    item_errors = {
        tuple(row[:3]): row[3] for row in run.item_means["method", "dataset", "metric", "standard_error"].rows()
    }

    def profile(method: str) -> dict[str, Any]:
        values, status = (x[in_source[method]][cells].ravel().tolist() for x in (measured, source.status))
        errors = [item_errors.get((method, dataset, source.metrics[k])) for dataset in study.datasets for k in metrics]
        found = {
            "name": method,
            "values": "|".join(map(_value_text, values, status, errors)),
            "ranks": places.get(method),
            "struggles": struggles.get(method, []),
            "record": records[in_play[method]].tobytes().decode() if method in in_play else "",
            "apart": apart.get(method, ""),
        }
        return {key: value for key, value in found.items() if value}

    return {
        "datasets": study.datasets,
        "rivals": rivals,
        "observed": study.observed.T.astype(int).tolist(),
        "estimates": study.plan.missing_rule.fits,
        "ranked": len(ranked),
        "field": (~np.isnan(ranks)).sum(axis=1).tolist(),
        "metrics": [[with_unit(source.metrics[k], source.cards[k]), direction(source.cards[k])] for k in metrics],
        "methods": [profile(method) for method in methods],
    }


def _value_text(value: float, status: int, error: float | None) -> str:
    """Datasets may differ by factors, so each value has four digits of its own."""
    if status == FAILED:
        return "failed"
    return "" if math.isnan(value) else number_text(value, 4) + ("" if error is None else f" ± {number_text(error, 2)}")


def _dataset_ranks(run: Run) -> Floats:
    """The ranks of `dataset_scores`. (datasets, methods)."""
    places = pl.DataFrame(grid(dataset=run.study.datasets, method=run.study.methods))
    ranks = places.join(run.dataset_scores, ["dataset", "method"], "left", maintain_order="left")["rank"]
    return ranks.cast(pl.Float64).to_numpy().reshape(len(run.study.datasets), -1)


def _struggles(ranks: Floats) -> list[list[tuple[int, int]]]:
    """For each method, the datasets on which it falls furthest below its usual place, with that place."""
    ordering = np.flatnonzero(highest(ranks)[:, 0] > 1)
    if len(ordering) < 2:
        return [[] for _ in ranks.T]
    expected = usual_ranks(ranks[ordering])[1]
    falls = (ranks[ordering] - expected).round(9)
    worst = np.argsort(-falls, axis=0, kind="stable")[:_MOST_NAMED]
    return [
        [(int(ordering[at]), max(1, round(expected[at, m]))) for at in worst[:, m] if falls[at, m] >= 1]
        for m in range(ranks.shape[1])
    ]


def _records(study: Study, rivals: list[int]) -> Ints:
    """The letter w, t or l for a dataset won, tied or lost, as `standing` counts them. (methods, rivals, datasets)."""
    found, records = Records(study), np.empty((len(study.methods), len(rivals), len(study.datasets)), dtype=np.int8)
    for at, rival in enumerate(rivals):
        theirs = found.of(rival).T
        records[:, at] = np.select([theirs < 0, theirs == 0, theirs > 0], list(b"wtl"), ord("-"))
    return records


def _apart(bootstrap: Bootstrap | None, methods: list[str], rivals: list[str]) -> dict[str, str]:
    """For each method, a sign for each rival: + if it is clearly ahead, - if clearly behind, = if neither, else ?."""
    if bootstrap is None or "pairs" not in bootstrap.tables or bootstrap.pairs["apart"].is_null().all():
        return {}
    signs = {}
    for a, b, apart in bootstrap.pairs.drop_nulls("apart").select("a", "b", "apart").rows():
        signs[a, b], signs[b, a] = ("+", "-") if apart else ("=", "=")
    return {method: "".join(signs.get((method, rival), "?") for rival in rivals) for method in methods}
