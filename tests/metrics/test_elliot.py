import csv

import pytest

from recreport.data import PLAIN
from recreport.inputs import open_run, read_corpus
from recreport.metrics import parse_metric, reduce_run
from recreport.study import Source

OUR_NAMES = {
    "nDCG": "ndcg(gain=exp,shift=1)",
    "nDCGRendle2020": "ndcg(gain=binary)",
    "MAP": "mean-precision",
    **{name: name for name in ("Recall", "Precision", "HR", "F1", "MRR")},
}


def test_reproduces_elliots_own_log(real_data):
    folder = real_data("elliot-ml-small-2018")
    corpus = read_corpus({PLAIN: Source.model_validate(folder / "test.tsv")}, {})
    truth = corpus.truths[PLAIN]
    lists = open_run(Source.model_validate(folder / "recs" / "MostPop.tsv")).lists(corpus, truth)
    run = reduce_run(lists, corpus, truth, patience=0.8, hits_only=True)
    with next(folder.glob("performance/rec_cutoff_10_*")).open() as file:
        logged = next(row for row in csv.DictReader(file, delimiter="\t") if row["model"] == "MostPop")
    ours = {
        theirs: parse_metric(name, patience=0.8, cutoff=10).score(run, truth).mean()
        for theirs, name in OUR_NAMES.items()
    }
    assert ours == pytest.approx({name: float(logged[name]) for name in OUR_NAMES})
