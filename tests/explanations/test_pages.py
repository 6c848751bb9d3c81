"""What the pages on explanations choose to say."""

import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.results import Verdict

TEXT, COUNTERFACTUAL = "explanation-text", "explanation-counterfactual"
USERS = [f"person{number}" for number in range(40)]
WORDS = ["the", "pool", "was", "very", "warm", "today"]


def texts(lengths):
    """Each explanation is the first few words of its reference."""
    said = [" ".join(WORDS[:length]) for length in lengths]
    return pd.DataFrame({"user": USERS[: len(said)], "item": "x", "text": said, "reference": " ".join(WORDS)})


def logged(**kept):
    """For each condition, how many users' lists keep the explained item."""
    return pd.DataFrame(
        {"user": user, "explained": "x", "condition": condition, "item": "x" if number < count else "y"}
        for condition, count in kept.items()
        for number, user in enumerate(USERS)
    )


def test_a_leading_baseline_is_compared_with_the_next_best(written):
    systems = {"Base": texts([5, 6] * 20), "Poor": texts([1, 2] * 20), "Fair": texts([4, 3] * 20)}
    contest = written([TEXT], explanations=systems).pages[TEXT].contest
    assert (contest.comparison.system, contest.system_count, contest.baseline_is_first) == ("Fair", 3, True)
    assert contest.comparison.claim.verdict is Verdict.WORSE


def test_a_lone_system_has_a_mean_and_no_contest(written):
    page = written([TEXT], explanations={"A": texts([6] * 40)}).pages[TEXT]
    assert page.contest is None and page.best_mean.value == 1


def test_the_gap_that_is_named_is_of_the_group_behind(written):
    users = pd.DataFrame({"user": USERS, "plan": ["free"] * 20 + ["paid"] * 20})
    systems = {"A": texts([5, 6] * 10 + [1, 2] * 10)}
    page = written([TEXT], explanations=systems, users=users, user_groups=["plan"]).pages[TEXT]
    assert page.gap.group == "plan=paid" and page.gap.value < 0


def test_each_share_is_judged_against_its_own_control(written):
    lists = logged(original=40, without=4, only=21, without_random=36, only_random=20)
    report = written([COUNTERFACTUAL], explanations={"A": {"counterfactuals": lists}})
    (finding,) = report.pages[COUNTERFACTUAL].findings
    assert (finding.necessity.mean.value, finding.necessity.random.value) == pytest.approx((0.9, 0.1))
    assert finding.necessity.gain.verdict is Verdict.BETTER
    assert finding.sufficiency.gain.verdict is Verdict.UNDECIDED


def test_the_explanations_of_a_few_people_are_not_published(written):
    report = written([TEXT], explanations={"A": texts([1, 2, 3, 4])})
    with pytest.raises(UserError, match="rests on 4 people"):
        report.results.refuse_if_too_few()


def test_each_file_says_how_it_was_read(written, tmp_path):
    texts([3] * 40).rename(columns={"text": "output"}).assign(note=1).to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "words.txt").write_text("pool\n")
    options = {"vocabulary": tmp_path / "words.txt"}
    report = written([TEXT], explanations={"A": tmp_path / "a.csv"}, explanation_options=options)
    assert report.results.readings == [
        "A's explanations from a.csv: user = user, item = item, text = output, reference = reference; "
        "unused: note",
        "vocabulary from words.txt: one feature to a line",
    ]


def test_gates_know_the_explanations_baseline_and_primary_measure(written):
    references = [f"the {word} room was quiet and clean" for word in ("big", "small", "blue") * 20]
    pairs = pd.DataFrame({"user": range(60), "item": range(60), "reference": references})
    texts = {"Good": references, "Poor": ["a room", "quiet was it", "the pool"] * 20}
    explanations = {name: pairs.assign(text=text) for name, text in texts.items()}
    gates = [{"better-than": "baseline"}]
    report = written(["explanation-text", "gates"], explanations=explanations, baseline="Poor", gates=gates)
    assert report.results.main_measure == "rouge-l"
    assert report.results.outline_of("bleu-1").baseline == "Poor"
    assert report.pages["gates"].facts.verdict == "pass"
