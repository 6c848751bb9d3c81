"""Exposure against its targets: the ideal policy, catalogue share, equal shares, or the author's table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import declare_statistics
from recreport.data import Floats
from recreport.errors import UserError, nearest
from recreport.exposure.analyses.folds import each_row, row_shares
from recreport.exposure.analyses.pool import POSITIVE, Pool
from recreport.exposure.analyses.shares import SharePool
from recreport.exposure.pages.targets import TARGETS
from recreport.exposure.settings import ExposureStudy
from recreport.exposure.tallies import MOST_GROUPS
from recreport.inputs import Role, Schema
from recreport.inputs.describing import describe
from recreport.inputs.roles import fold, listed
from recreport.inputs.table import open_with_roles, read_columns
from recreport.metrics import Membership, shares
from recreport.metrics.inequality import divergences_from
from recreport.stats.proportions import Replicated
from recreport.study import Source

_BOUNDS = {"l2": (0.0, 2.0), "kl": POSITIVE, "js": (0.0, np.log(2))}
COMPARED = ("gini", "l2-to-ideal", "kl-to-ideal", "js-to-ideal", "kl-to-custom", "js-to-custom")
# Shares typed to two places, such as three of 0.33, miss 1 by this much.
_ROUNDING = 0.0101

declare_statistics(
    *("groups", "share", "ideal-share", "catalogue-share", "custom-share", "excess"),
    "share-difference",
    *(f"share-outside-{target}" for target in TARGETS),
    *(
        f"{kind}-to-{target}{ending}"
        for kind in _BOUNDS
        for target in TARGETS
        for ending in ("", "-difference", "-lower-in")
    ),
    "gini-difference",
    "gini-lower-in",
)


def add_divergences(
    pool: Pool, measure: str, exposure: Floats, targets: Mapping[str, Floats], system: str, group: str = ""
) -> None:
    """Each target has a row for each replicate of `exposure`, or one row for all."""
    add = partial(pool.add, measure, system=system, group=group)
    tables = [np.broadcast_to(target, (len(exposure), target.shape[-1])) for target in targets.values()]
    by_target = zip(*each_row(divergences_from, exposure, *tables), strict=True)
    for name, due, divergences in zip(targets, tables, by_target, strict=True):
        for kind, bounds in _BOUNDS.items():
            add(f"{kind}-to-{name}", [getattr(each, kind) for each in divergences], bounds)
        undue = 0 if due[0].all() else shares(exposure[0])[due[0] == 0].sum()
        add(f"share-outside-{name}", [undue], stats.UNIT, unless_zero=True)


@dataclass(frozen=True)
class AttributeGroups:
    """An attribute's groups, with what the catalogue and the author's table say each is due."""

    name: str
    groups: Membership
    sizes: Floats
    custom: Floats | None
    """NaN for a group of unlabelled items that the table leaves out."""
    readings: Sequence[str] = ()
    """How the author's table was read, if it is a file."""

    @classmethod
    def of(cls, name: str, groups: Membership, sizes: Floats, study: ExposureStudy) -> Self:
        """Join an attribute's groups and their sizes in items with any target that the study gives them."""
        given = next(
            (due for typed, due in study.exposure.targets.items() if fold(typed) == fold(name)), None
        )
        if given is None:
            return cls(name, groups, sizes, None)
        pairs, readings = _read_shares(name, given) if isinstance(given, Source) else (given.items(), [])
        return cls(name, groups, sizes, _custom_target(name, groups, pairs), readings)

    @cached_property
    def shown(self) -> dict[int, str]:
        """The labels of the groups that get rows of their own."""
        return {int(at): f"{self.name}={self.groups.labels[at]}" for at in self.groups.largest(MOST_GROUPS)}

    def add_targets(self, out: Findings, measure: str) -> None:
        """Add the rows that depend on no system: each group's share of the catalogue and of the table."""
        out.say_how_read(self.readings)
        out.add(measure, "groups", len(self.sizes), group=self.name)
        of_catalogue = shares(self.sizes)
        for at, label in self.shown.items():
            out.add(measure, "catalogue-share", of_catalogue[at], group=label)
            if self.custom is not None:
                out.add(measure, "custom-share", self.custom[at], group=label)

    def add_shares(
        self, pool: SharePool, measure: str, exposure: Floats, ideal: Floats, system: str, users: float
    ) -> None:
        """Add each group's share of exposure, its ideal share, and the relative excess over that."""
        tables = row_shares(exposure), row_shares(ideal)
        for at, label in self.shown.items():
            given, due = (Replicated.by_jackknife(table[:, at]) for table in tables)
            pool.add(measure, "share", given, users, system=system, group=label)
            pool.add(measure, "ideal-share", due, users, system=system, group=label)
            pool.add_excess(measure, given, due, users, system=system, group=label, family=self.name)

    def add_divergences(
        self,
        pool: Pool,
        measure: str,
        exposure: Floats,
        ideal: Floats,
        among: np.ndarray | slice,
        **keys: str,
    ) -> None:
        """Add the divergences from every target. `among` picks the groups, but the table names its own."""
        targets = {"ideal": ideal[:, among], "catalogue": self.sizes[among], "equal": np.ones(1)}
        add_divergences(pool, measure, exposure[:, among], targets, **keys)
        if self.custom is not None:
            named = ~np.isnan(self.custom)
            add_divergences(pool, measure, exposure[:, named], {"custom": self.custom[named]}, **keys)


