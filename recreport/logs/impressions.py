"""An impression log in memory."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.data import Codes, Floats, Scenario


@dataclass(frozen=True, eq=False)
class Requests:
    """A log's requests, in order of period and then of user."""

    offsets: Codes
    """Request `r` has the impressions from `offsets[r]` up to `offsets[r + 1]`."""
    user: Codes
    user_ids: pa.Array | None
    """None where the log has no ids at all. Without a user column, each request stands for a user."""
    ids: pa.Array | None
    """Each request's id, where the log names both users and requests."""
    periods: dict[Scenario, slice]
    attributes: pa.Table | None
    """The columns that the study groups by, with a row for each request."""

    def __len__(self) -> int:
        return len(self.user)

    @cached_property
    def sizes(self) -> Codes:
        return np.diff(self.offsets)

    def total(self, values: np.ndarray) -> Floats:
        """Return each request's sum of a value that its impressions have."""
        return np.add.reduceat(values, self.offsets[:-1], dtype=np.float64)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Return for each impression the value that its request has."""
        return np.repeat(values, self.sizes)


@dataclass(frozen=True, eq=False)
class Impressions:
    """A row for each item that was shown, in order of request and then of position."""

    label: str
    requests: Requests
    item: Codes
    item_ids: pa.Array
    position: Codes
    """From 0 at the top."""
    outcomes: dict[str, np.ndarray]
    """The first is the primary outcome."""
    columns: dict[str, np.ndarray]
    """The scores, probabilities and predictions, by the names that the study gives them."""
    placement: np.ndarray | None
    """The chance that the logging policy put this item in this position."""
    examination: np.ndarray | None
    """The chance that this position was looked at, where a column gives it."""
    is_randomised: NDArray[np.bool_] | None
    """Whether the item's position was drawn at random."""
    reading: str

    def __len__(self) -> int:
        return len(self.item)

    @cached_property
    def depth(self) -> int:
        """The number of positions."""
        return int(self.position.max()) + 1

    @cached_property
    def clicks(self) -> str | None:
        """The first outcome that is always 0 or 1, if there is one."""
        return next((name for name, own in self.outcomes.items() if ((own == 0) | (own == 1)).all()), None)
