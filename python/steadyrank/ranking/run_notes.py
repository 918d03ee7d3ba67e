"""What a reader of a ranking must be told."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from steadyrank.base import Note, counted, listed, ordinal, spell
from steadyrank.base.arrays import Floats, Mask, highest, lowest
from steadyrank.base.records import placeholders
from steadyrank.base.ties import TOLERANCE
from steadyrank.base.words import percent
from steadyrank.benchmark import FAILED, MISSING, OK, picked
from steadyrank.benchmark.annotations import saw_test_data
from steadyrank.cards.card import merit
from steadyrank.cards.stated import named
from steadyrank.pipeline import NORMALIZATIONS
from steadyrank.pipeline.normalization import rules_for
from steadyrank.ranking.evidence import unscored_failures
from steadyrank.ranking.labs import who_measured
from steadyrank.ranking.participants import PROVISIONAL
from steadyrank.ranking.score_words import LEAST_COVERAGE, digits_apart
from steadyrank.ranking.study import Study

_MOST_METHODS = 4
Tables = Mapping[str, pl.DataFrame]


def _average_leader_notes(study: Study, tables: Tables) -> Iterator[Note]:
    """Counting wins ignores the size of a lead, so the order by average value may have another leader."""
    pooling = study.prepared.poolings[0]
    counts_wins = pooling.figure.ignores_size if pooling.figure else pooling.name is not None
    if counts_wins and len(study.datasets) * len(study.metrics) > 1:
        first = set(tables["ranking"].filter(rank=1)["method"])
        if len(study.metrics) > 1:
            yield from _by_scaled_averages(study, first)
        else:
            yield from _by_one_average(study, tables["measured"], first)


def _by_scaled_averages(study: Study, first: set[str]) -> Iterator[Note]:
    leaders = study.but(pooling="recommended", normalization="recommended").first
    if leaders and first.isdisjoint(leaders):
        yield Note.quoting(
            "average_leader",
            f"By average values, with the metrics on one scale, {listed(leaders, 3)} would be first: "
            "averages reward the size of a lead, and the score does not.",
            tuple(leaders),
        )


def _by_one_average(study: Study, averages: pl.DataFrame, first: set[str]) -> Iterator[Note]:
    """Only averages over the same datasets can be compared."""
    value = pl.col("value")
    good = merit(study.cards[0], value)
    measured = study.status[0] == OK
    leader = min(first)
    alike = (measured == measured[:, [study.methods.index(leader)]]).all(axis=0)
    averages = averages.filter("scored", pl.col("method").is_in(picked(study.methods, alike)))
    best = averages.filter(good >= good.max() - TOLERANCE * value.abs())
    if len(best) and first.isdisjoint(best["method"]):
        theirs, ours = best["value"][0], averages.filter(method=leader)["value"][0]
        digits = digits_apart(theirs, ours, 3, "g")
        yield Note.quoting(
            "average_leader",
            f"By average {study.metrics[0]}, {listed(best['method'], 3)} would be first ({theirs:.{digits}g} "
            f"against {ours:.{digits}g} for {leader}).",
            (*best["method"], leader, study.metrics[0]),
        )


def run_notes(study: Study, tables: Tables) -> Iterator[Note]:
    """Notes on the benchmark, on how the recipe met it, and on what the ranking in a run's `tables` rests on."""
    yield from study.source.remarks
    if labs := who_measured(study.benchmark):
        yield Note("labs", labs)
    yield from _left_out(study, tables["ranking"])
    if seen := saw_test_data(study.source.method_table):
        yield Note("seen_test_data", "Trained on some of the test data, which may flatter: {names}.", tuple(seen))
    yield from _dataset_notes(study)
    yield from _recipe_notes(study)
    yield from _figure_notes(study)
    yield from _missing_notes(study)
    yield from _rests_on_notes(study, tables)
    yield from _influence_notes(tables["metrics"])
    yield from _average_leader_notes(study, tables)


def _left_out(study: Study, ranking: pl.DataFrame) -> Iterator[Note]:
    reasons: dict[str, list[str]] = {}
    for name, reason in study.dropped:
        reasons.setdefault(reason, []).append(name)
    for reason, names in reasons.items():
        if reason == PROVISIONAL:
            thin = ranking.filter("provisional").select("method", "coverage").rows()
            shares = listed(f"{method} ({percent(coverage)} measured)" for method, coverage in thin)
            yield Note.quoting("provisional", f"{reason.capitalize()}: {shares}.", names)
        elif set(names) <= set(study.source.methods):
            yield Note("unranked", f"Unranked, as {reason}: {{names}}.", tuple(names))
        else:
            yield Note("left_out", f"Left out, as {reason}: {{names}}.", tuple(names))


