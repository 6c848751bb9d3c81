"""The columns that divide an experiment's rows into a few parts, such as platforms."""

import re
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from recreport.data import Codes
from recreport.inputs.ids import encode
from recreport.inputs.roles import fold
from recreport.online.logs import Log

# Any other column, such as a plan or a status, may be an effect of the arm.
_TRAIT = re.compile(
    "(user|geo)?(device|platform|os|browser|country|region|locale|gender)(type|category|name|code)?|usertype"
    "|(app|os|browser)version"
)
_MOST_VALUES = 50


def is_trait(name: str) -> bool:
    """Return whether a column is named as something that users bring to the experiment."""
    return bool(_TRAIT.fullmatch(fold(name)))


def labels_of(log: Log, is_wanted: Callable[[str], bool] = bool) -> Iterator[tuple[str, Codes]]:
    """Yield each column of the log or of its users that has few values, with a code for each row."""
    for name, column in (log.spare_columns | log.attributes).items():
        is_label = not (pa.types.is_nested(column.type) or pa.types.is_temporal(column.type))
        if is_wanted(name) and is_label and len(column) and not pa.types.is_null(column.type):
            cells = encode(column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column)
            if 1 < len(cells.dictionary) <= _MOST_VALUES:
                yield name, np.asarray(cells.indices)
