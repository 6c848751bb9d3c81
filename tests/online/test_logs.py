import pytest

from recreport.errors import UserError
from recreport.evidence.baselines import control_among
from recreport.online.logs import read_log
from recreport.online.settings import Online


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        (tmp_path / "log.csv").write_text(text, encoding="utf-8")
        return read_log(Online.model_validate({"log": tmp_path / "log.csv", **settings}))

    return read


def test_finds_the_usual_outcomes_and_the_control(read):
    log = read(
        "User ID;Variant;Clicked;Revenue;position\n1;B;yes;€4,50;2\n2;Control;no;;1\n", blank_outcomes="zero"
    )
    assert {name: list(values) for name, values in log.outcomes.items()} == {
        "click": [1, 0],
        "revenue": [4.5, 0],
    }
    assert (control_among(log.arms), log.audit["blank_as_zero"]) == ("Control", 1)


def test_revenue_in_an_accounting_format(read):
    log = read('arm,revenue\nA," $ 1,200.50 "\nA, $ -   \nB, $ (20.00)\nB,($3.00)\n')
    assert list(log.outcomes["revenue"]) == [1200.5, 0, -20, -3]


def test_none_in_brackets_is_an_arm_only_beside_one_other(read):
    text = "user,arm,click\n1,(none),0\n2,banner,1\n"
    assert len(read(text).arms) == 2
    with pytest.raises(UserError, match="the arm is blank"):
        read(text + "3,control,0\n")


def test_named_outcomes_set_the_order(read):
    log = read("user,arm,clicks,Dwell Time\n1,A,1,3\n2,B,0,4\n", outcomes=["dwell_time", "CTR"])
    assert list(log.outcomes) == ["Dwell Time", "click"]


def test_a_launch_divides_the_log(read):
    log = read("date,click\n13/05/2026,1\n14/05/2026,0\n15/05/2026,0\n", launch="2026-05-14")
    assert (log.arms, list(log.arm), list(log.day)) == (["before", "after"], [0, 1, 1], [0, 1, 2])


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("user,click\n1,0\n", {}, "no arm column"),
        ("arm,click\nA,0\nA,1\n", {}, "nothing to compare"),
        ("arm,clicks,impressions\nA,1,2\nB,3,2\n", {}, "line 3.*more clicks than impressions"),
        ("arm,click\nA,0\nB,often\n", {}, "line 3.*not a number"),
        ("arm,revenue,currency\nA,3,USD\nB,400,JPY\n", {}, "2 currencies"),
        ("arm,click\nA,0\nB,1\n(not set),0\n", {}, "line 4: the arm is blank"),
        ("arm,click\nA,0\nB,t\n", {}, "line 3.*not a number"),
        ("arm,revenue\nA,$3\nB,€4\n", {}, "line 3.*mixes currencies"),
        ("arm,dwell\nA,0\nB,1\n", {"outcomes": "dwel"}, "Did you mean 'dwell'"),
    ],
)
def test_bad_logs_are_refused(read, text, settings, message):
    with pytest.raises(UserError, match=message):
        read(text, **settings)


def test_arms_that_differ_in_letter_case_are_one(read):
    log = read("user,arm,click\n1,New,0\n2,new,1\n3,new,1\n4,Old,1\n")
    assert [log.arms[code] for code in log.arm] == ["new", "new", "new", "Old"]


def test_a_databases_null_is_a_blank(read):
    assert list(read("arm,revenue\nA,\\N\nB,2\n", blank_outcomes="zero").outcomes["revenue"]) == [0, 2]


def test_a_blank_arm_offers_a_filter(read):
    with pytest.raises(UserError, match=r"line 3.*\n.*where: \{arm: \[A, B\]\}"):
        read("arm,click\nA,0\n,1\nB,1\n")


def test_users_who_were_assigned_and_never_logged_count(read, tmp_path):
    (users := tmp_path / "users.csv").write_text("user,variant\n1,A\n2,B\n3,A\n")
    buyers = "user,variant,conversion\n1,A,1\n2,B,1\n"
    with pytest.raises(UserError, match="blank-outcomes"):
        read(buyers, users=users)
    log = read(buyers, users=users, blank_outcomes="zero")
    assert (list(log.arm), list(log.outcomes["conversion"])) == ([0, 1, 0], [1, 1, 0])
    shown = read("user,variant,click\n1,A,1\n1,A,0\n2,B,1\n", users=users, blank_outcomes="zero")
    assert list(shown.impressions) == [1, 1, 1, 0]


def test_clicks_on_rows_of_their_own_are_no_impressions(read):
    events = "user,arm,event,click\n1,A,seen,0\n1,A,tap,1\n2,B,seen,0\n"
    with pytest.raises(UserError, match="impression-rows"):
        read(events)
    assert list(read(events, impression_rows={"event": "seen"}).impressions) == [1, 0, 1]


def test_postgres_booleans_are_outcomes(read):
    assert list(read("arm,converted\nA,t\nB,f\n").outcomes["conversion"]) == [1, 0]


def test_currencies_matter_only_where_revenue_may_mix_them(read, tmp_path):
    text = "user,arm,click,revenue,currency\n1,A,1,3,USD\n2,B,0,0,\n3,B,1,4,{}\n"
    assert "revenue" in read(text.format("usd")).outcomes
    assert "click" in read(text.format("JPY"), outcomes=["click"]).outcomes
    converted = {"path": tmp_path / "log.csv", "columns": {"revenue": "revenue"}}
    assert "revenue" in read(text.format("JPY"), log=converted).outcomes


def test_a_group_is_not_named_by_a_user_id(read):
    log = read("user,arm,click,friend\nu1,A,1,u2\nu2,B,0,\n", groups=["friend"])
    assert log.attributes["friend"].to_pylist() == ["unnamed user 1", None]


def test_the_nil_uuid_is_no_user(read):
    nil = "00000000-0000-0000-0000-000000000000"
    with pytest.raises(UserError, match="missing id"):
        read(f"user,arm,clicks\na1,A,1\nb2,B,0\n{nil},A,1\n{nil},B,1\n")


def test_a_conversion_may_be_given_as_its_time(read):
    text = "user,arm,age,assigned_at,converted_at\n1,A,30,2026-05-02,\n2,B,40,2026-05-02,{}\n"
    log = read(text.format("2026-05-06 10:00:00 UTC"))
    assert {name: list(values) for name, values in log.outcomes.items()} == {"conversion": [0, 1]}
    with pytest.raises(UserError, match="before 'assigned_at'"):
        read(text.format("2025-01-01"))


def test_the_time_of_a_purchase_is_a_conversion_if_it_is_named(read):
    log = read("user,arm,order_ts\n1,A,\n2,B,2026-05-06 10:00:00\n", outcomes=["order_ts"])
    assert {name: list(values) for name, values in log.outcomes.items()} == {"conversion": [0, 1]}


def test_lookers_null_mark_is_a_blank(read):
    log = read("arm,revenue\nA,∅\nB,4\n", blank_outcomes="zero")
    assert list(log.outcomes["revenue"]) == [0, 4]


def test_a_note_that_the_export_was_cut_short_is_not_one_to_remove(read):
    note = "Exported data exceeded the allowed volume. Some data may have been omitted."
    with pytest.raises(UserError, match="rows were left out of the export"):
        read("user,arm,click\n" + "".join(f"{at},{'AB'[at % 2]},1\n" for at in range(40)) + note)
