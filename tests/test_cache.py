from concurrent.futures import ThreadPoolExecutor

import pytest

from recreport.support.cache import Cache, content_digest


def test_a_failed_fill_leaves_nothing_to_serve(tmp_path):
    def fail(folder):
        (folder / "half").write_text("written")
        raise RuntimeError

    cache = Cache(tmp_path)
    with pytest.raises(RuntimeError):
        cache.folder("kind", "key", fail)
    folder = cache.folder("kind", "key", lambda folder: (folder / "whole").touch())
    assert [file.name for file in folder.iterdir()] == ["whole"]


def test_those_who_want_one_entry_at_once_fill_it_once(tmp_path):
    filled = []
    with ThreadPoolExecutor(4) as threads:
        folders = set(threads.map(lambda _: Cache(tmp_path).folder("kind", "key", filled.append), range(8)))
    assert len(filled) == len(folders) == 1


def test_content_counts_and_place_does_not(tmp_path):
    for name, text in {"a": "1,2", "b": "1,2", "c": "1,3"}.items():
        (tmp_path / name).write_text(text)
    a, b, c = (content_digest(tmp_path / name) for name in "abc")
    assert a == b != c


def test_a_borrowed_folder_is_never_shared_and_only_finished_work_is_kept(tmp_path):
    cache = Cache(tmp_path)
    with cache.borrow("tool") as first:
        (first / "kept").touch()
    with pytest.raises(KeyError), cache.borrow("tool") as second:
        with cache.borrow("tool") as third:
            assert [file.name for file in second.iterdir()] == ["kept"]
            assert not any(third.iterdir())
        raise KeyError
    with cache.borrow("tool") as fourth:
        assert not any(fourth.iterdir())
