"""Data to try things on, with its labels. Nothing is downloaded."""

from nbwlabel.datasets.dictation import reports
from nbwlabel.datasets.handwriting import digits
from nbwlabel.datasets.oximetry import alarms
from nbwlabel.datasets.phantoms import head_ct

__all__ = ["alarms", "digits", "head_ct", "reports"]
