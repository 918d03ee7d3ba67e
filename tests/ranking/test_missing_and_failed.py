"""The cap, the automatic pooling, and what missing and failed runs and items do to a ranking."""

import numpy as np
import polars as pl
import pytest

import steadyrank as sr
from builders import HIGHER, NONE, column, lettered, on_items, one_metric


def scores(*given, **settings):
    return column(sr.rank(*given, **settings).ranking, "score")


def with_runs(values, metric="accuracy", polarity=None, failed=None):
    """From (methods, datasets, runs)."""
    failed = None if failed is None else np.array(failed)[:, :, None]
    return lettered(np.array(values, dtype=float)[:, :, None], [metric], polarity, failed=failed)


def notes(run, *kinds):
    return " ".join(note.text for note in run.remarks if note.kind in kinds)


@pytest.mark.parametrize("pooling", ["mean", "median"])
@pytest.mark.parametrize(("metric", "sign"), [("accuracy", 1), ("error_rate", -1)])
def test_a_hole_is_no_better_than_the_median_methods_result(pooling, metric, sign):
    values = 0.5 + sign * np.array([[0.4, NONE], [0.3, 0.2], [0.2, 0.1], [0.1, 0.0], [0.0, -0.1]])
    found = scores(one_metric(values, metric), pooling=pooling, normalization="none")
    assert sign * found["A"] == pytest.approx((values[0, 0] + values[2, 1]) / 2)


def test_a_method_below_the_median_and_a_result_that_few_have_are_not_capped():
    weak = one_metric([[0.9, 0.8], [0.8, 0.7], [0.5, NONE]])
    rare = one_metric([[0.9, NONE], [0.8, 0.7], [0.7, 0.6], [0.5, NONE]])
    for bench in (weak, rare):
        assert scores(bench) == scores(bench, missing="adjust")


def test_a_whole_missing_metric_is_capped_and_the_opening_names_who_loses_by_it():
    bench = lettered([[0.9, NONE], [0.8, 0.9], [0.7, 0.8], [0.6, 0.7], [0.5, 0.6]], ["accuracy", "f1"])
    run = sr.rank(bench)
    # The median method is C, with shares of 1/2 and 2/3; and on f1 the four others win 1/16 more than their mean.
    assert column(run.ranking, "score")["A"] == pytest.approx((1 + 7 / 12 + 1 / 16) / 2)
    assert (run.first, run.first_uncapped, sr.rank(bench, missing="adjust").first) == (["B"], ["A"], ["A"])
    assert "A would be first" in run.finding
    assert "A would be first" in sr.audit(run, checks=[]).findings[0]


def test_methods_that_report_more_metrics_do_not_hide_a_better_one():
    rng = np.random.default_rng(0)
    values = 0.5 + 0.01 * rng.random((7, 8, 3)) + np.linspace(0.06, 0, 7)[:, None, None]
    values[:3] = NONE
    values[:3, :, 0] = np.array([0.9, 0.85, 0.8])[:, None]
    audit = sr.audit(lettered(values, ["accuracy", "f1", "recall"]), checks=["bootstrap"])
    assert audit.bootstrap.winner is None
    assert audit.run.first_uncapped[0] == "A"
    assert "A, B and C would" in audit.findings[0]


@pytest.mark.parametrize("kept", [on_items, with_runs])
@pytest.mark.parametrize(
    ("missing", "fill"), [("capped", 0.6), ("adjust", 0.9), ("available", 0.9), ("worst", 0), ("baseline", 0.5)]
)
def test_the_rule_for_missing_values_reaches_items_and_runs(kept, missing, fill):
    values = np.array([[0.9, NONE, 0.9, 0.9], [0.6] * 4, [0.5] * 4])[:, None]
    run = sr.rank(kept(values), missing=missing, baseline="C")
    assert column(run.ranking, "score")["A"] == pytest.approx((3 * 0.9 + fill) / 4)
    assert column(run.ranking, "coverage") == {"A": 0.75, "B": 1, "C": 1}
    assert ": A " in notes(run, "missing")
    with pytest.raises(sr.SteadyrankError, match="items or runs are missing in 1 result: A"):
        sr.rank(kept(values), missing="error")


