"""Radio buttons that are exported as a column for each choice, as by Mechanical Turk or SurveyMonkey."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs.table import Table

_BUTTON = re.compile(r"(Answer\..+)\.(\d+)")
_SIDE_BUTTON = re.compile(
    r"(?i)(answer\..+?|winner|choice|preference)[._]((?:model_)?[ab]|left|right|tie|same|equal|both|neither)"
)


def with_buttons_joined(table: Table) -> Table:
    """Return the table with one column for each group of buttons, holding the number or side chosen."""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for name in table.others:
        if button := _BUTTON.fullmatch(name) or ("first" in table and _SIDE_BUTTON.fullmatch(name)):
            groups[button[1]][name] = button[2]
    data, roles = table.data, table.roles
    for question, numbers in groups.items():
        cells = np.array([table.text(name).fill_null("false").to_pylist() for name in numbers])
        cells = np.char.lower(cells)
        # Under numbered headings, ones and zeros may be votes on several items.
        has_sides = not any(map(str.isdecimal, numbers.values()))
        is_chosen = np.isin(cells, ["true", *["1"] * has_sides])
        is_unchosen = np.isin(cells, ["false", *["0"] * has_sides])
        # Several ticks in a row are check boxes, which give no rating.
        are_buttons = (is_chosen | is_unchosen).all() and is_chosen.sum(0).max() == 1
        if are_buttons and len(numbers) > 1 and question not in data.column_names:
            chosen = np.array(list(numbers.values()))[is_chosen.argmax(0)]
            first, *rest = numbers
            # The first button's place keeps the order of the questions, of which the first is primary.
            place = data.column_names.index(first)
            data = data.set_column(place, question, pa.array(chosen, mask=~is_chosen.any(0)))
            data = data.drop_columns(rest)
            if has_sides and question.lower() == "winner":
                roles = {"preference": question} | roles
    return _with_options_joined(replace(table, data=data, roles=roles))


def _with_options_joined(table: Table) -> Table:
    """Join columns such as `Trust: Agree`, each of which is blank but for its own answer."""
    groups: dict[str, list[str]] = defaultdict(list)
    for name in table.others:
        if not pa.types.is_nested(table.column(name).type):
            groups[name.rpartition(": ")[0]].append(name)
    data = table.data
    for question, names in groups.items():
        if not question or question in data.column_names or len(names) < 2:
            continue
        columns = [table.text(name) for name in names]
        answers = [pc.unique(cells).drop_null().to_pylist() for cells in columns]
        given = [answer for own in answers for answer in own]
        are_options = max(map(len, answers)) == 1 and 1 < len(given) == len(set(given))
        if are_options and np.sum([np.asarray(cells.is_valid()) for cells in columns], 0).max() == 1:
            data = data.set_column(data.column_names.index(names[0]), question, pc.coalesce(*columns))
            data = data.drop_columns(names[1:])
    return replace(table, data=data)
