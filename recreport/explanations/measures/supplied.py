"""Measures that the study supplies: columns of scores, and plugins."""

from collections.abc import Sequence
from math import inf

import numpy as np
import pyarrow as pa

from recreport.data import Floats
from recreport.errors import UserError, nearest
from recreport.evidence.directions import known_direction
from recreport.explanations.data import ExplainedPairs, Explanations
from recreport.explanations.measures.scores import SystemScores
from recreport.explanations.plugins import DEFINITIONS, Batch, Definition
from recreport.explanations.settings import ExplanationOptions
from recreport.results import Measure

MODEL_SCORED = "(model-scored)"
"""What follows the label of a judge's scores, wherever it is printed."""


def supplied_measures(explained: ExplainedPairs, options: ExplanationOptions) -> dict[str, Measure]:
    """Return the record of each measure that `measures` and `judges` name, by its name in lower case."""
    measures = {}
    for typed in options.supplied:
        name, is_judged, model = typed.lower(), typed in options.judges, options.judges.get(typed)
        if any(name in system.scores for system in explained.systems.values()):
            label = typed[0].upper() + typed[1:].replace("_", " ")
            meaning = "A column of scores that came with the explanations."
            bounds, direction = (-inf, inf), known_direction(name)
        elif plugin := DEFINITIONS.get(name):
            label, meaning = plugin.label, plugin.meaning or "A plugin's measure."
            bounds, direction = plugin.bounds, plugin.higher_is_better
            is_judged, model = is_judged or bool(plugin.model), model or plugin.model
        else:
            raise UserError(
                f"The measure '{typed}' is neither a column of the explanations nor a plugin's. "
                + nearest(typed, [*explained.unused_scores, *DEFINITIONS])
            )
        if is_judged:
            label += f" {MODEL_SCORED}"
            meaning += f" The scores are those of {model or 'a model'}, and not of people."
        measures[name] = Measure(name, label, bounds, direction, meaning)
    return measures


def score_supplied(
    scored: SystemScores, explained: ExplainedPairs, system: Explanations, names: Sequence[str]
) -> None:
    """Add the named measures to one system's scores. A control has no columns, so only plugins score it."""
    for name in names:
        if name in system.scores:
            scored.add({name: system.scores[name]}, ~np.isnan(system.scores[name]))
        elif not any(name in other.scores for other in explained.systems.values()):
            values = _ask_plugin(DEFINITIONS[name], explained, system, scored.features)
            scored.add({name: values}, ~np.isnan(values))


def _ask_plugin(
    plugin: Definition, explained: ExplainedPairs, system: Explanations, features: pa.Array | None
) -> Floats:
    rows = np.flatnonzero(system.given)

    def cells(column: pa.Array | None) -> list:
        return [None] * len(rows) if column is None else column.take(rows).to_pylist()

    batch = Batch(
        [text or "" for text in cells(system.text)],
        [names or [] for names in cells(features)],
        *map(cells, (explained.reference, explained.user, explained.item)),
    )
    try:
        scores = np.array(list(plugin.score(batch)), float)
    except Exception as error:
        raise UserError(f"The measure '{plugin.name}' failed: {type(error).__name__}: {error}") from error
    if scores.shape != rows.shape:
        raise UserError(
            f"The measure '{plugin.name}' gave {scores.size} values for {len(rows)} explanations."
        )
    low, high = plugin.bounds
    if (outside := np.isinf(scores) | (scores < low) | (scores > high)).any():
        raise UserError(
            f"The measure '{plugin.name}' gave {scores[outside][0]:g}, "
            f"which is no finite number from {low:g} to {high:g}."
        )
    values = np.full(len(explained), np.nan)
    values[rows] = scores
    return values
