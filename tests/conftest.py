import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Google's clients would otherwise look for a metadata server and for credentials.
os.environ.update(
    NO_GCE_CHECK="true",
    GCE_METADATA_HOST="127.0.0.1:9",
    GCE_METADATA_IP="127.0.0.1:9",
    CLOUDSDK_CONFIG=os.devnull,
)
os.environ.pop("GOOGLE_APPLICATION_CREDENTIALS", None)
os.environ.pop("DOCSCORE_NOTIFY", None)  # or every failing run would tell the developer's team

# A shell's background job ignores Ctrl-C, and so would the runs that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers(config):
    """Clusters, servers and browsers each need the whole machine."""
    return None if "not external" in config.option.markexpr else 0


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside the checkout")
    return folder
