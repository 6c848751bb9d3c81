"""Divide a run that is too large for memory into parts, each of which holds whole lists."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from recreport.data import Codes, Corpus, Truth
from recreport.inputs.formats.parquet import open_parquet
from recreport.inputs.runs.matching import match_requests, no_common_users
from recreport.inputs.runs.parts import Part
from recreport.inputs.runs.stretches import KEYS, MATCHED, Block, Stretch, by_role, share_out
from recreport.inputs.scenarios import rows_by_code
from recreport.inputs.table import join
from recreport.support.threads import in_threads

PART_ROWS = 12_000_000


def divide(whole: Part, corpus: Corpus, truth: Truth, scratch: Callable[[], Path]) -> list[Part]:
    """`scratch` makes a folder, which is needed only if users' rows are scattered through the whole run."""
    rows = np.array([stretch.piece.rows for stretch in whole.stretches])
    if rows.sum() <= PART_ROWS:
        return [whole]
    whole, sizes, first, last = _survey(whole, corpus, truth)
    requests = np.flatnonzero(sizes)
    requests = requests[np.argsort(first[requests], kind="stable")].astype(np.int32)
    shares = _cut(requests, sizes[requests])
    spans = [slice(first[owned].min(), last[owned].max() + 1) for owned in shares]
    stretches = [whole.stretches[span] for span in spans]
    if max(rows[span].sum() for span in spans) > 3 * max(PART_ROWS, rows.max()):
        stretches = _spill(whole, shares, corpus, truth, scratch())
    return [
        replace(whole, stretches=own, owned=owned, first=at == 0, audit=Counter() if at else whole.audit)
        for at, (owned, own) in enumerate(zip(shares, stretches, strict=True))
    ]


def _cut(things: np.ndarray, sizes: Codes) -> list[np.ndarray]:
    return np.split(things, np.flatnonzero(np.diff((np.cumsum(sizes) - 1) // PART_ROWS)) + 1)


def _rounds(whole: Part, roles: Sequence[str]) -> Iterator[list[Block]]:
    """The run's keys, as many at a time as fit in memory."""
    blocks: list[Block] = []
    for block in in_threads(lambda stretch: Block.of(stretch.read(roles)), whole.stretches):
        blocks.append(block)
        if sum(len(block.keys) for block in blocks) >= PART_ROWS:
            yield blocks
            blocks = []
    if blocks:
        yield blocks


def _survey(whole: Part, corpus: Corpus, truth: Truth) -> tuple[Part, Codes, Codes, Codes]:
    """From the key columns alone: each request's number of rows, and its first and last stretch.

    The run comes back with its audit, and with its matched keys if they take little room.
    """
    roles = [role for role in ("user", "request") if role in whole.roles]
    surveyed: list[Stretch] = []
    sizes, last = np.zeros((2, len(truth) + 1), int)
    first = np.full(len(truth) + 1, len(whole.stretches))
    unmatched, at = [], 0
    for blocks in _rounds(whole, [role for role in KEYS if role in whole.roles]):
        keys = by_role(whole.label, join([block.keys for block in blocks]))
        request, _ = match_requests(keys, corpus, truth)
        ends = np.cumsum([len(block.keys) for block in blocks])
        is_brief = len(blocks) == len(whole.stretches) and ends[-1] < PART_ROWS
        for block, own in zip(blocks, np.split(request, ends[:-1]), strict=True):
            if is_brief:
                surveyed.append(replace(whole.stretches[at], surveyed=_matched(block, own)))
            np.add.at(sizes, own, block.row_counts.astype(int))
            first[own], last[own] = np.minimum(first[own], at), at
            at += 1
        if (outside := request == len(truth)).any():
            rows = by_role(whole.label, keys.data.filter(outside))
            unmatched.append(rows.attributes(roles).group_by(roles).aggregate([]))
    if not sizes[:-1].any():
        raise no_common_users(keys, corpus, truth)
    audit = (
        match_requests(by_role(whole.label, join(unmatched)), corpus, truth)[1] if unmatched else Counter()
    )
    return replace(whole, stretches=surveyed or whole.stretches, audit=audit), sizes[:-1], first, last


def _matched(block: Block, request: Codes) -> Block:
    others = {name: block.keys[name] for name in block.keys.column_names if name != "user"}
    return replace(block, keys=pa.table({MATCHED: request, **others}))


def _spill(
    whole: Part, shares: list[np.ndarray], corpus: Corpus, truth: Truth, folder: Path
) -> list[Sequence[Stretch]]:
    """Write each part's rows to files of its own, so that the run is not read once for each part."""
    part_of = np.full(len(truth) + 1, len(shares), np.min_scalar_type(len(shares)))
    for at, owned in enumerate(shares):
        part_of[owned] = at
    found: list[list[Stretch]] = [[] for _ in shares]
    sizes = np.array([stretch.piece.rows for stretch in whole.stretches])
    for turn, indices in enumerate(_cut(np.arange(len(sizes)), sizes)):
        data = join(list(in_threads(lambda at: whole.stretches[at].read(whole.roles), indices.tolist())))
        request, _ = match_requests(by_role(whole.label, data), corpus, truth)
        tables = share_out(data, rows_by_code(part_of[request], len(shares) + 1)[:-1])
        paths = [folder / f"{at}-{turn}.parquet" for at in range(len(shares))]
        for own, stretches in zip(found, in_threads(_save, zip(tables, paths, strict=True)), strict=True):
            own.extend(stretches)
    return list(found)


def _save(task: tuple[pa.Table, Path]) -> list[Stretch]:
    table, path = task
    text = [field.name for field in table.schema if pa.types.is_dictionary(field.type)]
    pq.write_table(
        table, path, len(table) or 1, compression="none", use_dictionary=text, write_statistics=False
    )
    return [
        Stretch(piece, {role: role for role in table.column_names}) for piece in open_parquet(path).pieces()
    ]
