import pytest

from tests.web.client import started


@pytest.fixture
def workspace(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture
def client(workspace):
    with started(workspace) as client:
        yield client
