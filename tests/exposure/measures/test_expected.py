import csv
from dataclasses import replace
from itertools import permutations

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recreport.data import PLAIN
from recreport.exposure.measures import expected
from recreport.exposure.measures.target import Browsing, Target, judged_candidates
from recreport.inputs import open_run, read_corpus
from recreport.metrics import Membership, reduce_run
from recreport.study import Source

GRADES = {"a": 2, "b": 1, "c": 1}
RANKINGS = [(0, "abdce"), (0, "cadbe")]


def tally(truth, browsing, **item_groups):
    judged = None if browsing.candidates == "catalogue" else judged_candidates(truth, browsing)
    return expected.ExposureTally(browsing.stop_chances(truth), judged, item_groups, {})


def flat(measures):
    return [float(values[0]) for values in measures]


def test_worked_example(case):
    study, groups = case(GRADES, catalogue="abcde"), Membership.from_text(pa.array(list("xyyxy")))
    browsing = Browsing(0.8, graded=True)
    run = study.reduce(RANKINGS, tallies=[tally(study.truth, browsing, kind=groups)])
    target = Target(study.truth, 5, browsing)
    raw = expected.on_items(run, target)
    assert flat(raw) == pytest.approx([0.050126, 2.389244, 2.400296], abs=1e-6)
    assert flat(expected.normalised(raw, target)) == pytest.approx([0.062344, 0.588635, 0.844329], abs=1e-6)
    by_group = expected.on_groups(expected.group_exposure(run, "kind"), target.by_group(groups))
    assert flat(by_group) == pytest.approx([0.012545, 5.689827, 5.712129], abs=1e-6)


def test_worked_example_in_a_cascade(case):
    study, browsing = case(GRADES, catalogue="abcde"), Browsing(0.8, cascade=True, stop=0.3, graded=True)
    run = study.reduce(RANKINGS, tallies=[tally(study.truth, browsing)])
    raw = expected.on_items(run, Target(study.truth, 5, browsing))
    assert flat(raw) == pytest.approx([0.109471, 1.282040, 1.302060], abs=1e-6)


def walked(ranking, stops, patience, size):
    exposure, reach = np.zeros(size), 1
    for item in ranking:
        exposure[item], reach = reach, reach * patience * (1 - stops[item])
    return exposure


@given(
    st.lists(st.lists(st.integers(0, 3), min_size=5, max_size=5).filter(any), min_size=1, max_size=3),
    st.builds(Browsing, st.floats(0.1, 0.95), st.booleans(), st.sampled_from([None, 0.3, 1]), st.booleans()),
    st.integers(1, 6),
    st.lists(st.permutations(range(5)), min_size=1, max_size=3),
)
def test_targets_and_losses_equal_enumeration(case, users, browsing, depth, rankings):
    study = case(*({item: g for item, g in enumerate(grades) if g} for grades in users), catalogue=range(5))
    target = Target(study.truth, 5, browsing, depth)
    pairs = [(user, ranking[:depth]) for user in range(len(users)) for ranking in rankings[user:]]
    raw = expected.on_items(
        study.reduce(pairs, patience=browsing.patience, tallies=[tally(study.truth, browsing)]), target
    )
    levels = np.array(users) if browsing.graded else np.sign(users)
    for user, grades in enumerate(levels):
        stops = (
            (2.0**grades - 1) / 2 ** levels.max() if browsing.stop is None else browsing.stop * (grades > 0)
        )

        def mean_exposure(lists, stops=stops * browsing.cascade):
            return sum(walked(row[:depth], stops, browsing.patience, 5) for row in lists) / max(len(lists), 1)

        ideal = mean_exposure(
            [row for row in permutations(range(5)) if (np.diff(grades[list(row)]) <= 0).all()]
        )
        assert target.by_label(np.arange(len(users)), len(users))[user] == pytest.approx(ideal)
        assert raw.loss[user] == pytest.approx(np.square(mean_exposure(rankings[user:]) - ideal).sum())


def test_the_sampling_bias_averages_to_the_excess_disparity(case):
    orders = list(permutations("abc"))
    pairs = [(user, order) for user in range(36) for order in (orders[user // 6], orders[user % 6])]
    study = case(*["a"] * 36, catalogue="abc")
    run = study.reduce(pairs, tallies=[tally(study.truth, Browsing(0.8))])
    assert (run.value("squares") - expected.sampling_bias(run)).mean() == pytest.approx(2.44**2 / 3)


def test_multisided_worked_example():
    excess = np.array([[0.6, 0.3, 0.1, 0], [0.5, 0.1, 0.2, 0.2], [0, 0.2, 0.3, 0.5]])
    excess -= [[0.5, 0.5, 0, 0], [0, 0.5, 0.5, 0], [0, 0, 0.5, 0.5]]
    user_blocks = [np.eye(3), np.array([[1, 1, 0], [0, 0, 1]]), np.ones((1, 3))]
    item_blocks = [np.eye(4), np.array([[1, 0], [0, 1], [0, 1], [0, 1]])]
    values = [
        expected.multisided(users @ excess @ items / items.sum(axis=0), users.sum(axis=1))
        for users in user_blocks
        for items in item_blocks
    ]
    assert values == pytest.approx([0.056667, 0.048148, 0.035, 0.025, 0.02, 0.022222], abs=1e-6)


def test_agrees_with_expeval_on_a_trec_fair_ranking_run(real_data):
    folder = real_data("trec-fair-2020")
    corpus = read_corpus(
        {PLAIN: Source.model_validate(folder / "qrels.tsv")},
        {},
        items=Source.model_validate(folder / "merged-annotations-groups.csv"),
    )
    truth = corpus.truths[PLAIN]
    batches = list(open_run(Source.model_validate(folder / "run_q9087.tsv")).lists(corpus, truth))
    groups = Membership.from_text(corpus.item_attributes["group"]).in_full()
    with (folder / "expeval_expected_q9087.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if "-U" in row["flags"]]
    assert len(rows) == 7
    for row in rows:
        flags = row["flags"].split()
        browsing = Browsing(0.8 if "-p" in flags else 0.5, cascade="rbp" not in flags)
        browsing = replace(browsing, candidates="judged" if "-C" in flags else "relevant")
        tallies = [tally(truth, browsing, group=groups)]
        run = reduce_run(batches, corpus, truth, patience=browsing.patience, tallies=tallies)
        target = Target(truth, corpus.catalogue_size, browsing)
        ours = expected.on_items(run, target)
        if "-G" in flags:
            ours = expected.on_groups(expected.group_exposure(run, "group"), target.by_group(groups))
        theirs = [float(row[column]) for column in ("difference", "disparity", "relevance")]
        assert [values[run.request[0]] for values in ours] == pytest.approx(theirs, abs=1e-6), flags
