"""Requests about one sample's surroundings. They never name an audit sample, or another reader's answer."""

from typing import TYPE_CHECKING, Any

import numpy as np

from nbwlabel.widget.findings import measure_of, open_snapshot
from nbwlabel.widget.state import positions

if TYPE_CHECKING:
    from nbwlabel.widget.label_session import LabelSession

_SHOWN = 4
_FORESEEN_CLASSES = 3
_ALIGNMENT_LINKS = 70


class Context:
    """What an answer speaks for, what would follow it, and what a label rests on."""

    def __init__(self, session: "LabelSession") -> None:
        self._session = session

    def reach(self, round: int) -> list[tuple[int, int]]:
        return list(self._session.explainer.reach(self._questions(round), round).items())

    def members(self, key: int, round: int) -> dict[str, list[int]]:
        members = self._session.explainer.members(key, self._questions(round), round).tolist()
        return {"nearest": members[:_SHOWN], "farthest": members[_SHOWN:][-_SHOWN:]}

    def foresee(self, key: int, rank: int) -> list[int]:
        """The questions that would follow the answer of that rank in likelihood."""
        explainer = self._session.explainer
        if key in explainer.answers.labels or rank >= min(_FORESEEN_CLASSES, len(explainer.labeler.classes)):
            return []
        return explainer.questions_after(key, int(explainer.likely_codes(key)[rank]))

    def guess(self, key: int) -> dict[str, Any] | None:
        snapshot, method = self._session.snapshot, self._session.strategy.method
        if self._session.blind or key in snapshot.answers.reserved:
            return None
        spread = snapshot.spread(method)
        code, confidence = int(spread.codes[key]), float(spread.confidence[key])
        return {"code": code, "confidence": confidence, "measure": measure_of(method)}

    def suspects(self) -> list[tuple[int, int]]:
        """The annotator's answers that deserve a second look, each with the class suggested."""
        session = self._session
        if session.blind:
            return []
        table = session.second_look()
        table = table[table["id"].isin(session.answers["id"])]
        codes = map(session.classes.index, table["suggested"])
        return list(zip(positions(session, table["id"]), codes, strict=True))

    def why(self, key: int, method: str) -> dict[str, Any]:
        """A sample's label, the answers behind it and, for a series, its alignment with the nearest."""
        snapshot = open_snapshot(self._session)
        explainer, result = snapshot.explainer, snapshot.result(method)
        labels = explainer.answers.labels
        nearest = explainer.nearest_answers(key, method)[:_SHOWN].tolist()
        voters = {} if method == "model" or key in labels else explainer.voters(key)
        path = explainer.alignment(key, nearest[0]) if nearest else []
        links = np.linspace(0, len(path) - 1, min(len(path), _ALIGNMENT_LINKS), dtype=int)
        return {
            "code": int(result.codes[key]),
            "confidence": float(result.confidence.iloc[key]),
            "measure": measure_of(method),
            "answered": key in labels,
            "nearest": [(other, labels[other]) for other in nearest],
            "voters": [(seed, other, labels[other]) for seed, other in voters.items()],
            "alignment": [path[link] for link in links],
        }

    def _questions(self, round: int) -> list[int]:
        return self._session.worklist.rounds[round]
