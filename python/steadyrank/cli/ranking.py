"""The commands that describe and rank a table, and the one that lists the cards."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import polars as pl
from click.core import ParameterSource

import steadyrank as sr
from steadyrank.base import spell
from steadyrank.cards import builtin_cards, cards_for
from steadyrank.cli import output
from steadyrank.cli.flags import reading_options, study_options
from steadyrank.cli.output import FILE, OutputFile, print_summary, print_table, show, show_table, tell
from steadyrank.files.alteration import ALTERED_SOURCE, flagged, has_altered_source
from steadyrank.ranking import Report, Study
from steadyrank.readers.questions import as_frame, listing, message
from steadyrank.readers.reading import describe_with
from steadyrank.report.formats import FORMATS
from steadyrank.report.printed import Layout, laid_out
from steadyrank.report.terminal import draw
from steadyrank.report.typeset import table_blocks


@click.command()
@reading_options
@click.option(
    "--save", metavar="FILE", help="Write a draft of the reading to a YAML file, to edit and give as --reading."
)
@output.format_option
def describe(load: Callable[..., Any], inputs: list[Any], save: str | None, form: str) -> None:
    """List the columns of SCORES with their roles, and all that is in doubt."""
    columns, found = load(read=lambda scores, given: describe_with(scores, {"save_reading": save} | given))
    if form != "table":
        print_table(as_frame(columns), form)
    else:
        print_summary("\n".join(message(found.place, columns, found.questions) if found else listing(columns)))
    if save:
        tell(f"Wrote {save}. Fill it in, and add {spell(reading=save)}")
    if found and isinstance(found.outcome, sr.SteadyrankError) and not found.reading.doubts:
        raise found.outcome


@click.command()
@study_options
@output.format_option
@click.option("--by", metavar="COLUMN", help="Rank each value of this dataset annotation by itself.")
@click.option("--out", type=FILE, help="Write the result to this Arrow file.")
@click.option("--write-recipe", type=FILE, help="Write the recipe to this YAML file.")
@output.force_option
@output.altered_option
def rank(study: Study, inputs: list[Path], form: str, by: str | None, force: bool, **paths: Path | None) -> None:
    """Rank the methods."""
    out, write_recipe = paths["out"], paths["write_recipe"]
    if out and write_recipe and out.expanduser().resolve() == write_recipe.expanduser().resolve():
        raise sr.SteadyrankError(f"--out and --write-recipe both name {out}. Give each its own file.")
    result_file = OutputFile(out, inputs, force, "result") if out else None
    recipe_file = OutputFile(write_recipe, inputs, force) if write_recipe else None
    result = sr.rank(study, by=by)
    if recipe_file:
        heading = f"# {ALTERED_SOURCE}\n" if has_altered_source(study.benchmark) else ""
        recipe_file.write_with(sr.rank(study).write_recipe, heading)
    if result_file:
        result_file.write(result)
    show(result, form, every_row=True)


@click.command()
@study_options
@click.option("--format", "form", type=click.Choice(list(FORMATS)), default="markdown")
@click.option("--per-dataset", is_flag=True, help="Each method's score and rank on each dataset instead.")
@click.option("--results", is_flag=True, help="The measured values instead, with a column for each metric.")
@click.option("--metric", metavar="NAME", help="The measured values of this metric, with a column for each dataset.")
@click.option("--out", type=FILE, help="Write to this .csv, .md, .tex, .json, .html or .xlsx file.")
@click.option("--caption", help="The caption, as plain text. It makes a table in LaTeX a numbered float.")
@click.option("--label", help="The table's label in LaTeX.")
@click.option("--digits", type=click.IntRange(0, 15), help="The decimals of each value.  [default: by its size]")
@click.option("--transpose/--no-transpose", default=None, help="Turn it.  [default: in LaTeX, if that saves room]")
@output.force_option
@output.altered_option
def table(study: Study, inputs: list[Path], form: str, out: Path | None, force: bool, **layout: Any) -> None:
    """One table for the paper: rank, interval, scores and coverage."""
    per_dataset, results, metric = map(layout.pop, ("per_dataset", "results", "metric"))
    if per_dataset and (results or metric):
        raise sr.SteadyrankError("--per-dataset gives scores, and --results or --metric measured values. Choose one.")
    file = OutputFile(out, inputs, force) if out else None
    if results or metric:
        made, notes = flagged(sr.results_table(study, metric=metric), study.benchmark), study.benchmark.notes
    else:
        run = sr.rank(study)
        made = run.dataset_scores if per_dataset else sr.paper_table(_unchanged_result(inputs) or run)
        made, notes = flagged(made, study.benchmark), tuple(run.notes)
    if file:
        file.write_with(lambda path: sr.write_table(made, path, **layout))
        tell(f"Wrote {out}")
    else:
        show_table(laid_out(made, **layout), form, study.benchmark, notes)


def _unchanged_result(inputs: list[Path]) -> Report | None:
    """The result file that was given, unless a flag asks for another ranking. An audit has its own intervals."""
    from steadyrank.exchange.result_file import as_result

    ctx = click.get_current_context()
    stated = {name for name in ctx.params if ctx.get_parameter_source(name) != ParameterSource.DEFAULT}
    unchanged = len(inputs) == 1 and stated <= {"scores", "form", "out", "force", *Layout.__annotations__}
    return as_result(inputs[0]) if unchanged else None


@click.command()
@click.argument("metrics", nargs=-1)
@output.format_option
def cards(metrics: tuple[str, ...], form: str) -> None:
    """List the built-in metric cards, or those of METRICS."""
    found = cards_for(metrics) if metrics else builtin_cards()
    rows = [(x.id, x.polarity, *x.bounds, x.baseline, x.normalization, x.pooling, ", ".join(x.aliases)) for x in found]
    columns = ["id", "polarity", "lower", "upper", "baseline", "normalization", "pooling", "aliases"]
    table = pl.DataFrame(rows, columns, orient="row", infer_schema_length=None)
    if form == "table":
        draw(table_blocks(table if metrics else table.drop("aliases"), "the cards", None))
    else:
        print_table(table, form)
