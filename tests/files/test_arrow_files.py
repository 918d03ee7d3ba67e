import getpass
import hashlib
import json
import os
import pickle
import socket
import struct
import subprocess
import sys
from dataclasses import replace
from functools import reduce

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import steadyrank as sr
from builders import lettered, one_metric, random_benchmark
from files_of_ours import (
    NAMES,
    assert_same_benchmark,
    assert_same_report,
    awkward_benchmark,
    edited,
    load,
    save,
    with_column,
)
from steadyrank.exchange.result_file import result_from_table, result_table
from steadyrank.files.digests import digest
from steadyrank.files.scores_file import from_own_table, read_own_file, scores_table
from steadyrank.mcda.checks import CHECKS


@pytest.fixture(scope="module")
def benchmark():
    return awkward_benchmark()


@pytest.fixture(scope="module")
def audit(benchmark):
    return sr.audit(benchmark, by="source", method="NA", seed=3, weights={"bio": 3, "batch": 2, "cost": 1})


@pytest.fixture(scope="module")
def run(benchmark):
    return sr.rank(benchmark, aggregation="topsis")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file.arrow"


def summarized():
    rows = {"method": list("AABB"), "dataset": list("xyxy"), "metric": "accuracy", "value": [0.5, 0.6, None, 0.8]}
    return sr.Benchmark.from_table(pl.DataFrame({**rows, "n": [5, 3, None, 1], "sd": [0.1, 0.2, None, None]}))


def unlabelled_runs():
    rows = {"method": list("AAABB"), "dataset": "x", "metric": "accuracy", "value": [0.5, 0.6, 0.9, 0.7, 0.8]}
    return sr.Benchmark.from_table(pl.DataFrame(rows))


def odd_annotations():
    about = {"method": ["A", "B"], "limit": [np.inf, -np.inf], "tags": [["a", "NA"], []], "values": ["", None]}
    return one_metric([[0.1], [np.nan]]).describe(methods=pl.DataFrame(about))


BENCHMARKS = {
    "awkward": awkward_benchmark,
    "a part": lambda: awkward_benchmark().select(methods=NAMES[:4], metrics=["runtime", "acc (%)"], source="real"),
    "holes and failures": lambda: random_benchmark(1),
    "long enough for dictionaries": lambda: random_benchmark(2, 130, 9),
    "one cell": lambda: one_metric([[0.5]]),
    "n and sd": summarized,
    "unlabelled runs": unlabelled_runs,
    "odd annotations": odd_annotations,
    "percent below one": lambda: one_metric([[90.0], [0.5], [0.25]], "f1 (%)"),
    "example": sr.example,
}


@pytest.mark.parametrize("make", BENCHMARKS.values(), ids=BENCHMARKS)
def test_a_benchmark_survives_both_files_exactly(make, path):
    written = make()
    sr.write_scores(written, path)
    assert_same_benchmark(sr.read_scores(path), written)
    assert_same_benchmark(result_from_table(result_table(sr.rank(written))).study.benchmark, written)


def test_every_report_survives_in_an_audit(audit, path):
    assert set(audit.reports) | set(audit.skipped["name"]) == {"run", *CHECKS} - {"datasets_needed", "changes"}
    assert len(audit.reports) > 20
    sr.write_result(audit, path)
    read = sr.read_result(path)
    assert_same_report(read, audit)
    assert read.study.recipe == audit.study.recipe
    assert repr(read) == repr(audit)
    np.testing.assert_array_equal(read.dataset_concordance.tau_matrix, audit.dataset_concordance.tau_matrix)


def test_every_report_survives_alone_and_when_taken_from_a_stored_audit(audit):
    stored = result_from_table(result_table(audit))
    for name, report in audit.reports.items():
        alone, taken = result_table(report), result_table(stored.reports[name])
        assert_same_report(result_from_table(alone), report)
        assert_same_report(result_from_table(taken), report)
        assert taken["hash"] == alone["hash"]


def test_the_scores_can_be_left_out_for_a_caller_that_has_them(run):
    whole = result_table(run)
    rest = whole.drop_columns([name for name in whole.column_names if name.startswith("scores.")])
    for result in (run, result_from_table(whole)):
        assert result_table(result, with_scores=False).equals(rest)


def test_nulls_and_empty_tables_survive():
    audit = sr.audit(one_metric([[0.5, 0.5], [0.5, 0.5], [np.nan, np.nan]]))
    read = result_from_table(result_table(audit))
    assert_same_report(read, audit)
    assert read.run.ranking["rank"].to_list() == [1, 1, None]
    assert read.run.group_scores.is_empty()
    assert read.run.group_scores.columns == ["group", "method", "score", "rank"]


