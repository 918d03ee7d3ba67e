import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from scipy import stats

import steadyrank as sr
from builders import column
from steadyrank.cli import main
from steadyrank.stats.lab_contrasts import lab_contrasts


def rows(values, methods="ABCDEFGH", metric="score", first=0):
    """A long table of an array (methods, datasets) or (methods, datasets, seeds)."""
    values = np.asarray(values, float)
    at = np.indices(values.shape).reshape(values.ndim, -1)
    table = {"method": np.array(list(methods))[at[0]], "dataset": [f"d{first + d:02}" for d in at[1]]}
    seeds = {"replicate": at[2]} if values.ndim > 2 else {}
    way = {"polarity": "higher"} if metric == "score" else {}
    return pl.DataFrame({**table, **seeds, "metric": metric, "value": values.ravel(), **way})


def stacked(labs):
    return pl.concat((table.with_columns(lab=pl.lit(lab)) for lab, table in labs.items()), how="diagonal")


def tuned(datasets=10):
    """E is 4th, but its own lab tuned it and ran more seeds."""
    rng, level = np.random.default_rng(4), np.array([4.0, 3, 2, 0, 1])[:, None, None]
    own = level + np.array([0, 0, 0, 0, 12.0])[:, None, None]
    return {
        lab: rows(x + rng.normal(0, 0.7, (5, datasets, seeds)))
        for lab, x, seeds in (("east", own, 10), ("north", level, 3), ("south", level, 3))
    }


def test_a_method_that_its_own_lab_tuned_is_named_with_that_lab():
    merged = sr.merge(tuned(), overlap="mean")
    found = sr.mcda.lab_agreement(merged)
    assert sr.rank(merged).first == ["E"]
    assert found.contrasts.select("method", "lab", "apart").row(0) == ("E", "east", True)
    assert found.side_by_side.filter(method="E").row(0) == ("E", 1, 4, 4)
    assert (found.status, found.agree, found.first_survives) == ("changes", False, False)
    assert column(found.labs, "first_without", "lab") == {"east": "A", "north": "E", "south": "E"}
    assert "E wins 100% of its comparisons in east" in found.finding
    # Its rivals lose in east only to E, so they are not blamed.
    assert found.contrasts.filter("apart")["method"].n_unique() > 1
    assert "also differ" not in found.finding


def test_the_audit_of_a_merge_says_that_first_place_rests_on_one_lab(tmp_path):
    audit = sr.audit(sr.merge(tuned(), overlap="mean"), checks=["bootstrap", "lab_agreement"])
    assert (audit.bootstrap.winner, audit.bootstrap.guard) == (None, "one lab")
    assert audit.answers.filter(name="datasets")["status"][0] == "changes"
    assert "east (5 methods on 10 datasets)" in sr.methods_text(audit).paragraph
    sr.write_result(audit, tmp_path / "result.arrow")
    assert sr.verify(tmp_path / "result.arrow").verdict == "reproduced"
    assert sr.plot.lab_agreement(tmp_path / "result.arrow").data["lab"].to_list() == ["east", "north", "south"]


def test_with_too_few_datasets_nothing_is_apart_but_the_largest_difference_is_named():
    found = sr.mcda.lab_agreement(sr.Benchmark.from_table(stacked(tuned(3))))
    assert (found.agree, found.contrasts["p_adjusted"].count(), found.status) == (None, 0, "changes")
    assert "E wins 100% of its comparisons in east" in found.finding


def test_a_table_with_a_lab_column_is_a_merge_in_which_each_lab_counts_equally():
    labs = tuned()
    merged, read = sr.merge(labs, overlap="mean"), sr.read_scores(stacked(labs))
    means = stacked(labs).group_by("method", "dataset", "lab").agg(pl.mean("value"))
    expected = means.group_by("method", "dataset").agg(pl.mean("value")).sort("method", "dataset")["value"]
    assert merged.values.ravel() == pytest.approx(expected.to_numpy())
    assert merged.to_table().equals(read.to_table())
    assert column(merged.to_table().group_by("lab").len(), "len", "lab") == {"east": 500, "north": 150, "south": 150}


def test_ranking_by_lab_gives_each_lab_s_own_ranking():
    labs = tuned() | {"west": rows(np.arange(3.0)[:, None] * np.ones(2), "ABZ")}
    found = sr.rank(stacked(labs), by="lab")
    for lab, table in labs.items():
        own = column(found.ranking.filter(stratum=lab).drop_nulls("rank"), "rank")
        assert own == column(sr.rank(table).ranking, "rank")


