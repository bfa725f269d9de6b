import hashlib
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFile

from nbwlabel import Images
from nbwlabel import cache as cache_module
from nbwlabel.data import images, stamps
from nbwlabel.data.samples import SkippedWarning
from nbwlabel.similarity.weights import digest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NBWLABEL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(stamps, "SETTLING_SECONDS", -60)
    return tmp_path / "cache"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scans").mkdir()
    for seed in range(3):
        write_scan(tmp_path / "scans" / f"patient{seed}.bmp", seed)
    return tmp_path / "scans"


@pytest.fixture
def opened(monkeypatch):
    """The files that were checked or hashed."""
    files = []
    for name in ("check_image", "sha256"):
        real = getattr(images, name)
        monkeypatch.setattr(images, name, lambda file, real=real: files.append(file.name) or real(file))
    return files


def write_scan(path, seed):
    Image.fromarray(np.random.default_rng(seed).integers(256, size=(99, 99), dtype=np.uint8)).save(path)


def hashes_of(folder):
    return [hashlib.sha256(file.read_bytes()).hexdigest() for file in sorted(folder.iterdir())]


def test_only_new_files_are_read_when_a_folder_is_reopened(folder, opened, cache):
    assert Images(folder).hashes == hashes_of(folder)
    opened.clear()
    write_scan(folder / "patient1b.bmp", 9)
    assert Images(folder).hashes == hashes_of(folder)
    assert opened == ["patient1b.bmp"] * 2
    assert not any(b"patient" in file.read_bytes() for file in cache.iterdir())


def test_another_scan_under_the_same_name_size_and_times_is_noticed(folder, monkeypatch):
    frozen, stat = {file: file.stat() for file in folder.iterdir()}, Path.stat
    monkeypatch.setattr(Path, "stat", lambda path, **options: frozen.get(path) or stat(path, **options))
    before = Images(folder).hashes
    write_scan(folder / "patient0.bmp", 9)
    assert Images(folder).hashes == hashes_of(folder) != before


def test_a_change_of_one_byte_is_noticed(folder):
    file = folder / "patient0.bmp"
    os.utime(file, (0, 0))
    before = digest(file)
    file.write_bytes(file.read_bytes()[:-1] + b"?")
    assert digest(file) == hashes_of(folder)[0] != before


def test_a_file_that_was_only_just_written_is_not_trusted(folder, opened, monkeypatch):
    monkeypatch.setattr(stamps, "SETTLING_SECONDS", 600)
    Images(folder), Images(folder)
    assert len(opened) == 6


def test_a_damaged_file_is_skipped_every_time(folder):
    Images(folder)
    (folder / "patient1.bmp").write_bytes(b"BM")
    for _ in range(2):
        with pytest.warns(SkippedWarning):
            assert Images(folder).skipped["id"].tolist() == ["patient1.bmp"]


def test_a_file_that_passed_a_lenient_check_is_checked_again(folder, monkeypatch):
    (folder / "patient1.bmp").write_bytes((folder / "patient1.bmp").read_bytes()[:5000])
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    assert len(Images(folder)) == 3
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", False)
    with pytest.warns(SkippedWarning):
        assert len(Images(folder)) == 2


def test_a_file_dated_in_the_future_is_remembered(folder, opened, monkeypatch):
    monkeypatch.setattr(stamps, "SETTLING_SECONDS", 1e-9)
    os.utime(folder / "patient0.bmp", (4e9, 4e9))
    Images(folder), Images(folder)
    assert len(opened) == 3


def test_images_open_with_no_home_folder(folder, monkeypatch):
    def homeless(*_, **__):
        raise RuntimeError("could not determine the home directory")

    monkeypatch.delenv("NBWLABEL_CACHE")
    monkeypatch.setattr(cache_module, "user_cache_path", homeless)
    assert Images(folder).hashes == hashes_of(folder)


def test_images_open_where_the_cache_cannot_be_written(folder, cache):
    cache.write_text("a file in the way")
    assert Images(folder).hashes == hashes_of(folder)
