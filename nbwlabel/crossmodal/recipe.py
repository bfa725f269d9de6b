"""What an end model needs to know about a kind of scan."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from numpy.typing import NDArray
from torch import nn

from nbwlabel.crossmodal.fitting import Batches, Schedule, fit
from nbwlabel.data.alignment import Positions
from nbwlabel.similarity.vit import Backend
from nbwlabel.similarity.weights import Folder


@dataclass(frozen=True)
class Machine:
    """Where a model runs. It is never saved with the model."""

    weights: Folder | None
    device: str | None

    def place(self, network: nn.Module) -> nn.Module:
        return network.to(Backend.choose(self.device, int8=False).device)


@dataclass(frozen=True)
class Lesson:
    """The scans to learn from, their probabilistic labels, and how long and how fast if the user says so."""

    positions: Positions
    targets: NDArray
    lots: NDArray
    epochs: int | None
    learning_rate: float | None

    @property
    def sample(self) -> Positions:
        """Enough of the scans to find the centre and scale of their values."""
        return self.positions[:: 1 + len(self.positions) // 1000]

    def teach(self, network: nn.Module, batches: Batches, schedule: Schedule) -> float:
        """`fit`, with the user's settings in place of the schedule's."""
        if self.epochs:
            schedule = replace(schedule, epochs=self.epochs, least_steps=0)
        schedule = replace(schedule, learning_rate=self.learning_rate or schedule.learning_rate)
        return fit(network, batches, self.positions, self.targets, schedule)


@dataclass(frozen=True)
class Recipe(ABC):
    """How one kind of scan is prepared and learned. Its fields are saved with the model, as JSON."""

    batch_size: ClassVar[int]

    @classmethod
    @abstractmethod
    def suited_to(cls, scans: Any, frozen: bool, machine: Machine) -> Self:
        """The recipe for these training scans."""

    @abstractmethod
    def network(self, n_classes: int) -> nn.Module:
        """An untrained network."""

    @abstractmethod
    def batches(self, scans: Any, machine: Machine) -> Batches:
        """The network's input, from scans like those that it was trained on."""

    @abstractmethod
    def train(self, scans: Any, lesson: Lesson, machine: Machine) -> nn.Module:
        """A trained network."""