def test_an_audit_of_methods_that_never_meet_survives():
    audit = sr.audit(one_metric([[0.9, np.nan], [0.8, np.nan], [np.nan, 0.7], [np.nan, 0.6]]))
    read = result_from_table(result_table(audit))
    assert read.run is None
    assert_same_report(read, audit)


def test_reading_shows_the_stored_numbers_and_not_new_ones(run):
    table = edited(result_table(run), "run.ranking", lambda t: t.with_columns(score=0.125))
    assert set(result_from_table(table).ranking["score"]) == {0.125}


def test_a_table_too_large_to_store_is_made_when_asked_for(benchmark):
    run = sr.rank(benchmark)
    table = result_table(replace(run, dataset_scores=lambda: run.dataset_scores))
    assert "run.dataset_scores" not in table.column_names
    assert result_from_table(table).dataset_scores.equals(run.dataset_scores)


def test_a_result_file_holds_its_recipe_for_later_calls(run, path):
    sr.write_result(run, path)
    for source in (path, sr.read_result(path), pickle.loads(pickle.dumps(sr.read_result(path)))):
        assert sr.rank(source).recipe.aggregation == "topsis"
        assert sr.rank(source).ranking.equals(run.ranking)
    assert sr.rank(path, aggregation="saw").recipe.aggregation == "saw"


def test_a_file_names_no_host_user_or_local_path(tmp_path, path):
    for lab in "ab":
        (tmp_path / f"{lab}.csv").write_text(
            f"method,dataset,accuracy,info\nA,{lab},0.9,\nB,{lab},0.8,\nC,{lab},,timeout\n"
        )
    sr.write_result(sr.audit(sr.merge(tmp_path / "a.csv", tmp_path / "b.csv")), path)
    text = json.dumps(load(path).to_pylist()) + str(load(path).schema.metadata)
    assert not any(word in text for word in (tmp_path.name, socket.gethostname(), f'"{getpass.getuser()}"'))


def test_polars_and_duckdb_open_a_result(audit, path):
    sr.write_result(audit, path)
    ranking = audit.run.ranking.select("method", "rank").rows()
    assert pl.read_ipc(path)["run.ranking"][0].struct.unnest().select("method", "rank").rows() == ranking
    database = duckdb.from_arrow(load(path))
    query = 'select r.method, r.rank from (select unnest("run.ranking") as r from result)'
    assert database.query("result", query).fetchall() == ranking
    assert len(database.fetchall()[0]) == load(path).num_columns


def test_polars_and_duckdb_open_scores(path):
    sr.write_scores(random_benchmark(0, 40, 9, holes=0, failures=0), path)
    assert pl.read_ipc(path).columns[:6] == ["method", "dataset", "metric", "polarity", "value", "status"]
    query = "select count(*) from scores where metric = 'ari'"
    assert duckdb.from_arrow(load(path)).query("scores", query).fetchall() == [(360,)]


def test_scores_that_lost_their_metadata_still_rank_the_right_way_up(path):
    sr.write_scores(lettered([[3.0, 90], [1.0, 95], [2.0, 92]], ["loose", "acc (%)"], {"loose": "lower"}), path)
    pl.read_ipc(path).clone().write_ipc(plain := path.with_name("plain.arrow"))
    assert read_own_file(plain) is None
    run = sr.rank(plain)
    assert run.ranking["method"].to_list() == ["B", "C", "A"]
    assert run.benchmark.select(metrics="acc (%)").values.ravel().tolist() == [0.9, 0.95, 0.92]


def test_a_result_that_went_through_polars_is_still_intact(audit, path):
    pl.DataFrame(result_table(audit)).write_ipc(path)
    assert_same_report(sr.read_result(path), audit)
    assert sr.verify(path).verdict == "reproduced"


def rewritten(table, change):
    """A scores table whose rows were changed by a program that carries the metadata along."""
    return change(pl.DataFrame(table)).to_arrow().replace_schema_metadata(table.schema.metadata)


def test_rows_in_another_order_are_the_same_benchmark(benchmark):
    table = rewritten(scores_table(benchmark), lambda rows: rows.sample(fraction=1, shuffle=True, seed=0))
    assert_same_benchmark(from_own_table(table), benchmark)


def test_edited_rows_are_checked_again_and_keep_their_cards(benchmark):
    table = scores_table(benchmark)
    fewer = from_own_table(rewritten(table, lambda rows: rows.filter(pl.col("method") != "007")))
    assert set(fewer.methods) == set(benchmark.methods) - {"007"}
    assert [card.group for card in fewer.cards] == ["cost", "batch", "bio"]
    with pytest.raises(sr.SteadyrankError, match="must lie between 0 and 1"):
        from_own_table(rewritten(table, lambda rows: rows.with_columns(pl.col("value") * 10)))
    flipped = from_own_table(rewritten(table, lambda rows: rows.with_columns(polarity=pl.lit("lower_is_better"))))
    assert {card.polarity for card in flipped.cards} == {"lower_is_better"}


