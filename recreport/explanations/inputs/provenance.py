"""Columns that say how explanations were made or judged, where that would spoil their scores."""

import re
from dataclasses import replace
from itertools import combinations, compress, permutations

import numpy as np
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.explanations.data import LEAST_COPIED_WORDS, ExplainedPairs
from recreport.explanations.inputs.files import OpenedFile
from recreport.explanations.inputs.markers import ANSWER_STARTS
from recreport.explanations.inputs.scores import SCORE_PREFIX, score_cells
from recreport.inputs.asking import ask
from recreport.inputs.cells import id_cells
from recreport.inputs.dropping import ask_which_rows
from recreport.inputs.failed_texts import NO_TEXT
from recreport.inputs.filters import BLANK, FILLED
from recreport.inputs.roles import IGNORED, fold, is_answered
from recreport.inputs.table import read_columns
from recreport.inputs.words import NO, TRAINING, YES

_SPLIT = r"(data|dataset)?(split|set|subset|partition|phase|stage)"
_PROMPT = r"(input|full|user)?prompt(text)?|(input|instruction|source)(text)?"
JUDGE = r"(llm)?(judge|evaluator|grader)(model|llm)?(name|version|id)?|evalmodel"
_GENERATOR = r"(generator|generation|gen|writer|base)?(model|llm)(name|id)?|generator|generatedby|backbone"
_RUBRIC = r"((llm)?(judge|evaluator|grader|eval)(prompt|template|rubric)|rubric)(name|version|id)?"
_JUDGE_SETTING = (
    r"(llm)?(judge|evaluator|grader)"
    r"((saw|sees|given|with|uses?|used)\w+|mode|(few)?shots?|temp(erature)?|(reasoning)?effort)"
)
_TRIES = r"bestof[nk]?|(n|num)(candidates|drafts)"
_PICKED = rf"{_TRIES}|(n|num)?(regenerations|rerolls)|(is|was)?(regenerated|rerolled|cherrypicked)"
"""An `attempt` is not among these, since calls that fail are retried too."""
_BY_HAND = r"(is|was)?(human|hand|manually|post)(edited|corrected|rewritten|revised)|(is|was)?edited"
_OVERRIDDEN = r"(is|was|score|manual|manually|human)?(overridden|override)"
_FAVOURS = {
    _PICKED: (
        "had more tries than {}. If these scores chose the texts to keep, they are too high. "
        "Score the kept texts afresh",
        "The scores played no part in the choice",
    ),
    _BY_HAND: (
        "had more texts edited by hand than {}. Score each system's own texts",
        "The editing is part of the system",
    ),
    _OVERRIDDEN: (
        "had more scores overridden than {}. Give the judge's own scores",
        "Every system's scores were reviewed alike",
    ),
}
"""For columns that mark help which one system alone may have had: the fault, and the sound reading."""
_TRUE_TEXT = r"(?!.*(judge|reason|prompt)).*(label|(?<!p)reference|expected|ideal|gold|groundtruth).*"
_SENTENCE = r"(\S+\s+){3}\S"
_ENDING = r"(finish|stop|done)reason"
_JUDGES_ENDING = rf"(llm)?(judge|evaluator|grader|eval){_ENDING}"
_CUT_OFF = {"length", "maxtokens", "maxoutputtokens", "contentfilter"}
_PARSED = (
    r"(is|used)?(judge|score)?(parsed?|parsing|fallback|(judge|score)(?=ok|success|fail|error))"
    r"(ok|success|fail|failed|failure|error|used)?"
)
_REMARK = r".*(error|exception|status|state|reason(ing)?|rationale|comment|feedback|judge?ment).*"
# A bare "failed" may be the judge's verdict on the text.
_BREAKDOWN = re.compile(
    r"[\w.]+(Error|Exception)\b|(?i:\W*((api|judge|pars(e|ing))[ _])?error(ed)?(\W*$|:| code)"
    r"|(request )?time(d ?)?out\b|rate[ _]?limit|(failed to|could not|unable to) parse|pars(e|ing)[ _]fail)"
)
_COUNT = re.compile(r"\d+(\.0)?")
_LEAST_PROMPT_WORDS = 5
_LEAST_ECHOED = 0.1
_LEAST_PICKED = 0.1
_LEAST_Z = 3
_LEAST_PROMPTED = 5
_LEAST_CUT_OFF = 0.02
LEAST_REPEATED = 0.25
MOST_JUDGES = 10


