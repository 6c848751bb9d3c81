"""Ask for the questions where the first column of small numbers judges no explanation."""

import re

import numpy as np

from recreport.errors import UserError
from recreport.inputs.spare import is_surely_attribute
from recreport.user_studies.evidence.answers import Answers
from recreport.user_studies.inputs.headings import is_plainly_question

_LEAST_RATERS = 10
_NAMED = {
    r"(pre|prior|before|initial)(test)? .*|.* (pre|before)(test)?": "was asked before the explanation",
    r"(n|num|number of) .*|.* count": "is a count and no answer",
    r"(annotator|rater|worker|labell?er) (confidence|certainty|expertise)": "describes the rater",
}


def refuse_false_primary(answers: Answers) -> None:
    """Stop where page one would rest on a trait of the rater or of the text, beside a real question."""
    ratings = [at for at, one in enumerate(answers.questions) if one.kind == "rating"]
    if len(ratings) < 2 or ratings[0] or not (sign := _sign_of_trait(answers, 0)):
        return
    if real := [answers.questions[at].name for at in ratings[1:] if not _sign_of_trait(answers, at)]:
        raise UserError(
            f"'{answers.questions[0].name}' would be the primary question, but {sign}. Name the "
            f"`questions:` under `user-study`, with the primary one first, such as '{real[0]}'."
        )


def _sign_of_trait(answers: Answers, question: int) -> str:
    words = re.sub(r"[\W_]+", " ", name := answers.questions[question].name).lower()
    for pattern, meaning in _NAMED.items():
        if re.fullmatch(pattern, words) and not is_plainly_question(name):
            return f"its name suggests that it {meaning}"
    rows = answers.question == question
    rater, value = answers.rater[rows], answers.value[rows]
    is_fixed = np.bincount(rater).max() == 1 or is_surely_attribute(rater, value)
    # One who met a single system may well have given it one overall rating.
    met = np.bincount(np.unique(np.c_[answers.rater, answers.system], axis=0)[:, 0])
    if (met[np.unique(rater)] > 1).sum() >= _LEAST_RATERS and is_fixed:
        return "each rater has one value for it whatever the system, so it may describe the rater"
    is_question = is_plainly_question(name)
    if not is_question and is_surely_attribute(answers.unit[rows], value):
        return "an explanation has the same value from every rater, so it may be a count and no answer"
    return ""
