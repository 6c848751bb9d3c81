"""Blinded, randomised sheets for raters to fill in. `user-study: {sheets: FOLDER}` reads them back."""

import csv
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

from recreport.errors import UserError
from recreport.evidence.baselines import choose_baseline
from recreport.explanations.data import ExplainedPairs, Explanations
from recreport.explanations.settings import ExplanationStudy
from recreport.inputs.roles import fold
from recreport.results import spreadsheet_safe
from recreport.study import Study
from recreport.support import limits
from recreport.support.seeds import generator
from recreport.user_studies.inputs.long import Kind
from recreport.user_studies.inputs.sheets import KEY_FILE, SHEETS_FOLDER, Key
from recreport.user_studies.settings import Scale
from recreport.user_studies.with_explanations.rated import pair_ids

MOST_ROWS = 1_000_000
STATEMENTS = {
    "effectiveness": "The explanation helps me decide whether this item suits me.",
    "transparency": "The explanation shows me how the system came to recommend this item.",
    "persuasiveness": "The explanation makes me want to try this item.",
    "scrutability": "The explanation shows what would have to change for me to get other recommendations.",
}
# Without vowels or digits, no code is a word, and no spreadsheet takes one for a number or a date.
_LETTERS = np.array(list("BCDFGHJKLMNPQRSTVWXZ"))
_OWN_COLUMNS = ("code", "item", "explanation", "a", "b")


@dataclass(frozen=True)
class SheetPlan:
    """Who is to judge how much, and what they are asked."""

    raters: int
    items: int
    """How many recommendations each rater sees, with every system's explanation of each."""
    overlap: int
    """How many third-party raters see each recommendation."""
    own: bool
    """The raters are users, and see their own recommendations."""
    kind: Kind
    questions: Sequence[str]
    scale: Scale


