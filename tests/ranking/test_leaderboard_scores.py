"""Elo, relative, improvability, the interquartile mean and the significance ranking."""

import itertools

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from scipy import stats

import steadyrank as sr
from builders import HIGHER, LOWER, NONE, column, one_metric
from steadyrank import pipeline
from steadyrank.cli import main
from steadyrank.report.methods_text import methods_text

FIGURES = pytest.mark.parametrize("pooling", ["elo", "relative", "improvability", "iqm", "significance"])
POINTS = 400 / np.log(10)


def pooled(run):
    return column(run.matrix, "pooled")


def scores(run):
    return column(run.ranking, "score")


def errors(rows, **more):
    return one_metric(rows, "rmse", **more)


def with_runs(values, failed=None):
    """Methods A, B, C, ... from (methods, datasets, runs) errors."""
    failed = None if failed is None else failed[:, :, None]
    return sr.Benchmark.from_arrays(
        values[:, :, None], methods="ABCDEFGH"[: len(values)], metrics=["rmse"], failed=failed
    )


def random_runs(seed=0, methods=6, datasets=8, runs=12):
    rng = np.random.default_rng(seed)
    level = np.linspace(0, 0.6, methods)[:, None, None] + rng.normal(size=(1, datasets, 1))
    return np.exp(
        level + 0.3 * rng.normal(size=(methods, datasets, 1)) + 0.2 * rng.normal(size=(methods, datasets, runs))
    )


def rough():
    """With holes, a failure, a failed replicate, and a method F that is provisional."""
    values = random_runs()
    failed = np.zeros(values.shape, dtype=bool)
    failed[3, 2], failed[2, 5, 0] = True, True
    values[failed] = values[1, 0] = values[4, 6] = values[5, 2:] = NONE
    return with_runs(values, failed)


def described(benchmark, **columns):
    return benchmark.describe(datasets=pl.DataFrame({"dataset": benchmark.datasets, **columns}))


def test_three_wins_in_four_are_odds_of_three_in_elo_points():
    run = sr.rank(errors([[1, 1, 1, 2], [2, 2, 2, 1]]), pooling="elo")
    assert pooled(run) == pytest.approx({"A": 1000 + 200 * np.log10(3), "B": 1000 - 200 * np.log10(3)})
    assert pooled(sr.rank(run, baseline="B")) == pytest.approx({"A": 1000 + 400 * np.log10(3), "B": 1000})
    assert run.finding == "A has the highest Elo rating (1095), ahead of B (905)."


def test_elo_solves_the_likelihood_equations_with_holes_and_ties():
    rng = np.random.default_rng(1)
    values = np.where(rng.random((6, 20)) < 0.3, NONE, rng.integers(1, 6, (6, 20)))
    run = sr.rank(errors(values), pooling="elo")
    worths = np.exp(np.array(list(pooled(run).values())) / POINTS)
    meet = ~np.isnan(values[:, None] + values)
    wins = (values[:, None] < values) + (values[:, None] == values) / 2
    expected = meet.sum(axis=2) * worths[:, None] / (worths[:, None] + worths)
    assert wins.sum(axis=(1, 2)) == pytest.approx(expected.sum(axis=1))
    assert not run.matrix["fitted"].any()


@pytest.mark.parametrize("datasets", [1, 10])
def test_winning_everything_has_a_finite_elo_of_half_a_loss(datasets):
    found = pooled(sr.rank(errors([[1] * datasets, [2] * datasets]), pooling="elo", baseline="B"))
    assert found["A"] == pytest.approx(1000 + 400 * np.log10((datasets + 0.5) / 0.5))


def test_one_more_win_never_lowers_an_elo_rating():
    values = np.random.default_rng(0).uniform(1, 2, (8, 10))
    values[0] = 0.5
    unbeaten = pooled(sr.rank(errors(values), pooling="elo", baseline="B"))["A"]
    values[0, 0] = np.sort(values[1:, 0])[:2].mean()
    assert unbeaten > pooled(sr.rank(errors(values), pooling="elo", baseline="B"))["A"]


