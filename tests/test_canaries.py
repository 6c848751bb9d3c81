"""Plant ids, addresses, free text and one outlying value in each kind of study, and search its outputs.

A new kind of input belongs in `STUDIES`.
"""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml

import recreport
from recreport.render.figures import Figure
from recreport.render.report import Report
from recreport.render.writing import write_pages
from recreport.results import Results
from recreport.review.comment import pull_request_summary
from recreport.review.pages.gates import GatesPage

PEOPLE, ITEMS, OUTLIER = 120, 30, 86_753.09
EACH = np.arange(PEOPLE)
IDS = {
    "text": np.array([f"canary{at}x" for at in EACH]),
    "address": np.array([f"canary{at}@mail.example" for at in EACH]),
    "number": (7_310_000 + 83 * EACH + EACH**2 % 31).astype(str),
}
WORDS = np.array([f"my canary{chr(97 + at // 26)}{chr(97 + at % 26)} died" for at in EACH])
GATES = [{"better-than": "baseline"}]


def amounts(rng, count=PEOPLE):
    return np.r_[OUTLIER, rng.gamma(2, 20, count - 1)]


def people(ids, rng):
    """Attributes of every sort: a group, another user, an address, free text and an amount."""
    return pd.DataFrame(
        {
            "user": ids,
            "plan": np.where(EACH % 3, "free", "paid"),
            "buddy": ids[EACH % 4],
            "email": IDS["address"],
            "note": WORDS,
            "income": amounts(rng),
            "refund": np.r_[OUTLIER, np.zeros(PEOPLE - 1)],
        }
    )


GROUPS = ["plan", "buddy", "email", "note", "income", "refund"]


def ranked(ids, rng):
    items = np.argsort(rng.random((PEOPLE, ITEMS)))[:, :5].ravel()
    return pd.DataFrame({"user": ids.repeat(5), "item": items, "rank": np.tile(np.arange(1, 6), PEOPLE)})


def catalogue(ids):
    return pd.DataFrame({"item": EACH[:ITEMS], "seller_id": ids[EACH[:ITEMS] % 6 * 17]})


def lists(ids, rng):
    truth = ranked(ids, rng).drop(columns="rank").assign(rating=amounts(rng, 5 * PEOPLE))
    return {
        "truth": truth,
        "systems": {"Old": ranked(ids, rng), "New": ranked(ids, rng)},
        "metrics": ["ndcg@5"],
        "users": people(ids, rng),
        "user-groups": GROUPS,
        "items": catalogue(ids),
        "providers": "seller_id",
    }


def requests(ids, rng):
    """Other users stand in a table that has no user column."""
    tables = [ranked(ids, rng).assign(request=EACH.repeat(5)) for _ in range(3)]
    return {
        "truth": tables[0].drop(columns="rank"),
        "systems": {"Old": tables[1], "New": tables[2]},
        "metrics": ["ndcg@5"],
        "requests": people(ids, rng).assign(request=EACH).drop(columns="user"),
        "request-groups": ["buddy", "note"],
    }


def causes(ids, rng):
    """One seller's items vanish, and one buddy's friends lose everything."""
    study = lists(ids, rng)
    old = study["truth"][["user", "item"]].assign(rank=np.tile(np.arange(1, 6), PEOPLE))
    new = old.assign(item=np.where(EACH.repeat(5) % 4, old.item, (old.item + 7) % ITEMS))
    systems = {"Old": old, "New": new[new.item % 6 > 0]}
    return study | {"systems": systems, "user-groups": ["buddy"], "item-groups": ["seller_id"]}


def scores(ids, rng):
    table = pd.concat(people(ids, rng).assign(system=name, gain=amounts(rng)) for name in ("Old", "New"))
    return {"scores": table[["user", "system", "gain", "buddy", "email", "note"]], "user-groups": GROUPS[1:4]}


