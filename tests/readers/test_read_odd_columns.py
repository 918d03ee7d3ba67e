"""Nothing becomes a method, a dataset or a replicate only because of where it stands."""

import numpy as np
import polars as pl
import pytest

import steadyrank as sr
from saved_tables import answered, cells, in_doubt, order, save

ACCURACIES = ("A,.913,.832,.771", "B,.824,.797,.716", "C,.746,.668,.683", "D,.637,.612,.524", "E,.518,.443,.439")


@pytest.mark.parametrize(
    "values",
    [
        ("+.113", "+.094", "+.081", "+.075", "+.057"),
        (0.081, 0.027, 0.078, 0.025, 0.075),
        (7, 13, 70, 34, 8),
        (100,) * 5,
        (7.5, 13.5, 70, 34, 8),
    ],
)
def test_a_column_unlike_the_datasets_is_asked_about_under_any_name(tmp_path, values):
    path = save(tmp_path, "|".join(["model,Oak,Elm,Fir,zq", *map("{},{}".format, ACCURACIES, values)]))
    assert in_doubt(path, metrics="accuracy") == {"zq"}
    assert answered(path, {"ignore": "zq"}, metrics="accuracy").datasets == ("Elm", "Fir", "Oak")


@pytest.mark.parametrize("column", [("3.22", "1.85", "7.06"), ("68.9", "45.8", "85.8"), ("28.40", "8.70", "55.10")])
def test_a_ratio_a_saving_or_a_difference_is_not_a_method(tmp_path, column):
    rows = map("{},{}".format, ("sort,41.2,12.8", "join,19.0,10.3", "scan,64.2,9.1"), column)
    path = save(tmp_path, "|".join(["benchmark,old,new,zq", *rows]))
    assert order(answered(path, {"ignore": "zq"}, metrics="runtime")) == ["new", "old"]


@pytest.mark.parametrize(
    ("header", "options"), [("model,Oak,Elm,Fir", {"metrics": "accuracy"}), ("model,acc,f1,auc", {})]
)
@pytest.mark.parametrize("gain", ["+1.1,+2.2,+0.5", "3.17,5.42,1.86"])
def test_a_row_with_the_gain_over_the_best_rival_is_not_a_method(tmp_path, header, options, gain):
    path = save(tmp_path, f"{header}|A,71.25,60.11,80.52|B,69.43,63.78,77.09|C,74.42,69.20,82.38|zq,{gain}")
    assert order(answered(path, {"ignore": "zq"}, **options)) == ["C", "A", "B"]


def test_a_row_of_sizes_is_not_a_dataset(tmp_path):
    path = save(tmp_path, "benchmark,A,B|Oak,71.2,69.4|Elm,60.1,63.7|Fir,55.3,51.8|zq,4096,8192")
    assert answered(path, {"ignore": "zq"}, metrics="accuracy").datasets == ("Elm", "Fir", "Oak")


def test_training_scores_under_their_own_heading_are_not_a_dataset(tmp_path):
    path = save(tmp_path, "model,Train,Train,Test,Test|,acc,f1,acc,f1|A,.99,.98,.61,.58|B,.72,.69,.67,.64")
    assert order(answered(path, {"ignore": "Train"})) == ["B", "A"]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("across", ["method", "dataset"])
def test_a_wide_table_of_nothing_but_scores_is_read_at_once_and_names_what_its_header_gave(seed, across):
    rng = np.random.default_rng(seed)
    values = (0.6 + rng.normal(0, 0.06, (6, 1)) + rng.normal(0, 0.06, (1, 6)) + rng.normal(0, 0.01, (6, 6))).round(3)
    rows = pl.Series("dataset" if across == "method" else "method", list("uvwxyz"))
    table = pl.DataFrame(values if across == "dataset" else values.T, list("ABCDEF"), orient="row").with_columns(rows)
    assert f"{across}s: A, B, C, D, E and F;" in sr.read_scores(table, metrics="accuracy").reading


