"""Ratings as points of their scale, and signs that a file uses another scale."""

import re
from math import nan
from string import ascii_lowercase

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Floats
from recreport.errors import UserError
from recreport.inputs.roles import fold
from recreport.inputs.table import Table
from recreport.user_studies.inputs.cells import plain_answer, translated
from recreport.user_studies.settings import Scale

# For each level, its usual spellings.
_STRONGLY_DISAGREE = "stronglydisagree disagreestrongly completelydisagree totallydisagree"
_SOMEWHAT_DISAGREE = "somewhatdisagree disagreesomewhat slightlydisagree tendtodisagree"
_NEUTRAL = "neutral neitheragreenordisagree neitherdisagreenoragree neitheragreeordisagree undecided"
_STRONGLY_AGREE, _SOMEWHAT_AGREE = (
    spellings.replace("disagree", "agree") for spellings in (_STRONGLY_DISAGREE, _SOMEWHAT_DISAGREE)
)
_DISAGREEING = {
    5: [_STRONGLY_DISAGREE, f"disagree {_SOMEWHAT_DISAGREE}"],
    7: [_STRONGLY_DISAGREE, "disagree", _SOMEWHAT_DISAGREE],
}
_AGREEING = {
    5: [f"agree {_SOMEWHAT_AGREE}", _STRONGLY_AGREE],
    7: [_SOMEWHAT_AGREE, "agree", _STRONGLY_AGREE],
}
_AGREEMENT = {
    (1, points): {
        label: level
        for level, spellings in enumerate([*_DISAGREEING[points], _NEUTRAL, *_AGREEING[points]], 1)
        for label in spellings.split()
    }
    for points in (5, 7)
}
"""For the scales from 1 to 5 and from 1 to 7: the level of each label."""
_LEAST_BESIDE_MIDDLE = 20
"""A middle point that is a third as common as these neighbours goes unused once in 300 times."""
_UNANSWERED = {"-99", "-99.0", "-9", "-9.0", ".", *(f".{letter}" for letter in ascii_lowercase)}
"""What Qualtrics, SoSci Survey, SAS and Stata write for a question that was not answered."""
_NO_OPINION = re.compile(
    r"i?(dont|donot)know|notapplicable|noanswer|noopinion|(cant|cannot)(say|tell|judge)|i?prefernotto(say|answer)"
    r"|na|weissnicht|keineangabe"
)
_NOT_SHOWN = re.compile(r"noexplanation(shown|given)?|notshown")
# German school grades run from 1, the best.
_GOOD = (
    r"agree|satisfied|likely|helpful|useful|clear|good|excellent|best|always|gut"
    r"|acuerdo|accordo?|concordo|eens|stimme .*zu|trifft .*zu"
)
_BAD = (
    r"not at all|poor|bad|worst|terrible|never|schlecht|mangelhaft|ungenügend"
    r"|nicht zu|pas .*accord|d[ée]saccord|discordo|oneens"
)
_NEGATION = r"(?:d[ie]s|mis|un|(?:not|nicht) (?:very |so )?)"
_LOW_WORDS = re.compile(rf"\b(?:{_NEGATION}(?:{_GOOD})|{_BAD})\b", re.IGNORECASE)
_HIGH_WORDS = re.compile(rf"\b(?:{_GOOD})\b", re.IGNORECASE)
_NUMBER = re.compile(r"([-+]?\d+)(?:[.,]0+)?(?:\s*[-–:=(.,]?\s*[^\W\d].*)?")
_MONTH = "jan|feb|mar|mär|mrz|apr|may|mai|jun|jul|aug|sep|oct|okt|nov|dec|dez"
_NO_LABELS = {
    rf"(?i)^\d\d?[-. ]+({_MONTH})\.?([- ]\d+)?$": (
        "is a date, which a spreadsheet may have made of an answer such as 4/5 or 3-4. Save plain numbers"
    ),
    r"(?i)^\d+ ?(or|to) ?\d+$": "is two answers. Write it as one number",
}
"""What looks like `4 - Agree`, though its first number need not be the answer."""
_DECIMAL = re.compile(r"-?\d+(?:[.,]\d+)?")
_OUT_OF = re.compile(r"(\d+(?:[.,]\d+)?) ?(?:/|out of|of) ?(\d+)(?: stars?)?", re.IGNORECASE)
_STARS = re.compile(r"""\[(?:\{"rating": ?|["']?)(\d+)["'}]?\]""")
"""A rating as Label Studio exports it to CSV, or a list of one choice as pandas prints it."""
_DRAWN = re.compile(r"([★⭐]+)(☆*)")
_LABEL_FIRST = re.compile(r"([^\W\d][^\d\n]*)(?:\n\s*(\d+)|\((\d+)\))")
"""A label as Qualtrics exports it, with its number on a second line or in brackets."""
_BRACKETED = re.compile(r"[(\[](\d+)[)\]]\s*([^\W\d][^\d\n]*)")


