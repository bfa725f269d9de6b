"""The end model for signals: a small 1-D network, always trained whole."""

from dataclasses import dataclass
from math import isqrt, log2, nan
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from nbwlabel.crossmodal.fitting import Batches, Schedule
from nbwlabel.crossmodal.networks import SignalNetwork
from nbwlabel.crossmodal.recipe import Lesson, Machine, Recipe
from nbwlabel.data.alignment import Positions
from nbwlabel.data.series import TimeSeries
from nbwlabel.errors import InputError


@dataclass(frozen=True)
class SignalRecipe(Recipe):
    """Each layer halves the length, so ``depth`` lets the last one see most of a typical series."""

    batch_size = 64

    channels: list[str]
    units: list[str]
    rate: float | None
    depth: int

    @classmethod
    def suited_to(cls, scans: TimeSeries, frozen: bool, machine: Machine) -> Self:
        return cls(scans.channels, scans.units, scans.rate, max(2, int(log2(np.median(scans.lengths))) - 2))

    def network(self, n_classes: int) -> SignalNetwork:
        width = 16 * min(isqrt(len(self.channels)), 4)
        return SignalNetwork(len(self.channels), n_classes, self.depth, width)

    def batches(self, scans: TimeSeries, machine: Machine) -> Batches:
        for name in ("channels", "units", "rate"):
            if getattr(scans, name) != getattr(self, name):
                raise InputError(
                    f"The model was trained on {name}={getattr(self, name)}, but these series have "
                    f"{name}={getattr(scans, name)}. Convert them, and say so in TimeSeries(..., {name}=)."
                )

        def padded(positions: Positions) -> Tensor:
            series = [torch.from_numpy(scans[position]).float() for position in positions]
            return pad_sequence(series, batch_first=True, padding_value=nan)

        return padded

    def train(self, scans: TimeSeries, lesson: Lesson, machine: Machine) -> nn.Module:
        network, batches = self.network(lesson.targets.shape[1]), self.batches(scans, machine)
        network.standardise.adapt(batches(lesson.sample))
        # Weights fade in an epoch or two, so what is learned of a single wrong label does not last.
        decay = min(3, 4000 / len(lesson.positions))
        lesson.teach(
            machine.place(network), batches, Schedule(20, self.batch_size, 0.01, decay, least_steps=200)
        )
        return network
