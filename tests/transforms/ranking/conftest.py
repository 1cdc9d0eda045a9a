import pytest

from tests.transforms.publish.nights import Nights


@pytest.fixture
def nights(tmp_path):
    return Nights(tmp_path)
