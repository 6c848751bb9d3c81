"""Items as a reader knows them."""

import re
from collections.abc import Callable

import pyarrow as pa

from recreport.evidence.gathering import Evidence
from recreport.inputs.attributes import read_attributes
from recreport.inputs.ids import holds_text
from recreport.inputs.schemas import ITEMS


def item_wording(evidence: Evidence) -> list[str]:
    """Return every text in the items table."""
    source = evidence.prepared.items if evidence.prepared else evidence.study.items
    columns = read_attributes(source, ITEMS).columns.columns if source else []
    texts = (column for column in columns if holds_text(column.type))
    return [text for column in texts for text in column.unique().drop_null().to_pylist()]


def item_titles(evidence: Evidence) -> Callable[[str], str]:
    """Return a function that gives an item's title from the items table, or else its id."""
    source = evidence.prepared.items if evidence.prepared else evidence.study.items
    table = read_attributes(source, ITEMS) if source else None
    columns = table.columns.column_names if table else []
    column = next((name for name in columns if re.search("title|^name$", name.lower())), None)

    def title(item: str) -> str:
        known = table.of(pa.array([item]))[column][0].as_py() if table and column else None
        return known or (f"item {item}" if item.isdecimal() else item)

    return title
