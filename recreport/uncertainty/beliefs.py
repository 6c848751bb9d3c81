"""Files that say what is uncertain: labels, intents and items' groups."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from recreport.data import Codes, Corpus, Floats, Truth
from recreport.errors import UserError
from recreport.inputs import roles
from recreport.inputs.attributes import request_keys
from recreport.inputs.cells import id_cells
from recreport.inputs.describing import describe
from recreport.inputs.ids import UNKNOWN, Ids, positions, sample, sorted_ids
from recreport.inputs.roles import Role, Schema
from recreport.inputs.table import Table, open_with_roles, read_columns
from recreport.study import Source
from recreport.support.spelling import one_spelling

ROUNDING = 0.02
"""Probabilities that should sum to 1 may miss it by this much, as three times 0.33 does."""
PROBABILITY = Role("probability", ("prob", "p"), ("chance", "confidence", "weight"))
LABELS = Schema([roles.USER, roles.ITEM], [roles.REQUEST, roles.GRADE, PROBABILITY])
INTENTS = Schema(
    [roles.USER, roles.ITEM, Role("intent", ("intent_id",), ("subtopic", "aspect"))],
    [roles.REQUEST, roles.GRADE, PROBABILITY],
)


@dataclass(frozen=True)
class Judgments:
    """Rows about requests and items, which need not be in the truth."""

    table: Table
    reading: str
    """How the file was read, in a line."""
    gain: Floats
    """Each row's grade, or 0 where that is not relevant."""
    probability: Floats | None
    intent: Codes
    """Each row's index among its request's intents; 0 in a file of labels."""

    def item_ids(self, corpus: Corpus) -> pa.Array:
        """The corpus's items, then the others that these rows name."""
        named = sorted_ids([self.table.ids("item").distinct])
        return pa.concat_arrays([corpus.item_ids, named.filter(positions(named, corpus.item_ids) == UNKNOWN)])

    def matched(self, corpus: Corpus, truth: Truth) -> tuple[Codes, Codes]:
        """Each pair of a row and an evaluated request that it is about. A user's row is about all theirs."""
        theirs, ours = _owners(self.table), corpus.user_ids.take(truth.user)
        if truth.request_ids is not None and "request" in self.table:
            ours = request_keys(ours, truth.request_ids) if "user" in self.table else truth.request_ids
        elif "user" in self.table:
            theirs = self.table.text("user")
        rows = pa.table({"key": theirs, "row": np.arange(len(theirs))})
        pairs = rows.join(pa.table({"key": ours, "request": np.arange(len(ours))}), "key", join_type="inner")
        if not len(pairs):
            raise UserError(
                f"{self.table.label} and the truth have no user in common: "
                f"it has {sample(theirs.unique())}, and the truth has {sample(ours)}."
            )
        return pairs["row"].to_numpy(), pairs["request"].to_numpy()


def read_labels(source: Source, threshold: float | None) -> Judgments:
    """A probability of relevance for each pair, or a row for each rater's grade."""
    table, reading = _read(source, LABELS)
    if "probability" in table:
        return Judgments(
            table, reading, np.ones(len(table)), _probabilities(table), np.zeros(len(table), int)
        )
    if "grade" not in table:
        raise UserError(
            f"{table.label} needs a probability column, or a grade column with a row for each rater."
        )
    return Judgments(table, reading, _gains(table, threshold), None, np.zeros(len(table), int))


def read_intents(source: Source, threshold: float | None) -> Judgments:
    """The items that serve each intent. Without probabilities, a request's intents are equally likely."""
    table, reading = _read(source, INTENTS)
    owner, named = (_codes(column) for column in (_owners(table), table.ids("intent").distinct))
    named = table.ids("intent").recode(named)
    _, example, intent = np.unique(owner * len(table) + named, return_index=True, return_inverse=True)
    first = np.searchsorted(owner[example], owner)
    chance = _probabilities(table) if "probability" in table else np.ones(len(table))
    if (differs := chance != chance[example][intent]).any():
        table.fail(int(differs.argmax()), "probability", "this intent has another probability further up")
    total = np.bincount(owner[example], chance[example])[owner]
    if "probability" in table and (off := np.abs(total - 1) > ROUNDING).any():
        row = int(off.argmax())
        table.fail(row, "probability", f"this user's intents sum to {total[row]:g}, and must sum to 1")
    return Judgments(table, reading, _gains(table, threshold), chance / total, intent - first)


@dataclass(frozen=True)
class Memberships:
    """Rows of item, group and the chance that the item is in that group."""

    table: Table
    reading: str
    """How the file was read, in a line."""
    labels: list[str]
    group: Codes
    probability: Floats

    def items(self, corpus: Corpus) -> Codes:
        """Each row's item, or `UNKNOWN` outside the catalogue."""
        ids = self.table.ids("item")
        if ((item := ids.among(corpus.item_ids[: corpus.catalogue_size])) == UNKNOWN).all():
            raise UserError(
                f"{self.table.label} and the catalogue have no item in common: "
                f"it has {sample(ids.distinct)}, and the catalogue has {sample(corpus.item_ids)}."
            )
        return item


def read_memberships(source: Source, attribute: str) -> Memberships:
    """The group's column is called `group`, or has the attribute's name."""
    schema = Schema([roles.ITEM, PROBABILITY, Role("group", (attribute,))])
    table, reading = _read(source, schema)
    chance, item = _probabilities(table), table.ids("item").recode()
    groups = Ids.of(pa.chunked_array([one_spelling(id_cells(table, "group"))]))
    total = np.bincount(item, chance)[item]
    if (over := total > 1 + ROUNDING).any():
        row = int(over.argmax())
        table.fail(row, "probability", f"this item's groups sum to {total[row]:g}, which is more than 1")
    labels = sorted_ids([groups.distinct])
    chance = chance / np.where(total >= 1 - ROUNDING, total, 1)
    return Memberships(table, reading, labels.to_pylist(), groups.among(labels), chance)


def _read(source: Source, schema: Schema) -> tuple[Table, str]:
    sheet, columns = open_with_roles(source, schema)
    return read_columns(sheet, columns, []), describe(source, sheet, columns)


def _owners(table: Table) -> pa.Array:
    ids = [table.ids(role) for role in ("user", "request") if role in table]
    columns = [one.distinct.take(one.recode()) for one in ids]
    return columns[0] if len(columns) == 1 else request_keys(*columns)


def _codes(column: pa.Array) -> Codes:
    return positions(column, sorted_ids([column])).astype(np.int64)


def _probabilities(table: Table) -> Floats:
    values = table.numbers("probability")
    if (outside := (values < 0) | (values > 1)).any():
        row = int(outside.argmax())
        table.fail(row, "probability", f"a probability lies between 0 and 1, and this is {values[row]:g}")
    return values


def _gains(table: Table, threshold: float | None) -> Floats:
    if "grade" not in table:
        return np.ones(len(table))
    grade = table.numbers("grade")
    relevant = grade > 0 if threshold is None else grade >= threshold
    return np.where(relevant, np.maximum(grade, grade.min(initial=1, where=grade > 0)), 0)
