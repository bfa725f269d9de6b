"""Hand-written labelling functions, and what their votes come to."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from nbwlabel.data.alignment import shown
from nbwlabel.data.samples import Samples, check_samples
from nbwlabel.errors import InputError, check_count
from nbwlabel.labeling.classes import ABSTAIN, Codes, Label, check_classes, encode
from nbwlabel.labeling.votes import snorkel_probabilities, vote_shares, winners
from nbwlabel.progress import progress
from nbwlabel.results.result import Result

Rule = Callable[[Any], Any]


@dataclass(frozen=True, eq=False, repr=False)
class Votes:
    """What each rule says of each sample, as `apply_rules` returns it.

    Attributes
    ----------
    names : list of str
        A distinct name for each voter.
    codes : ndarray of shape (n, voters)
        The label matrix in Snorkel's convention: a position in ``classes``, or -1.
    """

    data: Samples
    classes: list[Label]
    names: list[str]
    codes: Codes
    answered: dict[int, int] = field(default_factory=dict)
    """The experts' own labels, which no vote overrides; ``ABSTAIN`` where they are in dispute."""

    def summary(self, truth: Any = None) -> pd.DataFrame:
        """A row per voter, as Snorkel's ``LFAnalysis`` defines the columns.

        ``coverage`` is the share of all samples that it votes on, ``overlaps`` the share on which another
        votes too, and ``conflicts`` the share on which another disagrees. With ``truth``, which may be
        partial, ``correct``, ``wrong`` and ``accuracy`` describe its votes on the known samples.
        """
        cast = self.codes != ABSTAIN
        contested = vote_shares(self.codes, len(self.classes)).max(axis=1, keepdims=True) < 1
        table = pd.DataFrame(
            {
                "classes": [
                    [self.classes[c] for c in np.unique(own[own != ABSTAIN])] for own in self.codes.T
                ],
                "coverage": cast.mean(axis=0),
                "overlaps": (cast & (cast.sum(axis=1, keepdims=True) > 1)).mean(axis=0),
                "conflicts": (cast & contested).mean(axis=0),
            },
            index=pd.Index(self.names, name="rule"),
        )
        if truth is not None:
            known = encode(self.data.align(truth), self.classes)[:, None]
            judged = cast & (known != ABSTAIN)
            table["correct"] = (judged & (self.codes == known)).sum(axis=0)
            table["wrong"] = judged.sum(axis=0) - table["correct"]
            table["accuracy"] = table["correct"] / judged.sum(axis=0)
        return table

    def result(self, method: str = "majority", *, random_state: int = 0) -> Result:
        """Combine the votes by ``"majority"`` or ``"snorkel"``. A tie, or no vote, gives no label.

        The confidence is the share of all voters that back the label.
        """
        if method == "majority":
            probabilities = vote_shares(self.codes, len(self.classes))
        elif method == "snorkel":
            seed = check_count("random_state", random_state, least=0)
            probabilities = snorkel_probabilities(self.codes, len(self.classes), random_state=seed)
        else:
            raise InputError(f"method must be 'majority' or 'snorkel', not {method!r}.")
        return Result(
            self.data,
            self.classes,
            probabilities,
            method=method,
            confidence=(self.codes == winners(probabilities)[:, None]).mean(axis=1),
            answered={position: code for position, code in self.answered.items() if code != ABSTAIN},
            disputed=[position for position, code in self.answered.items() if code == ABSTAIN],
            votes=self.codes,
        )

    def __repr__(self) -> str:
        covered = (self.codes != ABSTAIN).any(axis=1).sum()
        return f"<Votes: {len(self.names):,} voters cover {covered:,} of {len(self.codes):,} samples>"


def apply_rules(data: Samples, rules: Iterable[Rule | Result], classes: Sequence[Label]) -> Votes:
    """Let each rule vote on each sample.

    Parameters
    ----------
    rules : list of functions, Snorkel ``LabelingFunction`` objects and `Result` objects
        A function gets ``data[i]`` (a text also has ``.text``), and returns a class or None.

        Snorkel's numbers work too: -1 abstains, and 0, 1, ... count through ``classes``. But once any class
        is an integer, a number is that class and never a position. If -1 is a class, only None abstains.

        A `Result` for the same samples votes with each of its seeds, or else with its labels.
        Its expert's answers stay final.

    Examples
    --------
    >>> def deep(spo2):
    ...     return "keep" if spo2.min() < 80 else None
    >>> votes = apply_rules(data, [deep, session.result()], ["suppress", "keep"])
    >>> votes.summary(truth)
    >>> votes.result("snorkel")
    """
    data, classes = check_samples(data), check_classes(classes)
    voters = _check_rules(rules, classes)
    results = [voter for voter in voters if isinstance(voter, Result)]
    if not all(result.data.ids.equals(data.ids) for result in results):
        raise InputError("A Result among the rules labels other samples. Use session.predict(data) instead.")
    called = iter(_call(data, [voter for voter in voters if not isinstance(voter, Result)], classes))
    columns: list[tuple[str, Codes]] = []
    for voter in voters:
        columns += _columns(voter, classes) if isinstance(voter, Result) else [(_name(voter), next(called))]
    names, codes = zip(*columns, strict=True)
    return Votes(data, classes, _numbered(names), np.stack(codes, axis=1), _answers(results, classes))


