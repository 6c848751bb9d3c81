"""Which providers gain or lose more exposure than they would between two equal systems."""

from dataclasses import dataclass, field

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.data import Floats
from recreport.exposure.analyses.folds import SystemExposure
from recreport.exposure.analyses.pool import Pool
from recreport.exposure.measures.target import geometric_sum
from recreport.exposure.pages.concentration import PROVIDERS
from recreport.results import Row
from recreport.stats.comparer import sign_test_p
from recreport.stats.screening import screen

MARGIN = 0.1
"""A change below this part of an equal share is no change: deep ranks give many tiny ones."""
_MOVERS = 3


@dataclass
class Shifts:
    """The change in each provider's share of exposure when `system` replaces `versus`, over the trials."""

    system: str
    versus: str
    _changes: list[Floats] = field(default_factory=list)
    _variances: list[Floats] = field(default_factory=list)
    _folds: int = 0
    _users: float = 0.0

    def add(self, change: Floats, exposure: SystemExposure) -> None:
        """Add one trial's changes, for all users and then without each fold. `exposure` is the system's."""
        self._changes.append(np.nan_to_num(change[0]))
        if len(change) < 3 or not np.isfinite(change).all():
            return
        self._folds, self._users = len(change) - 1, exposure.users
        jackknife = (self._folds - 1) * change[1:].var(axis=0)
        # A provider whom few users met can show no spread by luck. So, as in a score test, a change is no
        # surer than a Poisson count of the first places in lists that it amounts to.
        first_place = 1 / float(geometric_sum(exposure.study.patience, np.array(exposure.depth)))
        self._variances.append(np.maximum(jackknife, np.abs(change[0]) * first_place / self._users))

    def report(self, pool: Pool, out: Findings, labels: list[str]) -> Row:
        """Add the shares of providers who clearly gain and lose, and return the test that any does.

        Each provider is tested, and Benjamini and Hochberg's correction bounds the share of false finds.
        The least corrected p-value is Simes's test of the null that the systems treat all providers alike.
        """
        # Where one system has more seeds, its further runs have no partner and are left out.
        own = pool.own_trials(self.system, self.versus)
        changes = np.array(self._changes)[own]
        change, n = changes.mean(axis=0), pool.sample_size(self.system)
        adjusted = stats.adjust(self._p_values(changes, pool.trials.take(own), pool.overlap), "bh")
        adjusted[np.abs(change) <= MARGIN / len(change)] = 1
        is_clear = adjusted < pool.alpha
        pair = {"system": self.system, "versus": self.versus}
        for statistic, sign in (("gaining", 1), ("losing", -1)):
            out.add(PROVIDERS, statistic, float(np.mean(is_clear & (sign * change > 0))), n, **pair)
        # The largest changes are picked for their size, so they get no interval.
        order = np.flatnonzero(is_clear)[np.argsort(-change[is_clear], kind="stable")]
        for at in dict.fromkeys([*order[:_MOVERS], *order[-_MOVERS:]]):
            out.add(PROVIDERS, "share-change", change[at], None, group=labels[at], **pair)
        p = float(np.fmin.reduce(adjusted)) if self._variances else np.nan
        shifted = stats.Estimate(float(is_clear.mean()), np.nan, np.nan, n, p)
        return out.add_tested(PROVIDERS, "shifted", shifted, good="neither", **pair)

    def _p_values(self, changes: Floats, trials: stats.Design, overlap: float) -> Floats:
        """NaN for a provider whose share is the same under both systems in every fold."""
        p = np.full(changes.shape[1], np.nan)
        if self._variances and self._users >= 2:
            variance, df = np.mean(self._variances, axis=0), min(self._folds, self._users) - 1
            varies = variance > 0
            p[varies] = screen(changes[:, varies], trials, variance[varies], df, overlap)
        return np.maximum(p, sign_test_p(round(self._users)))
