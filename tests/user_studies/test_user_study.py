import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from recreport.errors import UserError

EXAMPLE = Path(__file__).parents[2] / "reports" / "people"
ONLY = ["user-study", "raters"]


def crossed(raters=12, items=10, systems="AB", seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.MultiIndex.from_product([range(raters), range(items), list(systems)])
    frame = rows.to_frame(index=False, name=["rater", "item", "system"])
    felt = rng.normal(size=raters)[frame.rater] + (frame.system == "B") + rng.normal(size=len(frame))
    return frame.assign(trust=np.rint(2.5 + felt).clip(1, 5))


def test_the_example_files_are_what_its_simulator_writes(tmp_path):
    runpy.run_path(str(EXAMPLE / "simulate.py"))["write"](tmp_path)
    for file in EXAMPLE.glob("*.csv"):
        assert file.read_text() == (tmp_path / file.name).read_text()


def test_the_example_finds_what_is_planted_and_says_it_is_simulated(people):
    def clear(question, system):
        return people.row(question, "t-test-p-adjusted", system, versus="Generic").value < 0.05

    assert clear("rating:effectiveness", "Personal") and clear("preference:preference", "Personal")
    assert clear("rating:persuasiveness", "Popular") and not clear("rating:effectiveness", "Popular")
    assert "answers are simulated" in people.text("summary") and "log is simulated" in people.text("summary")


def test_the_example_is_reported_with_and_without_its_careless_raters(people, written):
    assert [people.row("user-study", f"{kind}-raters").value for kind in ("unvarying", "discordant")] == [
        1,
        1,
    ]
    ratings = pd.read_csv(EXAMPLE / "simulated-ratings.csv").query("system == 'Personal'")
    careful = ratings[~ratings.rater.isin(["r0", "r1"])]
    without = "raters=without outliers"
    assert not people.results.rows.select(["mean", "mean-difference", "t-test-p"], scenario=without)
    assert people.row("rating:effectiveness", "clear", "Personal", versus="Generic", scenario=without).value
    assert "withheld" in people.text("raters")
    asked = written(["user-study", "raters"], user_study=EXAMPLE / "simulated-ratings.csv", min_group_size=1)
    for frame, scenario in [(ratings, ""), (careful, without)]:
        mean = asked.row("rating:transparency", "mean", "Personal", scenario=scenario)
        assert mean.value == pytest.approx(frame.transparency.mean())


def test_majority_votes(people):
    votes = pd.read_csv(EXAMPLE / "simulated-votes.csv").query("system == 'Personal'")
    up = (votes.vote == "up").groupby(votes.item).mean()
    for statistic, flags in [("majority-for", up > 0.5), ("no-majority", up == 0.5)]:
        assert people.row("vote:vote", statistic, "Personal").value == pytest.approx(flags.mean())


def test_preferences_do_not_depend_on_the_side(people):
    choice = pd.read_csv(EXAMPLE / "simulated-preferences.csv").choice
    found = people.row("preference:preference", "preference", "Personal", versus="Generic")
    assert found.value == pytest.approx((choice == "Personal").mean() + (choice == "tie").mean() / 2)


def test_repeated_raters_widen_the_interval(written):
    frame = crossed()
    mean = written(ONLY, user_study=frame).row("rating:trust", "mean", "A")
    own = frame[frame.system == "A"]
    assert mean.high - mean.low > 2 * 2 * 1.96 * own.trust.sem()


def test_a_questionnaire_for_each_system_is_a_paired_t_test(written):
    frame = crossed(raters=30, items=1).drop(columns="item")
    found = written(ONLY, user_study=frame)
    expected = scipy.stats.ttest_rel(*(frame.trust[frame.system == name] for name in "BA")).pvalue
    assert found.row("rating:trust", "t-test-p", "B", versus="A").value == pytest.approx(expected)
    assert found.row("rating:trust", "ordinal-alpha") is None


def test_raters_who_saw_one_system_each_are_compared_unpaired(written):
    frame = crossed(raters=40, items=1).drop(columns="item").query("(rater < 20) == (system == 'A')")
    found = written(ONLY, user_study=frame).row("rating:trust", "t-test-p", "B", versus="A")
    samples = (frame.trust[frame.system == name] for name in "BA")
    assert found.value == pytest.approx(scipy.stats.ttest_ind(*samples, equal_var=False).pvalue)


def test_a_low_rating_can_be_good(written):
    found = written(
        ONLY,
        user_study={"ratings": crossed().rename(columns={"trust": "effort"}), "lower-is-better": "effort"},
    )
    assert "clearly worse" in found.text("summary")
    good = crossed().query("system == 'A'").trust < 3
    assert found.row("rating:effort", "share-favourable", "A").value == pytest.approx(good.mean())


def test_the_order_of_rows_changes_nothing(written):
    frames = crossed(), crossed().sample(frac=1, random_state=1)
    first, second = (written(ONLY, user_study=frame).results.rows.all() for frame in frames)
    assert repr(first) == repr(second)


def test_no_estimate_describes_under_ten_raters_of_a_group(written):
    frame = crossed(raters=24, systems="ABC").query("system != 'C' or rater < 14")
    raters = pd.DataFrame(
        {"rater": range(24), "team": ["x"] * 12 + ["y"] * 12, "name": map(chr, range(65, 89))}
    )
    found = written(ONLY, user_study={"ratings": frame, "raters": raters, "rater-groups": "team"})
    # C's difference from A gives A's total over 14 raters, which is team x and two more.
    assert found.row("rating:trust", "mean", "A", group="team=x") is None
    assert [found.row("rating:trust", "mean", name, group="team=other").n for name in "ABC"] == [
        240,
        240,
        140,
    ]
    assert [row.group for row in found.results.rows.all() if row.statistic == "share-of-raters"] == [
        "team=x",
        "team=y",
    ]


@pytest.mark.parametrize(
    "frame", [crossed(1, 1, "A"), crossed(2, 3).assign(trust=3), crossed().drop(columns=["rater", "item"])]
)
def test_degenerate_studies_are_written(written, frame):
    found = written(user_study=frame)
    assert found.row("user-study", "answers").value == len(frame)
    assert "nan" not in found.text("summary") + found.text("user-study")


def test_markup_in_an_explanation_stays_text(written):
    frame = crossed().assign(text=lambda rows: "<b>{{< env HOME >}}</b> " + rows["item"].astype(str))
    lines = written(ONLY, user_study=frame).displays["rated-texts"].lines
    assert lines[0][2].text.startswith("<b>{{< env HOME >}}</b>")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"baseline": "Z"}, "baseline 'Z' is no system"),
        ({"questions": ["trust", "trsut"]}, "No one answered 'trsut'"),
    ],
)
def test_unknown_names_are_refused(written, settings, message):
    with pytest.raises(UserError, match=message):
        written(ONLY, user_study={"ratings": crossed(), **settings})


