"""One request as the page shows it: the user's history, and each system's list."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from recreport.data import REPEAT, Codes
from recreport.evidence.gathering import Evidence
from recreport.evidence.titles import item_titles
from recreport.evidence.trials import Trial
from recreport.features import hooks
from recreport.render.numbers import show
from recreport.render.text import group_name, shorten

DEPTH, MOST_ITEMS = 10, 12
_TITLE_WIDTH, _EXPLANATION_WIDTH = 80, 200


@dataclass(frozen=True)
class Entry:
    rank: int
    title: str
    is_hit: bool
    move: str
    """Its place against that in the baseline's list; in that list, whether the candidate dropped it."""
    explanation: str


@dataclass(frozen=True)
class ShownList:
    system: str
    score: str
    entries: list[Entry]
    """The top of the list, then the first few hits below that."""


@dataclass(frozen=True)
class Case:
    user: str
    context: list[str]
    """The request's id, its scenario and its groups."""
    history: list[str]
    history_size: int
    relevant: list[str]
    relevant_size: int
    lists: list[ShownList]


class CaseMaker:
    """Makes the cases of some rows of the observations. The first of `systems` is the baseline."""

    def __init__(self, evidence: Evidence, systems: Sequence[str], rows: Iterable[int]) -> None:
        self._evidence, self._systems = evidence, systems
        self._corpus, self._title_of = evidence.trials[0].corpus, cache(item_titles(evidence))
        starts = np.cumsum([0, *(len(trial.truth) for trial in evidence.trials)])
        trial_of = {row: int(np.searchsorted(starts, row, "right")) - 1 for row in rows}
        self._places = {row: (at, int(row - starts[at])) for row, at in trial_of.items()}
        self._lists: dict[tuple[int, str], dict[int, Codes]] = {}
        for at in set(trial_of.values()):
            requests = [request for own, request in self._places.values() if own == at]
            for system in systems:
                self._lists[at, system] = self._read_lists(evidence.trials[at], system, requests)
        users = {self._user_id(evidence.trials[at], request) for at, request in self._places.values()}
        self._explanations: dict[tuple[str, str, str], str] = {}
        for hook in hooks("explanation_texts"):
            self._explanations |= hook(evidence, sorted(users))

    def _read_lists(self, trial: Trial, system: str, requests: list[int]) -> dict[int, Codes]:
        """Each request's first list, as it was scored."""
        lists: dict[int, Codes] = {}
        for batch in trial.read(system):
            for at in np.flatnonzero(np.isin(batch.request, requests)):
                request, items = int(batch.request[at]), batch.item[batch.offsets[at] : batch.offsets[at + 1]]
                seen = _history(trial, request) if self._evidence.study.filter_seen else items[:0]
                lists.setdefault(request, items[~np.isin(items, seen)])
        return lists

    def _user_id(self, trial: Trial, request: int) -> str:
        return str(self._corpus.user_ids[int(trial.truth.user[request])].as_py())

    def _item_id(self, item: int) -> str | None:
        return str(self._corpus.item_ids[item].as_py()) if 0 <= item < len(self._corpus.item_ids) else None

    def _title(self, item: int) -> str:
        if (item_id := self._item_id(item)) is None:
            return "(a repeat)" if item == REPEAT else "(not in the items, training set or truth)"
        return shorten(self._title_of(item_id), _TITLE_WIDTH)

    def make(self, row: int) -> Case:
        at, request = self._places[row]
        trial, observations = self._evidence.trials[at], self._evidence.observed
        truth, user = trial.truth, self._user_id(trial, request)
        relevant = truth.item[truth.offsets[request] : truth.offsets[request + 1]].tolist()
        history = _history(trial, request)
        lists = {
            system: self._lists[at, system][request].tolist()
            for system in self._systems
            if request in self._lists[at, system]
        }
        scores = observations.of(observations.primary)
        shown = [
            ShownList(system, show(scores[system][row]), self._entries(system, user, lists, set(relevant)))
            for system in self._systems
            if system in lists or observations.paired
        ]
        context = [
            f"request {truth.request_ids[request].as_py()}" if truth.request_ids is not None else "",
            trial.scenario.label,
            *(group_name(one.labels[one.codes[row]]) for one in observations.groupings),
        ]
        return Case(
            shorten(user, _TITLE_WIDTH),
            [shorten(text, _TITLE_WIDTH) for text in context if text],
            [self._title(item) for item in history[:MOST_ITEMS].tolist()],
            len(history),
            [self._title(item) for item in relevant[:MOST_ITEMS]],
            len(relevant),
            shown,
        )

    def _entries(
        self, system: str, user: str, lists: dict[str, list[int]], relevant: set[int]
    ) -> list[Entry]:
        ranked = list(enumerate(lists.get(system, []), 1))
        lower_hits = [(rank, item) for rank, item in ranked[DEPTH:] if item in relevant][:3]
        is_baseline = system == self._systems[0]
        other = lists.get(self._systems[is_baseline]) if self._systems[1:] else None
        entries = []
        for rank, item in ranked[:DEPTH] + lower_hits:
            item_id, move = self._item_id(item), ""
            if other is not None and item_id is not None:
                if item not in other:
                    move = "dropped" if is_baseline else "new"
                elif not is_baseline and (before := other.index(item) + 1) != rank:
                    move = f"{'↑' if rank < before else '↓'} from {before}"
            explanation = shorten(
                self._explanations.get((system, user, item_id or ""), ""), _EXPLANATION_WIDTH
            )
            entries.append(Entry(rank, self._title(item), item in relevant, move, explanation))
        return entries


def _history(trial: Trial, request: int) -> Codes:
    if trial.train is None:
        return np.zeros(0, np.intp)
    user = trial.truth.user[request]
    start, stop = np.searchsorted(trial.train.user, [user, user + 1])
    return trial.train.item[start:stop]
