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
_BLINDED, _UNBLINDED = re.compile(r"(is|was)?blinded"), re.compile(r"(is|was)?unblinded")
_REMARK = re.compile(r".*(comment|note|remark|feedback|issue|problem)s?")
_NOT_SEEN = (
    r"(?i)\b(?:(?:did|does|would|could)(?: not|n['’]?t)|failed to|never) (?:load|render|display|appear)"
    r"(?:ed)?(?:\W*$|[.,;!]| for me| properly| at all)|\bblank (?:page|screen)\b"
)
_BY_CHANCE = 0.005


def is_about_coding(name: str) -> bool:
    """Whether a column is named as one of these, and so is no question."""
    patterns = _REVERSED, _SCALE, _SKIPPED, _GIVEN, _RETRY, _BLINDED, _UNBLINDED
    return any(pattern.fullmatch(fold(name)) for pattern in patterns)


def refuse_miscoded(table: Table, source: Source, settings: UserStudy, part: pa.Table) -> None:
    """Stop where a column says that answers do not mean what they seem to. `part` has the table's rows."""
    rows = np.flatnonzero(~np.isnan(part["value"].to_numpy()))
    part = part.take(rows)
    for name in (one for one in table.others if is_about_coding(one) or _is_remark(table, one)):
        if not len(rows) or fold(name) in map(fold, settings.questions):
            continue
        if problem := _problem(fold(name), table.text(name).take(rows), part, settings):
            cause, way_out = problem
            everything = [FILLED, *[BLANK] * (table.text(name).null_count > 0)]
            raise ask(f"{table.label}: '{name}' {cause}.", {way_out: {"where": {name: everything}}}, source)


def _is_remark(table: Table, name: str) -> bool:
    return bool(_REMARK.fullmatch(fold(name))) and table.has_text(name)


def _problem(name: str, cells: pa.Array, part: pa.Table, settings: UserStudy) -> tuple[str, str] | None:
    """What the column says against the answers, and the reading on which they may stand."""
    for pattern, words in ((_SKIPPED, YES), (_GIVEN, NO)):
        if pattern.fullmatch(name) and _says(cells, words).any():
            return "marks answers that the rater may not have given. Leave those blank", "Raters gave them"
    for pattern, words in ((_BLINDED, NO), (_UNBLINDED, YES)):
        if pattern.fullmatch(name) and _says(cells, words).all():
            cause = "says that raters knew which system they judged, so they may have rated its name. Hide it"
            return cause, "Raters did not know, or it cannot matter"
    if _REMARK.fullmatch(name) and (system := _unseen_most(part, cells)):
        cause = (
            f"says that {system}'s explanations failed to load more often than the rest, "
            "so an outage may be what was rated. Remove those recommendations from every system"
        )
        return cause, "They are the system's own failures"
    if _RETRY.fullmatch(name) and (system := _marked_most(part, _are_retries(cells))):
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


def _unseen_most(part: pa.Table, remarks: pa.Array) -> str | None:
    is_unseen = np.asarray(pc.match_substring_regex(remarks, _NOT_SEEN).fill_null(False))
    if not is_unseen.any():
        return None
    # One rater's poor connection spoils many rows, so the excess must hold among raters too.
    rater = key_codes(part, "system", "rater")
    rows = np.unique(rater, return_index=True)[1]
    return _beyond_chance(part, np.isin(rater, rater[is_unseen]), rows) and _marked_most(part, is_unseen)


def _are_retries(cells: pa.Array) -> NDArray[np.bool_]:
    typed = [one for one in pc.unique(cells).drop_null().to_pylist() if re.fullmatch(r"\d+(\.0)?", one)]
    # Attempts count from 0 or 1, and a mark on the retries alone leaves the rest blank.
    first = min(map(float, typed), default=0) if len(typed) > 1 or not cells.null_count else 0
    return _says(cells, {one for one in typed if float(one) > first} if typed else YES)


def _marked_most(part: pa.Table, is_marked: NDArray[np.bool_]) -> str | None:
    """The system with more of the marked rows than chance would give it."""
    # A rater who starts again, or an explanation that is made again, is one retry in many rows.
    units = (key_codes(part, "system", *keys) for keys in (["rater"], ["user", "item"]))
    unit = min(
        (one for one in units if not varies_within(one, is_marked)), key=np.max, default=np.arange(len(part))
    )
    return _beyond_chance(part, is_marked, np.unique(unit, return_index=True)[1])


def _beyond_chance(part: pa.Table, is_marked: NDArray[np.bool_], rows: NDArray[np.intp]) -> str | None:
    """The system with too many of the marks on `rows`, each of which stands for an independent unit."""
    system, is_marked = key_codes(part, "system")[rows], is_marked[rows]
    if not (is_marked.any() and system.any()):
        return None
    due, share = np.bincount(system) / len(rows), np.bincount(system, is_marked) / is_marked.sum()
    most = int((share - due).argmax())
    # Chernoff's bound on the chance of so large a share.
    sides = (share[most], due[most]), (1 - share[most], 1 - due[most])
    surprise = is_marked.sum() * sum(seen * np.log(seen / fair) for seen, fair in sides if seen)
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