def spare_texts(file: OpenedFile, pattern: str, of_any_type: bool = False) -> dict[str, list[str | None]]:
    """The columns of text that have no role and such a name."""
    names = [name for name in file.sheet.names if re.fullmatch(pattern, fold(name))] if file.sheet else []
    names = [name for name in names if name not in file.table.roles.values()]
    if not (file.sheet and names):
        return {}
    table = read_columns(file.sheet, {}, names)
    texts = (name for name in names if table.has_text(name) and not table.is_numeric(name))
    # A setting may as well be a flag or a count.
    return {name: table.text(name).to_pylist() for name in (names if of_any_type else texts)}


def _which_rows(file: OpenedFile, name: str, finding: str, options: dict[str, list[str]]) -> UserError:
    assert file.sheet is not None
    cause, cells = f"{file.table.label}: '{name}' {finding}.", read_columns(file.sheet, {}, [name]).text(name)
    options = {meaning: kept for meaning, kept in options.items() if kept}
    return ask_which_rows(cause, file.table, file.source, name, cells, options)


def refuse_training_rows(file: OpenedFile) -> None:
    """Ask which rows count where some are marked as training, since a generator may know those by heart."""
    for name, cells in spare_texts(file, _SPLIT).items():
        sides = sorted(set(filter(None, cells)))
        held_out = [side for side in sides if fold(side) not in TRAINING]
        if 0 < len(held_out) < len(sides) and not is_answered(file.source, name):
            options = {f"Only '{side}'": [side] for side in held_out[:3]} | {"Keep them all": [FILLED]}
            raise _which_rows(file, name, "marks some rows as training", options)


def refuse_cut_off_texts(file: OpenedFile) -> None:
    """Ask which rows count where a token limit or a filter ended the texts, and not their generator."""
    for name, cells in spare_texts(file, _ENDING).items():
        endings = set(filter(None, cells))
        cut = {ending for ending in endings if fold(ending) in _CUT_OFF}
        share = sum(cell in cut for cell in cells) / max(1, len(cells))
        if share >= _LEAST_CUT_OFF and not is_answered(file.source, name):
            options = {"Leave those out": sorted(endings - cut), "Keep them all": [FILLED]}
            raise _which_rows(file, name, f"says that {share:.0%} of the texts were cut off", options)


def refuse_repeated_rows(pairs: ExplainedPairs) -> None:
    """Stop where rows with no user repeat each other, since each copy would count as fresh evidence."""
    texts = [own.text for own in pairs.systems.values() if own.text is not None]
    if pairs.user is not None or pairs.reference is None or not texts:
        return
    # People do write the same few words.
    rows = zip(pairs.reference.fill_null("").to_pylist(), *(own.to_pylist() for own in texts), strict=True)
    long = [row for row in rows if len(row[0].split()) >= LEAST_COPIED_WORDS]
    if (share := (len(long) - len(set(long))) / len(pairs)) >= LEAST_REPEATED:
        raise UserError(
            f"{share:.0%} of the explanations repeat an earlier row's text and reference, and would count as "
            "new evidence. Remove the copies, or add the columns `user` and `item`."
        )


def refuse_unparsed_scores(file: OpenedFile) -> None:
    """Ask which rows count where a judge's answer was not always read, since a default then stands in."""
    if file.sheet is None:
        return
    settled = set(map(fold, [*file.source.where, *file.table.roles.values()]))
    for name in file.sheet.names:
        if re.fullmatch(_PARSED, fold(name)) and fold(name) not in settled:
            flags = sorted(pc.unique(read_columns(file.sheet, {}, [name]).text(name)).drop_null().to_pylist())
            if len(flags) > 1 and set(map(fold, flags)) <= YES | NO:
                options = {f"Only those with '{flag}'": [flag] for flag in flags} | {
                    "Keep them all": [FILLED]
                }
                raise _which_rows(file, name, "marks scores that the judge may not have given", options)


