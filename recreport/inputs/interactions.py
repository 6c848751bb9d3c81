"""Interactions to split and train on: a file, or a MovieLens or RecBole folder with its users and items."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Floats
from recreport.errors import UserError
from recreport.inputs.attributes import read_attributes
from recreport.inputs.dates import AmbiguousDate, is_date, read_dates
from recreport.inputs.describing import describe
from recreport.inputs.formats.archives import unzipped
from recreport.inputs.formats.opening import reading
from recreport.inputs.ids import sorted_ids
from recreport.inputs.pairs import read_interaction_table
from recreport.inputs.schemas import USERS
from recreport.inputs.table import Table
from recreport.study import Source
from recreport.support.spelling import one_spelling

_INTERACTIONS = ("u.data", "ratings.*", "*.inter", "user_artists.dat")
_USERS = ("u.user", "users.*", "*.user")
_ITEMS = ("u.item", "movies.*", "items.*", "*.item", "artists.dat")


@dataclass(frozen=True)
class Dataset:
    table: pa.Table
    """In file order: `user` and `item` as dictionary-encoded text, whose codes follow the ids' sorted order;
    then any of `grade`, `weight` (counts, which are no gains), `timestamp` (seconds) and `repetition`."""
    reading: str
    """How the file was read, in a line."""
    users: Source | None = None
    items: Source | None = None


def read_interactions(source: Source) -> Dataset:
    users = items = None
    folder = source.path
    if folder and folder.suffix.lower() == ".zip":
        with reading(source.label):
            folder = unzipped(folder, (*_INTERACTIONS, *_USERS, *_ITEMS))
    if folder and folder.is_dir() and (found := _member(folder, _INTERACTIONS)):
        users, items = (_member(found.parent, patterns) for patterns in (_USERS, _ITEMS))
        source = source.model_copy(update={"path": found})
    table, sheet = read_interaction_table(source)
    columns = {}
    for role in ("user", "item"):
        ids = table.ids(role)
        names = sorted_ids([ids.distinct])
        columns[role] = pa.DictionaryArray.from_arrays(ids.among(names), names)
    if "grade" in table:
        columns["grade"] = table.numbers("grade")
    elif "weight" in table:
        columns["weight"] = table.numbers("weight")
    if "timestamp" in table:
        columns["timestamp"] = read_times(table, "timestamp")
    if "repetition" in table:
        columns["repetition"] = table.text("repetition")
    return Dataset(
        pa.table(columns),
        describe(source, sheet, table.roles),
        *(Source.model_validate(path) if path else None for path in (users, items)),
    )


def holds_data_set(source: Source) -> bool:
    """Whether a source is a folder or zip such as MovieLens's, and not one table."""
    path = source.path
    return bool(path and (path.suffix.lower() == ".zip" or (path.is_dir() and _member(path, _INTERACTIONS))))


def read_users(source: Source) -> pa.Table:
    """A row for each user: `user` and their attributes, all as text."""
    users = read_attributes(source, USERS)
    names = users.columns.column_names
    return pa.table({"user": users.ids} | {n: one_spelling(users.columns[n].combine_chunks()) for n in names})


def _member(folder: Path, patterns: tuple[str, ...]) -> Path | None:
    """A data set's file, in the folder or in the one folder that unpacking its zip made."""
    for pattern in (*patterns, *(f"*/{pattern}" for pattern in patterns)):
        found = sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))
        if len(found) > 1:
            raise UserError(f"{folder.name} holds both {found[0].name} and {found[1].name}. Name one file.")
        if found:
            return found[0]
    return None


def read_times(table: Table, key: str) -> Floats:
    """Seconds since 1970, from dates in any usual spelling, or from numbers in seconds or a finer unit."""
    column = table.column(key)
    if pa.types.is_timestamp(column.type) and not column.null_count:
        return np.asarray(column.to_numpy().astype("datetime64[us]").astype(np.int64) / 1e6)
    if not pa.types.is_temporal(column.type) and table.is_numeric(key):
        times = table.numbers(key)
        while np.median(times) > 1e11:
            times = times / 1000
        return times
    ids = table.ids(key)
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        try:
            return pc.cast(ids.distinct, kind).cast(pa.int64()).to_numpy()[ids.recode()] / 1e6
        except pa.ArrowInvalid:
            continue
    texts = ids.distinct.to_pylist()
    try:
        moments = read_dates(texts)
    except AmbiguousDate as date:
        row = int(np.argmax(ids.recode() == texts.index(date.text)))
        table.fail(row, key, f"in {date}. Write dates as YYYY-MM-DD")
    if moments is None:
        bad = next(at for at, text in enumerate(texts) if not is_date(text))
        table.fail(int(np.argmax(ids.recode() == bad)), key, f"'{texts[bad][:40]}' is not a date")
    return np.array(moments, "datetime64[us]").astype(np.int64)[ids.recode()] / 1e6