def ratings(table: Table, column: str, scale: Scale) -> Floats:
    expected = (
        f"a whole number from {scale.low} to {scale.high}. If it is a code for no answer, such as "
        '"don\'t know", leave those cells blank. Otherwise set `scale:`, or name the `questions:`'
    )
    if not scale.labels:
        _refuse_false_labels(table, column)
    if _has_fractions(table, column, scale):
        expected = (
            "a whole or a half point, as one rating must be. If the column is a mean or no rating, "
            "name the single `questions:`. If raters could give other fractions, "
            "multiply the answers and `scale:` to whole numbers"
        )
    if not scale.labels and (scale.low, scale.high) == (1, 5):
        _refuse_seven_points(table, column)
    if not scale.model_fields_set:
        _refuse_forced_choice(table, column, scale)
    if not scale.labels and _has_own_labels(table, column, scale):
        expected = (
            f"a whole number from {scale.low} to {scale.high} or a known label. List the answers' labels "
            "from the least to the most under `scale:`, or name the `questions:`"
        )
    if not _numbered_labels(scale):
        _refuse_reversed(table, column, scale)
    _refuse_second_scale(table, column, scale)
    _refuse_unclear_tops(table, column, scale)

    def meaning(text: str) -> float | None:
        if is_half_point(text, scale):
            return float(_without_top(text).replace(",", "."))
        point = level(text, scale)
        words = fold(_words(_number_first(text, scale)))
        # A rubric may give this its lowest mark, but hardly its highest.
        if point == scale.high and not scale.labels and _NOT_SHOWN.fullmatch(words):
            return None
        has_no_opinion = _NO_OPINION.fullmatch(words)
        # A survey numbers "5 - Not applicable" like any choice. Only within the scale can it mean neutral.
        if has_no_opinion and not scale.labels and point in (scale.low, scale.high):
            return nan
        is_blank = text in _UNANSWERED or has_no_opinion
        return nan if point is None and is_blank else point

    values = translated(table, column, meaning, expected, scale.labels)
    _refuse_contrary_labels(table, column, scale, values)
    return values


def _refuse_false_labels(table: Table, column: str) -> None:
    cells = table.text(column)
    for pattern, problem in _NO_LABELS.items():
        if (row := pc.index(pc.match_substring_regex(cells, pattern), True).as_py()) >= 0:
            table.fail(row, column, f"'{cells[row]}' {problem}")


def is_half_point(text: str, scale: Scale) -> bool:
    """Return whether a number lies midway between two points of a scale that has no labels."""
    if scale.labels or not _DECIMAL.fullmatch(text := _without_top(text)):
        return False
    number = float(text.replace(",", "."))
    return number % 1 == 0.5 and scale.low < number < scale.high


def _without_top(text: str) -> str:
    """`4/5` as `4`. `_refuse_unclear_tops` checks that this is safe."""
    return parts[1] if (parts := _OUT_OF.fullmatch(text)) else text


def _refuse_unclear_tops(table: Table, column: str, scale: Scale) -> None:
    cells = table.text(column)
    typed = pc.unique(cells).drop_null().to_pylist()
    fractions = [parts for text in typed if (parts := _OUT_OF.fullmatch(text))]
    for parts in fractions:
        if int(parts[2]) != scale.high:
            problem = f"is not out of {scale.high}. Give all answers on one scale, and set it as `scale:`"
        elif len(fractions) == 1 < len(typed) and parts[0] == f"{scale.high - 1}/{scale.high}":
            # Among plain numbers, this may be a rater who wavered.
            problem = f"could be {parts[1]}, or between {parts[1]} and {parts[2]}. Write it as one number"
        else:
            continue
        table.fail(pc.index(cells, parts[0]).as_py(), column, f"'{parts[0]}' {problem}")


