"""A result as one HTML file that works offline."""

import base64
import gzip
import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from steadyrank.base import SteadyrankError
from steadyrank.exchange.result_file import as_result, open_result
from steadyrank.files.alteration import refuse_altered
from steadyrank.files.ownership import marked
from steadyrank.files.paths import write_output
from steadyrank.ranking import Report
from steadyrank.report.page.contents import contents_of
from steadyrank.report.page.figures import Rendered, shown_figures

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["base64"] = lambda data: base64.b64encode(data.encode() if isinstance(data, str) else data).decode()
_TEMPLATES.filters["breakable"] = lambda name: Markup("<wbr>").join(
    re.split(r"(?<=[_/])(?=...)", name) if len(name) > 9 else [name]
)
_TEMPLATES.filters["gzip"] = lambda text: gzip.compress(text.encode(), 4, mtime=0)
_TEMPLATES.globals["zip"] = zip
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False, "allow_nan": False}


def write_report(
    result: Report | str | PathLike[str],
    path: str | PathLike[str],
    *,
    title: str | None = None,
    figures: Iterable[Rendered] | None = None,
) -> None:
    """Write a result as one HTML file that needs no network.

    Parameters
    ----------
    result
        An audit, a run, a single report, or the path of a result file.
    path
        The file to write. One that exists is replaced only once the new one is whole, and never if it was read as an
        input.
    title
        The name of the benchmark, which heads the page. By default, the `title` that the audit was given.
    figures
        What `plot.gallery.rendered` returned, to show those; or ``[]`` for a page without figures.

    Examples
    --------
    >>> import steadyrank as sr
    >>> from pathlib import Path
    >>> audit = sr.audit(sr.example(), checks="bootstrap")
    >>> sr.write_report(audit, "report.html", title="Ten classifiers", figures=[])
    >>> "<h1>Ten classifiers</h1>" in Path("report.html").read_text(encoding="utf-8")
    True
    """
    report = open_result(result) if isinstance(result, str | PathLike) else as_result(result)
    if report is None:
        kind = type(result).__name__
        raise SteadyrankError(f"A report is written from a result, not a {kind}. Audit or rank it first.")
    refuse_altered(report.stored)
    if figures is None:
        from steadyrank.plot.gallery import rendered

        figures = rendered(report, shown_figures(report), "svg")
    write_output(marked(page_text(report, figures, title).encode(), Path(path).name), path)


def page_text(result: Report, figures: Iterable[Rendered], title: str | None = None) -> str:
    """The page that `write_report` writes."""
    return _TEMPLATES.get_template("report.html").render(contents_of(result, list(figures), title))
