import numpy as np
import pyarrow as pa
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from recreport.explanations.data import ExplainedPairs, Explanations
from recreport.explanations.inputs.reading import read_explanations
from recreport.explanations.measures.features import highlight
from recreport.explanations.measures.scores import score_explanations
from recreport.explanations.settings import Explainer, ExplanationOptions


def score(texts=None, references=None, features=None, tokenizer="unicode", **truth):
    columns = {"text": texts, "features": features}
    system = Explanations(
        np.ones(len(texts or features), bool), **{k: pa.array(v) for k, v in columns.items() if v is not None}
    )
    truth = {name: pa.array(values) for name, values in (truth | {"reference": references}).items() if values}
    return score_explanations(ExplainedPairs({"A": system}, tokenizer=tokenizer, **truth), peter=True)["A"]


def overall(scored, measure):
    if measure in scored.each:
        return np.nanmean(scored.each[measure])
    rows = np.flatnonzero(scored.pooled[measure].defined)
    return scored.pooled[measure].over(rows, rows).value


def test_three_pairs_worked_by_hand():
    scored = score(
        ["the room was clean and the staff was nice", "the the pool is great", "good food"],
        [
            "the room was very clean and the staff was friendly",
            "the pool is small but great",
            "the food was good",
        ],
    )
    expected = {
        **{
            "bleu-1": 0.681451,
            "bleu-4": 0.396682,
            "rouge-1": 0.745348,
            "rouge-2": 0.383442,
            "rouge-l": 0.634237,
        },
        **{"rouge-1(peter)": 0.755556, "rouge-2(peter)": 0.383442, "rouge-l(peter)": 0.610266},
    }
    assert {name: overall(scored, name) for name in expected} == pytest.approx(expected, abs=1e-6)


def sentences(least):
    words = st.sampled_from(["a", "b", "c", "d", "e5"])
    return st.one_of(
        st.lists(words, min_size=least, max_size=8), st.lists(words, min_size=60, max_size=90)
    ).map(" ".join)


@given(st.lists(st.tuples(sentences(0), sentences(1)), min_size=1, max_size=5))
def test_agrees_with_sacrebleu_and_rouge_score(pairs):
    texts, references = map(list, zip(*pairs, strict=True))
    scored = score(texts, references)
    for order in range(1, 5):
        theirs = sacrebleu.BLEU(tokenize="none", smooth_method="none", max_ngram_order=order)
        expected = theirs.corpus_score(texts, [references]).score / 100
        assert overall(scored, f"bleu-{order}") == pytest.approx(expected, abs=1e-9)
    smoothed = sacrebleu.BLEU(tokenize="none", smooth_method="add-k")
    for row, (text, reference) in enumerate(pairs):
        expected = smoothed.corpus_score([text], [[reference]]).score / 100
        assert scored.each["sentence-bleu"][row] == pytest.approx(expected, abs=1e-9)
        for kind, theirs in RougeScorer(["rouge1", "rouge2", "rougeL"]).score(reference, text).items():
            ours = [
                scored.each[f"rouge-{kind[-1].lower()}{part}"][row] for part in ("-precision", "-recall", "")
            ]
            assert ours == pytest.approx(list(theirs))


def test_peplers_published_numbers(real_data):
    file = Explainer.model_validate(real_data("expl-pepler-tripadvisor") / "generated.txt")
    scored = score_explanations(read_explanations({"A": file}, ExplanationOptions()), peter=True)["A"]
    expected = {
        **{"bleu-1": 0.148138, "bleu-4": 0.009845, "usr": 0.624879},
        **{"rouge-1": 0.152471, "rouge-2": 0.019307, "rouge-l": 0.136212},
        **{"rouge-1(peter)": 0.155598, "rouge-2(peter)": 0.019441, "rouge-l(peter)": 0.122002},
    }
    assert {name: overall(scored, name) for name in expected} == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("text", "reference", "expected"),
    [
        ("очень тихий номер", "очень тихий номер", 1),
        ("очень шумный номер", "очень тихий номер", 2 / 3),
        ("房间很安静。", "房间很安静", 1),
        ("房间很吵", "房间很大", 3 / 4),
        ("ห้องเงียบ", "ห้องเงียบ", 1),
        ("कमरा शांत है", "कमरा बड़ा है", 2 / 3),
        ("ＶＥＲＹ quiet, Cafe\u0301!", "very quiet café", 1),
        ("👍", "👍", 1),
    ],
)
def test_any_script(text, reference, expected):
    assert score([text], [reference]).each["rouge-1"] == pytest.approx([expected])


