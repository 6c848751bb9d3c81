"""The measures that ask a language model: BERTScore, similarity, entailment and sentiment."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import regex

from recreport.data import Codes, Floats
from recreport.explanations.data import Explanations
from recreport.explanations.language.tasks import Task

_MEASURES_OF = {
    "bertscore": ("bertscore-precision", "bertscore-recall", "bertscore-f1"),
    "similarity": ("embedding-similarity",),
}
# An initial or a common abbreviation ends no sentence.
_SENTENCE_END = regex.compile(
    r"(?<=[.!?][\"'”’)]*)(?<!\b(?:\p{Lu}|(?i:mrs?|ms|dr|st|jr|vs|vol|e\.g|i\.e))\.)\s+|(?<=[。！？])|\n+"
)


class Contradiction(NamedTuple):
    """The sentence of an explanation that most clearly contradicts what it was checked against."""

    probability: float
    row: int
    sentence: str
    premise: str


@dataclass
class ModelScores:
    """What one task made of one system's explanations. NaN means undefined."""

    each: dict[str, Floats]
    truncated: int = 0
    """How many explanations were too long for the model, or were set against a text that was."""
    without_sentence: int = 0
    """How many explanations said nothing that could be a contradiction."""
    contradictions: list[Contradiction] = field(default_factory=list)


def sentences(text: str) -> list[str]:
    """Return the sentences of a text, leaving out any piece with no letter or digit."""
    return [piece.strip() for piece in _SENTENCE_END.split(text) if any(map(str.isalnum, piece))]


def _texts(column: pa.Array | None, rows: Codes) -> list[str]:
    cells = [None] * len(rows) if column is None else column.take(rows).to_pylist()
    return [(cell or "").strip() for cell in cells]


def _cases(system: Explanations, truth: pa.Array, sample: Codes) -> list[tuple[int, str, str]]:
    """Each sampled row that has an explanation and a truth, with those two texts."""
    rows = sample[system.given[sample]]
    cases = zip(rows.tolist(), _texts(system.text, rows), _texts(truth, rows), strict=True)
    return [case for case in cases if case[2]]


def _undefined(names: Sequence[str], system: Explanations) -> ModelScores:
    return ModelScores({name: np.full(len(system.given), np.nan) for name in names})


def score_likeness(
    task: Task, systems: Sequence[Explanations], references: pa.Array, sample: Codes
) -> list[ModelScores]:
    """Return each system's BERTScore or embedding similarity. An empty explanation scores 0."""
    names, cases = _MEASURES_OF[task.name], [_cases(system, references, sample) for system in systems]
    answers = task.ask([(text, reference) for own in cases for _, text, reference in own if text])
    scores = [_undefined(names, system) for system in systems]
    # No text has a lower BERTScore than an empty one.
    least = 0.0 if task.name == "bertscore" else -1.0
    for scored, own in zip(scores, cases, strict=True):
        for row, text, reference in own:
            *values, is_truncated = answers[text, reference] if text else [0.0] * (len(names) + 1)
            scored.truncated += int(is_truncated)
            for name, value in zip(names, values, strict=True):
                scored.each[name][row] = max(value, least)
    return scores


def score_entailment(
    task: Task, systems: Sequence[Explanations], premises: pa.Array, sample: Codes, prefix: str = ""
) -> list[ModelScores]:
    """Return the share of each explanation's sentences that its premise entails, and if any contradicts it.

    A sentence takes the model's likeliest label. `prefix` starts the measures' names. An explanation with no
    sentence has an entailment of 0, and no value for contradiction, where 0 would be the best score.
    """
    weights, cases = task.label_weights(), [_cases(system, premises, sample) for system in systems]
    answers = task.ask(
        [(premise, one) for own in cases for _, text, premise in own for one in sentences(text)]
    )
    entailment, contradiction = names = f"{prefix}entailment", f"{prefix}contradiction"
    scores = [_undefined(names, system) for system in systems]
    for scored, own in zip(scores, cases, strict=True):
        for row, text, premise in own:
            if not (parts := sentences(text)):
                scored.each[entailment][row] = 0
                scored.without_sentence += 1
                continue
            scored.each[contradiction][row] = 0
            numbers = np.array([answers[premise, sentence] for sentence in parts])
            probabilities, labels = numbers[:, :-1], numbers[:, :-1].argmax(axis=1)
            scored.truncated += int(numbers[:, -1].any())
            scored.each[entailment][row] = weights["entailment"][labels].mean()
            if (against := weights["contradiction"][labels] * probabilities.max(axis=1)).any():
                scored.each[contradiction][row] = 1
                scored.contradictions.append(
                    Contradiction(against.max(), row, parts[against.argmax()], premise)
                )
    return scores


def score_sentiment(
    task: Task, systems: Sequence[Explanations], neutral: float, sample: Codes
) -> list[ModelScores]:
    """Return whether each explanation leans the way that its rating does. A `neutral` rating has no score."""
    weights = task.label_weights()
    leaning = weights["positive"] - weights["negative"]
    cases = []
    for system in systems:
        rating = np.full(len(system.given), np.nan) if system.rating is None else system.rating
        rows = sample[system.given[sample] & (np.abs(rating[sample] - neutral) > 0)]
        cases.append(list(zip(rows, _texts(system.text, rows), rating[rows] > neutral, strict=True)))
    answers = task.ask([(text,) for own in cases for _, text, _ in own if text])
    scores = [_undefined(["sentiment-agreement"], system) for system in systems]
    for scored, own in zip(scores, cases, strict=True):
        for row, text, is_liked in own:
            agrees = False
            if text:
                *probabilities, is_truncated = answers[text,]
                agrees = (leaning @ probabilities > 0) == is_liked
                scored.truncated += int(is_truncated)
            scored.each["sentiment-agreement"][row] = agrees
    return scores