def refuse_default_scores(file: OpenedFile) -> None:
    """Stop where the rows that record an error all have one score, which the judge's script filled in."""
    table = file.table
    for name, cells in spare_texts(file, f"{_REMARK}|{_JUDGES_ENDING}").items():
        if is_answered(file.source, name):
            continue
        broke = np.array([bool(cell and _BREAKDOWN.match(cell)) for cell in cells], bool)
        if re.fullmatch(_JUDGES_ENDING, fold(name)):
            broke |= np.array([fold(cell or "") in _CUT_OFF for cell in cells], bool)
        if "text" in table and table.has_text("text"):
            # Where the generator broke, the worst score is earned.
            broke &= ~np.asarray(pc.match_substring_regex(table.text("text"), NO_TEXT).fill_null(True))
        for role in (role for role in table.roles if role.startswith(SCORE_PREFIX) and broke.any()):
            scores = score_cells(table, role)
            given = scores[broke & ~np.isnan(scores)]
            if len(np.unique(given)) == 1:
                cause = (
                    f"{table.label}: '{name}' records an error on {len(given):,} of the rows, and each has "
                    f"{given[0]:g} in '{table.roles[role]}', which the judge may not have given. "
                    "Score those again, or leave their scores blank."
                )
                raise ask(cause, {"The scores are real": {"where": {name: [FILLED, BLANK]}}}, file.source)


def refuse_unnamed_reference(file: OpenedFile) -> None:
    """Ask where texts have nothing to be scored against, but a column of sentences may be their truth."""
    if "reference" in (*file.table.roles, *map(fold, file.source.columns)) or "text" not in file.table:
        return
    for name, cells in spare_texts(file, _TRUE_TEXT).items():
        sentences = {cell for cell in cells if cell and re.match(_SENTENCE, cell)}
        if len(sentences) > max(MOST_JUDGES, len(set(cells)) / 2):
            readings = {
                f"'{name}' holds the true texts": {"columns": {"reference": name}},
                "There are none": {"columns": {"reference": IGNORED}},
            }
            cause = f"{file.table.label} has no reference column, but '{name}' could be one."
            raise ask(cause, readings, file.source)


def refuse_echoed_prompts(file: OpenedFile) -> None:
    """Stop where texts begin with their prompt, as a causal model's decoded output does."""
    if "text" not in file.table or not file.table.has_text("text"):
        return
    for name, prompts in spare_texts(file, _PROMPT).items():
        texts = file.table.text("text").fill_null("").to_pylist()
        echoed = [
            row
            for row, (prompt, text) in enumerate(zip(prompts, texts, strict=True))
            if prompt and len(prompt.split()) >= _LEAST_PROMPT_WORDS and _is_echo(prompt, text)
        ]
        if len(echoed) >= _LEAST_ECHOED * len(texts):
            problem = (
                f"the text begins with its '{name}', which would be scored too. Save only the answer, "
                f"or remove '{name}' if a reader sees it"
            )
            file.table.fail(echoed[0], "text", problem)


def _is_echo(prompt: str, text: str) -> bool:
    # A chat template's prompt is left out later, along with its markers.
    return text.startswith(prompt) and not re.search(ANSWER_STARTS, text, re.IGNORECASE)


def refuse_prompted_references(file: OpenedFile) -> None:
    """Stop where prompts hold their reference, since a paraphrase of it escapes the check for copies."""
    table, roles = file.table, ("text", "reference")
    if not all(role in table and table.has_text(role) for role in roles):
        return
    for name, prompts in spare_texts(file, _PROMPT).items():
        # A source may be the review from which the reference was cut.
        if fold(name).startswith("source"):
            continue
        texts, references = (table.text(role).fill_null("").to_pylist() for role in roles)
        rows = [
            row
            for row, (prompt, text, reference) in enumerate(zip(prompts, texts, references, strict=True))
            if prompt and _gives_away(prompt, text, reference)
        ]
        if len(rows) >= _LEAST_ECHOED * len(texts) and len({references[r] for r in rows}) >= _LEAST_PROMPTED:
            problem = (
                f"the reference is also in '{name}', as on {len(rows) / len(texts):.0%} of the rows, so the "
                "generator saw what it is scored against. Generate again without it, "
                f"or remove '{name}' if the generator was not given that"
            )
            table.fail(rows[0], "reference", problem)


def _gives_away(prompt: str, text: str, reference: str) -> bool:
    # A judge's prompt and a whole transcript hold the explanation too.
    return len(reference.split()) >= LEAST_COPIED_WORDS and reference in prompt and text not in prompt


def own_rows(file: OpenedFile, system: str) -> list[bool]:
    """Return which of the file's rows are this system's."""
    table = file.table
    if "system" in table and len(pc.unique(table.text("system"))) > 1:
        return list(pc.equal(id_cells(table, "system"), system).to_pylist())
    return [True] * len(table)


