"""Allow for answers that are missing more often for one system, since raters skip what they dislike."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.response import threaten_if_uneven
from recreport.data import Floats
from recreport.evidence.observations import Observations
from recreport.inputs.roles import fold
from recreport.user_studies.evidence.answers import Answers, Question
from recreport.user_studies.evidence.gathering import UserStudyEvidence
from recreport.user_studies.inputs.long import Kind, key_codes

_LEAST_FINISHED, _LEAST_FINISHED_IN_GROUP = 0.5, 0.2
_REMEDY = (
    "Collect the missing answers. If the design or chance left them out, "
    "say so under `accept: {uneven-response: REASON}`."
)

Response = tuple[dict[str, Floats], stats.Design]
"""For each system, 1 where it was rated, 0 where it was not and NaN where no one was asked; the design."""


def add_response_threats(out: Findings, gathered: UserStudyEvidence, kind: Kind) -> None:
    """Record a threat to each pair of systems of which one has a clearly larger share of answers."""
    own = gathered.answers.observations(kind, [], out.study.comparisons == "all")
    if own is None:
        return
    for question, asked in gathered.answers.by_question.items():
        values = own.of(measure := question.measure)
        for pair in (pair for pair in own.pairs if set(pair) <= values.keys()):
            if own.paired:
                response, design = _among_partners(own, {system: values[system] for system in pair})
            else:
                response, design = _among_those_asked(gathered.blanks, question, asked)
            without = partial(_without, own, measure.name)
            threaten_if_uneven(out, own, measure, pair, response, design, without, _REMEDY)


def _among_partners(own: Observations, values: dict[str, Floats]) -> Response:
    """Where raters judge both systems, an answer on only one lacks its partner, with a blank or no row."""
    known = {system: ~np.isnan(column) for system, column in values.items()}
    either = np.any(list(known.values()), axis=0)
    response = {system: np.where(either, rows, np.nan) for system, rows in known.items()}
    # The gaps bias these very answers. Crossed with a handful of items, no share of them would be clear.
    factors = (one for one in (own.design.user, own.design.repetition, own.design.seed) if one is not None)
    widest = max(factors, key=lambda codes: len(np.unique(codes)), default=None)
    return response, stats.Design(own.design.confidence, widest)


def _among_those_asked(blanks: pa.Table, question: Question, asked: Answers) -> Response:
    """Groups of raters may differ in size by design, so only blanks and abandoned tasks count as missing."""
    spellings = [one for one in pc.unique(blanks["question"]).to_pylist() if fold(one) == fold(question.name)]
    is_own = pc.is_in(blanks["question"], pa.array(spellings, pa.string()))
    blanks = blanks.filter(pc.and_(is_own, pc.equal(blanks["kind"], question.kind)))
    table = pa.concat_tables(one.select(["rater", "system"]) for one in (asked.table, blanks))
    table = pa.concat_tables([table, _abandoned(table)])
    answered = np.arange(len(table)) < len(asked)
    response = {one: np.where(pc.equal(table["system"], one), answered, np.nan) for one in asked.systems}
    return response, stats.Design(asked.design.confidence, key_codes(table, "rater"))


def _abandoned(asked: pa.Table) -> pa.Table:
    """A row for each task that a rater never reached, where each has one system and most finish."""
    rater = key_codes(asked, "rater")
    _, first, tasks = np.unique(rater, return_index=True, return_counts=True)
    system, due = key_codes(asked, "system")[first], tasks.max()
    is_separate = key_codes(asked, "rater", "system").max() == rater.max()
    # A group in which few reach that number may have been set fewer.
    finished = np.bincount(system, tasks == due) / np.maximum(1, np.bincount(system))
    if (
        not is_separate
        or np.mean(tasks == due) < _LEAST_FINISHED
        or finished.min() < _LEAST_FINISHED_IN_GROUP
    ):
        return asked.slice(0, 0)
    return asked.take(np.repeat(first, due - tasks))


def _without(own: Observations, measure: str, system: str, is_trimmed: NDArray[np.bool_]) -> Observations:
    """The bounds compare all of one system's answers with the rest of the other's, and so break the pairs."""
    trimmed = {(system, measure): np.where(is_trimmed, np.nan, own.values[system, measure])}
    return replace(own, values=own.values | trimmed, paired=False)
