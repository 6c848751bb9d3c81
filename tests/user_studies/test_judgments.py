import json
import re

import pytest
import yaml

from recreport.errors import UserError
from recreport.user_studies.inputs.judgments import read_judgments
from recreport.user_studies.settings import UserStudy

FIELDS = {"rating": "ratings", "vote": "votes", "preference": "preferences"}
CLEAN = [("trust", "1", "X", 4), ("trust", "1", "Y", 2), ("trust", "2", "X", 5)]


@pytest.fixture
def read(tmp_path):
    def read(text, kind="rating", **settings):
        (tmp_path / "answers.csv").write_text(text, encoding="utf-8")
        study = UserStudy.model_validate({FIELDS[kind]: tmp_path / "answers.csv", **settings})
        return read_judgments(getattr(study, FIELDS[kind]), kind, study)

    return read


def answers(found):
    return sorted((a["question"], a["rater"], a["system"], a["value"]) for a in found.answers.to_pylist())


@pytest.mark.parametrize(
    "text",
    [
        "rater,system,item,question,rating\n1,X,a,trust,4\n1,Y,a,trust,2\n2,X,a,trust,5\n2,Y,a,trust,\n",
        "rater,system,item,trust,comment\n1,X,a,4,fine\n1,Y,a,2,\n2,X,a,5,good\n2,Y,a,n/a,\n",
        "system,item,trust_1,trust_2,trust_mean\nX,a,4,5,4.5\nY,a,2,,2\n",
        "system,item,trust rater 1,trust rater 2\nX,a,4,5\nY,a,2,\n",
        "Our study\n\nWorkerId;Condition;Movie ID;trust\n"
        "1;X;a;4,0\n;;;\n1;Y;a;Disagree\n2;X;a;5 - Very\n2;Y;a;\n",
    ],
)
def test_every_layout_gives_the_same_answers(read, text):
    found = read(text)
    assert answers(found) == CLEAN
    assert found.audit["blank_answers"] == 1


def test_redcaps_labels_have_their_numbers(read):
    found = read('rater,system,trust\n1,X,"1, Poor"\n1,Y,"4, Very good"\n')
    assert found.answers["value"].to_pylist() == [1, 4]


def test_a_scale_of_labels(read):
    found = read("rater,system,use\n1,X,Never\n1,Y,often\n", scale=["never", "sometimes", "often"])
    assert found.answers["value"].to_pylist() == [1, 3]


def test_named_questions_leave_other_numbers_unread(read):
    found = read("rater,system,Trust,seconds\n1,X,4,31\n", questions=["trust"])
    assert (len(found.answers), found.unread) == (1, ["seconds"])


def test_numbered_columns_beside_a_rater_are_questions(read):
    assert [a[0] for a in answers(read("rater,system,q1,q2\n1,X,4,2\n"))] == ["q1", "q2"]


def test_users_without_a_rater_column_judge_their_own(read):
    found = read("user,item,system,trust\nu,a,X,4\n")
    assert (answers(found), found.audit["own_recommendations"]) == ([("trust", "u", "X", 4)], 1)


def test_votes_in_any_spelling(read):
    found = read("rater,system,vote\n1,X,UP\n2,X,👎\n3,X,yes\n4,X,-1\n5,X,Down-vote\n", "vote")
    assert found.answers["value"].to_pylist() == [1, 0, 1, 0, 0]


@pytest.mark.parametrize(("up", "values"), [("+", [1, 0, 0]), ("up", [1])])
def test_a_dash_is_a_down_vote_only_beside_a_plus(read, up, values):
    found = read(f"rater,system,vote\n1,X,{up}\n2,X,-\n3,X,−\n4,X,\n", "vote")
    assert found.answers["value"].to_pylist() == values


