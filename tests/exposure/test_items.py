import math

import pandas as pd
import pytest

from recreport.errors import UserError
from recreport.render.figures import COLUMN_WIDTH, Figure


def test_case_study(written, real_data):
    folder = real_data("case-study")
    systems = {name: folder / f"recs-{name}.parquet" for name in ("Pop", "IKNN", "IALS")}
    inputs = {"truth": folder / "test.csv", "items": folder / "items.csv", "systems": systems}
    report = written(["exposure"], **inputs, baseline="IKNN", item_groups="genres")
    expected = pd.read_csv(folder / "expected.csv", keep_default_na=False).query("measure == 'exposure'")
    found = [
        report.row("exposure", row.statistic, row.system, group=row.group) for row in expected.itertuples()
    ]
    assert [row.value for row in found] == pytest.approx(expected.value.tolist(), rel=1e-6)
    assert report.text("exposure", "headline").startswith(
        "IALS spreads exposure over items far more evenly than IKNN (Gini 0.78 against 0.99)."
    )


def test_an_ideal_system_is_at_no_distance_and_an_infinite_one_is_explained(written, small):
    report = written(["exposure"], **small)
    assert report.row("exposure", "kl-to-ideal", "Fair").value == pytest.approx(0, abs=1e-12)
    assert report.row("exposure", "gini", "Fair").value == pytest.approx(0.6)
    assert math.isnan(report.row("exposure", "kl-to-ideal", "Fixed").value)
    assert report.row("exposure", "share-outside-ideal", "Fixed").value == pytest.approx(1 / 1.8)
    assert "infinite for Fixed" in report.text("exposure", "details")


def test_exposure_outside_the_catalogue_reaches_page_one(written, small, frame):
    report = written(["exposure"], **small | {"systems": {"A": frame(*["za"] * 20)}})
    assert report.row("exposure", "share-outside", "A").value == pytest.approx(1 / 1.8)
    assert "exposure figures leave out" in report.text("exposure", "notice")


def test_with_no_item_table_every_systems_unknown_items_are_stated(written, frame):
    systems = {"A": frame(*["za"] * 20), "B": frame(*["az"] * 20)}
    report = written(["exposure"], truth=frame(*["a", "b"] * 10, ranked=False), systems=systems)
    notice = report.text("exposure", "notice")
    assert "With no item table" in notice and "catalogue" not in notice
    assert "56% of A" in notice and "44% of B" in notice
    assert "Outside catalogue" not in report.text("exposure")


def test_each_arm_is_held_to_its_own_users_ideal(written, frame):
    lists = ["a"] * 10 + ["b"] * 10
    arms = {"A": frame(*lists).query("user < 10"), "B": frame(*lists).query("user >= 10")}
    report = written(["exposure"], truth=frame(*lists, ranked=False), systems=arms, paired=False)
    assert [report.row("exposure", "l2-to-ideal", arm)[-4:] for arm in arms] == [(0, 0, 0, 10)] * 2


def test_arms_of_unequal_size_are_not_compared(written, frame):
    lists = frame(*"abcdefghijklmnopqrst" * 5)
    arms = {"Most": lists.query("user >= 10"), "Few": lists.query("user < 10")}
    report = written(["exposure"], truth=lists.drop(columns="rank"), systems=arms, paired=False)
    assert report.row("exposure", "gini-difference", "Few", versus="Most") is None
    assert "differ too much in size" in report.text("exposure", "headline")


def test_repetitions_are_averaged_and_counted(written, frame):
    def repeated(first, second, **options):
        return pd.concat(
            frame(*lists * 10, repetition=n, **options) for n, lists in enumerate((first, second))
        )

    systems = {"A": repeated("aa", "aa"), "B": repeated("ab", "bb")}
    report = written(["exposure"], truth=repeated("ab", "ab", ranked=False), systems=systems)
    gini = report.row("exposure", "gini", "B")
    assert (gini.value, gini.low, gini.high) == (0.25, 0, 1)
    assert "below A's in 1 of them" in report.text("exposure")


def with_target(written, small, target):
    return written(["exposure"], **small, item_groups="genre", exposure={"targets": {"Genre": target}})


def test_a_target_inline_or_in_a_file_in_shares_or_percent(written, small, tmp_path):
    (tmp_path / "target.csv").write_text("Genre;Share\nX;25\ny;75\n")
    for target in ({"x": 0.25, "y": 0.75}, tmp_path / "target.csv"):
        report = with_target(written, small, target)
        assert report.row("exposure", "kl-to-custom", "Fair", group="genre").value == pytest.approx(
            math.log(3) / 2
        )


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ({"x": 1}, "no share for 'y'"),
        ({"x": 0.5, "y": 0.3}, "sums to 0.8"),
        ({"x": 0.5, "yy": 0.5}, "'yy', which is no group. Did you mean 'y'"),
        ({"x": 0.5, "X": 0.5}, "twice"),
        ({"x": 1.5, "y": -0.5}, "greater than or equal to 0"),
    ],
)
def test_a_bad_target_is_refused_by_name(written, small, target, message):
    with pytest.raises(UserError, match=message):
        with_target(written, small, target)


def test_a_target_for_an_unused_attribute_is_refused(written, small):
    with pytest.raises(UserError, match="target for 'genre'"):
        written(["exposure"], **small, exposure={"targets": {"genre": {"x": 1}}})


def test_figures_draw_names_as_text(written, small, tmp_path):
    users = pd.DataFrame({"user": range(20), "side": list("LR") * 10})
    systems = dict(zip(["_a $5-$9", "b"], small["systems"].values(), strict=True))
    settings = small | {"systems": systems, "users": users, "user_groups": "side", "item_groups": "genre"}
    report = written(["estimates", "exposure", "multisided"], **settings)
    figures = [display for display in report.displays.values() if isinstance(display, Figure)]
    assert [figure.kind for figure in figures] == ["concentration", "group_shares", "excess_map", "scorecard"]
    for figure in figures[:3]:
        figure.save(tmp_path / "figure.svg", COLUMN_WIDTH)
        assert "<!-- _a $5-$9 -->" in (tmp_path / "figure.svg").read_text()


def test_undue_exposure_is_a_mean_over_all_repetitions(written, small, frame):
    truth = pd.concat([small["truth"].assign(repetition=number) for number in (1, 2)])
    lists = pd.concat([frame(*["ca"] * 20, repetition=1), frame(*["ab"] * 20, repetition=2)])
    report = written(["exposure"], truth=truth, items=small["items"], systems={"A": lists})
    assert report.row("exposure", "share-outside-ideal", "A").value == pytest.approx(1 / 1.8 / 2)


def test_a_difference_that_no_fold_moves_is_as_sure_as_its_users_make_it(written, small, frame):
    systems = {"A": frame(*["a"] * 3), "B": frame(*["ab"] * 3)}
    settings = small | {"truth": frame(*["ab"] * 3, ranked=False), "systems": systems}
    report = written(["exposure"], **settings, min_group_size=1)
    assert report.row("exposure", "gini-difference-p", "B", versus="A").value == 1 / 4
    assert report.row("exposure", "gini-difference", "B", versus="A").high == 0
