"""The discriminative text model: an LSTM that learns the rules' labels from the words of the reports."""

import re
from collections import Counter
from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from nbwlabel.crossmodal.fitting import Schedule, fit, probabilities, seeded, teachable
from nbwlabel.crossmodal.networks import ReportNetwork
from nbwlabel.data.alignment import Positions
from nbwlabel.results.result import Result

MAX_WORDS = 1000
"""A longer report is read from this far before its end, which is where the impression stands."""

_VOCABULARY = 20_000
_PADDING, _RARE = 0, 1
_WORD = re.compile(r"[^\W\d]+|\S")
_SCHEDULE = Schedule(epochs=4, batch_size=32, learning_rate=0.01, weight_decay=0.1, least_steps=100)
_WORD_DROPOUT = 0.05


def learn_from(teacher: Result, method: str, random_state: int) -> Result:
    """Train on the reports that ``teacher`` speaks for, and label them all."""
    reports = teacher.data
    positions, targets = teachable(teacher.probabilities.to_numpy(), teacher.classes)
    numbered = reports.memo("word numbers", lambda: _number_words(reports))

    def batches(chosen: Positions) -> Tensor:
        return pad_sequence([numbered[position] for position in chosen], batch_first=True)

    def with_gaps(chosen: Positions) -> Tensor:
        # Hiding words makes it learn from more than the rules' keywords, which uncovered reports lack.
        words = batches(chosen)
        return words.masked_fill((torch.rand(words.shape) < _WORD_DROPOUT) & (words != _PADDING), _RARE)

    with seeded(random_state):
        network = ReportNetwork(max(int(words.max()) for words in numbered) + 1, len(teacher.classes))
        fit(network, with_gaps, positions, targets, _SCHEDULE)
    predicted = probabilities(network, batches, len(reports), _SCHEDULE.batch_size)
    answered = {position: teacher.codes[position] for position in reports.ids.get_indexer(teacher.asked)}
    return Result(reports, teacher.classes, predicted, method=method, answered=answered)


def _number_words(reports: Iterable[str]) -> list[Tensor]:
    split = [_WORD.findall(report.lower())[-MAX_WORDS:] for report in reports]
    common = Counter(word for words in split for word in words).most_common(_VOCABULARY)
    numbers = {word: number for number, (word, count) in enumerate(common, _RARE + 1) if count > 1}
    return [torch.tensor([numbers.get(word, _RARE) for word in words]) for words in split]
