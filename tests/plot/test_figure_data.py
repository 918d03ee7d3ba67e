"""What the figures plot, against values worked out by hand or by scipy."""

import numpy as np
import plotnine as p9
import polars as pl
import pytest
from scipy.stats import kendalltau

import steadyrank as sr
from builders import LOWER, NONE, column, lettered, one_metric, random_benchmark
from steadyrank.pipeline.aggregation import AGGREGATIONS
from steadyrank.plot.lettering import shortened
from steadyrank.plot.theme import BLUE


def caption(plot):
    return " ".join(plot.labels.caption.split())


def scale(plot, aesthetic):
    return plot.scales.get_scales(aesthetic)


def clique_bars(plot):
    lines = [layer.geom for layer in plot.layers if isinstance(layer.geom, p9.geom_segment)]
    return np.array([row for x in lines if x.aes_params["color"] == BLUE for row in x.data["x", "xend"].rows()])


def test_concordance_plots_tau_b_and_keeps_a_group_together():
    rows = np.array([[4, 1, 4, 1], [3, 2, 3, 2], [2, 3, 1, 3], [1, 4, 2, 3]]) / 10
    data = sr.plot.dataset_concordance(one_metric(rows)).data
    for a, b, tau in data.select("a", "b", "tau").iter_rows():
        assert tau == pytest.approx(kendalltau(rows[:, int(a[-1]) - 1], rows[:, int(b[-1]) - 1]).statistic)
    place = column(data, "y", "a")
    assert abs(place["dataset_1"] - place["dataset_3"]) == abs(place["dataset_2"] - place["dataset_4"]) == 1


def test_of_many_datasets_some_are_shown_and_the_caption_says_so():
    report = sr.mcda.dataset_concordance(np.random.default_rng(0).random((6, 300, 1)), "higher")
    plot = sr.plot.dataset_concordance(report)
    assert len(plot.data) == 50 * 50
    assert "50 of 300 datasets" in caption(plot)
    both = plot.data.join(report.pairs, ["a", "b"])
    assert len(both) == 50 * 49 / 2
    assert both["tau"].to_list() == pytest.approx(both["tau_right"].to_list())
    assert "of 300" in caption(sr.plot.dataset_struggle(report))


def test_in_the_struggle_plot_failed_absent_and_bad_look_different():
    rows = [[0.9, 0.9, 0.1], [0.8, NONE, 0.8], [0.7, 0.7, NONE], [0.6, 0.6, 0.6]]
    data = sr.plot.dataset_struggle(one_metric(rows, failed=[[0] * 3, [0, 1, 0], [0] * 3, [0] * 3])).data
    cell = {(row["method"], row["dataset"][-1]): row for row in data.to_dicts()}
    assert (cell["B", "2"]["mark"], cell["B", "2"]["shown"]) == ("failed", None)
    assert (cell["C", "3"]["mark"], cell["C", "3"]["shown"]) == ("not run", None)
    assert cell["A", "3"]["mark"] is None
    assert cell["A", "3"]["shown"] > 0


@pytest.mark.parametrize("name", ["dataset_struggle", "dataset_concordance", "leave_one_metric_out"])
def test_diverging_scales_are_centred_on_zero(name):
    low, high = scale(getattr(sr.plot, name)(sr.example()), "fill").limits
    assert low == -high


@pytest.mark.parametrize("name", ["funky_heatmap", "bootstrap", "smaa", "leave_one_dataset_out", "aggregation_effect"])
@pytest.mark.usefixtures("under_cards")
def test_the_first_method_is_at_the_top(name):
    run = sr.rank(sr.example())
    y = scale(getattr(sr.plot, name)(run), "y")
    assert isinstance(y, p9.scale_y_reverse)
    assert y.labels == run.ranking["method"].to_list()


@pytest.mark.usefixtures("under_cards")
def test_the_funky_heatmap_draws_no_disc_for_what_was_not_measured():
    values = np.full((4, 2, 2), 0.5) + np.arange(4)[:, None, None] / 10
    values[0, :, 1] = values[1, 0, 0] = values[2, :, 0] = values[3, 1, 1] = NONE
    failed = np.zeros(values.shape, bool)
    failed[2, :, 0] = failed[3, 1, 1] = True
    bench = lettered(values, ["accuracy", "f1"], failed=failed)
    data = sr.plot.funky_heatmap(bench).data
    marked = {
        (m, k): (mark, area is None) for m, k, mark, area in data.select("method", "metric", "mark", "area").rows()
    }
    assert {cell: found for cell, found in marked.items() if found != (None, False)} == {
        ("A", "f1"): ("fitted", True),
        ("B", "accuracy"): ("partly fitted", False),
        ("C", "accuracy"): ("failed", True),
        ("D", "f1"): ("partly failed", False),
    }
    assert "fitted" not in sr.plot.funky_heatmap(bench, missing="worst").data["mark"]


