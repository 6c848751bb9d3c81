from tests.metrics.conftest import case  # noqa: F401