def test_scores_written_without_the_engine_take_directions_from_the_caller(path):
    rows = {"method": ["A", "B"], "dataset": ["d", "d"], "metric": ["m", "m"], "value": [1, 2], "status": ["ok", "ok"]}
    header = {"steadyrank": '{"format": "steadyrank.scores", "schema_version": "1.0"}', "r": "never unserialized"}
    save(pa.table({**rows, "polarity": [None, None]}, metadata=header), path)
    assert sr.rank(path, {"m": "lower"}).first == ["A"]


def test_the_hash_is_the_one_that_the_definition_spells_out():
    def fold(words):
        def mix(x):
            x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
            x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
            return x ^ x >> 31

        return reduce(lambda h, word: mix(h ^ word), words, 0x9E3779B97F4A7C15)

    def word(value):
        if value is None or value == [] or value != value:
            return 0x7FF8000000000000
        if isinstance(value, list):
            return sum(fold([at, word(item)]) for at, item in enumerate(value, 1)) % 2**64
        raw = hashlib.sha256(value.encode()).digest()[:8] if isinstance(value, str) else struct.pack("<d", value + 0)
        return int.from_bytes(raw, "little")

    columns = {
        "é": ["模型", None, ""],
        "b": [0.1, np.nan, -0.0],
        "Z": [[1, None, 3], [], [2]],
        "a": [True, None, False],
    }
    names = sorted(columns, key=str.encode)
    rows = sorted(fold(map(word, row)) for row in zip(*(columns[name] for name in names), strict=True))
    expected = hashlib.sha256(b"".join(x.to_bytes(8, "little") for x in [len(names), *map(word, names), *rows]))
    columns["b"][2] = -0.0
    assert digest(pa.table(columns), names) == expected.hexdigest()


def test_the_hash_follows_content_and_not_its_encoding():
    def hashed(**columns):
        return digest(pa.table(columns), list(columns))

    plain = hashed(name=["a", "b", None], n=[1, 2, None], x=pa.nulls(3, pa.string()))
    factor = pa.DictionaryArray.from_arrays(pa.array([None, 0, 2], pa.int8()), ["b", "unused", "a"])
    assert hashed(x=pa.nulls(3, pa.bool_()), n=[np.nan, 2.0, 1.0], name=factor) == plain
    assert hashed(name=["b", "a", None], n=[1, 2, None], x=pa.nulls(3)) != plain
    assert hashed(name=["a", "b", "NA"], n=[1, 2, None], x=pa.nulls(3)) != plain
    assert hashed(n=[1, 1, 2]) != hashed(n=[1, 2, 2]) != hashed(n=[1, 2, np.nextafter(2, 3)])


def test_scores_given_in_another_order_give_the_same_hash(benchmark):
    rows = benchmark.to_table()
    tables = [result_table(sr.rank(sr.Benchmark.from_table(t))) for t in (rows, rows.reverse(), rows[1:])]
    assert tables[0]["hash"] == tables[1]["hash"] != tables[2]["hash"]


def test_a_result_of_a_later_minor_version_opens_and_keeps_what_is_unknown(run, path):
    table = edited(result_table(run), "run.ranking", lambda t: t.with_columns(later=pl.duration(days=1)))
    table = with_column(with_column(table, "schema_version", "1.99"), "licence", "CC0")
    table = with_column(table, "later_check.summary", pl.DataFrame({"finding": ["new"]}))
    table = with_column(table, "run.later_table", pl.DataFrame({"x": [1, 2]}))
    save(table.replace_schema_metadata({"later": "kept", "r": "dropped"}), path)
    read = sr.read_result(path)
    assert read.ranking.drop("later").equals(run.ranking)
    assert "does not know later_check" in " ".join((found := sr.verify(path)).notes)
    assert found.ok
    sr.write_result(read, path)
    assert load(path).equals(table)
    assert load(path).schema.metadata == {b"later": b"kept"}


def with_header(table, **changes):
    header = json.loads(table.schema.metadata[b"steadyrank"]) | changes
    return table.replace_schema_metadata({"steadyrank": json.dumps(header)})


def test_scores_of_a_later_minor_version_open_and_keep_what_is_unknown(benchmark, path):
    table = with_header(scores_table(benchmark), schema_version="1.99", licence="CC0")
    table = table.append_column("hardware", pa.array(["gpu"] * len(table)))
    read = sr.read_scores(save(table, path))
    assert_same_benchmark(read, benchmark)
    sr.write_scores(read, path)
    assert load(path).equals(table, check_metadata=True)


