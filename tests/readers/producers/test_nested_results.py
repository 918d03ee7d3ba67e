import json

import pytest

import steadyrank as sr
from builders import HIGHER, LOWER
from saved_tables import cells
from steadyrank.benchmark import FAILED, MISSING


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def scores(bench):
    return dict(sr.rank(bench).ranking.select("method", "score").rows())


def harness(arguments, results, **fields):
    config = {"model": "hf", "model_args": arguments, "num_fewshot": 0}
    return {"results": results, "versions": dict.fromkeys(results, 0), "config": config, **fields}


def test_the_old_harness_joins_a_models_files_and_leaves_out_standard_errors(tmp_path):
    for model, acc, ppl in (("alder", 0.6, 4.0), ("birch", 0.5, 9.0)):
        save(tmp_path / f"{model}1.json", harness(f"pretrained={model}", {"quiz": {"acc": acc, "acc_stderr": 0.1}}))
        save(tmp_path / f"{model}2.json", harness(f"dtype=half,pretrained={model}", {"cloze": {"ppl": ppl}}))
    bench = sr.read_scores(tmp_path)
    assert (set(bench.metrics), scores(bench)) == ({"acc", "ppl"}, {"alder": 1, "birch": 0})


def test_the_harness_gives_directions_and_the_spread_behind_a_standard_error(tmp_path):
    for model, value in (("alder", 0.2), ("birch", 0.4)):
        results = {"toxic": {"alias": "toxic", "sample_len": 400, "rude,none": value, "rude_stderr,none": 0.02}}
        fields = {"higher_is_better": {"toxic": {"rude": False}}, "n-samples": {"toxic": {"effective": 400}}}
        save(tmp_path / model / "results_1.json", harness({"pretrained": model}, results, **fields))
    bench = sr.read_scores(tmp_path)
    assert (bench.metrics, bench.cards[0].polarity, bench.notes) == (("rude",), LOWER, ())
    assert (bench.n.ravel().tolist(), bench.sd.ravel().tolist()) == ([400, 400], pytest.approx([0.4, 0.4]))


@pytest.mark.parametrize(
    "grouping",
    [
        {"group_subtasks": {"exam": ["arts", "law"], "arts": ["music", "verse"], "sums": []}},
        {
            "configs": {task: {"group": "exam"} for task in ("music", "verse", "law")},
            "groups": {"exam": {}, "arts": {}},
        },
    ],
)
def test_a_group_of_tasks_counts_once(tmp_path, grouping):
    for model, exam, sums in (("alder", 0.7, 0.1), ("birch", 0.4, 0.3)):
        results = {
            task: {"acc,none": exam + at / 50} for at, task in enumerate(("exam", "arts", "music", "verse", "law"))
        }
        save(
            tmp_path / f"{model}.json",
            harness(f"pretrained={model}", results | {"sums": {"acc,none": sums}}, **grouping),
        )
    bench = sr.read_scores(tmp_path)
    assert set(bench.datasets) == {"music", "verse", "law", "sums"}
    assert scores(bench) == pytest.approx({"alder": 0.5, "birch": 0.5})


def test_a_task_with_many_metrics_counts_as_one(tmp_path):
    for model, acc, match in (("alder", 0.7, 0.1), ("birch", 0.4, 0.3)):
        results = {task: {"acc,none": acc + at / 50, "acc_norm,none": match} for at, task in enumerate("abc")}
        results["sums"] = {"exact_match,strict-match": match, "exact_match,flexible-extract": match + 0.1}
        save(tmp_path / f"{model}.json", harness(f"pretrained={model}", results))
    assert scores(sr.read_scores(tmp_path)) == pytest.approx({"alder": 0.75, "birch": 0.25})
    assert scores(sr.read_scores(tmp_path, metrics="acc_norm")) == {"birch": 1, "alder": 0}
    assert scores(sr.read_scores(tmp_path, ignore="acc")) == {"birch": 1, "alder": 0}


