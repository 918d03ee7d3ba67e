import warnings

import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV
from sklearn.svm import SVC

import steadyrank as sr
from builders import HIGHER
from saved_tables import cells
from steadyrank.benchmark import FAILED, MISSING

GRID = [{"kernel": ["linear"], "C": [-1.0, 0.01, 1.0]}, {"gamma": [0.001, 5.0]}]
NAMES = ["C=-1.0, kernel=linear", "C=0.01, kernel=linear", "C=1.0, kernel=linear", "gamma=0.001", "gamma=5.0"]
RUNS = """run_id,experiment_id,status,start_time,metrics.steps,metrics.f1_score,params.depth,tags.mlflow.runName
a1,1,FINISHED,2024-01-01,120,0.9,4,alder
b2,1,FINISHED,2024-01-02,400,0.8,8,
c3,1,FAILED,2024-01-03,10,0.95,2,cedar
d4,1,RUNNING,2024-01-04,20,0.99,3,dogwood
"""
SCIB = """Embedding,KMeans NMI,cLISI,Isolated labels,BRAS,Batch correction,Bio conservation,Total
alder,0.8,0.9,0.7,0.2,0.2,0.8,0.56
birch,0.6,0.7,0.5,0.5,0.5,0.6,0.56
Metric Type,Bio conservation,Bio conservation,Bio conservation,Batch correction,Aggregate score,Aggregate score,Aggregate score
"""  # noqa: E501


def fitted(search):
    with warnings.catch_warnings(action="ignore"):
        return search.fit(*load_iris(return_X_y=True))


def saved(folder, text, name="results.csv"):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize("form", ["mapping", "frame", "file"])
def test_a_grid_search_is_ranked_as_scikit_learn_ranks_it(tmp_path, form):
    results = fitted(GridSearchCV(SVC(), GRID, return_train_score=True)).cv_results_
    frame = pd.DataFrame(results)
    run = sr.rank({"mapping": results, "frame": frame, "file": saved(tmp_path, frame.to_csv())}[form])
    assert dict(run.ranking.select("method", "rank").rows()) == dict(
        zip(NAMES, results["rank_test_score"], strict=True)
    )
    assert (list(run.study.metrics), set(run.study.beside)) == (["score"], {"fit_time", "score_time"})


def test_searches_in_two_files_are_not_averaged_unasked(tmp_path):
    frame = pd.DataFrame(fitted(GridSearchCV(SVC(), {"C": [0.01, 1.0]})).cv_results_)
    frame.to_csv(tmp_path / "iris.csv")
    frame.assign(split0_test_score=0.5).to_csv(tmp_path / "wine.csv")
    with pytest.raises(sr.SteadyrankError, match="search"):
        sr.read_scores(tmp_path)
    assert sr.read_scores(tmp_path, columns={"dataset": "search"}).datasets == ("iris", "wine")


def test_more_is_better_for_a_scorer_of_any_name():
    results = fitted(GridSearchCV(SVC(), GRID, scoring={"mae": "neg_mean_absolute_error"}, refit=False)).cv_results_
    bench = sr.read_scores(results, metrics="mae")
    assert (bench.cards[0].polarity, bench.replicates.folds.tolist()) == (HIGHER, [[0, 1, 2, 3, 4]])
    assert cells(bench)[NAMES[2], bench.datasets[0], "mae"] == pytest.approx(results["mean_test_mae"][2])


def test_a_halving_search_is_judged_by_its_last_round():
    search = fitted(HalvingGridSearchCV(SVC(), GRID, random_state=0))
    ranking = sr.rank(search.cv_results_).ranking
    assert (len(ranking), ranking["method"][0]) == (search.n_candidates_[-1], NAMES[2])
    assert search.best_params_ == {"C": 1.0, "kernel": "linear"}


def test_mlflow_runs_go_by_their_names_and_only_finished_ones_count(tmp_path):
    bench = sr.read_scores(saved(tmp_path, RUNS))
    assert (bench.methods, bench.metrics) == (("alder", "b2", "cedar", "dogwood"), ("metrics.f1_score",))
    assert bench.status[2:].ravel().tolist() == [FAILED, MISSING]
    assert sr.rank(bench).ranking["method"][0] == "alder"


def test_a_logged_measurement_with_no_card_is_asked_about_and_a_count_can_be_scored(tmp_path):
    with pytest.raises(sr.SteadyrankError, match=r"metrics\.wobble"):
        sr.read_scores(saved(tmp_path, RUNS.replace("f1_score", "wobble")))
    assert len(sr.read_scores(saved(tmp_path, RUNS), {"metrics.steps": "lower"}).metrics) == 2


def test_runs_of_one_name_in_two_experiments_are_not_averaged_unasked(tmp_path):
    again = "e5,2,FINISHED,2024-01-05,120,0.3,4,alder\n"
    with pytest.raises(sr.SteadyrankError, match="experiment_id"):
        sr.read_scores(saved(tmp_path, RUNS + again))


