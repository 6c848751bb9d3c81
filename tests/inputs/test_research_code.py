"""What research frameworks and training scripts write."""

import json

import pytest

from recreport.errors import UserError
from recreport.evidence.imported import read_imported
from recreport.inputs.datasets import read_means
from recreport.inputs.headings import refuse_seeds_as_systems
from recreport.inputs.scores import read_scores
from recreport.study import make_study

USERS = range(12)
TRUTH = "user,item\n" + "".join(f"{user},{item}\n" for user in USERS for item in "abc")


def run(rows):
    lines = (f"{user},{item},{rank},{score}\n" for user in USERS for item, rank, score in rows)
    return "user,item,rank,score\n" + "".join(lines)


@pytest.mark.parametrize("names", [("NDCG@10", "Recall@10"), ("mine", "yours")])
def test_json_may_hold_its_users_inside(source, names):
    text = json.dumps({name: {user: user / 20 for user in USERS} for name in names})
    scores = read_scores(source(text, "scores.json"))
    assert (scores.systems, len(scores.user_ids)) == (list(names), 12)


def test_json_with_few_topics_and_many_metrics_is_not_turned(source):
    text = json.dumps({topic: {f"recall_{k}": 0.1 for k in (5, 10, 20)} for topic in ("cats", "dogs")})
    assert read_scores(source(text, "scores.json")).user_ids.to_pylist() == ["cats", "dogs"]


@pytest.mark.parametrize("shape", ["{0}_{1}", "{1}: {0}"])
def test_headings_that_join_systems_to_several_metrics_are_parted(source, shape):
    systems, measures = ["bpr", "bpr_plus"], ["ndcg@10", "recall_20", "latency"]
    header = ",".join(shape.format(system, measure) for system in systems for measure in measures)
    scores = read_scores(source(f"user,{header}\n" + "".join(f"{u},.1,.2,3,.4,.5,6\n" for u in USERS)))
    assert (scores.systems, scores.measures) == (systems, measures)
    assert next(iter(scores.scenarios.values())).values["bpr_plus", "recall_20"][0] == 0.5


def test_pyterrier_names_its_systems(source):
    rows = "".join(f"{name},{topic},AP,0.5\n" for name in ("BM25", "Ours") for topic in USERS)
    assert read_scores(source("name,qid,measure,value\n" + rows)).systems == ["BM25", "Ours"]


def test_one_column_beside_an_unnamed_index_has_a_header(source):
    scores = read_scores(source(",ndcg\n7,0.5\n9,0.25\n", columns={"user": 1}))
    assert scores.user_ids.to_pylist() == ["7", "9"]


@pytest.mark.parametrize(("ranks", "doubt"), [((3, 2, 1), "puts the lowest"), ((0, 0, 0), "is the same")])
def test_a_rank_that_belies_the_score_is_asked_about(read, source, ranks, doubt):
    text = run(list(zip("bac", ranks, (0.9, 0.5, 0.1), strict=True)))
    with pytest.raises(UserError, match=doubt):
        read(TRUTH, text)
    assert read(TRUTH, source(text, columns={"score": "score"})).lists()["0"] == "b a c"


def test_distances_in_the_order_of_their_ranks_need_no_setting(read):
    assert read(TRUTH, run([("b", 1, 0.1), ("a", 2, 0.5), ("c", 3, 0.9)])).lists()["0"] == "b a c"


def test_rows_that_were_saved_again_count_once(read):
    text = run([("b", 1, 0.9), ("a", 2, 0.5), ("c", 3, 0.1)]) + "0,b,1,0.9\n0,a,2,0.5\n"
    assert read(TRUTH, text).lists()["0"] == "b a c"


def test_sets_have_no_order_but_arrays_do(read, source):
    text = 'user,items\n0,"{b, a, c}"\n'
    with pytest.raises(UserError, match="holds sets"):
        read(TRUTH, text)
    for settled in source(text, columns={"score": "none"}), text.replace(" ", ""):
        assert read(TRUTH, settled).lists() == {"0": "b a c"}


@pytest.mark.parametrize("name", ["x_label", "split"])
def test_numbered_sides_of_a_split_are_asked_about(read, source, name):
    text = f"userID,itemID,rating,{name}\nu,a,5,0\nu,b,5,1\nu,c,5,2\n"
    with pytest.raises(UserError, match="training and test"):
        read(text)
    assert read(source(text, where={name: 2})).grades() == {"u": {"c": 5}}
    assert len(read(source(text, columns={"split": "none"})).grades()["u"]) == 3


def test_lists_may_have_their_users_in_an_index_that_counts(read, source):
    text = ",0,1,2\n0,b,a,c\n1,b,c,a\n"
    assert read(TRUTH, source(text, format="lists")).lists() == {"0": "b a c", "1": "b c a"}


def dump(**fields):
    return "".join(json.dumps({"user_id": user, **fields}) + "\n" for user in USERS)


