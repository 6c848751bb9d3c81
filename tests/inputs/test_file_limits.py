"""Files that would overflow the stack or fill the memory are refused, and large real ones are not."""

import bz2
import gzip
import io
import json
import lzma
import zipfile

import numpy as np
import pyarrow as pa
import pytest

from recreport.errors import UserError
from recreport.study.loading import load_study
from recreport.support import limits

DEEP = "[" * 100_000 + "]" * 100_000
RECORD = '{"user": 1, "item": 2}\n'


@pytest.mark.parametrize(
    "text",
    [
        DEEP,
        '{"a":' * 100_000 + "1" + "}" * 100_000,
        RECORD * 300 + f'{{"user": 1, "item": {DEEP}}}\n',
        RECORD + '{"user": 1, "item":' + "[\n" * 100_000,
        f'{RECORD}{{"user": 1, "item": {DEEP}}}\n'.encode("utf-16"),
    ],
    ids=["lists", "mappings", "a late line", "over many lines", "utf-16"],
)
def test_deep_json_is_refused(read, text):
    with pytest.raises(UserError, match="nested too deeply"):
        read(text)


def test_brackets_in_strings_are_no_nesting(read):
    item = '\\"[{' * 100 + "\\"
    assert read(RECORD + json.dumps({"user": 2, "item": item})).grades()["2"] == {item: 1}


@pytest.mark.parametrize("value", [DEEP, "\n  " + "- " * 100_000 + "1"], ids=["flow", "block"])
def test_deep_front_matter_is_refused(tmp_path, value):
    (file := tmp_path / "study.qmd").write_text(f"---\nrecreport: {value}\n---\n")
    with pytest.raises(UserError, match="nested too deeply"):
        load_study(file)


def zipped(content, name="truth.csv"):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return stream.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lambda content: lzma.compress(content, preset=0),
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip": zipped,
}


@pytest.mark.parametrize("kind", [*PACKERS, "xlsx"])
def test_a_file_that_expands_without_reason_is_refused(read, monkeypatch, kind):
    monkeypatch.setattr(limits, "EXPANDED_BYTES", 2**20)
    pack = PACKERS.get(kind, lambda content: zipped(content, "xl/workbook.xml"))
    with pytest.raises(UserError, match="times its size"):
        read(pack(b"user,item\n" + b"\n" * 2**21))


@pytest.mark.parametrize("kind", PACKERS)
def test_a_real_table_may_be_of_any_size(read, monkeypatch, kind):
    monkeypatch.setattr(limits, "EXPANDED_BYTES", 10)
    items = np.random.default_rng(0).integers(1000, size=2000)
    text = "user,item\n" + "".join(f"{user},{item}\n" for user, item in enumerate(items))
    assert len(read(PACKERS[kind](text.encode())).truth) == 2000


@pytest.mark.parametrize("kind", PACKERS)
def test_a_compressed_file_that_was_cut_short_is_refused(read, kind):
    text = "user,item\n" + "".join(f"{user},{user}\n" for user in range(2000))
    with pytest.raises(UserError, match="Cannot read"):
        read(PACKERS[kind](text.encode())[:-40])
