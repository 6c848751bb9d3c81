"""Seeded input files of any size: skewed popularity, graded truth, and systems of different quality."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.speed.workspace import WORKSPACE
from recreport.support.cache import content_digest, digest, fill_once
from recreport.support.seeds import generator

_ROWS_AT_ONCE = 5_000_000
_GENRES = np.array([f"genre {number}" for number in range(18)])


@dataclass(frozen=True)
class Workload:
    users: int
    length: int = 100
    systems: int = 1
    items: int = 50_000
    history: int = 20
    """Training rows for each user."""
    text_ids: bool = False
    shuffled: bool = False
    heavy_tailed: bool = False
    """Whether a few users have thousands of test rows."""
    partitioned: bool = False

    @property
    def names(self) -> list[str]:
        return [f"S{number}" for number in range(1, self.systems + 1)]

    @property
    def folder(self) -> Path:
        """The files, written on first use."""
        key = digest(astuple(self), content_digest(Path(__file__)))[:8]
        return fill_once(WORKSPACE / "inputs" / f"{self.users}x{self.length}-{key}", self._write)

    def settings(self) -> dict[str, Any]:
        """A study of these files, with user and item groups."""
        files = {name: str(self.folder / f"{name}.parquet") for name in ("truth", "train", "users", "items")}
        systems = {name: str(self.folder / f"{name}.parquet") for name in self.names}
        return files | {"systems": systems, "user-groups": ["gender", "age"], "item-groups": ["genres"]}

    def _write(self, folder: Path) -> None:
        rng = generator(0, "workload", self.users, self.length, self.items)
        step = _ROWS_AT_ONCE // self.length
        with ExitStack() as stack:
            writers: dict[Path, pq.ParquetWriter] = {}
            for first in range(0, self.users, step):
                for name, table in self._tables(np.arange(first, min(first + step, self.users)), rng):
                    path = folder / f"{name}.parquet"
                    if self.partitioned and name in self.names:
                        path.mkdir(exist_ok=True)
                        pq.write_table(table, path / f"part-{first:09}.parquet")
                        continue
                    if path not in writers:
                        writers[path] = stack.enter_context(pq.ParquetWriter(path, table.schema))
                    writers[path].write_table(table)
        for path in (folder / f"{name}.parquet" for name in ("truth", *self.names) if self.shuffled):
            table = pq.read_table(path)
            pq.write_table(table.take(rng.permutation(len(table))), path)
        first, second = (rng.choice(_GENRES, self.items) for _ in range(2))
        genres = np.where(first < second, first + "|" + second, first)
        pq.write_table(self._table(item=np.arange(self.items), genres=genres), folder / "items.parquet")

    def _tables(self, users: np.ndarray, rng: np.random.Generator) -> Iterator[tuple[str, pa.Table]]:
        count, width = len(users), self.history + self.length * 5 // 4
        # Adding its position to each sorted draw keeps a user's items distinct.
        drawn = np.sort((rng.random((count, width), np.float32) ** 4 * (self.items - width)).astype(np.int64))
        train, candidates = np.hsplit(rng.permuted(drawn + np.arange(width), axis=1), [self.history])
        liked = rng.random(candidates.shape, np.float32) < rng.exponential(4 / width, (count, 1))
        sizes = np.minimum(rng.zipf(1.8, count), 5000) if self.heavy_tailed else 1 + rng.poisson(5, count)
        unlisted = np.repeat(users, sizes) * self.items + rng.integers(self.items, size=sizes.sum())
        start = users[:, None] * self.items
        pairs = np.setdiff1d(np.r_[(start + candidates)[liked], unlisted], (start + train).ravel())
        user, item = np.divmod(pairs, self.items)
        yield "truth", self._table(user=user, item=item, rating=rng.integers(1, 6, len(pairs)))
        yield "train", self._table(user=np.repeat(users, self.history), item=train.ravel())
        gender = rng.choice(["F", "M", "X"], count, p=[0.45, 0.53, 0.02])
        yield "users", self._table(user=users, gender=gender, age=rng.integers(18, 80, count))
        rank = np.tile(np.arange(1, self.length + 1, dtype=np.int32), count)
        for number, name in enumerate(self.names):
            merit = rng.random(candidates.shape, np.float32) + liked * np.float32(0.2 + 0.01 * number)
            item = np.take_along_axis(candidates, np.argsort(-merit)[:, : self.length], axis=1).ravel()
            score = (1 / rank).astype(np.float32)
            yield name, self._table(user=np.repeat(users, self.length), item=item, rank=rank, score=score)

    def _table(self, **columns: Any) -> pa.Table:
        for role in columns.keys() & {"user", "item"} if self.text_ids else ():
            digits = pc.utf8_lpad(pa.array(columns[role]).cast(pa.string()), 8, "0")
            columns[role] = pc.binary_join_element_wise(role, digits, "-")
        return pa.table(columns)
