import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from recreport.cli import commands

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not shutil.which("quarto"), reason="Quarto is not installed")
def test_the_guides_commands_run_and_print_what_it_shows(tmp_path):
    guide = (ROOT / "docs" / "release-review.md").read_text(encoding="utf-8")
    script = "".join(re.findall(r"```bash\n(.*?)```", guide, re.DOTALL))
    command = f'recreport() {{ "{sys.executable}" -m recreport "$@"; }}\n'
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    subprocess.run(["bash", "-ec", command + script], cwd=tmp_path, env=environment, check=True)
    (shown,) = re.findall(r"```markdown\n(.*?)```", guide, re.DOTALL)
    # An ellipsis in the guide stands for the rest of its line.
    assert re.match(".+".join(map(re.escape, shown.split("…"))), (tmp_path / "summary.md").read_text("utf-8"))
    assert "All 3 gates are met" in (tmp_path / "release" / "release.html").read_text(encoding="utf-8")


def study(folder, gates):
    lines = [
        f"{system},{user},{(user % 5 + lift) / 10}"
        for system, lift in (("A", 0), ("B", 1))
        for user in range(50)
    ]
    (folder / "scores.csv").write_text("\n".join(["system,user,gain", *lines]))
    (folder / "study.qmd").write_text(f"---\nrecreport:\n  scores: scores.csv\n  gates: {gates}\n---\n")
    return str(folder / "study.qmd")


@pytest.mark.parametrize(("least", "verdict", "status"), [(0.5, "fail", 1), (0.3, "inconclusive", 3)])
def test_check_exits_to_match_the_verdict(tmp_path, least, verdict, status):
    result = CliRunner().invoke(commands, ["check", study(tmp_path, [{"at-least": least}])])
    assert result.exit_code == status
    assert f"### Release gates: {verdict}" in result.stdout


def test_check_refuses_a_study_without_gates_and_never_overwrites_an_input(tmp_path):
    assert "has no gates" in str(CliRunner().invoke(commands, ["check", study(tmp_path, [])]).exception)
    arguments = ["check", study(tmp_path, [{"at-least": 0}]), "-o", str(tmp_path / "scores.csv")]
    assert "would overwrite scores.csv" in str(CliRunner().invoke(commands, arguments).exception)


def test_an_earlier_pass_does_not_outlive_an_error(tmp_path):
    summary = tmp_path / "summary.md"
    CliRunner().invoke(commands, ["check", study(tmp_path, [{"at-least": 0}]), "-o", str(summary)])
    assert summary.read_text().startswith("### Release gates: pass")
    CliRunner().invoke(commands, ["check", study(tmp_path, [{"at-laest": 0}]), "-o", str(summary)])
    assert summary.read_text().startswith("### Release gates: error")
