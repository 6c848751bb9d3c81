"""What the sections say and show, on scores whose answers are planted."""

import numpy as np
import pandas as pd
import pytest

from recreport.render.figures.canvas import percent_ticks
from recreport.render.tables.writers import to_markdown
from recreport.render.text import latex

USERS = pd.DataFrame(
    {"user": range(400), "side": ["left", "right"] * 200, "plan": ["free", "free", "paid", "paid"] * 100}
).assign(age=["old"] * 100 + ["young"] * 300)
OLD, FREE = (USERS.age == "old").to_numpy(), (USERS.plan == "free").to_numpy()


@pytest.fixture
def study(written):
    def run(systems, groups):
        noise = np.random.default_rng(0).normal(0, 0.02, (len(systems), len(USERS)))
        scores = pd.concat(
            pd.DataFrame({"system": name, "user": USERS.user, "score": values + added})
            for (name, values), added in zip(systems.items(), noise, strict=True)
        )
        return written(
            ["estimates", "subgroups", "details"],
            scores=scores,
            users=USERS,
            user_groups=groups,
            higher_is_better="score",
        )

    return run


def test_a_narrowed_gap_does_not_hide_a_widened_one(study):
    before = 0.5 - 0.3 * OLD - 0.1 * FREE
    report = study({"A": before, "B": before + 0.1 * OLD + 0.05 * ~FREE}, ["side", "age", "plan"])
    text = report.text("subgroups", "headline")
    widened = report.row("score", "gap-change", "B", versus="A", group="plan=free")
    assert "whose age is old" in text and "B narrows that gap" in text
    assert f"widens the gap against users whose plan is free, by {-widened.value:.2f}"[:-1] in text
    assert "they too gain" in text
    assert next(name for name in report.displays if name.startswith("groups-")) == "groups-age"
    assert [cell.text for cell in report.displays["gaps"].lines[0][:2]] == ["side", "left"]


def test_a_gap_that_narrows_as_everyone_loses_is_not_worded_as_a_gain(study):
    before = 0.7 - 0.3 * OLD
    report = study({"A": before, "B": before - 0.2 + 0.1 * OLD}, ["age"])
    assert "but only because the rest lose even more than they do" in report.text("subgroups", "headline")
    report = study({"A": 0.7, "B": 0.5 + 0.1 * OLD}, ["plan", "age"])
    assert "more favourable" not in report.text("subgroups", "headline")


def test_greek_letters_have_their_symbols_in_latex():
    assert latex("RP3β ΩΑ") == r"RP3\ensuremath{\beta} \ensuremath{\Omega}A"


def test_no_clear_gap_says_how_large_one_could_be(study):
    report = study({"A": 0.5}, ["side"])
    gap = report.row("score", "gap", "A", group="side=left")
    assert f"room for a gap of {max(-gap.low, gap.high):.4f}." in report.text("subgroups", "headline")
    assert "System" not in report.displays["groups-side"].header


def test_a_long_baseline_is_named_once_and_word_gives_names_the_most_room(study):
    baseline, candidate = "item_knn_cosine_neighbours=20", "implicit_als_factors=50"
    table = study({baseline: 0.5, candidate: 0.6}, []).displays["tests-primary"]
    assert (table.header[0], table.lines[0][0].text) == (f"Against {baseline}", candidate)
    widths = [len(rule) for rule in to_markdown(table, str).splitlines()[1].strip("| ").split(" | ")]
    assert widths[0] == max(widths) > 2 * min(widths)


def test_ticks_are_never_rounded():
    assert [percent_ticks()(share, 0) for share in (0.025, 0.3, -0.07, -1e-17)] == [
        "2.5%",
        "30%",
        "−7%",
        "0%",
    ]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_smaller_loss_for_the_badly_served_is_not_called_a_favour(written, sign):
    merit = np.repeat(np.linspace(0.2, 0.8, 90), 3)
    noise = np.random.default_rng(0).normal(0, 0.01, (2, len(merit)))
    keys = {"user": np.repeat(range(90), 3), "request": range(len(merit))}
    scores = pd.concat(
        pd.DataFrame({"system": name, **keys, "score": sign * (kept * merit + added)})
        for name, kept, added in zip("AB", (1, 1 - merit), noise, strict=True)
    )
    direction = {"higher-is-better" if sign > 0 else "lower-is-better": "score"}
    report = written(["estimates", "differences"], scores=scores, **direction)
    assert "serve badly also lose on average, but less than the rest" in report.text("differences")
    worst = report.row("score", "gain-of-worst-served", "B", versus="A")
    assert worst.value == pytest.approx(-sign * 0.093, abs=0.01)
