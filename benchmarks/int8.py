"""What 8-bit integers cost in wrong labels, against float32.

    python benchmarks/int8.py DATA [POOL ...]

Both precisions get the same random answers, so that chance in the choice of questions cancels.
"""

import sys
from dataclasses import replace

import numpy as np
import pools

import nbwlabel as nbw
from nbwlabel.labeling.classes import classes_of, encode
from nbwlabel.selection.learner import Learner
from nbwlabel.similarity.embedding import embed

ANSWERS, DRAWS = 100, 30


class Float32(nbw.Adaptive):
    def encoders(self):
        return tuple(replace(encoder, int8=False) for encoder in super().encoders())


def errors(data, truth, strategy):
    """For each draw, the percentage of wrong labels by the nearest answer under CLIP, and by the model."""
    classes = classes_of(truth)
    codes, learner = encode(truth, classes), Learner(data, classes, strategy)
    clip = embed(data, strategy.encoders())[0]
    for draw in range(DRAWS):
        asked = np.random.default_rng(draw).choice(len(data), ANSWERS, replace=False)
        nearest = codes[asked][(clip @ clip[asked].T).argmax(axis=1)]
        modelled = learner.probabilities(dict(zip(asked, codes[asked], strict=True))).argmax(axis=1)
        modelled[asked] = codes[asked]
        yield 100 * np.mean(nearest != codes), 100 * np.mean(modelled != codes)


def main(folder, *names):
    print("| Pool | Cosine to float32 | Labels by | Wrong, float32 (%) | Wrong, int8 (%) | Change |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name in names or pools.IMAGES:
        data, truth = pools.load(folder, name)
        strategies = Float32(), nbw.Adaptive()
        exact, fast = (np.array(list(errors(data, truth, strategy))).T for strategy in strategies)
        pairs = zip(*(embed(data, strategy.encoders()) for strategy in strategies), strict=True)
        clip, dino = (f"{np.mean(np.sum(a * b, axis=1)):.3f}" for a, b in pairs)
        rows = [(f"CLIP {clip}", "nearest answer"), (f"CLIP {clip}, DINOv2 {dino}", "model")]
        for (cosine, method), before, after in zip(rows, exact, fast, strict=True):
            change = f"{np.mean(after - before):+.2f} ± {np.std(after - before, ddof=1) / DRAWS**0.5:.2f}"
            print(f"| {name} | {cosine} | {method} | {before.mean():.2f} | {after.mean():.2f} | {change} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
