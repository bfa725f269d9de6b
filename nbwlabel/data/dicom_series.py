"""Axial CT series among the DICOM files of a folder."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbwlabel.data.dicom import dicom_fields, is_dicom, modality_values, read_dicom
from nbwlabel.data.folders import absolute, list_files, read_each
from nbwlabel.data.pixels import check_pixel_count
from nbwlabel.data.samples import Unreadable
from nbwlabel.errors import InputError

# The cosine of 45 degrees: a tilted gantry still counts as axial.
_AXIAL = 0.707


@dataclass(frozen=True)
class DicomSeries:
    """The files of one volume, from the feet towards the head. Pixels are decoded only when used."""

    files: tuple[Path, ...]
    shape: tuple[int, int, int]

    def read(self) -> NDArray[np.float32]:
        return np.stack([modality_values(read_dicom(file)) for file in self.files], dtype=np.float32)

    def tag(self, keyword: str) -> str:
        if (value := dicom_fields(self.files[0], [keyword]).get(keyword)) is None:
            raise InputError(
                f"{self.files[0]} has no {keyword!r}. Name a DICOM keyword that all series have."
            )
        return str(value)


class _Slice(NamedTuple):
    series: str
    size: tuple[int, int]
    height: float | None
    """Its place on the patient's long axis, or None unless it is one axial CT slice."""


def find_series(source: str | os.PathLike[str]) -> dict[str, DicomSeries | Unreadable]:
    """Each series in and below a folder, by its folder's path and, if it has that to share, its UID."""
    root = absolute(source)
    files = [file for file in list_files(root) if is_dicom(file)]
    if not files:
        raise InputError(f"Found no DICOM files in {root}. Give a folder of CT series, or arrays.")
    found: defaultdict[tuple[Path, str], dict[Path, _Slice]] = defaultdict(dict)
    damaged: dict[Path, Unreadable] = {}
    for file, header in zip(files, read_each(_read_slice, files), strict=True):
        if isinstance(header, Unreadable):
            damaged[file.parent] = Unreadable(f"{file.name} may be one of its slices. {header.reason}")
        else:
            found[file.parent, header.series][file] = header
    per_folder = Counter(folder for folder, _ in found)
    series: dict[Path, DicomSeries | Unreadable] = {
        f: why for f, why in damaged.items() if f not in per_folder
    }
    for (folder, uid), slices in found.items():
        name = folder if per_folder[folder] == 1 and folder != root else folder / uid
        series[name] = damaged.get(folder) or _stack(slices)
    return dict(sorted((name.relative_to(root).as_posix(), one) for name, one in series.items()))


def _read_slice(file: Path) -> _Slice:
    header = read_dicom(file, pixels=False)
    series = header.SeriesInstanceUID
    if not series.replace(".", "").isalnum():
        raise InputError("Its SeriesInstanceUID is not a UID.")
    if header.get("Modality") != "CT" or "ImagePositionPatient" not in header:
        return _Slice(series, (0, 0), None)
    check_pixel_count(header.Columns, header.Rows)
    normal = np.cross(*np.array(header.ImageOrientationPatient, float).reshape(2, 3))
    height = float(header.ImagePositionPatient[2]) if abs(normal[2]) > _AXIAL else None
    return _Slice(series, (header.Rows, header.Columns), height)


def _stack(slices: dict[Path, _Slice]) -> DicomSeries | Unreadable:
    by_height = {one.height: file for file, one in slices.items() if one.height is not None}
    sizes = {one.size for one in slices.values()}
    if any(one.height is None for one in slices.values()):
        return Unreadable("It is not axial CT with one slice in each file.")
    if len(by_height) < len(slices):
        return Unreadable("Two of its slices lie at the same place. Remove the copies.")
    if len(sizes) > 1:
        return Unreadable("Its slices differ in size.")
    return DicomSeries(tuple(by_height[height] for height in sorted(by_height)), (len(slices), *sizes.pop()))
