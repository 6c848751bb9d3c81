"""A system's name turns no gate round unseen."""

import numpy as np
import pytest

from recreport import UserError

GATES = [{"better-than": "baseline"}]
GOOD, POOR = np.random.default_rng(0).random((2, 200)) * [[1], [0.6]]


def test_a_word_within_a_name_does_not_overrule_the_order(written, long):
    study = {"scores": long({"v1": GOOD, "prod_v2": POOR}), "gates": GATES, "higher-is-better": ["gain"]}
    with pytest.raises(UserError, match="which system is the baseline"):
        written(["estimates", "gates"], **study)
    assert written(["estimates", "gates"], **study, baseline="v1").pages["gates"].facts.verdict == "fail"


@pytest.mark.parametrize(
    ("systems", "baseline"),
    [({"new": GOOD, "production": POOR}, "production"), ({"prod_v1": POOR, "v2": GOOD}, "prod_v1")],
)
def test_page_one_names_an_evident_baseline(written, long, systems, baseline):
    report = written(["estimates", "gates"], scores=long(systems), gates=GATES, higher_is_better=["gain"])
    assert report.pages["gates"].facts.verdict == "pass"
    assert f"The baseline is {baseline}." in report.text("summary")