def test_elo_refuses_groups_that_never_meet():
    with pytest.raises(sr.SteadyrankError, match="2 groups that share no dataset"):
        sr.rank(errors([[1, NONE], [2, NONE], [NONE, 1], [NONE, 2]]), pooling="elo")


def test_relative_is_the_geometric_mean_of_clipped_ratios():
    benchmark = errors([[1, 1], [2, 8], [2000, 0]])
    run = sr.rank(benchmark, pooling="relative", baseline="B", clip=(0.1, 100))
    assert pooled(run) == pytest.approx({"A": 0.25, "B": 1, "C": 10**0.5})
    assert scores(run)["A"] == pytest.approx(-0.25)
    assert column(run.ranking, "skill_score")["A"] == pytest.approx(0.75)
    assert run.finding.endswith("Its skill score against B is 75.0%.")
    assert "skill score" in run.meaning


def test_a_ratio_of_scores_is_better_when_higher_and_is_no_skill_score():
    run = sr.rank(one_metric([[0.8, 0.9], [0.4, 0.2]]), pooling="relative", baseline="B")
    assert scores(run) == pytest.approx({"A": 3, "B": 1})
    assert "skill_score" not in run.ranking


def test_a_dataset_that_the_baseline_lacks_gives_no_ratio():
    run = sr.rank(errors([[1, 1, 50], [2, 8, NONE], [4, 4, 1]]), pooling="relative", baseline="B")
    assert pooled(run) == pytest.approx({"A": 0.25, "B": 1, "C": 1})
    assert "Left out where B has no value: dataset_3." in run.notes


def test_a_control_can_be_the_baseline_of_ratios_and_holes():
    marked = errors([[1, 1], [2, 8], [8, NONE]]).describe(methods=pl.DataFrame({"method": ["B"], "control": [True]}))
    run = sr.rank(marked, pooling="relative", baseline="B", missing="baseline")
    assert pooled(run) == pytest.approx({"A": 0.25, "C": 2})
    with pytest.raises(sr.SteadyrankError, match='controls="rank"'):
        sr.rank(run, pooling="elo")


def test_improvability_by_hand():
    run = sr.rank(errors([[1, 4, 0], [2, 3, 0], [4, 6, 5]]), pooling="improvability")
    assert pooled(run) == pytest.approx({"A": 0.25 / 3, "B": 0.5 / 3, "C": (0.75 + 0.5 + 1) / 3})
    assert run.first == ["A"]


def test_the_error_of_a_bounded_score_is_its_gap_to_the_bound():
    assert pooled(sr.rank(one_metric([[0.9], [0.6]]), pooling="improvability")) == pytest.approx({"A": 0, "B": 0.75})


@pytest.mark.parametrize(("datasets", "runs"), [(1, 7), (3, 5), (5, 2), (8, 12), (7, 1)])
def test_iqm_is_scipys_trimmed_mean(datasets, runs):
    values = random_runs(2, 4, datasets, runs)
    found = pooled(sr.rank(with_runs(values), pooling="iqm"))
    assert list(found.values()) == pytest.approx(stats.trim_mean(values.reshape(4, -1), 0.25, axis=1))


def test_iqm_between_two_reference_methods_is_not_clipped():
    values = random_runs(3, 4, 5, 3) * np.array([0.05, 0.3, 1, 5])[:, None, None]
    low, high = values[3].mean(axis=1, keepdims=True), values[1].mean(axis=1, keepdims=True)
    found = scores(sr.rank(with_runs(values), pooling="iqm", between=("D", "B")))
    expected = stats.trim_mean(((values - low) / (high - low)).reshape(4, -1), 0.25, axis=1)
    assert [found[name] for name in "ABCD"] == pytest.approx(expected)
    assert found["A"] > 1


