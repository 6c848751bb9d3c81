"""Parquet files and partitioned folders, a few row groups at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from recreport.errors import UserError
from recreport.inputs.formats.sheet import SAMPLE_ROWS, RowPlace, Sheet
from recreport.inputs.ids import is_text

PIECE_ROWS = 250_000


@dataclass(frozen=True)
class RowGroups:
    path: Path
    groups: range
    rows: int
    place: RowPlace

    def read(self, columns: Sequence[str]) -> pa.Table:
        try:
            # Text stays dictionary-encoded, so that each id is decoded once and not once a row.
            with pq.ParquetFile(self.path) as plain:
                text = [field.name for field in plain.schema_arrow if is_text(field.type)]
                with pq.ParquetFile(self.path, metadata=plain.metadata, read_dictionary=text) as file:
                    return file.read_row_groups(self.groups, list(columns), use_threads=False)
        except (OSError, pa.ArrowException) as error:
            raise UserError(f"Cannot read {self.path.name}: {error}") from None


def open_parquet(path: Path) -> Sheet:
    metadata = pq.read_metadata(path)
    schema = metadata.schema.to_arrow_schema()

    def pieces() -> Iterator[RowGroups]:
        start = first_row = rows = values = 0
        for group in range(metadata.num_row_groups):
            stored = metadata.row_group(group)
            rows += stored.num_rows
            values += max(stored.column(at).num_values for at in range(stored.num_columns))
            if values >= PIECE_ROWS or (rows and group == metadata.num_row_groups - 1):
                yield RowGroups(path, range(start, group + 1), rows, RowPlace(path.name, first_row + 1))
                start, first_row, rows, values = group + 1, first_row + rows, 0, 0

    def head() -> pa.Table | None:
        with pq.ParquetFile(path, metadata=metadata, pre_buffer=False, buffer_size=2**16) as file:
            batch = next(file.iter_batches(SAMPLE_ROWS, use_threads=False), None)
        return batch and pa.table(batch)

    types = {field.name: field.type for field in schema}
    return Sheet(path.name, schema.names, pieces, head, types, on_disk=True)