@pytest.mark.parametrize(
    "rows", ["1,X,Y,x\n2,Y,X,X\n3,X,Y,tie", "1,X,Y,A\n2,Y,X,b\n3,X,Y,same", "1,A,B,A\n2,A,B,B\n3,B,A,tie"]
)
def test_preferences_by_name_or_position(read, rows):
    found = read(f"rater,system_a,system_b,choice\n{rows}\n", "preference")
    assert found.answers["value"].to_pylist() == [1, 0, 0.5]


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        ("rater,system,trust\n1,X,4\n2,X,7\n", "rating", "line 3, column 'trust': '7' is not a whole number"),
        ("rater,system,trust\n1,X,3.3\n", "rating", "line 2.*'3.3' is not.*multiply the answers"),
        ("rater,system,trust\n1,X,4\n1,X,2\n", "rating", "line 3.*already answered"),
        ("rater,system,trust\n1,X,4\n,X,2\n", "rating", "line 3, column 'rater'.*blank"),
        ("rater,system,note\n1,X,fine\n", "rating", "has no ratings"),
        ("user,item,system,trust_1,trust_2\nu,a,X,4,2\n", "rating", "two raters or two questions"),
        ("rater,system,rating,trust\n1,X,4,2\n", "rating", "only question"),
        ("rater,system,vote\n1,X,1\n2,X,-1\n3,X,0\n", "vote", "line 4.*down-vote or no vote"),
        ("rater,system,vote\n1,X,1\n2,X,−1\n3,X,0\n", "vote", "line 4.*down-vote or no vote"),
        ("rater,first,second,choice\n1,X,Y,X\n2,X,Y,Z\n", "preference", "line 3.*'z' is not 'X', 'Y' or tie"),
        ("rater,first,second,choice\n1,X,X,X\n", "preference", "line 2.*with itself"),
    ],
)
def test_bad_files_are_refused_with_the_line(read, text, kind, message):
    with pytest.raises(UserError, match=message):
        read(text, kind)


@pytest.mark.parametrize(
    "text",
    [
        "Timestamp,Email Address,system,trust\n2026-01-01,1,X,4\n2026-01-01,1,Y,2\n2026-01-02,2,X,5\n",
        "ResponseId,condition,trust\nResponse ID,condition,I trust it\n1,X,4\n1,Y,2\n2,X,5\n",
        "rater,list,rank,rt,response_time_ms,system,trust\n1,1,2,830,95,X,4\n1,1,1,912,70,Y,2\n2,2,1,77,81,X,5\n",
        "rater,trial,gender,attention_check,survey_id,system,trust\n1,1,2,3,1,X,4\n1,2,2,3,1,Y,2\n2,1,1,3,1,X,5\n",
    ],
)
def test_what_a_survey_keeps_beside_the_answers(read, text):
    assert answers(read(text)) == CLEAN


@pytest.mark.parametrize("headings", ["trust [X],trust [Y]", "trust_x,trust_y", "X - trust,Y - trust"])
def test_headings_that_name_the_systems(read, headings):
    text = f"rater,{headings},extra\n1,4,2,1\n2,5,,1\n"
    assert answers(read(text, systems=["X", "Y"])) == CLEAN
    with pytest.raises(UserError, match="heading names 'Z'"):
        read(text, systems=["X", "Z"])


@pytest.mark.parametrize(("a", "b"), ["AB", "12"])
def test_an_answer_that_is_both_a_name_and_a_side(read, a, b):
    text = f"rater,first,second,choice\n1,{b},{a},{b}\n2,{a},{b},{b}\n"
    with pytest.raises(UserError, match="`choices: names` or `choices: sides`"):
        read(text, "preference")
    assert read(text, "preference", choices="names").answers["value"].to_pylist() == [1, 0]
    assert read(text, "preference", choices="sides").answers["value"].to_pylist() == [0, 0]


@pytest.mark.parametrize(("stem", "question"), [("", "rating"), ("trust_", "trust")])
def test_headings_that_name_a_system_and_an_item(read, stem, question):
    text = f"rater,X_{stem}h0,X_{stem}h1,Y_{stem}h0,Y_{stem}h1\n1,1,2,3,4\n"
    with pytest.raises(UserError, match=r"`systems: \[X, Y\]`"):
        read(text)
    with pytest.raises(UserError, match="two items or two questions"):
        read(text, systems=["X", "Y"])
    found = read(text, systems=["X", "Y"], numbered_columns="items").answers.to_pydict()
    assert (found["system"], found["item"]) == (["X", "X", "Y", "Y"], ["h0", "h1"] * 2)
    assert (found["value"], set(found["question"])) == ([1, 2, 3, 4], {question})


