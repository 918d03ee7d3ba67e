"""A report laid out as headings, sentences and tables of text, for a terminal or a notebook to draw.

``steadyrank rank`` imports this, so it must not import the checks.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import polars as pl

from steadyrank.base import counted, listed
from steadyrank.benchmark.annotations import saw_test_data
from steadyrank.ranking import Report, Run
from steadyrank.ranking.measured import with_measured
from steadyrank.report.printed import metrics_by_column, printed_columns, typeset_ranking
from steadyrank.report.typeset import (
    HEADINGS,
    MOST_ROWS,
    Entry,
    Line,
    Typeset,
    filled_columns,
    number_formats,
    of_texts,
    table_blocks,
)

if TYPE_CHECKING:
    from steadyrank.mcda.audit import Audit
    from steadyrank.mcda.leader.standing import Standing

_ROWS_ON_A_SCREEN, _ROWS_OF_A_WIDE_TABLE, _LEADERS_OF_GROUPS = 15, 10, 6
_METRICS_BESIDE_THE_SCORE, _METRICS_ON_A_SCREEN = 4, 16


def outline(report: Report, most: int | None = MOST_ROWS) -> Iterator[Line | Typeset]:
    """The headings, sentences and tables that show a report, with at `most` so many rows in a table."""
    if report.name == "audit":
        yield from _audit_outline(cast("Audit", report), most)
        return
    yield Line("heading", report.about.title)
    yield Line("text", report.finding)
    if isinstance(report, Run):
        yield from _ranking_blocks(report.leaderboard(), [report], most)
        notes = [report.meaning, f"Recipe: {report.recipe}."]
    elif report.name == "standing" and "verdict_over_datasets" in cast("Standing", report).rivals:
        yield from _standing_blocks(cast("Standing", report), most)
        notes = []
    else:
        for name in report.about.show:
            yield from table_blocks(getattr(report, name).drop(report.about.hide, strict=False), name, most)
        notes = [*report.left_out_notes()]
    yield from (Line("note", note) for note in [*notes, *report.notes] if note)


def _standing_blocks(report: "Standing", most: int | None) -> Iterator[Line | Typeset]:
    """The rivals nearest in score, and the effects against the first that it meets, for one screen."""
    nearest = pl.col("difference").abs().rank("ordinal") <= (_ROWS_OF_A_WIDE_TABLE if most else len(report.rivals))
    rivals, largest = report.rivals.filter(nearest), report.rivals["difference"].abs().max()
    form, ends = number_formats([cast(float, largest)])(0.0), rivals["difference_low", "difference_high"].rows()
    table = rivals.select(
        "rival",
        "rank",
        pl.col("verdict").replace("not apart", "too close to call"),
        difference=pl.Series([f"{gap:{form}}" for gap in rivals["difference"]]),
        interval=pl.Series(["" if low is None else f"{low:{form}} to {high:{form}}" for low, high in ends]),
    )
    if len(report.datasets) > 1:
        record = pl.format("{}-{}-{}", "datasets_won", "datasets_tied", "datasets_lost").alias("won-tied-lost")
        table = table.hstack(rivals.select(record))
    if len(table):
        yield of_texts(table, (name not in ("rival", "verdict") for name in table.columns))
    # The finding has the first effect.
    first = report.effects.filter(pl.col("rival") == pl.col("rival").first())["sentence"]
    yield from (Line("item", sentence) for sentence in first.slice(1, _METRICS_BESIDE_THE_SCORE))
    more = f"These are the nearest of {len(report.rivals):,} rivals." if len(rivals) < len(report.rivals) else ""
    yield from _note(more, "The difference is in the score, and its interval allows for the number of rivals.")


def repr_outline(report: Report) -> Iterator[Line | Typeset]:
    """The outline; that of a ranking stands under the line on how its table was read."""
    if report.name in ("run", "audit") and report.benchmark.reading:
        yield Line("note", report.benchmark.reading)
    yield from outline(report)


def _audit_outline(audit: "Audit", most: int | None) -> Iterator[Line | Typeset]:
    """The verdict, the head of the leaderboard and the four answers, for one screen."""
    yield Line("heading", audit.options.get("title") or "Leaderboard")
    yield Line("text", audit.verdict())
    yield from _one_screen(*_measured_leaderboard(audit), most)
    if audit.run and audit.run.meaning and not audit.run.score.win_rate:
        yield Line("note", audit.run.meaning)
    for question, answer in audit.answered().select("question", "answer").rows():
        yield Line("question", question)
        yield Line("answer", answer)
    if audit.changes:
        yield from (Line("question", "What has changed?"), Line("answer", audit.changes.finding))
    yield from (Line("note", note) for note in audit.benchmark.notes)


def full_outline(audit: "Audit") -> Iterator[Line | Typeset]:
    """The whole leaderboard, and under each answer the finding of each check."""
    yield Line("heading", audit.options.get("title") or "Leaderboard")
    yield Line("text", audit.verdict())
    yield from _ranking_blocks(*_measured_leaderboard(audit), None)
    if audit.run and audit.run.meaning:
        yield Line("note", audit.run.meaning)
    yield Line("note", f"Recipe: {audit.recipe}.")
    said = audit.answered()
    notes = (note.text for number in range(1, len(audit.runs) + 1) for note in audit.further_notes(number))
    yield from (Line("note", note) for note in dict.fromkeys(notes))
    for name, question, answer, detail in said.select("name", "question", "answer", "detail").rows():
        yield Line("heading", question)
        yield Line("text", f"{answer} {detail}")
        yield from _each_check(audit, name)
    if further := _each_check(audit, None):
        yield from (Line("heading", "Further checks"), *further)
    if len(audit.skipped):
        yield Line("heading", "Skipped")
        for reason, names in audit.skipped.group_by("reason", maintain_order=True).agg("name").rows():
            yield Line("note", f"{listed(names, None)}: {reason}")


def _each_check(audit: "Audit", question: str | None) -> list[Line]:
    from steadyrank.mcda.questions import reports_on

    return [Line("item", f"{name}: {report.finding}") for name, report in reports_on(question, audit.reports).items()]


def _measured_leaderboard(audit: "Audit") -> tuple[pl.DataFrame, list[Run]]:
    """The leaderboard, with the measured values even if it is that of several groups; and its runs."""
    if audit.run:
        return audit.leaderboard(), [audit.run]
    runs = audit.runs
    rankings = audit.group_rankings.with_columns(provisional=pl.col("method").is_in(audit.study.provisional))
    rankings = rankings.with_columns(seen_test_data=pl.col("method").is_in(saw_test_data(audit.benchmark.method_table)))
    return with_measured(rankings, pl.concat(run.measured for run in runs)), runs


def _ranking_blocks(table: pl.DataFrame, runs: Sequence[Run], most: int | None) -> Iterator[Line | Typeset]:
    """The first rows of a leaderboard, or of each of its groups, for a terminal or a notebook."""
    shown = _head(filled_columns(table), len(runs), most)
    grid, legend = _grid(shown, runs)
    yield grid
    yield from _note(_more_rows(table, shown), legend)


def _one_screen(table: pl.DataFrame, runs: Sequence[Run], most: int | None) -> Iterator[Line | Typeset]:
    """The head of a leaderboard. Many metrics are rows of a second table, which has a column for each leader."""
    whole = ["coverage"] if (table["coverage"] == 1).all() else []
    table = filled_columns(table.drop("p_first", "shared_rank", *whole, strict=False))
    metrics = {column: metric for run in runs for column, metric in metrics_by_column(run).items() if column in table}
    if len(metrics) <= _METRICS_BESIDE_THE_SCORE or not most:
        yield from _ranking_blocks(table, runs, most and min(most, _ROWS_ON_A_SCREEN))
        return
    weights = {metric: weight for run in runs for metric, weight in run.metrics.select("metric", "weight").rows()}
    left_out = sorted(metrics, key=lambda column: -round(weights.get(metrics[column], 0), 9))[_METRICS_ON_A_SCREEN:]
    shown = _head(table, len(runs), min(most, _ROWS_OF_A_WIDE_TABLE))
    leaders = _head(shown, len(runs), _LEADERS_OF_GROUPS) if len(runs) > 1 else shown
    kept = [leaders[column] for column in metrics if column not in left_out]
    values, legend = _grid(pl.DataFrame([leaders["method"], *kept]), runs)
    groups = [f" (group {group})" for group in leaders["group"]] if len(runs) > 1 else [""] * len(leaders)
    names = [replace(row[0], after=group) for row, group in zip(values.rows, groups, strict=True)]
    yield _grid(shown.select(column for column in shown if column.name not in metrics), runs)[0]
    yield replace(values.turned(), header=[Entry("measured"), *names], excerpt=True)
    yield from _note(_more_rows(table, shown), f"Not shown: {listed(left_out, 3)}." if left_out else "", legend)


def _head(table: pl.DataFrame, groups: int, most: int | None) -> pl.DataFrame:
    if not most or len(table) <= most:
        return table
    if groups > 1:
        table = table.filter(pl.int_range(pl.len()).over("group") < max(1, most // groups))
    return table.head(most)


def _grid(table: pl.DataFrame, runs: Sequence[Run]) -> tuple[Typeset, str]:
    """The rows under the names of their columns, and their legend."""
    page, score = typeset_ranking(table, runs), runs[0].score
    name = "win rate" if score.win_rate else score.name if score.sign > 0 else None
    titles = {"rank_low": "could rank", "score": name or "score"}
    pairs = zip(printed_columns(table), page.header, strict=True)
    header = [Entry(titles.get(column, column if column in HEADINGS else entry.text)) for column, entry in pairs]
    return replace(page, header=header, legend=""), page.legend


def _more_rows(table: pl.DataFrame, shown: pl.DataFrame) -> str:
    return f"{counted(len(table) - len(shown), 'more row')} in the leaderboard." if len(shown) < len(table) else ""


def _note(*sentences: str) -> list[Line]:
    return [Line("note", " ".join(filter(None, sentences)))] if any(sentences) else []
