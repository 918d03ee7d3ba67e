import errno
import os
import threading
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from PIL import Image

import steadyrank as sr
from builders import one_metric
from files_of_ours import load, save, with_column
from steadyrank.cli import main
from steadyrank.files.ownership import ResultFolder, is_marked, marked

AUDIT = "audit a.arrow --checks dataset_discrimination --out out"


@pytest.fixture(autouse=True)
def scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [[0.9, 0.8, 0.7], [0.7, 0.8, 0.6], [0.5, 0.4, 0.3]]
    for name, values in {"a": rows, "b": rows[::-1]}.items():
        sr.write_scores(one_metric(values), f"{name}.arrow")
    sr.write_result(sr.rank("a.arrow"), "r.arrow")
    sr.write_result(sr.rank(sr.read_scores("a.arrow").drop(methods="A")), "two.arrow")


def command(words):
    return CliRunner().invoke(main, words.split(), catch_exceptions=False)


def test_a_merge_passes_on_no_stray_column():
    for name in "ab":
        rows = sr.read_scores(f"{name}.arrow").to_table().select("dataset", "value", method=name + pl.col("method"))
        rows.with_columns(metric=pl.lit("ari"), host="/home/me/" + pl.col("method")).write_csv(f"{name}.csv")
    with pytest.warns(UserWarning, match="host"):
        command("merge a.csv b.csv --out both.arrow")
    assert b"/home/me" not in Path("both.arrow").read_bytes()


def put(name, content=b"mine"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content)


def contents(folder="."):
    return {path.as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (AUDIT, "out/report.html"),
        (AUDIT, "out/result.arrow"),
        (AUDIT, "out/figures/dataset_discrimination.png"),
        ("check dataset_discrimination a.arrow --out out", "out/report.html"),
        ("report r.arrow", "report.html"),
        ("report r.arrow --out x.html", "x.html"),
        ("rank a.arrow --out x.arrow", "x.arrow"),
        ("rank a.arrow --write-recipe x.yaml", "x.yaml"),
        *((f"table a.arrow --out x.{ending}", f"x.{ending}") for ending in ("csv", "json", "md", "tex")),
        ("convert a.arrow --out x.arrow", "x.arrow"),
        ("merge a.arrow two.arrow --out x.arrow", "x.arrow"),
        ("compare a.arrow b.arrow --out x.arrow", "x.arrow"),
        ("place a.arrow --on two.arrow --out x.arrow", "x.arrow"),
    ],
)
def test_a_users_file_is_replaced_only_by_force_and_our_own_freely(words, name):
    put(name)
    before, refused = contents(), command(words)
    assert (refused.exit_code, refused.stdout, contents()) == (2, "", before)
    assert name in refused.stderr
    assert command(f"{words} --force").exit_code == 0
    assert Path(name).read_bytes() != b"mine"
    assert command(words).exit_code == 0


def test_everything_in_the_way_is_named_before_the_work(monkeypatch):
    monkeypatch.setattr(sr, "audit", lambda *_, **__: pytest.fail("The audit began."))
    names = ["out/report.html", "out/result.arrow", "out/figures/smaa.png"]
    for name in names:
        put(name)
    refused = command("demo --out out")
    assert (refused.exit_code, [name for name in names if name in refused.stderr]) == (2, names)


def test_other_figures_and_renamed_copies_are_never_deleted():
    command(AUDIT)
    mine = {"out/figures/standing.png": b"1", "out/figures/compare.png": b"2"}
    mine["out/figures/figure_1.png"] = Path("out/figures/dataset_discrimination.png").read_bytes()
    for name, content in mine.items():
        put(name, content)
    assert command("audit b.arrow --checks smaa --out out --no-figures --force").exit_code == 0
    assert contents("out").keys() == {*mine, "out/result.arrow"}
    assert contents("out/figures") == mine


def test_an_edited_page_is_the_users_and_cannot_stay_beside_a_new_result():
    command(AUDIT)
    put("out/report.html", Path("out/report.html").read_bytes().replace(b"Leaderboard", b"My leaderboard"))
    before = contents()
    assert (command(f"{AUDIT} --no-figures").exit_code, contents()) == (2, before)


