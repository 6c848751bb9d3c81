"""Page one's answer and scorecard, the study's labels, and the plain names of groups."""

import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.render.notebook import FirstPage

USERS = 600
GROUPS = ["estimates", "subgroups"]
AGES = np.resize([1, 18, 25, 35, 45, 50, 56], USERS)


def scores(**factors):
    """Each system's scores are a common level times its factor, with noise whose mean is zero."""
    rng = np.random.default_rng(0)
    level = rng.uniform(0.3, 0.5, USERS)
    noises = {name: rng.normal(0, 0.05, USERS) for name in factors}
    return {name: level * factor + noises[name] - noises[name].mean() for name, factor in factors.items()}


def first_line(report):
    return FirstPage.of(report.results).sentences[0]


def cells(report, id):
    return [[cell.text for cell in line] for line in report.displays[id].lines]


@pytest.mark.parametrize(
    ("factors", "opening"),
    [
        ({"A": 1, "B": 1.2}, "B is better than A: it scores 20% higher on gain (95% interval 18% to 22%)."),
        ({"A": 1, "B": 0.8}, "B is worse than A: it scores 20.0% lower on gain (95% interval 18."),
        ({"A": 1, "B": 1.005}, "Too close to call. B scores 0.5% higher than A on gain (95% interval 0."),
        ({"A": 1}, "A's mean gain is 0.40"),
        ({"A": 1} | {f"S{at}": 1 + at / 100 for at in range(1, 20)}, "S19 is better than A: it scores 19%"),
    ],
)
def test_the_first_line_gives_the_verdict_and_the_relative_change(written, long, factors, opening):
    assert first_line(written(["estimates"], scores=long(scores(**factors)))).startswith(opening)


@pytest.mark.parametrize(
    ("first", "second", "ending"),
    [
        (1.2, 0.8, "On Recall, B is clearly worse."),
        (1, 0.8, "On Recall, B is clearly worse."),
        (0.8, 1.2, "On Recall, B is clearly better."),
        (1.2, 1.2, None),
        (0.8, 0.8, None),
        (1, 1.2, None),
        (1.2, 1, None),
    ],
)
def test_the_first_line_names_a_measure_that_disagrees(written, long, first, second, ending):
    table = long(scores(A=1, B=first)).rename(columns={"gain": "ndcg"})
    line = first_line(written(scores=table.assign(recall=long(scores(A=1, B=second)).gain)))
    assert line.endswith(ending) if ending else "Recall" not in line


def test_an_experiments_first_line_names_an_outcome_that_suffers(written):
    user = np.arange(2000)
    is_new, spent = user % 2, user // 2 % 10
    log = pd.DataFrame(
        {
            "user": user,
            "arm": np.where(is_new, "new", "control"),
            "conversion": spent < 3 + 2 * is_new,
            "revenue": spent * (2 - is_new),
        }
    )
    line = first_line(written(online=log))
    assert line.startswith("new is better") and line.endswith("new is clearly worse.")


def test_the_first_line_follows_the_direction(written, long):
    table = long(scores(A=1, B=1.2)).rename(columns={"gain": "dwell"})
    line = first_line(written(["estimates"], scores=table))
    assert line.startswith("B is higher than A on dwell") and "does not say which way is better" in line
    line = first_line(written(["estimates"], scores=table, lower_is_better=["dwell"]))
    assert line.startswith("B is worse than A: it scores 20% higher")


def test_the_scorecard_shows_a_harmed_group_among_many(written, long, tmp_path):
    region = np.arange(USERS) % 20
    table = long(scores(A=1, B=np.where(region == 17, 0.6, 1.2)), region=region)
    report = written(GROUPS, scores=table, user_groups=["region"])
    overall, *groups = report.displays["scorecard"].records
    assert overall.is_primary and overall.verdict == "better"
    assert groups[0].block == "gain by group (10 of 20)"
    assert [line.name for line in groups if line.verdict == "worse"] == ["region: 17"]
    report.displays["scorecard"].save(tmp_path / "scorecard.svg", 6.7)

    report.results.page_one.update(dict.fromkeys(report.results.page_one, 0.06))
    page = type(report.pages["summary"])(report.pages["summary"], {"simulated": False})
    assert [line.verdict for line in page.lines] == ["better"] + ["undecided"] * 10
    assert all(line.claim.is_clear for line in page.lines) and "is stricter" in page.scorecard.caption


def test_groups_share_an_axis_where_one_has_no_percentage(written, long):
    region = np.arange(USERS) % 3
    table = long(scores(A=np.where(region == 1, 0, 1), B=1.2), region=region)
    _, *groups = written(GROUPS, scores=table, user_groups=["region"]).displays["scorecard"].records
    assert [(line.style, line.change.statistic) for line in groups] == [("signed", "mean-difference")] * 3


