"""The tools that write a table which takes more than a YAML file to describe. Each has a function of its name."""

import re
from pathlib import Path

import polars as pl

from steadyrank.base import Note
from steadyrank.cards import HIGHER, LOWER, card_for, own_card
from steadyrank.readers.cells import truth
from steadyrank.readers.options import Options
from steadyrank.readers.producers.output import Output, Produced, field, notes_of, origin_columns
from steadyrank.readers.table import HEADER, PART, ROW, Table

# GIFT-Eval's leaderboard ranks by two of the eleven losses: MASE, and the weighted quantile loss, which it calls CRPS.
_GIFT_METRICS = ["eval_metrics/MASE[0.5]", "eval_metrics/mean_weighted_sum_quantile_loss"]
_GIFT_ANNOTATIONS = ["domain", "num_variates", "seen_test_data"]
_GIFT_CARDS = {"eval_metrics/ND[0.5]": {"polarity": LOWER, "bounds": (0, None)}}
_SPLIT = re.compile(r"split(\d+)_test_(.+)")
_SEARCH_COLUMNS = re.compile(r"(?:split\d+|mean|std|rank)_(?:test|train|fit|score)_.+|param_.+|params|iter|n_resources")
_TIMES = {"mean_fit_time": "fit_time", "mean_score_time": "score_time"}
_SEARCH_SIGNATURE = (*_TIMES, "std_fit_time", "std_score_time")
_STATUSES = {"FINISHED": "ok", "FAILED": "failed", "KILLED": "failed", "RUNNING": "missing", "SCHEDULED": "missing"}
_BOOKKEEPING = r"tags\.mlflow\.(?!runName).*|artifact_uri|(start|end)_time|Start Time|Duration|Source (Type|Name)|User"
_STAGES = {"train": -1, "training": -1, **dict.fromkeys(("val", "valid", "validation", "eval", "dev"), 1), "test": 2}
_DOWNLOAD = ("Run ID", "Name", "Source Type", "Source Name", "User", "Status")
# Under the names that the recipe scib weighs them by.
_GROUPS = {"Bio conservation": "bio_conservation", "Batch correction": "batch_correction"}
_AGGREGATE = "Aggregate score"


def gift_eval(output: Output) -> Produced | None:
    """For each model an ``all_results.csv``, which may spell its name in several ways, and a ``config.json``."""
    results = [x for x in output.sources if not (isinstance(x, Path) and x.name == "config.json")]
    output = Output(results, output.options) if 0 < len(results) < len(output.sources) else output
    if (table := output.table_with("dataset", "model", *_GIFT_METRICS)) is None:
        return None
    names, leaks, notes = {}, {}, []
    for (part,), rows in table.rows.select(PART, "dataset", "model").collect().group_by(PART, maintain_order=True):
        place = Path(table.places[part])
        if not place.is_file() or rows["dataset"].is_duplicated().any():
            continue
        spellings = rows["model"].drop_nulls().cast(pl.String)
        if spellings.n_unique() > 1:
            names[part] = str(spellings.mode().min())
            words = "One file calls its model {0}, and also {names}. They are read as one method."
            notes.append(Note("producer", words, (names[part], *sorted(set(spellings) - {names[part]}))))
        if config := output.parsed(place.with_name("config.json")):
            leaks[part] = truth(str(field(config, "testdata_leakage")))
    model = pl.col(PART).replace_strict(names, default=pl.col("model").cast(pl.String), return_dtype=pl.String)
    seen = pl.col(PART).replace_strict(leaks, default=None, return_dtype=pl.Boolean)
    table = table.with_columns(model=model, seen_test_data=seen) if leaks else table.with_columns(model=model)
    columns = {"method": "model", "dataset": "dataset", "metric": HEADER, "annotation": _GIFT_ANNOTATIONS}
    options = {"columns": columns, "metrics": _GIFT_METRICS, "cards": _GIFT_CARDS}
    return Produced("GIFT-Eval results", options, table, (*notes,))


