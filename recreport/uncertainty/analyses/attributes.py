"""Items whose groups are uncertain."""

from collections import defaultdict
from dataclasses import replace
from itertools import chain

import numpy as np

from recreport.analyses.findings import Findings
from recreport.data import Corpus
from recreport.evidence.gathering import Evidence
from recreport.exposure.analyses.folds import by_group, exposure_by_trial
from recreport.exposure.analyses.pool import POSITIVE, Pool
from recreport.metrics import Membership, l2, shares
from recreport.metrics.membership import UNKNOWN
from recreport.support.seeds import generator
from recreport.uncertainty.analyses.scenarios import EXPOSURE, Key, Outcome, Scenarios
from recreport.uncertainty.beliefs import Memberships, read_memberships

MOST_ITEM_GROUPS = 10


def item_attributes(evidence: Evidence, out: Findings) -> Scenarios | None:
    """A scenario puts each item in one group. The study's own value splits it by the probabilities."""
    study, corpus = out.study, evidence.corpus
    if not study.uncertainty.item_attributes or corpus is None:
        return None
    attributes = {
        name: _membership(read_memberships(source, name), corpus)
        for name, source in study.uncertainty.item_attributes.items()
    }
    pool, amounts = Pool(evidence, out), defaultdict(list)
    for exposed in chain.from_iterable(exposure_by_trial(evidence)):
        given, ideal = exposed.exposure(), exposed.ideal()
        for name, groups in attributes.items():
            distances = list(map(l2, by_group(given, groups), by_group(ideal, groups)))
            pool.add(EXPOSURE, "expected-l2", distances, POSITIVE, system=exposed.system, group=name)
        if exposed.system in out.results.study.featured:
            amounts[exposed.system].append(np.array([given[0], ideal[0]]))
    pool.report(["expected-l2"])

    def outcome(draw: int | None) -> Outcome:
        found = {}
        for name, groups in attributes.items():
            shown = groups.largest(MOST_ITEM_GROUPS)
            if draw is not None:
                groups = _drawn(groups, generator(study.seed, "item attributes", name, draw))
            for system, trials in amounts.items():
                totals = [by_group(both, groups) for both in trials]
                distance = float(np.mean([l2(*both) for both in totals]))
                found[Key(EXPOSURE, "expected-l2", system, group=name)] = distance
                for at, share in zip(
                    shown, np.mean([shares(t[0]) for t in totals], axis=0)[shown], strict=True
                ):
                    found[Key(EXPOSURE, "share", system, group=f"{name}={groups.labels[at]}")] = share
        return found

    out.facts["attributes"] = list(attributes)
    drawn = Scenarios.of("attributes", map(outcome, range(study.uncertainty.draws)), sampled=True)
    return replace(drawn, plain=outcome(None))


def _membership(file: Memberships, corpus: Corpus) -> Membership:
    """What an item's chances leave of 1 is its chance of being in no known group."""
    item, size, labels = (
        file.items(corpus),
        corpus.catalogue_size,
        list(dict.fromkeys([*file.labels, UNKNOWN])),
    )
    inside = item >= 0
    rest = 1 - np.bincount(item[inside], file.probability[inside], size)
    item = np.r_[item[inside], np.arange(size)]
    group = np.r_[file.group[inside], np.full(size, labels.index(UNKNOWN))]
    chance = np.r_[file.probability[inside], rest]
    order = np.lexsort((group, item))
    order = order[chance[order] > 1e-12]
    used, group = np.unique(group[order], return_inverse=True)
    return Membership([labels[at] for at in used], np.arange(size), item[order], group, chance[order])


def _drawn(groups: Membership, rng: np.random.Generator) -> Membership:
    # An item's chances lie end to end between its own number and the next.
    size = len(groups.kind_of_item)
    chosen = np.searchsorted(np.cumsum(groups.weight)[:-1], np.arange(size) + rng.random(size), "right")
    return replace(groups, kind=np.arange(size), group=groups.group[chosen], weight=np.ones(size))
