"""Allow for ratings that are no points of the scale, or that were given on another."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from recreport.analyses.findings import Findings
from recreport.analyses.threats.failure_codes import failure_threat, shorter_scale_threat, zero_based_threat
from recreport.stats.rating_scales import (
    codes_past_top,
    is_zero_based,
    splits_scale,
    unpassed_top,
    zeros_stand_apart,
)
from recreport.user_studies.analyses.comparisons import compared_again
from recreport.user_studies.evidence.answers import Answers, Question


def add_scale_threats(out: Findings, answers: Answers) -> None:
    """Record the threats of stray codes, untouched sliders, and 0 to 4 or 1 to 10 beside 1 to 5."""
    for question, asked in answers.by_question.items():
        if question.kind == "rating":
            _add_codes(out, question, asked)
            _add_two_scales(out, question, asked)


def _add_codes(out: Findings, question: Question, asked: Answers) -> None:
    ratings = {keys["system"]: own.value for keys, own in asked.by_system()}
    columns = list(ratings.values())
    if codes := codes_past_top(columns) + [0.0] * (question.scale.low == 0 and zeros_stand_apart(columns)):
        systems = [system for system, own in ratings.items() if np.isin(own, codes).any()]
        again = compared_again(out, asked.take(np.flatnonzero(~np.isin(asked.value, codes))))
        out.threaten(replace(failure_threat(question.measure, codes, systems), rechecked=again.rows.all()))


def _add_two_scales(out: Findings, question: Question, asked: Answers) -> None:
    for low, high in permutations(np.unique(asked.system).tolist(), 2):
        pair = asked.value[asked.system == low], asked.value[asked.system == high]
        if is_zero_based(*pair) or (question.scale.low == 0 and splits_scale(*pair, question.scale.high)):
            again = compared_again(out, replace(asked, value=asked.value + (asked.system == low)))
            threat = zero_based_threat(question.measure, asked.systems[low], asked.systems[high])
            out.threaten(replace(threat, rechecked=again.rows.all()))
        elif top := unpassed_top(*pair, question.scale.high):
            factor = np.where(asked.system == low, question.scale.high / top, 1)
            again = compared_again(out, replace(asked, value=asked.value * factor))
            threat = shorter_scale_threat(question.measure, asked.systems[low], top, [asked.systems[high]])
            out.threaten(replace(threat, rechecked=again.rows.all()))
