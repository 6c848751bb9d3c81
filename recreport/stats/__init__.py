"""Estimates with intervals, on plain arrays. NaN means undefined: such rows are left out."""

from recreport.stats.caveats import Caveat
from recreport.stats.comparer import UNDEFINED, Estimate, Statistic
from recreport.stats.contrasts import Differences, compare_means, mean_contrast, relative_difference
from recreport.stats.design import UNBOUNDED, UNIT, Bounds, Design, defined, difference_bounds, sample_size
from recreport.stats.error import Error, jackknife_error, sampling_error
from recreport.stats.gains import GainBracket, GainByLevel, gain_bracket, gain_by_level, level_elsewhere
from recreport.stats.group_gaps import gaps, relative_gap_changes, relative_gaps
from recreport.stats.grouped import group_utility, split, worst_group
from recreport.stats.means import mean, sd, share
from recreport.stats.multiplicity import Correction, adjust
from recreport.stats.order import difference_of_medians, iqr, median, quantiles, subtract
from recreport.stats.paired import (
    Outcomes,
    Risk,
    detectable_difference,
    mean_difference,
    median_difference,
    outcomes,
    risk,
    superiority,
)
from recreport.stats.paired_means import differences
from recreport.stats.shapes import Density, Ecdf, Histogram, density, ecdf, extent, histogram
from recreport.stats.signs import randomization, wilcoxon
from recreport.stats.smooth import jackknife, linearised, ratio, student_mean
from recreport.support.arrays import group_rows

__all__ = [
    "UNBOUNDED",
    "UNDEFINED",
    "UNIT",
    "Bounds",
    "Caveat",
    "Correction",
    "Density",
    "Design",
    "Differences",
    "Ecdf",
    "Error",
    "Estimate",
    "GainBracket",
    "GainByLevel",
    "Histogram",
    "Outcomes",
    "Risk",
    "Statistic",
    "adjust",
    "compare_means",
    "defined",
    "density",
    "detectable_difference",
    "difference_bounds",
    "difference_of_medians",
    "differences",
    "ecdf",
    "extent",
    "gain_bracket",
    "gain_by_level",
    "gaps",
    "group_rows",
    "group_utility",
    "histogram",
    "iqr",
    "jackknife",
    "jackknife_error",
    "level_elsewhere",
    "linearised",
    "mean",
    "mean_contrast",
    "mean_difference",
    "median",
    "median_difference",
    "outcomes",
    "quantiles",
    "randomization",
    "ratio",
    "relative_difference",
    "relative_gap_changes",
    "relative_gaps",
    "risk",
    "sample_size",
    "sampling_error",
    "sd",
    "share",
    "split",
    "student_mean",
    "subtract",
    "superiority",
    "wilcoxon",
    "worst_group",
]
