"""Score a study's explanations and their controls with the language models that it names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from recreport.data import Codes
from recreport.errors import UserError
from recreport.explanations.data import ExplainedPairs, Explanations
from recreport.explanations.language.locating import locate
from recreport.explanations.language.tasks import Task
from recreport.explanations.measures import meaning
from recreport.explanations.measures.meaning import ModelScores
from recreport.explanations.settings import ExplanationStudy
from recreport.support.cache import Cache
from recreport.support.seeds import generator

FACTS = "fact-"
"""The prefix of the measures that check explanations against the facts about their items."""
_REFERENCES = "references: a reference column, or `reviews` under `explanation-options`"


@dataclass(frozen=True)
class ModelRun:
    """One model's scores against one kind of truth."""

    task: Task
    scores: list[ModelScores]
    """In the order in which the systems were given, before any controls."""
    against_facts: bool = False


@dataclass(frozen=True)
class Meaning:
    """All that the language models said."""

    runs: list[ModelRun] = field(default_factory=list)
    sample_size: int | None = None
    """The number of pairs that the models scored, or None if they scored all."""
    neutral_rating: float | None = None


def measure_meaning(
    study: ExplanationStudy, explained: ExplainedPairs, systems: Sequence[Explanations], cache: Cache
) -> Meaning:
    """Run each model that the study names over `systems`, which are explanations of the `explained` pairs."""
    options = study.explanation_options
    if not options.models:
        return Meaning()
    _check_inputs(explained, list(options.models))
    neutral = _neutral_rating(explained, options.neutral_rating) if "sentiment" in options.models else None
    # Every model is found before any runs, so that a mistyped name costs no time.
    tasks = [Task(name, locate(name, model), cache, model.layer) for name, model in options.models.items()]
    sample = np.sort(
        generator(study.seed, "model sample").permutation(len(explained))[: options.model_sample]
    )
    runs = [run for task in tasks for run in _runs(task, explained, systems, sample, neutral)]
    return Meaning(runs, len(sample) if len(sample) < len(explained) else None, neutral)


def _runs(
    task: Task,
    explained: ExplainedPairs,
    systems: Sequence[Explanations],
    sample: Codes,
    neutral: float | None,
) -> Iterator[ModelRun]:
    # A system that gives no text has no score, where an empty text would score 0.
    systems = [own if own.text is not None else Explanations(np.zeros_like(own.given)) for own in systems]
    if task.name == "sentiment":
        assert neutral is not None
        yield ModelRun(task, meaning.score_sentiment(task, systems, neutral, sample))
    elif task.name != "entailment":
        yield ModelRun(task, meaning.score_likeness(task, systems, explained.reference, sample))
    else:
        for prefix, premises in ("", explained.reference), (FACTS, explained.facts):
            if premises is not None:
                scores = meaning.score_entailment(task, systems, premises, sample, prefix)
                yield ModelRun(task, scores, against_facts=bool(prefix))


def _check_inputs(explained: ExplainedPairs, tasks: Sequence[str]) -> None:
    systems = explained.systems.values()
    has_references = explained.reference is not None and explained.reference.null_count < len(explained)
    needs = {
        "bertscore": (has_references, _REFERENCES),
        "similarity": (has_references, _REFERENCES),
        "entailment": (has_references or explained.facts is not None, f"`facts`, or {_REFERENCES}"),
        "sentiment": (
            any(own.rating is not None and not np.isnan(own.rating).all() for own in systems),
            "a rating column in the explanations or the `reviews`",
        ),
    }
    for task in tasks:
        if all(own.text is None for own in systems):
            raise UserError(f"The model for '{task}' needs explanations with a text column.")
        if not needs[task][0]:
            raise UserError(f"The model for '{task}' needs {needs[task][1]}.")


def _neutral_rating(explained: ExplainedPairs, chosen: float | None) -> float:
    """The middle of the ratings' scale, where they show what that is."""
    if chosen is not None:
        return chosen
    ratings = np.concatenate([own.rating for own in explained.systems.values() if own.rating is not None])
    ratings = np.unique(ratings[~np.isnan(ratings)])
    if ratings.tolist() in ([0, 1], [-1, 1]):
        return float(ratings.mean())
    if ratings[0] > 0 and ratings[-1] == 5:
        return 3.0
    raise UserError(
        f"The ratings run from {ratings[0]:g} to {ratings[-1]:g}, which does not say where liking begins. "
        "Under `explanation-options`, set `neutral-rating` to the middle of their scale, as 3 is of 1 to 5."
    )
