"""Evidence as arrays: what `inputs` hands to `metrics` and the analyses.

Users, requests and items are integer codes. Codes follow the ids' sorted order, so that no number
depends on the order of a file's rows or on whether its ids were stored as integers or as text.
"""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.support.arrays import Codes, Floats

REPEAT = -1
"""In `Lists.item`: an item that stands earlier in the same list. It keeps its slot and earns nothing."""


def scenario_part(label: str, *kinds: str) -> str:
    """Of a label such as "repetition=3, seed=2", the parts of these kinds; "" if it has none."""
    return ", ".join(part for part in label.split(", ") if part.partition("=")[0] in kinds)


@dataclass(frozen=True)
class Interactions:
    """Distinct (user, item) pairs, sorted by user and then item."""

    user: Codes
    item: Codes
    grade: Floats | None = None


@dataclass(frozen=True)
class Truth:
    """The evaluated requests, in order of user: those with a relevant item, or in an experiment a list.

    Without a request column each user is one request. Request `r` has the relevant items
    `item[offsets[r]:offsets[r + 1]]`, distinct and ascending.
    """

    user: Codes
    offsets: Codes
    item: Codes
    grade: Floats
    """Each relevant item's gain, above 0; all 1 where the truth has no grades."""
    request_ids: pa.Array | None = None
    """Each request's id as text, where the truth has a request column."""
    request_attributes: pa.Table | None = None
    """Text columns, one row for each request."""
    judged: Interactions | None = None
    """Judgments that are not relevant. Here `user` holds the index of the request."""
    unevaluated_users: Codes | None = None
    """Users who are in the truth but have no relevant item."""
    audit: Counter[str] = field(default_factory=Counter)

    def __len__(self) -> int:
        return len(self.user)


@dataclass(frozen=True)
class Lists:
    """A batch of whole lists, best first. List `l` is `item[offsets[l]:offsets[l + 1]]`.

    A run is a sequence of batches, and all the lists for one request are in the same batch.
    """

    request: Codes
    """For each list, its request's index in the truth. A stochastic run has several lists for a request."""
    offsets: Codes
    item: Codes
    """Item codes or `REPEAT`. Ids that the corpus lacks get codes from `len(corpus.item_ids)` up,
    which tell items apart within one batch only."""
    score: NDArray[np.floating] | None = None
    score_sd: NDArray[np.floating] | None = None
    audit: Counter[str] = field(default_factory=Counter)

    def __len__(self) -> int:
        return len(self.request)


@dataclass(frozen=True)
class Corpus:
    """Who and what a study knows, apart from its runs. Mappings are keyed by scenario.

    A scenario is "" in a plain study, else a label such as "repetition=3" or "period=2026-05".
    """

    user_ids: pa.Array
    item_ids: pa.Array
    """The catalogue's ids, then those of train and truth items outside it."""
    catalogue_size: int
    catalogue_is_partial: bool
    """True without an item table: the catalogue is then every item in train and truth."""
    truths: dict[str, Truth]
    trains: dict[str, Interactions] = field(default_factory=dict)
    user_attributes: pa.Table | None = None
    """Text columns, one row for each user code; null where a value is missing."""
    item_attributes: pa.Table | None = None
    """Text columns, one row for each catalogue item. Several values are joined by `|`."""
    audit: Counter[str] = field(default_factory=Counter)
    candidates: pa.Table | None = None
    """With a truth in MIND's format: each impression's items in the order shown, which predictions follow."""
    of_topics: bool = False
    """Whether the users are a search collection's topics, and so not people."""
    readings: dict[str, str] = field(default_factory=dict)
    """How each file was read, in a line, by the setting that names it."""


@dataclass(frozen=True)
class ScoredUnits:
    """One scenario of scores that were measured elsewhere. A unit is a request, in order of user."""

    user: Codes
    values: dict[tuple[str, str], Floats]
    """By system and measure: a value for each unit, NaN where the system has none."""
    request_ids: pa.Array | None = None
    request_attributes: pa.Table | None = None
    assigned: dict[str, NDArray[np.bool_]] = field(default_factory=dict)
    """In an experiment, the units in each arm, with or without a value."""


@dataclass(frozen=True)
class Scores:
    systems: list[str]
    measures: list[str]
    scenarios: dict[str, ScoredUnits]
    user_ids: pa.Array | None
    """None where the file has no ids. Each row is then a user."""
    user_attributes: pa.Table | None = None
    audit: Counter[str] = field(default_factory=Counter)
    of_topics: bool = False
    readings: dict[str, str] = field(default_factory=dict)
    """How each file was read, in a line, by the setting that names it."""
