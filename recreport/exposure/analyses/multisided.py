"""Both sides at once: over- and under-exposure by groups of users and of items."""

from dataclasses import replace
from functools import partial

import numpy as np

from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.sampling import has_sampled_lists
from recreport.exposure.analyses.folds import SystemExposure, each_row, exposure_by_trial, row_shares
from recreport.exposure.analyses.pool import POSITIVE, Pool
from recreport.exposure.analyses.shares import SharePool
from recreport.exposure.measures import expected
from recreport.exposure.pages.multisided import MULTISIDED, MultisidedFacts, cell_label
from recreport.exposure.tallies import main_groupings, pooled_item_groups
from recreport.groups import Grouping
from recreport.metrics import Membership
from recreport.results import Measure
from recreport.stats.proportions import Replicated
from recreport.support.arrays import quotient

_MAPPED_GROUPINGS = 2

declare_statistics("ii", "ig", "gi", "gg", "ai", "ag", "excess")


@section("multisided", Part.FURTHER_ANALYSES, after="randomising")
def multisided(evidence: Evidence, out: Findings) -> MultisidedFacts | None:
    """Add the six measures of joint multisided exposure (Wu et al. 2022), and each pair of groups' excess."""
    if evidence.corpus is None or evidence.observations is None or has_sampled_lists(evidence):
        return None
    item_groups = pooled_item_groups(evidence.study, evidence.corpus)
    user_groups = main_groupings(evidence.study, evidence.observations.groupings)
    if not (item_groups and user_groups):
        out.skip("Exposure by user group and item group", "item-groups and user-groups")
        return None
    out.define([Measure(MULTISIDED, "Multisided exposure", POSITIVE, False)])
    mapped_attribute = next(iter(item_groups))

    pool, start = Pool(evidence, out), 0
    shares = SharePool(pool, out)
    for systems in exposure_by_trial(evidence):
        rows = slice(start, start := start + len(systems[0].trial.truth))
        groupings = [replace(grouping, codes=grouping.codes[rows]) for grouping in user_groups]
        for exposure in systems:
            _add_single_items(pool, exposure, groupings)
            for name, groups in item_groups.items():
                tables = _add_item_groups(pool, exposure, groupings, name, groups)
                if name == mapped_attribute:
                    for grouping in groupings[:_MAPPED_GROUPINGS]:
                        _add_cells(shares, exposure, grouping, name, groups, *tables[grouping.name])
    pool.report()
    shares.report()
    mapped_users = [label for grouping in user_groups[:_MAPPED_GROUPINGS] for label in grouping.labels]
    return MultisidedFacts(
        user_groups[0].name, mapped_attribute, mapped_users, item_groups[mapped_attribute].labels
    )


def _add_single_items(pool: Pool, exposure: SystemExposure, groupings: list[Grouping]) -> None:
    add = partial(pool.add, MULTISIDED, bounds=POSITIVE, system=exposure.system)
    loss = expected.on_items(exposure.run, exposure.target).loss
    everyone = np.zeros(len(loss), np.intp)
    requests, losses = (sums.ravel() for sums in exposure.sum_each_by(everyone, 1, np.ones(len(loss)), loss))
    add("ii", quotient(losses, requests) / exposure.target.catalogue_size)
    tables = exposure.exposure(), exposure.ideal(), requests[:, None]
    add("ai", each_row(lambda given, due, count: expected.multisided(given - due, count), *tables))
    for grouping in groupings:
        if (total := exposure.run.totals.get(f"users {grouping.name}")) is not None:
            excess = total.dense()[:, :-1]
            excess -= exposure.ideal_by(grouping.codes, total.shape[0])
            sizes = np.bincount(grouping.codes, exposure.included)
            add("gi", [expected.multisided(excess, sizes)], group=grouping.name)


def _add_item_groups(
    pool: Pool, exposure: SystemExposure, groupings: list[Grouping], name: str, groups: Membership
) -> dict[str, tuple[Floats, Floats]]:
    """Returns each grouping's exposure and ideal, as tables of replicates × user groups × item groups."""
    add = partial(pool.add, MULTISIDED, bounds=POSITIVE, system=exposure.system)
    given, due = expected.group_exposure(exposure.run, name), exposure.target.by_group(groups)
    own = expected.on_groups(given, due, 1 / groups.sizes).loss / len(groups.sizes)
    own_and_one = np.column_stack([own, np.ones(len(own))])

    def of_blocks(excess: Floats, requests: Floats) -> list[float]:
        return list(map(expected.multisided, excess / groups.sizes, requests))

    tables = {}
    for grouping in groupings:
        held, owed, totals = exposure.sum_each_by(grouping.codes, len(grouping), given, due, own_and_one)
        add("gg", of_blocks(held - owed, totals[..., 1]), group=f"{grouping.name} × {name}")
        tables[grouping.name] = held, owed
    # Any grouping's groups add up to all users.
    excess, totals = (held - owed).sum(axis=1, keepdims=True), totals.sum(axis=1, keepdims=True)
    add("ig", quotient(totals[:, 0, 0], totals[:, 0, 1]), group=name)
    add("ag", of_blocks(excess, totals[..., 1]), group=name)
    return tables


def _add_cells(
    shares: SharePool,
    exposure: SystemExposure,
    grouping: Grouping,
    name: str,
    groups: Membership,
    held: Floats,
    owed: Floats,
) -> None:
    """Add each user group's excess of each item group. The whole map is one family of tests."""
    users, tables = exposure.users_by(grouping.codes, len(grouping)), (row_shares(held), row_shares(owed))
    for row, column in np.ndindex(held.shape[1:]):
        given, due = (Replicated.by_jackknife(table[:, row, column]) for table in tables)
        shares.add_excess(
            MULTISIDED,
            given,
            due,
            float(users[row]),
            system=exposure.system,
            group=cell_label(grouping.labels[row], name, groups.labels[column]),
            family=f"user group and {name}",
        )
