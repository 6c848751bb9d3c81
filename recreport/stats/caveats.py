"""Why no valid interval or test exists for some data, and what would help."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Caveat:
    """The reason for a verdict of "cannot tell". `kind` names it, and the other two are whole sentences."""

    kind: str
    reason: str
    remedy: str


TOO_FEW_USERS = Caveat(
    "too-few-users",
    "An estimate that rests on one user shows nothing of how users vary.",
    "Add more users.",
)
DOMINANT_USER = Caveat(
    "dominant-user",
    "One user has over half of the requests or impressions.",
    "Give each user one averaged score, cap the rows of each user, or add more users.",
)
TOO_FEW_EVENTS = Caveat(
    "too-few-events",
    "Almost no user has this outcome, so the data do not show how large it can be.",
    "Run for longer, or compare whether it happens instead of its size.",
)
NO_BASELINE_LEVEL = Caveat(
    "no-baseline-level",
    "A relative difference needs a mean above zero to compare with.",
    "Use the absolute difference.",
)
