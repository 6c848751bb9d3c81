"""What is taken out of a generated text before it is quoted: users' ids, and passages of their reviews."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from recreport.explanations.data import LEAST_COPIED_WORDS, ExplainedPairs
from recreport.explanations.measures.tokens import token_spans
from recreport.support.redacting import A_USER, hide_users, replace_names
from recreport.support.shared_wording import SharedWording

REVIEW_WORDS = "(words from a user’s review)"
DETAIL = "(a user’s detail)"
_PASSAGE = 12
"""A run of this many words is taken as copied. A shorter text or review is if the whole of it is."""
_OPENING, _REVIEWS_FOR_STOCK = 5, 20_000
_LEAST_IN_SENTENCE = 4
"""A shorter part of a review is a phrase that anyone might write."""
_SENTENCE_END = re.compile(r'[.!?:;"“”«»\n。！？]')
_NOT_WORDS = r"[^\pL\pN]+"


@dataclass(frozen=True)
class Redactor:
    """Generators copy from their prompts, and retrieval systems explain with other people's reviews."""

    pairs: ExplainedPairs
    users: pa.Array
    """Every known user id, in lower case."""
    quotes_users: bool
    least_authors: int
    """A passage that is in the reviews of this many users is nobody's own."""
    names: Sequence[pa.Table] = ()
    """Tables of `user`, and `name` or `detail`."""
    wording: Callable[[], SharedWording] | None = None
    """Called only once a text is quoted, since it counts the words of all."""
    _verdicts: dict[str, bool] = field(default_factory=dict)
    _stock: dict[str, bool] = field(default_factory=dict)

    def redact(self, text: str, user: str = "") -> str:
        """Return the text without users' ids and, unless users may be quoted, without their words."""
        text = text if self.quotes_users else self._without_reviews(text)
        text = self._without_names(hide_users(text, user, self.users, self._is_common), user)
        return self._without_details(text, user)

    def only_shared(self, text: str) -> str:
        """Return the text without what few users were shown. This comes last, as it breaks up patterns."""
        return text if self.quotes_users or self.wording is None else self.wording().mask(text)

    def _without_details(self, text: str, user: str) -> str:
        """What a table says of this user goes, unless it says the same of many."""
        rare = {
            detail: DETAIL
            for table in self.names
            if "detail" in table.column_names
            for detail in table.filter(pc.field("user") == user)["detail"].to_pylist()
            if len(table.filter(pc.field("detail") == detail)) < self.least_authors
        }
        return replace_names(text, rare)

    def _without_names(self, text: str, user: str) -> str:
        """Anyone's whole name goes, and so does each word of the user's own, as in "Hi Ann"."""
        hidden = set()
        for table in (one for one in self.names if "name" in one.column_names):
            quoted = (name for name in table["name"].to_pylist() if name in text)
            hidden |= {name for name in quoted if " " in name or not self._is_common(name.lower())}
            for name in table.filter(pc.field("user") == user)["name"].to_pylist():
                # Without ids, any row's name may be the user's own.
                hidden |= {word for word in (name, *re.findall(r"\w+", name)) if user or word in text}
        stand_ins = {name: f"({A_USER})" for name in hidden if len(name) > 1 and name.lower() != "user"}
        return replace_names(text, stand_ins)

    def _is_common(self, word: str) -> bool:
        return self.pairs.reference is not None and self._is_stock([word])

    @cached_property
    def _reviews(self) -> pa.Array:
        return _letters(self.pairs.reference)

    def _without_reviews(self, text: str) -> str:
        tokens = token_spans(text, "unicode")
        if self.pairs.reference is None or not tokens:
            return text
        words = _letters(pa.array([text[start:stop] for _, start, stop in tokens])).to_pylist()
        gaps = [text[before[2] : after[1]] for before, after in pairwise(tokens)]
        starts = [0, *(at for at, gap in enumerate(gaps, 1) if _SENTENCE_END.search(gap)), len(words)]
        spans = [*self._passages(words), *self._short_reviews(words), *self._short_sentences(words, starts)]
        spans += self._fragments(words)
        pieces, end = [], 0
        for first, after in sorted(spans):
            start = tokens[first][1]
            pieces += [text[end:start], REVIEW_WORDS] if start >= end else []
            end = max(end, tokens[after - 1][2])
        return "".join([*pieces, text[end:]])

    def _passages(self, words: list[str]) -> list[tuple[int, int]]:
        """The long runs of words that are in a few people's reviews."""
        if (size := min(len(words), _PASSAGE)) < LEAST_COPIED_WORDS:
            return []
        passages = ["".join(words[at : at + size]) for at in range(len(words) - size + 1)]
        counts, reviews = self._count_authors_of_each(passages)
        letters = "".join(words)
        whole = [review for review in reviews.to_pylist() if review in letters]
        spans = []
        for at, count in enumerate(counts):
            # A few words after a stock opening match some review by chance, but a whole text
            # does not, and nor does a whole review.
            if 0 < count < self.least_authors and (
                all(counts)
                or any(passages[at] in review for review in whole)
                or not self._is_stock(words[at : at + _OPENING])
            ):
                spans.append((at, at + size))
        return spans

    def _short_reviews(self, words: list[str]) -> list[tuple[int, int]]:
        """The runs of words that are the whole of a review which is too short to hold a passage."""
        runs = [
            (at, at + size, "".join(words[at : at + size]))
            for size in range(1, _PASSAGE)
            for at in range(len(words) - size + 1)
        ]
        is_copied = pc.is_in(self._reviews, pa.array([run for *_, run in runs], self._reviews.type))
        copied = self._reviews.filter(is_copied).unique().to_pylist()
        personal = {review for review in copied if self._is_personal(review)}
        return [(first, after) for first, after, run in runs if run in personal]

    def _short_sentences(self, words: list[str], starts: list[int]) -> list[tuple[int, int]]:
        """The sentences, too short to hold a passage, that are in a few people's reviews."""
        return [
            (first, after)
            for first, after in pairwise(starts)
            if _LEAST_IN_SENTENCE <= after - first < _PASSAGE
            and self._is_personal("".join(words[first:after]))
        ]

    def _fragments(self, words: list[str]) -> list[tuple[int, int]]:
        """The shortest runs of words that are in a few people's reviews, wherever they stand in a sentence.

        A run that is made of stock pairs of words, but for its last word, matches some review by chance.
        """
        size, is_stock = _LEAST_IN_SENTENCE, [self._is_stock(list(pair)) for pair in pairwise(words)]
        starts = [at for at in range(len(words) - size + 1) if not all(is_stock[at : at + size - 2])]
        runs = ["".join(words[at : at + size]) for at in starts]
        counts = self._count_authors_of_each(runs)[0] if runs else []
        return [(at, at + size) for at, n in zip(starts, counts, strict=True) if 0 < n < self.least_authors]

    def _count_authors_of_each(self, passages: list[str]) -> tuple[list[int], pa.Array]:
        """How many people wrote each passage, and the reviews that hold any, from one pass over them all."""
        rows = pc.indices_nonzero(pc.match_substring_regex(self._reviews, "|".join(passages)))
        reviews = self._reviews.take(rows)
        authors = rows if self.pairs.user is None else self.pairs.user.take(rows)
        return [len(authors.filter(pc.match_substring(reviews, one)).unique()) for one in passages], reviews

    def _is_personal(self, passage: str) -> bool:
        # Each count is a pass over all the reviews, and cases repeat their phrases.
        if passage not in self._verdicts:
            self._verdicts[passage] = bool(passage) and 0 < self._count_authors(passage) < self.least_authors
        return self._verdicts[passage]

    def _count_authors(self, passage: str) -> int:
        return self._count_authors_in(pc.indices_nonzero(pc.match_substring(self._reviews, passage)))

    def _count_authors_in(self, rows: pa.Array) -> int:
        return len(rows if self.pairs.user is None else self.pairs.user.take(rows).unique())

    def _is_stock(self, words: list[str]) -> bool:
        if (phrase := "".join(words)) not in self._stock:
            rows = pc.indices_nonzero(pc.match_substring(self._reviews[:_REVIEWS_FOR_STOCK], phrase))
            self._stock[phrase] = self._count_authors_in(rows) >= self.least_authors
        return self._stock[phrase]


def _letters(texts: pa.Array) -> pa.Array:
    """The texts without case, spaces or punctuation, which a copy may change."""
    return pc.replace_substring_regex(pc.utf8_lower(texts), _NOT_WORDS, "")
