import pandas as pd
import pytest


@pytest.fixture
def small():
    """Two requests of three items. The scores reverse the first and leave the second as it is."""
    return pd.DataFrame(
        {
            "request": [1, 1, 1, 2, 2, 2],
            "user": [7, 7, 7, 8, 8, 8],
            "item": list("abcabd"),
            "position": [1, 2, 3, 1, 2, 3],
            "click": [1, 0, 1, 0, 1, 0],
            "new": [0.1, 0.2, 0.9, 0.8, 0.5, 0.4],
        }
    )