def test_a_later_major_version_is_refused_by_name(run, path):
    with pytest.raises(sr.SteadyrankError, match=r"file\.arrow is a result file of version 2\.0.*Update"):
        sr.read_result(save(pa.table({"format": ["steadyrank.result"], "schema_version": ["2.0"]}), path))
    with pytest.raises(sr.SteadyrankError, match=r"file\.arrow is a scores file of version 2\.0.*Update"):
        sr.read_scores(save(with_header(scores_table(run.benchmark), schema_version="2.0"), path))


@pytest.mark.parametrize("share", [0.001, 0.5, 0.999])
def test_a_truncated_file_says_so(run, path, share):
    for write, read in ((sr.write_result, sr.read_result), (sr.write_scores, sr.read_scores)):
        write(run, path)
        path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
        with pytest.raises(sr.SteadyrankError, match=r"file\.arrow is a truncated or damaged Arrow file"):
            read(path)


def test_a_foreign_file_says_what_it_is(benchmark, path):
    with pytest.raises(sr.SteadyrankError, match="does not exist"):
        sr.read_result(path)
    path.write_text("method,rank")
    with pytest.raises(sr.SteadyrankError, match="not an Arrow file"):
        sr.read_result(path)
    with pytest.raises(sr.SteadyrankError, match="an Arrow file of something else"):
        sr.read_result(save(pa.table({"x": [1]}), path))
    with pytest.raises(sr.SteadyrankError, match="is a scores file"):
        sr.read_result(save(scores_table(benchmark), path))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda t: t.drop_columns("scores.cells"), "lacks 'scores.cells'"),
        (lambda t: t.drop_columns("run.summary"), "lacks 'run.summary'"),
        (lambda t: edited(t, "run.ranking", lambda x: x.drop("rank")), "run.ranking lacks rank"),
        (lambda t: edited(t, "run.ranking", lambda x: x.cast({"score": pl.String})), "holds string, not float"),
        (lambda t: pa.concat_tables([t, t]), "2 rows"),
        (lambda t: t[:0], "0 rows"),
        (lambda t: with_column(t, "schema_version", "one"), "schema_version is 'one'"),
    ],
)
def test_a_result_that_breaks_the_definition_says_where(run, damage, message):
    with pytest.raises(sr.SteadyrankError, match=f"not a valid result file.*{message}"):
        result_from_table(damage(result_table(run)))


def test_a_flipped_byte_gives_a_message_or_a_failed_verification_or_does_no_harm(path):
    run = sr.rank(one_metric([[0.9, 0.3], [0.8, 0.7]]))
    sr.write_result(run, path)
    whole, refused = path.read_bytes(), 0
    for at in np.random.default_rng(0).integers(len(whole), size=60):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x04]) + whole[at + 1 :])
        try:
            passed = sr.verify(path).ok
        except sr.SteadyrankError:
            passed = False
        refused += not passed
        assert not passed or sr.read_result(path).ranking.equals(run.ranking)
    assert refused > 10


@pytest.mark.parametrize("write", [sr.write_scores, sr.write_result])
def test_an_interrupted_write_leaves_the_old_file(run, path, write, monkeypatch):
    write(sr.rank(one_metric([[0.5]])), path)
    old = path.read_bytes()

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("os.fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write(run, path)
    assert path.read_bytes() == old
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("write", [sr.write_scores, sr.write_result])
def test_a_write_that_runs_out_of_room_leaves_the_old_file(run, path, write):
    resource = pytest.importorskip("resource")
    write(sr.rank(one_metric([[0.5]])), path)
    old, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(sr.SteadyrankError, match="could not be written and is unchanged"):
            write(run, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == old
    assert list(path.parent.iterdir()) == [path]


def test_a_write_does_not_take_the_place_of_a_pipe_or_a_folder(run, path):
    os.mkfifo(path)
    for target in (path, path.parent):
        with pytest.raises(sr.SteadyrankError, match="a folder, a pipe or a device"):
            sr.write_result(run, target)
    assert path.is_fifo()


def test_a_write_never_replaces_a_table_of_another_kind(benchmark, run, path):
    sr.write_scores(benchmark, path)
    with pytest.raises(sr.SteadyrankError, match="not a result file"):
        sr.write_result(sr.rank(path), path)
    assert_same_benchmark(sr.read_scores(path), benchmark)
    with pytest.raises(sr.SteadyrankError, match=r"End it in \.arrow"):
        sr.write_scores(benchmark, path.with_suffix(".csv"))


def test_reading_and_writing_our_files_does_not_import_pandas(tmp_path):
    sr.write_scores(awkward_benchmark(), tmp_path / "scores.arrow")
    sr.write_result(sr.rank(sr.example()), tmp_path / "result.arrow")
    script = (
        "import sys, steadyrank as sr; sr.read_scores('scores.arrow'); sr.read_result('result.arrow').ranking\n"
        "sr.write_result(sr.rank('scores.arrow'), 'new.arrow'); print('pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "False"
