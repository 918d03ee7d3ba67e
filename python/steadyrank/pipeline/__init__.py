"""From cells to ranks, on arrays only. Every stage is batched over its first axis.

cube -> prepare -> pool (or per_dataset) -> normalize -> weigh -> aggregate -> ranks; `finish` runs the last four.
"""

from steadyrank.pipeline.aggregation import AGGREGATIONS, aggregate
from steadyrank.pipeline.inputs import Cube, Plan, Refusal, Scales
from steadyrank.pipeline.normalization import Normalized, normalize
from steadyrank.pipeline.outcome import Outcome, finish, score
from steadyrank.pipeline.pooling import Pooled, Prepared, per_dataset, pool, prepare
from steadyrank.pipeline.weighting import WEIGHTINGS, weigh

__all__ = [
    "AGGREGATIONS",
    "WEIGHTINGS",
    "Cube",
    "Normalized",
    "Outcome",
    "Plan",
    "Pooled",
    "Prepared",
    "Refusal",
    "Scales",
    "aggregate",
    "finish",
    "normalize",
    "per_dataset",
    "pool",
    "prepare",
    "score",
    "weigh",
]
