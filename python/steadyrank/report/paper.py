"""A folder with the results section of a paper: tables, figures, paragraphs, references and a ``main.tex``."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from steadyrank import plot
from steadyrank.base import SteadyrankError
from steadyrank.cards.units import with_unit
from steadyrank.files.ownership import marked, refuse_foreign
from steadyrank.files.paths import INPUTS, check_place, write_output
from steadyrank.ranking import Scores
from steadyrank.ranking.score_words import score_definition
from steadyrank.report.export import paper_table
from steadyrank.report.latex import rendered
from steadyrank.report.latex_table import latex_table
from steadyrank.report.methods_text import methods_text
from steadyrank.report.printed import metrics_by_column, printed_leaderboard
from steadyrank.report.results_table import results_table
from steadyrank.report.results_text import Case
from steadyrank.report.typeset import filled_columns, typeset

_COLUMN_INCHES, _METRICS_BY_DATASET = 3.4, 3


def write_paper(result: Scores, folder: str | PathLike[str], method: str | None = None, *, force: bool = False) -> None:
    """Write the tables, figures, paragraphs and references on one method, and a ``main.tex`` that includes them.

    Parameters
    ----------
    result, method
        As for `results_text`.
    folder
        Where to write. Nothing is written if a file that was edited, or is not steadyrank's, is in the way.
    force
        Whether such files are replaced.

    Examples
    --------
    >>> import steadyrank as sr
    >>> write_paper(sr.example().select(metrics="accuracy"), "paper", method="mlp")  # doctest: +SKIP
    """
    files = {Path(folder).expanduser() / name: content for name, content in _files(Case(result, method)).items()}
    for path in files:
        check_place(path, INPUTS)
    if not force:
        refuse_foreign(files)
    for path, content in files.items():
        write_output(marked(content.encode() if isinstance(content, str) else content, path.name), path)


def _files(case: Case) -> dict[str, str | bytes]:
    results, methods, tables = case.paragraph(), methods_text(case.audit), dict(_tables(case))
    files: dict[str, str | bytes] = {f"table-{name}.tex": text for name, text in tables.items()}
    for name, text in (("results", results), ("methods", methods)):
        files |= {f"{name}.tex": text.to_latex(), f"{name}.md": text.to_markdown()}
    figures = list(_figures(case))
    for name, content, caption, wide in figures:
        floated = rendered("figure.tex", name=name, caption=caption, wide=wide)
        files |= {f"figure-{name}.pdf": content, f"figure-{name}.tex": floated}
    names = [name for name, *_ in figures]
    main = rendered("main.tex", tables=tables, figures=names, cites=bool(methods.references))
    return files | {"references.bib": methods.bibtex, "main.tex": main}


def _tables(case: Case) -> Iterator[tuple[str, str]]:
    study, seed, method = case.run.study, case.audit.options["seed"], case.method
    board = paper_table(case.audit).drop(*metrics_by_column(case.run), "standard_error", strict=False)
    ranking = printed_leaderboard(filled_columns(board), [case.run], f"The score is {score_definition(study, False)}.")
    pages = {
        "ranking": ("The ranking.", typeset(ranking)),
        "metrics": ("Results on each metric.", typeset(results_table(case.audit, seed=seed))),
        "rivals": (f"{method} against each rival.", case.rivals_table()),
        "effects": (f"The size of the difference between {method} and each rival.", case.effects_table()),
        "places": (f"Where {method} ranks on each metric or dataset alone.", case.places_table()),
    }
    heaviest = case.run.metrics.sort("weight", descending=True, maintain_order=True)["metric"]
    for n, metric in enumerate(heaviest.head(_METRICS_BY_DATASET if len(study.datasets) > 1 else 0), 1):
        caption = f"Results for {with_unit(metric, case.cards[metric])} on each dataset."
        pages[f"datasets-{n}"] = caption, typeset(results_table(case.audit, metric=metric, seed=seed))
    for name, (caption, page) in pages.items():
        if len(page.header) > 1:
            yield name, latex_table(replace(page, caption=caption, label=f"tab:{name}"))


def _figures(case: Case) -> Iterator[tuple[str, bytes, str, bool]]:
    """Those that the data allow, each with its caption and whether it is wider than a column."""
    from steadyrank.plot.saving import Drawing

    drawings: dict[str, Callable[[], Any]] = {
        "ranks": lambda: plot.bootstrap(case.audit, highlight=case.method, paper=True),
        "effects": lambda: plot.effects(case.audit, case.method, paper=True),
        "gaps": lambda: plot.gaps(case.audit, case.method, paper=True),
    }
    for name, draw in drawings.items():
        with suppress(SteadyrankError):
            figure = draw()
            wide = figure.theme.getp("figure_size")[0] > _COLUMN_INCHES
            yield name, Drawing(figure).saved("pdf"), figure.caption, wide
