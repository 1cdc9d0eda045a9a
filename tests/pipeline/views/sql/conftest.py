import pytest

from tests.pipeline.views.sql.engines import connect
from tests.pipeline.views.sql.traffic import shared_traffic


@pytest.fixture(scope="session")
def traffic(tmp_path_factory):
    return shared_traffic(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="session")
def database(traffic):
    with connect(traffic.output) as connection:
        yield connection
