"""One study of several data sets."""

import shutil

import numpy as np
import pandas as pd
import pytest

import recreport
from recreport.build.pipeline import Build
from recreport.build.supplement import _publishable_study
from recreport.errors import UserError
from recreport.evidence.seeds import seed_slots
from recreport.render.numbers import show
from recreport.results import Results
from recreport.study import load_study, make_study
from recreport.study.loading import split_study


def test_each_data_set_has_the_means_of_its_own_runs(written, paper):
    settings, means = paper
    report = written(**settings, proposed="Ours", table={"digits": 3, "spread": True})
    for (dataset, system), runs in means.items():
        name = {"pop": "Pop", "knn": "KNN", "ours": "Ours"}[system]
        assert report.row("hit@1", "mean", name, scenario=f"dataset={dataset}").value == pytest.approx(
            np.mean(runs)
        )
    ours, knn = means["A", "ours"], means["A", "knn"]
    lead = report.row("hit@1", "strongest-difference", "Ours", versus="KNN", scenario="dataset=A")
    assert lead.value == pytest.approx(np.mean(ours) - np.mean(knn))
    assert "Ours is better on 2 of 3 data sets, worse on 1." in report.text("summary")
    assert "about these data sets only" in report.text("summary")
    assert "leave out" in report.text("summary")

    table = report.displays["main"]
    assert table.header == ["Data set", "Metric", "Pop", "KNN", "Ours", "Improv."]
    first, _, last = table.lines
    assert first[4].text == f"{np.mean(ours):.3f}±{np.std(ours, ddof=1):.3f}"
    assert first[2].text == f"{means['A', 'pop'][0]:.3f}"
    assert first[5].text == show(np.mean(ours) / np.mean(knn) - 1, "change", 1)
    assert [(cell.strong, cell.underlined, cell.marked) for cell in first[2:5]] == [
        (False, False, False),
        (False, True, False),
        (True, False, True),
    ]
    assert last[3].text == "–" and last[2].strong and not last[4].marked and last[5].text.startswith("−")


def test_one_data_set_under_two_names_is_refused(written, paper, tmp_path):
    shutil.copytree(tmp_path / "A", tmp_path / "D")
    with pytest.raises(UserError, match="A and D agree in every result"):
        written(**paper[0])


def test_a_data_set_gives_what_it_would_alone_and_survives_storage(written, paper, tmp_path):
    settings, _ = paper
    whole = written(**settings)
    assert "Against Pop, Ours is better on 2 of 3 data sets, worse on 1." in whole.text("summary")
    systems = {name: path.replace("{dataset}", "B") for name, path in settings["systems"].items()}
    alone = written(["estimates"], **settings | {"truth": tmp_path / "B/test.csv", "systems": systems})
    whole.results.save(tmp_path)
    stored = Results.load(tmp_path)
    for row in alone.results.rows.select(["mean", "mean-difference"]):
        same = stored.rows.get(row, scenario="dataset=B")
        assert same[7:] == row[7:]
        assert stored.claim(same).verdict == alone.results.claim(row).verdict


def test_columns_give_what_paths_do(paper, tmp_path):
    settings, means = paper
    runs = pd.concat(
        pd.read_csv(file).assign(
            dataset=file.parent.name, system=file.stem.split("-")[0], seed=file.stem.split("-")[1]
        )
        for file in sorted(tmp_path.glob("*/*-*.csv"))
    )
    truth = pd.concat(pd.read_csv(tmp_path / name / "test.csv").assign(Dataset=name) for name in "ABC")
    for systems in runs, {name: own.drop(columns="system") for name, own in runs.groupby("system")}:
        evaluation = recreport.evaluate(**settings | {"truth": truth, "systems": systems})
        rows = evaluation.stored.rows.select("mean", scenario=[f"dataset={name}" for name in "ABC"])
        expected = {key: np.mean(own) for key, own in means.items()}
        assert {(row.scenario[-1], row.system): row.value for row in rows} == pytest.approx(expected)
    again = recreport.evaluate(scores=evaluation.per_user, resamples=100).stored
    assert again.rows.get(rows[-1]).value == pytest.approx(rows[-1].value)


def test_adding_or_changing_a_data_set_recomputes_only_that_one(paper, write_lists, tmp_path, capsys):
    settings, _ = paper

    def evaluated(names):
        recreport.evaluate(**settings, datasets=list(names), seed=7)
        return [line[-1] for line in capsys.readouterr().err.splitlines() if "the data set" in line]

    assert evaluated("AB") == ["A", "B"]
    assert evaluated("ABC") == ["C"]
    write_lists(tmp_path / "B/pop-0.csv", 0.5, seed=1)
    assert evaluated("ABC") == ["B"]


def test_data_sets_run_on_a_cluster(paper):
    distributed = pytest.importorskip("distributed")
    settings, means = paper
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, dashboard_address=None
    ) as cluster:
        results = recreport.evaluate(**settings, seed=8, scheduler=cluster.scheduler_address).stored
        assert cluster.workers[0].state.executed_count == 1 + 3
    row = results.rows.get(measure="hit@1", statistic="mean", system="Ours", scenario="dataset=C")
    assert row.value == pytest.approx(np.mean(means["C", "ours"]))


