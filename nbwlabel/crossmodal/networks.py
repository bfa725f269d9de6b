"""The networks. Each maps one batch tensor to class logits, whatever else shares the batch."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Standardise(nn.Module):
    """Centres and scales the last axis, by figures that are saved with the weights."""

    centre: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))

    def adapt(self, values: Tensor) -> None:
        """Take the figures from training values, in which NaN is missing."""
        centre, scale = _moments(values.flatten(end_dim=-2), axis=0)
        self.centre, self.scale = centre[0], scale[0]

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.centre) / self.scale


class SignalNetwork(nn.Module):
    """A 1-D convolutional network over (batch, time, channels), in which NaN is a gap or padding."""

    def __init__(self, channels: int, n_classes: int, depth: int, width: int) -> None:
        super().__init__()
        self.standardise = Standardise(channels)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Conv1d(inputs, width, 7, 2, 3, bias=False), nn.BatchNorm1d(width), nn.ReLU())
            for inputs in [3 * channels, *[width] * (depth - 1)]
        )
        self.classify = nn.Linear(2 * width, n_classes)

    def forward(self, signals: Tensor) -> Tensor:
        if self.training:
            # A random start stops the network from knowing a wrongly labelled series by heart.
            signals = signals[:, int(torch.randint(signals.shape[1] // 8 + 1, ())) :]
        present = ~signals.isnan()
        centre, scale = _moments(signals, axis=1)
        level, shape = self.standardise(signals).asinh(), (signals - centre) / scale
        hidden = torch.cat([level, shape, present], dim=2).nan_to_num().transpose(1, 2)
        mask = present.any(dim=2)[:, None].float()
        for block in self.blocks:
            mask = functional.max_pool1d(mask, 2, ceil_mode=True)
            hidden = block(hidden) * mask
        mean = hidden.sum(dim=2) / mask.sum(dim=2).clamp(min=1)
        return self.classify(torch.cat([mean, hidden.amax(dim=2)], dim=1))


class ReportNetwork(nn.Module):
    """A bidirectional LSTM over (batch, words) of word numbers, in which 0 is trailing padding."""

    def __init__(self, n_words: int, n_classes: int, width: int = 48) -> None:
        super().__init__()
        self.embed = nn.Embedding(n_words, width)
        # Two LSTMs keep padding out of both directions, and are quicker on a CPU than packed sequences.
        self.forwards = nn.LSTM(width, width, batch_first=True)
        self.backwards = nn.LSTM(width, width, batch_first=True)
        self.classify = nn.Linear(2 * width, n_classes)

    def forward(self, words: Tensor) -> Tensor:
        padding = words == 0
        steps = torch.arange(words.shape[1], device=words.device)
        mirrored = words.gather(1, ((~padding).sum(dim=1, keepdim=True) - 1 - steps).clamp(min=0))
        states = torch.cat(
            [self.forwards(self.embed(words))[0], self.backwards(self.embed(mirrored))[0]], dim=2
        )
        return self.classify(states.masked_fill(padding[..., None], -1).amax(dim=1))


def _moments(values: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """The mean and standard deviation, ignoring NaN. What is constant gets a deviation of 1."""
    mean = values.nanmean(axis, keepdim=True).nan_to_num()
    deviation = (values - mean).square().nanmean(axis, keepdim=True).sqrt()
    return mean, deviation.where(deviation > 1e-6 * mean.abs(), 1)
