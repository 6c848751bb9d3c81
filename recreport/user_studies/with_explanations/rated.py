"""The automatic measures of the explanations that raters judged."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.titles import item_titles
from recreport.explanations.analyses.cases import make_redactor
from recreport.explanations.analyses.showing import hide_history
from recreport.explanations.data import ExplainedPairs
from recreport.explanations.evidence.gathering import ExplanationEvidence
from recreport.explanations.evidence.measures import MEASURES
from recreport.explanations.inputs.aligning import pair_names
from recreport.explanations.pages.meaning import LIKENESS, SHARES
from recreport.inputs.ids import UNKNOWN, positions
from recreport.results import Measure
from recreport.user_studies.evidence.answers import Answers

FEATURE_MEASURES = ("feature-f1", "feature-precision", "feature-recall")
TEXT_MEASURES = ("rouge-l", "rouge-1", "rouge-2")
_TRACKED = (
    *TEXT_MEASURES,
    "sentence-bleu",
    *FEATURE_MEASURES,
    "fmr",
    *LIKENESS,
    *SHARES,
    "length",
    "pn",
    "ps",
)


def pair_ids(explained: ExplainedPairs) -> tuple[pa.Array, pa.Array]:
    """Each pair's user and item. In files that go by row, the item is the row's number."""
    if explained.user is None or explained.item is None:
        return pa.repeat("", len(explained)), pa.array(np.arange(1, len(explained) + 1)).cast(pa.string())
    return explained.user, explained.item


def automatic_values(evidence: Evidence, answers: Answers) -> dict[Measure, Floats]:
    """Each automatic measure of the explanation that each answer is about. NaN where none matches."""
    rated = pair_names(answers.table["user"], answers.table["item"])
    values: dict[Measure, Floats] = defaultdict(lambda: np.full(len(answers), np.nan))
    tracked = [MEASURES[name] for name in _TRACKED]
    if content := evidence.derived(ExplanationEvidence).content:
        tracked += [one for one in content.aligned.observations.measures if one.name in content.supplied]
    for system, pairs, each in _scored(evidence):
        if system in answers.systems:
            pair = positions(rated, pairs)
            rows = (pair != UNKNOWN) & (answers.system == answers.systems.index(system))
            for measure in (one for one in tracked if one.name in each):
                values[measure][rows] = each[measure.name][pair[rows]]
    return values


def redact_rated(evidence: Evidence, text: str, system: str, user: str, item: str) -> str:
    """Return a rated text without what a case would hide of it."""
    if not (content := evidence.derived(ExplanationEvidence).content):
        return text
    redactor = make_redactor(evidence, content)
    text = redactor.redact(text, user)
    pair = pair_names(pa.array([user]), pa.array([item]))
    row = int(positions(pair, pair_names(*pair_ids(content.pairs)))[0])
    if row == UNKNOWN or system not in content.pairs.systems:
        return text
    return hide_history(text, item_titles(evidence), redactor, system, row)


def _scored(evidence: Evidence) -> Iterator[tuple[str, pa.Array, dict[str, Floats]]]:
    """Each system's pairs and their values."""
    if content := evidence.derived(ExplanationEvidence).content:
        pairs = pair_names(*pair_ids(content.pairs))
        for system, scored in content.aligned.scores.items():
            yield system, pairs, scored.each
    if (tested := evidence.derived(ExplanationEvidence).faithfulness) and tested.aligned:
        for system, scored in tested.aligned.scores.items():
            probes = tested.tests[system].probes
            users, items = ([getattr(probe, key) for probe in probes] for key in ("user", "item"))
            yield system, pair_names(pa.array(users, pa.string()), pa.array(items, pa.string())), scored.each
