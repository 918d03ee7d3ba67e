"""The rank tests and the worths against R's stats, PMCMRplus and BradleyTerry2, with ties and holes."""

import numpy as np
import pytest

import steadyrank as sr

SEEDS = pytest.mark.parametrize("seed", range(5))


def blocks(seed, holes=0.0, decimals=0):
    """(datasets, methods)."""
    rng = np.random.default_rng(seed)
    values = (3 * rng.normal(size=(12 + 3 * seed, 4 + seed)) + np.linspace(0, 3, 4 + seed)).round(decimals)
    return np.where(rng.random(values.shape) < holes * (np.arange(4 + seed) > 1), np.nan, values)


def run(check, values, **options):
    return check(values.T[..., None], "higher_is_better", **options)


def as_lower_triangle(pairs):
    """The p-values in the order in which R lists a lower triangle."""
    return [p for _, p in sorted((sorted((a, b)), p) for a, b, p in pairs.select("a", "b", "p_value").rows())]


@SEEDS
def test_friedman_leaves_out_the_same_datasets_and_agrees(in_r, seed):
    values = blocks(seed, holes=0.05)
    report = run(sr.mcda.critical_difference, values)
    want = in_r("with(friedman.test(x), unname(c(statistic, p.value)))", x=values)
    assert [report.statistic, report.p_value] == pytest.approx(list(want), rel=1e-9)


@SEEDS
def test_nemenyi_agrees_with_pmcmrplus(in_r, seed):
    values = blocks(seed)
    code = "dimnames(x) <- lapply(dim(x), seq_len); p <- PMCMRplus::frdAllPairsNemenyiTest(x)$p.value; p[!is.na(p)]"
    pairs = run(sr.mcda.critical_difference, values).pairs
    assert as_lower_triangle(pairs) == pytest.approx(list(in_r(code, x=values)), abs=1e-7)


@SEEDS
def test_wilcoxon_with_holm_agrees(in_r, seed):
    values = blocks(seed, decimals=9)
    code = "p <- pairwise.wilcox.test(c(x), c(col(x)), paired = TRUE)$p.value; p[!is.na(p)]"
    pairs = run(sr.mcda.critical_difference, values, metric="metric_1", posthoc="wilcoxon").pairs
    assert as_lower_triangle(pairs) == pytest.approx(list(in_r(code, x=values)), rel=1e-9)


@SEEDS
def test_skillings_mack_agrees_with_pmcmrplus(in_r, seed):
    values = blocks(seed, holes=0.3)
    code = """
    dimnames(x) <- lapply(dim(x), seq_len)
    with(PMCMRplus::skillingsMackTest(x), unname(c(statistic, parameter, p.value)))"""
    report = run(sr.mcda.skillings_mack, values)
    assert [report.statistic, report.df, report.p_value] == pytest.approx(list(in_r(code, x=values)), rel=1e-8)


@SEEDS
def test_worths_agree_with_bradleyterry2(in_r, seed):
    values = blocks(seed, holes=0.3)
    code = """
    pair <- t(combn(ncol(x), 2))
    side <- sign(x[, pair[, 1]] - x[, pair[, 2]])
    wins <- cbind(colSums(1 + side, na.rm = TRUE), colSums(1 - side, na.rm = TRUE))
    games <- data.frame(a = factor(pair[, 1], seq_len(ncol(x))), b = factor(pair[, 2], seq_len(ncol(x))))
    games$wins <- wins
    ability <- c(0, unname(coef(BradleyTerry2::BTm(wins, a, b, data = games))))
    exp(ability) / sum(exp(ability))"""
    worths = run(sr.mcda.bradley_terry_tree, values).worths.sort("method")["worth"]
    assert worths.to_list() == pytest.approx(list(in_r(code, x=values)), rel=1e-6)
