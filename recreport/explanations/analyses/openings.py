"""The threat of a generator that was prompted with the first words of its reference."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.analyses.threats.rechecking import recheck
from recreport.evidence.gathering import Evidence
from recreport.explanations.evidence.aligned import at_rows
from recreport.explanations.evidence.content import Content
from recreport.explanations.measures.scores import Lexicon, score_system
from recreport.explanations.settings import ExplanationStudy
from recreport.results import Threat

_WORD = re.compile(r"\w+")
_LEAST_WORDS, _MOST_WORDS = 3, 15
_LEAST_PAIRS, _LEAST_SHARED, _MOST_BY_CHANCE = 20, 0.8, 0.4
# The check reads no more than this, so that it is quick on large files.
_MOST_PAIRS, _MOST_CHARACTERS = 2000, 200


def leaked_openings(evidence: Evidence, content: Content, measures: list[str]) -> Iterator[Threat]:
    """Yield a threat to the `measures` of the systems whose texts begin as their references do."""
    pairs, aligned = content.pairs, content.aligned
    if (references := pairs.reference) is None:
        return
    texts = {name: own.text for name, own in pairs.systems.items() if own.text is not None}
    if not (leaky := [name for name, text in texts.items() if shares_openings(text, references)]):
        return
    observations, lexicon = aligned.observations, Lexicon(pairs)
    peter = ExplanationStudy.of(evidence.study).explanation_options.rouge == "peter"
    values, rescored = dict(observations.values), set()
    for name in leaky:
        rest = map(_after_opening, texts[name].to_pylist(), references.to_pylist())
        system = replace(pairs.systems[name], text=pa.array(rest, pa.string()))
        for measure, scores in score_system(lexicon, system, peter).each.items():
            values[name, measure] = at_rows(scores, aligned.rows[name])
            rescored.add(measure)
    # Models and judges are not asked again, so their measures get no verdict.
    rechecked = [row for row in recheck(evidence, observations, values) if row.measure in rescored]
    yield Threat(
        "leaked-truth",
        f"{leaky[0]}'s explanations begin with their reference's first words",
        "Save only what was generated, and keep the reference out of the prompt. If the system "
        "foresaw those words, say so under `accept: {leaked-truth: REASON}`.",
        measures,
        leaky,
        only_across=True,
        rechecked=rechecked,
    )


def shares_openings(texts: pa.Array, references: pa.Array) -> bool:
    """Return whether nearly all texts begin as their reference does, in words that are no stock opening."""
    rows = np.arange(0, len(texts), len(texts) // _MOST_PAIRS + 1)
    own, true = (_first_words(side.take(rows)) for side in (texts, references))
    varied = 0
    for length in range(1, _MOST_WORDS + 1):
        long = [(a[:length], b[:length]) for a, b in zip(own, true, strict=True) if a and len(b) >= length]
        if (
            len(long) < max(_LEAST_PAIRS, len(rows) / 10)
            or np.mean([a == b for a, b in long]) < _LEAST_SHARED
        ):
            return False
        varied += max(Counter(b[-1] for _, b in long).values()) <= _MOST_BY_CHANCE * len(long)
        # One such word may be the feature that was asked for.
        if varied > 1 and length >= _LEAST_WORDS:
            return True
    return False


def _first_words(texts: pa.Array) -> list[list[str]]:
    starts = pc.utf8_slice_codeunits(texts.fill_null(""), 0, _MOST_CHARACTERS)
    return [_WORD.findall(start.lower()) for start in starts.to_pylist()]


def _after_opening(text: str | None, reference: str | None) -> str | None:
    if not (text and reference):
        return text
    side_by_side = zip(_WORD.finditer(text), _WORD.findall(reference.lower()), strict=False)
    shared = list(takewhile(lambda words: words[0][0].lower() == words[1], side_by_side))
    return text[shared[-1][0].end() :] if shared else text
