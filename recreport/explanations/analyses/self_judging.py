"""The threat of a judge that also wrote one system's explanations, since models favour their own texts."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from recreport.analyses.threats.rechecking import recheck
from recreport.evidence.gathering import Evidence
from recreport.explanations.evidence.content import Content
from recreport.explanations.settings import ExplanationStudy
from recreport.results import Threat

_GENERIC = {"a", "an", "the", "ai", "llm", "lm", "language", "model", "judge", "score", "our", "ours"}
_SMALLER = {"mini", "nano", "lite"}


def self_judging(evidence: Evidence, content: Content) -> Iterator[Threat]:
    """Yield a threat for each judge whose name is that of some systems' generator, and not of the others'."""
    pairs, observations = content.pairs, content.aligned.observations
    judges = ExplanationStudy.of(evidence.study).explanation_options.judges
    # A column of judges' names does not say which of several scores it is about.
    in_files = pairs.judges if len(judges) == 1 else frozenset()
    named = {column.lower(): {model or column, *in_files} for column, model in judges.items()}
    for measure in (one for one in observations.measures if one.name in named):
        scores = observations.of(measure)
        own = [
            system
            for system in scores
            if any(
                is_same_model(judge, generator)
                for judge in named[measure.name]
                for generator in {system, *pairs.generators.get(system, ())}
            )
        ]
        if not 0 < len(own) < len(scores):
            continue
        threat = Threat(
            "self-judging",
            f"the judge of {measure.label} seems to have written {own[0]}'s explanations",
            "Use a judge that wrote none of them, or people's ratings. If it is another model, or is known "
            "to be fair, say so under `accept: {self-judging: REASON}`.",
            [measure.name],
            own,
            only_across=True,
        )
        if measure.higher_is_better is not None:
            # Nothing bounds the favour, so only a loss in spite of it stands.
            worst = measure.sign * np.nanmin(measure.sign * np.concatenate(list(scores.values())))
            lowered = {(one, measure.name): np.where(np.isnan(scores[one]), np.nan, worst) for one in own}
            again = recheck(evidence, observations, observations.values | lowered)
            threat = replace(threat, rechecked=again)
        yield threat


def is_same_model(judge: str, generator: str) -> bool:
    """Return whether two names are of one model, as `Llama 3` and `meta-llama/Llama-3-8B + RAG` are."""
    ours, theirs = _words(judge.rpartition("/")[2]), _words(generator)
    if set(ours) & _SMALLER != set(theirs) & _SMALLER:
        return False
    # A system's name may add to its model's on either side, and a judge's may add a version.
    is_within = _is_name(ours) and any(theirs[at : at + len(ours)] == ours for at in range(len(theirs)))
    return is_within or (_is_name(theirs) and ours[: len(theirs)] == theirs)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", name.casefold())


def _is_name(words: list[str]) -> bool:
    return len("".join(word for word in words if word not in _GENERIC)) > 1
