"""What simulated worlds with known preferences say of the study's metrics and systems.

Each world's value is itself a mean over hundreds of users, so Student's interval needs no guard.
"""

from itertools import zip_longest

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.metrics import Metric
from recreport.results import Measure
from recreport.simulation.analyses.power import add_power
from recreport.simulation.pages.simulation import LoopFacts, SimulationFacts, WorldFacts
from recreport.simulation.settings import Simulation, SimulationStudy
from recreport.simulation.worlds.drawing import Counts, Draw, draw_worlds, real_counts
from recreport.simulation.worlds.judging import GROUPS, TRUTHS, mean_scores, track, truths
from recreport.simulation.worlds.playing import SHOWN, TAKE_UP, Play
from recreport.stats import student_mean
from recreport.support.seeds import generator
from recreport.training.recipes import recipe_for
from recreport.training.simulator import LIKED
from recreport.training.training import run_jobs

BIASES = ("popularity-bias", "selection-bias")
UTILITY = Measure("true-utility", "True utility")
LOOP_GINI = Measure("loop-gini", "Gini index of exposure", higher_is_better=False)

declare_statistics(
    *("worlds", "users", "items", "rounds", *BIASES),
    *("activity-median", "activity-p90", "popularity-gini", "popularity-top-tenth"),
    *("simulated-mean", "missing-data-error", "not-at-random-error", "wrong-winner"),
    *(f"not-at-random-error-by-{bias}" for bias in BIASES),
    *("by-round", "first-round", "last-round", "retraining-effect"),
)


@section("simulation", Part.OTHER_DESIGNS)
def simulation(evidence: Evidence, out: Findings) -> SimulationFacts | None:
    """Say how many users the study needs, and try its LensKit systems in simulated worlds."""
    study = SimulationStudy.of(evidence.study)
    if evidence.observations is None:
        return None
    if study.simulation is None:
        out.skip("Simulation and power", "simulation")
        return None
    power, worlds = add_power(out, evidence.observations, study.simulation.differences), None
    if study.simulation.runs and not study.trained_systems:
        out.skip("Simulated worlds", "LensKit systems, which can be trained in them")
    elif study.simulation.runs:
        worlds = add_worlds(evidence, out, study.simulation)
    return SimulationFacts(worlds, power) if worlds or power else None


def add_worlds(evidence: Evidence, out: Findings, settings: Simulation) -> WorldFacts:
    """Train and score the systems in each world, after Tian and Ekstrand (2020), and run the loops."""
    study, root = evidence.study, evidence.cache.root
    train = evidence.trials[0].train
    real = real_counts(train, settings, study.seed) if settings.fit and train else None
    draws = draw_worlds(settings, study.seed, real)
    recipes = [recipe_for(name, system) for name, system in study.trained_systems.items()]
    once = [[Play(recipe, draw, length=study.list_length) for recipe in recipes] for draw in draws]
    loops = [
        [Play(recipe, draw, rounds=settings.rounds, patience=study.patience) for recipe in recipes]
        for draw in draws[: settings.loops]
    ]
    run_jobs((play for plays in (*loops, *once) for play in plays), root, study.scheduler)

    means, shapes, histories = [], [], []
    for draw, plays, looped in zip_longest(draws, once, loops):
        world, seen, held_out = draw.unfold()
        known = truths(world, seen, held_out, generator(study.seed, "random test items", draw.number))
        lists = [play.result(root) for play in plays]
        means.append([[mean_scores(shown, truth, evidence.metrics) for shown in lists] for truth in known])
        shapes.append(Counts.of(world).shape)
        if looped:
            histories.append([track(world, play.result(root), study.patience) for play in looped])

    systems, design = [recipe.name for recipe in recipes], stats.Design(study.confidence)
    for metric, values in zip(evidence.metrics, np.moveaxis(np.array(means), -1, 0), strict=True):
        add_errors(out, metric, dict(zip(TRUTHS, values.swapaxes(0, 1), strict=True)), systems, draws)
    for name in shapes[0]:
        out.add("simulation", name, student_mean(np.array([shape[name] for shape in shapes]), design))
        if real:
            out.add("simulation", name, real.shape[name], len(real.activity), scenario="data=real")
    for name, drawn in _biases(draws).items():
        out.add(
            "simulation", name, stats.Estimate(float(np.median(drawn)), min(drawn), max(drawn), len(drawn))
        )
    sizes = {"worlds": len(draws), "users": draws[0].settings.users, "items": draws[0].settings.items}
    for name, size in sizes.items():
        out.add("simulation", name, size)
    loop = add_feedback(out, np.array(histories), systems) if histories else None
    return WorldFacts(len(draws), sizes["users"], sizes["items"], real is not None, LIKED, loop)


