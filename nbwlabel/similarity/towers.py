"""Networks from the published checkpoints of CLIP and DINOv2."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from nbwlabel.errors import InputError
from nbwlabel.similarity.vit import Backend, Block, VisionTransformer

State = Mapping[str, Tensor]
Config = Mapping[str, Any]

_HEAD_WIDTH = 64
_CLIP_EPS, _DINO_EPS = 1e-5, 1e-6
_CLIP_MEAN, _CLIP_STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_QUICK_GELU_SLOPE = 1.702


def clip_image_tower(state: State, config: Config, backend: Backend) -> VisionTransformer:
    """The image tower of a checkpoint in open_clip's format."""
    model, colours = config["model_cfg"], config.get("preprocess_cfg", {})
    positions = backend.keep(state["visual.positional_embedding"])
    positions[0] += backend.keep(state["visual.class_embedding"])
    last_norm = backend.norm(*_pair(state, "visual.ln_post."), _CLIP_EPS)
    projection, patches = backend.keep(state["visual.proj"]), state["visual.conv1.weight"]
    return VisionTransformer(
        mean=backend.keep(torch.tensor(colours.get("mean", _CLIP_MEAN))),
        std=backend.keep(torch.tensor(colours.get("std", _CLIP_STD))),
        patch_side=patches.shape[-1],
        patches=backend.exact.linear(patches.flatten(1), torch.zeros(len(patches))),
        positions=positions,
        before=backend.norm(*_pair(state, "visual.ln_pre."), _CLIP_EPS),
        blocks=[
            _clip_block(state, f"visual.transformer.resblocks.{layer}.", model, backend)
            for layer in range(model["vision_cfg"]["layers"])
        ],
        after=lambda token: last_norm(token) @ projection,
    )


def _clip_block(state: State, prefix: str, model: Config, backend: Backend) -> Block:
    # QuickGELU(x) is SiLU(slope * x) / slope: one pass over the tokens once the weights carry the slope.
    quick = model.get("quick_gelu", False)
    slope = _QUICK_GELU_SLOPE if quick else 1.0
    weight, bias = _pair(state, f"{prefix}mlp.c_proj.")
    return Block(
        heads=len(bias) // model["vision_cfg"].get("head_width", _HEAD_WIDTH),
        attention_norm=backend.norm(*_pair(state, f"{prefix}ln_1."), _CLIP_EPS),
        query_key_value=backend.linear(*_pair(state, f"{prefix}attn.in_proj_")),
        mix=backend.linear(*_pair(state, f"{prefix}attn.out_proj.")),
        mlp_norm=backend.norm(*_pair(state, f"{prefix}ln_2."), _CLIP_EPS),
        expand=backend.linear(*(part * slope for part in _pair(state, f"{prefix}mlp.c_fc."))),
        activation=torch.nn.SiLU(inplace=True) if quick else torch.ops.aten.gelu_,
        shrink=backend.linear(weight / slope, bias),
    )


def clip_prompt_vectors(state: State, config: Config, prompts: Sequence[str]) -> list[NDArray[np.float32]]:
    """For each prompt, the vector whose product with a unit image embedding is the prompt's logit."""
    from open_clip import CLIP, SimpleTokenizer

    with torch.device("meta"):  # No memory is filled, and no random number drawn.
        model = CLIP(**config["model_cfg"]).eval()
    model.load_state_dict(state, assign=True)
    model.visual = None
    positions, tokenizer, vectors = model.float().positional_embedding, SimpleTokenizer(), []
    for prompt in prompts:
        tokens = [tokenizer.sot_token_id, *tokenizer.encode(prompt), tokenizer.eot_token_id]
        if (length := len(tokens)) > len(positions):
            raise InputError(
                f"The prompt that starts {prompt[:40]!r} has {length - 2} tokens, "
                f"and CLIP reads at most {len(positions) - 2}. Shorten it."
            )
        # Attention is causal, so padding would change nothing but the time taken.
        model.positional_embedding = torch.nn.Parameter(positions[:length])
        model.attn_mask = torch.full((length, length), -math.inf).triu(1)
        with torch.inference_mode():
            vector = model.encode_text(torch.tensor([tokens]), normalize=True)[0] * model.logit_scale.exp()
        vectors.append(vector.numpy())
    return vectors


def dino_tower(state: State, size: int, backend: Backend) -> VisionTransformer:
    """DINOv2 for pictures of ``size`` pixels a side, from a checkpoint in the format of transformers."""
    if "embeddings.register_tokens" in state:
        raise ValueError("register tokens are not supported")
    patches, bias = _pair(state, "embeddings.patch_embeddings.projection.")
    learned = state["embeddings.position_embeddings"][0].float()
    grid = learned[1:].T.unflatten(1, (math.isqrt(len(learned) - 1), -1))
    grid = functional.interpolate(grid[None], size // patches.shape[-1], mode="bicubic")[0]
    positions = torch.cat([learned[:1] + state["embeddings.cls_token"][0], grid.flatten(1).T])
    depth = sum(name.endswith(".norm1.weight") for name in state)
    return VisionTransformer(
        mean=backend.keep(torch.tensor(_IMAGENET_MEAN)),
        std=backend.keep(torch.tensor(_IMAGENET_STD)),
        patch_side=patches.shape[-1],
        patches=backend.exact.linear(patches.flatten(1), bias),
        positions=backend.keep(positions),
        # Rounding in the first block swamps the faint tokens of a flat background, as around a scan.
        before=_dino_block(state, "encoder.layer.0.", backend.exact),
        blocks=[_dino_block(state, f"encoder.layer.{layer}.", backend) for layer in range(1, depth)],
        after=backend.norm(*_pair(state, "layernorm."), _DINO_EPS),
    )


def _dino_block(state: State, prefix: str, backend: Backend) -> Block:
    def scaled(name: str, scale: str) -> tuple[Tensor, Tensor]:
        (weight, bias), factors = _pair(state, prefix + name), state[f"{prefix}{scale}.lambda1"]
        return weight * factors[:, None], bias * factors

    pairs = [_pair(state, f"{prefix}attention.attention.{name}.") for name in ("query", "key", "value")]
    return Block(
        heads=len(state[f"{prefix}norm1.weight"]) // _HEAD_WIDTH,
        attention_norm=backend.norm(*_pair(state, f"{prefix}norm1."), _DINO_EPS),
        query_key_value=backend.linear(*(torch.cat(parts) for parts in zip(*pairs, strict=True))),
        mix=backend.linear(*scaled("attention.output.dense.", "layer_scale1")),
        mlp_norm=backend.norm(*_pair(state, f"{prefix}norm2."), _DINO_EPS),
        expand=backend.linear(*_pair(state, f"{prefix}mlp.fc1.")),
        activation=torch.ops.aten.gelu_,
        shrink=backend.linear(*scaled("mlp.fc2.", "layer_scale2")),
    )


def _pair(state: State, prefix: str) -> tuple[Tensor, Tensor]:
    return state[f"{prefix}weight"], state[f"{prefix}bias"]