def test_a_missing_item_takes_its_own_difficulty():
    values = np.array([[0.9, 0.9, NONE], [0.7, 0.7, 0.3], [0.6, 0.6, 0.2]])[:, None]
    for missing, fill in {"capped": 0.3, "adjust": 0.5, "available": 0.9, "baseline": 0.2}.items():
        assert scores(on_items(values), missing=missing, baseline="C")["A"] == pytest.approx((1.8 + fill) / 3)


def test_items_can_have_a_rule_of_their_own():
    bench = on_items(np.array([[0.9, 0.9, NONE], [0.7, 0.7, 0.3], [0.6, 0.6, 0.2]])[:, None])
    assert scores(bench, missing="worst", items="adjust")["A"] == pytest.approx((1.8 + 0.5) / 3)
    assert scores(bench, missing="worst", items="mean")["A"] == pytest.approx(0.9)
    assert scores(bench, recipe="mean", missing="worst")["A"] == pytest.approx(0.6)


def test_an_item_that_few_have_is_not_capped():
    values = np.array([[0.9, NONE], [0.7, NONE], [0.6, 0.6]])[:, None]
    assert scores(on_items(values)) == pytest.approx({"A": 0.9, "B": 0.7, "C": 0.6})


@pytest.mark.parametrize("pooling", ["rank", "mean", "iqm", "elo"])
@pytest.mark.parametrize("metric", ["accuracy", "rmse", "ours"])
def test_missing_runs_counted_as_worst_equal_failed_runs(metric, pooling):
    rng = np.random.default_rng(3)
    values, gone = rng.random((4, 3, 6)), rng.random((4, 3, 6)) < 0.25
    values[gone] = NONE
    polarity = HIGHER if metric == "ours" else None
    found = scores(with_runs(values, metric, polarity), missing="worst", pooling=pooling)
    assert found == pytest.approx(scores(with_runs(values, metric, polarity, gone), pooling=pooling))


def test_a_method_with_most_of_its_runs_missing_has_no_rank():
    values = np.array([[[NONE, NONE, 1, NONE, NONE]] * 8, [[2] * 5] * 8])
    audit = sr.audit(with_runs(values, "rmse"))
    assert audit.run.ranking.select("method", "rank", "coverage").rows() == [
        ("B", 1, 1),
        ("A", None, pytest.approx(0.2)),
    ]
    answer = audit.answers.filter(name="missing")
    assert "A 32 of 40" in answer["answer"][0]
    assert "A (20% measured)" in answer["detail"][0]


def test_a_method_that_merely_has_fewer_runs_loses_nothing_and_the_answer_says_how_many():
    rows = [("A", d, 0, 0.9) for d in "xy"] + [("B", d, seed, 0.8) for d in "xy" for seed in range(5)]
    audit = sr.audit(pl.DataFrame(rows, ["method", "dataset", "seed", "accuracy"], orient="row"), checks=[])
    assert audit.run.ranking.select("method", "score", "coverage").rows() == [("A", 1, 1), ("B", 0, 1)]
    assert "1 for A; 5 for B" in audit.answers.filter(name="missing")["answer"][0]


def test_only_the_best_resamples_do_not_make_rocket_first(data):
    bench = sr.read_scores(data / "as_saved" / "tsml", columns={"method_metric": "<file>", "dataset": "folds:"})
    table = bench.select(methods=["HC2", "ROCKET"]).to_table()
    best = pl.col("value").rank("ordinal", descending=True).over("method", "dataset") <= 3
    audit = sr.audit(table.filter((pl.col("method") == "HC2") | best), checks=[])
    assert audit.run.first == ["HC2"]
    assert "ROCKET" in notes(audit.run, "missing")


@pytest.mark.parametrize("datasets", [1, 6])
def test_crashed_runs_cost_their_share(datasets):
    values = np.array([[[0.8] * 10] * datasets, [[0.81] * 5 + [NONE] * 5] * datasets])
    assert sr.rank(with_runs(values, "r2", failed=np.isnan(values))).first == ["A"]
    run = sr.rank(with_runs(values, "ours", HIGHER, np.isnan(values)))
    assert (run.recipe.pooling, column(run.ranking, "score")) == ("rank", {"A": 0.5, "B": 0.5})
    assert f"B {5 * datasets} of {10 * datasets}" in notes(run, "failed")


