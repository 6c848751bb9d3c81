"""Ids as text, however they were stored, and their integer codes."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes
from recreport.inputs.columns import Column
from recreport.inputs.roles import listed
from recreport.support.threads import in_threads

UNKNOWN = -1
NO_IDS = pa.nulls(0, pa.string())
_STEP = 2**16
_INVISIBLE = "\u200b\u200e\u200f\u2060\ufeff"
"""Zero-width marks that come along when text is copied from a page or files are joined."""
_PRINTED = r"b?'([\w.:@-]+)'|(?:tensor|np\.u?int\d+)\((\d+)(?:, \w+=[^()]*)?\)|=?\"([\w.:@-]+)\""
_FORMATTED = (
    rf"^(?:{_PRINTED})$|"
    r"^(\d([.,]\d+)?[eE]\+\d\d?|[1-9]\d{0,2}([,\x{a0}\x{202f}]\d{3})+|(0|[1-9]\d*),0|'[-+=@].*|'\d+)$"
)


class LostDigits(Exception):
    """Its argument is an id that was rounded when it was saved."""


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def holds_text(kind: pa.DataType) -> bool:
    """Unlike `is_text`, true also of dictionary-encoded text, as Parquet files and categoricals give it."""
    return is_text(kind.value_type if pa.types.is_dictionary(kind) else kind)


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def natural_order(label: str) -> list[str | int]:
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", label))]


def composed(text: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """An accent may be stored with its letter or after it. Arrow 25's own NFC leaves the two apart."""
    if pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        return text
    distinct = pc.unique(text).drop_null()
    normal = pa.array([unicodedata.normalize("NFC", value) for value in distinct.to_pylist()], text.type)
    return pc.take(normal, pc.index_in(text, distinct))


def as_text(values: pa.Array) -> pa.Array:
    """Values as trimmed text, null where blank. `1196.0` is `1196`, but `007` is not `7`."""
    if pa.types.is_dictionary(values.type):
        return as_text(values.dictionary).take(values.indices)
    if pa.types.is_integer(values.type):
        return values.cast(pa.string())
    if pa.types.is_floating(values.type):
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**63))
        digits = pc.if_else(whole, values, None).cast(pa.int64()).cast(pa.string())
        return pc.if_else(pc.is_nan(values), None, pc.coalesce(digits, values.cast(pa.string())))
    if pa.types.is_decimal(values.type):
        return pc.replace_substring_regex(values.cast(pa.string()), r"\.0+$|^(0)E-\d+$", r"\1")
    text = pc.utf8_trim_whitespace(values.cast(pa.string()))
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = composed(pc.utf8_trim_whitespace(pc.utf8_trim(text, _INVISIBLE)))
    if pc.any(pc.match_substring(text, ".0")).as_py():
        # Not three zeros, since 1.000 may be a thousand.
        text = pc.replace_substring_regex(text, r"^(-?(?:0|[1-9]\d*))\.(?:00?|0{4,})$", r"\1")
    blank = pc.equal(text, "")
    return pc.if_else(blank, None, text) if pc.any(blank).as_py() else text


def as_ids(values: pa.Array) -> pa.Array:
    """Text, with ids restored that R, NumPy or a spreadsheet wrote as 1e+05, 1,196, '-x or tensor(7)."""
    text = as_text(values)
    if not holds_text(values.type) or not pc.any(found := pc.match_substring_regex(text, _FORMATTED)).as_py():
        return text
    found = pc.fill_null(found, False)
    return pc.replace_with_mask(
        text, found, pa.array(map(_restored, text.filter(found).to_pylist()), pa.string())
    )


def _restored(typed: str) -> str:
    if printed := re.fullmatch(_PRINTED, typed):
        return printed[1] or printed[2] or printed[3]
    if typed.startswith("'"):
        # The apostrophe keeps a spreadsheet from taking the id for a formula or a number.
        return typed[1:]
    if "e" not in typed.lower():
        return re.sub(r",0$|\D", "", typed)
    number = Decimal(typed.replace(",", "."))
    # From twelve digits on, a spreadsheet shows and saves only the first six.
    if number >= 10**11 and len(number.as_tuple().digits) <= number.adjusted():
        raise LostDigits(typed)
    return str(int(number)) if number == int(number) else typed


def as_integers(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The column as integers if that loses nothing, since they are much quicker to match than text."""
    if column.null_count:
        return None
    if pa.types.is_integer(column.type):
        return column
    if column.type != pa.string() or not all(text.isdecimal() for text in column[:20].to_pylist()):
        return None
    try:
        numbers = column.cast(pa.int64())
    except pa.ArrowInvalid:
        return None
    for chunk in filter(len, column.chunks):
        offsets = np.frombuffer(chunk.buffers()[1], np.int32)[chunk.offset : chunk.offset + len(chunk) + 1]
        odd = np.flatnonzero(np.frombuffer(chunk.buffers()[2], np.uint8).take(offsets[:-1]) <= ord("0"))
        # A sign or a zero in front of other digits would be lost.
        if (offsets[odd + 1] - offsets[odd] > 1).any():
            return None
    return numbers


def extent(whole: pa.ChunkedArray) -> tuple[int, int]:
    """The least and greatest of some integers."""
    chunks = [chunk.to_numpy() for chunk in whole.chunks if len(chunk)]
    return min(int(chunk.min()) for chunk in chunks), max(int(chunk.max()) for chunk in chunks)


def _rises(compare: Callable[..., pa.Array], values: pa.Array | pa.ChunkedArray) -> bool:
    return not values.null_count and pc.all(compare(values[:-1], values[1:]), min_count=0).as_py()


def _distinct(values: pa.Array) -> tuple[pa.Array, Codes]:
    """The distinct values, and each value's index among them. Sorted text needs no hashing."""
    if len(values) and is_text(values.type) and _rises(pc.less_equal, values := values.cast(pa.string())):
        first = np.r_[True, pc.not_equal(values[:-1], values[1:]).to_numpy(zero_copy_only=False)]
        return values.filter(first), np.cumsum(first, dtype=np.int32) - 1
    encoded = pc.dictionary_encode(values, "encode")
    return encoded.dictionary, encoded.indices.to_numpy()


def sorted_ids(groups: Iterable[pa.Array]) -> pa.Array:
    """The distinct ids in order: as numbers if all are digits, else as text."""
    every = pa.chunked_array(list(groups), pa.string())
    if len(every) and (whole := as_integers(every)) is not None:
        if (np.diff(numbers := np.asarray(whole)) > 0).all():
            return every.combine_chunks()
        numbers = np.sort(numbers)
        return as_text(pa.array(numbers[np.r_[True, numbers[1:] != numbers[:-1]]]))
    if len(every) and not pc.all(pc.ascii_is_decimal(every)).as_py() and _rises(pc.less, every):
        return every.combine_chunks()
    ids = pc.unique(every).drop_null()
    keys = {"length": pc.binary_length(ids)} if pc.all(pc.ascii_is_decimal(ids)).as_py() else {}
    keys["id"] = ids
    return ids.take(pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys]))


