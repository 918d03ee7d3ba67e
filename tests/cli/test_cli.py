import json
import subprocess
import sys

import polars as pl
import pytest
from click.testing import CliRunner

import steadyrank as sr
from steadyrank.cli import main

TABLE = "method,dataset,metric,value\n" + "".join(
    f"{method},{dataset},{metric},{value + step}\n"
    for method, values in {"A": (0.8, 0.1), "B": (0.6, 0.5), "C": (0.2, 0.3)}.items()
    for dataset, step in (("d1", 0), ("d2", 0.1))
    for metric, value in zip(("accuracy", "kbet"), values, strict=True)
)


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scores.csv").write_text(TABLE)
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


@pytest.mark.usefixtures("under_cards")
def test_an_audit_of_duo_prints_its_findings_and_writes_its_files(command, data, tmp_path):
    result = command("audit", data / "duo2018" / "scores.csv", "--out", "out")
    assert result.exit_code == 0
    stored, printed = sr.read_result("out/result.arrow"), " ".join(result.stdout.split())
    assert stored.run.first == ["Seurat"]
    assert stored.aggregation_agreement.mean_tau == pytest.approx(0.657, abs=5e-4)
    assert all(sentence in printed for sentence in (stored.findings[0], *stored.answers["answer"]))
    for name in ("bootstrap", "dataset_struggle"):
        assert (tmp_path / "out" / "figures" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert "Seurat" in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert command("verify", "out/result.arrow").exit_code == 0


def test_an_unknown_direction_exits_with_the_flag_to_add(command):
    result = command("rank", "scores.csv")
    assert result.exit_code == 2
    assert "--higher kbet" in result.stderr
    assert "Traceback" not in result.output


@pytest.mark.usefixtures("under_cards")
def test_the_recipes_flags_reach_the_ranking(command):
    flags = ["--lower", "kbet", "--weights", "accuracy=3", "--weights", "kbet=1", "--drop", "dataset=d2"]
    rows = json.loads(command("rank", "scores.csv", *flags, "--format", "json").stdout)
    assert {row["method"]: row["score"] for row in rows} == pytest.approx({"A": 0.85, "B": 0.45, "C": 0.275})


@pytest.mark.parametrize("flag", ["--rename", "--markers", "--weights", "--groups"])
def test_a_name_with_two_values_or_with_none_is_refused(command, flag):
    for words, said in (((flag, "A=1", flag, "A=2"), "A is given two values"), ((flag, "A"), "not of the form")):
        refused = command("rank", "scores.csv", "--higher", "kbet", *words)
        assert (refused.exit_code, said in refused.stderr) == (2, True)


def test_a_name_may_hold_an_equals_sign(command, tmp_path):
    (tmp_path / "scores.csv").write_text(TABLE.replace("A,", "k=1,").replace("kbet", "top=5"))
    flags = ["--higher", "top=5", "--weights", "top=5=1", "--weights", "accuracy=0", "--drop", "method=k=1"]
    rows = json.loads(command("rank", "scores.csv", *flags, "--rename", "B=k=2", "--format", "json").stdout)
    assert [row["method"] for row in rows] == ["k=2", "C"]


def test_a_result_file_brings_its_recipe(command):
    first = command(
        "rank", "scores.csv", "--higher", "kbet", "--aggregation", "vikor", "--out", "r.arrow", "--format", "csv"
    )
    assert pl.read_csv(first.stdout.encode())["score"].max() <= 0
    assert command("rank", "r.arrow", "--format", "csv").stdout == first.stdout


@pytest.mark.parametrize(
    "words",
    [
        ("rank", "--out"),
        ("rank", "--write-recipe"),
        ("convert", "--out"),
        ("table", "--out"),
    ],
)
def test_no_command_writes_over_its_input(command, tmp_path, words):
    (tmp_path / "link.csv").symlink_to("scores.csv")
    result = command(words[0], "scores.csv", "--higher", "kbet", words[1], "link.csv")
    assert (result.exit_code, "overwritten" in result.stderr) == (2, True)
    assert (tmp_path / "scores.csv").read_text() == TABLE


def test_an_audit_does_not_write_over_the_result_it_reads(command, tmp_path):
    command("rank", "scores.csv", "--higher", "kbet", "--out", "out/result.arrow")
    before = (tmp_path / "out" / "result.arrow").read_bytes()
    assert command("audit", "out/result.arrow", "--out", "out").exit_code == 2
    assert (tmp_path / "out" / "result.arrow").read_bytes() == before


@pytest.mark.usefixtures("under_cards")
def test_a_new_method_is_placed_with_the_earlier_cards(command, tmp_path):
    command("rank", "scores.csv", "--lower", "kbet", "--out", "r.arrow")
    (tmp_path / "new.csv").write_text(
        TABLE.splitlines()[0] + "\nN,d1,accuracy,0.7\nN,d1,kbet,0.2\nN,d2,accuracy,0.8\nN,d2,kbet,0.3\n"
    )
    rows = json.loads(command("place", "new.csv", "--on", "r.arrow", "--format", "json").stdout)
    assert {row["method"]: row["score"] for row in rows} == pytest.approx(
        {"A": 0.925, "N": 0.75, "C": 0.375, "B": 0.325}
    )


def test_the_files_are_written_when_nobody_reads_the_output(command, tmp_path):
    words = "check dataset_discrimination scores.csv --higher kbet --out out"
    process = subprocess.Popen([sys.executable, "-m", "steadyrank", *words.split()], stdout=subprocess.PIPE)
    process.stdout.close()
    process.wait()
    assert (tmp_path / "out" / "report.html").is_file()


def test_no_figure_is_left_from_an_earlier_result(command, tmp_path):
    for name in ("dataset_discrimination", "aggregation_agreement"):
        command("check", name, "scores.csv", "--higher", "kbet", "--out", "out")
        (tmp_path / "out" / "figures" / "mine.png").touch()
    left = {path.stem for path in (tmp_path / "out" / "figures").iterdir()}
    assert left == {"aggregation_agreement", "aggregation_effect", "mine"}


def test_one_check_takes_its_options(command):
    words = ("check", "dataset_concordance", "scores.csv", "--higher", "kbet")
    assert command(*words, "--set", "threshold=0.9").exit_code == 0
    refused = command(*words, "--set", "treshold=0.9")
    assert (refused.exit_code, "It has threshold" in refused.stderr) == (2, True)


def test_the_cards_are_listed(command):
    assert len(json.loads(command("cards", "--format", "json").stdout)) >= 60
    assert "lower_is_better" in command("cards", "Runtime (s)").stdout


def test_ranking_imports_no_heavy_library(command):
    script = (
        "import sys; from steadyrank.cli import main\n"
        "main(['rank', 'scores.csv', '--higher', 'kbet'], standalone_mode=False)\n"
        "print(sorted({'scipy', 'pandas', 'plotnine', 'pyarrow', 'matplotlib', "
        "'steadyrank.mcda', 'steadyrank.plot'} & set(sys.modules)))"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed.splitlines()[-1] == "[]"


def test_the_table_of_measured_values_has_a_column_for_each_dataset(command):
    printed = command("table", "scores.csv", "--higher", "kbet", "--metric", "accuracy", "--format", "json").stdout
    assert {row["method"]: row["d2"] for row in json.loads(printed)} == pytest.approx({"A": 0.9, "B": 0.7, "C": 0.3})


def test_the_table_of_an_audit_has_the_intervals_of_its_page(command):
    audit = sr.audit(sr.example(), checks=["bootstrap"], seed=1)
    sr.write_result(audit, "result.arrow")
    ends = ["rank_low", "rank_high"]
    assert not sr.paper_table(audit.run).select(ends).equals(audit.bootstrap.intervals.select(ends))
    table = pl.read_csv(command("table", "result.arrow", "--format", "csv").stdout_bytes)
    assert table.select(ends).rows() == audit.bootstrap.intervals.select(ends).rows()
    assert "mlp" not in command("table", "result.arrow", "--drop", "method=mlp").stdout


def test_running_out_of_memory_is_no_traceback(command, monkeypatch):
    def exhausted(*arguments, **keywords):
        raise MemoryError

    monkeypatch.setattr(sr, "rank", exhausted)
    result = command("rank", "scores.csv", "--higher", "kbet")
    assert (result.exit_code, "Out of memory" in result.stderr) == (2, True)