def test_a_result_that_partly_failed_wins_as_often_as_its_runs_would():
    rng = np.random.default_rng(1)
    level, failed = rng.integers(0, 4, (5, 7, 1)), rng.random((5, 7, 4)) < rng.choice([0, 0.4, 0.9], (5, 7, 1))
    failed[0] = False
    runs = np.where(failed, -1, level)
    shares = (np.sign(runs[:, None, :, :, None] - runs[None, :, :, None, :]) / 2 + 0.5).mean(axis=(2, 3, 4))
    found = scores(with_runs(np.where(failed, NONE, runs), "ours", HIGHER, failed))
    assert found == pytest.approx(dict(zip("ABCDE", (shares.sum(axis=1) - 0.5) / 4, strict=True)))


def test_failures_in_a_field_of_one_are_counted_and_reported():
    failed = np.array([[False] * 6 + [True] * 8, [False] * 14])
    audit = sr.audit(one_metric([[0.9] * 6 + [NONE] * 8, [0.8] * 6 + [NONE] * 8], failed=failed), checks=[])
    assert column(audit.run.ranking, "failed") == pytest.approx({"A": 8 / 14, "B": 0})
    assert column(audit.run.matrix, "n_failed") == {"A": 8, "B": 0}
    assert "A on 8 datasets" in audit.answers.filter(name="missing")["answer"][0]


def test_placed_win_rates_stay_within_0_and_1_and_a_twin_gets_its_originals():
    values = np.random.default_rng(0).uniform(0.2, 0.8, (5, 8))
    values[0] = [0.85, 0.85, 0.7, 0.75, 0.6, 0.9, NONE, NONE]
    new = np.array([[0.95] * 8, [0.05] * 8, values[0]])[..., None]
    new = sr.Benchmark.from_arrays(new, methods=["above", "below", "twin"], metrics=["accuracy"])
    run = sr.place(new, on=sr.rank(one_metric(values)))
    found = column(run.ranking, "score")
    assert (found["above"], found["below"], found["twin"]) == pytest.approx((1, 0, found["A"]))
    assert run.dataset_scores["score"].drop_nulls().is_between(0, 1).all()


RIGHT = np.array([[[1, 1, 1, 0], [1, 0, 0, 0]], [[1, 0, 0, 0], [1, 1, 0, 0]]], dtype=float)


@pytest.mark.parametrize(
    ("bench", "pooling"),
    [
        (one_metric([[3.0], [2.0]], "rmse"), "mean"),
        (one_metric([[0.9, 0.8], [0.7, 0.6]]), "rank"),
        (lettered([[0.9, 0.8], [0.7, 0.6]], ["accuracy", "f1"]), "rank"),
        (lettered([[0.9, 8], [0.7, 6]], ["accuracy", "runtime"]), "mean"),
        (on_items(RIGHT / 2), "mean"),
        (on_items(RIGHT, "mae"), "mean"),
        (on_items(RIGHT / 2, "mae"), "rank"),
        (with_runs(RIGHT), "rank"),
        (one_metric([[0.9], [NONE]], failed=[[False], [True]]), "mean"),
        (one_metric([[0.9], [NONE]], "ours", HIGHER, failed=[[False], [True]]), "rank"),
    ],
)
def test_the_mean_is_chosen_for_one_metric_on_one_dataset_or_on_bounded_items(bench, pooling):
    run = sr.rank(bench)
    assert (run.recipe.pooling, run.recipe.normalization, run.metrics["pooling"][0]) == (pooling, "none", pooling)


def test_what_is_derived_from_a_run_holds_its_pooling():
    datasets = pl.DataFrame({"dataset": ["dataset_1", "dataset_2"], "kind": ["x", "y"]})
    run = sr.rank(one_metric([[0.9, 0.8], [0.7, 0.6]]), datasets=datasets)
    assert sr.rank(run, by="kind").ranking["score"].to_list() == [1, 0, 1, 0]
    assert scores(run, select={"kind": "x"}) == {"A": 1, "B": 0}
    assert scores(run, select={"kind": "x"}, pooling="auto") == {"A": 0.9, "B": 0.7}


def test_a_chosen_mean_never_adds_up_metrics_in_their_own_units():
    run = sr.rank(lettered([[0.9, 8], [0.7, 6]], ["accuracy", "runtime"]))
    assert scores(run, costs="score") == {"A": 0.5, "B": 0.5}


