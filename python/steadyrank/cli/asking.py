"""The reader's questions, asked in turn when someone is at the terminal."""

import sys
from collections.abc import Callable
from functools import reduce
from pathlib import Path

import click

from steadyrank.base import SteadyrankError, spell
from steadyrank.base.errors import printable
from steadyrank.benchmark import Benchmark
from steadyrank.cli.output import tell
from steadyrank.readers.options import DIRECTED, laid_over
from steadyrank.readers.questions import (
    GUIDE,
    Column,
    Keywords,
    Question,
    Unsettled,
    aligned,
    listing,
)
from steadyrank.readers.reading import describe_with, read_with
from steadyrank.readers.roles.reading import is_role


def read_asking(scores: list[str], given: Keywords) -> Benchmark:
    """The benchmark. Away from a terminal, an open question is an error."""
    # A pipe can be read only once, and each answer reads the scores again.
    again = all(name != "-" and not Path(name).is_fifo() for name in scores)
    if not (again and sys.stdin.isatty() and sys.stderr.isatty()):
        return read_with(scores, given)
    answers: Keywords = {}
    while True:
        try:
            benchmark = read_with(scores, laid_over(given, answers))
            break
        except Unsettled as error:
            doubted = any(column.role is None for column in error.columns)
            answer = _ask_roles(error.columns) if doubted else _ask(error.questions[0])
            if laid_over(answers, answer) == answers:
                raise
            answers = laid_over(answers, answer)
    if answers and "save_reading" not in given:
        _offer_to_save(scores, laid_over(given, answers))
    return benchmark


def _ask_roles(columns: list[Column]) -> Keywords:
    """The roles of the columns in doubt, as a draft has them."""
    tell("\n".join(["", *listing(columns), "The roles:", *aligned(list(GUIDE.items()))]))
    tell("Type a role; add ! to say the same of the rest, or type 0 to stop.")
    doubted = {column.column: column.examples for column in columns if column.role is None}
    roles = _replies(doubted, lambda role: role in DIRECTED or is_role(role), "That is not a role.")
    return {"roles": roles} if roles else {}


def _ask(question: Question) -> Keywords:
    """The keywords that the answers amount to."""
    choices = {str(number): choice for number, choice in enumerate(question.choices, 1)}
    tell("\n".join(["", question.text, *aligned(list(choices.items()))]))
    tell("  0  none of these" + ("; add ! to say the same of the rest" if len(question.subjects) > 2 else ""))
    said = _replies(question.subjects or {"Which": ""}, choices.get, f"Type a number from 0 to {len(choices)}.")
    return reduce(laid_over, (question.answer(choices[number], [name]) for name, number in said.items()), {})


def _replies(subjects: dict[str, str], fits: Callable[[str], object], otherwise: str) -> dict[str, str]:
    """What is said of each name, which is shown with its examples; nothing if the user stops."""
    replies, said, reply = {}, "", ""
    for name, examples in subjects.items():
        label = printable(f"{name} ({examples})" if examples else name)
        if not said.endswith("!"):
            while (reply := (said := click.prompt(label, err=True).strip()).rstrip("! ")) != "0" and not fits(reply):
                tell(otherwise)
        if reply == "0":
            return {}
        replies[name] = reply
    return replies


def _offer_to_save(scores: list[str], options: Keywords) -> None:
    while name := click.prompt(
        "Save the answers to a file (a name, or Enter for no)", "", show_default=False, err=True
    ).strip():
        if Path(name).expanduser().exists() and not click.confirm(f"{name} exists. Replace it?", err=True):
            continue
        try:
            describe_with(scores, options | {"save_reading": name})
        except SteadyrankError as error:
            tell(error)
        else:
            return tell(f"Next time, add {spell(reading=name)}\n")