def test_a_matrix_of_numbered_questions_names_no_system(read):
    assert len(read("rater,Q1_1,Q1_2,Q2_1,Q2_2\n1,1,2,3,4\n").answers) == 4


@pytest.mark.parametrize(
    "cells",
    [("1 - Strongly agree", "2 - Agree", "5 - Strongly disagree"), ("1 (Very good)", "2", "5 (Poor)")],
)
def test_numbers_that_run_against_their_words_are_asked_about(read, cells):
    text = "rater,system,trust\n" + "".join(f"{n},X,{cell}\n" for n, cell in enumerate(cells))
    with pytest.raises(UserError, match="runs against its words") as asked:
        read(text)
    scale = yaml.safe_load(re.search("`scale: (.*?)`", str(asked.value))[1])
    assert read(text, scale=scale).answers["value"].to_pylist() == [5, 4, 1]
    assert read(text, scale=scale[::-1]).answers["value"].to_pylist() == [1, 2, 5]


def test_no_opinion_is_a_blank(read):
    found = read("rater,system,trust\n1,X,1 - Not at all helpful\n2,X,Don’t know\n3,X,5 - Very helpful\n")
    assert (found.answers["value"].to_pylist(), found.audit["blank_answers"]) == ([1, 5], 1)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("AssignmentStatus", "Approved", "Rejected"),
        ("attention_check", "pass", "fail"),
        ("excluded", 0, 1),
        ("trial_type", "main", "practice"),
        ("is_practice", "no", "yes"),
        ("consent", "yes", "no"),
        ("blinded", "yes", "no"),
    ],
)
def test_screened_out_responses_are_asked_about(read, tmp_path, name, good, bad):
    text = f"rater,system,trust,{name}\n1,X,4,{good}\n2,X,1,{bad}\n"
    with pytest.raises(UserError, match="may not count"):
        read(text)
    for kept, expected in (str(good), [4]), ("(filled)", [4, 1]):
        found = read(text, ratings={"path": tmp_path / "answers.csv", "where": {name: kept}})
        assert found.answers["value"].to_pylist() == expected


def test_a_response_that_was_exported_twice_is_not_two_raters(read):
    text = "ResponseId,trust_X,trust_Y\nR_1,4,2\nR_2,3,3\n"
    assert not read(text, systems=["X", "Y"]).audit["unnamed_raters"]
    with pytest.raises(UserError, match="already answered"):
        read(text + "R_1,4,2\n", systems=["X", "Y"])


def test_consent_is_no_question_and_an_unanswered_code_is_a_blank(read):
    found = read("rater,system,trust,consent\n1,X,4,Yes\n2,X,-99,Yes\n")
    assert (answers(found), found.audit["blank_answers"]) == ([("trust", "1", "X", 4)], 1)


@pytest.mark.parametrize(
    ("names", "question"), [("Ann,Bo", "rating"), ("trust_Ann,trust_Bo", "trust"), ("1001,2002", "rating")]
)
def test_raters_in_headings_are_not_published_as_questions(read, names, question):
    text = f"system,item,{names}\nX,a,4,5\nY,a,2,1\n"
    with pytest.raises(UserError, match="two raters or two questions"):
        read(text)
    found = read(text, **{"numbered-columns": "raters"})
    assert {one[0] for one in answers(found)} == {question} and len({one[1] for one in answers(found)}) == 2
    assert names.split(",")[0] not in found.reading


def test_plain_questions_need_no_rater(read):
    assert {one[0] for one in answers(read("system,item,trust,wit\nX,a,4,5\n"))} == {"trust", "wit"}


def test_an_anonymous_form_has_a_rater_in_each_row(read):
    found = read("ID,Email,trust X,trust Y\n1,anonymous,4,2\n2,anonymous,5,1\n", systems=["X", "Y"])
    assert len({one[1] for one in answers(found)}) == 2


