"""A table's rows and cells chosen and split, reshaped to a row for each value, and given one spelling for each name."""

import re
from collections import defaultdict
from statistics import mode

import polars as pl

from steadyrank.base import Note, SteadyrankError, listed, spell
from steadyrank.benchmark.labels import ROLES, check_size, numbered
from steadyrank.benchmark.tabular import widened
from steadyrank.cards.stated import named
from steadyrank.readers import vocabulary as names
from steadyrank.readers.cells import cleaned, folded, is_number, parse
from steadyrank.readers.options import Options
from steadyrank.readers.questions import NAME, Keywords, Question, sampled
from steadyrank.readers.roles.reading import Reading
from steadyrank.readers.table import HEADER, PART, ROW, Table
from steadyrank.readers.vocabulary import KEYS, LEVELS, RUNS, is_pattern, like_summary, roles_in, split

CELL, VALUE, STATUS, UNIT = "<cell>", "<value>", "<status>", "<unit>"
_SLASH = re.compile(r"\s*(?<!\+)/\s*")


def key(role: str) -> str:
    """The column of a long table that holds a role."""
    return f"<{role}>"


def filtered(table: Table, options: Options) -> Table:
    """The rows that `where` asks for."""
    for name, wanted in options.where.items():
        column = table.find(name, spell(where=...))
        found = table.distinct(column)
        if column == table.columns[0] and table.is_merged(column) and 1 < len(found) == table.sample[column].count():
            table = table.filled_down(column)
        alike = {text: [x for x in found if _comparable(x) == _comparable(text)] for text in wanted}
        if absent := [text for text in wanted if not alike[text]]:
            raise SteadyrankError(f"No row has {listed(absent)} in {column}, which holds {listed(found)}.")
        table = table.filter(pl.col(column).cast(pl.String).is_in([x for texts in alike.values() for x in texts]))
    return table


def _comparable(text: str) -> str | float:
    return float(text) if re.fullmatch(r"\s*-?\d*\.?\d+(e[+-]?\d+)?\s*", text) else text.strip().casefold()


def with_cells_split(table: Table, options: Options) -> Table:
    """A column for each of the numbers in cells such as ``28.44 / 0.811``. The header or `metrics` names them."""
    given = {*options.ignore, *options.named_columns} - {*options.columns.get("value", ())}
    sizes = {name: size for name in table.columns if name not in given and (size := _numbers_in_cell(table, name))}
    has_metrics = bool(sizes and options.metrics) and _has_metrics(table, options)
    labels = {name: found for name in sizes if (found := _labels(table, name, sizes, options, has_metrics))}
    columns = [x for name in table.sample.columns if labels for x in _parts(table, name, labels.get(name))]
    return table.then(lambda rows: rows.select(columns)) if labels else table


def _has_metrics(table: Table, options: Options) -> bool:
    """Whether all the metrics asked for are in the header, or in a column of metrics."""
    in_rows = [x for column in table.columns if names.role_named(column) == "metric" for x in table.distinct(column)]
    return all(named(x, [*table.columns, *in_rows]) for x in options.metrics)


def _labels(table: Table, name: str, sizes: dict[str, int], options: Options, has_metrics: bool) -> list[str]:
    if len(own := _SLASH.split(name)) == sizes[name] and all(map(options.knows, own)):
        return own
    # Metrics that the table has already are no names for these numbers.
    if has_metrics:
        return []
    if len(options.metrics) == sizes[name]:
        return [name + LEVELS + metric if len(sizes) > 1 else metric for metric in options.metrics]
    subjects = {x: sampled(table.seen(x, 2)) for x in sizes}
    hint = f"If they are metrics, name them in their order: {spell(metrics=['FIRST', 'SECOND'])}"
    raise Question("These columns have several numbers in a cell.", {"no scores": {"ignore": [NAME]}}, subjects, hint)


def _numbers_in_cell(table: Table, column: str) -> int:
    """How many numbers each cell of a column holds, or 0. Whole numbers alone may be a date or a share, as 17/20 is."""
    if (head := table.sample[column].head(5000)).dtype != pl.String or names.role_named(column):
        return 0
    texts = head.filter(head.str.contains("/", literal=True)).head(50)
    cells = [[parse(part) for part in _SLASH.split(text)] for text in texts if parse(text) is None]
    parts = [part for cell in cells for part in cell]
    return mode(map(len, cells)) if all(parts) and any(x and x.number and x.number % 1 for x in parts) else 0


