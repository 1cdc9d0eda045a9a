from tests.transforms.storage.conftest import bucket, shim  # noqa: F401
