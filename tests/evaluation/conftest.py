import pytest

from clevr_change import Dataset


@pytest.fixture(scope="session")
def truthful(planned):
    """A reference for each pair of `planned`."""
    return {pair.id: pair.captions[0] for pair in Dataset(planned)}
