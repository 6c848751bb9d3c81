"""What sways raters must hold for all systems alike, and a tool's own columns are no answers."""

import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.user_studies.inputs.judgments import read_judgments
from recreport.user_studies.settings import UserStudy

ROWS = pd.DataFrame(
    [(f"r{n}", system, "h1", 1 + n % 5) for n in range(20) for system in ("Old", "New")],
    columns=["rater", "system", "item", "trust"],
)
IS_NEW = ROWS.system == "New"


def answers(frame, scale=(1, 5), **source):
    settings = UserStudy.model_validate({"ratings": {"frame": frame, **source}, "scale": list(scale)})
    return read_judgments(settings.ratings, "rating", settings).answers["value"].to_pylist()


def test_own_recommendations_for_one_system_are_asked_about():
    frame = ROWS.assign(user=ROWS.rater.where(IS_NEW, "r99"))
    with pytest.raises(UserError, match="their own recommendations for New but not for Old"):
        answers(frame)
    assert len(answers(frame, where={"user": ["(filled)", "(blank)"]})) == 40
    assert len(answers(ROWS.assign(user=ROWS.rater.where(ROWS.index < 20, "r99")))) == 40


@pytest.mark.parametrize("name", ["trust.suggestion", "suggested_trust"])
def test_a_suggestion_is_no_answer_and_must_be_made_for_every_system(name):
    assert answers(ROWS.assign(**{name: 6 - ROWS.trust})) == list(ROWS.trust)
    frame = ROWS.assign(**{name: ROWS.trust.where(IS_NEW)})
    with pytest.raises(UserError, match="an answer was suggested for New but not for Old"):
        answers(frame)
    assert len(answers(frame, where={name: ["(filled)", "(blank)"]})) == 40


def test_a_question_about_a_suggestion_is_read():
    assert len(answers(ROWS.assign(good_suggestion=6 - ROWS.trust))) == 80


def test_a_slider_in_percent_is_read():
    assert answers(ROWS.assign(trust=(ROWS.trust * 20).astype(str) + "%"), (0, 100)) == list(ROWS.trust * 20)


def test_redcaps_counter_is_no_question():
    assert answers(ROWS.assign(redcap_repeat_instance=1 + IS_NEW * (ROWS.index % 3))) == list(ROWS.trust)


TWICE = pd.concat([ROWS, ROWS.assign(item="h2")], ignore_index=True)
IS_EARLY = TWICE.rater.isin(["r0", "r1", "r2", "r3", "r4"])


def test_suggestions_that_no_one_changed_are_asked_about():
    frame = TWICE.assign(suggested_trust=TWICE.trust)
    with pytest.raises(UserError, match="all 80 answers that have a suggestion"):
        answers(frame)
    assert len(answers(frame, where={"suggested_trust": ["(filled)", "(blank)"]})) == 80
    assert len(answers(TWICE.assign(suggested_trust=TWICE.trust.mask(TWICE.index == 0, 2)))) == 80


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("comprehension_check", "1", "0"),
        ("quiz", "pass", "fail"),
        ("use_my_data", "Yes", "No"),
        ("In your honest opinion, should we use your data?", "Yes", "No"),
        ("annotator_type", "human", "gpt-4o"),
    ],
)
def test_raters_who_may_not_count_are_asked_about(name, good, bad):
    frame = TWICE.assign(**{name: IS_EARLY.map({True: bad, False: good})})
    with pytest.raises(UserError, match="marks responses that may not count"):
        answers(frame)
    if good != "1":
        assert answers(frame, where={name: [good]}) == list(TWICE.trust[~IS_EARLY])


def test_a_grade_of_each_explanation_screens_no_one():
    assert len(answers(TWICE.assign(facts=TWICE.item.map({"h1": "pass", "h2": "fail"})))) == 80


def test_anchors_are_no_question_and_must_be_the_same_for_every_system():
    assert answers(ROWS.assign(anchors="1=low")) == list(ROWS.trust)
    with pytest.raises(UserError, match="rated under different 'anchors'"):
        answers(ROWS.assign(anchors=IS_NEW.map({True: "1=high", False: "1=low"})))
