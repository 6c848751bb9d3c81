"""Two supplements side by side."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from recreport import UserError
from recreport.cli import commands

STORED = Path(__file__).parents[1] / "build" / "stored-0.1.0"


def compare(*arguments):
    return CliRunner().invoke(commands, ["compare", *map(str, arguments)], catch_exceptions=False).output


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STORED, tmp_path / "study-supplement")


def edit_manifest(folder, **changes):
    manifest = json.loads((folder / "manifest.json").read_text())
    for key, change in changes.items():
        manifest[key] = manifest[key] | change if isinstance(change, dict) else change
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_a_supplement_of_the_first_release_equals_its_copy(copy):
    assert "0 verdicts, 0 numbers, 0 inputs and 0 settings changed." in compare(STORED, copy.parent)


def test_it_names_the_verdict_number_gate_input_and_setting_that_changed(copy):
    rows = pd.read_csv(copy / "results.csv")
    main = rows.section == "estimates"
    rows.loc[main & (rows.statistic == "mean-difference"), ["value", "low", "high"]] = -0.5, -0.6, -0.4
    rows.loc[main & (rows.statistic == "t-test-p-adjusted"), "value"] = 0.001
    rows.loc[rows.statistic == "rows-fail", "value"] = 1
    rows.to_csv(copy / "results.csv", index=False)
    edit_manifest(copy, inputs={"popular.csv": "f" * 64}, settings={"baseline": "a|b <i> @team"})
    text = compare(STORED, copy)
    assert "2 verdicts, 2 numbers, 1 input and 1 setting changed." in text
    assert "| Gate 1 | pass | fail |" in text and "| clearly lower (−0.50) |" in text
    assert "| popular.csv | 023d240e32e8 | ffffffffffff |" in text
    assert r"| baseline | absent | a\|b \<i\> @&#8203;team |" in text


def test_a_stated_verdict_outranks_the_p_value(copy):
    header = "section,measure,statistic,system,versus,group,scenario,verdict"
    (copy / "verdicts.csv").write_text(
        f"{header}\nestimates,ndcg@5,mean-difference,Popular,Random,,,cannot tell\n"
    )
    assert "1 verdict, 0 numbers" in (text := compare(STORED, copy)) and "| cannot tell (" in text


def test_bad_input_is_refused_and_no_other_file_is_replaced(copy, tmp_path):
    (notes := tmp_path / "notes.md").write_text("Mine")
    with pytest.raises(UserError, match="did not write"):
        compare(STORED, copy, "-o", notes)
    assert compare(STORED, copy, "-o", tmp_path / "new.md") == (tmp_path / "new.md").read_text()
    with pytest.raises(UserError, match="is no supplement"):
        compare(STORED, notes)
    (copy / "results.csv").write_text("a,b\n1,2\n")
    with pytest.raises(UserError, match="is damaged"):
        compare(STORED, copy)
    edit_manifest(copy, format=2)
    with pytest.raises(UserError, match="later version"):
        compare(STORED, copy)
