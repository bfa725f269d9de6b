import os

import numpy as np
import pytest
from PIL import Image

import nbwlabel as nbw
from tests.widget import harness

IMPORTS = "import os, time, numpy as np, nbwlabel as nbw"


@pytest.fixture(scope="session")
def browser():
    if harness.find_chromium() is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("No Chromium: put it on PATH, or name it in NBWLABEL_CHROMIUM.")
    with harness.chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def shared_notebook(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    with harness.jupyterlab(folder) as server, harness.new_page(browser) as page:
        yield harness.Notebook(page, server, folder)


@pytest.fixture
def notebook(shared_notebook, tmp_path):
    """The one open notebook, whose kernel works in this test's folder."""
    shared_notebook.setup = f"{IMPORTS}; os.chdir({str(tmp_path)!r})"
    shared_notebook.python(shared_notebook.setup)
    return shared_notebook


@pytest.fixture
def page(browser):
    with harness.new_page(browser) as page:
        yield page


@pytest.fixture
def open_packet(page, tmp_path):
    """Export a session's packet and open it. The widget's ``ids`` lists its samples, by key."""

    def open_(session, n=None):
        session.export_packet(path := tmp_path / "review.html", n)
        page.goto(path.as_uri())
        widget = harness.Widget(page.locator(".nbw"))
        widget.ids = session.questions_at_once(n)
        return widget

    return open_


@pytest.fixture
def alarm_session():
    data, _ = nbw.datasets.alarms(80)
    return nbw.LabelSession(data, ["suppress", "keep"], budget=6)


@pytest.fixture
def marked_photos(tmp_path):
    """A folder whose file names, EXIF, PNG text and DICOM tags all hold the word that is returned with it."""
    from PIL.PngImagePlugin import PngInfo
    from pydicom import Dataset
    from pydicom.uid import SecondaryCaptureImageStorage, generate_uid

    marker, folder = "ZEBEDEE", tmp_path / "photos"
    folder.mkdir()
    exif, text, rng = Image.Exif(), PngInfo(), np.random.default_rng(0)
    exif[0x010E] = marker
    text.add_text("Author", marker)
    for number, side in enumerate([40, 400]):
        picture = Image.fromarray(rng.integers(256, size=(side, side, 3), dtype=np.uint8))
        picture.save(folder / f"{marker}{number}.jpg", exif=exif, comment=marker, xmp=marker.encode())
        picture.save(folder / f"{marker}{number}.png", exif=exif, pnginfo=text, icc_profile=marker.encode())
        scan = Dataset()
        scan.PatientName = scan.PatientID = marker
        scan.SOPClassUID, scan.SOPInstanceUID = SecondaryCaptureImageStorage, generate_uid()
        scan.set_pixel_data(np.asarray(picture)[..., 0], "MONOCHROME2", 8)
        scan.save_as(folder / f"{marker}{number}.dcm", enforce_file_format=True)
    (folder / f"{marker}-broken.jpg").write_text(marker)
    return folder, marker
