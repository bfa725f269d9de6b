"""The requests of labelling. Each change is stored before its reply, which carries the new state."""

from collections.abc import Hashable
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from nbwlabel.data.samples import Samples
from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import ABSTAIN, Label
from nbwlabel.widget.pictures import DETAIL, THUMBNAIL, VIEW, Picture, picture
from nbwlabel.widget.state import state_of

if TYPE_CHECKING:
    from nbwlabel.widget.label_session import LabelSession

Reply = dict[str, Any]


class Desk:
    """Changes to a session, by key and class code."""

    def __init__(self, session: "LabelSession") -> None:
        self._session, self._scored = session, session.truth is not None

    def state(self) -> Reply:
        return {"state": state_of(self._session) | {"scored": self._scored}}

    def answer(self, key: int, code: int) -> Reply:
        if code == ABSTAIN:
            self._session.unsure(self._id(key))
        else:
            self._session.answer(self._id(key), self._session.classes[code])
        return self.state()

    def settle(self, key: int, code: int) -> Reply:
        self._session.settle(self._id(key), self._session.classes[code])
        return self.state()

    def undo(self) -> Reply:
        id = self._session.undo()
        return self.state() | {"key": None if id is None else self._session.data.position(id)}

    def note(self, key: int, text: str) -> Reply:
        self._session.note(self._id(key), text)
        return self.state()

    def add_class(self, name: str) -> Reply:
        self._session.add_class(self._typed(name))
        return self.state()

    def rename_class(self, code: int, name: str) -> Reply:
        self._session.rename_class(self._session.classes[code], self._typed(name))
        return self.state()

    def extend(self, questions: int) -> Reply:
        self._session.extend(questions)
        return self.state()

    def audit(self, count: int) -> Reply:
        self._session.audit(count)
        return self.state()

    def name(self, key: int) -> str:
        return str(self._id(key))

    def _id(self, key: int) -> Hashable:
        return self._session.data.ids[key]

    def _typed(self, name: str) -> Label:
        """Among classes that are all integers, a number typed in is one too."""
        name, numbered = name.strip(), all(isinstance(each, int) for each in self._session.classes)
        return int(name) if numbered and name.isdecimal() and str(int(name)) == name else name


class Album:
    """Pictures of a session's samples. They need no lock, so they never hold up an answer."""

    def __init__(self, data: Samples) -> None:
        self._data = data
        self._thumbnail = lru_cache(1024)(partial(picture, data, size=THUMBNAIL))

    def picture(self, key: int) -> Picture:
        return picture(self._data, key, VIEW)

    def detail(self, key: int, span: list[float] | None) -> Picture:
        return picture(self._data, key, DETAIL, span)

    def thumbnails(self, keys: list[int]) -> list[Picture | None]:
        return [self._thumbnail_if_readable(key) for key in keys]

    def _thumbnail_if_readable(self, key: int) -> Picture | None:
        try:
            return self._thumbnail(key)
        except InputError:  # the focus view says why
            return None
