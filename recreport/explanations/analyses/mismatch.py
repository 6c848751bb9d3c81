"""Explanations that do not line up with the truth, and so score at chance however good they are."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import stdtr

from recreport.data import Codes
from recreport.explanations.data import ExplainedPairs, Explanations
from recreport.explanations.measures.features import find_features
from recreport.explanations.measures.overlap import overlap, rouge
from recreport.explanations.measures.scores import Lexicon
from recreport.explanations.measures.tokens import tokenize
from recreport.results import Threat

_NAME = "mismatched-explanations"
_ACCEPT = f"or say why not under `accept: {{{_NAME}: REASON}}`."
_SHIFTS = (-1, 1)
_STARTS = (0, 0.25, 0.5, 0.75, 0.9)
"""Where in a file the rows may have slipped, as they do after one answer is lost."""
_MOST_ROWS, _LEAST_ROWS, _ALARM = 2000, 20, 1e-4
_LEAST_RECURRING, _MOST_KNOWN = 0.5, 0.05
_LEAST_DAMAGED, _LEAST_CUT = 0.1, 10
_COLUMN_WIDTHS = (255, 256)
_LEAST_BROKEN, _LEAST_STUMPS = 0.25, 5
# No sentence ends so. A list of single words may well end in a comma.
_UNFINISHED = r"(?:\s(?:a|the|and|but|its|their|your)|\pL \pL+ ?,)\s*$"
_MOST_KEPT = 0.75
# UTF-8 that was read as Latin-1 or Windows-1252: an accent, a curly quote or dash, and Cyrillic.
_GARBLED = r"Ã[\x{a0}-\x{bf}]\pL|\p{Ll}Ã|â[€\x{80}]|(?:[ÐÑ][^\x00-\x7f]){2}"


def mismatches(pairs: ExplainedPairs, measures: list[str]) -> Iterator[Threat]:
    """Yield the threats to these measures of quality."""
    lexicon = Lexicon(pairs)
    of_features = [name for name in measures if name.startswith("feature-") or name == "fmr"]
    if pairs.reference is not None and is_garbled(pairs.reference):
        remedy = f"Export them again in their own encoding, {_ACCEPT}"
        yield Threat(_NAME, "the references have garbled letters", remedy, measures, list(pairs.systems))
    generated = [own.text for own in pairs.systems.values() if own.text is not None]
    for name, system in pairs.systems.items():
        if system.text is not None and (damage := _damage(system.text, generated, pairs.reference)):
            remedy = f"Export them as they were generated, {_ACCEPT}"
            yield Threat(_NAME, f"{name}'s texts {damage}", remedy, measures, [name])
        if has_slipped(pairs, system):
            finding = f"{name}'s texts fit the references of the next or previous row better than their own"
            yield Threat(_NAME, finding, f"Put each text in its own pair's row, {_ACCEPT}", measures, [name])
        if has_other_names(lexicon, system):
            finding = f"{name}'s features are not written as the true ones are"
            remedy = f"Give their names alone, as `pool|spa`, {_ACCEPT}"
            yield Threat(_NAME, finding, remedy, of_features, [name])


def _damage(texts: pa.Array, generated: Sequence[pa.Array], references: pa.Array | None) -> str | None:
    if is_garbled(texts):
        return "have garbled letters, as from a wrong encoding"
    if width := cut_width(texts, generated if references is None else [references, *generated]):
        return f"seem to be cut off at {width} characters"
    return "seem to be cut off in mid-sentence" if stop_mid_sentence(texts, generated) else None


def stop_mid_sentence(texts: pa.Array, generated: Sequence[pa.Array]) -> bool:
    """Whether many texts are unfinished, as under a limit on words that another system did not have.

    A limit that all systems share is no fault: PETER and its successors stop at 15 words.
    """
    distinct = pc.unique(texts).drop_null()
    unfinished = distinct.filter(pc.match_substring_regex(distinct, _UNFINISHED))
    if len(unfinished) < max(_LEAST_STUMPS, _LEAST_DAMAGED * len(distinct)):
        return False
    own, *others = (pc.mean(pc.utf8_length(one)).as_py() or 0 for one in (unfinished, *generated))
    return bool(own < _MOST_KEPT * max(others))


def is_garbled(texts: pa.Array) -> bool:
    """Whether many texts have the pairs of characters that a wrong encoding makes of one."""
    return bool((pc.mean(pc.match_substring_regex(texts, _GARBLED)).as_py() or 0) >= _LEAST_DAMAGED)


def cut_width(texts: pa.Array, written: Sequence[pa.Array]) -> int | None:
    """The length at which many texts stop short, as in a printed data frame or a database's column."""
    # A stock sentence has one length however often it is given.
    distinct = pc.unique(texts).drop_null()
    lengths = pc.utf8_length(distinct)
    width: int | None = pc.max(lengths).as_py()
    longest = distinct.filter(pc.equal(lengths, width))
    ending = r"(?:\.\.\.|…|[\pL,])$" if width in _COLUMN_WIDTHS else r"(?:\.\.\.|…)$"
    cut = longest.filter(pc.match_substring_regex(longest, ending))
    least = max(_LEAST_CUT, _LEAST_DAMAGED * len(distinct))
    return width if len(cut) >= least or (len(longest) >= least and _end_mid_word(longest, written)) else None


