import random
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from sklearn.linear_model import LogisticRegression

import nbwlabel as nbw
from nbwlabel import crossmodal
from nbwlabel.crossmodal.heads import LinearHead, solve
from nbwlabel.crossmodal.networks import ReportNetwork
from nbwlabel.crossmodal.resnet import ResNet


def labels_for(data, chances, classes=(0, 1)):
    chances = np.asarray(chances, float)
    return nbw.Result(data, classes, np.stack([1 - chances, chances], axis=1), method="given")


def reloaded(model, **options):
    model.save("model.safetensors")
    return crossmodal.load("model.safetensors", **options)


@pytest.fixture(scope="module")
def model(signals, labeler):
    return crossmodal.train(signals.take(range(120)), labeler.result("MV"))


def test_reports_teach_a_model_of_the_signals_that_share_their_ids(model, signals, truth):
    assert model.predict(signals.take(range(120, 160))).score(truth)["accuracy"] >= 0.9


def test_a_saved_model_predicts_the_same_and_holds_no_id(model, signals):
    assert reloaded(model).predict(signals).probabilities.equals(model.predict(signals).probabilities)
    assert b"eeg-" not in Path("model.safetensors").read_bytes()


def test_the_loss_fits_probabilities_not_their_winners():
    data = nbw.TimeSeries(np.repeat([[0.0] * 8, [1.0] * 8], 20, axis=0))
    model = crossmodal.train(data, labels_for(data, np.repeat([0.35, 0.8], 20)))
    assert model.predict(data).probabilities[1].iloc[[0, -1]].tolist() == pytest.approx([0.35, 0.8], abs=0.04)


def test_a_series_with_gaps_gets_the_same_answer_whatever_shares_its_batch(model, signals):
    gappy = signals[0][:21].copy()
    gappy[5:9] = np.nan
    alone, together = (nbw.TimeSeries(series, rate=100) for series in ([gappy], [gappy, np.ones((90, 1))]))
    expected = model.predict(alone).probabilities.iloc[0].tolist()
    assert model.predict(together).probabilities.iloc[0].tolist() == pytest.approx(expected, abs=1e-5)


def test_padding_does_not_change_what_the_lstm_reads():
    network = ReportNetwork(9, 2)
    torch.testing.assert_close(network(torch.tensor([[3, 4, 5, 0, 0]])), network(torch.tensor([[3, 4, 5]])))


def test_training_repeats_and_leaves_the_global_generators_alone(signals, labeler):
    labels = labeler.result("MV")
    before = random.getstate(), torch.get_rng_state().tolist()
    with torch.no_grad():
        models = [
            reloaded(crossmodal.train(signals, labels, epochs=1, random_state=seed)) for seed in (3, 3, 4)
        ]
    first, again, other = (model.predict(signals).probabilities for model in models)
    assert first.equals(again)
    assert not first.equals(other)
    assert (random.getstate(), torch.get_rng_state().tolist()) == before


def test_labels_from_a_session_train_a_model_too(signals, truth):
    labels = nbw.simulate(signals, truth, budget=30)
    assert crossmodal.train(signals, labels).predict(signals).score(truth)["accuracy"] > 0.85


def test_the_linear_head_is_scikit_learns_logistic_regression():
    rng = np.random.default_rng(0)
    vectors, chances = rng.normal(size=(50, 4)), rng.random(50)
    head, inputs = LinearHead(4, 2), torch.tensor(vectors).float()
    solve(head, inputs, np.stack([1 - chances, chances], axis=1), np.zeros(50))  # one group: a penalty of 1
    reference = LogisticRegression(C=1 / 50, tol=1e-8)
    reference.fit(np.tile(vectors, (2, 1)), np.repeat([0, 1], 50), sample_weight=np.r_[1 - chances, chances])
    np.testing.assert_allclose(head(inputs).softmax(1).detach(), reference.predict_proba(vectors), atol=1e-3)


def test_scans_and_reports_that_do_not_pair_are_refused(signals, labeler):
    with pytest.raises(nbw.InputError, match=r"3 of 3 scans have no report.*'eeg-0'"):
        crossmodal.train(nbw.TimeSeries(np.eye(3)), labeler.result("MV"))
    with pytest.raises(nbw.InputError, match="has 4 rows, but the data has 3"):
        crossmodal.train(nbw.TimeSeries(np.eye(3)), labels_for(nbw.Texts(list("abcd")), [0, 1, 0, 1]))


def test_a_part_of_the_scans_pairs_with_labels_for_all():
    scans = nbw.TimeSeries(np.eye(4))
    assert crossmodal.train(scans.take([0, 1]), labels_for(scans, [0, 1, 0, 1]), epochs=1).classes == [0, 1]


