"""Take names, such as a user's id, out of a text that is to be quoted."""

import re
from collections.abc import Callable, Mapping

import pyarrow as pa
import pyarrow.compute as pc

A_USER = "a user"
_ADDRESS = r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-zA-Z]{2,}"
_HANDLE = r"(?<![\w@])@[a-zA-Z_]\w{2,}(?:\.\w+)*"
# Only the shapes that no price, year or date has.
_PHONE = r"(?<![\w+])\+\d(?:[ .()-]{0,2}\d){8,14}\b|(?<![\w.-])(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[.-]\d{4}\b"
_LOCAL_PHONE = (
    r"(?<![\w.,+-])(?:\(?0[1-9]\d{0,3}(?:\) ?| ?/ ?|[ .-])?\d(?:[ .-]?\d){6,9}"
    r"|(?!(?:19|20)\d\d\b|97[89])\d{2,5}(?:[ -]?\d{3,5}){2,3})(?![\w:]|[.,]\d)"
)
"""Other countries' groupings: a trunk prefix, or a long run of digits that starts no year or ISBN."""
_LEAST_PHONE_DIGITS = 9
# A link's path or query may hold a token that is one person's.
_LINK = r"(?:https?://|\bwww\.)[^\s/?]+[/?][^\s<>\"]*[\w=/]"
_NUMBER = r"(?<![\w.])(?:\d{1,3}(?:\.\d{1,3}){3}|\d{4}([ -]?)\d{4}(?:\1\d{4}){2})(?!\w|\.\d)"
"""An IP address or a card's number."""
_DATE = r"\d{1,4}[-./]\d\d?[-./]\d{1,4}|(?:\d\d?\w{0,2} [A-Z]\w+|[A-Z]\w+ \d\d?\w{0,2})(?:,? \d{4})?"
# A bare street address may be a hotel's, or a film's title.
_OWN_DETAIL = re.compile(
    rf"\b((?i:born|birthday)(?: is| on)?,? )(?:{_DATE})"
    r"|\b((?i:live|your home|your address)(?: is)?(?: at| on)?,? )\d+\w?(?: [A-Z][\w'’-]*)+"
)
_RECORD = re.compile(
    r"(?i)\b((?:order|booking|reservation|confirmation|invoice|account|membership|loyalty|tracking|passport)"
    r"(?: (?:number|no\.?|id|code|ref\.?|reference))?(?: is)?[ :#]+)"
    r"(?!\d{1,4}(?!\w|-\w)|\d+-[a-z])(?=[\w-]*\d\d)\w[\w-]{3,}\w"
)
"""The code of a person's order or account. A year, or the number in "order 12-inch pizzas", is none."""
_GREETED = re.compile(
    r"(?m)^(\W*(?i:hi|hello|hey|dear|welcome back|good (?:morning|afternoon|evening)),? )"
    r"((?:[^\W\d_][\w'’.-]* ?){1,3})(?=[,!:\n])"
)
_COMPANION = re.compile(
    r"\b((?i:(?:your|my) (?:(?:best|little|baby|older|younger|late) |(?:\w+-)+old )?"
    r"(?:wife|husband|partner|spouse|fianc[eé]e?|(?:girl|boy)?friend|(?:grand|step)?(?:son|daughter|child"
    r"|mother|father)|kid|baby|m[ou]m|dad|sister|brother|aunt|uncle|niece|nephew|cousin|colleague)s?),? )"
    r"(?!I\b)([^\W\d_a-z][\w-]*(?:(?: and)? (?!I\b)[^\W\d_a-z][\w-]*){0,3})"
)
"""The name in "your wife Ann", which tells who the user is as well."""
_ANYONE = {"there", "user", "guest", "reader", "customer", "traveller", "traveler", "friend"}
_WORDS = (r"[\w.-]+", r"[\w-]+", r"\w+", r"[a-z\d]+", r"\d+")
_PERSON = r"(?:user|uid|customer|member|reviewer)(?:[\W_]?id)?[\W_]{0,3}"


def replace_names(text: str, stand_ins: Mapping[str, str]) -> str:
    """Return the text with each name that stands as a whole word replaced, in any letter case."""
    by_name = {name.lower(): stand_in for name, stand_in in stand_ins.items() if name}
    names = sorted(by_name, key=len, reverse=True)
    # The guards are ASCII, since some scripts put no space around a name.
    pattern = rf"(?i)(?<![a-z\d])(?:{'|'.join(f'({re.escape(name)})' for name in names)})(?![a-z\d])"
    return re.sub(pattern, lambda match: by_name[names[(match.lastindex or 1) - 1]], text) if names else text


def _without_phone(found: re.Match[str]) -> str:
    return f"({A_USER})" if sum(map(str.isdigit, found[0])) >= _LEAST_PHONE_DIGITS else found[0]


def hide_users(
    text: str, own: str, users: pa.Array, is_common: Callable[[str], bool] = lambda _: False
) -> str:
    """Return the text without contact details, a greeted name, its `own` user's id or any of `users`.

    Those are in lower case. An id that is a plain word stays if it `is_common`.
    """
    text = re.sub(_NUMBER, "(a number)", re.sub(_LINK, "(a link)", text))
    text = _RECORD.sub(r"\1(hidden)", _OWN_DETAIL.sub(r"\1\2(hidden)", text))
    text = re.sub(f"{_ADDRESS}|{_HANDLE}|{_PHONE}", f"({A_USER})", text)
    text = re.sub(_LOCAL_PHONE, _without_phone, text)
    text = _COMPANION.sub(lambda found: found[0] if found[2].islower() else f"{found[1]}(hidden)", text)
    text = hide_user(_GREETED.sub(_without_name, text), own)
    words = {word.strip(".-") for part in _WORDS for word in re.findall(part, text.lower())}
    named = users.filter(pc.is_in(users, pa.array(words, users.type))).unique().to_pylist()
    for user in sorted(named, key=lambda user: (-len(user), user)):
        if not (user.isalpha() and is_common(user)):
            text = hide_user(text, user)
    return text


def _without_name(greeting: re.Match[str]) -> str:
    """A generator may have had a name from its prompt that no table of the study holds."""
    words = greeting[2].split()
    is_name = not any(word.islower() for word in words) and words[-1].lower() not in _ANYONE
    return f"{greeting[1]}({A_USER})" if is_name else greeting[0]


def hide_user(text: str, user: str) -> str:
    """Return the text without a user's id. A number is taken for the id only after a word such as "user"."""
    if not user:
        return text
    text = re.sub(rf"(?i)(?<!\(a )\b{_PERSON}{re.escape(user)}\b", f"({A_USER})", text)
    # A small number or a lone letter is far more often a word of the text.
    is_word = len(user) < (5 if user.isdecimal() else 2)
    return text if is_word else replace_names(text, {user: f"({A_USER})"})
