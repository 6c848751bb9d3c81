import pytest

from recreport.errors import UserError
from recreport.metrics import Definition, Number, parse_metric, register, registry


@pytest.mark.parametrize(
    ("text", "name", "label"),
    [
        ("rbp", "rbp(0.8)", "RBP(0.8)"),
        ("RBP(patience = .50)", "rbp(0.5)", "RBP(0.5)"),
        ("rbp(0.8000001)", "rbp(0.8000001)", "RBP(0.8000001)"),
        ("rbp.95", "rbp(0.95)", "RBP(0.95)"),
        ("MRR", "rr", "RR"),
        ("HR@10", "hit@10", "Hit@10"),
        ("Hit Rate @ 5", "hit@5", "Hit@5"),
        ("ndcg_cut.10", "ndcg@10", "nDCG@10"),
        ("ndcg(gain=grade)", "ndcg", "nDCG"),
        ("ndcg@3(lenskit, exp)", "ndcg(gain=exp,discount=lenskit)@3", "nDCG(gain=exp,discount=lenskit)@3"),
        ("err(max_grade=4)", "err(max-grade=4)", "ERR(max-grade=4)"),
    ],
)
def test_names_are_canonical(text, name, label):
    metric = parse_metric(text, patience=0.8)
    assert (metric.name, metric.label) == (name, label)
    assert {parse_metric(name, patience=0.3)} == {metric}


def test_the_default_cutoff_yields_to_a_written_one():
    assert [parse_metric(text, patience=0.8, cutoff=5).name for text in ("ap", "ap@9")] == ["ap@5", "ap@9"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ndgc@10", "'ndgc@10'.*Did you mean 'ndcg'"),
        ("ndcg(gian=exp)", "Did you mean 'gain'"),
        ("ndcg(gain=binry)", "Did you mean 'binary'"),
        ("ndcg(exp,gain=binary)", "twice"),
        ("rbp(1)", "between 0 and 1"),
        ("rbp(nan)", "between 0 and 1"),
        ("rbp(high)", "a number"),
        ("hit(10)", "hit@10"),
        ("EE-L", "exposure sections"),
        ("hit@0", "whole number"),
        ("hit@k", "whole number"),
        ("ndcg(", "write it as"),
        ("", "write it as"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(UserError, match=message):
        parse_metric(text, patience=0.8)


def test_a_users_own_metric(case, monkeypatch):
    monkeypatch.setattr(registry, "_by_spelling", dict(registry._by_spelling))

    def loved(ranked, least):
        return ranked.total(ranked.grade >= least)

    register(Definition("loved", "Loved", loved, "Top hits.", parameters=(Number("least", "the grade", 5),)))
    assert case({"a": 5, "b": 4, "c": 5}).score("loved(4)@2", "abc") == [2]
    with pytest.raises(UserError, match="taken by 'rr'"):
        register(Definition("mrr", "Mine", loved, "A clash."))
