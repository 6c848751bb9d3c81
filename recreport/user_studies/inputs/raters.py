"""The table of raters' attributes."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.inputs import roles
from recreport.inputs.aliases import aliased, without_user_ids
from recreport.inputs.attributes import Attributes, read_attributes
from recreport.inputs.matching import match
from recreport.inputs.roles import Schema
from recreport.study import Source
from recreport.user_studies.inputs.doubts import are_sharing, is_address
from recreport.user_studies.inputs.judgments import RATER

RATERS = Schema([replace(RATER, fallbacks=(*roles.USER.aliases, "id"))])


def read_raters(source: Source, rater_ids: pa.Array) -> Attributes:
    """Return the table of attributes, which must know some of these raters."""
    known = read_attributes(source, RATERS)
    match(known.ids, rater_ids, source.label, "the answers", "rater")
    columns = without_user_ids(known.columns, known.ids)
    for at, name in enumerate(columns.column_names):
        # One person's account would be printed as a group, if enough raters shared it.
        if is_address(name) and not pa.types.is_nested(columns[at].type):
            columns = columns.set_column(at, name, aliased(columns[at]))
    return replace(known, columns=columns)


def with_shared_addresses(answers: pa.Table, attributes: pa.Table, rater_ids: pa.Array) -> pa.Table:
    """Return the answers with a `doubt` on the raters whose attributes show one address or account."""
    doubt = answers["doubt"]
    for name in filter(is_address, attributes.column_names):
        if not pa.types.is_nested(attributes[name].type):
            sharing = rater_ids.filter(are_sharing(attributes[name].combine_chunks(), rater_ids))
            is_new = np.asarray(pc.is_in(answers["rater"], sharing)) & np.asarray(pc.equal(doubt, ""))
            doubt = pc.if_else(is_new, name, doubt)
    return answers.set_column(answers.column_names.index("doubt"), "doubt", doubt)
