"""Sound files with more in them than a tidy one has."""

import json

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError


@pytest.fixture
def tidy():
    rows = [(rater, item, system) for rater in range(20) for item in range(6) for system in "XY"]
    table = pd.DataFrame(rows, columns=["rater", "item", "system"])
    return table.assign(trust=np.random.default_rng(0).integers(1, 5, len(table)) + (table.system == "Y"))


def estimates(table):
    return [claim.estimate for claim in recreport.evaluate(user_study={"ratings": table}).claims]


def test_half_points_are_levels_of_their_own(written, tidy):
    table = tidy.assign(trust=np.where(tidy["item"] < 3, 3.5, 4), clarity=tidy.trust)
    report = written(["user-study", "raters"], user_study={"ratings": table})
    assert report.row("rating:trust", "mean", "X").value == 3.75
    shares = [report.row("rating:trust", f"share-{point}", "X").value for point in (3, 3.5, 4)]
    assert shares == [0, 0.5, 0.5]


@pytest.mark.parametrize("at", [0, 4])
@pytest.mark.parametrize(
    ("name", "values"), [("word_count", [9, 30, 4]), ("mean", [2.5, 3, 4]), ("price", [3, 12, 40])]
)
def test_spare_numbers_are_no_questions(tidy, at, name, values):
    table = tidy.copy()
    table.insert(at, name, values * 80)
    assert estimates(table) == estimates(tidy)
    if name == "word_count":
        assert estimates(table.rename(columns={"trust": "rating"}))[0].value == estimates(tidy)[0].value


@pytest.mark.parametrize("names", [["appeal", "familiarity"], ["trust", "satisfaction"]])
def test_numbers_off_the_scale_that_may_be_a_question_are_asked_about(tidy, names):
    table = tidy.drop(columns="trust").assign(**{names[0]: tidy.trust * 20, names[1]: tidy.trust})
    with pytest.raises(UserError, match=f"column '{names[0]}'"):
        estimates(table)


def test_a_model_column_is_no_rival_unless_it_groups_the_rows_otherwise(tidy):
    for model in "llama", tidy.system.map({"X": "llama", "Y": "gpt"}):
        assert estimates(tidy.assign(model=model)[["model", *tidy]]) == estimates(tidy)
    with pytest.raises(UserError, match="could be the system column"):
        estimates(tidy.assign(model=tidy["item"] % 2))


def test_a_lone_rank_is_the_answer_and_has_no_direction(tidy):
    is_first = (tidy.system == "Y") == ((tidy.rater + tidy["item"]) % 5 > 0)
    table = tidy.drop(columns="trust").assign(rank=2 - is_first)
    assert next(iter(recreport.evaluate(user_study={"ratings": table}).claims)).verdict == "lower"


@pytest.mark.parametrize("name", ["Test 2", "{{%PROLIFIC_PID%}}", "${e://Field/id}"])
def test_a_test_run_is_no_rater(tidy, name):
    with pytest.raises(UserError, match="looks like a test run"):
        estimates(tidy.assign(rater=tidy.rater.astype(str).replace("7", name)))
    assert estimates(tidy.assign(rater=tidy.rater.map("test{:02}".format)))[0].n == 120


@pytest.mark.parametrize("cell", [{"trust": 4}, [4, 5], '{"trust": 4}'])
def test_answers_nested_in_a_cell_are_named(tidy, cell):
    with pytest.raises(UserError, match="'result' holds several values in a cell"):
        estimates(tidy.drop(columns="trust").assign(result=[cell] * len(tidy)))


