"""Case studies, chosen by rule, and the top words of each model's aspects."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport.analyses.findings import Findings
from recreport.analyses.registry import Part, section
from recreport.data import Floats
from recreport.evidence.gathering import Evidence
from recreport.explanations.analyses.showing import MOST_WORDS, Facts, Titles, heaviest, said, tested
from recreport.explanations.evidence.aligned import AlignedScores
from recreport.explanations.evidence.content import Content
from recreport.explanations.evidence.gathering import ExplanationEvidence
from recreport.explanations.inputs.counterfactuals import read_aspects
from recreport.inputs.attributes import read_attributes
from recreport.inputs.ids import UNKNOWN
from recreport.inputs.schemas import ITEMS, USERS
from recreport.support.seeds import generator

MOST_SYSTEMS, MOST_ASPECTS = 8, 6


@section("explanation-cases", Part.EXPLANATIONS, after="explanation-counterfactual")
def cases(evidence: Evidence, out: Findings) -> None:
    study, options = evidence.study, evidence.study.explanation_options
    content, faithfulness = (
        evidence.derived(ExplanationEvidence).content,
        evidence.derived(ExplanationEvidence).faithfulness,
    )
    aspects = {
        name: read_aspects(system.aspects) for name, system in study.explanations.items() if system.aspects
    }
    if not (content or faithfulness or aspects) or not options.cases:
        return
    quoting = options.quote_users or study.simulated or bool(study.data and study.data.simulated)
    titles, sets = item_titles(evidence), []
    if content:
        primary = content.aligned.observations.primary
        ranking, show = (
            [primary.name] * bool(primary.higher_is_better),
            partial(said, content, titles, known_users(evidence, content), quoting),
        )
        sets.append(_choose(out, "content", content.aligned, ranking, show))
    if faithfulness and (aligned := faithfulness.aligned):
        ranking = [name for name in ("pn", "ps") if any(name in s.each for s in aligned.scores.values())]
        if any(test.probes[0].explanation for test in faithfulness.tests.values() if test.probes):
            sets.append(
                _choose(out, "tested", aligned, ranking, partial(tested, faithfulness, titles, quoting))
            )
    drawn = {name: list(_top_words(out, name, words)) for name, words in aspects.items()}
    if sets or drawn:
        out.facts.update(sets=sets, aspects=drawn, quoting=quoting)
        lines = [line for chosen in sets for case in chosen["cases"] for line in case["lines"].values()]
        out.facts["highlighted"] = any(is_feature for line in lines for _, is_feature in line["text"])


def choose_cases(merit: Floats, count: int, rng: np.random.Generator) -> dict[str, list[int]]:
    """The highest, the middle and the lowest in order of merit, with ties in random order and no repeats."""
    order = np.lexsort([rng.permutation(len(merit)), -merit]).tolist()
    count = min(count, max(1, len(order) // 3))
    middle = (len(order) - count) // 2
    typical = order[middle : middle + count]
    if len(order) < 3:
        return {"typical": typical}
    return {"best": order[:count], "typical": typical, "worst": order[::-1][:count]}


def _choose(
    out: Findings,
    name: str,
    aligned: AlignedScores,
    ranking: list[str],
    describe: Callable[[str, int], Facts],
) -> Facts:
    observations, count = aligned.observations, out.study.explanation_options.cases
    rng = generator(out.study.seed, "cases", name)
    values = [column for (_, measure), column in observations.values.items() if measure in ranking]
    present = np.sum(
        [~np.isnan(column) for column in values] or [rows != UNKNOWN for rows in aligned.rows.values()],
        axis=0,
    )
    pool = np.flatnonzero(present == present.max())
    if values:
        chosen = choose_cases(np.nanmean([column[pool] for column in values], axis=0), count, rng)
    else:
        chosen = {"random": rng.permutation(len(pool))[: 3 * count].tolist()}
    out.add("cases", "pool", len(pool), scenario=f"cases={name}")
    systems = sorted(observations.systems, key=lambda system: system != observations.baseline)[:MOST_SYSTEMS]
    shown = []
    for kind, places in chosen.items():
        for number, at in enumerate(pool[places].tolist(), 1):
            scenario = f"cases={name}, {kind}={number}"
            lines = {
                s: describe(s, int(aligned.rows[s][at])) for s in systems if aligned.rows[s][at] != UNKNOWN
            }
            for system, line in lines.items():
                keys = {"system": system, "scenario": scenario}
                for measure in (measure for measure in ranking if (system, measure) in observations.values):
                    out.add(measure, "case", observations.values[system, measure][at], **keys)
                _add_weights(out, line["parts"], **keys)
            shown.append({"kind": kind, "number": number, "scenario": scenario, "lines": lines})
    return {
        "name": name,
        "ranking": ranking,
        "cases": shown,
        "all_systems": len(systems) == len(observations.systems),
    }


def _add_weights(out: Findings, parts: list[Facts], **keys: str) -> None:
    for rank, part in enumerate(parts, 1):
        if part["weight"] is not None:
            out.add("weight", f"part-{rank}", part["weight"], **keys)


def _top_words(out: Findings, system: str, aspects: dict[str, dict[str, float]]) -> Iterator[Facts]:
    """The first aspects in the file, each with its heaviest words."""
    for name, words in list(aspects.items())[:MOST_ASPECTS]:
        parts = heaviest(list(words), list(words.values()), MOST_WORDS)
        _add_weights(out, parts, system=system, scenario=f"aspect={name}")
        yield {"name": name, "parts": parts}


def known_users(evidence: Evidence, content: Content) -> pa.Array:
    """Every user id in the explanations, the data and the users table, in lower case, if there are paths."""
    if all(own.paths is None for own in content.pairs.systems.values()):
        return pa.array([], pa.large_string())
    data = evidence.scores or evidence.corpus
    table = evidence.prepared.users if evidence.prepared else evidence.study.users
    known = [
        content.pairs.user,
        data.user_ids if data else None,
        read_attributes(table, USERS).ids if table else None,
    ]
    columns = [ids.cast(pa.large_string()) for ids in known if ids is not None]
    return pc.utf8_lower(pa.chunked_array(columns, pa.large_string()).combine_chunks())


def item_titles(evidence: Evidence) -> Titles:
    source = evidence.prepared.items if evidence.prepared else evidence.study.items
    table = read_attributes(source, ITEMS) if source else None
    columns = table.columns.column_names if table else []
    column = next((name for name in columns if re.search("title|^name$", name.lower())), None)

    def title(item: str) -> str:
        known = table.of(pa.array([item]))[column][0].as_py() if table and column else None
        return known or (f"item {item}" if item.isdecimal() else item)

    return title
