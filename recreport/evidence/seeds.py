"""Line up the training runs of systems that have different seeds, or different numbers of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from recreport.data import Codes, Scenario, ScoredUnits, Scores
from recreport.inputs.scenarios import in_natural_order


class Slot(NamedTuple):
    """One run of every system."""

    name: str
    seeds: dict[str, str]
    """The seed of each system whose lists name one."""
    repeated: frozenset[str] = frozenset()
    """The systems that have run out of seeds. They show an earlier run again, which is not scored twice."""


def seed_slots(seeds: Mapping[str, Sequence[str]]) -> list[Slot]:
    """Return as many slots as the system with the most seeds has, given each system's seeds in order.

    A system with one seed is taken as fixed, and serves every slot. Seeds of the same name share a slot.
    """
    names: Sequence[str] = max(seeds.values(), key=len) if seeds else []
    if len(names) < 2:
        return [Slot("", {system: own[0] for system, own in seeds.items() if own})]
    several = [set(own) for own in seeds.values() if len(own) > 1]
    # Any two systems must meet in two slots at least, or they could not be compared slot by slot.
    by_name = set.union(*several) == set(names) and len(set.intersection(*several)) > 1
    slots = []
    for place, name in enumerate(names):
        chosen, repeated = {}, set()
        for system, own in ((system, own) for system, own in seeds.items() if own):
            is_own = name in own if by_name else place < len(own)
            chosen[system] = name if by_name and is_own else own[place % len(own)]
            if len(own) > 1 and not is_own:
                repeated.add(system)
        slots.append(Slot(name if by_name else f"run {place + 1}", chosen, frozenset(repeated)))
    return slots


def runs_by_scenario(scores: Scores) -> dict[Scenario, dict[str, ScoredUnits]]:
    """Return the scores of each seed, under the scenario that the seeds have in common."""
    runs: dict[Scenario, dict[str, ScoredUnits]] = {}
    for scenario, units in scores.scenarios.items():
        runs.setdefault(replace(scenario, seed=""), {})[scenario.seed] = units
    return {scenario: runs[scenario] for scenario in in_natural_order(runs)}


def unit_keys(runs: Sequence[ScoredUnits]) -> Codes:
    """Return a key for each unit of these runs, end to end. A unit has the same key in every run."""
    keys = np.concatenate([units.user for units in runs]).astype(np.int64) << 32
    if runs[0].request_ids is not None:
        keys |= pa.concat_arrays([units.request_ids for units in runs]).dictionary_encode().indices.to_numpy()
    return keys


def with_seeds_lined_up(scores: Scores) -> Scores:
    """Return paired scores with a scenario for each slot, so that systems meet whatever their seeds."""
    if scores.user_ids is None or not any(scenario.seed for scenario in scores.scenarios):
        return scores
    scenarios: dict[Scenario, ScoredUnits] = {}
    for scenario, runs in runs_by_scenario(scores).items():
        scored = {
            (system, seed)
            for seed, units in runs.items()
            for (system, _), values in units.values.items()
            if not np.isnan(values).all()
        }
        seeds = {system: [seed for seed in runs if (system, seed) in scored] for system in scores.systems}
        if all(len(own) in (0, len(runs)) for own in seeds.values()):
            scenarios |= {replace(scenario, seed=seed): units for seed, units in runs.items()}
        else:
            scenarios |= {replace(scenario, seed=slot.name): _fill(slot, runs) for slot in seed_slots(seeds)}
    return replace(scores, scenarios=scenarios)


def _fill(slot: Slot, runs: Mapping[str, ScoredUnits]) -> ScoredUnits:
    """Each system's scores from its own seed, over the units that any of those seeds has."""
    seeds = {system: seed for system, seed in slot.seeds.items() if system not in slot.repeated}
    used = {seed: runs[seed] for seed in seeds.values()}
    parts = list(used.values())
    _, first, unit = np.unique(unit_keys(parts), return_index=True, return_inverse=True)
    ends = np.cumsum([len(part.user) for part in parts])
    places = dict(zip(used, np.split(unit, ends[:-1]), strict=True))
    values = {key: np.full(len(first), np.nan) for key in parts[0].values}
    for (system, measure), column in values.items():
        if system in seeds:
            column[places[seeds[system]]] = used[seeds[system]].values[system, measure]
    request_ids = attributes = None
    if parts[0].request_ids is not None:
        request_ids = pa.concat_arrays([part.request_ids for part in parts]).take(first)
    if parts[0].request_attributes is not None:
        attributes = pa.concat_tables([part.request_attributes for part in parts]).take(first)
    user = np.concatenate([part.user for part in parts])[first]
    return ScoredUnits(user, values, request_ids, attributes, out_of_seeds=slot.repeated)
