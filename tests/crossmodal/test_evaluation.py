import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import nbwlabel as nbw
from nbwlabel.crossmodal import ReportLabeler, delong, evaluate
from nbwlabel.crossmodal.pairing import lots


@pytest.fixture(scope="module")
def evaluation(labeler, signals, truth):
    return evaluate(labeler, signals, truth, methods=["GM", "MV"], seeds=3, medium=0.2, epochs=3)


def test_without_scans_the_table_has_the_four_text_rows(labeler):
    table = evaluate(labeler, seeds=1).table
    assert list(table.index) == ["DM-GM", "DM-MV", "GM", "MV"]
    assert list(table) == ["f1", "f1_sd", "roc_auc", "roc_auc_sd", "coverage"]
    assert table.loc["DM-GM", "coverage"] == 1 > table.loc["GM", "coverage"]


def test_with_scans_it_adds_full_supervision_and_the_end_models(evaluation, truth):
    table, ill = evaluation.table, truth[evaluation.split.test.ids] == "seizure"
    areas = [roc_auc_score(ill, result.probabilities["seizure"]) for result in evaluation.predictions["MV"]]
    assert list(table.index) == ["FS", "FS-medium", "GM", "MV"]
    assert table["trained_on"].iloc[:2].tolist() == pytest.approx([120, 24], abs=4)
    spread = table.loc["MV", ["test_roc_auc", "test_sd", "test_median"]].tolist()
    assert spread == pytest.approx([np.mean(areas), np.std(areas, ddof=1), np.median(areas)])


def test_no_patient_is_on_both_sides(evaluation):
    assert set(evaluation.split.training.groups).isdisjoint(evaluation.split.test.groups)


def test_significance_compares_the_median_seeds(evaluation, truth):
    ill = truth[evaluation.split.test.ids] == "seizure"
    weak, full = (
        sorted(
            (r.probabilities["seizure"] for r in evaluation.predictions[name]),
            key=lambda s: roc_auc_score(ill, s),
        )[1]
        for name in ("GM", "FS-medium")
    )
    test = delong(ill, weak, full)
    row = evaluation.significance("GM").loc["FS-medium", ["weak_auc", "full_auc", "p"]]
    assert row.tolist() == pytest.approx([test.auc_a, test.auc_b, test.p])


def test_time_saved_counts_the_development_set_on_both_sides(evaluation):
    row = evaluation.time_saved(minutes_per_label=6, hours_on_rules=2, method="GM").loc["FS"]
    assert row["full_hours"] == pytest.approx((row["hand_labels"] + 60) / 10)
    assert row["percent_of_full"] == pytest.approx(100 * (6 + 2) / row["full_hours"])


def test_the_plot_has_a_curve_for_each_model(evaluation):
    names = [text.get_text() for text in evaluation.plot().axes[0].get_legend().get_texts()]
    assert names == [f"{name} ({area:.3f})" for name, area in evaluation.table["test_median"].items()]


def test_a_given_test_set_takes_its_patients_out_of_training_by_the_reports_groups(
    reports, rules, signals, truth
):
    grouped = nbw.Texts(list(reports), ids=reports.ids, groups=signals.groups)
    labeler = ReportLabeler(grouped, ["normal", "seizure"], rules, dev=truth)
    test = signals.ids[:80:4]
    scans = nbw.TimeSeries(list(signals), ids=signals.ids)
    evaluation = evaluate(labeler, scans, truth[test], test=test, methods="MV", seeds=1, epochs=1)
    assert list(evaluation.split.training.ids) == list(signals.ids[80:])
    with pytest.raises(nbw.InputError, match="no model was fully supervised"):
        evaluation.significance("MV")


def test_what_cannot_be_scored_is_refused(labeler, signals, truth):
    for message, attempt in {
        "both scans and truth": lambda: evaluate(labeler, signals),
        "2 positives": lambda: evaluate(labeler, signals, truth[:3]),
        "no label for any": lambda: evaluate(labeler, signals, {}),
        "no label for 1": lambda: evaluate(labeler, signals, truth[:9], test=truth.index[:10]),
        "share between": lambda: evaluate(labeler, signals, truth, test=25),
        "needs evaluate": lambda: evaluate(labeler, methods=["MV"]).plot(),
    }.items():
        with pytest.raises(nbw.InputError, match=message):
            attempt()


@given(seed=st.integers(0, 1000))
def test_lots_keep_groups_whole_and_spread_a_rare_class(seed):
    groups = np.random.default_rng(seed).permutation(np.arange(200) // 5)
    codes = np.zeros(200, int)
    codes[[np.flatnonzero(groups == group)[0] for group in range(8)]] = 1
    held = lots(groups, codes, seed) <= 0.25
    assert set(groups[held]).isdisjoint(groups[~held])
    assert (held.sum(), codes[held].sum()) == (50, 2)
