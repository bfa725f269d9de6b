"""What turns ResNet's vectors into classes: a linear layer for a picture, attention for a volume."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from nbwlabel.crossmodal.networks import Standardise

_FOLDS = 5
_PENALTIES = 10 ** np.arange(1, -4.1, -0.5)
_PATIENCE = 2


class LinearHead(nn.Module):
    """Logistic regression on (batch, width)."""

    def __init__(self, width: int, n_classes: int) -> None:
        super().__init__()
        self.standardise = Standardise(width)
        self.classify = nn.Linear(width, n_classes)

    def adapt(self, vectors: Tensor) -> None:
        """Centre each feature, but give all one scale: their own would magnify those that hardly vary."""
        self.standardise.adapt(vectors)
        self.standardise.scale.fill_(float((vectors - self.standardise.centre).std().clamp(min=1e-6)))

    def forward(self, vectors: Tensor) -> Tensor:
        return self.classify(self.standardise(vectors))


class AttentionHead(LinearHead):
    """Multiple-instance learning on (batch, slices, width): it classifies a learned mean of the slices."""

    def __init__(self, width: int, n_classes: int, hidden: int = 32) -> None:
        super().__init__(width, n_classes)
        self.attend = nn.Sequential(nn.Linear(width, hidden), nn.Tanh(), nn.Linear(hidden, 1))

    def attention(self, vectors: Tensor) -> Tensor:
        """The weight of each slice, (batch, slices)."""
        return self._weigh(self.standardise(vectors))[..., 0]

    def forward(self, vectors: Tensor) -> Tensor:
        slices = self.standardise(vectors)
        return self.classify((self._weigh(slices) * slices).sum(dim=1))

    def _weigh(self, slices: Tensor) -> Tensor:
        # Without a pull towards strong evidence for any class, attention often learns to shun the finding.
        return (self.attend(slices) + self.classify(slices).logsumexp(dim=2, keepdim=True)).softmax(dim=1)


def solve(head: LinearHead, vectors: Tensor, targets: NDArray, lots: NDArray) -> None:
    """Fit to the optimum of the noise-aware loss, with the L2 penalty that held-out groups prefer.

    The noisier the labels, the stronger the penalty that wins.
    """
    inputs, wanted = head.standardise(vectors), torch.tensor(targets, dtype=torch.float32)
    fold_of = torch.from_numpy((lots * _FOLDS).astype(int))
    folds = [(fold_of == fold, _blank(head)) for fold in fold_of.unique() if (fold_of != fold).any()]

    def held_out_loss(held: Tensor, layer: nn.Linear, penalty: float) -> float:
        _minimise(layer, inputs[~held], wanted[~held], penalty)
        return cross_entropy(layer(inputs[held]), wanted[held], reduction="sum").item()

    losses: list[float] = []
    for penalty in _PENALTIES if folds else []:
        losses.append(sum(held_out_loss(held, layer, penalty) for held, layer in folds))
        if np.argmin(losses) < len(losses) - _PATIENCE:
            break
    head.classify = _blank(head)
    _minimise(head.classify, inputs, wanted, _PENALTIES[np.argmin(losses)] if losses else 1)


def _blank(head: LinearHead) -> nn.Linear:
    layer = nn.Linear(head.classify.in_features, head.classify.out_features)
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def _minimise(layer: nn.Linear, inputs: Tensor, wanted: Tensor, penalty: float) -> None:
    optimiser = torch.optim.LBFGS(
        layer.parameters(),
        max_iter=100,
        history_size=10,
        tolerance_change=1e-6,
        line_search_fn="strong_wolfe",
    )

    def loss() -> Tensor:
        optimiser.zero_grad()
        total = cross_entropy(layer(inputs), wanted) + penalty * layer.weight.square().sum()
        total.backward()
        return total.detach()

    optimiser.step(loss)
