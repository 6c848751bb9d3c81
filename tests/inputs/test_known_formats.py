"""Formats that a tool or a data set fixes are read with no setting, and can be named."""

import json
from math import log2

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pytest import approx

import recreport
from recreport.data import PLAIN
from recreport.errors import UserError
from recreport.inputs import read_scores
from recreport.study import make_study
from recreport.user_studies.inputs.judgments import read_judgments

QRELS = "1 0 a 1\n2 0 b 2\n"
TREC_RUN = "1 Q0 a 1 2.0 tag\n2 Q0 b 1 2.0 tag\n"


@pytest.mark.parametrize(
    "qrels",
    [
        QRELS + "#3 0 c 1\n",
        "# judged in May\n" + QRELS,
        "# topic iteration document grade\n" + QRELS,
        "#\n" * 300 + QRELS,
        "1\t0 a  1\n  # a note, with commas\n\n2 0\tb 2\n",
        "1,0,a,1\n#3,0,c,1\n2,0,b,2\n",
        "Our judgments\n" + QRELS + "#3 0 c 1\n",
    ],
    ids=range(7),
)
@pytest.mark.parametrize("run", [TREC_RUN, "# BM25\n" + TREC_RUN + "#1 Q0 b 1 9.0 tag\n"], ids=range(2))
def test_a_comment_in_trec_files_is_no_topic(read, qrels, run):
    files = read(qrels, run)
    assert files.grades() == {"1": {"a": 1}, "2": {"b": 2}}
    assert files.lists() == {"1": "a", "2": "b"}


def test_a_trec_run_is_no_truth(read):
    with pytest.raises(UserError, match="may be swapped"):
        read(TREC_RUN)


def test_a_fault_after_a_comment_names_its_line(read):
    with pytest.raises(UserError, match="line 4"):
        read("# note\n1 0 a 1\n2 0 b 1\n3 0 c x\n")


def test_interactions_that_only_start_like_qrels_are_asked_about(read, source):
    text = "".join(f"{user} 0 5 2\n" for user in range(300)) + "7 9 3 1\n"
    with pytest.raises(UserError, match=r"(?s)line 301.*format: trec.*format: rows"):
        read(text)
    assert read(source(text, format="rows")).grades()["7"] == {"0": 5, "9": 3}
    assert read(source(text, format="trec")).grades()["7"] == {"5": 2, "3": 1}


@pytest.mark.parametrize(
    "truth",
    [
        "query-id\tcorpus-id\tscore\nq1\ta\t2\nq1\tb\t1\n",
        pd.DataFrame({"query_id": "q1", "corpus_id": ["a", "b"], "score": [2, 1]}),
    ],
)
def test_in_beir_the_score_is_the_grade(read, truth):
    ndcg = read(truth, '{"q1": {"b": 9.0, "a": 8.0}}').mean("ndcg@10")
    assert ndcg == approx((1 + 2 / log2(3)) / (2 + 1 / log2(3)))


def test_a_named_column_beats_the_format(read, source):
    truth = source("query-id\tcorpus-id\tscore\nq1\ta\t2\nq1\tb\t1\n", columns={"weight": "score"})
    assert read(truth).grades() == {"q1": {"a": 1, "b": 1}}


@pytest.mark.parametrize("kind", ["parquet", "jsonl", "csv"])
@pytest.mark.parametrize(("user", "item"), [("userId", "movieId"), ("cust_index", "ad")])
def test_spark_als(source, tmp_path, kind, user, item):
    lists = {1: [(10, 4.5), (20, 3.5)], 2: [(30, 4.25), (10, 2.5)]}
    records = [{user: u, "recommendations": [{item: i, "rating": r} for i, r in lists[u]]} for u in lists]
    run = {"path": tmp_path / f"recs.{kind}"}
    if kind == "parquet":
        pq.write_table(pa.Table.from_pylist(records), run["path"])
    elif kind == "jsonl":
        run["path"].write_text("\n".join(map(json.dumps, records)))
    else:
        rows = [", ".join(f"Row({item}={i}, rating={r})" for i, r in lists[u]) for u in lists]
        run["path"].write_text(f'user,recommendations\n1,"[{rows[0]}]"\n2,"[{rows[1]}]"\n')
    truth = source("user,item\n1,20\n2,30\n").path
    assert recreport.score(truth, {"ALS": run}, "rr")["value"].item() == 0.75


BEHAVIORS = (
    "1\tU1\t11/15/2019 8:55:22 AM\tN8 N9\tN1-0 N2-1 N3-0\n2\tU2\t11/15/2019 9:55:22 AM\t\tN1-0 N2-0 N4-1\n"
)
PREDICTION = "1 [1,2,3]\n2 [2,3,1]\n"


@pytest.mark.parametrize(
    ("truth", "run"),
    [
        (BEHAVIORS, PREDICTION),
        (BEHAVIORS, "2 [2, 3, 1]\n1 [1, 2, 3]\n9 [1]\n"),
        (BEHAVIORS.replace("\n", "\t\n"), "# NRMS\n" + PREDICTION),
        (BEHAVIORS.replace("U2", "U1"), PREDICTION),
        (BEHAVIORS, "user,item,rank\n1,N1,1\n1,N2,2\n2,N4,1\n"),
        (BEHAVIORS, "user,item,rank\nU1,N1,1\nU1,N2,2\nU2,N4,1\n"),
        ("1 [0,1,0]\n2 [0,0,1]\n", PREDICTION),
    ],
    ids=range(7),
)
def test_mind_ranks_each_impressions_candidates(source, truth, run):
    assert recreport.score(source(truth).path, source(run).path, "rr")["value"].item() == 0.75


