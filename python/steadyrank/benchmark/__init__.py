"""A benchmark: a value for each method, dataset and metric, with holes."""

from steadyrank.benchmark.core import Benchmark
from steadyrank.benchmark.entries import FAILED, MISSING, OK, STATUSES, Replicates

__all__ = ["FAILED", "MISSING", "OK", "STATUSES", "Benchmark", "Replicates"]
