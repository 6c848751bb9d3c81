"""Hide the words of a quotation that few users were shown, since a name or an address has no fixed shape."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

HIDDEN = "(hidden)"
MOST_TEXTS = 20_000
"""Counting no more than these can only hide more."""
_WORD = re.compile(r"[0-9A-Za-zÀ-ÖØ-öø-ԯḀ-῿]+")
"""Only scripts with capitals. In the others, nothing marks where a name starts or ends."""
_STAND_IN = re.compile(r"(\((?:hidden|a user|a user’s detail|a link|a number|words from a user’s review)\))")
_SENTENCE_END = re.compile(r"[.!?:\n>]")
_FIRST_WORD = re.compile(rf"(?:^|{_SENTENCE_END.pattern})\W{{0,5}}({_WORD.pattern})")
_ENDING = re.compile(r"\w['’]$")
_OPENERS = re.compile(
    "an?|the|th(is|at|ese|ose|ey|ere)|i|its?|your?|we|our|if|as|for|with|in|on|at|and|but|because|since|try"
)
_SEVERAL = 3
_WIDESPREAD = 0.1
"""No name is that of this share of all users."""
_MOST_RARE = 0.1
"""Where more of all words are rare, as in a few free texts, being rare says nothing of a plain word."""
_SHORTEST_CODE = 5


class SharedWording:
    """Which words, and pairs of words, belong to many users' texts or to the items."""

    def __init__(
        self, rows: Iterable[tuple[str, object, object]], of_items: Iterable[str], least: int
    ) -> None:
        """Each row is a text with its user and its item, which may be None."""
        self._users: dict[str, set[object]] = defaultdict(set)
        self._items: dict[str, set[object]] = defaultdict(set)
        self._audience: dict[object, set[object]] = defaultdict(set)
        self._opened: dict[str, set[object]] = defaultdict(set)
        uses, everyone = Counter[str](), set()
        for text, user, item in islice(rows, MOST_TEXTS):
            uses.update(words := _WORD.findall(text))
            everyone.add(user)
            self._audience[item].add(user)
            for word in _FIRST_WORD.findall(text):
                self._opened[word].add(user)
            for phrase in _phrases(words):
                self._users[phrase].add(user)
                self._items[phrase].add(item)
        self._of_items = "\n".join(f" {' '.join(_WORD.findall(text))} " for text in of_items).lower()
        self._least = max(_SEVERAL, min(least, len(everyone) // 4))
        self._widespread = max(_SEVERAL, _WIDESPREAD * len(everyone))
        rare = sum(uses[word] for word in uses if word.islower() and len(self._users[word]) < _SEVERAL)
        self._judges_plain = len(everyone) >= least and rare < _MOST_RARE * uses.total()

    def mask(self, text: str) -> str:
        """Return the text with only its shared wording, and the stand-ins that it already has."""
        judges_plain = self._judges_plain or text.islower()
        parts = _STAND_IN.split(text)
        parts[::2] = [self._mask(part, judges_plain) for part in parts[::2]]
        return re.sub(r"\(hidden\)(?:[ '’-]\(hidden\))+", HIDDEN, "".join(parts))

    def _mask(self, text: str, judges_plain: bool) -> str:
        hidden, before, end = set[int](), None, 0
        for found in _WORD.finditer(text):
            word, gap, end = found[0], text[end : found.start()], found.end()
            starts = not text[: found.start()].strip() or _SENTENCE_END.search(gap)
            is_ending = word.islower() and _ENDING.search(text[: found.start()])
            if is_ending or word == "I" or (starts and self._opens(word, text[end : end + 2])):
                before = None
                continue
            if self._is_rare(word, judges_plain):
                hidden.add(found.start())
            # Ann, Lee, 12 and Oak may each be common, where Ann Lee and 12 Oak are not.
            if before and gap == " " and self._is_rare_pair(before[0], word, judges_plain and text.islower()):
                hidden |= {before.start(), found.start()}
            before = found
        return _WORD.sub(lambda found: HIDDEN if found.start() in hidden else found[0], text)

    def _opens(self, word: str, after: str) -> bool:
        """Whether a capital at the start of a sentence is only that, as it is not in "Mark Young"."""
        if _OPENERS.fullmatch(word.lower()) or len(self._opened.get(word, ())) >= self._widespread:
            return True
        return not after.isupper() and len(self._users.get(word.lower(), ())) >= _SEVERAL

    def _is_rare(self, word: str, judges_plain: bool) -> bool:
        if word.islower():
            return judges_plain and not (_OPENERS.fullmatch(word) or self._is_shared(word, _SEVERAL))
        if word.isdecimal() and len(word) < _SHORTEST_CODE:
            # An amount or an age may be one person's, where a lone digit is a count or a rating.
            return len(word) > 1 and not self._is_shared(word, _SEVERAL)
        return not self._is_shared(word, self._least)

    def _is_rare_pair(self, first: str, second: str, is_uncased: bool) -> bool:
        is_name = not first.islower() and (not second.islower() or (is_uncased and first.isdecimal()))
        return is_name and not self._is_shared(f"{first} {second}", self._least)

    def _is_shared(self, phrase: str, least: int) -> bool:
        users, items = len(self._users.get(phrase, ())), self._items.get(phrase, {None})
        # A title recurs among the users of its item, and a name among the items of its user.
        goes_with_item = None not in items and users >= 2 * len(items)
        goes_with_item = goes_with_item and 4 * users >= sum(len(self._audience[item]) for item in items)
        return users >= least or goes_with_item or f" {phrase.lower()} " in self._of_items


def _phrases(words: list[str]) -> Iterator[str]:
    yield from words
    yield from (f"{first} {second}" for first, second in pairwise(words) if not first.islower())
