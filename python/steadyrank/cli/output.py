"""What a command prints and writes, and the flags for that."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import polars as pl

from steadyrank.base.errors import SteadyrankError, printable
from steadyrank.benchmark import Benchmark
from steadyrank.files.alteration import allow_altered, flagged
from steadyrank.files.arrow_files import Format, write_table
from steadyrank.files.ownership import RESULT, ResultFolder, can_be_marked, marked, refuse_foreign
from steadyrank.files.paths import check_place, expand, replacing
from steadyrank.ranking import Report, Run
from steadyrank.report.formats import FORMATS
from steadyrank.report.outline import outline
from steadyrank.report.printed import printed_leaderboard
from steadyrank.report.terminal import draw
from steadyrank.report.typeset import MOST_ROWS

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
force_option = click.option("--force", is_flag=True, help="Replace files in the way that steadyrank did not write.")
format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["table", *FORMATS]),
    default="table",
    help="Any but table prints the main table alone, and the notes to standard error.",
)
verbose_option = click.option("--verbose", is_flag=True, help="Print an audit's whole leaderboard, and each check.")
altered_option = click.option(
    "--allow-altered",
    is_flag=True,
    expose_value=False,
    callback=lambda ctx, _, allow: ctx.find_root().with_resource(allow_altered(allow)),
    help="Go on with a result file that fails its hashes. What is written then says so.",
)


def tell(message: object) -> None:
    """Print a line that is not the command's result, to standard error."""
    click.echo(printable(str(message)), err=True)


def print_table(table: pl.DataFrame, form: str) -> None:
    """Print a table for other programs. A terminal gets no control code, in any format."""
    text = FORMATS[form](table)
    # Without color, click would cut whatever looks like an escape code out of the data.
    click.echo(printable(text) if sys.stdout.isatty() else text, nl=False, color=True)


def print_summary(summary: object) -> None:
    click.echo(printable(str(summary)))


def show_table(table: pl.DataFrame, form: str, benchmark: Benchmark, notes: Iterable[str]) -> None:
    """Print a table alone, and what is said about it to standard error."""
    if benchmark.reading:
        tell(benchmark.reading)
    print_table(flagged(table, benchmark), form)
    for note in notes:
        tell(f"Note: {note}")


def show(report: Report, form: str = "table", *, every_row: bool = False) -> None:
    """Print a report, or its main table in a format for other programs."""
    if form != "table":
        main = getattr(report, "ranking" if report.name == "strata_agreement" else report.about.show[0])
        table = printed_leaderboard(report.leaderboard(), [report]) if isinstance(report, Run) else main
        return show_table(table, form, report.benchmark, report.notes)
    if report.benchmark.reading:
        tell(report.benchmark.reading)
    draw(outline(report, None if every_row else 4 * MOST_ROWS))


@dataclass
class OutputFile:
    """A file that a command will write. Making one checks that nothing is in its way, so make it before the work."""

    path: Path
    inputs: Sequence[Path]
    force: bool
    holding: Format | None = None
    """The format, if it is an Arrow file."""

    def __post_init__(self) -> None:
        self.path = self.path.expanduser()
        check_place(self.path, self.inputs)
        if self._folder:
            self._folder.check([RESULT])
        elif not self.force and (self.holding or can_be_marked(self.path.name)):
            refuse_foreign([self.path], self.holding or "result")

    @property
    def _folder(self) -> ResultFolder | None:
        """An audit's result is not replaced without its page and figures."""
        replaces_result = self.holding == "result" and self.path.name == RESULT and self.path.is_file()
        return ResultFolder(self.path.parent, self.inputs, self.force) if replaces_result else None

    def write(self, made: Report | Benchmark) -> None:
        """Write a result or scores."""
        from steadyrank.exchange.result_file import result_table
        from steadyrank.files.scores_file import for_sharing, scores_table

        table = result_table(made) if isinstance(made, Report) else scores_table(for_sharing(made))
        if folder := self._folder:
            folder.replace({RESULT: table})
        else:
            write_table(table, self.path, self.holding or "result", force=self.force)

    def write_with(self, write: Callable[[Path], None], heading: str = "") -> None:
        """Take what a function writes to a file of this name."""
        with TemporaryDirectory() as scratch:
            draft = Path(scratch, self.path.name)
            try:
                write(draft)
            except SteadyrankError as error:
                raise SteadyrankError(str(error).replace(str(draft), str(self.path))) from error
            self.write_bytes(heading.encode() + draft.read_bytes())

    def write_bytes(self, content: bytes) -> None:
        """A format with no place for a mark is replaced only by the same content, which loses nothing."""
        content = marked(content, self.path.name)
        if not self.force and self.path.is_file() and self.path.read_bytes() != content:
            refuse_foreign([self.path])
        with replacing(self.path) as temporary:
            temporary.write_bytes(content)


def writes(holding: Format, *read: str) -> Callable[[Callable[..., Any]], Callable[..., None]]:
    """Make a command of a function that returns a result or scores, which are written to --out and printed.

    The files that the parameters in `read` name are inputs, as are those of `reading_options`.
    """

    def decorate(make: Callable[..., Any]) -> Callable[..., None]:
        @click.option("--out", type=FILE, required=holding == "scores", help=f"Write the {holding} to this Arrow file.")
        @force_option
        @altered_option
        @wraps(make)
        def command(out: Path | None, force: bool, form: str = "", inputs: Sequence[Path] = (), **more: Any) -> None:
            named = (x for name in read for x in (more[name] if isinstance(more[name], tuple) else [more[name]]) if x)
            file = out and OutputFile(out, [*inputs, *expand(named)], force, holding)
            made = make(**more)
            if file:
                file.write(made)
            if holding == "result":
                show(made, form, every_row=isinstance(made, Run))
            else:
                print_summary(f"{made}\nWrote {out}")

        return format_option(command) if holding == "result" else command

    return decorate
