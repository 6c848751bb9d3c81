"""What the report says of privacy: the parts with too few people, and what was changed to hide the rest."""

from collections.abc import Sequence

from recreport.analyses.findings import Findings
from recreport.analyses.matching_quantiles import unmatch_quantiles
from recreport.analyses.registry import Part, section
from recreport.evidence.disclosure import Breakdown
from recreport.evidence.gathering import Evidence
from recreport.evidence.leaks import leaked_rows
from recreport.evidence.observations import Observations
from recreport.results import Measure, PrivacyChange


def count_people(out: Findings, observations: Observations, measures: Sequence[Measure] = ()) -> None:
    """Check each system's and each comparison's estimates of these measures, by default all."""
    for measure in measures or observations.measures:
        for systems, rows in observations.bases(measure).items():
            note_people(
                out, f"{measure.label} of {' against '.join(systems)}", observations.design.users_among(rows)
            )
        # Where aligning the blanks leaves a few people isolated, nothing else can hide them.
        if not observations.has_fewer(least := out.study.min_group_size, measure):
            leaked = leaked_rows(observations, measure, [Breakdown()], least)
            people = observations.design.take(leaked).count_users(len(leaked))
            note_people(out, f"A subtraction between the means of {measure.label}", min(people, least - 1))


def note_changes(out: Findings, observations: Observations) -> None:
    """Have the report say what was aligned, pooled or withheld of these protected observations."""
    disclosure = observations.disclosure
    out.results.privacy_changes += [
        *(
            PrivacyChange("aligned", measure, people=people)
            for measure, people in disclosure.set_aside.items()
        ),
        *(PrivacyChange("pooled", breakdown=breakdown) for breakdown in disclosure.pooled),
        *(PrivacyChange("withheld", measure, breakdown) for measure, breakdown in disclosure.withheld),
    ]


def protect_quantiles(out: Findings, observations: Observations) -> None:
    """Keep the percentiles by group from naming a person. Call this once every group's are written."""
    if unmatch_quantiles(out.results, observations):
        out.results.privacy_changes.append(PrivacyChange("percentiles", observations.primary.name))


@section("privacy", Part.RECORD, after="methods", concludes=True)
def privacy(evidence: Evidence, out: Findings) -> dict[str, str] | None:
    if evidence.observations:
        protect_quantiles(out, evidence.observations)
    return {} if out.results.privacy_changes else None


def count_evidence(evidence: Evidence, out: Findings) -> None:
    """Check the lists or scores. A feature with evidence of its own checks that in its analysis."""
    if evidence.observations and not evidence.of_topics:
        count_people(out, evidence.observations)
        note_changes(out, evidence.observations)


def note_people(out: Findings, what: str, people: int) -> None:
    if 0 < people < out.study.min_group_size:
        out.results.too_few[what] = people
