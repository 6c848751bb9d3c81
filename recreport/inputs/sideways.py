"""Users' scores with a column for each user, whose ids would be published as data sets or measures."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.roles import USER, fold, listed
from recreport.inputs.words import RANKING_METRIC, STATISTIC

_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+\.[A-Za-z]{2,}")
_CODE = re.compile(r"(?=(.*?\d[A-Za-z]){2})[\w-]{8,}")
"""Hashes and Amazon's ids go from digits to letters again and again, and `ml-100k` does so once."""
_ROLES = {
    "participant",
    "subject",
    "rater",
    "annotator",
    "respondent",
    "worker",
    "person",
    "tester",
    "student",
}
_PERSON = {"u", "p", *_ROLES, *map(fold, USER.names)}
_DATASET = {"d", "ds", "data", "dataset", "set", "task", "domain"}
_FEWEST_NUMBERED = dict.fromkeys(_PERSON, 3) | dict.fromkeys(_ROLES, 2) | dict.fromkeys(_DATASET, 25)
"""By the word before the number. After any other, as many as the smallest study has users are enough."""
_MANY, _TOO_MANY = 10, 200
_OF_DATASETS = re.compile(
    r"(ml|movielens|amazon|yelp|netflix|lastfm|lfm|gowalla|foursquare|steam|epinions|douban|goodreads|tmall"
    r"|taobao|alibaba|kuai|pinterest|citeulike|bookcrossing|retailrocket|diginetica|yoochoose|tripadvisor"
    r"|criteo|avazu|yahoo|ciao|jester|msd|mind|reddit|anime|coat|tiktok|beauty|baby|clothing|electronics|music"
    r"|news|food|grocery|fashion|retail|(book|toy|sport|game|movie|film|video|song|hotel|shop|cd)s?"
    rf"|{'|'.join(sorted(_DATASET - {'d'}))})(\d+[kmb]?)?|d\d+"
)
"""A name that is missing here costs a question, where one missing from a list of people would leak."""
_LEAST_KNOWN = 1 / 3
_SERIAL, _FEWEST_SERIALS = re.compile(r"\d+"), 25
_NUMBERED = re.compile(r"(?i)s?\d+")
_PADDED = re.compile(r"(?i)[pu][\W_]?0+[2-46-9]")
"""Not `p01` or `p05`, which may be percentiles."""
_QUANTITY = re.compile(
    r"(?i)(ness|sity|ility|tion|ency|verage|elty|value|score|rate|time|gini|entropy)(\b|_)"
)
_LIKE_A_MEASURE = re.compile(rf"(^|[\W_])({RANKING_METRIC}|mean)($|[\W_])")
_PRECISION_OR_PERCENTILE = re.compile(r"(?i)p[\W_]?(1|3|\d*[05]|99+)")


def refuse_users_as_columns(
    label: str, headings: Sequence[str], is_measure: Callable[[str], bool], column: str = ""
) -> None:
    """With a `column`, the headings are its values."""
    names = [name for name in headings if _ADDRESS.fullmatch(name) or not is_measure(name)]
    names = _with_padded(names, headings)
    if are_users(names):
        cause = (
            f"a column for each user, such as {listed(names[:3])}. Transpose it, so that each row is a user "
            "and each column a system"
        )
        if column:
            cause = f"users under '{column}', such as {listed(names[:3])}. Head that column `user`"
        raise UserError(f"{label} seems to have {cause}. If these are data sets, list them under `datasets`.")


def refuse_users_in_paths(names: Sequence[str]) -> None:
    """No placeholder stands for a user, so `{dataset}` is pressed into service for a file for each."""
    if are_users(names):
        raise UserError(
            f"scores: {{dataset}} fits {listed(names[:3])}, which seem to be users, whose ids would be "
            "published. Join the files into a table with a `user` column. If these are data sets, list them "
            "under `datasets`."
        )


