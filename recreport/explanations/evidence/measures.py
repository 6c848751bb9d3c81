"""The record of each measure of explanations, in the order in which one is chosen to lead."""

from dataclasses import replace
from math import inf

from recreport.explanations.data import RANDOM
from recreport.results import Measure

_ROUGE = (
    "For each explanation, the F measure of the words (1), word pairs (2) or longest common subsequence (L) "
    "that it shares with its reference. P and R are the precision and recall."
)
_PETER = (
    "ROUGE as PETER's code has it: an n-gram counts once however often it occurs, and ROUGE-L is "
    "PR(P² + R²)/(P³ + R³)."
)
_BLEU = (
    "Over all explanations together, with no smoothing: the geometric mean of the clipped n-gram precisions, "
    "lowered where the generated length c falls short of the references' length r."
)
_ACCURACY = (
    "An explanation's set of features against the true set. Undefined without true features, and precision "
    "also where the explanation names none."
)


def _measure(name: str, label: str, meaning: str = "", reference: str = "", **more: object) -> Measure:
    return replace(Measure(name, label, meaning=meaning, reference=reference), **more)  # type: ignore[arg-type]


_MEANING = [
    _measure(
        "bertscore-f1",
        "BERTScore",
        "A model's score: each token is matched to the nearest in the other text by the cosine of their "
        "vectors. It is the F measure of the two means, with no idf weights and no rescaling.",
        "zhang2020",
    ),
    _measure(
        "embedding-similarity",
        "Embedding similarity",
        "A model's score: the cosine between the embeddings of an explanation and of its reference.",
        bounds=(-1.0, 1.0),
    ),
    *(
        measure
        for prefix, suffix, premise in (("", "", "its reference"), ("fact-", " (facts)", "its item's facts"))
        for measure in (
            _measure(
                f"{prefix}entailment",
                f"Entailment{suffix}",
                f"A model's score: the share of an explanation's sentences that follow from {premise}.",
            ),
            _measure(
                f"{prefix}contradiction",
                f"Contradiction{suffix}",
                f"A model's score: whether any sentence of an explanation contradicts {premise}.",
                higher_is_better=False,
            ),
        )
    ),
    _measure(
        "sentiment-agreement",
        "Sentiment agreement",
        "A model's score: whether an explanation is positive for a high rating, and negative for a low one.",
    ),
    _measure("bertscore-precision", "BERTScore P"),
    _measure("bertscore-recall", "BERTScore R"),
]
_TEXT = [
    *(_measure(f"rouge-{kind}", f"ROUGE-{kind.upper()}", _ROUGE, "lin2004") for kind in "l12"),
    _measure("feature-f1", "Feature F1", _ACCURACY, "tan2021"),
    _measure("feature-precision", "Feature precision", _ACCURACY, "tan2021"),
    _measure("feature-recall", "Feature recall", _ACCURACY, "tan2021"),
    _measure("fmr", "FMR", "Feature matching ratio: whether the requested feature is named.", "li2020"),
    _measure(
        "sentence-bleu",
        "Sentence BLEU",
        "BLEU-4 of each explanation alone, with one added to the counts of 2-, 3- and 4-grams.",
    ),
    *_MEANING,
    *(_measure(f"rouge-{kind}(peter)", f"ROUGE-{kind.upper()} (PETER)", _PETER) for kind in "12l"),
    *(
        _measure(f"rouge-{kind}-{part}", f"ROUGE-{kind.upper()} {part[0].upper()}")
        for kind in "12l"
        for part in ("precision", "recall")
    ),
    _measure("length", "Length in tokens", bounds=(0, inf), higher_is_better=None),
    _measure("feature-count", "Features named", bounds=(0, inf), higher_is_better=None),
    _measure("empty", "Empty", higher_is_better=False),
    _measure("featureless", "No feature", higher_is_better=False),
    *(
        _measure(
            f"bleu-{order}",
            f"BLEU-{order}",
            _BLEU,
            "papineni2002",
            formula=r"\min(1, e^{1 - r/c}) \, (P_1 \cdots P_n)^{1/n}",
        )
        for order in range(1, 5)
    ),
    _measure("usr", "USR", "Unique sentence ratio: distinct token sequences over explanations.", "li2020"),
    _measure(
        "fcr", "FCR", "Feature coverage ratio: the share of the vocabulary that is ever named.", "li2020"
    ),
    _measure(
        "fd",
        "FD",
        "Feature diversity: the mean number of features that two of the N explanations share, from each "
        "feature's count c. Lower is more diverse.",
        "li2020",
        formula=r"\sum_f c_f (c_f - 1) / (N (N - 1))",
        bounds=(0, inf),
        higher_is_better=False,
    ),
]
_LISTS = [
    _measure("mep", "MEP", "The share of a list's top items that are explainable.", "abdollahi2017"),
    _measure(
        "mer", "MER", "The share of a user's explainable items that are among the top items.", "abdollahi2017"
    ),
    _measure("fidelity", "Fidelity", "The share of all lists' top items that are explainable.", "peake2018"),
    _measure("own-fidelity", "Own fidelity", "The share of all top items that the system itself explains."),
]
_COUNTERFACTUAL = [
    _measure(
        "pn", "Necessity", "Whether the item leaves the top once its explanation is removed.", "tan2021"
    ),
    _measure("ps", "Sufficiency", "Whether the item stays in the top on its explanation alone.", "tan2021"),
    _measure("fns", "Harmonic mean", "The harmonic mean of mean necessity and mean sufficiency.", "tan2021"),
    _measure(
        "performance-shift",
        "Performance shift",
        "The share of the primary ranking metric's mean M that is lost once the explanation is removed.",
        formula="(M - M') / M",
        bounds=(-inf, 1),
    ),
]
_CONTROLS = [
    Measure(measure.name + RANDOM, f"{measure.label}, random", measure.bounds, None)
    for measure in _COUNTERFACTUAL
]
MEASURES = {measure.name: measure for measure in (*_TEXT, *_LISTS, *_COUNTERFACTUAL, *_CONTROLS)}
UNCONTROLLED = ("length", "feature-count", "empty", "featureless", "usr", "fcr", "fd")
"""The measures that never look at the truth, so that giving explanations to other people changes nothing."""
