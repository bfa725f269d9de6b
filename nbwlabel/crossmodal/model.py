"""The end model: trained on probabilistic labels, it reads scans and needs no report.

torch is imported only once a model is trained or loaded.
"""

import json
from dataclasses import asdict
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from safetensors import SafetensorError, safe_open

from nbwlabel.crossmodal.pairing import lots, pair, patients
from nbwlabel.data.images import Images
from nbwlabel.data.samples import Samples
from nbwlabel.data.series import TimeSeries
from nbwlabel.data.volumes import Volumes
from nbwlabel.errors import InputError, check_count
from nbwlabel.labeling.classes import Label, check_classes
from nbwlabel.results.export import PathLike, replacing
from nbwlabel.results.result import Result
from nbwlabel.similarity.weights import Folder

if TYPE_CHECKING:
    from torch import nn

    from nbwlabel.crossmodal.recipe import Machine, Recipe

_FORMAT = "nbwlabel end model 1"


class EndModel:
    """A classifier of images, volumes or signals, as `train` and `load` return it.

    Attributes
    ----------
    classes : list
    network : torch.nn.Module
    """

    def __init__(
        self, kind: str, classes: list[Label], recipe: "Recipe", network: "nn.Module", machine: "Machine"
    ) -> None:
        self.classes = classes
        self.network = network.eval()
        self._kind, self._recipe, self._machine = kind, recipe, machine

    def predict(self, scans: Samples) -> Result:
        """Labels and probabilities for new scans. The probabilities rank well, but are not calibrated."""
        from nbwlabel.crossmodal.fitting import probabilities

        batches = self._recipe.batches(self._check(scans), self._machine)
        predicted = probabilities(self.network, batches, len(scans), self._recipe.batch_size)
        return Result(scans, self.classes, predicted, method="end model")

    def attention(self, volumes: Samples) -> pd.DataFrame:
        """The weight that the model gives each slice: a row per id, and NaN outside the centre 32."""
        from nbwlabel.crossmodal.pictures import VolumeRecipe

        if not isinstance(self._recipe, VolumeRecipe):
            raise InputError(f"Only a model of Volumes has attention, and this one reads {self._kind}.")
        weights = self._recipe.attention(self.network, self._check(volumes), self._machine)
        return pd.DataFrame(weights, index=volumes.ids).rename_axis(columns="slice")

    def save(self, path: PathLike) -> None:
        """Write one safetensors file that only its owner can read. It holds no id, scan or report."""
        from safetensors.torch import save

        tensors = {name: tensor.cpu().contiguous() for name, tensor in self.network.state_dict().items()}
        described = {"kind": self._kind, "classes": self.classes, "recipe": asdict(self._recipe)}
        with replacing(path) as file:
            file.write(save(tensors, {_FORMAT: json.dumps(described)}))

    def __repr__(self) -> str:
        return f"<EndModel of {self._kind}: {self.classes}>"

    def _check(self, scans: Any) -> Any:
        if _kind_of(scans) != self._kind:
            raise InputError(f"This model reads {self._kind}, not {type(scans).__name__}.")
        return scans


def train(
    scans: Samples,
    labels: Result,
    *,
    frozen: bool = True,
    epochs: int | None = None,
    learning_rate: float | None = None,
    weights: Folder | None = None,
    device: str | None = None,
    random_state: int = 0,
) -> EndModel:
    """Train a model of the scans by cross-entropy against probabilistic labels.

    Parameters
    ----------
    scans : Images, Volumes or TimeSeries
        For a ResNet-18, attention over a ResNet-18's encoded slices, or a 1-D network.
    labels : Result
        For the scans or their reports, which pair by id. A scan with no label is left out.
    frozen : bool
        Whether the ResNet stays as it was pretrained, which is quick on a CPU. False fine-tunes it.
    epochs, learning_rate : optional
        In place of the defaults. A frozen image model is solved outright and has neither.
    weights : path, optional
        A folder with the ResNet's ``model.safetensors``, in which case nothing is fetched.
    device : str, optional
        Any torch device. By default CUDA if present, or else the CPU.
    """
    kind = _kind_of(scans)
    if not isinstance(labels, Result):
        raise InputError(f"labels must be a Result, such as labeler.result(), not {type(labels).__name__}.")
    _check_settings(epochs, learning_rate, random_state)
    paired = pair(scans, labels.data)
    known = np.where(paired[:, None] < 0, np.nan, labels.probabilities.to_numpy()[paired])

    from nbwlabel.crossmodal.fitting import seeded, teachable
    from nbwlabel.crossmodal.recipe import Lesson, Machine

    positions, targets = teachable(known, labels.classes)
    drawn = lots(patients(scans, labels.data)[positions], targets.argmax(axis=1), random_state)
    machine = Machine(weights, device)
    recipe = _recipe_for(kind).suited_to(scans, bool(frozen), machine)
    with seeded(random_state):
        network = recipe.train(scans, Lesson(positions, targets, drawn, epochs, learning_rate), machine)
    return EndModel(kind, labels.classes, recipe, network, machine)


def load(path: PathLike, *, weights: Folder | None = None, device: str | None = None) -> EndModel:
    """Read a model that `EndModel.save` wrote. No code in the file is run.

    A frozen model's file leaves out the pretrained ResNet, so ``weights`` is as for `train`.
    """
    import torch

    from nbwlabel.crossmodal.recipe import Machine

    try:
        with safe_open(Path(path).expanduser(), "pt") as file:
            described = json.loads(file.metadata()[_FORMAT])
            tensors = {name: file.get_tensor(name).clone() for name in file.offset_keys()}
        kind, classes = described["kind"], check_classes(described["classes"])
        recipe = _recipe_for(kind)(**described["recipe"])
        with torch.device("meta"):
            network = recipe.network(len(classes))
        network.load_state_dict(tensors, assign=True)
    except (OSError, SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot load {path}: expected a file from EndModel.save ({error!r}).") from error
    machine = Machine(weights, device)
    return EndModel(kind, classes, recipe, machine.place(network), machine)


def _kind_of(scans: object) -> str:
    for kind in (Images, Volumes, TimeSeries):
        if isinstance(scans, kind):
            return kind.__name__
    raise InputError(f"scans must be Images, Volumes or TimeSeries, not {type(scans).__name__}.")


def _recipe_for(kind: str) -> "type[Recipe]":
    if kind == "TimeSeries":
        from nbwlabel.crossmodal.signals import SignalRecipe

        return SignalRecipe
    from nbwlabel.crossmodal.pictures import ImageRecipe, VolumeRecipe

    return ImageRecipe if kind == "Images" else VolumeRecipe


def _check_settings(epochs: object, learning_rate: object, random_state: object) -> None:
    check_count("random_state", random_state, least=0)
    if epochs is not None:
        check_count("epochs", epochs)
    if learning_rate is not None and not (isinstance(learning_rate, Real) and 0 < float(learning_rate) < 1):
        raise InputError(f"learning_rate must be between 0 and 1, such as 1e-4, not {learning_rate!r}.")
