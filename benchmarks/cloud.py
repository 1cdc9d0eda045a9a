"""The job on gs://, against an emulator on loopback, beside the same files on disk.

bash .ci/install/gcs.sh && uv run --extra gcp python -m benchmarks.cloud [DOCUMENTS ...]
"""

import os
import sys
import tempfile
from pathlib import Path

import tests.conftest  # noqa: F401  (switches off the look-ups for credentials)
from benchmarks.measure import measure
from benchmarks.orders import write_orders
from docscore.transforms import storage
from tests.transforms.storage.emulator import BUCKET, running_emulator


def run(root):
    inputs = "--ground-truth", f"{root}/ground_truth", "--predictions", f"{root}/predictions"
    return measure("docscore", "run", *inputs, "--output", f"{root}/output")


if __name__ == "__main__":
    with running_emulator() as emulator:
        os.environ.update(STORAGE_EMULATOR_HOST=emulator.url, no_proxy="127.0.0.1")
        for documents in map(int, sys.argv[1:] or (100, 1_000_000)):
            with tempfile.TemporaryDirectory() as folder:
                write_orders(folder, documents)
                remote = f"gs://{BUCKET}/{documents}"
                for path in Path(folder).rglob("*.parquet"):
                    storage.write_bytes(f"{remote}/{path.relative_to(folder)}", path.read_bytes())
                run(folder)  # compiles the kernels
                print(f"{documents:,} documents on disk: {run(folder)}; on gs://: {run(remote)}")