class _Text(str):
    """Rules written for Snorkel's data frames read ``x.text``."""

    def __init__(self, text: str) -> None:
        self.text = text


def _check_rules(rules: Any, classes: Sequence[Label]) -> list[Rule | Result]:
    if not pd.api.types.is_list_like(rules, allow_sets=False) or not (rules := list(rules)):
        raise InputError("rules must be a list of at least one function, such as [my_rule].")
    for place, rule in enumerate(rules):
        if not callable(rule) and not isinstance(rule, Result):
            raise InputError(f"rules[{place}] is a {type(rule).__name__}. Expected a function or a Result.")
        # Told by its module, because importing Snorkel takes seconds.
        if ABSTAIN in classes and any(kind.__module__.startswith("snorkel.") for kind in type(rule).__mro__):
            raise InputError(
                f"-1 is a class here, but Snorkel's rule {_name(rule)!r} abstains with it. "
                "Rename that class, or write a plain function that abstains with None."
            )
    return rules


def _call(data: Samples, rules: Sequence[Rule], classes: Sequence[Label]) -> Codes:
    """A row of votes per rule. Each sample is loaded once, and each rule gets its own copy to spoil."""
    meanings = _meanings(classes)
    votes = np.full((len(rules), len(data)), ABSTAIN)
    with progress("Applying rules", len(data)) as bar:
        for position, sample in enumerate(data if rules else ()):
            for row, rule in enumerate(rules):
                try:
                    vote = rule(_Text(sample) if isinstance(sample, str) else sample.copy())
                except Exception as error:
                    raise InputError(f"{_where(rule, data, position)} raised {error!r}. Fix it.") from error
                if isinstance(vote, bool) or not isinstance(vote, str | Real | None) or vote not in meanings:
                    raise InputError(
                        f"{_where(rule, data, position)} returned {shown(vote)}. "
                        f"Return one of {list(classes)}, or None to abstain."
                    )
                votes[row, position] = meanings[vote]
            bar.update()
    return votes


def _meanings(classes: Sequence[Label]) -> dict[object, int]:
    """The code of each value that a rule may return."""
    meanings: dict[object, int] = {None: ABSTAIN, ABSTAIN: ABSTAIN}
    if all(isinstance(name, str) for name in classes):
        meanings.update((code, code) for code in range(len(classes)))
    meanings.update((name, code) for code, name in enumerate(classes))
    return meanings


def _columns(result: Result, classes: Sequence[Label]) -> list[tuple[str, Codes]]:
    codes = _recoding(result, classes)
    if result.votes is None:
        return [(result.method, codes[result.codes])]
    return [(f"seed {seed}", codes[votes]) for seed, votes in enumerate(result.votes.T, 1)]


def _answers(results: Iterable[Result], classes: Sequence[Label]) -> dict[int, int]:
    answered: dict[int, int] = {}
    for result in results:
        codes = _recoding(result, classes)[result.codes].tolist()
        for position in np.flatnonzero(result.to_frame()["source"].isin(["expert", "disputed"])).tolist():
            if answered.setdefault(position, codes[position]) != codes[position]:
                answered[position] = ABSTAIN
    return answered


def _recoding(result: Result, classes: Sequence[Label]) -> Codes:
    """Indexed by the result's codes, it gives ours."""
    if not set(result.classes).issubset(classes):
        raise InputError(f"A Result among the rules has the classes {result.classes}, not {list(classes)}.")
    return np.array([*map(classes.index, result.classes), ABSTAIN])


def _name(rule: Rule) -> str:
    return str(getattr(rule, "name", None) or getattr(rule, "__name__", type(rule).__name__))


def _where(rule: Rule, data: Samples, position: int) -> str:
    return f"On the sample with id {shown(data.ids[position])}, the rule {_name(rule)!r}"


def _numbered(names: Iterable[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct
