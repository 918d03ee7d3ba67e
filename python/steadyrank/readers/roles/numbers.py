"""Which columns hold values. Unasked, a column of numbers goes only if its values show what it is."""

import re
from collections.abc import Callable
from itertools import combinations, filterfalse
from statistics import mode

import numpy as np

from steadyrank.base import SteadyrankError, did_you_mean, listed, spell
from steadyrank.cards import card_for, own_card
from steadyrank.cards.stated import named
from steadyrank.cards.units import unit_named
from steadyrank.readers import vocabulary as names
from steadyrank.readers.cells import quantity
from steadyrank.readers.options import Options
from steadyrank.readers.roles.reading import Reading
from steadyrank.readers.table import Table
from steadyrank.readers.vocabulary import RUNS

_SPREADS = "std stdev stddev stderr sterr pm"
_WIDTHS = f"{_SPREADS} sd se sem standard deviation dev var variance ci ci95 iqr err error"
_NUMERIC = ("number", "empty")
_QUANTILE = re.compile(r"(?i)(?:^|[\W_])[qp]\d+$|5%$")
_LEVELS = "min max low high"
_ENDS = f"{_LEVELS} lower upper lo hi lb ub q1 q3 ci ci95 conf bound quantile"


def find_values(table: Table, reading: Reading, options: Options) -> None:
    """Every column of numbers, unless `columns` has named the values."""
    free = reading.free(table)
    if reading.values and not set(reading.values) <= set(options.roles):
        free = [name for name in free if name in options.costs]
    found = [name for name in free if _holds_values(table, name, options)]
    found = found or [name for name in free if table.kind(name) == "flag" and not reading.values]
    if not found and not reading.values:
        raise SteadyrankError(
            f"{table.places[0]} has no column of values among {listed(table.columns, 12)}. "
            f"Name it with {spell(columns={'value': 'COLUMN'})}."
        )
    for name in found:
        plain = "holds numbers" if names.is_value(name) else "holds numbers, with no card"
        reading.reasons[name] = "has a card" if card_for(name) else plain
    if found:
        values = {*found, *reading.values}
        reading.columns["value"] = [name for name in table.columns if name in values]


def _holds_values(table: Table, name: str, options: Options) -> bool:
    kind = table.kind(name)
    if kind == "flag":
        return options.wants(name) or names.is_value(name) or names.among(name, "correct iscorrect resolved")
    if kind == "text":
        # Digits under a metric's name were meant as numbers, so that a fault in them is reported.
        meant = card_for(name) and any(text.lstrip("<>~-. ")[:1].isdigit() for text in table.seen(name, 20))
        return options.wants(name) or names.among(name, "value") or bool(meant)
    return kind == "number" or (kind == "empty" and not names.is_unnamed(name))


def _unclaimed(reading: Reading, options: Options) -> list[str]:
    """The columns of values for which the caller has not spoken, if there are several."""
    if len(reading.values) in (1, options.by_position):
        return []
    return [name for name in reading.values if not reading.is_stated(name) and not options.wants(name)]


def leave_out_places(table: Table, reading: Reading, options: Options) -> None:
    """Columns that number the rows, or rank them by other columns."""
    for name in [x for x in _unclaimed(reading, options) if not card_for(x) and table.is_whole(x)]:
        own, unnamed = table.numbers(name), names.is_unnamed(name)
        placing = unnamed or names.mentions(name, "rank ranks ranking place position pos no nr id idx index")
        counting = own[0] in (0, 1) and (np.diff(own) == 1).all() and (placing or len(own) > 5)
        index = unnamed and (name == table.columns[0] or name.startswith("__"))
        if unnamed and not any(table.kind(x) == "text" or names.role_named(x) for x in table.columns):
            reading.forget(name)
        elif index or (counting and len(reading.values) > 1):
            reading.give("ignore", name, "numbers the rows")
        elif placing and (source := _ranked(table, reading, name)):
            reading.leave_out(name, f"ranks the rows by {source}")


def _ranked(table: Table, reading: Reading, name: str) -> str | None:
    """The column whose order this one gives, in the whole table or within each dataset."""
    within, own = [x for x in reading.row_keys if x not in reading.of("method")], table.numbers(name)
    rows = np.flatnonzero(np.isfinite(own))
    if not 0 < len(rows) <= 300 or np.ptp(own[rows]) == 0:
        return None
    groups = table.sample[rows].select(within).hash_rows().to_numpy() if within else np.zeros(len(rows))
    for other in [x for x in reading.values if x != name][:200]:
        for values in (table.numbers(other)[rows], -table.numbers(other)[rows]):
            ahead = ((values[:, None] < values) & (groups[:, None] == groups)).sum(axis=1)
            level = ((values[:, None] <= values) & (groups[:, None] == groups)).sum(axis=1)
            if ((ahead < own[rows]) & (own[rows] <= level)).all() and np.ptp(values) > 0:
                return other
    return None


