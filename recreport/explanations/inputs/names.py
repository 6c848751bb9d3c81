"""Users' names, which a generator may have been given and may repeat."""

import re
from collections.abc import Iterable

import pyarrow as pa

from recreport.explanations.inputs.files import OpenedFile
from recreport.inputs.cells import id_cells
from recreport.inputs.roles import fold
from recreport.inputs.table import read_columns

_WHO = "user|customer|guest|member|reviewer|profile|account"
_PART = "first|last|given|family|full|sur|nick|display|screen|real"
_NAME = re.compile(rf"({_WHO})({_PART})?name|({_PART})name|({_WHO})?(phone(number)?|handle)")


def is_name(column: str) -> bool:
    """Whether a heading says that its cells tell who a user is. A bare `name` may be an item's."""
    return bool(_NAME.fullmatch(fold(column)))


def name_table(users: pa.Array, names: pa.Array) -> pa.Table:
    """Return each `user` with their `name`, once."""
    rows = pa.table({"user": users.cast(pa.string()), "name": names.cast(pa.string())}).drop_null()
    return rows.group_by(["user", "name"], use_threads=False).aggregate([])


def read_names(files: Iterable[OpenedFile]) -> list[pa.Table]:
    """Return the names in the files' unused columns. Without ids, the user is empty."""
    found = []
    for file in files:
        spare = [name for name in file.sheet.names if is_name(name)] if file.sheet else []
        if file.sheet and (spare := [name for name in spare if name not in file.table.roles.values()]):
            roles = {role: name for role, name in file.table.roles.items() if role == "user"}
            table = read_columns(file.sheet, roles, spare)
            users = id_cells(table, "user") if roles else pa.repeat("", len(table))
            found += [name_table(users, table.text(name)) for name in spare]
    return found