def cv_results(output: Output) -> Produced | None:
    """A scikit-learn search: a method for each setting, and a fold for each split. For every scorer, more is better."""
    if (table := _search_mapping(output) or output.table_with(*_SEARCH_SIGNATURE)) is None:
        return None
    splits = [found for name in table.columns if (found := _SPLIT.fullmatch(name))]
    scorers = list(dict.fromkeys(found[2] for found in splits))
    if not scorers or not all(f"rank_test_{name}" in table.columns for name in scorers):
        return None
    notes: tuple[Note, ...] = ()
    if {"iter", "n_resources"} <= set(table.columns):
        last = pl.col("iter").cast(pl.Float64)
        table = table.filter(last == last.max().over(origin_columns(table) or pl.lit(0)))
        words = "Only the last round of the halving search is read, as the earlier ones had fewer resources."
        notes = (Note("producer", words),)
    kept = [_setting(table).alias("setting"), pl.exclude(list(filter(_SEARCH_COLUMNS.fullmatch, table.columns)))]
    if origins := origin_columns(table):
        # Searches in several files may differ in their data or in their estimator, which the reader then asks about.
        kept.append(pl.concat_str(origins, separator="/").alias("search"))
    labels = [(found[0], found[2], found[1], HIGHER) for found in splits] + [(*x, None, None) for x in _TIMES.items()]
    about = pl.DataFrame(labels, [HEADER, "metric", "fold", "polarity"], orient="row")
    scores, rows = about[HEADER].to_list(), table.rows.collect()
    index = rows.select(kept).drop(ROW, PART)
    long = index.hstack(rows[scores].cast(pl.String)).unpivot(scores, index=index.columns, variable_name=HEADER)
    # A fit that raises an error scores NaN.
    status = pl.when(pl.col("value").str.contains(r"\d|inf")).then(pl.lit("ok")).otherwise(pl.lit("failed"))
    long = long.with_columns(status=status).join(about, HEADER, maintain_order="left").drop(HEADER)
    columns = {"method": "setting", "fold": "fold", **{x: x for x in ("metric", "value", "status", "polarity")}}
    cards = {metric: {"unit": "s"} for metric in _TIMES.values()}
    return Produced("a scikit-learn search", {"columns": columns, "cards": cards}, long, notes=notes)


def _search_mapping(output: Output) -> Table | None:
    """``cv_results_`` itself, whose list of `params` would be taken for the records."""
    for _, content in output.documents_with(params=list):
        if set(_SEARCH_SIGNATURE) <= set(content):
            columns = {name: list(map(str, cells)) for name, cells in content.items() if name != "params"}
            return Output([pl.DataFrame(columns)], output.options).table
    return None


def _setting(table: Table) -> pl.Expr:
    """Such as ``alpha=1, kernel=rbf``. A file has a blank both for None and for a parameter that does not apply."""
    params = pl.col("params").cast(pl.String) if "params" in table.columns else pl.lit("")
    pairs = []
    for name in (x.removeprefix("param_") for x in table.columns if x.startswith("param_")):
        value = pl.col(f"param_{name}").cast(pl.String).replace(["", "--"], None)
        is_none = params.str.contains_any([f"'{name}': None", f'"{name}": null', f'"{name}":null'])
        pairs.append(pl.lit(f"{name}=") + pl.when(is_none).then(pl.lit("None")).otherwise(value))
    joined = pl.concat_str(pairs or [pl.lit("")], separator=", ", ignore_nulls=True)
    return pl.when(joined == "").then(pl.lit("default")).otherwise(joined)


