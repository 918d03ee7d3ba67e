"""Any table as CSV, JSON, Markdown, LaTeX, HTML or a workbook. Names stay text in each.

``steadyrank rank`` imports this, so it must not import the checks.
"""

import html
import re
from collections.abc import Callable
from io import BytesIO

import polars as pl

from steadyrank.base.errors import printable
from steadyrank.ranking import Report
from steadyrank.report.latex_table import fitted, latex_table
from steadyrank.report.typeset import Entry, Typeset, typeset

_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"


def as_csv(table: pl.DataFrame) -> str:
    """CSV in full precision. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    columns = []
    for at, (name, kind) in enumerate(table.schema.items()):
        column = pl.nth(at).cast(pl.List(pl.String)).list.join(", ") if kind == pl.List else pl.nth(at)
        if kind in (pl.List, pl.String, pl.Categorical, pl.Enum):
            column = column.cast(pl.String).str.replace(_FORMULA, "'$1")
        columns.append(column.alias(re.sub(_FORMULA, r"'\1", name)))
    return printable(table.select(columns).write_csv())


def as_json(table: pl.DataFrame) -> str:
    """A list of records."""
    return table.write_json() + "\n"


def markdown_text(text: str) -> str:
    """The text on one line, with nothing in it that Markdown takes for markup."""
    return re.sub(r"([\\`*_\[\]<>|$&~^@])", r"\\\1", printable(" ".join(text.splitlines())))


def as_comment(report: Report) -> str:
    """A report's finding, and its notes as a list, in Markdown."""
    return f"**{markdown_text(report.finding)}**\n\n" + "".join(f"- {markdown_text(note)}\n" for note in report.notes)


def as_markdown(table: pl.DataFrame, paged: bool = False) -> str:
    """A pipe table between its caption, as pandoc takes it, and its legend. If `paged`, it is split to fit a page."""
    page = typeset(table)
    page, panels = fitted(page)[:2] if paged else (page, [list(range(len(page.header)))])
    caption = f"Table: {markdown_text(page.caption)}\n\n" if page.caption else ""
    legend = f"\n{markdown_text(page.legend)}\n" if page.legend else ""
    return caption + "\n".join(_pipe_table(page, columns) for columns in panels) + legend


def _pipe_table(page: Typeset, columns: list[int]) -> str:
    rows = [[row[at].written(markdown_text, "**{}**", "{}") for at in columns] for row in (page.header, *page.rows)]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    sides = [(width, page.numeric[at]) for width, at in zip(widths, columns, strict=True)]
    rows.insert(1, ["-" * (width - 1) + (":" if right else "-") for width, right in sides])
    lines = (
        " | ".join(
            text.rjust(width) if right else text.ljust(width) for text, (width, right) in zip(row, sides, strict=True)
        )
        for row in rows
    )
    return "".join(f"| {line} |\n" for line in lines)


def as_latex(table: pl.DataFrame) -> str:
    """For the booktabs package, laid out to fit the page, with its legend below it."""
    return latex_table(typeset(table))


def as_html(table: pl.DataFrame) -> str:
    """A table element, with its legend as the caption."""
    return html_table(typeset(table))


def html_table(page: Typeset) -> str:
    """Its classes keep MathJax from typesetting a name such as $x_1$."""

    def line(tag: str, row: list[Entry]) -> str:
        texts = (entry.written(html.escape, "<b>{}</b>", "<sup>{}</sup>") for entry in row)
        sides = ("right" if right else "left" for right in page.numeric)
        cells = (f'<{tag} style="text-align: {side}">{text}</{tag}>' for text, side in zip(texts, sides, strict=True))
        return f"<tr>{''.join(cells)}</tr>\n"

    words = html.escape(f"{page.caption} {page.legend}".strip())
    caption = f'<caption style="caption-side: bottom">{words}</caption>\n' if words else ""
    body = "".join(line("td", row) for row in page.rows)
    text = f"{caption}<thead>\n{line('th', page.header)}</thead>\n<tbody>\n{body}</tbody>"
    # Entities read the same under any encoding, and a fragment cannot declare one.
    text = text.encode("ascii", "xmlcharrefreplace").decode()
    return f'<table class="tex2jax_ignore mathjax_ignore">\n{text}\n</table>\n'


def as_workbook(table: pl.DataFrame) -> bytes:
    """An xlsx file. The first sheet is the table as it is printed, and the second has the numbers in full."""
    from xlsxwriter import Workbook

    page, buffer = typeset(table), BytesIO()
    with Workbook(buffer, {"in_memory": True}) as book:
        styles = {
            (bold, right): book.add_format({"bold": bold, "align": "right" if right else "left"})
            for bold in (False, True)
            for right in (False, True)
        }
        printed, numbers = book.add_worksheet("table"), book.add_worksheet("numbers")
        for row, entries in enumerate((page.header, *page.rows)):
            for column, (entry, right) in enumerate(zip(entries, page.numeric, strict=True)):
                style = styles[entry.bold or row == 0, right]
                printed.write_string(row, column, entry.written(str, "{}", "{}"), style)
        printed.autofit()
        printed.write_string(len(page.rows) + 2, 0, f"{page.caption} {page.legend}".strip())
        for row, values in enumerate((table.columns, *table.iter_rows())):
            for column, value in enumerate(values):
                if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < float("inf"):
                    numbers.write_number(row, column, value)
                elif value is not None:
                    numbers.write_string(row, column, "failed" if isinstance(value, float) else str(value))
    return buffer.getvalue()


FORMATS: dict[str, Callable[[pl.DataFrame], str]] = {
    "csv": as_csv,
    "json": as_json,
    "markdown": as_markdown,
    "latex": as_latex,
    "html": as_html,
}
