"""Stand-ins for attribute values that are users' ids, as a referrer or a marketplace's seller may be."""

import re
from functools import reduce
from math import lgamma

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs.roles import fold
from recreport.support.arrays import distinct_values

_NAMES_A_USER = re.compile(
    ".*(referr?er|inviter|(referred|invited|created|managed|owned)by|(user|customer|member|parent|manager)id)"
)
_NAMES_A_PERSON = re.compile(
    ".*(seller|vendor|merchant|creator|author|owner|host|uploader|poster|streamer|friend|follower|followee"
    "|sender|recipient|buyer|driver|tutor|teacher|instructor)(id|no|number|name)?"
)
_NO_COINCIDENCE = r"@|\d{8}|\pL.*\d|\d.*\pL"
"""Words and short numbers, such as ages, equal users' ids by chance."""
_ADDRESS = r"\S@[\w.-]+\.[a-zA-Z]{2,}\b"
_BETWEEN_PARTS = (r"[^\pL\d._-]+", r"[^\pL\d_-]+", r"[^\pL\d]+")
"""A dot, hyphen or underscore may lie within an id, or join it to a prefix."""
_UNMISTAKABLE = (r"^.{6}", r"(\d.*){3}", r"\pL|\d{9}")
"""An id that fits all of these is in no label by chance, unlike `iphone15` or a date."""
_MOST_TO_SPLIT = 10_000
_WHOLE_NUMBER = r"^\d{1,18}$"
_LEAST_MATCHES, _LEVEL = 3, 1e-3
_LEAST_LONG = 10_000
_ALL_WORDS_TAKEN = 50_000
"""Among so many users, any short word may be a name."""
_NEIGHBOURS = np.array([-5, -4, -3, -2, -1, 1, 2, 3, 4, 5])


def are_users(name: str, values: pa.Array, user_ids: pa.Array) -> bool:
    """Return whether distinct values are users or e-mail addresses. Many may be outside the study."""
    if pc.any(pc.match_substring_regex(values, _ADDRESS)).as_py():
        return True
    return _are_ids(name, values, user_ids, len(values)) or _contain_ids(
        name, values[:_MOST_TO_SPLIT], user_ids
    )


def _contain_ids(name: str, values: pa.Array, user_ids: pa.Array) -> bool:
    """Whether ids stand in another letter case, or within a link or a label such as `Ann Lee (u17)`."""
    if not len(values):
        return False
    lowered = pc.utf8_lower(values)
    parts = [pc.split_pattern_regex(lowered, between).flatten() for between in _BETWEEN_PARTS]
    words, ids = pc.unique(pa.concat_arrays(parts)), pc.utf8_lower(user_ids.cast(pa.string()))
    if len(numbered := _only(words, r"\d")) and _are_ids("", numbered, ids, len(values)):
        return True
    if _NAMES_A_USER.fullmatch(fold(name)) or _NAMES_A_PERSON.fullmatch(fold(name)):
        return _are_many(_count_matches(_only(words, r"^\D{3,}$"), ids), len(values))
    # A word may be someone's name by chance, but hardly another in nearly every label.
    letters = r"^\D{3,}$" if len(ids) < _ALL_WORDS_TAKEN else r"^\D{9,}$"
    return _count_matches(_only(words, letters), ids) >= max(_LEAST_MATCHES, 0.75 * len(values))


def bear_user_ids(values: pa.Array, user_ids: pa.Array) -> np.ndarray:
    """Return which values hold an unmistakable id, as a few invitations among ordinary channels do."""
    bears = np.zeros(len(values), bool)
    if not len(values) or not len(_only(values, _UNMISTAKABLE[1])):
        return bears
    lowered, ids = pc.utf8_lower(values), pc.utf8_lower(user_ids.cast(pa.string()))
    for between in ("\n", *_BETWEEN_PARTS):
        parts = pc.split_pattern_regex(lowered, between)
        words = reduce(_only, _UNMISTAKABLE, parts.flatten())
        is_id = pc.is_in(parts.flatten(), ids.filter(pc.is_in(ids, words)))
        bears[pc.list_parent_indices(parts).filter(is_id).to_numpy()] = True
    # A shorter number is no coincidence either, if every number among the labels is a user's long id.
    numbers = _only(values, _WHOLE_NUMBER)
    if len(numbers) and pc.all(pc.is_in(numbers, ids)).as_py():
        users = _whole_numbers(ids)
        if len(users) >= _LEAST_MATCHES and users[0] >= max(_LEAST_LONG, np.ptp(users)):
            bears |= np.asarray(pc.is_in(values, numbers))
    return bears


def _only(texts: pa.Array, pattern: str) -> pa.Array:
    return texts.filter(pc.match_substring_regex(texts, pattern))


def _are_ids(name: str, values: pa.Array, user_ids: pa.Array, groups: int) -> bool:
    if _NAMES_A_USER.fullmatch(fold(name)):
        return _are_many(_count_matches(values, user_ids), groups)
    names_a_person = bool(_NAMES_A_PERSON.fullmatch(fold(name)))
    telling = _only(values, r"@|\d{8}|\pL" if names_a_person else _NO_COINCIDENCE)
    if _are_many(_count_matches(telling, user_ids), groups):
        return True
    if not (len(numbers := _whole_numbers(values)) and _are_many(_count_matches(values, user_ids), groups)):
        return False
    if len(users := _whole_numbers(user_ids.cast(pa.string()))) < 2:
        return False
    if _lie_in_their_block(numbers, users):
        return True
    return _chance_of_overlap(numbers, users) < _LEVEL or (names_a_person and _are_drawn_from(numbers, users))


