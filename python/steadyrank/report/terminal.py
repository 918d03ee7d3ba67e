"""Reports in a terminal."""

import shutil
from collections.abc import Iterable
from io import StringIO

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.segment import Segments
from rich.table import Column, Table
from rich.text import Text

from steadyrank.report.outline import Grid, Line, outline
from steadyrank.tables import Report

_STYLES = {"heading": "bold", "note": "dim", "text": "", "item": ""}
# A name must not be able to send commands to the terminal.
_CONTROLS = {code: "\ufffd" for code in (*range(32), *range(127, 160)) if code != ord("\n")}


def _text(text: str, style: str = "") -> Text:
    return Text(text.translate(_CONTROLS), style)


def draw(blocks: Iterable[Line | Grid], console: Console | None = None) -> None:
    """Print blocks. A table that is wider than the terminal runs on: no number is ever cut."""
    console = console or Console()
    for position, block in enumerate(blocks):
        if isinstance(block, Grid):
            sides = zip(block.header, block.numeric, strict=True)
            columns = (Column(_text(name), justify="right" if numeric else "left") for name, numeric in sides)
            table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
            for row in block.rows:
                table.add_row(*map(_text, row))
            wide = console.render(Padding(table, (0, 0, 1, 0), expand=False), console.options.update_width(100_000))
            console.print(Segments(wide), crop=False)
        elif block.kind == "item":
            item = Table.grid(padding=(0, 1))
            item.add_column()
            item.add_column(overflow="fold")
            item.add_row("-", _text(block.text))
            console.print(item)
        else:
            gap = "\n" if block.kind == "heading" and position else ""
            console.print(_text(gap + block.text, _STYLES[block.kind]))


def as_text(report: Report) -> str:
    """A report as plain text."""
    page = StringIO()
    width = shutil.get_terminal_size((100, 24)).columns
    draw(outline(report), Console(file=page, width=width, color_system=None, force_jupyter=False))
    return "\n".join(line.rstrip() for line in page.getvalue().rstrip().splitlines())
