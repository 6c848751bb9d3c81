"""Exposure against its targets: the ideal policy, catalogue share, equal shares, or the author's table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.data import Floats
from recreport.errors import UserError, nearest
from recreport.exposure.analyses.folds import each_row, row_shares
from recreport.exposure.analyses.pool import POSITIVE, Pool
from recreport.exposure.tallies import MOST_GROUPS
from recreport.inputs import Role, Schema, read_table
from recreport.inputs.roles import fold, listed
from recreport.metrics import Membership, shares
from recreport.metrics.inequality import divergences_from
from recreport.study import Source, Study
from recreport.support.arrays import quotient

_BOUNDS = {"l2": (0.0, 2.0), "kl": POSITIVE, "js": (0.0, np.log(2))}
COMPARED = ("gini", "l2-to-ideal", "kl-to-ideal", "js-to-ideal", "kl-to-custom", "js-to-custom")
# Shares typed to two places, such as three of 0.33, miss 1 by this much.
_ROUNDING = 0.0101


def add_divergences(
    pool: Pool, measure: str, exposure: Floats, targets: Mapping[str, Floats], system: str, group: str = ""
) -> None:
    """Each target has a row for each replicate of `exposure`, or one row for all."""
    add = partial(pool.add, measure, system=system, group=group)
    tables = [np.broadcast_to(target, (len(exposure), target.shape[-1])) for target in targets.values()]
    by_target = zip(*each_row(divergences_from, exposure, *tables), strict=True)
    for name, due, found in zip(targets, tables, by_target, strict=True):
        for kind, bounds in _BOUNDS.items():
            add(f"{kind}-to-{name}", [getattr(each, kind) for each in found], bounds)
        undue = 0 if due[0].all() else shares(exposure[0])[due[0] == 0].sum()
        add(f"share-outside-{name}", [undue], stats.UNIT, unless_zero=True)


@dataclass(frozen=True)
class Attribute:
    """An attribute's groups, with what the catalogue and the author's table say each is due."""

    name: str
    groups: Membership
    sizes: Floats
    custom: Floats | None
    """NaN for a group of unlabelled items that the table leaves out."""

    @classmethod
    def of(cls, name: str, groups: Membership, sizes: Floats, study: Study) -> Self:
        given = [shares for typed, shares in study.exposure.targets.items() if fold(typed) == fold(name)]
        return cls(name, groups, sizes, _custom_target(name, groups, given[0]) if given else None)

    @cached_property
    def shown(self) -> dict[int, str]:
        """The labels of the groups that get rows of their own."""
        return {int(at): f"{self.name}={self.groups.labels[at]}" for at in self.groups.largest(MOST_GROUPS)}

    def describe(self, out: Findings, measure: str) -> None:
        out.facts.setdefault("groups", {})[self.name] = list(self.shown.values())
        out.add(measure, "groups", len(self.sizes), group=self.name)
        of_catalogue = shares(self.sizes)
        for at, label in self.shown.items():
            out.add(measure, "catalogue-share", of_catalogue[at], group=label)
            if self.custom is not None:
                out.add(measure, "custom-share", self.custom[at], group=label)

    def add_shares(self, pool: Pool, measure: str, exposure: Floats, ideal: Floats, system: str) -> None:
        given, due = row_shares(exposure), row_shares(ideal)
        excess = quotient(given, due) - 1
        for at, label in self.shown.items():
            pool.add(measure, "share", given[:, at], stats.UNIT, system=system, group=label)
            pool.add(measure, "ideal-share", due[:, at], stats.UNIT, system=system, group=label)
            pool.add(measure, "excess", excess[:, at], (-1, np.inf), system=system, group=label)

    def add_divergences(
        self,
        pool: Pool,
        measure: str,
        exposure: Floats,
        ideal: Floats,
        among: np.ndarray | slice,
        **keys: str,
    ) -> None:
        targets = {"ideal": ideal[:, among], "catalogue": self.sizes[among], "equal": np.ones(1)}
        add_divergences(pool, measure, exposure[:, among], targets, **keys)
        if self.custom is not None:
            named = ~np.isnan(self.custom)
            add_divergences(pool, measure, exposure[:, named], {"custom": self.custom[named]}, **keys)


def refuse_unused_targets(study: Study) -> None:
    providers = [study.providers.attribute, *study.providers.groups] if study.providers else []
    attributes = [*study.item_groups, *providers]
    for typed in study.exposure.targets:
        if fold(typed) not in map(fold, attributes):
            raise UserError(
                f"There is a target for '{typed}', which is not in 'item-groups' or 'providers'. "
                + nearest(typed, attributes)
            )


def _custom_target(name: str, groups: Membership, given: Mapping[str, float] | Source) -> Floats:
    pairs = _read_shares(name, given) if isinstance(given, Source) else list(given.items())
    codes = {label.casefold(): at for at, label in enumerate(groups.labels)}
    codes |= {label: at for at, label in enumerate(groups.labels)}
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


def _read_shares(name: str, source: Source) -> Sequence[tuple[str, float]]:
    group = Role("group", (name, name.removesuffix("s")), ("label", "name"))
    share = Role("share", ("target",), ("weight", "proportion", "percent", "value"))
    table = read_table(source, Schema([group, share], positions=lambda rows: ("group", "share")))
    labels, values = table.text("group").to_pylist(), table.numbers("share")
    if None in labels:
        table.fail(labels.index(None), "group", "the group is blank")
    if (values < 0).any():
        table.fail(int(values.argmin()), "share", "a share cannot be negative")
    return list(zip(labels, values.tolist(), strict=True))
