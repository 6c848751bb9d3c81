"""The interactions that a study splits, in one form whatever file they came from."""

import json
import shutil
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import xxhash

from recreport.errors import UserError
from recreport.inputs import read_interactions
from recreport.inputs.describing import what_counts
from recreport.inputs.movielens import fetch
from recreport.study import Source
from recreport.study.protocol import Filters
from recreport.study.training import Data, Simulator
from recreport.support.cache import Cache, code_digest, content_digest, digest, versions
from recreport.training.filtering import apply_filters
from recreport.training.simulator import simulate

_ROWS = "interactions.parquet"
_READING = "reading.txt"


@dataclass(frozen=True)
class StoredData:
    folder: Path

    def attributes(self, kind: str) -> Source | None:
        """The table of "users" or "items" that came with the data."""
        return next(map(source_at, (self.folder / kind).glob("*")), None)

    @cached_property
    def rows(self) -> pa.Table:
        """Distinct pairs, sorted by user and item: user, item, and any of timestamp, grade and weight."""
        return pq.read_table(self.folder / _ROWS)

    @cached_property
    def content(self) -> str:
        return content_digest(self.folder / _ROWS)

    def readings(self, threshold: float | None) -> dict[str, str]:
        """How the file under `data` was read, in a line. Simulated data has none."""
        if not (file := self.folder / _READING).exists():
            return {}
        relevant = what_counts(pq.read_schema(self.folder / _ROWS).names, threshold)
        return {"data": f"{file.read_text('utf-8')}; once held out, {relevant}"}

    @cached_property
    def facts(self) -> dict[str, Any]:
        return json.loads((self.folder / "facts.json").read_text())


def source_at(path: Path) -> Source:
    return Source.model_validate(path)


def load_data(data: Data, seed: int, cache: Cache, filters: Filters | None = None) -> StoredData:
    """Return the data as read, or as simulated from `seed`, with only the rows that pass the filters."""
    parts = ("training/dataset.py", "training/filtering.py", "training/simulator.py", "inputs", "support")
    treatment = code_digest(*parts), versions("numpy"), filters and filters.model_dump()
    if data.simulated:
        key = digest(data.simulated.model_dump(), seed, treatment)
        return StoredData(cache.folder("data", key, partial(_store_world, data.simulated, seed, filters)))
    source = data.source or source_at(fetch(str(data.name)))
    content = content_digest(source.path) if source.path else table_digest(read_interactions(source).table)
    key = digest(content, source.model_dump(), treatment)
    return StoredData(cache.folder("data", key, partial(_store_source, source, filters)))


def table_digest(table: pa.Table) -> str:
    sink = pa.BufferOutputStream()
    pq.write_table(table.combine_chunks(), sink)
    return xxhash.xxh3_128_hexdigest(sink.getvalue())


def in_order(rows: pa.Table) -> pa.Table:
    """The same table whatever the order of the file's rows, and whether it held ids as numbers or as text."""
    columns = {name: _plain_ids(rows[name]) for name in ("user", "item")}
    order = [("user", "ascending"), ("item", "ascending")]
    for name, direction in ("timestamp", "ascending"), ("grade", "descending"), ("weight", "descending"):
        if name in rows.column_names:
            columns[name] = rows[name].cast(pa.float64())
            order.append((name, direction))
    return pa.table(columns).sort_by(order).combine_chunks()


def _plain_ids(ids: pa.ChunkedArray) -> pa.Array:
    """Integers where every id is one as written, else text."""
    encoded = ids.combine_chunks().dictionary_encode()
    names = encoded.dictionary.cast(pa.string())
    whole = pc.all(pc.match_substring_regex(names, r"^(0|[1-9][0-9]{0,17})$")).as_py()
    return (names.cast(pa.int64()) if whole else names).take(encoded.indices)


def _store_source(source: Source, filters: Filters | None, folder: Path) -> None:
    read = read_interactions(source)
    for kind, table in ("users", read.users), ("items", read.items):
        if table and table.path:
            (folder / kind).mkdir()
            shutil.copyfile(table.path, folder / kind / table.path.name)
    (folder / _READING).write_text(read.reading, "utf-8")
    _store(read.table, filters, folder)


def _store_world(settings: Simulator, seed: int, filters: Filters | None, folder: Path) -> None:
    world = simulate(settings, seed)
    for kind, table in ("users", world.users), ("items", world.items):
        (folder / kind).mkdir()
        pq.write_table(table, folder / kind / f"{kind}.parquet")
    _store(world.interactions, filters, folder)


def _store(rows: pa.Table, filters: Filters | None, folder: Path) -> None:
    rows, read = in_order(rows), len(rows)
    # An implicit-feedback model would learn from a count of 0, or from a "no", as if it were a click.
    if "weight" in rows.column_names:
        rows = rows.filter(pc.greater(rows["weight"], 0))
    if "grade" in rows.column_names and np.isin(rows["grade"].unique(), [-1, 0, 1]).all():
        rows = rows.filter(pc.equal(rows["grade"], 1))
    if not len(rows):
        raise UserError("The data holds no interactions: no rating or count is above 0.")
    positive = len(rows)
    # A pair on both sides of a split would leak, so only its first row stays.
    changes = [pc.not_equal(rows[name][1:], rows[name][:-1]).to_numpy() for name in ("user", "item")]
    rows = rows.filter(np.append(True, changes[0] | changes[1]))
    dropped = {"negative_rows_dropped": read - positive, "repeated_rows_dropped": positive - len(rows)}
    if filters:
        rows, filtered = apply_filters(rows, filters)
        dropped |= filtered
    pq.write_table(rows, folder / _ROWS)
    facts = {
        "rows": len(rows),
        "users": pc.count_distinct(rows["user"]).as_py(),
        "items": pc.count_distinct(rows["item"]).as_py(),
        **dropped,
    }
    (folder / "facts.json").write_text(json.dumps(facts))
