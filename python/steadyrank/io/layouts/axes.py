"""What the header, the unnamed columns and the files stand for. Which of them holds the methods is never guessed."""

from dataclasses import dataclass, field

from steadyrank.cards import card_for
from steadyrank.errors import SteadyrankError, spell
from steadyrank.io.layouts import vocabulary as names
from steadyrank.io.layouts.layout import Changes, Layout
from steadyrank.io.layouts.options import Options, Question
from steadyrank.io.layouts.origins import Origin, name_datasets, open_origins, rename_methods
from steadyrank.io.layouts.roles import varies
from steadyrank.io.layouts.splitting import find_grid, find_shared, sides, split
from steadyrank.io.layouts.table import FILE, HEADER, PART, Table
from steadyrank.words import listed

_SPLITS = "train training test testing val valid validation dev holdout"
_QUALIFIERS = "macro micro weighted label batch cluster norm top1 top5 score raw scaled total err error neg cpu gpu"
_USUAL_METRICS = {"binary": "auc", "multiclass": "log_loss", "multi": "log_loss", "regression": "rmse"}
_USUAL_METRICS["classification"] = "accuracy"


@dataclass
class Axes:
    """A table whose layout is being settled, with the columns and origins that could still name a role."""

    table: Table
    layout: Layout
    options: Options
    texts: list[str]
    origins: list[Origin] = field(default_factory=list)

    @property
    def header(self) -> list[str]:
        return list(self.layout.labels.values())

    @property
    def varying(self) -> list[Origin]:
        return [x for x in self.origins if len(x.labels) > 1]

    def ask(self, text: str, changes: Changes, otherwise: Changes | None = None) -> Question:
        if otherwise:
            text += f" For the other reading, use {spell(columns=self.layout.spelled(otherwise))}."
        return Question(text, columns=self.layout.spelled(changes))


def settle_axes(table: Table, layout: Layout, options: Options, reserved: list[str]) -> None:
    """Complete the keys of a layout whose values are known."""
    texts = [name for name in layout.free(table) if name not in reserved and table.kind(name) == "text"]
    texts.sort(key=lambda name: not (names.is_unnamed(name) or names.among(name, "name")))
    axes = Axes(table, layout, options, texts)
    axes.origins = open_origins(table, layout, options, "metric" in layout.across or _shows_metrics(axes))
    if layout.has("method") and axes.varying and rename_methods(table, layout, axes.varying[0]):
        axes.origins.remove(axes.varying[0])
    if not layout.across and (pattern := _header_pattern(axes)):
        layout.add(pattern, HEADER)
    if not layout.has("method"):
        _find_methods(axes)
    if not layout.has("dataset") and axes.varying:
        name_datasets(table, layout, axes.varying[0])
    if not layout.has("dataset"):
        _question_key(axes, layout.columns("method"), only_plain=True)
    if not layout.has("metric"):
        _name_metric(axes)


def _shows_metrics(axes: Axes) -> bool:
    """Whether the header has the name of a metric in it."""
    header, options = axes.header, axes.options
    if len(header) == 1 and names.is_value(header[0]):
        return options.states(header[0])
    return options.by_position == len(header) > 1 or any(options.knows(x) or names.like_metric(x) for x in header)


def _header_pattern(axes: Axes) -> str | None:
    header, has = axes.header, axes.layout.has
    numbered = all(name.isdigit() for name in header) and len(header) > 1
    if names.like_replicates(header) or (numbered and has("dataset") and (has("method") or axes.varying)):
        return "replicate"
    if len(header) == 1:
        if names.like_dataset(header[0]) and not has("dataset"):
            return "dataset"
        return "metric" if not has("metric") and _shows_metrics(axes) else None
    if pattern := _compound(axes):
        return pattern
    if has("method") and has("dataset"):
        return _beside_both(axes)
    if has("method"):
        return _beside_methods(axes)
    return _beside_datasets(axes) if has("dataset") else _beside_neither(axes)