def review(ids, rng):
    table = pd.concat(
        pd.DataFrame({"user": ids, "system": name, "period": week, "ndcg": rng.random(PEOPLE)}).assign(
            gain=amounts(rng)
        )
        for name in ("Old", "New")
        for week in (1, 2)
    )
    study = {"scores": table, "metrics": ["gain", "ndcg"], "higher-is-better": ["gain"], "gates": GATES}
    return study | {"users": people(ids, rng), "user-groups": ["buddy", "income"]}


def experiment(ids, rng):
    log = people(ids, rng).assign(arm=np.where(EACH // 4 % 2, "control", "new"), revenue=amounts(rng))
    return {"online": {"log": log, "outcomes": ["revenue"], "groups": GROUPS}, "gates": GATES}


def impressions(ids, rng):
    log = ranked(ids, rng).rename(columns={"rank": "position"})
    click = np.r_[1, rng.integers(0, 2, len(log) - 1)]
    log = log.assign(click=click, spend=click * amounts(rng, len(log)), s=rng.random(len(log)))
    return {
        "log": log.merge(people(ids, rng)).assign(request=lambda rows: "r-" + rows.user),
        "outcomes": ["click", "spend"],
        "systems": {"Old": "logged", "New": {"score": "s"}},
        "user-groups": ["buddy", "email", "note"],
        "items": catalogue(ids),
        "item-groups": ["seller_id"],
    }


def explanations(ids, rng):
    pairs = pd.DataFrame({"user": ids, "item": EACH % ITEMS, "reference": WORDS, "wit": amounts(rng)})
    others = pd.Series(np.roll(ids, 1))
    texts = {
        "Copy": WORDS,
        "Quote": "A guest said " + pd.Series(np.roll(WORDS, 1)) + " and left",
        "Greet": "Dear " + pairs.user + ", like " + others + " (" + IDS["address"] + ") you will love it",
    }
    systems = {name: pairs.assign(text=text) for name, text in texts.items()}
    systems["Path"] = pairs.assign(text="fine", paths=pairs.user + " -knows-> " + others + " -likes-> inn")
    study = {"explanations": systems, "explanation-options": {"measures": ["wit"]}}
    return study | {"users": people(ids, rng), "user-groups": ["buddy", "note"]}


def user_study(ids, rng):
    """Thirty raters, one of them contrary, judge wordings that greet a user and name another."""
    rater, user, system = (axis.ravel() for axis in np.indices((30, 12, 2)))
    quality = np.clip(np.round(1 + user / 3 + rng.normal(0, 0.4, len(user))), 1, 5)
    ratings = pd.DataFrame(
        {
            "rater": ids[rater],
            "user": ids[50 + user],
            "item": user,
            "system": np.array(["Old", "New"])[system],
            "text": [f"Dear {ids[50 + at]}, {ids[50 + (at + 1) % 12]} liked it" for at in user],
            "clarity": np.where(rater, quality, 6 - quality),
            "note": WORDS[rater],
            "email": IDS["address"][rater],
        }
    )
    raters = people(ids, rng).rename(columns={"user": "rater"}).assign(buddy=ids[EACH % 2])[:30]
    return {"user-study": {"ratings": ratings, "raters": raters, "higher-is-better": ["clarity"]}}


STUDIES = {
    **dict.fromkeys([lists, requests, causes, scores, review, experiment, impressions], "unnamed user 1"),
    explanations: "Dear (a user), like (a user)",
    user_study: "Dear (a user), (a user) liked it",
}
"""Each kind of study, with a stand-in that shows that its canaries got as far as the results."""


def published(evaluation, folder):
    """Each output's name and text: stored results, pages, supplement, figures' data and comments."""
    evaluation.save(folder / "results")
    results = Results.load(folder / "results")
    results.refuse_if_too_few()
    write_pages(results, folder / "pages", SimpleNamespace(run=lambda tasks: [task() for _, task in tasks]))
    texts = {file.name: file.read_text("utf-8") for file in folder.rglob("*") if file.is_file()}
    texts["printed"] = repr(evaluation) + evaluation._repr_html_()
    if "gates" in results.sections:
        texts["comment"] = pull_request_summary(GatesPage(Report(results), results.sections["gates"]))
    return texts


def leaks(text, ids):
    """The canaries in a text, each with what stands around it. The outlier counts to three digits."""
    outlier = r"86[,. ]?(7[0-9]{2}|800)(?!\d)|8\.6[78]\d*e\+?0?4"
    pattern = rf"(?i)canary|(?<![\d.a-f])({'|'.join(ids)}|{outlier})"
    return [text[max(0, one.start() - 60) : one.end() + 20] for one in re.finditer(pattern, text)][:2]


@pytest.mark.parametrize(("study", "kind"), [(study, kind) for study in STUDIES for kind in IDS])
def test_nothing_published_holds_a_canary(study, kind, tmp_path, capsys, monkeypatch):
    # Drawing is slow, and a figure can show only what it is given.
    monkeypatch.setattr(
        Figure, "save", lambda one, file, width: file.write_text(repr((one.records, one.options)), "utf-8")
    )
    evaluation = recreport.evaluate(**study(IDS[kind], np.random.default_rng(0)))
    texts = published(evaluation, tmp_path) | {"messages": "".join(capsys.readouterr())}
    assert STUDIES[study] in texts["results.json"] + texts["results.csv"]
    assert not {name: found for name, text in texts.items() if (found := leaks(text, IDS["number"]))}


def test_the_search_finds_each_canary():
    for text in (*(ids[7] for ids in IDS.values()), WORDS[7], "86753.09", "86,753", "8.68e+04"):
        assert leaks(f"up to {text}.", IDS["number"])


def saved(settings, folder, name="study"):
    """The settings with each table saved as a file."""
    if isinstance(settings, dict):
        return {key: saved(value, folder, f"{name}-{key}") for key, value in settings.items()}
    if isinstance(settings, pd.DataFrame):
        settings.to_csv(folder / f"{name}.csv", index=False)
        return f"{name}.csv"
    return settings


@pytest.fixture
def build(tmp_path, command, needs, readable_text):
    """Builds a study as a user would. Gives what was printed, and the text of every file that appeared."""
    needs("quarto")

    def run(settings, formats):
        front_matter = yaml.safe_dump({"title": "T", "recreport": saved(settings, tmp_path)}, sort_keys=False)
        (tmp_path / "s.qmd").write_text(f"---\n{front_matter}---\n")
        inputs = set(tmp_path.iterdir())
        done = command(
            "recreport", "report", "s.qmd", "-o", "out", "--to", formats, cwd=tmp_path, check=False
        )
        files = [file for file in tmp_path.rglob("*") if file.is_file() and file not in inputs]
        return done, {file.name: readable_text(file) for file in files if file.suffix != ".png"}

    return run


def test_no_built_file_holds_a_canary(build):
    """One study has all kinds of evidence that can stand together, since a build is slow."""
    ids, rng = IDS["text"], np.random.default_rng(0)
    done, texts = build(
        scores(ids, rng)
        | explanations(ids, rng)
        | experiment(ids, rng)
        | user_study(ids, rng)
        | {"gates": []},
        "html,pdf",
    )
    assert done.returncode == 0, done.stderr
    assert "Dear (a user)" in texts["s.pdf"] and "output_type" in texts["evaluate.ipynb"]
    assert not {name: found for name, text in texts.items() if (found := leaks(text, IDS["number"]))}


def test_the_ids_in_an_error_reach_no_file(build):
    study = lists(IDS["text"], np.random.default_rng(0))
    done, texts = build(study | {"train": pd.DataFrame({"user": ["x", "y"], "item": ["p", "q"]})}, "html")
    assert done.returncode and "canary" in done.stderr
    assert not any(leaks(text, IDS["number"]) for text in texts.values())
