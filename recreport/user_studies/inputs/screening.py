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
_STAGE = re.compile(
    r"(trial|block|task|round|item)(type|kind|name)?|(study)?(phase|stage)|part|type|wave|batch"
)
_REHEARSAL = re.compile(r"(practi[cs]e|warmup|tutorial|training|pilot)(trial|block|round|study)?s?\d*")
_RATER_KIND = re.compile(r"(rater|annotator|judge|participant|respondent)(type|kind|source)")
_MACHINES = {"llm", "ai", "model", "bot", "synthetic", "simulated"}
PRACTICE_OR_CONSENT = r"(is)?(practi[cs]e|warmup|pilot)(trial)?|(informed)?consent(ed|given)?"
_CHECK = re.compile(
    r"(is|pass|passed|fail|failed)?((attention|attn)(check|test)?s?\d*|excluded?|rejected|approved|valid)"
    rf"(pass|passed|fail|failed|ok)?|{PRACTICE_OR_CONSENT}"
    # SPSS saves the cases that it leaves out, with 0 in `filter_$`.
    r"|filter"
)
_SWAP = re.compile(r"(is|was|sides?|order)?(swap|swapped|flip|flipped|reversed)(sides?|order)?")
_SUMMARIES = {"mean", "average", "median", "stdev", "total"}
_PASS_OR_FAIL = {"pass", "passed", "fail", "failed", *YES, *NO}


def refuse_unscreened(table: Table, source: Source, questions: list[str]) -> None:
    """Ask which rows count, where some are marked as rejected, practice, a model's or failing a check."""
    settled = set(map(fold, [*source.where, *questions]))
    for name in table.others:
        is_status = any(kind.fullmatch(fold(name)) for kind in (_STATUS, _STAGE, _RATER_KIND))
        if fold(name) in settled or not (is_status or _CHECK.fullmatch(fold(name))):
            continue
        values = sorted(pc.unique(table.text(name)).drop_null().to_pylist())
        unwanted = _MACHINES if _RATER_KIND.fullmatch(fold(name)) else _TURNED_DOWN
        kept = [one for one in values if not (fold(one) in unwanted or _REHEARSAL.fullmatch(fold(one)))]
        if is_status and 0 < len(kept) < len(values):
            options = {"Leave those out": kept}
        elif not is_status and len(values) > 1 and set(map(fold, values)) <= _PASS_OR_FAIL:
            options = {f"Only those with '{value}'": [value] for value in values}
        else:
            continue
        options["Keep them all"] = [FILLED]
        readings = {meaning: {"where": {name: chosen}} for meaning, chosen in options.items()}
        raise ask(f"{table.label}: '{name}' marks responses that may not count.", readings, source)


def refuse_false_raters(table: Table, role: str) -> None:
    """Stop where a spreadsheet's summary, or an address typed a second way, would count as a rater."""
    typed = table.text(role).fill_null("").to_pylist()
    first: dict[str, str] = {}
    for row, one in enumerate(typed):
        if one.lower() in _SUMMARIES:
            table.fail(row, role, f"'{one}' is a summary and not a rater. Remove such rows")
        if "@" in one and first.setdefault(one.lower(), one) != one:
            table.fail(row, role, "an earlier row has this address in another letter case. Spell it one way")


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
