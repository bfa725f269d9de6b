"""Reports and other free text."""

import hashlib
import unicodedata
from collections.abc import Mapping
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from nbwlabel.data.alignment import shown
from nbwlabel.data.options import Options
from nbwlabel.data.samples import Samples, Unreadable, unreadable_among
from nbwlabel.data.tables.reports import Reports, table_reports
from nbwlabel.data.tables.table import Table
from nbwlabel.errors import InputError


class Texts(Samples):
    """A pool of reports. ``data[i]`` is a string.

    Parameters
    ----------
    values : sequence of str, Series or DataFrame
        A missing or blank text is listed in ``.skipped``. A table is understood as `read` understands a file.
    ids, metadata, features, groups : optional
        As for `TimeSeries`.
    """

    def __init__(
        self,
        values: Any,
        *,
        ids: Any = None,
        metadata: Any = None,
        features: ArrayLike | None = None,
        groups: Any = None,
    ) -> None:
        found = _reports(values)
        self._texts: list[Any] = [_check_text(text, row) for row, text in enumerate(found.texts)]
        unreadable = unreadable_among(self._texts)
        super().__init__(
            len(self._texts),
            unreadable,
            ids=ids,
            metadata=metadata,
            features=features,
            groups=groups,
            found=found,
        )

    def __getitem__(self, position: int) -> str:
        return self._texts[self._row(position)]

    def content_hash(self, position: int) -> str:
        """Of ``text:`` and the words in UTF-8 (NFC) with single spaces, whatever editor saved them."""
        text = " ".join(unicodedata.normalize("NFC", self[position]).split())
        return hashlib.sha256(b"text:" + text.encode(errors="surrogatepass")).hexdigest()

    def _contents(self) -> str:
        return f"{len(self):,} texts"


def _reports(values: Any) -> Reports:
    if isinstance(values, Reports):
        return values
    if isinstance(values, pd.DataFrame):
        return table_reports(Table.from_frame(values, Options()))
    if isinstance(values, Mapping | set) or not pd.api.types.is_list_like(values):
        raise InputError(
            f"Expected a list of strings, not {type(values).__name__}. For files, use read(path)."
        )
    return Reports(values, ids=values.index if isinstance(values, pd.Series) else None)


def _check_text(text: Any, row: int) -> str | Unreadable:
    if isinstance(text, Unreadable):
        return text
    if isinstance(text, str) and text.strip():
        return str(text)
    if isinstance(text, str) or pd.isna(text) is True:
        return Unreadable("The text is empty.")
    raise InputError(f"Row {row} holds {shown(text)}; expected a string.")
