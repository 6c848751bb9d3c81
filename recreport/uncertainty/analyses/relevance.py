"""Sources that leave relevance uncertain: the labels, and which intent a user has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recreport.analyses import common
from recreport.analyses.findings import Findings
from recreport.data import Codes, Floats, Truth
from recreport.evidence.gathering import Evidence
from recreport.evidence.trials import Trial
from recreport.metrics import Run
from recreport.support import ragged
from recreport.support.arrays import distinct_values
from recreport.support.progress import Ticker
from recreport.support.seeds import generator
from recreport.uncertainty.analyses.rescoring import lists_of, reduce_again, score
from recreport.uncertainty.analyses.variations import Variations, summarise_systems
from recreport.uncertainty.beliefs import Judgments, read_intents, read_labels
from recreport.uncertainty.pages.robustness import INTENT_AWARE
from recreport.uncertainty.relabelling import Regraded
from recreport.uncertainty.selection import pair_keys
from recreport.uncertainty.settings import uncertainty_of

POOL_DEPTH = 20
"""A relevant item can have been missed among the judged ones, and this far down any system's list."""


@dataclass(frozen=True)
class Candidates:
    """One trial's items that may be relevant, as a truth that holds them all, and the runs' hits on them."""

    truth: Truth
    runs: dict[str, Run]
    gain: Floats
    """Each candidate's gain in the study's own truth, or 0."""
    rows: Codes
    """The rows of the file of judgments that are about this trial, once for each request."""
    entry: Codes
    """The candidate that each of those is about."""

    @classmethod
    def of(
        cls,
        evidence: Evidence,
        trial: Trial,
        systems: list[str],
        file: Judgments | None,
        pooled: bool = False,
    ) -> Self:
        old = trial.truth
        rows: Codes = np.zeros(0, np.int64)
        named = rows
        if file is not None:
            rows, request = file.matched(trial.corpus, old)
            trial = replace(trial, corpus=replace(trial.corpus, item_ids=file.item_ids(trial.corpus)))
            named = pair_keys(request, file.table.ids("item").among(trial.corpus.item_ids)[rows])
        own = pair_keys(ragged.row_of(old.offsets), old.item)
        pairs = distinct_values(
            np.concatenate([own, named, *(_pool(evidence, trial, systems) if pooled else ())])
        )
        offsets = ragged.offsets_of(np.bincount(pairs >> 32, minlength=len(old)))
        truth, gain = (
            Truth(old.user, offsets, pairs.astype(np.int32), np.ones(len(pairs))),
            np.zeros(len(pairs)),
        )
        gain[np.searchsorted(pairs, own)] = old.grade
        runs = {system: reduce_again(evidence, trial, system, truth) for system in systems}
        return cls(truth, runs, gain, rows, np.searchsorted(pairs, named))


def _pool(evidence: Evidence, trial: Trial, systems: list[str]) -> list[Codes]:
    pool = [pair_keys(judged.user, judged.item)] if (judged := trial.truth.judged) else []
    for system in systems:
        lists = lists_of(evidence, trial, system, POOL_DEPTH)[1]
        known = (lists.item >= 0) & (lists.item < len(trial.corpus.item_ids))
        pool.append(pair_keys(lists.request[ragged.row_of(lists.offsets)][known], lists.item[known]))
    return pool


def _score_with(
    evidence: Evidence, trials: Sequence[Candidates], gains: Sequence[Floats]
) -> dict[str, Floats]:
    """The same requests are always evaluated: one that is left with nothing relevant scores 0."""
    regraded = [(one, Regraded(one.truth, gain)) for one, gain in zip(trials, gains, strict=True)]
    return {
        system: score(evidence, ((new.run(one.runs[system]), new.truth) for one, new in regraded))
        for system in trials[0].runs
    }


