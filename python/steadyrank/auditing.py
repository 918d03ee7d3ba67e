"""`audit`: every check that applies, on one benchmark under one recipe."""

import inspect
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
import polars as pl

from steadyrank import mcda
from steadyrank.cards import Polarity
from steadyrank.errors import SteadyrankError, speaking
from steadyrank.options import one_of, whole
from steadyrank.progress import tracked
from steadyrank.refusals import SeparateGroupsError
from steadyrank.report.findings import findings
from steadyrank.run import Run
from steadyrank.settings import Scores, Settings
from steadyrank.study import Study
from steadyrank.tables import Report

CHECKS = (
    "bootstrap",
    "critical_difference",
    "skillings_mack",
    "pairwise_superiority",
    "control_check",
    "dataset_concordance",
    "noise_ceiling",
    "dataset_discrimination",
    "difficulty_concordance",
    "bradley_terry_tree",
    "representative_datasets",
    "leave_one_dataset_out",
    "leave_one_metric_out",
    "leave_one_group_out",
    "leave_one_method_out",
    "aggregation_agreement",
    "normalization_agreement",
    "weighting_agreement",
    "pooling_agreement",
    "missing_agreement",
    "variance_decomposition",
    "specification_curve",
    "smaa",
    "tipping_point",
    "group_weight_sweep",
    "quality_and_cost",
    "metric_redundancy",
)
"""What an audit runs, in the order in which it is shown. A check's module may size it with `audit_options`."""
ON_REQUEST = {"strata_agreement": "by", "standing": "method"}
"""Checks that an audit runs when it is given this option."""


class Audit(Report):
    """The ranking (`run`), a report for each check that applies, `findings` in words, and what was `skipped`.

    Each report is an attribute, which is None if the check was skipped. Where the methods fall into groups that never
    meet, `run` is None and `group_rankings` ranks each group by itself.
    """

    def __init__(self, study: Study, reports: Mapping[str, Report], contents: Mapping[str, Any], **more: Any) -> None:
        super().__init__("audit", study, contents, **more)
        self.reports = dict(reports)

    def __getattr__(self, name: str) -> Any:
        reports = vars(self).get("reports", {})
        if name in reports or name in ("run", *CHECKS, *ON_REQUEST):
            return reports.get(name)
        return super().__getattr__(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.reports]


def audit(
    scores: Scores,
    polarity: Polarity = None,
    *,
    checks: Sequence[str] | str | None = None,
    by: str | None = None,
    method: str | None = None,
    seed: int = 0,
    **settings: Unpack[Settings],
) -> Audit:
    """Rank a benchmark, and run every check that applies to it.

    `scores`, `polarity` and `settings` are as for `rank`. `checks` limits the audit to the checks named. `by` adds the
    agreement between the strata of a dataset annotation, and `method` adds that method's standing.
    """
    study, seed = Study.of(scores, polarity, **settings), whole("seed", seed)
    wanted = CHECKS if checks is None else [checks] if isinstance(checks, str) else list(checks)
    chosen = {one_of("checks", name, CHECKS) for name in wanted}
    reports: dict[str, Report] = {}
    skipped: list[tuple[str, str]] = []
    groups: list[Run] = []
    try:
        reports["run"] = Run.of(study)
    except SeparateGroupsError as error:
        skipped.append(("run", "The methods fall into groups that never meet, so each group is ranked by itself."))
        groups = [_group_run(study, group) for group in error.groups]
    given = {"by": by, "method": method}
    requested = {name: {key: given[key]} for name, key in ON_REQUEST.items() if given[key] is not None}
    extra = {name: _check(name, study, seed, options) for name, options in requested.items()}
    for name in tracked([name for name in CHECKS if name in chosen], "Audit"):
        try:
            # A reason is kept in the result, which must not depend on the front end that made it.
            with speaking("python"):
                reports[name] = _check(name, study, seed, {})
        except SeparateGroupsError:
            skipped.append((name, "It needs one ranking of all the methods."))
        except SteadyrankError as error:
            skipped.append((name, str(error)))
    reports |= extra
    contents = {
        "findings": findings(reports, groups),
        "skipped": {"name": [name for name, _ in skipped], "reason": [reason for _, reason in skipped]},
        "group_rankings": _group_rankings(groups),
    }
    options = {"checks": None if checks is None else list(wanted), **given, "seed": seed}
    notes = [note for run in groups for note in run.notes] if groups else reports["run"].notes
    return Audit(study, reports, contents, options=options, notes=notes, dropped=study.dropped)


def _check(name: str, study: Study, seed: int, options: dict[str, Any]) -> Report:
    check = getattr(mcda, name)
    if sized := getattr(sys.modules[check.__module__], "audit_options", None):
        options = sized(name, study) | options
    if "seed" in inspect.signature(check).parameters:
        options["seed"] = seed
    report: Report = check(study, **options)
    return report


def _group_run(study: Study, group: list[str]) -> Run:
    members = np.isin(np.array(study.source.methods, object), group)
    if study.control_mask is not None and study.recipe.controls == "exclude":
        members |= study.control_mask
    datasets = np.zeros(len(study.source.datasets), dtype=bool)
    datasets[study.positions[1]] = study.known[..., members[study.positions[0]]].any(axis=(0, 2))
    return Run.of(study.over(study.source.take(members, datasets)))


def _group_rankings(groups: list[Run]) -> pl.DataFrame:
    rankings = [run.ranking.select("method", "rank", "score", "coverage", group=n) for n, run in enumerate(groups, 1)]
    return pl.concat(rankings) if rankings else pl.DataFrame()
