import pytest

from cavum import api
from cavum.sinus.sample import sample_scan


@pytest.fixture(scope="session")
def sample():
    """The average head: diseased on the right, clear on the left."""
    return sample_scan()


@pytest.fixture(scope="session")
def sample_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("sample")


@pytest.fixture(scope="session")
def sample_result(sample, sample_folder):
    return api.sinus(sample, sample_folder)
