import numpy as np
import pandas as pd
import pytest
import scipy.stats

from benchmarks.calibration import raters
from benchmarks.calibration.runner import COVERAGE, FALSE_CLEAR, POWER, Cell


def suited(users=10, items=10, seed=0):
    """B suits the even users and A the odd ones, and B is a little better on the whole."""
    rng = np.random.default_rng(seed)
    rows = pd.MultiIndex.from_product(
        [range(12), range(users), range(items), ["A", "B"]], names=["rater", "user", "item", "system"]
    )
    frame = rows.to_frame(index=False)
    advantage = (frame.system == "B") * np.where(frame.user % 2, -0.7, 1.1)
    return frame.assign(felt=3 + advantage + rng.normal(0, 0.5, len(frame)))


def answers_of(kind, frame):
    keys = frame.drop(columns="felt")
    if kind == "ratings":
        return keys.assign(rating=np.rint(frame.felt).clip(1, 5))
    if kind == "votes":
        return keys.assign(vote=np.where(frame.felt > 3, "up", "down"))
    felt = frame.pivot(index=["rater", "user", "item"], columns="system", values="felt")
    choices = felt.index.to_frame(index=False).assign(system_a="A", system_b="B")
    return choices.assign(choice=np.where(felt.B > felt.A, "B", "A"))


@pytest.mark.parametrize("kind", ["ratings", "votes", "preferences"])
@pytest.mark.parametrize("users", [4, 10])
def test_a_system_that_suits_half_of_the_users_is_not_clearly_better(written, kind, users):
    report = written(["user-study"], user_study={kind: answers_of(kind, suited(users))}, min_group_size=1)
    (claim,) = report.results.claims()
    assert claim.verdict == "undecided" and claim.estimate.n == 12 * users * 10
    assert "same rater or item or user" in report.text("user-study", "methods")


def test_where_only_users_vary_the_test_is_close_to_a_t_test_over_them(written):
    ratings = answers_of("ratings", suited())
    by_user = ratings.pivot_table(index="user", columns="system", values="rating")
    (claim,) = written(["user-study"], user_study=ratings).results.claims()
    assert claim.p == pytest.approx(scipy.stats.ttest_rel(by_user.B, by_user.A).pvalue, rel=0.05)


def test_two_users_are_taken_as_given_and_page_one_says_so(written):
    report = written(["user-study"], user_study=answers_of("ratings", suited(users=2)))
    assert "only for the study's two users" in report.text("summary")


def test_a_gate_defaults_to_the_primary_question_and_knows_the_baseline(written):
    ratings = answers_of("ratings", suited()).assign(
        rating=lambda f: np.where(f.system == "A", 4, 1) + f.rater % 2
    )
    settings = {"ratings": ratings, "baseline": "B"}
    report = written(["user-study", "gates"], user_study=settings, gates=[{"better-than": "baseline"}])
    assert report.pages["gates"].facts.verdict == "pass"


def test_the_other_questions_are_nominated_for_page_one(written):
    frame = suited()
    files = {kind: answers_of(kind, frame) for kind in ("ratings", "votes", "preferences")}
    nominated = written(["user-study"], user_study=files).results.page_one
    assert {key[0].partition(":")[0] for key in nominated} == {"vote", "preference"}


@pytest.mark.parametrize("kind", ["ratings", "votes", "preferences"])
def test_simulated_studies_are_calibrated(kind):
    panel = raters.Panel(20, 10, 10, 3, user_sd=0.4, kind=kind)
    rates = Cell(panel.name, lambda rng: raters.judge(panel, rng)).measure(200)
    assert rates[FALSE_CLEAR] <= 9 and rates[COVERAGE] >= 90 and rates[POWER] >= 60
