"""Two systems' means compared, whether the systems share their rows or each has an arm of its own."""

from recreport.stats import unpaired
from recreport.stats.comparer import Statistic
from recreport.stats.design import UNBOUNDED, Bounds, Design
from recreport.stats.paired import differences, paired_contrast
from recreport.support.arrays import Floats


def mean_contrast(
    x: Floats, y: Floats, design: Design, bounds: Bounds = UNBOUNDED, *, paired: bool
) -> Statistic:
    """Return the mean of `x` minus that of `y`, with its error.

    The columns are aligned with the design, and `bounds` are the score's. Where the systems are not
    paired, each column is NaN outside its arm.
    """
    if paired:
        return paired_contrast(differences(x, y), design, bounds)
    return unpaired.arm_contrast(unpaired.Arm.of(x, design), unpaired.Arm.of(y, design), bounds)
