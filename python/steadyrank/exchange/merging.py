"""`merge`: the scores of several labs as one benchmark."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from itertools import pairwise
from os import PathLike
from typing import Any, Literal, TypeAlias, get_args

import polars as pl

from steadyrank.base import Note, check_choice, counted, listed
from steadyrank.base.errors import SteadyrankError, current_dialect, spell
from steadyrank.base.ties import TOLERANCE
from steadyrank.benchmark import ROLES, Benchmark
from steadyrank.benchmark.accepted import ScoresSource, TableSource
from steadyrank.benchmark.lab_costs import DIVIDED, INCOMPARABLE, fitted_factors
from steadyrank.benchmark.labels import in_order
from steadyrank.benchmark.labs import RUNS_HIGH
from steadyrank.benchmark.provenance import SAME_MACHINE
from steadyrank.cards import HIGHER, LOWER, Card, CardSource, Polarity
from steadyrank.cards.units import one_unit, unit_of
from steadyrank.exchange.spellings import Renaming, by_name, check_spellings, renamed, renamed_recipe, renamings
from steadyrank.files.alteration import refuse_altered
from steadyrank.ranking import Report
from steadyrank.ranking.recipe import DEFAULT, Recipe
from steadyrank.readers.producers.definitions import DEFINITION
from steadyrank.readers.questions import Unsettled
from steadyrank.readers.reading import read_scores

CARD_FIELDS = ("polarity", "bounds", "normalization", "pooling", "baseline", "target", "cost", "group", "noise_floor")
"""The fields of a card that reach a result."""
_OPTIONAL = ("group", "noise_floor")
Overlap: TypeAlias = Literal["error", "mean", "first", "last"]
_RESULT = (*ROLES, "part")
"""What labs can disagree on: a cell, or one of its items or folds."""


def merge(
    *scores: ScoresSource | Report,
    labs: Sequence[str] | None = None,
    rename: Renaming | None = None,
    overlap: Overlap = "error",
    same_machine: bool = False,
    polarity: Polarity = None,
    cards: CardSource = None,
    methods: TableSource | None = None,
    datasets: TableSource | None = None,
    recipe: Recipe | str | PathLike[str] | Mapping[str, Any] | None = None,
) -> Benchmark:
    """Join the scores of two or more labs into one benchmark, in which each run keeps its lab.

    Parameters
    ----------
    *scores
        Each lab's Benchmark, result, table or path; or one mapping from the labs' names to these.
    labs
        The name of each lab. By default the names of their files, or lab_1, lab_2, ...
    rename
        Maps old names of methods, datasets or metrics to new ones, or a lab to such a mapping. It settles names that
        are nearly the same; a name mapped to itself stays apart.
    overlap
        What a result is when labs measured it and disagree: an "error", the "mean" with each lab counting equally, or
        the value of the "first" or the "last" lab given. Costs from different machines are no disagreement.
    same_machine
        Compare the labs' costs as they are. Otherwise a ranking divides each lab's by its factor on the results that
        labs share; and where labs that share none meet on a dataset, the cost is shown, but not compared or scored.
    polarity
        Directions by the name of the metric, or one for every metric that has no card.
    cards
        Statements about metrics, which are laid over every lab's cards.
    methods
        A table whose columns take the place of the labs' annotations of the methods.
    datasets
        The same for the datasets.
    recipe
        The recipe that the merged scores are ranked with. By default that of the results given; those that depart from
        the default recipe must agree.

    Returns
    -------
    Benchmark
        All the labs' methods, datasets and metrics. Its table `labs` has the columns method, dataset, metric and lab.

    Notes
    -----
    Runs that two labs both report count once, and are credited to both. Different items or folds are joined. With
    ``overlap="mean"``, the result is that of reading one table with a column lab.

    Examples
    --------
    >>> import steadyrank as sr
    >>> scores = sr.example()
    >>> merged = sr.merge({"ours": scores.select(source="bundled"), "theirs": scores.drop(source="bundled")})
    >>> merged.shape, sorted(set(merged.labs["lab"]))
    ((10, 16, 4), ['ours', 'theirs'])
    """
    check_choice("overlap", overlap, get_args(Overlap))
    if isinstance(polarity, Mapping):
        cards, polarity = [cards, {metric: {"polarity": way} for metric, way in polarity.items()}], None
    read = _read_all(by_name(scores, labs, "lab", labs=...), polarity, cards)
    names = {lab: benchmark.axes for lab, benchmark in read.items()}
    new = renamings(rename, names)
    check_spellings(names, new)
    given = {lab: renamed(benchmark, new[lab]) for lab, benchmark in read.items()}
    kept = _one_recipe(read, new) if recipe is None else Recipe.of(recipe)
    said = {lab: benchmark.cards_by_metric for lab, benchmark in given.items()}
    metrics = dict.fromkeys(metric for own in said.values() for metric in own)
    found = {x: _one_card(x, {lab: own[x] for lab, own in said.items() if x in own}) for x in metrics}
    rows, overlaps, machines = _settled(_rows(given), found, overlap, same_machine, list(read))
    merged = _joined(list(given.values()), rows, found, methods=methods, datasets=datasets)
    notes = [Note("merge", f"Merged from the scores of {listed(given)}."), *overlaps, *_labs_notes(given)]
    notes += machines or [replace(note, kind="merge") for note, _ in fitted_factors(merged)]
    # Runs that lost their labels are replicates by design, so the note on them is no news.
    notes += [note for note in merged.remarks if note.kind != "repeats"]
    if kept and recipe is None:
        notes.append(Note.quoting("merge", f"The merge kept a lab's recipe: {kept}.", merged.methods))
    unscaled = tuple(found[metric] for metric in merged.metrics)
    return replace(merged, cards=unscaled, remarks=tuple(notes), recipe=kept.to_dict() if kept else None)


def rows_of(scores: Benchmark, lab: str | None, *, replicates: bool = True) -> pl.DataFrame:
    """The scores' long table, in which the runs of no lab are this one's. An earlier merge passes its labs on."""
    rows = scores.to_table(replicates=replicates, described=False).drop("polarity")
    return rows if lab is None else rows.with_columns(lab=pl.coalesce("^lab$", pl.lit(lab)))


def _rows(given: Mapping[str, Benchmark]) -> pl.DataFrame:
    """The labs' long tables, with the position of each row's `source` and its `part` of the test, if all name one."""
    tables = (rows_of(scores, lab).with_columns(source=at) for at, (lab, scores) in enumerate(given.items()))
    rows = pl.concat(tables, how="diagonal_relaxed")
    known = pl.col("status") != "missing"
    rows = rows.with_columns(own=known.any().over(*ROLES, "source")).filter(pl.col("own") | ~known.any().over(ROLES))
    part = pl.coalesce(*(name for name in ("item", "fold") if name in rows), pl.lit(None, pl.String))
    named_by_all = (part.is_not_null() | ~known).all().over(ROLES)
    return rows.with_columns(lab=pl.when("own").then("lab"), part=pl.when(named_by_all).then(part)).drop("own")


def _settled(
    rows: pl.DataFrame, cards: dict[str, Card], overlap: Overlap, same_machine: bool, labs: list[str]
) -> tuple[pl.DataFrame, list[Note], list[Note]]:
    """The rows that the rule for overlaps keeps, notes on the overlaps, and notes on the machines if they are one."""
    costs = [] if same_machine else [metric for metric, card in cards.items() if card.cost]
    takes_one, machines = overlap in ("first", "last"), [SAME_MACHINE] if same_machine else []
    shared = _shared(rows if takes_one else rows.filter(~pl.col("metric").is_in(costs)))
    differing, source = shared.filter("differs"), pl.col("source")
    if overlap == "error" and len(differing):
        raise _disagreement(differing, labs)
    if takes_one and len(differing):
        rows, machines = _divided_now(rows, cards) if costs else (rows, machines)
        chosen = differing.group_by(_RESULT).agg(chosen=source.min() if overlap == "first" else source.max())
        rows = rows.join(chosen, _RESULT, "left", nulls_equal=True).filter(source == pl.coalesce("chosen", source))
    rule = f"value of the {overlap} lab given" if takes_one else "mean, each lab counting equally"
    fates = {False: "the same value, which counts once", True: f"different values, and took the {rule}"}
    counts = shared.group_by(ROLES).agg(pl.col("differs").any())["differs"].value_counts().sort("differs").rows()
    notes = [Note("overlap", f"{counted(n, 'result')} came from several labs with {fates[x]}.") for x, n in counts]
    return rows, [*notes, *_level_notes(rows, differing if takes_one else differing.clear(), cards, labs)], machines


def _level_notes(rows: pl.DataFrame, settled: pl.DataFrame, cards: dict[str, Card], labs: list[str]) -> Iterator[Note]:
    """Notes on the labs whose level a verdict cannot take out, as it fits levels on the results that labs share.

    `settled` has each lab's value of the results of which the `rows` keep only one.
    """
    scored = pl.col("metric").is_in([metric for metric, card in cards.items() if not card.cost])
    cells = rows.filter(scored, pl.col("status") != "missing").select(*ROLES, "source").unique()
    cells = cells.with_columns(shared=pl.struct(ROLES).is_duplicated())
    meeting = cells.filter(pl.col("source").n_unique().over("dataset", "metric") > 1)
    alone = set(meeting["source"]) - set(cells.filter("shared")["source"])
    for source, better, count in _running_high(settled.filter(scored), cards):
        if lifted := in_order(set(meeting.filter(source=source, shared=False)["method"])):
            words = (
                f"This lab's scores run high: on the same results, they beat another lab's {better:,} times out of "
                f"{count:,}. That lifts {{names}}. To allow for it, take the mean of the overlap."
            )
            yield Note(RUNS_HIGH, words, tuple(lifted), labs[source])
    if alone:
        words = "No result of {names} is kept from a second lab too, so a lab that runs high lifts its methods unseen."
        yield Note("unlinked_labs", words, tuple(labs[source] for source in sorted(alone)))


def _running_high(values: pl.DataFrame, cards: dict[str, Card]) -> Iterator[tuple[int, int, int]]:
    """Each source whose values are better than the others' by a sign test, how often they are, and out of how many."""
    signs = {metric: {HIGHER: 1, LOWER: -1}.get(card.polarity, 0) for metric, card in cards.items()}
    lead = (pl.col("value") - pl.col("value_right")) * pl.col("metric").replace_strict(signs, return_dtype=pl.Int8)
    pairs = values.join(values, _RESULT, nulls_equal=True).filter(lead != 0)
    for source, better, count in pairs.group_by("source").agg((lead > 0).sum(), pl.len()).sort("source").rows():
        if 2 * better - count > 1.96 * math.sqrt(count):
            yield source, better, count


