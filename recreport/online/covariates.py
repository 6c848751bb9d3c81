"""Reading what was known of each user before the experiment."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from recreport.data import Codes, Floats
from recreport.errors import UserError, nearest
from recreport.inputs.attributes import Attributes
from recreport.inputs.numbers import BadNumber, as_numbers
from recreport.inputs.roles import fold
from recreport.inputs.table import Table
from recreport.online.columns import heading_of, terms_of


class Covariate(NamedTuple):
    """One column or the ratio of two. Each row of the log has its user's values, both 0 if blank."""

    formula: str
    top: Floats
    bottom: Floats


def read_covariate(
    formula: str,
    tables: list[Table],
    user: Codes | None,
    users: Attributes | None,
    user_ids: pa.Array | None,
    *,
    has_absent_users: bool,
) -> Covariate:
    """Return a covariate from the columns of `users`, or failing that of the log's tables."""
    attributes = {fold(name): name for name in users.columns.column_names} if users else {}
    headings = [*tables[0].data.column_names, *attributes.values()]

    def column(typed: str) -> Floats:
        if users and user is not None and (name := attributes.get(fold(typed))):
            try:
                return as_numbers(users.of(user_ids)[name]).astype(np.float64)[user]
            except BadNumber:
                raise UserError(f"covariates: '{name}' in {users.label} must hold only numbers.") from None
        parts = []
        for table in tables:
            if (name := heading_of(table, typed)) is None:
                raise UserError(f"covariates: {table.label} has no '{typed}'. {nearest(typed, headings)}")
            parts.append(table.numbers(name, blanks=True))
        if has_absent_users:
            # Who turns up in the log can depend on the arm, and so would the covariate's blanks.
            raise UserError(f"covariates: some users have no row in the log, so put '{typed}' in `users`.")
        values = np.concatenate(parts).astype(np.float64)
        return values if user is None else _one_for_each_user(values, user, typed)

    top, *divisor = map(column, terms_of(formula, headings))
    bottom = divisor[0] if divisor else np.ones(len(top))
    is_blank = np.isnan(top) | np.isnan(bottom)
    if (bottom < 0).any() or not (bottom[~is_blank] > 0).any():
        raise UserError(f"covariates: '{formula}' has no values, or divides by a negative number.")
    return Covariate(formula, np.where(is_blank, 0.0, top), np.where(is_blank, 0.0, bottom))


def _one_for_each_user(values: Floats, user: Codes, name: str) -> Floats:
    known, of_user = ~np.isnan(values), np.full(int(user.max()) + 1, np.nan)
    of_user[user[known]] = values[known]
    if (of_user[user[known]] != values[known]).any():
        raise UserError(
            f"covariates: '{name}' differs between the rows of one user. "
            "It must be one value for each user, from before the experiment."
        )
    return of_user[user]
