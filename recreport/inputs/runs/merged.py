"""Columns with no role that would tell apart several lists, or several truths, of one user."""

from collections.abc import Collection, Iterable, Sequence

from recreport.inputs.asking import ask
from recreport.inputs.formats.sheet import Sheet
from recreport.inputs.roles import IGNORED, TIME_WORDS, fold, named_roles
from recreport.inputs.runs.deciding import LIST_KEYS, time_column, words_of
from recreport.inputs.schemas import INTERACTIONS, RUN
from recreport.inputs.spare import holds_times, is_id, spare_head
from recreport.inputs.table import Table, open_with_roles, read_columns
from recreport.study import Source

ROLE_WORDS = {
    # Of two roles for one word, the later serves if it is free.
    "seed": ("seed", "run", "trial", "repeat", "replicate", "restart", "iteration"),
    "repetition": ("split", "fold"),
    "period": (*TIME_WORDS, "generated", "snapshot", "batch"),
    "system": ("version", "model", "variant", "experiment", "run", "alpha", "lambda", "epoch", "checkpoint"),
}
_LEAST_LIST_LENGTH = 3
_YEAR_DIGITS = 4


def refuse_merged_lists(sheet: Sheet, roles: dict[str, str], source: Source) -> None:
    """Ask if a run's items repeat only across the values of a column such as `dt` or `model_version`.

    In a run with ranks, the repeated ranks give that away as it is read.
    """
    if "rank" in roles or sheet.guessed or (head := spare_head(sheet, roles)) is None:
        return
    settled = {*roles, *named_roles(source.columns, RUN, sheet.label)}
    suspects = {
        name: role
        for role, words in ROLE_WORDS.items()
        for name in head.others
        if role not in settled and not set(words_of(name)).isdisjoint(words)
    }
    if not suspects:
        return
    keys = {role: roles[role] for role in (*LIST_KEYS, "seed", "item") if role in roles}
    data = read_columns(sheet, keys, list(suspects)).data.unify_dictionaries()

    def distinct(columns: Sequence[str]) -> int:
        return len(data.group_by(list(dict.fromkeys(columns))).aggregate([]))

    *lists, item = keys.values()
    pairs = distinct([*lists, item])
    for name, role in suspects.items() if pairs < len(data) else ():
        # A score or a time of its own for each row also tells repeats apart, but leaves no lists.
        if distinct([*lists, item, name]) > pairs and _LEAST_LIST_LENGTH * distinct([*lists, name]) <= len(
            data
        ):
            readings = {
                f"Each is a {role}": {"columns": {role: name}},
                "They are one list": {"columns": {role: IGNORED}},
            }
            cause = f"{sheet.label} seems to hold a list for each '{name}'. `where` would keep one of them."
            raise ask(cause, readings, source)


def refuse_merged_periods(truth: Source, runs: Iterable[Source], periods: Collection[str]) -> None:
    """Ask if a truth that would serve every period of the lists seems to have periods of its own."""
    sheet, roles = open_with_roles(truth, INTERACTIONS)
    if "period" in named_roles(truth.columns, INTERACTIONS, sheet.label):
        return
    pooled = {"Score every period on all rows": {"columns": {"period": IGNORED}}}
    untimed = {role: name for role, name in roles.items() if role != "timestamp"}
    twin = _like_the_lists(spare_head(sheet, untimed), runs, periods)
    if name := twin or time_column(sheet, untimed):
        readings = {"Score each period on its own rows": {"columns": {"period": name}}} | pooled
        raise ask(
            f"The lists have periods, and '{name}' could be the period in {sheet.label}.", readings, truth
        )
    head = spare_head(sheet, roles)
    times = [name for name in head.others if holds_times(head, name) and not is_id(name)] if head else []
    if name := roles.get("timestamp") or next(iter(times), ""):
        raise ask(
            f"The lists have periods, but {sheet.label} has only the times in '{name}'. "
            "To score each period on its own rows, add a 'period' column with the lists' values.",
            pooled,
            truth,
        )


def _like_the_lists(head: Table | None, runs: Iterable[Source], periods: Collection[str]) -> str:
    """Return the column that has the heading or the values of the lists' periods, or nothing."""
    if head is None:
        return ""
    headings = {
        fold(str(name)) for run in runs for role, name in run.columns.items() if fold(role) == "period"
    }
    # A count or a code may be 1, 2 or 3 by chance.
    telling = {period for period in periods if not (period.isdigit() and len(period) < _YEAR_DIGITS)}
    for name in head.others:
        if fold(name) in headings or not telling.isdisjoint(head.text(name).unique().to_pylist()):
            return name
    return ""
