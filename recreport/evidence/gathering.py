"""All that the analyses start from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.data import Codes, Corpus, Floats, Scenario, ScoredUnits, Scores, Truth
from recreport.errors import UserError
from recreport.evidence.baselines import about_proposed, check_baseline, choose_baseline, evident_baseline
from recreport.evidence.datasets import find_datasets
from recreport.evidence.directions import directed
from recreport.evidence.exporting import per_user_table
from recreport.evidence.groupings import make_groupings
from recreport.evidence.hooks import check_features, is_taken, tallies_for
from recreport.evidence.imported import imported_values, read_imported
from recreport.evidence.measuring import load_metrics, measure_of, score_trials
from recreport.evidence.observations import Observations, rows_of_arm
from recreport.evidence.privacy import protect
from recreport.evidence.reduction import reduce_trials, refuse_disjoint
from recreport.evidence.trials import RunFiles, Trial, read_trials
from recreport.evidence.tuning import prepare_if_needed
from recreport.evidence.weighted import WeightedScores
from recreport.features import hooks
from recreport.groups import Grouping
from recreport.inputs.headings import refuse_seeds_as_systems
from recreport.inputs.origins import Origins
from recreport.inputs.period_columns import possible_periods, refuse_pooled_periods
from recreport.inputs.schemas import RUN
from recreport.metrics import Metric
from recreport.results import Measure
from recreport.stats import Design
from recreport.study import Study
from recreport.support.cache import Cache
from recreport.support.tasks import workers

if TYPE_CHECKING:
    from recreport.training.preparing import Prepared

Derived = TypeVar("Derived")


@dataclass(frozen=True, repr=False)
class Evidence:
    study: Study
    cache: Cache
    observations: Observations | None = None
    """The ranking metrics or imported scores. Rows are the scenarios' requests, end to end."""
    planned_groupings: list[str] = field(default_factory=list)
    metrics: list[Metric] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    """Empty where the study has no lists."""
    prepared: "Prepared | None" = None
    scores: Scores | None = None
    means: Scores | None = None
    """A table of published means, whose units are data sets."""
    _derived: dict[Callable[..., Any], Any] = field(default_factory=dict, init=False)

    @property
    def observed(self) -> Observations:
        """The observations, for code that runs only where there are some."""
        assert self.observations is not None
        return self.observations

    @property
    def has_datasets(self) -> bool:
        """Whether it is that of a study as a whole, whose data sets each have evidence of their own."""
        return bool(self.study.datasets) or self.means is not None

    @property
    def corpus(self) -> Corpus | None:
        return self.trials[0].corpus if self.trials else None

    @property
    def of_topics(self) -> bool:
        """Whether the users are a search collection's topics, and so not people."""
        source = self.scores or self.corpus
        study = self.study
        return source is not None and source.of_topics and not (study.users or study.user_groups)

    def derived(self, derive: Callable[["Evidence"], Derived]) -> Derived:
        """What a feature works out from this evidence, kept so that its sections can share it."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return self._derived[derive]

    def per_user(self) -> pa.Table:
        """The observations with their user ids. Several data sets are read and scored again for this."""
        if studies := self.study.dataset_studies:
            tables = {name: gather(own, self.cache).per_user() for name, own in studies.items()}
            named = [
                table.add_column(1, "dataset", pa.repeat(name, len(table))) for name, table in tables.items()
            ]
            return pa.concat_tables(named, promote_options="default")
        if self.observations is None:
            raise UserError("Per-user values need lists or scores, and this study has neither.")
        values = self.observations.values | self.observations.disclosure.unaligned
        if self.scores:
            return per_user_table(self.scores.user_ids, self.scores.scenarios, values)
        truths = {trial.scenario: trial.truth for trial in self.trials}
        return per_user_table(self.trials[0].corpus.user_ids, truths, values)

    def __repr__(self) -> str:
        if (observations := self.observations) is None:
            return "Evidence with no lists or scores"
        systems, measures = len(observations.systems), len(observations.measures)
        return f"Evidence on {systems} systems: {len(observations):,} rows of {measures} measures"


@dataclass(frozen=True, repr=False)
class Inputs:
    """A study's inputs, read and checked but not yet scored."""

    unscored: Evidence
    groupings: list[Grouping] = field(default_factory=list)
    """The groups for which the lists were tallied as they were read."""
    files: RunFiles = field(default_factory=RunFiles)


