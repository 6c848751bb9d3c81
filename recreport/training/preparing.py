"""Turn a study that has `data` into files of truth, training rows and lists, like any other tool's."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recreport.data import Scenario
from recreport.features import hooks
from recreport.inputs import read_interactions
from recreport.study import Source, Study
from recreport.study.training import Split
from recreport.support import limits
from recreport.support.cache import Cache
from recreport.support.seeds import generator
from recreport.training.dataset import source_at
from recreport.training.grids import Winners, grid_study, grid_systems
from recreport.training.methods import describe
from recreport.training.recipes import Recipe, recipe_for
from recreport.training.study_splits import check_splits, split_data
from recreport.training.training import Training, run_jobs


@dataclass(frozen=True)
class TrainedSplit:
    """One split, trained on once. Those with the same `split` differ only in their training seed."""

    truth: Source
    train: Source
    """With any validation rows, since the lists should leave those out too."""
    lists: dict[str, Source]
    split: str
    jobs: dict[str, Training]
    candidates: Path | None
    """Each test user's test items and sampled negatives, where the split has those."""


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
    winners: Winners


ChooseSetting = Callable[[Study, Prepared, str], str]
"""Takes a study of a grid's settings, its trained lists and an aim, and returns the winner's label."""


def prepare(
    study: Study, cache: Cache, scheduler: str | None = None, choose: ChooseSetting | None = None
) -> Prepared:
    """Split the data and train every system. A study with a grid needs `choose`, which picks its winners.

    What the designs need is trained along with it, so that their faults show before any training.
    """
    studies = [study, *(variant for hook in hooks("studies_to_train") for variant in hook(study))]
    grids = [_grid_studies(one, cache) for one in studies]
    tried = [{key: _plan(grid, cache, {}) for key, grid in own.items()} for own in grids]
    untuned = [_plan(one, cache, {}) for one in studies]
    _train([*untuned, *(plan for plans in tried for plan in plans.values())], cache, scheduler)
    winners: Winners = {}
    for (system, split), grid in grids[0].items():
        assert choose is not None
        aim = study.trained_systems[system].aim
        winners.setdefault(system, {})[split] = choose(grid, tried[0][system, split], aim)
    prepared = _plan(study, cache, winners) if winners else untuned[0]
    _train([prepared], cache, scheduler)
    first = next(iter(prepared.scenarios.values()))
    prepared.facts["systems"] = {name: job.resolved_settings(cache.root) for name, job in first.jobs.items()}
    if study.split and study.split.test:
        prepared.readings["split"] = read_interactions(study.split.test).reading
    return prepared


def _train(plans: Iterable[Prepared], cache: Cache, scheduler: str | None) -> None:
    jobs = (job for plan in plans for trained in plan.scenarios.values() for job in trained.jobs.values())
    run_jobs(jobs, cache.root, scheduler)


def _grid_studies(study: Study, cache: Cache) -> dict[tuple[str, str], Study]:
    """By system and split, the study in which that system's grid is tried."""
    if not (tuned := [name for name, system in study.trained_systems.items() if system.grid]):
        return {}
    dataset, splits = split_data(study, cache)
    return {
        (system, name): grid_study(study, dataset, stored, system)
        for system in tuned
        for name, stored in splits.items()
    }


def _plan(study: Study, cache: Cache, winners: Winners) -> Prepared:
    """The files that the study will have once trained. A system whose grid has no winner yet is left out."""
    split = study.split or Split.model_validate({})
    dataset, splits = split_data(study, cache)
    check_splits(study, list(splits.values()))
    recipes: dict[str, dict[str, Recipe]] = {}
    for name, system in study.trained_systems.items():
        if name in winners:
            settings = grid_systems(system)[0]
            recipes[name] = {key: recipe_for(name, settings[label]) for key, label in winners[name].items()}
        elif not system.grid:
            recipes[name] = dict.fromkeys(splits, recipe_for(name, system))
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
                system: Training(by_split[name], stored, seed, study.list_length)
                for system, by_split in recipes.items()
            }
            lists = {system: source_at(job.file(cache.root)) for system, job in jobs.items()}
            varied = [str(part) for part, count in ((name, len(splits)), (number, seeds)) if count > 1]
            scenario = Scenario(
                repetition=varied[0] if varied else "", seed=varied[1] if len(varied) > 1 else ""
            )
            scenarios[scenario] = TrainedSplit(
                source_at(stored.test),
                source_at(stored.known),
                lists,
                name,
                jobs,
                stored.parts.get("candidates"),
            )
    facts = describe(study, split, dataset, list(splits.values()), seeds) | {"size": dataset.facts}
    items = study.items or dataset.attributes("items")
    return Prepared(scenarios, users, items, facts, dataset.readings(study.threshold), winners)
