import json
import shutil
from pathlib import Path

import pytest

import steadyrank as sr
from builders import HIGHER, LOWER
from saved_tables import answered, cells, message, order
from steadyrank.benchmark import FAILED, MISSING
from steadyrank.readers import producers

TABARENA = """dataset,fold,method,metric_error,time_train_s,time_infer_s,metric,metric_error_val,imputed
bank,0,alder,0.01,90,2,roc_auc,0.30,False
bank,0,birch,0.20,1,1,roc_auc,0.02,False
wine,0,alder,4.0,80,2,rmse,9.0,False
wine,0,birch,3.0,2,1,rmse,1.0,True
"""
FEV = """model_name,dataset_path,horizon,eval_metric,task_name,test_error,training_time_s,inference_time_s,SQL,MASE
alder,hub/sets,24,SQL,wind,0.5,0.0,9.0,0.5,0.7
birch,hub/sets,24,SQL,wind,0.9,3.0,1.0,0.9,1.2
alder,hub/sets,7,SQL,sales,1.1,0.0,8.0,1.1,1.3
birch,hub/sets,7,SQL,sales,1.4,4.0,2.0,1.4,1.9
"""
MASE, CRPS = "eval_metrics/MASE[0.5]", "eval_metrics/mean_weighted_sum_quantile_loss"
GIFT_EVAL = f"""dataset,model,eval_metrics/MSE[mean],{MASE},eval_metrics/ND[0.5],{CRPS},domain,num_variates
wind/H/short,alder,90.5,0.7,0.4,0.1,Energy,1
wind/H/short,birch,10.5,0.9,0.3,0.2,Energy,1
shop/D/long,alder,80.5,1.1,0.6,0.3,Sales,7
shop/D/long,birch,20.5,1.5,0.5,0.5,Sales,7
"""
AMLB = """id,task,framework,fold,result,metric,mode,utc,duration,training_duration,seed,info,acc,auc,logloss,rmse
t/1,bank,alder,0,0.9,auc,local,2022-01-01,61,60.5,11,,0.70,0.9,0.6,
t/1,bank,birch,0,0.8,auc,local,2022-01-01,11,10.5,12,,0.75,0.8,0.5,
t/2,iris,alder,0,-0.2,neg_logloss,local,2022-01-01,62,60.1,13,,0.90,,0.2,
t/2,iris,birch,0,-0.4,neg_logloss,local,2022-01-01,12,10.1,14,,0.95,,0.4,
t/3,cars,alder,0,-3.5,neg_rmse,local,2022-01-01,63,60.2,15,,,,,3.5
t/3,cars,birch,0,,neg_rmse,local,2022-01-01,1,,16,Killed by the host,,,,
"""


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "results.csv").write_text(text)
        return tmp_path / "results.csv"

    return save


def test_tabarena_has_one_error_whatever_its_metric_column_says(saved):
    bench = sr.read_scores(saved(TABARENA))
    assert bench.reading.startswith("Read as TabArena")
    assert {m: (card.polarity, card.cost) for m, card in zip(bench.metrics, bench.cards, strict=True)} == {
        "metric_error": (LOWER, False),
        "time_train_s": (LOWER, True),
        "time_infer_s": (LOWER, True),
    }
    errors = {cell[:2]: x for cell, x in cells(bench).items() if cell[2] == "metric_error"}
    assert errors == {("alder", "bank"): 0.01, ("birch", "bank"): 0.2, ("alder", "wine"): 4.0}


def test_what_the_caller_states_overrides_the_producer(saved):
    path = saved(TABARENA)
    assert order(sr.read_scores(path, metrics="metric_error_val")) == ["birch", "alder"]
    assert sr.read_scores(path, {"metric_error": "higher"}, metrics="metric_error").cards[0].polarity == HIGHER
    assert set(sr.read_scores(path, ignore="time_train_s").metrics) == {"metric_error", "time_infer_s"}
    assert set(sr.read_scores(path, metrics={"metric_error": "e"}).metrics) == {"e", "time_train_s", "time_infer_s"}
    own = sr.read_scores(path, {"roc_auc": "lower"}, columns={"metric": "metric", "value": "metric_error"})
    assert set(own.metrics) == {"roc_auc", "rmse"}


@pytest.mark.parametrize("text", [TABARENA, FEV, GIFT_EVAL, AMLB])
def test_a_metric_that_the_table_lacks_relabels_nothing(saved, text):
    with pytest.raises(sr.SteadyrankError, match="main_score"):
        sr.read_scores(saved(text), metrics="main_score")


@pytest.mark.parametrize(
    ("name", "text", "column"),
    [
        ("tabarena", TABARENA, "time_infer_s"),
        ("fev", FEV, "horizon"),
        ("gift_eval", GIFT_EVAL, CRPS),
        ("amlb", AMLB, "utc"),
    ],
)
def test_a_near_miss_is_not_the_producer(saved, name, text, column):
    assert sr.read_scores(saved(text), reading=name).reading == sr.read_scores(saved(text)).reading
    with pytest.raises(sr.SteadyrankError, match=f"fields that {name} writes"):
        sr.read_scores(saved(text.replace(column, "other", 1)), reading=name)


