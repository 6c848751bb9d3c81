"""The columns of an experiment that say what its users were like before it."""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa

from recreport.data import Floats
from recreport.errors import UserError
from recreport.inputs.formats.sheet import RowPlace
from recreport.inputs.roles import fold
from recreport.inputs.table import Table
from recreport.online.logs import Log
from recreport.online.times import DAY, WHEN, moments

_BEFORE = r"(pre|prior|before)(period|experiment|exp(?!ir)|test)"
_WINDOW = r"((last|past)?\d+(d|days?|w|weeks?|m|months?))?"
_JOINED = re.compile(
    f"(user|account)?(signup|signedup|registration|registered){WHEN}|accountcreated({WHEN})?"
)


def histories(log: Log) -> Iterator[tuple[str, Floats]]:
    """Yield each such column that the study does not use as a covariate, with NaN where it is unknown."""
    table = Table("log", pa.table(log.spare_columns | log.attributes), {}, RowPlace("log"))
    used = {fold(term) for covariate in log.covariates.values() for term in covariate.formula.split("/")}
    # A bare "pre" counts only beside an outcome's name, since `pre_tax_revenue` is not from before.
    outcome = "|".join(f"{re.escape(fold(name))}s?" for name in log.outcomes)
    measured = f"{_WINDOW}({outcome}){_WINDOW}"
    earlier = re.compile(
        f"{_BEFORE}.+|.+{_BEFORE}{_WINDOW}|(pre|prior){measured}|{measured}(pre|prior|before){_WINDOW}"
    )
    for name in (name for name in table.others if fold(name) not in used):
        with suppress(UserError):
            if earlier.fullmatch(fold(name)) and not fold(name).startswith("preorder"):
                yield name, table.numbers(name, blanks=True)
            elif _JOINED.fullmatch(fold(name)) and log.entered is not None:
                # An arm may make people sign up, so only days before the experiment count.
                day = moments(table, name) // DAY
                yield name, np.where(day < log.entered.min() // DAY, day, np.nan)