def _dataset_notes(study: Study) -> Iterator[Note]:
    uses = {
        "weight": "datasets count by their weight",
        "group": "each group of datasets counts equally",
        "cluster": "each cluster of datasets is resampled as one",
    }
    if used := [use for column, use in uses.items() if study.has_dataset_column(column)]:
        yield Note("recipe", f"From the datasets table: {listed(used)}.")
    for column in filter(study.has_dataset_column, ("group", "cluster")):
        if blank := tuple(picked(study.datasets, study.dataset_table[column].is_null().to_numpy())):
            yield Note.quoting(
                "recipe", f"A dataset with no {column} (blank or NA) is its own: {listed(blank, 4)}.", blank
            )


def _recipe_notes(study: Study) -> Iterator[Note]:
    recipe = study.recipe
    if recipe.scored and not any(named(name, study.source.metrics) for name in recipe.scored):
        yield Note("recipe", "The recipe is for {names}, which the table lacks, so it scores others.", recipe.scored)
    if (first_placed := study.plan.n_reference_methods) is not None:
        places = zip(study.methods[first_placed:], study.outcome.ranks[0, first_placed:], strict=True)
        placed = listed(f"{method} ({'no rank' if np.isnan(rank) else ordinal(int(rank))})" for method, rank in places)
        yield Note.quoting(
            "recipe", f"Placed on the scales that the other methods set: {placed}.", tuple(recipe.placed)
        )
    if study.exclusive and recipe.weighting == "equal":
        words = "No dataset has two of {names}, so each weighs by its number of datasets."
        yield Note("recipe", words, tuple(sorted(study.exclusive)))
    if study.rescaled and recipe.pooling == "recommended":
        words = "Beside a metric with no bounds, {names} is scaled within each dataset."
        yield Note("recipe", words, tuple(sorted(study.rescaled)))
    rules = rules_for(study.pooled.scales, recipe.normalization)
    geometric = np.array([rule.logarithmic and not (rule.figure and recipe.clip) for rule in study.prepared.poolings])
    logged = np.array([NORMALIZATIONS[rule].logarithmic for rule in rules]) & (study.pooled.values[0] == 0).any(axis=0)
    if (zeros := logged | (geometric & (study.cube.values[0] == 0).any(axis=(1, 2)))).any():
        words = "A zero in {names} counts as half the smallest positive value beside it."
        yield Note("recipe", words, tuple(picked(study.metrics, zeros)))
    aimed = ~np.isnan(study.cube.scales.target[:, 0])
    if aimed.any() and recipe.normalization not in ("recommended", "target_relative", "none"):
        words = "A metric with a target keeps target_relative: {names}."
        yield Note("recipe", words, tuple(picked(study.metrics, aimed)))
    if study.outcome.uninformative[0]:
        yield Note("recipe", f"{recipe.weighting} gives no metric any weight here, so those that vary count equally.")


def _figure_notes(study: Study) -> Iterator[Note]:
    """Where a leaderboard's figure had less, or something else, to work on than its name suggests."""
    prepared, source = study.prepared, study.source
    figure = prepared.poolings[0].figure
    if figure is None:
        return
    unscaled = (study.observed & np.isnan(prepared.cells[0]).all(axis=-1)).any(axis=0)
    if unscaled.any():
        ends = [str(study.baseline)] if figure.of_ratios else study.between
        lack = f"{placeholders(len(ends))} {'has no value' if figure.of_ratios else 'tie or lack a value'}"
        yield Note("recipe", f"Left out where {lack}: {{names}}.", (*ends, *picked(study.datasets, unscaled)))
    if figure.takes_between and source.replicates is None and source.n is not None and source.n.max() > 1:
        words = "The single replicates are not at hand, so the interquartile mean is that of the datasets' means."
        yield Note("recipe", words)
    if figure.takes_between and not study.between and len(study.metrics) > 1 and not study.plan.normalizes:
        words = f"The metrics are added up in their own units. To put them on one scale, use {spell(between=...)}."
        yield Note("recipe", words)


def _rests_on_notes(study: Study, tables: Tables) -> Iterator[Note]:
    """What rests on values that were never measured."""
    ranking = tables["ranking"]
    if "shared_rank" in ranking:
        lacking = picked(study.methods, study.outcome.normalized.holes[0].any(axis=1))
        first = ranking.filter(shared_rank=1)["method"]
        shared = (
            f"On the metrics that all share, first is {listed(first)}" if len(first) else "No metric is shared by all"
        )
        yield Note.quoting(
            "incomplete", f"Whole metrics are missing for {listed(lacking)}. {shared}.", (*lacking, *first)
        )
    overtaken = tables["overtaken"]
    if study.plan.missing_rule.as_baseline:
        # A method that is mostly the baseline ranks low by the recipe's own rule.
        thin = ranking.filter(pl.col("coverage") < LEAST_COVERAGE)["method"].to_list()
        overtaken = overtaken.filter(~pl.col("below").is_in(thin))
    if len(overtaken):
        pairs = [f"{above} above {below}" for above, below, _ in overtaken.head(4).rows()]
        if len(overtaken) > 4:
            pairs.append(counted(len(overtaken) - 4, "more pair"))
        names = tuple(name for above, below, _ in overtaken.head(4).rows() for name in (above, below))
        yield Note.quoting(
            "overtaken", f"Ranked above a method that beats it wherever they meet: {listed(pairs)}.", names
        )


