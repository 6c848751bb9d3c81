"""Draw the simulated impression log of `reports/log.qmd`. Run it from anywhere; it writes beside itself.

Each request shows five items in the order of a noisy production ranker, and position k is looked at 1/k as
often as the top. The reranker's scores are less noisy, so it truly earns more clicks, although the logged
clicks follow production's order. The margin ranker favours dear items: it loses clicks and gains revenue.
"""

from pathlib import Path

import numpy as np
import pandas as pd

USERS, REQUESTS_EACH, SLOTS, ITEMS = 1500, 4, 5, 200
EXAMINATION = 1 / np.arange(1, SLOTS + 1)


def simulate(seed: int = 7) -> tuple[pd.DataFrame, dict[str, float]]:
    """Return the log, and each system's true clicks for a request."""
    rng, shape = np.random.default_rng(seed), (USERS * REQUESTS_EACH, SLOTS)
    price = rng.lognormal(2.5, 0.6, ITEMS).round()
    item = rng.random((shape[0], ITEMS)).argsort(axis=1)[:, :SLOTS]
    liking = rng.normal(size=shape)
    order = np.argsort(-(liking + rng.normal(0, 1.3, shape)), axis=1)
    item, liking = (np.take_along_axis(own, order, axis=1) for own in (item, liking))

    def appeal_of(liking: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(1 - liking))

    appeal, new_score = appeal_of(liking), appeal_of(liking + rng.normal(0, 0.6, shape)).round(3)
    margin_score = (np.log(price[item]) + 0.2 * liking).round(2)
    click = rng.random(shape) < appeal * EXAMINATION
    user = np.repeat(np.arange(USERS), REQUESTS_EACH * SLOTS)
    log = {
        "request": np.repeat(np.arange(shape[0]), SLOTS) + 1,
        "user": user + 1,
        "plan": rng.choice(["free", "paid"], USERS)[user],
        "item": item + 1,
        "position": np.tile(np.arange(1, SLOTS + 1), shape[0]),
        "click": click.astype(int),
        "revenue": (click * (rng.random(shape) < 0.4) * price[item]).astype(int),
        "new_score": new_score,
        "margin_score": margin_score,
    }
    scores = {
        "Production": np.broadcast_to(EXAMINATION, shape),
        "Reranker": new_score,
        "Margin": margin_score,
    }
    truth = {
        name: float((np.take_along_axis(appeal, np.argsort(-score, axis=1), axis=1) @ EXAMINATION).mean())
        for name, score in scores.items()
    }
    return pd.DataFrame({name: values.ravel() for name, values in log.items()}), truth


if __name__ == "__main__":
    table, true_clicks = simulate()
    table.to_parquet(
        Path(__file__).with_name("simulated-impressions.parquet"), index=False, compression="zstd"
    )
    print(true_clicks)