def gather(study: Study, cache: Cache) -> Evidence:
    """Read a study's inputs, training first if it asks for that, and score every request."""
    return score_inputs(read_inputs(study, cache))


def read_inputs(study: Study, cache: Cache) -> Inputs:
    """Read and check a study's lists or scores, training first if it asks for that."""
    study, means = find_datasets(study)
    evidence = Evidence(study, cache, metrics=load_metrics(study), means=means)
    if evidence.has_datasets:
        return Inputs(evidence)
    if study.scores is not None:
        return Inputs(replace(evidence, scores=read_imported(study, study.scores)))
    for scores in filter(None, (read(study) for read in hooks("read_scores"))):
        return Inputs(replace(evidence, scores=scores))
    return _read_lists(evidence) if study.systems else Inputs(evidence)


def score_inputs(inputs: Inputs) -> Evidence:
    """Return the evidence with its observations: each system's value on each measure, for each request."""
    evidence = inputs.unscored
    if evidence.scores is not None:
        return _from_scores(evidence, evidence.scores)
    return _from_lists(inputs) if evidence.trials else evidence


def _read_lists(evidence: Evidence) -> Inputs:
    study, files = evidence.study, RunFiles()
    for name in (metric.name for metric in evidence.metrics if is_taken(study, metric.name)):
        raise UserError(f"The report has a measure of its own called '{name}'. Rename the plugin's metric.")
    check_features(study)
    prepared = prepare_if_needed(study, evidence.cache)
    trials = read_trials(study, prepared, files)
    check_features(study, trials)
    refuse_seeds_as_systems(trials[0].sources)
    if study.judges_latest_period and not trials[0].scenario.period:
        _refuse_pooled_lists(trials[0])
    check_baseline(study, list(trials[0].sources))
    groupings, planned = _group_requests(study, trials)
    _reduce(study, trials, files, groupings)
    unscored = replace(evidence, planned_groupings=planned, trials=trials, prepared=prepared)
    return Inputs(unscored, groupings, files)


def _refuse_pooled_lists(trial: Trial) -> None:
    """Where each period has users of its own, no repeated rank gives the periods away."""
    for system, spare in trial.spare_columns.items():
        source = trial.sources[system]
        if names := possible_periods(spare, source):
            refuse_pooled_periods(Origins.read(source, RUN, names).table, names, source)


def _from_lists(inputs: Inputs) -> Evidence:
    evidence, groupings = inputs.unscored, inputs.groupings
    study, trials = evidence.study, evidence.trials
    truths, systems = {trial.scenario: trial.truth for trial in trials}, list(trials[0].sources)
    values = score_trials(trials, evidence.metrics, study.paired)
    # Only the lists say who is in which arm, and groups that are small in one must then be merged.
    merged = groupings if study.paired else _group_requests(study, trials, _arms(study, values, systems))[0]
    measures = [directed(measure_of(metric), study) for metric in evidence.metrics]
    evidence = _protected(evidence, _observe(study, truths, systems, measures, values, merged))
    if [one.labels for one in evidence.observed.groupings] != [one.labels for one in groupings]:
        _reduce(study, trials, inputs.files, evidence.observed.groupings)
    return evidence


