"""The commands that run checks, and write figures, the report and a paper's results."""

import gc
import inspect
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import wraps
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import click
import polars as pl

import steadyrank as sr
from steadyrank.base import listed
from steadyrank.base.yaml_files import parse_yaml
from steadyrank.cli import output
from steadyrank.cli.flags import pairs, study_options
from steadyrank.cli.output import FILE, FOLDER, OutputFile, print_summary, show, tell
from steadyrank.exchange.result_file import as_result, open_result, reports_in, result_table
from steadyrank.files.alteration import refuse_altered
from steadyrank.files.ownership import FIGURES, PAGE, RESULT, ResultFolder
from steadyrank.mcda.audit import Audit, routine_checks
from steadyrank.mcda.checks import CHECKS
from steadyrank.mcda.leader.effects import margins_of
from steadyrank.mcda.leader.standing import Standing
from steadyrank.ranking import Report, Study
from steadyrank.ranking.report import REPORT_CLASSES
from steadyrank.report.formats import markdown_text
from steadyrank.report.outline import full_outline
from steadyrank.report.terminal import draw

seed_option = click.option("--seed", type=int, default=0, help="For whatever is random.")
out_option = click.option("--out", type=FOLDER, help="Write result.arrow, report.html and figures/ into this folder.")
title_option = click.option("--title", help="The name of the benchmark, which heads the page.")

ROUTINE = routine_checks()
_WHICH = ("page", "all", "none")
R = TypeVar("R", bound=Report)


@dataclass(frozen=True)
class Delivery:
    """Where a command's result goes, and which `figures` ("page", "all" or "none") go with it, in what form."""

    out: Path | None
    inputs: Sequence[Path]
    force: bool
    figures: str
    format: str
    dpi: int | None

    def _file(self, figure: str) -> str:
        return f"{FIGURES}/{figure}.{self.format}"

    def names(self, reports: Iterable[str]) -> list[str]:
        """The page, and the figures that these reports may have."""
        figures = (figure for name in reports for figure in REPORT_CLASSES[name].about.figures)
        return [] if self.figures == "none" else [PAGE, *map(self._file, figures)]

    def drawn(self, result: Report, title: str | None = None) -> dict[str, bytes]:
        """The page and the figures. A figure is drawn once for both."""
        from steadyrank.plot.gallery import pictures
        from steadyrank.report.html import page_text
        from steadyrank.report.page.figures import shown_figures

        if not gc.isenabled():
            # A figure holds its pixels in a cycle. Look for those, but not among all that has been loaded.
            import_module("steadyrank.plot.canvas")
            gc.freeze()
            gc.set_threshold(100_000)
            gc.enable()
        shown = shown_figures(result)
        drawn = pictures(result, None if self.figures == "all" else shown, self.format, self.dpi, for_page=shown)
        page = page_text(result, [(each.name, each.report, each.for_page) for each in drawn if each.for_page], title)
        return {PAGE: page.encode(), **{self._file(each.name): each.content for each in drawn}}

    def run(self, reports: Iterable[str], compute: Callable[[], R], form: str = "table", verbose: bool = False) -> R:
        """Once nothing is in the way of these reports' files, compute a result, print it and write it."""
        if self.out is None:
            _print(result := compute(), form, verbose)
            return result
        folder = ResultFolder(self.out.expanduser(), self.inputs, self.force)
        folder.check([RESULT, *self.names(reports)])
        result = compute()
        # The files are written even if the reader of the output has gone, as head does. rich then exits.
        with suppress(BrokenPipeError, SystemExit):
            _print(result, form, verbose)
        files = {RESULT: result_table(result)}
        try:
            files |= {} if self.figures == "none" else self.drawn(result)
        except Exception:
            folder.replace(files)  # A figure that cannot be drawn must not cost the audit.
            raise
        folder.replace(files)
        tell(f"\nWrote {listed(dict.fromkeys(str(folder.path / name.partition('/')[0]) for name in files))}")
        if left := [str(path) for path in folder.figures() if f"{FIGURES}/{path.name}" not in files]:
            tell(f"Left as they were, and not of this result: {listed(left)}")
        return result


