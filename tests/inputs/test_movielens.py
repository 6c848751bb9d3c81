import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from recreport.errors import UserError
from recreport.inputs import movielens, read_interactions

FLAGS = "|".join("0000000010000000010")
LAYOUTS = {
    "100k": {
        "u.data": "1\t9\t4\t900000000\n",
        "u.item": f"9|Un été à la cité des rêves (1999)|01-Jan-1999||http://x|{FLAGS}\n",
        "u.user": "1|24|F|writer|00501\n",
    },
    "1m": {
        "ratings.dat": "1::9::4::900000000\n",
        "movies.dat": "9::Un été à la cité des rêves (1999)::Drama|War\n",
        "users.dat": "1::F::24::3::00501\n",
    },
    "10m": {
        "ratings.dat": "1::9::4::900000000\n",
        "movies.dat": "9::Un été à la cité des rêves (1999)::Drama|War\n",
        "tags.dat": "1::9::fun::1\n",
    },
    "32m": {
        "ratings.csv": "userId,movieId,rating,timestamp\n1,9,4.0,900000000\n",
        "movies.csv": "movieId,title,genres\n9,Un été à la cité des rêves (1999),Drama|War\n",
    },
}


def zipped(path, layout):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in LAYOUTS[layout].items():
            archive.writestr(
                f"ml-{layout}/{name}", text.encode("latin-1" if layout in ("100k", "1m") else "utf-8")
            )
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_comes_with_its_users_and_genres(read, source, tmp_path, layout):
    data = read_interactions(source(zipped(tmp_path / "ml.zip", layout)))
    assert data.table.to_pylist() == [{"user": "1", "item": "9", "grade": 4, "timestamp": 9e8}]
    corpus = read(data.table, users=data.users, items=data.items).corpus
    assert corpus.item_attributes.select(["title", "genres"]).to_pylist() == [
        {"title": "Un été à la cité des rêves (1999)", "genres": "Drama|War"}
    ]
    if layout in ("100k", "1m"):
        assert corpus.user_attributes.select(["gender", "age", "zip"]).to_pylist() == [
            {"gender": "F", "age": "24", "zip": "00501"}
        ]


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Stands in for GroupLens on the loopback interface."""
    (folder := tmp_path / "site").mkdir()
    checksum = hashlib.md5(zipped(folder / "ml-1m.zip", "1m").read_bytes()).hexdigest()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("RECREPORT_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(movielens, "BASE_URL", f"http://127.0.0.1:{httpd.server_port}/")
        monkeypatch.setitem(movielens.NAMES, "ml-1m", f"md5:{checksum}")
        yield folder
        httpd.shutdown()


def test_a_name_downloads_once(server, source):
    path = movielens.fetch("ml-1m")
    (server / "ml-1m.zip").unlink()
    assert movielens.fetch("ml-1m") == path
    assert len(read_interactions(source(path)).table) == 1


@pytest.mark.parametrize(("name", "message"), [("ml-1m", "checksum"), ("ml-latest", "not a zip")])
def test_a_wrong_download_is_not_kept(server, tmp_path, name, message):
    (server / f"{name}.zip").write_text("<html>Sign in</html>")
    with pytest.raises(UserError, match=message):
        movielens.fetch(name)
    assert not list((tmp_path / "cache" / "downloads").iterdir())


def test_a_failed_download_says_where_to_put_the_zip(server, tmp_path):
    place = tmp_path / "cache" / "downloads" / "ml-1m.zip"
    (server / "ml-1m.zip").rename(tmp_path / "copy.zip")
    with pytest.raises(UserError) as refusal:
        movielens.fetch("ml-1m")
    assert str(place) in str(refusal.value)
    (tmp_path / "copy.zip").rename(place)
    assert movielens.fetch("ml-1m") == place
