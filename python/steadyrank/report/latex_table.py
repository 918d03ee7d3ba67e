"""A table in LaTeX that fits the page: wrapped, turned, split into panels and continued, by estimated widths."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from steadyrank.report.latex import latex_prose, latex_text, rendered
from steadyrank.report.typeset import Entry, Typeset, broken, panels_of

# In points: a column of two and the text of one in the class article, the gap between cells, and the widest lines.
_COLUMN, _TEXT, _GAP, _NAME, _HEADING = 229, 345, 8, 150, 34
_LINES_ON_A_PAGE, _LETTERS_ON_A_LINE = 54, 70
_LETTERS = {"iljI.,:;'![]| ": 2.6, "tfrs()": 3.5, "mw-±×÷%&+@→": 6.9, "MW": 8.8, "0123456789acegozkqvxy–↑↓/": 4.4}
_WIDTHS = {letter: width for letters, width in _LETTERS.items() for letter in letters}


class Column(NamedTuple):
    """The lines of each of its `cells`, the heading's first, and the `width` that they take with the gap."""

    cells: list[list[Entry]]
    width: float


def fitted(page: Typeset) -> tuple[Typeset, list[list[int]], list[Column]]:
    """The table, turned if it may be and that saves room; the places of each panel's columns; and the columns."""
    panels = _panels(columns := _columns(page))
    if len(panels) > 1 and page.may_turn and page.rows and all(page.numeric[1:]):
        turned = page.turned()
        others = _panels(other_columns := _columns(turned))
        if len(others) == 1 or len(others) * (len(turned.rows) + 3) < 0.8 * len(panels) * (len(page.rows) + 3):
            return turned, others, other_columns
    return page, panels, columns


def latex_table(page: Typeset) -> str:
    page, panels, columns = fitted(page)
    pages: list[list[tuple[str, list[list[str]]]]] = []
    left = 0
    for panel in panels:
        sides = "".join("r" if page.numeric[at] else "l" for at in panel)
        head, *rows = zip(*(columns[at].cells for at in panel), strict=True)
        heights = [max(map(len, row)) for row in rows]
        above = 2 + max(map(len, head))
        for n, row in enumerate(rows or [()]):
            # A panel is split only if it is longer than a page.
            if full := (heights[n] if n else above + sum(heights)) > left:
                pages.append([])
                left = _even_share(_free_lines(page), above, heights)
            if full or not n:
                pages[-1].append((sides, [[_cell(*cell, "b") for cell in zip(head, sides, strict=True)]]))
                left -= above
            pages[-1][-1][1].append([_cell(*cell, "t") for cell in zip(row, sides, strict=False)])
            left -= sum(heights[n : n + 1])
    return rendered("table.tex", pages=pages, wide=sum(column.width for column in columns) > _COLUMN, **vars(page))


def _free_lines(page: Typeset) -> int:
    return max(_LINES_ON_A_PAGE - 3 - (2 * len(page.caption) + len(page.legend)) // _LETTERS_ON_A_LINE, 10)


def _even_share(free: int, above: int, heights: list[int]) -> int:
    """The lines to fill on each page of a panel, so that its last page is not left with a row or two."""
    parts = math.ceil(sum(heights) / max(free - above, 1))
    return min(free, above + sum(heights) // parts + max(heights)) if parts > 1 else free


@lru_cache(maxsize=4096)
def _text_width(text: str) -> float:
    unusual = (34 if "U+" in latex_text(x) else 6.7 if x.isupper() else 4.8 for x in text if x not in _WIDTHS)
    return sum(_WIDTHS.get(x, 0) for x in text) + sum(unusual)


def _width(entry: Entry) -> float:
    return _text_width(entry.text) * (1.16 if entry.bold else 1) + _text_width(entry.after)


def _wrapped(entry: Entry, most: float) -> list[Entry]:
    if _width(entry) <= most:
        return [entry]
    *lines, last = broken(entry.text + entry.after, most, _text_width, 24)
    return [*(Entry(line, entry.bold) for line in lines), replace(entry, text=last, after="")]


def _columns(page: Typeset) -> list[Column]:
    columns = []
    for heading, *entries in zip(page.header, *page.rows, strict=True):
        cells = [_wrapped(entry, _NAME) for entry in entries]
        widest = max((_width(line) for cell in cells for line in cell), default=0.0)
        head = _wrapped(heading, max(_HEADING, widest))
        columns.append(Column([head, *cells], _GAP + max(widest, *map(_width, head))))
    return columns


def _panels(columns: list[Column]) -> list[list[int]]:
    """Each panel starts with the first column. Of the ways to the fewest, that with the narrowest is the most even."""
    widths = [column.width for column in columns]
    fewest, ways = len(panels_of(widths, _TEXT)), (panels_of(widths, most) for most in range(_COLUMN, _TEXT + 1, 4))
    return next(panels for panels in ways if len(panels) == fewest) if widths else []


def _cell(lines: list[Entry], side: str, anchor: str) -> str:
    escape = latex_prose if side == "r" and anchor == "t" else latex_text
    # The marks stand in the gap, so that the digits of a column stay aligned.
    texts = [line.written(escape, r"\textbf{{{}}}", r"\rlap{{\textsuperscript{{{}}}}}") for line in lines]
    if len(texts) == 1:
        return texts[0]
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}" + r"\\".join(texts) + r"\end{tabular}"