def _named(file: OpenedFile, system: str, pattern: str, of_any_type: bool = False) -> frozenset[str]:
    """The names that such columns hold on one system's rows."""
    columns = spare_texts(file, pattern, of_any_type).values()
    is_own = own_rows(file, system) if columns else []
    # A column called `judge` could as well hold each verdict's reasons.
    few = (cells for cells in columns if len(set(cells)) <= MOST_JUDGES)
    return frozenset(cell for cells in few for cell, own in zip(cells, is_own, strict=True) if own and cell)


def refuse_different_judges(files: dict[str, OpenedFile]) -> None:
    """Stop where two systems have no judge or no rubric in common, since one may simply be more lenient."""
    for what, pattern in ("judge", JUDGE), ("judging prompt", _RUBRIC):
        named = [
            (system, names) for system, file in files.items() if (names := _named(file, system, pattern))
        ]
        for (system, own), (other, theirs) in combinations(named, 2):
            if not set(map(fold, own)) & set(map(fold, theirs)):
                raise UserError(
                    f"{system} was scored by '{min(own)[:40]}' and {other} by '{min(theirs)[:40]}', so their "
                    f"scores cannot be compared. Use one {what}, or spell it one way."
                )
    _refuse_different_settings(files)


def _refuse_different_settings(files: dict[str, OpenedFile]) -> None:
    """One judge scores otherwise when it is shown more, such as the reference."""
    columns = (spare_texts(file, _JUDGE_SETTING, of_any_type=True) for file in files.values())
    for name in sorted(set().union(*columns)):
        used = {
            system: set(map(fold, _named(file, system, fold(name), of_any_type=True)))
            for system, file in files.items()
        }
        for (system, own), (other, theirs) in combinations(used.items(), 2):
            if len(own) == len(theirs) == 1 and own != theirs:
                raise UserError(
                    f"{system} and {other} were judged with different '{name}', so their scores cannot be "
                    f"compared. Judge both alike, or remove '{name}' if it cannot affect a score."
                )


def refuse_picked_texts(files: dict[str, OpenedFile]) -> None:
    """Ask where one system alone had several tries, which flatter its scores, or a person's help."""
    for pattern, (fault, sound) in _FAVOURS.items():
        shares = {system: _shares_marked(file, system, pattern) for system, file in files.items()}
        for system, other in permutations(files, 2):
            file = files[system]
            for name, share in shares[system].items():
                is_settled = is_answered(file.source, name)
                rival = shares[other].get(name, 0)
                rows = min(sum(own_rows(files[one], one)) for one in (system, other))
                # Where all are reviewed alike, shares may fall on either side of the limit by chance.
                is_sure = pattern == _PICKED or rows * (share - rival) ** 2 > _LEAST_Z**2 * (share + rival)
                is_alone = share >= _LEAST_PICKED > rival and is_sure
                if is_alone and not is_settled:
                    cause = f"{file.table.label}: '{name}' says that {system} {fault.format(other)}."
                    raise ask(cause, {sound: {"where": {name: [FILLED, BLANK]}}}, file.source)


def _shares_marked(file: OpenedFile, system: str, pattern: str) -> dict[str, float]:
    """For each such count or flag, the share of a system's rows that it marks, or gives several tries."""
    shares = {}
    for name, cells in spare_texts(file, pattern, of_any_type=True).items():
        single = int(bool(re.fullmatch(_TRIES, fold(name))))
        own = [(cell or "").lower() for cell in compress(cells, own_rows(file, system))]
        picked = sum(float(cell) > single if _COUNT.fullmatch(cell) else cell in YES for cell in own)
        shares[name] = picked / max(1, len(own))
    return shares


def with_models(pairs: ExplainedPairs, files: dict[str, OpenedFile]) -> ExplainedPairs:
    """Return the pairs with the models that their files name as judges and as generators."""
    judges = frozenset(name for system, file in files.items() for name in _named(file, system, JUDGE))
    generators = {system: _named(file, system, _GENERATOR) for system, file in files.items()}
    for system, file in files.items():
        # In a file of one system, `model` is read as the system's column, whatever the study calls it.
        if "system" in file.table and len(names := pc.unique(id_cells(file.table, "system"))) == 1:
            generators[system] |= set(names.to_pylist())
    return replace(pairs, judges=judges, generators=generators)
