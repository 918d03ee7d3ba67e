"""Small files for the reader's tests, and answers to its questions."""

import numpy as np
import pytest

import steadyrank as sr


def save(folder, files):
    """Write one text, or a mapping from names to texts, with | between lines; return the paths."""
    files = {"scores.csv": files} if isinstance(files, str) else files
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text.replace("|", "\n") + "\n", encoding="utf-8")
    return [folder / name for name in files]


def message(source, *arguments, **options):
    with pytest.raises(sr.SteadyrankError) as caught:
        sr.read_scores(source, *arguments, **options)
    return str(caught.value)


def answered(source, **options):
    """Paste the last line of the first message into the call."""
    pasted = eval(f"dict({message(source, **options).splitlines()[-1]})")
    return sr.read_scores(source, **(options | pasted))


def cells(bench):
    """Each cell that has a value, by its method, dataset and metric."""
    return {
        (bench.methods[m], bench.datasets[d], bench.metrics[k]): float(bench.values[m, d, k])
        for m, d, k in np.argwhere(np.isfinite(bench.values))
    }


def order(bench):
    return sr.rank(bench).ranking["method"].to_list()
