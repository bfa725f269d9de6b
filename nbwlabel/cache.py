"""What was slow to compute, kept on disk for the owner's eyes only."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from nbwlabel.errors import InputError

_BUSY_SECONDS = 60


def cache_folder() -> Path:
    """The folder that ``NBWLABEL_CACHE`` names, or else the platform's cache folder for this user."""
    try:
        return Path(
            os.environ.get("NBWLABEL_CACHE") or user_cache_path("nbwlabel", appauthor=False)
        ).expanduser()
    except RuntimeError as error:
        raise InputError("There is no home folder for the cache. Set NBWLABEL_CACHE to a folder.") from error


class Cache:
    """Bytes by key, in one SQLite file that threads and processes may share.

    Each write is one transaction, so an interrupted run keeps all that it had finished.
    """

    def __init__(self, name: str) -> None:
        self.path = cache_folder() / f"{name}.sqlite"

    def read(self, keys: Iterable[str]) -> dict[str, bytes]:
        """The value of each key that has one."""
        query = "SELECT key, value FROM entries WHERE key = ?"
        with self._connect() as database:
            database.execute("BEGIN")  # One lock for all keys: each costs a round trip on a network home.
            return dict(row for key in keys for row in database.execute(query, (key,)))

    def write(self, entries: Mapping[str, bytes]) -> None:
        with self._connect() as database:
            database.executemany("INSERT OR IGNORE INTO entries VALUES (?, ?)", entries.items())

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(mode=0o600)  # SQLite gives its journal the same mode.
            with closing(sqlite3.connect(self.path, timeout=_BUSY_SECONDS)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB)")
                yield database
        except (OSError, sqlite3.DatabaseError) as error:
            raise InputError(
                f"Cannot use the cache file {self.path}: {error}. Delete it if it is damaged, as it holds "
                "no answers, or set NBWLABEL_CACHE to a writable folder with free space."
            ) from error
