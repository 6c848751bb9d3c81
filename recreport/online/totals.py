"""An outcome as a ratio of two totals: capped, linearised and adjusted for a covariate."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recreport.data import Codes, Floats
from recreport.errors import UserError
from recreport.online.covariates import Covariate
from recreport.online.logs import Log
from recreport.results import Measure
from recreport.stats.covariates import slope_on
from recreport.support.arrays import quotient

LEAST_TO_ADJUST = 10
"""With fewer users who have the outcome, a slope would be fitted to noise and would hide how few they are."""


class Totals(NamedTuple):
    """An outcome is the ratio of these two columns' totals."""

    measure: Measure
    top: Floats
    bottom: Floats


class Cap(NamedTuple):
    limit: float
    users: int
    """How many were above it."""
    is_percentile: bool


class Linearised(NamedTuple):
    """A column whose mean in each cell is that cell's estimate, and has its error. NaN is left out."""

    values: Floats
    weights: Floats | None = None
    """Set for a ratio: how far each row can sway it."""
    shared_variance: float = 0.0
    """The variance that a covariate's overall mean adds to every arm alike."""
    variance_removed: float = 0.0
    """The share of the outcome's variance that a covariate accounts for."""


def unit_of(log: Log) -> str:
    """Return what one observation of this log is."""
    return "row" if log.user is None else "user" if log.day is None else "user-day"


def totals_of(log: Log, name: str, unit: Codes) -> Totals:
    """Return an outcome's totals for each unit, given each row's unit."""
    totals = _uncapped(log, name, unit)
    if name not in log.shrinkage:
        return totals
    top = np.bincount(unit, np.nan_to_num(log.outcomes[name]) * log.shrinkage[name])
    return Totals(replace(totals.measure, label=f"{totals.measure.label} (capped)"), top, totals.bottom)


def _uncapped(log: Log, name: str, unit: Codes) -> Totals:
    values, per = log.outcomes[name], unit_of(log)
    top, rows = (np.bincount(unit, column) for column in (np.nan_to_num(values), ~np.isnan(values)))
    # A unit with nothing but missing values has no weight, and so is left out.
    once = np.sign(rows)
    low = -math.inf if (values < 0).any() else 0.0
    if name in log.denominators:
        measure = Measure(f"online:{name}", name, (low, math.inf))
        return Totals(measure, top, np.bincount(unit, log.denominators[name]))
    flags = low == 0 and not (values > 1).any()
    counts_clicks = name == "click" and not flags and log.impressions is None
    if name in log.summed or name == "revenue" or counts_clicks:
        noun = f"{name}s" if name in ("click", "conversion") else name
        label = noun.capitalize() if name in ("click", "conversion", "revenue") else noun
        return Totals(Measure(f"online:{noun}", f"{label} per {per}", (low, math.inf)), top, once)
    if name == "click":
        shown = rows if log.impressions is None else np.bincount(unit, log.impressions * ~np.isnan(values))
        return Totals(Measure("online:click-through", "Click-through"), top, shown)
    if name == "conversion":
        return Totals(Measure("online:conversion", "Conversion"), np.sign(top), once)
    # Where users have several rows, a mean over rows can fall while each user's total rises.
    label = f"{name} per row" if rows.max() > 1 else name
    return Totals(Measure(f"online:{name}", label, (low, 1.0 if flags else math.inf)), top, rows)


def with_caps(log: Log, unit: Codes) -> tuple[Log, dict[str, Cap]]:
    """Return the log with no unit's own value above its outcome's cap, and the caps by measure's name.

    All of a unit's rows shrink alike, so that its parts in several groups add up to the capped value.
    """
    shrinkage, caps = {}, {}
    for name, setting in log.caps.items():
        measure, top, bottom = _uncapped(log, name, unit)
        own = quotient(top, bottom, 0.0)
        if isinstance(setting, str):
            # Among all users, a high percentile of a rare outcome would be 0.
            positive = own[own > 0]
            limit = float(np.percentile(positive, float(setting.removesuffix("%")))) if len(positive) else 0.0
        else:
            limit = setting
            if 0.5 <= limit < 1 and (own > limit).sum() > 0.9 * (own > 0).sum():
                raise UserError(
                    f"caps: {limit:g} would cut most users' {name}. For a percentile, write {100 * limit:g}%."
                )
        shrinkage[name] = np.where(own > limit, quotient(np.full(len(own), limit), own, 1.0), 1.0)[unit]
        caps[measure.name] = Cap(limit, int(np.count_nonzero(own > limit)), isinstance(setting, str))
    return replace(log, shrinkage=shrinkage), caps


def linearise(top: Floats, bottom: Floats, cell: Codes, covariate: Covariate | None = None) -> Linearised:
    """Return the column for estimating the ratio of two totals in each cell. A row is a unit."""
    counted = (bottom > 0) | (top != 0)
    is_ratio = (bottom[counted] != bottom.max()).any()
    if covariate is None or np.count_nonzero(top) < LEAST_TO_ADJUST:
        if not is_ratio:
            return Linearised(quotient(top, bottom))
        return Linearised(_pulls(top, bottom, cell, counted), _weights(bottom, cell, counted))

    # Who has a denominator, such as an order, can depend on the arm. The covariate's rows must not.
    counted = counted | (covariate.bottom > 0) | (covariate.top != 0)
    is_ratio = (bottom[counted] != bottom.max()).any()
    before = covariate.top * counted, covariate.bottom * counted
    everyone = np.zeros_like(cell)
    outcome = _pulls(top, bottom, everyone, counted)[counted]
    earlier = _pulls(*before, everyone, counted)[counted]
    earlier_by_arm = _pulls(*before, cell, counted)
    if np.isnan(earlier_by_arm[counted]).any() or not (slope := slope_on(outcome, earlier)):
        return linearise(top, bottom, cell)
    explained = slope**2 * float(earlier.var())
    return Linearised(
        _pulls(top, bottom, cell, counted) - slope * (earlier_by_arm - earlier.mean()),
        _weights(bottom, cell, counted) if is_ratio else None,
        explained / len(earlier),
        explained / float(outcome.var()),
    )


def _pulls(top: Floats, bottom: Floats, cell: Codes, counted: np.ndarray) -> Floats:
    """For each counted row, its cell's ratio of totals plus the row's own pull on that (the delta method)."""
    tops, bottoms, rows = (np.bincount(cell, column)[cell] for column in (top, bottom, counted))
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = tops / bottoms
        return np.where(counted & (bottoms > 0), ratio + (top - ratio * bottom) * rows / bottoms, np.nan)


def _weights(bottom: Floats, cell: Codes, counted: np.ndarray) -> Floats:
    """Each row's denominator over the mean of its cell's. A counted row with none weighs as the lightest."""
    weight = np.maximum(bottom, bottom.min(initial=bottom.max(), where=bottom > 0)) * counted
    weights, rows = (np.bincount(cell, column)[cell] for column in (weight, counted))
    return quotient(weight * rows, weights)
