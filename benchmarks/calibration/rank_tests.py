"""How often the rank tests and the tree find what is not there, and how often the tree finds what is.

Run with the number of benchmarks (the tree takes half as many): ``python benchmarks/calibration/rank_tests.py 2000``.
"""

import sys

import numpy as np
import polars as pl

import steadyrank as sr

ALPHA = 0.05
DESIGNS = {
    "3 methods, 5 datasets": {"methods": 3, "datasets": 5},
    "5 methods, 10 datasets": {"methods": 5, "datasets": 10},
    "10 methods, 30 datasets": {"methods": 10, "datasets": 30},
    "10 methods, 100 datasets": {"methods": 10, "datasets": 100},
    "6 x 30, three distinct values": {"methods": 6, "datasets": 30, "ties": True},
    "6 x 30, 20% holes": {"methods": 6, "datasets": 30, "holes": 0.2},
    "6 x 60 in 12 clusters": {"methods": 6, "datasets": 60, "clusters": 12},
    "6 x 60 in 12 clusters, 20% holes": {"methods": 6, "datasets": 60, "clusters": 12, "holes": 0.2},
}
TREE_DESIGNS = {
    "6 methods, 12 datasets": {"methods": 6, "datasets": 12},
    "6 methods, 30 datasets": {"methods": 6, "datasets": 30},
    "40 methods, 100 datasets": {"methods": 40, "datasets": 100},
    "6 x 30, three distinct values": {"methods": 6, "datasets": 30, "ties": True},
    "8 x 40, 20% holes": {"methods": 8, "datasets": 40, "holes": 0.2},
    "8 x 40, 60% holes in the largest quarter": {"methods": 8, "datasets": 40, "holes": 0.6, "holes_if_large": True},
    "6 x 100 in 20 clusters": {"methods": 6, "datasets": 100, "clusters": 20},
    "6 x 100 in 20 clusters, features vary within": {"methods": 6, "datasets": 100, "clusters": 20, "within": True},
}


def simulate(
    rng,
    methods,
    datasets,
    *,
    spread=0.0,
    planted=0.0,
    holes=0.0,
    holes_if_large=False,
    ties=False,
    clusters=None,
    within=False,
):
    """One metric with unit noise, and the features size, kind and flag.

    The methods' true values run evenly over `spread`. Where size is above its median, `planted` is added to them in
    the reverse order. Clusters are of unequal sizes and share 70% of the noise, and the features unless `within`.
    """
    cluster = np.arange(datasets)
    noise = rng.normal(size=(methods, datasets))
    if clusters:
        cluster = np.append(np.arange(clusters), rng.integers(clusters, size=datasets - clusters))
        noise = np.sqrt(0.3) * noise + np.sqrt(0.7) * rng.normal(size=(methods, clusters))[:, cluster]
    owner = np.arange(datasets) if within else cluster
    size, kind, flag = rng.random(datasets)[owner], rng.integers(3, size=datasets)[owner], rng.random(datasets)[owner]
    order = np.linspace(-0.5, 0.5, methods)[:, None]
    values = noise + spread * order - planted * order * (size > np.median(size))
    values = np.digitize(values, [-0.5, 0.5]).astype(float) if ties else values
    values[rng.random(values.shape) < holes * (size > 0.75 if holes_if_large else 1)] = np.nan
    bench = sr.Benchmark.from_arrays(
        values[..., None], "higher_is_better", datasets=[f"{d:03}" for d in range(datasets)]
    )
    features = {"size": size, "kind": np.array(["x", "y", "z"])[kind], "flag": flag < 0.5}
    return bench.describe(datasets=pl.DataFrame({"dataset": bench.datasets, "cluster": cluster, **features}))


def false_alarms(design, runs):
    """With methods that are all alike: the share of benchmarks in which each test finds a difference."""
    rng, found = np.random.default_rng(1), []
    for seed in range(runs):
        bench = simulate(rng, **design)
        incomplete = sr.mcda.skillings_mack(bench, seed=seed, alpha=ALPHA)
        row = {"Skillings-Mack p": incomplete.p_value <= ALPHA, "its verdict": incomplete.verdict == "differ"}
        if not design.get("holes"):
            nemenyi, wilcoxon = (
                sr.mcda.critical_difference(bench, posthoc=name, seed=seed) for name in ("nemenyi", "wilcoxon")
            )
            row["Friedman p"] = nemenyi.p_value <= ALPHA
            row["Friedman verdict"] = nemenyi.verdict == "differ"
            row["any pair, Nemenyi"] = nemenyi.pairs["significant"].any()
            row["any pair, Wilcoxon"] = wilcoxon.pairs["significant"].any()
        found.append(row)
    return pl.DataFrame(found).mean().row(0, named=True)


def splits(design, runs, planted=0.0):
    """With methods that differ: the share of trees that split at all, and that split first on size."""
    rng, first = np.random.default_rng(2), []
    for seed in range(runs):
        bench = simulate(rng, spread=2.0, planted=planted, **design)
        first.append(sr.mcda.bradley_terry_tree(bench, max_depth=1, draws=599, seed=seed).splits["feature"].first())
    return {"any": np.mean([name is not None for name in first]), "size": np.mean([name == "size" for name in first])}


def main(runs):
    for name, design in DESIGNS.items():
        print(name, {test: f"{share:.1%}" for test, share in false_alarms(design, runs).items()}, flush=True)
    for name, design in TREE_DESIGNS.items():
        chance, found = splits(design, runs // 2)["any"], splits(design, runs // 10, planted=4.0)["size"]
        print(f"{name}: splits by chance {chance:.1%}, finds the planted split {found:.1%}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
