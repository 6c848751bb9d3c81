"""Cells that say that one system had a favour which its rival did not have."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.inputs.roles import fold
from recreport.inputs.table import Table
from recreport.inputs.training_runs import codes_of
from recreport.inputs.words import TEST, VALIDATION

_CHOSEN_ON = r"select|tun(e|ing)|earlystop|monitor|val(id(ation)?)?metric|metricforbest|checkpoint|ckpt"
NOTHING_TO_TUNE = r"(?i)^(most|top)?[ _-]?pop(ular(ity)?)?$|^rand(om)?$"
NO_DESCENT = r"(?i)als($|[^a-z])|wr?mf|ease|knn|slim|svd|[pr]3"
"""These are solved at once or in a few sweeps."""


class _Favour(NamedTuple):
    heading: str
    given: str
    withheld: str
    advice: str
    exempt: str = NOTHING_TO_TUNE


def _word(*words: str) -> str:
    return rf"(?i)(^|[\W_])({'|'.join(sorted(words))})($|[\W_])"


_FAVOURS = (
    _Favour(
        _CHOSEN_ON,
        _word(*TEST),
        _word(*VALIDATION),
        "measured alike. Choose every system on validation data",
    ),
    _Favour(
        "checkpoint|ckpt",
        _word("best"),
        _word("last", "final", "latest"),
        "measured alike. Choose every system's checkpoint by one rule",
        f"{NOTHING_TO_TUNE}|{NO_DESCENT}",
    ),
    _Favour(
        "data|set|split|file|path|on$|note|comment",
        _word(r"train(ing)?[\W_]*(and|plus)?[\W_]*(val|valid|validation|dev)"),
        r"(?i)^train(ing)?([\W_]only|\.\w+)?$",
        "trained alike. Train every system on the same rows",
    ),
    # The best of several settings or epochs is ordinary tuning.
    _Favour(
        "",
        r"(?i)(^|[\W_])(best|top)[\W_]*\d*[\W_]*(out[\W_])?of[\W_]*\d+[\W_]*(seeds|runs|$)",
        "",
        "measured alike. The best of several runs flatters a system, so give all of them",
    ),
)


def favours(table: Table) -> Iterator[tuple[str, str]]:
    """Yield each column that shows a favour, and the problem in words."""
    for name in (*table.others, table.roles["system"]):
        if not table.has_text(name):
            continue
        for favour in _FAVOURS:
            if re.search(favour.heading, fold(name)) and (rows := _rivals(table, name, favour)):
                cells, system = table.text(name).fill_null(""), table.text("system")
                first, second = (f"'{cells[row]}' for {system[row]}" for row in rows)
                yield name, f"{first} and {second}, so they do not seem to have been {favour.advice}."


def _rivals(table: Table, name: str, favour: _Favour) -> tuple[int, int] | None:
    """A row with the favour, and one of a system that never has it on the same data set."""
    if not (is_given := _matches(table, name, favour.given)).any():
        return None
    dataset, run = codes_of(table, "dataset"), codes_of(table, "dataset", "system")
    is_rival = _matches(table, name, favour.withheld) & ~_matches(table, "system", favour.exempt)
    is_rival &= np.isin(dataset, dataset[is_given]) & ~np.isin(run, run[is_given])
    if not is_rival.any():
        return None
    rival = int(is_rival.argmax())
    return int(np.argmax(is_given & (dataset == dataset[rival]))), rival


def _matches(table: Table, name: str, pattern: str) -> NDArray[np.bool_]:
    cells = table.text(name).fill_null("").dictionary_encode()
    return np.asarray(pc.match_substring_regex(cells.dictionary, pattern).take(cells.indices), bool)
