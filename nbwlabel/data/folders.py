"""Finding the files in a folder, and reading many of them without letting one spoil the rest."""

import os
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from nbwlabel.data.samples import Unreadable
from nbwlabel.errors import InputError
from nbwlabel.progress import progress

T = TypeVar("T")

_SYSTEM_NAMES = {"__macosx", "@eadir", "$recycle.bin", "system volume information", "dicomdir"}


def absolute(path: str | os.PathLike[str]) -> Path:
    # Not resolve(): a link's own name is the id that its owner knows.
    return Path(os.path.normpath(Path(path).expanduser().absolute()))


def list_files(folder: Path) -> list[Path]:
    """The files in and below a folder, sorted, without hidden ones and those that systems leave behind."""
    files: list[Path] = []
    visited = set()
    for parent, folders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(filter(_is_users, folders))
        files += [Path(parent, name) for name in filter(_is_users, names)]
    return sorted(files, key=Path.as_posix)


def relative_ids(files: Sequence[Path], folder: Path) -> list[str]:
    return [file.relative_to(folder).as_posix() for file in files]


def read_each(read: Callable[[Path], T], files: Sequence[Path]) -> list[T | Unreadable]:
    """What ``read`` gives for each file, or the reason why it failed."""

    def attempt(file: Path) -> T | Unreadable:
        try:
            return read(file) if file.is_file() else Unreadable("There is no such file.")
        except InputError as error:
            return Unreadable(str(error))
        except Exception as error:  # decoders raise errors of every type on damaged files
            return Unreadable(f"{type(error).__name__}: {error}")

    # Decoders' warnings quote file names and header values.
    with warnings.catch_warnings(action="ignore"):
        return in_threads(attempt, files)


def in_threads(work: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
    """For work that waits on a disk or a decoder. Ctrl-C cancels what has not begun."""
    outputs = []
    with (
        ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool,
        progress("Reading files", len(items)) as bar,
    ):
        try:
            for output in pool.map(work, items):
                outputs.append(output)
                bar.update()
        finally:
            pool.shutdown(cancel_futures=True)
    return outputs


def _is_users(name: str) -> bool:
    return not name.startswith((".", "~$")) and name.lower() not in _SYSTEM_NAMES


def _refuse(error: OSError) -> None:
    raise InputError(f"Cannot list the folder {error.filename}: {error.strerror}.")