def refuse_unused_targets(study: ExposureStudy) -> None:
    """Raise a UserError for a target whose attribute nothing is broken down by."""
    providers = [study.providers.attribute, *study.providers.groups] if study.providers else []
    attributes = [*study.item_groups, *providers]
    for typed in study.exposure.targets:
        if fold(typed) not in map(fold, attributes):
            raise UserError(
                f"There is a target for '{typed}', which is not in 'item-groups' or 'providers'. "
                + nearest(typed, attributes)
            )


def _custom_target(name: str, groups: Membership, pairs: Iterable[tuple[str, float]]) -> Floats:
    written = groups.hidden_labels or groups.labels
    codes = {label.casefold(): at for at, label in enumerate(written)}
    codes |= {label: at for at, label in enumerate(written)}
    target = np.full(len(groups.labels), np.nan)
    for label, share in pairs:
        if (at := codes.get(label, codes.get(label.casefold()))) is None:
            raise UserError(
                f"The target for '{name}' names '{label}', which is no group. {nearest(label, groups.labels)}"
            )
        if not np.isnan(target[at]):
            raise UserError(f"The target for '{name}' names '{label}' twice.")
        target[at] = share
    if missing := [groups.labels[at] for at in np.flatnonzero(np.isnan(target) & groups.known)]:
        raise UserError(
            f"The target for '{name}' has no share for {listed(missing)}. Give each group one, if only 0."
        )
    total = np.nansum(target)
    if min(abs(total - 1), abs(total / 100 - 1)) > _ROUNDING:
        raise UserError(f"The target for '{name}' sums to {total:g}. Its shares must sum to 1, or to 100.")
    return target / total


def _read_shares(name: str, source: Source) -> tuple[Iterable[tuple[str, float]], list[str]]:
    """Each group's label with its share, and a line on how the file was read."""
    group = Role("group", (name, name.removesuffix("s")), ("label", "name"))
    share = Role("share", ("target",), ("weight", "proportion", "percent", "value"))
    sheet, roles = open_with_roles(source, Schema([group, share], positions=lambda rows: ("group", "share")))
    table = read_columns(sheet, roles, [])
    labels, values = table.text("group").to_pylist(), table.numbers("share")
    if None in labels:
        table.fail(labels.index(None), "group", "the group is blank")
    if (values < 0).any():
        table.fail(int(values.argmin()), "share", "a share cannot be negative")
    reading = f"targets for {name} from {describe(source, sheet, roles)}"
    return zip(labels, values.tolist(), strict=True), [reading]
