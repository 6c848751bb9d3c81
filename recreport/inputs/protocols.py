"""Columns that say how scores were measured, and show that systems were not measured alike."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.favours import NO_DESCENT, NOTHING_TO_TUNE, favours
from recreport.inputs.filters import BLANK, is_blank, plain_spelling
from recreport.inputs.roles import CUTOFF, fold, is_answered
from recreport.inputs.stages import SETTING, SIDE
from recreport.inputs.table import Table
from recreport.inputs.training_runs import codes_of
from recreport.inputs.words import CONFIGURATION, NO, RANKING_METRIC, SIDES_OF_A_SPLIT, YES
from recreport.study import Source

# These match without case, spaces or punctuation.
_TRACKED = re.compile(f"^({CONFIGURATION})")
_NEGATIVES = r"(n|num)?neg(ative)?s?(sample)?s?(num)?"
_PROTOCOL = re.compile(
    r"(eval(uation)?|test)(args)?(mode|protocol|setting)|protocol|split(ting)?(method|strategy)|"
    rf"(n|num)?(eval|test){_NEGATIVES}|{_NEGATIVES}(eval|test)|(n|num)(eval|test)?(users|items)|"
    r"(filter|exclude|remove|mask)(already)?(seen|viewed|liked|history|train)(items)?|"
    r"(n|num)?(eval|test)candidates|"
    r"eval(uation)?(args)?(split|order|groupby)|(test|holdout|split)(ratio|size|frac(tion)?)"
)
_PREPARATION = re.compile(
    r"(k|user|item)core|min(user|item)?(inter(actions?)?|ratings?)(num|count|peruser|peritem)?|"
    r"(user|item)internuminterval|(rating|relevance)threshold|(valinterval|threshold)rating"
)
"""Filters that decide which users, items and ratings a system is tested on."""
_DATA_PATH = re.compile(r"data(set)?(path|dir|file|folder)")
_CORE = re.compile(r"(\d+)[-_]?core")
_FULL_RANKING = re.compile(r"(test|eval)all|full(rank(ing)?|sort|eval)")
_EDITION = re.compile(r"(data(set)?|test(set|data)?|split|qrels)(version|hash|md5|digest|fingerprint)")
_TEST_FILE = re.compile(r"(test(set|data)?|qrels|truth)(path|file)")
_REVISION = re.compile(r"[_.-](v\d+|new|old|fixed|clean(ed)?|filtered)(?![a-z\d])")
_RANKED_AMONG = re.compile(r"\b(full|uni\d+|pop\d+)\b")
_WHOLE_CATALOGUE = re.compile(r"all|full|(?!\d+00$|10+1$)\d{4,}")
"""A first stage retrieves a round number of candidates."""
_WAYS_TO_SPLIT = {"loo", "leaveoneout", "leavelastout", "random", "temporal", "chronological", "ratio"}
_BUDGET = re.compile(
    r"(n|num)?(hpo|tuning|search|optuna)(trials|configs|runs|budget)|(n|num)(trials|configs)|bestofn?"
)
_TRAINING = re.compile(
    r"(n|num|max|total)?(train(ing)?)?epochs(trained|run)?|(n|num|max)epoch|epochnum|"
    r"(max|total|(n|num|max)?train(ing)?)(steps|iters?|iterations|updates)|(train(ing)?|compute|time|epoch)budget"
)
"""A bare `epoch` or `step` is where a run happened to stop."""
_QUOTED = (
    r"(?i)\b(quoted|cited|literature|(copied|taken) from .*(paper|\d{4}|\[\d+\])|as (reported|published)|"
    r"reported (in|by)|(from( the| its| their)?|orig(inal|\.)?|their) paper)\b|"
    r"(^|[(\[])(paper|reported|published)($|[)\]])"
)
_MARKS_QUOTED = re.compile(r"(is)?(quoted|cited|(copied|taken|quoted)?frompaper|(?P<own>reproduced|rerun))")
_REPORTED = re.compile(r"agg(regat(e|ion))?|reported|selection")
_BEST = r"(?i)^(best|max)($|[\W_])"
_MORE_TRIALS = 5
"""Models with more settings get somewhat larger searches. A best of several has no such allowance."""
_SLACK = 1.05
"""Tools differ a little in whom they count, and 99 negatives are as hard as 100."""
_USUAL_NEGATIVES = ("99", "999")
"""With the test item these make a round list. Other numbers of negatives may be for training."""


def ask_about_protocols(table: Table, source: Source, measures: Collection[str]) -> None:
    """A score at another cutoff, on another split or among fewer candidates is no rival to the rest."""
    if "system" not in table:
        return
    # Beside `ndcg@10`, a `k` is a model's neighbours or factors.
    lacks_cutoff = any(re.fullmatch(RANKING_METRIC, name) and not name[-1].isdigit() for name in measures)
    _refuse_best_beside_others(table)
    for name, favour in favours(table):
        if not is_answered(source, name):
            raise _were_they(table, source, name, favour)
    is_ranking = any(re.search(RANKING_METRIC, name) for name in measures)
    if is_ranking and "user" not in table:
        _ask_about_quoted(table, source)
    for name in table.others:
        is_budget = is_ranking and any(
            one.fullmatch(_TRACKED.sub("", fold(name))) for one in (_BUDGET, _TRAINING)
        )
        is_protocol = _is_protocol(table, name, lacks_cutoff)
        is_setting = "seed" in table and re.fullmatch(
            f"{SETTING}|variant|ablation", _TRACKED.sub("", fold(name))
        )
        if is_answered(source, name) or not (is_protocol or is_setting or is_budget):
            continue
        filled = table.rows_where(~is_blank(table.text(name)))
        check = _unlike_budgets if is_budget else _unlike_systems if is_protocol else _sweep
        if not len(filled) or not (problem := check(filled, name)):
            continue
        raise _were_they(table, source, name, problem)


def _were_they(table: Table, source: Source, name: str, problem: str) -> UserError:
    values = list(dict.fromkeys(one or BLANK for one in pc.unique(table.text(name)).to_pylist()))
    return ask(f"{table.label}: '{name}' is {problem}", {"They were": {"where": {name: values}}}, source)


def _ask_about_quoted(table: Table, source: Source) -> None:
    """A number from a method's own paper comes from that paper's split, filters and candidates."""
    system = table.text("system")
    for name in (*table.others, table.roles["system"]):
        if is_answered(source, name) or pa.types.is_nested(table.data[name].type):
            continue
        cells = table.text(name).fill_null("")
        if flag := _MARKS_QUOTED.fullmatch(fold(name)):
            marks = [*NO] if flag["own"] else [*YES, "x", "✓"]
            is_marked = np.asarray(pc.is_in(pc.utf8_lower(cells), pa.array(marks)))
        else:
            is_marked = np.asarray(pc.match_substring_regex(pc.replace_substring(cells, "_", " "), _QUOTED))
        if is_marked.any() and not is_marked.all():
            first, second = (
                f"'{cells[row]}' for {system[row]}"
                for row in (int(is_marked.argmax()), int(is_marked.argmin()))
            )
            raise _were_they(
                table,
                source,
                name,
                f"{first} and {second}, so some numbers seem to be quoted from another paper, and not to "
                "have been measured alike. Run every system on your own split.",
            )


def _unlike_systems(table: Table, name: str) -> str | None:
    # Versions 20260101 and 20260301 are no nearer than any others.
    slack = 1 if _EDITION.search(fold(name)) else _SLACK
    if not (rows := _unlike_rows(table, name, slack)):
        return None
    first, second = (f"'{table.text(name)[row]}' for {table.text('system')[row]}" for row in rows)
    return (
        f"{first} and {second}, so they do not seem to have been measured alike. "
        "Measure every system in the same way."
    )


def _unlike_budgets(table: Table, name: str) -> str | None:
    """A far larger search, or the best of more runs, gives a lead even to a method that is no better."""
    table = table.rows_where(~np.asarray(pc.match_substring_regex(table.text("system"), NOTHING_TO_TUNE)))
    if is_training := bool(_TRAINING.fullmatch(_TRACKED.sub("", fold(name)))):
        is_counted = pc.match_substring_regex(table.text(name), r"^[1-9]\d*(\.0)?$")
        is_solved = pc.match_substring_regex(table.text("system"), NO_DESCENT)
        table = table.rows_where(np.asarray(pc.and_not(is_counted, is_solved)))
    slack = _SLACK if "best" in fold(name) else _MORE_TRIALS
    if not len(table) or not (rows := _unlike_rows(table, name, slack)):
        return None
    first, second = (f"'{table.text(name)[row]}' for {table.text('system')[row]}" for row in rows)
    advice = (
        "trained alike. Train each until it stops improving"
        if is_training
        else "tuned alike. Give each as many tries"
    )
    return f"{first} and {second}, so they do not seem to have been {advice}."


def _refuse_best_beside_others(table: Table) -> None:
    """The best of a system's runs is no rival to the mean of another's."""
    names = [name for name in table.others if _REPORTED.fullmatch(fold(name))]
    for name in [*names, *(table.roles[role] for role in ("seed", "repetition") if role in table)]:
        if pa.types.is_nested(table.data[name].type):
            continue
        is_best = np.asarray(pc.match_substring_regex(table.text(name), _BEST).fill_null(False))
        if is_best.any():
            system = table.text("system")
            is_fixed = np.asarray(pc.match_substring_regex(system, NOTHING_TO_TUNE).fill_null(True))
            if (is_other := ~(is_best | is_fixed | np.asarray(is_blank(table.text(name))))).any():
                best, other = int(is_best.argmax()), int(is_other.argmax())
                raise UserError(
                    f"{table.label}: '{name}' is '{table.text(name)[best]}' for {system[best]} and "
                    f"'{table.text(name)[other]}' for {system[other]}. The best of several runs flatters a "
                    "system, so give every system's runs, or their mean."
                )


def _sweep(table: Table, name: str) -> str | None:
    """The mean of a search's trials understates a system. Each data set or split may have its own setting."""
    series = codes_of(table, "system", "dataset", "measure", "repetition", "period", "user", "request")
    cells = table.text(name)
    try:
        values = np.asarray(cells.cast("float64"))
    except pa.ArrowInvalid:
        values = np.asarray(cells.dictionary_encode().indices)
    first = np.unique(series, return_index=True)[1][series]
    seed = codes_of(table, "seed")
    if not (differs := (values != values[first]) & (seed != seed[first])).any():
        return None
    row = int(differs.argmax())
    return (
        f"'{cells[first[row]]}' and '{cells[row]}' for seeds of {table.text('system')[row]}, so they do not "
        "seem to have been runs of one model. Keep only those of the setting to report."
    )