def leave_out_error_bars(table: Table, reading: Reading, options: Options) -> None:
    """Columns such as ``acc_std`` beside ``acc``. The name points to the other column, and the values bear it out."""
    columns = _possible_bases(table, reading)
    bars: dict[str, str] = {}
    stems = {names.tokens(names.without_centre(name)): name for name in columns if not re.search(r"±|\+/-", name)}
    # Where methods may head the columns, ``VAR`` beside ``Mean`` and ``Qwen-Max`` beside ``Qwen`` are two of them.
    of_metrics = bool(reading.of("method") and (reading.of("dataset") or any(map(card_for, columns))))
    for name in filterfalse(own_card, _unclaimed(reading, options)):
        words = names.tokens(name.replace("±", " pm ").replace("+/-", " pm "))
        cuts = [x for at in range(1, len(words)) for x in ((words[:-at], words[-at:]), (words[at:], words[:at]))]
        pairs = [(stems[stem], mark) for stem, mark in cuts if stem in stems]
        if _is_statistic(words) and (reading.of("method") or names.among(name, "stddev stdev stderr")):
            near = [*filter(names.is_centre, columns), *columns[: columns.index(name)][:-3:-1]]
            pairs += [(x, words) for x in near if of_metrics or names.is_value(x)]
        if base := next((x for x, mark in pairs if x not in bars and _is_bar(table, name, x, mark, of_metrics)), None):
            bars[name] = base
            reading.give("ignore", name, f"is an error bar of {base}")
    _leave_out_intervals(table, reading, options)
    _shorten(reading, options, set(bars.values()))


def _possible_bases(table: Table, reading: Reading) -> list[str]:
    """The values, and the numbers that the caller ignores: their error bars go too, unless nothing else was kept."""
    if all(names.mentions(x, _WIDTHS) for x in reading.values):
        return reading.values
    ignored = [x for x in reading.of("ignore") if reading.is_stated(x) and x in table.columns]
    bases = {*reading.values, *(x for x in ignored if table.kind(x) == "number")}
    return [x for x in table.columns if x in bases]


def _is_statistic(words: tuple[str, ...]) -> bool:
    marks = f"{_WIDTHS} {_ENDS} median count"
    return bool(words) and all(word.lstrip("qp").isdigit() or names.among(word, marks) for word in words)


def _is_bar(table: Table, name: str, base: str, mark: tuple[str, ...], of_metrics: bool) -> bool:
    """Whether a column, whose name has this `mark` beside that of its `base`, is the base's spread or range."""
    if base == name or not _is_statistic(mark):
        return False
    if names.is_centre(base) or names.without_centre(base) != base:
        # A bare number is a quantile only as ``25%`` or ``q025``.
        return not all(map(str.isdigit, mark)) or name.endswith("%")
    own, centre, words = table.numbers(name), table.numbers(base), " ".join(mark)
    own, centre = (x[np.isfinite(own) & np.isfinite(centre)] for x in (own, centre))
    if names.mentions(words, _SPREADS) and (own >= 0).all():
        return True
    if not len(own) or names.among(name, "err error") or (not of_metrics and "-" in name):
        return False
    if names.mentions(words, _WIDTHS) and (own >= 0).all() and np.median(own) < 0.5 * np.median(np.abs(centre)):
        return True
    return of_metrics and names.mentions(words, _ENDS) and bool((own <= centre).all() or (own >= centre).all())


def _leave_out_intervals(table: Table, reading: Reading, options: Options) -> None:
    """Two columns named like the ends of an interval, with another column between them in every row."""
    ends = [x for x in _unclaimed(reading, options) if names.mentions(x, _ENDS) or _QUANTILE.search(x)][:20]
    others = [name for name in reading.values if name not in ends]
    for pair in combinations(ends, 2):
        low, high = np.sort([table.numbers(name) for name in pair], axis=0)
        known = np.isfinite(high)
        # Low and high may as well be levels of difficulty or of effort, unless what lies between them is a metric.
        levels = any(names.mentions(x, _LEVELS) and not names.mentions(x, "ci ci95 conf bound") for x in pair)
        for base in [x for x in others if not levels or options.knows(x) or names.is_value(x)]:
            inside = ((low <= table.numbers(base)) & (table.numbers(base) <= high))[known]
            for name in pair if len(inside) > 1 and inside.all() else ():
                reading.give("ignore", name, f"is an end of the interval of {base}")


