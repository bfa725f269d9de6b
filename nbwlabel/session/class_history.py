"""A task's classes through additions and renames."""

from collections.abc import Iterable, Sequence

from nbwlabel.labeling.classes import Label


class ClassHistory:
    """Every class that a task has had. A class's key is its place here, and survives a rename."""

    def __init__(self, first: Sequence[Label]) -> None:
        self.first_keys = range(len(first))
        self._names = [[name] for name in first]

    def name(self, key: int) -> Label:
        return self._names[key][-1]

    def key(self, name: object) -> int | None:
        """The class that has this name or, failing that, once had it."""
        now = [key for key, names in enumerate(self._names) if names[-1] == name]
        once = [key for key, names in enumerate(self._names) if name in names]
        return next(iter(now + once), None)

    def add(self, name: Label) -> int:
        """The key of the class that has this name now, which is added if there is none."""
        key = self.key(name)
        if key is None or self.name(key) != name:
            key = len(self._names)
            self._names.append([name])
        return key

    def rename(self, old: Label, new: Label) -> None:
        self._names[self.add(old)].append(new)

    def left_out(self, keys: Iterable[int], classes: Sequence[Label]) -> list[int]:
        """Those of ``keys`` that ``classes`` does not hold under any of their names."""
        return [key for key in keys if not any(name in classes for name in self._names[key])]

    def new_among(self, classes: Sequence[Label]) -> list[Label]:
        """The names that need a class of their own, as an old name does when it is listed beside the new."""
        keys = {name: self.key(name) for name in classes}
        return [
            name
            for name, key in keys.items()
            if key is None or (self.name(key) != name and list(keys.values()).count(key) > 1)
        ]
