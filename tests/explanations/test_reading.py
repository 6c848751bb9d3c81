import numpy as np
import pandas as pd
import pytest

from recreport import evaluate
from recreport.errors import UserError
from recreport.explanations.inputs.counterfactuals import read_aspects, read_counterfactuals
from recreport.explanations.inputs.reading import read_explanations
from recreport.explanations.settings import UNNAMED, Explainer, ExplanationOptions
from recreport.study import Source


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return written


def read(options=None, **files):
    explainers = {name: Explainer.model_validate(file) for name, file in files.items()}
    return read_explanations(explainers, ExplanationOptions.model_validate(options or {}))


@pytest.mark.parametrize(
    "content",
    [
        "r1\ng1\n\nr2\n\n\nr3\ng3\n\n",
        "r1\r\ng1\r\n\r\nr2\r\n\r\n\r\nr3\r\ng3",
        "r1\nc\ng1\n\nr2\nc\n\n\nr3\nc\ng3\n\n\n\n",
    ],
)
def test_generated_txt_with_an_empty_explanation(write, content):
    explained = read(A=write("generated.txt", content))
    assert explained.reference.to_pylist() == ["r1", "r2", "r3"]
    assert explained.systems["A"].text.to_pylist() == ["g1", None, "g3"]
    assert explained.tokenizer == "whitespace"


def test_generated_txt_whose_first_review_looks_like_a_header(write):
    assert len(read(A=write("generated.txt", "review\ngreat , item , user\n\nr2\ng2\n\n"))) == 2


def test_generated_txt_out_of_step_names_the_line(write):
    with pytest.raises(UserError, match=r"generated.txt, line 6: .*out of step"):
        read(A=write("generated.txt", "r1\ng1\n\nr2\ng2\nmore\n\nr3\ng3\n\nr4\ng4\n\n"))


def test_files_without_ids_must_line_up(write):
    whole = write("a.txt", "r1\ng\n\nr2\ng\n\nr3\ng\n\n")
    with pytest.raises(UserError, match=r"b.txt, line 4: the reference 'r3' is not 'r2' as in a.txt, line 4"):
        read(A=whole, B=write("b.txt", "r1\ng\n\nr3\ng\n\n"))
    with pytest.raises(UserError, match=r"a.txt, line 7: b.txt has only 2"):
        read(A=whole, B=write("b.txt", "r1\ng\n\nr2\ng\n\n"))


def test_tables_are_matched_by_pair_whatever_their_order_and_dialect(write):
    explained = read(
        A=write("a.csv", "user,item,text,reference\n10,x,a10,r10\n2,x,a2,r2\n3,y,,r3\n"),
        B=write("b.txt", "Run of Monday\n\nUser ID;Item ID;Explanation\n2;x;b2\n\n10;x;b10\n"),
    )
    assert explained.user.to_pylist() == ["2", "3", "10"]
    assert explained.systems["A"].text.to_pylist() == ["a2", None, "a10"]
    assert explained.systems["A"].given.all()
    assert explained.systems["B"].text.to_pylist() == ["b2", None, "b10"]
    assert explained.systems["B"].given.tolist() == [True, False, True]
    assert explained.tokenizer == "unicode"


def test_systems_that_disagree_about_the_truth_are_refused(write):
    with pytest.raises(UserError, match=r"b.csv, line 3: the true features .* a.csv, line 2"):
        read(
            A=write("a.csv", "user,item,features,true_features\n1,x,p,p|q\n2,x,p,p|q\n"),
            B=write("b.csv", "user,item,features,true_features\n2,x,p,q|p\n1,x,p,q\n"),
        )


@pytest.mark.parametrize(
    "cell",
    [
        "pool|free wifi",
        "pool; free wifi",
        "pool, free wifi",
        "['pool', 'free wifi']",
        "['pool' 'free wifi']",
        '["pool","free wifi"]',
        ["pool", "free wifi"],
    ],
)
def test_lists_in_cells(cell):
    frame = pd.DataFrame({"user": [1, 2], "item": [1, 2], "features": [cell, None]})
    assert read(A=frame).systems["A"].features.to_pylist() == [["pool", "free wifi"], []]


@pytest.mark.parametrize(
    "content",
    [
        "user,item,evidence,weights\n1,x,7|8,0.5|0.25\n2,x,9,1\n",
        "user,item,evidence,weights\n1,x,7 8,0.5 0.25\n2,x,9,1\n",
        'user,item,evidence,weights\n1,x,"[7, 8]","[0.5, 0.25]"\n2,x,[9],[1]\n',
        "user;item;evidence;weight\n1;x;7;0,5\n2;x;9;1\n1;x;8;0,25\n",
    ],
)
def test_evidence_with_weights_in_a_cell_or_a_row_each(write, content):
    system = read(A=write("a.csv", content)).systems["A"]
    assert system.evidence.to_pylist() == [["7", "8"], ["9"]]
    assert system.weights.to_pylist() == [[0.5, 0.25], [1]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "user,item,evidence,weights\n1,x,7|8,1|2\n2,x,7|8,1\n",
            r"line 3, column 'weights': 1 weights for the 2",
        ),
        ("user,item,evidence,weights\n1,x,7|8,1|2\n2,x,7|8,1|high\n", r"line 3, column 'weights'"),
        ("user,item,text\n1,x,a\n,x,b\n", r"line 3, column 'user'"),
        ("user,item,text\n1,x,a\n2,x,b,c\n3,x,d\n", r"line 3: expected 3 fields"),
        ("user,item,words\n1,x,a\n", "no column of text, features"),
        ("user,item,text\n1,x," + "a" * 50_001, "line 2.*longer than the limit"),
    ],
    ids=range(6),
)
def test_malformed_tables(write, content, message):
    with pytest.raises(UserError, match=message):
        read(A=write("a.csv", content))


