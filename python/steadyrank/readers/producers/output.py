"""What a tool may have written, as documents or as a table."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from steadyrank.base import Note, SteadyrankError, listed
from steadyrank.files.paths import unzipped
from steadyrank.readers.formats.frames import parse_json
from steadyrank.readers.options import Options
from steadyrank.readers.sources import opened, read_parts, stacked
from steadyrank.readers.table import FILE, FOLDER, SHEET, Table

# Anything longer is a table of records, which streams.
_LARGEST_DOCUMENT = 50_000_000


class Produced(NamedTuple):
    """What a tool says of its files. `options` are keywords of `read_scores`; `rows` are read in their place.

    `options` may give roles to columns that only some versions write. `unused` is a pattern for the columns that are
    not worth a mention, unless they have a role or the caller names them.
    """

    title: str
    options: Mapping[str, Any]
    rows: pl.DataFrame | Table
    notes: tuple[Note | str, ...] = ()
    unused: str = ""


class Document(NamedTuple):
    """Parsed JSON. One that is not a file has a made-up path, which gives it a name."""

    path: Path
    content: Any


class Output:
    """The sources, parsed once for all the producers that look at them."""

    def __init__(self, sources: list[Any], options: Options) -> None:
        self.sources, self.options = sources, options

    @cached_property
    def table(self) -> Table:
        """The sources as one table."""
        return stacked([part for source in self.sources for part in read_parts(source, self.options)], self.options)

    def including(self, paths: Iterable[Path]) -> "Output":
        """The output with those of these files that exist."""
        have = {path.resolve() for path, _ in self.files()}
        more = [path for path in dict.fromkeys(paths) if path.is_file() and path.resolve() not in have]
        return Output([*self.sources, *more], self.options) if more else self

    def files(self) -> list[tuple[Path, Path | bytes]]:
        """The sources that are files or their contents, each with its path."""
        found = [x for x in self.sources if isinstance(x, bytes) or (isinstance(x, Path) and x.is_file())]
        return [(x if isinstance(x, Path) else Path(f"input {at}"), x) for at, x in enumerate(found, 1)]

    @cached_property
    def documents(self) -> list[Document]:
        """The sources that are JSON or a mapping."""
        mappings = [Document(Path("input"), source) for source in self.sources if isinstance(source, Mapping)]
        return mappings + [Document(path, self.parsed(x)) for path, x in self.files() if _is_document(x)]

    def parsed(self, source: Path | bytes) -> Any:
        """The JSON in a file, or None if there is no such file."""
        if isinstance(source, Path) and not source.is_file():
            return None
        with opened(source, self.options) as file:
            return parse_json(file.read())

    def lines(self, path: Path, key: str) -> Iterator[dict[str, Any]]:
        """The records of JSON Lines, one at a time. Each must have this key."""
        with opened(path, self.options) as file:
            for number, line in enumerate(file, 1):
                try:
                    record = None if line.isspace() else json.loads(line)
                except ValueError:
                    record = ()
                if isinstance(record, dict) and key in record:
                    yield record
                elif record is not None:
                    raise SteadyrankError(f"{path}, line {number} is not a whole JSON record with a {key}.")

    def documents_with(self, **fields: type) -> list[Document]:
        """The JSON objects that have these fields, each of its type."""
        objects = [document for document in self.documents if isinstance(document.content, Mapping)]
        return [x for x in objects if all(isinstance(x.content.get(name), kind) for name, kind in fields.items())]

    def documents_listing(self, key: str, *fields: str) -> list[Document]:
        """The records under this key, of each JSON object in which they all have these fields."""
        found = [Document(path, content[key]) for path, content in self.documents_with(**{key: list})]
        return [x for x in found if x.content and all(isinstance(r, dict) and {*fields} <= {*r} for r in x.content)]

    def table_with(self, *signature: str) -> Table | None:
        """The stacked sources, if they have all these columns."""
        return self.table if set(signature) <= self._columns else None

    @cached_property
    def _columns(self) -> set[str]:
        try:
            return set(self.table.columns)
        except SteadyrankError:
            # The ordinary reading meets the same fault, and reports it with its other questions.
            return set()

    def unread(self, documents: Sequence[Any], *companions: str) -> tuple[Note | str, ...]:
        """A note on the files that are neither these documents nor, by their patterns, the tool's other files."""
        read = {document.path for document in documents}
        files = [source for source in self.sources if isinstance(source, Path) and source not in read]
        others = [path.name for path in files if not any(map(path.match, companions))]
        return (f"Not read, as they are in another form than the results: {listed(others, 5)}.",) if others else ()


def _is_document(source: Path | bytes) -> bool:
    if isinstance(source, bytes):
        return source.lstrip().startswith(b"{") and len(source) < _LARGEST_DOCUMENT
    return unzipped(source).suffix.lower() == ".json" and source.stat().st_size < _LARGEST_DOCUMENT


def origin_columns(table: Table) -> list[str]:
    """Those of the folder, the file and the sheet that tell the parts of a table apart."""
    varying = [x for x in (FILE, FOLDER, SHEET) if x in table.sample.columns and table.sample[x].n_unique() > 1]
    enough = [name for name in varying if table.sample[name].n_unique() == len(table.places)]
    return enough[:1] or varying


def notes_of(said: Mapping[str, Iterable[str]], kind: str = "producer") -> tuple[Note | str, ...]:
    """A note for each of these sentences that has any ``{names}`` to list."""
    return tuple(Note(kind, words, names) for words, found in said.items() if (names := tuple(dict.fromkeys(found))))


def field(content: Any, *keys: str) -> Any:
    """A nested field of a document, or None, as not every version of a tool writes it."""
    for key in keys:
        content = content.get(key) if isinstance(content, Mapping) else None
    return content


def is_number(value: Any) -> bool:
    """Whether a value of a document is a number, which a flag is not."""
    return isinstance(value, int | float) and not isinstance(value, bool)