def test_a_metric_in_percent_on_one_task_is_brought_to_the_scale_of_the_others(tmp_path):
    save(tmp_path / "a.json", harness("pretrained=alder", {"spans": {"f1": 75.0}, "counts": {"f1": 0.25}}))
    assert cells(sr.read_scores(tmp_path)) == {("alder", "spans", "f1"): 0.75, ("alder", "counts", "f1"): 0.25}


def test_runs_with_other_settings_or_shots_are_not_averaged(tmp_path):
    for at, (arguments, shots) in enumerate([("revision=1", 0), ("revision=2,api_key=hush", 0), ("revision=2", 5)]):
        run = harness(f"pretrained=alder,{arguments}", {"quiz": {"acc,none": at / 4}}, **{"n-shot": {"quiz": shots}})
        save(tmp_path / f"{at}.json", run)
    assert cells(sr.read_scores(tmp_path)) == {
        ("alder (revision=1)", "quiz (0-shot)", "acc"): 0,
        ("alder (revision=2)", "quiz (0-shot)", "acc"): 0.25,
        ("alder (revision=2)", "quiz (5-shot)", "acc"): 0.5,
    }


def test_a_group_over_all_the_benchmarks_does_not_make_one_of_them(tmp_path):
    groups = {"board": ["exam", "sums", "riddles"], "exam": ["music", "verse", "law", "maps"]}
    for model, exam, rest in (("alder", 0.4, 0.6), ("birch", 0.5, 0.5)):
        found = dict.fromkeys(("board", "exam", *groups["exam"]), exam) | {"sums": rest, "riddles": rest}
        results = {name: {"acc,none": value} for name, value in found.items()}
        save(tmp_path / f"{model}.json", harness(f"pretrained={model}", results, group_subtasks=groups))
    assert scores(sr.read_scores(tmp_path)) == pytest.approx({"alder": 2 / 3, "birch": 1 / 3})


@pytest.mark.parametrize("counted", [True, False])
def test_a_trial_on_five_questions_is_not_compared_with_full_runs(tmp_path, counted):
    for at, (model, acc, limit) in enumerate([("a", 0.6, None), ("b", 0.5, None), ("b", 1.0, 5), ("c", 1.0, 5)]):
        run = harness(f"pretrained={model}", {"quiz": {"acc,none": acc}})
        run["config"]["limit"] = limit
        save(tmp_path / f"{at}.json", run | ({"n-samples": {"quiz": {"effective": limit or 900}}} if counted else {}))
    assert cells(sr.read_scores(tmp_path)) == {("a", "quiz", "acc"): 0.6, ("b", "quiz", "acc"): 0.5}


def test_other_settings_for_generation_make_other_methods(tmp_path):
    for at, settings in enumerate([None, "temperature=0.7", {"temperature": 1.5}]):
        run = harness("pretrained=alder", {"quiz": {"acc,none": at / 4}})
        run["config"]["gen_kwargs"] = settings
        save(tmp_path / f"{at}.json", run)
    assert sr.read_scores(tmp_path).methods == ("alder", "alder (temperature=0.7)", "alder (temperature=1.5)")


def test_bleu_below_one_is_still_out_of_100(tmp_path):
    for model, easy, hard in (("alder", 30.0, 0.5), ("birch", 0.9, 0.75)):
        results = {"easy": {"bleu,none": easy}, "hard": {"bleu,none": hard}}
        save(tmp_path / f"{model}.json", harness(f"pretrained={model}", results))
    assert sr.read_scores(tmp_path).values.ravel().tolist() == pytest.approx([0.3, 0.005, 0.009, 0.0075])


def task(name, **splits):
    entries = {
        split: [{"hf_subset": subset, "main_score": x, "ndcg_at_1": 1 - x} for subset, x in subsets.items()]
        for split, subsets in splits.items()
    }
    return {"task_name": name, "evaluation_time": 3.5, "scores": entries}


