"""The argument and the flags that say how a command's scores are read, and under which recipe they are ranked."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from steadyrank.base import SteadyrankError
from steadyrank.cards import HIGHER, LOWER
from steadyrank.files.paths import expand
from steadyrank.ranking import Study
from steadyrank.ranking.recipe import CHOICES, OPTIONS, PRESETS

Command = Callable[..., Any]
_REPEATED = {
    "higher": ("METRIC", "A metric for which more is better."),
    "lower": ("METRIC", "A metric for which less is better."),
    "cards": ("FILE", "A YAML file that describes metrics."),
    "columns": ("ROLE=COLUMN", "What a column holds: method=tool, dataset=<header>, dataset/method=key, cost=price."),
    "metrics": ("NAME", "A metric to read, the name of a table's only metric, or OLD=NEW."),
    "where": ("COLUMN=VALUE", "Read only the rows with this value."),
    "ignore": ("NAME", "A column, method, dataset or metric to leave out."),
    "keep": ("NAME", "A column or name to read although it looks like a summary or a copy."),
    "rename": ("OLD=NEW", "Another name for a method or dataset."),
    "markers": ("TEXT=STATUS", "What a text or a number in a value or status means: ok, failed or missing."),
    "percent": ("NAME", "A method or dataset whose values are in percent, where the others are fractions."),
    "sheet": ("NAME", "A sheet of a workbook to read, or the number of a table in a document."),
}
_SINGLE = {
    "reading": ("FILE", "A YAML file of these reading options, or a known producer's name."),
    "polarity": ("DIRECTION", "higher or lower, for every metric that has no card."),
    "methods": ("FILE", "A table that describes the methods."),
    "datasets": ("FILE", "A table that describes the datasets."),
    "separator": ("CHAR", "The character between fields, if it is not found."),
    "decimal": ("CHAR", "The decimal mark, where 1,234 could mean two things."),
    "encoding": ("NAME", "The encoding of text files, if it is not UTF-8."),
    "save_reading": ("FILE", "Write these reading options to a YAML file, for --reading."),
}
_HELP = {
    "missing": "What a missing value counts as.  [default: capped]",
    "pooling": "How datasets are pooled.  [default: auto, which is mostly the win rate]",
    "normalization": "How metrics are brought to one scale.  [default: none, or recommended for mean values]",
    "weighting": "How metrics are weighted.  [default: equal]",
    "aggregation": "How metrics become one score.  [default: saw]",
    "controls": "Whether control methods are ranked.  [default: exclude]",
    "variants": "How variants collapse to their method.  [default: separate]",
    "costs": "Whether time and memory stand beside the score, or are scored.  [default: beside]",
    "items": "How a method that lacks some of a dataset's items is compared.  [default: auto, as --missing says]",
}
_RECIPE_PAIRS = {
    "weights": ("NAME=WEIGHT", "The weight of a metric or a group of metrics."),
    "groups": ("METRIC=GROUP", "Put a metric in a group."),
    "select": ("COLUMN=VALUE", "Keep a method, dataset or metric (metric=ari), or an annotation (source=real)."),
    "drop": ("COLUMN=VALUE", "Leave out what --select would keep."),
}


def pairs(ctx: click.Context, param: click.Parameter, texts: Sequence[str], last: bool = False) -> dict[str, Any]:
    """Repeated NAME=VALUE flags as the value of each name, or its values. Each is split at its first or `last` sign."""
    found, several = dict[str, list[str]](), param.name in ("columns", "where", "select", "drop")
    for text in texts:
        at = text.rfind("=") if last else text.find("=", 1)
        if at < 1:
            raise click.BadParameter(f"{text!r} is not of the form {param.metavar}.")
        name, value = text[:at], text[at + 1 :]
        found[name] = list(dict.fromkeys([*found.get(name, ()), value]))
        if len(found[name]) > 1 and not several:
            raise click.BadParameter(f"{name} is given two values.")
    return {name: values if several else values[0] for name, values in found.items()}


def _names_or_pairs(ctx: click.Context, param: click.Parameter, texts: Sequence[str]) -> object:
    return pairs(ctx, param, texts) if all("=" in text for text in texts) else texts


pairs_at_last = partial(pairs, last=True)
"""For a flag whose name is more likely than its value to hold a sign, as the metric top=5 does."""
_CALLBACKS: dict[str, Command] = {
    **dict.fromkeys(("columns", "where", "rename", "select", "drop"), pairs),
    **dict.fromkeys(("markers", "weights", "groups"), pairs_at_last),
    "metrics": _names_or_pairs,
}


def _options(flags: Mapping[str, tuple[str, str]], multiple: bool, ending: str = "") -> Iterator[Command]:
    for name, (metavar, text) in flags.items():
        flag = f"--{name.replace('_', '-')}"
        yield click.option(flag, metavar=metavar, help=text + ending, multiple=multiple, callback=_CALLBACKS.get(name))


def _decorated(command: Command, *options: Command) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def directions(higher: Sequence[str], lower: Sequence[str]) -> dict[str, str]:
    """The polarity that --higher and --lower state."""
    if both := sorted(set(higher) & set(lower)):
        raise SteadyrankError(f"{both[0]} is given with both --higher and --lower.")
    return dict.fromkeys(higher, HIGHER) | dict.fromkeys(lower, LOWER)


def reading_options(command: Command) -> Command:
    """Add SCORES and the reader's flags. The command gets `load`, which reads them, and `inputs`, the files read.

    `load` may be given cards to lay under those of ``--cards``, and another function to `read` with.
    """

    @wraps(command)
    def with_scores(scores: Sequence[str], **others: Any) -> Any:
        flags = {name: others.pop(name) for name in (*_REPEATED, *_SINGLE)}
        given = {name: value for name, value in flags.items() if value}
        described = [*flags["cards"], *(given[x] for x in ("methods", "datasets", "reading") if x in given)]
        inputs = expand([name for name in (*scores, *described) if name != "-"])
        return command(load=partial(_load, scores, given), inputs=inputs, **others)

    scores = click.argument("scores", nargs=-1, required=True)
    return _decorated(with_scores, scores, *_options(_REPEATED, multiple=True), *_options(_SINGLE, multiple=False))


def _load(scores: Sequence[str], flags: dict[str, Any], base_cards: Any = None, read: Command | None = None) -> Any:
    from steadyrank.cli.asking import read_asking
    from steadyrank.readers.options import laid_over

    options = dict(flags)
    if base_cards is not None:
        options["cards"] = [base_cards, *options.get("cards", ())]
    if stated := directions(options.pop("higher", ()), options.pop("lower", ())):
        options = laid_over(options, {"polarity": stated})
    return (read or read_asking)(list(scores), options)


def study_options(command: Command) -> Command:
    """Add SCORES, the reader's flags and the recipe's. The command gets the `study`, and the paths of its `inputs`."""

    @wraps(command)
    def with_study(load: Command, inputs: list[Path], recipe: str | None, **flags: Any) -> None:
        settings: Any = {name: flags.pop(name) for name in (*CHOICES, *OPTIONS, *_RECIPE_PAIRS)} | {"recipe": recipe}
        settings |= {name: settings[name] or None for name in ("scored", "comparisons", *_RECIPE_PAIRS)}
        recipe_file = [Path(recipe)] if recipe and recipe not in PRESETS else []
        command(study=Study.of(load(), **settings), inputs=[*inputs, *recipe_file], **flags)

    return _decorated(
        with_study,
        reading_options,
        click.option("--recipe", metavar="NAME|FILE", help=f"A preset ({', '.join(PRESETS)}) or a YAML file."),
        *(click.option(f"--{name}", type=click.Choice(names), help=_HELP[name]) for name, names in CHOICES.items()),
        click.option(
            "--min-coverage", type=float, help="With a smaller share of the results, a method is provisional."
        ),
        click.option("--baseline", metavar="METHOD", help="What ratios, Elo and --missing baseline refer to."),
        click.option("--clip", type=float, nargs=2, metavar="LOW HIGH", help="Bounds for each ratio to the baseline."),
        click.option("--between", nargs=2, metavar="METHOD METHOD", help="The methods at 0 and 1 of iqm's scale."),
        click.option("--scored", metavar="METRIC", multiple=True, help="Score it, and show the rest. Repeatable."),
        click.option(
            "--comparisons",
            nargs=3,
            multiple=True,
            metavar="A B RATIO",
            help="For --weighting ahp: metric or group A matters RATIO times as much as B. Repeatable.",
        ),
        *_options(_RECIPE_PAIRS, multiple=True, ending=" Repeatable."),
    )