def texts(plot):
    tables = [layer.geom.data for layer in plot.layers if isinstance(layer.geom, p9.geom_text)]
    return [text for table in tables if table is not None and "text" in table for text in table["text"]]


def test_the_funky_heatmap_writes_out_the_ranks_under_other_rules_and_draws_no_interval():
    run = sr.rank(sr.example())
    plot = sr.plot.funky_heatmap(run)
    other = [dict(sr.rank(run, aggregation=rule).ranking["method", "rank"].rows()) for rule in AGGREGATIONS]
    moved = [
        sorted({ranks[method] for ranks in other} - {rank}) for method, rank in run.ranking["method", "rank"].rows()
    ]
    column = [", ".join(map(str, ranks)) or "same" for ranks in moved]
    assert len(set(column)) > 1
    assert "|".join(column) in "|".join(texts(plot))
    assert not any(isinstance(layer.geom, p9.geom_segment) for layer in plot.layers)
    more = sr.plot.funky_heatmap(run, show_normalization_consensus=True)
    assert "Rank under other\nnormalizations" in set(texts(more)) - set(texts(plot))


@pytest.mark.parametrize(("settings", "name"), [({}, "Win rate"), ({"recipe": "cards"}, "Rescaled score")])
def test_a_score_is_called_what_it_is(settings, name):
    assert name in texts(sr.plot.funky_heatmap(sr.example(), **settings))
    assert sr.plot.quality_and_cost(sr.example(), **settings).labels.y.startswith(name)


def test_the_funky_heatmap_ranks_groups_that_never_meet_each_by_itself():
    values = np.full((4, 4, 1), NONE)
    values[:2, :2, 0], values[2:, 2:, 0] = [[1], [2]], [[4], [3]]
    bench = lettered(values, ["points"], polarity="higher")
    for given in (bench, sr.audit(bench)):
        plot = sr.plot.funky_heatmap(given)
        assert scale(plot, "y").labels == ["B", "A", "C", "D"]
        assert "1|2|1|2" in "|".join(texts(plot))
        assert "never meet" in caption(plot)


def test_a_provisional_method_is_ranked_in_no_figure():
    table = sr.example().to_table()
    audit = sr.audit(table.filter((pl.col("method") != "mlp") | pl.col("dataset").is_in(["iris", "wine"])), by="source")
    assert list(audit.study.provisional) == ["mlp"]
    for name in (name for report in audit.reports.values() for name in report.about.figures):
        data = getattr(sr.plot, name)(audit).data
        assert ("method" in data and "mlp" in data["method"]) == (name == "funky_heatmap"), name
    ranks = texts(sr.plot.funky_heatmap(audit))[:10]
    assert ranks == [*map(str, range(1, 10)), "provisional"]


def test_a_rival_that_is_never_first_has_no_place_on_the_axis_of_the_tipping_point():
    bench = lettered(np.array([[[0.9, 0.5]], [[0.4, 0.6]], [[0.3, 0.2]]]), ["accuracy", "f1"])
    plot = sr.plot.tipping_point(bench, recipe="cards", weights=[3, 1])
    assert plot.data["method"].to_list() == ["A", "B"]
    assert "Never first, whatever the weights: C." in caption(plot)
    marked = sr.plot.tipping_point(bench, recipe="cards", weights=[3, 1], highlight="C")
    (points,) = [layer.geom.data for layer in marked.layers if isinstance(layer.geom, p9.geom_point)]
    assert (marked.data["method"].to_list(), points["method"].to_list()) == (["A", "B", "C"], ["B"])


def test_the_specification_curve_gives_the_median_change_among_the_combinations_with_a_choice():
    report = sr.mcda.specification_curve(sr.example())
    with_vikor = report.specifications.filter(aggregation="vikor")["specification"].to_list()
    ranks = [rank for number, method, rank, _ in report.ranks.rows() if method == "logistic" and number in with_vikor]
    reported = sr.rank(sr.example()).ranking.filter(method="logistic")["rank"].item()
    cell = sr.plot.specification_curve(report).data.filter(method="logistic", choice="aggregation", level="vikor")
    assert cell["shift"].item() == np.median(ranks) - reported != 0


