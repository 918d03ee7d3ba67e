"""Whatever changes a result travels in columns."""

import io

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import steadyrank as sr
from files_of_ours import awkward_benchmark, edited, load, save
from steadyrank.benchmark.own_table import read_own_table
from steadyrank.exchange.result_file import result_table
from steadyrank.files.schemas import read_schema
from steadyrank.files.scores_file import scores_table


def as_r_writes_it(table):
    words = table.with_columns(pl.col(pl.Boolean).cast(pl.String).str.to_uppercase())
    return io.BytesIO(words.with_row_index("").write_csv(null_value="NA", quote_style="non_numeric").encode())


ROUTES = {
    "polars": lambda table: table.sample(fraction=1, shuffle=True, seed=1).with_columns(twice=2 * pl.col("value")),
    "pandas": lambda table: table.to_pandas().assign(value=lambda rows: rows["value"]).query("metric != ''"),
    "csv": lambda table: io.BytesIO(table.write_csv().encode()),
    "r csv": as_r_writes_it,
}


def assert_same_ranking(read, benchmark):
    ours, theirs = sr.rank(read), sr.rank(benchmark)
    assert_frame_equal(ours.ranking, theirs.ranking, check_column_order=False)
    assert ours.study.clusters.tolist() == theirs.study.clusters.tolist()


@pytest.fixture(scope="module")
def benchmark():
    about = {"dataset": [f"d{d}" for d in range(1, 13)], "weight": [1.0, 2.5] * 6, "cluster": ["1.1", "1.10", None] * 4}
    return awkward_benchmark().describe(datasets=pl.DataFrame(about))


@pytest.mark.parametrize("route", ROUTES)
def test_the_ranking_and_the_cards_survive(benchmark, route):
    read = sr.read_scores(ROUTES[route](benchmark.to_table()))
    assert read.cards == benchmark.cards
    assert_same_ranking(read, benchmark)


@pytest.mark.parametrize("route", ROUTES)
def test_open_problems_controls_survive(data, route):
    benchmark = sr.read_scores(data / "openproblems_batch_integration/as_published")
    read = sr.read_scores(ROUTES[route](benchmark.to_table()))
    assert read.method_table["control"].to_list() == benchmark.method_table["control"].to_list()
    assert read.method_table["control"].count() > 0
    assert_same_ranking(read, benchmark)


@pytest.mark.parametrize("route", ROUTES)
def test_shens_six_clusters_survive(shen, route, tmp_path):
    sr.write_scores(shen, tmp_path / "shen.arrow")
    read = sr.read_scores(ROUTES[route](pl.read_ipc(tmp_path / "shen.arrow")))
    assert read.dataset_table["cluster"].n_unique() == 6


@pytest.mark.parametrize("route", ROUTES)
def test_the_recipe_of_a_result_and_the_mark_of_an_altered_one_survive(route, tmp_path):
    result = result_table(sr.rank(sr.example(), aggregation="topsis"))
    with sr.allow_altered():
        scores = sr.read_scores(edited(result, "run.ranking", lambda rows: rows.head(3)))
    sr.write_scores(scores, tmp_path / "scores.arrow")
    for source in (tmp_path / "scores.arrow", ROUTES[route](pl.read_ipc(tmp_path / "scores.arrow"))):
        run = sr.rank(source)
        assert run.recipe.aggregation == "topsis"
        assert "altered" in run.benchmark.notes[0]


def test_only_columns_that_say_something_are_written():
    table = sr.Benchmark.from_arrays([[1.0], [2.0]], "lower").to_table()
    assert table.columns == ["method", "dataset", "metric", "polarity", "value", "status"]


def test_the_schema_lists_the_cards_columns(benchmark):
    written = {name for name in benchmark.to_table().columns if name.startswith("metric.")}
    assert {"metric.cost", "metric.group"} <= written <= set(read_schema("scores")["described"]["metric"])


def test_a_renamed_cost_stays_a_cost():
    table = sr.example().to_table().with_columns(pl.col("metric").replace("runtime", "waiting"))
    assert sr.rank(table).study.beside == ("waiting",)


def test_a_card_that_was_emptied_stays_empty():
    benchmark = sr.Benchmark.from_arrays([[5.0], [7.0]], metrics=["accuracy"], cards=sr.Card("accuracy", "higher"))
    assert sr.read_scores(benchmark.to_table()).cards[0].bounds == (None, None)


