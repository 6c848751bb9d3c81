"""Items that the item table marks as unavailable, which some systems leave out and others list."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.analyses.threats.rechecking import recheck
from recreport.analyses.threats.stating import threat_to
from recreport.data.lists import keep_entries
from recreport.evidence.gathering import Evidence
from recreport.evidence.measuring import score_within
from recreport.evidence.observations import Observations
from recreport.evidence.trials import Trial
from recreport.inputs.roles import fold
from recreport.inputs.words import NO, YES
from recreport.metrics import reduce_run
from recreport.results import Threat
from recreport.study import Study

# Any other attribute, such as a genre, is one that a system may shun of its own accord.
_OFFERED = re.compile("(is)?(active|available|instock|eligible|enabled|published|recommendable)")
_WITHDRAWN = re.compile("(is)?(inactive|unavailable|outofstock|soldout|deleted|discontinued|blocked|expired)")
_LEAST_EXPOSURE = 0.005
_LEAST_EXPECTED = 10
"""A system that would list fewer such items at its rival's rate may lack them by chance."""


def _filtered_by_some(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    trials, items = evidence.trials, evidence.trials[0].corpus.item_attributes
    for name in items.column_names if items and observations.paired and observations.pairs else ():
        assert items is not None
        if not (words := NO if _OFFERED.fullmatch(fold(name)) else _WITHDRAWN.fullmatch(fold(name)) and YES):
            continue
        is_out = np.asarray(pc.is_in(pc.utf8_lower(items[name]), pa.array(sorted(words))))
        exposures = {one: np.sum([t.runs[one].exposure for t in trials], axis=0) for one in trials[0].runs}
        shares = {system: own[is_out].sum() / own.sum() for system, own in exposures.items() if own.any()}
        listing = [system for system, share in shares.items() if share >= _LEAST_EXPOSURE]
        if not listing or min(shares.values()) > 0:
            continue
        filtering = min(shares, key=shares.__getitem__)
        entries = sum(int(trial.runs[filtering].length.sum()) for trial in trials)
        if max(shares.values()) * entries < _LEAST_EXPECTED:
            continue
        finding = f"{listing[0]} lists items that '{name}' marks as unavailable, and {filtering} does not"
        remedy = "Filter every system’s lists alike."
        threat = threat_to(observations, "different-candidates", finding, remedy, listing)
        is_out = np.r_[is_out, False]
        kept = [~is_out.take(trial.truth.item, mode="clip") for trial in trials]
        filtered = [_without(trial, listing, is_out, evidence.study) for trial in trials]
        values = score_within(filtered, kept, evidence.metrics, paired=True)
        yield replace(threat, rechecked=recheck(evidence, observations, values))


def _without(trial: Trial, systems: list[str], is_out: NDArray[np.bool_], study: Study) -> Trial:
    """The trial with these items dropped from the systems' lists. The last flag is for unknown items."""
    runs = {
        system: reduce_run(
            (
                keep_entries(lists, ~is_out[np.minimum(lists.item, len(is_out) - 1)])
                for lists in trial.read(system)
            ),
            trial.corpus,
            trial.truth,
            train=trial.train,
            patience=study.patience,
            filter_seen=study.filter_seen,
            hits_only=True,
        )
        for system in systems
    }
    return replace(trial, runs=trial.runs | runs)


CHECKS = (_filtered_by_some,)
