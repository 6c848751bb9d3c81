"""Read the truth, the training set and the attribute tables, and give their ids one set of codes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recreport.data import Corpus, Interactions, Scenario, Truth
from recreport.errors import UserError
from recreport.inputs.assignment import Audience, shown_lists, with_blank_labels_read, with_non_responders
from recreport.inputs.attributes import read_attributes, request_attributes
from recreport.inputs.encodings import refuse_garbled
from recreport.inputs.ids import UNKNOWN, positions, sample, sorted_ids
from recreport.inputs.pairs import PairFile, distinct_pairs, holds_topics, scenario_rows
from recreport.inputs.roles import listed
from recreport.inputs.runs.candidates import candidates_in
from recreport.inputs.scenarios import serving
from recreport.inputs.schemas import ITEMS, REQUESTS, USERS
from recreport.inputs.truth import truths_in
from recreport.study import Source
from recreport.study.base import BlankOutcomes
from recreport.support.arrays import distinct_values
from recreport.support.threads import in_threads, side_by_side


def read_corpus(
    truths: Mapping[Scenario, Source],
    trains: Mapping[Scenario, Source],
    *,
    users: Source | None = None,
    items: Source | None = None,
    requests: Source | None = None,
    threshold: float | None = None,
    audiences: Sequence[Audience] = (),
    blank_outcomes: BlankOutcomes | None = None,
    by_user: bool = False,
    items_in_use_only: bool = False,
) -> Corpus:
    """Mappings are keyed by scenario. Under `PLAIN`, a repetition or period column gives the scenarios.

    In an experiment, `audiences` says who was shown each arm's lists. They are all evaluated.
    `by_user` says that no run has a request column. `items_in_use_only` keeps the items that were filtered
    out of the data out of the catalogue too.
    """
    truth_files, train_files, user_table, item_table, request_table = side_by_side(
        lambda: {
            scenario: PairFile.read(source, True, threshold, by_user) for scenario, source in truths.items()
        },
        lambda: {scenario: PairFile.read(source, judges=False) for scenario, source in trains.items()},
        lambda: read_attributes(users, USERS) if users else None,
        lambda: read_attributes(items, ITEMS) if items else None,
        lambda: read_attributes(requests, REQUESTS) if requests else None,
    )

    files = [*truth_files.values(), *train_files.values()]
    shown: dict[Scenario, pa.Table] = {}
    truth_files = {
        key: with_blank_labels_read(file, blank_outcomes or {}) for key, file in truth_files.items()
    }
    for key, file in truth_files.items() if audiences else ():
        shown |= shown_lists(audiences, key, file)
    every_user = [file.user.distinct for file in files] + [t["user"].combine_chunks() for t in shown.values()]
    user_ids, catalogue = in_threads(sorted_ids, (every_user, [file.item.distinct for file in files]))
    item_ids = catalogue
    audit: Counter[str] = Counter()
    if item_table:
        audit += item_table.count_missing(item_ids, "item")
        catalogue = sorted_ids([item_table.ids])
        if items_in_use_only:
            catalogue = catalogue.filter(positions(catalogue, item_ids) != UNKNOWN)
        item_ids = pa.concat_arrays([catalogue, item_ids.filter(positions(item_ids, catalogue) == UNKNOWN)])
    refuse_garbled("user", user_ids)
    refuse_garbled("item", item_ids)

    truth_of = {
        scenario: truth
        for key, file in truth_files.items()
        for scenario, truth in truths_in(key, file, user_ids, item_ids, threshold, request_table)
    }
    for scenario, listed_for in shown.items():
        truth = with_non_responders(truth_of[scenario], listed_for, user_ids)
        if request_table:
            columns, missing = request_attributes(request_table, user_ids.take(truth.user), truth.request_ids)
            truth = replace(truth, request_attributes=columns, audit=truth.audit + missing)
        truth_of[scenario] = truth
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
    inputs = {
        "truth": next(iter(truth_files.values())),
        "train": next(iter(train_files.values()), None),
        "users": user_table,
        "items": item_table,
        "requests": request_table,
    }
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
        readings={setting: file.reading for setting, file in inputs.items() if file},
        candidates=candidates_in(next(iter(truth_files.values())).table),
        of_topics=not trains and all(holds_topics(file.table) for file in truth_files.values()),
        spare_truth_columns=next(iter(truth_files.values())).spare_columns,
    )


def _trains(
    key: Scenario, file: PairFile, user_ids: pa.Array, item_ids: pa.Array, audit: Counter[str]
) -> Iterator[tuple[Scenario, Interactions]]:
    user, item = file.codes(user_ids, item_ids)
    grade = file.table.numbers("grade") if "grade" in file.table else None
    for scenario, rows in scenario_rows(key, file.table):
        train = distinct_pairs(user[rows], item[rows], None if grade is None else grade[rows])
        audit += Counter(train_repeats=len(user[rows]) - len(train.user))
        yield scenario, train


def _train_for(scenario: Scenario, trains: Mapping[Scenario, Interactions]) -> Interactions:
    if (served_by := serving(scenario, trains)) is None:
        raise UserError(
            f"The training set has {listed(trains, 3)}, but the truth has '{scenario.label or 'none'}'."
        )
    return trains[served_by]


def _check_linked(train: PairFile, truth: PairFile) -> None:
    """A cold-start study may share no users with training, or no items, but not neither."""
    pairs = (train.user.distinct, truth.user.distinct), (train.item.distinct, truth.item.distinct)
    if not any((positions(ours, theirs) != UNKNOWN).any() for theirs, ours in pairs):
        raise UserError(
            f"{train.table.label} and {truth.table.label} have no user and no item in common: "
            f"their users are {sample(train.user.distinct)} and {sample(truth.user.distinct)}."
        )


def is_in_train(truth: Truth, train: Interactions) -> NDArray[np.bool_]:
    """For each relevant pair of the truth, whether the training set has it too."""
    trained = train.user.astype(np.int64) << 32 | train.item
    held_out = np.repeat(truth.user.astype(np.int64), np.diff(truth.offsets)) << 32 | truth.item
    return trained.take(np.searchsorted(trained, held_out), mode="clip") == held_out


def _against_train(truth: Truth, train: Interactions, users: int, items: int) -> Counter[str]:
    cold_user = np.bincount(train.user, minlength=users) == 0
    cold_item = np.bincount(train.item, minlength=items) == 0
    return +Counter(
        truth_in_train=int(is_in_train(truth, train).sum()),
        users_without_train=len(distinct_values(truth.user[cold_user[truth.user]])),
        truth_items_without_train=int(cold_item[truth.item].sum()),
    )
