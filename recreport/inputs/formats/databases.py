"""A table or view of a SQLite or DuckDB file. The file is only ever opened for reading."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import pyarrow as pa

from recreport.errors import UserError, nearest
from recreport.inputs.asking import ask
from recreport.inputs.formats.frames import open_frame
from recreport.inputs.formats.sheet import Sheet
from recreport.inputs.roles import Schema
from recreport.study import Source


def is_database(start: bytes) -> bool:
    """Whether a file that begins with these bytes is a database."""
    return start.startswith(b"SQLite format 3\0") or start[8:12] == b"DUCK"


def open_database(path: Path, start: bytes, source: Source, schema: Schema) -> Sheet:
    """The table that `source` names, or the file's only one."""
    read = _read_sqlite if start.startswith(b"SQLite") else _read_duckdb
    return open_frame(path.name, read(path, source), schema)


def _read_sqlite(path: Path, source: Source) -> object:
    import pandas as pd

    listing = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            name = _chosen([name for (name,) in database.execute(listing)], source)
            # Nullable types keep large integer ids exact beside a blank.
            return pd.read_sql_query(
                f"SELECT * FROM {_quoted(name)}", database, dtype_backend="numpy_nullable"
            )
    except (sqlite3.Error, pd.errors.DatabaseError) as error:
        raise UserError(f"Cannot read {path.name}: {error}") from None


def _read_duckdb(path: Path, source: Source) -> pa.Table:
    try:
        import duckdb
    except ImportError:
        raise UserError(f"{path.name} is a DuckDB file. To read it, run `pip install duckdb`.") from None
    # A view could otherwise read other files or the network, which no cache key would see.
    closed = {"enable_external_access": False}
    listing = "SELECT table_schema, table_name FROM information_schema.tables"
    try:
        with duckdb.connect(path, read_only=True, config={**closed}) as database:
            tables = {
                name if schema == "main" else f"{schema}.{name}": f"{_quoted(schema)}.{_quoted(name)}"
                for schema, name in database.execute(listing).fetchall()
            }
            return pa.table(database.sql(f"SELECT * FROM {tables[_chosen(list(tables), source)]}"))
    except duckdb.Error as error:
        raise UserError(f"Cannot read {path.name}: {error}") from None


def _chosen(names: Sequence[str], source: Source) -> str:
    if not names:
        raise UserError(f"{source.label} has no table.")
    if source.table is None:
        if len(names) == 1:
            return names[0]
        readings = {f"The table '{name}'": {"table": name} for name in sorted(names)[:12]}
        raise ask(f"{source.label} has {len(names)} tables.", readings, source)
    for name in names:
        if name.casefold() == source.table.casefold():
            return name
    raise UserError(f"{source.label} has no table '{source.table}'. {nearest(source.table, names)}")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
