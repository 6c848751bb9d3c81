"""Case studies, chosen by rule, and the top words of each model's aspects."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.evidence.titles import item_titles, item_wording
from recreport.explanations.analyses.attention import gather_attention
from recreport.explanations.analyses.quoting import Redactor
from recreport.explanations.analyses.showing import (
    MOST_WORDS,
    heaviest,
    may_quote_users,
    show_content,
    show_tested,
)
from recreport.explanations.data import ExplainedPairs, measures_quality
from recreport.explanations.evidence.aligned import AlignedScores
from recreport.explanations.evidence.content import Content
from recreport.explanations.evidence.gathering import ExplanationEvidence
from recreport.explanations.inputs.counterfactuals import read_aspects
from recreport.explanations.inputs.names import detail_table, name_table
from recreport.explanations.pages.cases import (
    Case,
    CaseFacts,
    CaseSet,
    CaseSource,
    ShownExplanation,
    WeightedPart,
)
from recreport.explanations.settings import ExplanationStudy
from recreport.inputs.attributes import Attributes, read_attributes
from recreport.inputs.ids import UNKNOWN
from recreport.inputs.personal import is_name
from recreport.inputs.roles import fold
from recreport.inputs.schemas import USERS
from recreport.support.seeds import generator
from recreport.support.shared_wording import MOST_TEXTS, SharedWording

MOST_SYSTEMS, MOST_ASPECTS = 8, 6

declare_statistics("pool", "case", "part-[0-9]*")


@section("explanation-cases", Part.EXPLANATIONS, after="explanation-counterfactual")
def analyse_cases(evidence: Evidence, out: Findings) -> CaseFacts | None:
    study, explanations = ExplanationStudy.of(out.study), evidence.derived(ExplanationEvidence)
    content, faithfulness = explanations.content, explanations.faithfulness
    aspects = {}
    for name, system in study.explanations.items():
        if system.aspects:
            aspects[name], reading = read_aspects(system.aspects)
            out.say_how_read([f"{name}'s aspects from {reading}"])
    if not (study.explanations and study.explanation_options.cases):
        return None

    quoting = may_quote_users(study)
    titles, sets = item_titles(evidence), []
    if content:
        primary = content.aligned.observations.primary
        ranking = [primary.name] if measures_quality(primary) else []
        show = partial(show_content, content, titles, make_redactor(evidence, content))
        sets.append(_add_cases(out, "content", content.aligned, ranking, show))
    if faithfulness and (aligned := faithfulness.aligned):
        ranking = [name for name in ("pn", "ps") if any(name in own.each for own in aligned.scores.values())]
        if any(test.probes[0].explanation for test in faithfulness.tests.values() if test.probes):
            show = partial(show_tested, faithfulness, titles, quoting)
            sets.append(_add_cases(out, "tested", aligned, ranking, show))
    top_words = {name: _add_top_words(out, name, words) for name, words in aspects.items()}
    attention = gather_attention(out, sets, titles, quoting)
    has_any = sets or top_words or attention.matrices or attention.pictures
    return CaseFacts(sets, top_words, quoting, attention) if has_any else None


def choose_cases(merit: Floats, count: int, rng: np.random.Generator) -> dict[str, list[int]]:
    """Return the places of up to `count` best, typical and worst values. Ties fall at random."""
    order = np.lexsort([rng.permutation(len(merit)), -merit]).tolist()
    count = min(count, max(1, len(order) // 3))
    middle = (len(order) - count) // 2
    typical = order[middle : middle + count]
    if len(order) < 3:
        return {"typical": typical}
    return {"best": order[:count], "typical": typical, "worst": order[::-1][:count]}


def _add_cases(
    out: Findings,
    source: CaseSource,
    aligned: AlignedScores,
    ranking: list[str],
    show: Callable[[str, int], ShownExplanation],
) -> CaseSet:
    """Choose cases by their mean on the `ranking` measures. `show` takes a system and its row."""
    observations, count = aligned.observations, ExplanationStudy.of(out.study).explanation_options.cases
    rng = generator(out.study.seed, "cases", source)
    signs = {measure.name: measure.sign for measure in observations.measures if measure.name in ranking}
    values = [signs[name] * column for (_, name), column in observations.values.items() if name in signs]
    # Only the observations that the most systems share are candidates.
    present = [~np.isnan(column) for column in values] or [rows != UNKNOWN for rows in aligned.rows.values()]
    sharing = np.sum(present, axis=0)
    pool = np.flatnonzero(sharing == sharing.max())
    if values:
        chosen = choose_cases(np.nanmean([column[pool] for column in values], axis=0), count, rng)
    else:
        chosen = {"random": rng.permutation(len(pool))[: 3 * count].tolist()}
    pool_scenario = f"cases={source}"
    out.add("cases", "pool", len(pool), scenario=pool_scenario)

    systems = sorted(observations.systems, key=lambda system: system != observations.baseline)[:MOST_SYSTEMS]
    # A score that came with an explanation may be its user's own, and the worst case would give the minimum.
    private = () if may_quote_users(ExplanationStudy.of(out.study)) else observations.personal_measures
    scored, cases = [measure for measure in ranking if measure not in private], []
    for kind, places in chosen.items():
        for number, at in enumerate(pool[places].tolist(), 1):
            scenario = f"{pool_scenario}, {kind}={number}"
            rows = {system: int(aligned.rows[system][at]) for system in systems}
            shown = {system: show(system, row) for system, row in rows.items() if row != UNKNOWN}
            for system, explanation in shown.items():
                keys = {"system": system, "scenario": scenario}
                for measure in scored:
                    if (system, measure) in observations.values:
                        out.add(measure, "case", observations.values[system, measure][at], **keys)
                _add_weights(out, explanation.parts, **keys)
            cases.append(Case(kind, number, scenario, shown))
    return CaseSet(source, pool_scenario, ranking, scored, cases, len(systems) == len(observations.systems))


def _add_weights(out: Findings, parts: list[WeightedPart], **keys: str) -> None:
    for rank, part in enumerate(parts, 1):
        if part.weight is not None:
            out.add("weight", f"part-{rank}", part.weight, **keys)


def _add_top_words(
    out: Findings, system: str, aspects: dict[str, dict[str, float]]
) -> dict[str, list[WeightedPart]]:
    """The first aspects in the file, each with its heaviest words."""
    top_words = {}
    for aspect, words in list(aspects.items())[:MOST_ASPECTS]:
        top_words[aspect] = heaviest(list(words), list(words.values()), MOST_WORDS)
        _add_weights(out, top_words[aspect], system=system, scenario=f"aspect={aspect}")
    return top_words


def make_redactor(evidence: Evidence, content: Content) -> Redactor:
    """Return what hides this study's users in a quoted text."""
    study = ExplanationStudy.of(evidence.study)
    source = evidence.prepared.users if evidence.prepared else evidence.study.users
    table = read_attributes(source, USERS) if source else None
    names = list(content.pairs.names)
    if table:
        for heading, cells in zip(table.columns.column_names, table.columns.columns, strict=True):
            if is_name(heading) or fold(heading) == "name":
                names.append(name_table(table.ids, cells))
            elif not pa.types.is_nested(cells.type):
                names.append(detail_table(table.ids, cells))
    users = _known_users(evidence, content, table)
    wording = cache(partial(_shared_wording, evidence, content.pairs))
    return Redactor(content.pairs, users, may_quote_users(study), study.min_group_size, names, wording)


