"""What is taken out of a generated text before it is quoted: users' ids, and passages of their reviews."""

import re
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from recreport.explanations.data import LEAST_COPIED_WORDS, ExplainedPairs
from recreport.explanations.measures.tokens import token_spans
from recreport.support.redacting import A_USER, hide_user, replace_names

REVIEW_WORDS = "(words from a user’s review)"
_PASSAGE = 12
"""A run of this many words is taken as copied. A shorter text or review is if the whole of it is."""
_OPENING, _REVIEWS_FOR_STOCK = 5, 20_000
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

    def redact(self, text: str, user: str = "") -> str:
        """Return the text without users' ids and, unless users may be quoted, without their words."""
        text = hide_user(text if self.quotes_users else self._without_reviews(text), user)
        # Other users' ids could be common words or numbers, so only those that mix the two are looked for.
        words = {*re.findall(r"[\w-]+", text.lower()), *re.findall(r"\w+", text.lower())}
        suspects = [word for word in words if re.search(r"\d", word) and re.search("[a-z]", word)]
        named = self.users.filter(pc.is_in(self.users, pa.array(suspects, self.users.type)))
        return replace_names(text, dict.fromkeys(named.unique().to_pylist(), f"({A_USER})"))

    @cached_property
    def _reviews(self) -> pa.Array:
        return _letters(self.pairs.reference)

    def _without_reviews(self, text: str) -> str:
        tokens = token_spans(text, "unicode")
        size = min(len(tokens), _PASSAGE)
        if self.pairs.reference is None or size < LEAST_COPIED_WORDS:
            return text
        words = _letters(pa.array([text[start:stop] for _, start, stop in tokens])).to_pylist()
        passages = ["".join(words[at : at + size]) for at in range(len(words) - size + 1)]
        # One pass over all the reviews finds the few that hold any of the passages.
        rows = pc.indices_nonzero(pc.match_substring_regex(self._reviews, "|".join(passages)))
        reviews = self._reviews.take(rows)
        authors = rows if self.pairs.user is None else self.pairs.user.take(rows)
        counts = [len(authors.filter(pc.match_substring(reviews, one)).unique()) for one in passages]
        letters = "".join(words)
        whole = [review for review in reviews.to_pylist() if review in letters]
        spans = self._short_reviews(words)
        for at, count in enumerate(counts):
            # A few words after a stock opening match some review by chance, but a whole text
            # does not, and nor does a whole review.
            if 0 < count < self.least_authors and (
                all(counts)
                or any(passages[at] in review for review in whole)
                or not self._is_stock(words[at : at + _OPENING])
            ):
                spans.append((at, at + size))
        pieces, end = [], 0
        for first, after in sorted(spans):
            start = tokens[first][1]
            pieces += [text[end:start], REVIEW_WORDS] if start >= end else []
            end = max(end, tokens[after - 1][2])
        return "".join([*pieces, text[end:]])

    def _short_reviews(self, words: list[str]) -> list[tuple[int, int]]:
        """The runs of words that are the whole of a review which is too short to hold a passage."""
        runs = [
            (at, at + size, "".join(words[at : at + size]))
            for size in range(LEAST_COPIED_WORDS, _PASSAGE)
            for at in range(len(words) - size + 1)
        ]
        is_copied = pc.is_in(self._reviews, pa.array([run for *_, run in runs], self._reviews.type))
        copied = self._reviews.filter(is_copied).unique().to_pylist()
        personal = {review for review in copied if self._count_authors(review) < self.least_authors}
        return [(first, after) for first, after, run in runs if run in personal]

    def _count_authors(self, passage: str) -> int:
        rows = pc.indices_nonzero(pc.match_substring(self._reviews, passage))
        return len(rows if self.pairs.user is None else self.pairs.user.take(rows).unique())

    def _is_stock(self, words: list[str]) -> bool:
        holders = pc.match_substring(self._reviews[:_REVIEWS_FOR_STOCK], "".join(words))
        return bool(pc.sum(holders, min_count=0).as_py() >= self.least_authors)


def _letters(texts: pa.Array) -> pa.Array:
    """The texts without case, spaces or punctuation, which a copy may change."""
    return pc.replace_substring_regex(pc.utf8_lower(texts), _NOT_WORDS, "")
