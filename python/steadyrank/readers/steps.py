"""A loaded table taken through the other three steps, and what comes of it: its roles, a draft, or a benchmark."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import polars as pl

from steadyrank.base import Note, SteadyrankError, counted, listed
from steadyrank.benchmark import FAILED, MISSING, Benchmark
from steadyrank.benchmark.labels import ROLES
from steadyrank.cards import PerMetric
from steadyrank.readers.annotation_tables import annotations_for
from steadyrank.readers.lints import lint
from steadyrank.readers.melt import melt
from steadyrank.readers.melt.reshape import filtered, with_cells_split
from steadyrank.readers.options import Options, as_yaml
from steadyrank.readers.questions import GUIDE, Column, Question, Unsettled, aligned, sampled
from steadyrank.readers.roles import settle
from steadyrank.readers.roles.reading import Reading
from steadyrank.readers.table import HEADER, ORIGINS, Table
from steadyrank.readers.vocabulary import RUNS, tokens

_MOST_COLUMNS = 2000


@dataclass(frozen=True)
class Examined:
    """`outcome` is the long table, the rows that stay and their metrics; or the fault that stood in their way."""

    table: Table
    options: Options
    reading: Reading
    outcome: tuple[Table, pl.DataFrame, list[str]] | SteadyrankError
    place: str
    remarks: Sequence[Note | str]

    @cached_property
    def questions(self) -> list[Question]:
        """A table that streams may have been melted twice."""
        return list({question.text: question for question in self.reading.questions}.values())

    @cached_property
    def columns(self) -> list[Column]:
        origins = [name for name in ORIGINS if name in self.table.sample]
        header = [HEADER] if HEADER in self.reading.reasons else []
        return [self._column(name) for name in (*self.table.columns, *header, *origins)]

    def _column(self, name: str) -> Column:
        reading, label = self.reading, self.reading.labels.get(name, name)
        examples = sampled(list(reading.header.values()) if name == HEADER else self.table.seen(name, 5))
        role = ", ".join(x for x, found in reading.columns.items() if name in found) or "ignore"
        reason = reading.reasons.get(name, "plays no part")
        if name in reading.doubts:
            return Column(name, None, reason, examples, name in reading.keepable)
        if role == "value" and label in self.reading.left_out:
            return Column(name, "ignore", self.reading.left_out[label], examples)
        for question in self.questions:
            heads = role == "value" and (question.about in reading.across or name in reading.beside)
            if heads and label in question.subjects and not reading.is_stated(name):
                return Column(name, None, question.reason or question.subjects[label], examples)
            if name in reading.of(question.about)[:1] and not set(question.subjects) & set(reading.header.values()):
                reason += f". {question.text} {listed(question.subjects)}".rstrip()
        return Column(name, role, reason, examples)

    def benchmark(self) -> Benchmark:
        """The benchmark, or an error with all that is in doubt."""
        if self.reading.doubts or (self.questions and not isinstance(self.outcome, SteadyrankError)):
            raise Unsettled(self.place, self.columns, self.questions)
        if isinstance(self.outcome, SteadyrankError):
            raise self.outcome
        (long, rows, metrics), reading, options = self.outcome, self.reading, self.options
        methods, datasets, undeclared = annotations_for(long, rows, reading, options)
        cards = [PerMetric("unit", {x: self.reading.units.get(x) for x in metrics}), options.cards]
        order = metrics if "metric" in reading.across or not reading.of("metric") else None
        found = Benchmark.from_table(
            rows, options.polarity, cards=cards, methods=methods, datasets=datasets, metric_order=order
        )
        # A plain text is a note on files, whose names may hold those of methods or datasets.
        names = (*found.methods, *found.datasets)
        notes = [Note.quoting("files", x, names) if isinstance(x, str) else x for x in self.remarks]
        remarks = (*notes, *dict.fromkeys(reading.notes), *found.remarks)
        account = self._account(found)
        return replace(found, undeclared_columns=undeclared, remarks=remarks, nouns=_nouns(reading), reading=account)

    def _account(self, benchmark: Benchmark) -> str:
        """One line on how the table was read."""
        reading = self.reading

        def source(*roles: str) -> str:
            found = [name for name in reading.of(*roles) if name != HEADER or len(reading.across) > 1]
            return f" ({' + '.join(found)})" if found and found != [roles[0]] else ""

        shape = "a column per " + " and ".join(reading.across) if reading.across else "a long table"
        sizes = (counted(size, role) + source(role) for size, role in zip(benchmark.shape, ROLES, strict=True))
        parts = [f"Read as {self.options.tool or shape}: {' x '.join(sizes)}"]
        if benchmark.n is not None and benchmark.n.max() > 1:
            unit = roles[0] if len(roles := [role for role in RUNS if reading.of(role)]) == 1 else "replicate"
            parts[0] += f", up to {counted(int(benchmark.n.max()), unit)}{source(*RUNS)}"
        # Only the table's shape says that these are methods or datasets, so the user should see them.
        headed = {"method": benchmark.methods, "dataset": benchmark.datasets}
        parts += [f"{role}s: {listed(headed[role], 12)}" for role in headed if role in reading.across]
        if "metric" in reading.across or reading.beside or not reading.of("metric"):
            parts.append(f"{'metric' if len(benchmark.metrics) == 1 else 'metrics'}: {listed(benchmark.metrics, 6)}")
        described = [*benchmark.method_table.columns[1:], *benchmark.dataset_table.columns[1:]]
        left_out = [*(x for x in reading.columns.get("ignore", ()) if x in self.table.columns), *self.reading.left_out]
        parts.append(_holes(benchmark))
        parts += [
            f"{x}: {listed(found, 12)}" for x, found in (("annotations", described), ("left out", left_out)) if found
        ]
        return " ".join(("; ".join(parts).removesuffix(".") + ".").split())


def examine(table: Table, options: Options, place: str, remarks: Sequence[Note | str]) -> Examined:
    """Settle, melt and lint a table. The `remarks` are on its files."""
    table = filtered(table, options)
    if table.sample.is_empty():
        raise SteadyrankError(f"{table.places[0]} is empty: there are no scores to rank.")
    table = table if options.tool else with_cells_split(table, options)
    reading = settle(table, options)
    try:
        long, rows = melt(table, reading, options)
        return Examined(table, options, reading, (long, *lint(rows, reading, options)), place, remarks)
    except SteadyrankError as fault:
        return Examined(table, options, reading, fault, place, remarks)


def _holes(benchmark: Benchmark) -> str:
    # A metric that no method has on a dataset leaves no hole.
    status = benchmark.status[:, (benchmark.status != MISSING).any(axis=0)]
    holes = {word: int((status == state).sum()) for word, state in (("missing", MISSING), ("failed", FAILED))}
    said = [f"{counted(count, 'result')} {word}" for word, count in holes.items() if count]
    runs = int((benchmark.replicates.status == FAILED).sum()) if benchmark.replicates else 0
    lost = {"failed": runs, "missing": 0 if benchmark.n_missing is None else int(benchmark.n_missing.sum())}
    said += [f"{counted(count, 'run')} {word}" for word, count in lost.items() if count]
    return ", ".join(said) or "no holes"


def _nouns(reading: Reading) -> dict[str, str]:
    """The table's own words for its items and their clusters, such as question for ``question_id``."""
    found = {role: " ".join(tokens(" ".join(reading.in_rows(role)))) for role in ("item", "item_cluster")}
    found = {role: words.removesuffix(" id").removesuffix(" name") for role, words in found.items()}
    return {role: x for role, x in found.items() if x.isalpha() and len(x) > 3 and x != role and not x.endswith("s")}