def _end_mid_word(texts: pa.Array, written: Sequence[pa.Array]) -> bool:
    """Whether many texts end in the mere start of a word. A template's texts share a length too."""
    sample = (text or "" for one in (texts, *written) for text in one[:_MOST_ROWS].to_pylist())
    # A word that nothing follows may itself be cut.
    words = {word for text in sample for word in re.findall(r"\b[^\W\d]+(?=\W)", text.lower())}
    starts = {word[:end] for word in words for end in range(1, min(len(word), 20))} - words
    endings = [re.split(r"\W", text.lower())[-1] for text in texts[:_MOST_ROWS].to_pylist()]
    stumps = [ending for ending in endings if ending in starts]
    return len(stumps) >= _LEAST_BROKEN * len(endings) and len(set(stumps)) >= _LEAST_STUMPS


def has_slipped(pairs: ExplainedPairs, system: Explanations) -> bool:
    """Whether, from some row of their file on, texts are clearly nearer to a neighbouring row's reference."""
    if pairs.reference is None or system.text is None or system.file_row is None:
        return False
    order = np.flatnonzero(system.given)
    order = order[np.argsort(system.file_row[order])]
    places = np.arange(1, len(order) - 1, len(order) // _MOST_ROWS + 1)
    for shift in _SHIFTS:
        own, other = order[places], order[places + shift]
        is_fair = _are_strangers(pairs, own, other)
        own, other = own[is_fair], other[is_fair]
        if len(own) < _LEAST_ROWS:
            continue
        text, *references = tokenize(
            pairs.tokenizer, system.text.take(own), pairs.reference.take(own), pairs.reference.take(other)
        )
        near, far = (rouge(overlap(text, one))["rouge-1"] for one in references)
        for start in _STARTS:
            gain = (far - near)[int(start * len(own)) :]
            if len(gain) >= _LEAST_ROWS and gain.mean() > 0:
                t = gain.mean() * np.sqrt(len(gain)) / max(gain.std(ddof=1), 1e-12)
                if stdtr(len(gain) - 1, -t) < _ALARM:
                    return True
    return False


def _are_strangers(pairs: ExplainedPairs, own: Codes, other: Codes) -> np.ndarray:
    """A system may fairly echo the last review by its user or of its item, and any text beats a blank."""
    assert pairs.reference is not None
    is_fair = pc.and_(pairs.reference.take(own).is_valid(), pairs.reference.take(other).is_valid())
    for ids in pairs.user, pairs.item:
        if ids is not None and len(pc.unique(ids)) > 1:
            is_fair = pc.and_(is_fair, pc.not_equal(ids.take(own), ids.take(other)).fill_null(True))
    return np.asarray(is_fair)


def has_other_names(lexicon: Lexicon, system: Explanations) -> bool:
    """Whether the listed features are hardly ever anybody's true ones, or mostly several run together."""
    if system.features is None or (true := lexicon.true) is None:
        return False
    listed = lexicon.features(system.features, None)
    assert listed is not None
    if min(len(listed.code), len(true.code)) < _LEAST_ROWS:
        return False
    counts = np.bincount(true.code, minlength=len(lexicon.names))
    # Where true features seldom recur, a poor system can miss them all.
    if (counts[true.code] > 1).mean() < _LEAST_RECURRING:
        return False
    is_known = counts[listed.code] > 0
    within = find_features(lexicon.names, lexicon.names.filter(counts > 0), lexicon.explained.tokenizer)
    joined = (within.sizes[listed.code] > 1) & ~is_known
    return bool(is_known.mean() < _MOST_KNOWN or joined.sum() > is_known.sum() / 2)
