"""The explanations that raters would have given."""

import pyarrow as pa

from recreport.errors import UserError
from recreport.inputs import roles
from recreport.inputs.cells import id_cells, list_cells
from recreport.inputs.roles import Role, Schema, listed
from recreport.inputs.table import read_table
from recreport.study import Source
from recreport.user_studies.inputs.judgments import RATER

IDEAL = Schema(
    [roles.USER, roles.ITEM],
    [
        RATER,
        Role("text", ("explanation", "ideal", "ideal_text", "ideal_explanation")),
        Role("features", ("feature", "ideal_features", "aspects", "aspect")),
    ],
)


def read_ideal(source: Source) -> pa.Table:
    """Rater, user, item, and text or a list of features or both. With no rater column, it is the user."""
    table = read_table(source, IDEAL, others=False)
    if not (given := [role for role in ("text", "features") if role in table]):
        raise UserError(
            f"{table.label} has no text or features column; it has {listed(table.data.column_names)}."
        )
    keys = {"rater": "rater" if "rater" in table else "user", "user": "user", "item": "item"}
    return pa.table(
        {key: id_cells(table, role) for key, role in keys.items()}
        | {role: list_cells(table, role) if role == "features" else table.text(role) for role in given}
    )