def _parts(table: Table, column: str, labels: list[str] | None) -> list[pl.Expr]:
    if labels is None:
        return [pl.col(column)]
    # A hole or a failure stands for each of the numbers.
    cut = {x: _SLASH.split(x) for x in table.distinct(column) if parse(x) is None or is_number(x)}
    if odd := [text for text, parts in cut.items() if len(parts) != len(labels)]:
        row = table.first(pl.col(column).is_in(odd)).row(0, named=True)
        raise SteadyrankError(
            f"{table.locate(row, column)}: {row[column][:80]!r} is not {len(labels)} numbers, as the other cells are.",
            "Write - for one that is missing.",
        )
    return [pl.col(column).replace({x: parts[at] for x, parts in cut.items()}).alias(y) for at, y in enumerate(labels)]


def lengthened(table: Table, reading: Reading, options: Options) -> Table:
    """Each value with its roles, its row and column, and the columns that have a part to play."""
    table = _filled_down(table, reading)
    carried = {name for role, found in reading.columns.items() if role not in ("value", "ignore") for name in found}
    index = [name for name in table.sample.columns if name in carried or name in (ROW, PART)]
    cells = _cells(table, reading.values)
    roles = {key(role): _names(table, reading, options, role) for role in KEYS if role in ROLES or reading.of(role)}
    beside = pl.col(HEADER).is_in(reading.beside)
    if reading.beside:
        own = pl.col(HEADER).replace(reading.labels)
        roles[key("metric")] = pl.when(beside).then(own).otherwise(roles[key("metric")])
    if table.stream is None:
        roles |= {key(role): roles[key(role)].cast(pl.Categorical) for role in ROLES}

    def reshaped(rows: pl.LazyFrame) -> pl.LazyFrame:
        if len(cells) == 1:
            rows = rows.select(*index, cells[reading.values[0]].alias(CELL), pl.lit(reading.values[0]).alias(HEADER))
        else:
            on = {f"<{at}>": cell for at, cell in enumerate(cells.values())}
            rows = rows.select(*index, **on).unpivot(list(on), index=index, variable_name=HEADER, value_name=CELL)
            rows = rows.with_columns(pl.col(HEADER).replace_strict(list(on), list(cells), return_dtype=pl.String))
        rows = rows.with_columns(**roles)
        # A value beside the metrics is repeated in the row of each, and counts once.
        return rows.filter(~beside | pl.struct(*roles, CELL).is_first_distinct()) if reading.beside else rows

    return table.then(reshaped)


def _cells(table: Table, columns: list[str]) -> dict[str, pl.Expr]:
    """The columns of values in one type: numbers if all of them are, and else text."""
    schema, position = table.sample.schema, {name: at for at, name in enumerate(table.sample.columns)}
    cells = {name: pl.nth(position[name]) for name in columns}
    for name, cell in cells.items():
        if schema[name] != pl.String:
            cells[name] = widened(cell, schema[name])
        elif table.kind(name) == "flag":
            true = cell.str.replace(r"(?i)^\s*(true|yes|t)\s*$", "1")
            cells[name] = true.str.replace(r"(?i)^\s*(false|no|f)\s*$", "0")
    texts = any(schema[name] == pl.String for name in columns)
    return {name: cell.cast(pl.String) for name, cell in cells.items()} if texts else cells


def _names(table: Table, reading: Reading, options: Options, role: str) -> pl.Expr:
    patterns = [x for x in reading.columns if is_pattern(x) and role in roles_in(x)]
    parts = [_part(table, reading, options, x, column, role) for x in patterns for column in reading.columns[x]]
    if len(parts) < 2:
        return parts[0] if parts else pl.lit(reading.metric if role == "metric" else numbered(role, 1)[0])
    pieces = [part.cast(pl.String).str.strip_chars().replace("", None) for part in parts]
    return pl.concat_str(pieces, separator="/", ignore_nulls=True)


