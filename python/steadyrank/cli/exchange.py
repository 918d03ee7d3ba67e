"""The commands for results and scores that come from elsewhere."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

import steadyrank as sr
from steadyrank.base import listed
from steadyrank.cli import output
from steadyrank.cli.flags import directions, pairs_at_last, reading_options
from steadyrank.cli.output import FILE, writes
from steadyrank.exchange.merging import Overlap
from steadyrank.exchange.result_file import open_result, reports_in
from steadyrank.exchange.reviewing import KINDS
from steadyrank.files.alteration import alteration
from steadyrank.files.arrow_files import format_of_file
from steadyrank.mcda.audit import Audit
from steadyrank.ranking import Report
from steadyrank.report.outline import full_outline, outline
from steadyrank.report.printed import printed_leaderboard
from steadyrank.report.terminal import draw
from steadyrank.report.typeset import table_blocks

Words = tuple[str, ...]
rename_option = click.option(
    "--rename",
    metavar="OLD=NEW",
    multiple=True,
    callback=pairs_at_last,
    help="Rename a method, dataset or metric.",
)
higher_option = click.option("--higher", metavar="METRIC", multiple=True, help="A metric for which more is better.")
machine_option = click.option("--same-machine", is_flag=True, help="Compare the labs' costs as they are.")
lower_option = click.option("--lower", metavar="METRIC", multiple=True, help="A metric for which less is better.")


def _part(result: Report, name: str) -> tuple[Report, str | None]:
    """The report that a name such as ``bootstrap`` or ``run.matrix`` points to, and its table if one is named."""
    reports = reports_in(result)
    tables = {f"{key}.{t}": (report, t) for key, report in reports.items() for t in [*report.tables, *report.on_demand]}
    parts = {**{key: (report, None) for key, report in reports.items()}, **tables}
    if found := parts.get(name) or parts.get(f"{result.name}.{name}"):
        return found
    near = [key for key in tables if len(reports) == 1 or key.startswith(name.partition(".")[0] + ".")]
    raise sr.SteadyrankError(f"The result has no {name}. It has {listed(near or reports, None)}.")


@click.command()
@click.argument("result", type=FILE)
@click.argument("part", required=False)
@output.format_option
@output.verbose_option
def show(result: Path, part: str | None, form: str, verbose: bool) -> None:
    """Print a result file as it was stored, or one PART of it: a report (bootstrap) or a table (run.matrix)."""
    if part is None and form == "table" and format_of_file(result) == "scores":
        output.print_summary(sr.read_scores(result))
        return
    stored = open_result(result)
    if warning := alteration(stored.stored, str(result)):
        output.tell(f"Warning: {warning}")
    report, name = _part(stored, part or stored.name)
    if form == "table" and verbose and name is None and isinstance(report, Audit):
        draw(full_outline(report))
    elif form == "table":
        draw(table_blocks(getattr(report, name), name, None) if name else outline(report, 100))
    else:
        table = getattr(report, name or report.about.show[0])
        if name is None and isinstance(report, Audit):
            table = printed_leaderboard(report.leaderboard(), [report.run]) if report.run else report.leaderboard()
        output.show_table(table, form, report.benchmark, report.notes)


@click.command()
@click.argument("result", type=FILE)
def verify(result: Path) -> None:
    """Check a result against its hashes, and compute it again. Exits with 1 if there is a difference."""
    found = sr.verify(result)
    draw(outline(found, 100))
    sys.exit(0 if found else 1)


@click.command()
@reading_options
@writes("scores")
def convert(load: Callable[[], sr.Benchmark]) -> sr.Benchmark:
    """Write scores as an Arrow file that other labs can open."""
    return load()


@click.command()
@click.argument("a")
@click.argument("b")
@click.option("--names", nargs=2, metavar="A B", help="What to call the two sides.  [default: the files' names]")
@rename_option
@writes("result", "a", "b")
def compare(**options: Any) -> Report:
    """Set two results against each other. B may also be a table of published ranks (method, rank)."""
    return sr.compare(**options)


@click.command()
@click.argument("scores", nargs=-1, required=True)
@click.option("--labs", metavar="NAME", multiple=True, help="Each lab's name, in order.  [default: the files' names]")
@rename_option
@click.option("--overlap", type=click.Choice(get_args(Overlap)), default="error", help="Where labs disagree.")
@machine_option
@higher_option
@lower_option
@click.option("--cards", metavar="FILE", help="A YAML file whose cards are laid over every lab's.")
@click.option("--methods", metavar="FILE", help="A table whose columns replace the labs' descriptions of the methods.")
@click.option("--datasets", metavar="FILE", help="The same for the datasets.")
@click.option("--recipe", metavar="NAME|FILE", help="The recipe to keep.  [default: that of the results given]")
@writes("scores", "scores", "cards", "methods", "datasets", "recipe")
def merge(scores: Words, labs: Words, higher: Words, lower: Words, **options: Any) -> sr.Benchmark:
    """Join the scores of two or more labs, and record who measured each result."""
    return sr.merge(*scores, labs=labs or None, polarity=directions(higher, lower) or None, **options)


@click.command()
@click.argument("studies", nargs=-1, required=True)
@click.option("--names", metavar="NAME", multiple=True, help="Each study's name, in order.  [default: the files']")
@rename_option
@higher_option
@lower_option
@writes("result", "studies")
def synthesize(studies: Words, names: Words, rename: dict[str, str], higher: Words, lower: Words) -> Report:
    """Rank the methods of several studies together. Each is scores, a result, or a table of ranks (method, rank)."""
    return sr.synthesize(*studies, names=names or None, rename=rename, polarity=directions(higher, lower) or None)


@click.command()
@reading_options
@click.option("--on", type=FILE, required=True, help="The earlier result.")
@machine_option
@writes("result", "on")
def place(load: Callable[..., sr.Benchmark], on: Path, same_machine: bool) -> Report:
    """Place new methods on an earlier result's scales, reordering nobody."""
    return sr.place(load, on, same_machine=same_machine)