@pytest.fixture
def mteb(tmp_path):
    save(tmp_path / "lab__alder/r1/Pairs.json", task("Pairs", dev={"en": 0.125}, test={"en": 0.75, "de": 0.25}))
    save(tmp_path / "lab__alder/r2/MSMARCO.json", task("MSMARCO", dev={"default": 0.375}, test={"default": 0.875}))
    save(tmp_path / "birch/r1/Pairs.json", task("Pairs", dev={"en": 0.25}, test={"en": 0.625}))
    save(tmp_path / "birch/r1/MSMARCO.json", task("MSMARCO", dev={"default": 0.25}))
    save(tmp_path / "birch/r1/model_meta.json", {"name": "firm/birch", "n_parameters": 5})
    return tmp_path


def test_mteb_gives_the_main_score_on_the_split_that_its_leaderboard_uses(mteb):
    bench = sr.read_scores(mteb)
    assert (bench.methods, bench.metrics, bench.cards[0].polarity) == (
        ("firm/birch", "lab/alder"),
        ("main_score",),
        HIGHER,
    )
    assert (cells(bench)["lab/alder", "Pairs", "main_score"], cells(bench)["lab/alder", "MSMARCO", "main_score"]) == (
        0.5,
        0.375,
    )


def test_a_model_gains_nothing_by_skipping_a_hard_subset(mteb):
    assert sr.rank(mteb, ignore="MSMARCO").first == ["lab/alder"]


def test_another_metric_or_split_of_mteb_can_be_chosen(mteb):
    assert cells(sr.read_scores(mteb, metrics="ndcg_at_1"))["firm/birch", "Pairs", "ndcg_at_1"] == 0.375
    assert cells(sr.read_scores(mteb, where={"split": "dev"}))["lab/alder", "Pairs", "main_score"] == 0.125
    with pytest.raises(sr.SteadyrankError, match="accuracy"):
        sr.read_scores(mteb, metrics="accuracy")


def test_two_revisions_are_one_method_and_the_later_mteb_counts(mteb):
    for revision, version, score in (("r1", "1.9.0", 0.25), ("r2", "1.10.0", 0.125), ("external", "2.0.0", 0.875)):
        pairs = task("Pairs", test={"en": score, "de": score}) | {"mteb_version": version}
        save(mteb / f"lab__alder/{revision}/Pairs.json", pairs)
    bench = sr.read_scores(mteb)
    assert (bench.methods, cells(bench)["lab/alder", "Pairs", "main_score"]) == (("firm/birch", "lab/alder"), 0.125)


def test_a_task_with_a_split_for_each_length_is_the_mean_of_them(tmp_path):
    for model, short, long in (("alder", 0.75, 0.75), ("birch", 0.875, 0.0)):
        splits = {"test_256": {"default": short}, "test_1024": {"default": short}, "test_32768": {"default": long}}
        save(tmp_path / model / "r1/Needle.json", task("Needle", **splits))
    assert sr.read_scores(tmp_path).values.ravel().tolist() == pytest.approx([0.75, 1.75 / 3])


def test_one_models_extra_test_split_does_not_displace_the_split_that_all_ran(tmp_path):
    save(tmp_path / "alder/r1/Shop.json", task("Shop", dev={"default": 0.25}, test={"default": 0.875}))
    save(tmp_path / "birch/r1/Shop.json", task("Shop", dev={"default": 0.5}))
    assert sr.read_scores(tmp_path).values.ravel().tolist() == [0.25, 0.5]
    save(tmp_path / "cedar/r1/Shop.json", task("Shop", dev={"default": 0.125}, test={"default": 0.75}))
    assert list(cells(sr.read_scores(tmp_path)).values()) == [0.875, 0.75]


def test_a_task_with_no_test_split_is_the_mean_of_all_that_it_has(tmp_path):
    save(tmp_path / "alder/r1/Web.json", task("Web", train={"en": 0.75}, dev={"en": 0.5}, dev2={"en": 0.25}))
    assert sr.read_scores(tmp_path).values.item() == 0.5