@dataclass(frozen=True)
class LabelOptions:
    """The labels that each candidate may have: `gain[offsets[c]:offsets[c + 1]]`, all equally likely."""

    offsets: Codes
    gain: Floats
    chance: Floats
    """For each candidate, the chance that its label stands and is not 0."""
    least: float
    """The gain of an item that is relevant but has no grade."""

    @classmethod
    def of(cls, candidates: Candidates, file: Judgments | None) -> Self:
        own, entry, least = candidates.gain, candidates.entry, candidates.gain[candidates.gain > 0].min()
        rows = np.bincount(entry, minlength=len(own))
        if file is None or file.probability is not None:
            chance = (own > 0).astype(float)
            if file is not None and file.probability is not None:
                chance[entry] = np.bincount(entry, file.probability[candidates.rows])[entry] / rows[entry]
            return cls(np.arange(len(own) + 1), np.maximum(own, least), chance, least)
        owner, gain = (
            np.r_[entry, np.flatnonzero(rows == 0)],
            np.r_[file.gain[candidates.rows], own[rows == 0]],
        )
        offsets = ragged.offsets_of(np.maximum(rows, 1))
        return cls(offsets, gain[np.lexsort((gain, owner))], np.ones(len(own)), least)

    def draw(self, rng: np.random.Generator, wrong: float, missed: float) -> Floats:
        which, stands, flips = rng.random((3, len(self.chance)))
        gain = self.gain[self.offsets[:-1] + (which * np.diff(self.offsets)).astype(int)] * (
            stands < self.chance
        )
        return np.where(gain > 0, gain * (flips >= wrong), self.least * (flips < missed))


def labels(evidence: Evidence, out: Findings) -> Variations | None:
    """A scenario redraws every label, from its probability or its raters and the rates of error."""
    study, systems = out.study, out.results.study.featured
    if (asked := uncertainty_of(study).labels) is None:
        return None
    file = read_labels(asked.file, study.threshold) if asked.file else None
    out.say_how_read([f"labels from {file.reading}"] if file else [])
    trials = [Candidates.of(evidence, trial, systems, file, asked.missed > 0) for trial in evidence.trials]
    options, outcomes, ticker = [LabelOptions.of(one, file) for one in trials], [], Ticker()
    for draw in range(draws := uncertainty_of(study).draws):
        rng = generator(study.seed, "labels", draw)
        gains = [one.draw(rng, asked.wrong, asked.missed) for one in options]
        outcomes.append(summarise_systems(evidence, _score_with(evidence, trials, gains)))
        ticker.say(f"redrew the labels ({draw + 1} of {draws})")
    return Variations.of("labels", outcomes, sampled=True)


def intents(evidence: Evidence, out: Findings) -> Variations | None:
    """A scenario gives each request one of its intents. A request that the file lacks keeps its truth."""
    study, systems, observations = out.study, out.results.study.featured, evidence.observations
    if (source := uncertainty_of(study).intents) is None or observations is None:
        return None
    file = read_intents(source, study.threshold)
    out.say_how_read([f"intents from {file.reading}"])
    trials = [Candidates.of(evidence, trial, systems, file) for trial in evidence.trials]
    by_intent, chances = [], []
    for intent in range(int(file.intent.max()) + 1):
        gains, chance = zip(*(_for_intent(one, file, intent) for one in trials), strict=True)
        by_intent.append(_score_with(evidence, trials, gains))
        chances.append(np.concatenate(chance))
    values = {system: np.array([one[system] for one in by_intent]) for system in systems}

    weighted = {
        (system, observations.primary.name): (table * chances).sum(axis=0) for system, table in values.items()
    }
    aware = replace(observations, values=weighted)
    common.add_means(out, aware, observations.primary, scenario=INTENT_AWARE)
    tests = common.add_mean_differences(out, aware, observations.primary, scenario=INTENT_AWARE)
    out.adjust(tests, "intent-aware differences")

    outcomes, rows, below = [], np.arange(len(observations)), np.cumsum(chances, axis=0)[:-1]
    for draw in range(uncertainty_of(study).draws):
        chosen = (generator(study.seed, "intents", draw).random(len(observations)) >= below).sum(axis=0)
        outcomes.append(
            summarise_systems(evidence, {name: table[chosen, rows] for name, table in values.items()})
        )
    return Variations.of("intents", outcomes, sampled=True)


def _for_intent(candidates: Candidates, file: Judgments, intent: int) -> tuple[Floats, Floats]:
    """Each candidate's gain under its request's intent of this number, and each request's chance of that."""
    assert file.probability is not None
    request_of = ragged.row_of(candidates.truth.offsets)
    unlisted = np.bincount(request_of[candidates.entry], minlength=len(candidates.truth)) == 0
    gain, chance = candidates.gain * unlisted[request_of], unlisted * float(intent == 0)
    chosen = file.intent[candidates.rows] == intent
    rows, entry = candidates.rows[chosen], candidates.entry[chosen]
    np.maximum.at(gain, entry, file.gain[rows])
    chance[request_of[entry]] = file.probability[rows]
    return gain, chance
