"""A survey's headings that name more than a question, such as `Ours_h3` for a system and an item."""

import re
from collections import Counter
from itertools import product

from recreport.errors import UserError
from recreport.evidence.directions import known_direction
from recreport.inputs.roles import fold

ANSWER_PREFIX = re.compile(r"^(Answer\.|OUTPUT:|player\.)")
"""What Mechanical Turk and Toloka put before a question."""
TASK_PREFIX = re.compile(
    r"^(Input\.|INPUT:|ASSIGNMENT:|Spreadsheet: |(\w+\.\d+\.)?player\.|(meta|data|metadata)\.)"
)
"""What they, Gorilla, oTree and flattened JSON put before other columns."""
_FIRST_AND_REST = re.compile(r"(.+?)[\s_.:\[(-]+(.+?)[\])]?")
_REST_AND_LAST = re.compile(r"(.*[^\s_.:\[(-])[\s_.:\[(-]+(.+?)[\])]?")
_QUESTION_NUMBER = re.compile(r"q?\d+", re.IGNORECASE)
_ITEM = re.compile(r"(?:(.*?)[\s_.:-]+)??((?:item[\s_.-]*|[^\W\d_]*)\d+)", re.IGNORECASE)
_LOOP = re.compile(r"(?i)(?!q\d)(.+?(?= - )|(?:item[\s_.-]*|[^\W\d_]*)\d+)[\s_.:-]+(.*[^\W\d_].*)")
_BASELINES = ("base", "baseline", "noexplanation")
"""In a grid of questions, "Control" may be a feeling of control."""
_PARTICLES = ("de", "del", "la", "da", "dos", "di", "van", "von", "der", "den", "bin", "al")
_QUALITY = re.compile(
    r"(?i).{3,}(ness|ity|tion|ency|ful|able|ative)|novelty|effort|ease|confidence|enjoyment|control"
    r"|fun|wit|humou?r|appeal|surprise|interest|detail|style|tone|length|clear|fair|overall|coherence"
)
"""Words for what is rated, whose direction need not be known."""
_NEGATED = re.compile(
    r"(?i)[^.?]*?\b(?:(?:do|does|did|can|could|would|is|was|am) ?n[o'’]t|can['’]t|[dm]istrust\w*"
    r"|(?:hard|difficult) to|confusing|misleading|useless|un(?:clear|helpful|trustworthy)|dissatisfied)\b"
)


def is_negated(wording: str) -> bool:
    """Whether a question's first sentence is put negatively, as a reverse-keyed one is."""
    return bool(_NEGATED.match(wording))


def refuse_crossed(label: str, headings: list[str]) -> None:
    """Stop at headings that pair each of some words with each of some others: either could be systems."""
    for pattern in (_FIRST_AND_REST, _REST_AND_LAST):
        split = {name: parts.groups() for name in headings if (parts := pattern.fullmatch(name))}
        endings: dict[str, list[str]] = {}
        for start, end in split.values():
            endings.setdefault(start, []).append(end)
        for ends in endings.values():
            starts = [start for start, own in endings.items() if set(own) == set(ends)]
            if min(len(starts), len(ends)) > 1 and not all(map(_QUESTION_NUMBER.fullmatch, starts + ends)):
                sides = (side for side in (starts, ends) if not all(map(_ITEM.fullmatch, side)))
                options = [f"`systems: [{', '.join(side)}]`" for side in sides] or ["`systems`"]
                raise UserError(
                    f"{label} has no system column, and headings such as '{next(iter(split))}' could name "
                    f"systems. If they do, set {' or '.join(options)} under `user-study`. "
                    "If all are about one system, name the `questions:`."
                )


def refuse_unlisted_systems(
    label: str, headings: list[str], questions: list[str], baseline: str | None
) -> None:
    """Stop at headings that share a part, where that is a named question or the rest names the baseline."""
    absent = set(map(fold, questions)) - set(map(fold, headings))
    for pattern, step in product((_FIRST_AND_REST, _REST_AND_LAST), (1, -1)):
        rests: dict[str, dict[str, str]] = {}
        for parts in filter(None, map(pattern.fullmatch, headings)):
            shared, rest = parts.groups()[::step]
            rests.setdefault(fold(shared), {})[rest] = parts[0]
        for shared, own in rests.items():
            is_asked = shared in absent and not all(map(_ITEM.fullmatch, own))
            first = baseline or next((name for name in own if fold(name) in _BASELINES), None)
            has_baseline = first in own and not set(map(fold, own.values())) & set(map(fold, questions))
            if len(own) > 1 and (is_asked or has_baseline):
                systems = ", ".join(sorted(own, key=lambda name: name != first))
                raise UserError(
                    f"{label} has no system column, and headings such as '{next(iter(own.values()))}' could "
                    f"name systems. If they do, set `systems: [{systems}]` under `user-study`. "
                    "If all are about one system, name the `questions:` by their whole headings."
                )


