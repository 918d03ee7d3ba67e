"""What is shown of a stored audit comes from its file."""

import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import steadyrank as sr
from steadyrank import pipeline
from steadyrank.exchange.result_file import as_result
from steadyrank.ranking.run import runs_of
from steadyrank.report.html import page_text
from steadyrank.report.outline import full_outline
from steadyrank.report.page.contents import leaderboards_of


def _patchy():
    """A control, a provisional method and a partial average."""
    values = np.random.default_rng(0).random((6, 8, 2))
    values[4, 1:], values[3, 0] = np.nan, np.nan
    methods = {"method": [f"method_{n}" for n in range(1, 7)], "control": [False] * 5 + [True]}
    return sr.read_scores(values, ["higher", "lower"], methods=pl.DataFrame(methods))


def _two_groups():
    values = np.random.default_rng(0).random((6, 16, 2))
    values[:3, 8:], values[3:, :8] = np.nan, np.nan
    datasets = pl.DataFrame({"dataset": [f"dataset_{n}" for n in range(1, 17)], "kind": ["x", "y"] * 8})
    return sr.read_scores(values, "higher", datasets=datasets)


def _shown(audit):
    tables = sr.paper_table(audit).to_markdown()
    return page_text(audit, []), tables, str(sr.methods_text(audit)), repr(audit), list(full_outline(audit))


def _forbid_the_pipeline(monkeypatch):
    def refuse(*args, **kwargs):
        raise AssertionError("The pipeline ran.")

    for name in ("finish", "pool", "prepare"):
        function = getattr(pipeline, name)
        for module in [module for key, module in sys.modules.items() if key.startswith("steadyrank.")]:
            if vars(module).get(name) is function:
                monkeypatch.setattr(module, name, refuse)


@pytest.mark.parametrize("scores", [sr.example, _patchy, _two_groups])
def test_a_stored_audit_is_shown_as_it_was_without_the_pipeline(scores, tmp_path, monkeypatch):
    audit = sr.audit(scores(), checks=["bootstrap", "dataset_concordance"])
    sr.write_result(audit, tmp_path / "result.arrow")
    assert sr.verify(tmp_path / "result.arrow").verdict == "reproduced"
    before = _shown(audit)
    _forbid_the_pipeline(monkeypatch)
    assert _shown(sr.read_result(tmp_path / "result.arrow")) == before


def test_the_paragraph_and_the_daggers_are_those_that_the_audit_stores(tmp_path, monkeypatch):
    values = np.random.default_rng(0).random((4, 12, 1)) + np.array([1, 1, 0, 0])[:, None, None]
    scores = sr.Benchmark.from_arrays(values, "higher", methods=list("ABCD"))
    sr.write_result(sr.audit(scores, checks="bootstrap", method="B"), tmp_path / "result.arrow")
    text, entries = sr.results_text(scores, "B"), sr.results_table(scores).entries
    assert entries["not_apart"].sum() == 1
    _forbid_the_pipeline(monkeypatch)
    stored = sr.read_result(tmp_path / "result.arrow")
    assert sr.results_text(stored) == text
    assert sr.results_table(stored).entries.equals(entries)
    with pytest.raises(AssertionError, match="The pipeline ran"):
        sr.results_text(stored, "C")


def test_the_stored_runs_of_groups_and_strata_are_those_of_their_own_scores(tmp_path):
    scores = _two_groups()
    sr.write_result(sr.audit(scores, checks=[]), tmp_path / "result.arrow")
    parts = sr.read_result(tmp_path / "result.arrow").part_runs
    assert [(part.group, part.stratum) for part in parts] == [
        (1, None),
        (2, None),
        (1, "x"),
        (1, "y"),
        (2, "x"),
        (2, "y"),
    ]
    alone = sr.rank(scores.values[3:, 9::2], "higher").ranking
    assert parts[-1].run.ranking["score"].to_list() == pytest.approx(alone["score"].to_list())


def test_a_run_holds_its_controls_partial_averages_and_provisional_methods():
    scores = _patchy()
    run = sr.rank(scores)
    assert run.controls["value"].to_list() == pytest.approx(scores.values[5].mean(axis=0))
    assert run.partial_methods(scores.metrics[0]) == {"method_4", "method_5"}
    assert run.provisional_matrix["method"].to_list() == ["method_5"] * 2


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_an_older_audit_has_a_page_with_its_own_ranks(version):
    files = (Path(__file__).parents[1] / "files" / version).glob("*.arrow")
    audits = [found for found in map(as_result, files) if isinstance(found, sr.Audit)]
    assert audits
    for audit in audits:
        for run, leaderboard in zip(audit.runs, leaderboards_of(audit), strict=True):
            assert leaderboard.board.ranks[: len(run.ranking)] == run.ranking["rank"].to_list()
        assert audit.runs[0].first[0] in page_text(audit, [])


def test_a_provisional_method_stays_with_its_stored_group():
    values = np.random.default_rng(0).random((9, 40, 1))
    values[:4, 30:], values[4:, :30], values[3, 10:] = np.nan, np.nan, np.nan
    audit = sr.audit(values, "higher", checks=[])
    assert audit.runs[0].study.provisional == ("method_4",)
    assert [run.benchmark.methods for run in audit.runs] == [run.benchmark.methods for run in runs_of(audit.study)]
    assert "method_4" in leaderboards_of(audit)[0].board.methods
