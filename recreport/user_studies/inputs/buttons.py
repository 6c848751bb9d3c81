"""Mechanical Turk's radio buttons, which it exports as a column of true and false for each choice."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa

from recreport.inputs.table import Table

_BUTTON = re.compile(r"(Answer\..+)\.(\d+)")


def with_buttons_joined(table: Table) -> Table:
    """Return the table with one column for each group of numbered buttons, holding the number chosen."""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for name in table.others:
        if button := _BUTTON.fullmatch(name):
            groups[button[1]][name] = button[2]
    data = table.data
    for question, numbers in groups.items():
        cells = np.array([table.text(name).fill_null("false").to_pylist() for name in numbers])
        cells = np.char.lower(cells)
        is_chosen = cells == "true"
        # Several ticks in a row are check boxes, which give no rating.
        are_buttons = (is_chosen | (cells == "false")).all() and is_chosen.sum(0).max() == 1
        if are_buttons and len(numbers) > 1 and question not in data.column_names:
            chosen = np.array(list(numbers.values()))[is_chosen.argmax(0)]
            first, *rest = numbers
            # The first button's place keeps the order of the questions, of which the first is primary.
            place = data.column_names.index(first)
            data = data.set_column(place, question, pa.array(chosen, mask=~is_chosen.any(0)))
            data = data.drop_columns(rest)
    return replace(table, data=data)