def _shared(rows: pl.DataFrame) -> pl.DataFrame:
    """Each source's value of the results that several have, null if it failed, and whether the result `differs`."""
    value = pl.col("value")
    rows = rows.filter(pl.col("status") != "missing").filter(pl.col("source").n_unique().over(_RESULT) > 1)
    means = rows.group_by(*_RESULT, "source").agg(value.filter(pl.col("status") == "ok").mean())
    apart = value.max() - value.min() > TOLERANCE * value.abs().max()
    differs = apart.fill_null(False) | (value.is_null().any() & value.is_not_null().any())
    return means.with_columns(differs=differs.over(_RESULT)).sort(*_RESULT, "source")


def _disagreement(differing: pl.DataFrame, labs: list[str]) -> SteadyrankError:
    results = differing.group_by(_RESULT, maintain_order=True).agg("source", "value").unique(ROLES, keep="first")
    examples = []
    for method, dataset, metric, part, sources, values in results.sort(ROLES).head(3).rows():
        said = (f"{labs[at]} {'failed' if x is None else f'{x:.12g}'}" for at, x in zip(sources, values, strict=True))
        examples.append(f"{metric} of {method} on {dataset}{f', {part}' if part else ''} ({', '.join(said)})")
    return SteadyrankError(
        f"The labs have different values for {counted(len(results), 'result')}, such as {listed(examples)}. Add "
        f"{spell(overlap='mean')} to count each lab equally, or {spell(overlap='first')} or {spell(overlap='last')} to "
        "take one lab's."
    )


