import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score

import nbwlabel as nbw
from nbwlabel.baselines import ALARM_RULES, apply_rules, zero_shot

QUICK = nbw.Memories(global_steps=2, local_steps=5)
COLOURS = {"blue": (30, 30, 220), "green": (30, 180, 30), "red": (220, 30, 30)}
PROMPTS = [f"a plain {name} square" for name in COLOURS]


@pytest.fixture(scope="module")
def swatches():
    names = np.repeat(list(COLOURS), [20, 12, 8])
    colours = np.array([COLOURS[name] for name in names]) + np.random.default_rng(0).integers(
        -30, 30, (40, 3)
    )
    return nbw.Images(np.tile(colours[:, None, None], (1, 16, 16, 1)).astype(np.uint8)), names


@pytest.fixture(scope="module")
def study(swatches):
    return nbw.paper.ImageStudy(*swatches, prompts=PROMPTS, budgets=[16], strategy=QUICK, repeats=1)


def test_table_1_sets_rules_beside_the_mean_of_simulated_sessions():
    data, truth = nbw.datasets.alarms(200)
    table = nbw.paper.SeriesStudy(data, truth, positive="keep", strategy=QUICK, repeats=2).table_1(
        ALARM_RULES, [30]
    )
    by_rules = apply_rules(data, ALARM_RULES, ["keep", "suppress"]).result().labels.fillna("none")
    sessions = [nbw.simulate(data, truth, budget=30, strategy=QUICK, random_state=seed) for seed in range(2)]
    assert table.shape == (4, 4)
    assert table.loc["Accuracy", ("Rules", "Majority vote")] == pytest.approx(accuracy_score(truth, by_rules))
    assert table.loc["F1", ("Budget 30", "Majority vote")] == pytest.approx(
        np.mean([f1_score(truth, result.labels, pos_label="keep") for result in sessions])
    )


def test_sensitivity_varies_one_setting_at_a_time():
    data, truth = nbw.datasets.alarms(200)
    sweep = nbw.paper.sensitivity(
        data, truth, budget=30, seeds=[1, 2], global_steps=[], local_steps=[0], strategy=QUICK, repeats=2
    )
    strategy = nbw.Memories(seeds=2, global_steps=2, local_steps=5)
    results = [
        nbw.simulate(data, truth, budget=30, strategy=strategy, random_state=seed) for seed in range(2)
    ]
    accuracies = pd.Series([accuracy_score(truth, result.labels) for result in results])
    summary = sweep.summary().sort_index()["accuracy"]
    assert summary.loc["seeds", 2, "majority"].tolist() == pytest.approx(
        [accuracies.mean(), accuracies.std()]
    )
    assert [panel.get_xlabel() for panel in sweep.plot().axes] == ["Seeds", "Local steps"] * 2


def test_table_2_counts_the_classes(study):
    assert study.table_2()["Images"].to_dict() == {"blue": 20, "green": 12, "red": 8, "Total": 40}


@pytest.mark.weights
def test_zero_shot_names_colours(swatches):
    data, truth = swatches
    assert zero_shot(data, list(COLOURS), prompts=PROMPTS).score(truth)["accuracy"] > 0.9
    with pytest.raises(nbw.InputError, match="one for each class"):
        zero_shot(data, list(COLOURS), prompts=PROMPTS[:2])


@pytest.mark.weights
def test_tables_3_and_4_summarise_table_5_and_give_snuba_as_many_labels(study):
    assert (study.frame.groupby("distance")["answers"].nunique() == 1).all()
    for distance, table in ("Euclidean", study.table_3()), ("KL", study.table_4()):
        f1 = study.table_5()[distance, "Budget 16", "Snorkel"].xs("F1", level=1)
        assert table.columns.tolist() == ["Snuba", "Majority vote", "Snorkel"]
        assert table.loc[(16, "F1"), "Snorkel"] == f"{f1.mean():.3f} ({f1.std():.3f})"


@pytest.mark.weights
def test_table_6_equals_scikit_learn(study, swatches):
    data, truth = swatches
    labels = nbw.simulate(data, truth, budget=16, strategy=QUICK).labels
    overall = accuracy_score(truth, labels), f1_score(truth, labels, average="weighted")
    expected = [*f1_score(truth, labels, average=None), *overall]
    np.testing.assert_allclose(study.table_6()["Euclidean", "Budget 16", "Majority vote"], expected)


@pytest.mark.weights
def test_figure_3_has_the_papers_four_parts(study):
    panels = study.figure_3(methods=["majority"]).axes
    assert [panel.get_title("left")[:6] for panel in panels[::2]] == ["(a) Eu", "(b) KL", "(c) Eu", "(d) KL"]
    assert [panel.get_ylabel() for panel in panels[1::2]] == ["F1, mean over classes"] * 2 + [
        "Weighted F1"
    ] * 2