def _group_requests(
    study: Study, trials: list[Trial], arms: Sequence[NDArray[np.bool_]] = ()
) -> tuple[list[Grouping], list[str]]:
    truths = {trial.scenario: trial.truth for trial in trials}
    requests = [truth.request_attributes for truth in truths.values()]
    attributes = trials[0].corpus.user_attributes
    return make_groupings(
        study, _users(truths), trials[0].corpus.user_ids, attributes, requests, trials, arms
    )


def _reduce(study: Study, trials: list[Trial], files: RunFiles, groupings: list[Grouping]) -> None:
    with workers(study.scheduler, at_most=1) as pool:
        reduce_trials(study, trials, files, pool, tallies_for(study, trials, groupings))
    # The pass leaves gaps in the heap that are too small for the analyses' columns.
    pa.default_memory_pool().release_unused()


def _from_scores(evidence: Evidence, scores: Scores) -> Evidence:
    study, scenarios = evidence.study, scores.scenarios
    requests = [units.request_attributes for units in scenarios.values()]
    measures, values = imported_values(study, scores)
    observations = _observe(study, scenarios, scores.systems, measures, values, [])
    # A blank score is left out, so only people with a score count towards a group's size.
    scored = observations.coverage(observations.primary)
    groupings, planned = make_groupings(
        study,
        _users(scenarios),
        scores.user_ids,
        scores.user_attributes,
        requests,
        arms=scored,
    )
    observations = replace(observations, groupings=groupings)
    if isinstance(scores, WeightedScores):
        observations = replace(observations, overlap=scores.overlap)
    if scores.user_ids is None:
        observations = replace(observations, unit="row")
    if study.paired:
        covered = {system: ~np.isnan(own) for system, own in observations.of(observations.primary).items()}
        refuse_disjoint(covered, observations.pairs, "scores")
    return _protected(replace(evidence, planned_groupings=planned, scores=scores), observations)


def _protected(evidence: Evidence, observations: Observations) -> Evidence:
    """The evidence with these observations as they may be published."""
    planned = evidence.planned_groupings
    observations = protect(observations, evidence.study.min_group_size, planned, not evidence.of_topics)
    groupings = [one for one in observations.groupings if one.name in planned or len(one) > 1]
    return replace(evidence, observations=replace(observations, groupings=groupings))


def _arms(study: Study, values: dict[tuple[str, str], Floats], systems: list[str]) -> list[NDArray[np.bool_]]:
    """In an A/B test, the rows that each system has a value for."""
    return [] if study.paired else [rows_of_arm(values, system) for system in systems]


def _users(scenarios: Mapping[Scenario, Truth | ScoredUnits]) -> Codes:
    return np.concatenate([units.user for units in scenarios.values()])


def _row_codes(labels: Sequence[str], sizes: Sequence[int]) -> Codes | None:
    """A code for each row, from the label and the size of each scenario. None if all have one label."""
    codes = np.unique(labels, return_inverse=True)[1]
    return np.repeat(codes, sizes) if codes.any() else None


def _observe(
    study: Study,
    scenarios: Mapping[Scenario, Truth | ScoredUnits],
    systems: list[str],
    measures: list[Measure],
    values: dict[tuple[str, str], Floats],
    groupings: list[Grouping],
) -> Observations:
    sizes = [len(units.user) for units in scenarios.values()]
    scenario = np.repeat(np.arange(len(scenarios)), sizes)
    # Splits and seeds are random draws, and periods are not.
    repetition = _row_codes([one.repetition for one in scenarios], sizes)
    seed = _row_codes([one.seed for one in scenarios], sizes)
    has_requests = any(units.request_ids is not None for units in scenarios.values())
    check_baseline(study, systems)
    observations = Observations(
        "request" if has_requests else "user",
        measures,
        systems,
        values,
        Design(study.confidence, _users(scenarios), repetition, seed),
        choose_baseline(study, systems, default=evident_baseline(study, systems)),
        study.paired,
        study.comparisons == "all",
        list(scenarios),
        scenario if len(scenarios) > 1 else None,
        groupings,
    )
    return about_proposed(study, observations)
