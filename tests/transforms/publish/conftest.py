import tempfile

import pytest

from docscore.beam.scratch import Workspace
from docscore.transforms.storage.blocks import BlockStore
from tests.transforms.publish.nights import Nights


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path_factory, monkeypatch):
    folder = str(tmp_path_factory.mktemp("temporary"))
    monkeypatch.setenv("TMPDIR", folder)
    monkeypatch.setattr(tempfile, "tempdir", folder)


@pytest.fixture
def nights(tmp_path):
    return Nights(tmp_path)


@pytest.fixture
def inline_blocks(monkeypatch):
    """Makes local runs shuffle as on a cluster."""
    monkeypatch.setattr(Workspace, "blocks", BlockStore())
