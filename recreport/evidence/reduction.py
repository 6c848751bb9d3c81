"""The one pass over each run, in this process or on a cluster."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, groupby
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from recreport.data import Scenario
from recreport.errors import UserError
from recreport.evidence.trials import RunFiles, Trial
from recreport.inputs.ids import natural_order
from recreport.inputs.matching import refuse_near_twins
from recreport.inputs.runs.parts import Part
from recreport.metrics import Run, merge_runs, reduce_run
from recreport.metrics.tally import Tally
from recreport.study import Study
from recreport.support.progress import Ticker
from recreport.support.tasks import HERE, Workers
from recreport.support.threads import in_threads

# Below this share of users in common, two runs look like the arms of an A/B test.
_LEAST_OVERLAP = 0.1
# Each takes up to 400 MB, and further threads would mostly wait for the interpreter's lock.
_PARTS_AT_ONCE = 2


def reduce_trials(
    study: Study,
    trials: Sequence[Trial],
    files: RunFiles,
    pool: Workers,
    tallies: Callable[[Trial], Sequence[Tally]] | None = None,
    *,
    drop_repeats: bool = False,
) -> None:
    """Fill in each trial's runs. Without `tallies`, only hits are kept: enough for ranking metrics.

    With `drop_repeats`, an item that a list has already named gives up its slot.
    """
    if study.filter_seen and any(trial.train is None for trial in trials):
        raise UserError("'filter-seen' needs 'train', the items that each user has seen.")
    uses_left = Counter(id(source) for trial in trials for source in trial.sources.values())
    tasks = (
        ((number, system), task)
        for number, trial in enumerate(trials)
        for system, task in _tasks(
            study, trial, files, pool, tallies(trial) if tallies else None, drop_repeats
        )
    )
    ticker, done = Ticker(), in_threads(lambda entry: (entry[0], entry[1]()), tasks, _PARTS_AT_ONCE)
    for (number, system), parts in groupby(done, itemgetter(0)):
        trial = trials[number]
        trial.runs[system] = merge_runs(run for _, run in parts)
        source = trial.sources[system]
        if system not in study.trained_systems:
            trial.readings[system] = files[source].describe(trial.runs[system].counts, trial.ties)
            if trial is trials[-1] and (later := _count_later_periods(files[source].scenarios, trials)):
                trial.runs[system].counts["periods_without_truth"] = later
        uses_left[id(source)] -= 1
        if not uses_left[id(source)]:
            files.close(source)
        ticker.say(f"scored {system}" + f" ({number + 1} of {len(trials)})" * (len(trials) > 1))
    for trial in trials if study.paired else ():
        covered = {system: run.draws > 0 for system, run in trial.runs.items()}
        refuse_disjoint(covered, combinations(covered, 2), "lists")


def _count_later_periods(listed: Sequence[Scenario], trials: Sequence[Trial]) -> int:
    """How many periods of a file's lists come after the truth's last, and so escape the gates."""
    judged = [natural_order(trial.scenario.period) for trial in trials if trial.scenario.period]
    periods = {scenario.period for scenario in listed if scenario.period}
    return sum(natural_order(period) > max(judged) for period in periods) if judged else 0


def _tasks(
    study: Study,
    trial: Trial,
    files: RunFiles,
    pool: Workers,
    tallies: Sequence[Tally] | None,
    drop_repeats: bool,
) -> Iterator[tuple[str, Callable[[], Run]]]:
    """Each system's tasks, whose results merge into its run. A file is opened only when its turn comes."""
    reduce = partial(
        reduce_run,
        # Other scenarios' training sets would travel to a worker with every part.
        corpus=replace(trial.corpus, trains={trial.scenario: trial.train} if trial.train else {}),
        truth=trial.truth,
        train=trial.train,
        patience=study.patience,
        filter_seen=study.filter_seen,
        drop_repeats=drop_repeats,
        seed=study.seed,
        hits_only=tallies is None,
        tallies=tallies or (),
    )
    for system, source in trial.sources.items():
        file = files[source]
        scores = tallies is not None and file.has_scores
        parts = file.parts(
            trial.corpus,
            trial.truth,
            system=system,
            scenario=trial.scenario_of(system),
            scores=scores,
            ties=trial.ties,
        )
        tasks = [partial(_reduce_part, reduce, part) for part in parts]
        # A run that fits in one part is reduced sooner than it is sent.
        if pool is HERE or len(tasks) == 1:
            yield from ((system, task) for task in tasks)
        else:
            yield system, partial(_reduce_on_cluster, tasks, pool)


def _reduce_on_cluster(tasks: Sequence[Callable[[], Run]], pool: Workers) -> Run:
    return merge_runs(run for _, run in sorted(pool.run(enumerate(tasks)), key=itemgetter(0)))


def _reduce_part(reduce: "partial[Run]", part: Part) -> Run:
    return reduce(part.lists(reduce.keywords["corpus"], reduce.keywords["truth"]))


def refuse_disjoint(
    covered: Mapping[str, NDArray[np.bool_]], pairs: Iterable[tuple[str, str]], what: str
) -> None:
    """`covered` marks the rows for which each system has `what`: lists or scores."""
    sizes = {system: np.count_nonzero(rows) for system, rows in covered.items()}
    for first, second in pairs:
        shared = np.count_nonzero(covered[first] & covered[second])
        if shared < _LEAST_OVERLAP * min(sizes[first], sizes[second]):
            refuse_near_twins([first, second], "The systems")
            raise UserError(
                f"{first} has {what} for {sizes[first]:,} users and {second} for {sizes[second]:,}, with "
                f"{shared:,} in common. If they are the arms of an A/B test, set `paired: false`."
            )
