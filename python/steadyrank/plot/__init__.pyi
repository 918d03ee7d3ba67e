from .against_control import control_check as control_check
from .by_stratum import strata_agreement as strata_agreement
from .concordance import dataset_concordance as dataset_concordance
from .cost_front import quality_and_cost as quality_and_cost
from .rivals import standing as standing
from .struggle import dataset_struggle as dataset_struggle
from .weight_lines import group_weight_sweep as group_weight_sweep
