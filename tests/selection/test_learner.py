import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest

import nbwlabel as nbw
from nbwlabel.selection.learner import Learner
from tests.similarity.fake_encoder import Thumbnail


def waves(count=240, length=64, seed=0):
    """Slow and fast waves, of random phase."""
    rng, truth = np.random.default_rng(seed), np.arange(count) % 2
    angles = np.linspace(0, 2 * np.pi, length) * (2 + 2 * truth[:, None]) + rng.uniform(0, 7, (count, 1))
    return np.sin(angles) + rng.normal(0, 0.4, angles.shape), truth


def first(truth, count=20):
    return dict(enumerate(truth[:count].tolist()))


def accuracy(data, truth, count=20):
    return np.mean(Learner(data, [0, 1]).probabilities(first(truth, count)).argmax(axis=1) == truth)


def test_learns_shape_although_level_varies_more():
    values, truth = waves()
    assert accuracy(nbw.TimeSeries(values + np.random.default_rng(1).normal(0, 9, (240, 1))), truth) > 0.97


def test_learns_level_although_shape_varies_too():
    values, truth = waves()[0], np.arange(240) // 2 % 2
    assert accuracy(nbw.TimeSeries(values + 95 + truth[:, None]), truth) > 0.97


def test_learns_from_one_small_channel_among_large_noisy_ones():
    values, truth = waves()
    channels = np.dstack([np.random.default_rng(1).normal(0, 1000, (240, 64, 5)), values])
    assert accuracy(nbw.TimeSeries(channels), truth) > 0.95


def test_learns_from_length_alone():
    rng, truth = np.random.default_rng(0), np.arange(200) % 2
    data = nbw.TimeSeries([rng.normal(size=rng.integers(40, 50) + 20 * kind) for kind in truth])
    assert accuracy(data, truth) > 0.95


def test_learns_from_texts():
    rng, truth = np.random.default_rng(0), np.arange(120) % 2
    filler = [" ".join(rng.choice(["left", "right", "view", "stable", "lobe", "heart"], 4)) for _ in truth]
    findings = ["No effusion. Opacity is seen.", "Effusion is seen. No opacity."]
    assert (
        accuracy(nbw.Texts([f"{a}. {findings[b]}" for a, b in zip(filler, truth, strict=True)]), truth) > 0.97
    )


def test_features_take_the_place_of_the_samples_whatever_their_units():
    rng, truth = np.random.default_rng(0), np.arange(200) % 2
    features = np.column_stack([rng.normal(0, 1e6, (200, 2)), 1e-6 * (truth + rng.normal(0, 0.1, 200))])
    images = nbw.Images(rng.integers(0, 256, (200, 4, 4, 3), dtype=np.uint8), features=features)
    assert accuracy(images, truth) > 0.97


def test_new_samples_are_labelled_as_well_as_the_pool_and_strange_ones_are_doubted():
    (values, truth), (new, new_truth) = waves(), waves(seed=1)
    learner, labels = Learner(nbw.TimeSeries(values), [0, 1]), first(truth)
    usual = learner.probabilities(labels, nbw.TimeSeries(new))
    assert np.mean(usual.argmax(axis=1) == new_truth) > 0.97
    assert usual.max(axis=1).mean() > 0.9
    for strange in (new + 20, new * 30, np.zeros((3, 64)), np.random.default_rng(0).normal(size=(20, 64))):
        assert learner.probabilities(labels, nbw.TimeSeries(strange)).max(axis=1).mean() < 0.7


def test_confidence_is_calibrated_where_classes_overlap():
    rng, truth = np.random.default_rng(0), np.arange(1500) % 3
    points = 1.5 * np.eye(6)[truth] + rng.normal(size=(1500, 6))
    result = nbw.simulate(nbw.TimeSeries(points, features=points), truth, budget=80)
    confidence, right = result.confidence.drop(result.asked), (result.labels == truth).drop(result.asked)
    assert abs(confidence.mean() - right.mean()) < 0.12
    assert confidence[right].mean() > confidence[~right].mean() + 0.08