def _part(table: Table, reading: Reading, options: Options, pattern: str, column: str, role: str) -> pl.Expr:
    """What one column gives to the name of a role."""
    if column == HEADER or pattern != role:
        labels = reading.header if column == HEADER else {x: cleaned(x) for x in table.distinct(column) if cleaned(x)}
        if pattern != role:
            parts = split(list(labels.values()), pattern, role, options.spells)
            labels = {text: parts[label] for text, label in labels.items()}
        if column == HEADER and len(labels) == 1:
            return pl.lit(labels[reading.values[0]])
        return pl.col(column).cast(pl.String).replace_strict(labels, default=None, return_dtype=pl.String)
    dtype = table.sample.schema[column]
    if dtype.is_float() and table.is_whole(column):
        return pl.col(column).fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if dtype == pl.String and role in ROLES and table.kind(column) == "number":
        # 1 and 1.0 are one setting, unless both have the same result.
        texts = set(table.distinct(column))
        merged = pl.col(column).replace({f"{text}.0": text for text in texts if f"{text}.0" in texts})
        if table.with_columns(merged).count(reading.row_keys) == table.count(reading.row_keys):
            return merged
    return pl.col(column).cast(pl.String) if role in ROLES and dtype != pl.Categorical else pl.col(column)


def _filled_down(table: Table, reading: Reading) -> Table:
    """Where a name is written once for a block of rows, as in merged cells, give it to each row of the block."""
    keys = reading.row_keys
    for name in [x for x in reading.in_rows(*ROLES) if len(keys) > 1 and table.is_merged(x)]:
        filled = table.filled_down(name)
        # An empty later part of a name is no more than that, unless the name above it is what tells the rows apart.
        needed = table.count(keys) < filled.count(keys) == len(table.sample)
        if needed or not any(name in columns[1:] for columns in reading.columns.values()):
            table = filled
            words = "Empty cells of the column {0} take the name above them, as merged cells do."
            reading.note("column", words, name)
    return table


def are_tidy(labels: list[str]) -> bool:
    """Whether these names need nothing done to them."""
    return all(x and x == cleaned(x) for x in labels) and len({*map(folded, labels)}) == len(labels)


def tidied(long: Table, table: Table, reading: Reading, options: Options) -> Table:
    """The long table with its names cleaned, renamed, chosen and merged. One that is lacking is the empty text."""
    worded = [role for role in RUNS if long.sample.schema.get(key(role)) in (pl.String, pl.Categorical)]
    runs = worded if options.ignore or options.keep else []
    columns = [key(role) for role in (*ROLES, *runs)]
    # In memory, polars finds the few names faster in their order than out of it.
    found = long.ask(lambda rows: rows.select(pl.col(columns).unique(maintain_order=long.stream is None).implode()))
    check_size(*(len(found[key(role)][0]) for role in ROLES))
    labels = {role: found[key(role)][0].cast(pl.String).fill_null("").to_list() for role in (*ROLES, *runs)}
    _check_named(labels, table, options)
    for role, old in labels.items():
        new = {name: _renamed(cleaned(name), role, labels["metric"], options) for name in old}
        if padded := sorted({name.strip() for name in new if name != name.strip() and name.strip() in new}):
            reading.note("spelling", f"Names that differ only in padding are one {role}: {{names}}.", *padded)
        long = _replaced(long, role, new) if role in ROLES else long
        if dropped := _unwanted(role, set(new.values()), reading, options):
            long = long.filter(~pl.col(key(role)).is_in(dropped).fill_null(False))
            reading.left_out |= dict.fromkeys(dropped, "as stated")
        labels[role] = sorted(set(new.values()) - set(dropped))
    for role in ROLES:
        long = _without_nameless(long, role, reading) if "" in labels[role] else long
        long = _replaced(long, role, _merged(long, role, labels[role], reading, options))
    return long


def _check_named(labels: dict[str, list[str]], table: Table, options: Options) -> None:
    known = [cleaned(name) for found in labels.values() for name in found] if options.names_any else []
    present, metrics = {*known, *options.rename.values()}, [cleaned(name) for name in labels["metric"]]
    stems = {*table.columns, *map(names.without_centre, table.columns)}
    options.check_used("rename", set(options.rename) - set(known), known)
    options.check_used("ignore", [x for x in options.ignore if x not in present and not table.like(x)], known)
    options.check_used("keep", set(options.keep) - present - stems, known)
    options.check_used("percent", set(options.percent) - present, known)
    absent = [x for x in [*options.metrics, *options.metric_names] if not named(x, metrics) and x not in table.columns]
    options.check_used("metrics", absent, metrics)


