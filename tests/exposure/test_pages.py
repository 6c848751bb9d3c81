import numpy as np
import pandas as pd
import pytest

from recreport.exposure.outside import is_mostly_outside_catalogue
from recreport.exposure.pages.targets import clearest_departures
from recreport.render.page import pages_of
from recreport.render.vocabulary import Vocabulary
from recreport.results import Claim, Row, Verdict


def test_a_clearly_lower_gini_is_better(written, small, frame):
    systems = {"Fixed": frame(*["ab"] * 20), "Fair": frame(*["ab", "cd", "ea", "bc"] * 5)}
    change = written(["exposure"], **small | {"systems": systems}).pages["exposure"].evenness.change
    assert (change.own.system, change.base.system, change.lowest) == ("Fair", "Fixed", None)
    assert change.is_large
    assert change.claim.verdict is Verdict.BETTER


def test_a_lone_system_is_described_and_not_compared(written, small, frame):
    pages = written(["exposure", "catalogue-health"], **small | {"systems": {"S": frame(*["a"] * 20)}}).pages
    assert pages["exposure"].evenness.change is None
    assert pages["exposure"].evenness.gini.value == pytest.approx(4 / 5)
    assert pages["catalogue-health"].baseline_coverage is pages["catalogue-health"].trade_off is None


@pytest.mark.parametrize(
    ("shown", "is_noticed", "is_mostly_outside"),
    [("ab", False, False), ("az", True, False), ("za", True, True)],
)
def test_exposure_outside_the_catalogue(written, small, frame, shown, is_noticed, is_mostly_outside):
    page = written(["exposure"], **small | {"systems": {"S": frame(*[shown] * 20)}}).pages["exposure"]
    assert (page.notable_share_outside is not None) == is_noticed
    assert is_mostly_outside_catalogue(page) == is_mostly_outside != page.has_headline


def test_the_clearest_departure_need_not_be_the_largest():
    intervals = {"wide": (0.1, 3), "tight": (0.4, 0.6), "unclear": (-5, 1), "under": (-0.2, -0.1)}
    rows = [
        Row("exposure", "exposure", "excess", group=group, value=(low + high) / 2, low=low, high=high)
        for group, (low, high) in intervals.items()
    ]
    over, under = clearest_departures(Claim(row, None, 0.05, None) for row in rows)
    assert (over.group, under.group) == ("tight", "under")


def test_a_departure_names_groups_whose_labels_hold_the_separator(written, frame):
    report = written(
        ["multisided"],
        truth=frame(*["ab"] * 40, ranked=False),
        systems={"S": frame(*["a"] * 20, *["a", "b"] * 10)},
        users=pd.DataFrame({"user": range(40), "side": ["L"] * 20 + ["R"] * 20}),
        items=pd.DataFrame({"item": ["a", "b"], "kind": ["x × kind=z", "y"]}),
        user_groups="side",
        item_groups="kind",
    )
    named = [(departure.users, departure.items) for departure in report.pages["multisided"].departures]
    assert named == [("side=L", "x × kind=z"), ("side=L", "y")]


def test_the_provider_table_and_targets_say_how_they_were_read(written, small, tmp_path):
    (tmp_path / "artists.csv").write_text("artist,country\np,DE\nq,FR\nr,FR\ns,DE\n")
    (tmp_path / "due.csv").write_text("country,share,note\nDE,0.5,x\nFR,0.5,y\n")
    report = written(
        ["providers"],
        **small,
        providers={"attribute": "artist", "table": str(tmp_path / "artists.csv"), "groups": "country"},
        exposure={"targets": {"country": str(tmp_path / "due.csv")}},
    )
    assert report.results.readings[-2:] == [
        "providers from artists.csv: provider = artist; attributes: country",
        "targets for country from due.csv: group = country, share = share; unused: note",
    ]


def test_two_equal_systems_have_no_findings(written, frame):
    rng, letters = np.random.default_rng(0), np.array(list("abcdefghijklmnopqrst"))
    liked, first, second = (letters[rng.random((100, 20)).argsort()[:, :3]] for _ in range(3))
    report = written(
        ["exposure", "providers", "catalogue-health"],
        truth=frame(*liked, ranked=False),
        systems={"A": frame(*first), "B": frame(*second)},
        items=pd.DataFrame({"item": letters, "genre": list("wxyz") * 5, "artist": letters}),
        item_groups="genre",
        providers="artist",
    )
    assert report.text("exposure", "headline").startswith("B and A do not clearly differ")
    assert "providers" not in report.text("exposure", "headline")
    assert "No provider's exposure changes" in report.text("providers")
    assert report.row("provider-exposure", "gaining", "B", versus="A").value == 0
    assert report.pages["providers"].movers is report.pages["catalogue-health"].trade_off is None
    groups = report.pages["exposure"].groups["genre"]
    assert groups.closer is groups.over is groups.under is None


def test_a_system_comes_closer_where_the_other_clearly_departs(written, small):
    countries = pd.DataFrame({"artist": list("pqrs"), "country": ["DE", "FR", "US", "US"]})
    report = written(
        ["providers"], **small, providers={"attribute": "artist", "table": countries, "groups": "country"}
    )
    assert "Fair comes clearly closer to the ideal policy's shares than Fixed" in report.text(
        "providers", "details"
    )


def test_page_one_leaves_out_what_its_own_correction_undoes(written, small):
    report = written(["exposure", "providers"], **small, providers="artist")
    nominated = report.results.page_one
    assert len(nominated) == 2
    page = report.pages["exposure"]
    assert page.headline_evenness.change.claim.is_headline
    assert report.pages["providers"].headline_shift.claim.is_headline

    nominated.update(dict.fromkeys(nominated, 0.06))
    page = pages_of(Vocabulary(report.results).report)["exposure"]
    assert page.evenness.change.claim.is_clear
    assert (
        page.headline_evenness
        is pages_of(Vocabulary(report.results).report)["providers"].headline_shift
        is None
    )
