"""Turn a log and its policies into the scores that the core's sections compare."""

from collections import Counter
from dataclasses import dataclass, field, replace
from math import inf

import numpy as np
import pyarrow as pa

from recreport.data import Floats, ScoredUnits
from recreport.errors import UserError, nearest
from recreport.evidence.directions import directed, known_direction
from recreport.evidence.weighted import WeightedScores
from recreport.inputs import open_run
from recreport.inputs.aliases import without_user_ids
from recreport.inputs.attributes import read_attributes, request_attributes
from recreport.inputs.roles import fold
from recreport.inputs.runs.ties import Ties
from recreport.inputs.schemas import REQUESTS, USERS
from recreport.logs import completeness
from recreport.logs.examination import Strata
from recreport.logs.impressions import Impressions
from recreport.logs.overlap import THREAT, LogOverlap, WeightSums
from recreport.logs.rankings import fillers_by_lists, fillers_by_score, refuse_rank_as_score
from recreport.logs.reading import read_log
from recreport.logs.settings import LogStudy
from recreport.logs.shuffling import refuse_false_shuffle
from recreport.logs.weighting import Correction, WeightedPolicy
from recreport.results import Measure
from recreport.study import Source
from recreport.study.policy import Policy

PREFIX = "log:"


@dataclass(frozen=True, eq=False)
class WeighedLog:
    """A log with each system's weights, for the section that reports on them."""

    log: Impressions
    strata: Strata | None
    correction: Correction
    settings: dict[str, Policy]
    policies: dict[str, WeightedPolicy]
    overlap: LogOverlap
    predicted: list[str]
    """The outcomes that the doubly robust estimator decides."""


@dataclass(frozen=True)
class LogScores(WeightedScores):
    weighed: WeighedLog = field(kw_only=True)


def score_log(study: LogStudy) -> LogScores:
    """Return each request's estimated outcomes under each system, by the estimator that decides."""
    assert study.log is not None
    log, settings = read_log(study), _policy_settings(study)
    refuse_false_shuffle(log, filter(None, (own.score or own.rank for own in settings.values())))
    is_known = log.placement is not None or log.examination is not None or study.log.examination
    strata = Strata.of(log) if log.is_randomised is not None or not is_known else None
    correction, readings = Correction.of(log, study.log, strata), {"log": log.reading}
    shown = _predictions(log, study.log.predicted)
    _check_predictions(log, correction, shown, settings)

    policies, sums = {}, {}
    values: dict[tuple[str, str], Floats] = {}
    for system, own in settings.items():
        fillers, ties = None, Ties(study.ties, study.seed)
        if own.score:
            refuse_rank_as_score(log, own.score, system)
        if column := own.score or own.rank:
            fillers = fillers_by_score(log, column, ties, lowest_first=bool(own.rank))
        elif own.lists:
            fillers, readings[system] = fillers_by_lists(log, open_run(own.lists), system, ties)
        probability = log.columns[own.probability] if own.probability else None
        policy = policies[system] = WeightedPolicy(log, correction, fillers, probability)
        weights, predicted = policy.weights(), _predictions(log, own.predicted)
        if not policy.is_logged:
            sums[system] = WeightSums.of(policy, weights)
        for name, outcome in log.outcomes.items():
            if name in predicted:
                values[system, PREFIX + name] = policy.doubly_robust(
                    outcome, weights, shown[name], predicted[name]
                )
            else:
                values[system, PREFIX + name] = policy.ips(outcome, weights)

    is_selected = completeness.lacks_quiet_requests(log)
    if is_selected and completeness.THREAT not in study.accept:
        completeness.confirm_no_quiet_requests(log, study.log)
    events = {
        PREFIX + name: log.requests.total(own != 0).astype(np.int32) for name, own in log.outcomes.items()
    }
    overlap = LogOverlap(sums, events)
    # A study that accepts poor overlap gets its intervals, and page one prints its reason.
    enforced = replace(overlap, sums={}) if THREAT in study.accept else overlap
    audit: Counter[str] = Counter()
    user_attributes, by_request = _attributes(study, log, audit, readings)
    requests = log.requests
    scenarios = {
        scenario: ScoredUnits(
            requests.user[span],
            {key: own[span] for key, own in values.items()},
            None if requests.ids is None else requests.ids[span],
            None if by_request is None else by_request[span],
        )
        for scenario, span in requests.periods.items()
    }
    return LogScores(
        list(settings),
        list(events),
        scenarios,
        requests.user_ids,
        user_attributes,
        audit,
        readings=readings,
        definitions=[_measure(study, name, own, log, is_selected) for name, own in log.outcomes.items()],
        overlap=enforced if sums else None,
        weighed=WeighedLog(log, strata, correction, settings, policies, overlap, list(shown)),
    )


