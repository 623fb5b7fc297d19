import pytest

from clevr_change.captions import CaptionEngine


@pytest.fixture(scope="session")
def engine():
    return CaptionEngine()