def test_a_difference_is_the_mean_over_the_rivals_met_both_there_and_elsewhere():
    # A beats B on 3 of 4 datasets here and 1 of 2 there, and C on 2 of 4 and none. D and E are met on one side only.
    here = rows([[2, 2, 2, 0], [1, 1, 1, 1], [3, 3, 1, -1], [9, 9, 9, 9]], "ABCD")
    there = rows([[1, 1], [0, 2], [5, 5], [0, 0]], "ABCE", first=4)
    for ours in (here, here.filter(pl.col("method") != "D")):
        found = sr.mcda.lab_agreement(sr.merge({"here": ours, "there": there})).contrasts
        assert column(found.filter(method="A"), "difference", "lab") == pytest.approx({"here": 0.375, "there": -0.375})
        assert set(found["method"]) == set("ABC")


@pytest.mark.parametrize("first", [0, 12])
def test_the_interval_is_the_paired_t_on_shared_datasets_and_else_the_pooled_one(first):
    values = np.random.default_rng(1).normal(size=(2, 6, 12))
    found = sr.mcda.lab_agreement(stacked({"x": rows(values[0]), "y": rows(values[1], first=first)}))
    shares = (values[:, :1] > values[:, 1:]).mean(axis=1)
    expected = (stats.ttest_ind if first else stats.ttest_rel)(*shares).confidence_interval()
    assert found.contrasts.filter(method="A", lab="x").select("low", "high").row(0) == pytest.approx(expected)


def test_copies_of_a_dataset_in_one_cluster_add_no_evidence():
    values = np.random.default_rng(2).normal(size=(2, 4, 6))
    once = stacked({"x": rows(values[0]), "y": rows(values[1], first=6)})
    copies = pl.concat(once.with_columns(cluster="dataset", dataset=pl.col("dataset") + f"/{n}") for n in range(5))
    found = (sr.mcda.lab_agreement(once), sr.mcda.lab_agreement(copies, columns={"cluster": "cluster"}))
    assert found[1].contrasts["low"].to_list() == pytest.approx(found[0].contrasts["low"].to_list())


