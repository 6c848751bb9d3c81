import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError

ONLY = ["online"]


def buyers(old="control", new="new"):
    user = np.arange(100)
    return pd.DataFrame({"user": user, "arm": np.where(user % 2, new, old), "revenue": 5.0 + user // 2})


def gain(report, measure="online:revenue", new="new", old="control"):
    return report.row(measure, "mean-difference", new, versus=old).value


def test_copies_of_users_rows_are_not_added_up_unasked(written):
    log = pd.concat([buyers(), buyers()[1:2]])
    with pytest.raises(UserError, match="1 copy"):
        written(ONLY, online=log)
    for reading, expected in ("drop", 0), ("keep", 0.1):
        assert gain(written(ONLY, online={"log": log, "duplicates": reading})) == pytest.approx(expected)


def test_two_experiments_are_not_mixed_unasked(written):
    log = pd.concat(
        [buyers().assign(experiment_id="a"), buyers().assign(experiment_id="b", revenue=np.arange(100))]
    )
    with pytest.raises(UserError, match="2 experiments"):
        written(ONLY, online=log)
    for kept, expected in ("a", 0), ("(filled)", 1):
        source = {"frame": log, "where": {"experiment_id": kept}}
        assert gain(written(ONLY, online={"log": source})) == pytest.approx(expected)


@pytest.mark.parametrize(("old", "new"), [("old", "new"), ("production", "candidate"), ("control_v1", "b")])
def test_the_incumbent_is_the_baseline_wherever_it_sorts(written, old, new):
    assert gain(written(ONLY, online=buyers(old, new)), new=new, old=old) == 0


def test_a_mean_over_rows_says_so_and_totals_add_up(written):
    log = pd.concat([buyers(), buyers()[1::2].assign(revenue=1.0)]).rename(
        columns={"revenue": "minutes", "user": "anonymous_id"}
    )
    assert "lower than control on minutes per row" in written(ONLY, online=log).text("summary")
    assert gain(written(ONLY, online={"log": log, "totals": "minutes"}), "online:minutes") == pytest.approx(1)


def test_a_percentile_written_as_a_share_is_no_cap(written):
    with pytest.raises(UserError, match="write 99%"):
        written(ONLY, online={"log": buyers(), "caps": {"revenue": 0.99}})


def days():
    return pd.concat(
        buyers().assign(ds=f"2026-05-0{day}", revenue=lambda log, day=day: log.revenue - day)
        for day in (1, 2, 3)
    )


@pytest.mark.parametrize("stamp", ["monday", "tuesday"])
def test_a_day_that_was_loaded_twice_is_not_added_up_unasked(written, stamp):
    log = pd.concat([days().assign(_loaded_at="monday"), days()[1:100:2].assign(_loaded_at=stamp)])
    with pytest.raises(UserError, match="each user and 'ds', apart from 50 copies"):
        written(ONLY, online=log)
    assert gain(written(ONLY, online={"log": log, "duplicates": "drop"})) == pytest.approx(0)


def test_a_total_that_a_join_repeats_is_not_added_up_unasked(written):
    log = pd.concat([buyers().assign(device="phone"), buyers()[1::2].assign(device="tablet")])
    with pytest.raises(UserError, match="same on all of a user's rows"):
        written(ONLY, online=log)
    assert gain(written(ONLY, online={"log": log, "duplicates": "keep"})) > 0
    assert gain(written(ONLY, online=log.assign(revenue=log.user // 2 % 3 * 10))) > 0


@pytest.mark.parametrize("count", ["users", "n_users", "Visitors"])
def test_totals_over_users_are_not_taken_for_users(written, count):
    with pytest.raises(UserError, match="seems to count users"):
        written(ONLY, online=buyers().rename(columns={"user": count}))
    source = {"frame": buyers().rename(columns={"user": count}), "columns": {"user": count}}
    assert gain(written(ONLY, online={"log": source})) == 0


@pytest.mark.parametrize(
    ("column", "kept", "other"), [("flag_key", "a", "b"), ("metric_name", "a", "b"), ("is_bot", False, True)]
)
def test_rows_of_another_kind_are_not_mixed_in_unasked(written, column, kept, other):
    rest = buyers().assign(user=np.arange(100, 200), revenue=np.arange(100.0), **{column: other})
    log = pd.concat([buyers().assign(**{column: kept}), rest])
    with pytest.raises(UserError, match=f"where: {{{column}"):
        written(ONLY, online=log)
    assert gain(written(ONLY, online={"log": {"frame": log, "where": {column: str(kept)}}})) == 0


def test_rows_from_before_assignment_are_not_counted_unasked(written):
    with pytest.raises(UserError, match="'ds' is before 'assigned_at', as in 100 rows"):
        written(ONLY, online=days().assign(assigned_at="2026-05-02 18:00"))
    joined_earlier = buyers().assign(created_at="2020-01-01", assigned_at="2026-05-02 18:00")
    assert gain(written(ONLY, online=joined_earlier)) == 0


@pytest.mark.parametrize(("old", "new"), [("true", "false"), ("1", "0")])
def test_a_flag_for_the_control_names_the_baseline(written, old, new):
    source = {
        "frame": buyers(old, new).rename(columns={"arm": "is_control"}),
        "columns": {"arm": "is_control"},
    }
    assert gain(written(ONLY, online={"log": source}), new=new, old=old) == 0


@pytest.mark.parametrize("column", ["first_exposure_date", "timestamp", "ds"])
@pytest.mark.parametrize(("early", "threats"), [(0.2, ["changing-split"]), (0.5, [])])
def test_a_ramp_up_is_a_threat_even_if_the_arms_end_even(written, column, early, threats):
    rng, is_late = np.random.default_rng(0), np.arange(1000) >= 500
    log = pd.DataFrame(
        {
            "user": np.arange(1000),
            "arm": np.where(rng.random(1000) < np.where(is_late, 1 - early, early), "new", "control"),
            "converted": rng.random(1000) < np.where(is_late, 0.4, 0.1),
            column: np.where(is_late, "2026-05-11", "2026-05-04"),
        }
    )
    report = written(ONLY, online=log)
    assert [threat.name for threat in report.results.threats] == threats
    assert "clearly better" not in report.text("summary")


def test_an_arm_that_keeps_users_longer_is_no_ramp_up(written):
    log = days()
    assert not written(
        ONLY, online=log[(log.arm == "new") | (log.ds == "2026-05-01") | (log.user < 20)]
    ).results.threats


@pytest.mark.parametrize("stray", ["new.", "\uff4e\uff45\uff57"])
def test_a_stray_spelling_is_no_arm_of_its_own(written, stray):
    log = buyers()
    log.loc[1, "arm"] = stray
    with pytest.raises(UserError, match="Spell each one way"):
        written(ONLY, online=log)


def test_arms_that_were_written_one_after_the_other_are_no_ramp_up(written):
    log = buyers().assign(assigned_at=["2026-05-04 09:00:02", "2026-05-04 09:00:07"] * 50)
    assert not written(ONLY, online=log).results.threats


def test_an_arm_whose_users_act_sooner_is_no_ramp_up_if_their_assignment_is_dated(written):
    log = buyers().assign(date=[f"2026-05-05 {8 if user % 2 else 17}:00" for user in range(100)])
    (threat,) = written(ONLY, online=log).results.threats
    assert "assigned_at" in threat.remedy
    users = log[["user", "arm"]].assign(assigned_at=["2026-05-01"] * 50 + ["2026-05-02"] * 50)
    assert not written(ONLY, online={"log": log, "users": users}).results.threats
    members = users.drop(columns="arm").rename(columns={"assigned_at": "enrolled_at"})
    assert written(ONLY, online={"log": log, "users": members}).results.threats


def test_a_launch_needs_the_rows_from_before_users_were_enrolled(written):
    log = days().rename(columns={"ds": "date"}).assign(enrolled_at="2026-05-02")
    report = written(ONLY, online={"log": log, "launch": "2026-05-02"})
    assert gain(report, new="after", old="before") == pytest.approx(-1.5)


@pytest.mark.parametrize("flag", ["is_control", "is_treatment"])
def test_a_flag_that_contradicts_the_arms_is_asked_about(written, flag):
    log = buyers()
    agrees = (log.arm == "control") == (flag == "is_control")
    assert gain(written(ONLY, online=log.assign(**{flag: agrees}))) == 0
    swapped = log.assign(**{flag: ~agrees})
    for study in {"online": swapped}, {"scores": swapped, "paired": False}:
        with pytest.raises(UserError, match=f"'{flag}' and 'arm' disagree"):
            written(ONLY, **study)
    assert gain(written(ONLY, online={"log": {"frame": swapped, "where": {flag: "(filled)"}}})) == 0


def test_a_flag_beside_the_arms_names_the_baseline(written):
    log = buyers("B", "A")
    assert gain(written(ONLY, online=log.assign(is_control=log.arm == "B")), new="A", old="B") == 0


def test_some_in_the_new_arm_may_go_untreated(written):
    log = buyers()
    assert gain(written(ONLY, online=log.assign(treated=(log.arm == "new") & (log.index % 3 > 0)))) == 0


def test_scores_of_buyers_alone_are_asked_about_where_the_users_show_the_rest(written):
    everyone = buyers()
    study = {"only": ["estimates"], "users": everyone[["user", "arm"]], "paired": False}
    written(scores=everyone, **study)
    with pytest.raises(UserError, match=f"'arm' in .* assigns {len(everyone) - 60} users who have no row"):
        written(scores=(some := everyone.sample(60, random_state=0)), **study)
    written(scores={"frame": some, "where": {"arm": "(filled)"}}, **study)


def test_events_that_a_join_repeated_are_not_added_up_unasked(written):
    row = np.arange(400)
    log = pd.DataFrame({"user": row // 4, "event_id": row, "click": row % 4 == 0, "tag": "a"})
    log["arm"] = np.where(log.user % 2, "new", "control")
    again = log[log.click & (log.arm == "new")].assign(tag="b")
    with pytest.raises(UserError, match="50 of the rows repeat an 'event_id'"):
        written(ONLY, online=pd.concat([log, again]))
    kept = written(ONLY, online={"log": pd.concat([log, again]), "duplicates": "keep"})
    assert gain(kept, "online:click-through") == pytest.approx(2 / 5 - 1 / 4)
    # One event may show several things, which get clicks of their own.
    assert gain(written(ONLY, online=log.assign(event_id=row // 2, tag=row)), "online:click-through") == 0


@pytest.mark.parametrize("mark", [1, True, "Yes"])
def test_a_log_in_which_everyone_converted_is_asked_about(written, mark):
    log = buyers().assign(converted=mark)
    with pytest.raises(UserError, match="'converted' marks every row"):
        written(ONLY, online={"log": log, "outcomes": ["revenue"]})
    source = {"frame": log, "where": {"converted": "(filled)"}}
    assert gain(written(ONLY, online={"log": source, "outcomes": ["revenue"]})) == 0


def test_mongodbs_typed_values_are_single_values(written, tmp_path):
    log = buyers()
    log["user"] = [{"$oid": f"{user:024x}"} for user in log.user]
    log["revenue"] = [{"$numberDecimal": str(paid + 2 * (at % 2))} for at, paid in enumerate(log.revenue)]
    for lines in (True, False):
        log.to_json(path := tmp_path / f"{lines}.json", orient="records", lines=lines)
        assert gain(written(ONLY, online={"log": str(path)})) == 2


@pytest.mark.parametrize(
    ("name", "sale", "back"), [("type", "charge", "Refund"), ("is_refund", False, True), ("Sign", 1, -1)]
)
def test_rows_that_take_back_a_sale_are_not_added_to_it(written, name, sale, back):
    sales, refunds = buyers().assign(**{name: sale}), buyers()[1:20:2].assign(**{name: back})
    with pytest.raises(UserError, match="marks 10 of the rows as taking back"):
        written(ONLY, online=pd.concat([sales, refunds.assign(revenue=2.0)]))
    assert gain(written(ONLY, online=pd.concat([sales, refunds.assign(revenue=-2.0)]))) == pytest.approx(-0.4)


def test_a_count_of_rows_that_were_alike_is_not_ignored(written):
    rows = buyers().assign(converted=np.arange(100) % 5 // 4, age=20 + np.arange(100) % 3)
    with pytest.raises(UserError, match="'size' seems to count the rows"):
        written(ONLY, online=rows.groupby(["arm", "converted"], as_index=False).size())
    assert gain(written(ONLY, online=rows[["arm", "converted", "age"]]), "online:conversion") == 0


def test_scores_may_have_a_column_for_control_and_for_treatment(written):
    wide = buyers(new="treatment").pivot(index="user", columns="arm", values="revenue").reset_index()
    means = written(["estimates"], scores=wide, paired=False).results.rows.all()
    assert {row.system: row.value for row in means if row.statistic == "mean"} == {
        "control": 29.5,
        "treatment": 29.5,
    }


@pytest.mark.parametrize(
    ("name", "sale", "back"), [("side", "Debit", "Credit"), ("status", "paid", "refunded")]
)
def test_a_second_row_that_pays_back_is_asked_about(written, name, sale, back):
    sales, refunds = buyers().assign(**{name: sale}), buyers()[1:20:2].assign(**{name: back})
    with pytest.raises(UserError, match=f"'{name}' marks .* 'revenue' negative"):
        written(ONLY, online=pd.concat([sales, refunds]))
    signed = pd.concat([sales, refunds.assign(revenue=-refunds.revenue)])
    assert gain(written(ONLY, online=signed)) == pytest.approx(-1.9)


def test_kinds_of_card_are_no_sides_of_a_ledger(written):
    assert gain(written(ONLY, online=buyers().assign(card_type=["debit"] * 50 + ["credit"] * 50))) == 0
