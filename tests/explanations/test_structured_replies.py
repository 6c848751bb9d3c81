"""A judge's score among other numbers."""

import numpy as np
import pyarrow as pa

from recreport.explanations.inputs.scores import scores_in_replies


def test_only_a_second_score_makes_a_reply_unclear():
    replies = {
        '{"score": 4, "confidence": 0.9, "total_tokens": 312}': 4,
        '{"score": 4, "fluency": 2}': np.nan,
        r"It names 2 features, so $\boxed{3}$.": 3,
        r"\boxed{3} or \boxed{4}": np.nan,
    }
    np.testing.assert_array_equal(scores_in_replies(pa.array(list(replies))), list(replies.values()))