def _biases(draws: list[Draw]) -> dict[str, list[float]]:
    return {name: [getattr(draw.settings, name.replace("-", "_")) for draw in draws] for name in BIASES}


def add_errors(
    out: Findings, metric: Metric, means: dict[str, Floats], systems: list[str], draws: list[Draw]
) -> None:
    """Add the errors that missing data causes. `means` has, for each truth, means by world and system."""
    design = stats.Design(out.study.confidence)
    for at, system in enumerate(systems):
        own = {truth: values[:, at] for truth, values in means.items()}
        for truth, values in own.items():
            mean = student_mean(values, design, metric.bounds)
            out.add(metric.name, "simulated-mean", mean, system=system, scenario=f"truth={truth}")
        bias = own["observed"] - own["random"]
        out.add(
            metric.name,
            "missing-data-error",
            student_mean(own["observed"] - own["complete"], design),
            system=system,
        )
        out.add(metric.name, "not-at-random-error", student_mean(bias, design), system=system)
        for name, drawn in _biases(draws).items():
            if len(set(drawn)) > 1:
                out.curve(metric.name, f"not-at-random-error-by-{name}", drawn, bias, system=system)
    if len(systems) > 1:
        merit = {truth: values if metric.higher_is_better else -values for truth, values in means.items()}
        for truth in ("random", "observed"):
            picked = merit["complete"][np.arange(len(draws)), merit[truth].argmax(axis=1)]
            wrong = stats.share(picked < merit["complete"].max(axis=1), design)
            out.add(metric.name, "wrong-winner", wrong, scenario=f"truth={truth}")


def add_feedback(out: Findings, histories: Floats, systems: list[str]) -> LoopFacts:
    """Add the loop's rows. `histories` is by world, system, round, arm and the outcomes of `track`."""
    design, rounds = stats.Design(out.study.confidence), np.arange(histories.shape[2])
    out.define([UTILITY, LOOP_GINI])
    outcomes = [*((UTILITY, group) for group in GROUPS), (LOOP_GINI, "")]
    for (measure, group), by_system in zip(outcomes, np.moveaxis(histories, (4, 1), (0, 1)), strict=True):
        tests = []
        for system, values in zip(systems, by_system, strict=True):
            keys = {"system": system, "group": group}
            path = [student_mean(column, design, stats.UNIT) for column in values[:, :, 0].T]
            out.curve(
                measure.name,
                "by-round",
                rounds,
                *zip(*((e.value, e.low, e.high) for e in path), strict=True),
                **keys,
            )
            out.add(measure.name, "first-round", path[0], **keys)
            out.add(measure.name, "last-round", path[-1], **keys)
            effect = student_mean(values[:, -1, 0] - values[:, -1, 1], design)
            tests.append(out.add_tested(measure.name, "retraining-effect", effect, **keys))
        out.adjust(tests, f"retraining effects on {measure.name}" + f" for {group}" * bool(group))
    out.add("simulation", "rounds", len(rounds), len(histories))
    return LoopFacts(len(histories), len(rounds), SHOWN, TAKE_UP[1:].tolist())
