"""Lists that were made too late, too early or by a fallback, and test rows that a compared system served."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from recreport.analyses.threats.frozen_lists import frozen_systems
from recreport.analyses.threats.rechecking import recheck, recheck_without
from recreport.analyses.threats.shared_lists import unmarked_fallbacks
from recreport.analyses.threats.stating import as_percent, threat_to
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.measuring import score_trials, score_within
from recreport.evidence.observations import Observations
from recreport.inputs.dates import period_start
from recreport.inputs.origins import (
    Origins,
    may_mark_fallbacks,
    names_server,
    names_time_happened,
    names_time_made,
    names_time_trained,
)
from recreport.inputs.roles import fold
from recreport.inputs.schemas import INTERACTIONS, RUN
from recreport.results import Threat
from recreport.support.ragged import row_of

_LEAST_SHARE = 0.005
_DAY = 86_400
"""Times may be mere dates or in other zones, so they are compared only to within this."""
_STALE_DAYS, _TIMES_AS_OLD = 30, 3
_MADE, _TRAINED = "the lists of {system} were made", "{system} was trained"
_AFTER_ROWS, _AFTER_MIDDLE = " after {share} of the relevant test rows", " after the middle of a test period"

ByTrial = list[Floats]


def _of_lists(
    evidence: Evidence, is_wanted: Callable[[str], bool], read: Callable[[Origins, str], Floats]
) -> Iterator[tuple[str, ByTrial]]:
    """Yield a system with each request's least value, for each wanted column of its lists."""
    trials, columns = evidence.trials, {}
    for system, spare in trials[0].spare_columns.items():
        source = trials[0].sources[system]
        for name in filter(is_wanted, spare):
            if (id(source), name) not in columns:
                origins = Origins.read(source, RUN, [name])
                columns[id(source), name] = origins, read(origins, name)
            origins, values = columns[id(source), name]
            yield system, [origins.least(values, t.corpus, t.truth, t.scenario, system) for t in trials]