@pytest.mark.parametrize(
    ("text", "columns", "options"),
    [
        ("Language,Job,runtime|A,x,1.5|B,x,2.5|A,y,3.5|B,y,4.5", {"method": "Language", "dataset": "Job"}, {}),
        ("Program,Compiler,runtime|x,A,1.5|x,B,2.5|y,A,3.5|y,B,4.5", {"method": "Compiler", "dataset": "Program"}, {}),
        ("Database,x,y|A,1.5,3.5|B,2.5,4.5", {"dataset": "<header>"}, {"metrics": "runtime"}),
        ("Program,A,B|x,1.5,2.5|y,3.5,4.5", {"method": "<header>"}, {"metrics": "runtime"}),
        ("File,runtime_A,runtime_B|x,1.5,2.5|y,3.5,4.5", {"dataset": "File"}, {}),
    ],
)
def test_a_name_that_may_stand_for_either_side_does_not_decide_which_are_the_methods(tmp_path, text, columns, options):
    found = cells(answered(save(tmp_path, text), {"columns": columns}, **options))
    assert {key[:2]: value for key, value in found.items()} == {
        ("A", "x"): 1.5,
        ("B", "x"): 2.5,
        ("A", "y"): 3.5,
        ("B", "y"): 4.5,
    }


def test_units_are_found_beside_methods_under_any_name(tmp_path):
    assert order(sr.read_scores(save(tmp_path, "name,runtime,zq|A,850,ms|B,1.3,s"))) == ["A", "B"]


def test_numbers_in_a_header_are_replicates_only_if_they_count(tmp_path):
    text = "model,dataset,{}|A,x,.31,.42|B,x,.35,.47"
    assert sr.read_scores(save(tmp_path, text.format("0,1")), metrics="mse").datasets == ("x",)
    assert answered(
        save(tmp_path, text.format("96,192")), {"columns": {"dataset": ["dataset", "<header>"]}}, metrics="mse"
    ).datasets == ("x/96", "x/192")


def test_a_column_that_sorts_the_runs_into_groups_is_not_averaged_over(tmp_path):
    rows = [f"{run},{20 if run < 3 else 50},{name},{run + lag}.5" for run in range(6) for lag, name in enumerate("AB")]
    path = save(tmp_path, "|".join(["run,width,algorithm,runtime", *rows]))
    assert answered(path, {"columns": {"dataset": "width"}}).datasets == ("20", "50")


def test_a_setting_with_a_metrics_name_is_not_scored(tmp_path):
    path = save(tmp_path, "model,precision,latency|A,16,3.5|A,32,6.5|B,16,2.5|B,32,5.5")
    assert order(answered(path, {"columns": {"method": ["model", "precision"]}})) == ["B/16", "A/16", "B/32", "A/32"]


def test_a_whole_number_written_with_and_without_its_point_is_one_name(tmp_path):
    path = save(tmp_path, "model,dataset,pruned,acc|A,x,0,.9|A,x,0.5,.8|A,y,0.0,.7|A,y,0.5,.6")
    assert answered(path, {"columns": {"method": ["model", "pruned"]}}).methods == ("A/0", "A/0.5")


@pytest.mark.parametrize("header", ["benchmark,m-low,m-mid,m-high", "model,Low,Medium,High"])
def test_low_and_high_around_what_is_no_metric_are_not_an_interval(tmp_path, header):
    path = save(tmp_path, f"{header}|u,61.2,66.4,70.3|v,40.7,48.1,52.9")
    assert len(cells(sr.read_scores(path, metrics="accuracy"))) == 6


def test_a_name_above_only_the_first_of_its_columns_spans_them(tmp_path):
    path = save(tmp_path, "Task,Model,short,,long,|,,MAE,RMSE,MAE,RMSE|x,A,1.5,2.5,3.5,4.75|x,B,1.25,2.25,3.75,4.5")
    assert cells(sr.read_scores(path, "lower"))["B", "x", "long / RMSE"] == 4.5


def test_a_column_in_another_kind_of_unit_is_asked_about_among_times(tmp_path):
    path = save(tmp_path, "benchmark,old,new,zq|x,3.5ms,2.5ms,1.4x|y,1.5s,750ms,2.0x")
    assert cells(answered(path, {"ignore": "zq"}, metrics="runtime"))["new", "y", "runtime"] == 0.75