def mlflow(output: Output) -> Produced | None:
    """The runs of ``search_runs`` or of the download. MLflow keeps no directions, so some may be asked for."""
    given = output.options
    if table := output.table_with(*_DOWNLOAD):
        run, name, status = "Run ID", "Name", "Status"
        # The download puts an apostrophe before a minus sign, and does not mark which columns are metrics.
        table = table.with_columns(pl.col(pl.String).str.replace(r"^'-", "-"))
        numbers = [x for x in table.columns if x not in (*_DOWNLOAD, "Duration") and table.kind(x) == "number"]
        logged = [x for x in numbers if card_for(x) or given.states(x)] or numbers
    else:
        run, name, status = "run_id", "tags.mlflow.runName", "status"
        table = output.table_with(run, "experiment_id", status)
        if not table or not (logged := [x for x in table.columns if x.startswith("metrics.")]):
            return None
    unscored = _unscored(table, logged, given)
    metrics = [x for x in logged if x not in set(given.ignore).union(*unscored.values())]
    verb = "Not scored, being" if metrics else "Scored for want of other metrics, although"
    notes = () if given.metrics else notes_of({f"{verb} {why}: {{names}}.": names for why, names in unscored.items()})
    named = pl.col(name).cast(pl.String).replace("", None) if name in table.columns else pl.lit(None, pl.String)
    table = table.with_columns(named.fill_null(pl.col(run).cast(pl.String)).alias(name), pl.col(status).cast(pl.String))
    columns = {"method": name, "metric": HEADER, "status": status}
    options = {"columns": columns, "markers": _STATUSES, "metrics": metrics or logged}
    return Produced("MLflow runs", options, table, notes, _BOOKKEEPING)


def _stage(name: str) -> tuple[int, str]:
    """How far a metric's data are held out, and which metric it is. Keras names training values by no word."""
    words = re.split(r"[\s_./-]+", name.casefold().removeprefix("metrics."))
    bare = "_".join(word for word in words if word not in _STAGES)
    # acc is accuracy, but top1 and top5 are two metrics with one card.
    card = None if re.search(r"\d", bare) else own_card(bare)
    return next((_STAGES[x] for x in words if x in _STAGES), 0), card.id if card else bare


def _unscored(table: Table, logged: list[str], options: Options) -> dict[str, list[str]]:
    """The logged values that say nothing of a run's merit, by the reason."""
    free = [name for name in logged if not options.states(name) and name not in options.keep]
    stages = {name: _stage(name) for name in logged if name not in options.ignore}
    costs = [name for name in free if (card := card_for(name)) and card.cost]
    best = {bare: stage for stage, bare in sorted(stages.values())}
    seen = [x for x, (stage, bare) in stages.items() if x in free and x not in costs and stage < max(best[bare], 0)]
    system = [name for name in free if name.removeprefix("metrics.").startswith("system/")]
    counts = [x for x in free if x not in (*seen, *system) and card_for(x) is None and table.is_whole(x)]
    return {
        "measured on data that the run was trained or tuned on": seen,
        "the last readings of the machine's monitors": system,
        "whole numbers with no known direction": counts,
    }


def scib_metrics(output: Output) -> Produced | None:
    """What ``get_results`` gives: metrics in the groups that its last row names, all scaled so that more is better."""
    if (table := output.table_with("Bio conservation") or output.table_with("Batch correction")) is None:
        return None
    embedding = "Embedding" if "Embedding" in table.columns else table.columns[0]
    is_type = pl.col(embedding).cast(pl.String).eq_missing("Metric Type")
    rows = table.sample.filter(is_type).select(table.columns).to_dicts()
    types = {name: kind for row in rows for name, kind in row.items() if kind in (*_GROUPS, _AGGREGATE)}
    cards = {name: {"polarity": HIGHER, "group": _GROUPS[kind]} for name, kind in types.items() if kind in _GROUPS}
    if not cards or _AGGREGATE not in types.values():
        return None
    totals = {name: {"polarity": HIGHER} for name in types if name not in cards}
    columns = {"method": embedding, "dataset": origin_columns(table), "metric": HEADER}
    options = {"columns": columns, "metrics": list(cards), "cards": cards | totals}
    return Produced("scib-metrics results", options, table.filter(~is_type))
