import pytest

from nbwlabel import InputError
from nbwlabel.crossmodal import keywords, pattern

effusion = keywords("effusion", "yes", negated="no")


@pytest.mark.parametrize(
    "report",
    [
        "Small left EFFUSION.",
        "Bilateral effusions",
        "No pneumothorax. Effusion is present.",
        "No pneumothorax, but a small effusion.",
        "No pneumothorax, there is an effusion.",
        "No pneumothorax; large effusion.",
        "No pneumothorax\nLarge effusion",
        "- no pneumothorax\n- large effusion",
        "Effusion without pneumothorax.",
        "No significant interval change in the effusion.",
        "Effusion cannot be excluded.",
        "Cannot rule out effusion.",
        "The effusion has not resolved.",
        "Partial resolution of the effusion.",
        "No right effusion. Small left effusion.",
        "Large effusion, pneumothorax is not seen.",
        "There is an effusion and the pneumothorax has resolved.",
        "Pneumothorax is not seen and the effusion is larger.",
        "The heart is not enlarged and there is an effusion.",
        "The heart is not enlarged, small effusion.",
        "Nodular effusion, noted before.",
        "INDICATION: no fever FINDINGS: effusion",
        "History: cough. Large effusion.",
        "PNEUMOTHORAX: None EFFUSION: Large",
    ],
)
def test_affirmed(report):
    assert effusion(report) == "yes"


@pytest.mark.parametrize(
    "report",
    [
        "No evidence of effusion.",
        "No focal consolidation, pneumothorax, or large pleural effusion.",
        "No focal consolidation or\npleural effusion.",
        "No nodule over 1.5 cm or effusion.",
        "Lungs are clear without effusion.",
        "Negative for effusion.",
        "Effusion is not seen.",
        "Effusion or edema is not seen.",
        "I do not see an effusion.",
        "Effusion, edema and pneumothorax are absent.",
        "The effusion has completely resolved.",
        "Interval resolution of the effusion.",
        "Effusion: none.",
        "Effusion:\nNone",
        "Indication: effusion?\nFindings: no effusion",
    ],
)
def test_negated(report):
    assert effusion(report) == "no"


@pytest.mark.parametrize(
    "report",
    [
        "Clear lungs.",
        "Evaluate for effusion.",
        "Return if effusion develops.",
        "INDICATION: Known effusion. Fever. FINDINGS: Clear lungs.",
        "Effusional",
    ],
)
def test_not_stated(report):
    assert effusion(report) is None


def test_a_denial_abstains_unless_it_has_a_label():
    assert keywords("effusion", "yes")("No effusion.") is None


def test_a_phrase_may_itself_be_a_denial():
    assert keywords("no acute disease", "normal")("No effusion, no  acute disease.") == "normal"


def test_keywords_are_text_and_patterns_are_not():
    assert keywords("c.t (1)", 1)("cat 1") is None
    assert keywords("c.t (1)", 1)("C.T (1)") == 1
    enlarged = pattern(r"heart.{0,12}enlarged", 1, negated=0)
    assert [enlarged(f"The heart is {how} enlarged") for how in ("very", "not")] == [1, 0]


def test_a_huge_sentence_is_read_to_its_end():
    assert effusion("no effusion, " * 20_000 + "but one effusion") == "yes"


@pytest.mark.parametrize(
    ("make", "what"), [(keywords, []), (keywords, [" "]), (pattern, "("), (pattern, "a|")]
)
def test_bad_phrases_are_refused(make, what):
    with pytest.raises(InputError):
        make(what, "yes")
