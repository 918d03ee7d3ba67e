"""Do the methods beat a random control?"""

from typing import Unpack

import numpy as np

from steadyrank.arrays import highest
from steadyrank.cards import Polarity
from steadyrank.errors import SteadyrankError
from steadyrank.mcda.many_rankings import sorted_by
from steadyrank.settings import Scores, Settings
from steadyrank.study import Study
from steadyrank.tables import Report
from steadyrank.ties import TOLERANCE
from steadyrank.words import counted, listed


def control_check(scores: Scores, polarity: Polarity = None, **settings: Unpack[Settings]) -> Report:
    """The methods that do not beat the random control, and the datasets on which none does.

    Methods and controls are scored together under the recipe, without the costs: guessing is always fast. Of several
    random controls, the best is the one to beat.
    """
    given = Study.of(scores, polarity, **settings)
    table = given.source.method_table
    if "control" not in table or "random" not in table["control"]:
        raise SteadyrankError("No method is marked as a random control.")
    quality = [metric for metric, card in zip(given.metrics, given.cards, strict=True) if not card.cost]
    if not quality:
        raise SteadyrankError("Every metric is a cost.")
    study = given.but(controls="rank").on_metrics(quality)
    kinds = study.method_table["control"].fill_null("").to_numpy()
    random, ordinary = kinds == "random", np.flatnonzero(kinds == "")
    if not random.any() or not len(ordinary):
        raise SteadyrankError("It needs values for a random control and for another method.")

    pooled, alone = study.outcome, study.per_dataset
    bar, bars = highest(pooled.scores[0, random]), highest(alone.scores[:, random])
    lead, leads = pooled.scores[0, ordinary] - bar, alone.scores[:, ordinary] - bars
    ahead, met = leads > TOLERANCE, leads == leads
    names, best, compared = np.array(study.methods, object)[ordinary], highest(leads)[:, 0], met.any(axis=1)
    methods = sorted_by(
        "lead",
        method=names,
        lead=lead,
        beats_control=lead > TOLERANCE,
        datasets_ahead=ahead.sum(axis=0),
        n_datasets=met.sum(axis=0),
    )
    every = np.array(study.datasets, object)
    datasets = sorted_by(
        "best_lead",
        dataset=every[compared],
        best_lead=best[compared],
        methods_ahead=ahead.sum(axis=1)[compared],
        n_methods=met.sum(axis=1)[compared],
    )
    control = [study.methods[at] for at in np.flatnonzero(random & (pooled.scores[0] >= bar - TOLERANCE))]
    behind = methods["method"][~methods["beats_control"]].tolist()
    unsolved = datasets["dataset"][datasets["methods_ahead"] == 0].tolist()
    contents = {
        "finding": _finding(control, behind, unsolved, len(names)),
        "concern": bool(behind or unsolved),
        "control": control,
        "not_better": behind,
        "unsolved_datasets": unsolved,
        "methods": methods,
        "datasets": datasets,
    }
    dropped = [(name, "no random control has a score there") for name in sorted(every[~compared])]
    notes = ["Costs are left out of this comparison."] * (len(quality) < len(given.metrics))
    return Report("control_check", given, contents, notes=notes, dropped=dropped)


def _finding(control: list[str], behind: list[str], unsolved: list[str], methods: int) -> str:
    bar = f"the random control ({listed(control)})"
    overall = (
        f"{len(behind)} of {counted(methods, 'method')} score no better than {bar}: {listed(behind)}."
        if behind
        else f"Every method scores above {bar}."
    )
    return overall + (f" No method beats a random control on {listed(unsolved)}." if unsolved else "")
