"""Stand-ins for attribute values that are users' ids, as a referrer or a marketplace's seller may be."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs.roles import fold

_NAMES_A_USER = re.compile(
    ".*(referr?er|inviter|(referred|invited|created|managed|owned)by|(user|customer|member|parent|manager)id)"
)
_NO_COINCIDENCE = r"@|\d{8}|\pL.*\d|\d.*\pL"
"""Words and short numbers, such as ages, equal users' ids by chance."""
_LEAST_MATCHES = 3


def are_users(name: str, values: pa.Array, user_ids: pa.Array) -> bool:
    """Return whether distinct values are users. Many of them may be outside the study."""
    if not _NAMES_A_USER.fullmatch(fold(name)):
        telling = values.filter(pc.match_substring_regex(values, _NO_COINCIDENCE))
    else:
        telling = values
    if not len(telling):
        return False
    matches = pc.sum(pc.is_in(user_ids, telling), min_count=0).as_py()
    return bool(matches > len(values) / 2 or matches >= max(_LEAST_MATCHES, len(values) / 10))


def aliases_by_size(sizes: np.ndarray) -> list[str]:
    """Return an alias for each group, numbered from the largest group down."""
    places = np.argsort(np.argsort(-sizes, kind="stable"))
    return [f"unnamed user {place + 1}" for place in places]


def without_user_ids(table: pa.Table, user_ids: pa.Array) -> pa.Table:
    """Return the attributes with aliases in each column of text that names users."""
    for at, name in enumerate(table.column_names):
        if not pa.types.is_string(table[at].type):
            continue
        coded = table[at].combine_chunks().dictionary_encode()
        if are_users(name, coded.dictionary, user_ids):
            aliases = pa.array(aliases_by_size(np.bincount(coded.indices.drop_null())))
            table = table.set_column(at, name, aliases.take(coded.indices))
    return table
