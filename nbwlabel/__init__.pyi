from . import baselines as baselines
from . import crossmodal as crossmodal
from . import datasets as datasets
from . import paper as paper
from .data.images import Images as Images
from .data.reading import read as read
from .data.series import TimeSeries as TimeSeries
from .data.texts import Texts as Texts
from .data.volumes import Volumes as Volumes
from .errors import InputError as InputError
from .results.result import Result as Result
from .selection.adaptive import Adaptive as Adaptive
from .selection.memories import Memories as Memories
from .similarity.dtw import dtw_matrix as dtw_matrix
from .study.ablation import ablate as ablate
from .study.simulation import simulate as simulate
from .widget.label_session import LabelSession as LabelSession

__version__: str
