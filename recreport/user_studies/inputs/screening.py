"""Columns that say which responses a survey's owner meant to throw out, or to turn round."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs import marks
from recreport.inputs.bots import refuse_bots, unstamped, with_and_without
from recreport.inputs.dropping import ask_which_rows
from recreport.inputs.filters import FILLED
from recreport.inputs.roles import fold
from recreport.inputs.sampling import refuse_uneven_sampling
from recreport.inputs.table import Table
from recreport.inputs.words import NO, YES
from recreport.study import Source

_STATUS = re.compile(r"(assignment|submission|review|approval|response)?(status|state)")
_THROWN_OUT = ("rejected", "screenedout", "disqualified", "excluded", "discarded", "withdrawn", "cancelled")
_TURNED_DOWN = re.compile("|".join([*_THROWN_OUT, marks.PREVIEW.pattern, "returned|timedout|spam|deleted"]))
# A tick, a date or a reason, which is blank or "no" on the rows that count.
_STAMP = re.compile(
    rf"(is|was)?({'|'.join(_THROWN_OUT)}|exclude|exclusion|rejection|withdrawal)(at|on|date|time|reason)?"
    r"|ispreview"
)
_STAGE = re.compile(
    r"(trial|block|task|round|item)(type|kind|name)?|(study)?(phase|stage)|part|type|wave|batch"
)
_REHEARSAL = re.compile(r"(practi[cs]e|warmup|tutorial|training|pilot)(trial|block|round|study)?s?\d*")
_MAIN_STAGE = re.compile(r"(main|real|test|experiment(al)?|trial|task|rating)(trial|block|task|study)?s?\d*")
_MOST_STAGES = 12
_RATER_KIND = re.compile(r"(rater|annotator|judge|participant|respondent)(type|kind|source)")
_ORIGIN = re.compile(r"(feedback|annotation|score|rating|label)?(source|origin)(type)?")
_PREFILLED = re.compile(r"prediction|pre(annotation|label)|suggestion")
_KNOWN_ANSWER = re.compile(r"GOLDEN:.+|.+_gold")
"""Toloka and Appen fill such a column only for the tasks that test the rater."""
PRACTICE_OR_CONSENT = r"(is)?(practi[cs]e|warmup|pilot)(trial)?|(informed)?consent(ed|given)?"
_CHECK = re.compile(
    r"(is|pass|passed|fail|failed)?((attention|attn)(check|test)?s?\d*|excluded?|rejected|approved|valid)"
    rf"(pass|passed|fail|failed|ok)?|{PRACTICE_OR_CONSENT}|(is|was)?(un)?blinded"
    r"|(pass|passed|fail|failed)?(comprehension|seriousness|instructions?|bot)check(pass|passed|fail|failed)?"
    # A closing question lets raters disown their answers.
    r"|use(my(data|answers|responses)|me)|.*(should|can|may)weuseyour(data|answers|responses).*"
    # SPSS saves the cases that it leaves out, with 0 in `filter_$`.
    r"|filter"
    # A crowd platform's test questions, and the answers of those who failed them.
    r"|isgold|(is)?(golden|honeypot|testquestion|tainted)"
)
_CHECK_ITEM = re.compile(r"(attention|attn)(check|test)\d*")
_SWAP = re.compile(r"(is|was|sides?|order)?(swap|swapped|flip|flipped|reversed)(sides?|order)?")
_SUMMARIES = {"mean", "average", "median", "stdev", "total"}
_POOL = re.compile(
    r"(recruit(ment|ed)?|rater|participant)(source|platform|pool|via|from)|recruitment|pool|panel|country"
)
_GRADES = {"pass", "passed", "fail", "failed"}
_PASS_OR_FAIL = {*_GRADES, *YES, *NO}


def is_about_recruiting(name: str) -> bool:
    """Whether a column is named as one that says where a rater came from, or whether a response counts."""
    patterns = (_POOL, _STATUS, _CHECK, _RATER_KIND)
    return any(pattern.fullmatch(fold(name)) for pattern in patterns)


def refuse_unscreened(table: Table, source: Source, questions: list[str]) -> None:
    """Ask which rows count, where some are marked as rejected, tests, a model's or failing a check."""
    settled = set(map(fold, [*source.where, *questions]))
    for name in table.others:
        is_status = any(kind.fullmatch(fold(name)) for kind in (_STATUS, _STAGE, _RATER_KIND))
        is_status = is_status or _names_stages(table, name)
        is_stamp = _STAMP.fullmatch(fold(name))
        if fold(name) not in settled and (own := _ordinary_answers(table, name)):
            raise _which_count(table, source, name, with_and_without(own))
        is_check = _CHECK.fullmatch(fold(name)) or _grades_raters(table, name)
        if fold(name) in settled or not (is_status or is_check or is_stamp):
            continue
        values = sorted(pc.unique(table.text(name)).drop_null().to_pylist())
        is_unwanted = _is_machine if _RATER_KIND.fullmatch(fold(name)) else _is_turned_down
        kept = [one for one in values if not (is_unwanted(one) or _REHEARSAL.fullmatch(fold(one)))]
        if is_status and 0 < len(kept) < len(values):
            options = {"Leave those out": kept, "Keep them all": [FILLED]}
        elif not is_status and len(values) > 1 and set(map(fold, values)) <= _PASS_OR_FAIL:
            options = {f"Only those with '{value}'": [value] for value in values}
            options["Keep them all"] = [FILLED]
        elif is_stamp and (ordinary := unstamped(table.text(name))):
            options = with_and_without(ordinary)
        else:
            continue
        raise _which_count(table, source, name, options)
    _refuse_ignored(table, source, questions)
    if "item" in table:
        items = table.text("item")
        for item in pc.unique(items).drop_null().to_pylist():
            if _CHECK_ITEM.fullmatch(fold(item)):
                problem = (
                    f"'{item}' tests the rater and not a system. Screen the raters, then remove such rows"
                )
                table.fail(pc.index(items, item).as_py(), "item", problem)
    # Staff do give real answers, so their mark only casts doubt on a verdict.
    staff = (name for name in table.others if marks.INSIDER.search(fold(name)))
    refuse_bots(table, source, [*questions, *staff])
    refuse_uneven_sampling(table, source)


