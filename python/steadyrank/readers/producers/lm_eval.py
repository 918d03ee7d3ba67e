"""The result files of lm-evaluation-harness, before and since version 0.4, and the samples beside them."""

import glob
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from steadyrank.cards import HIGHER, LOWER
from steadyrank.readers.producers.definitions import pairs_of, settings_of
from steadyrank.readers.producers.evaluations import Item, Result, items_of, produced, spread, told_apart
from steadyrank.readers.producers.output import Document, Output, Produced, field, is_number, notes_of
from steadyrank.readers.sources import file_labels

# In the order in which the harness itself looks for a model's name.
_NAMING = ("peft", "delta", "pretrained", "model", "path", "engine")
# The directions that versions before 0.4 do not record, and that no card gives.
_UNRECORDED = {
    **dict.fromkeys(("mc1", "mc2", "exact"), HIGHER),
    **dict.fromkeys(("likelihood_difference", "pct_stereotype"), LOWER),
}
_SAMPLES = re.compile(r"samples_(.+)_([^_]+)\.jsonl")
Results = Mapping[str, Any]


def read(output: Output) -> Produced | None:
    """A dataset for each task. A group's own score is left out, and its tasks share the weight of one."""
    files, chosen = _files(output)
    if not files:
        return None
    tasks = [[x for x in own["results"] if x not in _groups(own) and x in (chosen or [x])] for _, own in files]
    runs = [(method, files[at], task) for at, method in enumerate(_methods(files, tasks)) for task in tasks[at]]
    shots = {(task, _shots(file.content, task)) for _, file, task in runs}
    varied, groups = Counter(task for task, count in shots if count is not None), _benchmarks(files, tasks)
    results = []
    for method, file, task in runs:
        # Scores with different numbers of examples in the prompt cannot be compared.
        count = _shots(file.content, task)
        dataset = f"{task} ({count}-shot)" if varied[task] > 1 and count is not None else task
        group = groups.get(task, dataset) if groups else None
        results += [x._replace(method=method, dataset=dataset, group=group) for x in _results(file, task, output)]
    words = "The scores of groups repeat those of their tasks, and are left out: {names}."
    notes = notes_of({words: sorted(name for _, content in files for name in _groups(content))}, "summaries")
    notes += output.unread(files, "samples_*.jsonl", "*_write_out_info.json")
    return produced("lm-evaluation-harness results", results, output.options, notes)


def _files(output: Output) -> tuple[list[Document], set[str]]:
    """The results, also those beside a file of samples; and the tasks, if only their samples were given."""
    samples = [(path, name[1], name[2]) for path, _ in output.files() if (name := _SAMPLES.fullmatch(path.name))]
    beside = (x for path, _, date in samples for x in path.parent.glob(f"*_{glob.escape(date)}.json"))
    found = output.including(beside).documents_with(results=Mapping, versions=Mapping, config=Mapping)
    own = [x for x in found if all(isinstance(scores, Mapping) for scores in x.content["results"].values())]
    chosen = {task for _, task, _ in samples if len(samples) == len(output.sources)}
    return [x for x in own if "model" in x.content["config"]], chosen


def _memberships(content: Results) -> Iterator[tuple[str, str]]:
    """Each task or group with the group that it is in. The first releases of 0.4 say so only in a task's config."""
    if "group_subtasks" in content:
        yield from ((task, group) for group, tasks in (content["group_subtasks"] or {}).items() for task in tasks)
        return
    for task in content["results"]:
        named = field(content, "configs", task, "group")
        yield from ((task, x) for x in (named if isinstance(named, list) else [named]) if x in content["results"])


def _groups(content: Results) -> set[str]:
    return {*(content.get("groups") or ()), *(group for task, group in _memberships(content) if task != group)}


def _benchmarks(files: list[Document], tasks: list[list[str]]) -> dict[str, str]:
    """The outermost group of each task that has one, but for a group that holds everything, such as a leaderboard."""
    parents = {task: group for _, content in files for task, group in _memberships(content)}
    paths = [[task] for own in tasks for task in own]
    for path in paths:
        while parents.get(path[-1], path[0]) not in path:
            path.append(parents[path[-1]])
    depth = 2 if len({path[-1] for path in paths}) == 1 else 1
    return {path[0]: path[-depth] for path in paths if len(path) > depth}


def _shots(content: Results, task: str) -> Any:
    return field(content, "n-shot", task) if "n-shot" in content else content["config"].get("num_fewshot")


def _methods(files: list[Document], tasks: list[list[str]]) -> list[str]:
    runs = []
    for (_, content), label, own in zip(files, file_labels([file.path for file in files]), tasks, strict=True):
        raw = pairs_of(content["config"].get("model_args"))
        name = next((raw[key] for key in _NAMING if key in raw), content.get("model_name") or label)
        prompting = {
            "chat_template": bool(content.get("chat_template")),
            "fewshot_as_multiturn": bool(content.get("fewshot_as_multiturn")),
            "system_instruction": str(content.get("system_instruction_sha") or "")[:8] or None,
        }
        generation = settings_of(content["config"].get("gen_kwargs"))
        runs.append((str(name), settings_of(raw | prompting) | generation, own))
    return told_apart(runs)


def _results(file: Document, task: str, output: Output) -> Iterator[Result]:
    path, content = file
    scores, config = content["results"][task], field(content, "configs", task)
    filtered = any("," in key for key in scores)
    keys = [key for key, x in scores.items() if is_number(x) and "_stderr" not in key and filtered == ("," in key)]
    samples = path.with_name(f"samples_{Path(task).name}_{path.stem.rpartition('_')[2]}.jsonl")
    items = _items(samples, keys, output) if samples.is_file() else {}
    # Versions that do not count the questions still record a limit.
    n = field(content, "n-samples", task, "effective")
    size = n or content["config"].get("limit") or float("inf")
    definition = {"split": field(config, "test_split") or field(config, "validation_split")}
    averaged = [field(x, "metric") for x in field(config, "metric_list") or () if field(x, "aggregation") == "mean"]
    for key in keys:
        metric, comma, filter = key.partition(",")
        higher = field(content, "higher_is_better", task, metric)
        polarity = _UNRECORDED.get(metric) if higher is None else HIGHER if higher else LOWER
        # sacreBLEU's scores are out of 100, however low they are.
        scale = 100 if metric in ("bleu", "chrf") and metric not in averaged else 1
        sd = spread(scores.get(f"{metric}_stderr{comma}{filter}"), n, scale)
        name, answers = key.removesuffix(",none"), items_of(items.get(key, []))
        yield Result("", task, name, polarity, scores[key] / scale, sd, size, answers, None, definition)


def _items(path: Path, keys: list[str], output: Output) -> dict[str, list[Item]]:
    """The answers behind each score. A question has a line for each filter, which older versions do not name."""
    filters = list(dict.fromkeys(key.partition(",")[2] for key in keys))
    items: dict[str, list[Item]] = defaultdict(list)
    seen: dict[Any, int] = defaultdict(int)
    for line in output.lines(path, "doc_id"):
        id = str(line["doc_id"])
        own = line.get("filter", filters[seen[id] % len(filters)] if filters else "")
        seen[id] += 1
        for key in keys:
            metric, _, filter = key.partition(",")
            if filter in (own, "") and isinstance(line.get(metric), int | float):
                items[key].append(Item(id, float(line[metric]), line.get("doc_hash")))
    return items
