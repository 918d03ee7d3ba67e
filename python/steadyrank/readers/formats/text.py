"""Delimited text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

import polars as pl

from steadyrank.base import SteadyrankError
from steadyrank.readers.formats.blocks import LONGEST_LINE, blocks_of, collected, lines_of
from steadyrank.readers.formats.grid import Header, Line, body_rows, filled_lines, find_header, named
from steadyrank.readers.table import ROW, Part

HEAD = 1000
"""The lines among which the header is looked for."""


def read_text(file: IO[str], place: str, separator: str | None) -> Part:
    """The table in a file of delimited text."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    head = list(islice(lines_of(file, place), HEAD))
    if head and (stated := re.match(r'"?sep=(.)', head[0])):
        head[0], separator = "\n", separator or stated[1]
    mark = separator or _separator(head)
    records, count = _records(head, file, 1, mark, place)
    lines = filled_lines(records)
    header = find_header(lines, place)

    def blocks(number: int) -> Iterator[pl.DataFrame]:
        yield body_rows(lines[header.body :], header, place)
        for text in blocks_of(file, place):
            if (rows := _plain_rows(text, mark, header)) is not None:
                yield rows.with_columns(pl.int_range(number, number + len(rows)).alias(ROW))
                number += len(rows)
            else:
                records, count = _records(list(io.StringIO(text)), file, number, mark, place)
                yield body_rows(filled_lines(records), header, place)
                number += count

    rows, size = collected(blocks(count + 1), place)
    return Part(named(rows, header, place), size, place)


def _records(lines: list[str], file: IO[str], first: int, separator: str, place: str) -> tuple[list[Line], int]:
    """The records that start in `lines`, and how many lines they take: a quoted cell may go on in `file`."""
    wanted = len(lines)

    def further() -> Iterator[str]:
        # With one more line, a quote that is open at the very end also runs over lines.
        for line in chain(lines_of(file, place), ["\n"]):
            lines.append(line)
            yield line

    reader = csv.reader(chain(lines[:], further()), delimiter=separator, skipinitialspace=True)
    records, done = [], 0
    try:
        while done < wanted:
            cells = next(reader)
            if reader.line_num > done + 1:
                # Loose quotes within a line lose nothing, but over several lines they swallow rows.
                list(csv.reader(lines[done : reader.line_num], delimiter=separator, skipinitialspace=True, strict=True))
            if cells:
                records.append((first + done, cells))
            done = reader.line_num
    except csv.Error:
        raise SteadyrankError(f"{place}, row {first + done} has a quote that never closes. Add its end.") from None
    return records, done


def _plain_rows(text: str, separator: str, header: Header) -> pl.DataFrame | None:
    """The rows of a block in which each line is a whole row and needs no judgement; None for any other block."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    if separator == " " or not separator.isascii():
        return None
    mark = rf"\x{ord(separator):02x}"
    field = rf'(?:"(?:[^"\n]|"")*"|[^"\n {mark}][^"\n{mark}]*)?'
    if text[0] == "\ufeff" or (
        ('"' in text or " " in text) and not pl.Series([text + "\n"]).str.contains(rf"\A(?:{field}[{mark}\n])*\z")[0]
    ):
        return None
    names = [str(at) for at in range(len(header.names))]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(text.encode()),
            arrow_csv.ReadOptions(column_names=names),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid:
        return None
    rows = pl.DataFrame(table)
    # Files that were run together repeat their header.
    at, name = max(enumerate(header.cells[: len(names)]), key=lambda pair: bool(pair[1]))
    # A rule or a remark has nothing in any later column. Most rows end in a number, which spares them the search.
    valueless = rows.remove(pl.col(names[-1]).is_between(pl.lit("0"), pl.lit("9")))
    for column in reversed(names[1:]):
        valueless = valueless.filter(~pl.col(column).str.contains(r"[^\s\ufeff:+=-]").fill_null(False))
    return None if len(valueless) or (rows[:, at] == name).any() else rows


def _separator(head: list[str]) -> str:
    """The mark that splits the most lines into one number of fields."""
    text = "".join(head[:100])[:2_000_000]

    def fit(mark: str) -> tuple[int, int]:
        """How many records have the commonest number of fields, and how many have another."""
        records = islice(csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True), 50)
        widths = [len(cells) for _, cells in filled_lines(list(enumerate(records)))]
        agreeing = max(Counter(width for width in widths if width > 1).values(), default=0)
        return agreeing, len(widths) - agreeing

    fits = {mark: fit(mark) for mark in "\t;|," if mark in text}
    best = max(fits, key=lambda mark: (fits[mark][0] > 1, fits[mark][0] - fits[mark][1]), default=",")
    return " " if fit(best)[0] < 2 <= fit(" ")[0] else best
