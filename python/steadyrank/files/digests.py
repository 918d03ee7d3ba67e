"""The hash of a table's content, as `schemas/result.json` defines it.

It does not depend on the order of rows or columns, on dictionary encoding, or on the width of a number.
"""

from collections.abc import Collection, Iterable, Mapping
from hashlib import sha256
from typing import Any, TypeAlias

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from steadyrank.files.stored_tables import one_array

Words: TypeAlias = NDArray[np.uint64]
Hashes: TypeAlias = list[dict[str, Any]]
"""The rows of the table `hashes`: part, columns and sha256."""

_NULL, _START = np.uint64(0x7FF8000000000000), np.uint64(0x9E3779B97F4A7C15)
_ROUNDS = ((30, np.uint64(0xBF58476D1CE4E5B9)), (27, np.uint64(0x94D049BB133111EB)))
_ROWS_AT_ONCE = 1 << 14
"""So many rows stay in the processor's cache while they are mixed."""


def _mix(state: Words, words: Words) -> None:
    """Fold a word into each state, in place."""
    state ^= words
    for shift, factor in _ROUNDS:
        state ^= state >> shift
        state *= factor
    state ^= state >> 31


def _text_words(texts: Iterable[str | None]) -> Words:
    null = int(_NULL).to_bytes(8, "little")
    return np.frombuffer(
        b"".join(null if text is None else sha256(text.encode()).digest()[:8] for text in texts), "<u8"
    )


def _coded_words(column: pa.Array) -> tuple[Words, NDArray[np.integer[Any]] | None]:
    """The word of each value; or, with each row's position among them, those of the distinct values."""
    if pa.types.is_dictionary(column.type):
        # By way of polars, as pyarrow's own way to numpy would import pandas.
        codes = pl.Series(column.indices)
        codes = codes.cast(pl.Int32).fill_null(-1) if column.null_count else codes
        return _text_words([*column.dictionary.to_pylist(), None]), codes.to_numpy()
    if column.null_count == len(column):
        return np.full(len(column), _NULL), None
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        return _list_words(column), None
    if not pa.types.is_primitive(column.type):
        return _coded_words(column.cast(pa.large_string()).dictionary_encode())
    values = pl.Series(column).cast(pl.Float64).to_numpy(writable=True)
    values += 0.0  # This turns -0.0 into 0.0.
    words = values.view(np.uint64)
    words[np.isnan(values)] = _NULL
    return words, None


def _list_words(column: pa.Array) -> Words:
    lengths = pl.Series(column.value_lengths()).fill_null(0).to_numpy()
    words, at = _coded_words(column.flatten())
    items, ends = words if at is None else words[at], lengths.cumsum()
    positions = np.arange(1, len(items) + 1) - np.repeat(ends - lengths, lengths)
    state, sums = np.full(len(items), _START), np.zeros(len(items) + 1, np.uint64)
    _mix(state, positions.astype(np.uint64))
    _mix(state, items)
    state.cumsum(out=sums[1:])
    return np.where(lengths > 0, sums[ends] - sums[ends - lengths], _NULL)


def digest(table: pa.Table, columns: Collection[str]) -> str:
    """The SHA-256 of these columns of a table."""
    names, rows = sorted(columns), np.full(len(table), _START, "<u8")
    for name in names if len(table) else ():
        words, at = _coded_words(one_array(table[name]))
        for start in range(0, len(table), _ROWS_AT_ONCE):
            cut = slice(start, start + _ROWS_AT_ONCE)
            _mix(rows[cut], words[cut] if at is None else words.take(at[cut]))
    rows.sort()
    found = sha256(len(names).to_bytes(8, "little") + _text_words(names).tobytes())
    found.update(rows.data)
    return found.hexdigest()


def hashes_of(parts: Mapping[str, pa.Table]) -> Hashes:
    """The hash of each part, over all its columns."""
    return [
        {"part": name, "columns": sorted(table.column_names), "sha256": digest(table, table.column_names)}
        for name, table in parts.items()
    ]


def overall(hashes: Hashes) -> str:
    """One hash for all the parts."""
    return sha256("".join(sorted(f"{row['part']} {row['sha256']}\n" for row in hashes)).encode()).hexdigest()


def altered(parts: Mapping[str, pa.Table], hashes: Hashes, used: Mapping[str, Collection[str]]) -> list[str]:
    """The parts that are not as they were hashed. The columns that a reader has `used` must be among those hashed."""
    recorded = {row["part"]: row for row in hashes}

    def intact(name: str) -> bool:
        if name not in parts or name not in recorded:
            return False
        present, covered = set(parts[name].column_names), set(recorded[name]["columns"] or ())
        complete = present.intersection(used.get(name, ())) <= covered <= present
        return complete and digest(parts[name], covered) == recorded[name]["sha256"]

    return [name for name in dict.fromkeys([*recorded, *used]) if not intact(name)]
