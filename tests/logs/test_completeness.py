import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError

STUDY = {"systems": {"Old": "logged", "New": {"score": "new"}}}


@pytest.fixture
def shown():
    rng, position = np.random.default_rng(0), np.tile(np.arange(1, 6), 600)
    return pd.DataFrame(
        {
            "user": np.repeat(np.arange(600), 5),
            "item": position,
            "position": position,
            "click": (rng.random(3000) < 0.4 / position).astype(int),
            "new": rng.random(3000),
        }
    )


def threats(written, frame, **study):
    log = {"frame": frame, "examination": [1 / k for k in range(1, 11)]}
    return [threat.name for threat in written(["estimates", "log"], log=log, **STUDY | study).results.threats]


def test_rows_that_are_missing_by_their_outcome_withhold_the_verdict(written, shown):
    last_click = (shown.position * shown.click).groupby(shown.user).transform("max")
    sampled = shown[(shown.click == 1) | (shown.index % 7 < 2)]
    cut = shown[shown.position <= last_click.clip(lower=2)]
    for frame in sampled, cut, shown.assign(position=shown.position - shown.user % 2):
        assert threats(written, frame) == ["missing-impressions"]


def test_short_lists_later_pages_and_an_adverts_slot_are_no_threat(written, shown):
    short = shown[shown.position <= 2 + shown.user % 4]
    paged = shown.assign(position=shown.position + 5 * (shown.user % 2))
    one_lost = shown[shown.position != 2 + shown.user % 3]
    advert_on_top = shown[(shown.position > 1) | (shown.user % 5 > 0)]
    for frame in shown, short, paged, shown[shown.position != 3], one_lost, advert_on_top:
        assert not threats(written, frame)


def test_a_score_that_knows_the_outcome_is_a_threat(written, shown):
    filled = shown.new.where((shown.click == 1) | (shown.user % 2 == 0), 0)
    for score in shown.new + shown.click, filled:
        assert threats(written, shown.assign(new=score)) == ["leaked-truth"]


def test_a_filler_need_not_be_the_lowest_score(written, shown):
    score = shown.new - shown.new.quantile(0.2)
    is_kept = shown.user % 2 == 0
    filled = score.where(is_kept | (shown.click == 1), 0)
    assert threats(written, shown.assign(new=filled)) == ["leaked-truth"]
    assert "leaked-truth" not in threats(written, shown.assign(new=score.where(is_kept, 0)))


def test_a_second_page_is_not_taken_for_a_carousel(written, shown):
    paged = shown.assign(request=shown.user, position=(shown.position - 1) % 3)
    with pytest.raises(UserError, match="count them on from one page to the next"):
        threats(written, paged)


def test_money_in_several_currencies_is_refused(written, shown):
    paid = shown.assign(revenue=shown.click * 9.5, currency=np.where(shown.user % 2, "USD", "JPY"))
    with pytest.raises(UserError, match="2 currencies"):
        threats(written, paid, outcomes=["revenue"])
    assert not threats(written, paid, outcomes=["click"])
    assert not threats(written, paid.rename(columns={"revenue": "revenue_usd"}), outcomes=["revenue_usd"])


def test_an_outcome_must_be_the_items_own_and_0_for_no_response(written, shown):
    with pytest.raises(UserError, match="never 0"):
        threats(written, shown.assign(click=2 * shown.click - 1))
    with pytest.raises(UserError, match="same on all rows of a request"):
        threats(written, shown.assign(click=shown.groupby("user").click.transform("max")))


def test_a_copied_row_is_called_one(written, shown):
    with pytest.raises(UserError, match="same item in this position twice"):
        threats(written, pd.concat([shown, shown[:1]]))


def test_tied_ranks_are_not_taken_for_scores(written, shown):
    ranked = shown.assign(new_rank=shown.new.round(1).groupby(shown.user).rank())
    with pytest.raises(UserError, match="looks like a rank"):
        threats(written, ranked, systems={"Old": "logged", "New": {"score": "new_rank"}})


