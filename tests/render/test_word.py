import zipfile

import numpy as np
import pandas as pd


def test_a_study_in_a_projects_subfolder_gets_its_styles_and_a_bitmap_of_each_picture(
    tmp_path, command, needs
):
    needs("quarto")
    (tmp_path / "_quarto.yml").write_text("project: {type: default}\n")
    (folder := tmp_path / "reports").mkdir()
    scores = {"system": "A", "user": range(40), "score": np.linspace(0, 1, 40)}
    pd.DataFrame(scores).to_csv(folder / "scores.csv", index=False)
    (folder / "s.qmd").write_text("---\nrecreport: {scores: scores.csv, sections: [summary]}\n---\n")
    command("recreport", "report", folder / "s.qmd", "-o", tmp_path / "out", "--to", "docx")
    word = zipfile.ZipFile(tmp_path / "out" / "s.docx")
    assert sorted(name[-3:] for name in word.namelist() if "media/" in name) == ["png", "svg"]
    assert b'w:val="5F6672"' in word.read("word/styles.xml")
