"""The explanations that raters would have given."""

import pyarrow as pa

from recreport.errors import UserError
from recreport.inputs import roles
from recreport.inputs.cells import id_cells, list_cells
from recreport.inputs.describing import describe
from recreport.inputs.roles import Role, Schema, listed
from recreport.inputs.table import open_with_roles, read_columns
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


def read_ideal(source: Source) -> tuple[pa.Table, str]:
    """Return the labels, and a line on how they were read.

    They have a rater, user and item, and text or a list of features or both. The default rater is the user.
    """
    sheet, column_of = open_with_roles(source, IDEAL)
    table = read_columns(sheet, column_of, [])
    if not (given := [role for role in ("text", "features") if role in table]):
        raise UserError(
            f"{table.label} has no text or features column; it has {listed(table.data.column_names)}."
        )
    keys = {"rater": "rater" if "rater" in table else "user", "user": "user", "item": "item"}
    labels = pa.table(
        {key: id_cells(table, role) for key, role in keys.items()}
        | {role: list_cells(table, role) if role == "features" else table.text(role) for role in given}
    )
    return labels, f"ideal explanations from {describe(source, sheet, column_of)}"
