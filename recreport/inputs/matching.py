"""Refusing ids and names that were meant to match and do not."""

import re
from collections import Counter
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import Codes
from recreport.errors import UserError
from recreport.inputs.encodings import refuse_garbled
from recreport.inputs.filters import plain_spelling
from recreport.inputs.ids import UNKNOWN, positions, sample
from recreport.inputs.roles import listed

_LEAST_TWINS = 5
_PREFIX = r"^((sku|item|product|movie|id)[_:-]?)?0*"
_PATH = re.compile(r"(?i)(file:/*)?(/(home|users)/.+|(/[^/]+){3,}/?|[a-z]:[\\/].+|\\\\.+)")
"""A shorter one, such as `/rank/v2`, may be an endpoint."""


def match(ids: pa.Array, known: pa.Array, label: str, others: str, what: str) -> Codes:
    """Return where the `ids` of the file `label` are among `known`, the ids of `others`.

    Having none there is refused. `what` says what they are ids of.
    """
    if ((places := positions(ids, known)) == UNKNOWN).all():
        raise UserError(
            f"{label} and {others} have no {what} in common: "
            f"it has {sample(ids)}, against {sample(known)} in {others}."
        )
    return places


def plain_names(names: list[str]) -> list[str]:
    """Return each name in a form that it shares with those that differ from it only as typing does."""
    # A dagger points to a footnote, which may apply on only some data sets.
    plain = [name.casefold().rstrip("†‡ ") or name for name in names]
    return list(plain_spelling(pa.array(plain, pa.string())).to_pylist())


def refuse_near_twins(names: list[str], what: str) -> None:
    """Refuse names that differ only as typing does. `what` is the subject of the message."""
    plain = plain_names(names)
    for spelling, count in Counter(plain).items():
        if count > 1:
            alike = listed(name for name, own in zip(names, plain, strict=True) if own == spelling)
            raise UserError(
                f"{what} include {alike}, which differ only in letter case, width or punctuation. "
                "Spell each one way."
            )


def refuse_paths(names: Iterable[str], what: str) -> None:
    """A name is published, and an absolute path would give away its author's account or institution."""
    if paths := list(filter(_PATH.fullmatch, names)):
        raise UserError(
            f"{what} include the absolute path {listed(paths[:1])}, which the report would publish. "
            "Replace each path with a name, or choose another column under `columns`."
        )


def refuse_ids_in_two_cases(ids: pa.Array, label: str, what: str) -> None:
    """Refuse distinct `ids` that differ only in case, as UUIDs do that came from two platforms."""
    lower = pc.ascii_lower(ids)
    if lower.equals(ids) or (upper := pc.ascii_upper(ids)).equals(ids):
        return
    is_lower, is_upper, is_word = (pc.equal(ids, one) for one in (lower, upper, pc.ascii_capitalize(ids)))
    # Where some ids mix the cases, as in base 62, case does tell them apart. So it may among single letters.
    if not pc.all(pc.or_(pc.or_(is_lower, is_upper), is_word)).as_py():
        return
    spellings = pc.value_counts(lower.filter(pc.greater(pc.binary_length(ids), 1)))
    twins = spellings.field("values").filter(pc.greater(spellings.field("counts"), 1))
    if len(twins) >= _LEAST_TWINS:
        raise UserError(
            f"{label} spells {len(twins):,} {what}s in more than one letter case, as in "
            f"{sample(ids.filter(pc.equal(lower, twins[0])))}, which would count apart. Spell each one way."
        )


def refuse_respelled(unknown: pa.Array, known: pa.Array, label: str, what: str) -> None:
    """Refuse `unknown` ids that are mostly `known` ones with another case, prefix or leading zeros."""
    refuse_garbled(what, known, unknown)
    if len(unknown) < _LEAST_TWINS:
        return
    # Only beside plain numbers is a prefix, as in sku_12, sure to be no part of the id.
    prefix = _PREFIX if pc.all(pc.ascii_is_decimal(known)).as_py() else "^0+"
    theirs, ours = (
        pc.replace_substring_regex(pc.utf8_lower(ids), prefix, "", max_replacements=1)
        for ids in (unknown, known)
    )
    twin = pc.index_in(theirs, ours)
    twins = len(twin) - twin.null_count
    # Where known ids differ only in these ways, those ways do tell items apart.
    if twins >= max(_LEAST_TWINS, len(unknown) / 2) and len(pc.unique(ours)) == len(ours):
        written, meant = unknown.filter(twin.is_valid()), known.take(twin.drop_null())
        raise UserError(
            f"{label} spells {twins:,} {what}s differently from the other files, so they match nothing: "
            f"it has {sample(written)} for {sample(meant)}. Spell each one way."
        )