@pytest.mark.parametrize("with_aggregate", [(), ("alder",), ("alder", "birch")])
def test_the_twelve_forums_of_cqadupstack_are_one_task(tmp_path, with_aggregate):
    forums = [f"{letter}Forum" for letter in "ABCDEFGHIJKL"]
    for model, mean, count in (("alder", 0.25, 12), ("birch", 0.5, 12), ("cedar", 0.75, 11)):
        found = {f"CQADupstack{forum}Retrieval": mean + (at - 5.5) / 64 for at, forum in enumerate(forums[:count])}
        found |= {"Pairs": 1 - mean} | ({"CQADupstackRetrieval": mean} if model in with_aggregate else {})
        for name, score in found.items():
            save(tmp_path / model / f"r1/{name}.json", task(name, test={"default": score}))
    bench = sr.read_scores(tmp_path)
    assert bench.datasets == ("CQADupstackRetrieval", "Pairs")
    assert bench.values[:, 0, 0].tolist() == pytest.approx([0.25, 0.5, float("nan")], nan_ok=True)


def test_a_broken_file_among_the_results_is_an_error_and_a_foreign_one_is_named(mteb):
    save(mteb / "birch/r1/Old.json", {"mteb_dataset_name": "Old", "test": {"accuracy": 0.5}})
    assert any("Old.json" in note for note in sr.read_scores(mteb).notes)
    (mteb / "birch/r1/Cut.json").write_text('{"task_name": "Cut", "sco')
    with pytest.raises(sr.SteadyrankError, match=r"Cut\.json"):
        sr.read_scores(mteb)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("lm_eval", {"results": {"quiz": {"acc": 0.5}}, "config": {"model": "hf"}}),
        ("mteb", {"task_name": "Quiz", "scores": {"test": [{"main_score": 0.5}]}}),
        ("open_problems", [{"method_name": "a", "dataset_name": "d", "metric_values": 0.5}]),
        ("google_benchmark", {"context": {}, "benchmarks": [{"name": "a", "real_time": 1}]}),
    ],
)
def test_a_near_miss_is_not_the_producer(tmp_path, name, content):
    save(tmp_path / "results.json", content)
    with pytest.raises(sr.SteadyrankError, match=f"fields that {name} writes"):
        sr.read_scores(tmp_path, reading=name)


def test_open_problems_v4_has_parameter_sets_controls_and_failures(tmp_path):
    def run(method, values, parameters=None, code=0):
        names = {"dataset_name": "lung", "method_name": method, "paramset_name": parameters}
        found = {"metric_names": ["mix", "drift"][: len(values)], "metric_values": values}
        return {**names, "succeeded": code == 0, "run_exit_code": [code], **found}

    runs = [run("alder", [0.9, 1.0], "hvg"), run("alder", [0.7, 2.0], "full"), run("random_cells", [0.1, 9.0])]
    save(tmp_path / "results.json", [*runs, run("birch", [], code=137), run("cedar", [], code=99)])
    save(tmp_path / "metric_info.json", [{"name": "mix", "maximize": True}, {"name": "drift", "maximize": False}])
    methods = [{"name": name, "type": "method"} for name in ("alder", "birch", "cedar")]
    save(tmp_path / "method_info.json", [*methods, {"name": "random_cells", "type": "control_method"}])
    bench = sr.read_scores(tmp_path)
    assert bench.methods == ("alder (full)", "alder (hvg)", "birch", "cedar", "random_cells")
    assert {m: card.polarity for m, card in zip(bench.metrics, bench.cards, strict=True)} == {
        "mix": HIGHER,
        "drift": LOWER,
    }
    assert bench.method_table["control"].to_list() == [None, None, None, None, "random"]
    assert bench.status[2:4, 0, 0].tolist() == [FAILED, MISSING]
    combined = {path.stem: json.loads(path.read_text()) for path in tmp_path.iterdir()}
    save(tmp_path / "apart/task_results.json", combined)
    for source in (tmp_path / "apart/task_results.json", tmp_path):
        again = sr.read_scores(source)
        assert (cells(again), again.method_table.rows()) == (cells(bench), bench.method_table.rows())
