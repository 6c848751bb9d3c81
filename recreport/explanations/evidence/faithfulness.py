"""Whether the explanations are why the items were recommended: each system's counterfactual test."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from recreport.data import PLAIN, Codes, Floats, Scenario
from recreport.errors import UserError, nearest
from recreport.evidence.gathering import Evidence
from recreport.evidence.trials import Trial
from recreport.explanations.data import Probe, Probes
from recreport.explanations.evidence.aligned import AlignedScores, by_user, observe
from recreport.explanations.evidence.content import Content
from recreport.explanations.inputs.counterfactuals import read_counterfactuals
from recreport.explanations.measures.counterfactual import ignores_inputs, list_performance, score_probes
from recreport.explanations.models.asking import TRIES_PER_PAIR, Examiner, Parts, load_model
from recreport.explanations.settings import Explainer, ExplanationStudy
from recreport.inputs.scenarios import in_natural_order, serving
from recreport.stats import Design
from recreport.support.arrays import distinct_values
from recreport.support.cache import code_digest, digest
from recreport.support.progress import say
from recreport.support.seeds import generator

Supplied = list[tuple[str, str, Parts]]


@dataclass(frozen=True)
class Faithfulness:
    """Each system's counterfactual test, and its scores."""

    tests: dict[str, Probes]
    aligned: AlignedScores | None
    """Of the systems that have something to test and that heed their inputs."""


def measure_faithfulness(evidence: Evidence, content: Content | None) -> Faithfulness | None:
    """Test each system that has the means, and score the tests. Returns None if no system has."""
    study = ExplanationStudy.of(evidence.study)
    asked = {name: _test(evidence, name, system, content) for name, system in study.explanations.items()}
    if not (tests := {name: test for name, test in asked.items() if test is not None}):
        return None
    heeding = {
        name: test.probes for name, test in tests.items() if test.probes and not ignores_inputs(test.probes)
    }
    if not heeding:
        return Faithfulness(tests, None)
    performance = partial(_performance, evidence) if evidence.trials else None
    scores = {name: score_probes(probes, performance) for name, probes in heeding.items()}
    rows, users, scenarios = _line_up(heeding)
    aligned = observe(study, "recommendation", scores, rows, users, trials=design_of(study, scenarios))
    return Faithfulness(tests, aligned)


def design_of(study: ExplanationStudy, scenarios: Sequence[Scenario]) -> Design:
    """Return the design of rows from these scenarios. Splits and seeds are random, and periods are not."""
    repetition, seed = (
        np.unique([getattr(scenario, name) for scenario in scenarios], return_inverse=True)[1]
        for name in ("repetition", "seed")
    )
    return Design(
        study.confidence, None, repetition if repetition.any() else None, seed if seed.any() else None
    )


def _line_up(probes: Mapping[str, list[Probe]]) -> tuple[dict[str, Codes], pa.Array, list[Scenario]]:
    """Pair the systems by user within each scenario. Gives their rows, and each pair's user and scenario."""
    scenarios = in_natural_order(probe.scenario for own in probes.values() for probe in own)
    parts = [
        by_user(
            {
                name: pa.array([one.user if one.scenario == scenario else None for one in own], pa.string())
                for name, own in probes.items()
            }
        )
        for scenario in scenarios
    ]
    rows = {name: np.concatenate([own[name] for own, _ in parts]) for name in probes}
    each = [
        scenario for scenario, (_, users) in zip(scenarios, parts, strict=True) for _ in range(len(users))
    ]
    return rows, pa.concat_arrays([users for _, users in parts]), each


def _performance(evidence: Evidence, probes: Sequence[Probe], condition: str) -> Floats:
    """The primary ranking metric of each probe's list, against the truth of the probe's own scenario."""
    values, metric = np.full(len(probes), np.nan), evidence.metrics[0]
    for scenario in dict.fromkeys(probe.scenario for probe in probes):
        fitting = (
            trial
            for trial in evidence.trials
            if scenario.includes(trial.scenario) or trial.scenario.includes(scenario)
        )
        if trial := next(fitting, None):
            rows = [at for at, probe in enumerate(probes) if probe.scenario == scenario]
            users, lists = [probes[at].user for at in rows], [probes[at].lists[condition] for at in rows]
            values[rows] = list_performance(
                trial.corpus, trial.truth, metric, evidence.study.patience, users, lists
            )
    return values


