from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from benchmarks.calibration import explanations as calibration
from benchmarks.calibration.runner import Cell
from recreport import stats
from recreport.errors import UserError
from recreport.explanations.data import SHUFFLED
from recreport.explanations.inputs.scores import score_cells
from recreport.inputs import Table
from recreport.stats.prediction_powered import prediction_powered_mean

PLUGIN = """
from recreport.explanations.plugins import Definition, register

register(Definition("names-item", "Names the item", lambda batch: {}, bounds=(0, 1)))
"""


@pytest.fixture
def judged():
    rng = np.random.default_rng(0)
    quality, numbers = rng.normal(size=400), np.arange(400).astype(str)
    return pd.DataFrame(
        {
            "user": "u" + numbers,
            "item": "i" + numbers,
            "text": "about i" + numbers,
            "LLM_score": 4 + quality / 2 + rng.normal(0, 0.2, 400),
            "people": np.clip(np.rint(3 + quality), 1, 5),
        }
    )


def with_ratings(written, judged, rated):
    ratings = rated[["user", "item"]].assign(system="A", rater=rated.user, helpfulness=rated.people)
    return written(
        ["judges"],
        explanations={"A": judged.drop(columns="people")},
        explanation_options={"judges": {"llm_score": "Llama 3"}},
        user_study={"ratings": ratings, "scale": [1, 5]},
    )


def test_a_named_column_is_a_measure_and_another_is_pointed_out(written, judged):
    worse = judged.assign(LLM_score=judged.LLM_score - judged.people / 10).iloc[::-1]
    report = written(
        ["explanation-text"],
        explanations={"A": judged, "B": worse},
        explanation_options={"judges": "LLM_score"},
        higher_is_better="LLM_score",
    )
    assert report.row("llm_score", "median", "A").value == pytest.approx(judged.LLM_score.median())
    difference = report.row("llm_score", "mean-difference", "B", versus="A")
    assert difference.value == pytest.approx(-judged.people.mean() / 10)
    assert "LLM score (model-scored)" in report.text("summary") and "clearly worse" in report.text("summary")
    assert "not reported (people)" in report.text("explanation-text")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("llm_scor", "Did you mean 'LLM_score'"), ("length", "built-in"), ("verdict", "column 'verdict'")],
)
def test_a_column_that_is_no_measure_is_refused(written, judged, name, cause):
    table = judged.assign(length=1, verdict="fine")
    with pytest.raises(UserError, match=cause):
        written(["explanation-text"], explanations={"A": table}, explanation_options={"measures": name})


def test_a_plugins_measure_gets_controls_and_is_checked(written, judged, tmp_path):
    def run(scores):
        (tmp_path / "mine.py").write_text(PLUGIN.format(scores))
        settings = {"plugins": tmp_path / "mine.py", "explanation_options": {"measures": "names-item"}}
        return written(["explanation-text"], explanations={"A": judged}, **settings)

    report = run("[item in text.split() for item, text in zip(batch.item, batch.text)]")
    assert report.row("names-item", "mean", "A").value == 1
    assert report.row("names-item", "control", "A", versus=SHUFFLED).value == 0
    for scores, cause in ("[1]", "1 values for 400"), ("[2] * 400", "from 0 to 1"), ("1 / 0", "ZeroDivision"):
        with pytest.raises(UserError, match=cause):
            run(scores)


def test_a_biased_judge_narrows_the_interval_and_does_not_move_it(written, judged):
    report = with_ratings(written, judged, judged[:100])
    keys = {"scenario": "question=rating:helpfulness"}
    powered, alone = (
        report.row("llm_score", name, "A", **keys) for name in ("prediction-powered", "rated-mean")
    )
    line = np.polyfit(judged.LLM_score[:100], judged.people[:100], 1)
    assert powered.value == pytest.approx(np.polyval(line, judged.LLM_score.mean()))
    assert powered.low < judged.people.mean() < powered.high < judged.LLM_score.mean()
    assert powered.high - powered.low < 0.75 * (alone.high - alone.low)
    assert report.row("llm_score", "spearman", **keys).value > 0.8
    assert "(model-scored), whose rank correlation" in report.text("judges")


def test_ratings_that_are_few_or_handpicked_give_no_estimate(written, judged):
    for rated, cause in (
        (judged[:15], "fewer than 20"),
        (judged.nlargest(100, "LLM_score"), "not drawn at random"),
    ):
        report = with_ratings(written, judged, rated)
        assert not report.results.rows.has_statistic("prediction-powered")
        assert cause in report.text("judges")


def test_a_constant_judge_leaves_each_explanation_one_vote():
    rated, answers = np.array([0, 0, 0, 1, 2]), np.array([5.0, 5, 5, 1, 3])
    estimate = prediction_powered_mean(np.ones(9), stats.Design(), rated, answers, stats.Design(), (1, 5))
    assert estimate.value == pytest.approx(3)


def test_prediction_powered_intervals_cover():
    rates = Cell("quick", partial(calibration.judge, calibration.JUDGED[0])).measure(300)
    assert rates[calibration.COVERED] >= 93 and rates[calibration.WIDTH] < 80


@pytest.mark.parametrize("bias", [2, -1])
def test_a_judge_that_reverses_peoples_ranking_is_called_out(written, judged, bias):
    rated = judged[:100][["user", "item"]].assign(rater=judged.user, helpfulness=judged.people)
    texts = judged.drop(columns="people")
    report = written(
        ["judges"],
        explanations={"A": texts, "B": texts.assign(LLM_score=texts.LLM_score + bias + judged.people / 50)},
        explanation_options={"judges": "llm_score", "primary": "llm_score"},
        higher_is_better=["llm_score", "helpfulness"],
        user_study={
            "ratings": pd.concat(
                [
                    rated.assign(system="A"),
                    rated.assign(system="B", helpfulness=(rated.helpfulness - 1).clip(1)),
                ]
            ),
            "scale": [1, 5],
        },
    )
    for section in "summary", "explanation-text":
        assert ("It puts B clearly ahead of A" in report.text(section)) == (bias > 0)
    claim = report.results.claim(report.row("llm_score", "mean-difference", "B", versus="A"))
    assert claim.verdict == ("cannot tell" if bias > 0 else "worse")
    assert report.pages["judges"].agreement.statistic == "spearman-within-systems"
    assert report.pages["judges"].agreement.value > 0.7


@pytest.mark.parametrize("form", ["Score: {}", "Rating: [[{}]]", "**Score:** {}/5", "[RESULT] {}", "**{}**"])
def test_a_score_may_have_its_label(form):
    def cells(*texts):
        return score_cells(Table("a.csv", pa.table({"judge": texts}), {"score": "judge"}, str), "score")

    assert cells(form.format(4), form.format(2)).tolist() == [4, 2]
    with pytest.raises(UserError, match="is not a number"):
        cells(form.format(4) + ", or perhaps 3")


def test_pass_and_fail_are_scores_only_as_a_pair():
    def cells(*texts):
        return score_cells(Table("a.csv", pa.table({"judge": texts}), {"score": "judge"}, str), "score")

    assert cells("PASS", "Fail", "passed").tolist() == [1, 0, 1]
    for other in "4", "failed":
        with pytest.raises(UserError, match="is not a number"):
            cells(other, "failed")
