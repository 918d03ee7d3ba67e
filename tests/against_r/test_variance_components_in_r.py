"""The variance components against lme4's REML estimates, which they equal on balanced data."""

import numpy as np
import polars as pl
import pytest

import steadyrank as sr

FIT = """
fit <- lme4::lmer(
  value ~ (1 | method) + (1 | dataset) + (1 | method:dataset), runs,
  control = lme4::lmerControl(optimizer = "bobyqa", check.conv.singular = "ignore", optCtrl = list(rhoend = 1e-10))
)
found <- as.data.frame(lme4::VarCorr(fit))
found$vcov[match(c("method", "dataset", "method:dataset", "Residual"), found$grp)]
"""


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("sds", [(2, 3, 1), (1, 1, 0), (0, 2, 1), (0, 0, 1), (0, 0, 0)], ids=str)
def test_the_components_are_lme4s_also_where_some_are_zero(in_r, sds, seed):
    rng = np.random.default_rng(seed)
    shapes = (6, 1, 1), (1, 8, 1), (6, 8, 1)
    values = rng.normal(size=(6, 8, 4)) + sum(sd * rng.normal(size=size) for sd, size in zip(sds, shapes, strict=True))
    method, dataset, _ = np.indices(values.shape).reshape(3, -1).astype(str)
    runs = pl.DataFrame({"method": method, "dataset": dataset, "value": values.ravel()})
    report = sr.mcda.noise_ceiling(sr.Benchmark.from_arrays(values[:, :, None], "higher"), splits=1)
    assert report.components["variance"].to_list() == pytest.approx(list(in_r(FIT, runs=runs)), rel=1e-4, abs=1e-6)
