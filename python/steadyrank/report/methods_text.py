"""What was done, as a paragraph for a paper with its references."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from steadyrank.base import check_choice, counted, listed, percent
from steadyrank.base.references import citation, reference
from steadyrank.base.words import plural
from steadyrank.benchmark import FAILED, MISSING, OK
from steadyrank.benchmark.lab_costs import DIVIDED, INCOMPARABLE
from steadyrank.benchmark.labs import AND
from steadyrank.benchmark.provenance import SAME_MACHINE
from steadyrank.files.alteration import refuse_altered
from steadyrank.files.stored_result import software
from steadyrank.mcda.audit import Audit
from steadyrank.mcda.checks import CHECKS, Sentence
from steadyrank.mcda.leader.bootstrap import Bootstrap
from steadyrank.mcda.leader.standing import Standing
from steadyrank.pipeline import MISSING_RULES, NORMALIZATIONS, POOLINGS, WEIGHTINGS, Scales
from steadyrank.ranking import Report, Run, Study
from steadyrank.ranking.labs import SYNTHESIS, who_measured
from steadyrank.ranking.score_words import Scoring, pooling_words
from steadyrank.report.formats import markdown_text
from steadyrank.report.latex import bibtex, latex_prose

_VARIANTS = {
    "mean": "The variants of a method were averaged.",
    "best": "On each dataset, a method was represented by the variant that did best on the other datasets.",
}
_DATASET_COLUMNS = {"weight": "using the datasets' weights", "group": "counting each group of datasets equally"}


@dataclass(frozen=True)
class Paragraph:
    """A `paragraph`, its `references`, and these as the text of a .bib file in `bibtex`.

    `citations` has the BibTeX keys for each citation in the paragraph.
    """

    paragraph: str
    references: list[str] = field(default_factory=list)
    bibtex: str = ""
    citations: dict[str, list[str]] = field(default_factory=dict)

    def __str__(self) -> str:
        return "\n\n".join([self.paragraph, *self.references]) + "\n"

    def to_markdown(self) -> str:
        """The paragraph and its references."""
        return "\n\n".join(map(markdown_text, [self.paragraph, *self.references])) + "\n"

    def to_latex(self) -> str:
        """The paragraph, which cites the keys of `bibtex` with natbib's command, or else with LaTeX's own."""
        text = latex_prose(self.paragraph)
        for words, keys in self.citations.items():
            text = text.replace(latex_prose(words), rf" \citep{{{','.join(keys)}}}")
        cite = "\\providecommand{\\citep}{\\cite}\n" if self.citations else ""
        return f"{cite}\\begin{{sloppypar}}\n{text}\n\\end{{sloppypar}}\n"

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


def versions(result: Report) -> dict[str, str]:
    """The software that computed a result, which for one read from a file need not be this."""
    stored = result.stored
    return dict(sorted((stored.software if stored else software()).items()))


def methods_text(result: Report, checks: Sequence[str] | str | None = None) -> Paragraph:
    """The methods paragraph of a paper. It tells only of what was run.

    Parameters
    ----------
    result
        An audit, a run or a report.
    checks
        Which of an audit's checks to tell of beyond those that `results_text` reports: their names, or "all".

    Returns
    -------
    Paragraph
        The `paragraph` and its `references`, with `to_markdown`, `to_latex` and the text of a .bib file in `bibtex`.

    Examples
    --------
    >>> import steadyrank as sr
    >>> print(methods_text(sr.rank(sr.example(), aggregation="topsis")).bibtex.splitlines()[0])
    @book{hwang1981attribute,
    """
    refuse_altered(result.stored)
    reports = _chosen(result, checks) if isinstance(result, Audit) else {result.name: result}
    study, run, cited = result.study, reports.get("run"), _Citations()
    if isinstance(held := run or result, Audit | Run):
        scoring, apart = Scoring.read(held.scoring), run is None
    else:
        scoring, apart = Scoring.of(study), bool(study.attempt.refusals)
    shares = dict(run.metrics.select("metric", "weight").rows()) if isinstance(run, Run) else {}
    sentences = [
        _scope(study, versions(result).get("steadyrank", "")),
        *_preamble(result, apart),
        *_labs(study),
        *_participants(study),
        *_replicates(study, scoring, cited),
        *_lost_runs(study, scoring),
        *_holes(study, scoring, apart),
        *_recipe(study, scoring, shares, cited),
        *_checks(study, [report for name, report in reports.items() if name != "run"], cited),
    ]
    keys = sorted((key for keys in cited.made.values() for key in keys), key=reference)
    return Paragraph(" ".join(sentences), list(map(reference, keys)), "\n".join(map(bibtex, keys)), cited.made)


def _chosen(audit: Audit, checks: Sequence[str] | str | None) -> Mapping[str, Report]:
    names = list(audit.reports) if checks == "all" else [checks] if isinstance(checks, str) else checks or []
    wanted = {"run", "bootstrap", "standing", *(check_choice("checks", name, tuple(audit.reports)) for name in names)}
    return {name: report for name, report in audit.reports.items() if name in wanted}


class _Citations:
    def __init__(self) -> None:
        self.made: dict[str, list[str]] = {}

    def __call__(self, keys: Iterable[str]) -> str:
        """`` (Author year; ...)`` for the works that have not been cited yet."""
        if not (fresh := [key for key in dict.fromkeys(keys) if all(key not in made for made in self.made.values())]):
            return ""
        self.made[words := f" ({'; '.join(map(citation, fresh))})"] = fresh
        return words


def _scope(study: Study, version: str) -> str:
    methods, datasets = counted(len(study.methods), "method"), counted(len(study.datasets), "dataset")
    better = ["higher is better" if card.polarity == "higher_is_better" else "lower is better" for card in study.cards]
    ways = [
        way if card.target is None else f"target {card.target:g}" for way, card in zip(better, study.cards, strict=True)
    ]
    if len(ways) > 2 and set(ways) == {better[0]}:
        metrics = f"{listed(study.metrics, 20)} (for all, {ways[0]})"
    else:
        metrics = listed((f"{metric} ({way})" for metric, way in zip(study.metrics, ways, strict=True)), 20)
    return f"We used steadyrank {version} to compare {methods} on {datasets} by {metrics}."


def _preamble(result: Report, apart: bool) -> Iterator[str]:
    if not isinstance(result, Audit | Run):
        yield "Wherever methods were scored, it was as follows."
    elif apart:
        yield "Groups of methods that never meet were ranked separately."
        if isinstance(result, Audit) and "rank_low" in result.group_rankings:
            yield "The 95% intervals of the ranks come from a bootstrap of each group's datasets."


def _labs(study: Study) -> Iterator[str]:
    if sentence := who_measured(study.benchmark):
        yield sentence
        labs = study.benchmark.labs
        if labs is not None and labs["lab"].str.contains(AND, literal=True).any():
            yield "Where several labs measured a result, each counted equally."
    kinds = (SYNTHESIS, SAME_MACHINE.kind, DIVIDED, INCOMPARABLE)
    yield from (note.text for note in study.source.remarks if note.kind in kinds)


def _participants(study: Study) -> Iterator[str]:
    recipe = study.recipe
    if study.control_mask is not None and recipe.controls == "exclude":
        yield "Control methods were left out of the ranking."
    if recipe.variants != "separate":
        yield _VARIANTS[recipe.variants]
    if study.provisional:
        least = recipe.min_coverage
        usual = "half of the results (or two thirds of the median method's share, if that is less)"
        share = usual if least is None else f"{percent(least)} of the results"
        yield f"Methods with less than {share} were provisional, and were not ranked: {listed(study.provisional)}."
    if study.beside:
        yield f"We reported {listed(study.beside, 20)} beside the score, not as part of it."
    if recipe.placed:
        yield f"The scales were set without {listed(recipe.placed)}, which we then scored on them."


def _replicates(study: Study, scoring: Scoring, cited: _Citations) -> Iterator[str]:
    source = study.source
    runs, items = source.replicates, plural(source.noun("item"))
    if source.n is None or source.n.max() < 2:
        return
    units = [] if runs is None or runs.units is None else [row[row >= 0] for row in runs.units]
    role = "item" if source.itemized else "fold" if units else "replicate"
    if not scoring.takes_runs:
        yield f"A result is the mean over its {plural(source.noun(role))}."
    if any(len(np.unique(row)) < len(row) for row in units):
        yield f"The runs on one {source.noun(role)} were averaged, and their variance added if an F test showed it."
    if runs and runs.items is not None:
        whole = (
            "" if runs.item_clusters is None else f", and allow for their clustering by {source.noun('item_cluster')}"
        )
        yield f"Standard errors and tests treat the {items} as a sample that the methods share{whole}."
    elif units or "test_share" in source.dataset_table:
        yield f"Tests over the splits allow for their shared training data{cited(['nadeau2003inference'])}."


def _lost_runs(study: Study, scoring: Scoring) -> Iterator[str]:
    source = study.source
    if source.n is not None and source.n_failed is not None and (lost := int(study.cut(source.n_failed).sum())):
        total = int(study.cut(source.n).sum())
        by_share = study.recipe.is_current and _by_wins(scoring) and not Scales.of(study.cards).has_bad_end.all()
        share = ", or on a metric without one lost their share of the comparisons" if by_share else ""
        yield f"Failed replicates ({lost:,} of {total:,}) took the bad end of their metric's scale{share}."
    if source.n_missing is not None and study.cut(source.n_missing).any() and study.recipe.is_current:
        yield f"Missing runs were {study.plan.missing_rule.words}."
    if source.item_share is not None and (study.cut(source.item_share)[study.known] < 1).any():
        rule = {"auto": study.recipe.missing, "mean": "available"}.get(study.recipe.items, "adjust")
        tested = POOLINGS[scoring.poolings[0]].drawn_cells and not study.plan.missing_rule.as_failed
        lacking = plural(source.noun("item" if source.itemized else "fold"))
        yield f"The {lacking} that a method lacks were {MISSING_RULES['available' if tested else rule].words}."


def _by_wins(scoring: Scoring) -> bool:
    return scoring.clipped or POOLINGS[scoring.poolings[0]].by_pairs


def _holes(study: Study, scoring: Scoring, apart: bool) -> Iterator[str]:
    """The holes between groups of methods that are `apart` are never filled, so no count is given there."""
    status = study.status if study.plan.missing_rule.keeps_empty else study.status[study.observed]
    failed, missing = (int(np.count_nonzero(status == kind)) for kind in (FAILED, MISSING))
    if failed:
        fate = "lost to every measured value" if _by_wins(scoring) else "took the bad end of their metric's scale"
        yield f"Failures ({failed:,} of {status.size:,} results) {fate}."
    if missing and not study.plan.missing_rule.refuses:
        count = "within a group of comparable methods" if apart else f"({missing:,} of {status.size:,} results)"
        unneeded = study.plan.missing_rule.fits and not scoring.fits and not study.plan.missing_rule.as_baseline
        fate = "left out, methods being compared where they meet" if unneeded else study.plan.missing_rule.words
        if study.plan.missing_rule.as_baseline:
            fate += f" ({study.baseline})"
        yield f"Missing values {count} were {fate}."
        yield "This affects only the score: tables of values show what was measured."


def _by_rule(metrics: Sequence[str], rules: Iterable[str]) -> str:
    """The rule in words; where the metrics differ in it, each rule with its metrics."""
    under: dict[str, list[str]] = {}
    for metric, rule in zip(metrics, rules, strict=True):
        under.setdefault(rule, []).append(metric)
    return listed(f"{rule} ({listed(names, 20)})" if len(under) > 1 else rule for rule, names in under.items())


def _recipe(study: Study, scoring: Scoring, shares: Mapping[str, float], cited: _Citations) -> Iterator[str]:
    poolings = [POOLINGS[rule] for rule in scoring.poolings]
    if len(study.datasets) > 1 or any(pooling.sets_scale for pooling in poolings) or _by_wins(scoring):
        counts = [words for name, words in _DATASET_COLUMNS.items() if study.has_dataset_column(name)]
        pooling = _by_rule(study.metrics, pooling_words(study, scoring.poolings))
        pooling += cited(text for rule in poolings for text in rule.references)
        yield f"Values were pooled over the datasets {pooling}{f', {listed(counts)}' if counts else ''}."
    if study.plan.normalizes:
        rules = scoring.normalizations
        yield f"Each metric was normalized {_by_rule(study.metrics, (NORMALIZATIONS[name].words for name in rules))}."
    if len(study.metrics) > 1:
        rule = study.plan.aggregation_rule.words + cited(study.plan.aggregation_rule.references)
        yield f"The metrics were combined by {rule}, with {_weights(study, shares, cited)}."


def _weights(study: Study, shares: Mapping[str, float], cited: _Citations) -> str:
    shares = shares or study.recipe.weights or {}
    if study.recipe.weighting == "equal" and (study.exclusive or set(study.groups) & set(study.metrics)):
        words = "equal weights for each group of metrics"
    else:
        words = study.plan.weighting_rule.words + cited(study.plan.weighting_rule.references)
    if words == WEIGHTINGS["equal"].words or not shares:
        return words
    return f"{words}: {listed((f'{name} {weight:.3g}' for name, weight in shares.items()), 20)}"


def _scopes(study: Study, verdicts: Bootstrap, standing: Standing | None) -> Iterator[str]:
    for unit in verdicts.scopes.filter(over="replicates")["unit"] if verdicts.over == "datasets" else ():
        yield f"The same comparisons were made over the {unit}, with the datasets held fixed."
    ratios = [name for name in (*study.metrics, *study.beside) if study.source.cards_by_metric[name].ratio_scale]
    kind = "their geometric mean ratio" if _share_datasets(study, ratios, standing) else "the ratio of their means"
    ratio = f" or, on a ratio scale, {kind}" if ratios else ""
    yield f"An effect is two methods' mean difference{ratio}, where both have results, with an unadjusted t interval."


def _share_datasets(study: Study, metrics: list[str], standing: Standing | None) -> bool:
    """Whether an effect on these metrics is over several datasets: one of the standing's, or else that of any pair."""
    if standing and len(standing.effects):
        return bool((standing.effects.filter(pl.col("metric").is_in(metrics))["n_datasets"] > 1).any())
    for metric in metrics:
        measured = study.source.status[..., study.source.metrics.index(metric)][np.ix_(*study.positions[:2])] == OK
        # Two methods share two datasets just if two datasets share two methods, so the shorter side will do.
        rows = min(measured, measured.T, key=len).astype(np.float32)
        if np.triu(rows @ rows.T, 1).max() > 1:
            return True
    return False


def _checks(study: Study, reports: list[Report], cited: _Citations) -> Iterator[str]:
    def cite(some: list[Report]) -> str:
        return cited(text for report in some for text in report.about.references)

    sentences: dict[Sentence, list[Report]] = {}
    topics = []
    verdicts = next((report for report in reports if isinstance(report, Bootstrap)), None)
    standing = next((report for report in reports if isinstance(report, Standing)), None)
    for report in reports:
        if report is standing and verdicts:
            continue
        words = CHECKS[report.name].words if report.name in CHECKS else f"“{report.about.title}”"
        if isinstance(words, str):
            topics.append((words, report))
        else:
            sentences.setdefault(words, []).append(report)
    for sentence, ran in sentences.items():
        yield f"{sentence(ran)}{cite(ran)}."
    if verdicts:
        yield from _scopes(study, verdicts, standing)
    if topics:
        examined = "; ".join(f"{topic}{cite([report])}" for topic, report in topics)
        yield f"We {'also examined' if sentences else 'examined'} {examined}."
    if reports and study.clusters.max() + 1 < len(study.datasets):
        yield "Wherever datasets were resampled or permuted, their clusters were kept whole."
    if seeds := sorted({report.options["seed"] for report in reports if "seed" in report.options}):
        yield f"Random draws used the seed {listed(seeds)}."
