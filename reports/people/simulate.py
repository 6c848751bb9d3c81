"""Write the files of the example study. No person gave these answers: every one is drawn here.

Planted: Personal beats Generic on every question, and Popular only on persuasiveness; two raters are
careless; the Personal arm gets more clicks than no explanation; the arms were split evenly.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from recreport.support.seeds import generator

RATERS, ITEMS, OVERLAP, VISITORS = 24, 48, 4, 1500
FEATURES = np.array(["plot", "acting", "music", "pace", "humour", "setting", "dialogue", "ending"])
QUESTIONS = ("effectiveness", "transparency", "persuasiveness")
LIFT = {"Generic": (0, 0, 0), "Popular": (0, 0, 0.6), "Personal": (0.3, 0.6, 0.2)}
AIM = {"Generic": 0.0, "Popular": 0.0, "Personal": 0.7}
WORDING = {
    "Generic": "A film with good {} and {}.",
    "Popular": "Many viewers praise the {} and the {}.",
    "Personal": "You care about {} and {}, and this film does both well.",
}
CLICK_RATES = {"No explanation": 0.08, "Generic": 0.085, "Personal": 0.11}


def explanations(rng: np.random.Generator) -> pd.DataFrame:
    rows = []
    for item in range(ITEMS):
        true = rng.choice(FEATURES, 2, replace=False)
        review = "The {} and the {} made this film for me.".format(*true)
        for system, wording in WORDING.items():
            odds = np.where(np.isin(FEATURES, true), 1 + 10 * AIM[system], 1)
            named = rng.choice(FEATURES, 2, replace=False, p=odds / odds.sum())
            rows.append((system, f"u{item}", f"film{item}", wording.format(*named), review, "|".join(true)))
    return pd.DataFrame(rows, columns=["system", "user", "item", "text", "reference", "true_features"])


def user_study(explained: pd.DataFrame, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    raters = np.array([f"r{number}" for number in range(RATERS)])
    turns = np.concatenate([rng.permutation(raters) for _ in range(ITEMS * OVERLAP // RATERS)])
    seen = pd.DataFrame({"rater": turns, "item": np.repeat(explained["item"].unique(), OVERLAP)})
    right = [sum(f in row.text for f in row.true_features.split("|")) for row in explained.itertuples()]
    quality = 0.7 * np.array(right) + rng.normal(0, 0.6, len(explained))
    shown = seen.merge(explained.assign(quality=quality))
    shown["quality"] += shown.rater.map(dict(zip(raters, rng.normal(0, 0.3, RATERS), strict=True)))
    keys = ["rater", "user", "item"]

    ratings = shown[[*keys, "system"]].copy()
    for at, question in enumerate(QUESTIONS):
        felt = shown.quality + [LIFT[system][at] for system in shown.system] + rng.normal(0, 0.5, len(shown))
        answer = np.where(shown.rater == "r0", rng.integers(1, 6, len(shown)), np.rint(2.3 + felt).clip(1, 5))
        ratings[question] = np.where(shown.rater == "r1", 4, answer).astype(int)
    liked = (shown.quality + rng.normal(0, 0.5, len(shown)) > 0.6) | (shown.rater == "r1")
    votes = shown[[*keys, "system"]].assign(vote=np.where(liked, "up", "down"))

    sides = shown[shown.system == "Personal"].merge(shown[shown.system == "Generic"], on=keys)
    lead = sides.quality_x - sides.quality_y + rng.normal(0, 0.6, len(sides))
    swapped = rng.random(len(sides)) < 0.5
    lead = np.where(sides.rater == "r1", np.where(swapped, -1, 1), lead)
    preferences = sides[keys].assign(
        first=np.where(swapped, "Generic", "Personal"),
        second=np.where(swapped, "Personal", "Generic"),
        choice=np.select([lead > 0.3, lead < -0.3], ["Personal", "Generic"], "tie"),
    )
    labelled = shown[shown.system == "Generic"]
    picks = [
        "|".join(sorted({f if rng.random() < 0.85 else rng.choice(FEATURES) for f in true.split("|")}))
        for true in labelled.true_features
    ]
    experience = rng.permutation(np.repeat(["new", "regular"], RATERS // 2))
    return {
        "ratings": ratings,
        "votes": votes,
        "preferences": preferences,
        "ideal": labelled[keys].assign(features=picks),
        "raters": pd.DataFrame({"rater": raters, "experience": experience}),
    }


def online_log(rng: np.random.Generator) -> pd.DataFrame:
    arm = rng.permutation(np.repeat(list(CLICK_RATES), VISITORS // len(CLICK_RATES)))
    impressions = 5 + rng.geometric(1 / 25, VISITORS)
    keenness = rng.gamma(4, 1 / 4, VISITORS)
    clicks = rng.binomial(impressions, np.minimum(1, keenness * [CLICK_RATES[one] for one in arm]))
    orders = rng.binomial(clicks, 0.08)
    return pd.DataFrame(
        {
            "user": np.arange(VISITORS),
            "arm": arm,
            "device": rng.choice(["phone", "desktop"], VISITORS),
            "impressions": impressions,
            "clicks": clicks,
            "conversions": orders,
            "revenue": (orders * rng.lognormal(2, 0.5, VISITORS)).round(2),
        }
    )


def write(folder: Path) -> None:
    explained = explanations(generator(42, "example explanations"))
    tables = {
        "explanations": explained,
        **user_study(explained, generator(42, "example raters")),
        "log": online_log(generator(42, "example visitors")),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"simulated-{name}.csv", index=False)


if __name__ == "__main__":
    write(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