def _is_protocol(table: Table, name: str, lacks_cutoff: bool) -> bool:
    plain = _TRACKED.sub("", fold(re.sub(r"(?i)^#\W*(?=users|items)", "n", name)))
    if CUTOFF.has_name(plain):
        return lacks_cutoff
    if re.fullmatch(SIDE, plain) or re.fullmatch(_NEGATIVES, plain):
        values = pc.unique(plain_spelling(table.text(name))).to_pylist()
        is_method = plain == "split" and any(fold(value or "") in _WAYS_TO_SPLIT for value in values)
        return is_method or not {*SIDES_OF_A_SPLIT, *_USUAL_NEGATIVES}.isdisjoint(values)
    if _DATA_PATH.fullmatch(plain):
        # Each tool may keep its own copy of the same data.
        return len(set(_CORE.findall(" ".join(pc.unique(table.text(name)).drop_null().to_pylist())))) > 1
    if _TEST_FILE.fullmatch(plain):
        paths = _spellings(table, name)
        return len({_REVISION.sub("", path) for path in paths}) < len(paths)
    if re.fullmatch("eval(uation)?args", plain):
        return len({frozenset(_RANKED_AMONG.findall(cell)) for cell in _spellings(table, name)}) > 1
    if re.fullmatch("(n|num)?candidates", plain):
        counts = _spellings(table, name)
        return bool(counts & {"100", "101"}) and any(map(_WHOLE_CATALOGUE.fullmatch, counts))
    if _FULL_RANKING.fullmatch(plain):
        return {*YES, *NO}.issuperset(pc.unique(plain_spelling(table.text(name))).drop_null().to_pylist())
    return any(pattern.fullmatch(plain) for pattern in (_PROTOCOL, _PREPARATION, _EDITION))