@pytest.mark.parametrize("with_metadata", [False, True])
def test_an_edit_wins(benchmark, with_metadata, tmp_path):
    sr.write_scores(benchmark, tmp_path / "scores.arrow")
    stored = load(tmp_path / "scores.arrow")
    edits = {"method.control": pl.lit(None, pl.String), "dataset.cluster": "dataset.source", "metric.cost": False}
    table = pl.DataFrame(stored).with_columns(**edits).to_arrow(compat_level=pl.CompatLevel.oldest())
    table = table.replace_schema_metadata(stored.schema.metadata if with_metadata else None)
    study = sr.rank(save(table, tmp_path / "edited.arrow")).study
    assert ("guess" in study.methods, len(set(study.clusters)), study.cards[0].cost) == (True, 2, False)


def test_a_negated_metric_with_its_direction_turned_ranks_as_before():
    table, turned = sr.example().to_table(), pl.col("metric") == "accuracy"
    negated = table.with_columns(
        value=pl.when(turned).then(-pl.col("value")).otherwise("value"),
        polarity=pl.when(turned).then(pl.lit("lower_is_better")).otherwise("polarity"),
    )
    assert sr.rank(negated).ranking["method"].equals(sr.rank(table).ranking["method"])


def test_added_rows_need_only_their_measurements(benchmark):
    table = benchmark.to_table()
    new = table.filter(method="007").select("dataset", "metric", "replicate", "value", method=pl.lit("new"))
    read = sr.read_scores(pl.concat([table, new], how="diagonal"))
    assert read.cards == benchmark.cards
    assert_frame_equal(read.dataset_table, benchmark.dataset_table)


@pytest.mark.parametrize(("name", "value"), [("dataset.weight", 7.0), ("metric.lower", -1.0), ("method.family", "q")])
def test_rows_that_contradict_each_other_are_refused(benchmark, name, value):
    table = benchmark.to_table()
    table[0, name] = value
    with pytest.raises(sr.SteadyrankError, match=f"disagree on {name}"):
        sr.read_scores(table)


def test_rows_that_an_added_column_tells_apart_are_not_averaged(benchmark):
    with pytest.raises(sr.SteadyrankError, match="differ in year"):
        sr.read_scores(pl.concat(benchmark.to_table().with_columns(year=year) for year in (2025, 2026)))


@pytest.mark.parametrize(
    "more",
    [{}, {"dataset.size": 3}, {"polarity": "higher", "status": "ok"}, {"polarity": "higher_is_better", "seed": 1}],
)
def test_other_tables_are_not_taken_for_it(more):
    table = pl.DataFrame({"method": ["a", "b"], "dataset": "d", "metric": "ari", "value": [0.1, 0.2], **more})
    assert read_own_table(table) is None


@pytest.mark.parametrize("route", ["reader", "table", "scores file"])
def test_a_stray_column_stays_out_of_results_unless_used(route, tmp_path):
    rows = sr.example().to_table().select("method", "dataset", "metric", "value", seed="replicate", kind="dataset.task")
    scores = sr.read_scores(
        rows.with_columns(checkpoint="/home/me/" + pl.col("method"), path="/home/me/" + pl.col("dataset"))
    )
    if route == "scores file":  # As earlier releases wrote it.
        save(scores_table(scores), tmp_path / "scores.arrow")
    scores = {"reader": scores, "table": scores.to_table(), "scores file": tmp_path / "scores.arrow"}[route]
    sr.write_result(sr.audit(scores, by="kind"), tmp_path / "audit.arrow")
    assert b"/home/me" not in (tmp_path / "audit.arrow").read_bytes()
    assert sr.read_scores(tmp_path / "audit.arrow").dataset_table.columns == ["dataset", "kind"]
    assert sr.verify(tmp_path / "audit.arrow").verdict == "reproduced"


def test_a_stray_column_stays_out_of_a_scores_file_unless_named(tmp_path, recwarn):
    rows = sr.example().to_table().select("method", "dataset", "metric", "value", family="method.family")
    rows, path = rows.with_columns(data_dir="/home/me/" + pl.col("dataset")), tmp_path / "scores.arrow"
    for scores in (sr.read_scores(rows), sr.rank(rows)):
        with pytest.warns(UserWarning, match=r"data_dir\..*annotation"):
            sr.write_scores(scores, path)
        assert b"/home/me" not in path.read_bytes()
        assert sr.read_scores(path).method_table.columns == ["method", "family"]
    sr.write_scores(sr.read_scores(rows, columns={"annotation": "data_dir"}), path)
    assert sr.read_scores(path).dataset_table.columns == ["dataset", "data_dir"]
    assert not recwarn


