"""Which way is better: what the study says of a measure, or else what is known of its whole name."""

import re
from dataclasses import replace

from recreport.features import hooks
from recreport.inputs.roles import without_table
from recreport.inputs.words import HELD_OUT
from recreport.results import Measure
from recreport.study import Study

_CUTOFF = r"(?:(?:@|at|cut)?\d+)?"
_RANKING = (
    "n?dcg|m?ap|m?rr|reciprank|reciprocalrank|averageprecision|rbp|p|precision|recall|f1|hits?|hitrate|hitratio|"
    "gain|hr|success|rprec|bpref|infap|(?:roc|pr|g)?auc|accuracy"
)
_TEXT = "bleu[1-4]?|rouge[12l]?|meteor|bertscore(?:f1)?"
_VIEW = "(?:orders|orderitems|users|sessions|events|transactions)?"
"""Looker starts a heading with the name of its table."""
_MONEY = "cents|micros|dollars|usd|eur|gbp"
_ONLINE = (
    "clicks?|clicked|clickthrough(?:rate)?|ctr|conversions?|converted|conversionrate|cvr|purchases?|"
    "purchased|orders|retention|retained|reward|utility|"
    f"{_VIEW}(?:total|sum(?:of)?|gross|net)?(?:revenue|sales|gmv|profit)(?:(?:in)?(?:{_MONEY}))?|"
    rf"{_VIEW}(?:clicked|converted|purchased) ?\(yes ?/ ?no\)|"
    "(?:is|was|has)(?:clicked|converted)|(?:clicked|converted|purchased)at"
)
_RATED = (
    "effectiveness|efficiency|transparency|persuasiveness|scrutability|satisfaction|trust|usefulness|useful|"
    "helpfulness|helpful|relevance|quality"
)
_COSTS = (
    "n?r?mse|n?mae|s?mape|(?:log)?loss|errors?|errorrate|(?:latency|loadtime)(?:ms)?|regret|perplexity|"
    "churn(?:ed|rate)?"
)
_HIGHER = re.compile(f"(?:{_RANKING}){_CUTOFF}|[hnr]@\\d+|{_TEXT}|{_ONLINE}|{_RATED}")
_LOWER = re.compile(_COSTS)
_ON_TEST = f"(?:{'|'.join(sorted(HELD_OUT))})"
_AS_LOGGED = re.compile(
    r"(?i)(?:(?:(?:summary_)?metrics|results?|summary|final)[./]|user_attrs_)*"
    rf"(?:(?:final_)?(?:{_ON_TEST}|eval)(?:_results?|_metrics)?[ ./_-])?"
    # Average precision is not the mean of precision.
    r"(?:(?:mean|avg)[ _](?!prec))?"
    r"(.+?)(?:[ ./_-]test| \(test\))?(?:_epoch)?(?:/dataloader_idx_\d+)?"
    r"(?:[ _]mean| \(last\)| ?\(%\))?(?:[\s(]*[↑↓]\)?)?"
)


def spelling(name: str) -> str:
    """Return a name without its case or the separators between its words. A leading minus stays."""
    return re.sub(r"(?<=\w)[ _-]+(?=\w)", "", name.strip().casefold())


def bare_name(name: str) -> str:
    """Return a score's name without what a tracker or a table adds, as in `test/ndcg_at_10` or `RMSE ↓`."""
    match = _AS_LOGGED.fullmatch(name)
    return re.sub(r"_at_(?=\d+$)", "@", match[1] if match else name)


def direction_of_score(name: str) -> bool | None:
    """Return whether higher is better, by the arrow in a score's name or else by its bare name."""
    return "↑" in name if ("↑" in name) != ("↓" in name) else known_direction(bare_name(name))


def known_direction(name: str) -> bool | None:
    """Return whether higher is better for the measure of this whole name, or None if it is not known.

    Part of a name says nothing: `error` is a cost, and `error_free` is not.
    """
    plain = spelling(without_table(name))
    if plain == "p":
        # Precision is written P only with a cutoff.
        return None
    return True if _HIGHER.fullmatch(plain) else False if _LOWER.fullmatch(plain) else None


def is_named(measure: Measure, typed: str) -> bool:
    """Return whether `typed` is this measure's name, with or without a prefix such as `online:`."""
    return spelling(typed) in map(spelling, (measure.name, measure.name.split(":", 1)[-1]))


def directed(measure: Measure, study: Study) -> Measure:
    """Return the measure with the direction that the top of the study gives it, if any."""
    for names, higher in (study.higher_is_better, True), (study.lower_is_better, False):
        if any(is_named(measure, typed) for typed in names):
            return replace(measure, higher_is_better=higher)
    return measure


def how_to_direct(measure: Measure) -> str:
    """Return the two settings that would give this measure a direction, and where they go."""
    part = next(filter(None, (hook(measure.name) for hook in hooks("setting_of_measure"))), None)
    name = measure.name.partition(":")[2] if part else measure.name
    return f"`higher-is-better: [{name}]` or `lower-is-better: [{name}]`" + (
        f" under `{part}`" if part else ""
    )