def test_two_annotators_of_movie_explanations(written, real_data):
    found = written(ONLY, user_study=real_data("userstudy-movie-explanations") / "third_party.csv")
    kappas = [
        found.row(f"rating:{name}", "quadratic-kappa").value for name in ("persuasiveness", "transparency")
    ]
    assert kappas == pytest.approx([0.555862, 0.283667], abs=1e-6)
    assert "describe this panel" in found.text("summary")


def test_a_panel_that_agrees_adds_no_evidence_on_explanations_without_items(written):
    given = np.random.default_rng(0).integers(1, 6, 200)
    frame = pd.DataFrame({"system": ["A", "B"] * 100, "text": [f"text {n}" for n in range(200)]})
    found = written(["user-study"], user_study=frame.assign(trust_1=given, trust_2=given, trust_3=given))
    welch = scipy.stats.ttest_ind(given[1::2], given[::2], equal_var=False)
    assert found.row("rating:trust", "t-test-p", "B", versus="A").value == pytest.approx(welch.pvalue)


def test_lower_is_better_holds_for_votes(written):
    frame = crossed().drop(columns="trust").assign(misleads=lambda f: np.where(f.system == "B", "yes", "no"))
    found = written(["user-study"], user_study={"votes": frame, "lower-is-better": "misleads"})
    assert "clearly worse" in found.text("user-study")


