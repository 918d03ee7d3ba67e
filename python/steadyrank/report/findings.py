"""What an audit found, in a few sentences, most important first."""

from collections.abc import Mapping, Sequence

from steadyrank.run import Run
from steadyrank.study import Study
from steadyrank.tables import Report


def findings(study: Study, reports: Mapping[str, Report], groups: Sequence[Run]) -> list[str]:
    """The sentences."""
    return [report.finding for report in (*groups, *reports.values())]
