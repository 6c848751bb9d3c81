"""A table of means as a paper prints it: with marks on the numbers, and lines derived from the others."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recreport.inputs.bots import is_flag
from recreport.inputs.leading import in_leading_order
from recreport.inputs.roles import fold, setting_in
from recreport.inputs.stages import SETTING
from recreport.inputs.table import Table
from recreport.inputs.training_runs import NO_SEED, without_summaries_of_runs
from recreport.inputs.words import CENTRE, CONFIGURATION, RANKING_METRIC, SPREAD

# These match names without case, spaces or punctuation.
_TEST = (
    "(paired|(one|two)(sided|tailed)|welchs?|students?|adj|adjusted|holm|bonferroni|p)*"
    "(ttest|(wilcoxon(signedrank)?|permutation(?=test)|sign(?=test)|significance)(test)?|pval(ue)?s?"
    "|cohensd|effectsize)"
)
_COMPARISON = re.compile(
    rf"(rel(ative)?)?(imp|impr|impv|improv|improve|improvement|δ)(pct)?|({_TEST})+(p|adj|holm|bonferroni)?"
)
_MAYBE_COMPARISON = re.compile(r"(rel(ative)?)?(ri|gain|delta|diff|change|lift)|improv\w*(vs|over)\w+")
_SPREAD = re.compile(f"(.+?)({SPREAD})")
_SPREAD_FIRST = re.compile(rf"(?i)(?:{SPREAD})[\W_]+(.+)")
_MARGIN = re.compile(r"(?i)(.*?)[\W_]*(±|\+/?-|σ)\W*")
_EXTREME = re.compile(r"(?i)(.+?)[\W_]+(min|max)\W*")
_VERSUS = re.compile(r"(?i)(^|[\W_])(vs|versus)[\W_]+\w")
_SUMMARY = re.compile(f"(macro|micro|weighted|geo|geometric)?({CENTRE})(rank)?|macro|micro")
_ABOUT_A_METHOD = re.compile(r"year")
_ABOUT_A_DATASET = re.compile(
    r"density|sparsity|(n|num)?(users|items|interactions|actions|ratings)|(avg|average|mean)(seq)?len(gth)?"
)
_ROW_ABOUT_A_DATASET = re.compile(r"(?i)(density|sparsity)\W*|#\s*(users|items|interactions|actions|ratings)")
"""Stricter than for a column, since `Items` may be an item-based method."""
_ABOUT_A_RUN = re.compile(
    f"({CONFIGURATION})?({SETTING})|"
    r"(global)?step|timestamp|(experiment|run|job|gpu)?id|wandbruntime|validscorebigger|"
    r"(summary)?(step|timestamp)|pid|done|sysfailed|trainingiteration|users|(trial)?number"
)
_MARKS = {
    r"^(?:tensor|np\.float\d+)\(([^,()]*).*\)$": r"\1",
    r"\\(textbf|mathbf|underline|textit|emph|bm|bf)\b|[${}^]": "",
    r"</?(u|b|i|ins|em|strong)>": "",
    r"\\\*": "*",
    r"\\pm": "±",
    r"\s*(±|\+/-|\+-)\s*[\d.]+(,\d+$)?|\s*\(\s*±?\s*\d*\.\d+\s*\)": "",
    r"(\.\d+[*†‡]*)\s*_\s*[-+−↑↓]\s*[\d.]+%?$": r"\1",
    r"(\d[*_†‡]+|\.\d+)\s*\([-+−↑↓]\s*[\d.]+\s*%\)$": r"\1",
    r"(\.\d+[*_†‡]*)\s*[(\[]-?\d*\.\d+\s*[,;–-]\s*-?\d*\.\d+[)\]]$": r"\1",
    r"(\.\d+[*_†‡]*)\s*\(\d{1,2}\)$": r"\1",
    r"^[*_\s]+|[*_†‡\s]+$": "",
    r"^([-–—/]+|OOM|OOT)$": "",
}
"""Wrappers, LaTeX, a spread, gain, rank or interval after the mean, stars, bold, and ways to say none."""
_GROUP = r"(?i)\b(baselines|methods|models|approaches|systems|competitors|variants|ablations)\b"
"""No one method has a name in the plural."""
_EMPHASIS = r"^(?:\*\*(.+)\*\*|__(.+)__|<u>(.+)</u>|\\(?:textbf|underline)\{(.+)\})$"
"""A method's name is set in bold on the data sets that it wins."""


def as_plain_means(table: Table) -> tuple[Table, list[str]]:
    """Return the table with nothing but methods' means on data sets, and the names of what was left out."""
    left_out = [
        name for name in table.others if is_derived(table, name) or _ABOUT_A_METHOD.fullmatch(fold(name))
    ]
    if "system" not in table:
        left_out += [name for name in table.others if _ABOUT_A_DATASET.fullmatch(fold(name))]
    if "system" in table:
        plain = pc.replace_substring_regex(table.text("system"), _EMPHASIS, r"\1\2\3\4")
        table = table.with_column(table.roles["system"], plain)
    table, summaries = without_summaries_of_runs(replace(table, data=table.data.drop_columns(left_out)))
    left_out += summaries
    for role, derived in ("system", _COMPARISON), ("dataset", _SUMMARY):
        if role in table:
            labels = table.text(role).fill_null("").to_pylist()
            names = [
                name
                for name in dict.fromkeys(labels)
                if derived.fullmatch(fold(name))
                or (role == "system" and (_VERSUS.search(name) or _ROW_ABOUT_A_DATASET.fullmatch(name)))
            ]
            if len(names) < len(set(labels)):
                table, left_out = table.rows_where(~np.isin(labels, names)), left_out + names
    data = without_marks(table).data
    if "seed" in table:
        # A method with nothing random in it has one row, and no seed.
        name = table.roles["seed"]
        data = data.set_column(data.column_names.index(name), name, table.text(name).fill_null(NO_SEED))
    return replace(table, data=data), left_out


