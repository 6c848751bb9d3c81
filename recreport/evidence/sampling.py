"""Which systems ranked sampled candidates in place of the catalogue."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Lists
from recreport.errors import UserError
from recreport.evidence.gathering import Evidence
from recreport.evidence.trials import Trial
from recreport.inputs import read_interactions
from recreport.inputs.ids import UNKNOWN, positions
from recreport.metrics import Run
from recreport.study import Source
from recreport.support.arrays import Codes

_LEAST_TO_JUDGE = 100
"""How many relevant pairs or items it takes to say that lists were drawn from a restricted set."""
_NEARLY_ALL = 0.995
_MOST_STRAYS = 0.01
_FEWEST_NEGATIVES = 19


@dataclass(frozen=True)
class Sampling:
    systems: list[str] = field(default_factory=list)
    """Those whose lists rank sampled candidates."""
    is_stated: bool = False
    """Whether the study says so. Otherwise it was recognised from the lists."""
    strays: list[str] = field(default_factory=list)
    """The systems that list items outside the study's candidates."""


def sampling_of(evidence: Evidence) -> Sampling:
    """Return which of the evidence's lists rank sampled candidates. Call it through `Evidence.derived`."""
    if not evidence.trials:
        return Sampling()
    first = evidence.trials[0]
    if shares := list(_stray_shares(evidence)):
        strays = list(dict.fromkeys(system for system, share in shares if share > _MOST_STRAYS))
        return Sampling([system for system in first.runs if system not in strays], True, strays)
    if evidence.study.sampled:
        return Sampling(list(first.runs), True)
    # A system trained here ranked the catalogue, however few items it could score.
    given = [system for system in first.runs if system not in evidence.study.trained_systems]
    return Sampling([system for system in given if _looks_sampled(first, first.runs[system])])


def has_sampled_lists(evidence: Evidence) -> bool:
    """Return whether chance chose the items that some system could show, which voids catalogue measures."""
    return bool(evidence.derived(sampling_of).systems)


def signs_of_restriction(evidence: Evidence, trial: Trial) -> Iterator[tuple[list[str], str]]:
    """Yield sets of systems that seem to have ranked other candidates than the rest, with what shows it."""
    sampling, runs = evidence.derived(sampling_of), trial.runs
    recall = {
        system: len(run.hits.rank) / max(_relevant_pairs(trial, run), 1) for system, run in runs.items()
    }
    length = {system: float(run.length.mean()) if len(run.length) else 0 for system, run in runs.items()}
    # The systems that hold every relevant item, by their lists' length. A good ranker has none low down,
    # and lengths differ a little where a tool drops the items that it cannot score.
    by_length: dict[float, list[str]] = {}
    for system in sorted(runs, key=lambda system: not _holds_all_relevant(trial, runs[system])):
        alike = next((one for one in by_length if abs(length[system] - one) <= 0.05 * one), None)
        if alike and recall[system] >= _NEARLY_ALL:
            by_length[alike].append(system)
        elif _holds_all_relevant(trial, runs[system]):
            by_length[length[system]] = [system]
    complete = [system for systems in by_length.values() for system in systems]
    if sampling.is_stated:
        # Shorter lists may have been cut from the same candidates, as the study says.
        differs = any(recall[one] < 0.8 and length[one] >= min(by_length, default=0) for one in runs)
    else:
        differs = bool(sampling.systems) or min(recall.values()) < 0.8
    # Systems that were all trained here were all offered the same candidates.
    if differs and any(system not in evidence.study.trained_systems for system in complete):
        yield complete, "hold every relevant item, as when only sampled or logged candidates are ranked"
    if sampling.systems and not evidence.study.trains_all:
        for size, systems in list(by_length.items())[1:]:
            yield systems, f"rank about {size:,.0f} sampled candidates"
    yield _holds_only_test_items(trial), "hold nothing but items of the test set"