def test_an_outlier_leaves_no_trace_in_the_iqm():
    values = random_runs(4, 2, 3, 12)
    expected = stats.trim_mean(np.where(values == values.max(), 1e6, values).reshape(2, -1), 0.25, axis=1)
    found = pooled(sr.rank(with_runs(np.where(values == values.max(), 1e40, values)), pooling="iqm"))
    assert list(found.values()) == pytest.approx(expected)


def test_more_replicates_give_a_dataset_no_more_say_in_the_iqm():
    values = np.array([[[1.0] * 6, [3, 3, *[NONE] * 4]]] * 2)
    assert pooled(sr.rank(with_runs(values), pooling="iqm"))["A"] == pytest.approx(2)


def significance_ranks(cases):
    """(methods, cases) errors, by scipy."""
    wins = np.zeros(len(cases))
    for a, b in itertools.permutations(range(len(cases)), 2):
        both = ~np.isnan(cases[a] + cases[b])
        if (cases[a, both] != cases[b, both]).any():
            test = stats.wilcoxon(cases[a, both], cases[b, both], alternative="less", method="approx", correction=True)
            wins[a] += test.pvalue <= 0.05
    return stats.rankdata(-wins, "min")


def test_the_significance_ranking_is_that_of_scipys_tests_with_ties_and_missing_cases():
    values = (8 * random_runs(5, 6, 4, 30)).round()
    values[1, :, :4] = NONE
    expected = np.mean([significance_ranks(values[:, d]) for d in range(4)], axis=0)
    assert list(pooled(sr.rank(with_runs(values), pooling="significance")).values()) == pytest.approx(expected)


@pytest.mark.parametrize("pooling", ["iqm", "significance"])
def test_counts_of_the_runs_equal_the_runs_taken_that_often(pooling):
    values, rng = (8 * random_runs(6, 5, 3, 14)).round(), np.random.default_rng(0)
    values[2, 1] = NONE
    taken = rng.integers(0, 14, (12, 3, 14))
    counts = (taken[..., None] == np.arange(14)).sum(axis=2).astype(float)
    run = sr.rank(with_runs(values), pooling=pooling, missing="available")
    found = pipeline.pool(run.study.prepared, run_counts=counts).values[..., 0]
    for draw, positions in zip(found, taken, strict=True):
        again = with_runs(np.take_along_axis(values, positions[None], axis=2))
        assert draw == pytest.approx(list(pooled(sr.rank(again, recipe=run.recipe)).values()))


@pytest.mark.parametrize("pooling", ["rank", "mean", "elo", "relative", "improvability", "iqm", "significance"])
def test_a_hole_takes_the_baselines_results(pooling):
    values = random_runs()
    holed, copied = values.copy(), values.copy()
    holed[1, :3], copied[1, :3] = NONE, values[4, :3]
    run = sr.rank(with_runs(holed), pooling=pooling, baseline="E", missing="baseline")
    assert scores(run) == pytest.approx(scores(sr.rank(with_runs(copied), pooling=pooling, baseline="E")))
    assert "3 of 48 results had no value, and E's was taken: B on 3 datasets." in run.notes
    assert not run.matrix["fitted"].any()


@FIGURES
def test_a_weight_of_two_is_the_dataset_twice(pooling):
    values = random_runs()
    weighted = described(with_runs(values), weight=[2, 1, 1, 1, 1, 1, 1, 1])
    twice = with_runs(np.concatenate([values[:, :1], values], axis=1))
    assert scores(sr.rank(weighted, pooling=pooling, baseline="C")) == pytest.approx(
        scores(sr.rank(twice, pooling=pooling, baseline="C"))
    )


@FIGURES
def test_groups_of_datasets_count_equally(pooling):
    grouped, weighted = described(rough(), group=list("aabbbbbb")), described(rough(), weight=[3, 3] + [1] * 6)
    assert scores(sr.rank(grouped, pooling=pooling, baseline="C")) == pytest.approx(
        scores(sr.rank(weighted, pooling=pooling, baseline="C"))
    )


