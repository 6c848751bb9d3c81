"""How exposure is spread over items and their groups."""

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.exposure.analyses.folds import by_group, each_row, exposure_by_trial
from recreport.exposure.analyses.pool import Pool
from recreport.exposure.analyses.targets import COMPARED, Attribute, add_divergences, refuse_unused_targets
from recreport.exposure.tallies import counted, item_attribute
from recreport.metrics import Lorenz
from recreport.results import Measure
from recreport.support.arrays import quotient

declare_statistics("share-outside")

EXPOSURE = Measure("exposure", "Exposure", higher_is_better=None)
# Closer together near 1, where the curves bend.
_LORENZ_AT = 1 - np.linspace(1, 0, 101) ** 2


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
def exposure(evidence: Evidence, out: Findings) -> None:
    if (corpus := evidence.corpus) is None:
        return
    study, pool = evidence.study, Pool(evidence, out)
    refuse_unused_targets(study)
    out.define([EXPOSURE])
    out.add("exposure", "items", corpus.catalogue_size)
    out.facts.update(
        study.exposure.model_dump(exclude={"targets"}), partial=corpus.catalogue_is_partial, groups={}
    )
    attributes = []
    for name, groups in dict(item_attribute(corpus, typed) for typed in study.item_groups).items():
        groups = counted(groups, study)
        attributes.append(Attribute.of(name, groups, groups.sizes, study))
        attributes[-1].describe(out, "exposure")
    if not attributes:
        out.skip("Exposure of item groups", "items and item-groups")

    for systems in exposure_by_trial(evidence):
        for exposed in systems:
            system, everything, ideal = exposed.system, exposed.by_item("folds"), exposed.ideal()
            given = everything[:, :-1]
            add_concentration(pool, "exposure", given, ideal, system)
            add_divergences(pool, "exposure", given, {"ideal": ideal, "equal": np.ones(1)}, system=system)
            outside = quotient(everything[:, -1], everything.sum(axis=1))
            pool.add("exposure", "share-outside", outside, stats.UNIT, system=system)
            pool.add("exposure", "depth", [exposed.depth], stats.UNBOUNDED, system=system)
            for attribute in attributes:
                tables = by_group(given, attribute.groups), exposed.ideal_of(attribute.groups)
                attribute.add_shares(pool, "exposure", *tables, system)
                attribute.add_divergences(
                    pool, "exposure", *tables, slice(None), system=system, group=attribute.name
                )
    pool.report(COMPARED)
