"""Where features join in the gathering of evidence. A feature's `hooks` module may define:

- `check(study, trials)`, which refuses settings that cannot work before their time is spent. It is called
  first with no trials, and again once the truth has been read.
- `read_scores(study)`, which gives `WeightedScores` for the core's sections in place of lists, or None.
- `patience_posterior(evidence)`, which gives the shapes of a Beta law that was fitted to data, or None.
- `tallies(study, trial, groupings)`, which gives what else to add up in the one pass over each run.
- `owns_measure(study, name)`, which says whether the feature uses this name for a measure of its own.
- `setting_of_measure(name)`, which names the setting that can give this measure a direction.
- `studies_to_train(study)`, which gives other studies whose systems are trained along with this one's.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate

from recreport.evidence.trials import Trial
from recreport.features import hooks
from recreport.groups import Grouping
from recreport.metrics.tally import Tally
from recreport.study import Study


def check_features(study: Study, trials: Sequence[Trial] = ()) -> None:
    for check in hooks("check"):
        check(study, trials)


def is_taken(study: Study, measure: str) -> bool:
    """Return whether a feature has a measure of this name, so that a score or a metric cannot."""
    return any(owns(study, measure) for owns in hooks("owns_measure"))


def tallies_for(
    study: Study, trials: Sequence[Trial], groupings: Sequence[Grouping]
) -> Callable[[Trial], Sequence[Tally]]:
    """The features' tallies for a trial. The groupings' codes run over all the trials' requests."""
    starts = accumulate((len(trial.truth) for trial in trials), initial=0)
    start_of = {trial.scenario: start for trial, start in zip(trials, starts, strict=False)}

    def tallies(trial: Trial) -> Sequence[Tally]:
        rows = slice(start := start_of[trial.scenario], start + len(trial.truth))
        own = [replace(grouping, codes=grouping.codes[rows]) for grouping in groupings]
        return [tally for hook in hooks("tallies") for tally in hook(study, trial, own)]

    return tallies