def _divided_now(rows: pl.DataFrame, cards: dict[str, Card]) -> tuple[pl.DataFrame, list[Note]]:
    """The rows on one machine, and notes that say so: taking one lab's results drops what tells the machines apart."""
    fitted = list(fitted_factors(_from_rows(rows, cards)))
    if any(note.kind == INCOMPARABLE for note, _ in fitted):
        return rows, []
    for note, factors in fitted:
        rows = divided(rows, note.names[0], pl.col("lab").replace_strict(factors, default=1.0))
    return rows, [replace(note, kind=SAME_MACHINE.kind) for note, _ in fitted]


def divided(rows: pl.DataFrame, cost: str, factor: pl.Expr | float) -> pl.DataFrame:
    divisor = pl.when(metric=cost).then(factor).otherwise(1)
    return rows.with_columns(pl.col(name) / divisor for name in ("value", "sd", "item_shift") if name in rows)


def _labs_notes(given: Mapping[str, Benchmark]) -> Iterator[Note]:
    for lab, scores in given.items():
        for note in scores.remarks:
            # What an earlier merge settled about its machines does not settle this one's.
            kind = "merge" if note.kind in (SAME_MACHINE.kind, DIVIDED, INCOMPARABLE) else note.kind
            yield replace(note, kind=kind, lab=f"{lab}: {note.lab}" if note.lab else lab)


