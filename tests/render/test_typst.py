import re

import pandas as pd

TEXTS = ["/ a b", "+ a b c", "= big room", "- good hotel", "1. x y", 'a -- b ... "c" \\ -5 // d']


def test_text_that_looks_like_typst_markup_prints_as_typed(tmp_path, command, needs):
    needs("quarto")
    systems = dict(zip(["/ s", "+ t", "= u", "- v", "1. w", "x--y"], TEXTS, strict=True))
    lines = [
        {"system": system, "user": user, "item": "i", "explanation": text, "reference": "a good room"}
        for system, text in systems.items()
        for user in range(12)
    ]
    pd.DataFrame(lines).to_csv(tmp_path / "texts.csv", index=False)
    settings = "{explanations: texts.csv, sections: [summary, explanation-cases]}"
    (tmp_path / "s.qmd").write_text(f"---\nrecreport: {settings}\n---\n")
    command("recreport", "report", tmp_path / "s.qmd", "-o", tmp_path / "out", "--to", "pdf")
    printed = re.sub(r"\s", "", command("pdftotext", "-raw", tmp_path / "out" / "s.pdf", "-").stdout)
    for system, text in systems.items():
        assert (system + text).replace(" ", "") in printed


def test_no_page_ends_on_a_cases_heading(tmp_path, command, needs):
    needs("quarto")
    lines = [
        {"system": system, "user": user, "item": "inn", "text": "long " * (user * 7 % 100) + "end"}
        for system in "AB"
        for user in range(90)
    ]
    pd.DataFrame(lines).assign(reference="a long end").to_csv(tmp_path / "texts.csv", index=False)
    settings = "{explanations: texts.csv, explanation-options: {cases: 10}, sections: [explanation-cases]}"
    (tmp_path / "s.qmd").write_text(f"---\nrecreport: {settings}\n---\n")
    command("recreport", "report", tmp_path / "s.qmd", "-o", tmp_path / "out", "--to", "pdf")
    printed = command("pdftotext", "-layout", tmp_path / "out" / "s.pdf", "-").stdout
    assert len(re.findall(r"(Best|Typical|Worst) \d+ +inn", printed)) == 30
    assert not re.search(r"inn\s+\d+\s*\f", printed)
