"""Rows marked as deleted, or as those of bots, staff or testing, which no reader counts unasked."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs import marks
from recreport.inputs.asking import ask
from recreport.inputs.attributes import Attributes
from recreport.inputs.filters import BLANK, FILLED, is_blank
from recreport.inputs.formats.sheet import Sheet
from recreport.inputs.roles import fold, is_answered
from recreport.inputs.table import Table, read_columns
from recreport.inputs.words import NO, YES
from recreport.study import Source

_MOST_KINDS = 20
_MOST_TESTERS = 0.1


def is_flag(name: str) -> bool:
    flags = (marks.NO_CUSTOMER, marks.FORCED, marks.DEBUGGING, marks.DELETED)
    return any(flag.fullmatch(fold(name)) for flag in flags)


def marking_columns(names: Iterable[str]) -> list[str]:
    """Return the flags such as `is_bot`, and the columns such as `environment` whose values may mark rows."""
    kinds = (marks.KIND, marks.HOW_ASSIGNED, marks.GENUINE)
    return [name for name in names if is_flag(name) or any(kind.fullmatch(fold(name)) for kind in kinds)]


def refuse_bots(table: Table, source: Source, used: Iterable[str]) -> None:
    """Ask whether marked rows count, unless the study filters by the mark or has it among those `used`."""
    used = list(used)
    # Where `is_test` is a side of a split, so is the word in an id.
    if "user" in table and "is_test" not in used:
        _refuse_testers(table, source)
    for name in _unsettled(table.others, source, used):
        cells = _plain(table.text(name))
        # No arm is called `dry_run`, so a system whose every run is one has no real result.
        may_name_arms = not marks.DEBUGGING.fullmatch(fold(name))
        if (kept := _unmarked(name, cells)) and not (may_name_arms and _names_arms(table, cells)):
            readings = with_and_without(kept)
            raise ask(
                _doubt(table.label, name, cells, kept, "rows"),
                {words: {"where": {name: kinds}} for words, kinds in readings.items()},
                source,
            )


def refuse_deleted(sheet: Sheet, roles: dict[str, str], source: Source) -> None:
    """Ask about deleted rows alone. A list that was made for a bot does no harm, but a withdrawn one does."""
    spare = (name for name in sheet.names if name not in roles.values())
    if names := [name for name in _unsettled(spare, source, []) if marks.DELETED.fullmatch(fold(name))]:
        refuse_bots(read_columns(sheet, {}, names), source, [])


def _refuse_testers(table: Table, source: Source) -> None:
    """Ask about a few ids such as `qa_test_1`, among ids that are otherwise numbered."""
    name = table.roles["user"]
    if is_answered(source, name) or not table.has_text("user"):
        return
    ids = pc.unique(table.column("user")).cast(pa.string()).drop_null()
    testers = ids.filter(pc.match_substring_regex(ids, marks.TESTER_ID))
    if not 0 < len(testers) <= _MOST_TESTERS * len(ids):
        return
    # Among names that people chose, `bot99` may be anyone.
    if pc.mean(pc.match_substring_regex(ids, r"\d")).as_py() < 1 - _MOST_TESTERS:
        return
    if not _names_arms(table, pc.is_in(table.text("user"), testers)):
        raise ask(
            f"In {table.label}, '{name}' has ids such as '{testers[0]}' for {len(testers):,} of the users, "
            "who may not be customers. To leave them out, remove their rows.",
            {"They count": {"where": {name: [FILLED]}}},
            source,
        )


def refuse_marked_users(known: Attributes, ids: pa.Array, source: Source, used: Iterable[str]) -> None:
    """Ask likewise if the table of users marks some of these. Its `where` cannot drop their outcomes."""
    # Here `is_test` may assign the arms.
    for name in _unsettled(known.columns.column_names, source, [*used, "is_test"]):
        cells = _plain(known.of(ids)[name].combine_chunks())
        if kept := _unmarked(name, cells):
            raise ask(
                f"{_doubt(known.label, name, cells, kept, 'users')} To leave them out, remove their rows "
                "from the log, or join that column to it.",
                {"They count": {"where": {name: [FILLED, BLANK]}}},
                source,
            )


def with_and_without(kept: list[str | None]) -> dict[str, list[str]]:
    """Return the values for `where` that leave the marked rows out, and those that keep them."""
    return {
        "Leave them out": [kind or BLANK for kind in kept],
        "They count": [FILLED, BLANK] if None in kept else [FILLED],
    }


def unstamped(cells: pa.Array) -> list[str | None]:
    """Return the values of the ordinary rows, where a date or a reason marks some rows and not all."""
    kinds = pc.unique(_plain(cells)).sort().to_pylist()
    ordinary = [kind for kind in kinds if kind is None or kind in NO]
    return ordinary if len(ordinary) < len(kinds) else []


def _unsettled(names: Iterable[str], source: Source, used: Iterable[str]) -> Iterator[str]:
    settled = set(map(fold, [*source.where, *used]))
    return (name for name in marking_columns(names) if fold(name) not in settled)


def _plain(cells: pa.Array) -> pa.Array:
    coded = cells.dictionary_encode()
    return pc.if_else(is_blank(coded.dictionary), None, pc.utf8_lower(coded.dictionary)).take(coded.indices)


def _unmarked(name: str, cells: pa.Array) -> list[str | None]:
    """The values of the ordinary rows, if there are others. A mark is often left blank on those."""
    if (deleted := marks.DELETED.fullmatch(fold(name))) and deleted["when"]:
        return unstamped(cells)
    if len(distinct := pc.unique(cells)) > _MOST_KINDS:
        return []
    kinds = distinct.sort().to_pylist()
    if is_flag(name):
        marked = [kind for kind in kinds if kind and kind not in NO]
        if len(marked) != 1 or not (marked[0] in YES or NO.intersection(kinds)):
            return []
    elif marks.GENUINE.fullmatch(fold(name)):
        marked = [kind for kind in kinds if kind in NO]
    else:
        mark = marks.BY_HAND if marks.HOW_ASSIGNED.fullmatch(fold(name)) else marks.OTHER_KIND
        marked = [kind for kind in kinds if kind and mark.fullmatch(fold(kind))]
    return [kind for kind in kinds if kind not in marked] if marked else []


def _names_arms(table: Table, cells: pa.Array) -> bool:
    """Whether each arm has one value, as when `is_test` stands for the test arm."""
    role = next((role for role in ("arm", "system") if role in table), None)
    if role is None:
        return False
    arms = table.text(role)
    pairs = pa.table({"arm": arms, "mark": cells}).group_by(["arm", "mark"]).aggregate([])
    return len(pairs) == len(pc.unique(arms)) < len(table)


def _doubt(label: str, name: str, cells: pa.Array, kept: list[str | None], what: str) -> str:
    marked = len(cells) - pc.sum(pc.is_in(cells, pa.array(kept, cells.type))).as_py()
    customers = "not be customers'" if what == "rows" else "not be customers"
    doubt = "have been deleted" if marks.DELETED.fullmatch(fold(name)) else customers
    doubt = "come from debugging" if marks.DEBUGGING.fullmatch(fold(name)) else doubt
    is_forced = marks.HOW_ASSIGNED.fullmatch(fold(name)) or marks.FORCED.fullmatch(fold(name))
    doubt = "not have been assigned at random" if is_forced else doubt
    return f"In {label}, '{name}' marks {marked:,} of the {what}, which may {doubt}."