def write_sheets(
    study: Study, explained: ExplainedPairs, titles: Callable[[str], str], folder: Path, plan: SheetPlan
) -> int:
    """Write a sheet for each rater, their instructions and the key. Returns the number of sheets."""
    _check(plan, explained, folder)
    users, items = (ids.to_pylist() for ids in pair_ids(explained))
    rng = generator(study.seed, "rating sheets", plan.kind)
    # Only where every system has a row can each be judged on the same recommendations.
    everywhere = np.flatnonzero(np.all([system.given for system in explained.systems.values()], axis=0))
    first = {(users[pair], items[pair]): pair for pair in everywhere[::-1].tolist()}
    if not (pairs := rng.permutation(sorted(first.values())).tolist()):
        raise UserError("No recommendation has an explanation from every system.")
    assigned = _own_pairs(pairs, users, plan, rng) if plan.own else _shared_pairs(pairs, plan, rng)
    shown = _shown_together(study, list(explained.systems), plan.kind)
    limits.refuse_over(count := sum(map(len, assigned.values())) * len(shown), MOST_ROWS, "rows to rate")
    codes = _codes(count, rng)

    key: dict[str, list[str]] = {name: [] for name in ("code", "rater", "user", "item", "system", "versus")}
    header = [
        "code",
        "item",
        *(["A", "B"] if plan.kind == "preference" else ["explanation"]),
        *plan.questions,
    ]
    (folder / SHEETS_FOLDER).mkdir(parents=True)
    names = [f"sheet-{number + 1:0{len(str(len(assigned)))}}.csv" for number in range(len(assigned))]
    for name, (rater, theirs) in zip(names, assigned.items(), strict=True):
        lines = []
        for at in rng.permutation(len(theirs) * len(shown)):
            pair, systems = theirs[at // len(shown)], shown[at % len(shown)][:: rng.choice([1, -1])]
            hidden = (next(codes), rater, users[pair], items[pair], *systems, "")
            for column, value in zip(key.values(), hidden, strict=False):
                column.append(value)
            title = titles(items[pair]) if explained.item is not None else ""
            texts = [_wording(explained.systems[system], pair, titles) for system in systems]
            lines.append([hidden[0], title, *texts, *[""] * len(plan.questions)])
        _write(folder / SHEETS_FOLDER / name, [header, *lines])
    _write(folder / "recipients.csv", [("sheet", "rater"), *zip(names, assigned, strict=True)])
    (folder / "instructions.txt").write_text(_instructions(plan), encoding="utf-8")
    secret = Key(kind=plan.kind, questions=list(plan.questions), scale=plan.scale, own=plan.own, rows=key)
    (folder / KEY_FILE).write_text(secret.model_dump_json(), encoding="utf-8")
    return len(names)


def _check(plan: SheetPlan, explained: ExplainedPairs, folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is not an empty folder, and may hold raters' answers. Choose a new one.")
    if plan.own and (explained.user is None or explained.item is None):
        raise UserError("For users to rate their own recommendations, explanations need a user and an item.")
    if plan.kind == "preference" and len(explained.systems) < 2:
        raise UserError("Preferences need the explanations of two systems or more.")
    limits.refuse_over(plan.raters * plan.items, MOST_ROWS, "rows to rate")
    headings = [*_OWN_COLUMNS, *map(fold, plan.questions)]
    for question in plan.questions:
        if not fold(question) or headings.count(fold(question)) > 1:
            raise UserError(f"The question '{question}' needs a name that no other column of a sheet has.")


def _own_pairs(
    pairs: list[int], users: list[str], plan: SheetPlan, rng: np.random.Generator
) -> dict[str, list[int]]:
    by_user: dict[str, list[int]] = {}
    for pair in pairs:
        by_user.setdefault(users[pair], []).append(pair)
    chosen = rng.permutation(sorted(by_user))[: plan.raters].tolist()
    return {user: by_user[user][: plan.items] for user in sorted(chosen)}


def _shared_pairs(pairs: list[int], plan: SheetPlan, rng: np.random.Generator) -> dict[str, list[int]]:
    """Each recommendation goes to the raters who have fewest so far, so that everyone meets many others."""
    overlap = min(plan.overlap, plan.raters)
    assigned: dict[str, list[int]] = {str(rater + 1): [] for rater in range(plan.raters)}
    waiting: list[int] = []
    for pair in pairs[: math.ceil(plan.raters * plan.items / overlap)]:
        if len(waiting) < overlap:
            waiting += sorted(rng.permutation(plan.raters).tolist(), key=set(waiting).__contains__)
        for rater in waiting[:overlap]:
            assigned[str(rater + 1)].append(pair)
        del waiting[:overlap]
    return {rater: theirs for rater, theirs in assigned.items() if theirs}


def _shown_together(study: Study, systems: list[str], kind: Kind) -> list[tuple[str, ...]]:
    if kind != "preference":
        return [(system,) for system in systems]
    baseline = choose_baseline(study, systems, ExplanationStudy.of(study).explanation_options.baseline)
    return [pair for pair in combinations(systems, 2) if study.comparisons == "all" or baseline in pair]


def _codes(count: int, rng: np.random.Generator) -> Iterator[str]:
    numbers = rng.choice(len(_LETTERS) ** 7, count, replace=False)
    return map("".join, _LETTERS[numbers[:, None] // len(_LETTERS) ** np.arange(7) % len(_LETTERS)])


def _wording(system: Explanations, pair: int, titles: Callable[[str], str]) -> str:
    if system.text is not None:
        return system.text[pair].as_py() or "(no explanation)"
    parts = (system.parts[pair].as_py() or []) if system.parts is not None else []
    names = list(map(titles, parts)) if system.evidence is not None else parts
    return "Because of: " + "; ".join(names) if names else "(no explanation)"


def _write(file: Path, lines: Sequence[Sequence[str]]) -> None:
    # Without the byte-order mark, Excel misreads every script but Latin.
    with file.open("w", newline="", encoding="utf-8-sig") as stream:
        csv.writer(stream).writerows(map(spreadsheet_safe, lines))


def _instructions(plan: SheetPlan) -> str:
    low, high = (
        (plan.scale.labels[at] for at in (0, -1))
        if plan.scale.labels
        else ("strongly disagree", "strongly agree")
    )
    answer = {
        "rating": f"a whole number from {plan.scale.low} ({low}) to {plan.scale.high} ({high})",
        "vote": "yes or no",
        "preference": "A or B for the explanation of which it is more true, or tie",
    }[plan.kind]
    return "\n".join(
        [
            "Each row of your sheet shows a recommended item and what was said to explain it.",
            f"For each statement below, write in its column {answer}.",
            "Leave a cell blank if you cannot say. Work alone, and do not change the codes.",
            "",
            *(f"{name}: {STATEMENTS.get(fold(name), '')}".rstrip() for name in plan.questions),
            "",
        ]
    )