def test_ranks_are_told_from_scores_by_where_the_responses_are(written, shown):
    with pytest.raises(UserError, match="numbers the items of each request"):
        threats(written, shown.assign(new=shown.position))
    assert not threats(written, shown.assign(new=shown.position.map({1: 4, 2: 5, 3: 3, 4: 2, 5: 1})))


def test_clicks_that_were_joined_by_user_and_item_are_a_threat(written, shown):
    twice = shown.assign(request=shown.user, user=shown.user // 2, item=(shown.position + shown.user) % 5)
    assert not threats(written, twice)
    joined = twice.assign(click=twice.groupby(["user", "item"]).click.transform("max"))
    assert threats(written, joined) == ["shared-responses"]


def test_responses_must_fit_the_positions(written, shown):
    numbered = shown.assign(position=(shown.position + shown.user) % 5 + 1)
    for frame in shown.assign(position=6 - shown.position), numbered:
        assert threats(written, frame) == ["position-bias"]


def test_several_rankers_are_not_one_logged_system_unasked(written, shown):
    mixed = shown.assign(ranker=np.where(shown.user % 2, "live", "random"))
    with pytest.raises(UserError, match="'ranker' names 2 rankers"):
        threats(written, mixed)
    report = written(["estimates"], log={"frame": mixed, "where": {"ranker": "live"}}, **STUDY)
    assert report.row("log:click", "mean", "Old").value == pytest.approx(
        mixed.click[shown.user % 2 == 1].sum() / 300
    )
    assert not threats(written, shown.assign(model=np.where(shown.position % 2, "knn", "popular")))


def test_a_log_of_clicked_requests_alone_gives_an_order_but_no_levels(written, shown):
    clicked = shown[shown.groupby("user").click.transform("max") == 1]
    log = {"frame": clicked.assign(new=clicked.position + 0.5), "examination": [1, 0.9, 0.8, 0.7, 0.6]}
    with pytest.raises(
        UserError, match=r"(?s)every request has a response.*click: \[\(filled\), \(blank\)\]"
    ):
        written(log=log, **STUDY)
    log["where"] = {"click": ["(filled)", "(blank)"]}
    gates = [{"at-least": 0.5}]
    report = written(log=log, **STUDY, gates=gates)
    assert [threat.name for threat in report.results.threats] == ["missing-impressions"]
    summary = report.text("summary").replace("*", "")
    assert "New is worse" in summary
    assert "inconclusive" in summary
    assert "cannot say by how much" in summary
    assert "on click per request with a response" in summary
    assert report.row("log:click", "mean", "Old").value == pytest.approx(
        shown.click.sum() / (len(clicked) / 5)
    )
    assert "with a response" not in written(log=log | {"frame": shown}, **STUDY).text("summary")


def test_a_position_with_no_response_is_a_threat_unless_its_item_is_pinned(written, shown):
    dead = shown.assign(click=shown.click * (shown.position != 2))
    assert threats(written, dead.assign(item=(dead.position + dead.user) % 5)) == ["position-bias"]
    assert not threats(written, dead)


def test_a_clicks_position_item_or_time_is_no_amount(written, shown):
    shown = shown.assign(item=shown.item + 1000)
    joined = {"row's position": shown.position, "row's item": shown.item, "times": shown.index + 1777900000}
    for cause, values in joined.items():
        with pytest.raises(UserError, match=f"{cause}, which cannot be added up"):
            threats(written, shown.assign(hit=shown.click * values), outcomes=["hit"])


def test_last_days_with_no_response_stop_the_build(written, shown):
    dated = shown.assign(ts=pd.Timestamp("2026-05-01") + pd.to_timedelta(shown.user % 10, unit="D"))
    assert threats(written, dated) == []
    with pytest.raises(UserError, match="by 'ts' hold 30% of the requests but show no 'click'"):
        threats(written, dated.assign(click=dated.click * (dated.user % 10 < 7))[::-1])