@FIGURES
def test_failing_is_worse_than_finishing_well(pooling):
    values = random_runs()
    failed = np.zeros(values.shape, dtype=bool)
    failed[0, :4] = True
    before, after = (
        scores(sr.rank(with_runs(x, marks), pooling=pooling, baseline="C"))["A"]
        for x, marks in ((values, None), (np.where(failed, NONE, values), failed))
    )
    assert after < before


@FIGURES
def test_a_provisional_method_has_a_score_and_changes_no_other(pooling):
    run = sr.rank(rough(), pooling=pooling, baseline="C")
    assert run.ranking.filter("provisional")["method"].to_list() == ["F"]
    found = scores(run)
    assert np.isfinite(found.pop("F"))
    assert found == pytest.approx(scores(sr.rank(rough().drop(methods="F"), recipe=run.recipe)), rel=0.02)


@FIGURES
def test_a_placed_copy_of_a_method_gets_its_score_and_moves_no_other(pooling):
    values = random_runs()
    both = with_runs(np.concatenate([values, values[1:2]]))
    earlier = sr.rank(both.drop(methods="G"), pooling=pooling, baseline="C")
    found = scores(sr.place(both.select(methods="G"), on=earlier))
    assert found.pop("G") == pytest.approx(found["B"])
    assert found == pytest.approx(scores(earlier))


@FIGURES
@pytest.mark.parametrize("missing", ["adjust", "available", "worst", "baseline"])
@pytest.mark.parametrize("axis", ["dataset", "method"])
def test_an_omission_equals_rank_on_the_rest(pooling, missing, axis):
    values = random_runs()
    values[1, 0] = values[4, 6] = NONE
    run = sr.rank(with_runs(values), pooling=pooling, baseline="C", missing=missing)
    report = getattr(sr.mcda, f"leave_one_{axis}_out")(run)
    for (name,), rows in report.ranks.filter(pl.col("left_out") != "C").group_by("left_out"):
        rest = sr.rank(run, drop={axis: name})
        assert column(rows.drop_nulls("rank"), "rank") == column(rest.ranking, "rank")


def test_without_its_baseline_elo_keeps_an_order_and_a_ratio_has_none():
    benchmark = errors([[1, 1, 1], [2, 2, 2], [3, 3, NONE], [4, 4, 4]])
    ranks = sr.mcda.leave_one_method_out(benchmark, pooling="elo", baseline="B").ranks.filter(left_out="B")
    assert column(ranks, "rank") == {"A": 1, "B": None, "C": 2, "D": 3}
    dropped = sr.mcda.leave_one_method_out(benchmark, pooling="relative", baseline="B").dropped
    assert dropped.rows() == [("B", "it needs a baseline method, and has none")]


@FIGURES
def test_strata_are_ranked_as_the_datasets_alone(pooling):
    benchmark = described(with_runs(random_runs()), kind=list("xxxxyyyy"))
    report = sr.rank(benchmark, pooling=pooling, baseline="C", by="kind")
    alone = sr.rank(benchmark.select(kind="y"), pooling=pooling, baseline="C")
    assert column(report.ranks.filter(stratum="y"), "rank") == column(alone.ranking, "rank")


@FIGURES
@pytest.mark.parametrize("over", ["datasets", "replicates"])
def test_the_bootstrap_brackets_the_score(pooling, over):
    benchmark = described(with_runs(random_runs(datasets=12)), cluster=list("aabbcdefghij"))
    run = sr.rank(benchmark, pooling=pooling, baseline="C")
    table = sr.mcda.bootstrap(run, draws=200, over=over).intervals.filter(pl.col("method") != "C")
    assert (table["score_low"] <= table["score"]).all() and (table["score"] <= table["score_high"]).all()
    assert (table["score_low"] < table["score_high"]).sum() >= 3


