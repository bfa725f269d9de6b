"""Data to try things on, with its labels. Nothing is downloaded."""

from nbwlabel.datasets.handwriting import digits
from nbwlabel.datasets.oximetry import alarms

__all__ = ["alarms", "digits"]