def _compound(axes: Axes) -> str | None:
    """The pattern of a header such as ``ARI_Koh``."""
    header, has, knows = axes.header, axes.layout.has, axes.options.knows
    if all(map(knows, header)):
        return None
    grid = find_grid(header, knows, 0.6)
    shared = None if grid or has("metric") else find_shared(header, knows)
    if not grid and not shared:
        return None
    mark, found = grid or (shared[0], None)  # type: ignore[index]
    parts = sides(found) if found else _halves(axes, mark)
    known = [sum(map(knows, side)) for side in parts]
    side = int(known[1] > known[0] or (not any(known) and any(map(names.like_dataset, parts[0]))))
    rest = parts[1 - side]
    if all(name.isdigit() or names.among(name, _QUALIFIERS) for name in rest) and not has("metric"):
        return None
    splits = any(names.among(name, _SPLITS) for name in rest)
    missing = [role for role in ("method", "dataset", "metric") if not has(role)]
    if names.like_replicates(rest) or names.like_replicates(parts[side]):
        side = int(names.like_replicates(parts[0]))
        own = "metric" if known[side] else missing[0] if missing else "ignore"
        return mark.join([own, "replicate"][:: 1 - 2 * side])
    if has("metric") or splits or missing == ["metric"] or (not any(known) and mark != " / " and _is_series(parts)):
        return None
    other = "dataset" if has("method") or ("dataset" in missing and (axes.texts or axes.varying)) else "method"
    pattern = mark.join(["metric", other][:: 1 - 2 * side])
    if known[side] > known[1 - side] and (has("method") or has("dataset")):
        return pattern
    if not any(known) and mark != " / " and len(missing) > 1 and not axes.layout.has("method"):
        return None
    raise axes.ask(
        f"Do the column names join a metric ({listed(parts[side], 4)}) and a {other} ({listed(rest, 4)})?",
        {pattern: HEADER}
        | ({"method": axes.texts[0]} if other == "dataset" and not has("method") and axes.texts else {}),
        {other: HEADER},
    )


def _halves(axes: Axes, mark: str) -> tuple[list[str], list[str]]:
    found = split(axes.header, f"metric{mark}dataset", axes.options.knows)
    return list(dict.fromkeys(found["metric"].values())), list(dict.fromkeys(found["dataset"].values()))


def _is_series(parts: tuple[list[str], list[str]]) -> bool:
    """Whether one part only counts, as in ``sim_1`` and ``real_1``."""
    return any(all(name.isdigit() for name in side) for side in parts)


def _beside_both(axes: Axes) -> str:
    if not axes.layout.has("metric"):
        return "metric"
    columns = list(axes.layout.labels)
    likeliest = max(columns, key=lambda x: (names.mentions(x, "test value score"), names.is_value(x), not card_for(x)))
    raise axes.ask(
        f"Which of {listed(columns)} holds the values? They may also be replicates.",
        {"value": likeliest},
        {"replicate": HEADER},
    )


def _beside_methods(axes: Axes) -> str:
    """The rows are methods, so the columns are metrics or datasets."""
    header, options = axes.header, axes.options
    known = [name for name in header if options.knows(name)]
    datasets = [name for name in header if names.like_dataset(name) and name not in known]
    if all(name.isdigit() for name in header):
        raise axes.ask("Are the numbered columns replicates, or datasets?", {"replicate": HEADER}, {"dataset": HEADER})
    if axes.layout.has("metric"):
        return "dataset"
    costs = [name for name in known if (card := card_for(name)) and card.cost and not options.states(name)]
    unlike = [name for name in header if name not in known and not names.like_metric(name)]
    if known and known == costs and (datasets or len(unlike) == len(header) - len(known) > 2):
        strays = [column for column, label in axes.layout.labels.items() if label in known]
        question = axes.ask(
            f"Are the columns datasets, apart from {listed(strays)}? They may all be metrics.",
            {"dataset": HEADER},
            {"metric": HEADER},
        )
        question.answer["ignore"] = strays
        raise question
    if not known and (len(datasets) > 1 or 2 * len(datasets) >= len(header) or len(options.named_metrics) == 1):
        return "dataset"
    if known or axes.varying or options.by_position > 1 or 2 * len(unlike) <= len(header) or _numbered_metrics(header):
        return "metric"
    raise axes.ask(
        f"Are the columns {listed(header, 4)} datasets, or metrics?", {"dataset": HEADER}, {"metric": HEADER}
    )


