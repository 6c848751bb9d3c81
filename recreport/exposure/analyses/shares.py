"""Groups' shares of exposure, and their tested excess over the ideal, pooled over trials."""

from collections import defaultdict
from itertools import compress
from math import isnan
from typing import NamedTuple

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.exposure.analyses.pool import Pool
from recreport.stats.error import UNKNOWN_ERROR
from recreport.stats.proportions import Replicated, relative_excess, share_difference, share_of_total


class _Key(NamedTuple):
    measure: str
    statistic: str
    system: str
    group: str
    family: str = ""


class _Share(NamedTuple):
    """One trial's share, and the effective number of users behind it."""

    replicated: Replicated
    users: float


class SharePool:
    """Gathers shares over the trials. Their intervals hold for rare groups, where a `Pool`'s would not."""

    def __init__(self, pool: Pool, out: Findings) -> None:
        self._pool, self._out = pool, out
        self._shares: dict[_Key, list[_Share]] = defaultdict(list)
        self._excesses: dict[_Key, list[tuple[_Share, _Share]]] = defaultdict(list)

    def add(
        self, measure: str, statistic: str, share: Replicated, users: float, *, system: str, group: str = ""
    ) -> None:
        """Add one trial's share. `users` is the effective number of users whose exposure it is of."""
        self._shares[_Key(measure, statistic, system, group)].append(_Share(share, users))

    def add_excess(
        self,
        measure: str,
        given: Replicated,
        due: Replicated,
        users: float,
        *,
        system: str,
        group: str,
        family: str,
    ) -> None:
        """Add one trial's share and ideal share. A system's tests in a `family` are corrected together."""
        key = _Key(measure, "excess", system, group, family)
        self._excesses[key].append((_Share(given, users), _Share(due, users)))

    def report(self) -> None:
        """Add the rows, and test each excess against none."""
        out, alpha, families = self._out, self._pool.alpha, defaultdict(list)
        for key, by_trial in self._shares.items():
            estimate = self._share(by_trial, key.system).interval(alpha)
            out.add(key.measure, key.statistic, estimate, system=key.system, group=key.group)
        self._report_differences()
        for key, pairs in self._excesses.items():
            estimate = self._excess(pairs, key.system).estimate(alpha)
            keys = {"system": key.system, "group": key.group}
            test = out.add_tested(key.measure, key.statistic, estimate, good="neither", **keys)
            families[key.system, key.family].append(test)
        for (system, family), tests in families.items():
            out.adjust(tests, f"departures of {system} from the ideal by {family}")

    def _report_differences(self) -> None:
        """Add each group's change in share between the systems of a pair. These have no test."""
        for key, ours in self._shares.items():
            for system, versus in self._pool.pairs if key.statistic == "share" else ():
                if system != key.system or not (theirs := self._shares.get(key._replace(system=versus))):
                    continue
                changes = [a.replicated.minus(b.replicated) for a, b in zip(ours, theirs, strict=True)]
                if (error := _within(changes)) is not UNKNOWN_ERROR:
                    own, other = (np.array([one.replicated.value for one in side]) for side in (ours, theirs))
                    error = self._pool.error_of_difference(own, other, error, system, versus)
                difference = share_difference(self._share(ours, system), self._share(theirs, versus), error)
                keys = {"system": system, "versus": versus, "group": key.group}
                self._out.add(key.measure, "share-difference", difference.interval(self._pool.alpha), **keys)

    def _share(self, by_trial: list[_Share], system: str) -> stats.Statistic:
        replicated, n = [share.replicated for share in by_trial], self._pool.sample_size(system)
        own = compress(by_trial, self._pool.own_trials(system))
        known = [share for share in own if not isnan(share.replicated.value)]
        if not known:
            return stats.Statistic(np.nan, UNKNOWN_ERROR, n)
        value = sum(share.replicated.value for share in known) / len(known)
        users = sum(share.users for share in known) / len(known)
        deviations = np.concatenate([share.replicated.deviations for share in known])
        deviations = deviations[~np.isnan(deviations)]
        return share_of_total(
            min(max(value, 0.0), 1.0), self._error(replicated, system), deviations, users, n
        )

    def _excess(self, pairs: list[tuple[_Share, _Share]], system: str) -> stats.Statistic:
        # A trial in which nothing was exposed has no share, so its ideal is left out too.
        pairs = [(given, given if isnan(given.replicated.value) else due) for given, due in pairs]
        share, target = (self._share(list(side), system) for side in zip(*pairs, strict=True))
        ratio = share.value / target.value if target.value else np.nan
        residuals = [given.replicated.minus(due.replicated, ratio) for given, due in pairs]
        return relative_excess(share, target, self._error(residuals, system))

    def _error(self, by_trial: list[Replicated], system: str) -> stats.Error:
        if (within := _within(list(compress(by_trial, self._pool.own_trials(system))))) is UNKNOWN_ERROR:
            return within
        return self._pool.over_trials(np.array([one.value for one in by_trial]), within, system)


def _within(by_trial: list[Replicated]) -> stats.Error:
    """A typical trial's own error."""
    if not (known := [one for one in by_trial if not isnan(one.variance)]):
        return UNKNOWN_ERROR
    return stats.Error(sum(one.variance for one in known) / len(known), known[0].df)