def _from_rows(rows: pl.DataFrame, cards: dict[str, Card], **more: Any) -> Benchmark:
    # Each lab's percentages were rescaled when its scores were read.
    return Benchmark.from_table(
        rows, cards={name: replace(card, percent=False) for name, card in cards.items()}, **more
    )


def _joined(given: list[Benchmark], rows: pl.DataFrame, cards: dict[str, Card], **stated: Any) -> Benchmark:
    """The labs' rows and annotations as one benchmark. The `stated` tables settle those on which labs conflict."""
    ordered = all(scores.ordered and scores.metrics == tuple(cards) for scores in given)
    check_same_definitions(given)
    said = {role: _statements(role, [getattr(x, f"{role}_table") for x in given]) for role in ROLES[:2]}
    agreed = {
        f"{role}s": pl.DataFrame([table[role], *(x.list.first().set(x.list.len() > 1, None) for x in table.drop(role))])
        for role, table in said.items()
    }
    merged = replace(
        _from_rows(rows, cards, **agreed, metric_order=list(cards) if ordered else None),
        undeclared_columns=frozenset(column for scores in given for column in scores.undeclared_columns),
        nouns={role: noun for scores in given for role, noun in scores.nouns.items()},
    )
    merged = read_scores(merged, **stated)
    for role, table in said.items():
        settled = getattr(merged, f"{role}_table")
        for column in table.drop(role):
            empty = settled[role].filter(settled[column.name].is_null())
            if still := sorted(set(empty) & set(table[role].filter(column.list.len() > 1))):
                raise SteadyrankError(
                    f"The labs' {role}s tables conflict on the {column.name} of {listed(still)}. "
                    f"Give the right {column.name} of every {role} in {spell(**{f'{role}s': ...})}."
                )
    return merged


def _read_all(sources: dict[str, Any], polarity: Polarity, cards: CardSource) -> dict[str, Benchmark]:
    """A table that cannot be read by itself may lack only the cards that another lab brought."""
    read: dict[str, Benchmark] = {}
    for lab, source in sources.items():
        with suppress(SteadyrankError):
            read[lab] = _read(source, polarity, cards)
    known = {metric: card for b in read.values() for metric, card in b.cards_by_metric.items()}
    try:
        return {lab: read[lab] if lab in read else _read(x, polarity, [known, cards]) for lab, x in sources.items()}
    except Unsettled as error:
        reader = {"cli": "steadyrank convert", "r": "sr_read_scores()", "python": "read_scores"}[current_dialect()]
        raise SteadyrankError(
            f"{error}\nOf these, a merge takes only directions. Give any other to {reader}, and merge what it makes."
        ) from error


def _read(source: Any, polarity: Polarity, cards: CardSource) -> Benchmark:
    if not isinstance(source, Report):
        return read_scores(source, polarity, cards=cards)
    refuse_altered(source.stored)
    return replace(read_scores(source.benchmark, polarity, cards=cards), recipe=source.recipe.to_dict())


