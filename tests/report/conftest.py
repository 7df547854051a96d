import pytest

from tests.report.browsers import started


@pytest.fixture(scope="package", params=["chromium", "firefox"])
def engine(request, tmp_path_factory):
    with started(request.param, tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture
def browser(engine):
    """Any script error, dialog or request that the page's policy refuses fails the test."""
    engine.faults.clear()
    yield engine
    assert engine.faults == []