def test_a_pair_explained_twice_is_kept_and_counted(write):
    system = read(A=write("a.csv", "user,item,text\n1,x,a\n1,x,b\n")).systems["A"]
    assert system.text.to_pylist() == ["a", "b"]
    assert system.audit == {"repeated_pairs": 1}


def test_a_predicted_rating_is_no_text(write):
    explained = read(A=write("a.csv", "user,item,prediction,target,features\n1,x,4.5,4,pool\n"))
    assert explained.systems["A"].text is None
    assert explained.reference is None


def test_one_file_names_its_systems(write):
    explained = read(**{UNNAMED: write("all.csv", "system,user,item,text\nA,1,x,a\nB,1,x,b\n")})
    assert {name: system.text.to_pylist() for name, system in explained.systems.items()} == {
        "A": ["a"],
        "B": ["b"],
    }


def test_reviews_and_vocabulary_from_their_own_files(write):
    options = {
        "reviews": write("sentiment.txt", "1,x,paint:great:1,size:small:-1\n9,x,box:ok:0\n"),
        "vocabulary": write("features.txt", "paint\n\nbattery life\n"),
    }
    explained = read(options, A=write("a.csv", "user,item,text\n1,x,a\n2,x,b\n"))
    assert explained.true_features.to_pylist() == [["paint", "size"], None]
    assert explained.vocabulary.to_pylist() == ["paint", "battery life"]
    del options["vocabulary"]
    explained = read(options, A=write("a.csv", "user,item,text\n1,x,a\n"))
    assert explained.vocabulary.to_pylist() == ["paint", "size", "box"]
    with pytest.raises(UserError, match="no user and item in common"):
        read(options, A=write("a.csv", "user,item,text\n5,x,a\n"))


@pytest.mark.parametrize(
    ("folder", "file", "count"),
    [
        ("expl-peter-steam", "generated.txt", 26_635),
        ("expl-xrec", "amazon.jsonl", 3_000),
    ],
)
def test_real_files(real_data, folder, file, count):
    assert np.count_nonzero(read(A=real_data(folder) / file).systems["A"].given) == count


def test_logged_lists_by_rank_or_in_one_cell(write):
    long = (
        "user,explained,condition,item,rank\n1,a,Without,c,2\n1,a,Without,a,3\n1,a,Without,b,1\n1,a,only,,\n"
    )
    wide = "user,explained,variant,items\n1,a,necessity,b|c|a\n1,a,sufficiency,\n"
    for content in long, wide:
        (probe,) = read_counterfactuals(Source.model_validate(write("lists.csv", content)), 2).probes
        assert probe.lists == {"without": ["b", "c"], "only": []}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,a,without,b\n1,a,only,a\n2,a,without,b\n", "line 4.*no list for 'only'"),
        ("1,a,withot,b\n", "line 2.*Did you mean 'without'"),
    ],
)
def test_malformed_logged_lists(write, rows, message):
    with pytest.raises(UserError, match=message):
        read_counterfactuals(
            Source.model_validate(write("lists.csv", "user,explained,condition,item\n" + rows)), 2
        )


def test_aspects(write):
    file = write("aspects.csv", "Topic,Term,Probability\n1,pool,0.2\n1,spa,0.1\nfood,soup,0.3\n")
    assert read_aspects(Source.model_validate(file))[0] == {
        "1": {"pool": 0.2, "spa": 0.1},
        "food": {"soup": 0.3},
    }


def test_generated_txt_in_a_folder_for_each_system(write, tmp_path):
    for name in ("PEPLER", "PETER"):
        (tmp_path / name).mkdir()
        write(f"{name}/generated.txt", f"r1\nby {name}\n\nr2\ng2\n\n")
    systems = read(**{UNNAMED: tmp_path / "{system}" / "generated.txt"}).systems
    assert {name: own.text[0].as_py() for name, own in systems.items()} == {
        "PEPLER": "by PEPLER",
        "PETER": "by PETER",
    }
    assert read(A=tmp_path / "PETER").systems["A"].text[0].as_py() == "by PETER"


def test_a_file_of_ratings_names_the_same_systems_as_explanations(write):
    file = write("rated.csv", "user,item,explanation_type,explanation,trust\nu,i,peer,x,4\nu,i,pop,y,2\n")
    assert list(read(**{UNNAMED: file}).systems) == ["peer", "pop"]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [({"user_groups": "age"}, "a user column"), ({"metrics": "bleu-4"}, "for ranked lists")],
)
def test_a_setting_that_explanations_cannot_follow_is_refused(write, own_cache, setting, cause):
    with pytest.raises(UserError, match=cause):
        evaluate(explanations=write("generated.txt", "r1\ng1\n\nr2\ng2\n\n"), **setting)


def test_logged_lists_of_several_systems_are_not_merged(write):
    rows = "system,user,explained,condition,item,rank\n1,u,a,without,b,1\n2,u,a,without,a,1\n"
    with pytest.raises(UserError, match="several systems"):
        read_counterfactuals(Source.model_validate(write("lists.csv", rows)), 2)
