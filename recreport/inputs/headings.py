"""Seeds, systems and data sets that a table of scores writes into its systems' names or its headings."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError
from recreport.inputs.asking import ask
from recreport.inputs.formats.header import LEVELS
from recreport.inputs.formats.sheet import Sheet
from recreport.inputs.roles import IGNORED, fold, listed
from recreport.inputs.table import Table, join
from recreport.inputs.words import RANKING_METRIC, SIDES_OF_A_SPLIT, STATISTIC
from recreport.study import Source

_SEED = re.compile(r"[\s_.,:/(\[-]*(?:(?<![A-Za-z])(?i:seed)|(?<=[a-z])Seed)[\s_=:-]*(\d+)[)\]]?")
_RUN = re.compile(r"(?i)(.+?)[\s_./-]+(?:s|run|rep)[\s_=-]?\d+")
_ONLY_A_RUN = re.compile(r"(?i)(run|rep|trial|fold|split)[\s_#=-]*(\d+)")
_FOLD_AND_MEASURE = re.compile(r"(?i)(?:fold|split)_?(\d+)_(.+)")
_SYSTEM_KEY = re.compile(r"(?i)^(model|method|system|algo(rithm)?)=")
"""Hydra and Ray name a run by its settings, as in `dataset=Toys,model=BPR`."""
_DATASET_KEY = re.compile(r"(?i)(?<![^\W_])data(?:set)?=([^,;/\s]+?)(?=[,;/\s]|[_-][a-z]+=|$)")
_JOINT = r"[\s_.:/-]+"
_SYSTEM_AND_MEASURE = (
    "(?P<system>{}){}(?P<measure>{})",
    r"(?P<system>{0})\s*[(\[](?P<measure>{2})[)\]]",
    r"(?P<measure>{2})\s*[(\[](?P<system>{0})[)\]]",
    "(?P<measure>{2}){1}(?P<system>{0})",
)


def seeded_names(names: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Return what is left of each name such as `bpr_seed1`, and its seed, if two differ only in that."""
    split = {
        name: ((name[: found.start()] + name[found.end() :]).strip(" _-:/"), found[1])
        for name in names
        if (found := _SEED.search(name))
    }
    return split if len({rest for rest, _ in split.values()}) < len(split) else {}


def refuse_seeds_as_systems(names: Iterable[str]) -> None:
    """Stop where systems' lists are runs of one system, since the luckiest would be called better."""
    if split := seeded_names(names):
        rests = [rest for rest, _ in split.values()]
        system = max(rests, key=rests.count)
        runs = [name for name in split if split[name][0] == system]
        path = _SEED.sub(lambda found: found[0].replace(found[1], "{seed}"), runs[0], count=1)
        raise UserError(
            f"The systems {listed(runs, 3)} seem to be seeds of one. Give it once, with `{{seed}}` in its "
            f"path, as in `{system or 'NAME'}: {path}.csv`, or with "
            "a `seed` column. To compare them as systems, leave 'seed' out of their names."
        )


def with_seed_column(table: Table, sheet: Sheet, source: Source) -> tuple[Table, Sheet]:
    """Return the table with the seeds of its systems' names or its headings in a column, and say so."""
    if source.columns.get("seed") == IGNORED:
        return table, sheet
    if "system" in table and (split := seeded_names(pc.unique(table.text("system")).drop_null().to_pylist())):
        table, place = _without_seeds_in_names(table, split), "the systems' names"
    elif "seed" not in table and (split := seeded_names(table.others)):
        if not all(rest for rest, _ in split.values()):
            table = _without_statistics(table)
        table = _stacked(
            table, "seed", {name: (rest or "value", seed) for name, (rest, seed) in split.items()}
        )
        place = "the headings"
    elif stacked := _with_runs_stacked(table) or _with_folds_stacked(table):
        return stacked, replace(sheet, remarks=[*sheet.remarks, "runs read from the headings"])
    else:
        _ask_if_systems_are_runs(table, source)
        return table, sheet
    return table, replace(sheet, remarks=[*sheet.remarks, f"seeds read from {place}"])


def _with_runs_stacked(table: Table) -> Table | None:
    """Where the rows name the systems, columns such as `Run 1` or `Fold 1` are no measures."""
    runs = [found for name in table.others if (found := _ONLY_A_RUN.fullmatch(name))]
    if "system" not in table or len(runs) < 2 or len({run[1].casefold() for run in runs}) > 1:
        return None
    role = "repetition" if runs[0][1].casefold() in ("fold", "split") else "seed"
    if role in table or "value" in table or not all(table.is_numeric(run[0]) for run in runs):
        return None
    return _stacked(_without_statistics(table), role, {run[0]: ("value", run[2]) for run in runs})


