import multiprocessing
import stat
import sys

import pytest

from nbwlabel.cache import Cache
from nbwlabel.errors import InputError


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NBWLABEL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_entries_outlive_the_object_and_stay_under_their_name():
    Cache("one").write({"a": b"\x00\x01", "b": b""})
    assert Cache("one").read(["a", "b", "c"]) == {"a": b"\x00\x01", "b": b""}
    assert Cache("two").read(["a"]) == {}


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_only_the_owner_can_read(folder):
    Cache("one").write({"a": b"1"})
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())] == [0o700, 0o600]


def test_two_processes_write_at_once():
    entries = [{str(key): b"%d" % key, "shared": b"same"} for key in range(60)]
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        pool.map(Cache("one").write, entries, chunksize=1)
    expected = {key: value for entry in entries for key, value in entry.items()}
    assert Cache("one").read(expected) == expected


def test_a_damaged_file_is_named_with_the_remedy():
    Cache("one").write({"a": b"1"})
    Cache("one").path.write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match=r"one\.sqlite.*Delete it"):
        Cache("one").read(["a"])


def test_a_folder_that_cannot_be_made_points_to_the_setting(folder):
    folder.write_text("a file in the way")
    with pytest.raises(InputError, match="NBWLABEL_CACHE"):
        Cache("one").read(["a"])