def _fallbacks(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """A system that was down for some users is judged partly on lists that are not its own."""
    marked = {system: np.zeros(len(observations), bool) for system in observations.systems}
    for system, flags in _of_lists(evidence, may_mark_fallbacks, Origins.fallbacks):
        marked[system] |= np.concatenate(flags) > 0
    unmarked = [name for name in marked if not (marked[name].any() or name in evidence.study.trained_systems)]
    for system in unmarked:
        marked[system] = np.concatenate([unmarked_fallbacks(trial, system) for trial in evidence.trials])
    # Users for whom every system falls back, such as new ones, favour none.
    shared = np.logical_and.reduce(list(marked.values()))
    shares = {system: float(np.mean(rows & ~shared)) for system, rows in marked.items()}
    if not (systems := [system for system, share in shares.items() if share >= _LEAST_SHARE]):
        return
    worst = max(systems, key=shares.__getitem__)
    sign = "one and the same, as fallbacks are" if worst in unmarked else "marked as fallbacks"
    finding = f"{as_percent(float(marked[worst].mean()))} of the lists of {worst} are {sign}"
    remedy = "Export its own lists. If it falls back as often in use, set `accept: {missing-lists: REASON}`."
    threat = threat_to(observations, "missing-lists", finding, remedy, systems)
    own = {system: rows & ~shared for system, rows in marked.items()}
    yield replace(threat, rechecked=recheck_without(evidence, observations, own))


def _earliest(evidence: Evidence, is_wanted: Callable[[str], bool]) -> dict[str, ByTrial]:
    made: dict[str, ByTrial] = {}
    for system, times in _of_lists(evidence, is_wanted, Origins.times):
        if not any(np.isnan(own).all() for own in times):
            # A row is copied and stamped again after it is made, so its earliest time counts.
            made[system] = list(map(np.fmin, times, made.get(system, times)))
    return made


def _times(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    made, trained = _earliest(evidence, names_time_made), _earliest(evidence, names_time_trained)
    if not (made or trained) or evidence.study.truth is None:
        return
    names = list(filter(names_time_happened, evidence.trials[0].corpus.spare_truth_columns))
    origins = Origins.read(evidence.study.truth, INTERACTIONS, names)
    if not (keys := ["timestamp"] if "timestamp" in origins.table else names):
        yield from _times_by_period(evidence, observations, made, trained)
        return
    # An item may have been viewed long before the purchase that makes it relevant.
    stamps = np.fmax.reduce([origins.times(key) for key in keys])
    tested = [origins.least(stamps, one.corpus, one.truth, one.scenario) for one in evidence.trials]
    if any(np.isnan(own).all() for own in tested):
        return
    late = [*_made_late(evidence, observations, made, tested, _MADE + _AFTER_ROWS)]
    yield from late or _made_late(evidence, observations, trained, tested, _TRAINED + _AFTER_ROWS)
    # An old model that makes fresh lists may be just what is to be replaced, so only lists go stale.
    if made:
        yield from _stale(observations, made, tested)


def _times_by_period(
    evidence: Evidence, observations: Observations, made: dict[str, ByTrial], trained: dict[str, ByTrial]
) -> Iterator[Threat]:
    """Test rows with no times of their own are dated by their periods, if those are in the calendar."""
    trials = evidence.trials
    starts = np.array([period_start(one.scenario.period) for one in trials], float)
    if np.isnan(starts).any():
        return
    half = min(np.diff(np.unique(starts)), default=31 * _DAY) / 2
    begun = [np.full(len(one.truth.item), start) for one, start in zip(trials, starts, strict=True)]
    for times, event in (made, _MADE), (trained, _TRAINED):
        # Lists may be made on demand all through a period, so only the first shows that they came late.
        first = {name: [np.full_like(one, np.nanmin(one)) for one in own] for name, own in times.items()}
        middles = [start + half for start in begun]
        if late := [*_made_late(evidence, observations, first, middles, event + _AFTER_MIDDLE)]:
            yield from late
            break
    if made:
        yield from _stale(observations, made, begun)


def _made_late(
    evidence: Evidence, observations: Observations, made: dict[str, ByTrial], tested: ByTrial, event: str
) -> Iterator[Threat]:
    """Lists may have learnt from the test rows that came before them."""
    trials = evidence.trials
    afterwards = {
        system
        for system, times in made.items()
        if np.nanmedian(times[-1]) > np.nanmax(tested[-1]) - _DAY
        # A list for each request may be made at any time up to that request.
        and np.nanmedian(times[-1]) > np.nanmedian(tested[-1])
    }
    # An offline study makes its lists afterwards: all of them, or from a training set that it names.
    excused = afterwards if len(afterwards) == len(made) or trials[0].train is not None else set()
    leads = {
        system: [m[row_of(one.truth.offsets)] - t for one, t, m in zip(trials, tested, times, strict=True)]
        for system, times in made.items()
        if system not in excused
    }
    shares = {system: float(np.mean(np.concatenate(own) > _DAY)) for system, own in leads.items()}
    if not (systems := [system for system, share in shares.items() if share >= _LEAST_SHARE]):
        return
    worst = max(systems, key=shares.__getitem__)
    finding = event.format(system=worst, share=as_percent(shares[worst]))
    remedy = "Make the lists from earlier data alone. If they were, set `accept: {leaked-truth: REASON}`."
    threat = threat_to(observations, "leaked-truth", finding, remedy, systems)
    # The day's grace only spares a false alarm. Rows within it may have leaked too, so they clear no one.
    kept = [~np.any([leads[system][at] > 0 for system in systems], axis=0) for at in range(len(trials))]
    if any(pairs.any() for pairs in kept):
        later = score_within(trials, kept, evidence.metrics, paired=True)
        threat = replace(threat, rechecked=recheck(evidence, observations, later))
    yield threat


def _stale(observations: Observations, made: dict[str, ByTrial], tested: ByTrial) -> Iterator[Threat]:
    """Old lists lose to fresh ones of the very same system. The latest period is the one that gates judge."""
    start = np.nanquantile(tested[-1], 0.01)
    ages = {system: max(float(start - np.nanmedian(own[-1])) / _DAY, 0) for system, own in made.items()}
    fresh = min(ages, key=ages.__getitem__)
    limit = max(ages[fresh] + _STALE_DAYS, _TIMES_AS_OLD * ages[fresh])
    if systems := [system for system, age in ages.items() if age >= limit]:
        finding = (
            f"the lists of {systems[0]} were {ages[systems[0]]:.0f} days old when the test began, "
            f"and those of {fresh} {ages[fresh]:.0f}"
        )
        remedy = "Make all lists from the data up to one date."
        yield replace(threat_to(observations, "stale-lists", finding, remedy, systems), only_across=True)


def _frozen(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    if systems := frozen_systems(evidence.trials):
        finding = (
            f"the latest lists of {systems[0]} are copies of an earlier period's, unlike another system's"
        )
        remedy = "Renew them each period. If these are meant to stay, set `accept: {stale-lists: REASON}`."
        yield replace(threat_to(observations, "stale-lists", finding, remedy, systems), only_across=True)


def _served(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """People click what they are shown. That only helps the system which served, so it alone loses hits."""
    trials, source = evidence.trials, evidence.study.truth
    if source is None or not (names := list(filter(names_server, trials[0].corpus.spare_truth_columns))):
        return
    origins = Origins.read(source, INTERACTIONS, names)
    for system in observations.systems:
        if not (rows := np.max([origins.holds(name, {fold(system)}) for name in names], axis=0)).any():
            continue
        served = [
            origins.least(rows.astype(float), one.corpus, one.truth, one.scenario) > 0 for one in trials
        ]
        if (share := float(np.concatenate(served).mean())) < _LEAST_SHARE:
            continue
        uncredited = [
            replace(one, runs={system: replace(run, hits=run.hits.take(~pairs[run.hits.entry]))})
            for one, pairs in zip(trials, served, strict=True)
            for run in [one.runs[system]]
        ]
        values = observations.values | score_trials(uncredited, evidence.metrics, paired=True)
        finding = f"{as_percent(share)} of the relevant test rows were served by {system}, which favours it"
        remedy = "Test on rows that no compared system served, or give impressions as `log:`."
        threat = threat_to(observations, "logged-clicks", finding, remedy, [system])
        yield replace(threat, rechecked=recheck(evidence, observations, values))


def _origins(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """In an experiment, each arm is meant to be judged on just what it served."""
    for check in (_fallbacks, _times, _frozen, _served) if observations.paired and observations.pairs else ():
        yield from check(evidence, observations)


CHECKS = (_origins,)
