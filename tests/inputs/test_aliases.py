"""Attributes whose values are users' ids must not publish them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from recreport.exposure.tallies import with_users_unnamed
from recreport.inputs.aliases import are_users, without_user_ids
from recreport.metrics.membership import Membership


@pytest.mark.parametrize(
    ("name", "values", "is_hidden"),
    [
        ("buddy", ["u1", "u2", "u2", None], True),
        ("referred_by", ["1", "2", "2", None], True),
        ("age", ["1", "2", "2", None], False),
        ("age", ["u1", "adult", "adult", None], False),
    ],
)
def test_only_columns_that_name_users_get_aliases(name, values, is_hidden):
    table = without_user_ids(pa.table({name: values}), pa.array(["1", "2", "u1", "u2"]))
    aliases = ["unnamed user 2", "unnamed user 1", "unnamed user 1", None]
    assert table[name].to_pylist() == (aliases if is_hidden else values)


def test_no_referrer_or_seller_is_published_by_a_user_id(written):
    number = np.arange(400)
    users = np.array([f"cus_{at}" for at in number])
    truth = pd.DataFrame({"user": users, "item": number % 20})
    report = written(
        ["estimates", "slices", "providers"],
        truth=truth,
        systems={"Old": truth, "New": truth.assign(item=(number + (number < 150)) % 20)},
        users=pd.DataFrame({"user": users, "friend": users[(number < 150) * 1]}),
        items=pd.DataFrame({"item": number[:20], "seller": users[number[:20] % 4]}),
        providers={
            "attribute": "seller",
            "table": pd.DataFrame({"seller": users[:4], "tier": ["big", "big", "small", "small"]}),
            "groups": ["tier"],
        },
        metrics=["rr"],
    )
    groups = {row.group for row in report.results.rows.all()}
    assert {"friend=unnamed user 2", "seller=unnamed user 4", "tier=big"} <= groups
    assert not any("cus_" in str(group) for group in groups)


def test_the_attributes_beside_imported_scores_get_aliases(written):
    users = np.array([f"cus_{at}" for at in range(40)])
    old, new = np.random.default_rng(0).random((2, 40))
    scores = pd.DataFrame({"user": users, "friend": users[np.arange(40) % 2], "Old": old, "New": new})
    report = written(["subgroups"], scores=scores, user_groups=["friend"])
    assert "friend=unnamed user 1" in {row.group for row in report.results.rows.all()}


RANDOM = np.random.default_rng(0)
SPARSE, DENSE = RANDOM.choice(900_000, 500, replace=False), np.arange(1, 1001)


@pytest.mark.parametrize(
    ("name", "values", "users", "is_hidden"),
    [
        ("seller_id", SPARSE[:3], SPARSE, True),
        ("buddy", SPARSE[:20], SPARSE, True),
        ("seller_id", np.r_[SPARSE[:10], SPARSE[:40] + 10**6], SPARSE, True),
        ("seller_id", RANDOM.choice(DENSE, 30, replace=False), DENSE, True),
        ("seller", ["ann", "bob"], ["ann", "bob", "cy"], True),
        ("contact", ["ann@shop.example", "bob@shop.example"], DENSE, True),
        ("household", DENSE[::50] + 880_000, DENSE + 880_000, True),
        ("store", DENSE[:20] + 10_000, DENSE + 10_000, False),
        ("postcode", DENSE[::7] * 3 + 10_000, DENSE + 10_000, False),
        ("seller_id", DENSE[:40], DENSE, False),
        ("seller_id", DENSE[:200:3] + DENSE[:67] % 2, DENSE, False),
        ("seller_id", DENSE[99::100], DENSE, False),
        ("seller_id", DENSE, DENSE, False),
        ("seller_id", RANDOM.choice(5000, 300, replace=False), DENSE, False),
        ("brand_id", RANDOM.choice(DENSE, 30, replace=False), DENSE, False),
        ("age", np.arange(18, 70), RANDOM.choice(DENSE, 400, replace=False), False),
        ("price", DENSE[:20] * 100, DENSE * 100, False),
        ("genre", ["rock", "jazz"], ["rock", "jazz", "cy"], False),
    ],
)
def test_plain_numbers_and_words_are_users_only_on_evidence(name, values, users, is_hidden):
    values, users = (pa.array(np.asarray(ids).astype(str)) for ids in (values, users))
    assert are_users(name, values, users) == is_hidden


@pytest.mark.parametrize(
    "form", ["ref:{}", "https://crm.example/users/{}?tab=1", "Ann Lee ({})", '["{}"]', "invite_{}"]
)
@pytest.mark.parametrize("prefix", ["", "cz", "CZ"])
def test_an_id_within_a_label_is_still_an_id(form, prefix):
    users = [f"{prefix}{number}" for number in SPARSE]
    assert are_users("source", pa.array([form.format(user.upper()) for user in users[:5]]), pa.array(users))


def test_an_address_within_a_label_is_still_an_address():
    assert are_users("manager", pa.array(["Ann <ann@shop.example>", "nobody"]), pa.array(["u1", "u2"]))


@pytest.mark.parametrize("users", [DENSE, SPARSE, DENSE * 10, DENSE[::3], [f"u{at}" for at in DENSE]])
@pytest.mark.parametrize(
    "labels",
    [
        ["18-24", "25-34", "35-44", "45-54", "55+"],
        ["0-10", "10-20", "20-50", "50-100", "100-200", "200-500"],
        [f"campaign {at}" for at in range(1, 40)],
        [f"2026-{month:02}" for month in range(1, 13)],
        ["iOS 17.4", "iOS 18.1", "Android 14"],
    ],
)
def test_numbers_within_ordinary_labels_are_not_ids(labels, users):
    assert not are_users("referrer", pa.array(labels), pa.array(np.asarray(users).astype(str)))


@pytest.mark.parametrize("form", ["ref:{}", "https://shop.example/u/{}", "Team of {}", "{}"])
def test_an_id_of_letters_within_a_label_is_still_an_id(form):
    users = ["annlee", "bob.kay", "cy_twombly", "rock", "jazz"]
    assert are_users("source", pa.array([form.format(user) for user in users[:3]]), pa.array(users))
    assert are_users("seller", pa.array([form.format(users[0])]), pa.array(users))
    assert not are_users("genre", pa.array(["hard rock", "free jazz", "pop", "folk"]), pa.array(users))


@pytest.mark.parametrize(
    ("cells", "is_hidden"),
    [
        (np.repeat(DENSE[::50] + RANDOM.integers(0, 50, 20), 50), True),
        (DENSE % 10, False),
        (DENSE // 50 + 1, False),
        (RANDOM.choice(RANDOM.choice(DENSE, 20), 1000), False),
    ],
)
def test_short_numbers_are_ids_where_each_group_holds_the_user_of_its_name(cells, is_hidden):
    table = without_user_ids(pa.table({"team": cells.astype(str)}), pa.array(DENSE.astype(str)))
    assert table["team"][0].as_py().startswith("unnamed") == is_hidden


@pytest.mark.parametrize("form", ["{}", "/u/{}", "/invite?from={}&a=1", "ref_{}", "Ann ({})"])
@pytest.mark.parametrize("user", ["CZ6e250773", "4815162342"])
def test_one_id_among_ordinary_values_is_hidden_alone(form, user):
    cells, users = ["ads", "iphone15", "20260501", "mail", "shop", "app"], ["iphone15x", "u2", user]
    table = without_user_ids(pa.table({"via": [*cells, form.format(user), None]}), pa.array(users))
    assert table["via"].to_pylist() == [*cells, "unnamed user 1", None]
    groups = Membership.from_text(pa.chunked_array([[*cells, form.format(user)]]))
    assert {*with_users_unnamed("via", groups, pa.array(users)).labels} >= {*cells, "unnamed user 1"}


def test_a_label_that_may_be_a_user_by_chance_stays():
    cells = ["ads", "iphone15", "20260501", "mail", "shop", "app"]
    assert without_user_ids(pa.table({"via": cells}), pa.array(cells[1:3]))["via"].to_pylist() == cells