def _count_matches(values: pa.Array, user_ids: pa.Array) -> int:
    return int(pc.sum(pc.is_in(user_ids, values), min_count=0).as_py()) if len(values) else 0


def _are_many(matches: int, values: int) -> bool:
    return matches > values / 2 or matches >= max(_LEAST_MATCHES, values / 10)


def _whole_numbers(texts: pa.Array) -> np.ndarray:
    return distinct_values(_only(texts, _WHOLE_NUMBER).cast(pa.int64()).to_numpy())


def _chance_of_overlap(numbers: np.ndarray, users: np.ndarray) -> float:
    """The chance of so many matches, if a number is a user's id only as often as the numbers next to it."""
    step = np.gcd.reduce(np.diff(users))
    beside = np.isin(numbers[:, None] + step * _NEIGHBOURS, users)
    chance = (beside.sum() + 1) / (beside.size + 1)
    if not beside.any():
        # The ids are sparse here, so the way to the next one says more.
        padded = np.r_[-np.inf, users, np.inf]
        below, above = (
            padded[np.searchsorted(users, numbers)],
            padded[np.searchsorted(users, numbers, "right") + 1],
        )
        chance = min(chance, np.mean(step / np.maximum(step, np.minimum(numbers - below, above - numbers))))
    matches = np.isin(numbers, users).sum()
    # Two long runs of numbers that start together match a little more often than their neighbours do.
    if matches < 1.2 * chance * len(numbers):
        return 1.0
    # Loading SciPy would add a quarter to the start of `recreport score`.
    from scipy.special import bdtrc

    return float(bdtrc(matches - 1, len(numbers), chance))


def _lie_in_their_block(numbers: np.ndarray, users: np.ndarray) -> bool:
    """Whether the numbers keep to a block of long ids, such as 880001 to 880600, as no other kind would."""
    # Another numbering may start where the users' does, but then it has few gaps.
    if users[0] < max(_LEAST_LONG, np.ptp(users)) or numbers[-1] - users[0] < 2 * len(numbers):
        return False
    return bool(np.mean((users[0] <= numbers) & (numbers <= users[-1])) >= 0.9)


def _are_drawn_from(numbers: np.ndarray, users: np.ndarray) -> bool:
    """Whether the numbers are users' ids from all over their range. A numbering of its own has few gaps."""
    if len(numbers) < 2 or np.isin(numbers, users).mean() < 0.9:
        return False
    return _have_gaps(numbers) and bool(np.ptp(np.searchsorted(users, numbers)) > len(users) / 2)


def _have_gaps(numbers: np.ndarray) -> bool:
    return len(numbers) > 1 and bool(np.ptp(numbers) / np.gcd.reduce(np.diff(numbers)) + 1 > 2 * len(numbers))


def _are_named_after_members(cells: pa.ChunkedArray, owners: pa.Array) -> bool:
    """Whether groups bear a member's id, as households do. So do buckets of `id % 10`, but without gaps."""
    own = pc.unique(cells.filter(pc.equal(cells, owners.cast(pa.string()))))
    if len(own) < _LEAST_MATCHES:
        return False
    values, sizes = pc.value_counts(cells.drop_null()).flatten()
    if 2 * len(own) < len(values) or not _have_gaps(_whole_numbers(values)):
        return False
    shares = sizes.filter(pc.is_in(values, own)).to_numpy() / len(cells)
    ways = lgamma(len(values) + 1) - lgamma(len(own) + 1) - lgamma(len(values) - len(own) + 1)
    return bool(ways + np.log(shares).sum() < np.log(_LEVEL))


def aliases_by_size(sizes: np.ndarray) -> list[str]:
    """Return an alias for each group, numbered from the largest group down."""
    places = np.argsort(np.argsort(-sizes, kind="stable"))
    return [f"unnamed user {place + 1}" for place in places]


def aliased(cells: pa.ChunkedArray) -> pa.Array:
    """Return the cells with an alias for each value."""
    coded = cells.combine_chunks().dictionary_encode()
    return pa.array(aliases_by_size(np.bincount(coded.indices.drop_null())), pa.string()).take(coded.indices)


def without_user_ids(table: pa.Table, user_ids: pa.Array) -> pa.Table:
    """Return the attributes with aliases in each column of text that names users.

    Where `user_ids` has an id for each row, it is that row's user.
    """
    distinct, has_owners = pc.unique(user_ids).drop_null(), len(user_ids) == len(table)
    for at, name in enumerate(table.column_names):
        if not pa.types.is_string(table[at].type):
            continue
        cells, values = table[at], pc.unique(table[at]).drop_null()
        if are_users(name, values, distinct) or (has_owners and _are_named_after_members(cells, user_ids)):
            table = table.set_column(at, name, aliased(cells))
        elif (bears := bear_user_ids(values, distinct)).any():
            is_hidden = pc.is_in(cells, values.filter(bears))
            aliases = aliased(pc.if_else(is_hidden, cells, None))
            table = table.set_column(at, name, pc.if_else(is_hidden, aliases, cells))
    return table
