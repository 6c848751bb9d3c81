"""Votes and preferences as numbers."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Floats
from recreport.errors import UserError
from recreport.inputs.roles import fold
from recreport.inputs.table import Table
from recreport.inputs.words import NO, YES
from recreport.user_studies.inputs.cells import BLANKS, plain_answer, translated
from recreport.user_studies.settings import ChoiceCodes

_CHOSEN = re.compile(r'\{"choices": ?\["([^"]+)"\]\}')
"""A choice as Label Studio exports it."""
_VOTES = dict.fromkeys(
    [*YES, "+1", "+", "up", "upvote", "thumbsup", "like", "accept", "helpful", "useful", "👍"], 1.0
) | dict.fromkeys([*NO, "-1", "down", "downvote", "thumbsdown", "dislike", "reject", "👎"], 0.0)
_VOTES |= dict.fromkeys(["nothelpful", "unhelpful", "notuseful", "unchecked"], 0.0) | {"checked": 1.0}
_EMOJI_STYLE = re.compile("[\U0001f3fb-\U0001f3ff\ufe0f]|:skin-tone-[2-6]:")
_AROUND_SIDE = re.compile(r"^about the | (is )?((much|slightly|somewhat|a little) )?better$")
_SIDES = (
    dict.fromkeys(["a", "1", "first", "left"], 1.0)
    | dict.fromkeys(["b", "2", "second", "right"], 0.0)
    | {
        f"{noun} {side}": value
        for noun in ("explanation", "option")
        for side, value in {"a": 1.0, "1": 1.0, "b": 0.0, "2": 0.0}.items()
    }
    | {"model_a": 1.0, "model_b": 0.0, "tie (bothbad)": 0.5}
    | dict.fromkeys(["tie", "same", "equal", "both", "neither", "none", "no preference", "="], 0.5)
)
# No order is assumed, since 0, 1 and 2 may as well be first, tie and second.
_IF_CODED = (
    ". If the answers are codes, say what each means under `user-study`, "
    "as in `choices: {first: 1, second: 2, tie: 0}`"
)


def holds_choices(table: Table, column: str, meaning: str | ChoiceCodes | None) -> bool:
    """Whether most of a column's first answers are votes or, in a table of comparisons, preferences."""
    texts = [text.casefold().replace("−", "-") for text in table.text(column)[:1000].drop_null().to_pylist()]
    texts = [text for text in texts if text not in BLANKS]
    if "first" not in table:
        return 2 * sum(_vote(text) is not None for text in texts) > len(texts)
    known = {
        name for side in ("first", "second") for name in pc.utf8_lower(table.text(side)).unique().to_pylist()
    }
    known |= set(meaning.values) if isinstance(meaning, ChoiceCodes) else set()
    return 2 * sum(text in known or _side(text) is not None for text in texts) > len(texts)


def _bare_vote(text: str) -> str:
    """A vote without its wrapping. A number keeps its sign, as in Slack's `:-1:` or a spreadsheet's `'-1`."""
    text = _EMOJI_STYLE.sub("", plain_answer(text))
    if re.search(r"\d", text):
        return re.sub(r"""[\s:'"()\[\]]|\.0*$""", "", text)
    return text if text in _VOTES else fold(text) or text


def _vote(text: str) -> float | None:
    return _VOTES.get(_bare_vote(text))


def votes(table: Table, column: str) -> Floats:
    """1 for up and 0 for down."""
    typed = pc.replace_substring(table.text(column), "−", "-")
    used = set(pc.unique(typed).to_pylist())
    bare = {_bare_vote(text): text for text in used if text}
    if {"0", "-1"} <= bare.keys():
        row = pc.index(typed, bare["0"]).as_py()
        table.fail(row, column, "beside −1, a 0 could be a down-vote or no vote. Leave no vote blank")
    values = translated(table, column, _vote, "up or down. Write votes as yes and no, or as 1 and 0")
    # A dash is a blank, except as the opposite of a plus.
    return np.where(pc.equal(typed, "-").fill_null(False), 0.0, values) if "+" in used else values


def choices(
    table: Table, column: str, first: pa.Array, second: pa.Array, meaning: str | ChoiceCodes | None
) -> Floats:
    """1 where the first of the two was chosen, 0 for the second and a half for a tie.

    A column holds either the systems' names or sides. Since a system may itself be called A, it can take
    the study's `meaning`, "names" or "sides", to say which.
    """
    if isinstance(meaning, ChoiceCodes):
        codes = meaning.values
        return translated(
            table, column, lambda text: codes.get(text.removesuffix(".0")), "one of the codes under `choices`"
        )
    if meaning == "sides":
        return positions(table, column, _IF_CODED)
    typed = pc.utf8_lower(table.text(column))
    is_first, is_second = (
        np.asarray(pc.fill_null(pc.equal(typed, pc.utf8_lower(side)), False)) for side in (first, second)
    )
    sides = translated(table, column, lambda text: -1.0 if (side := _side(text)) is None else side, "")
    decided = ~np.isnan(sides) & (sides != 0.5)
    named = is_first | is_second
    if not (meaning or named[decided].all() or (named & (sides == -1)).any()):
        return positions(table, column, _IF_CODED)
    if (unknown := decided & ~named).any():
        row = int(unknown.argmax())
        table.fail(row, column, f"'{typed[row].as_py()[:40]}' is not '{first[row]}', '{second[row]}' or tie")
    by_name = np.select([is_first, is_second], [1.0, 0.0], sides)
    if not meaning and (sides != -1).all() and (by_name != sides)[decided].any():
        answer = table.text(column)[int((decided & (by_name != sides)).argmax())]
        raise UserError(
            f"{table.label}: the answer '{answer}' could be a system's name or the side on which it was "
            "shown. Say which with `choices: names` or `choices: sides` under `user-study`."
        )
    return by_name


def positions(table: Table, column: str, advice: str = "") -> Floats:
    """As `choices`, where the answer can only be a position."""
    return translated(table, column, _side, f"A, B or tie{advice}")


def _side(text: str) -> float | None:
    text = chosen[1] if (chosen := _CHOSEN.fullmatch(text)) else text
    return _SIDES.get(_AROUND_SIDE.sub("", text))
