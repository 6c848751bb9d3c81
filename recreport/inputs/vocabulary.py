"""What the words in a column's name and values suggest: what happened in a row, or only its circumstances."""

import re

from recreport.inputs.roles import without_type

_MONEY = "price cost msrp"
_CONTEXT = f"""{_MONEY} currency discount tax shipping stock inventory available availability sale promo
device platform os browser agent mobile desktop tablet ios android app web client version build screen
city country region state province continent market store shop location geo zip zipcode postal postcode
lat latitude lon lng longitude ip locale language lang timezone tz page surface placement widget module
utm campaign source medium channel referrer referer traffic session
year quarter month week weekday weekend day dow dayofweek hour season holiday weather temperature
age gender sex premium category genre brand color colour size"""
# These only qualify another word, as in `is_mobile` and `unit_price`.
_QUALIFIERS = """is has in on of the type kind name id code group number num no major minor local
user item product customer unit list base original current release operating system usd eur gbp"""

_WANTED = (
    "purchas|buy|bought|order|transaction|conver|paid|checkout|book|cart|basket|add.?to|click|clk|tap|select"
    "|like|lov|fav|sav|shar|wish|want|accept|complet|finish|success|positive|relevan|good|up|yes|true|ja|oui"
)
_UNWANTED = (
    "impress|imp|show|seen|expos|view|page.?view|pv|visit|play|watch|listen|read|open|skip|ignor|dismiss|hid"
    "|dislik|reject|cancel|refund|return|delet|remov|fail|bounc|abandon|negative|irrelevan|bad|down|no|not"
    "|false|nein|non"
)
_OUTCOME_NOUNS = (
    "event|action|aktion|accion|behaviou?r|interact|activity|feedback|react|outcome|result|respon|answer"
    "|status|type|typ|tipo|kind|flag|label|class|target|signal|vot|thumb|sentiment|judg|verdict|decision"
    "|ok|okay|hit|valid|correct|keep|gold|truth|match|test|holdout"
    "|rat|grad|scor|engag|dwell|duration|invoice|receipt|payment|download|install|subscri|sign.?up|appl(y|ied)"
)
_ENDING = r"(e|s|es|.?ed|.?ing|n|t|ce|ts|se|ses|ted|[st]?ions?|e?ments?|led|den|ou?rite[sd]?|list)?"


def _words(text: str) -> list[str]:
    """The words of `clickTime` or `click_time`, in lower case."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", without_type(text)).casefold())


def _has_word(text: str, stems: str) -> bool:
    words = _words(text)
    return any(re.fullmatch(f"({stems}){_ENDING}", word) for word in (*words, "".join(words)))


def names_context(name: str) -> bool:
    """Whether a column's whole name is that of a place, device, part of the calendar, price or the like."""
    words = set(_words(name)) - set(_QUALIFIERS.split())
    return bool(words) and words <= set(_CONTEXT.split())


def names_price(name: str) -> bool:
    """Whether a column is named as a price, which a log may give only where something was bought."""
    return names_context(name) and not set(_words(name)).isdisjoint(_MONEY.split())


def names_outcome(name: str) -> bool:
    """Whether a column's name could be that of what happened. One in another script is not ruled out."""
    stems = f"{_WANTED}|{_UNWANTED}|{_OUTCOME_NOUNS}"
    return not name.isascii() or (not names_context(name) and _has_word(name, stems))


def is_outcome(value: str) -> bool:
    """Whether a cell could say what happened, as `add_to_cart`, `no` and a sign such as `+` could."""
    return _has_word(value, f"{_WANTED}|{_UNWANTED}") or not any(map(str.isalnum, value))


def is_wanted(value: str) -> bool:
    """Whether a cell names an outcome that people usually count as relevant."""
    return _has_word(value, _WANTED) and not _has_word(value, "no|not|remov|cancel")
