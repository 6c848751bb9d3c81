import pandas as pd
import pytest

from recreport.errors import UserError

MEASURE = "provider-exposure"


def test_providers_share_their_items_exposure(written, small):
    report = written(["exposure", "providers"], **small, providers="Artist")
    # Under Fixed, p holds 0.5 + 0.8 and r holds 0.5; under Fair, p and q hold 0.9 each.
    assert report.row(MEASURE, "providers").value == 4
    assert report.row(MEASURE, "gini", "Fixed").value == pytest.approx((0.5 + 3 * 1.3) / (4 * 1.8))
    never = report.row(MEASURE, "never-shown", "Fair")
    assert never.low < never.value == 0.5 < never.high
    assert report.row(
        MEASURE, "share-change", "Fair", versus="Fixed", group="artist=q"
    ).value == pytest.approx(0.5)
    assert "25% of providers gain exposure and 50% lose it" in report.text("providers", "headline")


def test_groups_of_providers_by_their_own_attributes(written, small):
    table = pd.DataFrame({"Artist": list("pqr"), "country": ["NA", "FR", "FR"]})
    providers = {"attribute": "artist", "table": table, "groups": "country"}
    targets = {"country": {"NA": 0.5, "FR": 0.5}}
    report = written(["providers"], **small, providers=providers, exposure={"targets": targets})
    assert report.row(MEASURE, "share", "Fixed", group="country=NA").value == pytest.approx(1.3 / 1.8)
    assert report.row(MEASURE, "catalogue-share", group="country=unknown").value == pytest.approx(1 / 4)
    assert report.row(MEASURE, "js-to-custom", "Fair", group="country").value == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("providers", "message"),
    [
        ("artst", "Did you mean 'artist'"),
        ({"attribute": "artist", "groups": "country"}, "needs 'table'"),
        (
            {"attribute": "artist", "table": pd.DataFrame({"artist": ["z"], "c": [1]})},
            "no provider in common",
        ),
    ],
)
def test_mistakes_are_named(written, small, providers, message):
    with pytest.raises(UserError, match=message):
        written(["providers"], **small, providers=providers)
