"""A store of models' scores by the texts that were scored, so that no text is scored twice."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from recreport.support.cache import digest, write_atomically
from recreport.support.progress import Ticker

Texts = tuple[str, ...]
"""What one score is of: a text, or a pair of texts."""
Scorer = Callable[[list[Texts]], Iterator[tuple[Texts, list[float]]]]
"""Gives the numbers of each of some distinct inputs, in any order."""
_SAVE_EVERY = 1000


def remembered(folder: Path, inputs: Sequence[Texts], score: Scorer, task: str) -> dict[Texts, list[float]]:
    """Return each input's numbers, calling `score` only for those that `folder` does not hold.

    The folder's name must stand for the model and the code. It holds hashes and numbers, and no text. New
    scores are saved as they come, so an interrupted build carries on where it stopped.
    """
    stored: dict[str, list[float]] = {}
    for file in sorted(folder.glob("*.json")):
        stored |= json.loads(file.read_bytes())
    keys = {texts: digest(*texts) for texts in dict.fromkeys(inputs)}
    missing = [texts for texts, key in keys.items() if key not in stored]
    unsaved, ticker = {}, Ticker()
    for done, (texts, numbers) in enumerate(score(missing) if missing else (), 1):
        stored[keys[texts]] = unsaved[keys[texts]] = numbers
        ticker.say(f"{task}: {done:,} of {len(missing):,} scored")
        if len(unsaved) == _SAVE_EVERY or done == len(missing):
            write_atomically(folder / f"{digest(list(unsaved))}.json", json.dumps(unsaved).encode())
            unsaved = {}
    return {texts: stored[key] for texts, key in keys.items()}