def test_the_cost_figure_writes_names_at_their_points_with_no_line():
    plot = sr.plot.quality_and_cost(sr.example())
    (names,) = [layer.geom.data for layer in plot.layers if isinstance(layer.geom, p9.geom_text)]
    assert sorted(names["name"].str.strip_chars()) == sorted(sr.example().methods)
    assert not any(isinstance(layer.geom, p9.geom_segment) for layer in plot.layers)
    assert plot.labels.x.startswith("runtime")


def test_of_many_datasets_the_struggle_plot_keeps_each_methods_worst():
    values = np.full((10, 84, 1), NONE)
    values[:8, :80] = np.random.default_rng(0).random((8, 80, 1))
    values[8:, 80:, 0] = [[2, 2, 1, 2], [1, 1, 2, 1]]
    bench = lettered(values, ["points"], polarity="higher")
    data = sr.plot.dataset_struggle(bench).data
    assert data["dataset"].n_unique() == 50
    assert data.filter(method="I", rank=2)["dataset"].to_list() == [bench.datasets[82]]


def test_a_folder_that_all_datasets_share_is_named_once():
    datasets = ["census/lung", "census/liver", "census/skin"]
    bench = sr.Benchmark.from_arrays(np.random.default_rng(0).random((3, 3, 1)), "higher", datasets=datasets)
    plot = sr.plot.dataset_struggle(bench)
    assert sorted(scale(plot, "x").labels) == ["liver", "lung", "skin"]
    assert set(plot.data["dataset"]) == set(datasets)
    assert "“census/” is left out" in caption(plot)


@pytest.mark.usefixtures("under_cards")
def test_a_bump_chart_starts_from_the_recipes_own_choice_and_parts_ties():
    data = sr.plot.aggregation_effect([[1, 0, 5], [0, 1, 5], [0.4, 0.4, 5]], "higher", aggregation="topsis").data
    first = data.filter(x=1)
    assert set(first["choice"]) == {"topsis"}
    assert first["rank"].to_list() == [1, 1, 3]
    assert not data.select("x", "y").is_duplicated().any()


@pytest.mark.usefixtures("under_cards")
def test_an_undefined_tau_is_not_drawn_as_zero():
    data = sr.plot.aggregation_agreement([[1, 0, 5], [0, 1, 5], [0.4, 0.4, 5]], "higher").data
    assert data.filter(a="vikor")["tau"].is_null().all()
    assert data.filter(a="saw", b="topsis")["tau"].item() == 1


def test_the_critical_difference_follows_alpha():
    """Mean ranks are 1.29, 2.43, 2.79 and 3.5; the first gap lies between the two critical differences."""
    orders = (
        [[1, 2, 3, 4]] * 6 + [[1, 3, 2, 4]] + [[1, 4, 2, 3]] * 3 + [[2, 1, 4, 3]] * 2 + [[2, 1, 3, 4], [2, 4, 3, 1]]
    )
    audit = sr.audit(one_metric(np.array(orders).T, "place", LOWER), checks="critical_difference")
    mean = np.mean(orders, axis=0)
    assert 1.1181 < mean[1] - mean[0] < 1.2536
    usual, lenient = sr.plot.critical_difference(audit), sr.plot.critical_difference(audit, alpha=0.1)
    assert "alpha 0.05 (Nemenyi's test, critical difference 1.25)" in caption(usual)
    assert "alpha 0.1 (Nemenyi's test, critical difference 1.12)" in caption(lenient)
    assert clique_bars(usual) == pytest.approx(np.array([mean[[0, 1]], mean[[1, 3]]]), abs=0.01)
    assert clique_bars(lenient) == pytest.approx(np.array([mean[[1, 3]]]), abs=0.01)


def test_a_choice_is_the_reports_unless_the_figure_is_given_another():
    report = sr.mcda.critical_difference(sr.example(), posthoc="wilcoxon")
    assert "Wilcoxon" in caption(sr.plot.critical_difference(report, alpha=0.1))
    assert "Nemenyi" in caption(sr.plot.critical_difference(report, posthoc="nemenyi"))
    grouped = sr.example().describe(cards={"accuracy": {"group": "Quality"}, "runtime": {"group": "Cost"}})
    assert "of the groups" in sr.plot.smaa(grouped, over="groups", draws=100).labels.subtitle


def test_no_clique_no_bar():
    plot = sr.plot.critical_difference(one_metric([[0.9] * 40, [0.8] * 40, [0.7] * 40]))
    assert not len(clique_bars(plot))
    assert "Every pair of methods differs" in caption(plot)