def test_a_batch_from_mechanical_turk(read):
    head = "HITId,MaxAssignments,WorkerId,WorkTimeInSeconds,Input.system,Input.item,Answer.trust\n"
    found = read(head + "h,3,1,40,X,a,4\ni,3,1,9,Y,a,2\nh,3,2,31,X,a,5\n")
    assert [one[1:] for one in answers(found)] == [one[1:] for one in CLEAN]


def test_surveymonkeys_second_header_row(read):
    text = "Respondent ID,Collector ID,trust,,Why?\n,,X,Y,Open-Ended Response\n1,77,4,2,fine\n2,77,5,,\n"
    assert answers(read(text, systems=["X", "Y"])) == CLEAN
    text = "Respondent ID,system,trust\n,Response,Response\n1,X,4\n1,Y,2\n2,X,5\n"
    assert answers(read(text)) == CLEAN


def test_a_rating_may_state_the_top_of_its_scale(read):
    found = read("rater,system,trust\n1,X,4/5\n2,X,3.5 / 5\n3,X,2 out of 5\n4,X,1\n")
    assert found.answers["value"].to_pylist() == [4, 3.5, 2, 1]


@pytest.mark.parametrize(
    ("typed", "message"),
    [("4/7", "not out of 5"), ("4 out of 10", "not out of 5"), ("4/5", "between 4 and 5")],
)
def test_another_top_and_a_wavering_answer_are_refused(read, typed, message):
    with pytest.raises(UserError, match=f"line 3.*{message}"):
        read(f"rater,system,trust\n1,X,3\n2,X,{typed}\n")


def test_coded_preferences_are_read_as_the_study_says(read):
    text = "rater,first,second,choice\n1,X,Y,1\n2,Y,X,2\n3,X,Y,0\n4,X,Y,\n"
    with pytest.raises(UserError, match=r"line 4.*choices: \{first: 1, second: 2, tie: 0\}"):
        read(text, "preference")
    for codes, expected in ((1, 2, 0), [1, 0, 0.5]), ((0, 2, 1), [0.5, 0, 1]):
        found = read(text, "preference", choices=dict(zip(("first", "second", "tie"), codes, strict=True)))
        assert found.answers["value"].to_pylist() == expected
    with pytest.raises(UserError, match="'0' is not one of the codes"):
        read(text, "preference", choices={"first": 1, "second": 2})


@pytest.mark.parametrize("names", ["trust [Ours],trust [Base]", "Ours_trust,Base_trust"])
@pytest.mark.parametrize("settings", [{"questions": ["trust"]}, {"baseline": "Base"}])
def test_systems_in_headings_are_named_as_the_cause(read, names, settings):
    text = f"rater,item,{names}\n1,a,4,2\n"
    with pytest.raises(UserError, match=r"set `systems: \[(Base, Ours|Ours, Base)\]`"):
        read(text, **settings)
    found = read(text, systems=["Base", "Ours"], **settings)
    assert answers(found) == [("trust", "1", "Base", 2), ("trust", "1", "Ours", 4)]


@pytest.mark.parametrize("is_flat", [False, True])
def test_argillas_exports_are_read(read, is_flat):
    records = []
    for system, given in {"X": {"1": 4, "2": 5}, "Y": {"1": 2}, "Z": {}}.items():
        record = {"id": system, "status": "pending", "_server_id": f"s{system}"}
        metadata = {"system": system, "item": "a"}
        if is_flat:
            record |= metadata | {
                "trust.responses": [*given.values(), 1],
                "trust.responses.users": [*given, "3"],
                "trust.responses.status": ["submitted"] * len(given) + ["draft"],
                "trust.suggestion": 3,
            }
        else:
            responses = [{"value": value, "user_id": who} for who, value in given.items()]
            record |= {
                "fields": {"explanation": "A pool"},
                "metadata": metadata,
                "suggestions": {"trust": {"value": 3, "score": None, "agent": None}},
                "responses": {"trust": responses} if given else {},
                "vectors": {},
            }
        records.append(record)
    assert answers(read(json.dumps(records))) == CLEAN


