"""Refuse sources of uncertainty that cannot work, before the work that they would waste."""

from collections.abc import Sequence

import numpy as np

from recreport.errors import UserError
from recreport.evidence.trials import Trial
from recreport.features import feature_parts
from recreport.inputs.schemas import RUN
from recreport.inputs.table import open_with_roles
from recreport.study import Source, Study
from recreport.support.limits import refuse_over
from recreport.uncertainty.beliefs import read_intents, read_labels, read_memberships
from recreport.uncertainty.settings import uncertainty_of

MOST_INTENTS = 100
_LEAST_SHARE_SHARDED = 0.1


def has_score_sd(source: Source) -> bool:
    """Return whether a file of lists has both scores and their standard deviations."""
    return {"score", "score-sd"} <= open_with_roles(source, RUN)[1].keys()


def check_uncertainty(study: Study, trials: Sequence[Trial] = ()) -> None:
    """Without trials, checks the files by themselves; with them, also against the truth."""
    asked = uncertainty_of(study)
    if asked.item_attributes and not feature_parts("item_findings"):
        raise UserError("uncertainty.item-attributes needs the exposure feature, which is not registered.")
    judgments = []
    if asked.labels and asked.labels.file:
        judgments.append(read_labels(asked.labels.file, study.threshold))
    if asked.intents:
        judgments.append(intents := read_intents(asked.intents, study.threshold))
        refuse_over(int(intents.intent.max()) + 1, MOST_INTENTS, "intents for one user")
    memberships = [read_memberships(source, name) for name, source in asked.item_attributes.items()]
    sources = study.systems.values() if isinstance(study.systems, dict) else [study.systems]
    if asked.model and not any(isinstance(source, Source) and has_score_sd(source) for source in sources):
        raise UserError(
            "uncertainty.model needs lists with the columns 'score' and 'score_sd'; none has both."
        )
    for trial in trials[:1]:
        for file in judgments:
            file.matched(trial.corpus, trial.truth)
        for groups in memberships:
            groups.items(trial.corpus)
    if asked.shards and trials:
        _check_shards(asked.shards, np.concatenate([np.diff(trial.truth.offsets) for trial in trials]))


def _check_shards(shards: int, relevant: np.ndarray) -> None:
    # The chance that each number of shards is filled, as relevant items fall into them one by one.
    filled, kept = np.eye(shards + 1)[0], 0.0
    taken = np.arange(shards + 1) / shards
    for requests in np.bincount(np.minimum(relevant, 50 * shards)):
        kept += requests * filled[-1]
        filled = filled * taken + np.roll(filled * (1 - taken), 1)
    if kept < max(2, _LEAST_SHARE_SHARDED * len(relevant)):
        raise UserError(
            f"uncertainty.shards is {shards}, but only about {kept:,.0f} of {len(relevant):,} users would "
            f"have a relevant item in every shard: half of them have no more than {np.median(relevant):g}."
        )
