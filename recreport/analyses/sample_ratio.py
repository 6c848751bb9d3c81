"""Whether an experiment's arms have their planned sizes."""

from collections.abc import Mapping

import numpy as np

from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import rows_of_arm
from recreport.pages.sample_ratio import SampleRatioFacts
from recreport.stats.allocation import sample_ratio

declare_statistics("arm-share", "planned-share", "sample-ratio-p")


def add_sample_ratio(
    out: Findings, name: str, sizes: Mapping[str, int], allocation: Mapping[str, float]
) -> None:
    """Test the sizes of the planned arms against their shares. The readers have left out any other arm."""
    planned, total = [allocation.get(arm, 1.0) for arm in sizes], sum(sizes.values())
    for (arm, size), share in zip(sizes.items(), planned, strict=True):
        out.add(name, "arm-share", size / total, size, system=arm)
        out.add(name, "planned-share", share / sum(planned), system=arm)
    out.add(name, "sample-ratio-p", sample_ratio(list(sizes.values()), planned), total)


@section("sample-ratio", Part.DIFFERENCES, after="arms")
def arms_of_the_study(evidence: Evidence, out: Findings) -> SampleRatioFacts | None:
    """The same check where the study's own systems are the arms."""
    if (found := evidence.observations) is None or found.paired or len(found.systems) < 2:
        return None
    measured = {system: rows_of_arm(found.values, system) for system in found.systems}
    if evidence.scores:
        # A user whose outcome is missing was assigned all the same.
        parts = evidence.scores.scenarios.values()
        measured = {system: np.concatenate([part.assigned[system] for part in parts]) for system in measured}
    sizes = {
        system: found.design.take(rows).count_users(int(rows.sum())) for system, rows in measured.items()
    }
    add_sample_ratio(out, "arms", sizes, out.study.allocation)
    return SampleRatioFacts("arms", "row" if found.unit == "row" else "user", bool(out.study.allocation))
