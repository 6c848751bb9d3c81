"""The truth, the training set, and the users and items that they speak of."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from recreport.data.scenario import Scenario
from recreport.support.arrays import Codes, Floats
from recreport.support.memo import per_object


@dataclass(frozen=True)
class Interactions:
    """Distinct (user, item) pairs, sorted by user and then item."""

    user: Codes
    item: Codes
    grade: Floats | None = None

    @per_object
    def user_offsets(self, users: int) -> Codes:
        """Return where the pairs of each of the first `users` users start, and then where the last's end."""
        return np.searchsorted(self.user, np.arange(users + 1, dtype=self.user.dtype))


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
class Corpus:
    """Who and what a study knows, apart from its runs."""

    user_ids: pa.Array
    item_ids: pa.Array
    """The catalogue's ids, then those of train and truth items outside it."""
    catalogue_size: int
    catalogue_is_partial: bool
    """True without an item table: the catalogue is then every item in train and truth."""
    truths: dict[Scenario, Truth]
    trains: dict[Scenario, Interactions] = field(default_factory=dict)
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
    spare_truth_columns: tuple[str, ...] = ()
    """The truth's columns that have no role."""
