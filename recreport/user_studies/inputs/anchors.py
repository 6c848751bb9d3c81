"""What a file's wording says of a question's direction, beyond the question's short name."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.evidence.directions import known_direction
from recreport.inputs.roles import fold
from recreport.inputs.table import Table
from recreport.user_studies.inputs.answers import runs_downwards
from recreport.user_studies.inputs.headings import ANSWER_PREFIX, is_negated
from recreport.user_studies.settings import Scale, UserStudy

_WORDS = r"[^\W\d_][^\d,;.?()\n]{0,40}"
_FORMS = (
    rf"(?<![\w.]){{point}} ?(?:[=:(–-]|is|means|being) ?[\"'“]?({_WORDS})",
    rf"({_WORDS})\({{point}}\)",
)
"""The words for a point of the scale, as in `1 = poor`, `1 (poor)` and `poor (1)`."""
_WORDING = re.compile(r"question(text|wording|label|title|prompt)|wording|statement")
_LOW_END, _HIGH_END = (
    re.compile(rf"(?:scale)?(?:{end})(?:label|anchor)|(?:label|anchor)(?:{end})")
    for end in ("left|low|min", "right|high|max")
)
_LONGEST = 2000


def refuse_turned_scale(table: Table, column: str, wording: str, settings: UserStudy, part: pa.Table) -> None:
    """Stop where 1 is said to be "very helpful", and the question's name alone would give its direction.

    `part` has the table's rows, and `wording` is what stood under the column's heading.
    """
    if settings.scale.labels or not table.is_numeric(column):
        return
    stated = set(map(fold, [*settings.higher_is_better, *settings.lower_is_better]))
    for question in _questions(part):
        is_known = question == "rating" or known_direction(ANSWER_PREFIX.sub("", question)) is not None
        if not is_known or fold(question) in stated:
            continue
        usual = _usual_cells(table, part, question)
        ends = [_anchors(text, settings.scale) for text in (wording, *usual.values())]
        low, high = (
            next((text for name, text in usual.items() if end.fullmatch(fold(name))), "")
            for end in (_LOW_END, _HIGH_END)
        )
        for least, most in (*ends, (low, high)):
            if least and most and runs_downwards(least, most):
                raise UserError(
                    f"{table.label} says that in '{question}', {settings.scale.low} is '{least[:40]}' and "
                    f"{settings.scale.high} is '{most[:40]}'. Say which numbers are good under `user-study`: "
                    f"`lower-is-better: [{question}]` or `higher-is-better: [{question}]`."
                )


def negated_in_rows(table: Table, part: pa.Table) -> set[str]:
    """The questions that a column such as `question_text` puts negatively."""
    if not any(_WORDING.fullmatch(fold(name)) for name in table.others):
        return set()
    return {
        question
        for question in _questions(part)
        for name, text in _usual_cells(table, part, question).items()
        if _WORDING.fullmatch(fold(name)) and is_negated(text)
    }


def _anchors(text: str, scale: Scale) -> tuple[str, str]:
    for form in _FORMS:
        least, most = (
            re.search(form.replace("{point}", str(point)), text[:_LONGEST])
            for point in (scale.low, scale.high)
        )
        if least and most:
            return least[1].strip(" \"'”"), most[1].strip(" \"'”")
    return "", ""


def _questions(part: pa.Table) -> list[str]:
    return list(pc.unique(part["question"].filter(~np.isnan(part["value"].to_numpy()))).to_pylist())


def _usual_cells(table: Table, part: pa.Table, question: str) -> dict[str, str]:
    """The spare texts that most of a question's first rows share, as one rater's comment is not."""
    rows = np.flatnonzero(pc.equal(part["question"], question))[:200]
    usual = {}
    for name in table.others:
        if table.has_text(name):
            ((text, count),) = Counter(table.column(name).take(rows).to_pylist()).most_common(1)
            if text and 2 * count > len(rows):
                usual[name] = text
    return usual
