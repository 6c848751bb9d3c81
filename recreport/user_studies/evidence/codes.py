"""Ask about answers that are a form's codes for yes and no, and not the ratings or votes that they seem."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.roles import fold
from recreport.study import Study
from recreport.user_studies.evidence.answers import Answers
from recreport.user_studies.settings import UserStudy

_LEAST_VOTES = 40
_LAST_CODE = 3
_LEAST_PAST_FIRST = {(1, 2): 30, (1, 2, _LAST_CODE): 100}
"""With fewer answers above 1, ratings that are merely low could well have no higher one."""
_LEAST_UNTICKED = 0.25


def refuse_choice_codes(answers: Answers, settings: UserStudy, study: Study) -> None:
    """Survey tools number yes, no and unsure from 1, so there the name of a quality points the wrong way."""
    stated = {
        fold(name.removeprefix("rating:")) for name in (*settings.higher_is_better, *study.higher_is_better)
    }
    for at, question in enumerate(answers.questions):
        scale, values = question.scale, answers.value[answers.question == at]
        is_assumed = question.higher_is_better and fold(question.name) not in stated and not scale.labels
        is_wider = question.kind == "rating" and scale.low == 1 and scale.high > _LAST_CODE + 1
        least = _LEAST_PAST_FIRST.get(tuple(np.unique(values).tolist()), np.inf)
        if is_assumed and is_wider and (values > 1).sum() >= least:
            raise UserError(
                f"No answer to '{question.name}' is above {values.max():.0f}, on a scale up to {scale.high}. "
                "If these are codes, such as 1 for yes and 2 for no, write them as yes and no, leave any "
                "other blank, and give them as `votes`. If they are ratings, set "
                f"`higher-is-better: [{question.name}]` under `user-study`, and check `scale:`."
            )


def refuse_bare_ticks(answers: Answers, blanks: pa.Table) -> None:
    """A checkbox is exported as a tick or a blank, so without the blanks every system scores 100%."""
    unticked = blanks.filter(pc.equal(blanks["kind"], "vote"))["question"].to_pylist()
    for at, question in enumerate(answers.questions):
        values = answers.value[answers.question == at]
        is_unanimous = question.kind == "vote" and len(values) >= _LEAST_VOTES and values.all()
        if is_unanimous and unticked.count(question.name) >= _LEAST_UNTICKED * len(values):
            raise UserError(
                f"Every vote on '{question.name}' is up or blank, as a checkbox's are. If a blank means no, "
                "write 0 there. If it means no answer, remove those rows."
            )
