"""Results as scripts print them: nested JSON, Markdown, and files whose headings differ."""

import json

import pytest

import recreport
from recreport.errors import UserError
from recreport.evidence.datasets import find_datasets
from recreport.inputs.scores import read_scores
from recreport.study.loading import make_study

LEVELS = {"A": 0.1, "B": 0.2}


def means(path, **settings):
    rows = recreport.evaluate(scores={"path": path, **settings}, resamples=200).results
    rows = rows.query("statistic == 'mean'").drop_duplicates("system")
    return dict(rows[["system", "value"]].round(6).to_numpy())


def nested(tmp_path, keys):
    tree = {name: {key: {"ndcg@10": level} for key in keys} for name, level in LEVELS.items()}
    (path := tmp_path / "results.json").write_text(json.dumps(tree))
    return path


def test_keys_that_name_seeds_need_no_setting(tmp_path):
    assert means(nested(tmp_path, ["seed_1", "seed_2"])) == LEVELS


@pytest.mark.parametrize(
    ("role", "keys"), [("dataset", ["Films", "Books"]), ("seed", "123"), ("user", "123")]
)
def test_levels_that_could_be_either_are_asked_about(tmp_path, role, keys):
    with pytest.raises(UserError, match=f"system: level 1, {role}: level 2"):
        means(path := nested(tmp_path, keys))
    assert means(path, columns={"system": "level 1", role: "level 2"}) == LEVELS


@pytest.mark.parametrize("settings", [{"proposed": "B"}, {"datasets": ["Films", "Books"]}])
def test_the_studys_names_settle_the_levels(tmp_path, settings):
    found = find_datasets(make_study({"scores": nested(tmp_path, ["Films", "Books"]), **settings}))[1]
    assert (found.systems, found.user_ids.to_pylist()) == (["A", "B"], ["Films", "Books"])


def test_a_level_that_is_left_over_may_be_people(tmp_path):
    with pytest.raises(UserError, match="user: level 2"):
        find_datasets(make_study({"scores": nested(tmp_path, ["Ann", "Bo"]), "proposed": "B"}))


@pytest.mark.parametrize(("prefix", "indent"), [("", None), ("u", 1), ("p", None)])
def test_a_flat_object_has_a_score_for_each_user(tmp_path, prefix, indent):
    for name, level in LEVELS.items():
        scores = {f"{prefix}{at}": level for at in range(20)}
        (tmp_path / f"{name}.json").write_text(json.dumps(scores, indent=indent))
    assert means(tmp_path / "{system}.json") == LEVELS


@pytest.mark.parametrize("rule", ["|:--|--:|", "| --: | :-: |", "|--|--|"])
def test_a_short_markdown_rule_is_no_row(tmp_path, rule):
    (path := tmp_path / "results.md").write_text(f"|model|ndcg@10|\n{rule}\n|A|0.1|\n|B|0.2|\n")
    assert means(path) == LEVELS


def test_score_files_may_spell_the_user_column_differently(tmp_path):
    for (name, level), heading in zip(LEVELS.items(), ["user", "user_id"], strict=True):
        (tmp_path / f"{name}.csv").write_text(
            f"{heading},ndcg\n" + "".join(f"{at},{level}\n" for at in range(20))
        )
    assert means(tmp_path / "{system}.csv") == LEVELS


def test_users_scores_may_stand_under_data_sets_with_no_metric(tmp_path):
    scores = {name: {f"user{n}": level for n in range(12)} for name, level in LEVELS.items()}
    (path := tmp_path / "results.json").write_text(json.dumps({"Films": scores}))
    study = find_datasets(make_study({"scores": path, "dataset": "Films", "proposed": "B"}))[0]
    found = read_scores(study.scores)
    assert (found.systems, len(found.user_ids)) == (["A", "B"], 12)


@pytest.mark.parametrize("settings", [{}, {"datasets": ["Films", "Books"]}])
def test_a_last_column_called_mean_is_no_data_set(tmp_path, settings):
    (path := tmp_path / "results.csv").write_text("model,Films,Books,Mean\nA,.11,.13,.12\nB,.21,.23,.22\n")
    found = find_datasets(make_study({"scores": path, "metrics": ["ndcg@10"], **settings}))[1]
    assert (found.systems, found.user_ids.to_pylist()) == (["A", "B"], ["Films", "Books"])
