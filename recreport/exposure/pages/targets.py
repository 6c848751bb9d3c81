"""Exposure against its targets. In every function, `measure` is that of items or that of providers."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import attrgetter

from recreport.exposure.pages.concentration import ascending, compared_column, leading_system, starred_table
from recreport.render.figures import Figure
from recreport.render.report import Id, Report, Tabs, html_only
from recreport.render.tables.columns import Column, column
from recreport.render.tables.model import Table
from recreport.render.text import counted
from recreport.results import Claim, Row

TARGETS = {
    "ideal": "the ideal policy",
    "catalogue": "catalogue share",
    "equal": "equal shares",
    "custom": "the study’s target",
}
_MOST_CANDIDATES = 3
_OF_GROUPS = (
    *("l2-to-ideal", "kl-to-ideal", "js-to-ideal"),
    *("kl-to-catalogue", "kl-to-equal", "kl-to-custom", "js-to-custom"),
)


def divergence_columns(report: Report, statistics: Iterable[str]) -> list[Column]:
    """A column for each divergence, such as "kl-to-ideal"."""
    columns = []
    for statistic in statistics:
        kind, _, target = statistic.split("-")
        header = f"{kind.upper()} to {'target' if target == 'custom' else target}"
        columns.append(compared_column(report, header, statistic, "scientific" if kind == "l2" else "number"))
    return columns


def divergence_table(report: Report, measure: str, units: str, statistics: Iterable[str]) -> Table | None:
    """How far the exposure of single items or providers, which are the `units`, lies from its targets."""
    caption = (
        f"How far exposure over {units} lies from a target. L2, KL (Kullback–Leibler) and "
        "JS (Jensen–Shannon) are distances, which chance alone keeps above 0."
    )
    columns, ginis = divergence_columns(report, statistics), report.rows("gini", measure=measure)
    return starred_table(report, [measure, "divergences"], ginis, columns, caption)


def share_table(report: Report, measure: str, id: Id, labels: list[str], which: str) -> Table | None:
    """A line for each group: its share of exposure under each system, and the change from the baseline."""
    study = report.study
    shown = [study.baseline, *study.candidates[:_MOST_CANDIDATES]]
    columns = [column(shown[0], style="percent")]
    for system in shown[1:]:
        columns += [
            column(system, system=system, style="percent"),
            column(
                f"Change under {system}, points",
                "share-difference",
                system=system,
                versus=shown[0],
                style="points",
            ),
        ]
    columns.append(column("Ideal policy", "ideal-share", system=leading_system(report), style="percent"))
    caption = f"The share of exposure that goes to {which}, with {report.level} intervals."
    if study.candidates:
        caption += (
            f" Changes are from {study.baseline}. They are not tested, and among many some exclude 0 by luck."
        )
    shares = report.rows("share", measure=measure, group=labels, system=study.baseline)
    return report.table(id, shares, by=["group"], columns=columns, caption=caption)


@dataclass(frozen=True)
class InfiniteDivergence:
    """Systems that expose something whose target is zero, which makes their KL divergence infinite."""

    target: str
    systems: list[str]
    largest_share: Row


def infinite_divergences(report: Report, measure: str, attribute: str = "") -> list[InfiniteDivergence]:
    """One for each target that has any, over an attribute's groups or else over single items or providers."""
    return [
        InfiniteDivergence(name, [row.system for row in shares], max(shares, key=attrgetter("value")))
        for target, name in TARGETS.items()
        if (shares := report.rows(f"share-outside-{target}", measure=measure, group=attribute))
    ]


def clearest_departures(excesses: Iterable[Claim]) -> tuple[Row | None, Row | None]:
    """The clear over-exposure and the clear under-exposure whose intervals lie furthest from none."""
    clear = [claim for claim in excesses if claim.is_clear and math.isfinite(claim.estimate.value)]
    over = [claim.estimate for claim in reversed(clear) if claim.is_higher]
    under = [claim.estimate for claim in clear if not claim.is_higher]
    return max(over, key=attrgetter("low"), default=None), min(under, key=attrgetter("high"), default=None)


