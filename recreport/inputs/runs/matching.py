"""Match a run's users, requests and items with the truth's."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.data import REPEAT, Codes, Corpus, Lists, Truth
from recreport.errors import UserError
from recreport.inputs.ids import UNKNOWN, Ids, positions, sample
from recreport.inputs.matching import refuse_respelled
from recreport.inputs.runs.ordering import neighbours
from recreport.inputs.table import Table
from recreport.inputs.words import NULL_WORDS

_NO_ITEM = sorted({*NULL_WORDS, "-1", "pad", "[pad]", "<pad>"})
"""A cell of `[PAD]` is read as a list that holds `PAD`."""


def match_requests(table: Table, corpus: Corpus, truth: Truth) -> tuple[Codes, Counter[str]]:
    """Each row's request in the truth, or `len(truth)` if it is not evaluated; and counts of those."""
    absent = len(truth)
    if truth.request_ids is not None and "request" not in table:
        if (truth.user[1:] == truth.user[:-1]).any():
            raise UserError(
                f"The truth has several requests for a user, but {table.label} has no request column. "
                "Name it with `columns: {request: NAME}`, or give the truth `columns: {request: none}`."
            )
    elif truth.request_ids is not None:
        return _match_by_request(table, corpus, truth)
    users = table.ids("user" if "user" in table else "request")
    user = users.positions_in(corpus.user_ids)
    request_of = np.full(len(corpus.user_ids) + 1, absent, np.int32)
    request_of[truth.user] = np.arange(absent)
    request = request_of[user]
    return users.recode(request), _without_truth(user[request == absent], truth)


def _without_truth(users: Codes, truth: Truth) -> Counter[str]:
    # Users whose truth holds nothing relevant are already counted, with that reason.
    counted = np.isin(users, truth.unevaluated_users).sum() if truth.unevaluated_users is not None else 0
    return +Counter(users_without_truth=len(users) - int(counted))


def _match_by_request(table: Table, corpus: Corpus, truth: Truth) -> tuple[Codes, Counter[str]]:
    names = pc.dictionary_encode(truth.request_ids)
    known = names.indices.to_numpy().astype(np.int64)
    requests = table.ids("request")
    name = positions(requests.distinct, names.dictionary)
    name = np.where(name == UNKNOWN, len(names.dictionary) + np.arange(len(name)), name)
    key = requests.recode(name).astype(np.int64)
    if "user" in table:
        users = table.ids("user")
        user = users.positions_in(corpus.user_ids)
        user = np.where(user == UNKNOWN, len(corpus.user_ids) + np.arange(len(user)), user)
        key |= users.recode(user).astype(np.int64) << 32
        known |= truth.user.astype(np.int64) << 32
    elif len(names.dictionary) < len(truth):
        raise UserError(f"{table.label} needs a user column, since users in the truth share request ids.")
    pairs = pc.dictionary_encode(pa.array(key))
    request = positions(pairs.dictionary, pa.array(known))
    unmatched = request == UNKNOWN
    request = np.where(unmatched, len(truth), request).astype(np.int32)
    return request[pairs.indices.to_numpy()], +Counter(requests_without_truth=int(unmatched.sum()))


def no_common_users(table: Table, corpus: Corpus, truth: Truth) -> UserError:
    by_request = truth.request_ids is not None and "request" in table
    theirs = table.ids("request" if by_request or "user" not in table else "user").distinct
    ours = truth.request_ids if by_request else corpus.user_ids.take(truth.user[:4])
    return UserError(
        f"{table.label} and the truth have no {'request' if by_request else 'user'} in common: "
        f"it has {sample(theirs)}, and the truth has {sample(ours)}."
    )


def match_items(items: Ids, corpus: Corpus) -> Codes:
    """A code for each distinct item. Those that the corpus lacks get the codes after its own."""
    code = items.positions_in(corpus.item_ids).copy()
    unknown = np.flatnonzero(code == UNKNOWN)
    code[unknown] = len(corpus.item_ids) + np.arange(len(unknown))
    return code


def check_common_items(names: pa.Array, code: Codes, corpus: Corpus, label: str) -> None:
    """Refuse a run that could only score zero, unless a catalogue shows that its ids are the truth's kind."""
    listed = np.zeros(len(corpus.item_ids), bool)
    listed[code[code < len(listed)]] = True
    truths = list(corpus.truths.values())
    judged = (
        item for truth in truths for item in (truth.item, *([truth.judged.item] if truth.judged else []))
    )
    if any(listed[item].any() for item in judged):
        return
    if not corpus.catalogue_is_partial and listed[: corpus.catalogue_size].any():
        return
    for train in corpus.trains.values():
        if listed[train.item].any() and np.isin(truths[0].item, train.item).any():
            return
    raise UserError(
        f"{label} and the truth have no item in common: it has {sample(names)}, "
        f"and the truth has {sample(corpus.item_ids.take(np.unique(truths[0].item[:100])))}."
    )


def refuse_respelled_items(names: pa.Array, code: Codes, corpus: Corpus, label: str) -> None:
    """Refuse a run whose unknown items are mostly known ones with another case, prefix or leading zeros."""
    refuse_respelled(names.filter(code >= len(corpus.item_ids)), corpus.item_ids, label, "item")


def blank_items(names: pa.Array, code: Codes, corpus: Corpus) -> Codes:
    """The codes of a run's words for a blank, such as NULL, unless another file has such an item."""
    is_unknown = code >= len(corpus.item_ids)
    is_word = pc.is_in(pc.utf8_lower(names.filter(is_unknown)), pa.array(_NO_ITEM))
    return code[is_unknown][np.asarray(is_word)]


def refuse_lost_items(lists: Lists, blanks: Codes, label: str) -> None:
    """Refuse a blank above a real item. At a list's end it is only padding."""
    if not len(blanks):
        return
    is_blank = np.isin(lists.item, blanks) | (lists.item == REPEAT)
    if (neighbours(np.less, is_blank, lists.offsets) & (lists.item[:-1] != REPEAT)).any():
        raise UserError(
            f"{label} has −1, [PAD] or NULL above real items in its lists, as when a model ranks its "
            "padding, a join loses ids or they are one too low. Restore them, or remove those rows if "
            "the lists were served without them."
        )