def _is_machine(kind: str) -> bool:
    return bool(marks.MACHINE.fullmatch(fold(kind)) or marks.LANGUAGE_MODEL.fullmatch(kind.lower()))


def _is_turned_down(status: str) -> bool:
    return bool(_TURNED_DOWN.fullmatch(fold(status)))


def _grades_raters(table: Table, name: str) -> bool:
    """Whether a column under any heading passes or fails whole raters, and so grades no explanation."""
    if not ("rater" in table and table.has_text(name)):
        return False
    grades = pc.unique(table.text(name)).drop_null().to_pylist()
    if len(grades) != 2 or not set(map(fold, grades)) <= _GRADES:
        return False
    rows = pa.table({"rater": table.text("rater"), "grade": table.text(name)}).drop_null()
    pairs = rows.group_by(["rater", "grade"]).aggregate([])
    return len(pairs) == len(pc.unique(rows["rater"])) <= len(table) / 2


def _names_stages(table: Table, name: str) -> bool:
    """Whether a column under any heading parts a rehearsal from the real trials. A genre has no "main"."""
    if not table.has_text(name):
        return False
    values = pc.unique(table.text(name)).drop_null().to_pylist()
    return len(values) <= _MOST_STAGES and all(
        any(stage.fullmatch(fold(one)) for one in values) for stage in (_REHEARSAL, _MAIN_STAGE)
    )


def _which_count(table: Table, source: Source, name: str, options: dict[str, list[str]]) -> UserError:
    cause = f"{table.label}: '{name}' marks responses that may not count."
    return ask_which_rows(cause, table, source, name, table.text(name), options)


def _ordinary_answers(table: Table, name: str) -> list[str | None]:
    """A column's values on people's answers to real tasks, if it marks test questions or a model's scores."""
    if _KNOWN_ANSWER.fullmatch(name):
        return [None] if 0 < table.text(name).null_count < len(table) else []
    if not (_ORIGIN.fullmatch(fold(name)) and "system" in table):
        return []
    origins = table.text(name).to_pylist()
    machines = {one for one in set(origins) if one and (_is_machine(one) or _PREFILLED.fullmatch(fold(one)))}

    def has_both(role: str) -> bool:
        met = set(zip(table.text(role).to_pylist(), (one in machines for one in origins), strict=True))
        return len(met) > len({who for who, _ in met})

    # A source that goes with the system, or varies for one rater, is that of the explanation.
    if not has_both("system") or ("rater" in table and has_both("rater")):
        return []
    return sorted(set(origins) - machines, key=str)


def _refuse_ignored(table: Table, source: Source, questions: list[str]) -> None:
    """Prodigy keeps what was ticked on a task that the rater then skipped or rejected."""
    settled = set(map(fold, [*source.where, *questions]))
    for role, name in table.roles.items():
        is_spare = name == "answer" and questions and not {role, name} & settled
        if is_spare and {"accept"} < set(table.text(role).to_pylist()) <= {"accept", "reject", "ignore"}:
            raise _which_count(table, source, name, with_and_without(["accept"]))


def refuse_false_raters(table: Table, role: str) -> None:
    """Stop where a summary, a test run or a name typed a second way would count as a rater."""
    typed = table.text(role).fill_null("").to_pylist()
    people = set(typed)
    tests = {one for one in people if marks.TRIAL_RATER.fullmatch(one.lower())}
    # Where most are called so, that is how the study names its raters.
    if 0 < len(tests) < len(people) / 2:
        row = min(map(typed.index, tests))
        table.fail(
            row, role, f"'{typed[row][:40]}' looks like a test run. Remove such rows, or rename a real rater"
        )
    first: dict[str, str] = {}
    for row, one in enumerate(typed):
        if one.lower() in _SUMMARIES:
            table.fail(row, role, f"'{one}' is a summary and not a rater. Remove such rows")
        earlier = first.setdefault(one.lower(), one)
        # Generated ids can differ in case alone, but then both mix the cases.
        is_typed = role == "rater" and len(one) > 1 and {one.lower(), one.upper()} & {one, earlier}
        if earlier != one and ("@" in one or is_typed):
            what = "address" if "@" in one else "rater"
            table.fail(row, role, f"an earlier row has this {what} in another letter case. Spell it one way")


def refuse_model_raters(table: Table, role: str) -> None:
    """Stop where a language model's answers would be reported as a person's."""
    raters = table.text(role)
    for one in pc.unique(raters).drop_null().to_pylist():
        if marks.LANGUAGE_MODEL.fullmatch(one.lower()):
            table.fail(
                pc.index(raters, one).as_py(),
                role,
                f"'{one[:40]}' looks like a language model and not a person. Leave such rows out with "
                "`where`, or rename a real rater. "
                "If no person answered, set `simulated: true` under `user-study`",
            )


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
