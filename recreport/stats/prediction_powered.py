"""What people would say of every case, from their answers on some and a judge's scores on all."""

from dataclasses import replace

import numpy as np

from recreport.stats.comparer import Estimate, Statistic
from recreport.stats.design import Bounds, Design
from recreport.stats.error import sampling_error
from recreport.support.arrays import Codes, Floats, distinct_values

UNSEEN_ANSWERS = 3
"""A judge that was right on every rated case may still be wrong on some, so the variance allows for this
many more answers that are one step of the scale away from what it predicts."""


def prediction_powered_mean(
    scores: Floats, cases: Design, rated: Codes, answers: Floats, answered: Design, bounds: Bounds
) -> Estimate:
    """Return the mean answer that people would give over all the cases, each case counting once.

    `scores` has the judge's score of every case, on any scale, and `cases` is their design. Each of the
    `answers` is a whole number within `bounds` about the case that `rated` gives, and `answered` is their
    design. The rated cases must be a random sample of all.

    This is prediction-powered inference with a tuned weight (Angelopoulos, Duchi and Zrnic 2023), which for
    a mean is the regression estimator of survey sampling. The judge's bias cancels, and a judge that says
    nothing gets a weight near zero.
    """
    weight = 1 / np.bincount(rated)[rated] / len(distinct_values(rated))
    rated_score, rated_answer = weight @ scores[rated], weight @ answers
    deviation = scores[rated] - rated_score
    spread = weight @ deviation**2 if np.ptp(scores[rated]) else np.inf
    slope = weight @ (deviation * answers) / spread
    shift = scores.mean() - rated_score

    # The line was fitted to these answers, so each residual is scaled up by its case's leverage.
    leverage = np.minimum((1 + deviation**2 / spread) / len(distinct_values(rated)), 0.99)
    residual = (answers - rated_answer - slope * deviation) / np.sqrt(1 - leverage)
    of_answers = sampling_error(weight * (1 + shift * deviation / spread) * residual, answered)
    unseen = UNSEEN_ANSWERS / len(answers) ** 2
    of_answers = replace(
        of_answers,
        variance=of_answers.variance + unseen,
        recurring_variance=of_answers.recurring_variance + unseen,
    )
    of_scores = sampling_error(slope * (scores - scores.mean()) / len(scores), cases)
    value = float(np.clip(rated_answer + slope * shift, *bounds))
    return Statistic(value, of_answers + of_scores, len(scores), bounds).interval(answered.alpha)
