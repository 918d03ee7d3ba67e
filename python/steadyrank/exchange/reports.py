"""The reports of `compare`, `review` and `verify`, apart from them so that opening a result imports no reader."""

from typing import Literal, TypeAlias

from steadyrank.base.printers import printed
from steadyrank.ranking import About, Report, Table, table

VerificationOutcome: TypeAlias = Literal[
    "reproduced", "altered", "other software", "not reproduced", "intact", "altered source"
]


class Verification(Report):
    """The report of `verify`, which describes the verdicts and tables. It is true only if the result passed.

    Attributes
    ----------
    ok
        Whether the content is intact and came out the same again.
    intact
        Whether the content matches its hashes.
    same_software
        Whether steadyrank, Python and the libraries have the versions that computed the result.
    n_differences
        How many entries differ, listed or not.
    recomputed
        The reports that were computed again.
    changed
        The checks of another release's file that this release computes differently. Their stored numbers are intact,
        but cannot be confirmed.
    hash
        The file's hash of all its content.
    """

    about = About(
        name="verification",
        title="Verification",
        reading="A result passes when its content matches its hashes and its reports come out the same when they are "
        "computed again. The cause of a difference is altered content, other software, or unexplained. "
        "Of another release's result only the ranking must be the same; checks that have changed since are named.",
        show=("altered", "differences"),
    )
    ok: bool
    verdict: VerificationOutcome
    intact: bool
    same_software: bool
    n_differences: int
    recomputed: list[str]
    changed: list[str]
    hash: str
    altered: Table = table(part="string", change="string")
    differences: Table = table(
        part="string", row="string", column="string", stored="string", recomputed="string", cause="string"
    )
    software: Table = table(name="string", stored="string", current="string")

    def __bool__(self) -> bool:
        return self.ok


class Comparison(Report):
    """The report of `compare`, which describes the tables.

    Attributes
    ----------
    tau
        Kendall's tau-b over the methods that both sides rank. None for fewer than two, or if a side ties them all.
    n_methods
        How many methods both sides rank.
    same_first
        Whether the same of those methods are first on both sides. None for fewer than two.
    first_a, first_b
        The methods that are first on each side, among all that it ranks.
    entrants, leavers
        The methods that only `b` ranks, and those that only `a` ranks, best first. A provisional method has no rank.
    shared_tau
        Tau once both sides are ranked again on the results that both have, with the recipe and cards of `a`; or None.
    n_cells, n_values_differ
        How many results both sides have, and how many of those differ. None beside published ranks.
    names
        What the sides `a` and `b` are called.
    """

    about = About(
        name="comparison",
        title="Comparison",
        reading="Tau is 1 when the two results put their shared methods in the same order. Moved counts places among "
        "the shared methods, and is positive for a method that stands higher in b. If the agreement rises on "
        "the shared cells under one recipe, the results differ through their design and not their "
        "measurements.",
        show=("moves", "differences", "causes"),
        figures=("compare",),
    )
    tau: float | None
    n_methods: int
    same_first: bool | None
    first_a: list[str]
    first_b: list[str]
    entrants: list[str]
    leavers: list[str]
    shared_tau: float | None
    n_cells: int | None
    n_values_differ: int | None
    names: list[str] | None = None
    moves: Table = table(
        method="string", rank_a="int", rank_b="int", among_shared_a="int", among_shared_b="int", moved="int"
    )
    differences: Table = table(what="string", name="string", a="string", b="string")
    values: Table = table(
        method="string",
        dataset="string",
        metric="string",
        value_a="float",
        value_b="float",
        status_a="string",
        status_b="string",
    )
    causes: Table = table(metric="string", n_differ="int", cause="string", factor="float")
    shared_ranks: Table = table(method="string", rank_a="int", rank_b="int", score_a="float", score_b="float")


class Review(Report):
    """The report of `review`, which is true if the submission passed. Its `finding` and `notes` are the comment."""

    about = About(name="review", title="Review", reading="A submission passes when no blocking problem stands.")
    passed: bool
    method: str | None = None
    rank: int | None = None
    leader: str | None = None
    verdict: str | None = None
    problems: Table = table(kind="string", blocking="bool", text="string")

    def __bool__(self) -> bool:
        return self.passed

    def to_markdown(self) -> str:
        """The comment for a pull request."""
        return printed(self, "markdown")
