"""Systems that ranked other candidates than their rivals, or whose lists are not their own."""

from collections.abc import Iterator
from dataclasses import replace

from recreport.analyses.threats.rechecking import read_again, recheck
from recreport.analyses.threats.stating import EXPOSURE, as_percent, item_shares, threat_to
from recreport.evidence.chance import is_named_random, shifted_systems, systems_at_chance
from recreport.evidence.foresight import clairvoyant_systems
from recreport.evidence.gathering import Evidence
from recreport.evidence.measuring import score_trials
from recreport.evidence.misfiled import misfiled_systems
from recreport.evidence.observations import Observations
from recreport.evidence.other_split import systems_hiding_tests
from recreport.evidence.sampling import (
    sampling_of,
    signs_of_restriction,
)
from recreport.evidence.selected_users import systems_that_chose_in_a_period, systems_that_chose_users
from recreport.evidence.upside_down import reversed_systems, turned_over
from recreport.results import Threat

# Below this share a fault is only counted in the audit.
_LEAST_SEEN = 0.005


def _seen_items(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """Some systems leave out what a user has already seen, and others do not."""
    trials, study = evidence.trials, evidence.study
    if study.filter_seen or trials[0].train is None:
        return
    shares = item_shares(trials, "seen_items")
    unfiltered = [system for system, share in shares.items() if share >= _LEAST_SEEN]
    if not unfiltered or min(shares.values()) > 0:
        return
    rechecked = read_again(evidence, observations, unfiltered, study.model_copy(update={"filter_seen": True}))
    filtering = min(shares, key=shares.__getitem__)
    finding = f"{unfiltered[0]} lists items that its users had in training, and {filtering} does not"
    threat = threat_to(observations, "different-candidates", finding, "Set filter-seen: true.", unfiltered)
    yield replace(threat, rechecked=rechecked)


def _other_split(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """A model of another split lists this one's training rows, and hides test rows beyond recovery."""
    study, trials = evidence.study, evidence.trials
    outside = [name for name in trials[0].runs if name not in study.trained_systems]
    shares = item_shares(trials, "seen_items") if study.fingerprint and not study.filter_seen else {}
    if listing := [name for name in outside if shares.get(name, 0) >= _LEAST_SEEN]:
        finding = (
            f"{as_percent(shares[listing[0]])} of the items that {listing[0]} lists are training or "
            "validation rows, as when lists were made for another split"
        )
        remedy = (
            "Make them from this split's files. If they were, and keep those rows, set filter-seen: true."
        )
        yield threat_to(observations, "other-split", finding, remedy, listing)
    if not (observations.paired and observations.pairs):
        return
    # Without a fingerprint, or once seen items are dropped, another split shows only in what is left out.
    rest = [name for name in outside if name not in listing]
    if hiding := list(dict.fromkeys(name for trial in trials for name in systems_hiding_tests(trial, rest))):
        finding = (
            f"the lists of {' and '.join(hiding[:3])} agree with another system’s except on the test items, "
            "as when lists were made for another split"
        )
        remedy = "Train every system on the same split, and check how the folds are numbered."
        yield threat_to(observations, "other-split", finding, remedy, hiding)


def _restricted_candidates(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """Some systems ranked a set that was chosen with the test items in view, and others another set."""
    trial, remedy = evidence.trials[0], "Let every system rank the same candidates."
    if not evidence.derived(sampling_of).is_stated:
        remedy += " If all ranked one sample, give its file as 'sampled'."
    if strays := evidence.derived(sampling_of).strays:
        # Two such systems need not have ranked the same candidates as each other, either.
        finding = f"the lists of {' and '.join(strays[:3])} hold items outside the sampled candidates"
        yield threat_to(observations, "different-candidates", finding, remedy, strays)
    # An oracle holds every relevant item whatever it ranked, and `leaked-truth` already asks about it.
    oracles = set(clairvoyant_systems(trial)) - set(evidence.study.trained_systems)
    for systems, sign in signs_of_restriction(evidence, trial):
        if len(systems) < len(trial.runs) and set(systems) - oracles:
            finding = f"the lists of {' and '.join(systems[:3])} {sign}, and other systems’ do not"
            threat = threat_to(observations, "different-candidates", finding, remedy, systems)
            yield replace(threat, only_across=True, measures=[*threat.measures, EXPOSURE])


def _selected_users(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """The users whom a system failed are gone, so no recheck can bring them back."""
    names = [name for trial in evidence.trials for name in systems_that_chose_users(trial)]
    sign = "often just one low down"
    if not names:
        names, sign = systems_that_chose_in_a_period(evidence.trials), "in one period with fewer users"
    if systems := [name for name in dict.fromkeys(names) if name not in evidence.study.trained_systems]:
        finding = (
            f"every list of {' and '.join(systems[:3])} holds a relevant item, {sign}, "
            "as when the truth keeps only users who responded to those lists"
        )
        remedy = "Export the truth for all users, without joining it to any system’s lists."
        yield threat_to(observations, "logged-clicks", finding, remedy, systems)


def _wrong_lists(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    """A win over lists that were mixed up says nothing of the system that they are named for."""
    trials, trained = evidence.trials, evidence.study.trained_systems
    suspects = [name for name in trials[0].runs if name not in trained and not is_named_random(name)]
    if not suspects or not observations.pairs:
        return
    steps = {system: step for system, step in shifted_systems(trials[0]) if system in suspects}
    for system, step in steps.items():
        way = "higher" if step > 0 else "lower"
        finding = f"the lists of {system} would find far more relevant items if each item id were one {way}"
        yield threat_to(observations, "wrong-lists", finding, "Write them with the data’s own ids.", [system])
    if blind := [name for name in systems_at_chance(trials) if name in suspects and name not in steps]:
        finding = f"lists of {' and '.join(blind[:3])} find about as few relevant items as random ones would"
        remedy = (
            "Check that they were made for this data set, and hold its own user and item ids "
            "and not a framework’s internal indices."
        )
        if any(scenario.seed for scenario in observations.scenarios):
            remedy += " If each seed drew its own split, write {repetition} for it in every path."
        yield threat_to(observations, "wrong-lists", finding, remedy, blind)
    # The latest period is the one that gates judge.
    if misfiled := misfiled_systems(trials[-1], [name for name in suspects if name not in (*steps, *blind)]):
        finding = f"the lists of {' and '.join(misfiled[:3])} vary, but do not suit the users whom they name"
        remedy = "Check that their user and item ids are the data’s own, and not a framework’s indices."
        yield threat_to(observations, "wrong-lists", finding, remedy, misfiled)


def _upside_down(evidence: Evidence, observations: Observations) -> Iterator[Threat]:
    trials, trained = evidence.trials, evidence.study.trained_systems
    found = [[name for name in reversed_systems(trial) if name not in trained] for trial in trials]
    if not (systems := list(dict.fromkeys(name for names in found for name in names))):
        return
    finding = (
        f"the lists of {' and '.join(systems[:3])} find far more relevant items at the bottom than at the top"
    )
    remedy = "Save them with the best item first, or give a distance as `rank` under `columns`."
    threat = threat_to(observations, "wrong-lists", finding, remedy, systems)
    turned = score_trials(list(map(turned_over, trials, found)), evidence.metrics, observations.paired)
    rechecked = recheck(evidence, observations, observations.values | turned)
    yield replace(threat, measures=[*threat.measures, EXPOSURE], rechecked=rechecked)


CHECKS = (
    _other_split,
    _seen_items,
    _restricted_candidates,
    _selected_users,
    _wrong_lists,
    _upside_down,
)
