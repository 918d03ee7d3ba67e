"""Tables that fit the page, the results paragraph, and the folder for a paper."""

import re
import shutil
import subprocess

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import steadyrank as sr
from builders import NONE, lettered, one_metric
from steadyrank.cli import main

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
both_layouts = pytest.mark.parametrize("layout", ["onecolumn", "twocolumn"])


def faults(folder, source, *, references=False):
    """What LaTeX holds against a document: boxes and floats that do not fit, and references that lead nowhere."""
    (folder / "document.tex").write_text(source)
    latex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "document"]
    for command in [latex, ["bibtex", "document"], latex, latex] if references else [latex]:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-1500:]
    return re.findall(r"Overfull.*|Float too large.*|.*undefined.*", done.stdout)


def document(layout, body):
    return f"\\documentclass[{layout}]{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{body}\n\\end{{document}}"


@pytest.fixture(scope="module")
def example():
    return sr.audit(sr.example(), checks=["bootstrap", "smaa"])


@pytest.fixture(scope="module")
def folder(example, tmp_path_factory):
    root = tmp_path_factory.mktemp("paper")
    sr.write_result(example, root / "result.arrow")
    done = CliRunner().invoke(
        main, ["paper", str(root / "result.arrow"), "--method", "mlp", "--out", str(root / "out")]
    )
    assert done.exit_code == 0, done.output
    return root / "out"


@needs_latex
@both_layouts
def test_the_examples_paper_compiles_and_fits(folder, tmp_path, layout):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    source = (folder / "main.tex").read_text().replace("\n\\documentclass", f"\n\\documentclass[{layout}]")
    assert layout in source.splitlines()[2] and len(list(folder.glob("*.pdf"))) == 3
    assert not faults(tmp_path, source, references=True)


def test_every_number_of_the_results_is_in_a_table(folder):
    tables = "".join(path.read_text() for path in folder.glob("table-*.tex"))
    numbers = re.findall(r"\d+\.\d+", (folder / "results.md").read_text())
    assert len(numbers) > 15
    assert set(numbers) <= set(re.findall(r"\d+\.\d+", tables))


