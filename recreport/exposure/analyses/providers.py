"""Providers as stakeholders: their exposure, who gains and loses, and groups of providers."""

import numpy as np
import pyarrow as pa

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Floats
from recreport.errors import UserError
from recreport.evidence.gathering import Evidence
from recreport.exposure.analyses.folds import by_group, exposure_by_trial, row_shares
from recreport.exposure.analyses.items import add_concentration
from recreport.exposure.analyses.pool import Pool
from recreport.exposure.analyses.targets import COMPARED, AttributeGroups
from recreport.exposure.pages.concentration import PROVIDERS
from recreport.exposure.pages.providers import ProviderFacts
from recreport.exposure.settings import ExposureStudy
from recreport.exposure.tallies import item_attribute, with_membership_rule
from recreport.groups import attribute_name
from recreport.inputs import Role, Schema
from recreport.inputs.attributes import read_attributes
from recreport.metrics import Membership
from recreport.results import Measure

# A change below this part of an equal share is no change: deep ranks give many tiny ones.
MARGIN = 0.1
_MOVERS = 3

declare_statistics(
    *("providers", "never-shown", "never-shown-difference", "never-shown-lower-in"),
    *("share-unknown", "gaining", "losing", "share-change"),
)


@section("providers", Part.PROVIDERS, after="exposure")
def providers(evidence: Evidence, out: Findings) -> ProviderFacts | None:
    """Measure how each system spreads exposure over providers and their groups, and who gains and loses."""
    study, corpus = ExposureStudy.of(evidence.study), evidence.corpus
    if corpus is None:
        return None
    if study.providers is None:
        out.skip("Providers", "items and providers")
        return None
    name, membership = item_attribute(corpus, study.providers.attribute)
    membership, known = with_membership_rule(membership, study), membership.known
    if not known.any():
        raise UserError(f"No item has a value for '{name}', so there are no providers.")
    everyone = AttributeGroups.of(name, membership, membership.sizes, study)
    attributes = _provider_groups(out, study, name, membership)
    out.define([Measure(PROVIDERS, "Provider exposure", higher_is_better=None)])
    out.add(PROVIDERS, "providers", int(known.sum()))
    out.say_how_read(everyone.readings)
    for attribute in attributes:
        attribute.add_targets(out, PROVIDERS)

    pool, one = Pool(evidence, out), 1 / int(known.sum())
    changes: dict[tuple[str, str], list[Floats]] = {pair: [] for pair in pool.pairs}
    for systems in exposure_by_trial(evidence):
        held = {}
        for exposure in systems:
            system = exposure.system
            given, ideal = by_group(exposure.exposure(), membership), exposure.ideal_of(membership)
            add_concentration(pool, PROVIDERS, given[:, known], ideal[:, known], system)
            everyone.add_divergences(pool, PROVIDERS, given, ideal, known, system=system)
            never = (by_group(exposure.shown(), membership)[:, known] == 0).mean(axis=1)
            pool.add(PROVIDERS, "never-shown", never, stats.UNIT, system=system, step=one)
            pool.add(
                PROVIDERS,
                "share-unknown",
                row_shares(given)[:, ~known].sum(axis=1),
                stats.UNIT,
                system=system,
            )
            for attribute in attributes:
                tables = (
                    by_group(given[:, known], attribute.groups),
                    by_group(ideal[:, known], attribute.groups),
                )
                attribute.add_shares(pool, PROVIDERS, *tables, system)
                attribute.add_divergences(
                    pool, PROVIDERS, *tables, slice(None), system=system, group=attribute.name
                )
            held[system] = row_shares(given[:, known])
        for system, versus in pool.pairs:
            change = held[system] - held[versus]
            changes[system, versus].append(change[0].copy())
            for statistic, sign in (("gaining", 1), ("losing", -1)):
                moved = (sign * change > MARGIN * one).mean(axis=1)
                pool.add(PROVIDERS, statistic, moved, stats.UNIT, system=system, versus=versus, step=one)
    pool.report([*COMPARED, "never-shown"])
    labels = [f"{name}={label}" for label, real in zip(membership.labels, known, strict=True) if real]
    for (system, versus), by_trial in changes.items():
        _add_movers(out, labels, np.mean(by_trial, axis=0), system=system, versus=versus)
    groups = {attribute.name: list(attribute.shown.values()) for attribute in attributes}
    return ProviderFacts(MARGIN, study.exposure.top, groups)


def _add_movers(out: Findings, labels: list[str], change: Floats, **pair: str) -> None:
    """The largest gains and losses. They are picked for their size, so they get no interval."""
    order = np.argsort(-change, kind="stable")
    for at in dict.fromkeys([*order[:_MOVERS], *order[-_MOVERS:]]):
        if abs(change[at]) > MARGIN / len(change):
            out.add(PROVIDERS, "share-change", change[at], None, group=labels[at], **pair)


def _provider_groups(
    out: Findings, study: ExposureStudy, name: str, providers: Membership
) -> list[AttributeGroups]:
    """Groups of the known providers. A group's catalogue share is that of its providers' items."""
    if study.providers is None or study.providers.table is None:
        return []
    key = Role("provider", (name, f"{name}_id", name.removesuffix("s"), "provider_id"), ("id",))
    table = read_attributes(study.providers.table, Schema([key]))
    out.say_how_read([f"providers from {table.reading}"])
    ids = pa.array(providers.labels).filter(providers.known)
    table.count_missing(ids, "provider")
    columns = table.of(ids)
    attributes = []
    for column in dict.fromkeys(
        attribute_name(typed, columns.column_names) for typed in study.providers.groups
    ):
        groups = with_membership_rule(Membership.from_text(columns[column]), study)
        attributes.append(
            AttributeGroups.of(column, groups, groups.total(providers.sizes[providers.known]), study)
        )
    return attributes
