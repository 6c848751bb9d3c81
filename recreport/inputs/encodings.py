"""The encodings that text files may have, and ids that were read in two of them."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from recreport.errors import UserError

_CODE_PAGES = (*(f"cp{page}" for page in range(1250, 1257)), "cp932", "gb18030", "cp949", "big5")
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", *_CODE_PAGES)
# Shorter ids in different scripts have the same bytes by chance.
_LEAST_LETTERS = 3
_MOST_IDS = 2000


def refuse_garbled(what: str, *sets_of_ids: pa.Array) -> None:
    """Refuse two ids that are the same bytes in different encodings, since they were meant to match."""
    first_with: dict[bytes, str] = {}
    for ids in sets_of_ids:
        for text in ids.filter(pc.invert(pc.string_is_ascii(ids)))[:_MOST_IDS].to_pylist():
            for encoding in ("utf-8", *_CODE_PAGES) if len(text) >= _LEAST_LETTERS else ():
                with suppress(UnicodeEncodeError):
                    if (other := first_with.setdefault(text.encode(encoding), text)) != text:
                        raise UserError(
                            f"The {what}s {other!r} and {text!r} are one name read in two encodings, so they "
                            "match nothing. Save the files as UTF-8, or set each one's `encoding:`."
                        )