def _influence_notes(metrics: pl.DataFrame) -> Iterator[Note]:
    """Metrics that decide far more than their weight suggests."""
    dominant = metrics.filter(pl.col("influence") > 0.5, pl.col("influence") > 2 * pl.col("weight") + 1e-12)
    if len(dominant):
        names, weight, influence = listed(dominant["metric"]), dominant["weight"].sum(), dominant["influence"].sum()
        whose = "its" if len(dominant) == 1 else "their"
        shares = f"{whose} weight is {weight:.2f}, but {whose} influence is {influence:.2f}"
        yield Note.quoting("influence", f"The order is mostly that of {names}: {shares}.", tuple(dominant["metric"]))


def _missing_notes(study: Study) -> Iterator[Note]:
    """Whole results are counted among the ranked methods; runs and items for the provisional ones too."""
    results = counted(int(study.observed.sum()) * len(study.methods), "result")
    results += " of the ranked methods" if study.provisional else ""
    yield from _failed_results(study, results)
    yield from _missing_results(study, results)
    if study.source.n is not None or study.source.item_share is not None:
        yield from _runs_and_items(study.with_provisional)


def _by_method(kind: str, opening: str, clauses: Sequence[str], more: int, names: Sequence[str]) -> Note:
    rest = f"; and {counted(more, 'more method')}" if more > 0 else ""
    return Note.quoting(kind, f"{opening}: {'; '.join(clauses)}{rest}.", names)


def _worst_hit(study: Study, methods: Sequence[str], counts: Floats) -> list[int]:
    """The positions of the methods with any count: the leaders, and then those with most."""
    first = set(study.first)
    return sorted(np.flatnonzero(counts).tolist(), key=lambda m: (methods[m] not in first, -counts[m], methods[m]))


def _where(kind: str, opening: str, study: Study, cells: Mask, of_source: bool = False) -> Note:
    """A note that names the methods, datasets and metrics of these cells (metrics, datasets, methods)."""
    axes = study.source if of_source else study
    hit, clauses, names = _worst_hit(study, axes.methods, cells.sum(axis=(0, 1))), [], []
    for m in hit[:_MOST_METHODS]:
        datasets = picked(axes.datasets, np.flatnonzero(cells[..., m].any(axis=0)))
        metrics = picked(study.metrics, np.flatnonzero(cells[..., m].any(axis=1)))
        clause = axes.methods[m]
        if len(axes.datasets) > 1:
            clause += f" on {listed(datasets) if len(datasets) < 3 else counted(len(datasets), 'dataset')}"
        if len(metrics) < len(study.metrics):
            clause += f" ({listed(metrics) if len(metrics) < 3 else counted(len(metrics), 'metric')})"
        clauses.append(clause)
        names += [axes.methods[m], *datasets[:2], *metrics[:2]]
    return _by_method(kind, opening, clauses, len(hit) - len(clauses), [*names, study.baseline or ""])


def _replaced_runs(study: Study) -> Mask:
    """(metrics, datasets, methods): the results of runs that gave nothing, and took the baseline's."""
    baseline = study.cube.baseline
    if baseline is None or not study.plan.missing_rule.whole_runs:
        return np.zeros(study.status.shape, dtype=bool)
    return np.asarray((study.status != OK).all(axis=0) & study.observed[..., None] & ~np.isnan(baseline.values))


def _counts_wins(study: Study) -> bool:
    return study.prepared.clipped or study.prepared.poolings[0].by_pairs


def _failed_results(study: Study, results: str) -> Iterator[Note]:
    if (failed := (study.status == FAILED) & ~_replaced_runs(study)).any():
        fate = "lost to every method that finished" if _counts_wins(study) else "took the bad end of the scale"
        yield _where("failed", f"{failed.sum():,} of {results} failed, and {fate}", study, failed)
    if (unscored := unscored_failures(study)).any():
        opening = (
            f"{counted(int(unscored.sum()), 'result')} failed where no ranked method finished, which decides nothing"
        )
        yield _where("failed", opening, study, unscored, of_source=True)


