"""An author's own template, which has no page and looks its results up."""

import numpy as np
import pytest

from recreport import UserError
from recreport.render.sections import as_plain_text, fill_sections
from recreport.render.vocabulary import Vocabulary

TEMPLATE = """
<% import "common.md.j2" as common %>
<< common.verdict(study, "B", "gain") >>
<< common.sparkline_table(study, "own-shapes", "gain", "Shapes.") >>
<< common.means_table(study, "own-means", study.metrics, "Means.") >>
<< common.tests_table("own-tests", rows("mean-difference"), "Tests.") >>
<< common.differences_table(study, "own-differences", "gain") >>
<< common.difference_ecdf(study, "own-ecdf", "gain") >>
<< rows("mean-difference") | clear("t-test-p-adjusted") | map(attribute="system") | join >> is
<< claim(measure="gain", statistic="mean-difference", system="B", versus="A").verdict >>.
"""


@pytest.fixture
def fill(written, long, tmp_path):
    base = np.random.default_rng(0).random(60)
    results = written(
        ["estimates", "distribution", "differences"], scores=long({"A": base, "B": 1.5 * base})
    ).results

    def with_template(text):
        (file := tmp_path / "mine.md.j2").write_text(text)
        sections = fill_sections(vocabulary := Vocabulary(results), {"estimates": file})
        body = next(section.body for section in sections if section.name == "estimates")
        return as_plain_text(body), [display.id for display in vocabulary.displays]

    return with_template


def test_it_gets_the_shared_displays_and_the_claims(fill):
    text, ids = fill(TEMPLATE)
    assert "clearly better" in text and "B is better." in text
    assert ids[:5] == ["own-shapes", "own-means", "own-tests", "own-differences", "own-ecdf"]


def test_its_misspelt_statistic_is_named(fill):
    with pytest.raises(UserError, match=r"mine\.md\.j2: no analysis gives the statistic 'meen'"):
        fill('<< rows("meen") >>')
