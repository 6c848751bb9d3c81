"""How exposure is spread over items and their groups."""

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.sampling import has_sampled_lists
from recreport.exposure.analyses.folds import by_group, each_row, exposure_by_trial
from recreport.exposure.analyses.pool import Pool
from recreport.exposure.analyses.shares import SharePool
from recreport.exposure.analyses.targets import (
    COMPARED,
    AttributeGroups,
    add_divergences,
    refuse_unused_targets,
)
from recreport.exposure.pages.items import ExposureFacts
from recreport.exposure.settings import ExposureStudy
from recreport.exposure.tallies import item_attribute, with_membership_rule
from recreport.metrics import Lorenz
from recreport.results import Measure
from recreport.stats.proportions import Replicated
from recreport.support.arrays import quotient

EXPOSURE = Measure("exposure", "Exposure", higher_is_better=None)
# ERR's chance of stopping on a relevant item where there is only one grade.
_UNGRADED_STOP = 0.5
# Closer together near 1, where the curves bend.
_LORENZ_AT = 1 - np.linspace(1, 0, 101) ** 2

declare_statistics(
    *("items", "depth", "share-outside", "gini", "ideal-gini", "top-tenth-share"),
    *("lorenz", "ideal-lorenz", "by-place", "ideal-by-place"),
)


def _concentration(curve: Lorenz) -> tuple[float, Floats]:
    return curve.gini, 1 - curve.at(0.9)


def add_concentration(pool: Pool, measure: str, exposure: Floats, ideal: Floats, system: str) -> None:
    """How evenly the columns of the tables, which are items or providers, share exposure."""
    count = exposure.shape[1]
    given, due = Lorenz(exposure[0]), Lorenz(ideal[0])
    left_out = each_row(lambda row: _concentration(Lorenz(row)), exposure[1:])
    ginis, top_tenths = zip(_concentration(given), *left_out, strict=True)
    pool.add(measure, "gini", ginis, stats.UNIT, system=system)
    pool.add(measure, "top-tenth-share", top_tenths, stats.UNIT, system=system)
    pool.add(measure, "ideal-gini", [due.gini], stats.UNIT, system=system)
    places = np.unique(np.rint(np.geomspace(1, count, 80)).astype(int))
    for prefix, curve in (("", given), ("ideal-", due)):
        pool.curve(measure, f"{prefix}lorenz", _LORENZ_AT, curve.at(_LORENZ_AT), system)
        pool.curve(measure, f"{prefix}by-place", places, count * curve.share_in(places), system)


@section("exposure", Part.PROVIDERS)
def exposure(evidence: Evidence, out: Findings) -> ExposureFacts | None:
    """Measure how each system spreads exposure over items and their groups, and how far from its targets."""
    if (corpus := evidence.corpus) is None or has_sampled_lists(evidence):
        return None
    study, pool = ExposureStudy.of(evidence.study), Pool(evidence, out)
    refuse_unused_targets(study)
    out.define([EXPOSURE])
    out.add("exposure", "items", corpus.catalogue_size)
    attributes = []
    for name, groups in dict(item_attribute(corpus, typed) for typed in study.item_groups).items():
        groups = with_membership_rule(groups, study)
        attributes.append(AttributeGroups.of(name, groups, groups.sizes, study))
        attributes[-1].add_targets(out, "exposure")
    if not attributes:
        out.skip("Exposure of item groups", "items and item-groups")

    shares = SharePool(pool, out)
    for systems in exposure_by_trial(evidence):
        for tables in systems:
            system, everything, ideal = tables.system, tables.by_item("folds"), tables.ideal()
            given = everything[:, :-1]
            add_concentration(pool, "exposure", given, ideal, system)
            add_divergences(pool, "exposure", given, {"ideal": ideal, "equal": np.ones(1)}, system=system)
            outside = quotient(everything[:, -1], everything.sum(axis=1))
            shares.add(
                "exposure", "share-outside", Replicated.by_jackknife(outside), tables.users, system=system
            )
            pool.add("exposure", "depth", [tables.depth], stats.UNBOUNDED, system=system)
            for attribute in attributes:
                of_groups = by_group(given, attribute.groups), tables.ideal_of(attribute.groups)
                attribute.add_shares(shares, "exposure", *of_groups, system, tables.users)
                attribute.add_divergences(
                    pool, "exposure", *of_groups, slice(None), system=system, group=attribute.name
                )
    pool.report(COMPARED)
    shares.report()
    about = out.results.study
    out.nominate(out.rows("gini-difference-p", measure="exposure", system=about.lead, versus=about.baseline))
    settings = study.exposure
    return ExposureFacts(
        is_cascade=settings.model == "cascade",
        stop=_UNGRADED_STOP if settings.stop is None and not settings.graded else settings.stop,
        is_graded=settings.graded,
        candidates=settings.candidates,
        is_fractional=settings.membership == "fractional",
        has_partial_catalogue=corpus.catalogue_is_partial,
        groups={attribute.name: list(attribute.shown.values()) for attribute in attributes},
    )
