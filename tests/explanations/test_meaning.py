import json
import shutil

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.explanations.data import SHUFFLED
from recreport.explanations.language.locating import locate
from recreport.explanations.measures.meaning import sentences
from recreport.explanations.settings import LanguageModel

transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.xdist_group("language models")

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
THINGS = [
    "book",
    "film",
    "album",
    "game",
    "hotel",
    "camera",
    "phone",
    "lamp",
    "chair",
    "tent",
    "bike",
    "watch",
]
PAIRS = pd.DataFrame(
    {
        "user": [f"u{n}" for n in range(12)],
        "item": THINGS,
        "reference": [f"I love this {thing}, said Zed." for thing in THINGS],
        "text": [f"Zed likes the {thing}." for thing in THINGS],
    }
)


def downloaded(task, name):
    try:
        locate(task, LanguageModel(name=name))
    except UserError as error:
        pytest.skip(f"no model to test with: {error}")
    return name


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """An untrained model in a folder, which needs no download."""
    folder = tmp_path_factory.mktemp("models") / "tiny"
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *THINGS]
    transformers.BertTokenizer({word: n for n, word in enumerate(words)}).save_pretrained(folder)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1, "num_hidden_layers": 2}
    config = transformers.BertConfig(vocab_size=len(words), max_position_embeddings=16, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture
def report(written):
    def run(models, systems=None, min_group_size=10, **options):
        settings = {
            "explanations": systems or {"A": PAIRS},
            "explanation_options": {"models": models, **options},
        }
        return written(["explanation-meaning"], min_group_size=min_group_size, **settings)

    return run


def test_sentences_end_at_stops_but_not_at_initials():
    text = 'Dr. Who meets J. K. Rowling. "It is 4.5 stars!" she said . ok .\n好。不好。'
    expected = ["Dr. Who meets J. K. Rowling.", '"It is 4.5 stars!"', "she said .", "ok .", "好。", "不好。"]
    assert sentences(text) == expected


def test_bertscore_is_the_packages_and_similarity_the_cosine_of_mean_vectors(report):
    package = pytest.importorskip("bert_score")
    encoder = downloaded("similarity", ENCODER)
    pairs = PAIRS.assign(text=[text + " Truly so." * n for n, text in enumerate(PAIRS.text)])
    ours = report(
        {"bertscore": {"name": encoder, "layer": 5}, "similarity": encoder}, {"A": pairs}, min_group_size=1
    )
    folder = locate("similarity", LanguageModel(name=encoder)).folder
    theirs = package.score(list(pairs.text), list(pairs.reference), model_type=str(folder), num_layers=5)
    for part, values in zip(("precision", "recall", "f1"), theirs, strict=True):
        for statistic in "mean", "min", "max":
            expected = float(getattr(values, statistic)())
            assert ours.row(f"bertscore-{part}", statistic, "A").value == pytest.approx(expected, abs=1e-5)

    embed = transformers.pipeline("feature-extraction", model=str(folder))
    a, b = (
        np.array([np.mean(embed(text)[0], axis=0) for text in pairs[side]]) for side in ("text", "reference")
    )
    cosines = (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    assert ours.row("embedding-similarity", "mean", "A").value == pytest.approx(cosines.mean(), abs=1e-5)
    assert ours.row("embedding-similarity", "control-difference", "A", versus=SHUFFLED).low > 0
    assert f"{encoder}, layer 5 (revision {folder.name})" in ours.text("explanation-meaning", "methods")


def test_a_contradicting_sentence_is_found_and_quoted_without_the_review(report):
    model = downloaded("entailment", "cross-encoder/nli-MiniLM2-L6-H768")
    negated = PAIRS.assign(text=PAIRS.text + [f" Zed hates the {thing}." for thing in THINGS])
    facts = pd.DataFrame({"item": THINGS, "fact": [f"Zed adores the {thing}" for thing in THINGS]})
    found = report({"entailment": model}, {"Real": PAIRS, "Negated": negated}, facts=facts)
    for prefix in "", "fact-":
        assert [found.row(f"{prefix}contradiction", "mean", name).value for name in ("Real", "Negated")] == [
            0,
            1,
        ]
    assert [found.row("fact-entailment", "mean", name).value for name in ("Real", "Negated")] == [1, 0.5]
    assert "100% of Negated's explanations contradict their reference" in found.text("summary").replace(
        "’", "'"
    )
    assert found.pages["explanation-meaning"].contradicting == ("Negated", "Real")
    stored = str(found.results.sections)
    assert "Zed hates the" in stored and "Zed adores" in stored and "I love this" not in stored


def test_sentiment_is_set_against_the_rating(report):
    model = downloaded("sentiment", "distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    pairs = PAIRS.assign(text=["A wonderful read.", "A dull mess."] * 6, rating=[5, 1] * 4 + [1, 5, 3, None])
    agreement = report({"sentiment": model}, {"A": pairs}).row("sentiment-agreement", "mean", "A")
    assert (agreement.value, agreement.n) == (0.8, 10)
    with pytest.raises(UserError, match="neutral-rating"):
        report({"sentiment": model}, {"A": pairs.assign(rating=range(12))})


def test_each_text_is_embedded_once_and_a_second_build_runs_no_model(report, tiny, monkeypatch):
    from recreport.explanations.language.running import Network

    seen, run = [], Network.run
    monkeypatch.setattr(Network, "run", lambda self, inputs: seen.extend(inputs) or run(self, inputs))
    changed = PAIRS.assign(text=["", "book " * 30, *PAIRS.reference[2:]])
    first = report({"bertscore": tiny}, {"A": PAIRS, "B": changed})
    assert len(seen) == len(set(seen)) == 25
    assert [first.row("bertscore-f1", "truncated", name).value for name in "AB"] == [0, 1]
    assert [first.row("bertscore-f1", end, "B").value for end in ("min", "max")] == pytest.approx([0, 1])
    assert str(tiny.parent) not in str(first.results.sections)

    monkeypatch.setattr(Network, "__init__", lambda *_, **__: pytest.fail("a model was loaded"))
    second = report({"bertscore": tiny}, {"A": PAIRS, "B": changed})
    assert second.row("bertscore-f1", "mean", "B") == first.row("bertscore-f1", "mean", "B")
    sampled = report({"bertscore": tiny}, **{"model-sample": 10})
    assert (sampled.row("bertscore-f1", "mean", "A").n, sampled.row("rouge-l", "mean", "A").n) == (10, 12)
    assert "seeded sample of 10 pairs" in sampled.text("explanation-meaning")


@pytest.mark.parametrize(
    ("task", "config", "cause"),
    [
        (
            "similarity",
            {"model_type": "own", "auto_map": {"AutoConfig": "own.A", "AutoModel": "own.B"}},
            "never run",
        ),
        ("entailment", {}, "no label for 'entailment'"),
        ("entailment", {"id2label": {0: "entailment", 1: "contradiction"}}, "no weights for 'classifier"),
        ("sentiment", {}, "needs a rating column"),
    ],
)
def test_an_unfit_model_is_refused(report, tiny, tmp_path, task, config, cause):
    folder = shutil.copytree(tiny, tmp_path / "model")
    (folder / "config.json").write_text(json.dumps(json.loads((tiny / "config.json").read_text()) | config))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(UserError, match=cause):
        report({task: folder})
    assert not (tmp_path / "ran").exists()


def test_a_model_that_cannot_be_had_says_what_to_do(report, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(UserError, match="Build once while online"):
        report({"bertscore": "nobody/nothing"})
    with pytest.raises(UserError, match="Check its spelling"):
        report({"bertscore": "not a name"})


def test_an_empty_explanation_has_no_value_for_contradiction(report):
    model = downloaded("entailment", "cross-encoder/nli-MiniLM2-L6-H768")
    negated = PAIRS.assign(text=[f"Zed hates the {thing}." for thing in THINGS[:8]] + ["", "", " ", "..."])
    found = report({"entailment": model}, {"Real": PAIRS, "Negated": negated, "Mute": PAIRS.assign(text="")})
    share = found.row("contradiction", "mean", "Negated")
    assert (share.value, share.n) == (1, 8)
    assert found.row("entailment", "mean", "Negated").n == 12
    assert "left out of it: 4 for Negated" in found.text("explanation-meaning")
    assert "100% of Negated" in found.text("explanation-meaning")
