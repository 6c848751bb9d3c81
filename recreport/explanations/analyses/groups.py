"""Divide scored explanations among the study's groups of users, without exposing a few people."""

from dataclasses import replace

import numpy as np

from recreport.analyses.findings import Findings
from recreport.analyses.privacy import note_changes
from recreport.data import Codes
from recreport.errors import UserError
from recreport.evidence.disclosure import Breakdown
from recreport.evidence.gathering import Evidence
from recreport.evidence.groupings import make_groupings
from recreport.evidence.leaks import would_leak
from recreport.evidence.observations import Observations
from recreport.evidence.privacy import protect
from recreport.explanations.evidence.aligned import AlignedScores
from recreport.groups.grouping import attribute_name
from recreport.inputs.attributes import read_attributes
from recreport.inputs.ids import UNKNOWN
from recreport.inputs.schemas import USERS
from recreport.support.arrays import distinct_values


def group_by_user(out: Findings, evidence: Evidence, aligned: AlignedScores) -> AlignedScores:
    """Return the rows that every system has a primary value for, in the study's groups of users.

    Only measures that are defined on all those rows stay, so that no estimate rests on a handful of people.
    Where no groups can be published, `aligned` is returned as it is.
    """
    study, observations = evidence.study, aligned.observations
    source = evidence.prepared.users if evidence.prepared else study.users
    user = observations.design.user
    if source is None or aligned.user_ids is None or user is None or not study.user_groups:
        if study.user_groups and study.grouped_evidence == ["explanations"]:
            raise UserError("'user-groups' needs 'users', and a user column in the explanations.")
        return aligned
    attributes = read_attributes(source, USERS)
    attributes.count_missing(aligned.user_ids, "user")
    if evidence.observations is None:
        # Otherwise the audit has this line already.
        out.say_how_read([f"users from {attributes.reading}"])
    table = attributes.of(aligned.user_ids)
    # The ranking sections also know groups by activity and taste, which need a training set.
    named = [
        names for names in study.user_groups if not evidence.trials or _has_all(table.column_names, names)
    ]
    rows = np.flatnonzero(~np.isnan(list(observations.of(observations.primary).values())).any(axis=0))
    if len(distinct_values(user[rows])) < 2 * study.min_group_size:
        return aligned

    settings = study.model_copy(update={"user_groups": named, "request_groups": []})
    groupings, _ = make_groupings(settings, user[rows], None, table, [])
    shared = aligned.take(rows)
    complete = [
        measure
        for measure in observations.measures
        if not any(np.isnan(values).any() for values in shared.observations.of(measure).values())
    ]
    grouped = protect(
        replace(shared.observations, measures=complete, groupings=groupings), study.min_group_size
    )

    # The means over all rows are published too, so the rows that no group holds must be many or none.
    breakdowns = _breakdowns_of_all(grouped, rows, len(observations))
    leaking = [measure for measure in complete if would_leak(observations, measure, breakdowns)]
    withheld = [(measure.name, one.name) for measure in leaking for one in grouped.groupings]
    grouped = replace(grouped, disclosure=replace(grouped.disclosure, withheld=withheld))
    note_changes(out, grouped)
    if observations.primary in leaking:
        return aligned
    return _with_complete_pools(replace(shared, observations=grouped, published=breakdowns))


def _breakdowns_of_all(grouped: Observations, rows: Codes, count: int) -> list[Breakdown]:
    """Each grouping of these rows among `count`, with the other rows as one further group."""
    breakdowns = []
    for grouping in grouped.groupings:
        codes = np.full(count, grouping.codes.max() + 1)
        codes[rows] = grouping.codes
        breakdowns.append(Breakdown(codes=codes))
    return breakdowns


def _with_complete_pools(aligned: AlignedScores) -> AlignedScores:
    """Keep only the pooled measures that a system has on every row."""
    scores = {}
    for system, own in aligned.scores.items():
        if ((rows := aligned.rows[system]) != UNKNOWN).all():
            complete = {name: pooling for name, pooling in own.pooled.items() if pooling.defined[rows].all()}
            scores[system] = replace(own, pooled=complete)
    return replace(aligned, scores=scores)


def _has_all(columns: list[str], names: list[str]) -> bool:
    try:
        return all(attribute_name(name, columns) for name in names)
    except UserError:
        return False
