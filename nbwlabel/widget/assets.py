"""The front end's files. A widget takes one script and a packet is one file, so the modules are joined."""

import re
from functools import cache
from importlib.resources import files

_IMPORT = re.compile(r'^import [^;]* from "\./(\w+\.js)";\n', re.MULTILINE)
_NAMED_EXPORT = re.compile(r"^export (?!default)", re.MULTILINE)


def asset(name: str) -> str:
    return (files("nbwlabel.widget") / "static" / name).read_text(encoding="utf-8")


@cache
def script(entry: str) -> str:
    """A module after all that it imports, in one scope. So top-level names must differ between modules."""
    joined: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in joined:
            source = asset(name)
            for imported in _IMPORT.findall(source):
                add(imported)
            joined[name] = _NAMED_EXPORT.sub("", _IMPORT.sub("", source))

    add(entry)
    return "\n".join(joined.values())


def stylesheet(*more: str) -> str:
    """The styles that labelling needs, then those named."""
    return "\n".join(map(asset, ("base.css", "shell.css", "desk.css", "viewers.css", "tiles.css", *more)))
