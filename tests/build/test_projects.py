"""Plain `quarto render` in a project with several studies, or several times at once."""

import os
import subprocess
import sys
import threading

import pandas as pd

from recreport.build.turns import end_turn, take_turn
from recreport.support.cache import TEMPLATES


def test_a_render_waits_until_the_other_ends_its_turn_or_dies(tmp_path):
    other = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    for end in (lambda: end_turn(tmp_path, other.pid), lambda: other.communicate(b"\n")):
        take_turn(tmp_path, other.pid)
        take_turn(tmp_path, other.pid)
        waiting = threading.Thread(target=take_turn, args=(tmp_path, os.getpid()), daemon=True)
        waiting.start()
        waiting.join(0.2)
        assert waiting.is_alive()
        end()
        waiting.join(60)
        assert not waiting.is_alive()
        end_turn(tmp_path, os.getpid())


def test_a_study_that_fails_in_quarto_leaves_the_others_their_supplements(tmp_path, command):
    parts = (TEMPLATES / "project" / "project.yml", TEMPLATES / "quarto" / "format.yml")
    (tmp_path / "_quarto.yml").write_text("\n".join(part.read_text() for part in parts))
    (reports := tmp_path / "reports").mkdir()
    pd.DataFrame({"user": range(20), "A": [n / 20 for n in range(20)]}).to_csv(reports / "s.csv", index=False)
    for name, section in (("a", "estimates"), ("b", "absent")):
        settings = "recreport: {scores: s.csv, sections: [estimates]}"
        placeholder = f'::: {{.recreport section="{section}"}}\n:::'
        (reports / f"{name}.qmd").write_text(f"---\ntitle: T\n{settings}\n---\n\n{placeholder}\n")
    failed = command("quarto", "render", "--to", "html", cwd=tmp_path, check=False)
    assert failed.returncode and "no section 'absent'" in failed.stderr
    output = tmp_path / "_output" / "reports"
    assert sorted(path.name for path in output.iterdir()) == ["a-supplement", "a.html"]
    assert (output / "a-supplement" / "results.csv").is_file()
