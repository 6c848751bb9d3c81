"""The JSON in which one training run notes its means. Its keys would otherwise pass for users."""

import re
from collections.abc import Mapping
from typing import Any

from recreport.errors import UserError
from recreport.inputs.roles import fold
from recreport.inputs.words import RANKING_METRIC, SIDES_OF_A_SPLIT

_MEASURE = re.compile(rf"(^|[\W_])({RANKING_METRIC}|(?i:r?mse|mae|accuracy))($|[\s_/(])|@\d+$")
_RESULTS = re.compile(f"(best|final)?({'|'.join(SIDES_OF_A_SPLIT)})?(results?|metrics|scores)?")
_CUTOFF = re.compile(r"@\d+|[123]|([1-9]\d*)?5|[1-9]\d*0")
_FEWEST_USERS = 10


def as_one_run(label: str, value: Mapping[Any, Any]) -> dict[str, Any] | None:
    """Return the document as one record, unless its keys could be users or systems."""
    record = {str(key): one for key, one in value.items()}
    if record and all(re.fullmatch(RANKING_METRIC, key) for key in record):
        _refuse_unnamed_values(label, record)
        if all(_is_by_cutoff(key, part) for key, part in record.items()):
            return {f"{key}@{str(k).lstrip('@')}": one for key in record for k, one in record[key].items()}
    scored = [key for key, part in record.items() if isinstance(part, Mapping) and _has_means(part)]
    if not (scored or _has_means(record)) or not all(_RESULTS.fullmatch(fold(key)) for key in scored):
        return None
    return None if _may_hold_users(record) else record


def _has_means(part: Mapping[Any, Any]) -> bool:
    return any(isinstance(one, float) and _MEASURE.search(str(key)) for key, one in part.items())


def _may_hold_users(value: Any) -> bool:
    """Whether some level is keyed by ids, or is long enough to have a value for each user."""
    if isinstance(value, list):
        return len(value) >= _FEWEST_USERS
    if not isinstance(value, Mapping):
        return False
    ids = [key for key in map(str, value) if re.search(r"\d|@", key) and not _MEASURE.search(key)]
    # `f12` and `hr007` could be metrics, but not so many of them.
    is_numbered = sum(bool(re.fullmatch(r"[A-Za-z]{1,2}_?\d+", str(key))) for key in value) == len(value)
    if is_numbered and len(value) >= _FEWEST_USERS:
        return True
    return len(ids) > max(1, len(value) / 2) or any(map(_may_hold_users, value.values()))


def _is_by_cutoff(metric: str, part: Any) -> bool:
    """Whether a metric with no cutoff has keys such as 5, 10 and 20, which no numbering of users gives."""
    if not isinstance(part, Mapping) or re.search(r"(?<![Ff])\d$", metric) or len(part) >= _FEWEST_USERS:
        return False
    keys = set(map(str, part))
    return all(map(_CUTOFF.fullmatch, keys)) and not keys <= set("1235")


def _refuse_unnamed_values(label: str, record: Mapping[str, Any]) -> None:
    if all(isinstance(one, list) and 1 < len(one) < _FEWEST_USERS for one in record.values()):
        raise UserError(
            f"{label} has several values of '{next(iter(record))}', and does not say whether they are "
            "cutoffs or runs. Give each cutoff its own key, as in `ndcg@10`, and each run its own file."
        )
