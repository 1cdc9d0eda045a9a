import uuid

import pytest

from tests.transforms.publish.conftest import own_temporary_folder  # noqa: F401
from tests.transforms.storage.emulator import BUCKET, running_emulator


@pytest.fixture
def shim(monkeypatch):
    with running_emulator() as shim:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", shim.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield shim


@pytest.fixture
def bucket(shim):
    return f"gs://{BUCKET}/{uuid.uuid4().hex}"


@pytest.fixture(params=["local", pytest.param("cloud", marks=pytest.mark.external)])
def folder(request, tmp_path):
    return str(tmp_path) if request.param == "local" else request.getfixturevalue("bucket")
