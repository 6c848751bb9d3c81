"""Users' names stay out of cases, and failure codes out of the means on page one."""

import numpy as np
import pandas as pd
import pytest

import recreport

RNG = np.random.default_rng(0)
NAMES = [f"Zel{a}{b}" for a in "abcdefghij" for b in "abcdefghij"]
WORDS = ["pool", "spa", "gym", "bar", "view", "bed", "staff", "beach"]
ROWS = pd.DataFrame(
    [
        (f"u{at}", f"h{at % 7}", system, f"Hi {name}, like {NAMES[at - 1]} Quux: {RNG.choice(WORDS)}")
        for at, name in enumerate(NAMES)
        for system in "XY"
    ],
    columns=["user", "item", "system", "text"],
).assign(reference=np.repeat([" ".join(RNG.choice(WORDS, 4)) for _ in NAMES], 2))
FULL = np.repeat([f"{name} Quux" for name in NAMES], 2)


@pytest.mark.parametrize(
    "settings",
    [
        {"explanations": ROWS.assign(reviewerName=FULL)},
        {"explanations": ROWS, "users": pd.DataFrame({"user": ROWS.user[::2], "name": FULL[::2]})},
    ],
)
def test_cases_hide_the_names_that_a_table_gives(settings, tmp_path):
    recreport.evaluate(**settings, resamples=200).save(tmp_path)
    saved = (tmp_path / "results.json").read_text()
    assert "Hi (a user), like (a user):" in saved
    assert "Zel" not in saved


@pytest.mark.parametrize("has_codes", [False, True])
def test_page_one_gives_no_means_that_codes_have_moved(has_codes):
    score = np.random.default_rng(1).integers(2, 5, 200) + (ROWS.system == "Y")
    table = ROWS.assign(score=score.mask((ROWS.index // 2 % 6 == 0) & has_codes, -1))
    options = {"measures": ["score"], "primary": "score"}
    summary = recreport.evaluate(
        explanations=table, explanation_options=options, higher_is_better=["score"], resamples=200
    ).summary
    assert summary[0].startswith("Y is better than X")
    assert ("stray value" in " ".join(summary[:2])) == has_codes
    assert ("against X's" in summary[1]) != has_codes


TOWNS = ROWS.assign(text="Near " + pd.Series(FULL) + ": " + ROWS.text.str.split().str[-1])


@pytest.mark.parametrize(
    ("settings", "is_hidden"),
    [
        ({"explanations": TOWNS.assign(home_town=FULL)}, True),
        ({"explanations": pd.concat([TOWNS, TOWNS.assign(item="h9")]).assign(ort=[*FULL, *FULL])}, True),
        ({"explanations": TOWNS, "users": pd.DataFrame({"user": ROWS.user[::2], "ort": FULL[::2]})}, True),
        ({"explanations": TOWNS.assign(title=FULL)}, False),
    ],
)
def test_cases_hide_a_users_rare_details(settings, is_hidden, tmp_path):
    recreport.evaluate(**settings, resamples=200).save(tmp_path)
    assert ("Zel" not in (tmp_path / "results.json").read_text()) == is_hidden