def _test(evidence: Evidence, name: str, system: Explainer, content: Content | None) -> Probes | None:
    study = ExplanationStudy.of(evidence.study)
    options = study.explanation_options
    own = content.pairs.systems.get(name) if content else None
    if system.counterfactuals:
        return read_counterfactuals(system.counterfactuals, options.top)
    if system.model is not None:
        say(f"asking {name}'s model again")
        examiner = Examiner(name, load_model(name, system), options, study.seed)
        if content and own:
            supplied = _supplied(content, name, study.seed)
            return examiner.examine(supplied, "the explanations that it supplied", own.evidence is not None)
        explanations = examiner.own_explanations(_test_users(evidence, name))
        return examiner.examine(explanations, "the explanations that its model gives", by_history=True)
    if system.history and name not in study.trained_systems:
        raise UserError(
            f"'history' explains a system that this study trains with LensKit, and '{name}' is none. "
            + nearest(name, study.trained_systems)
        )
    if system.history:
        return _test_repetitions(evidence, name)
    if content and own and own.evidence is not None and name in study.trained_systems:
        pairs = _supplied(content, name, study.seed)
        # A table holds the explanations of one trained model, which is taken to be the first.
        tried = list(islice(pairs, TRIES_PER_PAIR * options.sample))
        return _test_lenskit(evidence, name, evidence.trials[0], options.sample, tried)
    return None


def _test_users(evidence: Evidence, name: str) -> list[str]:
    if not evidence.trials:
        raise UserError(
            f"The model of '{name}' needs users to ask about: give its explanations, or a 'truth'."
        )
    return _users_of(evidence.trials[0])


def _users_of(trial: Trial) -> list[str]:
    return trial.corpus.user_ids.take(distinct_values(trial.truth.user)).to_pylist()


def _supplied(content: Content, name: str, seed: int) -> Iterator[tuple[str, str, Parts]]:
    """A system's explanations, in a random order that is the same for every system."""
    pairs, own = content.pairs, content.pairs.systems[name]
    parts = own.evidence if own.evidence is not None else content.aligned.scores[name].features
    if pairs.user is None or pairs.item is None or parts is None:
        raise UserError(
            f"Testing the explanations of '{name}' needs their user, item, and evidence or features."
        )
    order = generator(seed, "counterfactual sample").permutation(len(pairs))
    for row in order[own.given[order]].tolist():
        yield pairs.user[row].as_py(), pairs.item[row].as_py(), dict.fromkeys(parts[row].as_py())


def _test_repetitions(evidence: Evidence, name: str) -> Probes:
    """Share the sample among the models that were trained for each split and seed, and pool the tests."""
    study, tests = ExplanationStudy.of(evidence.study), []
    trials = evidence.trials[: study.explanation_options.sample]
    for trial, share in zip(
        trials, np.array_split(range(study.explanation_options.sample), len(trials)), strict=True
    ):
        tests.append(_test_lenskit(evidence, name, trial, len(share), None))
    if not all(test.repeatable for test in tests):
        return Probes([], tests[0].method, repeatable=False)
    return replace(
        tests[0],
        probes=[probe for test in tests for probe in test.probes],
        by_history=any(test.by_history for test in tests),
        unexplained=[probe for test in tests for probe in test.unexplained],
        not_recommended=sum(test.not_recommended for test in tests),
    )


def _test_lenskit(
    evidence: Evidence, name: str, trial: Trial, sample: int, supplied: Supplied | None
) -> Probes:
    assert evidence.prepared is not None
    study = ExplanationStudy.of(evidence.study)
    options = study.explanation_options.model_copy(update={"sample": sample})
    trained = evidence.prepared.scenarios
    # Where only another system's lists vary by seed, one model serves all the trials.
    job, users = trained[serving(trial.scenario, trained) or PLAIN].jobs[name], _users_of(trial)
    # Each trial asks about other users.
    seed = (
        study.seed
        if trial is evidence.trials[0]
        else int(generator(study.seed, trial.scenario).integers(2**31))
    )

    def fill(folder: Path) -> None:
        say(f"asking {name} again, with altered histories")
        from recreport.explanations.models.history import try_histories

        test = try_histories(
            job.recipe, pq.read_table(job.split.train), job.seed, users, supplied, options, seed
        )
        (folder / "probes.json").write_text(json.dumps(asdict(test)))

    code = code_digest("explanations/models", "explanations/data.py", "support/seeds.py")
    key = digest(job.key, users, supplied, options.top, options.sample, options.size, seed, code)
    stored = json.loads((evidence.cache.folder("counterfactuals", key, fill) / "probes.json").read_text())
    for kind in "probes", "unexplained":
        stored[kind] = [Probe(**probe | {"scenario": trial.scenario}) for probe in stored[kind]]
    return Probes(**stored)
