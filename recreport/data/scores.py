"""Scores that were measured elsewhere."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.data.scenario import Scenario
from recreport.support.arrays import Codes, Floats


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
    out_of_seeds: frozenset[str] = frozenset()
    """The systems that have fewer runs than others, and none here. Their blanks are no missing scores."""


@dataclass(frozen=True)
class Scores:
    systems: list[str]
    measures: list[str]
    scenarios: dict[Scenario, ScoredUnits]
    user_ids: pa.Array | None
    """None where the file has no ids. Each row is then a user."""
    user_attributes: pa.Table | None = None
    audit: Counter[str] = field(default_factory=Counter)
    of_topics: bool = False
    readings: dict[str, str] = field(default_factory=dict)
    """How each file was read, in a line, by the setting that names it."""
    user_labels: pa.Table | None = None
    """In an experiment, the file's columns of text or ids that have one value for each user."""
    first_rows: Codes | None = None
    """For each user, their first row in the file."""
