"""Labelling functions made from keywords and patterns, which understand negation."""

import re
from collections.abc import Callable, Iterable

from nbwlabel.crossmodal.negation import Stance, stances
from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import Label

TextRule = Callable[[str], Label | None]


def keywords(
    words: str | Iterable[str],
    label: Label | None,
    *,
    negated: Label | None = None,
    name: str | None = None,
) -> TextRule:
    """A rule that votes ``label`` when a report affirms any of ``words``.

    Mentions under the headings Indication, History and Comparison do not count, nor do questions
    such as "evaluate for pneumonia".

    Parameters
    ----------
    words
        Words or phrases, matched whole, in any case, with or without a plural s.
    label
        The vote when at least one mention is affirmed. None abstains.
    negated
        The vote when none is affirmed and one is denied, as in "no evidence of effusion".
    name
        The rule's name in tables; by default its first word.

    Examples
    --------
    >>> rule = keywords(["effusion", "edema"], "abnormal", negated="normal")
    >>> rule("No edema, but small effusions."), rule("No evidence of effusion."), rule("Clear lungs.")
    ('abnormal', 'normal', None)
    """
    phrases = [words] if isinstance(words, str) else list(words)
    if not phrases or not all(isinstance(phrase, str) and phrase.strip() for phrase in phrases):
        raise InputError(f"Expected a word or a list of words, none of them blank, not {words!r}.")
    choices = "|".join(re.escape(" ".join(phrase.split())) for phrase in phrases)
    return pattern(rf"(?<!\w)(?:{choices})(?:e?s)?(?!\w)", label, negated=negated, name=name or phrases[0])


def pattern(
    regex: str, label: Label | None, *, negated: Label | None = None, name: str | None = None
) -> TextRule:
    """Like `keywords`, for a regular expression. It is matched in any case, within one sentence."""
    try:
        finding = re.compile(regex, re.IGNORECASE)
    except (re.error, TypeError) as error:
        raise InputError(f"Expected a regular expression as a string, but got {regex!r}: {error}.") from error
    if finding.search(""):
        raise InputError(
            f"The pattern {regex!r} matches empty text, so every report. Look for a stray | or *."
        )

    def rule(text: str) -> Label | None:
        found = set(stances(text, finding))
        if Stance.AFFIRMED in found:
            return label
        return negated if Stance.NEGATED in found else None

    rule.__name__ = name or regex
    return rule