def test_an_arrow_file_that_was_added_to_or_is_of_another_kind_is_the_users():
    save(with_column(load("r.arrow"), "comment", "mine"), Path("r.arrow"))
    table = load("b.arrow")
    save(table.append_column("comment", [["mine"] * len(table)]), Path("b.arrow"))
    pl.DataFrame({"x": [1]}).write_ipc("x.arrow")
    before = contents()
    for words in ("rank a.arrow --out r.arrow", "convert a.arrow --out b.arrow", "convert a.arrow --out two.arrow"):
        assert (command(words).exit_code, contents()) == (2, before)
    assert command("rank a.arrow --out x.arrow --force").exit_code == 0


def test_figures_being_a_file_is_said():
    put("out/figures")
    refused = command(f"{AUDIT} --force")
    assert (refused.exit_code, "figures is a file" in refused.stderr) == (2, True)


def test_no_page_stands_beside_another_result():
    command(AUDIT)
    assert command("report two.arrow --out out").exit_code == 2
    assert command("rank b.arrow --out out/result.arrow").exit_code == 0
    assert list(contents("out")) == ["out/result.arrow"]


@pytest.mark.parametrize("ending", ["png", "svg", "pdf"])
def test_a_figure_of_any_format_takes_a_mark(ending):
    buffer, name = BytesIO(), f"x.{ending}"
    Figure().savefig(buffer, format=ending)
    plain = buffer.getvalue()
    content = marked(plain, name)
    assert (is_marked(content, name), is_marked(plain, name), is_marked(content + b" ", name)) == (True, False, False)
    if ending == "png":
        assert Image.open(BytesIO(content)).text["Comment"].startswith("steadyrank")
    elif ending == "svg":
        assert ElementTree.fromstring(content)[-1].text.startswith("steadyrank")
    else:
        assert content[int(content.split()[-2]) :].startswith(b"xref")


def delivery(which):
    page = b'<head></head><p class="brand">steadyrank</p>'
    files = {"report.html": page, "figures/both.svg": b"</svg>", f"figures/{which}.pdf": b"startxref"}
    sr.write_result(sr.rank(f"{which}.arrow"), f"of_{which}.arrow")
    return {"result.arrow": load(f"of_{which}.arrow"), **{name: which.encode() + x for name, x in files.items()}}


def owners():
    shown = {name: content for name, content in contents("out").items() if "/." not in name}
    stored = {Path(f"of_{which}.arrow").read_bytes(): which for which in "ab"}
    return {stored.get(content) or chr(content[0]) for content in shown.values()}


def test_at_every_step_of_a_replacement_the_folder_is_of_one_result(monkeypatch):
    old, new, seen = delivery("a"), delivery("b"), []
    ResultFolder(Path("out")).replace(old)
    for name in ("unlink", "replace"):
        step = getattr(Path, name)
        monkeypatch.setattr(Path, name, lambda *a, step=step, **k: (step(*a, **k), seen.append(owners())))
    ResultFolder(Path("out")).replace(new)
    assert (seen[0], seen[-1], max(map(len, seen))) == ({"a"}, {"b"}, 1)


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_full_disk_or_an_interruption_leaves_the_earlier_audit_whole(monkeypatch, fault):
    ResultFolder(Path("out")).replace(delivery("a"))
    new, before, room = delivery("b"), contents("out"), iter([True, True, False])

    def fsync(_):
        if not next(room):
            raise fault

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises((sr.SteadyrankError, KeyboardInterrupt)):
        ResultFolder(Path("out")).replace(new)
    assert contents("out") == before


def test_two_writers_take_turns_and_clear_what_a_kill_left():
    put("out/figures/.x.png.steadyrank-unfinished")
    deliveries, done = [delivery(which) for which in "ab"], []

    def write(files):
        done.extend(ResultFolder(Path("out")).replace(files) for _ in range(10))

    threads = [threading.Thread(target=write, args=(files,)) for files in deliveries]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(done), len(owners()), len(contents("out"))) == (20, 1, 4)
