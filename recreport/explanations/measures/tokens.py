"""Texts as rows of token codes."""

from dataclasses import dataclass
from itertools import chain
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from recreport.data import Codes
from recreport.support.ragged import offsets_of, row_of, spans

TOKENIZERS = {
    "unicode": "Text is normalised (NFKC) and lower-cased. A token is a run of letters and digits or one "
    "emoji; in Chinese, Japanese, Thai, Lao, Khmer and Burmese, which use no spaces, it is one character. "
    "Punctuation is dropped and nothing is stemmed.",
    "whitespace": "Text is taken as already tokenized: it is split at white space, and case and "
    "punctuation count.",
}
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_TOKEN = {
    "unicode": regex.compile(
        rf"(?V1)(?:[[{_UNSPACED}]&&[\p{{L}}\p{{N}}]]|\p{{So}})\p{{M}}*|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+"
    ),
    "whitespace": regex.compile(r"\S+"),
}


@dataclass(frozen=True)
class Rows:
    """Row `r` is `code[offsets[r]:offsets[r + 1]]`."""

    offsets: Codes
    code: Codes

    @staticmethod
    def joined(parts: list["Rows"]) -> "Rows":
        sizes, codes = zip(*((part.sizes, part.code) for part in parts), strict=True)
        return Rows(offsets_of(np.concatenate(sizes)), np.concatenate(codes))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def sizes(self) -> Codes:
        return np.diff(self.offsets)

    @property
    def row(self) -> Codes:
        return row_of(self.offsets)

    def between(self, start: int, stop: int) -> "Rows":
        offsets = self.offsets[start : stop + 1]
        return Rows(offsets - offsets[0], self.code[offsets[0] : offsets[-1]])

    def take(self, rows: Codes) -> "Rows":
        sizes = self.sizes[rows]
        return Rows(offsets_of(sizes), self.code[spans(self.offsets[rows], sizes)])

    def as_lists(self, values: pa.Array | None = None) -> pa.Array:
        """Arrow lists of the codes, or of the `values` that they index."""
        return pa.LargeListArray.from_arrays(
            self.offsets, self.code if values is None else values.take(self.code)
        )


def list_offsets(lists: pa.Array) -> Codes:
    """Where each row starts in `lists.flatten()`. A null row is empty."""
    return offsets_of(pc.fill_null(pc.list_value_length(lists), 0).to_numpy())


def tokenize(tokenizer: str, *columns: pa.Array) -> list[Rows]:
    """Each column's tokens, in one set of codes. A null text has none."""
    texts = pa.concat_arrays([column.cast(pa.large_string()) for column in columns])
    words = pc.utf8_split_whitespace(texts)
    encoded = words.flatten().dictionary_encode()
    # No token holds a space, so the slow pattern need only see each distinct word once.
    pieces = [_tokens_of(word, tokenizer) for word in encoded.dictionary.to_pylist()]
    codes = pa.array(chain.from_iterable(pieces), pa.large_string()).dictionary_encode().indices.to_numpy()
    by_word = Rows(offsets_of(np.fromiter(map(len, pieces), np.int64, len(pieces))), codes)
    tokens = by_word.take(encoded.indices.to_numpy())
    rows = Rows(tokens.offsets[list_offsets(words)], tokens.code)
    ends = np.cumsum([len(column) for column in columns])
    return [rows.between(end - len(column), end) for end, column in zip(ends, columns, strict=True)]


def _tokens_of(word: str, tokenizer: str) -> list[str]:
    return _TOKEN[tokenizer].findall(folded(word, tokenizer))


def folded(text: str, tokenizer: str) -> str:
    return normalize("NFKC", text).lower() if tokenizer == "unicode" else text


def token_spans(text: str, tokenizer: str) -> list[tuple[str, int, int]]:
    """Each token with its place in the text as written."""
    return [
        (folded(token[0], tokenizer), token.start(), token.end())
        for token in _TOKEN[tokenizer].finditer(text)
    ]


def sentence_codes(rows: Rows) -> Codes:
    """A code for each row, the same for rows with the same tokens."""
    buffers = [None, pa.py_buffer(rows.offsets * 4), pa.py_buffer(rows.code.astype(np.int32))]
    return pa.Array.from_buffers(pa.large_binary(), len(rows), buffers).dictionary_encode().indices.to_numpy()
