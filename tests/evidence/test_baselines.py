import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.evidence.baselines import check_baseline, choose_baseline
from recreport.study import make_study

FRAME = pd.DataFrame({"user": [1]})


@pytest.mark.parametrize(
    ("own", "shared", "default", "chosen"),
    [("D", "C", "B", "D"), (None, "C", "B", "C"), (None, "Z", "B", "B"), (None, None, None, "A")],
)
def test_the_nearest_setting_chooses(own, shared, default, chosen):
    study = make_study({"scores": FRAME, "baseline": shared})
    assert choose_baseline(study, list("ABCD"), own, default) == chosen


def test_only_evidence_that_the_baseline_is_meant_for_must_have_it():
    both = make_study({"scores": FRAME, "online": FRAME, "baseline": "Z"})
    alone = make_study({"online": FRAME, "baseline": "Z"})
    check_baseline(both, ["A"], None, "online")
    for study, own, setting in (both, None, ""), (both, "Z", "online"), (alone, None, "online"):
        with pytest.raises(UserError, match="'Z' is no system"):
            check_baseline(study, ["A"], own, setting)
