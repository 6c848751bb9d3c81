"""Columns that say how each answer was coded: turned round, on another scale, retried or filled in."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.evidence.directions import known_direction
from recreport.inputs.asking import ask
from recreport.inputs.filters import BLANK, FILLED
from recreport.inputs.roles import fold
from recreport.inputs.spare import varies_within
from recreport.inputs.table import Table
from recreport.inputs.words import NO, YES
from recreport.study import Source
from recreport.user_studies.inputs.long import key_codes
from recreport.user_studies.settings import UserStudy

# A bare `reversed` is as likely to be about the order shown.
_REVERSED = re.compile(r"(is)?(reverse|(reversed?|negatively)(scored?|coded?|keyed|worded|item))")
_SCALE = re.compile(r"(rating|response)?(scale(max|top|points|size)?|outof)|max(rating|score)|likertpoints")
_SKIPPED = re.compile(r"(is|was)?(skip|skipped|unanswered|untouched|imputed|defaulted|timedout)")
_GIVEN = re.compile(r"(is|was)?(answered|responded|touched)|slider(touched|moved)")
_RETRY = re.compile(
    r"(is|was|n|num)?(attempts?|tr(y|ies)|retr(y|ies|ied)|re(run|do|roll|rat(ed|ing))s?|regenerat(ed|ions?))"
    r"(number|num|no|nr|index|idx|count)?"
)
_BY_CHANCE = 0.005


def is_about_coding(name: str) -> bool:
    """Whether a column is named as one of these, and so is no question."""
    return any(pattern.fullmatch(fold(name)) for pattern in (_REVERSED, _SCALE, _SKIPPED, _GIVEN, _RETRY))


def refuse_miscoded(table: Table, source: Source, settings: UserStudy, part: pa.Table) -> None:
    """Stop where a column says that answers do not mean what they seem to. `part` has the table's rows."""
    rows = np.flatnonzero(~np.isnan(part["value"].to_numpy()))
    part = part.take(rows)
    for name in filter(is_about_coding, table.others):
        if not len(rows) or fold(name) in map(fold, settings.questions):
            continue
        if problem := _problem(fold(name), table.text(name).take(rows), part, settings):
            cause, way_out = problem
            everything = [FILLED, *[BLANK] * (table.text(name).null_count > 0)]
            raise ask(f"{table.label}: '{name}' {cause}.", {way_out: {"where": {name: everything}}}, source)


def _problem(name: str, cells: pa.Array, part: pa.Table, settings: UserStudy) -> tuple[str, str] | None:
    """What the column says against the answers, and the reading on which they may stand."""
    for pattern, words in ((_SKIPPED, YES), (_GIVEN, NO)):
        if pattern.fullmatch(name) and _says(cells, words).any():
            return "marks answers that the rater may not have given. Leave those blank", "Raters gave them"
    if _RETRY.fullmatch(name) and (system := _retried_most(part, cells)):
        cause = (
            f"shows that {system} got more retries than the rest, and to retry low scores raises a mean. "
            "Give every system's first attempts"
        )
        return cause, "Retries did not depend on the answers"
    if part["kind"][0].as_py() != "rating":
        return None
    if _REVERSED.fullmatch(name) and _runs_against(part, _says(cells, YES), settings):
        return "marks reverse-keyed answers. Turn those round", "They are turned round already"
    if _SCALE.fullmatch(name) and _has_two_scales(part, cells):
        return "gives one question more than one scale. Put its answers on one", "They are on one already"
    return None


def _says(cells: pa.Array, words: set[str]) -> NDArray[np.bool_]:
    return np.asarray(pc.is_in(pc.utf8_lower(cells), pa.array(words, cells.type)))


def _retried_most(part: pa.Table, cells: pa.Array) -> str | None:
    """The system with more of the later attempts than chance would give it."""
    typed = [one for one in pc.unique(cells).drop_null().to_pylist() if re.fullmatch(r"\d+(\.0)?", one)]
    # Attempts count from 0 or 1, and a mark on the retries alone leaves the rest blank.
    first = min(map(float, typed), default=0) if len(typed) > 1 or not cells.null_count else 0
    is_retry = _says(cells, {one for one in typed if float(one) > first} if typed else YES)
    # A rater who starts again, or an explanation that is made again, is one retry in many rows.
    units = (key_codes(part, "system", *keys) for keys in (["rater"], ["user", "item"]))
    unit = min(
        (one for one in units if not varies_within(one, is_retry)), key=np.max, default=np.arange(len(part))
    )
    rows = np.unique(unit, return_index=True)[1]
    system, is_retry = key_codes(part, "system")[rows], is_retry[rows]
    if not (is_retry.any() and system.any()):
        return None
    due, share = np.bincount(system) / len(rows), np.bincount(system, is_retry) / is_retry.sum()
    most = int((share - due).argmax())
    # Chernoff's bound on the chance of so large a share.
    sides = (share[most], due[most]), (1 - share[most], 1 - due[most])
    surprise = is_retry.sum() * sum(seen * np.log(seen / fair) for seen, fair in sides if seen)
    return str(part["system"][rows[system == most][0]]) if surprise > -np.log(_BY_CHANCE) else None


def _runs_against(part: pa.Table, is_reversed: NDArray[np.bool_], settings: UserStudy) -> bool:
    """Whether reversed answers share a question with plain ones, or would take its name's direction."""
    marked, plain = (set(part["question"].filter(rows).to_pylist()) for rows in (is_reversed, ~is_reversed))
    stated = set(map(fold, [*settings.higher_is_better, *settings.lower_is_better]))
    assumed = (one for one in marked if fold(one) not in stated)
    return bool(marked & plain) or any(one == "rating" or known_direction(one) for one in assumed)


def _has_two_scales(part: pa.Table, cells: pa.Array) -> bool:
    # A `scale` of words alone names a questionnaire's part.
    is_numbered = pc.match_substring_regex(cells, r"\d")
    pairs = set(zip(*(one.filter(is_numbered).to_pylist() for one in (part["question"], cells)), strict=True))
    return len(pairs) > len({question for question, _ in pairs})