@pytest.mark.parametrize(
    ("kind", "names", "row", "value"),
    [
        ("rating", "system,trust", "X,4", 4),
        ("vote", "system,trust", "X,down", 0),
        ("preference", "first,second,trust", "X,Y,Right", 0),
    ],
)
def test_a_surveys_side_columns_are_no_questions(read, kind, names, row, value):
    text = f"StartDate,Finished,country,rater,{names},comment\n2025-03-04,1,UK,1,{row},Fine by me\n"
    assert answers(read(text, kind)) == [("trust", "1", "X", value)]


def test_a_question_with_unknown_answers_is_not_passed_over(read):
    with pytest.raises(UserError, match="'Much better' is not A, B or tie"):
        read("rater,first,second,trust,clarity\n1,X,Y,Much better,A\n", "preference")


@pytest.mark.parametrize(
    ("text", "kind", "settings"),
    [
        ("system,Ann,Bo\nX,4,5\nY,2,1\n", "rating", {}),
        ("user,system,ann@x.org,bo@x.org\nu,X,4,5\nu,Y,2,1\n", "rating", {}),
        ("system,Ann de la Cruz,Bo\nX,4,5\nY,2,1\n", "rating", {}),
        ("system,item,Ann 1,Ann 2,Bo,Cy\nX,a,4,5,,\nY,a,,,2,1\n", "rating", {}),
        ("item,Ann [X],Ann [Y],Bo [X],Bo [Y]\na,4,2,5,1\n", "rating", {"systems": ["X", "Y"]}),
        ("system,Ann,Bo\nX,1,1\nY,0,1\n", "vote", {}),
        ("item,first,second,Ann,Bo\n1,X,Y,X,Y\n2,Y,X,X,X\n", "preference", {}),
    ],
)
def test_raters_in_headings_are_found_in_every_layout(read, text, kind, settings):
    with pytest.raises(UserError, match=r"two raters or two questions.*publishes these headings"):
        read(text, kind, **settings)
    found = read(text, kind, numbered_columns="raters", **settings)
    assert [one[0] for one in answers(found)] == [kind] * 4
    assert "ann" not in found.reading.lower()


def test_questions_in_rows_stay_apart_where_each_rater_has_a_column(read):
    text = "system,item,question,Ann,Bo\nX,a,trust,4,5\nX,a,effort,2,1\n"
    trust = [("trust", "Ann", "X", 4), ("trust", "Bo", "X", 5)]
    effort = [("effort", "Ann", "X", 2), ("effort", "Bo", "X", 1)]
    assert answers(read(text, numbered_columns="raters")) == effort + trust
    assert answers(read(text, numbered_columns="raters", questions=["trust"])) == trust


def test_a_row_of_choices_is_no_header(read):
    text = "item,first,second,Ann,Bo,Cy,Di\nm,X,Y,A,B,A,A\nn,Y,X,B,B,A,B\n"
    assert len(read(text, "preference", numbered_columns="raters").answers) == 8


@pytest.mark.parametrize(
    "names",
    [
        "Ann,Trust,Bo",
        "mae,bo,cy",
        "Trust,Mae,Charity,Ann,Bo,Cy,Di",
        "Trust,Ann",
        "trust,ann",
        "trust,effort,ann,bo",
    ],
)
def test_a_rater_named_like_a_quality_hides_no_others(read, names):
    cells = ",4" * len(names.split(","))
    with pytest.raises(UserError, match="two raters or two questions"):
        read(f"system,item,{names}\nX,a{cells}\nY,a{cells}\n")


@pytest.mark.parametrize(
    ("rows", "is_offered"),
    [("1,X,4 ,Y,2 2,X,5 ,Y,1", False), ("1,X,4 ,Y,2 2,Y,5 ,X,1", False), ("1,X,4 1,Y,2 ,X,5", True)],
)
def test_merged_rater_cells_are_not_to_be_filtered_out(read, rows, is_offered):
    with pytest.raises(UserError, match="fill it in") as stop:
        read("rater,system,trust\n" + rows.replace(" ", "\n"))
    assert ("(filled)" in str(stop.value)) == is_offered