@FIGURES
def test_an_audit_is_written_verified_and_described(pooling, tmp_path):
    settings = {"baseline": "C", "clip": (0.1, 10), "between": ("E", "A")}
    audit = sr.audit(rough(), pooling=pooling, **settings)
    sr.write_result(audit, tmp_path / "audit.arrow")
    assert sr.read_result(tmp_path / "audit.arrow").recipe == audit.recipe
    assert sr.verify(tmp_path / "audit.arrow").ok
    said = {
        "elo": "with C at 1000",
        "relative": "with C as the baseline and each ratio held between 0.1 and 10",
        "improvability": "improvability",
        "iqm": "from 0 for E to 1 for A",
        "significance": "Wilcoxon",
    }
    assert said[pooling] in methods_text(audit).paragraph


@FIGURES
def test_a_figure_is_not_normalized_unless_a_rule_is_named(pooling):
    assert sr.rank(rough(), recipe="cards", pooling=pooling, baseline="C").recipe.normalization == "none"
    plain = sr.rank(rough(), pooling=pooling, baseline="C")
    ranked = sr.rank(plain, normalization="rank")
    assert (ranked.recipe.pooling, ranked.ranking["score"][0]) == (pooling, 1)
    assert ranked.ranking["rank"].equals(plain.ranking["rank"])


@pytest.mark.parametrize(
    ("values", "settings", "message"),
    [
        ([[1, 2], [2, 1]], {"pooling": "relative"}, "needs a baseline method.*baseline="),
        ([[1, 2], [2, 1]], {"missing": "baseline"}, "needs a baseline method.*baseline="),
        ([[1, 2], [2, 1]], {"baseline": "Z"}, "refers to Z, but the methods are A and B"),
        ([[1, 2], [2, 1]], {"baseline": 0.5}, "name of one method.*baselines="),
        ([[1, -2], [2, 1]], {"pooling": "relative", "baseline": "B"}, 'negative values of x.*pooling="rank"'),
        ([[1, -2], [2, 1]], {"pooling": "improvability"}, "errors of at least 0.*bounds="),
        ([[1, 2], [2, 1]], {"pooling": "significance"}, "paired cases.*case, item or fold"),
        ([[1, 2], [1, 2]], {"pooling": "iqm", "between": ("A", "B")}, "different values.*between="),
        ([[1, 2], [2, 1]], {"pooling": "iqm", "between": "A"}, "Name two methods"),
        ([[1, 2], [2, 1]], {"clip": (100, 0.01)}, "lowest and the highest ratio"),
        ([[1, 2], [2, 1]], {"scored": "y"}, "no metric y"),
    ],
)
def test_what_cannot_apply_says_why_and_what_to_pass(values, settings, message):
    with pytest.raises(sr.SteadyrankError, match=message):
        sr.rank(one_metric(values, "x", LOWER), **settings)


def test_a_mean_whose_fit_an_extreme_value_has_spoilt_is_refused():
    benchmark = errors([[1, 1, 1, 1], [2, 2, 2, 1e30], [NONE, 3, 3, 3]])
    with pytest.raises(sr.SteadyrankError, match=r'extreme value of rmse.*pooling="geometric"'):
        sr.rank(benchmark, pooling="mean")
    assert sr.rank(benchmark, pooling="median").ranking["rank"].to_list() == [1, 2, 3]


def test_a_spoilt_fit_is_refused_for_a_metric_without_bounds_too():
    values = np.array([[1, 1, 1, 1], [2, 2, 2, 1e30], [NONE, 3, 3, 3]])[..., None]
    with pytest.raises(sr.SteadyrankError, match="extreme value"):
        sr.rank(values, "lower_is_better", pooling="mean")


@pytest.mark.parametrize("normalization", ["min_max", "zscore"])
def test_one_huge_mean_does_not_tie_the_other_methods(normalization):
    benchmark = errors([[1, 1, 1, 1], [2, 2, 2, 2], [3, 3, 3, 3], [4, 4, 4, 1e30]])
    run = sr.rank(benchmark, pooling="mean", normalization=normalization)
    assert run.ranking["rank"].to_list() == [1, 2, 3, 4]


