"""Whether families of methods find the same datasets hard."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Unpack

import numpy as np
import polars as pl

from steadyrank.base import Finding, Note, SteadyrankError, correlation, counted, listed, p_value, spell, tracked
from steadyrank.base.arrays import Floats, chunks, divide, filled, highest, lowest, mean, present
from steadyrank.base.ties import TOLERANCE, competition_ranks
from steadyrank.benchmark import picked
from steadyrank.mcda.checks import Count, Seed, check
from steadyrank.mcda.parts.observed import Observed
from steadyrank.ranking import About, Polarity, Report, Scores, Settings, Study, Table, grid, labels, table
from steadyrank.stats.meeting import connected_components
from steadyrank.stats.spearman import permutation_p, spearman
from steadyrank.stats.standard_errors import unit_means

Families = Mapping[str, str | Sequence[str] | None] | str
_SEVERAL = (list, tuple, set, np.ndarray, pl.Series)
DRAWS = 9999
LOW_RHO = 0.5
"""Below this mean rho, the families are said to agree little."""


class DifficultyConcordance(Report):
    """The report of `difficulty_concordance`."""

    about = About(
        name="difficulty_concordance",
        title="Difficulty concordance",
        reading="A rho near 1 means that two families of methods find the same datasets hard. Near 0 or below, what "
        "is hard depends on the family, and so the choice of datasets can favour one.",
        references=("spearman1904proof",),
        show=("pairs", "gaps"),
        figures=("difficulty_concordance",),
    )
    mean_rho: float | None
    widest_gap: list[str]
    pairs: Table = table(
        a="string", b="string", rho="float", p_value="float", n_datasets="int", n_clusters="int?", cluster_rho="float?"
    )
    profiles: Table = table(family="string", dataset="string", score="float", n_methods="int")
    gaps: Table = table(dataset="string", gap="float", best="string", worst="string")


def audit_options(study: Study) -> dict[str, Any]:
    """Fewer permutations where there are many datasets or families."""
    families = study.method_table["family"].n_unique() if "family" in study.method_table else 2
    work = (4 + families * (families - 1) // 2) * (int(study.clusters.max()) + 1)
    return {"draws": next((draws for draws in (DRAWS, 999) if draws * work <= 2e8), 199)}


@check(
    DifficultyConcordance,
    question="datasets",
    words="whether families of methods find the same datasets hard",
    sizing=audit_options,
)
def difficulty_concordance(
    scores: Scores,
    polarity: Polarity = None,
    *,
    families: Families | None = None,
    draws: Count = DRAWS,
    seed: Seed = 0,
    **settings: Unpack[Settings],
) -> DifficultyConcordance:
    """Correlate, for every two families of methods, how well they do from one dataset to the next.

    Parameters
    ----------
    scores, polarity, **settings
        As for `rank`. Only measured values are used, so the recipe's five choices play no part.
    families
        A mapping from method to family (or from family to methods), or the name of a column of the methods table. The
        default is its column ``family``.
    draws
        The permutations behind each p-value, which is exact if there are no more orders than this. Clusters of
        datasets are permuted whole.
    seed
        The seed of the permutations.

    Returns
    -------
    DifficultyConcordance
        - `mean_rho`: the mean of Spearman's rho over the pairs of families, or None if no pair shares three datasets
          on which both vary.
        - `widest_gap`: the datasets on which the best and the worst family lie furthest apart.
        - `pairs`: a, b, rho, p_value (two-sided), n_datasets (shared). If the datasets have clusters, also n_clusters
          and cluster_rho, between the clusters' means, which is then what p_value tests.
        - `profiles`: family, dataset, score (the mean over its methods of their mean metric, each metric put on
          [0, 1] over the whole benchmark), n_methods.
        - `gaps`: dataset, gap (the highest score less the lowest), best and worst (families); the widest first.

    Notes
    -----
    With rho near 1, difficulty belongs to the dataset. Near 0 or below, each family has hard datasets of its own, and
    the mix of datasets can decide which family wins. A family's score moves when a member is absent from a dataset. The
    p-values are not corrected for the number of pairs.

    References
    ----------
    Spearman C (1904). The proof and measurement of association between two things. The American Journal of
    Psychology 15(1), 72-101.

    Examples
    --------
    >>> import steadyrank as sr
    >>> report = sr.mcda.difficulty_concordance(sr.example())
    >>> report.pairs.select("a", "b").rows()
    [('flexible', 'parametric'), ('flexible', 'trees'), ('parametric', 'trees')]
    """
    study = Study.of(scores, polarity, **settings)
    families = _check_families("family" if families is None else families)
    family_of = _family_of_each(study, families)
    names = sorted({family for family in family_of if family})
    if len(names) < 2:
        raise SteadyrankError(f"It takes two families of methods to compare; there is {listed(names) or 'none'}.")
    observed = Observed(study)
    averaged = observed.averaged().T
    members = (np.array(names, object)[:, None] == np.array(family_of, object)).astype(float)
    counts = members @ ~np.isnan(averaged)
    profiles = divide(members @ filled(averaged), counts)
    pairs = _pairs(study, names, profiles, draws, seed)
    gaps = np.where(present(profiles, 0) > 1, highest(profiles, 0) - lowest(profiles, 0), np.nan)[0]
    gaps[gaps <= TOLERANCE] = 0
    widest = picked(study.datasets, (gaps >= highest(gaps) - TOLERANCE) & (gaps > 0))
    mean_rho = mean(pairs["rho"].to_numpy())[0]
    on_rho = _on_rho(names, pairs, mean_rho)
    on_gap = f" The gap between families is widest on {listed(widest, 3)} ({np.nanmax(gaps):.2f})." if widest else ""
    # Methods that never meet have no common ranking, and this is then the one comparison of them that can be made.
    never_meet = connected_components(~np.isnan(averaged.T[:, present(averaged)[:, 0] > 0])).any()
    unassigned = [(method, "it has no family") for method in picked(study.methods, ~members.any(axis=0))]
    return DifficultyConcordance(
        study,
        conclusion=Finding("info", on_rho + on_gap, headline=on_rho if never_meet else ""),
        remarks=[*observed.notes, *_notes(study, families, members, counts, draws)],
        options={"families": families},
        dropped=observed.dropped + unassigned,
        mean_rho=mean_rho,
        widest_gap=widest,
        pairs=pairs,
        profiles={**grid(family=names, dataset=study.datasets), "score": profiles, "n_methods": counts},
        gaps=_gap_table(names, study.datasets, profiles, gaps),
    )


def _check_families(families: Any) -> dict[str, str] | str:
    if isinstance(families, str):
        return families
    if not isinstance(families, Mapping):
        raise SteadyrankError(f"{spell(families=...)} takes a mapping from method to family, or the name of a column.")
    if not any(isinstance(value, _SEVERAL) for value in families.values()):
        return {str(method): name for method, family in families.items() if (name := _name(family))}
    pairs = {(str(m), str(name)) for name, of in families.items() for m in (of if isinstance(of, _SEVERAL) else [of])}
    family_of = dict(sorted(pairs))
    if twice := sorted({method for method, family in pairs if family_of[method] != family}):
        raise SteadyrankError(f"A method can be in one family only; see {listed(twice)}.")
    return family_of


def _name(family: object) -> str | None:
    return None if family is None or (isinstance(family, float | np.floating) and np.isnan(family)) else str(family)


def _family_of_each(study: Study, families: dict[str, str] | str) -> list[str | None]:
    if isinstance(families, dict):
        if not set(families) & set(study.methods):
            raise SteadyrankError(f"{spell(families=...)} names none of the methods ({listed(study.methods, 4)}).")
        return [families.get(method) for method in study.methods]
    if families not in study.method_table:
        raise SteadyrankError(f"The methods have no column {families}: add it to their table, to say which are alike.")
    return [_name(family) for family in study.method_table[families]]


def _pairs(study: Study, names: list[str], profiles: Floats, draws: int, seed: int) -> pl.DataFrame:
    (a, b), parts = np.triu_indices(len(names), 1), []
    for part in tracked(chunks(len(a), profiles.shape[1]), "Comparing families"):
        x, y = profiles[a[part]], profiles[b[part]]
        x, y = np.where(np.isnan(y), np.nan, x), np.where(np.isnan(x), np.nan, y)
        found = pl.DataFrame({"rho": spearman(x, y), "n_datasets": present(x)[:, 0]})
        if study.has_dataset_column("cluster"):
            x, y = unit_means(x.T, study.clusters).T, unit_means(y.T, study.clusters).T
            found = found.with_columns(n_clusters=present(x)[:, 0], cluster_rho=spearman(x, y))
        parts.append(found.with_columns(p_value=permutation_p(x, y, draws, seed)))
    return pl.concat(parts).with_columns(a=labels(names, a), b=labels(names, b))


def _gap_table(names: list[str], datasets: Sequence[str], profiles: Floats, gaps: Floats) -> dict[str, Any]:
    order = np.argsort(competition_ranks(gaps), kind="stable")[: present(gaps)[0]]
    scores = profiles.T[order]
    at_ends = (np.abs(scores - end(scores)) <= TOLERANCE for end in (highest, lowest))
    best, worst = ([", ".join(picked(names, row)) for row in at_end] for at_end in at_ends)
    return {"dataset": labels(datasets, order), "gap": gaps[order], "best": best, "worst": worst}


def _on_rho(names: list[str], pairs: pl.DataFrame, mean_rho: float) -> str:
    rho, p = pairs["rho"].to_numpy(), pairs["p_value"][0]
    if np.isnan(mean_rho):
        return "No two families share three datasets on which their scores vary, so difficulty cannot be compared."
    alike = "tend to find the same datasets hard" if mean_rho >= LOW_RHO else "agree little on which datasets are hard"
    evidence = f"over {counted(int(pairs['n_datasets'][0]), 'dataset')}" + ("" if np.isnan(p) else f"; {p_value(p)}")
    if len(rho) > 1:
        evidence = f"on average; from {correlation(np.nanmin(rho))} to {correlation(np.nanmax(rho))}"
    return f"The families {listed(names, 4)} {alike}: the rank correlation is {correlation(mean_rho)} ({evidence})."


def _notes(study: Study, families: dict[str, str] | str, members: Floats, counts: Floats, draws: int) -> Iterator[Note]:
    if isinstance(families, dict) and (unknown := sorted(set(families) - {*study.benchmark.methods, *study.methods})):
        yield Note("unknown", "A family is given for {names}, which the benchmark does not have.", tuple(unknown))
    if ((counts > 0) & (counts < members.sum(axis=1, keepdims=True))).any():
        words = "A family's score rests on different methods on different datasets; see n_methods in the profiles."
        yield Note("incomplete", words)
    if study.has_dataset_column("cluster"):
        words = "Each p-value tests the clusters' means, since the datasets of one cluster are not independent."
        yield Note("clusters", words)
    if draws < DRAWS:
        yield Note("draws", f"The p-values rest on at most {counted(draws, 'permutation')}.")
