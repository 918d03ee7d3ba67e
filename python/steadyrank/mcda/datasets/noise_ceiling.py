"""Whether the datasets truly disagree, or only as much as reruns of one dataset would."""

from collections.abc import Iterator
from typing import Annotated, Any, Unpack

import numpy as np
import polars as pl

from steadyrank.base import Finding, Note, SteadyrankError, correlation, counted, p_value, tracked
from steadyrank.base.arrays import Floats, chunks, divide, filled, mean, present
from steadyrank.benchmark import FAILED, among, picked, positions_in
from steadyrank.mcda.checks import Between, Probability, Seed, check
from steadyrank.mcda.datasets.dataset_concordance import DatasetConcordance, dataset_concordance
from steadyrank.mcda.datasets.dataset_concordance import audit_options as concordance_options
from steadyrank.mcda.parts.replicated import Replicated, has_noise
from steadyrank.ranking import About, Polarity, Report, Scores, Settings, Study, Table, grid, labels, table
from steadyrank.ranking.agreement import TAU_GLOSS
from steadyrank.stats.anova import COMPONENTS, variance_components
from steadyrank.stats.kendall import tau_against
from steadyrank.stats.meeting import disconnected
from steadyrank.stats.reversals import deviation_p, lead_z, reversal_p

_MOST_COMPARISONS = 1_000_000


class NoiseCeiling(Report):
    """The report of `noise_ceiling`."""

    about = About(
        name="noise_ceiling",
        title="Noise ceiling",
        reading="Each dataset's replicates are split in two. Where one half agrees with the other half no better than "
        "with other datasets, the disagreement between datasets is run-to-run noise; a gap between the two "
        "is disagreement that a rerun would repeat.",
        references=("searle1992components", "gail1985testing", "smyth2004linear", "benjamini1995controlling"),
        show=("datasets", "components", "notable_cells"),
        figures=("noise_ceiling", "noise_components"),
    )
    self_tau: float
    others_tau: float
    p_value: float | None
    n_notable: int
    n_beyond_noise: int
    datasets: Table = table(dataset="string", self_tau="float", others_tau="float", replicates="int")
    components: Table = table(metric="string", component="string", variance="float", share="float", scale="string")
    notable_cells: Table = table(
        method="string", dataset="string", rank="int", deviation="float", p_adjusted="float", within_noise="bool"
    )


