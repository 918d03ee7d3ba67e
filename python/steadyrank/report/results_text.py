"""Whether a method is better, by how much, where it is not and how far that holds, as a paragraph and its tables."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from steadyrank.base import counted, listed, ordinal, percent
from steadyrank.base.ties import TOLERANCE
from steadyrank.benchmark.annotations import saw_test_data
from steadyrank.cards.card import HIGHER, LOWER
from steadyrank.cards.units import with_unit
from steadyrank.files.alteration import ALTERED_SOURCE, has_altered_source
from steadyrank.mcda.audit import Audit, audit
from steadyrank.mcda.leader.bootstrap import replicate_unit
from steadyrank.mcda.leader.effects import ratio_words
from steadyrank.mcda.leader.records import scopes_of
from steadyrank.mcda.leader.verdicts import scope_words
from steadyrank.ranking import Scores, Study
from steadyrank.ranking.score_words import uncapped_words
from steadyrank.report.methods_text import Paragraph
from steadyrank.report.printed import metric_heading
from steadyrank.report.results_table import runs_in
from steadyrank.report.typeset import Typeset, column_texts, number_formats, of_texts

_VERDICTS = {
    "ahead": "ahead of",
    "behind": "behind",
    "not apart": "too close to call with",
    "unknown": "untested against",
}
_MOST_NAMED, _MOST_METRICS = 4, 3


def results_text(result: Scores, method: str | None = None) -> Paragraph:
    """The results paragraph of a paper on one method.

    It gives the method's rank, its verdicts over other datasets and on these alone, its effects against the strongest
    rival, and the metrics and datasets on which it is not the best. Each number is in a table of `write_paper`.

    Parameters
    ----------
    result
        An audit, whose seed is used; or anything else that `rank` takes.
    method
        By default the method that the audit was asked about, or else the first.

    Returns
    -------
    Paragraph
        The text as `paragraph`, with `to_markdown` and `to_latex`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> results_text(sr.example(), method="mlp").paragraph[:28]
    'mlp ranks 2nd of 10 methods '
    """
    return Case(result, method).paragraph()


def _holds_case(result: Audit, method: str) -> bool:
    """Whether an audit has all that is told of this method. It does not store the rivals that a guard blames."""
    standing, verdicts = result.standing, result.bootstrap
    if not (standing and verdicts) or verdicts.guard:
        return False
    return standing.method == method and "verdict_over_datasets" in standing.rivals


class Case:
    """One method against its rivals, from one `audit`, so that the words, tables and figures agree.

    That is the audit given if it was asked about this method, and otherwise a new one of just that.
    """

    def __init__(self, result: Scores, method: str | None) -> None:
        options = result.options if isinstance(result, Audit) else {}
        runs, seed = runs_in(result, Study.of(result)), options.get("seed", 0)
        self.method = method = str(method or options.get("method") or runs[0].first[0])
        self.separate = len(runs) > 1
        study = next((run for run in runs if method in run.ranking["method"]), runs[0]).study
        if isinstance(result, Audit) and result.study is study and _holds_case(result, method):
            self.audit = result
        else:
            self.audit = audit(study, checks="bootstrap", method=method, seed=seed)
        assert self.audit.run and self.audit.standing
        self.run, self.standing, self.cards = self.audit.run, self.audit.standing, study.source.cards_by_metric
        scopes = self.audit.bootstrap.scopes.to_dicts() if self.audit.bootstrap else []
        self.scopes = sorted(scopes, key=lambda scope: scope["over"] != self.standing.over)
        self.rival: str = (self.standing.effects if len(self.standing.effects) else self.standing.rivals)["rival"][0]
        places = {"metric": self.standing.metrics, "dataset": self.standing.datasets}
        self._places = {role: table for role, table in places.items() if len(table) > 1}

    def paragraph(self) -> Paragraph:
        flags = [ALTERED_SOURCE] if has_altered_source(self.run.benchmark) else []
        return Paragraph(" ".join([*self._place(), *self._verdicts(), *self._effects(), *self._weaknesses(), *flags]))

    def _place(self) -> Iterator[str]:
        found, score, ranking = self.standing, self.run.score, self.run.ranking
        text = "has too few results for a rank"
        if found.rank:
            field = counted(len(self.run.study.methods), "method") + (
                " that share its datasets" if self.separate else ""
            )
            joint = "joint " if len(ranking.filter(rank=found.rank)) > 1 else ""
            text = f"ranks {joint}{ordinal(found.rank)} of {field}"
        if found.rank_low and found.rank_high and found.rank_low < found.rank_high:
            text += f" (95% interval {ordinal(found.rank_low)} to {ordinal(found.rank_high)})"
        yield f"{self.method} {text}."
        if score.win_rate or score.name or len(self.run.metrics) > 1:
            name = "score" if score.sign < 0 else score.name or score.label.lower()
            own, theirs = self._both(ranking, "score")
            yield f"Its {name} is {own}, against {theirs} for its strongest rival, {self.rival}."
        if found.coverage < 1:
            yield f"It has {percent(found.coverage)} of the results."
        if self.method in saw_test_data(self.run.benchmark.method_table):
            yield "It saw some of the test data in training."
        if self.run.first_uncapped:
            yield uncapped_words(self.run.first_uncapped).strip()

    def _both(self, table: pl.DataFrame, column: str) -> tuple[str, str]:
        """The method's value and the rival's, as the column is printed."""
        texts = dict(zip(table["method"], column_texts(table[column]), strict=True))
        return texts[self.method], texts[self.rival]

    def _verdicts(self) -> Iterator[str]:
        if not self.scopes:
            yield "The data are too few to say whether any difference is beyond chance."
            return
        rivals, said = self.standing.rivals, list[list[str]]()
        for scope in self.scopes:
            names = dict(rivals.group_by(f"verdict_over_{scope['over']}").agg("rival").rows())
            told = [f"{words} {self._some(names[kind])}" for kind, words in _VERDICTS.items() if kind in names]
            claim = "the same holds" if told in said else f"it is {'; '.join(told)}"
            where = scope_words(self.run.study, scope["over"], scope["unit"])
            yield f"{where[0].upper()}{where[1:]}, {claim}{'' if said else ' (95% confidence)'}."
            said.append(told)
        close, verdicts = rivals.filter(pl.col("verdict") != "ahead")["rival"].to_list(), self.audit.bootstrap
        if verdicts and verdicts.guard and self.standing.rank == 1:
            plain = scopes_of(self.run.study, **verdicts.options)[0]
            assert plain
            yield f"It is not called the winner, as {plain.reason(verdicts.guard, self.method, close)}."
        elif close and "behind" not in rivals["verdict"] and all(x["winner"] != self.method for x in self.scopes):
            yield "So it is not shown to be the best method."
        if all(scope["over"] != "datasets" for scope in self.scopes):
            yield "The datasets are too few to say whether this holds on others."

    def _some(self, rivals: list[str]) -> str:
        if len(rivals) == len(self.standing.rivals) > 2:
            return f"each of its {len(rivals):,} rivals"
        if len(rivals) <= _MOST_NAMED:
            return listed(rivals)
        return counted(len(rivals), "rival") + (f", among them {self.rival}" if self.rival in rivals else "")

    def _effects(self) -> Iterator[str]:
        """The heaviest metrics and the costs, which are chosen without regard to their effects."""
        effects, scored = self.standing.effects.filter(rival=self.rival), pl.col("metric").is_in(self.run.study.metrics)
        shown = pl.concat([effects.filter(scored).head(_MOST_METRICS), effects.filter(~scored).head(2)])
        shown = effects if len(effects) <= len(shown) + 1 else shown
        for n, row in enumerate(shown.iter_rows(named=True)):
            yield f"{'Its' if n else f'Compared with {self.rival}, its'} {self._effect(row)}."
        none = (pl.col("kind") == "ratio").cast(float)
        clear = shown.filter(scored, (pl.col("effect_low") > none) | (pl.col("effect_high") < none))
        if len(clear) and "not apart" in self.standing.rivals.filter(rival=self.rival)["verdict"]:
            yield "Each of these intervals holds by itself, whereas the verdict is on the overall score."
        if rest := effects.join(shown, "metric", "anti").select("metric", pl.col("effect") - none).rows():
            better = sum((gap if self.cards[name].polarity == HIGHER else -gap) > TOLERANCE for name, gap in rest)
            yield f"Of {len(rest)} further metrics, it is better on {better or 'none'} on average."

    def _effect(self, row: dict[str, Any]) -> str:
        metric, card, (size, *ends) = row["metric"], self.cards[row["metric"]], self._numbers(row)
        name = with_unit(metric, card) + (" (lower is better)" if card.polarity == LOWER and not card.cost else "")
        several = row["n_datasets"] > 1
        what = "geometric mean ratio" if row["kind"] == "ratio" and several else row["kind"]
        effect = f"a {what}{'' if card.target is None else ' in distance from the target'} of {size}"
        effect += f" (95% interval {' to '.join(ends)})" if ends else ""
        if self.run.partial_methods(metric) & {self.method, self.rival}:
            # Averages over different results would tell another story.
            return f"{name}, on the results that both have, shows {effect}"
        values = pl.concat([self.run.measured, self.run.controls]).filter(metric=metric)
        own, theirs = self._both(values, "value")
        geometric = several and "geometric" in values["average"]
        kind = "geometric mean " if geometric else "mean " if several or "n_items" in row else ""
        return f"{kind}{name} is {own} against {theirs}, {effect}"

    def _numbers(self, row: dict[str, Any]) -> list[str]:
        """An effect and the ends of its interval, if it has one."""
        ends = [row[name] for name in ("effect", "effect_low", "effect_high") if row[name] is not None]
        if row["kind"] == "ratio":
            return [format(x, ",.0f" if x >= 99.95 else "#.3g") for x in ends]
        form = number_formats(self.standing.effects.filter(metric=row["metric"], kind=row["kind"])["effect"])(0.0)
        return [format(x, form) for x in ends]

    def _weaknesses(self) -> Iterator[str]:
        for role, table in self._places.items():
            placed = (table.filter(status="ok") if "status" in table else table).drop_nulls("rank")
            first, worst = placed.filter(rank=1), placed.filter(pl.col("rank") > 1).tail(2).reverse()
            places = (f"{name} ({ordinal(rank)} of {n:,})" for name, rank, n in worst[role, "rank", "n_methods"].rows())
            lowest = f", and lowest on {listed(places)}" if len(worst) else ""
            lead = "first or joint first" if (first["lead"] <= TOLERANCE).any() else "first"
            yield f"It ranks {lead} on {len(first) or 'none'} of the {len(table):,} {role}s{lowest}."
        for status, words in (("failed", "failed"), ("missing", "has no result")):
            if len(where := self.standing.datasets.filter(status=status)["dataset"]):
                yield f"It {words} on {listed(where, _MOST_NAMED)}."

    def rivals_table(self) -> Typeset:
        rivals, several = self.standing.rivals, len(self.run.study.datasets) > 1
        columns = {"Rival": rivals["rival"]}
        for scope in self.scopes:
            told = rivals[f"verdict_over_{scope['over']}"].replace({"not apart": "too close", "unknown": "untested"})
            columns["Over other datasets" if scope["over"] == "datasets" else f"With new {scope['unit']}"] = told
        if several:
            record = pl.format("{}–{}–{}", "datasets_won", "datasets_tied", "datasets_lost")
            columns["Datasets won–tied–lost"] = rivals.select(record).to_series()
        legend = f"Whether {self.method} is ahead of the rival, behind it or too close to call, at 95% confidence."
        return _texts(pl.DataFrame(columns), legend if self.scopes else "")

    def effects_table(self) -> Typeset:
        effects = self.standing.effects
        ratios = effects.filter(kind="ratio")["n_datasets"]
        texts = [
            ("× " if row["kind"] == "ratio" else "") + size + (f" [{', '.join(ends)}]" if ends else "")
            for row in effects.iter_rows(named=True)
            for size, *ends in [self._numbers(row)]
        ]
        headings = [metric_heading(self.run, metric, False) for metric in effects["metric"]]
        cells = pl.DataFrame({"Rival": effects["rival"], "metric": headings, "text": texts})
        legend = f"The mean of {self.method}'s value less the rival's, where both have one, with its 95% interval"
        verdicts, over = self.audit.bootstrap, self.standing.over
        legend += f" {scope_words(self.run.study, over, replicate_unit(verdicts))}." if verdicts else "."
        legend += f" × marks {ratio_words(max(ratios))} instead." if len(ratios) else ""
        return _texts(cells.pivot("metric", index="Rival"), f"{legend} Each interval holds by itself.")

    def places_table(self) -> Typeset:
        place = pl.format("{} of {}", "rank", "n_methods")
        rows = [table.select(On=role, Rank=place, Rival="best_rival") for role, table in self._places.items()]
        return _texts(pl.concat(rows) if rows else pl.DataFrame(), "The rival is the best of the others there.")


def _texts(table: pl.DataFrame, legend: str) -> Typeset:
    return of_texts(table.fill_null("–"), (at > 0 for at in range(table.width)), legend)