def _numbered_metrics(header: list[str]) -> bool:
    return all(name[:1] in "mMcCkK" and name[1:].strip("_").isdigit() for name in header)


def _beside_datasets(axes: Axes) -> str:
    """The rows are datasets, so the columns are the methods unless something else names those."""
    within = [name for name in axes.layout.row_keys if name != HEADER]
    rivals = [name for name in axes.texts if varies(axes.table, name, [*within, PART])]
    if axes.layout.has("metric") or not (rivals or axes.varying):
        return "metric" if all(map(axes.options.knows, axes.header)) and not axes.layout.has("metric") else "method"
    if _shows_metrics(axes):
        return "metric"
    if not rivals and all(
        axes.table.sample.filter(axes.table.sample[x].is_not_null())[PART].n_unique() == 1 for x in axes.layout.labels
    ):
        return "method"
    change = {"method": rivals[0]} if rivals else axes.varying[0].naming("method")
    where = f"the column {rivals[0]}" if rivals else f"the {axes.varying[0].word}s"
    raise axes.ask(
        f"Are the methods named by {where}, or by the columns {listed(axes.header, 4)}?",
        {**change, "metric": HEADER},
        {"method": HEADER},
    )


def _beside_neither(axes: Axes) -> str:
    header, has = axes.header, axes.layout.has
    known = sum(axes.options.knows(name) or names.like_metric(name) for name in header)
    if not has("metric") and (2 * known >= len(header) or axes.options.by_position == len(header)):
        return "metric"
    if has("metric") and not axes.texts and not axes.varying and not any(map(names.like_dataset, header)):
        return "method"
    if not axes.texts and not axes.varying:
        raise axes.ask(
            f"No column names the rows. Are {listed(header, 4)} the methods, with a row for each replicate?",
            {"method": HEADER},
        )
    rows = axes.texts[0] if axes.texts else axes.varying[0].column
    labels = axes.table.seen(rows)
    across = "metric" if known and not has("metric") and not any(map(names.like_dataset, header)) else "dataset"
    readings: list[Changes] = [{"method": rows, across: HEADER}, {"method": HEADER, "dataset": rows}]
    if sum(map(names.like_dataset, labels)) / len(labels) > sum(map(names.like_dataset, header)) / len(header):
        readings.reverse()
    raise axes.ask(
        f"Nothing says whether the methods are the rows ({listed(labels, 3)}) or the columns ({listed(header, 3)}).",
        *readings,
    )


def _find_methods(axes: Axes) -> None:
    layout, table = axes.layout, axes.table
    within = [name for name in layout.row_keys if name != HEADER]
    texts = [name for name in axes.texts if varies(table, name, [*within, PART])]
    if not texts and not layout.has("dataset"):
        # A column that differs in every file names what the file names.
        first = [name for name in axes.texts if name == table.columns[0] or not axes.varying]
        texts = [x for x in first if not axes.varying or varies(table, axes.varying[0].column, [x])]
    if axes.varying and (not texts or layout.has("dataset")):
        return _methods_by_origin(axes)
    single = next((x for x in axes.origins if x.column == FILE), Origin(FILE, []) if FILE in table.sample else None)
    if not texts:
        if single is None:
            raise SteadyrankError(
                f"No column names the methods; the columns are {listed(table.columns, 12)}. "
                f"Name it with {spell(columns={'method': table.columns[0]})}."
            )
        raise axes.ask("No column names the methods. Is this one method, named by its file?", single.naming("method"))
    column, labels = texts[0], table.seen(texts[0])
    datasets = 2 * sum(map(names.like_dataset, labels)) >= len(labels)
    if not layout.has("dataset"):
        _question_key(axes, [column], only_plain=False)
        origin = axes.varying[0] if axes.varying else single
        if origin and (axes.varying or datasets or layout.across == ["replicate"]):
            readings: list[Changes] = [
                {**origin.naming("method"), "dataset": column},
                {**(origin.naming("dataset") if axes.varying else {}), "method": column},
            ]
            if axes.varying and not datasets and layout.across != ["replicate"]:
                readings.reverse()
            raise axes.ask(
                f"Nothing says whether the methods are the {origin.word}s or the rows ({listed(labels, 3)}).", *readings
            )
    plainly = names.is_unnamed(column) or names.among(column, "name")
    if datasets or not (plainly or (len(texts) == 1 and not layout.has("dataset"))):
        column = next((x for x in texts if not all(map(names.like_dataset, table.seen(x)))), column)
        raise axes.ask(
            f"No column is called method. Does {column} ({listed(table.seen(column), 3)}) name the methods?",
            {"method": column},
        )
    layout.add("method", column)


