"""What a survey's export records against a rater: haste, a bot's score, a preview or a place on the team."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.data import Codes, Floats
from recreport.inputs import marks
from recreport.inputs.bots import is_flag
from recreport.inputs.roles import fold
from recreport.inputs.spare import varying_numbers
from recreport.inputs.table import Table
from recreport.inputs.words import YES
from recreport.user_studies.inputs.long import key_codes

QUALTRICS_RECORDS = ("Duration (in seconds)", "Q_RecaptchaScore", "DistributionChannel", "IPAddress")
"""Of the columns that reading such an export hides, those that are needed here."""

DURATION = re.compile(
    r"(total|survey)?(duration|rt|(response|reaction|lead|work|completion|interview)time|time(taken|spent))"
    r"(in)?(ms|s|secs?|seconds|mins?|minutes)?"
)
_FLAG = re.compile(
    f"(is)?({marks.INSIDER.pattern}|{marks.PREVIEW.pattern}|speeder)"
    r"|q(relevantidduplicate|duplicaterespondent|ballotboxstuffing)"
)
# A bare `type` may be that of the explanation, which can name a book's author.
_KIND = re.compile(r"(rater|annotator|participant|respondent)(role|type)|role|status|distributionchannel")
_DOUBTFUL_KIND = re.compile(f"{marks.INSIDER.pattern}|{marks.PREVIEW.pattern}")
# The ranges of scores for which Qualtrics advises a second look.
_DOUBTFUL_SCORES = {
    re.compile(r"q?recaptcha(score)?"): (0, np.nextafter(0.5, 0)),
    re.compile(r"qrelevantidfraudscore"): (30, np.inf),
    re.compile(r"qrelevantidduplicatescore"): (75, np.inf),
}
_LEAST_PACE = 1 / 3
_ADDRESS = re.compile(r"(client|remote|user)?ip(addr|address)?(hash)?")
_ACCOUNT = re.compile(
    r"(recipient|rater|participant)?email(address)?|prolific(p?id)|(mturk|panel|panelist)id|(mturk)?workerid"
    r"|(device|cookie)id|(device|browser)?fingerprint"
)
_ATTENTION = re.compile(
    r"(attention|attn)(check|test)\d*"
    r"|.*(to(show|confirm|prove)(that)?|if)you(are|re)(still)?(reading|payingattention).*(select|choose).*"
    r"|.*(select|choose).*(to(show|confirm|prove)(that)?|if)you(are|re)(still)?(reading|payingattention).*"
)
# Two people may well live together.
_LEAST_SHARING = 3


def is_record(name: str) -> bool:
    """Whether a column is named as one of these records, and so is no question."""
    patterns = (DURATION, _FLAG, _ADDRESS, _ATTENTION, *_DOUBTFUL_SCORES)
    return any(pattern.fullmatch(fold(name)) for pattern in patterns) or is_flag(name)


def is_address(name: str) -> bool:
    """Whether a column is named as the network address, device or account from which a rater answered."""
    return bool(_ADDRESS.fullmatch(fold(name)) or _ACCOUNT.fullmatch(fold(name)))


def is_attention_check(name: str) -> bool:
    """Whether a question has one right answer, and tests the rater."""
    return bool(_ATTENTION.fullmatch(fold(name)))


def doubts(table: Table, people: pa.Array, questions: list[str], kind: str) -> pa.Array:
    """Return for each row the name of a column that casts doubt on it, or an empty text."""
    found = pa.repeat("", len(table))
    names = [name for name in table.others if fold(name) not in map(fold, questions)]
    for name, rows in _marks(table, people, names):
        found = pc.if_else(rows, name, found)
    for name, answers in _checks(table, names, kind):
        found = pc.if_else(_have_failed(answers, people), name, found)
    return found


def _checks(table: Table, names: list[str], kind: str) -> Iterator[tuple[str, pa.Array]]:
    """The answers to each attention check, whether it has a column or rows of its own."""
    yield from ((name, table.text(name)) for name in filter(is_attention_check, names))
    if kind in table and "question" in table:
        asked = table.text("question")
        for name in filter(is_attention_check, pc.unique(asked).drop_null().to_pylist()):
            yield name, pc.if_else(pc.equal(asked, name), table.text(kind), None)


def _have_failed(answers: pa.Array, people: pa.Array) -> NDArray[np.bool_]:
    """Which rows are those of raters who missed the right answer, which is the one that most gave."""
    for one in pc.value_counts(given := answers.drop_null()).to_pylist():
        if 2 * one["counts"] > len(given):
            return np.asarray(pc.is_in(people, people.filter(pc.not_equal(answers, one["values"]))))
    return np.zeros(len(people), bool)


def _marks(table: Table, people: pa.Array, names: list[str]) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    # The weakest mark comes first, so that any other replaces it.
    for name in filter(is_address, names):
        yield name, are_sharing(table.text(name), people)
    for name in names:
        folded = fold(name)
        if _FLAG.fullmatch(folded) or is_flag(name):
            yield name, _holds(table, name, re.compile("|".join(YES)))
        elif _KIND.fullmatch(folded):
            yield name, _holds(table, name, _DOUBTFUL_KIND)
    for name, numbers in varying_numbers(table, filter(is_record, names)).items():
        for pattern, (low, high) in _DOUBTFUL_SCORES.items():
            if pattern.fullmatch(fold(name)):
                yield name, (low <= numbers) & (numbers <= high)
        if DURATION.fullmatch(fold(name)):
            shown = table.text("system").fill_null("") if "system" in table else pa.repeat("", len(table))
            keys = pa.table({"rater": people, "system": shown})
            yield name, are_hasty(numbers, key_codes(keys, "rater"), key_codes(keys, "system"))


def are_sharing(address: pa.Array, people: pa.Array) -> NDArray[np.bool_]:
    """Which rows came from an address that several raters used, unless most did, as in a laboratory."""
    rows = pa.table({"address": address, "rater": people}).drop_null()
    counts = rows.group_by("address").aggregate([("rater", "count_distinct")])
    shared = counts.filter(pc.field("rater_count_distinct") >= _LEAST_SHARING)["address"]
    is_sharing = np.asarray(pc.is_in(address, shared.combine_chunks()))
    return is_sharing if is_sharing.mean() < 0.5 else np.zeros_like(is_sharing)


def _holds(table: Table, name: str, pattern: re.Pattern[str]) -> NDArray[np.bool_]:
    cells = table.text(name)
    words = [word for word in pc.unique(cells).drop_null().to_pylist() if pattern.fullmatch(fold(word))]
    return np.asarray(pc.is_in(cells, pa.array(words, cells.type)))


def are_hasty(duration: Floats, rater: Codes, system: Codes) -> NDArray[np.bool_]:
    """Return which rows are those of raters who typically took under a third of the usual time."""
    if not (is_timed := duration > 0).any():
        return is_timed
    usual = np.full(len(duration), np.nanmedian(_medians(duration[is_timed], rater[is_timed])))
    for one in np.unique(system[is_timed]):
        # Short explanations are quick for everyone. The upper quartile holds even if half are hasty.
        rows = is_timed & (system == one)
        usual[rows] = np.minimum(usual[rows], np.nanquantile(_medians(duration[rows], rater[rows]), 0.75))
    pace = _medians((duration / usual)[is_timed], rater[is_timed])
    return np.isin(rater, np.flatnonzero(pace < _LEAST_PACE))


def _medians(values: Floats, rater: Codes) -> Floats:
    """Each rater's upper median, or NaN for one with no values."""
    sizes, ordered = np.bincount(rater), values[np.lexsort((values, rater))]
    return np.where(sizes > 0, ordered[sizes.cumsum() - (sizes + 1) // 2 - (sizes == 0)], np.nan)