def without_marks(table: Table) -> Table:
    """Return the table with bare numbers in place of cells such as `**0.12** ± 0.01`."""
    data = table.data
    for name in (*table.others, *([table.roles["value"]] if "value" in table else [])):
        if table.has_text(name):
            cells = table.text(name)
            for mark, meaning in _MARKS.items():
                cells = pc.replace_substring_regex(cells, mark, meaning)
            data = data.set_column(data.column_names.index(name), name, cells)
    return replace(table, data=data)


def without_headings(table: Table) -> tuple[Table, list[str]]:
    """Return the table without rows such as `Traditional,,,` that only head groups of methods, and those."""
    if not (is_bare := _bare_rows(table)).any():
        return table, []
    # Groups begin at the top and have members. Any other bare row is a method that has no result yet.
    is_heading = is_bare & np.r_[~is_bare[1:], False]
    if not is_heading[0] or is_heading.sum() < 2:
        named = pc.match_substring_regex(table.text("system"), _GROUP).fill_null(False)
        is_heading &= np.asarray(named)
    return table.rows_where(~is_heading), table.text("system").filter(is_heading).drop_null().to_pylist()


def with_datasets_from_titles(table: Table, datasets: Collection[str]) -> Table | None:
    """Return the table with a `dataset` column, if rows such as `Beauty,,,` head all of its blocks."""
    usual, is_title = {fold(name): name for name in datasets}, _bare_rows(table)
    titles = [usual.get(fold(name or "")) for name in table.text("system").filter(is_title).to_pylist()]
    # Under any other title could stand a data set that the study does not list.
    if not (is_title[:1].any() and all(titles)):
        return None
    data = table.data.append_column("dataset", pa.array(titles).take(np.cumsum(is_title) - 1))
    return replace(table, data=data, roles=table.roles | {"dataset": "dataset"}).rows_where(~is_title)


def _bare_rows(table: Table) -> NDArray[np.bool_]:
    """Which rows hold nothing but a system's name."""
    names = [name for name in table.data.column_names if name != table.roles["system"]]
    if not names or any(pa.types.is_nested(table.data[name].type) for name in names):
        return np.zeros(len(table), bool)
    blanks = [np.asarray(pc.equal(table.text(name), "").fill_null(True), bool) for name in names]
    return np.asarray(np.all(blanks, axis=0))


def is_derived(table: Table, name: str) -> bool:
    """Whether a column is an improvement, a p-value or another column's spread."""
    means = {re.sub("(mean|avg|average|μ)$", "", fold(other)) for other in table.others if other != name}
    if (spread := _SPREAD.fullmatch(fold(name))) and spread[1] in means:
        # BPR_se is a spread, but NeuSE beside Neu is a method.
        return bool(re.search(rf"(?i)[\W_]{spread[2]}\W*$", name))
    # dplyr's `sd_ndcg` stands beside `mean_ndcg`. Among systems, SE-Net beside Net is a method.
    if "system" in table and (spread := _SPREAD_FIRST.fullmatch(name)):
        return any(word + fold(spread[1]) in means for word in ("", "mean", "avg"))
    if (margin := _MARGIN.fullmatch(name)) and fold(margin[1]) in {"", *means}:
        return True
    # Among systems, BPR-max beside BPR is a method.
    if "system" in table and (extreme := _EXTREME.fullmatch(name)) and fold(extreme[1]) in means:
        return True
    if "system" not in table and _MAYBE_COMPARISON.fullmatch(fold(name)):
        # A method could have such a name, but its means have no sign.
        return "%" in name or bool(pc.any(pc.match_substring_regex(table.text(name), "^[-+−]|%$")).as_py())
    return bool(_COMPARISON.fullmatch(fold(name)) or ("system" not in table and _VERSUS.search(name)))


def columns_of_measures(table: Table) -> list[str]:
    """Return the numbers that are no settings of a run. Those on test data come first, as the first leads."""
    numeric = list(filter(table.is_numeric, table.others))
    measures = [
        name
        for name in numeric
        if not (_ABOUT_A_RUN.fullmatch(fold(name)) or is_flag(name) or setting_in(name))
    ] or numeric
    return in_leading_order(measures, [name for name in measures if _may_be_setting(table, name)])


def _may_be_setting(table: Table, name: str) -> bool:
    """Means have fractions and differ between runs, which a size or a penalty does not."""
    if re.search(rf"(^|[\W_]){RANKING_METRIC}$", name):
        return False
    values = table.numbers(name, blanks=True)
    values = values[np.isfinite(values)]
    return not (values % 1).any() or len(np.unique(values)) == 1


def columns_of_means(table: Table) -> list[str]:
    """Where columns are systems or data sets, one with any mean counts, so that none is lost unnoticed."""
    return [
        name
        for name in table.others
        if table.is_numeric(name)
        or pc.any(pc.match_substring_regex(table.text(name), r"^\W*\d*\.\d+([^.\d]|$)")).as_py()
    ]
