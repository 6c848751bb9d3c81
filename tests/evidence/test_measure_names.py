import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError

USERS = np.tile(np.arange(30), 2)
SYSTEMS = np.repeat(["A", "B"], 30)
TEXTS = pd.DataFrame(
    {"system": SYSTEMS, "user": USERS, "item": 1, "text": "a fine film", "reference": "a film"}
)
LOG = pd.DataFrame({"arm": SYSTEMS, "revenue": USERS})


def scores(*names):
    return pd.DataFrame({"system": SYSTEMS, "user": USERS, **dict.fromkeys(names, USERS + 100.0)})


def test_a_score_and_another_measure_of_its_name_are_both_kept(written):
    taken = ["length", "rouge-l", "online:revenue", "exposure"]
    bookkeeping = ["study", "gate", "audit", "data", "online", "arms", "explanations", "cases", "weight"]
    report = written(scores=scores(*taken, *bookkeeping), explanations=TEXTS, online=LOG)
    for name in [f"scores:{name}" for name in taken] + bookkeeping:
        assert report.row(name, "mean", "A").value == 114.5
    assert report.row("length", "mean", "A").value == 3
    assert report.row("online:revenue", "mean", "A").value == 14.5


def test_a_name_that_is_not_taken_stays(written):
    assert written(["estimates"], scores=scores("length")).row("length", "mean", "A").value == 114.5


def test_a_gate_must_say_which_it_means(written):
    def verdict(measure):
        gates = [{"measure": measure, "at-most": 10}]
        only = ["estimates", "explanation-text", "gates"]
        report = written(only, scores=scores("length"), explanations=TEXTS, gates=gates)
        return report.results.sections["gates"]["verdict"]

    assert (verdict("scores:length"), verdict("explanations:length")) == ("fail", "pass")
    with pytest.raises(UserError, match="two measures are called 'length'"):
        verdict("length")
