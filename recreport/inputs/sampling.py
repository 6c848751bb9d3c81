"""Rows that were sampled at uneven rates, which a plain mean would weigh alike."""

import re
from collections.abc import Iterable

from recreport.inputs.asking import ask
from recreport.inputs.filters import BLANK, FILLED
from recreport.inputs.roles import fold
from recreport.inputs.spare import varying_numbers
from recreport.inputs.table import Table
from recreport.study import Source

_WEIGHT = re.compile(
    r"(neg(ative)?|row|event)?(down|sub)?sampl(e|ing)(weight|wt|rate|ratio|fraction|factor|interval|prob(ability)?)"
    r"|(survey|design|row|case|freq(uency)?|poststrat(ification)?|raking)weight|inclusionprob(ability)?"
)


def sampling_columns(names: Iterable[str]) -> list[str]:
    """Return the columns, such as `sample_weight`, that say how many rows each row stands for."""
    return [name for name in names if _WEIGHT.fullmatch(fold(name))]


def refuse_uneven_sampling(table: Table, source: Source) -> None:
    """Ask before rows with different sampling weights count alike, unless the study filters by them."""
    settled = set(map(fold, source.where))
    names = [name for name in sampling_columns(table.others) if fold(name) not in settled]
    for name in varying_numbers(table, names):
        raise ask(
            f"In {table.label}, '{name}' says that some rows stand for more than others, but each would "
            "count once, which would bias the means. Export every row, or sample users at one rate.",
            {"Count each row once": {"where": {name: [FILLED, BLANK]}}},
            source,
        )
