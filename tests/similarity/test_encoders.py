import json
import os
import shutil
import subprocess
import sys

import numpy as np
import open_clip
import pytest
import torch
from PIL import Image, ImageDraw
from safetensors.torch import save_file

from nbwlabel.data.images import Images
from nbwlabel.errors import InputError
from nbwlabel.similarity.embedding import embed
from nbwlabel.similarity.encoders import Clip, Dino, class_probabilities, default_prompts
from nbwlabel.similarity.vit import Backend
from tests.similarity.fake_encoder import noise

PROMPTS = ["a red circle", "A blue square, on white.", "a photo of a cat"]


def write_small_clip(folder, **settings):
    """A randomly initialised CLIP in open_clip's format, so that most tests need no download."""
    config = {
        "embed_dim": 32,
        "vision_cfg": {"image_size": 32, "layers": 2, "width": 128, "patch_size": 8},
        "text_cfg": {"context_length": 77, "vocab_size": 49408, "width": 16, "heads": 2, "layers": 2},
    } | settings
    folder.mkdir(exist_ok=True)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        state = open_clip.CLIP(**config).state_dict()
        state = {name: value + 0.05 * torch.randn_like(value) for name, value in state.items()}
    save_file(state, folder / "open_clip_model.safetensors")
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    return folder


def run_python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )
    return done.stdout + done.stderr


def open_clip_outputs(folder, pictures):
    name = f"local-dir:{folder}"
    model, preprocess = open_clip.create_model_from_pretrained(name, image_resize_mode="squash")
    with torch.no_grad():
        images = model.eval().encode_image(torch.stack([preprocess(p) for p in pictures]), normalize=True)
        texts = model.encode_text(open_clip.get_tokenizer(name)(PROMPTS), normalize=True)
        return images.numpy(), (model.logit_scale.exp() * images @ texts.T).softmax(1).numpy()


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NBWLABEL_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def folder(tmp_path):
    return write_small_clip(tmp_path / "weights", quick_gelu=True)


@pytest.fixture
def shapes():
    pictures = [Image.new("RGB", (300, 240), "white") for _ in range(2)]
    ImageDraw.Draw(pictures[0]).ellipse((70, 40, 230, 200), "red")
    ImageDraw.Draw(pictures[1]).rectangle((70, 40, 230, 200), "blue")
    return Images(pictures)


@pytest.mark.parametrize("quick_gelu", [True, False])
def test_a_folder_gives_what_open_clip_gives(tmp_path, quick_gelu):
    folder, images = write_small_clip(tmp_path / "weights", quick_gelu=quick_gelu), Images(noise(3, 40, 70))
    vectors, probabilities = open_clip_outputs(folder, images)
    clip = Clip(folder, "cpu", int8=False)
    np.testing.assert_allclose(embed(images, [clip])[0], vectors, atol=1e-5)
    np.testing.assert_allclose(class_probabilities(images, PROMPTS, clip), probabilities, atol=1e-4)


def test_other_processors_give_the_same_in_plain_torch(folder, monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "DEFAULT")
    images = Images(noise(3, 40, 70))
    found = Clip(folder, "cpu").load()(list(images))
    np.testing.assert_allclose(found, open_clip_outputs(folder, images)[0], atol=1e-5)


@pytest.mark.weights
def test_the_default_clip_is_openais(shapes):
    vectors, probabilities = open_clip_outputs(Clip().files()[0].parent, shapes)
    exact, fast = embed(shapes, [Clip(device="cpu", int8=False), Clip()])
    np.testing.assert_allclose(exact, vectors, atol=1e-5)
    assert (fast * vectors).sum(axis=1).min() > 0.975  # Flat drawings are the hardest case.
    found = class_probabilities(shapes, PROMPTS, Clip())
    np.testing.assert_allclose(found, probabilities, atol=0.02)
    assert found.argmax(axis=1).tolist() == [0, 1]


@pytest.mark.weights
def test_the_default_dino_gives_what_transformers_gives(shapes):
    # The first values of Dinov2Model's pooler_output, at unit length, for these pictures at 168 pixels.
    expected = [
        [-0.01374, 0.01455, -0.00543, -0.06583, 0.02498, -0.04736],
        [0.02297, 0.02784, 0.0296, -0.06711, -0.00253, -0.03873],
    ]
    exact, fast = embed(shapes, [Dino(device="cpu", int8=False), Dino()])
    np.testing.assert_allclose(exact[:, :6], expected, atol=2e-5)
    assert (fast * exact).sum(axis=1).min() > 0.99


@pytest.mark.weights
@pytest.mark.parametrize("encoder", [Clip(device="cpu"), Dino(device="cpu")], ids=["clip", "dino"])
def test_an_embedding_does_not_depend_on_its_batch(encoder, shapes):
    model, pictures = encoder.load(), [*shapes, *Images(noise(3))]
    alone = np.concatenate([model([picture]) for picture in pictures])
    tolerance = 0 if Backend.choose("cpu", True).int8 else 1e-5
    np.testing.assert_allclose(model(pictures[::-1])[::-1], alone, rtol=0, atol=tolerance)


