import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture
def small_tiles(monkeypatch):
    """Allows tiles and halos of 32 pixels, so that a small picture has seams."""
    from gcut.tiling.tile import BLOCK_SIDES

    monkeypatch.setitem(BLOCK_SIDES, 2, 32)


@pytest.fixture(scope="session")
def shared():
    """The folder of outside test files."""
    folder = os.environ.get("GCUT_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("GCUT_TEST_DATA does not name the folder of outside test files")
    return Path(folder)