@pytest.mark.parametrize("name", ["dataset_struggle", "critical_difference", "skillings_mack", "bradley_terry_tree"])
def test_negating_a_metric_and_flipping_its_polarity_changes_no_figure(name):
    values = np.random.default_rng(0).random((4, 8, 1))
    draw = getattr(sr.plot, name)
    assert draw(values, "higher").data.equals(draw(-values, "lower").data)


@pytest.mark.parametrize("methods", [6, 40])
def test_a_methods_acceptabilities_sum_to_one(methods):
    report = sr.mcda.smaa(random_benchmark(0, methods), draws=200)
    data = sr.plot.smaa(report).data
    assert data.group_by("method").agg(pl.col("share").sum())["share"].to_list() == pytest.approx([1] * methods)
    for method, low, high, share in data.select("method", "rank", "last_rank", "share").rows():
        own = report.acceptability.filter(pl.col("rank").is_between(low, high), method=method)
        assert share == pytest.approx(own["share"].sum())


@pytest.mark.usefixtures("under_cards")
def test_variance_bars_are_stacked_to_one():
    plot = sr.plot.variance_decomposition(random_benchmark(0))
    (bars,) = [layer.geom.data for layer in plot.layers if isinstance(layer.geom, p9.geom_rect)]
    assert bars.group_by("y").agg(pl.col("end").max())["end"].to_list() == pytest.approx([1] * 8)


def test_a_report_too_large_to_hold_every_rank_is_drawn_as_spans():
    report = sr.mcda.leave_one_method_out(np.random.default_rng(0).random((1500, 2)), "higher")
    assert "ranks" in report.on_demand
    plot = sr.plot.leave_one_method_out(report)
    assert {"min_rank", "max_rank"} <= set(plot.data.columns)
    assert plot.draw().axes


def test_a_method_far_down_that_wins_without_one_metric_is_shown():
    values = 0.5 + 0.1 * np.random.default_rng(0).random((80, 2))
    values[-1] = 0.61, 0.0
    plot = sr.plot.leave_one_metric_out(values, "higher")
    assert scale(plot, "y").labels[-1] == "method_80"
    assert "from further down" in caption(plot)


def test_a_comparison_ranks_the_shared_methods():
    a = sr.rank(one_metric([[0.9], [0.8], [0.7]]))
    plot = sr.plot.compare(sr.compare(a, {"C": 1, "new": 2, "A": 3, "B": 4}))
    assert column(plot.data.filter(result="b"), "rank") == {"C": 1, "A": 2, "B": 3}
    assert "leave out 1 method" in caption(plot)
    with pytest.raises(sr.SteadyrankError, match="two results"):
        sr.plot.compare(a)


def test_a_run_an_audit_a_report_a_file_and_scores_give_one_figure(tmp_path):
    bench = random_benchmark(0)
    audit = sr.audit(bench, checks=["dataset_concordance"], pooling="rank", aggregation="topsis")
    sr.write_result(audit, tmp_path / "result.arrow")
    wanted = sr.plot.dataset_struggle(bench, pooling="rank", aggregation="topsis").data
    for source in (audit, audit.run, audit.dataset_concordance, tmp_path / "result.arrow"):
        assert sr.plot.dataset_struggle(source).data.equals(wanted)
    assert not sr.plot.dataset_struggle(bench).data.equals(wanted)


@pytest.mark.usefixtures("under_cards")
def test_a_stored_report_keeps_its_options(tmp_path):
    sr.write_result(sr.mcda.bootstrap(sr.example(), draws=120, level=0.8), tmp_path / "result.arrow")
    assert "120 draws" in sr.plot.bootstrap(tmp_path / "result.arrow").labels.subtitle
    assert "120 draws" in sr.plot.bootstrap(tmp_path / "result.arrow", level=0.9).labels.subtitle


@pytest.mark.parametrize(
    ("options", "message"),
    [({"highlight": ["knn", "kNN"]}, "names kNN"), ({"top": 0}, "top= takes"), ({"top": 999}, "150")],
)
def test_a_wrong_option_is_refused(options, message):
    with pytest.raises(sr.SteadyrankError, match=message):
        sr.plot.funky_heatmap(sr.example(), **options)


@pytest.mark.parametrize(
    "names",
    [
        [f"{'x' * 50}{middle}{'y' * 50}" for middle in ("a", "b", "c")],
        [f"{'x' * 30}{first}{'y' * 60}{second}{'z' * 30}" for first in "ab" for second in "cd"],
        ["a\nb", "a\tb", "a b"],
    ],
)
def test_shortened_names_stay_distinct(names):
    short = shortened(names)
    assert len(set(short)) == len(names)
    assert all(len(name) <= 48 and "\n" not in name for name in short)