def _with_folds_stacked(table: Table) -> Table | None:
    """scikit-learn heads each fold's result `split0_test_score`, and sums them up as `mean_test_score`."""
    folds = {
        name: (found[2], found[1]) for name in table.others if (found := _FOLD_AND_MEASURE.fullmatch(name))
    }
    measures = {measure for measure, _ in folds.values()}
    if "system" not in table or "repetition" in table or len(measures) == len(folds):
        return None
    summary = re.compile(rf"({STATISTIC}|rank)_({'|'.join(map(re.escape, measures))})")
    plain = replace(table, data=table.data.drop_columns(list(filter(summary.fullmatch, table.others))))
    return _stacked(plain, "repetition", folds)


def _ask_if_systems_are_runs(table: Table, source: Source) -> None:
    """`bpr_s1` may be a seed or a variant. Where several systems are numbered so, seeds are likelier."""
    if "seed" in table:
        return
    names = pc.unique(table.text("system")).drop_null().to_pylist() if "system" in table else table.others
    runs = [found for name in names if (found := _RUN.fullmatch(name))]
    if sum(count > 1 for count in Counter(run[1] for run in runs).values()) > 1:
        cause = (
            f"{table.label}: the systems {listed([run[0] for run in runs], 3)} seem to be runs of fewer "
            f"systems. If so, name them as in '{runs[0][1]}_seed1', or give them a `seed` column."
        )
        raise ask(cause, {"Each is a system": {"columns": {"seed": IGNORED}}}, source)


def _without_seeds_in_names(table: Table, split: Mapping[str, tuple[str, str]]) -> Table:
    ids, column = table.ids("system"), table.roles["system"]
    names = ids.distinct.to_pylist()
    for name in sorted({rest for rest, _ in split.values()}.intersection(names)):
        raise UserError(
            f"{table.label}: '{name}' could be a further seed of the systems so named, or their mean. "
            "Put its seed in its name, or remove it."
        )
    # A system with no seed in its name has one run, unless a column says otherwise.
    systems, seeds = zip(*(split.get(name, (name, "none")) for name in names), strict=True)
    rows = ids.recode()
    data = table.data.set_column(
        table.data.column_names.index(column),
        column,
        pa.array([one or "system" for one in systems]).take(rows),
    )
    if "seed" in table:
        return replace(table, data=data)
    data = data.append_column(name := _free_name(table, "seed"), pa.array(seeds).take(rows))
    return replace(table, data=data, roles=table.roles | {"seed": name})


def _without_statistics(table: Table) -> Table:
    """Beside a column for each seed, `mean` and `std` are no further measures."""
    derived = [name for name in table.others if re.fullmatch(STATISTIC, fold(name))]
    return replace(table, data=table.data.drop_columns(derived))


def with_system_column(table: Table, sheet: Sheet) -> tuple[Table, Sheet]:
    """Return a row for each system, if headings such as `bpr_ndcg@10` join systems to metrics."""
    if "system" in table or "measure" in table:
        return table, sheet
    for shape in _SYSTEM_AND_MEASURE:
        pattern = shape.format(".+?", _JOINT, RANKING_METRIC)
        plain = [name for name in table.others if not re.fullmatch(RANKING_METRIC, name)]
        found = [match for name in plain if (match := re.fullmatch(pattern, name))]
        systems = sorted({match["system"] for match in found}, key=lambda name: (-len(name), name))
        if len(systems) < 2:
            continue
        if len({match["measure"] for match in found}) < 2 and not _are_all_scores(table, found):
            continue
        if any(fold(one) in SIDES_OF_A_SPLIT or re.fullmatch(STATISTIC, fold(one)) for one in systems):
            continue
        # The systems' other measures, such as `bpr_latency`, are headed in the same way.
        other = shape.format("|".join(map(re.escape, systems)), _JOINT, ".+?")
        split = {
            name: (match["measure"], match["system"])
            for name in plain
            if (match := re.fullmatch(pattern, name) or re.fullmatch(other, name))
        }
        remarks = [*sheet.remarks, "systems read from the headings"]
        return _stacked(table, "system", split), replace(sheet, remarks=remarks)
    return table, sheet


def _are_all_scores(table: Table, found: list[re.Match[str]]) -> bool:
    """Whether these headings are the table's only scores, and on the same users, as arms would not be."""
    names = [match.string for match in found]
    numeric = list(filter(table.is_numeric, table.others))
    counts = counts_among(table, numeric)
    if "user" not in table or names != [one for one in numeric if one in names or one not in counts]:
        return False
    return bool(np.isfinite([table.numbers(name, blanks=True) for name in names]).all(axis=0).any())


