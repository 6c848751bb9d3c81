from pathlib import Path

import pytest

from recreport.study import load_study

REPORTS = Path(__file__).parents[2] / "reports"


@pytest.fixture(scope="session")
def people(written):
    """The shipped example, whose simulator says what is planted."""
    study = load_study(REPORTS / "people.qmd")
    return written(**{name: getattr(study, name) for name in study.model_fields_set})