def _has_fractions(table: Table, column: str, scale: Scale) -> bool:
    """Whether the numbers fit the scale but fall between its points, so that no other `scale:` helps."""
    typed = pc.unique(table.text(column)).drop_null().to_pylist()
    numbers = [float(text.replace(",", ".")) for text in typed if _DECIMAL.fullmatch(text)]
    return any(one % 0.5 for one in numbers) and all(scale.low <= one <= scale.high for one in numbers)


def _refuse_second_scale(table: Table, column: str, scale: Scale) -> None:
    """Where only some systems have numbers beyond the scale, a wider `scale:` would hide the fault."""
    if "system" not in table or not table.is_numeric(column):
        return
    typed, systems = table.text(column), table.text("system")
    numbers = (text for text in pc.unique(typed).drop_null().to_pylist() if text.isdecimal())
    beyond = pa.array([text for text in numbers if level(text, scale) is None], typed.type)
    theirs = pc.unique(systems.filter(pc.is_in(typed, beyond)))
    if 0 < len(theirs) < len(pc.unique(systems.filter(typed.is_valid()))):
        row = pc.index(pc.is_in(typed, beyond), True).as_py()
        table.fail(
            row,
            column,
            f"'{typed[row]}' is not a whole number from {scale.low} to {scale.high}, and only some systems "
            f"have such answers, as {systems[row]} does. Check that all were rated and coded on one scale "
            "before you set `scale:`, and leave a code for no answer blank",
        )


def _refuse_contrary_labels(table: Table, column: str, scale: Scale, values: Floats) -> None:
    """A survey tool numbers the choices as they were listed, so its 1 may be "Strongly agree"."""
    name = table.roles.get(column, column)
    for other in table.others:
        own = rf"({re.escape(fold(name))})?(answer|response|choice)?(label|text|choice|answer)s?"
        if other == name or not re.fullmatch(own, fold(other)):
            continue
        worded = [level(text, scale) if text else None for text in table.text(other).to_pylist()]
        sums = np.array(worded, float) + values
        known = ~np.isnan(sums)
        if len(np.unique(values[known])) > 1 and (sums[known] == scale.low + scale.high).all():
            raise UserError(
                f"{table.label}: the numbers in '{name}' run against the words in '{other}'. "
                f"To go by the words, set `questions: [{other}]`. To go by the numbers, remove '{other}'."
            )


def _refuse_reversed(table: Table, column: str, scale: Scale) -> None:
    """In `1 - Strongly agree`, the number and the words point opposite ways."""
    typed = pc.unique(table.text(column)).drop_null().to_pylist()
    typed = typed if scale.labels else [_number_first(text, scale) for text in typed]
    worded = {point: text for text in typed if _NUMBER.fullmatch(text) and (point := level(text, scale))}
    is_sided = {point: text for point, text in worded.items() if "neither" not in text.casefold()}
    # Whatever a question asks about, its negation is the low end, as "distrust" is of `trust`.
    asked = "|".join(re.findall(r"[^\W\d_]{4,}", table.roles.get(column, column))) or "(?!)"
    negated = re.compile(rf"\b{_NEGATION}(?:{asked})", re.IGNORECASE)
    low = [point for point, text in is_sided.items() if _LOW_WORDS.search(text) or negated.search(text)]
    high = [point for point, text in is_sided.items() if _HIGH_WORDS.search(text) and point not in low]
    middle = (scale.low + scale.high) / 2
    if (np.mean(high) if high else middle) < (np.mean(low) if low else middle):
        example = worded[min(high) if high else max(low)][:40]
        labels = [f"{point} - {_words(worded.get(point))}" for point in range(scale.low, scale.high + 1)]
        raise UserError(
            f"{table.label}: in '{table.roles.get(column, column)}', the answer '{example}' "
            "has a number that runs against its words. List the answers from the least "
            f"to the most under `user-study`: `scale: {labels[::-1]}` goes by the words, "
            "and the opposite order by the numbers."
        )


def runs_downwards(least: str, most: str) -> bool:
    """Whether the words for a scale's lowest number say more, or better, than those for its highest."""

    def is_low(text: str, other: str) -> bool:
        opposites = "|".join(re.findall(r"[^\W\d_]{4,}", other)) or "(?!)"
        negated = rf"(?i)\b(?:(?:low(?:est)?|least)\b|{_NEGATION}(?:{opposites}))"
        return bool(_LOW_WORDS.search(text) or re.search(negated, text))

    return is_low(most, least) and not is_low(least, most)


