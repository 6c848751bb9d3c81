"""What the explanations say: their text and features, read or simulated, and scored."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from recreport.data import Codes
from recreport.errors import UserError
from recreport.evidence.baselines import choose_baseline
from recreport.evidence.trials import Trial
from recreport.explanations.data import ExplainedPairs, Explanations
from recreport.explanations.evidence.aligned import AlignedScores, by_user, observe
from recreport.explanations.evidence.meaning import Meaning, measure_meaning
from recreport.explanations.evidence.measures import MEASURES
from recreport.explanations.inputs.reading import read_explanations
from recreport.explanations.inputs.scores import without_failure_codes
from recreport.explanations.measures.controls import control_explanations
from recreport.explanations.measures.scores import Lexicon, SystemScores, score_system
from recreport.explanations.measures.supplied import score_supplied, supplied_measures
from recreport.explanations.settings import ExplanationStudy
from recreport.inputs.ids import UNKNOWN
from recreport.support.cache import Cache


@dataclass(frozen=True)
class Content:
    """The explanations of user-item pairs, with the scores of their text and features."""

    pairs: ExplainedPairs
    aligned: AlignedScores
    """Each system's scores have a row for each of the explained pairs."""
    same_pairs: bool
    """False where systems explain different items, and so are paired by user alone."""
    controls: dict[str, dict[str, SystemScores]]
    """By system and control, with the same rows as the system's own scores."""
    meaning: Meaning
    supplied: list[str]
    """The measures that are columns of the tables, or plugins'."""


def load_explanations(study: ExplanationStudy, trial: Trial | None) -> ExplainedPairs | None:
    """Read or simulate the study's explanations. Returns None if it has none of either kind."""
    writers = {name: system.simulated for name, system in study.explanations.items() if system.simulated}
    if not writers:
        pairs = read_explanations(study.explanations, study.explanation_options)
        if pairs is None or "failure-codes" in study.accept:
            return pairs
        return without_failure_codes(pairs, study.explanation_options.judges)
    if not (study.data and study.data.simulated and trial and trial.train):
        raise UserError("Simulated explanations need `data: simulated`.")
    if any(system.table for system in study.explanations.values()):
        raise UserError("Simulated explanations cannot be compared with those in files.")
    from recreport.explanations.models.reviews import simulate_explanations

    return simulate_explanations(trial.corpus, trial.truth, trial.train, writers, study.seed)


def measure_content(study: ExplanationStudy, explained: ExplainedPairs, cache: Cache) -> Content:
    """Score the explanations and their controls, and line the systems up by pair or else by user."""
    supplied = supplied_measures(explained, study.explanation_options)
    if taken := sorted(supplied.keys() & MEASURES.keys()):
        raise UserError(f"The name '{taken[0]}' is that of a built-in measure. Rename your own.")
    scores, controls, meaning = _score(study, explained, list(supplied), cache)
    given = {name: system.given for name, system in explained.systems.items()}
    base = given[choose_baseline(study, list(given), study.explanation_options.baseline)]
    same_pairs = all(2 * (own & base).sum() >= min(own.sum(), base.sum()) for own in given.values())
    rows: dict[str, Codes]
    if same_pairs:
        rows = {name: np.where(own, np.arange(len(own)), UNKNOWN) for name, own in given.items()}
        users = explained.user
    else:
        rows, users = by_user({name: pc.if_else(own, explained.user, None) for name, own in given.items()})
    aligned = observe(study, "explanation", scores, rows, users, list(supplied.values()))
    columns = frozenset(name for system in explained.systems.values() for name in system.scores)
    aligned = replace(aligned, observations=replace(aligned.observations, personal_measures=columns))
    measured = [measure.name for measure in aligned.observations.measures if measure.name in supplied]
    return Content(explained, aligned, same_pairs, controls, meaning, measured)


def _score(
    study: ExplanationStudy, explained: ExplainedPairs, supplied: list[str], cache: Cache
) -> tuple[dict[str, SystemScores], dict[str, dict[str, SystemScores]], Meaning]:
    """Score systems and controls alike. The models get them all at once, to embed each text once."""
    lexicon, everything = Lexicon(explained), []

    def score(explanations: Explanations) -> SystemScores:
        scored = score_system(lexicon, explanations, study.explanation_options.rouge == "peter")
        score_supplied(scored, explained, explanations, supplied)
        everything.append((explanations, scored))
        return scored

    scores = {name: score(system) for name, system in explained.systems.items()}
    controls = {}
    for name, system in explained.systems.items():
        donated = control_explanations(explained, system, study.seed, study.min_group_size)
        controls[name] = {control: score(explanations) for control, explanations in donated.items()}
    meaning = measure_meaning(study, explained, [explanations for explanations, _ in everything], cache)
    for run in meaning.runs:
        for (_, scored), by_model in zip(everything, run.scores, strict=True):
            for name, values in by_model.each.items():
                scored.add({name: values}, ~np.isnan(values))
    return scores, controls, meaning
