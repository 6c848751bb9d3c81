"""Exposure that goes to items outside the catalogue, which the exposure statistics leave out."""

from recreport.results import Lookup, Row


def most_outside_catalogue(lookup: Lookup) -> Row | None:
    """The share of the system that gives most exposure to unknown items, or None if none gives any."""
    shares = [row for row in lookup.rows("share-outside", measure="exposure") if row.value > 0]
    return max(reversed(shares), key=lambda row: row.value, default=None)


def is_mostly_outside_catalogue(lookup: Lookup) -> bool:
    """Whether over half of some system's exposure is left out, so that the rest supports no finding.

    `lookup` is a page, or the `Findings` of an analysis that lists "exposure" in its `needs`.
    """
    share = most_outside_catalogue(lookup)
    return share is not None and share.value > 0.5
