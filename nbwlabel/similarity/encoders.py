"""The pretrained image encoders: CLIP, which also reads prompts, and DINOv2."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from scipy.special import softmax

from nbwlabel.cache import Cache
from nbwlabel.data.samples import Samples
from nbwlabel.errors import InputError, check_count
from nbwlabel.similarity.embedding import Model, Vectors, embed, squash, stack_rows
from nbwlabel.similarity.weights import Checkpoint, Folder, digest

if TYPE_CHECKING:
    from torch import Tensor

MAX_PROMPT_CHARACTERS = 2000

# Raise it with any change to decoding, preprocessing or the networks, or old embeddings will be reused.
_RECIPE = 1

_DINO_PATCH = 14

# With any other setting open_clip builds something other than the network that we run.
_CLIP_SETTINGS = {"embed_dim", "quick_gelu", "vision_cfg", "text_cfg"}
_TOWER_SETTINGS = {
    "vision_cfg": {"image_size", "layers", "width", "head_width", "mlp_ratio", "patch_size"},
    "text_cfg": {"context_length", "vocab_size", "width", "heads", "layers"},
}


@dataclass(frozen=True)
class Pretrained:
    """What encoders share.

    Parameters
    ----------
    weights : path, optional
        A folder with the model's files, in which case nothing is fetched. One folder can serve all encoders.
    device : str, optional
        Any torch device. By default CUDA if present, or else the CPU.
    int8 : bool
        Whether an x86 processor multiplies in 8-bit integers, which is faster and slightly less exact.
    """

    checkpoint: ClassVar[Checkpoint]

    weights: Folder | None = None
    device: str | None = None
    int8: bool = True

    def __post_init__(self) -> None:
        if self.weights is None:
            return
        if not isinstance(self.weights, str | os.PathLike):
            raise InputError(f"weights must be the path of a folder, not {type(self.weights).__name__}.")
        # A cluster's workers have working directories of their own.
        object.__setattr__(self, "weights", Path(self.weights).expanduser().absolute())

    def identity(self) -> str:
        settings = {name: value for name, value in vars(self).items() if name not in ("weights", "device")}
        recipe = json.dumps([_RECIPE, settings, [digest(path) for path in self.files()]])
        return f"{type(self).__name__.lower()}-{hashlib.sha256(recipe.encode()).hexdigest()[:32]}"

    def files(self) -> list[Path]:
        return self.checkpoint.find(self.weights)

    @contextmanager
    def state(self) -> Iterator[dict[str, "Tensor"]]:
        """The weights, mapped from the first file, for a block that builds a network from them."""
        from safetensors.torch import load_file

        path = self.files()[0]
        try:
            yield load_file(path)
        except InputError:
            raise
        except (KeyError, ValueError, SafetensorError) as error:
            raise InputError(
                f"The files in {path.parent} are damaged, or not a model like {self.checkpoint.repository} "
                f"({error!r}). Replace them with a fresh download."
            ) from error


@dataclass(frozen=True)
class Clip(Pretrained):
    """OpenAI's CLIP ViT-B/32, or from ``weights`` another plain vision transformer in open_clip's format."""

    checkpoint = Checkpoint(
        "timm/vit_base_patch32_clip_224.openai", ("open_clip_model.safetensors", "open_clip_config.json")
    )

    def load(self) -> Model:
        from nbwlabel.similarity.towers import clip_image_tower
        from nbwlabel.similarity.vit import Backend

        with self.state() as state:
            config = self._config()
            tower = clip_image_tower(state, config, Backend.choose(self.device, self.int8))
        return lambda pictures: tower(squash(pictures, config["model_cfg"]["vision_cfg"]["image_size"]))

    def prompt_vectors(self, prompts: Sequence[str]) -> Vectors:
        """A row for each prompt, whose product with an image's embedding is that prompt's logit."""
        keys = [f"prompt {hashlib.sha256(prompt.encode()).hexdigest()}" for prompt in _check_prompts(prompts)]
        cache = Cache(self.identity())
        known = cache.read(keys)
        if missing := {key: prompt for key, prompt in zip(keys, prompts, strict=True) if key not in known}:
            from nbwlabel.similarity.towers import clip_prompt_vectors

            with self.state() as state:
                vectors = clip_prompt_vectors(state, self._config(), list(missing.values()))
            known |= {key: vector.tobytes() for key, vector in zip(missing, vectors, strict=True)}
            cache.write(known)
        return stack_rows([known[key] for key in keys])

    def _config(self) -> dict[str, Any]:
        path = self.files()[1]
        config = json.loads(path.read_bytes())
        model = config["model_cfg"]
        unknown = model.keys() - _CLIP_SETTINGS
        for tower, settings in _TOWER_SETTINGS.items():
            unknown |= model[tower].keys() - settings
        if unknown:
            raise InputError(
                f"{path} sets {sorted(unknown)}; expected a plain CLIP such as ViT-B/32, B/16 or L/14. "
                "For another model, compute its embeddings and pass them as Images(..., features=)."
            )
        return config


@dataclass(frozen=True)
class Dino(Pretrained):
    """Meta's DINOv2-small on pictures of ``side`` pixels, or from ``weights`` DINOv2-base or -large."""

    checkpoint = Checkpoint("facebook/dinov2-small", ("model.safetensors",))

    side: int = 168

    def __post_init__(self) -> None:
        super().__post_init__()
        if check_count("side", self.side) % _DINO_PATCH:
            raise InputError(f"side must be a multiple of {_DINO_PATCH}, such as 224, not {self.side}.")

    def load(self) -> Model:
        from nbwlabel.similarity.towers import dino_tower
        from nbwlabel.similarity.vit import Backend

        with self.state() as state:
            tower = dino_tower(state, self.side, Backend.choose(self.device, self.int8))
        return lambda pictures: tower(squash(pictures, self.side))


def default_prompts(class_names: Iterable[object]) -> list[str]:
    """``"a photo of a CLASS"`` for each class."""
    return [f"a photo of a {str(name).replace('_', ' ')}" for name in class_names]


def class_probabilities(images: Samples, prompts: Sequence[str], clip: Clip) -> NDArray[np.float64]:
    """CLIP's probability of each prompt for each image, of shape (n, prompts). None is zero."""
    vectors = clip.prompt_vectors(prompts)  # First, so that a bad prompt is refused before the long wait.
    return softmax(embed(images, [clip])[0].astype(float) @ vectors.T, axis=1)


def _check_prompts(prompts: Sequence[str]) -> Sequence[str]:
    if isinstance(prompts, str) or not len(prompts):
        raise InputError("prompts must be a list of sentences, such as ['a photo of a mole', ...].")
    for prompt in prompts:
        if not isinstance(prompt, str) or not prompt.strip():
            raise InputError(f"A prompt must be a string that is not blank, not {prompt!r}.")
        if len(prompt) > MAX_PROMPT_CHARACTERS:
            raise InputError(
                f"A prompt has {len(prompt):,} characters; CLIP reads about 50 words at most. Shorten it."
            )
    return prompts
