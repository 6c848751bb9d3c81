"""Users' names and other details, which a generator may have been given and may repeat."""

from collections.abc import Iterable

import pyarrow as pa

from recreport.explanations.inputs.files import OpenedFile
from recreport.inputs.cells import id_cells
from recreport.inputs.personal import addressed_names, describes_users, is_name, is_title, telling, titles_in
from recreport.inputs.table import Table, read_columns


def name_table(users: pa.Array, names: pa.Array) -> pa.Table:
    """Return each `user` with their `name`, once."""
    rows = pa.table({"user": users.cast(pa.string()), "name": names.cast(pa.string())}).drop_null()
    return rows.group_by(["user", "name"], use_threads=False).aggregate([])


def detail_table(users: pa.Array, cells: pa.Array) -> pa.Table:
    """Return each `user` with their `detail`, such as a home town, once."""
    return name_table(users, telling(cells)).rename_columns(["user", "detail"])


def _addressed(table: Table) -> pa.Table | None:
    if not ("user" in table and "text" in table and table.has_text("text")):
        return None
    items = id_cells(table, "item") if "item" in table else pa.repeat("", len(table))
    rows = addressed_names(table.text("text"), id_cells(table, "user"), items)
    return name_table(rows["user"], rows["name"])


def read_names(files: Iterable[OpenedFile]) -> list[pa.Table]:
    """Return the names, details and titles in the files' unused columns. Without ids, the user is empty."""
    found = []
    for file in files:
        found += [addressed] if (addressed := _addressed(file.table)) else []
        roles = {role: name for role, name in file.table.roles.items() if role in ("user", "item")}
        names = file.sheet.names if file.sheet else []
        spare = [one for one in names if one not in file.table.roles.values()]
        if not (
            file.sheet
            and (spare := spare if "user" in roles else [n for n in spare if is_name(n) or is_title(n)])
        ):
            continue
        table = read_columns(file.sheet, roles, spare)
        users, items = (
            id_cells(table, role) if role in roles else pa.repeat("", len(table)) for role in ("user", "item")
        )
        found += [pa.table({"title": titles})] if (titles := titles_in(table)) else []
        for name in table.others:
            if is_name(name):
                found.append(name_table(users, table.text(name)))
            elif not pa.types.is_nested(table.column(name).type):
                cells = telling(table.text(name))
                found += [detail_table(users, cells)] if describes_users(name, cells, users, items) else []
    return found
