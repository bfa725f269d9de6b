import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score

import nbwlabel as nbw
from nbwlabel.crossmodal import ReportLabeler, development_session, keywords
from nbwlabel.crossmodal.labeler import Choice
from nbwlabel.study.simulation import answer_pending

CLASSES = ["normal", "seizure"]


def naive(report):
    return "seizure" if "seizure" in report else None


def test_the_table_and_the_mistakes_agree_on_what_a_rule_gets_wrong(reports, rules, truth):
    labeler = ReportLabeler(reports, CLASSES, [*rules, naive], dev=truth[:60])
    expected = [
        id
        for id, text in zip(truth.index[:60], reports, strict=False)
        if naive(text) and truth[id] == "normal"
    ]
    mistakes, table = labeler.mistakes("naive"), labeler.summary()
    assert list(mistakes.index) == expected
    assert mistakes["report"].iloc[0] == reports[reports.position(expected[0])]
    assert table.loc["naive", "wrong"] == len(expected)
    assert table.loc["naive", "accuracy"] < 0.7 < 0.9 < table.loc["seizure", "accuracy"]
    assert labeler.mistakes()["label"].isna().any()


def test_a_rule_that_raises_names_itself_and_the_report(reports):
    def fragile(report):
        return report.split("HISTORY")[1]

    with pytest.raises(nbw.InputError, match=r"eeg-0.*fragile"):
        ReportLabeler(reports, CLASSES, [fragile])


def test_scores_are_scikit_learns(labeler, truth):
    result, ill = labeler.result("GM"), truth[:60] == "seizure"
    assert labeler.score("GM") == pytest.approx(
        {
            "f1": f1_score(ill, result.labels[:60] == "seizure"),
            "roc_auc": roc_auc_score(ill, result.probabilities["seizure"][:60].fillna(0.5)),
            "coverage": result.labels[:60].notna().mean(),
        }
    )


@pytest.mark.parametrize(
    ("coverage", "area", "method"), [(0.9, 0.9, "GM"), (0.89, 1, "DM-GM"), (1, 0.89, "DM-GM")]
)
def test_the_optimiser_wants_the_lstm_only_under_ninety_percent(coverage, area, method):
    assert Choice("GM", coverage, area).method == method
    assert repr(Choice("GM", coverage, area)).startswith(f"{method}: ")


def test_good_rules_do_without_the_lstm(reports, rules, truth):
    labeler = ReportLabeler(reports, CLASSES, [*rules, keywords("discussed", "seizure")], dev=truth)
    assert labeler.result().method == "GM"


def test_the_lstm_labels_reports_that_the_rules_miss(reports, rules, truth):
    labeler = ReportLabeler(reports, CLASSES, rules[:1], dev=truth)
    result, missed = labeler.result(), labeler.result("MV").labels.isna()
    assert result.method == "DM-MV"
    assert missed.sum() > 15
    assert (result.labels == truth)[missed].mean() > 0.8


def test_development_labels_train_nothing(labeler, reports, rules):
    without = ReportLabeler(reports, CLASSES, rules)
    assert without.result("DM-GM").probabilities.equals(labeler.result("DM-GM").probabilities)
    with pytest.raises(nbw.InputError, match="development set"):
        without.result()


def test_the_development_session_is_random_and_keeps_its_answers_to_itself(reports, rules, truth):
    session = development_session(reports, CLASSES, 30)
    drawn = session.pending()
    answer_pending(session, truth)
    volunteered = truth.index.difference(drawn)[0]
    session.answer(volunteered, "normal")
    assert (
        ReportLabeler(reports, CLASSES, rules, dev=session).dev.dropna().to_dict() == truth[drawn].to_dict()
    )
    other_words = nbw.Texts([f"report {number}" for number in range(160)], ids=reports.ids)
    assert development_session(other_words, CLASSES, 30, path=":memory:").pending() == drawn

    adaptive = nbw.LabelSession(reports, CLASSES, budget=10)
    assert adaptive.answers.empty
    with pytest.raises(nbw.InputError, match="biased"):
        ReportLabeler(reports, CLASSES, rules, dev=adaptive)
    with pytest.raises(nbw.InputError, match="every development report"):
        ReportLabeler(reports, CLASSES, [*rules, session.result()], dev=session)


def test_adaptive_votes_beside_the_rules(labeler, reports, rules, truth):
    spread = nbw.simulate(reports, truth, budget=30)
    joined = ReportLabeler(reports, CLASSES, [*rules, spread], dev=truth[:60])
    assert joined.summary().loc["model", "coverage"] == 1
    silent = labeler.result("MV").probabilities["normal"].isna()
    assert silent.any()
    assert joined.result("MV").labels[silent].tolist() == spread.labels[silent].tolist()
    assert set(joined.result("DM-MV").asked) == set(spread.asked)


def test_what_cannot_work_is_refused(reports, rules, truth):
    with pytest.raises(nbw.InputError, match="two classes"):
        ReportLabeler(reports, CLASSES, [naive]).result("DM-MV")
    with pytest.raises(nbw.InputError, match="With 2 rules"):
        ReportLabeler(reports, CLASSES, rules[:2]).result("GM")
    with pytest.raises(nbw.InputError, match="Label more"):
        ReportLabeler(reports, CLASSES, rules, dev=truth[truth == "normal"]).result()
    with pytest.raises(nbw.InputError, match="not among the classes"):
        ReportLabeler(reports, CLASSES, rules, dev=truth, positive="fit").score("MV")
    with pytest.raises(nbw.InputError, match="none of the rules"):
        ReportLabeler(reports, CLASSES, rules, dev=truth).mistakes("typo")
    with pytest.raises(nbw.InputError, match="must be Texts"):
        ReportLabeler(nbw.TimeSeries(np.eye(3)), CLASSES, rules)
