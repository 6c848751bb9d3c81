"""The meaning of each cell in a column of answers. A blank cell is NaN."""

import re
from collections.abc import Callable, Collection
from math import nan

import numpy as np
import pyarrow.compute as pc

from recreport.data import Floats
from recreport.inputs.table import Table
from recreport.inputs.words import NULL_WORDS

BLANKS = {*NULL_WORDS, "-", "skip", "skipped", "ignore", "#null!"}


def plain_answer(text: str) -> str:
    """An answer in lower case, with one kind of dash."""
    return re.sub("[−–—]", "-", text.casefold())


def translated(
    table: Table,
    column: str,
    meaning: Callable[[str], float | None],
    expected: str,
    labels: Collection[str] = (),
) -> Floats:
    """Each cell's meaning. One of the study's own `labels`, such as "-" or "None", is no blank."""
    blanks = BLANKS - set(map(plain_answer, labels))
    encoded = pc.dictionary_encode(table.text(column), "encode")
    codes, values = encoded.indices.to_numpy(), []
    for code, typed in enumerate(encoded.dictionary.to_pylist()):
        text = (typed or "").casefold().replace("−", "-")
        if (value := nan if not text or text in blanks else meaning(text)) is None:
            rows = np.flatnonzero(codes == code)
            problem = f"'{typed[:40]}' is not {expected}"
            if rows.tolist() == [0] and " " in typed:
                problem += ". If this row holds the questions' wording, remove it"
            table.fail(int(rows[0]), column, problem)
        values.append(value)
    return np.array(values, np.float64)[codes]
