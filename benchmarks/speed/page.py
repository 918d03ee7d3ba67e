"""The tables of docs/performance.md."""

import os
import platform
import re
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

from speed.rows import GIB, Row, duration

PAGE = Path(__file__).resolve().parents[2] / "docs" / "performance.md"
_PACKAGES = "numpy scipy polars pandas pymcdm pyrepo-mcda scikit-criteria scikit-posthocs autorank"
_COLUMNS = ["job", "size", "steadyrank", "beside", "its time", "ratio", "goal", "also"]


def _markdown(head: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, ["---"] * len(head), *lines))


def _crossed(rows: Sequence[Row], cell: Callable[[Row], str]) -> str:
    """A line for each job, and a column for each case."""
    cases, jobs = (list(dict.fromkeys(getattr(row, name) for row in rows)) for name in ("case", "job"))
    cells = {(row.job, row.case): cell(row) for row in rows}
    return _markdown(["job", *cases], [[job, *(cells.get((job, case), "") for case in cases)] for job in jobs])


def _with_time(row: Row) -> str:
    return f"{row.verdict} ({duration(row.seconds)})" if row.verdict else duration(row.seconds)


def _machine(command: str) -> str:
    described = Path("/proc/cpuinfo").read_text() if platform.system() == "Linux" else ""
    processor = next(iter(re.findall(r"model name\s*: (.*)", described)), platform.machine())
    size = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / GIB
    packages = ", ".join(f"{name} {version(name)}" for name in _PACKAGES.split())
    return (
        f"Measured by `{command}` on {os.cpu_count()} cores of {processor} with {size:.0f} GiB, under "
        f"{platform.system()} and Python {platform.python_version()}, with {packages}."
    )


def write(rows: Sequence[Row], failed: Sequence[str], command: str, page: Path = PAGE) -> None:
    """Replace what stands between ``<!-- name -->`` and ``<!-- end -->``."""

    def of(*sections: str) -> list[Row]:
        return [row for row in rows if row.section in sections]

    usual = {row.job for row in of("python")}
    parts = {
        "machine": f"{_machine(command)} Of {len(rows)} measurements, {sum(r.short for r in rows)} miss their goal."
        + f" These failed, and are left out: {'; '.join(failed)}." * bool(failed),
        "goals": _markdown(_COLUMNS, [row.cells() for row in of("goals")]),
        "python": _crossed([r for r in of("python", "goals") if r.section == "python" or r.job in usual], _with_time),
        "r": _crossed(of("r"), _with_time),
        "shell": _crossed(of("shell"), _with_time),
        "files": _crossed(of("files"), _with_time),
        "tenfold": _crossed(of("tenfold"), lambda row: f"{row.verdict}; {row.remark}"),
    }
    pattern = re.compile(r"<!-- (\w+) -->\n.*?<!-- end -->", re.DOTALL)
    text = pattern.sub(
        lambda found: f"<!-- {found[1]} -->\n\n{parts[found[1]]}\n\n<!-- end -->", page.read_text("utf-8")
    )
    page.write_text(text, "utf-8")
