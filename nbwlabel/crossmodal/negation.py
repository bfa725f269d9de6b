"""Whether an English clinical report states a finding, denies it, or only raises it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from itertools import zip_longest


class Stance(Enum):
    """What a report says of a finding. A hedged one ("cannot be excluded") is affirmed."""

    AFFIRMED = auto()
    NEGATED = auto()
    RAISED = auto()


_ADVERBS = r"(?:\w+ly )?"
_SEEN = "seen|identified|present|visualized|visualised|visible|evident|appreciated|demonstrated|detected"
_CHANGE = r"(?:(?:significant|substantial|appreciable|interval|definite) ){0,2}(?:changes?|increase|decrease)"

# Where two cues start at the same word, the first listed wins.
_CUES = {
    # These look like negation, but the finding is still there, or may be.
    "pseudo": (
        rf"(?:no|without) {_CHANGE}|not {_ADVERBS}changed|not only"
        rf"|(?:not|cannot|can't) {_ADVERBS}(?:be )?{_ADVERBS}(?:excluded?|ruled? out)"
        r"|(?:partial|incomplete|near|near-complete|near complete) (?:resolution|clearing)"
        rf"|(?:not|partially|partly|incompletely|nearly|almost) {_ADVERBS}(?:resolved|cleared)"
    ),
    "backward": (
        rf"(?:not|no longer) {_ADVERBS}(?:{_SEEN}|found|noted|observed|apparent)"
        rf"|(?:is|are|was|were|been) {_ADVERBS}"
        r"(?:absent|excluded|ruled out|removed|unlikely|negative(?! for))"
        rf"|(?:has|have|had) {_ADVERBS}(?:resolved|cleared)"
        r"|(?:absent|resolved|excluded|ruled out|unlikely)(?= ?(?:,|$))|(?<=: )(?:none|no|negative)$"
    ),
    "adjective": r"(?:(?<=\bis )|(?<=\bare )|(?<=\bwas ))not",
    "forward": (
        r"no|not|without|neither|nor|never|denies|denied|absent|resolved|negative for|free of|clear of"
        r"|(?:absence|resolution|clearing|removal) of"
    ),
    "question": (
        r"(?:evaluate|evaluation|assess|assessment|screening|check) for|rule out|r/o|to exclude|if"
        r"|family history of"
    ),
    "stop": (
        r"but|however|although|though|except|apart from|aside from|other than|otherwise|whereas|which"
        r"|there (?:is|are|was|were)|(?<=, )(?:with|stable|unchanged|persistent)"
    ),
}
_CUE = re.compile("|".join(rf"\b(?P<{kind}>{cue})\b" for kind, cue in _CUES.items()), re.IGNORECASE)
_JOINT = re.compile(r",|\b(?:and|or)\b", re.IGNORECASE)
_SINGULAR = re.compile(r"\b(?:is|was|has)\b", re.IGNORECASE)
_NEAR = 120
"""The characters over which "... is not seen" and "is not ..." can reach."""

# The stops in "1.5" and "S. aureus" end nothing. A line break ends a sentence unless it only wraps a line.
_FULL_STOP = r"(?<!\bvs)(?!(?<=\b[A-Za-z])\. [a-z])\.(?=\W|$|[A-Z][a-z])"
_SENTENCE_END = re.compile(rf"[;?!]|{_FULL_STOP}|(?<!:)(?<!:\r)\n(?![ \t]*[a-z])")

_REFERRAL = "indications?|history|comparisons?|clinical information|reason for (?:exam|examination|study)"
_HEADING = re.compile(
    rf"\b(?:(?P<referral>(?i:(?:clinical )?(?:{_REFERRAL})))|(?i:findings|impression)|[A-Z][A-Za-z]{{3,20}}):"
)


def stances(report: str, finding: re.Pattern[str]) -> Iterator[Stance]:
    """The stance of each mention of ``finding``. A cue reaches to the next cue or its sentence's end."""
    for sentence in _sentences(report):
        cues = None
        for mention in finding.finditer(sentence):
            cues = list(_CUE.finditer(sentence)) if cues is None else cues
            yield _stance(mention, cues)


@lru_cache(maxsize=1)  # Every rule reads a report before any reads the next.
def _sentences(report: str) -> list[str]:
    return [" ".join(wrapped.split()) for wrapped in _SENTENCE_END.split(_findings(report))]


def _findings(text: str) -> str:
    """The report without its Indication, History and Comparison, which say why the scan was made."""
    headings = list(_HEADING.finditer(text))
    kept, start = [], 0
    for heading, following in zip_longest(headings, headings[1:]):
        if heading["referral"]:
            kept.append(text[start : heading.start()])
            # With no heading after it, the rest of the report is likelier findings than referral.
            end = following or _SENTENCE_END.search(text, heading.end())
            start = end.start() if end else len(text)
    return "\n".join([*kept, text[start:]]).strip()


def _stance(mention: re.Match[str], cues: list[re.Match[str]]) -> Stance:
    first = bisect_left(cues, mention.start(), key=re.Match.start)
    last = bisect_left(cues, mention.end(), key=re.Match.start)
    if first < last and cues[first].start() == mention.start():
        return Stance.AFFIRMED  # the cue is part of what the user looks for, as in "no acute disease"
    if any(cue.lastgroup in ("forward", "adjective") for cue in cues[first:last]):
        return Stance.NEGATED
    if last < len(cues) and _denies_backward(cues[last], mention):
        return Stance.NEGATED
    return _stance_after(cues[first - 1], mention) if first else Stance.AFFIRMED


def _denies_backward(cue: re.Match[str], mention: re.Match[str]) -> bool:
    """In "effusion, and the edema has resolved" the singular verb belongs to the last finding alone."""
    if cue.lastgroup != "backward" or cue.start() - mention.end() > _NEAR:
        return False
    joints = _JOINT.findall(mention.string, mention.end(), cue.start())
    return (
        not joints or joints[-1].lower() == "or" or not _SINGULAR.search(cue.string, mention.end(), cue.end())
    )


def _stance_after(cue: re.Match[str], mention: re.Match[str]) -> Stance:
    if cue.lastgroup == "adjective" and mention.start() - cue.end() <= _NEAR:
        joint = _JOINT.search(cue.string, cue.end(), mention.start())
        return Stance.AFFIRMED if joint and joint[0].lower() != "or" else Stance.NEGATED
    return {"forward": Stance.NEGATED, "question": Stance.RAISED}.get(cue.lastgroup or "", Stance.AFFIRMED)
