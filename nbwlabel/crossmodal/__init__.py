"""Cross-modal data programming (Dunnmon et al., 2020): from written reports to a model of the scans."""

from nbwlabel.crossmodal.development import development_session
from nbwlabel.crossmodal.evaluation import Evaluation, evaluate
from nbwlabel.crossmodal.labeler import ReportLabeler
from nbwlabel.crossmodal.model import EndModel, load, train
from nbwlabel.crossmodal.phrases import keywords, pattern
from nbwlabel.crossmodal.roc import delong
from nbwlabel.data.volumes import Volumes

__all__ = [
    "EndModel",
    "Evaluation",
    "ReportLabeler",
    "Volumes",
    "delong",
    "development_session",
    "evaluate",
    "keywords",
    "load",
    "pattern",
    "train",
]
