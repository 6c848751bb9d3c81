"""The threats of codes that were averaged as measurements: −1 for a failure, or 0 for a first point."""

from collections.abc import Sequence

from recreport.results import Measure, Threat

_MOST_NAMED = 12


def failure_threat(measure: Measure, codes: Sequence[float], systems: Sequence[str]) -> Threat:
    """Return the threat to the `systems` whose values hold the codes. The caller rechecks it."""
    # A code on or just past a rating scale is a point that many gave, and so is no one's own value.
    example = f"{codes[0]:g}" if 0 <= codes[0] <= _MOST_NAMED else "−1 or 99"
    return Threat(
        "failure-codes",
        f"{measure.label} holds a stray value such as {example}, which may be a code for a failure",
        "Leave a failure blank. If it is a real value, say so under `accept: {failure-codes: REASON}`.",
        [measure.name],
        list(systems),
    )


def silence_threat(name: str, measure: Measure, baseline: str) -> Threat:
    """Return the threat that the baseline's zeros are no measurements."""
    return Threat(
        name,
        f"{measure.label} is always 0 for {baseline}, as when it was not recorded",
        f"Check how it was measured. If 0 is right, say so under `accept: {{{name}: REASON}}`.",
        [measure.name],
        [baseline],
    )


def zero_based_threat(measure: Measure, low: str, high: str) -> Threat:
    """Return the threat that `low`'s scores count from 0, and `high`'s from 1. The caller rechecks it."""
    return _scale_threat(measure, f"count from 0 for {low}, but from 1 for {high}", [low, high])


def shorter_scale_threat(measure: Measure, low: str, top: int, highs: Sequence[str]) -> Threat:
    """Return the threat that only `low`'s scores are out of `top`. The caller rechecks it."""
    return _scale_threat(measure, f"be out of {top} for {low}, but not for {highs[0]}", [low, *highs])


def _scale_threat(measure: Measure, seems_to: str, systems: list[str]) -> Threat:
    return Threat(
        "different-scales",
        f"{measure.label} seems to {seems_to}",
        "Put every system's scores on one scale. If they are, "
        "say so under `accept: {different-scales: REASON}`.",
        [measure.name],
        systems,
        only_between=True,
    )
