"""The experiments of Park et al. (2024), on any labelled data."""

from nbwlabel.study.image_study import ImageStudy
from nbwlabel.study.sensitivity import sensitivity
from nbwlabel.study.series_study import SeriesStudy

__all__ = ["ImageStudy", "SeriesStudy", "sensitivity"]
