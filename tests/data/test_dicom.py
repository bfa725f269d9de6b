from pathlib import Path

import numpy as np
import pydicom
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydicom.encaps import encapsulate
from pydicom.pixels import apply_modality_lut, apply_voi_lut

from nbwlabel import InputError, read
from nbwlabel.data.samples import SkippedWarning

PHANTOM = np.arange(4096, dtype=np.uint16).reshape(64, 64)


def dicom(pixels=PHANTOM, colours="MONOCHROME2", **fields):
    dataset = pydicom.Dataset()
    dataset.set_pixel_data(pixels, colours, 8 if pixels.dtype == np.uint8 else 12)
    dataset.update(
        {"SOPClassUID": pydicom.uid.CTImageStorage, "PatientName": "Doe", "PatientID": "0042"} | fields
    )
    return dataset


def loaded(dataset):
    dataset.save_as("scan", enforce_file_format=True)
    return np.asarray(read("scan")[0]).astype(int)


@pytest.mark.parametrize("function", ["LINEAR", "LINEAR_EXACT", "SIGMOID"])
def test_rescale_then_window_as_pydicom_does(function):
    dataset = dicom(
        RescaleSlope=2,
        RescaleIntercept=-1024,
        WindowCenter=[40, 300],
        WindowWidth=[80, 1500],
        VOILUTFunction=function,
    )
    reference = apply_voi_lut(apply_modality_lut(PHANTOM, dataset), dataset)
    assert_allclose(loaded(dataset)[..., 0], (reference + 1024) / 8190 * 255, atol=0.51)


@pytest.mark.parametrize("windowed", [False, True])
def test_monochrome1_and_monochrome2_copies_match(windowed):
    plain = {"WindowCenter": 1000, "WindowWidth": 800} if windowed else {}
    inverse = {"WindowCenter": 3096, "WindowWidth": 800} if windowed else {}
    picture = loaded(dicom(**plain))
    assert_allclose(loaded(dicom(4095 - PHANTOM, "MONOCHROME1", **inverse)), picture, atol=1)
    assert (picture[0, 0, 0], picture[-1, -1, 0]) == (0, 255)


def test_colour_is_kept():
    colours = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8)
    assert_array_equal(loaded(dicom(colours, "RGB")), colours)


def test_a_compressed_file_and_one_with_no_preamble_match_the_plain_one():
    packed, bare = dicom(), dicom(SpecificCharacterSet="ISO_IR 100")
    packed.compress(pydicom.uid.RLELossless)
    del bare.file_meta
    bare.save_as("bare", implicit_vr=True)
    assert_array_equal(loaded(packed), loaded(dicom()))
    assert_array_equal(read("bare")[0], loaded(dicom()))


def test_a_pacs_folder_skips_with_reasons_and_tells_nothing_unasked():
    video, report = dicom(), dicom()
    video.file_meta.TransferSyntaxUID = pydicom.uid.MPEG4HP41
    video.PixelData = encapsulate([b"\0\0"])
    del report.PixelData
    Path("pacs").mkdir()
    files = {
        "1.2.840.5": dicom(),
        "cine": dicom(np.stack([PHANTOM] * 3)),
        "report": report,
        "video.dcm": video,
    }
    for name, dataset in (files | {"DICOMDIR": report}).items():
        dataset.save_as(f"pacs/{name}", enforce_file_format=True)
    with pytest.warns(SkippedWarning, match="3 of 4"):
        data, tagged = read("pacs"), read("pacs", tags=["PatientID", "Rows"], groups="PatientID")
    for reason, expected in zip(data.skipped["reason"], ["3 frames", "no image", "decoder"], strict=True):
        assert expected in reason
    assert data.metadata.columns.empty
    assert (tagged.groups.tolist(), tagged.metadata["Rows"].tolist()) == (["0042"], [64])
    with pytest.raises(InputError, match="keywords"):
        read("pacs", tags="patient")