@pytest.mark.parametrize(
    ("truth", "run", "message"),
    [
        (BEHAVIORS, "1 [1,2]\n2 [2,3,1]\n", "impression 1 different numbers"),
        (BEHAVIORS, "1 [1,2,3]\n2 [2,3,1,4]\n", "impression 2 different numbers"),
        ("user,item\n1,2\n", PREDICTION, "format: lists"),
    ],
)
def test_a_prediction_for_other_impressions_is_refused(read, truth, run, message):
    with pytest.raises(UserError, match=message):
        read(truth, run).lists()


def test_what_trec_eval_prints_is_scores(source, tmp_path):
    for tag, values in {"bm25": (0.25, 0.5), "dense": (0.75, 1.0)}.items():
        rows = [
            (m, topic, v) for topic, v in zip("qr", values, strict=True) for m in ("num_ret", "map", "P_5")
        ]
        rows += [("runid", "all", f"my-{tag}"), ("num_q", "all", 2), ("map", "all", 0.1)]
        source("".join(f"{m:<22}\t{topic}\t{v}\n" for m, topic, v in rows), f"{tag}.eval")
    assert read_scores(source(tmp_path / "bm25.eval")).systems == ["my-bm25"]
    joined = source((tmp_path / "bm25.eval").read_text() + (tmp_path / "dense.eval").read_text())
    assert read_scores(joined).scenarios[PLAIN].values["my-dense", "map"].tolist() == [0.75, 1]
    scores = read_scores(source(tmp_path / "{system}.eval"))
    assert (scores.systems, scores.measures) == (["bm25", "dense"], ["map", "P_5"])
    assert scores.scenarios[PLAIN].values["bm25", "map"].tolist() == [0.25, 0.5]


def ratings_in(file, **settings):
    study = make_study({"user-study": {"ratings": file.path, **settings}}).user_study
    answers = read_judgments(study.ratings, "rating", study).answers
    return list(zip(*(answers[name].to_pylist() for name in ("question", "system", "value")), strict=True))


@pytest.mark.parametrize("kind", ["csv", "tsv", "xlsx"])
def test_a_qualtrics_export(source, tmp_path, kind):
    names = ["Status", "Progress", "Duration (in seconds)", "Finished", "ResponseId", "trust", "condition"]
    words = ["Response Type", *names[1:4], "Response ID", "I trust this,\nmostly.", "condition"]
    imports = [json.dumps({"ImportId": name}) for name in names]
    answers = [[0, 100, 63, 1, "R_1", "Somewhat disagree", "A"], [0, 100, 4, 1, "R_2", "Strongly agree", "B"]]
    path = tmp_path / f"export.{kind}"
    if kind == "xlsx":
        pd.DataFrame([words, *answers], columns=names).to_excel(path, index=False)
    else:
        options = {"sep": "\t", "encoding": "utf-16"} if kind == "tsv" else {}
        pd.DataFrame([words, imports, *answers], columns=names).to_csv(path, index=False, **options)
    assert ratings_in(source(path)) == [("trust", "A", 2), ("trust", "B", 5)]


def test_unfinished_responses_can_be_left_out(source):
    rows = "Finished,ResponseId,trust\nFinished,Response ID,I trust it\nTrue,R_1,4\nFalse,R_2,1\n"
    file = {"path": source(rows).path, "where": {"Finished": True}}
    study = make_study({"user-study": {"ratings": file}}).user_study
    assert read_judgments(study.ratings, "rating", study).answers["value"].to_pylist() == [4]


def test_agreement_labels_follow_the_scale(source):
    file = source("rater,system,trust\nr,A,Disagree\nr,B,Somewhat agree\ns,A,Agree\n")
    with pytest.raises(UserError, match=r"scale: \[1, 7\]"):
        ratings_in(file)
    assert [value for *_, value in ratings_in(file, scale=[1, 7])] == [2, 5, 6]


@pytest.mark.parametrize("name", ["beir", "mind", "spark-als", "trec-eval"])
def test_a_file_that_is_not_in_its_named_format_is_refused(read, source, name):
    with pytest.raises(UserError, match=f"not laid out as `format: {name}`"):
        read(source("user,item\n1,a\n", format=name))


@pytest.mark.parametrize(
    "statuses",
    [
        [
            "Survey Preview",
            "IP Address",
            "Survey Test",
            "Spam",
            "Imported",
            "Offline Survey Preview",
            "Offline",
        ],
        [1, 0, 2, 8, 4, 17, 16],
    ],
)
def test_qualtrics_previews_tests_and_spam_are_no_raters(source, statuses):
    def read(statuses, **settings):
        rows = "".join(f"{status},R_{n},{n % 5 + 1}\n" for n, status in enumerate(statuses))
        path = source("Status,ResponseId,trust\nResponse Type,Response ID,I trust it\n" + rows).path
        study = make_study({"user-study": {"ratings": {"path": path, **settings}}}).user_study
        return read_judgments(study.ratings, "rating", study)

    judgments = read(statuses)
    assert judgments.answers["value"].to_pylist() == [2, 5, 2]
    assert "previews, tests and spam left out: 4" in judgments.reading
    assert len(read(statuses, where={"Status": "(filled)"}).answers) == 7
    with pytest.raises(UserError, match="only previews"):
        read(statuses[:1])