def _renamed(name: str, role: str, metrics: list[str], options: Options) -> str:
    for old, new in options.metric_names.items() if role == "metric" else ():
        if name in named(old, [cleaned(metric) for metric in metrics]):
            return new
    return options.rename.get(name, name)


def _unwanted(role: str, labels: set[str], reading: Reading, options: Options) -> list[str]:
    unwanted = labels & set(options.ignore)
    if role == "metric" and options.metrics and (reading.across != ["metric"] or "value" in options.columns):
        # A second spelling is merged later, and must not be lost before that.
        wanted = {folded(metric) for name in options.metrics for metric in named(name, sorted(labels))}
        unwanted |= {metric for metric in labels if metric and folded(metric) not in wanted}
    if unwanted == labels:
        raise SteadyrankError(f"The options leave no {role}. The table has {listed(sorted(labels))}.")
    return sorted(unwanted)


def _replaced(long: Table, role: str, new: dict[str, str]) -> Table:
    changed = {old: name for old, name in new.items() if old != name or not old}
    names = pl.col(key(role)).cast(pl.String).fill_null("").replace(changed).cast(long.sample.schema[key(role)])
    return long.with_columns(names) if changed else long


def _without_nameless(long: Table, role: str, reading: Reading) -> Table:
    """Without the rows that lack a name and are headings or totals. Any other must prove to be a summary."""
    nameless = pl.col(key(role)) == ""
    rows = long.first(nameless & pl.col(CELL).cast(pl.String).str.contains(r"\d")).rows(named=True)
    rows = [x for x in rows if is_number(str(x[CELL])) and not any(like_summary(x[key(y)] or "") for y in ROLES[:2])]
    if not rows:
        return long.filter(~nameless)
    column, naming = reading.in_rows(role)[0], set(long.select(pl.col(PART), where=~nameless)[PART])
    fit, unfit = ([x for at, x in enumerate(long.places) if (at in naming) == has] for has in (True, False))
    if fit and unfit:
        raise SteadyrankError(
            f"{listed(unfit, 3)}: there is no {role} in a column {column}, as the other tables have.",
            f"Add one, or give only {listed(fit, 3)}.",
        )
    cause = f"{long.locate(rows[0], column)}: the {role} has no name."
    reading.nameless[role] = SteadyrankError(cause, "Fill it in, or remove the row.")
    return long


def _merged(long: Table, role: str, labels: list[str], reading: Reading, options: Options) -> dict[str, str]:
    """The commonest spelling for each name that has several. Spellings that meet in a cell may be two things."""
    groups = defaultdict(list)
    for name in labels:
        groups[folded(name)].append(name)
    if not (alike := [names for names in groups.values() if len(names) > 1 and set(names).isdisjoint(options.keep)]):
        return {}
    own, rest = pl.col(key(role)).cast(pl.String), [key(x) for x in KEYS if x != role and key(x) in long.sample]
    chosen = own.is_in([name for names in alike for name in names])
    cells = long.ask(lambda rows: rows.filter(chosen).group_by(own, *rest).agg(pl.len(), pl.col(CELL).count()))
    times = dict(cells.group_by(own).agg(pl.col("len").sum()).rows())
    usual = {name: min(names, key=lambda x: (-times.get(x, 0), x)) for names in alike for name in names}
    met = cells.filter(pl.col(CELL) > 0).with_columns(own.replace(usual)).drop("len", CELL)
    if both := [name for name in usual if usual[name] in met.filter(met.is_duplicated())[key(role)]]:
        merging = {name: usual[name] for name in both if name != usual[name]}
        choices: dict[str, Keywords] = {
            f"different {role}s": {"keep": both},
            f"one {role}, to be averaged": {"rename": merging},
        }
        text = f"{listed(both)} differ only in case or spacing, and have values in the same cells."
        reading.questions.append(Question(text, choices, about=role))
    shown = listed(" = ".join(names) for names in alike)
    text = f"Spellings that differ only in case or spacing are one {role}: {shown}."
    reading.notes.append(Note.quoting("spelling", text, usual))
    return usual
