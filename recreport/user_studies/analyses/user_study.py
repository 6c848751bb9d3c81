"""What raters say of each system: ratings, votes and preferences."""

import re
from dataclasses import replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recreport import stats
from recreport.analyses import breakdowns, common
from recreport.analyses.findings import Findings
from recreport.analyses.privacy import count_people, note_changes, note_people
from recreport.analyses.registry import Part, declare_statistics, section
from recreport.evidence.gathering import Evidence
from recreport.evidence.titles import item_wording
from recreport.features import hooks
from recreport.results import Outline
from recreport.support.redacting import hide_users
from recreport.support.shared_wording import SharedWording
from recreport.user_studies.analyses.assignment import add_assignment_threats
from recreport.user_studies.analyses.careless import add_careless_threats
from recreport.user_studies.analyses.comparisons import SCORED, add_comparisons
from recreport.user_studies.analyses.position import add_order_threats, add_position_threats
from recreport.user_studies.analyses.response import add_response_threats
from recreport.user_studies.analyses.scales import add_scale_threats
from recreport.user_studies.evidence.answers import Answers, Question
from recreport.user_studies.evidence.gathering import UserStudyEvidence, gather_answers
from recreport.user_studies.inputs.long import Kind, key_codes
from recreport.user_studies.pages.user_study import COUNTS, RatedText, UserStudyFacts

_MOST_BARS = 11
_TAG = re.compile(r"""</?[a-zA-Z](?:"[^"]*"|'[^']*'|[^<>"'])*>""")
_EXCERPT = 100
_ENDS: dict[Literal["best", "worst"], int] = {"best": 1, "worst": -1}

declare_statistics(
    *("preference", "first-shown-preference", "best-text-mean", "worst-text-mean"),
    *("share-[0-9]*", "share--[0-9]*", "share-favourable"),
    *("share-up", "share-down", "share-wins", "share-ties", "share-loses"),
    *("answers", "raters", "blank-answers"),
)


@section("user-study", Part.PEOPLE)
def user_study(evidence: Evidence, out: Findings) -> UserStudyFacts | None:
    """Compare the systems on each question, overall and by group of raters."""
    if (gathered := evidence.derived(gather_answers)) is None:
        if "explanations" in out.study.evidence_settings:
            out.skip("Raters' judgments of explanations", "user-study")
        return None
    answers, audit = gathered.answers, gathered.audit
    out.say_how_read(gathered.readings)
    out.define(question.measure for question in answers.questions)
    _check_privacy(out, gathered)
    add_comparisons(out, answers)
    add_position_threats(out, answers)
    add_order_threats(out, answers)
    for kind in SCORED:
        add_response_threats(out, gathered, kind)
        add_assignment_threats(out, answers, kind)
    add_careless_threats(out, gathered)
    add_scale_threats(out, answers)
    for question, asked in answers.by_question.items():
        _add_shares(out, question, asked)
    outlines = _add_spreads_and_groups(out, gathered)
    _offer(out, answers, outlines)
    _add_first_shown(out, answers)
    # Users' own explanations are quoted only if many users saw them.
    least_readers = out.study.min_group_size if audit["own_recommendations"] else 2
    # A wording may copy the review or history that stands beside it in the raters' file.
    texts = [] if audit["beside_reviews"] else _add_extreme_texts(evidence, out, gathered, least_readers)
    out.add(COUNTS, "answers", len(answers))
    out.add(COUNTS, "raters", len(gathered.rater_ids))
    out.add(COUNTS, "blank-answers", audit["blank_answers"])
    return UserStudyFacts(
        questions={question.measure.name: question.kind for question in answers.questions},
        ratings=outlines.get("rating"),
        votes=outlines.get("vote"),
        levels={one.measure.name: _level_names(one) for one in answers.questions if one.levels <= _MOST_BARS},
        texts=texts,
        least_readers=least_readers,
        unread=gathered.unread,
        sampled=gathered.sampled,
        given=gathered.given,
        unnamed_raters=audit["unnamed_raters"] > 0,
        own_recommendations=audit["own_recommendations"] > 0,
        blinded=audit["blinded"] > 0,
        simulated=gathered.settings.simulated,
    )


def _check_privacy(out: Findings, gathered: UserStudyEvidence) -> None:
    """Note the conditions that have too few raters to be published, and what was changed to hide the rest."""
    for question, asked in gathered.answers.by_question.items():
        for keys, own in asked.by_system():
            raters = len(own) if gathered.audit["unnamed_raters"] else len(np.unique(own.rater))
            systems = " against ".join(filter(None, keys.values()))
            note_people(out, f"{question.measure.label} of {systems}", raters)
    for observations in gathered.protected.values():
        count_people(out, observations)
        note_changes(out, observations)


def _add_spreads_and_groups(out: Findings, gathered: UserStudyEvidence) -> dict[Kind, Outline]:
    """Return the outline of each kind of answer. Only the first kind is broken down by group."""
    outlines: dict[Kind, Outline] = {}
    for kind in SCORED:
        observations = gathered.answers.observations(kind, gathered.groupings, out.study.comparisons == "all")
        if observations is None:
            continue
        outlines[kind] = common.outline(observations)
        for measure in observations.measures if kind == "rating" else ():
            common.add_spread(out, observations, measure, measure.bounds)
        if len(outlines) == 1:
            observations = replace(observations, disclosure=gathered.protected[kind].disclosure)
            for grouping in observations.groupings:
                breakdowns.add_subgroups(out, observations, grouping)
    return outlines


