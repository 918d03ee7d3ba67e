"""The output of known tools, each recognised by an exact signature and read with no options.

A tool is a YAML file here (see `described`), or else a function that gives None for output that is not its own.
"""

import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from steadyrank.base import SteadyrankError, spell
from steadyrank.benchmark import ROLES
from steadyrank.cards.stated import named
from steadyrank.readers.options import Options
from steadyrank.readers.producers import described, tables
from steadyrank.readers.producers.output import Output, Produced
from steadyrank.readers.table import HEADER, Table

# Logs come first, so that they are never loaded whole; then documents, so that none is forced into a table.
_OF_DOCUMENTS = ("inspect", "open_problems", "lm_eval", "every_eval_ever", "mteb", "google_benchmark")
_OF_TABLES = (tables.gift_eval, tables.cv_results, tables.mlflow, tables.scib_metrics)
_READERS: dict[str, Callable[[Output], Produced | None]] = {
    **{name: import_module(f"{__name__}.{name}").read for name in _OF_DOCUMENTS},
    **{read.__name__: read for read in _OF_TABLES},
    **{path.stem: partial(described.read, path) for path in sorted(Path(__file__).parent.glob("*.yaml"))},
}


def names() -> list[str]:
    """The producers that `reading=` may name."""
    return sorted(_READERS)


def recognise(output: Output, name: str | None) -> Produced | None:
    """How to read the sources if a known tool wrote them. With a `name`, they must be that tool's."""
    for read in [_READERS[name]] if name else _READERS.values():
        if produced := read(output):
            # The caller may find the metrics or the values elsewhere than the tool's reading does.
            usual, stated = Options(produced.options).columns, output.options.columns
            if name or all(stated[role] == usual.get(role) for role in stated.keys() & {"metric", "value"}):
                return _fitted(produced, output.options)
    if name and output.table:
        raise SteadyrankError(
            f"These scores do not have the fields that {name} writes, so {spell(reading=name)} cannot apply. "
            "Leave it out to read them as any other table."
        )
    return None


def _fitted(produced: Produced, given: Options) -> Produced:
    """The reading with the roles that this output has columns for, and without the columns that nothing uses."""
    rows, claimed = produced.rows, {*given.roles, *given.ignore, *given.metrics, *given.metric_names}
    claimed = claimed.union(*given.columns.values())
    columns = {
        role: [name for name in names if role in (*ROLES, "value") or (name in rows.columns and name not in claimed)]
        for role, names in Options(produced.options).columns.items()
    }
    used = claimed.union(given.where, produced.options.get("metrics", ()), *columns.values())
    unused = [name for name in rows.columns if re.fullmatch(produced.unused, name) and name not in used]
    rows = rows.then(lambda x: x.drop(unused)) if isinstance(rows, Table) else rows.drop(unused)
    options = {**produced.options, "columns": {role: names for role, names in columns.items() if names}}
    return produced._replace(options=_for_metrics(options, given) if "metrics" in options else options, rows=rows)


def _for_metrics(found: dict[str, Any], given: Options) -> dict[str, Any]:
    """The tool's keywords, less what is about metrics that the caller has left out, and under the caller's names."""
    read = found["metrics"] = [name for name in found["metrics"] if name not in given.ignore]
    if given.metric_names and found["columns"].get("metric") == [HEADER]:
        # New names take the place of the list of metrics, so the list moves to `columns`.
        read = found["columns"]["value"] = list(dict.fromkeys([*read, *given.metric_names]))
    cards = found.pop("cards", {})
    if wanted := [metric for name in given.metrics or read for metric in named(name, list(cards))]:
        found["cards"] = {given.metric_names.get(metric, metric): cards[metric] for metric in wanted}
    return found
