"""What took a whole file to learn, remembered for as long as the file stays as it is."""

import hashlib
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG
from typing import TypeVar

from nbwlabel.cache import Cache
from nbwlabel.errors import InputError

Failure = TypeVar("Failure")

SETTLING_SECONDS = 2.0
"""The coarsest file system clock. A file written more recently could change again under the same times."""

_EXCERPT_BYTES = 4096


def remembered(
    topic: str, files: Sequence[Path], learn: Callable[[list[int]], Sequence[bytes | Failure]]
) -> list[bytes | Failure]:
    """A fact about each file. ``learn`` is given the positions of the new and changed ones.

    Only bytes are remembered, so a failure is met again. The cache holds no file name.
    """
    stamps, known = [_stamp(file) for file in files], {}
    with suppress(InputError):  # Reading files must not depend on a writable home folder.
        known = Cache(topic).read(filter(None, stamps))
    unknown = [position for position, stamp in enumerate(stamps) if stamp not in known]
    learnt = dict(zip(unknown, learn(unknown), strict=True))
    if news := {stamps[p]: fact for p, fact in learnt.items() if stamps[p] and isinstance(fact, bytes)}:
        with suppress(InputError):
            Cache(topic).write(news)
    return [learnt[position] if position in learnt else known[stamp] for position, stamp in enumerate(stamps)]


def sha256(file: Path) -> bytes:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()


def _stamp(file: Path) -> str:
    """Changes whenever the file does. It is empty where that cannot be told."""
    try:
        if not S_ISREG(file.stat().st_mode):  # opening a pipe would hang
            return ""
        with file.open("rb", buffering=0) as stream:
            status = file.stat()  # Opening makes a network file system ask its server again.
            # Exports often give scans the same names, size and date, and not every disk records more.
            stream.seek(max(status.st_size - _EXCERPT_BYTES, 0) // 2)
            excerpt = stream.read(_EXCERPT_BYTES)
    except OSError:
        return ""
    if any(abs(time.time() - moment) < SETTLING_SECONDS for moment in (status.st_mtime, status.st_ctime)):
        return ""
    facts = str(file), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return hashlib.sha256(ascii(facts).encode() + excerpt).hexdigest()
