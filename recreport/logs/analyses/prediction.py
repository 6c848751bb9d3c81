"""How well a score column predicts the logged clicks. Those are biased, so this makes no claim."""

import numpy as np

from recreport import stats
from recreport.analyses.findings import Findings
from recreport.data import Floats
from recreport.evidence.observations import Observations
from recreport.logs.impressions import Impressions
from recreport.logs.pages.log import AUC, LOG_LOSS
from recreport.logs.rankings import request_blocks
from recreport.logs.scores import WeighedLog

_LEAST_CHANCE = 1e-15


def add_prediction_quality(
    out: Findings, observations: Observations, weighed: WeighedLog, system: str
) -> None:
    """Add the mean AUC of a system's score column, and its log loss if the scores are probabilities."""
    log, design = weighed.log, observations.design
    if (column := weighed.settings[system].score) is None or log.clicks is None:
        return
    score, click = log.columns[column], log.outcomes[log.clicks] > 0
    auc = auc_by_request(log, score, click)
    if design.users_among(~np.isnan(auc)) >= out.study.min_group_size:
        out.define([AUC])
        out.add(AUC.name, "mean", stats.mean(auc, design, AUC.bounds), system=system)
    if score.min() >= 0 and score.max() <= 1:
        chance = np.where(click, score, 1.0 - score).clip(_LEAST_CHANCE)
        loss = stats.ratio(
            -log.requests.total(np.log(chance)),
            log.requests.sizes.astype(np.float64),
            design,
            LOG_LOSS.bounds,
        )
        out.define([LOG_LOSS])
        out.add(LOG_LOSS.name, "mean", loss, system=system)


def auc_by_request(log: Impressions, score: np.ndarray, click: np.ndarray) -> Floats:
    """Return each request's chance that a clicked item outscores an unclicked one, with ties counting half.

    It is NaN for a request that lacks either.
    """
    auc = np.full(len(log.requests), np.nan)
    for requests, rows in request_blocks(log):
        clicked, scores = click[rows], score[rows]
        wins = np.zeros(len(requests))
        for place in range(rows.shape[1]):
            lines = np.flatnonzero(clicked[:, place])
            own, others = scores[lines, place, None], scores[lines]
            wins[lines] += np.sum((own > others) + 0.5 * (own == others), axis=1, where=~clicked[lines])
        pairs = clicked.sum(axis=1) * (~clicked).sum(axis=1)
        auc[requests[pairs > 0]] = wins[pairs > 0] / pairs[pairs > 0]
    return auc
