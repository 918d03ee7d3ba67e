from . import cards as cards
from . import mcda as mcda
from . import plot as plot
from .auditing import Audit as Audit
from .auditing import audit as audit
from .benchmark import Benchmark as Benchmark
from .cards import Card as Card
from .errors import SteadyrankError as SteadyrankError
from .example_data import example as example
from .exchange.comparing import compare as compare
from .exchange.merging import merge as merge
from .exchange.verifying import verify as verify
from .io.reading import read_scores as read_scores
from .io.result_file import read_result as read_result
from .io.result_file import write_result as write_result
from .io.scores_file import write_scores as write_scores
from .mcda.one_method import standing as standing
from .placing import place as place
from .recipe import Recipe as Recipe
from .report.export import paper_table as paper_table
from .report.export import write_table as write_table
from .report.html import write_report as write_report
from .run import Run as Run
from .run import rank as rank
from .tables import Report as Report

__version__: str
