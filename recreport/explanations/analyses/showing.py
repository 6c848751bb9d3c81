"""What a case shows of one explanation, and what it hides of the user."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from recreport.explanations.analyses.quoting import Redactor
from recreport.explanations.evidence.content import Content
from recreport.explanations.evidence.faithfulness import Faithfulness
from recreport.explanations.measures.features import highlight
from recreport.explanations.pages.cases import MarkedText, ShownExplanation, WeightedPart
from recreport.explanations.settings import ExplanationStudy
from recreport.support.redacting import A_USER, replace_names
from recreport.support.shared_wording import HIDDEN

MOST_PARTS, MOST_WORDS, MOST_CHARACTERS = 5, 8, 600
_ARROW = re.compile(r"\s*(?:(?:\s-|--|-\[)([^>→]+?)\]?-+>|-*>|→|=>)\s*")
_LIKE_A_USER = re.compile(r"(?i)(u|user|uid|customer)[\W_]*\d|(user|uid)[:_]")
_WORD = re.compile(r"[^\s:/#=,;|()\[\]<>{}\"']+")
Titles = Callable[[str], str]
"""Gives the title of an item from its id."""


def may_quote_users(study: ExplanationStudy) -> bool:
    """Return whether users' reviews and histories may be shown: on request, or where they are simulated."""
    return (
        study.explanation_options.quote_users or study.simulated or bool(study.data and study.data.simulated)
    )


def shortened(text: str) -> str:
    """Return as much of a text as a case shows."""
    return text[:MOST_CHARACTERS] + "…" * (len(text) > MOST_CHARACTERS)


def heaviest(
    names: Sequence[str], weights: Sequence[float | None] | None, most: int = MOST_PARTS
) -> list[WeightedPart]:
    """Return the `most` parts with the largest absolute weights, the heaviest first."""
    known = [None if weight != weight else weight for weight in weights or [None] * len(names)]
    kept = sorted(dict.fromkeys(zip(names, known, strict=True)), key=lambda part: -abs(part[1] or 0))[:most]
    scale = max((abs(weight or 0) for _, weight in kept), default=0) or 1
    digits = max(0, 1 - math.floor(math.log10(scale)))
    return [WeightedPart(name, weight, digits) for name, weight in kept]


def _history(
    names: Sequence[str], weights: Sequence[float | None] | None, titles: Titles, quoting: bool
) -> list[WeightedPart]:
    parts = enumerate(heaviest(names, weights), 1)
    return [
        replace(part, name=titles(part.name) if quoting else f"history item {rank}") for rank, part in parts
    ]


def show_content(
    content: Content, titles: Titles, redactor: Redactor, system: str, row: int
) -> ShownExplanation:
    """Return what a case shows of one explanation."""
    users, quoting = redactor.users, redactor.quotes_users
    explained, own = content.pairs, content.pairs.systems[system]

    def cell(column: pa.Array | None) -> Any:
        return None if column is None else column[row].as_py()

    def marked(text: str | None, features: list[str] | None) -> MarkedText:
        return highlight(shortened(text or ""), features or [], explained.tokenizer)

    features, weights, item = (
        cell(content.aligned.scores[system].features),
        cell(own.weights),
        cell(explained.item),
    )
    if own.evidence is not None:
        parts = _history(cell(own.evidence), weights, titles, quoting)
    else:
        listed = own.paths is None and own.features is not None and (weights or own.text is None)
        parts = heaviest(cell(own.features), weights, MOST_WORDS) if listed else []
    if own.paths is not None:
        paths = heaviest(cell(own.paths), weights if own.evidence is None else None)
        parts += [replace(part, name="", path=draw_path(part.name, users, item, quoting)) for part in paths]
    # What stands just past the cut could complete a name or a passage that begins before it.
    text = redactor.redact((cell(own.text) or "")[: 2 * MOST_CHARACTERS], cell(explained.user) or "")
    text = redactor.only_shared(hide_history(text, titles, redactor, system, row))
    shown = ShownExplanation(titles(item) if item else "", marked(text, features), parts)
    if not quoting:
        return shown
    true_features = cell(explained.true_features) or []
    reference = marked(cell(explained.reference), true_features or features)
    return replace(shown, reference=reference, true_features=true_features[:MOST_WORDS])


def hide_history(text: str, titles: Titles, redactor: Redactor, system: str, row: int) -> str:
    """Return the text without the history items that this explanation rests on, unless they may be shown."""
    if redactor.quotes_users:
        return text
    own = redactor.pairs.systems[system]
    evidence, paths, item = (
        None if column is None else column[row].as_py()
        for column in (own.evidence, own.paths, redactor.pairs.item)
    )
    history = [*(evidence or []), *_hidden_nodes(paths or [], redactor.users, item)]
    names = [name for one in history if one != item for name in (one, titles(one)) if not name.isdecimal()]
    return replace_names(text, dict.fromkeys(names, HIDDEN))


def _hidden_nodes(paths: Sequence[str], users: pa.Array, item: str | None) -> list[str]:
    """The nodes that these paths are drawn without, since they are next to a user."""
    return [
        node
        for path in paths
        for node, (_, drawn) in zip(_ARROW.split(path)[::2], draw_path(path, users, item, False), strict=True)
        if drawn == HIDDEN
    ]


def show_tested(
    faithfulness: Faithfulness, titles: Titles, quoting: bool, system: str, row: int
) -> ShownExplanation:
    """Return what a case shows of one recommendation that the counterfactual test used."""
    test = faithfulness.tests[system]
    probe = test.probes[row]
    names, weights = list(probe.explanation), list(probe.explanation.values())
    parts = _history(names, weights, titles, quoting) if test.by_history else heaviest(names, weights)
    text = [] if parts else [("(not logged)", False)]
    return ShownExplanation(titles(probe.item), text, parts)


def _names_a_user(text: str, users: pa.Array, any_number: bool = False) -> bool:
    """Whether the text is a user's id or has one among its words.

    A number among words, as in "Apollo 13", is taken for an id only with `any_number`.
    """
    text = text.strip().lower()
    words = {
        form
        for word in (*_WORD.findall(text), *re.findall(r"\w+", text))
        for form in (word, word.strip("-."))
    }
    suspects = [text, *(word for word in words if any_number or not word.isdecimal())]
    return bool(pc.any(pc.is_in(users, pa.array(suspects, users.type))).as_py())


def draw_path(path: str, users: pa.Array, item: str | None, quoting: bool) -> list[tuple[str, str]]:
    """Each node with the relation that leads to it. No user is named, nor unless `quoting` their items."""
    pieces = _ARROW.split(path)
    nodes, relations = pieces[::2], ["", *((name or "").strip() for name in pieces[1::2])]
    ends = {at for at in (0, len(nodes) - 1) if nodes[at] == item} or {len(nodes) - 1}
    people = [
        at
        for at, node in enumerate(nodes)
        if (at not in ends or node != item)
        and (_LIKE_A_USER.match(node) or _names_a_user(node, users, any_number=len(nodes) == 1))
    ]
    # Without named relations, a long path of odd length may spell them out as every second node.
    reach = 2 if not any(relations) and len(nodes) % 2 and len(nodes) > 3 else 1
    # A path in which no user is recognised starts at one all the same, or in their history.
    near = {at + step for at in people or [0] for step in range(-reach, reach + 1)} - ends
    names = [
        A_USER if at in people else HIDDEN if at in near and not quoting else node
        for at, node in enumerate(nodes)
    ]
    relations = [HIDDEN if name and _names_a_user(name, users) else name for name in relations]
    return list(zip(relations, names, strict=True))