def seem_datasets(names: Sequence[str]) -> bool:
    """Whether enough names are those of public data sets or their domains to vouch for the others."""
    words = (re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name) for name in names)
    known = sum(
        len(name) == 1 or any(_OF_DATASETS.fullmatch(fold(word)) for word in (name, *own))
        for name, own in zip(names, words, strict=True)
    )
    return known >= _LEAST_KNOWN * len(names)


def ask_about_unknown_datasets(label: str, names: Sequence[str]) -> None:
    """Nothing tells `Ann Lee` from a firm's own data set, so a heading is not published on a guess."""
    if not seem_datasets(names):
        raise ask(
            f"{label} has {len(names)} columns such as {listed(names[:3])}, whose names would be published. "
            "If they are users, transpose it, under the heading `user`.",
            {"They are data sets": {"datasets": list(names)}},
        )


def refuse_false_measures(label: str, measures: Sequence[str], is_measure: Callable[[str], bool]) -> None:
    """Where the rows of a table of means name its data sets, the columns may still be users or seeds."""
    names = [name for name in measures if _ADDRESS.fullmatch(name) or not is_measure(name)]
    names = [name for name in names if not _PRECISION_OR_PERCENTILE.fullmatch(name)]
    names = _with_padded(names, measures)
    single = [name for name in measures if not re.fullmatch(STATISTIC, fold(name))]
    if any(map(is_measure, measures)):
        # Beside its metrics, a tracker logs any number of series such as `grad_norm_11`.
        names = [name for name in names if _stem(name) in {"", *_PERSON} or _is_id(name)]
    elif 1 < len(single) < _MANY and all(map(_NUMBERED.fullmatch, single)):
        raise UserError(
            f"{label} has the columns {listed(single, 3)}, which name no measure. If they are runs, head "
            "them as in `seed1`, and if cutoffs, as in `ndcg@10`. If they are users, transpose it."
        )
    # With no known measure among them, nothing says that the headings are not people's names.
    is_unvouched = len(single) > 1 and not any(map(is_measure, measures)) and len(names) == len(measures)
    if are_users(names) or (is_unvouched and not any(map(_QUANTITY.search, names))):
        if not are_users(names) and any(map(_LIKE_A_MEASURE.search, names)):
            raise UserError(
                f"{label} has columns such as {listed(names[:3])}, which are no known measures. List those "
                "to compare under `metrics`. If they are users, give each a row, under the heading `user`."
            )
        raise UserError(
            f"{label} seems to have a column for each user, such as {listed(names[:3])}. Give each user a "
            "row, under the heading `user`. If these are measures, list them under `metrics`."
        )


def are_users(names: Sequence[str]) -> bool:
    stems = Counter(_stem(name) for name in names if name[-1:].isdigit())
    # An id's number may stand anywhere in it, as in `1042_f`.
    shapes = Counter(_SERIAL.sub("#", name) for name in names if _SERIAL.search(name))
    return (
        any(map(_ADDRESS.fullmatch, names))
        or (len(names) > 1 and any(map(_PADDED.fullmatch, names)))
        or any(count >= _FEWEST_NUMBERED.get(stem, _MANY) for stem, count in stems.items())
        or sum(bool(_CODE.fullmatch(name)) for name in names) >= max(_MANY, len(names) / 2)
        or max(shapes.values(), default=0) >= _FEWEST_SERIALS
        or len(names) > _TOO_MANY
    )


def _with_padded(names: list[str], headings: Sequence[str]) -> list[str]:
    """`p10` could be a precision or a percentile, but not beside `p07`."""
    if not any(map(_PADDED.fullmatch, headings)):
        return names
    return [name for name in headings if name in names or _stem(name) in _PERSON]


def _stem(name: str) -> str:
    return fold(re.sub(r"\d+$", "", name))


def _is_id(name: str) -> bool:
    return bool(_ADDRESS.fullmatch(name) or _CODE.fullmatch(name))
