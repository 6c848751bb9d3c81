"""Ask where the rated texts show that raters did not judge the systems' explanations, or not blindly."""

import re
from collections.abc import Iterator
from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs.asking import ask
from recreport.inputs.failed_texts import ERROR, SLOT
from recreport.inputs.filters import BLANK, FILLED
from recreport.inputs.roles import fold, is_answered
from recreport.inputs.table import Table
from recreport.study import Source

_LEAST_FAILED = 0.05
_MOST_TEMPLATES = 20
_LEAST_TEXTS = 20
_BLIND_LABEL = re.compile(r"(system|model|method|option|explanation|version|condition)?([a-z]|\d+)")


def refuse_spoiled_texts(table: Table, source: Source) -> None:
    """Ask about error messages, unfilled templates, texts that name their system and texts given twice."""
    if not ("text" in table and "system" in table and table.has_text("text")):
        return
    if is_answered(source, heading := table.roles["text"]):
        return
    keys = [role for role in ("system", "user", "item", "text") if role in table]
    rows = pa.table({role: table.text(role).fill_null("") for role in keys})
    systems = {
        name: rows.filter(pc.field("system") == name).drop_columns("system")
        for name in filter(None, rows["system"].unique().to_pylist())
    }
    for finding, reading in (*_failures(systems), *_labels(systems), *_twins(systems)):
        settings = {"where": {heading: [FILLED, BLANK]}}
        raise ask(f"{table.label}: in '{heading}', {finding}.", {reading: settings}, source)


def _failures(systems: dict[str, pa.Table]) -> Iterator[tuple[str, str]]:
    for name, rows in systems.items():
        texts = rows["text"].combine_chunks()
        for what, failed in (
            ("error messages or refusals", pc.match_substring_regex(texts, ERROR)),
            ("templates that were not filled in", _are_unfilled(texts)),
        ):
            if (share := pc.sum(failed).as_py() / len(texts)) >= _LEAST_FAILED:
                finding = (
                    f"{share:.0%} of {name}'s rated texts are {what}, so an outage may be what was rated. "
                    "Remove those recommendations from every system"
                )
                yield finding, "They are the system's own failures"


def _are_unfilled(texts: pa.Array) -> pa.Array:
    """A log may keep each text's template, so a template has failed only if other rows fill it in."""
    has_slot = pc.match_substring_regex(texts, SLOT)
    whole = texts.filter(pc.invert(has_slot)).unique().to_pylist()

    def is_filled_elsewhere(template: str) -> bool:
        start, *rest = re.split(SLOT, template)
        ends = (start, rest[-1] if rest else "")
        return any(ends) and any(text.startswith(ends[0]) and text.endswith(ends[1]) for text in whole)

    templates = texts.filter(has_slot).unique()[:_MOST_TEMPLATES].to_pylist()
    return pc.is_in(texts, pa.array(filter(is_filled_elsewhere, templates), texts.type))


def _labels(systems: dict[str, pa.Table]) -> Iterator[tuple[str, str]]:
    def is_labelled(name: str) -> bool:
        label = rf"^(?:\[{re.escape(name)}\]|\({re.escape(name)}\)|{re.escape(name)}:)"
        is_named = pc.all(pc.match_substring_regex(systems[name]["text"], label, ignore_case=True)).as_py()
        return is_named and not _BLIND_LABEL.fullmatch(fold(name))

    if len(systems) > 1 and all(map(is_labelled, systems)):
        finding = "every text begins with its system's name, so raters may have rated the name. Hide it"
        yield finding, "Raters did not see it, or it cannot matter"


def _twins(systems: dict[str, pa.Table]) -> Iterator[tuple[str, str]]:
    shown = {
        name: set(zip(*rows.to_pydict().values(), strict=True))
        for name, rows in systems.items()
        if "item" in rows.column_names and len(rows["text"].unique()) >= _LEAST_TEXTS
    }
    for one, other in combinations(shown, 2):
        if shown[one] == shown[other]:
            finding = (
                f"{one} and {other} have the same text for every recommendation. "
                "Check that raters saw each system's own"
            )
            yield finding, "The systems differ in something else that raters saw"