def draft(examined: Examined, content: dict[str, Any]) -> str:
    """The text of the draft, with the `content` that has been said already."""
    roles, content = content.get("roles", {}), {name: value for name, value in content.items() if name != "roles"}
    lines = ["# Fill in the empty roles, mend any that is wrong, and give this file as the reading.", "# The roles:"]
    lines += [*aligned(list(GUIDE.items()), "#   "), "roles:", *aligned(list(_roles(examined, roles)))]
    doubted = {column.column for column in examined.columns if column.role is None}
    for question in examined.questions:
        # A column's own line answers for it.
        subjects = {x: why for x, why in question.subjects.items() if x not in doubted}
        if subjects or not question.subjects:
            lines += ["", f"# {question.text}", *aligned(list(subjects.items()), "#     ")]
            lines += [f"#   {x}: write {json.dumps(y, ensure_ascii=False)[1:-1]}" for x, y in question.choices.items()]
            for option in chain(*question.choices.values()):
                if isinstance(said := content.get(option) or {}, dict):
                    blanks = dict.fromkeys(subjects if option in ("polarity", "markers") else ())
                    content[option] = blanks | said or None
    text = "\n".join(re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]", " ", line) for line in lines)
    return f"{text}\n\n{as_yaml(content) if content else ''}"


def _roles(examined: Examined, stated: dict[str, str]) -> Iterator[tuple[str, str]]:
    """A role that rests on this table's values is a comment, so that the next table is judged by its own."""
    for at, (name, role, reason, examples, _) in enumerate(examined.columns):
        judged = role in ("ignore", "annotation") or examined.reading.is_stated(name)
        entry = f"{_quoted(name)}: {_quoted(stated.get(name, role))}".rstrip()
        if at < _MOST_COLUMNS or role != "value":
            remark = f"# {'' if role else 'IN DOUBT: '}{reason} ({examples})"
            yield f"# {entry}" if judged and name not in stated else entry, remark


def _quoted(text: str | None) -> str:
    plain = text is None or re.fullmatch(r"[A-Za-z<][\w<>./-]*", text, re.ASCII)
    return (text or "") if plain else json.dumps(text, ensure_ascii=not str(text).isprintable())
