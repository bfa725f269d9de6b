from pathlib import Path

import pytest

from nbwlabel import read


@pytest.fixture
def read_text():
    """Read a file that holds exactly this text."""

    def save_and_read(content, name="table.csv", **options):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(name, **options)

    return save_and_read
