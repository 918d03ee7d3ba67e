from .concordance import dataset_concordance as dataset_concordance
from .struggle import dataset_struggle as dataset_struggle
