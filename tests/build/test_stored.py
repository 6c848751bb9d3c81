"""What recreport 0.1.0 and 0.2.0 wrote still opens whole: supplements on simulated data."""

import gzip
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from recreport import UserError
from recreport.build.verifying import verify
from recreport.results import Results

STORED = Path(__file__).with_name("stored-0.1.0")
OF_AN_INTERVAL = r": (low|high) was|(-p|-p-adjusted|detectable-difference|-holds) / "
# The changelog gives the upgrade step for each of these.
WITHHELD = r"/ (min|max|median|iqr|p\d+) /.*: value was .*, is blank"
REDEFINED = r"(-solid|probability-risky) / "
TABLE = pd.read_csv(STORED / "results.csv")


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_a_stored_study_runs_and_gives_its_supplements_numbers(version, tmp_path):
    # Both versions' studies read the same inputs.
    folder = shutil.copytree(STORED, tmp_path / "stored")
    shutil.copytree(STORED.with_name(f"stored-{version}"), folder, dirs_exist_ok=True)
    verdict = verify(folder / "study.qmd")
    assert verdict.supplement == folder and verdict.rows >= len(TABLE) > 200
    changed = [
        line for line in verdict.differences if not line.startswith("version") and "is new" not in line
    ]
    # Later methods may move an interval and what is read off it, but no estimate, and no row may go.
    assert [line for line in changed if not re.search(f"{OF_AN_INTERVAL}|{REDEFINED}|{WITHHELD}", line)] == []


def test_stored_results_load_whole(tmp_path):
    (tmp_path / "results.json").write_bytes(gzip.decompress((STORED / "results.json.gz").read_bytes()))
    results = Results.load(tmp_path)
    loaded = pd.DataFrame(results.rows.all())
    pd.testing.assert_frame_equal(
        loaded[["statistic", "value", "low", "high"]], TABLE[["statistic", "value", "low", "high"]]
    )
    assert len(results.curves) and results.measures["ndcg@5"].label == "nDCG@5"
    assert results.sections["gates"]["verdict"] == "pass"


@pytest.mark.parametrize("name", ["manifest.json", "results.csv"])
def test_a_damaged_supplement_is_named(tmp_path, name):
    (shutil.copytree(STORED, tmp_path / "copy") / name).write_text("")
    with pytest.raises(UserError, match="is damaged"):
        verify(tmp_path / "copy" / "study.qmd")
