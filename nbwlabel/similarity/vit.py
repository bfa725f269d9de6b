"""A vision transformer for inference alone, which runs both CLIP's image tower and DINOv2.

It gives what open_clip and timm give, in less time and memory: weights are never initialised only to be
overwritten, the last block works out just the class token, and a CPU can multiply in 8-bit integers.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController
from torch import Tensor
from torch.nn import functional

from nbwlabel.errors import InputError

Layer = Callable[[Tensor], Tensor]

_ALL, _CLASS_TOKEN = slice(None), slice(1)
_USUAL_TOKENS = 400  # in a batch, which oneDNN lays weights out for
_OPENMP = ThreadpoolController().select(user_api="openmp")


@contextmanager
def inference(device: torch.device) -> Iterator[None]:
    """Run a network on this thread alone, as chunks already fill the cores, and on CUDA in half precision."""
    torch.get_num_threads()  # A thread's first call into torch sets its count, which would undo the limit.
    # Autocast keeps norms and residual sums in single precision, where half could overflow.
    half = torch.autocast("cuda", enabled=device.type == "cuda")
    with torch.inference_mode(), half, _OPENMP.limit(limits=1):
        yield


class Int8Linear:
    """A linear layer in 8-bit integers, on the oneDNN kernel that torch's own compiler emits.

    Each token has its own range, so no image affects another, and no calibration data is needed.
    """

    # Without VNNI, x86 adds pairs of products in 16 bits, which 2 * 255 * 63 cannot overflow.
    _INPUT_STEPS, _WEIGHT_STEPS = 255, 63

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._scales = _step(weight.abs().amax(1), self._WEIGHT_STEPS)
        steps = (weight / self._scales[:, None]).round_()
        self._packed = torch.ops.onednn.qlinear_prepack(steps.to(torch.int8), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._row_sums = steps.sum(1) * self._scales
        self._bias = bias

    def __call__(self, tokens: Tensor) -> Tensor:
        low = tokens.amin(-1, keepdim=True)
        step = _step(tokens.amax(-1, keepdim=True) - low, self._INPUT_STEPS)
        steps = tokens.sub_(low).div_(step).round_().to(torch.uint8)
        # The kernel takes one range for all tokens, so it is given none, and ours are applied afterwards.
        product = torch.ops.onednn.qlinear_pointwise(
            *(steps, 1.0, 0),
            *(self._packed, self._scales, self._zeros, None),
            *(1.0, 0, torch.float32, "none", [], ""),
        )
        return torch.addcmul(self._bias, product, step, out=product).addcmul_(low, self._row_sums)


def _step(extent: Tensor, steps: int) -> Tensor:
    return extent.clamp(min=1e-20) / steps


@dataclass(frozen=True)
class Backend:
    """Makes layers for one device. A layer may overwrite its input."""

    device: torch.device
    onednn: bool
    """Whether products go to oneDNN. On recent AMD processors, torch's usual library is half as fast."""
    int8: bool

    @classmethod
    def choose(cls, device: str | None, int8: bool) -> "Backend":
        """The named device, or CUDA if present. ``int8`` takes effect on x86 processors only."""
        try:
            place = torch.empty(0, device=device or ("cuda" if torch.cuda.is_available() else "cpu")).device
        except (AssertionError, ImportError, RuntimeError, TypeError) as error:
            raise InputError(
                f"torch cannot use device={device!r} on this machine. Leave it out, or pass 'cpu'."
            ) from error
        x86 = place.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
        onednn = x86 and torch.backends.mkldnn.is_available()
        return cls(place, onednn, int8 and onednn)

    @property
    def exact(self) -> "Backend":
        return replace(self, int8=False)

    def keep(self, tensor: Tensor) -> Tensor:
        """A copy, so that the mapped weights file can leave memory."""
        return tensor.to(self.device, torch.float32, copy=True)

    def norm(self, weight: Tensor, bias: Tensor, eps: float) -> Layer:
        weight, bias = self.keep(weight), self.keep(bias)
        return lambda tokens: functional.layer_norm(tokens, weight.shape, weight, bias, eps)

    def linear(self, weight: Tensor, bias: Tensor) -> Layer:
        bias = self.keep(bias)
        if self.int8:
            return Int8Linear(weight.float(), bias)
        if self.onednn:
            packed = torch.ops.mkldnn._reorder_linear_weight(weight.float(), _USUAL_TOKENS)
            return lambda tokens: torch.ops.mkldnn._linear_pointwise(tokens, packed, bias, "none", [], "")
        weight = self.keep(weight)
        return lambda tokens: functional.linear(tokens, weight, bias)


@dataclass(frozen=True)
class Block:
    """A transformer block that normalises first."""

    heads: int
    attention_norm: Layer
    query_key_value: Layer
    mix: Layer
    mlp_norm: Layer
    expand: Layer
    activation: Layer
    shrink: Layer

    def __call__(self, tokens: Tensor, wanted: slice = _ALL) -> Tensor:
        """The new values of the ``wanted`` tokens."""
        projected = self.query_key_value(self.attention_norm(tokens))
        query, key, value = projected.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query[:, :, wanted], key, value)
        tokens = tokens[:, wanted] + self.mix(attended.transpose(1, 2).flatten(2))
        return tokens.add_(self.shrink(self.activation(self.expand(self.mlp_norm(tokens)))))


@dataclass(frozen=True)
class VisionTransformer:
    """Turns square pictures into unit vectors."""

    mean: Tensor
    std: Tensor
    patch_side: int
    patches: Layer
    """From the values of a patch, colour by colour, to its token."""
    positions: Tensor
    """(1 + patches, width), with the class token added into the first row."""
    before: Layer
    blocks: Sequence[Block]
    after: Layer

    def __call__(self, pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
        """(n, size, size, 3) to (n, dimensions)."""
        device = self.positions.device
        with inference(device):
            # Floating-point products round differently for each shape, so those see one picture at a time.
            tokens = torch.cat([self._tokens(picture) for picture in torch.from_numpy(pixels).to(device)])
            for block in self.blocks:
                tokens = block(tokens, _CLASS_TOKEN if block is self.blocks[-1] else _ALL)
            vectors = torch.cat([self.after(token) for token in tokens])
            return functional.normalize(vectors.float()).cpu().numpy()

    def _tokens(self, picture: Tensor) -> Tensor:
        side = self.patch_side
        squares = ((picture / 255 - self.mean) / self.std).unfold(0, side, side).unfold(1, side, side)
        tokens = self.positions.clone()
        tokens[1:] += self.patches(squares.flatten(2).flatten(0, 1))
        return self.before(tokens[None])