def _shorten(reading: Reading, options: Options, barred: set[str]) -> None:
    """``acc_mean`` is ``acc``, unless it stands beside ``acc_d1`` and ``acc_d2``."""
    for name in [x for x in reading.values if x not in options.named_metrics and "value" not in options.columns]:
        short = names.without_centre(names.without_section(name))
        shared = (x != name and {*names.tokens(x)} >= {*names.tokens(short)} for x in reading.values)
        fits = short != name and not (own_card(name) or unit_named(short)) and (name in barred or options.knows(short))
        if fits and not any(shared):
            reading.labels[name] = short


def choose_long_value(table: Table, reading: Reading, options: Options) -> None:
    """In a table with a column of metrics, the column of values, unless each dataset or method has one."""
    found = reading.values
    if not reading.in_rows("metric") or reading.across or len(found) == 1 or names.numbering(found):
        return
    tests: list[Callable[[str], object]] = [
        lambda x: names.is_value(x) and not names.is_centre(x),
        lambda x: names.mentions(x, "metric value score result") and not card_for(x),
    ]
    if reading.of("method") and reading.of("dataset"):
        tests += [names.is_centre, lambda x: not options.knows(x), bool]
    for chosen in filter(None, ([x for x in found if test(x) and table.kind(x) != "empty"] for test in tests)):
        chosen = list(filter(reading.is_stated, chosen)) or chosen
        if len(chosen) == 1 or not reading.is_stated(chosen[0]):
            _set_beside(table, reading, chosen)
        return


def _set_beside(table: Table, reading: Reading, chosen: list[str]) -> None:
    measured = {metric for column in reading.of("metric") for metric in table.seen(column)}
    rivals = [name for name in reading.values if name in (*chosen, *measured)]
    for name in rivals if len(rivals) > 1 else ():
        reading.doubt(name, "may hold the values", "value" if name == chosen[0] else "ignore")
    reading.beside = [name for name in reading.values if name != chosen[0]]


def find_spread(table: Table, reading: Reading, options: Options) -> None:
    """The ``sd`` and ``n`` beside one column of values describe each result's replicates."""
    found = {x.casefold(): x for x in table.columns if not reading.is_stated(x) and x not in reading.row_keys}
    usual = {"sd": found.get("sd", found.get("std")), "n": found.get("n")}
    spread = {role: x for role, x in usual.items() if x and table.kind(x) in _NUMERIC and not options.wants(x)}
    if len(set(reading.values) - set(spread.values())) != 1 or reading.across not in ([], ["metric"]):
        return
    if [*spread] == ["n"] and (describes(table, reading, spread["n"]) or table.varies(spread["n"], reading.row_keys)):
        return
    for role, name in spread.items():
        if not reading.of(role, *RUNS):
            reading.give(role, name)


def describes(table: Table, reading: Reading, column: str) -> str | None:
    """The role for each of whose names a column has one value; numbers in enough rows for that to mean something."""
    runs = [name for name in reading.row_keys if name not in reading.of("metric")]
    for role in filter(lambda x: table.is_constant(column, reading.in_rows(x)), ("dataset", "method")):
        if table.kind(column) != "number" or table.count(runs) >= max(1.5 * table.count(reading.in_rows(role)), 2):
            return role
    return None


def screen_metrics(table: Table, reading: Reading, options: Options) -> None:
    """Where each column is a metric, set free those that are not asked for, and those that describe or are settings."""
    if reading.across != ["metric"] and not reading.beside:
        return
    columns = [x for x in reading.beside or reading.values if x in reading.values]
    if options.metrics and "value" not in options.columns:
        wanted = {label for name in options.metrics for label in named(name, list(reading.header.values()))}
        wanted |= {*options.metrics, *options.keep}
        unwanted = [name for name in columns if not {name, reading.labels.get(name)} & wanted]
        if len(unwanted) == len(reading.values):
            hint = did_you_mean(options.metrics[0], columns) or f" It has {listed(columns)}."
            raise SteadyrankError(
                f"{spell(metrics=...)} names {listed(options.metrics)}, which the table does not have.{hint} "
                f"A column is renamed by {spell(metrics={'COLUMN': options.metrics[0]})}."
            )
    else:
        unclaimed = set(_unclaimed(reading, options))
        unwanted = [name for name in columns if name in unclaimed and _is_no_metric(table, reading, options, name)]
    for name in unwanted if len(unwanted) < len(reading.values) else ():
        reading.forget(name)
    if isinstance(options.polarity, str):
        _doubt_counts(table, reading, options, columns)