def test_a_gate_holds_on_every_data_set_unless_it_names_one(written, paper):
    gates = [
        {"better-than": "baseline"},
        {"better-than": "Pop", "scenario": "dataset=B"},
        {"statistic": "mean-rank", "at-most": 1.5},
    ]
    facts = written(**paper[0], proposed="Ours", gates=gates).pages["gates"].facts
    verdicts = [(gate.name.partition(":")[0], gate.verdict) for gate in facts.gates]
    assert verdicts[:4] == [("A", "pass"), ("B", "pass"), ("B", "pass"), ("C", "fail")]
    # Ours ranks first on two data sets of three, which says little of its mean rank.
    assert verdicts[4:] == [("Ours", "inconclusive")]
    with pytest.raises(UserError, match="dataset=D"):
        written(**paper[0], gates=[{"better-than": "Pop", "scenario": "dataset=D"}])


def test_an_entry_takes_settings_of_its_own(paper):
    settings, _ = paper
    study = make_study(settings | {"datasets": {"A": {"threshold": 1, "systems": {"KNN": None}}, "B": None}})
    a, b = study.dataset_studies.values()
    assert (a.threshold, list(a.systems)) == (1, ["Pop", "Ours"])
    assert (b.threshold, list(b.systems)) == (None, ["Pop", "KNN", "Ours"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"datasets": {"A": {"treshold": 1}}}, "Data set A: unknown setting 'treshold'"),
        ({"datasets": ["A", "D"]}, "Data set D"),
        ({"datasets": [{"A": {}}]}, "no dash"),
        ({"datasets": {"A": {"proposed": "Ours"}}}, "give it at the top"),
        ({"proposed": "Our"}, "Did you mean 'Ours'"),
        ({"baseline": "Pip"}, "is no system"),
    ],
)
def test_a_slip_is_named(paper, change, message):
    with pytest.raises(UserError, match=message):
        recreport.evaluate(**paper[0] | change)


def test_a_system_with_no_file_anywhere_is_a_slip(paper):
    with pytest.raises(UserError, match=r"systems\.New: no file fits"):
        make_study(paper[0] | {"systems": paper[0]["systems"] | {"New": "{dataset}/new.csv"}})


def test_the_published_study_names_no_outside_folder(paper, tmp_path):
    (file := tmp_path / "A" / "s.qmd").write_text(f"---\nrecreport: {paper[0]}\n---\n")
    file = file.rename(tmp_path / "C" / "s.qmd")
    text = _publishable_study(Build(file, split_study(file)[0], load_study(file), tmp_path))
    assert str(tmp_path) not in text and '"inputs/{dataset}/ours-{seed}.csv"' in text


def test_every_seed_is_scored_once():
    for seeds in {"a": list("12345"), "b": list("24")}, {"a": list("123"), "b": list("789"), "c": list("xy")}:
        slots = seed_slots(seeds | {"fixed": ["0"], "plain": []})
        for system, own in seeds.items():
            assert [slot.seeds[system] for slot in slots if system not in slot.repeated] == own
        assert all(slot.seeds["fixed"] == "0" and "plain" not in slot.seeds for slot in slots)


def test_one_data_set_with_unequal_seeds_gets_a_whole_report(written, paper, tmp_path):
    settings, _ = paper
    systems = {name: path.replace("{dataset}", "A") for name, path in settings["systems"].items()}
    report = written(**settings | {"truth": tmp_path / "A/test.csv", "systems": systems}, proposed="Ours")
    assert "Ours is better than KNN" in report.text("summary")


@pytest.mark.parametrize("metrics", ["ndcg@5,10,20, rr", ["ndcg@5", 10, 20, "rr"], ["ndcg@5,10,20", "rr"]])
def test_a_bare_number_is_a_further_cutoff(paper, metrics):
    assert make_study(paper[0] | {"metrics": metrics}).metrics == ["ndcg@5", "ndcg@10", "ndcg@20", "rr"]


def test_a_trained_data_set_stands_beside_one_of_lists(trained, paper):
    listed = {key: paper[0][key] for key in ("truth", "systems")}
    listed["systems"] = listed["systems"] | {"Random": None}
    report = trained(None, datasets={"Made": {}, "A": listed}, proposed="Pop", resamples=100)
    assert report.row("dataset", "users", scenario="dataset=Made").value == 100
    assert report.displays["main"].header[2:-1] == ["Pop", "Random", "KNN", "Ours"]
    assert "Made." in report.text("protocol", "methods")


def test_a_seed_column_that_tells_no_runs_apart_changes_nothing(write_lists, tmp_path):
    mean = write_lists(tmp_path / "a.csv", 0.5)
    lists = pd.read_csv(tmp_path / "a.csv")
    for seed in 42, lists.user % 4, lists.item:
        scored = recreport.score(tmp_path / "test.csv", {"A": lists.assign(seed=seed)}, "hit@1")
        assert scored.value.item() == pytest.approx(mean)


def test_labels_reach_every_part(written, paper):
    report = written(**paper[0], proposed="Ours", labels={"KNN": "Item kNN", "A": "Films", "Ours": "New"})
    assert report.displays["main"].header[2:] == ["Pop", "Item kNN", "New", "Improv."]
    assert report.displays["main"].lines[0][0].text == "Films"
    assert "New is better than Item kNN" in report.text("datasets")