def test_a_scan_whose_report_is_blank_is_left_out():
    with pytest.warns(UserWarning, match="Skipped 1"):
        reports = nbw.Texts(["a", "", "b"])
    scans = nbw.TimeSeries(np.eye(3))
    with_it, without = (
        crossmodal.train(s, labels_for(reports, [0, 1]), epochs=1) for s in (scans, scans.take([0, 2]))
    )
    assert with_it.predict(scans).probabilities.equals(without.predict(scans).probabilities)


def test_misuse_is_refused(model, signals, reports, labeler, truth):
    Path("other.safetensors").write_bytes(b"not a model")
    for message, attempt in {
        "rate=100": lambda: model.predict(nbw.TimeSeries(np.eye(3), rate=50)),
        "channels=": lambda: model.predict(nbw.TimeSeries(np.ones((2, 9, 2)), rate=100)),
        "reads TimeSeries": lambda: model.predict(nbw.datasets.digits(2)[0]),
        "Only a model of Volumes": lambda: model.attention(signals),
        "scans must be": lambda: crossmodal.train(reports, labeler.result("MV")),
        "must be a Result": lambda: crossmodal.train(signals, truth),
        "epochs": lambda: crossmodal.train(signals, labeler.result("MV"), epochs=0),
        "two classes": lambda: crossmodal.train(signals, labels_for(signals, [1] * 160)),
        "EndModel.save": lambda: crossmodal.load("other.safetensors"),
    }.items():
        with pytest.raises(nbw.InputError, match=message):
            attempt()


@pytest.fixture(scope="module")
def pictures():
    """Stripes that lie or stand."""
    stripes = np.random.default_rng(0).integers(256, size=(16, 1, 16), dtype=np.uint8).repeat(16, axis=1)
    return nbw.Images([picture.T if number % 2 else picture for number, picture in enumerate(stripes)])


@pytest.mark.weights
def test_the_backbone_gives_timms_features():
    import timm

    pixels = torch.randint(256, (2, 32, 32, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    reference = timm.create_model("resnet18", checkpoint_path=ResNet().files()[0]).eval()
    mean, std = (torch.tensor(reference.pretrained_cfg[name]) for name in ("mean", "std"))
    features = reference.forward_features(((pixels / 255 - mean) / std).permute(0, 3, 1, 2)).mean(dim=(2, 3))
    torch.testing.assert_close(ResNet().backbone()(pixels), features / features.norm(dim=1, keepdim=True))


@pytest.mark.weights
def test_a_frozen_image_model_learns_and_needs_the_same_resnet_again(pictures):
    model = crossmodal.train(pictures.take(np.arange(16) >= 4), labels_for(pictures, [0.1, 0.9] * 8))
    assert reloaded(model).predict(pictures).labels.tolist() == [0, 1] * 8
    Path("other").mkdir()
    save_file({"a": torch.ones(1)}, "other/model.safetensors")
    with pytest.raises(nbw.InputError, match="other ResNet weights"):
        reloaded(model, weights="other").predict(pictures)


@pytest.mark.weights
@pytest.mark.parametrize("kind", ["images", "volumes"])
def test_fine_tuning_moves_the_whole_resnet_and_saves_it(kind, pictures):
    small = np.random.default_rng(0).normal(30, 20, (2, 29, 16, 16))
    scans = pictures.take([0, 1]) if kind == "images" else nbw.Volumes(small)
    model = crossmodal.train(scans, labels_for(scans, [0, 1]), frozen=False, epochs=1)
    loaded = reloaded(model, weights="nowhere")
    np.testing.assert_allclose(
        loaded.predict(scans).probabilities, model.predict(scans).probabilities, atol=1e-6
    )
    tuned, pretrained = load_file("model.safetensors"), load_file(ResNet().files()[0])
    assert 0 < (tuned["0.resnet.conv1.weight"] - pretrained["conv1.weight"]).abs().max() < 1e-3
    assert tuned["0.resnet.bn1.running_mean"].equal(pretrained["bn1.running_mean"])


@pytest.mark.weights
def test_attention_peaks_on_the_planted_slice():
    # Scans share their healthy slices, and the cache encodes each only once.
    rng = np.random.default_rng(0)
    healthy, counts = rng.normal(30, 4, (60, 32, 32)), rng.integers(29, 46, 48)
    volumes, planted = [healthy[rng.permutation(60)[:count]] for count in counts], {}
    for number in range(0, 48, 2):
        planted[number], (row, column) = counts[number] // 2 + rng.integers(-12, 13), rng.integers(4, 18, 2)
        volumes[number][planted[number], row : row + 10, column : column + 10] += 45
    scans = nbw.Volumes(volumes)
    model = reloaded(crossmodal.train(scans.take(np.arange(48) >= 12), labels_for(scans, [0.9, 0.1] * 24)))
    attention = model.attention(scans)
    assert attention.idxmax(axis=1)[list(planted)].to_dict() == planted
    assert attention.count(axis=1).tolist() == np.minimum(counts, 32).tolist()
    assert model.predict(scans).labels.tolist() == [1, 0] * 24