def test_a_remark_beside_nested_results_need_not_name_anything(tmp_path):
    (path := tmp_path / "s.json").write_text('{"by": "V", "U": {"acc": 0.5, "f1": 0.4}, "V": {"acc": 0.7, "f1": 0.6}}')
    assert order(sr.read_scores(path)) == ["V", "U"]


@pytest.mark.parametrize(
    "text", ["model,x,y|A,.91,.82|B,.73,.64|C,61.5,52.5", "task,A,B,C|x,.91,.73,61.5|y,.82,.64,52.5"]
)
def test_a_method_on_another_scale_may_be_in_percent(tmp_path, text):
    assert cells(answered(save(tmp_path, text), {"percent": "C"}, metrics="accuracy"))["C", "y", "accuracy"] == 0.525


def test_an_average_of_more_datasets_than_the_table_has_does_not_pass_in_silence(tmp_path):
    wide = save(tmp_path, "model,Oak,Elm,Average|A,.91,.83,.79|B,.82,.79,.85|C,.74,.66,.61")
    assert in_doubt(wide, metrics="accuracy") == {"Average"}
    long = pl.read_csv(wide).unpivot(index="model", variable_name="dataset", value_name="accuracy")
    assert [note.split()[0] for note in sr.read_scores(long).notes] == ["Average"]
    assert not sr.read_scores(long, keep="Average").notes


def test_the_error_bar_of_an_ignored_column_goes_with_it(tmp_path):
    rows = "A,x,.9,.01,.5,.02,.7,.03|B,x,.8,.02,.6,.04,.4,.01"
    path = save(tmp_path, f"method,dataset,zq_mean,zq_std,zr_mean,zr_std,zs_mean,zs_std|{rows}")
    assert sr.read_scores(path, "higher", ignore="zr_mean").metrics == ("zq", "zs")
    assert sr.read_scores(path, "lower", ignore="*_mean").metrics == ("zq_std", "zr_std", "zs_std")


def test_the_stated_parts_of_a_name_are_no_secret(tmp_path):
    path = save(
        tmp_path, "method,level,length,host,accuracy|A,gene,50,h1,.9|B,gene,50,h2,.8|A,exon,75,h1,.7|B,exon,75,h2,.6"
    )
    shared = sr.read_scores(path, columns={"dataset": ["level", "length"]}).without_undeclared_columns()
    assert shared.dataset_table.columns == ["dataset", "level", "length"]
    assert shared.method_table.columns == ["method"]


def test_datasets_with_directions_of_their_own_are_refused_until_each_is_also_a_metric(tmp_path):
    path = save(tmp_path, "model,Oak,Elm,Fir|A,.31,.92,.86|B,.29,.71,.81|C,.80,.49,.50")
    with pytest.raises(sr.SteadyrankError, match=r"Elm and Fir.*metric too"):
        sr.read_scores(path, {"value": "lower", "Elm": "higher", "Fir": "higher"}, columns={"dataset": "<header>"})
    both = {"dataset": "<header>", "metric": "<header>"}
    assert order(sr.read_scores(path, {"Oak": "lower", "Elm": "higher", "Fir": "higher"}, columns=both)) == [*"ABC"]


def test_a_metric_that_a_dataset_does_not_use_is_not_counted_as_missing(tmp_path):
    path = save(tmp_path, "method,dataset,metric,value|A,x,accuracy,.9|B,x,accuracy,.8|A,y,r2,.7|B,y,r2,.6|C,y,r2,.5")
    assert "; 1 result missing." in sr.read_scores(path).reading


def test_a_column_called_metric_does_not_keep_the_numbers_in_a_cell_from_being_named(tmp_path):
    path = save(tmp_path, "Metric name,Oak,Elm|psnr,.78/.81,.76/.80|vif,.92/.91,.94/.95")
    scores = sr.read_scores(path, "higher", metrics=["zq", "zr"], columns={"method": "Metric name"})
    assert (scores.datasets, scores.metrics, order(scores)) == (("Elm", "Oak"), ("zq", "zr"), ["vif", "psnr"])
