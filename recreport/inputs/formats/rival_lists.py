"""Columns that could each pass for a user's list, such as the held-out items that scripts save by it."""

from collections.abc import Callable, Sequence

import pyarrow as pa

from recreport.errors import UserError
from recreport.inputs.asking import MOST_CHOICES, ask
from recreport.inputs.formats.list_cells import BRACKETED, SEVERAL_IDS, compound, matching
from recreport.inputs.formats.sheet import Sheet
from recreport.inputs.ids import as_text, is_list, is_text
from recreport.inputs.roles import HELD_OUT_NAMES, ITEM, RECOMMENDED_NAMES, Schema, fold, named_roles
from recreport.study import Source


def ask_about_rival_lists(sheet: Sheet, roles: dict[str, str], source: Source, schema: Schema) -> None:
    """Ask if the item column seems to be the other side's, and a column with no role holds lists."""
    if sheet.guessed or "item" in named_roles(source.columns, schema, sheet.label):
        return
    item, spare = roles["item"], [name for name in sheet.names if name not in roles.values()]
    is_misnamed = fold(item) in (HELD_OUT_NAMES if schema.ranked else RECOMMENDED_NAMES)
    if is_misnamed and not schema.ranked:
        # `target` also names a grade, but a list of recommendations has no single grade.
        spare += [name for name in roles.values() if fold(name) in HELD_OUT_NAMES and name != item]
    if not spare or not (is_misnamed or schema.ranked) or not (head := sheet.head()):
        return
    rivals = [name for name in spare if name in head.column_names and _holds_lists(head[name])]
    if not schema.ranked:
        # Leave-one-out holds out a single item.
        rivals += [name for name in spare if fold(name) in HELD_OUT_NAMES and name not in rivals]
    if rivals and (is_misnamed or _has_one_item_each(head, roles)):
        raise ask(
            f"{sheet.label}: '{item}' or '{rivals[0]}' could hold the "
            f"{'recommended' if schema.ranked else 'held-out'} items.",
            {f"'{name}'": {"columns": {"item": name}} for name in (*rivals[:MOST_CHOICES], item)},
            source,
        )


def refuse_unnumbered_items(sheet: Sheet, are_copies: Callable[[Sequence[str]], bool]) -> None:
    """A pivot table repeats one heading for every place, and any one such column would pass for a list."""
    repeats = [name for name in sheet.names if name.endswith("*") and ITEM.has_name(name)]
    if len(repeats) > 1 and not are_copies(repeats):
        raise UserError(
            f"{sheet.label} has {len(repeats) + 1} columns headed '{repeats[0].rstrip('*')}', as in a "
            "pivot table. Head them item1, item2 and so on by their rank, or export a row for each item."
        )


def _holds_lists(column: pa.ChunkedArray) -> bool:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if not is_text(kind):
        return is_list(kind)
    # A date has digits on both sides of its space, too.
    cells = matching(compound(column), "^[^:]*$")
    return bool(len(matching(cells, f"{SEVERAL_IDS}|{BRACKETED}")))


def _has_one_item_each(head: pa.Table, roles: dict[str, str]) -> bool:
    """Whether each row is a whole list of one item, with no place or score of its own."""
    if _holds_lists(head[roles["item"]]) or len(compound(head[roles["item"]])):
        return False
    if any(not _holds_lists(head[roles[role]]) for role in ("rank", "score") if role in roles):
        return False
    keys = [name for role, name in roles.items() if role not in ("item", "rank", "score")]
    keys = [name for name in dict.fromkeys(keys) if not pa.types.is_nested(head[name].type)]
    owners = pa.table([as_text(head[key].combine_chunks()) for key in keys], keys)
    return len(head) > 1 and len(owners.group_by(keys).aggregate([])) == len(head)
