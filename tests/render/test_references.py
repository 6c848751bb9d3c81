import re
from pathlib import Path

from recreport.render.references import BIBLIOGRAPHY, Work, find_work
from recreport.support.cache import PACKAGE, TEMPLATES


def test_a_key_gives_the_citation_and_the_reference():
    assert find_work("jarvelin2002") == Work(
        "Järvelin and Kekäläinen 2002",
        "Kalervo Järvelin and Jaana Kekäläinen. 2002. Cumulated gain-based evaluation of IR techniques. "
        "ACM Transactions on Information Systems 20(4), 422–446.",
    )
    assert find_work("Ann Lee. 2020. Mine.") == Work("Lee 2020", "Ann Lee. 2020. Mine.")


def test_the_bibliography_holds_exactly_what_is_cited():
    source = "".join(map(Path.read_text, [*TEMPLATES.rglob("*.j2"), *PACKAGE.rglob("*.py")]))
    keys = set(re.findall(r"(?m)^@\w+\{(\w+),", BIBLIOGRAPHY.read_text()))
    cited = {
        *re.findall(r'cite\("([a-z]+\d{4}[a-z]?)"\)', source),
        *re.findall(r'"([a-z]{2,}(?:19|20)\d\d)"', source),
    }
    assert cited == keys
    assert all(re.fullmatch(r"\D+ \d{4}", find_work(key).citation) for key in keys)