@pytest.mark.parametrize(
    ("question", "settings", "verdict", "words"),
    [
        ("misleads", {}, "higher", "chosen more often"),
        ("misleads", {"lower-is-better": "misleads"}, "worse", "chosen more often"),
        ("Which do you prefer?", {}, "better", "clearly preferred"),
    ],
)
def test_to_be_chosen_is_not_always_good(written, question, settings, verdict, words):
    choices = pd.DataFrame({"rater": range(40), "first": ["X", "Y"] * 20, "second": ["Y", "X"] * 20})
    choices[question] = ["X"] * 4 + ["Y"] * 36
    report = written(ONLY, user_study={"preferences": choices, **settings})
    assert report.pages["user-study"].preference.verdict == verdict
    assert words in report.text("summary")


def test_a_preference_is_a_claim_against_one_half(written):
    choices = pd.DataFrame({"rater": range(60), "system_a": "A", "system_b": "B"})
    choices["choice"] = np.where(choices.rater < 50, "A", "B")
    page = written(ONLY, user_study={"preferences": choices}).pages["user-study"]
    assert page.effects is None and page.position_bias is None
    assert page.preference.estimate.system == "B" and page.preference.verdict == "worse"


@pytest.mark.parametrize(("least", "is_withheld"), [(10, True), (1, False)])
def test_a_verdict_that_outliers_hide_is_named_even_where_means_are_withheld(written, least, is_withheld):
    frame = crossed(raters=14, items=20)
    quality = np.where(frame.system == "B", 3, 2) + frame.item % 3
    frame["trust"] = np.where(frame.rater < 3, np.where(frame.system == "B", 1, 5), quality)
    report = written(ONLY, user_study=frame, min_group_size=least)
    without = report.pages["raters"].facts.without_outliers
    assert without.means_withheld == is_withheld
    assert [(one.system, one.versus) for one in without.changed] == [("B", "A")]
    assert "changes 1 verdict" in report.text("raters", "headline")
    published = {row.statistic for row in report.results.rows.all() if row.scenario and row.system}
    assert (published == {"clear"}) == is_withheld
    assert any(claim.estimate.scenario for claim in report.results.claims()) != is_withheld


def test_rated_wordings_hide_what_cases_hide(written):
    table = pd.DataFrame({"user": ["guest1", "guest2"], "item": "inn", "evidence": "Vertigo"})
    table["reference"] = [f"my aunt and I {verb} every night in room nine" for verb in ("sang", "wept")]
    table["text"] = "Like Vertigo. " + table.user.to_numpy()[::-1] + " said " + table.reference
    rated = table[["user", "item", "text"]].assign(system="X", trust=[5, 1])
    ratings = pd.concat([rated.assign(rater=rater) for rater in range(12)])
    report = written(ONLY, explanations={"X": table}, user_study={"ratings": ratings})
    quoted = str(report.pages["user-study"].facts.texts)
    assert "(a user) said (words from" in quoted and "Vertigo" not in quoted and "aunt" not in quoted


def test_no_wording_is_quoted_from_beside_a_review(written):
    rated = pd.DataFrame({"item": ["inn", "spa"], "text": ["my aunt sang", "my aunt wept"], "trust": [5, 1]})
    ratings = pd.concat([rated.assign(rater=rater, system="X") for rater in range(12)])
    for table, count in (ratings, 2), (ratings.assign(user_review=ratings.text), 0):
        assert len(written(ONLY, user_study={"ratings": table}).pages["user-study"].facts.texts) == count
