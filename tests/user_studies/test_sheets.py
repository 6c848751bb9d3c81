import pandas as pd
import pytest
from click.testing import CliRunner

from recreport.errors import UserError
from recreport.user_studies.with_explanations.commands import sheets

WORDS = {"Alpha": "=很好 good", "Beta": "poor"}
ONLY = ["user-study", "raters"]


@pytest.fixture
def write(tmp_path):
    rows = [
        (name, f"user{n % 6}", f"00{n}", f"{text} {n}") for name, text in WORDS.items() for n in range(30)
    ]
    pd.DataFrame(rows, columns=["system", "user", "item", "text"]).to_csv(tmp_path / "said.csv", index=False)
    (tmp_path / "study.qmd").write_text("---\nrecreport:\n  explanations: said.csv\n---\n")

    def write(*options, name="out"):
        arguments = [str(tmp_path / "study.qmd"), "-o", str(tmp_path / name), "--question", "use", *options]
        CliRunner().invoke(sheets, arguments, catch_exceptions=False)
        return tmp_path / name

    return write


def read(folder):
    return {file: pd.read_csv(file, dtype=str) for file in sorted((folder / "sheets").iterdir())}


def fill(folder, answer):
    for file, sheet in read(folder).items():
        sheet.assign(use=sheet.apply(answer, axis=1)).sample(frac=1, random_state=0).to_csv(
            file, sep=";", index=False
        )


def test_sheets_are_blind_balanced_shuffled_and_seeded(write):
    written = list(read(write("--raters", "5", "--items", "6")).values())
    everything = pd.concat(written)
    assert [len(sheet) for sheet in written] == [12] * 5
    assert set(everything.explanation.value_counts()) == {3} and everything.code.is_unique
    assert not any(word in everything.to_csv() for word in ("Alpha", "Beta", "user"))
    assert not everything.explanation.str.startswith("=").any()
    assert len({tuple(sheet.explanation.str.contains("good")) for sheet in written}) == 5
    assert pd.concat(read(write("--raters", "5", "--items", "6", name="again")).values()).equals(everything)


@pytest.mark.parametrize(
    ("kind", "answer", "key", "expected"),
    [
        ("rating", lambda row: 2 + 3 * ("good" in row.explanation), ("mean", "Alpha", ""), 5),
        ("vote", lambda row: "yes" if "good" in row.explanation else "no", ("mean", "Alpha", ""), 1),
        ("preference", lambda row: "A" if "good" in row.A else "b", ("preference", "Beta", "Alpha"), 0),
    ],
)
def test_answers_come_back_to_their_systems(write, written, kind, answer, key, expected):
    fill(folder := write("--kind", kind, "--items", "6"), answer)
    found = written(ONLY, user_study={"sheets": folder})
    assert found.row(f"{kind}:use", *key[:2], versus=key[2]).value == expected
    assert found.row("user-study", "flagged-raters").value == 0
    assert "blinded" in found.text("summary")


def test_a_sheet_may_come_back_as_a_workbook_beside_the_blank_one(write, written):
    file, sheet = read(folder := write("--items", "3")).popitem()
    sheet.assign(use=4).to_excel(file.with_name("mine.xlsx"), index=False)
    found = written(ONLY, user_study={"sheets": folder})
    assert [found.row("user-study", count).value for count in ("answers", "blank-answers")] == [6, 54]


def test_users_get_their_own_recommendations(write):
    folder = write("--own", "--raters", "4")
    recipients = pd.read_csv(folder / "recipients.csv").set_index("sheet").rater
    for file, sheet in read(folder).items():
        assert {f"user{int(text.split()[-1]) % 6}" for text in sheet.explanation} == {recipients[file.name]}


def test_answers_are_never_overwritten(write):
    write()
    with pytest.raises(UserError, match="not an empty folder"):
        write()


def test_empty_copied_and_altered_sheets_are_refused(write, written):
    folder = write()
    with pytest.raises(UserError, match="has been filled in"):
        written(ONLY, user_study={"sheets": folder})
    fill(folder, lambda row: 3)
    copy = folder / "sheets" / "z copy.csv"
    copy.write_bytes((folder / "sheets" / "sheet-01.csv").read_bytes())
    with pytest.raises(UserError, match=r"z copy.csv, line 2: this code was already answered"):
        written(ONLY, user_study={"sheets": folder})
    copy.write_text("code,use\nXYZ,3\n")
    with pytest.raises(UserError, match=r"line 2, column 'code': this code is not in"):
        written(ONLY, user_study={"sheets": folder})