def audit_options(study: Study) -> dict[str, Any]:
    """Fewer splits for a larger benchmark, whose means settle sooner."""
    kept = study.source.replicates
    if study.source.n is not None:
        concordance_options(study)
    return {"splits": int(np.clip(5_000_000 // (study.status.size * (len(kept.labels) if kept else 2)), 1, 50))}


@check(
    NoiseCeiling,
    question="datasets",
    words="how much of the datasets' disagreement is replicate noise",
    sizing=audit_options,
)
def noise_ceiling(
    scores: Scores,
    polarity: Polarity = None,
    *,
    splits: Annotated[int, Between(1, 10_000)] = 50,
    alpha: Probability = 0.05,
    seed: Seed = 0,
    **settings: Unpack[Settings],
) -> NoiseCeiling:
    """Set each dataset's agreement with a rerun of itself beside its agreement with the other datasets.

    Parameters
    ----------
    scores, polarity, **settings
        As for `rank`. The benchmark must have replicates, or each result's n and sd.
    splits
        How many times the replicates are split in two.
    alpha
        The false discovery rate at which a change of places counts as beyond noise.
    seed
        The seed of the splits.

    Returns
    -------
    NoiseCeiling
        - `self_tau`, `others_tau`: the mean Kendall's tau between two halves of one dataset, and of two datasets.
        - `p_value`: against one true order on all datasets; None if too few methods have replicates of every metric.
        - `n_notable`, `n_beyond_noise`: the rows of `notable_cells`, and those that noise does not explain.
        - `datasets`: dataset, self_tau, others_tau, replicates (the fewest behind one of its results).
        - `components`: metric, component ("method", "dataset", "method x dataset" or "noise"), variance, share,
          scale ("value" or "log").
        - `notable_cells`, those of `dataset_concordance`: method, dataset, rank, deviation, p_adjusted, within_noise.

    Notes
    -----
    Replicates that share a label are split together. Where only n and sd are known, the halves are the mean plus and
    minus a normal draw of its standard error. Both taus are lower than they would be on all the replicates.

    A gap between them also opens when one dataset is merely noisier, so the test does not use it. Each pair of methods
    gets a moderated t statistic on each dataset (Smyth 2004); the squared leads are summed on each side (Gail and Simon
    1985), and the pairs are adjusted by Benjamini and Hochberg's rule. Under the win rate each metric is tested by
    itself; otherwise a weighted sum stands in for the recipe. `within_noise` means "not shown", and is common with two
    or three replicates.

    The components are moment estimates, which on balanced data are those of REML; they are null where too few methods
    meet on two datasets. Runs are taken as independent, and a fold that is hard for every method counts as noise.

    References
    ----------
    Gail M, Simon R (1985). Biometrics 41(2), 361-372.

    Searle SR, Casella G, McCulloch CE (1992). Variance Components. Wiley.

    Examples
    --------
    >>> import steadyrank as sr
    >>> report = sr.mcda.noise_ceiling(sr.example(), splits=5)
    >>> report.self_tau > report.others_tau, report.p_value < 0.05
    (True, True)
    """
    given = Study.of(scores, polarity, **settings)
    replicated = np.any(has_noise(given), axis=(1, 2))
    if not replicated.any():
        raise SteadyrankError("There are no replicates, so the noise between runs is unknown.")
    unreplicated = picked(given.metrics, ~replicated)
    study = given if replicated.all() else given.on_metrics(picked(given.metrics, replicated))
    if study.prepared.takes_runs or study.prepared.poolings[0].by_pairs:
        # These poolings have no score for half of one dataset's runs.
        study = study.but(pooling="rank")
    concordance = dataset_concordance(study)
    runs = Replicated(study)
    own, others, partners = _agreement(runs, splits, np.random.default_rng(seed))
    both = ~np.isnan(own + others) & runs.noisy.any(axis=(0, 2))
    if not both.any():
        raise SteadyrankError("No two datasets have replicates of the same two methods.")
    p, of_cells, opponents = _reversals(runs, concordance)
    cells = _with_p_values(study, concordance.notable_cells, of_cells, alpha)
    self_tau, others_tau, least_p = own[both].mean(), others[both].mean(), np.fmin.reduce(p, axis=None)
    order = np.flatnonzero(both)[np.argsort((others - own)[both].round(9), kind="stable")]
    fewest = np.where(runs.noisy, runs.n, np.inf).min(axis=(0, 2))
    return NoiseCeiling(
        given,
        conclusion=_finding(self_tau, others_tau, least_p, alpha),
        remarks=list(_notes(runs, unreplicated, partners, opponents)),
        dropped=[
            *((metric, "a metric with no replicates") for metric in unreplicated),
            *((name, "no order of replicated methods to compare") for name in picked(study.datasets, ~both)),
        ],
        self_tau=self_tau,
        others_tau=others_tau,
        p_value=least_p,
        n_notable=len(cells),
        n_beyond_noise=len(cells.filter(~pl.col("within_noise"))),
        datasets=list(zip(picked(study.datasets, order), own[order], others[order], fewest[order], strict=True)),
        components=_components(runs),
        notable_cells=cells,
    )


def _agreement(runs: Replicated, splits: int, rng: np.random.Generator) -> tuple[Floats, Floats, int]:
    """The mean tau of each dataset's halves with each other, and with the opposite halves of so many other datasets."""
    datasets, methods = runs.run_once.shape
    partners = min(datasets - 1, max(2, _MOST_COMPARISONS // (splits * datasets * methods)))
    sums = np.zeros((2, 2, datasets))
    size = runs.values.size * (2 if runs.runs is None else len(runs.runs))
    for part in tracked(chunks(splits, size), "Noise ceiling"):
        first, second = runs.half_ranks(rng, part.stop - part.start)
        ring = rng.permutation(datasets)
        met = ring[(np.argsort(ring)[:, None] + np.arange(partners + 1)) % datasets]
        tau = tau_against(first[:, :, None], second[:, met])
        for side, found in enumerate((filled(tau).sum(axis=0), present(tau, 0)[0])):
            as_second = np.bincount(met[:, 1:].ravel(), found[:, 1:].ravel(), datasets)
            sums[side] += [found[:, 0], found[:, 1:].sum(axis=1) + as_second]
    own, others = divide(*sums)
    return own, others, partners


def _reversals(runs: Replicated, concordance: DatasetConcordance) -> tuple[Floats, Floats, int]:
    """The adjusted p of each pair and of each cell, and how many opponents each method was set against.

    Wins ignore the size of a lead, so under the win rate each metric is tested by itself: a sum of leads can change
    sign between datasets on which every metric has the same order.
    """
    study = runs.study
    apart = study.prepared.clipped and len(study.metrics) > 1
    parts = [_on_metric(study, metric) for metric in study.metrics] if apart else [runs.scores_with_errors()]
    by_rank = positions_in(study.methods, concordance.methods["method"])
    count = min(len(by_rank), max(4, _MOST_COMPARISONS // (len(parts) * parts[0][0].size)))
    opponents = by_rank[((np.arange(count) + 0.5) * len(by_rank) / count).astype(int)]
    z = np.concatenate([lead_z(*part, opponents, runs.paired) for part in parts], axis=-1)
    weights = study.per_dataset.weights.repeat(count, axis=1)[:, None] if apart else 1.0
    p = reversal_p(z)
    return p, deviation_p(z, p, weights), count


def _on_metric(study: Study, metric: str) -> tuple[Floats, Floats, Floats]:
    """`scores_with_errors` of one metric, along all the study's datasets and methods."""
    alone = study.on_metrics([metric])
    scores, errors, n = Replicated(alone).scores_with_errors()
    rows = among(study.datasets, alone.datasets)

    def spread_out(x: Floats) -> Floats:
        whole = np.full((len(rows), *x.shape[1:-1], len(study.methods)), np.nan)
        whole[rows] = alone.on_axis_of(study, x)
        return whole

    return spread_out(scores), filled(spread_out(errors.swapaxes(1, 2)).swapaxes(1, 2)), spread_out(n)


def _with_p_values(study: Study, notable: pl.DataFrame, p: Floats, alpha: float) -> pl.DataFrame:
    dataset, method = positions_in(study.datasets, notable["dataset"]), positions_in(study.methods, notable["method"])
    found = pl.Series(p[(notable["deviation"].to_numpy() > 0).astype(int), dataset, method], nan_to_null=True)
    return notable.select("method", "dataset", "rank", "deviation", p_adjusted=found, within_noise=found > alpha)


def _components(runs: Replicated) -> dict[str, Any]:
    metrics = runs.study.metrics
    variances = np.full((len(metrics), len(COMPONENTS)), np.nan)
    for k in range(len(metrics)):
        means, spread = runs.moments(k)
        if not disconnected(~np.isnan(means), np.ones((1, len(means)), dtype=bool)).any():
            variances[k] = variance_components(means, spread, np.where(runs.noisy[k], runs.n[k], 1))
    return {
        **grid(metric=metrics, component=COMPONENTS),
        "variance": variances,
        "share": divide(variances, len(COMPONENTS) * mean(variances)),
        "scale": labels(("value", "log"), runs.logged.repeat(len(COMPONENTS)).astype(int)),
    }


def _finding(self_tau: float, others_tau: float, p: float, alpha: float) -> Finding:
    if np.isnan(p):
        answer = "Too few methods have replicates of every metric to tell whether the datasets truly disagree."
    elif p > alpha:
        answer = f"The datasets' disagreement cannot be told from the noise between runs ({p_value(p)})."
    else:
        answer = f"Methods change places between datasets by more than the noise between runs ({p_value(p)})."
    text = (
        f"{answer} Half of a dataset's replicates agree with the other half at a mean tau of "
        f"{correlation(self_tau)}, and with other datasets at {correlation(others_tau)} {TAU_GLOSS}."
    )
    return Finding("info", text, headline=answer)


def _notes(runs: Replicated, unreplicated: list[str], partners: int, opponents: int) -> Iterator[Note]:
    study, kept = runs.study, runs.study.source.replicates
    if unreplicated:
        words = "The ranks here leave out {names}, so they can differ from the dataset concordance's."
        yield Note("unreplicated", words, tuple(unreplicated))
    if runs.runs is None:
        yield Note("drawn", "Only each result's n and sd are known, so the halves come from a normal distribution.")
    if not runs.paired:
        yield Note("unpaired", "Runs are not matched by seed or fold, so what methods share in one counts as noise.")
    if single := int(runs.run_once.sum()):
        yield Note("single_run", f"With a single run, {counted(single, 'result')} could not be split or tested.")
    if kept is not None and (study.cut(kept.status) == FAILED).any():
        yield Note("failed", "A failed run takes the bad end. The variances leave out results whose runs all failed.")
    if partners < len(study.datasets) - 1:
        yield Note("sampled", f"In each split, a dataset is compared with {partners:,} others, drawn at random.")
    if opponents < len(study.methods):
        yield Note("sampled", f"Changes of places are tested against {opponents:,} methods, evenly spaced by rank.")
