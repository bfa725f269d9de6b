"""Training on probabilistic labels, and prediction, for any of the networks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import ceil

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from nbwlabel.data.alignment import Positions
from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import ABSTAIN, Label
from nbwlabel.labeling.votes import winners
from nbwlabel.progress import progress

Batches = Callable[[Positions], Tensor]
"""Gives the network's input for the samples at some positions."""


@dataclass(frozen=True)
class Schedule:
    """How a network is trained. By default a small pool gets more epochs, to reach ``least_steps``."""

    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    least_steps: int = 0


@contextmanager
def seeded(random_state: int) -> Iterator[None]:
    """Make torch's draws repeat, and leave its generator as it was. Nothing here draws on a GPU."""
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(random_state)
        yield


def teachable(probabilities: NDArray, classes: Sequence[Label]) -> tuple[Positions, NDArray]:
    """The positions that have a probabilistic label, and those labels."""
    positions = np.flatnonzero(~np.isnan(probabilities).any(axis=1))
    given = [classes[code] for code in np.unique(winners(probabilities)) if code != ABSTAIN]
    if len(given) < 2:
        raise InputError(
            f"A model needs labels of two classes to learn from, but there are only {given}. "
            "Add rules or answers for another class."
        )
    return positions, probabilities[positions]


def fit(
    network: nn.Module, batches: Batches, positions: Positions, targets: NDArray, schedule: Schedule
) -> float:
    """Minimise the noise-aware loss, and return its mean over the last epoch.

    It is the cross-entropy against ``targets``, which has a row for each of ``positions``.
    """
    wanted = torch.tensor(targets, dtype=torch.float32, device=device_of(network))
    per_epoch = ceil(len(positions) / schedule.batch_size)
    epochs = max(schedule.epochs, ceil(schedule.least_steps / per_epoch))
    optimiser = torch.optim.AdamW(
        network.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay
    )
    cooling = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs * per_epoch)
    network.train()
    with progress("Training", epochs * per_epoch) as bar:
        for _ in range(epochs):
            losses = []
            for rows in np.array_split(torch.randperm(len(positions)).numpy(), per_epoch):
                loss = cross_entropy(network(batches(positions[rows]).to(wanted.device)), wanted[rows])
                loss.backward()
                losses.append(loss.detach())
                optimiser.step()
                optimiser.zero_grad()
                cooling.step()
                bar.update()
    network.eval()
    return float(torch.stack(losses).mean())


def outputs(
    network: Callable[[Tensor], Tensor], device: torch.device, batches: Batches, count: int, batch_size: int
) -> Tensor:
    """What the network gives for the first ``count`` samples."""
    parts = []
    with torch.no_grad(), progress("Predicting", count) as bar:
        for positions in np.array_split(np.arange(count), ceil(count / batch_size)):
            parts.append(network(batches(positions).to(device)).cpu())
            bar.update(len(positions))
    return torch.cat(parts)


def probabilities(network: nn.Module, batches: Batches, count: int, batch_size: int) -> NDArray[np.float64]:
    """Class probabilities, in double precision so that confident samples keep their order."""
    logits = outputs(network, device_of(network), batches, count, batch_size)
    if not logits.isfinite().all():
        raise InputError("The network gave NaN. Train it with a lower learning_rate, or rescale the values.")
    return logits.double().softmax(dim=1).numpy()


def device_of(network: nn.Module) -> torch.device:
    return next(network.parameters()).device