def test_is_not_sure_while_only_one_class_has_answers():
    values, _ = waves()
    learner, labels = Learner(nbw.TimeSeries(values), [0, 1]), {0: 0, 2: 0}
    assert learner.confidence(labels, learner.probabilities(labels)).max() == pytest.approx(0.75)
    strange = nbw.TimeSeries(values[:5] + 20)
    assert learner.confidence(labels, learner.probabilities(labels, strange), strange).max() < 0.55


def test_a_wild_value_in_one_series_does_no_harm():
    values, truth = waves()
    values[100, 5] = 1e12
    assert accuracy(nbw.TimeSeries(values), truth) > 0.97


def test_slips_are_listed_and_do_not_spread():
    values, truth = waves()
    learner, labels = Learner(nbw.TimeSeries(values), [0, 1]), first(truth, 40)
    assert learner.suspects(labels) == []
    labels |= {4: 1, 7: 0}
    assert sorted(learner.suspects(labels)) == [(4, 0), (7, 1)]
    assert np.mean(learner.probabilities(labels).argmax(axis=1) == truth) > 0.98


def test_the_only_answer_of_a_class_is_no_suspect_if_it_stands_apart():
    values, truth = waves()
    values[0] = 0
    assert Learner(nbw.TimeSeries(values), [0, 1, 2]).suspects(first(truth, 40) | {0: 2}) == []


def test_sessions_on_the_same_data_share_its_views():
    data = nbw.TimeSeries(waves(20)[0])
    assert Learner(data, [0, 1]).coordinates() is Learner(data, ["a", "b", "c"]).coordinates()


def test_refuses_new_data_of_another_form():
    values, _ = waves(20)
    with pytest.raises(nbw.InputError, match="1 channels, and the new ones have 2"):
        Learner(nbw.TimeSeries(values), [0, 1]).coordinates(nbw.TimeSeries(np.dstack([values, values])))
    with pytest.raises(nbw.InputError, match="125 Hz, and the new ones at 250"):
        Learner(nbw.TimeSeries(values, rate=125), [0, 1]).coordinates(nbw.TimeSeries(values, rate=250))
    with pytest.raises(nbw.InputError, match="64 features, and the new data has none"):
        Learner(nbw.TimeSeries(values, features=values), [0, 1]).coordinates(nbw.TimeSeries(values))


@dataclass(frozen=True)
class ColourReader(Thumbnail):
    """Stands in for CLIP, and knows the words "red" and "blue"."""

    def prompt_vectors(self, prompts):
        return np.float32([np.tile([90 * ("red" in p), 0, 90 * ("blue" in p)], 4) for p in prompts])


@pytest.mark.parametrize(
    ("classes", "prompts", "believed"),
    [
        (["red", "blue"], None, True),
        (["blue", "red"], None, False),
        ([0, 1], None, False),
        ([0, "blue"], {0: "something red"}, True),
        ([0, 1], ["something red", "something blue"], True),
    ],
)
def test_class_names_help_with_images_and_the_answers_overrule_them(
    tmp_path, monkeypatch, classes, prompts, believed
):
    monkeypatch.setattr(nbw.Adaptive, "encoders", lambda self: (ColourReader(tmp_path),))
    pixels, truth = np.random.default_rng(0).integers(0, 200, (100, 2, 2, 3), np.uint8), np.arange(100) % 2
    pixels[0::2, ..., 0] = pixels[1::2, ..., 2] = 255
    learner = Learner(nbw.Images(pixels), classes, nbw.Adaptive(prompts=prompts))
    assert (learner.model(first(truth)).belief > 0.5) == believed
    assert np.mean(learner.probabilities(first(truth)).argmax(axis=1) == truth) > 0.95


def test_series_and_texts_need_no_torch():
    code = (
        "import sys, nbwlabel as nbw;"
        "nbw.simulate(nbw.TimeSeries([[1, 2], [3, 5]]), [0, 1]);"
        "nbw.simulate(nbw.Texts(['a', 'b']), [0, 1]);"
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
