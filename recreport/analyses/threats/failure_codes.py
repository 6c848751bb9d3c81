"""The threat of a code for a failure, such as −1, that was averaged as a measurement."""

from collections.abc import Sequence

from recreport.results import Measure, Threat


def failure_threat(measure: Measure, codes: Sequence[float], systems: Sequence[str]) -> Threat:
    """Return the threat to the `systems` whose values hold the codes. The caller rechecks it."""
    example = "0" if list(codes) == [0] else "−1 or 99"
    return Threat(
        "failure-codes",
        f"{measure.label} holds a stray value such as {example}, which may be a code for a failure",
        "Leave a failure blank. If it is a real value, say so under `accept: {failure-codes: REASON}`.",
        [measure.name],
        list(systems),
    )
