"""Columns that say which responses a survey's owner meant to throw out, or to turn round."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.filters import FILLED
from recreport.inputs.roles import fold
from recreport.inputs.table import Table
from recreport.inputs.words import NO, YES
from recreport.study import Source

_STATUS = re.compile(r"(assignment|submission|review|approval|response)?(status|state)")
_TURNED_DOWN = {"rejected", "returned", "timedout", "screenedout", "disqualified", "excluded", "spam"}
_STAGE = re.compile(r"(trial|block|task|round|item)(type|kind|name)?|phase|stage|part|type")
_REHEARSAL = re.compile(r"(practi[cs]e|warmup|tutorial|training)(trial|block|round)?s?\d*")
PRACTICE_OR_CONSENT = r"(is)?(practi[cs]e|warmup)(trial)?|(informed)?consent(ed|given)?"
_CHECK = re.compile(
    r"(is|pass|passed|fail|failed)?((attention|attn)(check|test)?s?\d*|excluded?|rejected|approved|valid)"
    rf"(pass|passed|fail|failed|ok)?|{PRACTICE_OR_CONSENT}"
)
_SWAP = re.compile(r"(is|was|sides?|order)?(swap|swapped|flip|flipped|reversed)(sides?|order)?")
_PASS_OR_FAIL = {"pass", "passed", "fail", "failed", *YES, *NO}


def refuse_unscreened(table: Table, source: Source, questions: list[str]) -> None:
    """Ask which rows count, where some are marked as rejected, as practice or as failing a check."""
    settled = set(map(fold, [*source.where, *questions]))
    for name in table.others:
        is_status = _STATUS.fullmatch(fold(name)) or _STAGE.fullmatch(fold(name))
        if fold(name) in settled or not (is_status or _CHECK.fullmatch(fold(name))):
            continue
        values = sorted(pc.unique(table.text(name)).drop_null().to_pylist())
        kept = [one for one in values if not (fold(one) in _TURNED_DOWN or _REHEARSAL.fullmatch(fold(one)))]
        if is_status and 0 < len(kept) < len(values):
            options = {"Leave those out": kept}
        elif not is_status and len(values) > 1 and set(map(fold, values)) <= _PASS_OR_FAIL:
            options = {f"Only those with '{value}'": [value] for value in values}
        else:
            continue
        options["Keep them all"] = [FILLED]
        readings = {meaning: {"where": {name: chosen}} for meaning, chosen in options.items()}
        raise ask(f"{table.label}: '{name}' marks responses that may not count.", readings, source)


def refuse_unapplied_swaps(table: Table, first: pa.Array, second: pa.Array) -> None:
    """Stop where a column says that sides were swapped, but each pair is always written in one order."""
    swaps = [name for name in table.others if _SWAP.fullmatch(fold(name))]
    if not (swaps := [name for name in swaps if len(pc.unique(table.text(name))) > 1]):
        return
    pairs = set(zip(first.to_pylist(), second.to_pylist(), strict=True))
    systems = {fold(system) for pair in pairs for system in pair}
    typed = (
        pc.unique(table.text(name)).drop_null() for name in [*table.others, *{"preference"} & {*table.roles}]
    )
    # A winner's name means the same on either side.
    names_winner = any(systems & set(map(fold, cells.to_pylist())) for cells in typed)
    if not (names_winner or any(pair[::-1] in pairs for pair in pairs)):
        raise UserError(
            f"{table.label}: '{swaps[0]}' says that sides were swapped, but '{table.roles['first']}' and "
            f"'{table.roles['second']}' never are. Write the systems in the order shown, "
            f"or remove '{swaps[0]}' if the answers already allow for it."
        )