def test_an_edited_file_stops_the_paper_and_nothing_is_replaced(folder, example, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    with (tmp_path / "main.tex").open("a") as file:
        file.write("% mine\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(sr.SteadyrankError, match=r"In the way: \S*main\.tex\. "):
        sr.write_paper(example, tmp_path, "knn")
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


@needs_latex
@both_layouts
def test_long_and_wide_tables_fit_with_booktabs_alone(tmp_path, layout):
    methods = ["W" * 90, "a_long-name/with many parts (tuned + ensembled, 4h)", *(f"method_{n}" for n in range(68))]
    values = np.random.default_rng(0).lognormal(0, 4, (70, 9, 2))
    bench = sr.Benchmark.from_arrays(values, methods=methods, metrics=["rmse", "runtime"])
    table = sr.results_table(bench, metric="rmse")
    parts = [table.to_latex(caption="50% of $x_1$", label="tab:a_b"), table.to_latex(transpose=True)]
    parts.append(sr.results_table(bench).to_latex())
    assert all(part.count(r"method\_") >= 68 for part in parts)
    assert not faults(tmp_path, document(layout, "Text.\n" + "\n".join(parts)))


@needs_latex
def test_a_table_without_a_caption_goes_into_the_authors_own_float(example, tmp_path):
    body = f"\\begin{{table}}\\caption{{Mine}}\n{sr.paper_table(example).to_latex()}\\end{{table}}"
    assert not faults(tmp_path, document("onecolumn", body))


def test_a_table_is_turned_if_that_makes_it_fit_unless_that_is_refused():
    table = sr.results_table(one_metric(np.random.default_rng(0).random((3, 14))), metric="accuracy")
    assert table.to_latex().count(r"\toprule") == 1 < table.to_latex(transpose=False).count(r"\toprule")
    assert len(table.to_markdown(transpose=True).partition("\n\n")[0].splitlines()) == 2 + 14


def test_digits_round_values_and_spreads_but_hide_no_small_value(tmp_path):
    bench = lettered([[[[0.81234, 0.91234]]], [[[0.0001, 0.0003]]]], ["accuracy"])
    sr.write_table(sr.results_table(bench), tmp_path / "t.md", digits=2, caption="One_two")
    text = (tmp_path / "t.md").read_text()
    assert "**0.86** ± 0.07" in text and "0.00020" in text and text.startswith("Table: One\\_two")


def test_a_label_that_latex_would_run_is_refused(tmp_path):
    with pytest.raises(sr.SteadyrankError, match="label"):
        sr.write_table(pl.DataFrame({"a": [1]}), tmp_path / "t.tex", label=r"}\input{x")


def test_a_log_loss_has_its_plain_mean_and_another_mean_is_named():
    table = sr.paper_table(lettered([[[1.4, 1], [0.0001, 100]], [[0.7, 2], [0.6, 8]]], ["log_loss", "rmse"]))
    assert dict(table["method", "log_loss"].rows()) == pytest.approx({"A": 0.70005, "B": 0.65})
    assert dict(table["method", "rmse"].rows()) == pytest.approx({"A": 10, "B": 4})
    assert "log\\_loss ↓" in str(table) and "rmse, geometric mean ↓" in str(table)


def test_marks_are_monotone_in_the_value():
    wobble = np.array([-1, 0, 1])
    seeds = [0.9 + 0.001 * wobble, 0.805 + 0.001 * wobble, 0.739 + 0.2 * wobble, 0.3 + 0.001 * wobble]
    entries = sr.results_table(lettered(np.array(seeds)[:, None, None], ["accuracy"])).entries
    assert entries.filter("not_apart")["method"].to_list() == ["B", "C"]


def test_a_poor_value_is_not_bold_because_the_rest_are_partial():
    holed = np.where(np.eye(3, 4), NONE, 1.0)
    bench = one_metric([*holed, [3.0] * 4, [100.0] * 4], "rmse")
    assert "D" not in sr.results_table(bench).entries.filter("best")["method"]


def test_controls_are_shown_and_are_never_the_best():
    bench = one_metric([[0.7, 0.8], [0.6, 0.7], [1.0, 1.0]])
    run = sr.rank(bench, methods=pl.DataFrame({"method": list("ABC"), "control": [None, None, "positive"]}))
    for table in (sr.paper_table(run), sr.results_table(run), sr.results_table(run, metric="accuracy")):
        last = next(line for line in str(table).splitlines() if "C (control)" in line)
        assert "1.000" in last and "**" not in last and "**0.7" in str(table)


def test_the_results_say_how_far_ahead_a_winner_is_and_where_it_lost():
    rival = np.linspace(0.5, 0.7, 20)
    text = sr.results_text(one_metric([rival + np.r_[-0.1, [0.1] * 19], rival]), method="A").paragraph
    for part in (
        "A ranks 1st of 2",
        "ahead of B",
        "0.690 against 0.600",
        "difference of 0.090",
        "dataset_1 (2nd of 2)",
    ):
        assert part in text
    assert "not shown to be" not in text


def test_the_results_keep_the_two_scopes_apart():
    noise = np.random.default_rng(0).normal(0, 0.001, (2, 9, 1, 5))
    means = np.array([[0.8] * 6 + [0.6] * 3, [0.7] * 9])[..., None, None]
    text = sr.results_text(lettered(means + noise, ["accuracy"]), method="A").paragraph
    assert re.search(r"other datasets like these, it is too close to call with B.*alone.*it is ahead of B", text)


def test_a_method_of_a_separate_group_is_told_of_within_it():
    audit = sr.audit(one_metric([[0.9, NONE], [0.8, NONE], [NONE, 0.7], [NONE, 0.6]]), checks=[])
    assert sr.results_text(audit, method="D").paragraph.startswith("D ranks 2nd of 2 methods that share")
    with pytest.raises(sr.SteadyrankError, match="no method"):
        sr.results_text(audit, method="E")


def test_the_methods_cite_only_what_the_results_report_unless_asked(example):
    assert "Lahdelma" not in str(sr.methods_text(example))
    assert all("Lahdelma" in str(sr.methods_text(example, checks=checks)) for checks in ("all", ["smaa"]))


def test_the_methods_tell_of_folds_only_where_there_are_several():
    rows = pl.DataFrame({"method": list("aabb"), "dataset": "d", "fold": [1, 2] * 2, "accuracy": [0.9, 0.8, 0.7, 0.5]})
    assert "Nadeau" in sr.methods_text(sr.rank(rows)).paragraph
    assert "Nadeau" not in sr.methods_text(sr.rank(rows.filter(fold=1))).paragraph


def test_averages_over_different_results_are_not_set_against_each_other():
    text = sr.results_text(one_metric([[0.9, 0.8, 0.2], [0.8, 0.7, NONE]]), method="A").paragraph
    assert "difference of 0.100" in text and "0.633" not in text


def test_the_examples_ranking_is_one_panel(example):
    assert sr.paper_table(example).to_latex().count(r"\toprule") == 1


def test_costs_from_different_machines_have_no_marks():
    rows = sr.example().to_table()
    parts = {lab: sr.read_scores(rows.filter((pl.col("method") == "mlp") == (lab == "A"))) for lab in "AB"}
    entries = sr.results_table(sr.merge(parts)).entries
    assert set(entries.filter(pl.col("best") | pl.col("not_apart"))["column"]) == {"accuracy", "auroc", "log_loss"}


@pytest.mark.parametrize("n_methods", range(40, 110, 3))
def test_no_page_of_a_long_table_is_left_with_a_few_rows(n_methods):
    bench = sr.Benchmark.from_arrays(np.random.default_rng(0).random((n_methods, 2, 1)), metrics=["accuracy"])
    latex = sr.results_table(bench).to_latex()
    rows = [part.partition(r"\bottomrule")[0].count("\\\\\n") for part in latex.split(r"\midrule")[1:]]
    assert sum(rows) == n_methods and min(rows) > 15


def test_the_legend_says_that_a_provisional_method_is_never_bold():
    values = [[0.7] * 5, [0.6] * 5, [0.5] * 5, [0.9] + [NONE] * 4]
    table = sr.results_table(one_metric(values), metric="accuracy")
    assert set(table.entries.filter("best")["method"]) == {"A"}
    assert "among the methods with a rank" in table.to_markdown()
    assert "with a rank" not in sr.results_table(one_metric(values[:3]), metric="accuracy").to_markdown()


def test_a_ratio_of_plain_means_on_one_dataset_is_never_called_geometric(tmp_path):
    errors = {"a": [1.0, 9.0] * 10, "b": [2.0, 3.0] * 10}
    rows = pl.DataFrame({**errors, "item": range(20)}).unpivot(index="item", variable_name="method", value_name="mae")
    sr.write_paper(sr.audit(rows, checks=[]), tmp_path, "a")
    texts = "".join(path.read_text() for path in tmp_path.glob("*.tex"))
    assert "a ratio of 2.00" in texts and "geometric" not in texts and "replicates, taken" not in texts


def test_nor_is_it_where_each_pair_shares_just_one_of_several_datasets(tmp_path):
    bench = one_metric([[1, 2, NONE], [2, NONE, 3], [NONE, 4, 6]], "rmse")
    audit = sr.audit(bench, checks="bootstrap")
    sr.write_paper(audit, tmp_path, "A")
    parts = ("results", "methods", "table-effects", "figure-effects")
    texts = [str(sr.methods_text(audit)), *((tmp_path / f"{part}.tex").read_text() for part in parts)]
    assert "the ratio of their means" in texts[0] and "a ratio of 0.500" in texts[1]
    assert not any("geometric" in text for text in texts)
    complete = sr.audit(one_metric([[1, 2, 2], [2, 3, 3], [3, 4, 6]], "rmse"), checks="bootstrap")
    assert all("geometric mean ratio" in str(text(complete)) for text in (sr.methods_text, sr.results_text))
