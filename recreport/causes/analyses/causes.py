"""Where a difference comes from: its parts, and the one among them that is confirmed as its cause."""

from dataclasses import replace

from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part as ReportPart
from recreport.analyses.registry import declare_statistics, section
from recreport.causes.analyses.by_items import divide_by_items
from recreport.causes.analyses.by_users import divide_by_users
from recreport.causes.analyses.parts import Division
from recreport.causes.analyses.presence import find_swings
from recreport.causes.analyses.retrieval import Ceilings
from recreport.causes.contrasts import Contrast, contrasts_of
from recreport.causes.credit import Credits
from recreport.causes.item_groupings import ItemGrouping
from recreport.causes.pages.causes import Account, CauseFacts, Split
from recreport.causes.settings import CausesStudy
from recreport.errors import UserError
from recreport.evidence.gathering import Evidence
from recreport.evidence.sampling import has_sampled_lists
from recreport.features import hooks
from recreport.metrics import Metric
from recreport.metrics.built_in import BUILT_IN
from recreport.results import Row

declare_statistics("*-part", "*-part-rest", "*-part-mix", "*-cause", "*-cause-p", "presence*")


@section("causes", ReportPart.DIFFERENCES, needs=["estimates", "monitoring"])
def causes(evidence: Evidence, out: Findings) -> CauseFacts | None:
    """Divide the differences that page one states, and look for groups of items that vanish or flood."""
    # A plugin's metric may score a list for more than its hits.
    metric = next((one for one in evidence.metrics[:1] if one.definition in BUILT_IN), None)
    ceilings = None
    if CausesStudy.of(evidence.study).retrieved:
        if metric is None or not evidence.trials:
            raise UserError("'retrieved' needs 'truth', 'systems' and a built-in primary metric.")
        ceilings = Ceilings(evidence, metric)
        ceilings.add_losses(out)
        out.say_how_read(ceilings.readings)
    # A group of weighted rows may overlap too poorly with a system for its part to be estimated.
    if evidence.observations is None or evidence.observations.is_weighted:
        return None
    is_sampled = has_sampled_lists(evidence)
    accounts = [
        _account(out, contrast, metric, ceilings, is_sampled)
        for contrast in contrasts_of(evidence, out.results)
    ]
    accounts = [account for account in accounts if account.splits or account.swings]
    return CauseFacts(accounts, ceilings.unretrieved if ceilings else {}) if accounts or ceilings else None


def _account(
    out: Findings, contrast: Contrast, metric: Metric | None, ceilings: Ceilings | None, is_sampled: bool
) -> Account:
    item_groupings: list[ItemGrouping] = [
        grouping
        for hook in (hooks("item_groupings") if contrast.trials else ())
        for grouping in hook(out.study, contrast.trials[0])
    ]
    stages = ceilings and ceilings.divide(contrast)
    divisions = [stages] if stages else []
    if metric and contrast.trials:
        divisions += divide_by_items(Credits.of(contrast, metric), item_groupings)
    divisions += [divide_by_users(contrast, one) for one in contrast.observations.groupings if len(one) > 1]
    splits = [Split(one.kind, one.name, _add_parts(out, contrast, one)) for one in divisions]
    cause = _add_cause(out, contrast, divisions)
    swings = [] if is_sampled else _add_swings(out, contrast, item_groupings)
    return Account(
        contrast.total.estimate,
        contrast.old.period,
        contrast.new.period,
        splits,
        cause,
        swings,
        _shared_with_baseline(out, contrast, item_groupings, swings),
    )


def _shared_with_baseline(
    out: Findings, contrast: Contrast, groupings: list[ItemGrouping], swings: list[Row]
) -> list[str]:
    """The groups that swung the same way over time in the baseline's lists, so not through the candidate."""
    baseline, observations = out.results.study.baseline, contrast.observations
    if not swings or contrast.total.estimate.versus or contrast.new.system == baseline:
        return []
    values = observations.of(observations.primary)[baseline]
    new, old = (
        replace(side, system=baseline, values=side.blanked(values)) for side in (contrast.new, contrast.old)
    )
    if not (new.count and old.count):
        return []
    own = {(swing.group, swing.value > 0) for swing in swings}
    return [
        swing.group
        for swing in find_swings(replace(contrast, new=new, old=old), groupings, out.study.patience)
        if swing.p < out.results.alpha and (swing.group, swing.new > swing.old) in own
    ]


def _add_parts(out: Findings, contrast: Contrast, division: Division) -> list[Row]:
    return [
        out.add(
            contrast.total.estimate.measure,
            f"{division.kind}-part{part.suffix}",
            part.estimate,
            None,
            group=part.group or division.name,
            **contrast.keys,
        )
        for part in division.parts
    ]


def _add_cause(out: Findings, contrast: Contrast, divisions: list[Division]) -> Row | None:
    """Add the part that most clearly stands out, if it does so after allowing for every group searched."""
    suspects = [(division, part) for division in divisions for part in division.parts]
    if not suspects:
        return None
    division, part = min(suspects, key=lambda pair: (pair[1].p_as_cause, -abs(pair[1].estimate.value)))
    p = part.p_as_cause * max(1, sum(one.groups_searched for one in divisions))
    if p >= out.results.alpha:
        return None
    keys, measure = contrast.keys | {"group": part.group}, contrast.total.estimate.measure
    return _confirm(out, out.add(measure, f"{division.kind}-cause", part.estimate, None, **keys), p)


def _add_swings(out: Findings, contrast: Contrast, groupings: list[ItemGrouping]) -> list[Row]:
    changes = []
    for swing in find_swings(contrast, groupings, out.study.patience):
        if swing.p < out.results.alpha:
            keys, n = contrast.keys | {"group": swing.group}, contrast.total.estimate.n
            out.add("exposure", "presence-before", swing.old, n, **keys)
            out.add("exposure", "presence-after", swing.new, n, **keys)
            change = out.add("exposure", "presence-change", swing.new - swing.old, n, **keys)
            changes.append(_confirm(out, change, swing.p))
    return changes


def _confirm(out: Findings, row: Row, p: float) -> Row:
    """Make a row a claim for page one. Its p-value is already corrected for those that were not confirmed."""
    keys = {"system": row.system, "versus": row.versus, "group": row.group, "scenario": row.scenario}
    test = out.add(row.measure, f"{row.statistic}-p-adjusted", p, row.n, **keys)
    out.claim_by(row, test, "causes")
    out.nominate([test])
    return row
