"""Checks of explanations and their counterfactuals."""

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from benchmarks.calibration.runner import Table
from benchmarks.calibration.threats.cells import faulty, lookalike, sound, table
from recreport.analyses import analyse
from recreport.evidence.gathering import gather
from recreport.explanations.analyses.mismatch import has_other_names, has_slipped, stop_mid_sentence
from recreport.explanations.analyses.openings import shares_openings
from recreport.explanations.data import ExplainedPairs, Explanations
from recreport.explanations.measures.scores import Lexicon
from recreport.study import make_study
from recreport.support.cache import Cache


def is_mismatched(
    rng: Generator,
    pairs: int = 300,
    skill: float = 0.4,
    words: int = 50,
    size: int = 8,
    slipped: float = 0,
    ids: bool = False,
) -> bool:
    """Words follow Zipf's law and are the features too. `skill` is the chance of each true word."""
    chance = 1 / np.arange(1, words + 1)
    true, other = rng.choice(words, (2, pairs, size), p=chance / chance.sum())
    own, start = np.where(rng.random(true.shape) < skill, true, other), int(pairs * (1 - slipped))
    own[start:] = np.roll(own[start:], 1, axis=0)
    listed, truth = ([[f"w{word}" for word in row] for row in side] for side in (own + words * ids, true))
    text, reference = (pa.array(map(" ".join, side)) for side in (listed, truth))
    system = Explanations(np.ones(pairs, bool), text, pa.array(listed), file_row=np.arange(pairs))
    explained = ExplainedPairs({"A": system}, reference=reference, true_features=pa.array(truth))
    return has_slipped(explained, system) or has_other_names(Lexicon(explained), system)


def has_openings(
    rng: Generator, pairs: int = 300, skill: float = 0.4, words: int = 50, stock: int = 0, given: int = 0
) -> bool:
    """All texts open with `stock` fixed words. The system is `given` the next few, and guesses the rest."""
    chance = 1 / np.arange(1, words + 1)
    true, other = rng.choice(words, (2, pairs, 14), p=chance / chance.sum())
    true[:, :stock] = 0
    own = np.where((rng.random(true.shape) < skill) | (np.arange(14) < stock + given), true, other)
    texts, references = (
        pa.array(" ".join(f"w{word}" for word in row) for row in side) for side in (own, true)
    )
    return shares_openings(texts, references)


def is_unfinished(rng: Generator, pairs: int = 300, cut: float = 0, limit: int = 8) -> bool:
    """A fifth of the words cannot end a sentence. The share `cut` of the texts stops at `limit` words."""
    words = np.where(
        rng.random((2, pairs, 60)) < 0.2, "the", rng.integers(500, size=(2, pairs, 60)).astype(str)
    )
    sizes = np.minimum(rng.lognormal([[2], [3]], 0.6, (2, pairs)).astype(int), 60)
    own, true = (
        [" ".join([*row[:size], "end"]) for row, size in zip(*side, strict=True)]
        for side in zip(words, sizes, strict=True)
    )
    texts = pa.array(
        " ".join(row[:limit]) if rng.random() < cut else text for row, text in zip(words[0], own, strict=True)
    )
    return stop_mid_sentence(texts, [texts, pa.array(true)])


def loses_to_empty_lists(
    rng: Generator, cases: int, empty: tuple[float, float], necessity: tuple[float, float] = (0.3, 0.6)
) -> bool:
    """Whether a difference in necessity that chance cannot explain loses its verdict."""
    explainers = {}
    for name, lost, needed in zip("AB", empty, necessity, strict=True):
        items = np.where(rng.random(cases) < lost, "", np.where(rng.random(cases) < needed, "b|c", "a|b"))
        columns = {"user": np.arange(cases), "explained": ["a"] * cases, "condition": ["without"] * cases}
        explainers[name] = {"counterfactuals": pa.table({**columns, "items": items})}
    evidence = gather(make_study({"explanations": explainers}), Cache.locate())
    return any(claim.threats for claim in analyse(evidence, ["explanation-counterfactual"]).claims())


def tables() -> list[Table]:
    return [
        table(
            "mismatched-explanations",
            is_mismatched,
            sound("A fair system"),
            sound("One at chance", skill=0),
            sound("The same, 30 pairs", skill=0, pairs=30),
            sound("The same, one rare word each", skill=0, pairs=60, words=5000, size=1),
            faulty("All rows slipped", slipped=1),
            faulty("The last third did", slipped=0.33),
            faulty("Features as ids", ids=True),
        ),
        table(
            "mismatched-explanations: cut off in mid-sentence",
            is_unfinished,
            sound("Short, whole texts"),
            sound("A tenth reach the limit", cut=0.1),
            sound("The same, 30 pairs", cut=0.1, pairs=30),
            faulty("All are cut", cut=1),
        ),
        table(
            "leaked-truth: a reference’s first words",
            has_openings,
            sound("A fair generator"),
            sound("A strong one, 20 pairs", skill=0.7, pairs=20),
            sound("All open with six stock words", stock=6),
            sound("The same, 30 pairs", stock=6, pairs=30),
            sound("One word after those is given", stock=6, given=1),
            sound("One that foresees 70% of the words after those", stock=6, skill=0.7, pairs=30),
            faulty("Three words are given", given=3),
            faulty("Three more than the stock ones", stock=6, given=3),
        ),
        table(
            "missing-lists: a counterfactual verdict is withheld",
            loses_to_empty_lists,
            sound("2% are empty, 30 cases", cases=30, empty=(0.02, 0.02)),
            sound("2% are empty, 100 cases", cases=100, empty=(0.02, 0.02)),
            sound("3% are empty, 500 cases", cases=500, empty=(0.03, 0.03), necessity=(0.3, 0.4)),
            lookalike("15% are truly empty, 100 cases", cases=100, empty=(0.15, 0.15)),
            faulty("Equal; 30% of one’s calls fail", cases=300, empty=(0, 0.3), necessity=(0.3, 0.3)),
        ),
    ]