def _offer(out: Findings, answers: Answers, outlines: dict[Kind, Outline]) -> None:
    """Offer each kind of answer to the gates, the primary question's first, and nominate for page one."""
    by_kind = dict(outlines)
    if preferences := [one.measure.name for one in answers.questions if one.kind == "preference"]:
        by_kind["preference"] = Outline(
            "preference", preferences, preferences[0], answers.systems, baseline=answers.systems[0]
        )
    primary, *others = answers.questions
    for kind in sorted(by_kind, key=lambda kind: kind != primary.kind):
        out.offer(by_kind[kind])
    is_main = out.results.main_measure == primary.measure.name
    if is_main and primary.kind in outlines:
        breakdowns.nominate_differences(out, outlines[primary.kind])
    for question in others if is_main else [primary]:
        tests = out.rows("t-test-p", measure=[question.measure.name])
        # A preference is reported for any pair, and the other answers only against the baseline.
        baseline = by_kind[question.kind].baseline if question.kind in outlines else None
        out.nominate(test for test in tests if baseline in (None, test.versus))


def _level_names(question: Question) -> dict[str, str]:
    """The statistic for each answer's share, from the worst answer up, and its words."""
    if question.kind == "vote":
        return {"share-down": "Down", "share-up": "Up"}
    if question.kind == "preference":
        return {"share-loses": "Loss", "share-ties": "Tie", "share-wins": "Win"}
    points = [f"{point:g}" for point in question.points]
    return {
        f"share-{at}": str(name) for at, name in zip(points, question.scale.labels or points, strict=True)
    }


def _add_shares(out: Findings, question: Question, asked: Answers) -> None:
    name = question.measure.name
    for keys, own in asked.by_system():
        level = question.level(own.value)
        for at, statistic in enumerate(_level_names(question) if question.levels <= _MOST_BARS else ()):
            out.add(name, statistic, stats.share(level == at, own.design), **keys)
        if question.kind == "rating" and question.higher_is_better is not None:
            out.add(name, "share-favourable", stats.share(question.side(own.value) > 0, own.design), **keys)


def _add_first_shown(out: Findings, answers: Answers) -> None:
    """How often the explanation shown first wins, which says something only where sides were swapped."""
    is_preference = [question.kind == "preference" for question in answers.questions]
    chosen = answers.take(np.flatnonzero(np.take(is_preference, answers.question)))
    swapped = [0.3 < own.shown_first.mean() < 0.7 for _, own in chosen.by_system()]
    if swapped and all(swapped):
        out.add(COUNTS, "first-shown-preference", stats.share(chosen.typed, chosen.design))


def _add_extreme_texts(
    evidence: Evidence, out: Findings, gathered: UserStudyEvidence, least_readers: int
) -> list[RatedText]:
    """Add the means of each system's best- and worst-rated wording, and return those wordings."""
    answers = gathered.answers
    question, asked = next(iter(answers.by_question.items()))
    if question.higher_is_better is None or question.kind == "preference":
        return []
    texts, ids = (
        [],
        [*pc.unique(answers.table["user"]).to_pylist(), *gathered.rater_ids.to_pylist()],
    )
    people = pc.utf8_lower(pa.array(ids, pa.string()))
    worded = asked.take(np.flatnonzero(pc.not_equal(asked.table["text"], "")))
    mask = _shared_wording(evidence, worded, gathered.titles).mask
    for keys, own in worded.by_system():
        text = key_codes(own.table, "text")
        seen = pa.table({"text": text, "rater": own.rater}).group_by(["text", "rater"]).aggregate([])
        sizes = np.bincount(text)
        eligible = np.flatnonzero(np.bincount(seen["text"].to_numpy()) >= least_readers)
        means = np.bincount(text, question.side(own.value)) / sizes
        if len(eligible) < 2 or not np.ptp(means[eligible]):
            continue
        for end, sign in _ENDS.items():
            # Of equal means, the one with the most answers is taken.
            extreme = eligible[np.lexsort((-sizes[eligible], -sign * means[eligible]))[0]]
            rows = np.flatnonzero(text == extreme)
            out.add(question.measure.name, f"{end}-text-mean", own.value[rows].mean(), len(rows), **keys)
            wording, user, item = (own.table[key][int(rows[0])].as_py() for key in ("text", "user", "item"))
            for hook in hooks("quotable_text"):
                wording = hook(evidence, wording, keys["system"], user, item)
            texts.append(RatedText(keys["system"], end, _excerpt(mask(hide_users(wording, user, people)))))
    return texts


def _shared_wording(evidence: Evidence, worded: Answers, titles: list[str]) -> SharedWording:
    """Many raters may see a text that was written for one user. Without ids, each text has its own."""
    shown = worded.table.group_by(["text", "user", "item"], use_threads=False).aggregate([]).to_pylist()
    rows = ((row["text"], row["user"] or row["text"], row["item"] or None) for row in shown)
    of_items = [*{row["item"] for row in shown}, *titles, *item_wording(evidence)]
    return SharedWording(rows, of_items, evidence.study.min_group_size)


def _excerpt(wording: str) -> str:
    if len(wording) > _EXCERPT:
        # Tags would take the room that the words need.
        wording = " ".join(_TAG.sub(" ", wording).split())
    # Texts from one template can differ only at their ends.
    half = _EXCERPT // 2
    return f"{wording[:half]}…{wording[-half:]}" if len(wording) > _EXCERPT else wording
