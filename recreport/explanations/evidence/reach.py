"""How far explanations reach into the ranking systems' lists."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from recreport.data import Codes, Corpus
from recreport.evidence.gathering import Evidence
from recreport.evidence.observations import rows_of_arm
from recreport.evidence.trials import RunFiles, Trial
from recreport.explanations.evidence.aligned import AlignedScores, observe
from recreport.explanations.evidence.content import Content
from recreport.explanations.inputs.counterfactuals import read_explainable
from recreport.explanations.measures import explainability as sets
from recreport.explanations.measures.scores import SystemScores
from recreport.explanations.measures.tokens import Rows
from recreport.explanations.settings import ExplanationStudy
from recreport.inputs.ids import UNKNOWN, positions, sorted_ids
from recreport.inputs.matching import match
from recreport.support.seeds import generator

Pairs = tuple[pa.Array, pa.Array]
"""Ids of users and of items."""
NEIGHBOURHOODS = 2_000
"""Finding everyone's neighbours takes quadratic time, so past this many lists a sample stands in."""
_USUAL_SHARE = 0.25


@dataclass(frozen=True)
class Reach:
    """The scores of the lists, and how the explainable items were decided."""

    aligned: AlignedScores
    neighbour_share: float | None
    """The share of neighbours that makes an item explainable, where neighbourhoods decide that."""
    is_sample: bool
    readings: list[str]
    """The line that says how the table of explainable pairs was read, if there is one."""


def measure_reach(evidence: Evidence, content: Content | None) -> Reach | None:
    """Score how much of each system's lists can be explained. Returns None if nothing says what can be.

    Explainable items are pooled over the trials. A system's own explanations are for the first.
    """
    study, trials, observations = ExplanationStudy.of(evidence.study), evidence.trials, evidence.observed
    own = _own_pairs(content, trials[0]) if content else {}
    rule = _Rule.of(study, trials[0], own)
    if not (rule.is_given or own):
        return None

    def sample(count: int) -> Codes:
        order = generator(study.seed, "neighbourhoods").permutation(count)
        return order if rule.share is None else order[:NEIGHBOURHOODS]

    pooled, owned = sample(len(observations) * rule.is_given), sample(len(trials[0].truth) * bool(own))
    chosen, files, start = np.union1d(pooled, owned), RunFiles(), 0
    tops: dict[str, list[Rows]] = {name: [] for name in trials[0].sources if rule.is_given or name in own}
    explainable = []
    for trial in trials:
        requests = chosen[(start <= chosen) & (chosen < start + len(trial.truth))] - start
        start += len(trial.truth)
        if not len(requests):
            continue
        items, seen = rule.explainable_and_seen(trial, trial.truth.user[requests])
        explainable += [] if items is None else [items]
        dropped, top = seen if study.filter_seen else None, study.explanation_options.top
        for name, parts in tops.items():
            file = files[trial.sources[name]]
            lists = file.lists(
                rule.corpus, trial.truth, system=name, scenario=trial.scenario_of(name), ties=trial.ties
            )
            parts.append(sets.top_items(lists, requests, top, dropped))

    users = np.concatenate([trial.truth.user for trial in trials])[chosen]
    scores, rows = {name: SystemScores() for name in tops}, {}
    for name, shown in zip(tops, map(Rows.joined, tops.values()), strict=True):
        if explainable:
            scores[name] = sets.score_lists(shown, Rows.joined(explainable), np.isin(chosen, pooled))
        if name in own:
            explained = sets.rows_of(_matrix(own[name], rule.corpus), users)
            scores[name].pooled["own-fidelity"] = sets.fidelity(shown, explained, np.isin(chosen, owned))
        in_arm = study.paired | rows_of_arm(observations.values, name)[chosen]
        rows[name] = np.where(in_arm, np.arange(len(chosen)), UNKNOWN)
    aligned = observe(study, "list", scores, rows, rule.corpus.user_ids.take(users))
    design = replace(aligned.observations.design, repetition=observations.design.take(chosen).repetition)
    aligned = replace(aligned, observations=replace(aligned.observations, design=design, paired=study.paired))
    is_sample = rule.share is not None and len(pooled) < len(observations)
    return Reach(aligned, rule.share, is_sample, rule.readings)


@dataclass(frozen=True)
class _Rule:
    """What makes an item explainable: the study's table, or else a share of the user's neighbours."""

    corpus: Corpus
    table: csr_array | None
    share: float | None
    neighbours: int
    readings: list[str]

    @classmethod
    def of(cls, study: ExplanationStudy, trial: Trial, own: dict[str, Pairs]) -> Self:
        options, corpus, pairs, share = study.explanation_options, trial.corpus, None, None
        readings = []
        if options.explainable:
            pairs, reading = read_explainable(options.explainable, options.explainable_above or 0)
            readings.append(f"explainable pairs from {reading}")
            if len(pairs[0]):
                match(pairs[0], corpus.user_ids, options.explainable.label, "the truth", "user")
        elif trial.train is not None:
            share = _USUAL_SHARE if options.explainable_above is None else options.explainable_above
        # Lists may hold items that neither train nor truth has, and only an id can match those.
        named = sorted_ids(items for _, items in filter(None, [*own.values(), pairs]))
        unknown = named.filter(positions(named, corpus.item_ids) == UNKNOWN)
        corpus = replace(corpus, item_ids=pa.concat_arrays([corpus.item_ids.cast(pa.string()), unknown]))
        return cls(corpus, _matrix(pairs, corpus) if pairs else None, share, options.neighbours, readings)

    @property
    def is_given(self) -> bool:
        return self.table is not None or self.share is not None

    def explainable_and_seen(self, trial: Trial, users: Codes) -> tuple[Rows | None, Rows | None]:
        items = None if self.table is None else sets.rows_of(self.table, users)
        if trial.train is None:
            return items, None
        train = sets.as_matrix(trial.train.user, trial.train.item, self.corpus)
        if items is None:
            items = sets.from_neighbours(train, users, self.neighbours, self.share or 0)
        seen = sets.rows_of(train, users)
        return sets.without(items, seen), seen


def _matrix(pairs: Pairs, corpus: Corpus) -> csr_array:
    user, item = positions(pairs[0], corpus.user_ids), positions(pairs[1], corpus.item_ids)
    return sets.as_matrix(user[user != UNKNOWN], item[user != UNKNOWN], corpus)


def _own_pairs(content: Content, trial: Trial) -> dict[str, Pairs]:
    """For each ranking system that has explanations under its own name, the pairs that it explains."""
    explained, scores = content.pairs, content.aligned.scores
    if explained.user is None or explained.item is None:
        return {}
    filled = {name: scores[name].each["empty"] == 0 for name in trial.sources if name in scores}
    return {name: (explained.user.filter(rows), explained.item.filter(rows)) for name, rows in filled.items()}