# A metric that the leaderboard lacks is never ranked, so its direction is not worth a question.
@click.command(context_settings={"default_map": {"polarity": "higher"}})
@reading_options
@click.option("--on", type=FILE, required=True, help="The leaderboard's result file.")
@click.option("--waive", type=click.Choice(KINDS), multiple=True, help="A problem that is not to block. Repeatable.")
@click.option("--format", "form", type=click.Choice(["text", "markdown"]), default="text")
@output.altered_option
def review(load: Callable[..., sr.Benchmark], inputs: list[Path], on: Path, waive: Words, form: str) -> None:
    """Check a submission against a leaderboard, and say where it would rank. Exits with 1 if a problem blocks it."""
    found = sr.review(load, on, waive=waive)
    output.print_summary(found.to_markdown().rstrip() if form == "markdown" else found)
    sys.exit(0 if found else 1)


@click.command()
@reading_options
@click.option("--key", type=FILE, required=True, help="The key to write. One that exists is never replaced.")
@writes("scores")
def blind(load: Callable[[], sr.Benchmark], key: Path) -> sr.Benchmark:
    """Hide the methods' names, to choose a recipe without knowing who wins."""
    if key.expanduser().resolve() == click.get_current_context().params["out"].expanduser().resolve():
        raise sr.SteadyrankError(f"--out and --key both name {key}. Give each its own file.")
    hidden = sr.blind(load(), key=key)
    output.tell(f"Wrote {key}. Keep it from whoever chooses the recipe.")
    return hidden


@click.command()
@click.argument("result", type=FILE)
@click.option("--key", type=FILE, required=True, help="The key that blind wrote.")
@writes("result", "result", "key")
def unblind(result: Path, key: Path) -> Report:
    """Make a result of blinded scores again under the true names."""
    return sr.unblind(result, key=key)