def counts_among(table: Table, numeric: list[str]) -> list[str]:
    """Return the columns of whole numbers, such as ages, that stand beside several scores from 0 to 1."""
    values = {name: table.numbers(name, blanks=True) for name in numeric}
    values = {name: own[np.isfinite(own)] for name, own in values.items() if np.isfinite(own).any()}
    if sum(own.min() >= 0 and own.max() <= 1 for own in values.values()) < 2:
        return []
    # Hits in percent have only two values.
    return [
        name
        for name, own in values.items()
        if not (own % 1).any() and np.median(own) > 1 and len(np.unique(own)) > 2
    ]


def with_dataset_column(
    table: Table, names: list[str], is_measure: Callable[[str], bool], known: Collection[str] = ()
) -> Table | None:
    """Return a row for each data set, if each of these headings joins one to a measure: `Toys: ndcg@10`.

    Only data sets that are `known` can be joined in other ways, since `cold ndcg@10` may be one measure.
    """
    pairs = [name.split(LEVELS) if LEVELS in name else _parted(name, known) for name in names]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        return None
    for measure, dataset in (0, 1), (1, 0):
        datasets = {pair[dataset] for pair in pairs}
        are_others = any(
            is_measure(one) or fold(one) in SIDES_OF_A_SPLIT or re.fullmatch(rf"{STATISTIC}|\d+", fold(one))
            for one in datasets
        )
        if any(is_measure(pair[measure]) for pair in pairs) and not are_others:
            split = {name: (pair[measure], pair[dataset]) for name, pair in zip(names, pairs, strict=True)}
            return _stacked(table, "dataset", split)
    return None


def datasets_in_names(names: Iterable[str]) -> list[str]:
    """Return the data sets that names such as `dataset=Toys,model=BPR` state."""
    return list(dict.fromkeys(found[1] for name in names if (found := _DATASET_KEY.search(name))))


def with_datasets_from_names(table: Table, datasets: Collection[str]) -> Table | None:
    """Return the table with a column of data sets, if each system's name holds one, as `BPR_Toys` does."""
    spelt = {name.casefold(): name for name in sorted(datasets, key=len, reverse=True)}
    choices = "|".join(map(re.escape, spelt))
    pattern = re.compile(rf"(?i)(?:^|{_JOINT}|,\s*)(?:data(?:set)?=)?({choices})(?![^\W_])")
    names = table.text("system").fill_null("").dictionary_encode()
    found = [match for name in names.dictionary.to_pylist() if (match := pattern.search(name))]
    systems = [(one.string[: one.start()] + one.string[one.end() :]).strip(" _.:/,-") for one in found]
    systems = [_SYSTEM_KEY.sub("", name) for name in systems]
    own = [spelt[one[1].casefold()] for one in found]
    if len(found) < len(names.dictionary) or not all(systems) or set(own) != set(datasets):
        return None
    table = table.with_column(table.roles["system"], pa.array(systems).take(names.indices))
    data = table.data.append_column(column := _free_name(table, "dataset"), pa.array(own).take(names.indices))
    return replace(table, data=data, roles=table.roles | {"dataset": column})


def _parted(heading: str, datasets: Collection[str]) -> list[str]:
    """The rest of a heading such as `NDCG@10 (Toys)` or `toys_ndcg`, and its data set."""
    for name in sorted(datasets, key=len, reverse=True):
        own = re.escape(name)
        if found := re.fullmatch(
            rf"(?i){own}{_JOINT}(.+)|(.+?)(?:{_JOINT}{own}|\s*[(\[]{own}[)\]])", heading
        ):
            return [found[1] or found[2], name]
    return [heading]


def _stacked(table: Table, role: str, split: Mapping[str, tuple[str, str]]) -> Table:
    """The rows again for each label. `split` gives some columns their new name and their label."""
    shared, name = table.data.drop_columns(list(split)), _free_name(table, role)
    headings = list(dict.fromkeys(heading for heading, _ in split.values()))
    # A plain `ndcg` beside `ndcg_seed1` and `ndcg_seed2` is their summary.
    shared = shared.drop_columns([one for one in headings if one in shared.column_names])
    cells = {key: table.text(column) for column, key in split.items()}
    blank, blocks = pa.nulls(len(table), pa.string()), []
    for label in dict.fromkeys(label for _, label in split.values()):
        block = shared.append_column(name, pa.repeat(label, len(table)))
        for heading in headings:
            block = block.append_column(heading, cells.get((heading, label), blank))
        blocks.append(block)
    return replace(
        table,
        data=join(blocks),
        roles=table.roles | {role: name},
        place=lambda row: table.place(row % len(table)),
    )


def _free_name(table: Table, role: str) -> str:
    return role + "*" * (role in table.data.column_names)