def test_a_percentile_next_to_zero_does_not_set_a_tables_digits(written, long):
    rng = np.random.default_rng(0)
    runs = [long({name: rng.random(USERS) ** 12 for name in "AB"}).assign(repetition=at) for at in range(2)]
    report = written(["estimates", "distribution"], scores=pd.concat(runs))
    tables = [one for one in report.displays.values() if hasattr(one, "lines")]
    decimals = [len(cell.text.partition(".")[2]) for one in tables for line in one.lines for cell in line]
    assert len(tables) > 1 and 2 <= max(decimals) <= 4
    assert "over users and repetitions" in report.displays["summary"].caption


def test_labels_change_what_is_printed_and_no_result(written, long):
    table = long(scores(baseline=1, v2=1.2), plan=np.resize(["a", "b"], USERS))
    labels = {"GAIN": "Utility", "baseline": "Today", "v2": "Ours", "plan=a": "Basic"}
    gates = [{"better-than": "baseline"}]
    report = written([*GROUPS, "gates"], scores=table, user_groups=["plan"], gates=gates, labels=labels)
    assert "Ours is better than Today: it scores 20% higher on Utility" in first_line(report)
    assert [line[:2] for line in cells(report, "groups-plan")[:2]] == [["Basic", "Today"], ["Basic", "Ours"]]
    assert "v2" not in report.text("summary") + str(cells(report, "gates"))
    assert report.row("gain", "mean-difference", "v2", versus="baseline", group="plan=a").value > 0


@pytest.mark.parametrize(
    ("labels", "message"), [({"gian": "x"}, "no metric, system or group 'gian'"), ({"A": "B"}, "for both")]
)
def test_a_label_that_names_nothing_or_hides_a_name_is_refused(written, long, labels, message):
    with pytest.raises(UserError, match=message):
        written(["estimates"], scores=long(scores(A=1, B=1.2)), labels=labels)


@pytest.mark.parametrize(("ages", "last"), [(AGES, "56 and over"), (np.where(AGES == 1, 17, AGES), "56")])
def test_only_movielens_codes_are_decoded(written, long, ages, last):
    users = pd.DataFrame({"user": range(USERS), "age": ages, "occupation": np.resize([12, 20], USERS)})
    report = written(GROUPS, scores=long(scores(A=1)), users=users, user_groups=["age", "occupation"])
    assert cells(report, "groups-age")[-1][0] == last
    assert (cells(report, "groups-occupation")[0][0] == "programmer") == (last != "56")


def test_derived_groups_have_plain_names_and_every_metric_has_its_groups(written, example):
    report = written(GROUPS, **example)
    assert cells(report, "groups-activity")[0][0].startswith("least active ")
    assert "whose activity is" not in report.text("subgroups")
    page = report.pages["subgroups"]
    for measure in page.study.metrics[1:]:
        table = page._secondary_means(page.facts.planned[0])[page.study.metrics.index(measure) - 1]
        assert table.id in report.displays and {"Difference", "Relative"} <= set(table.header)


def test_a_metric_of_zeros_and_ones_is_a_share(written, long):
    report = written(
        ["estimates", "distribution"], scores=long({"A": np.arange(USERS) % 4 == 0}).astype({"gain": int})
    )
    assert report.displays["summary"].header == ["System", "Share of users"]
    assert cells(report, "summary") == [["A", "25%"]]
    assert "25% of users score 1" in report.text("distribution")


def test_a_constant_is_printed_without_an_interval(written, long):
    report = written(["estimates", "distribution"], scores=long(scores(A=1) | {"B": np.full(USERS, 7.0)}))
    varied, constant = report.displays["summary"].lines
    assert varied[1].note and not any(cell.note for cell in constant)


def test_exposure_is_tabulated_against_the_baseline(written, example):
    report = written(["exposure", "catalogue-health"], **example)
    about = report.results.study
    changes = report.results.rows.select(
        "share-difference", system=about.lead, group=report.pages["exposure"].facts.groups["genres"]
    )
    assert changes
    for change in changes:
        own, base = (
            report.row("exposure", "share", name, group=change.group) for name in (about.lead, about.baseline)
        )
        assert (
            change.low < change.value == pytest.approx(own.value - base.value) and change.value < change.high
        )
    assert "no test of Held by top tenth" in report.pages["exposure"].overview.caption
    assert "Popularity lift" in report.displays["health"].caption.partition("no test of")[2]


def test_an_extreme_has_a_column_only_where_enough_people_share_it(written, long):
    clipped = {name: np.maximum(values, 0.35) for name, values in scores(A=1, B=1.2).items()}
    header = written(scores=long(clipped)).displays["summary"].header
    assert "Min" in header and "Max" not in header
