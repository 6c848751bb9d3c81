"""Whether an experiment's arms have their planned sizes."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from recreport.analyses.clusters import check_clusters
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.analyses.response import check_response
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import Observations, rows_of_arm
from recreport.pages.sample_ratio import ALARM, SampleRatioFacts
from recreport.results import Measure, Threat
from recreport.stats.allocation import sample_ratio
from recreport.stats.sequential import always_valid_p

declare_statistics("arm-share", "planned-share", "sample-ratio-p")


def add_sample_ratio(
    out: Findings,
    name: str,
    sizes: Mapping[str, int],
    allocation: Mapping[str, float],
    measures: Iterable[Measure],
    planned_users: int = 0,
) -> None:
    """Test the sizes of the planned arms against their shares. The readers have left out any other arm.

    A mismatch is a threat to every comparison of the arms on `measures`. With `planned_users`, the test
    is sequential.
    """
    planned, total = [allocation.get(arm, 1.0) for arm in sizes], sum(sizes.values())
    for (arm, size), share in zip(sizes.items(), planned, strict=True):
        out.add(name, "arm-share", size / total, size, system=arm)
        out.add(name, "planned-share", share / sum(planned), system=arm)
    p = sample_ratio(list(sizes.values()), planned)
    test = out.add(
        name, "sample-ratio-p", always_valid_p(p, total, planned_users) if planned_users else p, total
    )
    if test.value < ALARM:
        finding = "the arms do not have their planned sizes" if allocation else "the arms differ in size"
        remedy = "Find out which users were lost or misassigned"
        remedy += "." if allocation else ', or state the plan with the setting "allocation".'
        finding += f" (sample-ratio p < {ALARM}), so they may not hold comparable users"
        out.threaten(
            Threat("sample-ratio", finding, remedy, [measure.name for measure in measures], list(sizes))
        )


@section("sample-ratio", Part.DIFFERENCES, after="arms")
def arms_of_the_study(evidence: Evidence, out: Findings) -> SampleRatioFacts | None:
    """The same check where the study's own systems are the arms."""
    if (
        (observations := evidence.observations) is None
        or observations.paired
        or len(observations.systems) < 2
    ):
        return None
    measured = {system: rows_of_arm(observations.values, system) for system in observations.systems}
    if evidence.scores:
        # A user whose outcome is missing was assigned all the same.
        parts = evidence.scores.scenarios.values()
        measured = {system: np.concatenate([part.assigned[system] for part in parts]) for system in measured}
        _check_responses(out, observations, measured)
    _check_assignment(out, evidence, measured)
    sizes = {
        system: observations.design.take(rows).count_users(int(rows.sum()))
        for system, rows in measured.items()
    }
    add_sample_ratio(out, "arms", sizes, out.study.allocation, observations.measures)
    return SampleRatioFacts(
        "arms", "row" if observations.unit == "row" else "user", bool(out.study.allocation)
    )


def _check_assignment(out: Findings, evidence: Evidence, assigned: Mapping[str, NDArray[np.bool_]]) -> None:
    source, observations = evidence.scores or evidence.corpus, evidence.observed
    tables = [
        source.user_attributes if source else None,
        evidence.scores.user_labels if evidence.scores else None,
    ]
    columns = {name: table[name] for table in filter(None, tables) for name in table.column_names}
    if columns and (user := observations.design.user) is not None:
        flags = np.array(list(assigned.values()))
        rows = np.flatnonzero(flags.any(axis=0))
        check_clusters(out, observations.take(rows), flags.argmax(axis=0)[rows], columns, user[rows])


def _check_responses(
    out: Findings, observations: Observations, assigned: Mapping[str, NDArray[np.bool_]]
) -> None:
    for measure in observations.measures:
        values = observations.of(measure)
        response = {arm: np.where(assigned[arm], ~np.isnan(own), np.nan) for arm, own in values.items()}
        check_response(
            out, observations, measure, response, lambda rows: observations.take(np.flatnonzero(~rows))
        )
