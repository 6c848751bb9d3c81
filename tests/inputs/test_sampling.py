import numpy as np
import pandas as pd
import pytest

from recreport.errors import UserError

ROW = np.arange(120)
SYSTEM = np.where(ROW % 2, "new", "control")
STUDIES = {
    "online": (
        {"user": ROW, "arm": SYSTEM, "revenue": ROW % 7},
        lambda source: {"online": {"log": source}},
    ),
    "estimates": (
        {"user": ROW // 2, "system": SYSTEM, "ndcg": ROW % 7 / 7},
        lambda source: {"scores": source},
    ),
    "user-study": (
        {"rater": ROW // 2, "system": SYSTEM, "trust": 1 + ROW % 5},
        lambda source: {"user_study": {"ratings": source}},
    ),
    "log": (
        {"user": ROW // 3, "item": ROW % 3, "position": 1 + ROW % 3, "click": ROW % 7 == 0, "new": ROW % 11},
        lambda source: {
            "log": {**source, "examination": [1, 0.5, 0.3]},
            "systems": {"Old": "logged", "New": {"score": "new"}},
        },
    ),
}


@pytest.mark.parametrize("section", STUDIES)
@pytest.mark.parametrize("heading", ["sample_weight", "Sampling Rate"])
def test_rows_sampled_at_uneven_rates_do_not_count_alike_unasked(written, section, heading):
    columns, study = STUDIES[section]

    def means(frame, **source):
        rows = written(["estimates", section], **study({"frame": frame, **source})).results.rows.all()
        return {(row.measure, row.system): row.value for row in rows if row.statistic == "mean"}

    plain = pd.DataFrame(columns)
    uneven = plain.assign(**{heading: np.where(ROW < 60, 1, 10)})
    with pytest.raises(UserError, match="some rows stand for more than others"):
        means(uneven)
    expected = means(plain).items()
    assert expected
    assert expected == means(uneven, where={heading: ["(filled)", "(blank)"]}).items()
    assert expected == means(plain.assign(**{heading: 10})).items()
