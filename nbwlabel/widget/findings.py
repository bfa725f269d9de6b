"""The requests of the results page. ``truth`` leaves here only as totals."""

import json
from io import BytesIO
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import ABSTAIN, Codes, encode
from nbwlabel.results import metrics
from nbwlabel.results.export import write_csv
from nbwlabel.results.result import Result
from nbwlabel.session.session import Session
from nbwlabel.session.snapshot import Snapshot
from nbwlabel.similarity.layout import Layout
from nbwlabel.widget.state import positions

Rows = list[dict[str, Any]]

MAP_POINTS = 10_000
GALLERY_SAMPLES = 960
_CONFIDENCE_EDGES = [0, 0.5, 0.7, 0.9, 1]


def measure_of(method: str) -> str:
    """What a method's confidence is called. Only the model's is a probability."""
    return "confidence" if method == "model" else "agreement"


def check_not_blind(session: Session) -> None:
    if session.blind:
        raise InputError("Results stay hidden until you have answered the samples of the other reader.")


def open_snapshot(session: Session) -> Snapshot:
    """The session as it stands, unless this reader must not see its results."""
    with session.lock:
        check_not_blind(session)
        return session.snapshot


class Findings:
    """A session's results, as JSON."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def prepare(self, method: str) -> None:
        """Do a method's slow first steps in the slow lane, where they hold up no other request."""
        if method == "model":
            self._session.labeler.learner.points()
        elif method == "snorkel":
            import snorkel.labeling.model  # noqa: F401
            import torch._dynamo  # noqa: F401  (torch's optimisers import it on first use)

    def summary(self, method: str) -> dict[str, Any]:
        result = self._result(method)
        labelled = result.codes != ABSTAIN
        confidence = result.confidence.to_numpy()[labelled]
        return {
            "counts": np.bincount(result.codes[labelled], minlength=len(result.classes)).tolist(),
            "unlabelled": int((~labelled).sum()),
            "answered": len(result.asked),
            "measure": measure_of(method),
            "levels": _confidence_levels(confidence)
            if result.votes is None
            else _agreement_levels(confidence, result.votes.shape[1]),
            "pairwise": None if result.votes is None else _pairwise_agreement(result.votes),
        }

    def scores(self, methods: list[str]) -> Rows:
        check_not_blind(self._session)
        classes = self._session.classes
        return _rows(self._session.scores(classes[1] if len(classes) == 2 else None, methods))

    def confusion(self, method: str) -> list[list[int]]:
        result = self._result(method)
        truth = encode(self._session.truth, result.classes)
        return metrics.confusion(truth, result.codes, len(result.classes)).tolist()

    def estimate(self, method: str) -> Rows | None:
        check_not_blind(self._session)
        return _rows(self._session.estimate(method)) if self._session.audited else None

    def readers(self) -> Rows:
        check_not_blind(self._session)
        return _rows(self._session.agreement())

    def gallery(self, method: str, code: int) -> list[tuple[int, float]]:
        """The samples that were given a class without being asked, least confident first."""
        result = self._result(method)
        chosen = (result.codes == code) & self._visible()
        chosen[positions(self._session, result.asked)] = False
        keys, confidence = np.flatnonzero(chosen), result.confidence.to_numpy()
        keys = keys[confidence[keys].argsort(kind="stable")[:GALLERY_SAMPLES]]
        return list(zip(keys.tolist(), confidence[keys].tolist(), strict=True))

    def map(self, method: str) -> dict[str, list[Any]]:
        """Every answered sample and a random share of the others, in thousandths of the map's sides."""
        session, result = self._session, self._result(method)
        learner, seed = session.labeler.learner, session.random_state
        layout = session.data.memo(("layout", seed), lambda: Layout(learner.coordinates(), seed))
        answered = positions(session, result.asked)
        keys = np.union1d(np.random.default_rng(seed).permutation(len(session.data))[:MAP_POINTS], answered)
        keys = keys.astype(np.intp)[self._visible()[keys.astype(np.intp)]]
        return {
            "keys": keys.tolist(),
            "places": (1000 * layout.place(learner.coordinates()[keys])).round().astype(int).tolist(),
            "codes": result.codes[keys].tolist(),
            "answered": np.isin(keys, answered).tolist(),
        }

    def download(self, table: str, method: str | None) -> str:
        file = BytesIO()
        write_csv(self._answer_table() if table == "answers" else self._result(method).to_frame(), file)
        return file.getvalue().decode()

    def _answer_table(self) -> pd.DataFrame:
        """`Session.answers`, then the samples that are unsure or have only a note."""
        session = self._session
        with session.lock:
            answers, unsure, notes = session.answers.astype(object), session.unsure_ids, session.notes
        roles = dict.fromkeys(notes, "note") | dict.fromkeys(unsure, "unsure")
        answered = set(answers["id"])
        others = [
            {"id": id, "role": role, "annotator": session.annotator, "note": notes.get(id)}
            for id, role in roles.items()
            if id not in answered
        ]
        return pd.DataFrame(answers.to_dict("records") + others, columns=answers.columns, dtype=object)

    def _result(self, method: str | None) -> Result:
        return open_snapshot(self._session).result(method or self._session.strategy.method)

    def _visible(self) -> NDArray[np.bool_]:
        """All but the audit's samples, whose labels the expert must not see."""
        visible = np.ones(len(self._session.data), dtype=bool)
        visible[positions(self._session, self._session.audit_ids)] = False
        return visible


def _rows(table: pd.DataFrame) -> Rows:
    """With None for NaN, which a message would turn into a string."""
    return json.loads(table.reset_index(names="name").to_json(orient="records"))


def _confidence_levels(confidence: NDArray[np.floating]) -> list[tuple[str, int]]:
    counts, edges = np.histogram(confidence.clip(0, 1), _CONFIDENCE_EDGES)
    return [(f"{edges[i]:.0%} to {edges[i + 1]:.0%}", int(counts[i])) for i in reversed(range(len(counts)))]


def _agreement_levels(agreement: NDArray[np.floating], seeds: int) -> list[tuple[str, int]]:
    counts = np.bincount((agreement * seeds).round().astype(int), minlength=seeds + 1)
    return [(f"{n} of {seeds} seeds", int(counts[n])) for n in range(seeds, -1, -1) if counts[n]]


def _pairwise_agreement(votes: Codes) -> float | None:
    """How often two seeds that both vote on a sample give it the same class."""
    same = both = 0
    for first, second in combinations(votes.T, 2):
        cast = (first != ABSTAIN) & (second != ABSTAIN)
        same, both = same + (first == second)[cast].sum(), both + cast.sum()
    return float(same / both) if both else None
