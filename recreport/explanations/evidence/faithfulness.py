"""Whether the explanations are why the items were recommended: each system's counterfactual test."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from recreport.errors import UserError, nearest
from recreport.evidence.gathering import Evidence
from recreport.explanations.data import Probe, Probes
from recreport.explanations.evidence.aligned import AlignedScores, by_user, observe
from recreport.explanations.evidence.content import Content
from recreport.explanations.inputs.counterfactuals import read_counterfactuals
from recreport.explanations.measures.counterfactual import ignores_inputs, list_performance, score_probes
from recreport.explanations.models.asking import TRIES_PER_PAIR, Examiner, Parts, load_model
from recreport.explanations.settings import Explainer, ExplanationStudy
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
    study, performance = ExplanationStudy.of(evidence.study), None
    asked = {name: _test(evidence, name, system, content) for name, system in study.explanations.items()}
    if not (tests := {name: test for name, test in asked.items() if test is not None}):
        return None
    heeding = {
        name: test.probes for name, test in tests.items() if test.probes and not ignores_inputs(test.probes)
    }
    if not heeding:
        return Faithfulness(tests, None)
    if evidence.trials:
        trial = evidence.trials[0]
        performance = partial(
            list_performance, trial.corpus, trial.truth, evidence.metrics[0], study.patience
        )
    scores = {name: score_probes(probes, performance) for name, probes in heeding.items()}
    rows, users = by_user(
        {name: pa.array([probe.user for probe in probes]) for name, probes in heeding.items()}
    )
    return Faithfulness(tests, observe(study, "recommendation", scores, rows, users))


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
        return _test_lenskit(evidence, name, None)
    if content and own and own.evidence is not None and name in study.trained_systems:
        pairs = _supplied(content, name, study.seed)
        return _test_lenskit(evidence, name, list(islice(pairs, TRIES_PER_PAIR * options.sample)))
    return None


def _test_users(evidence: Evidence, name: str) -> list[str]:
    if not evidence.trials:
        raise UserError(
            f"The model of '{name}' needs users to ask about: give its explanations, or a 'truth'."
        )
    trial = evidence.trials[0]
    return trial.corpus.user_ids.take(np.unique(trial.truth.user)).to_pylist()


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


def _test_lenskit(evidence: Evidence, name: str, supplied: Supplied | None) -> Probes:
    assert evidence.prepared is not None
    options, seed = ExplanationStudy.of(evidence.study).explanation_options, evidence.study.seed
    job, users = next(iter(evidence.prepared.scenarios.values())).jobs[name], _test_users(evidence, name)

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
    return Probes(**stored | {"probes": [Probe(**probe) for probe in stored["probes"]]})
