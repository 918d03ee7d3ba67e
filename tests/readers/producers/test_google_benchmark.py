import json

import pytest

import steadyrank as sr
from saved_tables import cells
from steadyrank.benchmark import FAILED, MISSING, OK

CSV = """Running ./bench
Run on (2 X 2000 MHz CPU s)
name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,error_occurred,error_message,"hits"
"BM_scan/8",900,800,700,us,,,,,,1
"BM_scan/8",900,900,800,us,,,,,,1
"BM_scan/8_mean",2,850,750,us,,,,,,1
"BM_scan/8_stddev",2,70,70,us,,,,,,0
"BM_scan/8_max",2,900,800,us,,,,,,1
"BM_scan_BigO",,0.4,0.3,N,,,,,,
"BM_scan_RMS",,0.1,0.1,,,,,,,
"BM_rolling_mean/8/real_time",3,1.3,1.2,s,,,,,,2
"BM_sieve/8",,,,,,,,true,"no, memory"
"""


def report(path, *runs):
    path.write_text(json.dumps({"context": {"num_cpus": 2}, "benchmarks": runs}))
    return path


def run(name, time, kind="iteration", **fields):
    return {"name": name, "run_type": kind, "real_time": time, "cpu_time": time, "time_unit": "ns", **fields}


def test_units_are_converted_aggregates_left_out_and_errors_failed(tmp_path):
    (tmp_path / "out.csv").write_text(CSV)
    bench = sr.read_scores(tmp_path / "out.csv")
    assert "times in us" in bench.reading
    assert cells(bench) == {("BM_scan", "8", "real_time"): 850, ("BM_rolling_mean", "8", "real_time"): 1.3e6}
    assert bench.status[bench.methods.index("BM_sieve"), 0, 0] == FAILED
    assert sr.rank(bench).ranking["method"].to_list() == ["BM_scan", "BM_rolling_mean", "BM_sieve"]
    assert cells(sr.read_scores(tmp_path / "out.csv", metrics="cpu_time"))["BM_scan", "8", "cpu_time"] == 750


def test_a_row_that_is_cut_short_is_refused(tmp_path):
    (tmp_path / "out.csv").write_text(CSV + '"BM_sort/8",10,4')
    with pytest.raises(sr.SteadyrankError, match="BM_sort/8"):
        sr.read_scores(tmp_path / "out.csv")


def test_an_error_is_not_a_fast_run_and_a_lone_mean_stands_for_its_repetitions(tmp_path):
    aggregates = [run(f"Sort/quick/n:8_{name}", x, "aggregate") for name, x in (("mean", 40), ("stddev", 2))]
    path = report(tmp_path / "out.json", *aggregates, run("Sort/heap/n:8", 0, error_occurred=True))
    assert cells(sr.read_scores(path)) == {("Sort/quick", "n:8", "real_time"): 40}
    assert sr.rank(path).ranking["method"].to_list() == ["Sort/quick", "Sort/heap"]


def test_files_with_the_same_benchmarks_are_the_methods(tmp_path):
    report(tmp_path / "before.json", run("BM_a/1", 5), run("BM_b", 9))
    report(tmp_path / "after.json", run("BM_a/1", 4), run("BM_b", 7))
    bench = sr.read_scores(tmp_path)
    assert (bench.methods, bench.datasets) == (("after", "before"), ("BM_a/1", "BM_b"))
    assert sr.rank(bench).ranking["method"].to_list() == ["after", "before"]


@pytest.mark.parametrize("functions", [("BM_sort",), ("BM_heap", "BM_sort")])
def test_captured_labels_are_datasets(tmp_path, functions):
    runs = [run(f"{name}/{label}", time) for name in functions for label, time in (("small", 2), ("large", 90))]
    bench = sr.read_scores(report(tmp_path / "out.json", *runs))
    assert (bench.methods, bench.datasets) == (functions, ("large", "small"))


def test_benchmarks_that_differ_only_in_their_timers_are_not_averaged(tmp_path):
    runs = [run("BM_a/8", 10), run("BM_a/8/manual_time", 2), run("BM_b/8/real_time", 5)]
    assert cells(sr.read_scores(report(tmp_path / "out.json", *runs))) == {
        ("BM_a", "8", "real_time"): 10,
        ("BM_a", "8/manual_time", "real_time"): 2,
        ("BM_b", "8", "real_time"): 5,
    }


def test_a_skipped_run_is_missing_and_rates_and_counters_can_be_chosen(tmp_path):
    runs = [run("BM_a/8", 4, items_per_second=2e9, hits=3), run("BM_b/8", 0, skipped=True, skip_message="no GPU")]
    path = report(tmp_path / "out.json", *runs)
    assert sr.read_scores(path).status.ravel().tolist() == [OK, MISSING]
    bench = sr.read_scores(path, {"hits": "lower"}, metrics=["items_per_second", "hits"])
    assert cells(bench) == {("BM_a", "8", "items_per_second"): 2e9, ("BM_a", "8", "hits"): 3}


@pytest.mark.parametrize(("field", "text"), [("time_unit", "fortnight"), ("cpu_time", "quick")])
def test_a_time_that_is_none_is_refused_by_name(tmp_path, field, text):
    with pytest.raises(sr.SteadyrankError, match=text):
        sr.read_scores(report(tmp_path / "out.json", run("BM_a", 4) | {field: text}))