def _missing_results(study: Study, results: str) -> Iterator[Note]:
    holes, rule = (study.status == MISSING) & study.observed[..., None], study.plan.missing_rule
    if rule.as_baseline:
        taken = _replaced_runs(study) if rule.whole_runs else holes & ~np.isnan(study.prepared.cells[0])
        if taken.any():
            how = f"""{"the source's own was kept, or else " if rule.as_recorded else ""}{study.baseline}'s was taken"""
            yield _where("missing", f"{taken.sum():,} of {results} had no value, and {how}", study, taken)
        holes &= ~taken
    if not holes.any():
        return
    if study.prepared.poolings[0].by_pairs and not rule.as_failed:
        how = "so methods are compared where they meet"
    elif rule.fits or rule.as_failed:
        how = f"and {'was' if holes.sum() == 1 else 'were'} {_fate(study) if not rule.as_baseline else 'estimated'}"
    elif study.plan.aggregation_rule.ranks_datasets and len(study.datasets) > 1:
        how = "and were left out of that dataset's sum (a method with none there is last on it)"
    else:
        skipped = "hard datasets" if len(study.datasets) > 1 else "metrics"
        how = f"and were left out, which favours a method that skipped {skipped}"
    yield _where("missing", f"{holes.sum():,} of {results} had no value, {how}", study, holes)


def _fate(study: Study) -> str:
    rule = study.plan.missing_rule
    if rule.caps:
        return "estimated (at best like the median method's, where most methods have one)"
    return "left out" if rule.leaves_out else rule.label


def _fate_of_parts(study: Study, items: str = "auto") -> str:
    """What became of missing runs, or of missing `items`."""
    if study.prepared.poolings[0].drawn_cells:
        return "counted as failed" if study.plan.missing_rule.as_failed else "left out of the tests"
    if items != "auto":
        return "left out" if items == "mean" else "estimated"
    return _fate(study) if study.recipe.is_current else "left out"


def _runs_and_items(study: Study) -> Iterator[Note]:
    source, valued = study.source, study.status == OK
    n, failed, missing = (
        np.zeros(valued.shape) if x is None else study.cut(x) * valued
        for x in (source.n, source.n_failed, source.n_missing)
    )

    def of_runs(kind: str, opening: str, some: Floats) -> Note:
        """A run has several metrics, and counts once."""
        count, total = (x.max(axis=0).sum(axis=0) for x in (some, n + missing))
        hit = _worst_hit(study, study.methods, count)
        clauses = [f"{study.methods[m]} {count[m]:,.0f} of {total[m]:,.0f}" for m in hit[:_MOST_METHODS]]
        return _by_method(kind, opening, clauses, len(hit) - len(clauses), study.methods)

    if failed.any():
        by_share = _counts_wins(study) and study.cube.lost is not None
        fate = "lost their share of the comparisons" if by_share else "took the bad end of the scale"
        yield of_runs("failed", f"Some runs of a result failed, and {fate}", failed)
    if missing.any():
        yield of_runs("missing", f"Some runs are missing, and were {_fate_of_parts(study)}", missing)
    if source.item_share is not None and (lacking := (1 - study.cut(source.item_share)) * valued).any():
        share = lacking.sum(axis=(0, 1)) / np.maximum(valued.sum(axis=(0, 1)), 1)
        hit = _worst_hit(study, study.methods, share)
        clauses = [f"{study.methods[m]} lacks {percent(share[m])}" for m in hit[:_MOST_METHODS]]
        fate = _fate_of_parts(study, study.recipe.items)
        opening = f"Some {source.noun('item' if source.itemized else 'fold')}s are missing, and were {fate}"
        yield _by_method("missing", opening, clauses, len(hit) - len(clauses), study.methods)
    elif source.n is not None:
        yield from _unequal_runs(study, np.where(valued, n + missing, np.nan))


def _unequal_runs(study: Study, n: Floats) -> Iterator[Note]:
    """How many runs each method has of a result, if the methods differ in that."""
    if not (highest(n) > lowest(n)).any():
        return
    having: dict[tuple[float, float], list[str]] = {}
    for method, fewest, most in zip(study.methods, lowest(n, (0, 1)).ravel(), highest(n, (0, 1)).ravel(), strict=True):
        if not np.isnan(fewest):
            having.setdefault((float(fewest), float(most)), []).append(method)
    clauses = [
        f"{fewest:,.0f}{f' to {most:,.0f}' if most > fewest else ''} for {listed(methods, 3)}"
        for (fewest, most), methods in sorted(having.items())
    ]
    more = sum(len(methods) for _, methods in sorted(having.items())[_MOST_METHODS:])
    opening = "The methods differ in how many runs they have of a result, which costs them nothing"
    yield _by_method("incomplete", opening, clauses[:_MOST_METHODS], more, study.methods)
