"""Plain names for groups whose labels are codes or cut points. results.csv keeps the labels."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.groups import Grouping
from recreport.groups.grouping import is_pool
from recreport.groups.levels import MISSING

_ADJECTIVES = {"activity": "active", "mainstream": "mainstream"}
_PLACES = {
    2: ("least", "most"),
    3: ("least", "moderately", "most"),
    4: ("least", "second least", "second most", "most"),
}
_FRACTIONS = {2: "half", 3: "third", 4: "quarter"}
_FRACTION_SLACK = 0.04
# MovieLens 1M codes each band of ages by its first year.
_AGES = {
    "1": "under 18",
    "18": "18 to 24",
    "25": "25 to 34",
    "35": "35 to 44",
    "45": "45 to 49",
    "50": "50 to 55",
    "56": "56 and over",
}
_OCCUPATIONS = (
    *("not given", "academic", "artist", "clerical", "college student", "customer service", "health care"),
    *("manager", "farmer", "homemaker", "school student", "lawyer", "programmer", "retired", "sales"),
    *("scientist", "self-employed", "engineer", "tradesperson", "unemployed", "writer"),
)


def plain_group_names(groupings: Sequence[Grouping], users: pa.Table | None) -> dict[str, str]:
    """Map labels such as `age=56` and `activity=up to 19` to their values as a report prints them."""
    names = _movielens_names(users) if users is not None else {}
    own = {name.casefold() for name in users.column_names} if users is not None else set()
    for grouping in groupings:
        if grouping.name in _ADJECTIVES.keys() - own:
            names |= _ranked_names(grouping)
    return names


def _movielens_names(users: pa.Table) -> dict[str, str]:
    """Nothing unless the ages are MovieLens 1M's codes, which real ages never are."""
    columns = {name.casefold(): name for name in users.column_names}

    def values(attribute: str) -> set[str]:
        column = users[columns[attribute]].cast(pa.string()) if attribute in columns else pa.array([], "str")
        return set(pc.unique(column).to_pylist()) - {None, ""}

    if not {"1", "56"} < values("age") <= _AGES.keys():
        return {}
    names = {f"{columns['age']}={code}": band for code, band in _AGES.items()}
    occupations = {str(code): name for code, name in enumerate(_OCCUPATIONS)}
    if (codes := values("occupation")) and codes <= occupations.keys():
        names |= {f"{columns['occupation']}={code}": name for code, name in occupations.items()}
    return names


def _ranked_names(grouping: Grouping) -> dict[str, str]:
    """Ties can make the bins unequal, and then each is named by the share that it really holds."""
    values = [label.partition("=")[2] for label in grouping.labels]
    bins = [at for at, value in enumerate(values) if value != MISSING]
    if any(map(is_pool, values)) or len(bins) not in _PLACES:
        return {}
    shares = np.bincount(grouping.codes, minlength=len(values))[bins] / len(grouping.codes)
    is_even = np.abs(shares - 1 / len(bins)).max() <= _FRACTION_SLACK
    return {
        grouping.labels[at]: f"{place} {_ADJECTIVES[grouping.name]} "
        + (_FRACTIONS[len(bins)] if is_even else f"{max(share, 0.01):.0%}")
        for at, place, share in zip(bins, _PLACES[len(bins)], shares, strict=True)
    }
