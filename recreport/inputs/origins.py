"""Columns with no role that say how lists and test rows came about: when, by a fallback, or under whom.

Only a file whose header has such a column is read again.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.data import Codes, Corpus, Floats, Scenario, Truth
from recreport.errors import UserError
from recreport.inputs.formats.sheet import SAMPLE_ROWS
from recreport.inputs.ids import Ids, as_text, positions
from recreport.inputs.interactions import read_times
from recreport.inputs.roles import SYSTEM, TIMESTAMP, Schema, fold
from recreport.inputs.scenarios import scenario_codes
from recreport.inputs.spare import holds_times
from recreport.inputs.table import Table, open_with_roles, read_columns
from recreport.inputs.words import YES
from recreport.study import Source
from recreport.support.ragged import row_of

# These match without case, spaces or punctuation.
_MADE = re.compile(
    "(generat(ed|ion)|created|scored|computed|predict(ed|ion)|snapshot|batch|run|asof)"
    "(at|on|date|time|ts|timestamp)?|dt|ds"
)
_DATA_END = re.compile(
    r"\w*(train(ed|ing)?(data|set|window|period)?|data)(end|until|through|thru|upto|asof|cutoff)"
    "(at|on|date|time|ts|timestamp)?"
)
_TRAINED = re.compile(r"\w*(trained|fitted|train(ing)?)(at|on|date|time|ts|timestamp)")
# Any other time in a truth may be the user's, the item's or the export's.
_HAPPENED = re.compile(
    "(event|interaction|activity|transaction|rating|(purchase|rate|save|like)d?"
    "|(order|click|view|watch|play|listen)(ed)?)"
    "(at|on|date|day|time|datetime|ts|timestamp)(utc)?"
)
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d$"
_SERVER = re.compile(
    r"\w*(served|shown|recommended)by\w*|(rec|recommendation|list|click|serving|served|logging)?"
    "(source|strategy|ranker|policy|model)"
)
_KEYS = ("user", "request", "item", "system", "repetition", "period")


def names_time_made(column: str) -> bool:
    """Return whether a column of lists could say when they were made."""
    return bool(_MADE.fullmatch(fold(column))) or TIMESTAMP.has_name(column)


def names_end_of_training_data(column: str) -> bool:
    """Return whether a column could say up to when a model's training data ran."""
    return bool(_DATA_END.fullmatch(fold(column)))


def names_time_trained(column: str) -> bool:
    """Return whether a column could say when a model was trained, or up to when its data ran."""
    return bool(_TRAINED.fullmatch(fold(column))) or names_end_of_training_data(column)


def names_time_happened(column: str) -> bool:
    """Return whether a column of a truth could say when the user acted."""
    return bool(_HAPPENED.fullmatch(fold(column)))


def names_server(column: str) -> bool:
    """Return whether a column could say which ranker a row came from."""
    return bool(_SERVER.fullmatch(fold(column))) or SYSTEM.has_name(column)


def may_mark_fallbacks(column: str) -> bool:
    return "fallback" in fold(column) or names_server(column)


@dataclass(frozen=True)
class Origins:
    """Some columns of a file of lists or of a truth, with those that say what each row is about."""

    table: Table

    @staticmethod
    def read(source: Source, schema: Schema, names: Sequence[str] = ()) -> "Origins":
        sheet, roles = open_with_roles(source, schema)
        kept = {role: name for role, name in roles.items() if role in (*_KEYS, "timestamp")}
        table = read_columns(sheet, kept, names)
        # A cell that holds a record is no time, flag or name.
        for name in (name for name in names if pa.types.is_nested(table.data[name].type)):
            table = table.with_column(name, pa.nulls(len(table), pa.string()))
        return Origins(table)

    def times(self, key: str) -> Floats:
        """Return each row's time in seconds, NaN where the cell holds none."""
        table, times = self.table, np.full(len(self.table), np.nan)
        first = as_text(table.column(key)[:SAMPLE_ROWS].combine_chunks())
        if pc.all(pc.match_substring_regex(first, _COMPACT_DATE)).as_py():
            days = pc.strptime(table.text(key), "%Y%m%d", "s", error_is_null=True)
            return np.asarray(days.cast(pa.int64()), float)
        if holds_times(table, key):
            is_filled = np.asarray(table.text(key).is_valid())
            try:
                times[is_filled] = read_times(table.rows_where(is_filled), key)
            except UserError:
                return times
        return times

    def holds(self, name: str, words: set[str]) -> Floats:
        """Return 1 for each row whose cell is one of these words in their folded form, and otherwise 0."""
        cells = self.table.text(name).fill_null("").dictionary_encode()
        found = [fold(cell) in words for cell in cells.dictionary.to_pylist()]
        return np.array(found, float)[np.asarray(cells.indices)]

    def fallbacks(self, name: str) -> Floats:
        """Return 1 for each row that a flag or a label marks as a fallback."""
        return self.holds(name, {"fallback", *(YES if "fallback" in fold(name) else ())})

    def least(
        self, values: Floats, corpus: Corpus, truth: Truth, scenario: Scenario, system: str | None = None
    ) -> Floats:
        """Return the least of the rows' values for each request of a `system`, or else each relevant pair.

        It is NaN where the file has none.
        """
        rows, theirs, ours = self._rows(scenario, system), [], []
        by_request = truth.request_ids is not None and {"user", "request"} <= self.table.roles.keys()
        if truth.request_ids is not None and (by_request or "user" not in self.table):
            distinct = truth.request_ids.unique()
            theirs.append(self._codes("request", distinct))
            ours.append(positions(truth.request_ids, distinct))
        if "user" in self.table or not ours:
            theirs.append(self._codes("user" if "user" in self.table else "request", corpus.user_ids))
            ours.append(truth.user)
        if system is None:
            theirs.append(self._codes("item", corpus.item_ids))
            ours = [*(codes[row_of(truth.offsets)] for codes in ours), truth.item]
        key = np.zeros(len(ours[0]) + np.count_nonzero(rows), np.int64)
        for own, their in zip(ours, theirs, strict=True):
            # An unknown id has the code −1.
            key = np.unique(key << 32 | np.r_[own, their[rows]] + 1, return_inverse=True)[1]
        least = np.full(len(key), np.nan)
        np.fmin.at(least, key[len(ours[0]) :], values[rows])
        return least[key[: len(ours[0])]]

    def _codes(self, role: str, ids: pa.Array) -> Codes:
        return Ids.of(self.table.column(role)).among(ids)

    @cached_property
    def _scenarios(self) -> tuple[list[Scenario], Codes]:
        return scenario_codes(self.table)

    def _rows(self, scenario: Scenario, system: str | None) -> NDArray[np.bool_]:
        scenarios, codes = self._scenarios
        rows = np.array([len(scenarios) == 1 or own.includes(scenario) for own in scenarios])[codes]
        if system and "system" in self.table and len(self.table.ids("system").distinct) > 1:
            rows &= self._codes("system", pa.array([system])) == 0
        return np.asarray(rows)