class DrawingCommand(click.Command):
    """--figures may stand alone, as the opposite of --no-figures, and then does not take the next word as its value."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = pairwise([*args, ""])
        spelled = [f"{word}=page" if word == "--figures" and after not in _WHICH else word for word, after in words]
        return super().parse_args(ctx, spelled)


def delivery_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options on figures and files, which reach the command with its --out as `delivery`."""

    @click.option("--figures", type=click.Choice(_WHICH), default="page", help="Those that the page shows, or all.")
    @click.option("--no-figures", is_flag=True, help="Write result.arrow alone.")
    @click.option("--figure-format", "format", type=click.Choice(["png", "svg", "pdf"]), default="png")
    @click.option("--dpi", type=click.IntRange(30, 1200), help="The resolution of PNG figures.  [default: 150]")
    @output.force_option
    @output.altered_option
    @wraps(command)
    def with_delivery(figures: str, no_figures: bool, inputs: Sequence[Path] = (), **more: Any) -> None:
        given = {name: more.pop(name) for name in ("out", "force", "format", "dpi")}
        command(delivery=Delivery(inputs=inputs, figures="none" if no_figures else figures, **given), **more)

    return with_delivery


def _print(result: Report, form: str, verbose: bool) -> None:
    if verbose and isinstance(result, Audit):
        if result.benchmark.reading:
            tell(result.benchmark.reading)
        return draw(full_outline(result))
    if isinstance(result, Standing) and form == "markdown":
        print_summary(f"{markdown_text(result.finding)}\n")
    show(result, form)
    if isinstance(result, Audit):
        tell("--verbose prints the whole leaderboard, and what each check found.")


@click.command(cls=DrawingCommand)
@click.option("--out", type=FOLDER, default="steadyrank-demo", help="The folder to write into.")
@output.verbose_option
@delivery_options
def demo(delivery: Delivery, verbose: bool) -> None:
    """Audit the built-in example."""
    title = "Ten classifiers from scikit-learn"
    delivery.run(["run", *ROUTINE], lambda: sr.audit(sr.example(), title=title), verbose=verbose)


@click.command(cls=DrawingCommand)
@study_options
@out_option
@click.option("--checks", type=click.Choice(ROUTINE), metavar="NAME", multiple=True, help="Run only these. Repeatable.")
@click.option("--by", metavar="COLUMN", help="Also compare the strata of this dataset annotation.")
@click.option("--standing", "method", metavar="METHOD", help="Also say where this method stands.")
@click.option("--since", type=FILE, help="Also say what has changed since this earlier result.")
@title_option
@output.verbose_option
@seed_option
@delivery_options
def audit(study: Study, delivery: Delivery, checks: tuple[str, ...], verbose: bool, **options: Any) -> None:
    """Rank the methods, and run every check that applies."""
    requested = [name for name, declared in CHECKS.items() if options.get(declared.on_request or "")]
    reports = ["run", *(checks or ROUTINE), *requested]
    delivery.run(reports, lambda: sr.audit(study, checks=checks or None, **options), verbose=verbose)


@click.command(cls=DrawingCommand, epilog=f"NAME is one of {', '.join(ROUTINE)}.")
@click.argument("name", type=click.Choice(ROUTINE), metavar="NAME")
@study_options
@click.option(
    "--set", "given", metavar="OPTION=VALUE", multiple=True, callback=pairs, help="An option of the check, in YAML."
)
@output.format_option
@out_option
@delivery_options
def check(study: Study, delivery: Delivery, name: str, given: dict[str, str], form: str) -> None:
    """Run one check."""
    function = CHECKS[name].function
    known = [key for key, held in inspect.signature(function).parameters.items() if held.kind is held.KEYWORD_ONLY]
    if unknown := [key for key in given if key not in known]:
        raise sr.SteadyrankError(f"{name} has no option {listed(unknown)}. It has {listed(known, None) or 'none'}.")
    options = {key: parse_yaml(text, f"--set {key}") for key, text in given.items()}
    delivery.run([name], lambda: function(study, **options), form)


