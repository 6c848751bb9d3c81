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