def _shared_wording(evidence: Evidence, pairs: ExplainedPairs) -> SharedWording:
    """Without ids, each pair counts as a user."""
    columns = [*(own.text for own in pairs.systems.values()), pairs.reference]
    texts = [column[:MOST_TEXTS].to_pylist() for column in columns if column is not None]
    count = min(len(pairs), MOST_TEXTS)
    users = range(count) if pairs.user is None else pairs.user[:count].to_pylist()
    items = [None] * count if pairs.item is None else pairs.item[:count].to_pylist()
    rows = ((own[at], users[at], items[at]) for at in range(count) for own in texts if own[at])
    titles = (table["title"] for table in pairs.names if "title" in table.column_names)
    public = (one for one in (pairs.item, pairs.facts, pairs.vocabulary, *titles) if one is not None)
    of_items = [str(text) for one in public for text in one.unique().drop_null().to_pylist()]
    return SharedWording(rows, [*of_items, *item_wording(evidence)], evidence.study.min_group_size)


def _known_users(evidence: Evidence, content: Content, table: Attributes | None) -> pa.Array:
    """Every user id in the explanations, the data and the users table, in lower case."""
    data = evidence.scores or evidence.corpus
    known = [content.pairs.user, data.user_ids if data else None, table.ids if table else None]
    columns = [ids.cast(pa.large_string()) for ids in known if ids is not None]
    return pc.utf8_lower(pa.chunked_array(columns, pa.large_string()).combine_chunks())
