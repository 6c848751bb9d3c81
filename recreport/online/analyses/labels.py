"""The columns that divide an experiment's rows into a few parts, such as platforms."""

import re
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes
from recreport.inputs.ids import encode, holds_text, is_text
from recreport.inputs.roles import fold
from recreport.inputs.spare import varies_within
from recreport.online.logs import Log

# Any other column, such as a plan or a status, may be an effect of the arm.
_TRAIT = re.compile(
    "(user|geo)?(device|platform|os|browser|country|region|locale|gender)(type|category|name|code)?|usertype"
    "|(app|os|browser|sdk|client)version|(is)?(new|returning)(user|visitor|customer)"
    "|(traffic|acquisition|signup)(source|channel)"
)
# An arm may move some users between these values, but hardly all of them.
_STANDING = re.compile(
    "(user|account|subscription|membership|loyalty)?(plan|tier)(type|name)?"
    "|(is)?((logged|signed)in|member|subscriber|premium|registered)"
)
_LEAST_LACKED = 0.1
# An arm may be served by a platform, version or locale of its own, but cannot have its own country.
_INBORN = re.compile("(user|geo)?(device|os|browser|country|region|gender)(type|category|name|code)?")
_MOST_VALUES = 50
_DOMAIN = r"^(?:[^@\s]*@)?(?P<part>[\w-]+(?:\.[\w-]+)+)$"
_MAIL = r"(?i)@|^(gmail|outlook|hotmail|yahoo|icloud)\."
_PREFIX = r"^(?P<part>[A-Za-z]+[-_:]|)"
_SAMPLE = 1000


def is_trait(name: str) -> bool:
    """Return whether a column is named as something that users bring to the experiment."""
    return bool(_TRAIT.fullmatch(fold(name)))


def is_standing(name: str) -> bool:
    """Return whether a column is named as a plan, a membership or the like, by which tests are targeted."""
    return bool(_STANDING.fullmatch(fold(name)))


def excludes_some(part: Codes, arm: Codes, baseline: int) -> bool:
    """Return whether an arm has nobody with a value that is common in the baseline."""
    counts = np.zeros((arm.max() + 1, part.max() + 1))
    np.add.at(counts, (arm, part), 1)
    is_common = counts[baseline] >= _LEAST_LACKED * counts[baseline].sum()
    # Where the arms share no value, the column names what was tested.
    shares_some = (counts[:, counts[baseline] > 0] > 0).any(axis=1)
    return bool((counts[shares_some][:, is_common] == 0).any())


def parts_the_arms(log: Log, name: str, part: Codes) -> bool:
    """Return whether each device, country or the like is in just one arm, and is not that arm's name."""
    if not _INBORN.fullmatch(fold(name)) or varies_within(part, log.arm):
        return False
    values = pc.unique((log.spare_columns | log.attributes)[name]).to_pylist()
    return not {fold(str(value)) for value in values} <= set(map(fold, log.arms))


def labels_of(log: Log, is_wanted: Callable[[str], bool] = bool) -> Iterator[tuple[str, Codes]]:
    """Yield each column of the log or of its users that has few values, with a code for each row."""
    for name, column in (log.spare_columns | log.attributes).items():
        is_label = not (pa.types.is_nested(column.type) or pa.types.is_temporal(column.type))
        if is_wanted(name) and is_label and len(column) and not pa.types.is_null(column.type):
            cells = encode(column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column)
            if 1 < len(cells.dictionary) <= _MOST_VALUES:
                yield name, np.asarray(cells.indices)


def origins_of(log: Log) -> Iterator[tuple[str, Codes]]:
    """Yield the parts of addresses and ids that tell staff from customers, in words and as codes for rows.

    A row with no such part has the code -1.
    """
    for name, column in (log.spare_columns | log.attributes).items():
        if _holds_mail(column):
            yield f"the e-mail domain in '{name}'", _parts(column, _DOMAIN)
    if log.user is not None and log.user_ids is not None and is_text(log.user_ids.type):
        is_mail = _holds_mail(log.user_ids)
        parts = _parts(log.user_ids, _DOMAIN if is_mail else _PREFIX)
        yield f"the {'e-mail domain' if is_mail else 'prefix'} of their ids", parts[log.user]


def _holds_mail(column: pa.Array | pa.ChunkedArray) -> bool:
    if not holds_text(column.type):
        return False
    first = column.drop_null()[:_SAMPLE].cast(pa.string())
    return bool(pc.any(pc.match_substring_regex(first, _MAIL)).as_py())


def _parts(column: pa.Array | pa.ChunkedArray, pattern: str) -> Codes:
    parts = pc.struct_field(pc.extract_regex(pc.utf8_lower(column.cast(pa.string())), pattern), "part")
    counts = pc.value_counts(parts.drop_null())
    commonest = np.argsort(-np.asarray(counts.field("counts")), kind="stable")[:_MOST_VALUES]
    return np.asarray(pc.index_in(parts, counts.field("values").take(commonest)).fill_null(-1))
