"""The codes and records of SoSci Survey, REDCap and oTree."""

import pandas as pd
import pytest

ROWS = pd.DataFrame({"rater": [1, 2, 3] * 2, "system": list("AAABBB")})


@pytest.mark.parametrize(
    ("kind", "columns", "mean"),
    [
        ("ratings", {"trust": [1, 2, 3, 4, 5, -9]}, 4.5),
        ("ratings", {"trust": ["1", "2", ".", "4", "5", ".a"]}, 4.5),
        (
            "ratings",
            {f"trust: {n}": [n if n == one else None for one in (1, 2, 3, 3, 4, 5)] for n in range(1, 6)},
            4,
        ),
        ("votes", {"trust": ["Checked", "Checked", "Unchecked"] * 2}, 2 / 3),
        ("ratings", {"player.id_in_group": [1, 2, 1] * 2, "player.trust": [1, 2, 3, 3, 4, 5]}, 4),
    ],
)
def test_only_the_answers_count(written, kind, columns, mean):
    report = written(["user-study"], user_study={kind: ROWS.assign(**columns)})
    means = (row for row in report.results.rows.all() if row.statistic == "mean")
    (row,) = (row for row in means if row.system == "B" and row.measure.startswith(kind[:-1]))
    assert row.value == pytest.approx(mean)
    assert report.results.measures[row.measure].higher_is_better
