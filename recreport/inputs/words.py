"""The words that every reader takes for yes and no, for a blank, for a summary and for a split's sides."""

import re

YES_AND_NO = (
    ("true", "false"),
    ("yes", "no"),
    ("1", "0"),
    ("t", "f"),
    ("y", "n"),
    ("checked", "unchecked"),
    ("ja", "nein"),
    ("oui", "non"),
    ("wahr", "falsch"),
    ("vrai", "faux"),
    ("verdadero", "falso"),
)
YES, NO = ({pair[side] for pair in YES_AND_NO} for side in (0, 1))

NULL_MARKS = (
    "\\N",
    "\\\\N",
    "#N/A",
    "<NA>",
    "(null)",
    "[null]",
    "∅",
    "(not set)",
    "(none)",
    "00000000-0000-0000-0000-000000000000",
)
"""What programs write for a blank, and nothing is ever called."""
NULL_WORDS = {"na", "n/a", "nan", "null", *map(str.lower, NULL_MARKS)}
"""In lower case. These could be ids, but no answers."""
MISSING = f"^(|none|nat|{'|'.join(map(re.escape, sorted(NULL_WORDS)))})$"
"""A pattern for every blank, in lower case."""

# These patterns match in lower case, with or without the spaces.
CENTRE = "(grand ?|sub ?)?totals?|all|overall|mean|average|avg|median"
"""A row or column that stands for all the others."""
TALLY = "sum|count"
SPREAD = "std|sd|stdev|stddev|standard ?deviation|var|variance|se|sem|stderr|ci(?:95)?"
STATISTIC = f"{CENTRE}|{TALLY}|{SPREAD}|min|max"

RANKING_METRIC = (
    r"(?i:(?:ndcg|map)(?:_cut)?|recall|precision|mrr|recip_rank|hr|hit(?:_?rate|s)?|auc|rbp|f1|(?:p|r|rr|ap)(?=@))"
    r"(?:(?:@|_at_|_)?\d+)?"
)
"""The usual spellings, as in `NDCG@10` and `recall_20`."""

CONFIGURATION = "h?params|(?:hyper_?)?parameters|config|cfg|args|flags"
"""What trackers put before the name of a run's setting, as in `args.seed`."""

TRAINING = {"train", "training"}
VALIDATION = {"val", "valid", "validation", "dev"}
TEST = {"test", "testing"}
HELD_OUT = {*TEST, "holdout", "heldout", "predict"}
"""What a logger puts beside a metric on test data. Hugging Face's Trainer writes `predict_`."""
SIDES_OF_A_SPLIT = {*TRAINING, *VALIDATION, *TEST, "eval"}
LOGGED_METRIC = rf"(.*[./]|({'|'.join(sorted(SIDES_OF_A_SPLIT))})_)?(?P<metric>{RANKING_METRIC})"
"""A ranking metric as a tracker names it, as in `test/ndcg@10`."""


def is_missing(cell: str) -> bool:
    return bool(re.match(MISSING, cell.lower()))


def whole_cell(pattern: str) -> str:
    """Return a pattern for a cell that holds just one of these words, in any case and perhaps as a label."""
    return f"(?i)^({pattern}):?$"