@pytest.mark.parametrize("step", [1, -1])
def test_one_file_may_hold_both_the_truth_and_the_lists(read, source, step):
    fields = [("ground_truth", [1, 2]), ("predictions", [5, 1, 9])]
    both = source(dump(**dict(fields[::step])), "both.jsonl")
    assert read(both, both).mean("rr") == 0.5


@pytest.mark.parametrize("target", [{"item_id": "a"}, {"ground_truth": ["a", "b"]}, {"labels": "a1 b1"}])
def test_held_out_items_are_not_taken_for_the_list(read, source, target):
    text = dump(**target, topk=["x", "a"])
    with pytest.raises(UserError, match="could hold the recommended items"):
        read(TRUTH, source(text, "run.jsonl"))
    assert read(TRUTH, source(text, "run.jsonl", columns={"item": "topk"})).mean("rr") == 0.5


@pytest.mark.parametrize("target", [{"target": 1}, {"test": [1, 2]}])
def test_the_list_is_not_taken_for_the_truth(read, source, target):
    with pytest.raises(UserError, match="could hold the held-out items"):
        read(source(dump(recs=[5, 1], **target), "both.jsonl"))


@pytest.mark.parametrize(
    "fields", [{"items": ["a"], "history": [1, 2]}, {"item": "a", "rank": 1, "tags": [1]}]
)
def test_other_lists_beside_a_clear_one_need_no_setting(read, source, fields):
    assert read(TRUTH, source(dump(**fields), "run.jsonl")).mean("rr") == 1


def test_a_dumped_blank_is_no_provider(read):
    corpus = read(TRUTH, items="item,artist\na,\\N\nb,NULL\nc,Nan\n").corpus
    assert corpus.item_attributes["artist"].to_pylist() == [None, None, "Nan"]


def test_lists_of_a_sweep_are_not_asked_about_as_an_order(read):
    rows = [
        f"{u},{item},{at / 9},{alpha}\n"
        for u in USERS
        for alpha in (0.1, 0.5)
        for at, item in enumerate("abc")
    ]
    with pytest.raises(UserError, match="a list for each 'alpha'"):
        read(TRUTH, "user,item,score,alpha\n" + "".join(rows))


@pytest.mark.parametrize("cell", ["tensor(0.25)", "tensor(2.5e-01, device='cuda:0')", "np.float32(0.25)"])
def test_a_printed_tensor_is_its_number(source, cell):
    scores = read_scores(source(f'user,A\n1,"{cell}"\n2,"{cell}"\n'))
    assert next(iter(scores.scenarios.values())).values["A", "score"].tolist() == [0.25, 0.25]


def test_lists_of_an_unknown_score_say_how_to_save_them(source):
    with pytest.raises(UserError, match="Save a record for each system"):
        read_scores(source(json.dumps({"A": {"fit": [0.1, 0.2]}, "B": {"fit": [0.2, 0.3]}}), "s.json"))


def test_a_users_covariate_does_not_lead(source):
    rows = "".join(f"{system},{u},{u + 5},{u / (20 + at)}\n" for at, system in enumerate("AB") for u in USERS)
    study = make_study({"scores": source("model,user,hist_len,ndcg\n" + rows).path})
    assert read_imported(study, study.scores).measures == ["ndcg", "hist_len"]


def test_a_trackers_runtime_does_not_lead(source):
    means = read_means(source("Runtime,dataset,model,test/ndcg\n9,X,A,.1\n7,X,B,.2\n8,Y,A,.1\n6,Y,B,.2\n"))
    assert means.measures == ["test/ndcg", "Runtime"]


def test_a_trackers_user_is_the_author(source):
    text = "User,State,Runtime,model,dataset,ndcg\nann,finished,9,BPR,A,0.1\nbo,finished,8,Ours,A,0.2\n"
    means = read_means(source(text))
    assert (means.user_ids.to_pylist(), means.systems, means.measures[0]) == (["A"], ["BPR", "Ours"], "ndcg")


def test_a_models_size_does_not_lead_its_users_scores(source):
    rows = (f"M{size},{user},{size},{user / size}\n" for size in (32, 64) for user in USERS)
    given = source("model,user,emb_size,mine\n" + "".join(rows))
    assert read_imported(make_study({"scores": given}), given).measures == ["mine", "emb_size"]


@pytest.mark.parametrize(("column", "role"), [("run", "seed"), ("trial", "seed"), ("split", "repetition")])
def test_a_models_runs_are_not_merged_into_one_list(read, column, role):
    rows = (
        f"M,{u},{item},{at + n / 9},{n}\n" for u in USERS for n in (0, 1) for at, item in enumerate("abc")
    )
    with pytest.raises(UserError, match=f"columns: {{{role}: {column}}}"):
        read(TRUTH, f"model,user,item,score,{column}\n" + "".join(rows))


def test_only_the_seed_of_a_name_becomes_a_placeholder():
    with pytest.raises(UserError, match=r": BPR_seed=\{seed\}_e=50\.csv"):
        refuse_seeds_as_systems(["BPR_seed=0_e=50", "BPR_seed=1_e=50"])