def test_a_producers_file_is_an_ordinary_reading_file(saved, tmp_path):
    own = shutil.copy(Path(producers.__file__).with_name("tabarena.yaml"), tmp_path / "lab.yaml")
    assert cells(sr.read_scores(saved(TABARENA), reading=own)) == cells(sr.read_scores(saved(TABARENA)))


def test_fev_has_its_losses_once_and_its_times_as_costs(saved):
    run = sr.rank(saved(FEV))
    assert (set(run.study.metrics), set(run.study.beside)) == ({"SQL", "MASE"}, {"training_time_s", "inference_time_s"})
    assert run.ranking["method"].to_list() == ["alder", "birch"]


def test_fev_tasks_with_different_metrics_count_once_each_as_on_its_leaderboard(saved):
    rows = "alder,hub/sets,7,WAPE,rain,0.4,0,8,,,0.4\nbirch,hub/sets,7,WAPE,rain,0.3,4,2,,,0.3"
    path = saved(FEV.replace("\n", ",\n").replace("MASE,", "MASE,WAPE") + rows)
    assert sr.rank(path).ranking["score"].to_list() == pytest.approx([2 / 3, 1 / 3])
    assert sr.rank(path, recipe="fev", baseline="birch").ranking["score"].to_list() == pytest.approx([2 / 3, 1 / 3])


def test_gift_eval_is_ranked_by_the_two_losses_of_its_leaderboard(saved):
    bench = sr.read_scores(saved(GIFT_EVAL))
    assert (bench.metrics, order(bench)) == ((MASE, CRPS), ["alder", "birch"])
    assert order(sr.read_scores(saved(GIFT_EVAL), metrics="eval_metrics/ND[0.5]")) == ["birch", "alder"]


def test_amlb_scores_each_task_by_its_own_metric_with_the_true_sign(saved):
    bench = sr.read_scores(saved(AMLB))
    found = {cell[1:]: x for cell, x in cells(bench).items() if cell[0] == "alder" and cell[2] != "training_duration"}
    assert found == {("bank", "auc"): 0.9, ("iris", "logloss"): 0.2, ("cars", "rmse"): 3.5}
    assert bench.status[1, bench.datasets.index("cars"), bench.metrics.index("rmse")] == FAILED
    assert sr.rank(bench).ranking.select("method", "score").rows() == [("alder", 1), ("birch", 0)]
    assert order(sr.read_scores(saved(AMLB), metrics="acc", ignore="cars")) == ["birch", "alder"]


def test_the_published_tabarena_results_give_the_expected_ranking(data):
    run = sr.rank(data / "tabarena/results_per_split.csv")
    expected = json.loads((data.parent / "expected/evidence.json").read_text())["tabarena, default"]
    found = {row["method"]: None if row["provisional"] else row["score"] for row in run.ranking.to_dicts()}
    assert found == pytest.approx(expected, abs=1e-8)


def test_the_published_fev_results_have_four_losses_and_two_costs(data):
    bench = sr.read_scores(data / "fev_bench")
    assert bench.shape == (30, 100, 6)
    assert [m for m, card in zip(bench.metrics, bench.cards, strict=True) if not card.cost] == [
        "SQL",
        "MASE",
        "WAPE",
        "WQL",
    ]
    assert {card.polarity for card in bench.cards} == {LOWER}


def test_a_result_on_training_data_is_missing_unless_the_caller_keeps_it(saved):
    lines = zip(FEV.splitlines(), ["trained_on_this_dataset", "True", "False", "False", ""], strict=True)
    path = saved("\n".join(map(",".join, lines)))
    bench = sr.read_scores(path, metrics="SQL")
    assert bench.status[0, bench.datasets.index("wind"), 0] == MISSING
    assert [note.names for note in bench.remarks if note.kind == "seen_in_training"] == [("alder",)]
    assert cells(sr.read_scores(path, ignore="trained_on_this_dataset"))["alder", "wind", "SQL"] == 0.5


def test_one_task_name_with_two_horizons_is_asked_about(saved):
    path = saved(FEV + "cedar,hub/sets,12,SQL,wind,0.1,0.0,9.0,0.1,0.2\ncedar,hub/sets,7.0,SQL,sales,2,0,9,2,3\n")
    assert "horizon=12 for cedar" in message(path)
    assert sr.read_scores(path, columns={"dataset": ["task_name", "horizon"]}).shape[:2] == (3, 3)
    assert answered(path, {"ignore": "cedar"}).methods == ("alder", "birch")
    assert sr.read_scores(path, where={"horizon": 24}).shape[:2] == (2, 1)


