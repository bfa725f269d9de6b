"""The pretrained ResNet-18: a cached encoder while it is frozen, and a layer when it is fine-tuned."""

from collections.abc import Sequence
from dataclasses import dataclass

import timm
import torch
from PIL import Image
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn
from torch.nn import functional

from nbwlabel.similarity.embedding import Model, Vectors, squash
from nbwlabel.similarity.encoders import Pretrained
from nbwlabel.similarity.vit import Backend, inference
from nbwlabel.similarity.weights import Checkpoint

SIDE, WIDTH = 224, 512


class Backbone(nn.Module):
    """Turns 8-bit pictures (..., side, side, 3) into unit vectors (..., 512). It is built without weights."""

    def __init__(self) -> None:
        super().__init__()
        with torch.device("meta"):  # No memory is filled, and no random number drawn.
            self.resnet = timm.create_model("resnet18", num_classes=0).eval()

    def train(self, mode: bool = True) -> "Backbone":
        """Batch normalisation keeps ImageNet's figures: a batch of two volumes would give poor ones."""
        return super().train(False)

    def forward(self, pixels: Tensor) -> Tensor:
        pictures = pixels.flatten(end_dim=-4) / 255
        mean, std = pictures.new_tensor([IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD])
        pictures = (pictures - mean) / std
        vectors = self.resnet(pictures.permute(0, 3, 1, 2)).float()
        return functional.normalize(vectors).unflatten(0, pixels.shape[:-3])


@dataclass(frozen=True)
class ResNet(Pretrained):
    """timm's ResNet-18 from ImageNet, on pictures of ``side`` pixels."""

    checkpoint = Checkpoint("timm/resnet18.a1_in1k", ("model.safetensors",))

    int8: bool = False
    side: int = SIDE

    def backbone(self) -> Backbone:
        """A copy of the network of its own, on the CPU."""
        backbone = Backbone()
        with self.state() as state:
            own = {name: state[name].clone() for name in backbone.resnet.state_dict()}
        backbone.resnet.load_state_dict(own, assign=True)
        return backbone

    def load(self) -> Model:
        device = Backend.choose(self.device, False).device
        backbone = self.backbone().to(device).to(memory_format=torch.channels_last)

        def encode(pictures: Sequence[Image.Image]) -> Vectors:
            with inference(device):
                return backbone(torch.from_numpy(squash(pictures, self.side)).to(device)).cpu().numpy()

        return encode
