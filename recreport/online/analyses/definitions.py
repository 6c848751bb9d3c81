"""Whether the log itself says that the arms' outcomes were measured by different rules."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.analyses.findings import Findings
from recreport.inputs.filters import is_blank, plain_spelling
from recreport.inputs.ids import encode
from recreport.inputs.money import names_amount
from recreport.inputs.roles import fold
from recreport.inputs.spare import varies_within
from recreport.online.evidence import OnlineExperiment
from recreport.online.logs import Log
from recreport.results import Threat

_EXTRA = "(tax|taxes|vat|shipping)"
_OF_MONEY = re.compile(
    f"(price|revenue|amount|tax)(basis|units?)|(is)?{_EXTRA}(in|ex)clu(ded|sive)"
    f"|(price|revenue|amount)?(in|ex)cl(udes?|uding)?{_EXTRA}|is(gross|net)|(gross|net)(or)?(net|gross)"
)
_OF_ANY = re.compile(
    "attribution(model|method|rule|type)?|(metric|conversion|revenue)(definition|version)|countingmethod"
)
_LEAST_ROWS = 10
_REMEDY = "Measure all arms by one rule, or say why they compare under `accept: {different-scales: REASON}`."


def check_definitions(out: Findings, experiment: OnlineExperiment, log: Log) -> None:
    """Record a threat if a column such as `tax_included` has one value in one arm and another in the next."""
    measures = dict(zip(log.outcomes, experiment.pooled.measures, strict=True))
    for name, column in log.spare_columns.items():
        of_any = _OF_ANY.fullmatch(fold(name))
        names = [one.name for outcome, one in measures.items() if of_any or names_amount(outcome)]
        if names and (of_any or _OF_MONEY.fullmatch(fold(name))) and _follows_arms(column, log):
            finding = f"the arms differ in '{name}', so they seem to have been measured in different ways"
            out.threaten(Threat("different-scales", finding, _REMEDY, names, log.arms))


def _follows_arms(column: pa.ChunkedArray, log: Log) -> bool:
    """A mix within an arm may be the users' own doing. Rows with no order may be blank."""
    if pa.types.is_nested(column.type):
        return False
    cells = plain_spelling(column.combine_chunks())
    is_filled = ~is_blank(cells)
    arm, cells = log.arm[is_filled], cells.filter(is_filled)
    if len(pc.unique(cells)) < 2 or np.unique(arm, return_counts=True)[1].min() < _LEAST_ROWS:
        return False
    return not varies_within(arm, np.asarray(encode(cells).indices))
