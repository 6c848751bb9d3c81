"""Answers whose meaning lies in a sign, and answers that are packed into a trial's cell."""

import json

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError

ROWS = pd.DataFrame(
    [(rater, item, system) for rater in range(20) for item in range(6) for system in "XY"],
    columns=["rater", "item", "system"],
)
POINTS = np.random.default_rng(0).integers(0, 5, len(ROWS))


def means(table, kind="ratings", **settings):
    results = recreport.evaluate(user_study={kind: table, **settings}, resamples=200).results
    return results.query("statistic == 'mean'").value.tolist()


def expected(*questions):
    return pytest.approx([one[ROWS.system == system].mean() for one in questions for system in "XY"])


@pytest.mark.parametrize(
    ("up", "down"),
    [
        (":+1:", ":-1:"),
        ("'+1", "'-1"),
        ("[1]", "[-1]"),
        ("1", "–1"),
        ("+ 1", "- 1"),
        (":+1:", ":-1::skin-tone-2:"),
    ],
)
def test_a_vote_keeps_its_sign(up, down):
    assert means(ROWS.assign(trust=np.where(POINTS > 2, up, down)), "votes") == expected(POINTS > 2)


def test_a_wrapped_zero_beside_a_down_vote_is_asked_about():
    with pytest.raises(UserError, match="a 0 could be a down-vote or no vote"):
        means(ROWS.assign(trust=np.array(["'+1", "'0", "'-1"])[POINTS % 3]), "votes")


@pytest.mark.parametrize(
    "labels",
    [
        "C B- B B+ A",
        "-- - 0 + ++",
        ":-2: :-1: :0: :+1: :+2:",
        "None Little Some Much All",
        "Never 1 2 3 More",
    ],
)
def test_each_label_is_its_own_point(labels, tmp_path):
    ROWS.assign(trust=np.array(labels.split())[POINTS]).to_csv(path := tmp_path / "a.csv", index=False)
    assert means(path, scale=labels.split()) == expected(POINTS + 1)


def test_a_grade_that_the_scale_lacks_is_refused():
    with pytest.raises(UserError, match=r"'B\+' is not"):
        means(ROWS.assign(trust=np.array(["C", "B", "B", "B+", "A"])[POINTS]), scale=["C", "B", "A"])


def test_an_untouched_slider_is_asked_about():
    with pytest.raises(UserError, match="'touched' marks answers that the rater may not have given"):
        means(ROWS.assign(trust=POINTS + 1, touched=POINTS > 0))


def saved(path, *screens):
    """jsPsych's file. Each of `screens` is a plugin, and its response given a point."""
    trials = [{"trial_type": "instructions", "rater": rater} for rater in range(20)]
    for at in np.random.default_rng(1).permutation(len(ROWS)):
        about = ROWS.iloc[[at]].to_dict("records")[0]
        for plugin, response in screens:
            trials.append(
                {"rt": 4000 + int(at), "response": response(int(POINTS[at])), "trial_type": plugin, **about}
            )
    trials = [one | {"trial_index": at} for at, one in enumerate(trials)]
    if path.suffix == ".json":
        path.write_text(json.dumps(trials))
    else:
        table = pd.DataFrame(trials, dtype=object)
        table.assign(response=table.response.map(json.dumps, na_action="ignore")).to_csv(path, index=False)
    return path


LIKERT = ("survey-likert", lambda point: {"trust": point, "clarity": 4 - point})


@pytest.mark.parametrize("name", ["trials.csv", "trials.json"])
def test_jspsychs_responses_are_questions_counted_from_zero(tmp_path, name):
    path = saved(tmp_path / name, ("html-keyboard-response", lambda _: None), LIKERT)
    with pytest.raises(UserError, match="numbers the choices from 0"):
        means(path)
    assert means(path, scale=[0, 4]) == expected(POINTS, 4 - POINTS)


@pytest.mark.parametrize("name", ["trials.csv", "trials.json"])
def test_a_button_beside_a_form_is_asked_about(tmp_path, name):
    path = saved(tmp_path / name, ("html-button-response", lambda _: 0), LIKERT)
    with pytest.raises(UserError, match="several kinds of trial"):
        means(path, scale=[0, 4])
    chosen = {"path": path, "where": {"trial_type": ["survey-likert"]}}
    assert means(chosen, scale=[0, 4]) == expected(POINTS, 4 - POINTS)


def test_each_question_may_have_a_screen(tmp_path):
    screens = [
        ("survey-likert", lambda point: {"trust": point}),
        ("survey-likert", lambda point: {"clarity": 4 - point}),
    ]
    assert means(saved(tmp_path / "a.csv", *screens), scale=[0, 4]) == expected(POINTS, 4 - POINTS)


def test_the_place_of_a_button_is_no_vote(tmp_path):
    with pytest.raises(UserError, match="0 may be yes or no"):
        means(saved(tmp_path / "a.csv", ("html-button-response", lambda point: point % 2)), "votes")


@pytest.mark.parametrize("answer", [int, lambda point: {str(one): one == point for one in range(1, 6)}])
def test_mechanical_turks_task_answers_are_questions(answer):
    cells = [json.dumps([{"trust": answer(point)}]) for point in (POINTS + 1).tolist()]
    assert means(ROWS.assign(**{"Answer.taskAnswers": cells})) == expected(POINTS + 1)


def test_a_models_response_is_not_unpacked():
    assert means(ROWS.assign(response='{"confidence": 4}', trust=POINTS + 1)) == expected(POINTS + 1)