def positions(ids: pa.Array, among: pa.Array) -> Codes:
    """Where each id first stands among others, or `UNKNOWN`."""
    ours, theirs = (as_integers(pa.chunked_array([side])) for side in (ids, among))
    if ours and theirs and (np.diff(known := np.asarray(theirs)) > 0).all():
        wanted = np.asarray(ours)
        at = np.searchsorted(known, wanted).astype(np.int32)
        return np.where(known.take(at, mode="clip") == wanted, at, np.int32(UNKNOWN))
    if len(among) < 4 * len(ids) or len(pc.unique(ids)) < len(ids):
        return pc.fill_null(pc.index_in(ids, among), UNKNOWN).to_numpy()
    # Hashing the shorter side is quicker.
    found = pc.index_in(among, ids)
    where = np.full(len(ids), UNKNOWN, np.int32)
    where[found.drop_null().to_numpy()[::-1]] = np.flatnonzero(found.is_valid())[::-1]
    return where


def sample(ids: pa.Array) -> str:
    return listed(ids[:4].to_pylist(), 3)


@dataclass(frozen=True)
class Ids:
    """A column of ids. Each distinct one becomes text once, so a long column costs one look-up a row."""

    distinct: pa.Array
    """A blank id is null here."""
    chunks: Sequence[tuple[Codes, Codes]]
    """Pairs of a look-up table into `distinct` and each row's index in that table."""

    @staticmethod
    def of(column: pa.ChunkedArray) -> "Ids":
        if len(column) and (whole := as_integers(column)) is not None:
            column = whole
            least, most = extent(column)
            if least >= 0 and most < 4 * len(column) + 2**16:
                return Ids._of_small_numbers([chunk.to_numpy() for chunk in column.chunks], most)
        encoded = [encode(chunk) for chunk in column.chunks]
        if not encoded:
            return Ids(NO_IDS, [])
        stored, index = _distinct(pa.concat_arrays([chunk.dictionary for chunk in encoded]))
        if not (text := as_ids(stored)).equals(stored):
            text, cleaned = _distinct(text)
            index = cleaned[index]
        ends = np.cumsum([len(chunk.dictionary) for chunk in encoded])
        tables = np.split(index, ends[:-1])
        return Ids(text, [(t, c.indices.to_numpy()) for t, c in zip(tables, encoded, strict=True)])

    @staticmethod
    def _of_small_numbers(chunks: list[Codes], most: int) -> "Ids":
        def found(share: list[Codes]) -> np.ndarray:
            present = np.zeros(most + 1, bool)
            for chunk in share:
                for start in range(0, len(chunk), _STEP):
                    present[chunk[start : start + _STEP].astype(np.intp)] = True
            return present

        shares = [chunks[::2], chunks[1::2]] if len(chunks) > 1 else [chunks]
        present = np.logical_or.reduce(list(in_threads(found, shares)))
        table = np.cumsum(present, dtype=np.int32) - 1
        return Ids(as_text(pa.array(np.flatnonzero(present))), [(table, chunk) for chunk in chunks])

    def recoded(self, codes: Codes | None = None) -> Column:
        """Each row's code, given one for each distinct id; by default its index among them."""
        lookups = {id(table): table for table, _ in self.chunks}
        for key, table in lookups.items():
            lookups[key] = (table if codes is None else codes[table]).astype(np.int32, copy=False)
        return Column([rows for _, rows in self.chunks], [lookups[id(table)] for table, _ in self.chunks])

    def recode(self, codes: Codes | None = None) -> Codes:
        rows = self.recoded(codes)[:] if self.chunks else np.empty(0, np.int32)
        return np.require(rows, requirements="W")

    def among(self, ids: pa.Array) -> Codes:
        return self.recode(self.positions_in(ids))

    def positions_in(self, ids: pa.Array) -> Codes:
        """For each distinct id."""
        return (
            np.arange(len(ids), dtype=np.int32)
            if self.distinct.equals(ids)
            else positions(self.distinct, ids)
        )


def encode(values: pa.Array) -> pa.DictionaryArray:
    """Dictionary-encoded, with no null among the indices."""
    if pa.types.is_dictionary(values.type):
        if not values.indices.null_count and len(values.dictionary) <= len(values):
            return values
        values = values.dictionary_decode()
    return pc.dictionary_encode(
        values.cast(pa.string()) if pa.types.is_null(values.type) else values, "encode"
    )
