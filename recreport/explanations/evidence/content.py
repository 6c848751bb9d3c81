"""What the explanations say: their text and features, read or simulated, and scored."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from recreport.data import Codes
from recreport.errors import UserError
from recreport.evidence.baselines import choose_baseline
from recreport.evidence.trials import Trial
from recreport.explanations.data import ExplainedPairs
from recreport.explanations.evidence.aligned import AlignedScores, by_user, observe
from recreport.explanations.inputs.reading import read_explanations
from recreport.explanations.measures.scores import score_explanations
from recreport.explanations.settings import ExplanationStudy
from recreport.inputs.ids import UNKNOWN


@dataclass(frozen=True)
class Content:
    """The explanations of user-item pairs, with the scores of their text and features."""

    pairs: ExplainedPairs
    aligned: AlignedScores
    """Each system's scores have a row for each of the explained pairs."""
    same_pairs: bool
    """False where systems explain different items, and so are paired by user alone."""


def load_explanations(study: ExplanationStudy, trial: Trial | None) -> ExplainedPairs | None:
    """Read or simulate the study's explanations. Returns None if it has none of either kind."""
    writers = {name: system.simulated for name, system in study.explanations.items() if system.simulated}
    if not writers:
        return read_explanations(study.explanations, study.explanation_options)
    if not (study.data and study.data.simulated and trial and trial.train):
        raise UserError("Simulated explanations need `data: simulated`.")
    if any(system.table for system in study.explanations.values()):
        raise UserError("Simulated explanations cannot be compared with those in files.")
    from recreport.explanations.models.reviews import simulate_explanations

    return simulate_explanations(trial.corpus, trial.truth, trial.train, writers, study.seed)


def measure_content(study: ExplanationStudy, explained: ExplainedPairs) -> Content:
    """Score the explanations, and line the systems up by pair or, failing that, by user."""
    scores = score_explanations(explained, peter=study.explanation_options.rouge == "peter")
    given = {name: system.given for name, system in explained.systems.items()}
    base = given[choose_baseline(study, list(given), study.explanation_options.baseline)]
    same_pairs = all(2 * (own & base).sum() >= min(own.sum(), base.sum()) for own in given.values())
    rows: dict[str, Codes]
    if same_pairs:
        rows = {name: np.where(own, np.arange(len(own)), UNKNOWN) for name, own in given.items()}
        users = explained.user
    else:
        rows, users = by_user({name: pc.if_else(own, explained.user, None) for name, own in given.items()})
    return Content(explained, observe(study, "explanation", scores, rows, users), same_pairs)
