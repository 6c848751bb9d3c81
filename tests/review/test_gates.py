import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.render.notebook import FirstPage
from recreport.review.comment import pull_request_summary

ONLY = ["estimates", "distribution", "differences", "subgroups", "gates"]


@pytest.fixture(scope="module")
def scores(long):
    """New gains 0.05 overall, but the small plan loses 0.1. Twin differs from Old only by noise."""
    rng = np.random.default_rng(0)
    plan = np.where(np.arange(1000) < 250, "small", "large")
    old, noise = rng.uniform(0.3, 0.6, 1000), np.tile([0.05, -0.05], 500)
    new = old + noise + np.where(plan == "small", -0.1, 0.1)
    return long({"Old": old, "New": new, "Twin": old + noise}, plan=plan)


CASES = [
    ({"system": "New", "better-than": "Old"}, "pass"),
    ({"system": "new", "better-than": "baseline", "margin": 0.05, "metric": "GAIN"}, "inconclusive"),
    ({"system": "New", "better-than": "Old", "margin": 0.07}, "fail"),
    ({"better-than": "Old"}, "inconclusive"),
    ({"no-worse-than": "Old", "margin": 0.01}, "pass"),
    ({"system": "Twin", "no-worse-than": "Old", "margin": 0.001}, "inconclusive"),
    ({"no-worse-than": "Old", "margin": 0.05, "group": "every"}, "fail"),
    ({"no-worse-than": "Old", "margin": 0.05, "group": "Plan"}, "fail"),
    ({"no-worse-than": "Old", "margin": 0.05, "group": "plan=l*"}, "pass"),
    ({"system": "New", "statistic": "hurt", "at-most": 0.3}, "pass"),
    ({"system": "New", "statistic": "worst-group", "group": "plan", "at-least": 0.4}, "fail"),
    ({"system": "*", "at-least": 0.4, "at-most": 0.48}, "fail"),
    ({"statistic": "max", "at-most": 0.8}, "pass"),
]


def test_verdicts_follow_the_intervals(written, scores):
    gates = [gate for gate, _ in CASES]
    report = written(ONLY, scores=scores, user_groups=["plan"], gates=gates, min_group_size=1)
    facts = report.results.sections["gates"]
    assert [gate["verdict"] for gate in facts["gates"]] == [verdict for _, verdict in CASES]
    assert list(report.sections)[:2] == ["summary", "gates"]
    assert report.text("gates").startswith("Fail. Of 13 gates, 5 passed, 5 failed and 3 are inconclusive.")
    deciding = report.pages["gates"].facts.gates[6].deciding
    assert (deciding.system, deciding.group) == ("New", "plan=small")
    failed = report.row("gate", "rows-fail", scenario="gate=7")
    assert (failed.value, failed.n) == (1, 4)


def test_better_means_lower_where_lower_is_better(written, scores):
    gates = [
        {"system": "New", "better-than": "Old", "group": group} for group in ("plan=small", "plan=large")
    ]
    report = written(ONLY, scores=scores, user_groups=["plan"], lower_is_better=["gain"], gates=gates)
    assert [gate["verdict"] for gate in report.results.sections["gates"]["gates"]] == ["pass", "fail"]


@pytest.mark.parametrize(("sign", "uncorrected"), [(1, "pass"), (-1, "fail")])
def test_a_gate_claims_no_difference_that_page_one_calls_uncertain(written, long, sign, uncorrected):
    """New's raw p is 0.037, and a second candidate doubles it."""
    old, noise = np.linspace(0.3, 0.6, 400), np.tile([0.1, -0.1], 200)
    scores = long({"Old": old, "New": old + noise + sign * 0.0105, "Other": old - noise - 0.001})
    gates = [
        {"system": "New", "better-than": "Old"},
        {"system": "New", "no-worse-than": "Old", "margin": 0.03},
    ]

    def verdicts(report):
        return [gate["verdict"] for gate in report.results.sections["gates"]["gates"]]

    report = written(ONLY, scores=scores, gates=gates)
    assert report.row("gain", "t-test-p-adjusted", "New", versus="Old").value > 0.05
    assert verdicts(report) == ["inconclusive", "pass"]
    assert "adjusted p = 0.07" in report.displays["gates"].lines[0][-1].text
    assert verdicts(written(ONLY, scores=scores, gates=gates, correction="none")) == [uncorrected, "pass"]


