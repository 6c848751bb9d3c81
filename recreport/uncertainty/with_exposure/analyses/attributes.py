"""Items whose groups are uncertain."""

from collections import defaultdict
from dataclasses import replace
from itertools import chain

import numpy as np

from recreport.analyses.findings import Findings
from recreport.analyses.registry import declare_statistics
from recreport.data import Corpus
from recreport.evidence.gathering import Evidence
from recreport.exposure.analyses.folds import by_group, exposure_by_trial
from recreport.exposure.analyses.pool import POSITIVE, Pool
from recreport.metrics import Membership, l2, shares
from recreport.metrics.membership import UNKNOWN
from recreport.support.seeds import generator
from recreport.uncertainty.beliefs import Memberships, read_memberships
from recreport.uncertainty.quantities import Outcome, Quantity
from recreport.uncertainty.settings import uncertainty_of

EXPOSURE = "exposure"
MOST_ITEM_GROUPS = 10

declare_statistics("expected-l2", "expected-l2-difference", "expected-l2-lower-in")


def draw_attributes(evidence: Evidence, out: Findings) -> tuple[Outcome, list[Outcome]]:
    """Return the study's own outcome, which splits each item by its probabilities, and each draw's.

    A draw puts each item in one group.
    """
    study, asked, attributes = out.study, uncertainty_of(out.study), {}
    for name, source in asked.item_attributes.items():
        file = read_memberships(source, name)
        out.say_how_read([f"items’ {name} from {file.reading}"])
        attributes[name] = _membership(file, evidence.trials[0].corpus)
    pool, amounts = Pool(evidence, out), defaultdict(list)
    for exposure in chain.from_iterable(exposure_by_trial(evidence)):
        given, ideal = exposure.exposure(), exposure.ideal()
        for name, groups in attributes.items():
            distances = list(map(l2, by_group(given, groups), by_group(ideal, groups)))
            pool.add(EXPOSURE, "expected-l2", distances, POSITIVE, system=exposure.system, group=name)
        if exposure.system in out.results.study.featured:
            amounts[exposure.system].append(np.array([given[0], ideal[0]]))
    pool.report(["expected-l2"])

    def outcome(draw: int | None) -> Outcome:
        values = {}
        for name, groups in attributes.items():
            shown = groups.largest(MOST_ITEM_GROUPS)
            if draw is not None:
                groups = _drawn(groups, generator(study.seed, "item attributes", name, draw))
            for system, trials in amounts.items():
                totals = [by_group(both, groups) for both in trials]
                distance = float(np.mean([l2(*both) for both in totals]))
                values[Quantity(EXPOSURE, "expected-l2", system, group=name)] = distance
                for at, share in zip(
                    shown, np.mean([shares(t[0]) for t in totals], axis=0)[shown], strict=True
                ):
                    values[Quantity(EXPOSURE, "share", system, group=f"{name}={groups.labels[at]}")] = share
        return values

    return outcome(None), [outcome(draw) for draw in range(asked.draws)]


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