def test_a_lab_with_smaller_clusters_does_not_seem_to_differ():
    # Its means are noisier. With one variance for all, a quarter of these benchmarks had a contrast apart.
    labs, clusters = np.repeat([0, 1, 2], [6, 90, 90]), np.append(np.arange(6), 6 + np.arange(180) // 6)
    noise = np.random.default_rng(0).normal(size=(100, len(labs), 4))
    found = [lab_contrasts(x, np.ones(len(labs)), labs, clusters)["p_adjusted"].min() < 0.05 for x in noise]
    assert sum(found) <= stats.binom.ppf(0.99, 100, 0.05)


def test_labs_that_ran_different_methods_agree():
    values = np.arange(5.0)[:, None] * np.ones(8)
    found = sr.mcda.lab_agreement(stacked({"all": rows(values), "three": rows(values[2:] + 1, "CDE", first=8)}))
    assert (found.agree, found.status, set(found.contrasts["difference"])) == (True, "holds", {0})


def test_results_that_were_passed_on_are_not_taken_for_agreement_in_silence():
    table = rows(np.random.default_rng(0).normal(size=(3, 6)))
    assert [note.kind for note in sr.mcda.lab_agreement(sr.merge(table, table)).remarks] == ["copies"]


def test_an_audit_skips_the_agreement_unless_labs_share_methods():
    apart = sr.merge(rows([[1, 2], [2, 3]], "AB"), rows([[0, 1], [5, 5]], "CD"))
    for scores in (sr.example(), apart):
        assert sr.audit(scores, checks="lab_agreement").skipped["name"].to_list() == ["lab_agreement"]


def test_different_items_are_all_kept_even_where_two_means_are_equal():
    def items(first, values):
        table = rows(values, metric="accuracy")
        return table.with_columns(item=pl.col("dataset").str.replace("d", f"q{first}"), dataset=pl.lit("quiz"))

    labs = items(1, [[1, 1, 0, 0], [1, 0, 0, 0], [1, 1, 1, 0]]), items(2, [[0, 1, 0, 1], [0, 0, 0, 0], [1, 1, 1, 1]])
    for overlap in ("error", "mean", "first"):
        merged = sr.merge(*labs, overlap=overlap)
        assert (len(merged.to_table()), merged.values.ravel().tolist()) == (24, [0.5, 0.125, 0.875])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("by", ["method", "dataset", "item", "replicate"])
def test_a_benchmark_split_among_labs_and_merged_keeps_its_ranking(by, seed):
    rng = np.random.default_rng(seed)
    axes = {"method": 6, "dataset": 6, "item": 6, "replicate": 3}
    at = dict(zip(axes, np.indices(axes.values()).reshape(4, -1), strict=True))
    one = pl.DataFrame({name: [f"{name[0]}{n}" for n in codes] for name, codes in at.items()})
    whole = pl.concat(
        one.with_columns(metric=pl.lit(metric), value=rng.uniform(0.1, 1, len(one))) for metric in ("f1", "runtime")
    )
    if by == "dataset":
        whole = whole.filter(rng.random(len(whole)) > 0.02)
    owner = dict(zip(whole[by].unique().sort(), rng.permutation(axes[by]) % 3, strict=True))
    parts = whole.with_columns(owner=pl.col(by).replace_strict(owner)).partition_by("owner", include_key=False)
    labs = [sr.Benchmark.from_table(part) for part in parts]
    merged = sr.merge(labs, overlap="mean" if by == "replicate" else "error", same_machine=True)
    for recipe in (None, "cards"):
        found, expected = (sr.rank(x, recipe=recipe).ranking for x in (merged, sr.Benchmark.from_table(whole)))
        assert column(found, "rank") == column(expected, "rank")
        assert column(found, "score") == pytest.approx(column(expected, "score"))


@pytest.mark.parametrize(("metric", "sign"), [("accuracy", 1), ("rmse", -1)])
def test_a_merge_says_where_it_hides_the_level_of_a_lab(metric, sign):
    noise = np.random.default_rng(0).normal(0, 0.01, (2, 3, 12))
    levels = 0.5 + sign * np.array([[0.05], [0], [-0.01]]) + noise
    north, south = rows(levels[0] + sign * 0.03, "ACD", metric), rows(levels[1], "BCD", metric)

    def said(ours, theirs, overlap):
        notes = sr.rank(sr.merge({"north": ours, "south": theirs}, overlap=overlap)).remarks
        return [(x.kind, x.lab, *x.names) for x in notes if x.kind in ("lab_runs_high", "unlinked_labs")]

    unlinked = [("unlinked_labs", "", "north", "south")]
    assert said(north, south, "first") == [("lab_runs_high", "north", "A", "C", "D"), *unlinked]
    assert said(north, south, "last") == [("lab_runs_high", "north", "A"), *unlinked]
    assert said(north.filter(method="A"), south, "error") == unlinked
    assert said(rows(levels[0], "ACD", metric), south, "first") == unlinked
    assert said(north, south, "mean") == []
    assert said(north, rows(levels[1], "ACD", metric), "first") == []
    assert said(north, rows(levels[1], "BCD", metric, first=12), "error") == []


@pytest.mark.parametrize("overlap", ["first", "last"])
def test_a_lab_that_runs_high_makes_no_winner_where_one_value_is_kept(overlap):
    equal = np.array([[0.5], [0.4], [0.3]]) + np.random.default_rng(0).normal(0, 0.01, (2, 3, 12))
    labs = {"north": rows(equal[0] + 0.03, "ACD", "accuracy"), "south": rows(equal[1], "BCD", "accuracy")}
    found = sr.mcda.bootstrap(sr.merge(labs, overlap=overlap))
    assert (found.winner, sorted(found.could_be_first)[:2]) == (None, ["A", "B"])


def timed(shared=True, quality=False):
    """True times of 40, 60, 90 and 120 s, and 75 s for E. The lab that ran A and B is three times as slow."""
    labs = {}
    for lab, methods, times in (("slow", "ABE", [120, 180, 225]), ("fast", "CDE", [90, 120, 75])):
        table = rows(np.outer(times, [0.5, 1, 2]), methods, "runtime")
        scores = table.with_columns(metric=pl.lit("accuracy"), value=0.5 + pl.col("value") / 1000)
        table = pl.concat([table, scores.with_columns(value=pl.when(method="E").then(0.5).otherwise("value"))])
        labs[lab] = table.filter(quality | (pl.col("metric") == "runtime"), shared | (pl.col("method") != "E"))
    return labs


@pytest.mark.parametrize("overlap", ["error", "mean", "first", "last", "table"])
def test_costs_are_compared_after_each_lab_s_factor_is_divided_out(overlap, tmp_path):
    merged = sr.read_scores(stacked(timed())) if overlap == "table" else sr.merge(timed(), overlap=overlap)
    sr.write_scores(merged, tmp_path / "scores.arrow")
    for scores in (merged, merged.to_table(), tmp_path / "scores.arrow"):
        run = sr.rank(scores)
        assert run.ranking["method"].to_list() == list("ABECD")
        assert run.leaderboard()["runtime"].to_list() == pytest.approx([40, 60, 75, 90, 120])
    assert sum("1 for fast and 3 for slow" in note for note in sr.rank(merged).notes) == 1
    assert "3 for slow" in sr.methods_text(sr.rank(merged)).paragraph


def test_a_merge_keeps_the_costs_as_they_were_measured():
    merged = sr.merge(timed(quality=True))
    table = merged.to_table().filter(method="E", dataset="d01", metric="runtime")
    assert column(table, "value", "lab") == {"fast": 75, "slow": 225}
    assert column(sr.rank(merged).leaderboard(), "runtime")["E"] == pytest.approx(75)


def test_a_factor_passes_through_a_lab_in_between_and_is_not_diluted_by_copies():
    labs = timed() | {"slower": rows([[240], [960]], "AF", "runtime", first=1)}
    labs["slower"] = pl.concat([labs["slower"], labs["fast"].filter(method="D")])
    board = sr.rank(sr.merge(labs), min_coverage=0).leaderboard()
    assert column(board, "runtime")["F"] == pytest.approx(160)


def test_costs_that_were_passed_on_do_not_link_two_machines():
    fast, slow = timed(shared=False, quality=True).values()
    assert sr.rank(sr.merge(fast, pl.concat([fast, slow]))).study.incomparable == ["runtime"]
    halves = (fast.filter(pl.col("dataset") != name) for name in ("d00", "d02"))
    assert sr.rank(sr.merge(*halves)).study.incomparable == []


def test_a_merge_by_the_last_release_opens_whole():
    folder, keys = Path(__file__).with_name("merged_by_0.2.0"), ["method", "dataset", "metric", "value"]
    rows = pl.read_csv(folder / "rows.csv", schema_overrides={"replicate": pl.String}).sort(keys)
    for benchmark in (sr.read_scores(folder / "scores.arrow"), sr.read_result(folder / "run.arrow").benchmark):
        assert benchmark.to_table(described=False).sort(keys).equals(rows)
    assert sr.verify(folder / "run.arrow").verdict == "reproduced"


def test_costs_of_labs_that_share_nothing_are_shown_with_the_lab_and_not_compared(tmp_path):
    merged = sr.merge(timed(shared=False, quality=True))
    for settings in ({}, {"recipe": "cards"}, {"weights": {"accuracy": 1, "runtime": 9}}):
        run = sr.rank(merged, **settings)
        assert run.metrics["metric"].to_list() == ["accuracy"]
        assert run.leaderboard().filter(method="A").select("runtime", "lab").row(0) == (pytest.approx(120), "slow")
    assert not sr.results_table(merged).entries.filter(column="runtime")["best"].any()
    audit = sr.audit(merged, method="A")
    assert audit.quality_and_cost is None
    assert set(audit.standing.effects["metric"]) == {"accuracy"}
    sr.write_report(audit, tmp_path / "report.html")
    with pytest.raises(sr.SteadyrankError, match="same_machine=True"):
        sr.rank(sr.merge(timed(shared=False)))


def test_on_the_same_machine_costs_are_compared_as_they_are(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for lab, table in timed(shared=False).items():
        table.write_csv(f"{lab}.csv")
    assert CliRunner().invoke(main, "merge slow.csv fast.csv --same-machine --out all.arrow").exit_code == 0
    for scores in ("all.arrow", sr.read_scores("all.arrow").to_table()):
        assert sr.rank(scores, recipe="cards").first == ["C"]
    with pytest.raises(sr.SteadyrankError, match="different values for 3 results"):
        sr.merge(timed(), same_machine=True)


@pytest.mark.parametrize(
    ("shift", "factor", "cause"),
    [(0, 1, "noise"), (np.arange(4)[:, None, None] % 2, 1, "beyond noise"), (0, 3, "factor")],
)
def test_compare_says_why_values_differ(shift, factor, cause, tmp_path):
    rng = np.random.default_rng(0)
    level = rng.uniform(5, 50, (4, 8, 1))
    for name, x in {"ours": level, "theirs": factor * (level + shift)}.items():
        rows(x + rng.normal(0, 0.2, (4, 8, 5)), metric="runtime").write_csv(tmp_path / f"{name}.csv")
    found = sr.compare(tmp_path / "ours.csv", tmp_path / "theirs.csv")
    assert found.causes.row(0) == ("runtime", 32, cause, pytest.approx(3, rel=0.01) if factor > 1 else None)
    assert found.names == ["ours", "theirs"]


def test_compare_calls_the_sides_by_their_names():
    found = sr.compare(rows([[1], [2]]), rows([[5], [3]], "AX"), names=["old", "new"], rename={"new": {"X": "B"}})
    assert "B in old, A in new" in found.finding
    assert found.causes["cause"].to_list() == ["unknown"]


@pytest.fixture
def forecasting(data):
    table = pl.read_csv(data / "forecasting_two_studies" / "scores.csv").filter(metric="MASE")
    parts = table.partition_by("lab", as_dict=True, include_key=False)
    studies = {lab: sr.read_scores(part, columns={"cluster": "cluster"}) for (lab,), part in parts.items()}
    return studies, json.loads((data.parent / "expected" / "evidence.json").read_text())


def test_two_published_studies_give_the_joint_ratings_and_differ_on_deepar(forecasting):
    studies, expected = forecasting
    run = sr.synthesize(studies)
    assert column(run.ranking, "score") == pytest.approx(expected["forecasting_two_studies, MASE, joint elo"], abs=1e-4)
    for found in map(sr.mcda.lab_agreement, (run, sr.merge(studies))):
        differences = column(found.contrasts.filter(lab="GIFT-Eval"), "difference")
        assert differences == pytest.approx(
            expected["forecasting_two_studies, MASE, difference in GIFT-Eval"], abs=1e-8
        )
        assert (found.conclusion.methods[0], found.first_survives) == ("deepar", True)
    links = next(note for note in run.remarks if note.kind == "links")
    assert set(links.names) == set(differences)


def test_studies_count_equally_whatever_their_metrics_and_sizes():
    # A wins 3 of 4 datasets in one study and none in the other: 3/8 in all, or odds of 3 to 5.
    ours = rows([[1, 1, 1, 9], [2, 2, 2, 2]], metric="rmse")
    for theirs in (rows([[0.1] * 20, [0.2] * 20], metric="accuracy"), {"B": 1, "A": 2}):
        scores = column(sr.synthesize({"ours": ours, "theirs": theirs}).ranking, "score")
        assert scores["A"] - scores["B"] == pytest.approx(400 * np.log10(3 / 5))


def test_each_study_is_ordered_by_its_own_recipe():
    scores = pl.concat([rows([[0.9], [0.8]], metric="accuracy"), rows([[0.1], [0.2]], metric="f1")])
    for weights, first in (({"accuracy": 9, "f1": 1}, "A"), ({"accuracy": 1, "f1": 9}, "B")):
        assert sr.synthesize(sr.rank(scores, weights=weights), {"A": 1, "B": 1}).first == [first]


def test_a_synthesis_names_its_links_and_the_pairs_that_never_meet():
    run = sr.synthesize({"x": {"A": 1, "L": 2, "B": 3}, "y": {"L": 1, "C": 2}, "z": {"C": 1, "L": 2}})
    notes = {note.kind: note.names for note in run.remarks}
    assert (notes["links"], notes["indirect"]) == (("L", "C"), ("C", "A", "B"))
    assert not run.ranking["provisional"].any()
    with pytest.raises(sr.SteadyrankError, match="groups"):
        sr.synthesize({"A": 1, "B": 2}, {"C": 1, "D": 2})


def test_a_synthesis_asks_about_names_that_are_nearly_the_same():
    studies = {"ours": {"scVI": 1, "B": 2}, "theirs": {"scvi": 2, "B": 1}}
    with pytest.raises(sr.SteadyrankError, match="scVI / scvi"):
        sr.synthesize(studies)
    assert sr.synthesize(studies, rename={"scvi": "scVI"}).benchmark.methods == ("B", "scVI")


def test_a_dataset_that_two_studies_have_is_one_cluster():
    run = sr.synthesize(rows([[1, 2], [2, 1]]), rows([[1, 2], [2, 1]], first=1))
    assert run.study.clusters.tolist() == [0, 1, 1, 2]


def test_a_synthesis_from_the_command_line_is_audited_and_verified(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noise = np.random.default_rng(0).normal(size=(2, 4, 12))
    rows(noise[0] + [[9], [1], [0], [0]], metric="fit").write_csv("ours.csv")
    sr.write_result(sr.rank(rows(noise[1] + [[9], [0], [1], [0]], "ABCZ", first=12)), "theirs.arrow")
    for line in ("synthesize ours.csv theirs.arrow --higher fit --out all.arrow", "verify all.arrow"):
        assert CliRunner().invoke(main, line, catch_exceptions=False).exit_code == 0
    audit = sr.audit(sr.read_result("all.arrow"), checks=["bootstrap", "lab_agreement"])
    assert (audit.bootstrap.winner, audit.lab_agreement.labs["lab"].to_list()) == ("A", ["ours", "theirs"])
    assert "from these studies" in audit.verdict()
