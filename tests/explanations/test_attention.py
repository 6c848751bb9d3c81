import pandas as pd
import pytest
from PIL import Image

from recreport.errors import UserError

CELLS = pd.DataFrame(
    {"row": ["spa", "spa", "gym"], "column": ["Secret", "Other", "Other"], "weight": [3, 1, -2]}
)


@pytest.fixture
def regions(tmp_path):
    Image.new("RGB", (800, 400), "red").save(tmp_path / "shoe.png")
    boxes = {"x": [0, 400], "y": [0, 100], "width": [400, 200], "height": [400, 100], "weight": [0.7, 0.3]}
    return pd.DataFrame({"image": "shoe.png"} | boxes)


def test_attention_is_drawn_three_ways_and_names_no_history(written, regions, tmp_path):
    paths = "ann -saw-> Secret -by-> Scott -made-> x|ann -saw-> Other -by-> Scott -made-> x"
    table = pd.DataFrame({"user": ["ann"], "item": "x", "paths": paths, "weights": "0.5|0.25"})
    system = {"table": table, "attention": CELLS, "regions": regions, "images": tmp_path}
    report = written(["explanation-cases"], explanations={"A": system})
    attention = report.pages["explanation-cases"].facts.attention
    assert attention.matrices[0].weights == [[3, 1], [None, -2]]
    assert attention.pictures[0].regions == [(0.5, 0.25, 0.25, 0.25, 0.3), (0, 0, 0.5, 1, 0.7)]
    (graph,) = attention.graphs
    assert [name for _, name in sorted(graph.nodes)] == ["a user", "(hidden)", "(hidden)", "Scott", "x"]
    assert [edge.weight for edge in graph.edges if edge.relation == "made"] == [0.75]
    assert "Secret" not in str(report.results.sections)
    for kind in "paths", "attention", "regions":
        report.displays[f"explanation-{kind}"].save(tmp_path / f"{kind}.svg", 6.7)
        assert "<path" in (tmp_path / f"{kind}.svg").read_text()

    options = {"quote-users": True}
    quoted = written(
        ["explanation-cases"], explanations={"A": {"attention": CELLS}}, explanation_options=options
    )
    assert quoted.pages["explanation-cases"].facts.attention.matrices[0].columns == ["Secret", "Other"]


@pytest.mark.parametrize(
    ("change", "cause"), [({"image": "../shoe.png"}, "has no image"), ({"x": 700}, "800 by 400 pixels")]
)
def test_regions_that_fit_no_image_are_refused(written, regions, tmp_path, change, cause):
    system = {"regions": regions.assign(**change), "images": tmp_path}
    with pytest.raises(UserError, match=cause):
        written(["explanation-cases"], explanations={"A": system})
