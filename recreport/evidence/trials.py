"""Read a study's truth and lists, training first where it asks for that."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from recreport.data import PLAIN, Corpus, Interactions, Lists, Scenario, Truth
from recreport.errors import UserError
from recreport.evidence.seeds import Slot, seed_slots
from recreport.inputs import RunFile, open_run, read_corpus
from recreport.inputs.assignment import count_users, planned_arms
from recreport.inputs.runs.merged import refuse_merged_periods
from recreport.inputs.runs.sides import ask_about_sides
from recreport.inputs.runs.splits import refuse_lists_across_splits, refuse_merged_splits
from recreport.inputs.runs.ties import Ties
from recreport.metrics import Run
from recreport.study import Source, Study

if TYPE_CHECKING:
    from recreport.training.preparing import Prepared, TrainedSplit


@dataclass(frozen=True)
class Trial:
    """One scenario's truth, with each system's lists for it."""

    scenario: Scenario
    corpus: Corpus
    truth: Truth
    train: Interactions | None
    sources: dict[str, Source]
    runs: dict[str, Run] = field(default_factory=dict)
    """Each system's lists as reduced, filled in by `reduce_trials`."""
    ties: Ties = field(default_factory=Ties)
    readings: dict[str, str] = field(default_factory=dict)
    """How each system's file was read, in a line, filled in by `reduce_trials`."""
    slot: Slot = field(default_factory=lambda: Slot("", {}))
    """Which of each system's seeds this trial holds."""
    spare_columns: dict[str, list[str]] = field(default_factory=dict)
    """The columns with no role in each outside system's lists."""

    def scenario_of(self, system: str) -> Scenario:
        """Return the scenario as this system's own file names it."""
        return replace(self.scenario, seed=self.slot.seeds.get(system, self.scenario.seed))

    def read(self, system: str, scores: bool = False) -> Iterator[Lists]:
        """Read a system's whole lists again. Only analyses that a study asks for may pay for this."""
        file = open_run(self.sources[system])
        return file.lists(
            self.corpus,
            self.truth,
            system=system,
            scenario=self.scenario_of(system),
            scores=scores,
            ties=self.ties,
        )


class RunFiles:
    """Opens each source once, however many systems and scenarios it serves."""

    def __init__(self) -> None:
        self._open: dict[int, RunFile] = {}

    def __getitem__(self, source: Source) -> RunFile:
        if id(source) not in self._open:
            self._open[id(source)] = open_run(source)
        return self._open[id(source)]

    def close(self, source: Source) -> None:
        self._open.pop(id(source), None)


def read_trials(study: Study, prepared: "Prepared | None", files: RunFiles) -> list[Trial]:
    """The trials, with no run reduced yet."""
    given = _given_lists(study, files)
    if study.truth is not None:
        for source in given.values():
            files[source].refuse_if_swapped_with(study.truth)
    names = list(study.systems) if isinstance(study.systems, dict) else list(given)
    audiences = {} if study.paired else {name: files[source].audience(name) for name, source in given.items()}
    names = names if study.paired else planned_arms(names, study.allocation)
    strays = [audiences.pop(name) for name in list(audiences) if name not in names]
    given = {name: source for name, source in given.items() if name in names}
    ask_about_sides({name: (source, files[source].sides) for name, source in given.items()})
    made = prepared.scenarios if prepared else {}
    _refuse_lists_for_one_split(given, made.values(), files, study)
    corpus = read_corpus(
        {scenario: trained.truth for scenario, trained in made.items()} or _only(study.truth),
        {scenario: trained.train for scenario, trained in made.items()} or _only(study.train),
        users=prepared.users if prepared else study.users,
        items=prepared.items if prepared else study.items,
        requests=study.requests,
        items_in_use_only=study.prepare is not None,
        threshold=study.threshold,
        audiences=list(audiences.values()),
        blank_outcomes=study.blank_outcomes,
        by_user=not (made or study.requests or any(files[source].has_requests for source in given.values())),
    )
    if strays:
        corpus.audit["users_outside_plan"] = count_users(strays)
    if corpus.of_topics and any(files[source].suggests_people for source in given.values()):
        corpus = replace(corpus, of_topics=False)
    if study.truth is not None:
        _refuse_mixed_splits(study.truth, corpus, given, files)
    truth_of = {scenario: scenario for scenario in corpus.truths}
    if list(corpus.truths) == [PLAIN]:
        # Repeated runs on one truth differ only in their seeds.
        repeats = [scenario for source in given.values() for scenario in _scenarios(source, files)]
        if study.truth and len(periods := {scenario.period for scenario in repeats}) > 1:
            refuse_merged_periods(study.truth, given.values(), periods)
        truth_of = dict.fromkeys(repeats or [PLAIN], PLAIN)
    return [
        Trial(
            replace(scenario, seed=slot.name or scenario.seed),
            corpus,
            corpus.truths[key],
            corpus.trains.get(key),
            {name: given[name] if name in given else made[key].lists[name] for name in names},
            ties=Ties(study.ties, study.seed),
            slot=slot,
            spare_columns={name: files[source].spare_columns for name, source in given.items()},
        )
        for scenario, key in truth_of.items()
        for slot in _slots(scenario, given, files)
    ]


def _slots(scenario: Scenario, given: dict[str, Source], files: RunFiles) -> list[Slot]:
    seeds = {name: files[source].seeds(name, replace(scenario, seed="")) for name, source in given.items()}
    # Where the study trains under several seeds, outside lists must name the same ones, or only one.
    return seed_slots({name: own for name, own in seeds.items() if len(own) < 2 or not scenario.seed})


def _refuse_lists_for_one_split(
    given: dict[str, Source], trained: Iterable["TrainedSplit"], files: RunFiles, study: Study
) -> None:
    """One split's training rows are another's test rows, unless all were cut at the same time."""
    splits = {one.split for one in trained}
    if len(splits) < 2 or (study.split and study.split.method == "time"):
        return
    for name, source in given.items():
        if not any(scenario.repetition for scenario in files[source].scenarios):
            raise UserError(
                f"The study has {len(splits)} splits, and the lists of {name} do not say which they were "
                "made for. Give them a repetition column, or a path such as `lists-{repetition}.csv`."
            )


def _refuse_mixed_splits(truth: Source, corpus: Corpus, given: dict[str, Source], files: RunFiles) -> None:
    if any(scenario.repetition for scenario in corpus.truths):
        scenarios = {name: files[source].scenarios for name, source in given.items()}
        is_retrained = any(one.repetition for own in scenarios.values() for one in own)
        for name, source in given.items():
            refuse_lists_across_splits(source, scenarios[name], corpus, is_retrained)
    elif any(one.is_repeated for source in given.values() for one in files[source].scenarios):
        refuse_merged_splits(truth)


def _only(source: Source | None) -> dict[Scenario, Source]:
    return {} if source is None else {PLAIN: source}


def _scenarios(source: Source, files: RunFiles) -> list[Scenario]:
    scenarios = list(dict.fromkeys(replace(one, seed="") for one in files[source].scenarios))
    return scenarios if len(scenarios) > 1 else []


def _given_lists(study: Study, files: RunFiles) -> dict[str, Source]:
    if isinstance(study.systems, dict):
        return {name: source for name, source in study.systems.items() if isinstance(source, Source)}
    unnamed = study.systems.path.name.partition(".")[0] if study.systems.path else "system"
    return dict.fromkeys(files[study.systems].systems or [unnamed], study.systems)
