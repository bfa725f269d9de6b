"""Time the image pass against a plain batched open_clip loop with the same CLIP weights.

    python benchmarks/images.py [--photos 240] [--small 192] [--cached 6293]

The JPEGs are generated. Each row runs in a new process with an empty cache, and the clock covers imports and
loading the models, on both sides. The weights are downloaded beforehand.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

CLASSES = ["benign", "malignant"]


def plain_loop(folder):
    import open_clip
    import torch

    from nbwlabel.similarity.encoders import Clip

    model, preprocess = open_clip.create_model_from_pretrained(f"local-dir:{Clip().files()[0].parent}")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model, files = model.eval().to(device), sorted(Path(folder).iterdir())
    ready = time.perf_counter()
    with torch.inference_mode():
        for start in range(0, len(files), 32):
            batch = torch.stack([preprocess(Image.open(file)) for file in files[start : start + 32]])
            model.encode_image(batch.to(device), normalize=True).cpu()
    return ready


def clip_pass(folder):
    import nbwlabel as nbw
    from nbwlabel.similarity.embedding import embed
    from nbwlabel.similarity.encoders import Clip

    embed(nbw.Images([Image.new("RGB", (8, 8))]), [Clip()])
    ready = time.perf_counter()
    embed(nbw.Images(folder), [Clip()])
    return ready


def first_question(folder, strategy=None):
    import nbwlabel as nbw

    assert nbw.LabelSession(
        nbw.Images(folder), CLASSES, budget=12, strategy=strategy, path=":memory:"
    ).pending()


def first_memory(folder):
    import nbwlabel as nbw

    first_question(folder, nbw.Memories())


def reopen(folder):
    import nbwlabel as nbw
    from nbwlabel.similarity.embedding import embed
    from nbwlabel.similarity.encoders import Clip, Dino

    embed(nbw.Images(folder), [Clip(), Dino()])
    assert "torch" not in sys.modules


def fill_cache(folder):
    """Random rows in place of a pass that would take minutes. Reading them back costs the same."""
    import nbwlabel as nbw
    from nbwlabel.cache import Cache
    from nbwlabel.similarity.embedding import embed
    from nbwlabel.similarity.encoders import Clip, Dino, default_prompts

    hashes, random = nbw.Images(folder).hashes, np.random.default_rng(0)
    Clip().prompt_vectors(default_prompts(CLASSES))
    for encoder in (Clip(), Dino()):
        (example,) = embed(nbw.Images([Image.new("RGB", (8, 8))]), [encoder])
        rows = random.standard_normal((len(hashes), example.shape[1]), np.float32)
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        Cache(encoder.identity()).write({key: row.tobytes() for key, row in zip(hashes, rows, strict=True)})


def write_photos(folder, count, size):
    """Distinct JPEGs: smooth colour under grain, which compresses about as a phone's photo does."""
    folder.mkdir()
    random = np.random.default_rng(0)
    grain = Image.fromarray(random.integers(0, 256, size[::-1], np.uint8)).convert("RGB")

    def colours(size):
        return Image.fromarray(random.integers(0, 256, (6, 8, 3), np.uint8)).resize(size)

    photo = Image.blend(colours(size), grain, 0.06)
    for number in range(count):
        photo.paste(colours((size[0] // 4, size[1] // 4)), (size[0] // 3, size[1] // 3))
        photo.save(folder / f"{number:05}.jpg", quality=90)
    return folder


def seconds(job, folder, cache=None):
    """How long a job takes in a new process: in all, and from when it says that its model is ready."""
    with TemporaryDirectory() as empty:
        environment = os.environ | {"NBWLABEL_CACHE": str(cache or empty)}
        command = [sys.executable, __file__, "--job", job.__name__, str(folder)]
        output = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True)
    return [float(figure) for figure in output.stdout.split()[-2:]]


def run_job(name, folder):
    start = time.perf_counter()
    ready = globals()[name](folder) or start
    print(time.perf_counter() - start, time.perf_counter() - ready)


def compare(name, folder, sessions):
    plain, ours = seconds(plain_loop, folder), seconds(clip_pass, folder)
    rows = [("CLIP pass, models loaded", ours[1], plain[1]), ("CLIP pass", ours[0], plain[0])]
    rows += [(task, seconds(job, folder)[0], plain[0]) for task, job in sessions.items()]
    for task, taken, peer in rows:
        print(f"| {name} | {task} | {taken:.1f} | {peer:.1f} | {peer / taken:.1f}x |", flush=True)


def main(options):
    from nbwlabel.similarity.encoders import Clip, Dino

    Clip().files(), Dino().files()
    print(
        "| Images | Task | nbwlabel (s) | Plain CLIP loop (s) | Speed-up |\n| --- | --- | --- | --- | --- |"
    )
    with TemporaryDirectory() as temporary:
        root = Path(temporary)
        sessions = {
            "First question, Memories (CLIP)": first_memory,
            "First question, default (CLIP and DINOv2)": first_question,
        }
        compare(
            f"{options.photos} of 12 MP", write_photos(root / "a", options.photos, (4000, 3000)), sessions
        )
        compare(f"{options.small} of 224 px", write_photos(root / "b", options.small, (224, 224)), {})
        folder, cache = write_photos(root / "c", options.cached, (224, 224)), root / "cache"
        seconds(fill_cache, folder, cache)
        for task, job in {
            "Reopen, both embeddings": reopen,
            "Reopen, first question": first_question,
        }.items():
            print(f"| {options.cached:,} cached | {task} | {seconds(job, folder, cache)[0]:.1f} | | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=240)
    parser.add_argument("--small", type=int, default=192)
    parser.add_argument("--cached", type=int, default=6293)
    parser.add_argument("--job", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    run_job(*arguments.job) if arguments.job else main(arguments)
