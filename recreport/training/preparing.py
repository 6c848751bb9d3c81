"""Turn a study that has `data` into files of truth, training rows and lists, like any other tool's."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Scenario
from recreport.errors import UserError, nearest
from recreport.features import hooks
from recreport.inputs import read_interactions, read_users
from recreport.inputs.interactions import holds_data_set
from recreport.inputs.rival_times import refuse_rival_times
from recreport.inputs.scenarios import natural_order
from recreport.study import Source, Study
from recreport.study.training import Data, Split
from recreport.support import limits
from recreport.support.cache import Cache, code_digest, digest, versions
from recreport.support.seeds import generator
from recreport.training.dataset import StoredData, in_order, load_data, source_at, table_digest
from recreport.training.grids import Choices, grid_systems, validation_split
from recreport.training.methods import describe
from recreport.training.recipes import recipe_for
from recreport.training.splitting import StoredSplit, draw_split, given_split
from recreport.training.training import Training, run_jobs


@dataclass(frozen=True)
class TrainedSplit:
    """One split, trained on once. Those with the same `split` differ only in their training seed."""

    truth: Source
    train: Source
    lists: dict[str, Source]
    split: str
    jobs: dict[str, Training]


@dataclass(frozen=True)
class Prepared:
    scenarios: dict[Scenario, TrainedSplit]
    """Whichever of split and seed varies is the repetition. A scenario names a seed only where both do."""
    users: Source | None
    """The study's own table, else the one that came with the data; so too `items`."""
    items: Source | None
    facts: dict[str, Any]
    """What the methods appendix says of the data, the split and the systems, as values that JSON can hold."""
    readings: dict[str, str]
    """How each file was read, in a line, by the setting that names it."""


def prepare(study: Study, cache: Cache, scheduler: str | None = None) -> Prepared:
    """Also trains what the designs and grids need, so that their faults show before any training."""
    prepared = _plan(study, cache)
    variants = [variant for hook in hooks("studies_to_train") for variant in hook(study)]
    variants += [
        grid_study(study, prepared, name)[0] for name, system in study.trained_systems.items() if system.grid
    ]
    plans = [prepared, *(_plan(variant, cache) for variant in variants)]
    jobs = (job for plan in plans for trained in plan.scenarios.values() for job in trained.jobs.values())
    run_jobs(jobs, cache.root, scheduler)
    if study.split and study.split.test:
        prepared.readings["split"] = read_interactions(study.split.test).reading
    return prepared


def grid_study(study: Study, prepared: Prepared, system: str) -> tuple[Study, Choices]:
    """Return a study on validation data whose systems are one system's settings, and each one's choices.

    The first is the system as tested. The data is the first training set, so it holds no row of that test.
    """
    systems, choices = grid_systems(study.trained_systems[system])
    data = Data.model_validate({"source": next(iter(prepared.scenarios.values())).train})
    split = validation_split(study.split or Split.model_validate({}), prepared.facts)
    changes = {"users": prepared.users, "items": prepared.items, "baseline": None, "comparisons": "baseline"}
    return study.variant(data=data, split=split, systems=systems, **changes), choices


def split_data(study: Study, cache: Cache) -> tuple[StoredData, dict[str, StoredSplit]]:
    """Return the study's data, and its splits by the name of their repetition. Nothing is trained."""
    assert study.data is not None
    split = study.split or Split.model_validate({})
    source = study.data.source
    # MovieLens's folders and archives have one column of times.
    if split.method in ("last", "time") and source and not holds_data_set(source):
        refuse_rival_times(source)
    dataset = load_data(study.data, study.seed, cache)
    if split.test:
        return dataset, dict(_given_splits(dataset, split, split.test, cache))
    strata = _strata(study.users or dataset.attributes("users"), split.stratify)
    return dataset, dict(_drawn_splits(dataset, split, strata, study.seed, cache))


def validation_rows(study: Study, cache: Cache) -> Path | None:
    """Return the file of those training rows on which the study's grids are tried, if it has a grid."""
    tuned = next((name for name, system in study.trained_systems.items() if system.grid), None)
    if tuned is None:
        return None
    # The split does not depend on the systems, and to plan them would need LensKit.
    prepared = _plan(study.model_copy(update={"systems": {}}), cache)
    (split,) = split_data(grid_study(study, prepared, tuned)[0], cache)[1].values()
    return split.test