@pytest.mark.parametrize("seed", range(5))
def test_an_int8_layer_stays_within_its_rounding_error(seed):
    random = torch.Generator().manual_seed(seed)
    weight, bias = torch.randn(48, 64, generator=random), torch.randn(48, generator=random)
    tokens = torch.randn(1, 20, 64, generator=random) * torch.logspace(-3, 3, 20)[:, None]
    # The largest products, which would overflow a 16-bit sum; and rows with no range at all.
    weight[0], weight[1], tokens[0, 0, 1:], tokens[0, 0, 0], tokens[0, 1] = 1, 0, 5, 0, 2
    weight_error = weight.abs().amax(1) / 126
    token_error = (tokens.amax(-1, keepdim=True) - tokens.amin(-1, keepdim=True)) / 510
    bound = tokens.abs().sum(-1, keepdim=True) * weight_error + token_error * weight.abs().sum(1)
    found = Backend.choose("cpu", True).linear(weight, bias)(tokens.clone())
    assert ((found - (tokens @ weight.T + bias)).abs() <= bound + 1e-5).all()


def test_global_state_is_left_alone_and_a_warm_start_needs_no_torch(folder):
    start = f"""
import logging, random, sys, numpy as np
from nbwlabel.data.images import Images
from nbwlabel.similarity.encoders import Clip, class_probabilities
run = lambda n: class_probabilities(Images(np.eye(n).reshape(n, 1, n)), ["a", "b"], Clip({str(folder)!r}))
"""
    cold = """
import torch
root = logging.getLogger()
state = lambda: str((random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2],
    torch.get_rng_state().tolist(), torch.get_num_threads(), torch.is_grad_enabled(),
    root.level, root.handlers))
before = state()
print(run(2).shape, run(20).shape, state() == before, file=open("report", "w"), flush=True)
"""
    run_python(start + cold, HF_HUB_OFFLINE="1", OMP_NUM_THREADS="2")
    assert (folder.parent / "report").read_text() == "(2, 2) (20, 2) True\n"
    warm = "print(run(20).shape, {'torch', 'huggingface_hub'} & set(sys.modules))"
    assert run_python(start + warm) == "(20, 2) set()\n"


def test_the_cache_follows_the_weights_and_settings_but_not_their_place(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "all" / "vit_base_patch32_clip_224.openai")
    before = Clip(folder).identity()
    assert Clip("all").identity() == before != Clip(folder, int8=False).identity()
    write_small_clip(folder, quick_gelu=False)
    assert Clip(folder).identity() != before


@pytest.mark.parametrize("encoder", [Clip, Dino])
def test_a_folder_without_the_weights_says_how_to_get_them(encoder, tmp_path):
    with pytest.raises(InputError, match=rf"lacks .*hf download {encoder.checkpoint.repository}"):
        embed(Images(noise(1)), [encoder(tmp_path)])


def test_a_failed_download_says_how_to_work_offline(tmp_path):
    code = "from nbwlabel.similarity.encoders import Clip; Clip().identity()"
    output = run_python(code, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path))
    assert "InputError: Could not download" in output
    assert "weights='weights'" in output


@pytest.mark.parametrize("name", Clip.checkpoint.files)
def test_a_truncated_file_is_refused(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:100])
    with pytest.raises(InputError, match="damaged"):
        embed(Images(noise(1)), [Clip(folder)])


def test_another_kind_of_model_is_refused(folder):
    shutil.copy(folder / "open_clip_model.safetensors", folder / "model.safetensors")
    with pytest.raises(InputError, match="not a model like facebook/dinov2-small"):
        embed(Images(noise(1)), [Dino(folder)])
    write_small_clip(folder, init_logit_bias=-10)
    with pytest.raises(InputError, match=r"init_logit_bias.*features="):
        embed(Images(noise(1)), [Clip(folder)])


@pytest.mark.parametrize("device", ["abacus", "cuda:99"])
def test_a_device_that_is_not_there_is_refused(folder, device):
    with pytest.raises(InputError, match=f"cannot use device='{device}'"):
        embed(Images(noise(1)), [Clip(folder, device)])


@pytest.mark.parametrize(
    ("prompts", "message"),
    [
        (["skin " * 76], "has 76 tokens, and CLIP reads at most 75"),
        (["x" * 1_000_000], "1,000,000 characters"),
        (["mole", " "], "not blank"),
        ("a mole", "a list of sentences"),
    ],
)
def test_prompts_are_refused_rather_than_cut(folder, prompts, message):
    with pytest.raises(InputError, match=message):
        Clip(folder).prompt_vectors(prompts)


def test_a_prompt_is_read_to_its_last_token_and_alone(folder):
    prompts = ["skin " * 74 + "red", "skin " * 74 + "blue"]
    both = Clip(folder).prompt_vectors(prompts)
    assert not np.allclose(*both)
    np.testing.assert_array_equal(Clip(folder, int8=False).prompt_vectors(prompts[1:]), both[1:])


def test_default_prompts_read_as_english():
    assert default_prompts(["basal_cell", 3]) == ["a photo of a basal cell", "a photo of a 3"]