def _policy_settings(study: LogStudy) -> dict[str, Policy]:
    if isinstance(study.systems, Source):
        names = open_run(study.systems).systems or [study.systems.label.partition(".")[0]]
        return dict.fromkeys(names, Policy.model_construct(lists=study.systems))
    policies = {
        name: system if isinstance(system, Policy) else Policy.model_construct(lists=system)
        for name, system in study.systems.items()
        if isinstance(system, Policy | Source)
    }
    # The first system is the default baseline, and what a candidate must beat is production.
    return dict(sorted(policies.items(), key=lambda named: not named[1].is_logged))


def _predictions(log: Impressions, columns: dict[str, str]) -> dict[str, np.ndarray]:
    """The predicted values by outcome, from a `predicted` setting."""
    outcome_of = {fold(name): name for name in log.outcomes}
    for typed in (typed for typed in columns if fold(typed) not in outcome_of):
        raise UserError(
            f"'predicted' names '{typed}', which is no outcome. {nearest(typed, list(log.outcomes))}"
        )
    return {outcome_of[fold(typed)]: log.columns[column] for typed, column in columns.items()}


def _check_predictions(
    log: Impressions, correction: Correction, shown: dict[str, np.ndarray], settings: dict[str, Policy]
) -> None:
    if shown and correction.kind != "placement":
        raise UserError(
            "'predicted' needs a column with the chance of each placement. Under examination "
            "alone, the doubly "
            "robust estimate of a reordering equals the IPS estimate, so leave 'predicted' out."
        )
    for system, own in settings.items():
        if not own.is_logged and _predictions(log, own.predicted).keys() != shown.keys():
            raise UserError(
                f"The log and {system} must have 'predicted' for the same outcomes. The log's "
                "column predicts "
                "the logged item, and a system's predicts what that system would put in the slot."
            )


def _measure(study: LogStudy, name: str, values: np.ndarray, log: Impressions, is_selected: bool) -> Measure:
    """Where the log `is_selected` by its responses, the label says so, or a mean would pass for a rate."""
    unit = "impression" if len(log) == len(log.requests) else "request"
    label = f"{name} per {unit} with a response" if is_selected else name
    unit += " with a response" if is_selected else ""
    meaning = f"The total of {name} for each {unit}, as estimated from the log had the system been serving."
    bounds = (0.0 if values.min() >= 0 else -inf, inf)
    return directed(Measure(PREFIX + name, label, bounds, known_direction(name), meaning), study)


def _attributes(
    study: LogStudy, log: Impressions, audit: Counter[str], readings: dict[str, str]
) -> tuple[pa.Table | None, pa.Table | None]:
    """The attributes of users and of requests: from their own files, or else from the log's columns.

    What the files lack is counted in `audit`, and how they were read is added to `readings`.
    """
    requests = log.requests
    of_users, of_requests = None if study.users else _own_user_attributes(study, log), requests.attributes
    if requests.user_ids is not None:
        of_users = of_users and without_user_ids(of_users, requests.user_ids)
        of_requests = of_requests and without_user_ids(of_requests, requests.user_ids)
    if source := study.users or study.requests:
        if requests.user_ids is None:
            raise UserError(f"{log.label} has no user column, so {source.label} cannot be matched with it.")
        if study.users:
            table = read_attributes(study.users, USERS)
            of_users, readings["users"] = table.of(requests.user_ids), table.reading
            audit.update(+table.count_missing(requests.user_ids, "user"))
        if study.requests:
            table = read_attributes(study.requests, REQUESTS)
            of_requests, missing = request_attributes(
                table, requests.user_ids.take(requests.user), requests.ids
            )
            readings["requests"] = table.reading
            audit.update(+missing)
    return of_users, of_requests


def _own_user_attributes(study: LogStudy, log: Impressions) -> pa.Table | None:
    user, columns = log.requests.user, log.requests.attributes
    if columns is None or not study.user_groups:
        return None
    named = {fold(name) for group in study.user_groups for name in group}
    columns = columns.select([name for name in columns.column_names if fold(name) in named])
    some_request = np.zeros(int(user.max()) + 1, np.intp)
    some_request[user] = np.arange(len(user))
    for name in columns.column_names:
        if not columns[name].take(some_request[user]).equals(columns[name]):
            raise UserError(f"In {log.label}, a user's '{name}' changes. Put it under 'request-groups'.")
    return columns.take(some_request)
