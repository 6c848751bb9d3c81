"""MovieLens by name, downloaded once from GroupLens."""

import zipfile
from pathlib import Path

from recreport.errors import UserError, nearest
from recreport.support.cache import Cache
from recreport.support.progress import say

BASE_URL = "https://files.grouplens.org/datasets/movielens/"
# The checksums that GroupLens publishes. The "latest" sets change, so only their zips' own checksums apply.
NAMES: dict[str, str | None] = {
    "ml-100k": "md5:0e33842e24a9c977be4e0107933c0723",
    "ml-1m": "md5:c4d9eecfca2ab87c1945afe126590906",
    "ml-10m": "md5:ce571fd55effeba0271552578f2648bd",
    "ml-20m": "md5:cd245b17a1ae2cc31bb14903e1204af3",
    "ml-25m": "md5:6b51fb2759a8657d3bfcbfc42b592ada",
    "ml-32m": "md5:d472be332d4daa821edc399621853b57",
    "ml-latest-small": None,
    "ml-latest": None,
}


def fetch(name: str) -> Path:
    """The data set's zip."""
    import pooch

    if name not in NAMES:
        raise UserError(f"There is no MovieLens data set '{name}'. {nearest(name, NAMES)}")
    path = Cache.locate().root / "downloads" / f"{name}.zip"
    url = BASE_URL + path.name
    by_hand = f"Save {url} as {path}, or give `data:` the path of your own copy."
    if not path.exists():
        say(f"downloading {name} from GroupLens, whose licence forbids commercial use")
    path.parent.mkdir(parents=True, exist_ok=True)
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, NAMES[name], path.name, path.parent, downloader=pooch.HTTPDownloader(timeout=15))
    except OSError:
        raise UserError(f"Cannot download {name}. {by_hand}") from None
    except ValueError:
        raise UserError(f"The download of {name} does not match its checksum. {by_hand}") from None
    if not zipfile.is_zipfile(path):
        path.unlink()
        raise UserError(f"The download of {name} is not a zip file. {by_hand}")
    return path
