"""Systems, arms and conditions with too few people. Nothing can be merged, so they get no report."""

from collections.abc import Sequence

from recreport.analyses.registry import Findings
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations
from recreport.results import Measure


def count_people(out: Findings, found: Observations, measures: Sequence[Measure] = ()) -> None:
    """Check each system's and each comparison's estimates of these measures, by default all."""
    for measure in measures or found.measures:
        for systems, rows in found.bases(measure).items():
            note_people(
                out, f"{measure.label} of {' against '.join(systems)}", found.design.users_among(rows)
            )


def count_evidence(evidence: Evidence, out: Findings) -> None:
    """Check the lists or scores. A feature with evidence of its own checks that in its analysis."""
    if evidence.observations and not evidence.of_topics:
        count_people(out, evidence.observations)


def note_people(out: Findings, what: str, people: int) -> None:
    if 0 < people < out.study.min_group_size:
        out.results.too_few[what] = people
