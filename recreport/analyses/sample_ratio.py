"""Whether an experiment's arms have their planned sizes."""

from collections.abc import Mapping

import numpy as np

from recreport.analyses.registry import Findings, section
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import rows_of_arm
from recreport.stats.allocation import sample_ratio


def add_sample_ratio(
    out: Findings, name: str, sizes: Mapping[str, int], allocation: Mapping[str, float]
) -> None:
    """Test the sizes of the planned arms against their shares. The readers have left out any other arm."""
    planned, total = [allocation.get(arm, 1.0) for arm in sizes], sum(sizes.values())
    for (arm, size), share in zip(sizes.items(), planned, strict=True):
        out.add(name, "arm-share", size / total, size, system=arm)
        out.add(name, "planned-share", share / sum(planned), system=arm)
    out.add(name, "sample-ratio-p", sample_ratio(list(sizes.values()), planned), total)
    out.facts["allocated"] = bool(allocation)


@section("sample-ratio", position=43)
def arms_of_the_study(evidence: Evidence, out: Findings) -> None:
    """The same check where the study's own systems are the arms."""
    if (found := evidence.observations) is None or found.paired or len(found.systems) < 2:
        return
    measured = {system: rows_of_arm(found.values, system) for system in found.systems}
    if evidence.scores:
        # A user whose outcome is missing was assigned all the same.
        parts = evidence.scores.scenarios.values()
        measured = {system: np.concatenate([part.assigned[system] for part in parts]) for system in measured}
    sizes = {
        system: found.design.take(rows).count_users(int(rows.sum())) for system, rows in measured.items()
    }
    add_sample_ratio(out, "arms", sizes, out.study.allocation)
    out.facts["unit"] = "row" if found.unit == "row" else "user"