def test_arenas_layout_and_worded_sides(tidy):
    table = pd.DataFrame(
        {"judge": np.arange(80) // 4, "question_id": np.arange(80) % 4, "model_a": "X", "model_b": "Y"}
    )
    table["winner"] = ["Left is better", "B is better", "Right is better", "About the same"] * 20
    claims = recreport.evaluate(user_study={"preferences": table, "baseline": "X"}).claims
    assert next(iter(claims)).estimate.value == 0.625


def test_prodigys_answers_are_votes(tidy):
    table = tidy.drop(columns="trust").assign(answer=np.repeat(["accept", "accept", "reject", "ignore"], 60))
    results = recreport.evaluate(user_study={"votes": table}).results
    assert results.query("statistic == 'mean'").value.tolist() == pytest.approx([2 / 3, 2 / 3])
    nested = table[["rater", "answer"]].assign(meta=table[["system", "item"]].to_dict("records"))
    assert recreport.evaluate(user_study={"votes": nested}).results.equals(results)
    with pytest.raises(UserError, match="'extra' holds several values in a cell"):
        recreport.evaluate(user_study={"votes": nested.rename(columns={"meta": "extra"})})


@pytest.mark.parametrize("name", ["is_test", "is_deleted"])
def test_rows_marked_as_no_real_answers_are_asked_about(tidy, name):
    table = pd.concat([tidy.assign(**{name: False}), tidy[:24].assign(rater=tidy.rater + 50, **{name: True})])
    with pytest.raises(UserError, match=f"'{name}' marks 24"):
        estimates(table)
    assert estimates({"frame": table, "where": {name: False}}) == estimates(tidy)


def test_a_mark_of_the_test_arm_is_no_test_run(tidy):
    assert estimates(tidy.assign(is_test=tidy.system == "Y"))[0].value == estimates(tidy)[0].value


def test_a_rater_in_two_letter_cases_is_not_two_raters(tidy):
    with pytest.raises(UserError, match="this rater in another letter case"):
        estimates(tidy.assign(rater=np.where(tidy["item"] < 3, "p", "P") + tidy.rater.astype(str)))
    generated = np.where(tidy.rater < 10, "aB", "Ab") + (tidy.rater % 10).astype(str)
    assert estimates(tidy.assign(rater=generated))[0].value == pytest.approx(estimates(tidy)[0].value)


def test_copies_of_an_answer_count_once_and_a_changed_one_is_refused(tidy):
    assert estimates(pd.concat([tidy, tidy[tidy.trust > 3]])) == estimates(tidy)
    with pytest.raises(UserError, match="corrected or deleted"):
        estimates(pd.concat([tidy, tidy[:9].assign(trust=3)]))


def test_rows_of_a_question_that_is_not_named_may_hold_anything(tidy):
    long = tidy.rename(columns={"trust": "answer"}).assign(question="trust").astype({"answer": str})
    table = pd.concat([long, long[:9].assign(question="comments", answer="Nice")])
    found = recreport.evaluate(user_study={"ratings": table, "questions": ["trust"]})
    assert [claim.estimate for claim in found.claims] == estimates(tidy)


@pytest.mark.parametrize(
    "spell",
    [
        lambda n: "★" * n + "☆" * (5 - n),
        lambda n: "⭐" * n,
        lambda n: {1: "Poor\n1", 5: "Good\n5"}.get(n, str(n)),
    ],
)
def test_stars_and_labelled_ends_are_ratings(tidy, spell):
    assert estimates(tidy.assign(trust=tidy.trust.map(spell))) == estimates(tidy)


def test_labelled_ends_may_not_run_against_their_numbers(tidy):
    with pytest.raises(UserError, match="runs against its words"):
        estimates(tidy.assign(trust=tidy.trust.astype(str).replace({"1": "Good\n1", "5": "Poor\n5"})))


def test_a_choice_as_label_studio_exports_it(tidy):
    table = tidy[tidy.system == "X"].drop(columns=["system", "trust"]).assign(first="X", second="Y")
    table["choice"] = ['{"choices": ["A"]}', '{"choices": ["B"]}', '{"choices": ["B"]}'] * 40
    claim = next(iter(recreport.evaluate(user_study={"preferences": table}).claims))
    assert claim.estimate.value == pytest.approx(2 / 3)


def test_a_label_may_have_its_number_in_brackets(tidy):
    words = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    assert estimates(tidy.assign(trust=[f"{words[n - 1]} ({n})" for n in tidy.trust])) == estimates(tidy)
    with pytest.raises(UserError, match="runs against its words"):
        estimates(tidy.assign(trust=[f"{words[-n]} ({n})" for n in tidy.trust]))


def test_thumbs_may_be_spelled_out(tidy):
    votes = tidy.assign(trust=np.where((tidy.system == "Y") & (tidy["item"] < 3), "thumbs_up", "Thumbs down"))
    assert next(iter(recreport.evaluate(user_study={"votes": votes}).claims)).estimate.value == 0.5


def test_an_attention_check_is_no_item(tidy):
    with pytest.raises(UserError, match="'attention_check' tests the rater"):
        estimates(tidy.assign(item=tidy["item"].astype(str).replace("0", "attention_check")))


def test_nested_tasks_are_named_though_the_systems_are_given():
    tasks = pd.DataFrame({"id": [1, 2], "data": [{"system": "X"}, {"system": "Y"}]})
    with pytest.raises(UserError, match="Export a flat table"):
        recreport.evaluate(user_study={"ratings": tasks, "systems": ["X", "Y"]})


def test_a_record_of_answers_has_a_question_in_each_field(tidy, tmp_path):
    nested = tidy.drop(columns="trust").assign(answers=tidy[["trust"]].to_dict("records"))
    nested.to_json(path := tmp_path / "ratings.jsonl", orient="records", lines=True)
    assert estimates(path) == estimates(nested) == estimates(tidy)


def test_radio_buttons_are_one_question_and_check_boxes_are_not(tidy):
    tidy = tidy.assign(trust=tidy.trust.mask(tidy.index == 5))
    buttons = {f"Answer.trust.{point}": tidy.trust == point for point in range(5, 0, -1)}
    table = tidy.drop(columns="trust").assign(**buttons)
    assert estimates(table) == estimates(tidy.rename(columns={"trust": "Answer.trust"}))
    with pytest.raises(UserError, match="is not a whole number"):
        estimates(table.assign(**{"Answer.trust.1": True}))


def test_a_count_of_responses_is_a_footer(tidy, tmp_path):
    (path := tmp_path / "ratings.csv").write_text(tidy.to_csv(index=False) + "\nTotal responses: 240\n")
    assert estimates(path) == estimates(tidy)


def test_a_row_of_wordings_is_named(tidy):
    wordings = pd.DataFrame([["Participant ID", "Item", "Condition", "I trust this"]], columns=tidy.columns)
    with pytest.raises(UserError, match="the questions' wording"):
        estimates(pd.concat([wordings, tidy.astype(str)], ignore_index=True))


@pytest.mark.parametrize(("question", "answer"), [("Question", "Response"), ("variable", "value")])
def test_a_melted_table_has_a_row_for_each_answer(tidy, question, answer):
    wide = tidy.assign(satisfaction=6 - tidy.trust)
    long = wide.melt(["rater", "item", "system"], var_name=question, value_name=answer)
    assert estimates(long) == estimates(wide)


def test_a_models_response_is_no_answer(tidy):
    assert estimates(tidy.assign(question="Why this?", response="It has a pool.")) == estimates(tidy)


@pytest.mark.parametrize("answer", [lambda one: {"rating": one}, lambda one: {"choices": [str(one)]}])
def test_label_studios_json_is_read_by_annotation(tidy, tmp_path, answer):
    def annotation(rater, trust, **more):
        note = {"from_name": "note", "value": {"text": ["Fine"]}}
        return {
            "completed_by": rater,
            "result": [{"from_name": "trust", "value": answer(trust)}, note],
            **more,
        }

    tasks = [
        {
            "data": {"item": int(item), "system": system},
            "annotations": list(map(annotation, own.rater, own.trust)),
        }
        for (item, system), own in tidy.groupby(["item", "system"])
    ]
    tasks[0]["annotations"].append(annotation(99, 5, was_cancelled=True))
    (path := tmp_path / "tasks.json").write_text(json.dumps(tasks))
    assert estimates(path)[0].value == pytest.approx(estimates(tidy)[0].value)
    tasks[1]["annotations"][0]["result"] *= 2
    path.write_text(json.dumps(tasks))
    with pytest.raises(UserError, match="holds several values in a cell"):
        estimates(path)


def test_a_labelling_tools_metadata_and_boxed_answers_are_columns(tidy, tmp_path):
    nested = tidy[["rater"]].assign(
        metadata=tidy[["system", "item"]].to_dict("records"),
        responses=[{"trust": {"value": one}} for one in tidy.trust],
    )
    nested.to_json(path := tmp_path / "records.jsonl", orient="records", lines=True)
    assert estimates(path) == estimates(tidy)


def test_cells_guarded_from_a_spreadsheet_are_read_as_it_shows_them(tidy, tmp_path):
    lines = [f'="{row.rater}",{row.item},{row.system},="{row.trust}"' for row in tidy.itertuples()]
    (path := tmp_path / "ratings.csv").write_text("\n".join([",".join(tidy), *lines, '="0",9,X,=""']))
    assert estimates(path)[0].value == pytest.approx(estimates(tidy)[0].value)


def test_a_codebook_below_the_answers_is_named(tidy, tmp_path):
    (path := tmp_path / "ratings.csv").write_text(tidy.to_csv(index=False) + "\nvalue,label\n1,Poor\n")
    with pytest.raises(UserError, match=r"line 243: .* another table starts here"):
        estimates(path)


def test_a_baseline_that_is_a_heading_points_to_the_systems_setting(tidy):
    wide = tidy.pivot_table("trust", ["rater", "item"], "system").reset_index()
    with pytest.raises(UserError, match="list them as `systems:`"):
        recreport.evaluate(user_study={"ratings": wide, "baseline": "X"})
    claims = recreport.evaluate(user_study={"ratings": wide, "baseline": "X", "systems": ["X", "Y"]}).claims
    assert next(iter(claims)).estimate.value == pytest.approx(estimates(tidy)[0].value)


def test_equal_answers_that_may_be_about_two_explanations_are_not_merged(tidy):
    table = pd.concat([tidy.assign(persona="a"), tidy[:3].assign(persona="b")], ignore_index=True)
    with pytest.raises(UserError, match=r"row 240.*a copy or about another explanation"):
        estimates(table)
    named = table.rename(columns={"persona": "user"})
    assert estimates(named) != estimates(named[:240]) == estimates(named.assign(user="a"))


def test_raters_who_never_vary_do_not_prove_their_repeats_to_be_copies(tidy):
    steady = tidy.assign(trust=1 + tidy.rater % 4 + (tidy.system == "Y"))
    with pytest.raises(UserError, match="another explanation"):
        estimates(pd.concat([steady, steady[steady.rater < 3]]))
