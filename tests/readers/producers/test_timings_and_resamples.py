"""hyperfine, pytest-benchmark, and the tables of mlr3 and tidymodels."""

import json

import pytest

import steadyrank as sr
from saved_tables import cells, message, order, save
from steadyrank.benchmark import FAILED


def timed(command, times, codes=(0, 0), **parameters):
    summary = dict.fromkeys(("mean", "median"), sum(times) / 2) | {"min": min(times), "max": max(times), "stddev": 0.1}
    return {"command": command, **summary, "times": times, "exit_codes": codes, "parameters": parameters}


def written(path, content):
    path.write_text(json.dumps(content))
    return path


def test_hyperfines_runs_are_replicates_and_a_crash_is_not_quick(tmp_path):
    results = [timed("grep", [2.0, 4.0]), timed("rg", [1.0, 1.5]), timed("ack", [0.01, 0.01], [2, None])]
    path = written(tmp_path / "out.json", {"results": results})
    bench = sr.read_scores(path)
    assert (order(bench), bench.status[0, 0, 0], bench.cards[0].unit) == (["rg", "grep", "ack"], FAILED, "s")
    assert list(cells(bench).values()) == [3.0, 1.25]
    assert list(cells(sr.read_scores(path, metrics="min")).values()) == [2.0, 1.0]


def test_hyperfines_parameters_are_the_datasets_of_several_commands_and_the_methods_of_one(tmp_path):
    scan = [timed(f"{tool} -j{n}", [x / n, x / n], n=str(n)) for n in (1, 2) for tool, x in (("v1", 8), ("xz", 4))]
    assert cells(sr.read_scores(written(tmp_path / "a.json", {"results": scan}))) == {
        ("v1 -j{}", "1", "time"): 8,
        ("v1 -j{}", "2", "time"): 4,
        ("xz -j{}", "1", "time"): 4,
        ("xz -j{}", "2", "time"): 2,
    }
    assert order(sr.read_scores(written(tmp_path / "a.json", {"results": scan[1::2]}))) == ["2", "1"]


def test_hyperfines_csv_gives_the_means(tmp_path):
    path = save(tmp_path, "command,mean,stddev,median,user,system,min,max|a,2,9,1,1,1,1,9|b,1.5,0,1.5,2,2,1.5,1.5")
    assert order(sr.read_scores(path)) == ["b", "a"]


def suite(*tests):
    benchmarks = [
        {"group": None, "name": f"{name}[{'-'.join(map(str, params.values()))}]", "params": params}
        | {"fullname": f"t.py::{name}", "stats": {"mean": mean, "min": 1 / mean, "stddev": 0.5, "rounds": 20}}
        for name, params, mean in tests
    ]
    return {"machine_info": {"node": "hush"}, "benchmarks": benchmarks}


def test_pytest_benchmarks_tests_are_the_methods_unless_files_repeat_them(tmp_path):
    tests = [(name, {"n": n}, x * n) for name, x in (("test_heap", 2.0), ("test_sort", 1.0)) for n in (8, 64)]
    bench = sr.read_scores(written(tmp_path / "before.json", suite(*tests)))
    assert (order(bench), bench.datasets, bench.n.max()) == (["test_sort", "test_heap"], ("8", "64"), 20)
    assert order(sr.read_scores(tmp_path, metrics="min")) == ["test_heap", "test_sort"]
    written(tmp_path / "after.json", suite(*((name, params, x / 2) for name, params, x in tests)))
    assert (order(sr.read_scores(tmp_path)), sr.read_scores(tmp_path).shape) == (["after", "before"], (2, 4, 1))


def test_one_test_with_two_parameters_is_asked_about(tmp_path):
    tests = [("test_sort", {"how": how, "n": n}, x * n) for how, x in (("heap", 2.0), ("tim", 1.0)) for n in (8, 64)]
    path = written(tmp_path / "out.json", suite(*tests))
    assert "params.how" in message(path)
    assert order(sr.read_scores(path, columns={"method": "params.how"})) == ["tim", "heap"]


def test_mlr3s_iterations_are_folds_and_another_resampling_is_asked_about(tmp_path):
    text = "nr,task_id,learner_id,resampling_id,iteration,regr.rmse"
    text += "|1,t,lm,cv,1,3|1,t,lm,cv,2,5|2,t,knn,cv,1,2|2,t,knn,cv,2,4"
    bench = sr.read_scores(save(tmp_path, text))
    assert (list(cells(bench).values()), bench.replicates.folds.tolist()) == ([3, 4], [[0, 1]])
    assert sr.read_scores(save(tmp_path, text), where={"iteration": [1, 2]}).replicates.folds.tolist() == [[0, 1]]
    assert "resampling_id=insample" in message(save(tmp_path, text.replace("knn,cv", "knn,insample")))


def test_a_tuning_of_tidymodels_has_repeated_folds():
    rows = [
        {"id": f"Repeat{r}", "id2": f"Fold{f}", "min_n": size, ".metric": "rmse", ".estimator": "standard"}
        | {".estimate": size + f / 4, ".config": f"pre0_mod{size}_post0"}
        for r in (1, 2)
        for f in (1, 2, 3)
        for size in (1, 2)
    ]
    bench = sr.read_scores(rows)
    assert (bench.methods, bench.values.ravel().tolist()) == (("pre0_mod1_post0", "pre0_mod2_post0"), [1.5, 2.5])
    assert sorted(bench.replicates.folds[0]) == [0, 0, 1, 1, 2, 2]


def test_a_summary_of_tidymodels_keeps_its_spread_and_that_its_resamples_overlap(tmp_path):
    text = "wflow_id,.config,.metric,.estimator,mean,n,std_err"
    text += "|lm,m0,rsq,standard,.7,4,.1|tree,m1,rsq,standard,.8,4,.2|tree,m2,rsq,standard,.6,4,NA"
    bench = sr.read_scores(save(tmp_path, text))
    assert (order(bench), bench.dataset_table["test_share"].item()) == (["tree/m1", "lm", "tree/m2"], 0.25)
    assert bench.sd.ravel()[:2].tolist() == pytest.approx([0.2, 0.4])
