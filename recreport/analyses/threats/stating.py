"""Put a threat into words, and say what it bears on."""

from collections.abc import Sequence

from recreport.evidence.observations import Observations
from recreport.evidence.trials import Trial
from recreport.results import Threat

EXPOSURE = "exposure"
"""The measure of how lists spread attention over the catalogue, which needs no truth."""
EXPECTED_EXPOSURE = ("ee-l", "ee-d", "ee-r")
"""These add up over a list, so one that is empty or short moves them however it ranks."""


def threat_to(
    observations: Observations, name: str, finding: str, remedy: str, systems: Sequence[str] = ()
) -> Threat:
    measures = [measure.name for measure in observations.measures]
    return Threat(name, finding, remedy, measures, list(systems or observations.systems))


def item_shares(trials: Sequence[Trial], count: str) -> dict[str, float]:
    """One of the audit's counts, as a share of each system's listed items."""
    return {
        system: sum(trial.runs[system].counts[count] for trial in trials)
        / max(sum(int(trial.runs[system].length.sum()) for trial in trials), 1)
        for system in trials[0].runs
    }


def as_percent(share: float) -> str:
    return f"{100 * share:.{0 if 0.095 <= share < 0.995 or share == 1 else 1}f}%"
