"""Providers as stakeholders: their exposure, who gains and loses, and groups of providers."""

import numpy as np
import pyarrow as pa

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.errors import UserError
from recreport.evidence.gathering import Evidence
from recreport.evidence.sampling import has_sampled_lists
from recreport.exposure.analyses.folds import by_group, exposure_by_trial, row_shares
from recreport.exposure.analyses.items import add_concentration
from recreport.exposure.analyses.pool import Pool
from recreport.exposure.analyses.shares import SharePool
from recreport.exposure.analyses.shifts import MARGIN, Shifts
from recreport.exposure.analyses.targets import COMPARED, AttributeGroups
from recreport.exposure.pages.concentration import PROVIDERS
from recreport.exposure.pages.providers import ProviderFacts
from recreport.exposure.settings import ExposureStudy
from recreport.exposure.tallies import item_attribute, with_membership_rule, with_users_unnamed
from recreport.groups import attribute_name
from recreport.inputs import Role, Schema
from recreport.inputs.attributes import read_attributes
from recreport.metrics import Membership
from recreport.results import Measure
from recreport.stats.proportions import Replicated

MOST_LISTED = 200
"""How many providers get a share of their own."""

declare_statistics(
    *("providers", "never-shown", "never-shown-difference", "never-shown-lower-in"),
    *("share-unknown", "gaining", "losing", "shifted", "share-change"),
)


@section("providers", Part.PROVIDERS, after="exposure")
def providers(evidence: Evidence, out: Findings) -> ProviderFacts | None:
    """Measure how each system spreads exposure over providers and their groups, and who gains and loses."""
    study, corpus = ExposureStudy.of(evidence.study), evidence.corpus
    if has_sampled_lists(evidence):
        return None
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
    attributes = _provider_groups(out, study, name, membership, corpus.user_ids)
    out.define([Measure(PROVIDERS, "Provider exposure", higher_is_better=None)])
    out.add(PROVIDERS, "providers", int(known.sum()))
    out.say_how_read(everyone.readings)
    for attribute in attributes:
        attribute.add_targets(out, PROVIDERS)

    labels = [f"{name}={label}" for label, real in zip(membership.labels, known, strict=True) if real]
    # They are picked by their number of items, which no system's luck affects, so their intervals hold.
    listed = np.sort(np.argsort(-membership.sizes[known], kind="stable")[:MOST_LISTED])
    pool, one = Pool(evidence, out), 1 / int(known.sum())
    shares, shifts = SharePool(pool, out), [Shifts(*pair) for pair in pool.pairs]
    for systems in exposure_by_trial(evidence):
        held, exposures = {}, {exposure.system: exposure for exposure in systems}
        for exposure in systems:
            system = exposure.system
            given, ideal = by_group(exposure.exposure(), membership), exposure.ideal_of(membership)
            add_concentration(pool, PROVIDERS, given[:, known], ideal[:, known], system)
            everyone.add_divergences(pool, PROVIDERS, given, ideal, known, system=system)
            never = (by_group(exposure.shown(), membership)[:, known] == 0).mean(axis=1)
            pool.add(PROVIDERS, "never-shown", never, stats.UNIT, system=system, step=one)
            unknown = Replicated.by_jackknife(row_shares(given)[:, ~known].sum(axis=1))
            shares.add(PROVIDERS, "share-unknown", unknown, exposure.users, system=system)
            for attribute in attributes:
                tables = (
                    by_group(given[:, known], attribute.groups),
                    by_group(ideal[:, known], attribute.groups),
                )
                attribute.add_shares(shares, PROVIDERS, *tables, system, exposure.users)
                attribute.add_divergences(
                    pool, PROVIDERS, *tables, slice(None), system=system, group=attribute.name
                )
            held[system] = row_shares(given[:, known])
            for at in listed:
                share = Replicated.by_jackknife(held[system][:, at])
                shares.add(PROVIDERS, "share", share, exposure.users, system=system, group=labels[at])
        for shift in shifts:
            shift.add(held[shift.system] - held[shift.versus], exposures[shift.system])
    pool.report([*COMPARED, "never-shown"])
    shares.report()
    tests, about = [shift.report(pool, out, labels) for shift in shifts], out.results.study
    out.adjust(tests, "providers who gain and lose")
    out.nominate(test for test in tests if (test.system, test.versus) == (about.lead, about.baseline))
    groups = {attribute.name: list(attribute.shown.values()) for attribute in attributes}
    return ProviderFacts(MARGIN, study.exposure.top, groups, [labels[at] for at in listed])


def _provider_groups(
    out: Findings, study: ExposureStudy, name: str, providers: Membership, user_ids: pa.Array | None
) -> list[AttributeGroups]:
    """Groups of the known providers. A group's catalogue share is that of its providers' items."""
    if study.providers is None or study.providers.table is None:
        return []
    key = Role("provider", (name, f"{name}_id", name.removesuffix("s"), "provider_id"), ("id",))
    table = read_attributes(study.providers.table, Schema([key]))
    out.say_how_read([f"providers from {table.reading}"])
    ids = pa.array(providers.hidden_labels or providers.labels).filter(providers.known)
    table.count_missing(ids, "provider")
    columns = table.of(ids)
    attributes = []
    for column in dict.fromkeys(
        attribute_name(typed, columns.column_names) for typed in study.providers.groups
    ):
        groups = with_users_unnamed(column, Membership.from_text(columns[column]), user_ids)
        groups = with_membership_rule(groups, study)
        attributes.append(
            AttributeGroups.of(column, groups, groups.total(providers.sizes[providers.known]), study)
        )
    return attributes