def _methods_by_origin(axes: Axes) -> None:
    first, *more = axes.varying
    if not axes.layout.has("dataset"):
        if more:
            readings = [{**a.naming("method"), **b.naming("dataset")} for a, b in ((more[0], first), (first, more[0]))]
            if any(map(names.like_dataset, more[0].labels)):
                readings.reverse()
            raise axes.ask(f"Nothing says whether the methods are the {more[0].word}s or the {first.word}s.", *readings)
        _question_key(axes, [first.column], only_plain=False)
    first.settle(axes.layout, "method")
    axes.origins.remove(first)


def _question_key(axes: Axes, columns: list[str], only_plain: bool) -> None:
    """Names such as ``d1/A`` whose parts form a grid. With `only_plain`, one part must look like datasets."""
    if len(columns) > 1 or columns[0] == HEADER or "method" in axes.layout.given:
        return
    labels = axes.table.seen(columns[0])
    if not (grid := find_grid(labels, axes.options.knows, 0.75)):
        return
    mark, parts = grid[0], sides(grid[1])
    first, second = (sum(map(names.like_dataset, side)) / len(side) for side in parts)
    if (only_plain and max(first, second) < 0.5 and mark not in "/|") or _is_series(parts) or mark == ".":
        return
    patterns = [f"dataset{mark}method", f"method{mark}dataset"][:: -1 if second > first else 1]
    raise axes.ask(
        f"The names in {columns[0]} split at {mark!r} into a grid of {listed(parts[0], 3)} by {listed(parts[1], 3)}. "
        f"Are these datasets and methods? If each whole name is a method, use "
        f"{spell(columns=axes.layout.spelled({'method': columns[0]}))}.",
        {"method": None, patterns[0]: columns[0]},
        {"method": None, patterns[1]: columns[0]},
    )


def _name_metric(axes: Axes) -> None:
    """The one metric of a table that does not name it."""
    stated = axes.options.named_metrics
    axes.layout.metric = stated[0] if len(stated) == 1 else "value" if axes.layout.across else axes.header[0]


def question_tasks(table: Table, layout: Layout, options: Options) -> None:
    """One unnamed metric over tasks of several kinds is seldom one metric."""
    unnamed = names.is_value(layout.metric) if not layout.has("metric") else False
    if layout.across == ["metric"] and len(layout.labels) == 1:
        unnamed = all(map(names.is_value, layout.labels))
    if not unnamed or options.metrics or options.metric_names:
        return
    for column in [*layout.free(table), *(name for name in layout.columns("dataset") if name != HEADER)]:
        kinds = {text: _USUAL_METRICS.get((names.tokens(text) or ("",))[0]) for text in table.seen(column, 20)}
        if all(kinds.values()) and len(set(kinds.values())) > 1:
            raise Question(
                f"The column {column} has tasks of several kinds ({listed(kinds)}), which seldom share a metric. Which "
                f"metric does each have? The usual ones are proposed; if all have one, name it with {spell(metrics=...)}.",
                columns=layout.spelled({"metric": column}),
                metrics=kinds,
            )
