import pandas as pd

EXPLAINED = pd.DataFrame({"user": "u", "item": ["a", "b"], "text": "a pool", "reference": "the pool"})


def test_says_what_is_covered_and_what_is_lacking(people):
    assert "measures effectiveness, transparency and persuasiveness, but not scrutability" in people.text(
        "evidence-map"
    )
    assert list(people.sections)[1] == "evidence-map"


def test_high_stakes_without_people_reach_page_one(written):
    assert "stakes are high" in written(explanations={"X": EXPLAINED}, stakes="high").text("summary")
    assert "stakes are high" not in written(explanations={"X": EXPLAINED}).text("summary")


def test_a_question_is_placed_by_its_setting_or_its_name(written):
    ratings = pd.DataFrame({"rater": [1, 2], "q7": 4, "Satisfaction": 3, "fun": 2})
    questions = {"q7": "scrutability", "satisfaction": None, "fun": None}
    text = written(user_study={"ratings": ratings, "questions": questions}).text("evidence-map")
    assert "measures effectiveness and scrutability" in text and "leaves out Fun" in text


def test_the_page_sees_that_raters_and_measures_judged_different_systems(written):
    ratings = pd.DataFrame({"rater": [1, 2], "system": "Y", "transparency": 4})
    page = written(explanations={"X": EXPLAINED}, user_study={"ratings": ratings}).pages["evidence-map"]
    assert page.systems_are_disjoint
    assert page.measured == page.with_people == ["transparency"] and "ROUGE-L" in page.facts.uncredited
