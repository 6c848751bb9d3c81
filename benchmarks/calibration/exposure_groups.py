"""Shares of genres, their departures from the ideal, and providers who gain and lose."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.calibration.exposure_studies import Genres, analysed
from benchmarks.calibration.runner import ARTEFACT, CANNOT_TELL, POWER, Cell, Outcome, Rate, Table
from recreport.exposure.analyses.items import exposure
from recreport.exposure.analyses.multisided import multisided
from recreport.exposure.analyses.providers import providers
from recreport.results import SOME, Row, Verdict

RARE_SHARE = Rate("Rare share", at_least=92)
COMMON_SHARE = Rate("Common share", at_least=92)
RARE_CHANGE, COMMON_CHANGE = Rate("Rare change", at_least=92), Rate("Common change", at_least=92)
RARE_EXCESS = Rate("Rare excess", at_least=92)
RARE_CELLS = Rate("Rare cells", at_least=92)
COMMON_CELLS = Rate("Common cells", at_least=92)
NO_WIDTH = Rate("No width", at_most=0)
FALSE_GENRE = Rate("False departure", at_most=7)
FALSE_CELL = Rate("False cell", at_most=7)
FALSE_CLOSER = Rate("False “closer”", at_most=7)
GENRE_FOUND, CELL_FOUND = Rate("Genre found"), Rate("A cell found")


def _covered(rate: Rate, rows: list[Row], truth: float) -> Outcome:
    """An excess is undefined where no user liked the genre. Those do not count, for or against."""
    held = [row.low <= truth <= row.high for row in rows if row.has_interval]
    return {rate: float(np.mean(held))} if held else {}


def ideal_system(studies: Genres, rng: np.random.Generator) -> Outcome:
    """Judge a system whose true share of each genre, for each group of users, is the ideal one."""
    out = analysed(studies.draw(rng), exposure, multisided)
    rare, common = (out.rows("share", group=f"genre={genre}") for genre in (0, 1))
    genres, cells = (out.claims("excess", measure=name, group=SOME) for name in ("exposure", "multisided"))
    rare_cells, common_cells = (
        [cell.estimate for cell in cells if cell.estimate.group.endswith(f"={genre}")] for genre in (0, 1)
    )
    return {
        **_covered(RARE_SHARE, rare, studies.shares[0]),
        **_covered(COMMON_SHARE, common, studies.shares[1]),
        NO_WIDTH: any(row.low == row.high for row in rare + rare_cells),
        FALSE_GENRE: any(claim.is_clear for claim in genres),
        FALSE_CELL: any(claim.is_clear for claim in cells),
        **_covered(COMMON_CELLS, common_cells, 0),
        **_covered(RARE_EXCESS, out.rows("excess", measure="exposure", group="genre=0"), 0),
        **_covered(RARE_CELLS, rare_cells, 0),
        CANNOT_TELL: common[0].high - common[0].low == 1,
    }


def planted_departure(studies: Genres, rng: np.random.Generator) -> Outcome:
    """Judge a system that shows too much of genre 1."""
    out = analysed(studies.draw(rng), exposure, multisided)
    over = {
        claim.estimate.measure
        for claim in out.clear("excess", group=SOME)
        if claim.is_higher and claim.estimate.group.endswith("genre=1")
    }
    return {GENRE_FOUND: "exposure" in over, CELL_FOUND: "multisided" in over}


def equal_divergences(studies: Genres, rng: np.random.Generator) -> Outcome:
    """Judge the test that "comes closer" needs, on two systems that are ideal in expectation."""
    out = analysed(studies.draw(rng), exposure)
    return {FALSE_CLOSER: bool(out.clear("js-to-ideal-difference", group="genre"))}


def share_changes(studies: Genres, rng: np.random.Generator) -> Outcome:
    """Judge the intervals of the change in a genre's share between two equal systems."""
    out = analysed(studies.draw(rng), exposure)
    rare, common = (out.rows("share-difference", group=f"genre={genre}") for genre in (0, 1))
    return _covered(RARE_CHANGE, rare, 0) | _covered(COMMON_CHANGE, common, 0)


def provider_shifts(studies: Genres, rng: np.random.Generator) -> Outcome:
    """Judge two systems that are equal, or that differ in how much they show of provider 1."""
    out = analysed(studies.draw(rng), providers)
    (shifted,) = out.claims("shifted")
    if studies.boost == 1:
        return {ARTEFACT: shifted.is_clear, CANNOT_TELL: shifted.verdict is Verdict.CANNOT_TELL}
    named = out.rows("share-change", group="genre=1")
    return {POWER: shifted.is_clear and any(row.value > 0 for row in named)}


_STUDIES = {
    "30 users": Genres(30),
    "30 users who keep to a genre or two": Genres(30, rare=0.02, concentration=1),
    "100 users with lognormal(0, 1.5) requests": Genres(100, rare=0.02, concentration=5, requests=1.5),
    "600 users, 18 genres": Genres(600, genres=18, concentration=5),
    "3,000 users": Genres(3000, rare=0.002, concentration=5),
}
_PAIR = ("Base", "Twin")


def tables() -> list[Table]:
    ideal = [Cell(name, partial(ideal_system, studies)) for name, studies in _STUDIES.items()]
    planted = [
        Cell(
            f"{users} users, a genre favoured {boost} times",
            partial(planted_departure, Genres(users, boost=boost)),
        )
        for users, boost in ((30, 3), (600, 1.3))
    ]
    closer = [
        Cell(f"Two ideal systems, {users} users", partial(equal_divergences, Genres(users, systems=_PAIR)))
        for users in (30, 600)
    ]
    makers = Genres(600, genres=50, systems=_PAIR, as_providers=True)
    shifts = {
        "Equal systems, 30 users": replace(makers, users=30),
        "Equal systems, 600 users": makers,
        "Equal systems, 100 users with lognormal(0, 1.5) requests": replace(makers, users=100, requests=1.5),
        "One provider favoured 3 times, 30 users": replace(makers, users=30, boost=3),
        "One provider favoured 1.3 times, 600 users": replace(makers, boost=1.3),
    }
    changes = [
        Cell(f"Change in share, {name}", partial(share_changes, replace(studies, systems=_PAIR)))
        for name, studies in _STUDIES.items()
    ]
    return [
        Table("Two equal systems", changes),
        Table("A system that is ideal in expectation", ideal),
        Table("Departures and divergences", planted + closer),
        Table("Fifty providers", [Cell(name, partial(provider_shifts, one)) for name, one in shifts.items()]),
    ]