def test_an_empty_explanation_scores_zero_and_is_counted():
    scored = score(["very quiet room", "bad food", None], ["very quiet room"] * 3)
    assert scored.each["rouge-1"].tolist() == [1, 0, 0]
    assert scored.each["empty"].tolist() == [0, 0, 1]


def test_a_pair_without_a_reference_is_undefined():
    scored = score(["a b", "c d"], ["a b", None])
    np.testing.assert_equal(scored.each["rouge-1"], [1, np.nan])
    assert overall(scored, "bleu-1") == 1


def test_tokenized_text_keeps_case_and_punctuation():
    assert score(["Good food ."], ["good food ."], tokenizer="whitespace").each["rouge-1"] == pytest.approx(
        [2 / 3]
    )


def test_unique_sentences_are_told_by_their_tokens():
    assert overall(score(["Good food!", "good  food", "food good", "good"]), "usr") == 0.75


def test_feature_diversity_of_one_explanation_is_undefined():
    assert np.isnan(overall(score(features=[["pool"]]), "fd"))


@given(st.lists(st.lists(st.sampled_from("abcde"), max_size=4), min_size=2, max_size=8).filter(any))
def test_feature_diversity_and_coverage_by_brute_force(features):
    scored = score(features=features, vocabulary=list("abcz"))
    shared = [len({*a} & {*b}) for i, a in enumerate(features) for b in features[:i]]
    assert overall(scored, "fd") == pytest.approx(np.mean(shared))
    assert overall(scored, "fcr") == len(set().union(*features) & set("abc")) / 4


def test_feature_accuracy_uses_sets_and_leaves_out_what_is_undefined():
    scored = score(
        features=[["Pool", "pool", "bar"], [], ["bar"]], true_features=[["pool", "gym", "spa"], ["gym"], []]
    )
    np.testing.assert_allclose(scored.each["feature-precision"], [1 / 2, np.nan, np.nan])
    np.testing.assert_allclose(scored.each["feature-recall"], [1 / 3, 0, np.nan])
    np.testing.assert_allclose(scored.each["feature-f1"], [2 / 5, 0, np.nan])


def test_features_and_phrases_are_found_in_text():
    scored = score(
        ["Great Battery-life!", "life of the battery", "life, batteryless", "电池很好"],
        ["battery life", "screen", "nothing", "电池"],
        vocabulary=["battery life", "battery", "screen", "电池"],
        requested=["battery life", "battery life", "life", None],
    )
    assert scored.features.to_pylist() == [
        ["battery", "battery life", "life"],
        ["battery", "life"],
        ["life"],
        ["电池"],
    ]
    np.testing.assert_equal(scored.each["fmr"], [1, 0, 1, np.nan])
    np.testing.assert_equal(scored.each["feature-recall"], [1, 0, np.nan, 1])


def test_a_phrase_does_not_run_from_one_text_into_the_next():
    assert score(["good battery", "life is good"], vocabulary=["battery life"]).features.to_pylist() == [
        [],
        [],
    ]


def test_highlighting_keeps_the_text_as_written():
    pieces = highlight("<b>Battery life</b> and batteries", ["battery life"], "unicode")
    assert pieces == [("<b>", False), ("Battery life", True), ("</b> and batteries", False)]