def _spellings(table: Table, name: str) -> set[str]:
    if pa.types.is_nested(table.data[name].type):
        return set()
    return {cell.lower() for cell in pc.unique(table.text(name)).to_pylist() if cell}


def _unlike_rows(table: Table, name: str, slack: float = _SLACK) -> tuple[int, int] | None:
    """Two systems' rows for the same data set and user, where one's values all lie above the other's."""
    task = codes_of(table, "dataset", "measure", "repetition", "period", "user", "request")
    system, cells = codes_of(table, "system"), plain_spelling(table.text(name))
    # pandas writes 200.0 in a column that has blanks.
    cells = pc.replace_substring_regex(cells, r"^(\d+)\.0$", r"\1")
    is_numeric = pc.all(pc.ascii_is_decimal(cells)).as_py()
    value = np.asarray(cells.cast("float64") if is_numeric else cells.dictionary_encode().indices)
    runs, run = np.unique(task << 32 | system, return_inverse=True)
    low, high = np.full(len(runs), np.inf), np.full(len(runs), -np.inf)
    np.minimum.at(low, run, value)
    np.maximum.at(high, run, value)
    least = np.full(task.max() + 1, np.inf)
    np.minimum.at(least, task, high[run])
    if not (is_above := low[run] > least[task] * (slack if is_numeric else 1)).any():
        return None
    above = int(is_above.argmax())
    return int(np.argmax((task == task[above]) & (high[run] == least[task]))), above