@FIGURES
def test_skipping_the_hard_cases_does_not_win(pooling):
    rows = [
        (method, "task", case, 1.0 + case + behind)
        for method, behind, cases in (("good", 0.0, 20), ("skips", 0.5, 14))
        for case in range(cases)
    ]
    table = pl.DataFrame(rows, ["method", "dataset", "item", "value"], orient="row").with_columns(metric=pl.lit("rmse"))
    assert sr.rank(sr.Benchmark.from_table(table), pooling=pooling, baseline="good").first == ["good"]


def test_three_seeds_are_too_few_for_a_significance_ranking():
    with pytest.raises(sr.SteadyrankError, match="at least five"):
        sr.rank(with_runs(random_runs(runs=3)), pooling="significance")


def test_the_last_digit_decides_a_comparison_only_under_exact_ties():
    benchmark = errors([[0.3, 1], [0.1 + 0.2, 1]])
    assert sr.rank(benchmark).first == ["A", "B"]
    assert sr.rank(benchmark, recipe={"exact_ties": True}).first == ["A"]


def test_only_the_scored_metrics_make_the_score():
    values = np.random.default_rng(0).random((4, 5, 2))
    run = sr.rank(values, HIGHER, scored="metric_2")
    assert scores(run) == scores(sr.rank(values[..., 1:], HIGHER))
    assert "metric_1" in run.leaderboard()


def test_a_recipe_for_a_metric_that_the_table_lacks_says_so():
    values = np.random.default_rng(0).random((4, 5, 2))
    for scored, n_notes in (("SQL", 1), ("metric_2", 0)):
        run = sr.rank(values, HIGHER, recipe=sr.Recipe(scored=(scored,)))
        assert [note.names for note in run.remarks].count((scored,)) == n_notes


def test_the_command_line_takes_the_baseline_and_the_clip(tmp_path):
    errors([[1, 1], [2, 8], [2000, NONE]]).to_table().write_csv(tmp_path / "scores.csv")
    flags = "--pooling relative --baseline B --clip 0.1 100 --missing baseline --between A B --scored rmse"
    shown = CliRunner().invoke(main, ["rank", str(tmp_path / "scores.csv"), *flags.split()]).output
    assert "A has the lowest ratio to the baseline (0.250)" in shown
    assert "-10.000" in shown


def with_a_crash_and_a_wild_method():
    """A's first run on each dataset failed. Z ran on one dataset, where it is far worse than any other."""
    values = 1 + 0.1 * np.arange(4.0)[:, None, None, None] + 0.01 * np.random.default_rng(0).random((4, 3, 1, 8))
    values[3, 0], values[3, 1:], values[0, :, :, 0] = 1000, np.nan, np.nan
    failed = np.zeros(values.shape, dtype=bool)
    failed[0, :, :, 0] = True
    return sr.Benchmark.from_arrays(values, methods=list("ABCZ"), metrics=["rmse"], failed=failed)


@pytest.mark.parametrize("pooling", ["rank", "iqm", "significance", "geometric"])
def test_a_provisional_or_placed_method_does_not_set_the_value_of_a_failed_run(pooling, tmp_path):
    both = with_a_crash_and_a_wild_method()
    earlier = sr.rank(both.drop(methods="Z"), pooling=pooling)
    for run in (sr.rank(both, pooling=pooling), sr.place(both.select(methods="Z"), on=earlier)):
        found = scores(run)
        del found["Z"]
        assert found == pytest.approx(scores(earlier), abs=1e-12)
        sr.write_result(run, tmp_path / "run.arrow")
        assert sr.verify(tmp_path / "run.arrow").ok


@pytest.mark.parametrize("pooling", ["mean", "median", "iqm"])
def test_another_methods_blown_up_error_does_not_put_a_method_with_holes_first(pooling):
    errors = np.array([[1.0] * 8, [1.2] * 5 + [np.nan] * 3, [1e9] + [1.4] * 7])
    with pytest.raises(sr.SteadyrankError, match="extreme value"):
        sr.rank(one_metric(errors, "rmse"), pooling=pooling, normalization="none", missing="adjust")
    assert sr.rank(one_metric(errors, "rmse")).first == ["A"]
