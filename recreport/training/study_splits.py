"""Make a study's splits, and check that lists from elsewhere can have been made on them."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError, nearest
from recreport.inputs import read_interactions, read_users
from recreport.inputs.interactions import holds_data_set
from recreport.inputs.rival_times import refuse_rival_times
from recreport.inputs.scenarios import natural_order
from recreport.study import Source, Study
from recreport.study.training import Split
from recreport.support import limits
from recreport.support.cache import Cache, code_digest, digest, versions
from recreport.support.seeds import generator
from recreport.training.dataset import StoredData, in_order, load_data, table_digest
from recreport.training.negatives import draw_candidates
from recreport.training.splitting import draw_split, draw_validation, given_split
from recreport.training.stored_splits import RECORD, StoredSplit, fingerprint


def split_data(study: Study, cache: Cache) -> tuple[StoredData, dict[str, StoredSplit]]:
    """Return the study's data, and its splits by the name of their repetition. Nothing is trained."""
    assert study.data is not None
    split = study.split or Split.model_validate({})
    source = study.data.source
    # MovieLens's folders and archives have one column of times.
    if split.method in ("last", "time") and source and not holds_data_set(source):
        refuse_rival_times(source)
    dataset = load_data(study.data, study.seed, cache, study.prepare)
    if split.test:
        return dataset, dict(_given_splits(dataset, split, split.test, study.seed, cache))
    strata = _strata(study.users or dataset.attributes("users"), split.stratify)
    return dataset, dict(_drawn_splits(dataset, split, strata, study.seed, cache))


def check_splits(study: Study, splits: Sequence[StoredSplit]) -> None:
    """Raise a UserError if these are not the splits on which the study's outside lists were made."""
    split = study.split or Split.model_validate({})
    if study.fingerprint:
        if (own := fingerprint(splits)) not in study.fingerprint:
            raise UserError(
                f"The split's fingerprint is {own}, and the study names {', '.join(study.fingerprint)}. So "
                "`data`, `prepare`, `split` or `seed` is not as it was when the split was written. Put that "
                "back, or run `recreport split` and make the lists again."
            )
    elif study.systems and not study.trains_all:
        _refuse_split_by_lot(split, splits)
        for file in split.test.files if split.test else ():
            _refuse_other_training_rows(file, splits)


def _refuse_split_by_lot(split: Split, splits: Sequence[StoredSplit]) -> None:
    """Lists made elsewhere need a split that their maker can have had, which one drawn here is not."""
    if split.method == "random" or split.is_cold:
        cause = "draws its test rows at random"
    elif split.method == "last" and split.users is not None:
        cause = "draws its test users at random"
    elif split.negatives:
        cause = "draws its negatives at random"
    elif split.test and split.validation:
        cause = "draws its validation rows at random"
    elif ties := max(stored.facts.get("users_with_ties", 0) for stored in splits):
        cause = f"chooses by lot between rows with one timestamp (users with such a tie: {ties:,})"
    else:
        return
    raise UserError(
        f"This split {cause}, so lists made elsewhere may have been trained on other rows, even on its test "
        "rows. Set 'split' to the file of test rows that they were made for. Or run `recreport split STUDY "
        "-o DIR`, make the lists from its train.csv, and add the `fingerprint` that it prints to the study."
    )


def _refuse_other_training_rows(test_file: Path, splits: Sequence[StoredSplit]) -> None:
    """An exported test file gives its split back only beside the same data, filters and validation rows."""
    if not (record := test_file.with_name(RECORD)).is_file():
        return
    try:
        exported = dict(json.loads(record.read_text("utf-8"))["checksums"])
    except (LookupError, TypeError, ValueError):
        return  # Another tool's file of the same name.
    for stored in splits:
        if stored.checksums["test"] == exported.get("test") and stored.checksums != exported:
            raise UserError(
                f"{test_file.name} was written by `recreport split` with other training rows or candidates "
                "than this study has. Give `data`, `prepare` and `split` as they were then, and add the "
                f"`fingerprint` in {RECORD}."
            )


def _stored(cache: Cache, dataset: StoredData, key: object, fill: Callable[[Path], None]) -> StoredSplit:
    modules = ("splitting", "study_splits", "stored_splits", "negatives")
    code = code_digest(*(f"training/{name}.py" for name in modules), "support/seeds.py"), versions("numpy")
    return StoredSplit(cache.folder("splits", digest(dataset.content, key, code), fill))


def _further_parts(
    rows: pa.Table, train: pa.Table, test: pa.Table, split: Split, seed: int, name: str
) -> dict[str, pa.Table]:
    """The parts of a split with any validation rows and candidates, which leave its test rows as they are."""
    parts = {"train": train, "test": test}
    if split.validation:
        held = draw_validation(train, test, split, len(rows), generator(seed, "validation", name))
        parts |= {"train": train.filter(~held), "validation": train.filter(held)}
    if split.negatives:
        parts["candidates"] = draw_candidates(rows, test, split.negatives, generator(seed, "negatives", name))
    return parts


def _drawn_splits(
    dataset: StoredData, split: Split, strata: pa.Table | None, seed: int, cache: Cache
) -> Iterator[tuple[str, StoredSplit]]:
    def fill(number: int, folder: Path) -> None:
        rows = dataset.rows
        train, test, too_few, ties = draw_split(rows, split, generator(seed, "split", number), strata)
        parts = _further_parts(rows, rows.filter(train), rows.filter(test), split, seed, str(number))
        StoredSplit(folder).write(parts, users_too_small=too_few, users_with_ties=ties)

    settings = split.model_dump(exclude={"repetitions", "seeds"}), table_digest(strata) if strata else None
    for number in range(1, (split.repetitions or 1) + 1 if split.is_sampled else 2):
        yield str(number), _stored(cache, dataset, (settings, seed, number), partial(fill, number))


def _given_splits(
    dataset: StoredData, split: Split, file: Source, seed: int, cache: Cache
) -> Iterator[tuple[str, StoredSplit]]:
    def fill(name: str, given: pa.Table, folder: Path) -> None:
        train, test = given_split(dataset.rows, given)
        pairs = pa.concat_tables(part.select(["user", "item"]) for part in (train, test))
        StoredSplit(folder).write(_further_parts(pairs, train, test, split, seed, name))

    rows = read_interactions(file).table
    labels = (
        rows["repetition"].cast(pa.string())
        if "repetition" in rows.column_names
        else pa.repeat("1", len(rows))
    )
    names = sorted(labels.unique().to_pylist(), key=natural_order)
    limits.refuse_over(len(names), limits.REPETITIONS, "repetitions")
    if 1 < len(names) < (split.repetitions or 0):
        raise UserError(
            f"split.repetitions is {split.repetitions}, but {file.label} holds only {len(names)}."
        )
    for name in names[: split.repetitions]:
        test = in_order(rows.filter(pc.equal(labels, name)))
        drawn = (split.validation, split.negatives, seed, name) if split.validation or split.negatives else ()
        yield name, _stored(cache, dataset, (table_digest(test), drawn), partial(fill, name, test))


def _strata(users: Source | None, attribute: str | None) -> pa.Table | None:
    if attribute is None:
        return None
    if users is None:
        raise UserError(f"Stratifying by '{attribute}' needs 'users', a table of user attributes.")
    table = read_users(users)
    columns = {name.casefold(): name for name in table.column_names[1:]}
    if attribute.casefold() not in columns:
        raise UserError(
            f"Cannot stratify: {users.label} has no '{attribute}'. {nearest(attribute, columns.values())}"
        )
    return pa.table({"user": table["user"], "stratum": table[columns[attribute.casefold()]]})