def loops(headings: list[str]) -> dict[str, tuple[str, str]]:
    """The question and item of each heading that repeats a question after another number or title.

    A survey that loops over items writes `1_trust` and `2_trust`, or `Alien - trust` and `Heat - trust`.
    """
    split = {name: (parts[2], parts[1]) for name in headings if (parts := _LOOP.fullmatch(name))}
    times = Counter(question for question, _ in split.values())
    return {name: parts for name, parts in split.items() if times[parts[0]] > 1}


def refuse_loops(label: str, questions: list[str]) -> None:
    """Stop where one question seems to be asked of several items, and only the first would be primary."""
    if looped := loops(questions):
        first = next(iter(looped.values()))[0]
        raise _items_or_questions(label, [name for name, parts in looped.items() if parts[0] == first])


def refuse_numbered(label: str, questions: list[str]) -> None:
    """Stop where what is left of the headings, without their systems, could be items."""
    numbered = [one for one in dict.fromkeys(questions) if re.search(r"\d$", one)]
    if len(numbered) > 1 and not all(re.match(r"(?i)q\d", one) for one in numbered):
        raise _items_or_questions(label, numbered)


def _items_or_questions(label: str, names: list[str]) -> UserError:
    return UserError(
        f"{label}: '{names[0]}' and '{names[1]}' in its headings could be two items or two "
        "questions. Say which with `numbered-columns: items` or `numbered-columns: questions`."
    )


def is_plainly_question(name: str) -> bool:
    """Whether a heading is a sentence or the name of a quality."""
    return _is_sentence(name) or (name.isalpha() and known_direction(name) is not None)


def _is_sentence(name: str) -> bool:
    return "?" in name or len(name.split()) > 3


def could_be_raters(headings: list[str]) -> bool:
    """Whether the headings are not plainly questions. A full name can be as long as a sentence."""
    plain = [name for name in headings if is_plainly_question(name) and not _is_full_name(name)]
    if len(headings) < 2 or any(map(_is_sentence, plain)):
        return False
    # Trust and Mae are people's names too, so one such word says nothing of the other headings.
    starts = {name: re.split(r"[\W_]", name)[0] for name in headings}
    stems = {start if start in starts else name for name, start in starts.items()}
    qualities = {*plain, *filter(_QUALITY.fullmatch, stems)}
    return not plain or len(qualities) <= max(len(stems) > 1, len(stems) / 2)


def _is_full_name(name: str) -> bool:
    words = [word for word in name.split() if word not in _PARTICLES]
    return "?" not in name and 1 < len(words) < 5 and all(word[0].isupper() for word in words)


def refuse_possible_raters(label: str, headings: list[str]) -> None:
    """Stop where each column could be a rater's, whose name and means a question would publish."""
    if could_be_raters(headings):
        raise UserError(
            f"{label}: '{headings[0]}' and '{headings[1]}' could be two raters or two questions. "
            "If each column is a person's, set `numbered-columns: raters`. Otherwise set "
            "`numbered-columns: questions` or name the `questions:`, which publishes these headings."
        )


def questions_and_raters(headings: list[str]) -> list[tuple[str, str]]:
    """Split `trust_Ann` where every first word recurs. Otherwise a heading is all rater, with no question."""
    split = [parts.groups() for name in headings if (parts := _FIRST_AND_REST.fullmatch(name))]
    starts = [start for start, _ in split]
    if len(split) == len(headings) and all(len(one) > 2 and starts.count(one) > 1 for one in starts):
        return [(question, rater) for question, rater in split]
    return [("", name) for name in headings]


def question_and_item(heading: str) -> tuple[str, str]:
    """Split `trust_h3` into its question and item. A heading with no number is all item."""
    parts = _ITEM.fullmatch(heading)
    return (parts[1] or "", parts[2]) if parts else ("", heading)
