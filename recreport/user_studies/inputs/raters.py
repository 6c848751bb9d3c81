"""The table of raters' attributes."""

from dataclasses import replace

import pyarrow as pa

from recreport.inputs import roles
from recreport.inputs.aliases import without_user_ids
from recreport.inputs.attributes import Attributes, read_attributes
from recreport.inputs.matching import match
from recreport.inputs.roles import Schema
from recreport.study import Source
from recreport.user_studies.inputs.judgments import RATER

RATERS = Schema([replace(RATER, fallbacks=(*roles.USER.aliases, "id"))])


def read_raters(source: Source, rater_ids: pa.Array) -> Attributes:
    """Return the table of attributes, which must know some of these raters."""
    known = read_attributes(source, RATERS)
    match(known.ids, rater_ids, source.label, "the answers", "rater")
    return replace(known, columns=without_user_ids(known.columns, known.ids))
