"""Read the truth, the training set and the attribute tables, and give their ids one set of codes."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes, Corpus, Floats, Interactions, Truth
from recreport.errors import UserError
from recreport.inputs.attributes import Attributes, read_attributes, request_keys
from recreport.inputs.formats.opening import reading
from recreport.inputs.formats.sheet import RowPlace
from recreport.inputs.ids import Ids, sample, sorted_ids
from recreport.inputs.numbers import BadNumber, as_numbers
from recreport.inputs.roles import fold, listed
from recreport.inputs.scenarios import rows_by_code, scenario_codes, serving
from recreport.inputs.schemas import INTERACTIONS, ITEMS, QRELS, REQUESTS, UNNAMED_GRADE_LIMIT, USERS
from recreport.inputs.table import Table, open_with_roles, read_columns
from recreport.ragged import levels_of, offsets_of
from recreport.study import Source
from recreport.threads import in_threads, side_by_side


@dataclass(frozen=True)
class _File:
    table: Table
    user: Ids
    item: Ids

    @staticmethod
    def read(source: Source, judges: bool = True) -> "_File":
        table = read_interaction_table(source, judges)
        if "split" in table:
            parts = set(pc.utf8_lower(pc.unique(table.text("split"))).to_pylist())
            if "test" in parts and parts & {"train", "training"}:
                raise UserError(f"{table.label} holds both training and test rows. Save them as two files.")
        return _File(table, *in_threads(table.ids, ("user", "item")))

    def codes(self, user_ids: pa.Array, item_ids: pa.Array) -> list[Codes]:
        return side_by_side(lambda: self.user.among(user_ids), lambda: self.item.among(item_ids))


def _flag_columns(table: Table) -> dict[str, set[float]]:
    """The columns with no role that hold only yes and no, and which of those each holds."""
    numbers = {}
    for name in filter(table.is_numeric, table.others):
        with suppress(BadNumber):
            values = as_numbers(table.column(name))
            numbers[name] = set(np.unique(values[~np.isnan(values)]).tolist())
    return {name: values for name, values in numbers.items() if values <= {0, 1}}


def read_interaction_table(source: Source, judges: bool = True) -> Table:
    """With `judges`, its rows say what is relevant, so a column that may mark some as not is refused."""
    sheet, roles = open_with_roles(source, INTERACTIONS)
    flags: list[str] = []
    if judges and not roles.keys() & {"grade", "weight"} and "grade" not in source.columns:
        with reading(sheet.label):
            head = sheet.head()
        flags = list(_flag_columns(Table(sheet.label, head, roles, RowPlace(sheet.label)))) if head else []
    table = read_columns(sheet, roles, flags)
    for name, values in _flag_columns(table).items():
        if values == {0, 1}:
            raise UserError(
                f"{table.label} has no grade column, unless it is '{name}'. Use that with "
                f"`columns: {{grade: {name}}}`, or take all rows as relevant with `columns: {{grade: none}}`."
            )
    roles = dict(table.roles)
    if "user" not in roles:
        roles["user"] = roles.pop("request")
    unnamed = table.guessed[2:3] == ["grade"] and roles.get("grade") not in source.columns.values()
    if unnamed and "grade" in roles and table.numbers("grade").max() > UNNAMED_GRADE_LIMIT:
        roles["weight"] = roles.pop("grade")
    return replace(table, roles=roles)


def holds_topics(table: Table) -> bool:
    """Whether the table's users are a search collection's topics, and so not people."""
    named = fold(table.roles.get("user", "")).removesuffix("id") in ("q", "query", "topic")
    return named or tuple(table.guessed) == QRELS


def read_corpus(
    truths: Mapping[str, Source],
    trains: Mapping[str, Source],
    *,
    users: Source | None = None,
    items: Source | None = None,
    requests: Source | None = None,
    threshold: float | None = None,
) -> Corpus:
    """Mappings are keyed by scenario. Under "", a repetition or period column gives the scenarios."""
    truth_files = {scenario: _File.read(source) for scenario, source in truths.items()}
    train_files = {scenario: _File.read(source, judges=False) for scenario, source in trains.items()}
    user_table = read_attributes(users, USERS) if users else None
    item_table = read_attributes(items, ITEMS) if items else None
    request_table = read_attributes(requests, REQUESTS) if requests else None

    files = [*truth_files.values(), *train_files.values()]
    user_ids, catalogue = in_threads(
        sorted_ids, ([file.user.distinct for file in files], [file.item.distinct for file in files])
    )
    item_ids = catalogue
    audit: Counter[str] = Counter()
    if item_table:
        audit += item_table.count_missing(item_ids, "item")
        catalogue = sorted_ids([item_table.ids])
        item_ids = pa.concat_arrays([catalogue, item_ids.filter(pc.invert(pc.is_in(item_ids, catalogue)))])

    truth_of = {
        scenario: truth
        for key, file in truth_files.items()
        for scenario, truth in _truths(key, file, user_ids, item_ids, threshold, request_table)
    }
    train_of = {
        scenario: train
        for key, file in train_files.items()
        for scenario, train in _trains(key, file, user_ids, item_ids, audit)
    }
    if train_of:
        _check_linked(next(iter(train_files.values())), next(iter(truth_files.values())))
        train_of = {scenario: _train_for(scenario, train_of) for scenario in truth_of}
        for scenario, truth in truth_of.items():
            truth.audit.update(_against_train(truth, train_of[scenario], len(user_ids), len(item_ids)))
    if user_table:
        evaluated = np.flatnonzero(np.bincount(np.concatenate([truth.user for truth in truth_of.values()])))
        audit += user_table.count_missing(user_ids.take(evaluated), "user")
    return Corpus(
        user_ids,
        item_ids,
        catalogue_size=len(catalogue),
        catalogue_is_partial=item_table is None,
        truths=truth_of,
        trains=train_of,
        user_attributes=user_table.of(user_ids) if user_table else None,
        item_attributes=item_table.of(catalogue) if item_table else None,
        audit=audit,
        of_topics=not trains and all(holds_topics(file.table) for file in truth_files.values()),
    )


def _scenarios(key: str, table: Table) -> Iterator[tuple[str, Codes | slice]]:
    labels, codes = ([key], np.empty(0, int)) if key else scenario_codes(table)
    return zip(labels, rows_by_code(codes, len(labels)), strict=True)


def _distinct(owner: Codes, item: Codes, grade: Floats | None) -> Interactions:
    """Sorted pairs. Of a repeated pair the highest grade counts, so that the order of rows does not."""
    item_bits = int(item.max()).bit_length()
    key = owner.astype(np.int64)
    key <<= item_bits
    key |= item
    if (key[1:] > key[:-1]).all():
        return Interactions(owner.astype(np.int32, copy=False), item, grade)
    if grade is None:
        key.sort()
    else:
        grade = _sort_with_grades(key, grade)
    if (repeated := key[1:] == key[:-1]).any():
        last = np.r_[~repeated, True]
        key, grade = key[last], None if grade is None else grade[last]
    item = key.astype(np.int32) & (2**item_bits - 1)
    key >>= item_bits
    return Interactions(key.astype(np.int32), item, grade)


def _sort_with_grades(key: Codes, grade: Floats) -> Floats:
    """Sort the keys in place, and give the grades in that order, ascending within a key."""
    levels, level = levels_of(grade)
    bits = len(levels).bit_length()
    if int(key.max()).bit_length() + bits > 63:
        order = np.lexsort((grade, key))
        key[:] = key[order]
        return grade[order]
    # With the grade packed into the key, one sort in place does it all.
    key <<= bits
    key |= level
    key.sort()
    grade = levels[key.astype(np.int32) & (2**bits - 1)]
    key >>= bits
    return grade


def _trains(
    key: str, file: _File, user_ids: pa.Array, item_ids: pa.Array, audit: Counter[str]
) -> Iterator[tuple[str, Interactions]]:
    user, item = file.codes(user_ids, item_ids)
    grade = file.table.numbers("grade") if "grade" in file.table else None
    for scenario, rows in _scenarios(key, file.table):
        train = _distinct(user[rows], item[rows], None if grade is None else grade[rows])
        audit += Counter(train_repeats=len(user[rows]) - len(train.user))
        yield scenario, train


def _train_for(scenario: str, trains: Mapping[str, Interactions]) -> Interactions:
    if (label := serving(scenario, trains)) is None:
        raise UserError(
            f"The training set has {listed(trains, 3)}, but the truth has '{scenario or 'none'}'."
        )
    return trains[label]


def _check_linked(train: _File, truth: _File) -> None:
    """A cold-start study may share no users with training, or no items, but not neither."""
    pairs = (train.user.distinct, truth.user.distinct), (train.item.distinct, truth.item.distinct)
    if not any(pc.any(pc.is_in(ours, theirs)).as_py() for theirs, ours in pairs):
        raise UserError(
            f"{train.table.label} and {truth.table.label} have no user and no item in common: "
            f"their users are {sample(train.user.distinct)} and {sample(truth.user.distinct)}."
        )


def _against_train(truth: Truth, train: Interactions, users: int, items: int) -> Counter[str]:
    trained = train.user.astype(np.int64) << 32 | train.item
    held_out = np.repeat(truth.user.astype(np.int64), np.diff(truth.offsets)) << 32 | truth.item
    leaked = trained.take(np.searchsorted(trained, held_out), mode="clip") == held_out
    cold_user = np.bincount(train.user, minlength=users) == 0
    cold_item = np.bincount(train.item, minlength=items) == 0
    return +Counter(
        truth_in_train=int(leaked.sum()),
        users_without_train=len(np.unique(truth.user[cold_user[truth.user]])),
        truth_items_without_train=int(cold_item[truth.item].sum()),
    )


def _truths(
    key: str,
    file: _File,
    user_ids: pa.Array,
    item_ids: pa.Array,
    threshold: float | None,
    request_table: Attributes | None,
) -> Iterator[tuple[str, Truth]]:
    table = file.table
    user, item = file.codes(user_ids, item_ids)
    strength = next((table.numbers(role) for role in ("grade", "weight") if role in table), None)
    if strength is None and threshold is not None and threshold > 1:
        raise UserError(
            f"`threshold` needs grades, and {table.label} has no rating, relevance or grade column. "
            "Name it with `columns: {grade: NAME}`."
        )
    owner, owner_user, owner_request = user, np.arange(len(user_ids), dtype=np.int32), None
    if "request" in table:
        ids = table.ids("request")
        request_ids = sorted_ids([ids.distinct])
        pairs, owner = np.unique(user.astype(np.int64) << 32 | ids.among(request_ids), return_inverse=True)
        owner_user, owner_request = (pairs >> 32).astype(np.int32), request_ids.take(pairs.astype(np.int32))
    for scenario, rows in _scenarios(key, table):
        judged = _distinct(owner[rows], item[rows], None if strength is None else strength[rows])
        truth, evaluated = _truth(judged, owner_user, threshold, "grade" in table)
        if not len(truth):
            least = "above 0" if threshold is None else f"of at least {threshold:g}"
            raise UserError(
                f"{table.label} has no relevant item{scenario and ' in '}{scenario}: no grade {least}."
            )
        truth.audit.update(+Counter(truth_repeats=len(owner[rows]) - len(judged.user)))
        if "weight" in table and "grade" not in table:
            truth.audit["truth_weights_ignored"] = 1
        if owner_request is not None:
            truth = replace(truth, request_ids=owner_request.take(evaluated))
        if request_table:
            found, missing = request_attributes(request_table, user_ids.take(truth.user), truth.request_ids)
            truth = replace(truth, request_attributes=found, audit=truth.audit + missing)
        yield scenario, truth


def request_attributes(
    table: Attributes, users: pa.Array, requests: pa.Array | None
) -> tuple[pa.Table, Counter[str]]:
    keys = users if requests is None else requests
    if "\x1f" in table.ids[0].as_py():
        keys = request_keys(users, keys)
    return table.of(keys), table.count_missing(keys, "request")


def _truth(
    pairs: Interactions, owner_user: Codes, threshold: float | None, graded: bool
) -> tuple[Truth, Codes]:
    """The truth, and which owners it evaluates. `pairs.user` holds owners: users, or their requests."""
    grade = np.ones(len(pairs.user)) if pairs.grade is None else pairs.grade
    relevant = grade > 0 if threshold is None else grade >= threshold
    kept = slice(None) if relevant.all() else relevant
    owners = np.arange(len(owner_user) + 1, dtype=pairs.user.dtype)
    sizes = np.diff(np.searchsorted(pairs.user[kept], owners))
    evaluated = np.flatnonzero(sizes)
    gain = grade[kept] if graded else np.ones(int(sizes.sum()))
    if gain.min(initial=1) <= 0:
        # A threshold of 0 or less lets in grades that would earn nothing, so they earn the least gain.
        gain = np.maximum(gain, gain.min(initial=1, where=gain > 0))
    judged = ~relevant & (sizes > 0)[pairs.user]
    request = np.cumsum(sizes > 0, dtype=np.int32) - 1
    dropped = np.flatnonzero((np.diff(np.searchsorted(pairs.user, owners)) > 0) & (sizes == 0))
    unevaluated = np.setdiff1d(owner_user[dropped], owner_user[evaluated]) if len(dropped) else dropped
    truth = Truth(
        user=owner_user[evaluated],
        offsets=offsets_of(sizes[evaluated]),
        item=pairs.item[kept],
        grade=gain,
        judged=Interactions(request[pairs.user[judged]], pairs.item[judged], grade[judged])
        if judged.any()
        else None,
        unevaluated_users=unevaluated,
        audit=+Counter(
            users_without_relevant=len(unevaluated),
            requests_without_relevant=len(dropped) if len(dropped) > len(unevaluated) else 0,
            truth_not_relevant=int((~relevant).sum()),
        ),
    )
    return truth, evaluated