def test_one_user_cannot_pass_a_gate(written, long):
    report = written(ONLY, scores=long({"Old": [0.1], "New": [0.9]}), gates={"better-than": "Old"})
    assert report.results.sections["gates"]["verdict"] == "inconclusive"


def test_a_difference_with_no_interval_cannot_pass_a_gate(written, long):
    row = np.arange(80)
    columns = {"user": row % 40, "repetition": row // 40, "plan": np.where(row % 40 < 20, "a", "b")}
    scores = long({"Old": row / 100, "New": row / 100 + np.tile([0.1, -0.09], 40)}, **columns)
    gate = {"better-than": "Old", "group": "plan", "scenario": "repetition=1"}
    report = written([*ONLY, "repetitions"], scores=scores, user_groups=["plan"], gates=gate)
    assert report.results.sections["gates"]["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    ("gate", "message"),
    [
        ({"better-than": "Old", "system": "Nwe"}, "Gate 1: no result .* system 'Nwe'. Did you mean 'New'"),
        ({"better-than": "Old", "metric": "gian"}, "Did you mean 'gain'"),
        ({"better-than": "Old", "group": "every"}, "group 'every'.*user-groups"),
        ({"better-than": "Twin"}, "make it the `baseline`"),
        ({"better-than": "Old", "statistic": "hurt"}, "not defined for the hurt of gain"),
        ({"system": "New"}, "needs one of"),
        ({"no-worse-than": "Old"}, "needs a 'margin'"),
        ({"at-least": 1, "margin": 0.1}, "'margin' goes with"),
    ],
)
def test_a_gate_that_cannot_be_judged_is_an_error(written, scores, gate, message):
    with pytest.raises(UserError, match=message):
        written(ONLY, scores=scores, gates=[gate])


def test_names_stay_text_in_a_pull_request(written, scores):
    gate = {"name": "a|b <img> *c* @all #1", "system": "New", "better-than": "Old"}
    summary = pull_request_summary(written(ONLY, scores=scores, gates=[gate]).pages["gates"])
    assert summary.startswith("### Release gates: pass\n")
    assert r"| a\|b \<img\> \*c\* @&#8203;all #&#8203;1 | Pass |" in summary


def test_the_summary_in_python_opens_with_the_verdict(written, scores):
    report = written(ONLY, scores=scores, gates=[{"system": "New", "better-than": "Old"}])
    first = FirstPage.of(report.results).sentences[0]
    assert first.startswith("Release gates: pass. The gate is met. New is better than Old: it scores 11.0%")


@pytest.mark.parametrize(
    ("gate", "message"),
    [
        ({"statistic": "hurt", "at-most": 50}, "For 50 percent, write 50%"),
        ({"no-worse-than": "baseline", "margin": 2}, "For 2 percent, write 2%"),
        ({"at-least": 20}, "lies between 0 and 1"),
        ({"at-least": "2 points"}, "write a number such as 0.02, or a percentage"),
        ({"at-least": 0, "02": None}, "Write decimals with a point"),
        ({"metric": "Recall@20", "at-least": 0.1}, "Add recall@20 to 'metrics'"),
        ({"metric": "hurt", "at-most": 0.1}, "It is a statistic"),
    ],
)
def test_slips_in_a_gate_on_lists_are_named(written, example, gate, message):
    with pytest.raises(UserError, match=message):
        written(ONLY, **example, gates=[gate])


def test_imported_scores_have_no_range_to_keep_to(written, scores):
    assert written(ONLY, scores=scores, gates=[{"at-most": 5}]).results.sections["gates"]["verdict"] == "pass"


def test_a_limit_on_an_estimate_with_no_interval_is_inconclusive(written):
    pairs = pd.DataFrame({"user": range(30), "item": np.arange(30) % 7})
    gates = [{"measure": "exposure", "statistic": name, "at-most": 0.9} for name in ("ideal-gini", "gini")]
    report = written(["exposure", "gates"], truth=pairs, systems={"A": pairs}, gates=gates)
    assert [gate.verdict for gate in report.pages["gates"].facts.gates] == ["inconclusive", "pass"]
    assert "has no interval" in report.text("gates")


def test_a_limit_on_a_paired_difference_allows_for_unseen_losses(written, long):
    rng = np.random.default_rng(0)
    old = rng.uniform(0.5, 0.6, 100)
    scores = long({"Old": old, "New": old + rng.normal(0.005, 0.02, 100)})
    report = written(ONLY, scores=scores, gates=[{"statistic": "mean-difference", "at-least": -0.005}])
    (gate,) = report.pages["gates"].facts.gates
    assert gate.deciding.low > -0.005
    assert gate.verdict == "inconclusive"


def test_a_margin_that_no_loss_could_exceed_is_refused(written, scores):
    with pytest.raises(UserError, match=r"no loss could fail the gate. For 0.5 percent, write 0.5%"):
        written(
            ONLY,
            scores=scores,
            higher_is_better=["gain"],
            user_groups=["plan"],
            gates=[{"no-worse-than": "Old", "margin": 0.5, "group": "plan=small"}],
        )


def test_the_order_of_a_files_rows_does_not_choose_a_gates_baseline(written):
    truth = pd.DataFrame({"user": range(100), "item": range(100)})

    def verdict(worse, better, **settings):
        lists = [truth.assign(model=worse, item=truth.item // 4 * 4), truth.assign(model=better)]
        settings |= {"systems": pd.concat(lists), "gates": [{"better-than": "baseline"}]}
        return written(ONLY, truth=truth, **settings).pages["gates"].facts.verdict

    assert verdict("challenger", "champion") == verdict("v8", "v7", baseline="v7") == "fail"
    with pytest.raises(UserError, match="which system is the baseline"):
        verdict("v8", "v7")


def test_a_gate_on_every_group_does_not_pass_where_the_truth_lacks_one(written):
    user = np.arange(600)
    truth = pd.DataFrame({"user": user, "item": user % 50})
    systems = {
        name: truth.assign(item=(user + (user % step == 0)) % 50) for name, step in (("A", 2), ("B", 9))
    }
    users = pd.DataFrame({"user": user, "plan": np.array(["free", "paid", "team"])[user // 200]})
    study = {"train": truth.assign(item=99), "users": users, "user_groups": ["plan"], "systems": systems}

    def verdict(tested, group):
        report = written(ONLY, truth=truth[:tested], gates={"better-than": "A", "group": group}, **study)
        return report.results.sections["gates"]["verdict"]

    assert (verdict(600, "every"), verdict(400, "plan=paid")) == ("pass", "pass")
    assert (verdict(400, "every"), verdict(400, "plan")) == ("inconclusive", "inconclusive")


@pytest.mark.parametrize(("rest", "verdict"), [(None, "inconclusive"), ("free", "pass")])
def test_a_gate_on_every_group_needs_a_group_to_test(written, long, rest, verdict):
    """Merged cells leave a value only on each group's first row."""
    rng = np.random.default_rng(0)
    scores = long(
        {"Old": rng.uniform(0.3, 0.6, 200), "New": rng.uniform(0.4, 0.7, 200)},
        plan=np.array(["free", "pro", *[rest] * 198]),
    )
    gates = [{"no-worse-than": "Old", "margin": 0.05, "group": "every"}]
    report = written(ONLY, scores=scores, user_groups=["plan"], gates=gates, min_group_size=10)
    assert report.results.sections["gates"]["verdict"] == verdict
