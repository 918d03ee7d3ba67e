import pytest

import steadyrank as sr
from saved_tables import answered, cells, order, save
from steadyrank.readers.questions import Unsettled

HEADER = '"Benchmark","Mode","Threads","Samples","Score","Score Error (99.9%)","Unit","Param: n"'
SIZES = (
    f"{HEADER}|p.heap,avgt,1,5,2.5,0.1,ms/op,10|p.heap,avgt,1,5,30.5,0.1,ms/op,100"
    "|p.list,avgt,1,5,1500.0,NaN,us/op,10|p.list,avgt,1,5,20500.0,NaN,us/op,100"
)


@pytest.mark.parametrize(("mode", "unit", "first"), [("thrpt", "ops/s", "p.heap"), ("avgt", "ms/op", "p.list")])
def test_the_mode_gives_the_direction(tmp_path, mode, unit, first):
    path = save(tmp_path, f"{HEADER}|p.heap,{mode},1,5,2.5,0.1,{unit},10|p.list,{mode},1,5,1.5,0.2,{unit},10")
    bench = sr.read_scores(path)
    assert (bench.metrics, order(bench)[0]) == ((mode,), first)


def test_one_answer_settles_functions_and_parameters(tmp_path):
    path = save(tmp_path, SIZES)
    with pytest.raises(Unsettled) as caught:
        sr.read_scores(path)
    assert (len(caught.value.questions), caught.value.proposal) == (1, None)
    assert cells(sr.read_scores(path, columns={"method": "Benchmark"})) == {
        ("p.heap", "10", "avgt"): 2.5,
        ("p.heap", "100", "avgt"): 30.5,
        ("p.list", "10", "avgt"): 1.5,
        ("p.list", "100", "avgt"): 20.5,
    }


def test_files_may_be_the_methods_and_the_results_of_profilers_are_left_out(tmp_path):
    profiled = SIZES.replace("2.5", "2.25") + "|p.heap:gc.count,avgt,1,5,7.0,NaN,counts,10"
    bench = answered(save(tmp_path, {"old.csv": SIZES, "new.csv": profiled}), {"columns": {"method": "<file>"}})
    assert (order(bench), bench.shape) == (["new", "old"], (2, 4, 1))


def test_a_parameter_that_only_some_functions_have_is_no_obstacle(tmp_path):
    path = save(tmp_path, SIZES + "|p.idle,avgt,1,5,0.5,0.1,ms/op,")
    assert sr.read_scores(path, columns={"method": "Benchmark"}).methods == ("p.heap", "p.idle", "p.list")


def test_throughputs_in_two_units_are_converted(tmp_path):
    path = save(tmp_path, f"{HEADER}|p.heap,thrpt,1,5,9000.0,1,ops/s,10|p.list,thrpt,1,5,2.0,0.2,ops/us,10")
    bench = sr.read_scores(path)
    assert (bench.values.ravel().tolist(), bench.cards[0].unit) == (pytest.approx([0.009, 2]), "ops/us")


def test_parameters_keep_their_spelling(tmp_path):
    path = save(tmp_path, f"{HEADER}|p.heap,avgt,1,5,1.5,0.1,ms/op,2|p.heap,avgt,1,5,2.5,0.1,ms/op,2.0")
    assert sr.read_scores(path).methods == ("2", "2.0")


def test_scores_in_a_locale_with_decimal_commas_are_read(tmp_path):
    rows = 'p.heap,avgt,1,5,"528,857143","2,100000",us/op,10|p.list,avgt,1,1,"1,500000",NaN,us/op,10'
    assert sr.read_scores(save(tmp_path, f"{HEADER}|{rows}")).values.ravel().tolist() == [528.857143, 1.5]