def test_a_definition_is_spelled_alike_from_any_format_and_holds_no_local_path(saved):
    row = {"model_name": "alder", "dataset_path": "/home/kim/wind.parquet", "horizon": 24, "eval_metric": "SQL"}
    row |= {"task_name": "wind", "test_error": 0.5, "SQL": 0.5, "quantile_levels": [0.1, 0.1 + 0.2], "target": ["a"]}
    text = f"{','.join(row)}\nalder,/srv/wind.parquet,24.0,SQL,wind,0.5,0.5,\"[0.1, 0.3]\",['a']\n"
    sources = [row, row | {"task_name": "yield", "horizon": 7}], saved(text + "alder,p,7,SQL,yield,1,1,[],y")
    one, other = (sr.read_scores(source).dataset_table["definition"][0] for source in sources)
    assert (one, json.loads(one)["dataset_path"], json.loads(one)["horizon"]) == (other, "wind.parquet", "24")


def test_automl_runs_under_other_time_limits_are_asked_about(saved):
    lines = zip(AMLB.splitlines(), ["constraint", *["1h8c", "4h8c"] * 3], strict=True)
    assert "constraint=4h8c for birch" in message(saved("\n".join(map(",".join, lines))))


@pytest.mark.parametrize("pattern", ["", "*/all_results.csv"])
def test_a_gift_eval_file_is_one_method_and_its_config_says_if_it_saw_test_data(tmp_path, pattern):
    header, *rows = GIFT_EVAL.splitlines()
    for model, own, leakage in (("alder", rows[::2], "Yes"), ("birch", rows[1::2], "No")):
        (tmp_path / model).mkdir()
        own = [own[0], own[1].replace("alder", "Alder-v2"), own[0].replace("wind", "rain")]
        (tmp_path / model / "all_results.csv").write_text("\n".join([header, *own]))
        (tmp_path / model / "config.json").write_text(json.dumps({"model": model, "testdata_leakage": leakage}))
    run = sr.rank(tmp_path / pattern)
    assert run.ranking.select("method", "coverage", "seen_test_data").rows() == [
        ("alder", 1, True),
        ("birch", 1, False),
    ]


def test_another_horizon_is_not_merged_or_placed(saved):
    board = sr.rank(saved(FEV))
    alike = FEV.replace("alder", "cedar").replace("birch", "elm").replace("0.5", "0.25")
    assert len(sr.place(saved(alike), on=board).ranking) == 4
    halved = sr.read_scores(saved(alike.replace(",24,", ",12,")))
    for join in (lambda: sr.place(halved, on=board), lambda: sr.merge([board, halved])):
        with pytest.raises(sr.SteadyrankError, match=r"wind .* horizon: 12 against horizon: 24"):
            join()


def test_a_bad_cell_of_a_known_tool_is_named_by_its_own_file_and_row(tmp_path):
    header, *rows = FEV.splitlines()
    (tmp_path / "alder.csv").write_text("\n".join([header, *rows[::2]]))
    (tmp_path / "birch.csv").write_text("\n".join([header, *rows[1::2]]).replace("1.9", "oops"))
    assert "birch.csv, row 3, column MASE" in message(tmp_path)


@pytest.mark.parametrize("text", [TABARENA, AMLB])
def test_the_splits_of_automl_benchmarks_are_folds(saved, text):
    header, *rows = text.splitlines()
    bench = sr.read_scores(saved("\n".join([header, *rows, *(row.replace(",0,", ",1,") for row in rows)])))
    assert (bench.replicates.folds[0].tolist(), bench.replicates.items) == ([0, 1], None)


AMLB_START = "id,task,framework,fold,result,metric,mode,utc,duration"


def test_amlbs_own_metric_needs_no_column_of_its_own_and_no_built_in_card(saved):
    text = f"""{AMLB_START},acc
t/1,bank,alder,0,0.9,auc_ovr,local,2024,1,0.1
t/1,bank,birch,0,0.8,auc_ovr,local,2024,1,0.2
t/2,iris,alder,0,-1e-05,neg_mean_pce,local,2024,1,0.1
t/2,iris,birch,0,-0.25,neg_mean_pce,local,2024,1,0.2
t/2,iris,cedar,0,,,local,2024,1,
"""
    bench = sr.read_scores(saved(text))
    assert (list(cells(bench).values()), order(bench)) == ([0.9, 1e-5, 0.8, 0.25], ["alder", "birch", "cedar"])
    assert bench.status[2, 1, bench.metrics.index("mean_pce")] == FAILED


def test_frameworks_that_optimised_other_metrics_on_one_task_are_asked_about(saved):
    text = f"{AMLB_START},acc,auc\nt/1,bank,alder,0,0.9,auc,local,2024,1,0.7,0.9"
    assert "metric=acc for birch" in message(saved(text + "\nt/1,bank,birch,0,0.8,acc,local,2024,1,0.8,0.6"))
