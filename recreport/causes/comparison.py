"""Two supplements side by side, in GitHub's Markdown."""

import math
from collections.abc import Mapping, Sequence

from recreport.causes.supplements import Key, StoredSupplement
from recreport.render.numbers import digits_for, value_of, value_with_interval
from recreport.render.text import counted, github_markdown, shorten
from recreport.results import Row

HEADING = "### What changed between two reports"
_MOST_LINES, _WIDTH = 15, 120
_ABSENT = "absent"


def compare_supplements(old: StoredSupplement, new: StoredSupplement) -> str:
    """Return the verdicts that changed, the numbers that moved most, and the inputs and settings."""
    verdicts, numbers = _changed_verdicts(old, new), _moved_numbers(old, new)
    inputs = _changed(*({name: sha256[:12] for name, sha256 in one.inputs.items()} for one in (old, new)))
    settings = _changed(*({"recreport’s version": one.version} | one.settings for one in (old, new)))
    tally = (
        f"{counted(len(verdicts), 'verdict')}, {counted(len(numbers), 'number')}, "
        f"{counted(len(inputs), 'input')} and {counted(len(settings), 'setting')} changed."
    )
    if old.rows.keys() != new.rows.keys():
        added, gone = len(new.rows.keys() - old.rows.keys()), len(old.rows.keys() - new.rows.keys())
        tally += f" Only the new report has {counted(added, 'result')}, and only the old one {gone:,}."
    caution = (
        "Means and their differences come first, then the others, by how far they moved against their "
        "intervals. That is no test: the two reports may share their users."
    )
    paragraphs = [
        HEADING,
        tally,
        *_table("Verdicts", "Claim", verdicts),
        *_table("Numbers that moved most", "Result", numbers, caution),
        *_table("Inputs", "File’s SHA-256", inputs),
        *_table("Settings", "Setting", settings),
    ]
    return "\n\n".join(paragraphs) + "\n"


def _table(title: str, subject: str, lines: Sequence[Sequence[str]], note: str = "") -> list[str]:
    if not lines:
        return []
    rows = [[github_markdown(shorten(cell, _WIDTH)) for cell in line] for line in lines[:_MOST_LINES]]
    table = "\n".join("| " + " | ".join(row) + " |" for row in [[subject, "Old", "New"], ["---"] * 3, *rows])
    more = f"{len(lines) - _MOST_LINES:,} more are not shown." if lines[_MOST_LINES:] else ""
    return [f"#### {title}", table, *filter(None, [f"{more} {note}".strip()])]


def _changed(old: Mapping[str, str], new: Mapping[str, str]) -> list[list[str]]:
    return [
        [name, old.get(name, _ABSENT), new.get(name, _ABSENT)]
        for name in {**old, **new}
        if old.get(name) != new.get(name)
    ]


def _name(row: Row) -> str:
    who = f"{row.system} − {row.versus}" if row.versus else row.system
    return ", ".join(filter(None, [who, f"{row.measure} {row.statistic}", row.group, row.scenario]))


def _is_main(row: Row) -> bool:
    return row.section in ("estimates", "online", "user-study") and row.statistic in (
        "mean",
        "mean-difference",
    )


def _changed_verdicts(old: StoredSupplement, new: StoredSupplement) -> list[list[str]]:
    """Gates come first. A claim that only one report has counts if it is clear, or a main one."""
    rows = old.rows | new.rows

    def has_changed(key: Key) -> bool:
        before, after = old.verdicts.get(key), new.verdicts.get(key)
        if before and after:
            return before != after
        # A number that only one version of recreport tests has not changed its verdict.
        is_in_both = key in old.rows and key in new.rows
        return not is_in_both and (_is_main(rows[key]) or str(before or after).startswith("clearly"))

    def place(key: Key) -> tuple[bool, bool, bool]:
        row = rows[key]
        return not _is_main(row), not (key in old.verdicts and key in new.verdicts), bool(row.group)

    def verdict(supplement: StoredSupplement, key: Key) -> str:
        if key not in supplement.verdicts:
            return _ABSENT
        return f"{supplement.verdicts[key]} ({value_of(supplement.rows[key], 'signed')})"

    keys = sorted(filter(has_changed, {**new.verdicts, **old.verdicts}), key=place)
    claims = [[_name(rows[key]), verdict(old, key), verdict(new, key)] for key in keys]
    return _changed(old.gates, new.gates) + claims


def _moved_numbers(old: StoredSupplement, new: StoredSupplement) -> list[list[str]]:
    pairs = [
        (old.rows[key], row)
        for key, row in new.rows.items()
        if key in old.rows and not row.statistic.removesuffix("-adjusted").endswith("-p")
        if _has_moved(old.rows[key].value, row.value)
    ]
    pairs.sort(key=lambda pair: (not _is_main(pair[1]), -_distance(*pair)))
    return [[_name(pair[1]), *(_shown(row, pair) for row in pair)] for pair in pairs]


def _has_moved(before: float, after: float) -> bool:
    """Another processor may round the last digits of a sum differently."""
    return not (math.isclose(before, after, abs_tol=1e-15) or (math.isnan(before) and math.isnan(after)))


def _distance(before: Row, after: Row) -> float:
    """How far a number moved, in widths of its intervals; 0 without any."""
    width = math.hypot(before.high - before.low, after.high - after.low)
    return abs(after.value - before.value) / width if 0 < width < math.inf else 0.0


def _shown(row: Row, pair: tuple[Row, Row]) -> str:
    digits = digits_for(pair)
    return value_with_interval(row, digits=digits) if row.has_interval else value_of(row, digits=digits)