def _holds_only_test_items(trial: Trial) -> list[str]:
    """A list of popular items holds only test items too, but far from all of them."""
    tested = np.zeros(len(trial.corpus.item_ids), bool)
    tested[trial.truth.item] = True
    tested = tested[: trial.corpus.catalogue_size]
    if tested.sum() < _LEAST_TO_JUDGE or tested.mean() > 0.8:
        return []
    listed = {system: run.exposure > 0 for system, run in trial.runs.items()}
    confined = [
        name for name, items in listed.items() if not items[~tested].any() and items[tested].mean() >= 0.8
    ]
    return confined if any(items[~tested].mean() >= 0.05 for items in listed.values()) else []


def _holds_all_relevant(trial: Trial, run: Run) -> bool:
    """Return whether short lists hold every relevant item, some of them low down.

    A ranking of the catalogue that still finds items at the foot of its lists would miss some beyond it.
    """
    relevant = _relevant_pairs(trial, run)
    if relevant < _LEAST_TO_JUDGE or len(run.hits.rank) < _NEARLY_ALL * relevant:
        return False
    is_low = 2 * run.hits.rank > run.length[run.hits.list] + 1
    # Without a training set the catalogue is only the test items, and the lists hold others besides.
    known = np.median(run.length) - run.counts["unknown_items"] / len(run.length)
    return bool(known < trial.corpus.catalogue_size / 2 and is_low.mean() >= 0.02)


def _relevant_pairs(trial: Trial, run: Run) -> int:
    """Return how many relevant items the run's lists could have held."""
    return int(np.diff(trial.truth.offsets)[run.request].sum())


def _looks_sampled(trial: Trial, run: Run) -> bool:
    """Logged candidates and a search collection's pools hold every relevant item too, and are no sample."""
    truth = trial.truth
    if trial.corpus.of_topics or truth.request_ids is not None or not _holds_all_relevant(trial, run):
        return False
    judged = len(truth.judged.item) if truth.judged else 0
    negatives = (int(run.length.sum()) - len(run.hits.rank)) / len(run.length)
    return negatives - judged / len(truth) >= _FEWEST_NEGATIVES


def _stray_shares(evidence: Evidence) -> Iterator[tuple[str, float]]:
    """For each trial and system, the share of its items outside the candidates, in its sample of lists."""
    given = evidence.study.sampled
    table = read_interactions(given).table if isinstance(given, Source) else None
    made = evidence.prepared.scenarios.values() if evidence.prepared else ()
    files = {split.split: split.candidates for split in made if split.candidates}
    for trial in evidence.trials if files or table else ():
        if table:
            candidates = _of_repetition(table, trial.scenario.repetition)
        else:
            file = files[trial.scenario.repetition] if len(files) > 1 else next(iter(files.values()))
            candidates = read_interactions(Source.model_validate(file)).table
        offered = _pair_keys(trial, candidates)
        for system, run in trial.runs.items():
            if run.sample is not None and len(listed := _listed_keys(trial, run.sample)):
                yield system, float(np.isin(listed, offered, invert=True).mean())


def _of_repetition(candidates: pa.Table, repetition: str) -> pa.Table:
    if "repetition" not in candidates.column_names:
        return candidates
    own = candidates.filter(pc.equal(candidates["repetition"].cast(pa.string()), repetition))
    if not len(own):
        raise UserError(f"'sampled' has repetitions, and no candidates for '{repetition or 'none'}'.")
    return own


def _pair_keys(trial: Trial, pairs: pa.Table) -> Codes:
    codes = []
    for name, ids in ("user", trial.corpus.user_ids), ("item", trial.corpus.item_ids):
        column = pairs[name].combine_chunks()
        codes.append(positions(column.dictionary, ids)[column.indices.to_numpy()].astype(np.int64))
    user, item = codes
    if not (known := (user != UNKNOWN) & (item != UNKNOWN)).any():
        raise UserError("The candidates under 'sampled' do not have the truth's user and item ids.")
    return user[known] << 32 | item[known]


def _listed_keys(trial: Trial, lists: Lists) -> Codes:
    """Items that the corpus lacks have no lasting code, and so cannot be looked up."""
    user = np.repeat(trial.truth.user[lists.request].astype(np.int64), np.diff(lists.offsets))
    known = (lists.item >= 0) & (lists.item < len(trial.corpus.item_ids))
    return user[known] << 32 | lists.item[known]