def test_the_download_from_mlflows_page_is_read(tmp_path):
    text = "Start Time,Duration,Run ID,Name,Source Type,Source Name,User,Status,rmse\n"
    text += "2024-01-01 10:00:00,2.1s,a1,alder,LOCAL,fit.py,kim,FINISHED,0.5\n"
    text += "2024-01-01 11:00:00,1.0min,b2,birch,LOCAL,fit.py,kim,KILLED,0.2\n"
    bench = sr.read_scores(saved(tmp_path, text))
    assert (bench.metrics, sr.rank(bench).ranking["method"].to_list()) == (("rmse",), ["alder", "birch"])


def test_scib_metrics_has_two_groups_and_no_totals(tmp_path):
    bench = sr.read_scores(saved(tmp_path, SCIB))
    assert bench.metrics == ("KMeans NMI", "cLISI", "Isolated labels", "BRAS")
    assert [card.group for card in bench.cards] == ["bio_conservation"] * 3 + ["batch_correction"]
    assert sr.rank(bench).ranking["score"].to_list() == pytest.approx([0.5, 0.5])
    assert sr.rank(bench, recipe="scib").ranking["score"].to_list() == pytest.approx([0.6, 0.4])


def test_each_table_of_scib_metrics_is_a_dataset(tmp_path):
    saved(tmp_path, SCIB, "lung.csv")
    saved(tmp_path, SCIB.replace("0.8,", "0.75,"), "blood.csv")
    assert sr.read_scores(tmp_path).datasets == ("blood", "lung")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mlflow", RUNS.replace("metrics.", "")),
        ("scib_metrics", SCIB.rpartition("Metric Type")[0]),
        ("cv_results", "mean_fit_time,std_fit_time,mean_score_time,std_score_time,split0_test_score\n1,1,1,1,1\n"),
    ],
)
def test_a_near_miss_is_not_the_producer(tmp_path, name, text):
    with pytest.raises(sr.SteadyrankError, match=f"fields that {name} writes"):
        sr.read_scores(saved(tmp_path, text), reading=name)


@pytest.mark.parametrize("form", ["mapping", "frame", "file"])
def test_a_parameter_that_is_none_differs_from_one_that_is_not_set(tmp_path, form):
    results = fitted(GridSearchCV(SVC(), [{"C": [1.0], "class_weight": [None]}, {"C": [1.0]}])).cv_results_
    frame = pd.DataFrame(results)
    bench = sr.read_scores({"mapping": results, "frame": frame, "file": saved(tmp_path, frame.to_csv())}[form])
    assert bench.methods == ("C=1.0", "C=1.0, class_weight=None")


@pytest.mark.parametrize(
    ("seen", "held_out"), [("loss", "val_loss"), ("training_loss", "loss"), ("val_loss", "test_loss")]
)
def test_mlflow_does_not_score_what_a_run_was_trained_or_tuned_on(tmp_path, seen, held_out):
    text = (
        f"run_id,experiment_id,status,metrics.{seen},metrics.{held_out}\na,1,FINISHED,0.01,0.9\nb,1,FINISHED,0.4,0.5\n"
    )
    run = sr.rank(saved(tmp_path, text))
    assert (run.benchmark.metrics, run.first) == ((f"metrics.{held_out}",), ["b"])


def test_a_training_value_is_known_under_another_name_of_its_metric(tmp_path):
    text = "run_id,experiment_id,status,metrics.accuracy,metrics.test_acc,metrics.system/gpu_0_power_usage_watts\n"
    run = sr.rank(saved(tmp_path, text + "a,1,FINISHED,0.99,0.7,80.5\nb,1,FINISHED,0.9,0.8,95.5\n"))
    assert (run.benchmark.metrics, run.first) == (("metrics.test_acc",), ["b"])


def test_runs_that_logged_only_training_values_say_so(tmp_path):
    text = "run_id,experiment_id,status,metrics.train_loss\na,1,FINISHED,0.1\nb,1,FINISHED,0.2\n"
    assert [x.names for x in sr.read_scores(saved(tmp_path, text), "lower").remarks] == [("metrics.train_loss",)]


def test_the_download_has_an_apostrophe_before_each_negative_number(tmp_path):
    text = "Start Time,Duration,Run ID,Name,Source Type,Source Name,User,Status,r2\n"
    text += """2024-01-01 10:00:00,2.1s,a1,alder,LOCAL,fit.py,kim,FINISHED,"'-0.5"\n"""
    text += """2024-01-01 11:00:00,2.5s,b2,birch,LOCAL,fit.py,kim,FINISHED,"'-1.5e-7"\n"""
    assert sr.read_scores(saved(tmp_path, text), {"r2": "higher"}).values.ravel().tolist() == [-0.5, -1.5e-7]