@dataclass(frozen=True)
class Departure:
    """A group that clearly gets more or less exposure than the ideal policy would give it."""

    group: str
    excess: Row


@dataclass(frozen=True)
class GroupExposure:
    """What is said and shown of one attribute's groups. The departures are those of `system`."""

    attribute: str
    shown_groups: int
    closer: tuple[Row, Row] | None
    """The divergences of `system` and the baseline, the lower first, if they clearly differ."""
    system: str
    over: Departure | None
    under: Departure | None
    infinite: list[InfiniteDivergence]
    shares: Figure | None
    changes: Tabs
    divergences: Table | None

    @property
    def displays(self) -> list[Figure | Tabs | Table | None]:
        return [self.shares, self.changes, self.divergences]


def group_exposures(
    report: Report, measure: str, groups: Mapping[str, list[str]]
) -> dict[str, GroupExposure]:
    """`groups` gives, for each attribute, the labels of its groups that have rows."""
    return {name: _group_exposure(report, measure, name, labels) for name, labels in groups.items()}


def _group_exposure(report: Report, measure: str, attribute: str, labels: list[str]) -> GroupExposure:
    system = leading_system(report)
    over, under = (
        Departure(excess.group.removeprefix(f"{attribute}="), excess) if excess else None
        for excess in clearest_departures(
            report.claims("excess", measure=measure, system=system, group=labels)
        )
    )
    divergences = starred_table(
        report,
        [measure, "targets", attribute],
        report.rows("l2-to-ideal", measure=measure, group=attribute),
        divergence_columns(report, _OF_GROUPS),
        f"How far exposure by {attribute} lies from each target. 0 is a match, "
        "but chance alone keeps a divergence above it. "
        "The supplement has all three divergences for each.",
    )
    return GroupExposure(
        attribute,
        len(labels),
        _closer(report, measure, attribute, labels),
        system,
        over,
        under,
        infinite_divergences(report, measure, attribute),
        _shares_figure(report, measure, attribute, labels),
        html_only(
            share_table(
                report, measure, [measure, "changes", attribute], labels, f"each group by {attribute}"
            )
        ),
        divergences,
    )


def _closer(report: Report, measure: str, attribute: str, labels: list[str]) -> tuple[Row, Row] | None:
    """A noisier system has a larger divergence by chance, so the further one must also clearly depart."""
    study, keys = report.study, {"measure": measure, "group": attribute}
    claim = report.claim(
        None, statistic="js-to-ideal-difference", system=study.lead, versus=study.baseline, **keys
    )
    if claim is None or not claim.is_clear:
        return None
    nearer, further = ascending(report.rows("js-to-ideal", system=[study.lead, study.baseline], **keys))
    departs = report.clear("excess", measure=measure, system=further.system, group=labels)
    return (nearer, further) if departs else None


def _shares_figure(report: Report, measure: str, attribute: str, labels: list[str]) -> Figure | None:
    featured = report.rows("share", measure=measure, group=labels, system=report.study.featured)
    if not (shares := [row for row in featured if math.isfinite(row.value)]):
        return None
    shares += report.rows("ideal-share", measure=measure, group=labels, system=shares[0].system)
    shares += report.rows(["catalogue-share", "custom-share"], measure=measure, group=labels)
    count = int(report.require(measure=measure, statistic="groups", group=attribute).value)
    largest = f", for the {len(labels)} largest of {counted(count, 'group')}" if count > len(labels) else ""
    return report.figure(
        "group_shares",
        [measure, "shares", attribute],
        shares,
        attribute=attribute,
        caption=f"Share of exposure by {attribute}{largest}. "
        "A point above its bar is more than the ideal policy would give.",
        alt="Each group’s share of exposure as a point for each system, over a bar for the ideal share "
        "and a line for the catalogue’s.",
    )
