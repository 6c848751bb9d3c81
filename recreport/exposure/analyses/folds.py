"""A system's exposure tables: for all users, and with one fold of them left out at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from recreport.data import Codes, Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.trials import Trial
from recreport.exposure.measures.target import Browsing, Target
from recreport.exposure.tallies import browsing_of, user_folds
from recreport.metrics import Membership, Run
from recreport.study import Study
from recreport.support.arrays import quotient
from recreport.support.cores import over_columns
from recreport.support.memo import per_object

# Scenarios are alike, so a few of them show how much a statistic varies with the users.
_SCENARIOS_WITH_FOLDS = 3

Result = TypeVar("Result")


@per_object
def target_for(trial: Trial, browsing: Browsing, depth: int) -> Target:
    """The ideal policy's exposure in a trial, for lists of length `depth`."""
    return Target(trial.truth, trial.corpus.catalogue_size, browsing, depth)


@per_object
def _shared_ideal(trial: Trial) -> dict[object, Floats]:
    """The last ideal exposure, by item and by groups, which systems with lists of one length share."""
    return {}


@dataclass(frozen=True)
class SystemExposure:
    """One system's exposure in one trial.

    Its tables have a first row for all users, and then a row for all but each fold of them.
    """

    study: Study
    trial: Trial
    system: str
    with_folds: bool

    @property
    def run(self) -> Run:
        return self.trial.runs[self.system]

    @property
    def is_repeat(self) -> bool:
        """Whether the run only fills a slot for a system with fewer seeds, and counts in another trial."""
        return self.system in self.trial.slot.repeated

    @property
    def depth(self) -> int:
        return int(self.run.length.max(initial=1))

    @property
    def target(self) -> Target:
        return target_for(self.trial, browsing_of(self.study), self.depth)

    @cached_property
    def included(self) -> np.ndarray:
        """The requests that this system had to serve: in an A/B test, those of its arm."""
        return np.ones(len(self.trial.truth), bool) if self.study.paired else self.run.draws > 0

    @cached_property
    def folds(self) -> tuple[Codes, int]:
        return user_folds(self.trial.corpus, self.trial.truth, self.study.seed)

    @cached_property
    def users(self) -> float:
        """The effective number of users whom this system had to serve."""
        return float(self.users_by(np.zeros(len(self.included), np.intp), 1)[0])

    def users_by(self, label: Codes, count: int) -> Floats:
        """Kish's effective number of users behind each label's requests. It falls as a few users dominate."""
        user, label = self.trial.truth.user[self.included], label[self.included]
        if (user[1:] != user[:-1]).all():
            return np.bincount(label, minlength=count).astype(float)
        visits, requests = np.unique(user.astype(np.int64) * count + label, return_counts=True)
        total, squares = (np.bincount(visits % count, amounts, count) for amounts in (requests, requests**2))
        return total**2 / np.maximum(squares, 1)

    def _replicates(self, shape: tuple[int, ...], add_to: Callable[[Floats], object]) -> Floats:
        """`add_to` adds the sums by fold to a table of this shape."""
        table = np.zeros((1 + shape[0], *shape[1:]))
        add_to(table[1:])
        table[1:].sum(axis=0, out=table[0])
        if not self.with_folds:
            return table[:1].copy()
        np.subtract(table[0], table[1:], out=table[1:])
        return table

    def replicates(self, by_fold: Floats) -> Floats:
        return self._replicates(by_fold.shape, lambda table: np.copyto(table, by_fold))

    def by_item(self, name: str) -> Floats:
        """A total of the run's, whose last column is for items outside the catalogue."""
        return self._replicates(self.run.totals[name].shape, self.run.totals[name].add_to)

    def ideal_by(self, label: Codes, count: int) -> Floats:
        """Each item's target, summed over the included requests with each label."""
        if self.included.all():
            return self.target.by_label(label, count)
        return self.target.by_label(np.where(self.included, label, count), count + 1)[:-1]

    def exposure(self) -> Floats:
        """The exposure of each item of the catalogue."""
        return self.by_item("folds")[:, :-1]

    def ideal(self) -> Floats:
        """The exposure that the ideal policy would give each item."""
        shared = _shared_ideal(self.trial)
        key = (self.depth, self.with_folds, browsing_of(self.study), self.study.paired or self.system)
        if key not in shared:
            shared.clear()
            shared[key] = self.replicates(self.ideal_by(*self.folds))
        return shared[key]

    def ideal_of(self, groups: Membership) -> Floats:
        """The ideal exposure of item groups."""
        ideal, shared = self.ideal(), _shared_ideal(self.trial)
        if groups not in shared:
            shared[groups] = by_group(ideal, groups)
        return shared[groups]

    def shown(self) -> np.ndarray:
        """Whether any list has each item near its top."""
        total = self.run.totals["shown"]
        in_fold = np.zeros(total.shape, bool)
        in_fold.ravel()[total.index] = total.value > 0
        folds = in_fold.sum(axis=0, dtype=np.uint8)
        return np.vstack([folds > 0, folds > in_fold] if self.with_folds else [folds > 0])[:, :-1]

    def sum_each_by(self, label: Codes, count: int, *tables: Floats) -> list[Floats]:
        """Sum tables with a row for each request by label, into tables of replicates × labels × columns."""
        from scipy.sparse import csc_array

        fold, folds = self.folds
        cell = np.where(self.included, fold * count + label, folds * count)
        cells = csc_array(
            (np.ones(len(cell)), cell, np.arange(len(cell) + 1)), (folds * count + 1, len(cell))
        )
        return [self.replicates((cells @ table)[:-1].reshape(folds, count, -1)) for table in tables]


def exposure_by_trial(evidence: Evidence) -> Iterator[list[SystemExposure]]:
    """For each trial, its systems."""
    for index, trial in enumerate(evidence.trials):
        yield [
            SystemExposure(evidence.study, trial, system, index < _SCENARIOS_WITH_FOLDS)
            for system in trial.runs
        ]


def each_system(
    work: Callable[[SystemExposure], Result], systems: list[SystemExposure]
) -> Iterator[tuple[SystemExposure, Result]]:
    """Each system with its result, two at a time."""
    size = max(len(systems[0].trial.truth), systems[0].trial.corpus.catalogue_size)
    return over_columns(lambda exposure: (exposure, work(exposure)), systems, size, at_most=2)


def each_row(work: Callable[..., Result], *tables: Floats) -> list[Result]:
    """As `map`, with long rows shared among threads."""
    return list(over_columns(lambda rows: work(*rows), zip(*tables, strict=True), tables[0].shape[1]))


def by_group(table: Floats, groups: Membership) -> Floats:
    """Sum a table's columns, which are items or providers, into one for each group."""
    return np.array(each_row(groups.total, table))


def row_shares(table: Floats) -> Floats:
    """Scale each row to sum to 1."""
    return quotient(table, table.sum(axis=-1, keepdims=True))
