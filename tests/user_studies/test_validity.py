import pandas as pd
import pytest
import scipy.stats

from recreport.errors import UserError

EXPLAINED = pd.DataFrame(
    {"user": "u", "item": ["a", "b"], "text": ["nice pool and bar", "quiet room"], "reference": "a pool"}
)


def test_a_measure_is_correlated_with_the_ratings_of_the_same_explanations(written):
    words = [1 + (7 * item) % 11 for item in range(30)]
    explained = pd.DataFrame({"user": "u", "item": range(30), "text": ["so " * count for count in words]})
    ratings = explained[["user", "item"]].assign(rater=1, system="X", use=[1 + count // 3 for count in words])
    found = written(explanations={"X": explained}, user_study=ratings[::-1])
    correlation = found.row("length", "spearman", scenario="question=rating:use")
    assert correlation.value == pytest.approx(scipy.stats.spearmanr(words, ratings.use).statistic)


def test_the_examples_raters_follow_the_features(people):
    assert (
        people.row("feature-f1", "spearman-within-systems", scenario="question=rating:effectiveness").low > 0
    )


def test_the_majoritys_features_are_the_truth(written):
    labels = [(1, "a", "pool|spa"), (2, "a", "Pool|spa"), (3, "a", "bar"), (1, "b", "room"), (2, "b", "bed")]
    ideal = pd.DataFrame(labels, columns=["rater", "item", "features"]).assign(user="u")
    found = written(explanations={"X": EXPLAINED}, user_study={"ideal": ideal})
    precision, recall = (found.row(f"ideal:feature-{name}", "mean", "X") for name in ("precision", "recall"))
    assert (precision.value, recall.value, recall.n) == (0.5, 0.5, 1)
    assert found.row("ideal", "without-majority").value == 1


def test_text_is_scored_against_each_raters(written):
    ideal = pd.DataFrame({"rater": [1, 2], "user": "u", "item": "b", "text": ["quiet room", "small room"]})
    found = written(explanations={"X": EXPLAINED}, user_study={"ideal": ideal})
    assert found.row("ideal:rouge-1", "mean", "X").value == 0.75


def test_ideal_explanations_of_other_items_are_refused(written):
    ideal = pd.DataFrame({"user": ["u"], "item": "z", "text": "room"})
    with pytest.raises(UserError, match="no user and item in common"):
        written(explanations={"X": EXPLAINED}, user_study={"ideal": ideal})


def test_ideal_features_keep_their_case_where_the_tokenizer_does(written):
    pair = pd.DataFrame({"user": ["u"], "item": "a", "features": "WiFi"})
    settings = {"explanations": {"X": pair}, "explanation_options": {"tokenizer": "whitespace"}}
    found = written(["ideal-explanations"], user_study={"ideal": pair}, **settings)
    assert found.row("ideal:feature-f1", "mean", "X").value == 1