def _refuse_split_by_lot(split: Split, splits: Iterable[StoredSplit]) -> None:
    """Lists made elsewhere need a split that their maker can have had, which one drawn here is not."""
    if split.method == "random":
        cause = "draws its test rows at random"
    elif split.method == "last" and split.users is not None:
        cause = "draws its test users at random"
    elif ties := max(stored.facts.get("users_with_ties", 0) for stored in splits):
        cause = f"chooses by lot between rows with one timestamp (users with such a tie: {ties:,})"
    else:
        return
    raise UserError(
        f"This split {cause}, so lists made elsewhere may have been trained on other rows, even on its test "
        "rows. Set 'split' to the file of test rows that they were made for. Or run `recreport split STUDY "
        "-o DIR`, make the lists from its train.csv, and set `split: DIR/test.csv`."
    )


def _plan(study: Study, cache: Cache) -> Prepared:
    split = study.split or Split.model_validate({})
    recipes = {name: recipe_for(name, system) for name, system in study.trained_systems.items()}
    dataset, splits = split_data(study, cache)
    if study.systems and not study.trains_all:
        _refuse_split_by_lot(split, splits.values())
    users = study.users or dataset.attributes("users")
    # Where there is only one way to split, a repetition is a new training seed.
    seeds = split.seeds if len(splits) > 1 else split.seeds * (split.repetitions or 1)
    limits.refuse_over(len(splits) * seeds, limits.REPETITIONS, "repetitions")
    scenarios: dict[Scenario, TrainedSplit] = {}
    for name, stored in splits.items():
        for number in range(1, seeds + 1):
            # The first run takes the study's seed as it is, so that a plain LensKit script can repeat it.
            drawn = int(generator(study.seed, "training", name, number).integers(2**31))
            seed = drawn if scenarios else study.seed
            jobs = {
                system: Training(recipe, stored, seed, study.list_length)
                for system, recipe in recipes.items()
            }
            lists = {system: source_at(job.file(cache.root)) for system, job in jobs.items()}
            varied = [str(part) for part, count in ((name, len(splits)), (number, seeds)) if count > 1]
            scenario = Scenario(
                repetition=varied[0] if varied else "", seed=varied[1] if len(varied) > 1 else ""
            )
            scenarios[scenario] = TrainedSplit(
                source_at(stored.test), source_at(stored.train), lists, name, jobs
            )
    facts = describe(study, split, dataset, list(splits.values()), seeds, recipes) | {"size": dataset.facts}
    return Prepared(
        scenarios, users, study.items or dataset.attributes("items"), facts, dataset.readings(study.threshold)
    )


def _stored(cache: Cache, dataset: StoredData, key: object, fill: Callable[[Path], None]) -> StoredSplit:
    code = (
        code_digest("training/splitting.py", "training/preparing.py", "support/seeds.py"),
        versions("numpy"),
    )
    return StoredSplit(cache.folder("splits", digest(dataset.content, key, code), fill))


def _drawn_splits(
    dataset: StoredData, split: Split, strata: pa.Table | None, seed: int, cache: Cache
) -> Iterator[tuple[str, StoredSplit]]:
    def fill(number: int, folder: Path) -> None:
        train, test, too_few, ties = draw_split(dataset.rows, split, generator(seed, "split", number), strata)
        StoredSplit(folder).write(
            dataset.rows.filter(train),
            dataset.rows.filter(test),
            users_too_small=too_few,
            users_with_ties=ties,
        )

    settings = split.model_dump(exclude={"repetitions", "seeds"}), table_digest(strata) if strata else None
    for number in range(1, (split.repetitions or 1) + 1 if split.is_sampled else 2):
        yield str(number), _stored(cache, dataset, (settings, seed, number), partial(fill, number))


def _given_splits(
    dataset: StoredData, split: Split, file: Source, cache: Cache
) -> Iterator[tuple[str, StoredSplit]]:
    def fill(test: pa.Table, folder: Path) -> None:
        StoredSplit(folder).write(*given_split(dataset.rows, test))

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
        yield name, _stored(cache, dataset, table_digest(test), partial(fill, test))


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