def _words(answer: str | None) -> str:
    return re.sub(r"^[\W\d]+", "", answer or "").rstrip(")") or "between"


def _numbered_labels(scale: Scale) -> dict[int, int]:
    """The point for each number, where every label of the scale starts with one."""
    numbers = [int(number[1]) for label in scale.labels if (number := _NUMBER.fullmatch(label))]
    return {number: at for at, number in enumerate(numbers, 1)} if len(numbers) == len(scale.labels) else {}


def _refuse_seven_points(table: Table, column: str) -> None:
    """On five points "Agree" and "Somewhat agree" are one level, so a question that has both has more."""
    answers = set(map(fold, pc.unique(table.text(column)).drop_null().to_pylist()))
    if answers & {"agree", "disagree"} and answers & set(f"{_SOMEWHAT_AGREE} {_SOMEWHAT_DISAGREE}".split()):
        raise UserError(
            f"{table.label}: '{table.roles.get(column, column)}' has both plain and 'somewhat' agreement, "
            "which five points do not. Set `scale: [1, 7]`, or list the answers' labels under `scale:`."
        )


def _refuse_forced_choice(table: Table, column: str, scale: Scale) -> None:
    """Four labels with no middle are 1 to 4 as a rule, where five points would make them 1, 2, 4 and 5."""
    counts = pc.value_counts(table.text(column).drop_null()).to_pylist()
    sizes = np.zeros(scale.high + 1, int)
    for one in counts:
        if point := level(one["values"], scale):
            if fold(one["values"]) not in _AGREEMENT[1, 5]:
                return
            sizes[point] += one["counts"]
    if not sizes[3] and min(sizes[2], sizes[4]) >= _LEAST_BESIDE_MIDDLE:
        typed = {level(one["values"], scale): one["values"] for one in counts}
        labels = [typed.get(1, "Strongly disagree"), typed[2], typed[4], typed.get(5, "Strongly agree")]
        raise UserError(
            f"{table.label}: no answer in '{table.roles.get(column, column)}' is neutral. If raters had four "
            f"choices, set `scale: {labels}` under `user-study`. If they had five, set `scale: [1, 5]`."
        )


def _has_own_labels(table: Table, column: str, scale: Scale) -> bool:
    """Whether several words stand where points should, and no plain number does."""
    typed = pc.unique(table.text(column)).drop_null().to_pylist()
    unknown = [text for text in typed if text[:1].isalpha() and level(text, scale) is None]
    return len(unknown) > 2 and not any(map(_DECIMAL.fullmatch, typed))


def _number_first(text: str, scale: Scale) -> str:
    """An answer as `4` or `4 - Agree`, if it has its number in another way."""
    if scale.high == 100 and (percent := re.fullmatch(r"(\d+) ?%", text)):
        return percent[1]
    if stars := _STARS.fullmatch(text):
        return stars[1]
    if drawn := _DRAWN.fullmatch(text.replace("\ufe0f", "")):
        return str(len(drawn[1])) if not drawn[2] or len(drawn[0]) == scale.high else text
    if worded := _BRACKETED.fullmatch(text):
        return f"{worded[1]} - {worded[2]}"
    if worded := _LABEL_FIRST.fullmatch(text):
        return f"{worded[2] or worded[3]} - {worded[1].strip()}"
    return text


def level(text: str, scale: Scale) -> int | None:
    """The point of the scale that is typed as `4`, `4/5`, `4 - Agree` or `Agree`."""
    labels = {plain_answer(label): at for at, label in enumerate(scale.labels, 1)}
    if point := labels.get(plain_answer(text)):
        return point
    text = _without_top(text)
    if not scale.labels or _STARS.fullmatch(text) or _numbered_labels(scale):
        text = _number_first(text, scale)
    if not (number := _NUMBER.fullmatch(text)):
        if not labels:
            return _AGREEMENT.get((scale.low, scale.high), {}).get(fold(text))
        # Punctuation can be all that tells two answers apart, as in B and B+.
        alike = [at for label, at in labels.items() if fold(label) == fold(text) != ""]
        return alike[0] if len(alike) == 1 and not plain_answer(text).endswith(("+", "-")) else None
    if numbered := _numbered_labels(scale):
        return numbered.get(int(number[1]))
    if any(label.isdecimal() and int(label) != at for label, at in labels.items()):
        # Numbers are then labels, and not the places of labels.
        return labels.get(number[1])
    return int(number[1]) if scale.low <= int(number[1]) <= scale.high else None
