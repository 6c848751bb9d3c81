"""The latest period against the one before: who the users are, how they are served, and who leads."""

import numpy as np

from recreport.analyses import breakdowns
from recreport.analyses.findings import Findings
from recreport.analyses.registry import declare_statistics
from recreport.evidence.observations import Observations
from recreport.evidence.periods import Period, both_periods
from recreport.stats.mix import split_mix

declare_statistics("difference-change", "mix-change", "service-change", "share-before", "share-after")


def add_latest_step(out: Findings, observations: Observations, before: Period, after: Period) -> None:
    """Add the change in each pair's difference, and split each system's change by each grouping."""
    both, later = both_periods(observations, before, after)
    measure, step = both.primary, after.label_against(before)
    tests = [
        out.add_tested(measure.name, "difference-change", changes[1], scenario=step, **pair)
        for pair, changes in breakdowns.gap_changes(both, measure, later, 2)
    ]
    out.adjust(tests, "changes in the differences")
    out.nominate(tests)

    if both.is_weighted:
        # A group of weighted rows may overlap too poorly with a system for its mean to be estimated.
        return
    of_mix, of_service = [], []
    for grouping in (one for one in both.groupings if len(one) > 1):
        cells = 2 * grouping.codes.astype(np.intp) + later, 2 * len(grouping)
        for system, values in both.of(measure).items():
            if both.overlap and any(both.overlap.gap_caveats(system, measure.name, *cells)):
                continue
            now, then = np.where(later, values, np.nan), np.where(later, np.nan, values)
            split = split_mix(now, then, grouping.codes, len(grouping), both.design)
            keys = {"system": system, "scenario": step}
            of_mix.append(out.add_tested(measure.name, "mix-change", split.mix, group=grouping.name, **keys))
            of_service.append(
                out.add_tested(measure.name, "service-change", split.within, group=grouping.name, **keys)
            )
            grown = int(np.argmax(split.shares[0] - split.shares[1]))
            for statistic, share in zip(("share-after", "share-before"), split.shares[:, grown], strict=True):
                out.add(measure.name, statistic, share, split.mix.n, group=grouping.labels[grown], **keys)
    out.adjust(of_mix, "changes in the mix of users")
    out.adjust(of_service, "changes within groups")
    # The change within groups is stated only beside a confirmed change in the mix.
    out.nominate(of_mix)
