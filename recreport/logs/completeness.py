"""Signs that a log kept or dropped its rows by their outcomes, which no weight for position undoes."""

import numpy as np
from scipy import special

from recreport.inputs.asking import ask
from recreport.inputs.filters import BLANK, FILLED
from recreport.inputs.roles import is_answered
from recreport.logs.impressions import Impressions
from recreport.study import Source

THREAT = "missing-impressions"
REMEDY = (
    "Export every item that was shown, with positions counted alike. To shrink a log, sample whole requests."
)
_MOST_WITH_GAPS, _CLEARLY_MORE = 0.05, 0.025
_ALARM = 0.001
_LEAST_DUE_WITHOUT = 30
ONLY_CLICKED = "every request has a response, as when those with none were left out, which raises every level"
KEEP_ALL = "Export the requests with no response too."


def sign_of_missing_rows(log: Impressions) -> str | None:
    """Return, as a clause, why the log's requests seem to lack some of what they showed."""
    count, requests = _count_with_gaps(log), len(log.requests)
    if count and special.bdtrc(count - 1, requests, _MOST_WITH_GAPS) < _CLEARLY_MORE:
        share = count / requests
        return (
            f"{share:.0%} of the requests skip positions, as when rows with no response are sampled, "
            "or only some positions count from 0"
        )
    if _ends_at_responses(log):
        return "the shorter requests tend to end on a response, as when a log is cut at the last click"
    return None


def lacks_quiet_requests(log: Impressions) -> bool:
    """Return whether every request has a response, although so many have just one that some should have none.

    Among Poisson counts with a mean of `m`, none is `1 / m` times as common as one.
    """
    if log.clicks is None or log.requests.sizes.max() < 2:
        return False
    clicks = log.requests.total(log.outcomes[log.clicks])
    singles = np.count_nonzero(clicks == 1)
    return bool(clicks.min() > 0 and singles / clicks.mean() > _LEAST_DUE_WITHOUT)


def confirm_no_quiet_requests(log: Impressions, source: Source) -> None:
    """Ask before measuring a log that `lacks_quiet_requests`, since nothing in it says how many they were."""
    assert log.clicks is not None
    if not is_answered(source, log.clicks):
        raise ask(
            f"In {log.label}, {ONLY_CLICKED}. {KEEP_ALL}",
            {"Measure only the requests with a response": {"where": {log.clicks: [FILLED, BLANK]}}},
            source,
        )


def _count_with_gaps(log: Impressions) -> int:
    """A position that no request has, such as an advert's, is no gap. Nor is the start of a later page.

    Any log loses the odd row, so a request must lack two, and a fifth of all, or else its top one.
    """
    place = np.cumsum(np.bincount(log.position) > 0) - 1
    offsets = log.requests.offsets
    first, last = place[log.position[offsets[:-1]]], place[log.position[offsets[1:] - 1]]
    span = last - first + 1
    # Requests whose positions are counted differently would also end differently.
    is_whole = (span == log.requests.sizes) & (last == last.max())
    lacks_top = first == 1
    if all(is_whole[own].sum() >= (1 - _MOST_WITH_GAPS) * own.sum() for own in (first == 0, lacks_top)):
        lacks_top[:] = False
    return int(np.count_nonzero((span - log.requests.sizes >= np.maximum(2, span / 5)) | lacks_top))


def _ends_at_responses(log: Impressions) -> bool:
    """Whether a short request's last item gets clearly over twice the responses of the one above it."""
    sizes, outcome = log.requests.sizes, next(iter(log.outcomes.values()))
    # The shortest may be what is always kept, such as the first screen.
    ends = log.requests.offsets[1:][(sizes > sizes.min()) & (sizes < sizes.max())]
    last, above = outcome[ends - 1] != 0, outcome[ends - 2] != 0
    only_last, only_above = int((last & ~above).sum()), int((above & ~last).sum())
    return only_last > 0 and bool(special.bdtrc(only_last - 1, only_last + only_above, 2 / 3) < _ALARM)
