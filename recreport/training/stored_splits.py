"""A split's files in the cache, and the fingerprint by which it is known outside."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from recreport.errors import UserError
from recreport.support.cache import content_digest, digest

PARTS = ("train", "validation", "test", "candidates")
RECORD = "split.json"
"""Stands beside an exported split's files, with the size and checksum of each."""


@dataclass(frozen=True)
class StoredSplit:
    folder: Path

    @property
    def train(self) -> Path:
        return self.folder / "train.parquet"

    @property
    def test(self) -> Path:
        return self.folder / "test.parquet"

    @property
    def parts(self) -> dict[str, Path]:
        """The file of each of `PARTS` that this split has."""
        return {name: file for name in PARTS if (file := self.folder / f"{name}.parquet").exists()}

    @property
    def known(self) -> Path:
        """The training and validation rows together: what a test list should not hold."""
        return self.folder / "known.parquet" if "validation" in self.parts else self.train

    @cached_property
    def facts(self) -> dict[str, Any]:
        return json.loads((self.folder / "facts.json").read_text())

    @property
    def content(self) -> str:
        """A key for all that lists depend on: the training rows, who is tested, and their candidates."""
        return self.facts["content"]

    @property
    def checksums(self) -> dict[str, str]:
        return self.facts["checksums"]

    def users(self) -> pa.Array:
        return pq.read_table(self.test, columns=["user"])["user"].unique()

    def write(self, parts: Mapping[str, pa.Table], **facts: object) -> None:
        """Store the rows of some of `PARTS`, with further facts about how they were drawn."""
        for name, rows in parts.items():
            if not len(rows):
                raise UserError(f"The split leaves no {'training' if name == 'train' else name} rows.")
            pq.write_table(rows, self.folder / f"{name}.parquet")
            facts[f"{name}_rows"] = len(rows)
        if "validation" in parts:
            pq.write_table(pa.concat_tables([parts["train"], parts["validation"]]), self.known)
        users = self.users()
        shown = [content_digest(file) for name, file in self.parts.items() if name != "test"]
        facts |= {
            "test_users": len(users),
            "content": digest(shown, users.to_pylist()),
            "checksums": {name: _checksum(rows) for name, rows in parts.items()},
        }
        (self.folder / "facts.json").write_text(json.dumps(facts))


def fingerprint(splits: Iterable[StoredSplit]) -> str:
    """Return a short name for these splits, which changes if any pair of user and item is elsewhere."""
    listed = json.dumps([split.checksums for split in splits], sort_keys=True)
    # With the prefix, YAML cannot take it for a number.
    return f"split-{hashlib.sha256(listed.encode()).hexdigest()[:12]}"


def _checksum(rows: pa.Table) -> str:
    """The SHA-256 of the rows' user and item ids, which unlike a file's does not depend on a library."""
    user, item = (rows[name].cast(pa.large_string()).combine_chunks() for name in ("user", "item"))
    lines = pc.binary_join_element_wise(user, item, pa.scalar("\t", pa.large_string()))
    as_one_list = pa.LargeListArray.from_arrays([0, len(lines)], lines)
    text = pc.binary_join(as_one_list, pa.scalar("\n", pa.large_string()))[0]
    return hashlib.sha256(text.as_buffer()).hexdigest()
