from pathlib import Path

import numpy as np
import pytest
from pydicom import Dataset, uid

import nbwlabel as nbw
from nbwlabel.data.samples import SkippedWarning

AXIAL, CORONAL = [1, 0, 0, 0, 1, 0], [1, 0, 0, 0, 0, -1]


def numbered(slices):
    """Slice k holds k + 1 HU."""
    return np.arange(1, slices + 1)[:, None, None] * np.ones((4, 6), int)


def write_series(folder, volume, series="1.2.3", orientation=AXIAL, **fields):
    """With names and instance numbers in a shuffled order, and each slice with an intercept of its own."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, number in enumerate(np.random.default_rng(0).permutation(len(volume)).tolist()):
        file = Dataset()
        file.SOPClassUID, file.SeriesInstanceUID, file.Modality = uid.CTImageStorage, series, "CT"
        file.set_pixel_data((2 * (volume[number] + 1024 + number)).astype(np.uint16), "MONOCHROME2", 16)
        file.RescaleSlope, file.RescaleIntercept, file.InstanceNumber = 0.5, -1024 - number, name
        file.ImagePositionPatient, file.ImageOrientationPatient = [0, 0, 5 * number - 50], orientation
        file.update(fields)
        file.save_as(Path(folder, f"{series}-{name}"), enforce_file_format=True)


def test_29_to_45_slices_are_accepted_by_default():
    volumes = [numbered(count) for count in (28, 29, 45, 46)]
    with pytest.warns(SkippedWarning, match="2 of 4"):
        data = nbw.Volumes(volumes)
    assert list(data.ids) == [1, 2]
    assert "28 slices" in data.skipped["reason"][0]
    assert repr(data) == "<Volumes: 2 volumes of 29 to 45 slices; 2 skipped>"
    assert len(nbw.crossmodal.Volumes(volumes, accept=None)) == 4


def test_the_centre_32_are_kept_and_padded_with_zero():
    data = nbw.Volumes([numbered(29), numbered(32), numbered(44)])
    assert data.centre(0)[:, 0, 0].tolist() == [0, 0, *range(1, 30), 0]
    assert data.centre(1)[:, 0, 0].tolist() == list(range(1, 33))
    assert data.take([2]).centre(0)[:, 0, 0].tolist() == list(range(7, 39))


def test_dicom_is_read_in_hounsfield_units_and_in_the_order_of_position():
    volume = numbered(30) * 60 - 1000
    write_series("scans/one", volume)
    data = nbw.Volumes("scans")
    assert list(data.ids) == ["one"]
    np.testing.assert_array_equal(data[0], volume)
    assert data.hashes == nbw.Volumes(volume[None]).hashes


def test_ids_and_groups_can_come_from_the_header_despite_scouts_and_reformats():
    write_series("scans/a", numbered(30), AccessionNumber="A1", PatientID="P")
    write_series("scans/a", numbered(1), series="1.2.4", AccessionNumber="A1")
    write_series("scans/a", numbered(30), series="1.2.5", orientation=CORONAL, AccessionNumber="A1")
    write_series("scans/b", numbered(31), AccessionNumber="B2", PatientID="P")
    with pytest.warns(SkippedWarning):
        data = nbw.Volumes("scans", ids="AccessionNumber", groups="PatientID")
    assert data.groups.to_dict() == {"A1": "P", "B2": "P"}
    assert list(data.skipped["id"]) == ["a/1.2.4", "a/1.2.5"]
    with pytest.raises(nbw.InputError, match="has no 'StudyID'"):
        nbw.Volumes("scans", ids="StudyID")


def test_a_series_with_a_damaged_or_repeated_slice_is_skipped_whole():
    for name in ("damaged", "good", "repeated"):
        write_series(f"scans/{name}", numbered(31))
    Path("scans/damaged/1.2.3-0").write_bytes(bytes(128) + b"DICM")
    Path("scans/repeated/copy").write_bytes(Path("scans/repeated/1.2.3-0").read_bytes())
    with pytest.warns(SkippedWarning):
        data = nbw.Volumes("scans")
    assert list(data.ids) == ["good"]
    assert "same place" in data.skipped["reason"][1]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (numbered(30), r"pass \[volume\]"),
        ([numbered(30).astype(np.uint8)], "Hounsfield"),
        ([numbered(3)], "accept="),
        ([], "empty"),
        (".", "no DICOM"),
        (["a", "b"], "one folder"),
        (3, "Expected a folder"),
    ],
)
def test_bad_sources_are_refused(source, message):
    with pytest.raises(nbw.InputError, match=message):
        nbw.Volumes(source)


def test_nan_is_refused_not_read_as_tissue():
    with pytest.raises(nbw.InputError, match="NaN"):
        nbw.Volumes([numbered(30) * np.nan])[0]