def _is_no_metric(table: Table, reading: Reading, options: Options, name: str) -> bool:
    if names.is_value(name):
        return False
    if options.knows(reading.labels.get(name, name)):
        # ``precision`` has a card, and may be swept through 16 and 32.
        return table.is_whole(name) and is_swept(table, reading, name, every_row=True)
    role = describes(table, reading, name)
    # A score that is the same in each of a method's rows is still covered by the one direction that was given.
    if role == "method" and isinstance(options.polarity, str):
        return not table.has_fractions(name) or names.like_setting(name)
    return bool(role) or table.kind(name) == "empty" or is_swept(table, reading, name) or table.is_flag(name)


def is_swept(table: Table, reading: Reading, name: str, every_row: bool = False) -> bool:
    """Whether a column's values recur across the results, or across the methods' runs, as a setting's do."""
    rows, keys, runs = len(table.sample), reading.in_rows("method", "dataset", "metric"), reading.in_rows(*RUNS)
    if (runs and every_row) or (levels := table.count([name])) > 0.75 * rows:
        return False
    if runs and table.count(runs) < rows:
        keys = reading.row_keys
        if table.count(reading.in_rows("method")) > 1 and not table.varies(name, reading.in_rows("dataset", *RUNS)):
            return True
    least = rows if every_row else min(rows, 0.6 * levels * table.count(keys))
    return table.varies(name, keys) and table.count([*keys, name]) >= least


def _doubt_counts(table: Table, reading: Reading, options: Options, columns: list[str]) -> None:
    """One direction for all the metrics does not say that a count is one."""
    unknown = [x for x in _unclaimed(reading, options) if x in columns and not options.knows(reading.labels.get(x, x))]
    fractions = bool(unknown) and any(map(table.has_fractions, reading.values))
    counts = [x for x in unknown if names.like_setting(x) or (fractions and table.is_whole(x)) or x in reading.beside]
    for name in counts if len(counts) < len(reading.values) else ():
        reading.doubt(name, "may be a count or a setting", keepable=True)


def doubt_odd_columns(table: Table, reading: Reading, options: Options) -> None:
    """Among methods or datasets, a column that is written unlike the rest, or that may tell repeated rows apart."""
    columns = _unclaimed(reading, options) if reading.across in (["dataset"], ["method"]) else []
    styles = {name: _style(table, name) for name in columns if table.kind(name) != "empty"}
    others = [style for style in styles.values() if style != "whole numbers"]
    usual, keys = mode(sorted(others, key=bool) or [""]), reading.row_keys
    for name, style in styles.items():
        setting = names.like_setting(name) or name == table.columns[0]
        # A dataset may be solved, or not at all.
        plain = style == "whole numbers" and (len(table.sample) == 1 or np.nanmedian(table.numbers(name)) <= 1)
        if style != usual and not plain and len(others) > 1 and len(reading.values) > 1:
            reading.doubt(name, f"is written unlike the other columns ({style or 'bare numbers'})", keepable=True)
        elif keys and table.varies(name, keys) and (setting or is_swept(table, reading, name, every_row=True)):
            reading.doubt(name, "may be a setting that tells repeated rows apart", keepable=True)


def _style(table: Table, name: str) -> str:
    texts = [text for text in table.seen(name, 20) if any(map(str.isdigit, text))]
    if not np.isfinite(table.numbers(name)).any() and (found := next(filter(None, map(quantity, texts)), None)):
        return unit[0] if (unit := unit_named(found[1])) else f"in {found[1]}"
    if any(text.startswith("+") for text in texts):
        return "with a sign"
    if texts and all("%" in text for text in texts):
        return "in percent"
    return "whole numbers" if texts and all(map(str.isdigit, texts)) else ""


def leave_out_empty(table: Table, reading: Reading, options: Options) -> None:
    """A column with nothing in it is no dataset."""
    for name in _unclaimed(reading, options) if reading.across == ["dataset"] else ():
        if table.kind(name) == "empty" and len(reading.values) > 1:
            reading.give("ignore", name, "is empty")
