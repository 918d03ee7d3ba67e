"""`synthesize`: one ranking from studies that have their own datasets and metrics."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from steadyrank.base import Note, SteadyrankError, counted, spell
from steadyrank.base.arrays import present
from steadyrank.base.records import placeholders
from steadyrank.base.ties import unit_ranks
from steadyrank.benchmark import MISSING, Benchmark, picked
from steadyrank.benchmark.annotations import saw_test_data
from steadyrank.benchmark.labs import AND
from steadyrank.benchmark.provenance import ALTERED
from steadyrank.cards import Polarity
from steadyrank.exchange.published import ranks_or_result
from steadyrank.exchange.spellings import Renaming, by_name, check_spellings, renamings
from steadyrank.files.alteration import has_altered_source
from steadyrank.ranking import Recipe, Run, Scores, Study, grid
from steadyrank.ranking.fields import labels
from steadyrank.ranking.labs import SYNTHESIS
from steadyrank.ranking.refusals import SeparateGroupsError
from steadyrank.stats.meeting import linked_sets

_METRIC, _PUBLISHED = "rivals_beaten", "published ranks"
_MOST_GAPS = 5


def synthesize(
    *studies: Scores | Mapping[str, Any],
    names: Sequence[str] | None = None,
    rename: Renaming | None = None,
    polarity: Polarity = None,
) -> Run:
    """Rank the methods of several studies together, though their datasets, metrics and recipes differ.

    Each study orders the methods on each of its datasets by its own recipe. The joint score is Elo over those orders,
    with each study counting equally, and no method is provisional. A verdict holds for more datasets from these
    studies, not for other studies. `mcda.lab_agreement` says whether they agree.

    Parameters
    ----------
    *studies
        Each study's scores, result or file, or its published ranks as `compare` takes them, which are one order. Or one
        mapping from the studies' names to these; or one table whose column lab names the studies.
    names
        The name of each study. By default the names of their files, or study_1, study_2, ...
    rename
        Maps old names of methods to new ones, or a study to such a mapping. It settles names that are nearly the same;
        a name mapped to itself stays apart.
    polarity
        Directions by the name of the metric, or one for every metric that has no card. Where one name has two
        directions, give each study as a Benchmark or a result.

    Returns
    -------
    Run
        With the tables that `rank` describes, and one metric: the share of its rivals that a method beats on a dataset.
        Its notes name the methods that link the studies, and the pairs that meet only through others. The column
        `studies` of ``benchmark.method_table`` says where each method ran.

    Examples
    --------
    >>> import steadyrank as sr
    >>> published = {"lda": 1, "their_net": 2, "knn": 3}
    >>> run = sr.synthesize({"ours": sr.example().select(methods=["lda", "knn", "mlp"]), "theirs": published})
    >>> run.benchmark.method_table.row(0)
    ('knn', 'ours, theirs')
    """
    if len(studies) == 1 and not isinstance(studies[0], Mapping | list | tuple):
        whole = Study.of(studies[0], polarity)
        studies = ({lab: Study(whole.benchmark.of_lab(lab), whole.recipe) for lab in whole.benchmark.lab_names},)
    read = {name: _study(name, x, polarity) for name, x in by_name(studies, names, "study", names=...).items()}
    orders = {name: _orders(name, study) for name, study in read.items()}
    methods = {name: [table["method"].unique(maintain_order=True).to_list()] for name, table in orders.items()}
    new = renamings(rename, methods)
    check_spellings(methods, new)
    rows = pl.concat(table.with_columns(pl.col("method").replace(new[name])) for name, table in orders.items())
    described = rows.group_by("method").agg(
        studies=pl.col("lab").unique().sort().str.join(", "), seen_test_data=pl.col("seen_test_data").any()
    )
    benchmark = Benchmark.from_table(
        rows.select("method", "dataset", "value", "lab", metric=pl.lit(_METRIC)),
        cards={_METRIC: {"polarity": "higher", "bounds": [0, 1]}},
        methods=described if rows["seen_test_data"].any() else described.drop("seen_test_data"),
        datasets=_datasets(rows),
    )
    notes = [Note(SYNTHESIS, "Each study orders the methods on its datasets by its own recipe, and counts equally.")]
    notes += [*(_ordered_by(name, study) for name, study in read.items()), *_links(benchmark, rows)]
    notes += [replace(ALTERED, lab=name) for name, study in read.items() if has_altered_source(study.benchmark)]
    recipe = Recipe(pooling="elo", min_coverage=0)
    try:
        return Run.of(Study(replace(benchmark, remarks=tuple(notes), recipe=recipe.to_dict()), recipe))
    except SeparateGroupsError as error:
        raise SteadyrankError(
            f"{error.cause}.", f"Add a study that links them, or match names with {spell(rename=...)}."
        ) from None


def _study(name: str, source: Any, polarity: Polarity) -> Study:
    given = ranks_or_result(source)
    if isinstance(given, dict):
        ranks = pl.DataFrame({"method": list(given), "value": list(given.values()), "dataset": _PUBLISHED})
        return Study(Benchmark.from_table(ranks.with_columns(metric=pl.lit("rank")), "lower"))
    # As cards, the directions may name the metrics of other studies too.
    cards = {metric: {"polarity": way} for metric, way in polarity.items()} if isinstance(polarity, Mapping) else None
    try:
        study = Study.of(given, None if cards else polarity, cards=cards)
    except SteadyrankError as error:
        raise SteadyrankError(f"{name}: {error}") from error
    return Study(study.benchmark, study.recipe.but(min_coverage=0, placed=())) if study.provisional else study


def _ordered_by(name: str, study: Study) -> Note:
    recipe = study.recipe.as_asked().but(min_coverage=None)
    own = "" if recipe == Recipe() else f" (recipe: {recipe})".replace("{", "{{")
    return Note(SYNTHESIS, f"{{0}} is ordered by {{names}}{own}.", (name, *study.metrics))


def _orders(name: str, study: Study) -> pl.DataFrame:
    """A row for each method on each dataset that sets two against each other."""
    ranks = study.per_dataset.ranks
    if not (ordered := present(ranks)[:, 0] > 1).any():
        raise SteadyrankError(f"{name} has no dataset on which two methods can be ranked.")
    weights, each = study.cube.weights(ordered.astype(float)), len(study.methods)
    clusters = study.dataset_table["cluster"].cast(pl.String).to_list() if study.has_dataset_column("cluster") else None
    rows = {
        **grid(own_name=study.datasets, method=study.methods),
        "value": unit_ranks(-ranks).ravel(),
        "weight": (weights / weights.sum()).repeat(each),
        "cluster": labels(study.datasets if clusters is None else clusters, np.arange(len(ranks)).repeat(each)),
    }
    return (
        pl.DataFrame(rows)
        .filter(ordered.repeat(each), pl.col("value").is_not_nan())
        .with_columns(
            lab=pl.lit(name.replace(AND, "+")),
            dataset=pl.lit(f"{name}: ") + pl.col("own_name"),
            seen_test_data=pl.col("method").is_in(saw_test_data(study.method_table)),
        )
    )


def _datasets(rows: pl.DataFrame) -> pl.DataFrame:
    """Each study is a group. Datasets are one cluster if they have one name, or if their own clusters have."""
    table = rows.unique("dataset").sort("dataset")
    name = pl.when(own_name=_PUBLISHED).then("dataset").otherwise("own_name")
    cluster = pl.coalesce(pl.col("cluster").replace(["", _PUBLISHED], None), name)
    own, named = table.select(own=cluster.rank("dense"), named=name.rank("dense") + pl.len()).to_numpy().T
    codes = pl.Series(linked_sets(own, named, 2 * len(table) + 1)[own])
    table = table.with_columns(cluster=codes).with_columns(cluster=pl.col("dataset").first().over("cluster"))
    weighted = (table.group_by("lab").agg(pl.col("weight").round_sig_figs(9).n_unique())["weight"] > 1).any()
    said = {"weight": weighted, "cluster": not codes.is_unique().all()}
    return table.select("dataset", *(name for name in said if said[name]), group="lab")


def _links(benchmark: Benchmark, rows: pl.DataFrame) -> Iterator[Note]:
    ran = rows.group_by("method").agg(pl.col("lab").n_unique()).sort("lab", "method", descending=[True, False])
    if linking := ran.filter(pl.col("lab") > 1)["method"].to_list():
        yield Note("links", f"The studies are linked by {counted(len(linking), 'method')}: {{names}}.", tuple(linking))
    known = (benchmark.status[..., 0] != MISSING).astype(np.float32)
    unmet = known @ known.T == 0
    pairs, gaps = int(unmet.sum()) // 2, 0
    while unmet.any() and gaps < _MOST_GAPS:
        theirs = unmet[unmet.sum(axis=1).argmax()].copy()
        ours = unmet[:, theirs].all(axis=1)
        unmet[np.ix_(ours, theirs)] = unmet[np.ix_(theirs, ours)] = False
        shown, gaps = picked(benchmark.methods, ours), gaps + 1
        first = placeholders(min(len(shown), 8)) + (f", with {len(shown) - 8:,} more," if len(shown) > 8 else "")
        words = f"{first} {'meets' if len(shown) == 1 else 'meet'} {{names}} only through other methods."
        yield Note("indirect", words, (*shown[:8], *picked(benchmark.methods, theirs)))
    if unmet.any():
        yield Note("indirect", f"In all, {pairs:,} pairs meet only through other methods.")