def _one_recipe(read: Mapping[str, Benchmark], new: Mapping[str, Mapping[str, str]]) -> Recipe | None:
    """The recipe of the labs that chose other than the default. Methods that a lab had placed take full part."""
    asked = {lab: Recipe.stored(x.recipe).as_asked().but(placed=()) for lab, x in read.items() if x.recipe}
    recipes = {lab: renamed_recipe(recipe, read[lab], new[lab]) for lab, recipe in asked.items() if recipe != DEFAULT}
    conflicts = []
    for choice in fields(Recipe):
        said = {lab: getattr(recipe, choice.name) for lab, recipe in recipes.items()}
        if any(one != other for one, other in pairwise(said.values())):
            sides = listed(f"{value or 'none'} for {lab}" for lab, value in said.items())
            conflicts.append(f"{choice.name} is {sides}")
    if conflicts:
        raise SteadyrankError(
            f"The labs' recipes conflict: {'; '.join(conflicts)}. Which should rank the merged scores? "
            f"Name a preset or a recipe file with {spell(recipe=...)}."
        )
    return next(iter(recipes.values()), None)


def _is_bare(card: Card) -> bool:
    if card.target is not None or card.origin == "built-in":
        return False
    return all(getattr(card, x) == getattr(Card(card.id, card.polarity), x) for x in CARD_FIELDS if x not in _OPTIONAL)


def _one_card(metric: str, of_lab: Mapping[str, Card]) -> Card:
    """The card that every lab's statements fit. A bare direction says nothing about the rest of a card."""
    full = {lab: card for lab, card in of_lab.items() if not _is_bare(card)} or of_lab
    one_unit(metric, [unit_of(metric, card) for card in of_lab.values()])
    added: dict[str, Any] = {"unit": min((card.unit for card in of_lab.values() if card.unit), default=None)}
    for field in CARD_FIELDS:
        consulted = of_lab if field in ("polarity", *_OPTIONAL) else full
        said = {lab: getattr(card, field) for lab, card in consulted.items()}
        said = {lab: value for lab, value in said.items() if value is not None or field not in _OPTIONAL}
        if len(set(said.values())) > 1:
            sides = listed(f"{value} for {lab}" for lab, value in said.items())
            raise SteadyrankError(
                f"The cards of {metric} conflict: its {field} is {sides}. State the right one in {spell(cards=...)}; "
                f"or, if these are different metrics, give one another name with {spell(rename=...)}."
            )
        if said and field in _OPTIONAL:
            added[field] = next(iter(said.values()))
    return replace(min(full.values(), key=repr), **added)


def definition_fields(definition: str) -> set[str]:
    """The fields by which a tool defines a dataset, such as ``horizon: 24``."""
    return set(definition.strip("{}").replace('"', "").split(", "))


def check_same_definitions(given: Sequence[Benchmark]) -> None:
    """Refuse datasets of one name that their tool defines differently, as by another horizon or split."""
    ways = _statements("dataset", [x.dataset_table.select("dataset", f"^{DEFINITION}$").cast(pl.String) for x in given])
    if DEFINITION in ways and len(differing := ways.filter(pl.col(DEFINITION).list.len() > 1)):
        a, b = map(definition_fields, differing[DEFINITION][0].sort()[:2])
        raise SteadyrankError(
            f"The results on {listed(differing['dataset'])} were not measured alike, and "
            f"cannot be compared: {listed(sorted(a - b)) or 'nothing'} against {listed(sorted(b - a)) or 'nothing'}.",
            f"Measure them again, or read one side with {spell(rename=...)} or {spell(ignore=...)}.",
        )


def _statements(role: str, tables: list[pl.DataFrame]) -> pl.DataFrame:
    """A row for each name, with the list of what the labs say in each annotation."""
    tables = [table.select(column for column in table if column.null_count() < len(table)) for table in tables]
    try:
        rows = pl.concat(tables, how="diagonal_relaxed")
    except (pl.exceptions.SchemaError, pl.exceptions.InvalidOperationError) as error:
        raise SteadyrankError(f"A column of the labs' {role}s tables holds values of kinds that do not mix.") from error
    return rows.group_by(role).agg(pl.all().drop_nulls().unique()).sort(role)