@pytest.mark.parametrize("choice", [{"drop": {"method": "secret"}}, {"select": {"method": ["tuned", "open"]}}])
def test_a_method_that_is_left_out_leaves_no_name(choice, tmp_path):
    names = ["secret", "tuned", "open"]
    rows = pl.DataFrame({"method": names, "dataset": "d", "metric": "rmse", "value": [float("inf"), 1, 2], "lab": "x"})
    scores = sr.Benchmark.from_table(
        rows, methods=pl.DataFrame({"method": names, "variant_of": [None, "secret", None]})
    )
    assert "secret" in repr(scores)
    run = sr.rank(scores, **choice)
    sr.write_result(run, tmp_path / "run.arrow")
    assert "secret" not in repr(run) + repr(run.benchmark)
    assert b"secret" not in (tmp_path / "run.arrow").read_bytes()


@pytest.mark.parametrize(
    "choice", [{"drop": {"dataset": "secret"}}, {"select": {"dataset": ["rerun", "again", "open"]}}]
)
def test_a_dataset_that_is_left_out_leaves_no_name(choice, tmp_path):
    names = ["secret", "rerun", "again", "open"]
    rows = pl.DataFrame({"dataset": names * 2, "method": [*"aaaabbbb"], "value": [float("inf"), *range(1, 8)]})
    clusters = pl.DataFrame({"dataset": names, "cluster": ["secret", "secret", "secret", "again"]})
    scores = sr.Benchmark.from_table(rows.with_columns(metric=pl.lit("rmse"), lab=pl.lit("x")), datasets=clusters)
    assert "secret" in repr(scores)
    run = sr.rank(scores, **choice)
    sr.write_result(run, tmp_path / "run.arrow")
    assert "secret" not in repr(run) + repr(run.benchmark)
    assert b"secret" not in (tmp_path / "run.arrow").read_bytes()
    cluster = dict(run.benchmark.dataset_table.rows())
    assert cluster["rerun"] == cluster["again"] != cluster["open"]


def test_na_names_a_cluster_in_a_frame_and_is_empty_in_a_file(tmp_path):
    table = pl.DataFrame({"dataset": list("abcd"), "cluster": ["NA", "NA", "EU", "EU"]})
    table.write_csv(tmp_path / "datasets.csv")
    scores = sr.Benchmark.from_arrays([[[0.9]] * 4, [[0.8]] * 4], datasets=list("abcd"), metrics=["accuracy"])
    assert sr.read_scores(scores, datasets=table).dataset_table.equals(table)
    run = sr.rank(scores, datasets=tmp_path / "datasets.csv")
    assert "A dataset with no cluster (blank or NA) is its own: a and b." in run.notes


def test_a_group_named_na_is_not_emptied_quietly():
    scores = sr.example()
    scores = scores.describe(datasets=pl.DataFrame({"dataset": scores.datasets, "group": ["NA"] * 12 + ["EU"] * 4}))
    assert any("NA in dataset.group" in note for note in sr.rank(scores.to_table()).notes)


@pytest.mark.parametrize(("role", "other"), [("method", "dataset"), ("dataset", "method")])
def test_the_labels_of_runs_that_are_left_out_leave_no_name(role, other, tmp_path):
    rows = [
        (x, y, f"{x}-{seed}", seed + len(x + y))
        for x in ("secret", "open", "known")
        for y in ("p", "qq")
        for seed in (1, 2)
    ]
    table = pl.DataFrame(rows, [role, other, "replicate", "value"], orient="row").with_columns(metric=pl.lit("rmse"))
    run = sr.rank(sr.Benchmark.from_table(table), drop={role: "secret"})
    sr.write_result(run, tmp_path / "run.arrow")
    assert b"secret" not in (tmp_path / "run.arrow").read_bytes()
    assert set(sr.read_scores(tmp_path / "run.arrow").to_table()["replicate"]) == {
        "open-1",
        "open-2",
        "known-1",
        "known-2",
    }
