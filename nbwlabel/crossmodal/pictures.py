"""The end models on ResNet-18: one picture for an image, and a bag of slices for a volume."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn

from nbwlabel.crossmodal.fitting import Batches, Schedule, device_of, outputs
from nbwlabel.crossmodal.heads import AttentionHead, LinearHead, solve
from nbwlabel.crossmodal.recipe import Lesson, Machine, Recipe
from nbwlabel.crossmodal.resnet import SIDE, WIDTH, Backbone, ResNet
from nbwlabel.data.images import Images
from nbwlabel.data.pixels import to_bytes
from nbwlabel.data.volumes import Volumes
from nbwlabel.errors import InputError
from nbwlabel.progress import progress
from nbwlabel.similarity.chunks import map_chunks
from nbwlabel.similarity.embedding import embed, squash
from nbwlabel.similarity.weights import digest

SLICES = 32

WINDOWS = ((0, 80), (-20, 180), (-800, 2000))
"""The Hounsfield units that span each colour: the usual brain, subdural and bone windows."""

_STARTS = 4


@dataclass(frozen=True)
class ResNetRecipe(Recipe):
    """The head is first trained on the frozen ResNet's cached vectors. Fine-tuning starts from there."""

    head: ClassVar[type[LinearHead]]

    side: int
    frozen: bool
    pretrained: str
    """The SHA-256 of the ResNet's weights, which a frozen model needs again to predict."""

    @classmethod
    def suited_to(cls, scans: Any, frozen: bool, machine: Machine) -> Self:
        return cls(cls._side(scans), frozen, digest(ResNet(machine.weights).files()[0]))

    def network(self, n_classes: int) -> nn.Sequential:
        return nn.Sequential(nn.Identity() if self.frozen else Backbone(), self.head(WIDTH, n_classes))

    def batches(self, scans: Any, machine: Machine) -> Batches:
        if self.frozen:
            vectors = self._vectors(scans, machine)
            return lambda positions: vectors[positions]
        return lambda positions: torch.from_numpy(np.stack([self._pixels(scans, p) for p in positions]))

    def train(self, scans: Any, lesson: Lesson, machine: Machine) -> nn.Module:
        # When fine-tuning follows, the user's epochs and rate are meant for that.
        first = lesson if self.frozen else replace(lesson, epochs=None, learning_rate=None)
        head = self._trained_head(self._vectors(scans, machine), first)
        if self.frozen:
            return machine.place(nn.Sequential(nn.Identity(), head))
        network = machine.place(nn.Sequential(self._encoder(machine).backbone(), head))
        lesson.teach(network, self.batches(scans, machine), Schedule(5, self.batch_size, 1e-4, 0.05))
        return network

    def _encoder(self, machine: Machine) -> ResNet:
        encoder = ResNet(machine.weights, machine.device, side=self.side)
        if digest(encoder.files()[0]) != self.pretrained:
            raise InputError(
                "This model was trained on other ResNet weights. Load it with that weights= folder."
            )
        return encoder

    def _vectors(self, scans: Any, machine: Machine) -> Tensor:
        encoder = self._encoder(machine)
        return torch.from_numpy(scans.memo(encoder.identity(), lambda: self._embed(scans, encoder)))

    def _new_head(self, vectors: Tensor, lesson: Lesson) -> LinearHead:
        head = self.head(WIDTH, lesson.targets.shape[1])
        head.adapt(vectors[lesson.sample])
        return head

    @staticmethod
    def _side(scans: Any) -> int:
        return SIDE

    @abstractmethod
    def _pixels(self, scans: Any, position: int) -> NDArray[np.uint8]: ...

    @abstractmethod
    def _embed(self, scans: Any, encoder: ResNet) -> NDArray[np.float32]: ...

    @abstractmethod
    def _trained_head(self, vectors: Tensor, lesson: Lesson) -> LinearHead: ...


class ImageRecipe(ResNetRecipe):
    """The whole image, as a square."""

    batch_size = 32
    head = LinearHead

    def _pixels(self, scans: Images, position: int) -> NDArray[np.uint8]:
        return squash([scans.load(position, self.side)], self.side)[0]

    def _embed(self, scans: Images, encoder: ResNet) -> NDArray[np.float32]:
        return embed(scans, [encoder])[0]

    def _trained_head(self, vectors: Tensor, lesson: Lesson) -> LinearHead:
        head = self._new_head(vectors, lesson)
        solve(head, vectors[lesson.positions], lesson.targets, lesson.lots)
        return head


class VolumeRecipe(ResNetRecipe):
    """The centre 32 slices, each as a picture of three windows."""

    batch_size = 2
    head = AttentionHead

    def attention(self, network: Any, scans: Volumes, machine: Machine) -> NDArray[np.float64]:
        """The weight of each of the volumes' own slices, and NaN for one that the model does not see."""
        encoder, head = network
        batches = self.batches(scans, machine)
        weights = outputs(
            lambda batch: head.attention(encoder(batch)),
            device_of(head),
            batches,
            len(scans),
            self.batch_size,
        )
        counts = scans.shapes[:, 0]
        table = np.full((len(scans), counts.max()), np.nan)
        for position, own in enumerate(weights.numpy()):
            numbers = scans.centre_slices(position, SLICES)
            real = (numbers >= 0) & (numbers < counts[position])
            table[position, numbers[real]] = own[real]
        return table

    @staticmethod
    def _side(scans: Volumes) -> int:
        """Enlarging small slices would only cost time."""
        return min(SIDE, int(scans.shapes[:, 1:].max()))

    def _pixels(self, scans: Volumes, position: int) -> NDArray[np.uint8]:
        slices = scans.centre(position, SLICES)
        coloured = np.stack([to_bytes(slices, *window) for window in WINDOWS], axis=-1)
        return squash([Image.fromarray(one) for one in coloured], self.side)

    def _embed(self, scans: Volumes, encoder: ResNet) -> NDArray[np.float32]:
        slices = (Images(self._pixels(scans, position)) for position in range(len(scans)))
        encoded = map_chunks(partial(embed, encoders=[encoder]), slices, description=None)
        vectors = np.empty((len(scans), SLICES, WIDTH), np.float32)
        with progress("Encoding volumes", len(scans)) as bar:
            for row, (own,) in enumerate(encoded):
                vectors[row] = own
                bar.update()
        return vectors

    def _trained_head(self, vectors: Tensor, lesson: Lesson) -> LinearHead:
        """A start that never finds the telling slices ends with a clearly higher loss, so take the best."""
        schedule = Schedule(15, 16, 0.003, min(1, 1000 / len(lesson.positions)), least_steps=150)
        heads = [self._new_head(vectors, lesson) for _ in range(_STARTS)]
        return min(heads, key=lambda head: lesson.teach(head, lambda positions: vectors[positions], schedule))
