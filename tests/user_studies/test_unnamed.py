"""Systems, raters and items under headings that do not say what they are."""

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.errors import UserError


@pytest.fixture
def tidy():
    rows = [(f"p{rater}", item, system) for rater in range(20) for item in range(1, 5) for system in "XY"]
    table = pd.DataFrame(rows, columns=["rater", "item", "system"])
    return table.assign(trust=np.random.default_rng(0).integers(1, 5, len(table)) + (table.system == "Y"))


def means(table, columns=None, **settings):
    source = {"frame": table, "columns": columns or {}}
    results = recreport.evaluate(user_study={"ratings": source, **settings}).results
    return results.query("statistic == 'mean'").set_index(["measure", "system"]).value.to_dict()


def expected(tidy):
    return pytest.approx({("rating:trust", name): own.trust.mean() for name, own in tidy.groupby("system")})


@pytest.mark.parametrize("form", ["{}_trust_{}", "item{}_{}_trust", "{1}_{0}_trust", "Film {} - trust [{}]"])
def test_a_loop_over_items_is_not_read_as_questions(tidy, form):
    wide = tidy.pivot(index="rater", columns=["item", "system"], values="trust")
    wide = wide.set_axis([form.format(*pair) for pair in wide], axis=1).reset_index()
    with pytest.raises(UserError, match="two items or two questions"):
        means(wide, systems=["X", "Y"])
    assert means(wide, systems=["X", "Y"], **{"numbered-columns": "items"}) == expected(tidy)


@pytest.mark.parametrize("questions", [{}, {"questions": ["trust"]}])
def test_a_loop_beside_a_system_column(tidy, questions):
    wide = tidy.pivot(index=["rater", "system"], columns="item", values="trust")
    wide = wide.add_suffix("_trust").reset_index()
    with pytest.raises(UserError, match="two items or two questions"):
        means(wide)
    assert means(wide, **{"numbered-columns": "items"}, **questions) == expected(tidy)


@pytest.mark.parametrize("names", [["1. trust", "2. clarity"], ["Q1_trust", "Q2_trust"]])
def test_numbered_questions_are_no_loop(tidy, names):
    table = tidy[tidy["item"] == 1].drop(columns="item")
    assert len(means(table.assign(**dict.fromkeys(names, table.trust)).drop(columns="trust"))) == 4


def test_systems_under_an_unknown_heading_are_not_pooled(tidy):
    table = tidy.rename(columns={"system": "Bedingung"})
    with pytest.raises(UserError, match="system: Bedingung"):
        means(table)
    assert means(table, {"system": "Bedingung"}) == expected(tidy)
    pooled = means(table.drop(columns="item").assign(rater=range(len(table))), {"system": "none"})
    assert list(pooled.values()) == [pytest.approx(tidy.trust.mean())]


def test_attributes_of_one_systems_raters_and_items_are_no_systems(tidy):
    table = tidy[tidy.system == "X"].drop(columns="system")
    table = table.assign(gender=np.where(table.rater < "p2", "F", "M"), genre=["Drama", "Comedy"] * 40)
    assert list(means(table).values()) == [pytest.approx(table.trust.mean())]


@pytest.mark.parametrize("name", ["Teilnehmer", "record_id"])
def test_raters_under_an_unknown_heading_are_asked_about(tidy, name):
    table = tidy.rename(columns={"rater": name})
    with pytest.raises(UserError, match=f"columns: {{rater: {name}}}"):
        means(table)
    assert means(table, {"rater": name}) == means(table, {"rater": "none"}) == expected(tidy)


@pytest.mark.parametrize("size", [20, 60, 500])
def test_a_row_for_each_person_has_no_rater_column(size):
    draw = np.random.default_rng(size)
    table = pd.DataFrame({"system": ["X", "Y"] * (size // 2), "trust": draw.integers(1, 6, size)})
    assert means(table.assign(town=draw.choice(list("abcdefgh"), size))) == expected(table)


@pytest.mark.parametrize("names", [["winner"], ["winner", "loser"], ["chosen_model", "rejected_model"]])
def test_winners_without_an_order_are_told_what_is_missing(tidy, names):
    table = tidy[["rater", "item"]].assign(**dict(zip(names, "XY", strict=False)))
    with pytest.raises(UserError, match="not which was shown first"):
        recreport.evaluate(user_study={"preferences": table})


def test_raters_beside_a_user_column_are_asked_about(tidy):
    table = tidy.assign(user=[f"u{row // 2}" for row in range(len(tidy))])
    with pytest.raises(UserError, match="rater: authorUserId"):
        means(table.rename(columns={"rater": "authorUserId"}))
    assert means(table.rename(columns={"rater": "template_id"})) == expected(tidy)


@pytest.mark.parametrize(("heading", "answer"), [("name", "value"), ("key", "score")])
def test_a_scores_name_is_not_lost(tidy, heading, answer):
    table = tidy.rename(columns={"trust": answer}).assign(**{heading: "trust"})
    with pytest.raises(UserError, match=f"question: {heading}"):
        means(table)
    assert means(table, {"question": heading}) == expected(tidy)


def test_a_bare_label_that_runs_against_the_numbers_is_asked_about(tidy):
    words = np.array(["Strongly agree", "Agree", "Neutral", "Disagree", "Strongly disagree"])
    with pytest.raises(UserError, match="run against the words in 'label'"):
        means(tidy.assign(label=words[tidy.trust - 1]))


def test_a_heading_that_names_an_evident_baseline_is_asked_about(tidy):
    table = pd.DataFrame({"rater": range(20), "I trust it [Ours]": 4, "I trust it [Baseline]": 3})
    with pytest.raises(UserError, match=r"systems: \[Baseline, Ours\]"):
        means(table)
