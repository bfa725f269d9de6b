"""What a column's name says about it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import dropwhile, product, takewhile
from string import ascii_lowercase

from nbwlabel.data.times import CLOCK

_UNITS = {
    "ns": "ns|nanoseconds?",
    "us": "us|µs|microseconds?",
    "ms": "ms|msecs?|millis|milliseconds?",
    "s": "s|secs?|seconds?",
    "min": "mins?|minutes?",
    "h": "h|hrs|hours?",
    "d": "days?",
}
_ANY_UNIT = "|".join(_UNITS.values())
_ID = " ?(?:id|no|nr|num|number|code|key)"
_SAMPLES = "alarm|event|episode|trial|segment|window|beat|visit|stay|study|encounter|session"

# The first role that matches a name's lower-case words is the column's.
_ROLES = {
    "index": r"unnamed[ \d]+|index|idx|level 0|index level \d+|row(?: ?(?:id|no|num|number))?",
    "id": "id",
    "patient": f"(?:patient|subject|participant|person|subj)(?:{_ID})?|(?:pat|pt){_ID}|pid",
    "key": rf".* (?:id|uid|uuid)|uu?id|file ?(?:name)?|(?:record(?:ing)?|series|case|accession)(?:{_ID})?"
    rf"|(?:{_SAMPLES}){_ID}|\w*(?:{_SAMPLES}|admission|hadm|record|sample|user|device|bed)id",
    "time": "(?:t|ts|times?|time ?stamp|date ?time|elapsed(?: time)?)"
    f"(?: in)?(?: (?:{_ANY_UNIT}|utc|local))?"
    "|ms|secs?|(?:milli)?seconds?|minutes?|hours?|charttime|clock|zeit|uhrzeit",
    "count": "(?:sample|step|time ?step|frame|tick|time ?point)(?: (?:no|number|index|idx))?",
    "date": "date|datum|day",
    "other time": ".* (?:time|timestamp|date|datetime|at)|(?:time|timestamp|date) .*|start|end|onset"
    rf"|(?:.* (?:time|timestamp)|\w*offset|epoch)(?: in)?(?: (?:{_ANY_UNIT}))?",
    "label": "labels?|class|target|truth|ground truth|outcome|diagnosis|annotation|category"
    "|.* (?:label|class)|label .*",
    "text": "text|reports?|(?:report|note|full) text|text report",
    "source": "mrn|name|bed|device",
    "fact": f"age|sex|gender|dob|ward|room|site|group|split|fold|status|flag|{_SAMPLES}"
    "|.* (?:no|nr|number|code)",
}


@dataclass(frozen=True)
class Run:
    """Columns whose names differ only by a number or a time, such as t0 to t139, in the table's order."""

    columns: list[str]
    marks: list[str]
    before: str = ""
    after: str = ""

    @property
    def stem(self) -> str:
        return f"{self.before} {self.after}".strip(" _.-:()[]")

    @property
    def is_short(self) -> bool:
        """Whether it has as few columns as temp1, temp2 or dx1 to dx3, which are seldom a series."""
        return len(self.columns) < 5

    @property
    def is_lengthy(self) -> bool:
        """Whether it has more columns than a monitor has numbered channels."""
        return len(self.columns) > 12

    @property
    def is_time(self) -> bool:
        return bool(re.fullmatch(f"(?:t|time|sample|step|point)? ?(?:{_ANY_UNIT})?", words(self.stem)))

    @property
    def is_channels(self) -> bool:
        return bool(
            re.fullmatch("(?:[a-z]+ )?(?:ch|chan|channel|lead|sensor|electrode|axis)", words(self.stem))
        )


def words(name: str) -> str:
    """A name in lower case, with single spaces for underscores, brackets and camelCase."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z]{2})(?=[A-Z])", " ", name))).lower()


@lru_cache(maxsize=4096)
def role(name: str) -> str | None:
    """What a column is, if its name says that it is not signal."""
    plain = words(name)
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, plain)), None)


def dates_an_event(name: str) -> bool:
    """Whether a column of times says when a whole series happened, as ``alarm_time`` does."""
    event = rf"\b(?:{_SAMPLES}|onset|start|end|admission|discharge|birth)\b"
    return role(name) == "date" or bool(re.search(event, words(name)))


def time_unit(name: str) -> str | None:
    """The unit that ends a name such as ``time_ms`` or ``Time (s)``."""
    last = words(name).rpartition(" ")[2]
    return next((unit for unit, pattern in _UNITS.items() if re.fullmatch(pattern, last)), None)


def split_unit(name: str) -> tuple[str, str]:
    """``SpO2 (%)`` as its name and its unit."""
    match = re.fullmatch(r"(.+?)\s*[(\[]([^()\[\]]+)[)\]]", name)
    return (match[1], match[2]) if match else (name, "")


def find_runs(names: Sequence[str]) -> list[Run]:
    """The runs among these names, longest first. No column is in two."""
    found: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    if len(lettered := _lettered(names)) > 12:
        found["", ""] = {name: str(place) for place, name in enumerate(lettered)}
    for name in names:
        if re.fullmatch(rf"{CLOCK}|\d{{1,4}}([-/.])\d\d?\6\d{{1,4}}(?:[ T].*)?", name):
            found["", ""][name] = name
            continue
        for number in re.finditer(r"[+-]?\d+(?:[.,]\d+)?(?:e[+-]\d+)?", name):
            found[name[: number.start()].lower(), name[number.end() :].lower()][name] = number[0]
    runs: list[Run] = []
    taken: set[str] = set()
    for (before, after), marks in sorted(found.items(), key=lambda item: -len(item[1])):
        if len(marks) > 1 and taken.isdisjoint(marks):
            taken.update(marks)
            first = next(iter(marks))
            spelled = first[: len(before)], first[len(first) - len(after) :]
            runs.append(Run(list(marks), _without_hyphens(list(marks.values()), before), *spelled))
    return runs


def _lettered(names: Sequence[str]) -> list[str]:
    """The columns named as a spreadsheet's are (A to Z, AA, AB), among which T is no time."""
    letters = ("".join(word) for size in (1, 2, 3) for word in product(ascii_lowercase, repeat=size))
    pairs = zip(dropwhile(lambda name: name.lower() != "a", names), letters, strict=False)
    return [name for name, _ in takewhile(lambda pair: pair[0].lower() == pair[1], pairs)]


def _without_hyphens(marks: list[str], before: str) -> list[str]:
    """In x-1, x-2 the dash is a hyphen; in t-2, t-1, t0 it is a minus."""
    if before and all(re.fullmatch(r"-\d+", mark) for mark in marks) and int(marks[0]) > int(marks[-1]):
        return [mark[1:] for mark in marks]
    return marks