@click.command(cls=DrawingCommand)
@click.argument("method")
@study_options
@output.format_option
@out_option
@click.option("--over", type=click.Choice(["datasets", "replicates"]), help="What the verdict generalizes over.")
@click.option("--against", metavar="RIVAL", multiple=True, help="Report only this rival. Repeatable.")
@click.option("--margin", metavar="[METRIC=]SIZE", multiple=True, help="A difference that does not matter. Repeatable.")
@click.option("--require", type=click.Choice(["ahead", "no-worse"]), help="Exit with 1 unless each rival shows it.")
@seed_option
@delivery_options
def standing(study: Study, delivery: Delivery, form: str, require: str | None, **options: Any) -> None:
    """Where one method stands against each rival."""
    sizes = dict(text.rpartition("=")[::2] for text in options["margin"])
    options["margin"] = sizes[""] if list(sizes) == [""] else sizes or None
    result = delivery.run(["standing"], lambda: sr.standing(study, **options), form)
    if require and (unmet := _not_shown(result, require)):
        claim = "ahead of" if require == "ahead" else "no worse than"
        hint = "" if require == "ahead" or margins_of(study, result.options["margin"]) else " Give a --margin."
        tell(f"{options['method']} is not shown to be {claim} {listed(unmet)}.{hint}")
        sys.exit(1)


def _not_shown(result: Standing, require: str) -> list[str]:
    """The rivals that fail it. "no-worse" is for every metric that has a margin; where none has, it takes "ahead"."""
    margins = list(margins_of(result.study, result.options["margin"]))
    if require == "ahead" or not margins:
        return result.rivals.filter(pl.col("verdict") != "ahead")["rival"].to_list()
    passed = result.effects.drop_nulls("within_margin")["rival"].to_list()
    return [rival for rival in result.rivals["rival"] if passed.count(rival) < len(margins)]


@click.command(cls=DrawingCommand)
@click.argument("result", type=FILE)
@click.option("--out", type=click.Path(path_type=Path), help="An .html file, or a folder.  [default: beside RESULT]")
@title_option
@delivery_options
def report(result: Path, title: str | None, delivery: Delivery) -> None:
    """Make report.html and figures/ again from a result file."""
    if delivery.figures == "none":
        raise click.UsageError("Without figures there is no page to make.")
    stored, out, force = open_result(result), (delivery.out or result.parent).expanduser(), delivery.force
    refuse_altered(stored.stored)
    page = out if out.suffix.lower() in (".html", ".htm") else out / PAGE
    if page.name == PAGE and not force:
        _refuse_other_result(page.with_name(RESULT), stored)
    if page is out:
        file = OutputFile(page, [result], force)
        file.write_bytes(replace(delivery, figures="page", format="svg").drawn(stored, title)[PAGE])
    else:
        folder = ResultFolder(out, [result], force)
        folder.check(delivery.names(reports_in(stored)))
        drawn = delivery.drawn(stored, title)
        folder.replace(drawn, first=None if force else lambda: _refuse_other_result(out / RESULT, stored))
    tell(f"Wrote {page}")


def _refuse_other_result(neighbour: Path, result: Report) -> None:
    other = getattr(as_result(neighbour), "stored", None)
    if other and result.stored and other.plain["hash"] != result.stored.plain["hash"]:
        raise sr.SteadyrankError(
            f"{neighbour} is another result, and a {PAGE} beside it would pass for its report. "
            "Name another folder or page with --out, or add --force."
        )


@click.command()
@click.argument("result", type=FILE)
@click.option("--method", help="Your method.  [default: the one that the audit was asked about, or else the first]")
@click.option("--out", type=FOLDER, default="paper", help="The folder to write into.")
@output.force_option
@output.altered_option
def paper(result: Path, method: str | None, out: Path, force: bool) -> None:
    """Write the tables, figures, paragraphs and references of a paper, and a main.tex."""
    sr.write_paper(open_result(result), out, method, force=force)
    tell(f"Wrote {out / 'main.tex'} and what it includes.")