def test_a_leader_that_ties_under_another_choice_shares_first_place():
    bench = one_metric([[0.9, 0.5, 0.5], [0.4, 0.5, 0.6], [0.1, 0.1, 0.1]])
    pooling = sr.mcda.pooling_agreement(bench, pooling="mean")
    omitted = sr.mcda.leave_one_dataset_out(one_metric([[0.9, 0.9, 0.5], [0.4, 0.5, 0.6], [0.1, 0.1, 0.1]]))
    for report in (pooling, omitted):
        assert (report.status, report.conclusion.methods) == ("doubt", ("B",))
        assert "A shares first place with B" in report.finding
        assert "changes" not in report.conclusion.headline


def test_hiding_the_worst_tasks_does_not_make_a_leader(data):
    table = sr.read_scores(data / "fev_bench").select(metrics="SQL").to_table(described=False)
    table = table.with_columns(place=pl.col("value").rank().over("dataset"))
    copy = table.filter(method="TimesFM-2.5").sort("place", "dataset").head(55).with_columns(method=pl.lit("copy"))
    run = sr.rank(pl.concat([table, copy]).drop("place"))
    assert (run.first, run.first_uncapped) == (["Chronos-2"], ["copy"])


@pytest.mark.parametrize(
    ("entry", "path", "reading"),
    [
        ("tabarena", "tabarena/results_per_split.csv", {}),
        (
            "swebench",
            "swebench/scores.csv",
            {"polarity": {"resolved": HIGHER}, "columns": {"item": "instance"}, "ignore": ["cost_usd", "repo"]},
        ),
    ],
)
def test_leaderboards_match_an_independent_implementation(entry, path, reading, data, expected):
    run = sr.rank(data / path, **reading)
    ranking = run.ranking
    # TabArena's reruns have one dataset, on which two of them are best.
    assert not run.first_uncapped
    found = {method: rank and score for method, rank, score in ranking["method", "rank", "score"].rows()}
    assert found == pytest.approx(expected["evidence"][f"{entry}, default"], abs=1e-8)


EARLIER = {"missing": "adjust", "pooling": "rank", "normalization": "none", "weighting": "equal", "aggregation": "saw"}
EARLIER |= {"controls": "exclude", "variants": "separate", "costs": "beside", "items": "adjust"}
"""The default recipe as release 0.2.0 wrote it."""


@pytest.mark.parametrize(
    ("metric", "polarity", "failed"), [("r2", None, True), ("x", HIGHER, True), ("r2", None, False)]
)
def test_a_recipe_of_an_earlier_release_averages_the_runs_that_there_are(metric, polarity, failed):
    values = np.array([[[0.8] * 10] * 2, [[NONE] * 8 + [0.81] * 2] * 2])
    bench = with_runs(values, metric, polarity, np.isnan(values) & failed)
    assert scores(bench, recipe=EARLIER) == {"A": 0, "B": 1}
    assert sr.rank(bench).first == ["A"]


def test_a_rule_that_is_named_beside_an_earlier_recipe_reaches_the_items():
    bench = on_items(np.array([[0.9, 0.9, NONE], [0.7, 0.7, 0.7]])[:, None])
    assert sr.rank(bench, recipe=EARLIER | {"missing": "worst"}).first == ["A"]
    assert sr.rank(bench, recipe=EARLIER, missing="worst").first == ["B"]


def test_a_method_placed_on_an_earlier_releases_result_wins_at_most_everything():
    earlier = sr.rank(one_metric([[0.6, 0.6], [0.5, 0.5]]), recipe=EARLIER)
    new = sr.Benchmark.from_arrays([[[0.9], [0.9]]], methods=["new"], metrics=["accuracy"])
    assert column(sr.place(new, on=earlier).ranking, "score") == {"new": 1, "A": 1, "B": 0}


def test_overtaken_lists_each_pair_that_holes_have_turned_round():
    rng = np.random.default_rng(0)
    values = (rng.random((40, 1)) + rng.normal(0, 0.1, (40, 400))).clip(0, 1).round(1)
    values[rng.random(values.shape) < 0.85] = np.nan
    run = sr.rank(values[..., None], "higher", min_coverage=0)
    ranks, of = dict(run.ranking["method", "rank"].rows()), dict(zip(run.benchmark.methods, values, strict=True))
    expected = [
        (above, below, np.count_nonzero(~np.isnan(of[above] - of[below])))
        for above in ranks
        for below in ranks
        if ranks[above] < ranks[below] and (of[below] > of[above]).any() and not (of[below] < of[above]).any()
    ]
    assert expected and run.overtaken.rows() == expected
