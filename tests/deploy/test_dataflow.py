"""The job request, built as Dataflow's launcher would build it. Nothing is submitted."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from docscore.transforms import storage
from docscore.transforms.schema.tables import TABLES
from docscore.transforms.store.tables import report_path
from tests.deploy.places import DEPLOY, METADATA
from tests.transforms.publish.nights import Nights, assert_same_tables, day, labels, predictions
from tests.transforms.storage.emulator import BUCKET, running_emulator

pytestmark = pytest.mark.external

IMAGE = "images.example/docscore:1"


@pytest.fixture(scope="module")
def launched():
    with running_emulator() as shim, pytest.MonkeyPatch.context() as patch:
        patch.setenv("STORAGE_EMULATOR_HOST", shim.url)
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        nights = Nights(f"gs://{BUCKET}/nightly")
        for on in range(3):
            nights.write(labels(30, on), predictions(30, on), name=str(on))
        requests = []
        shim.fail_before = lambda method, path: requests.append(path)
        arguments = [
            f"--ground_truth={nights.truth}",
            f"--predictions={nights.predicted}",
            f"--output={nights.output}",
            nights.config("[automation]\nthreshold = 0.95"),
            f"--date={day(2)}",
            "--lookback=1",
            "--replace=false",
            f"--sdk_container_image={IMAGE}",
            # What Dataflow adds.
            "--runner=DataflowRunner",
            "--project=a-project",
            "--region=europe-west4",
            "--job_name=docscore",
            f"--template_location=gs://{BUCKET}/staging/job_object",
            f"--staging_location=gs://{BUCKET}/staging",
            f"--temp_location=gs://{BUCKET}/temp",
            "--service_account_email=job@a-project.example",
            "--no_use_public_ips",
            "--subnetwork=regions/europe-west4/subnetworks/docscore",
            # What keeps it offline.
            "--no_auth",
            f"--dataflow_endpoint=http://localhost:{shim.server_port}",
        ]
        fence = Path(__file__).with_name("offline_launch.py")
        here = f"127.0.0.1:{shim.server_port}"
        done = subprocess.run(
            [sys.executable, fence, DEPLOY / "dataflow/launcher.py", *arguments],
            env=os.environ | {"GCE_METADATA_HOST": here, "GCE_METADATA_IP": here},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        yield SimpleNamespace(
            nights=nights,
            requests=list(requests),
            output_at_exit=nights.files(),
            job=storage.read_bytes(f"gs://{BUCKET}/staging/job_object"),
        )


def staged_graph(job):
    from apache_beam.portability.api import beam_runner_api_pb2

    url = json.loads(job)["environment"]["sdkPipelineOptions"]["options"]["pipelineUrl"]
    return beam_runner_api_pb2.Pipeline.FromString(storage.read_bytes(url))


def test_the_metadata_fits_googles_schema():
    from google.cloud.dataflow_v1beta3 import TemplateMetadata

    metadata = TemplateMetadata.from_json(json.dumps(METADATA))  # refuses an unknown key or type
    assert metadata.name
    assert all(found.name and found.label and found.help_text for found in metadata.parameters)


def test_the_launcher_neither_submits_nor_waits(launched):
    assert launched.requests
    assert all(re.match(r"/(\w+/)?storage/v1/", path) for path in launched.requests)
    assert launched.output_at_exit == {}


def test_the_request_is_a_batch_job_on_our_image(launched):
    from google.cloud.dataflow_v1beta3 import Job, JobType

    job = Job.from_json(launched.job)
    [pool] = job.environment.worker_pools
    assert job.type_ == JobType.JOB_TYPE_BATCH
    assert {image.container_image for image in pool.sdk_harness_container_images} == {IMAGE}
    assert job.environment.service_account_email == "job@a-project.example"
    # Workers have no internet, so there must be nothing for them to install or unpickle.
    assert {package.name for package in pool.packages} <= {
        "submission_environment_dependencies.txt"
    }


def test_the_staged_graph_alone_publishes_monitors_and_reports(launched, tmp_path):
    from apache_beam.options.pipeline_options import PipelineOptions
    from apache_beam.runners.portability.fn_api_runner import FnApiRunner
    from apache_beam.transforms.environments import EmbeddedPythonEnvironment

    graph = staged_graph(launched.job)
    for environment in graph.components.environments.values():
        environment.CopyFrom(EmbeddedPythonEnvironment.default().to_runner_api(None))
    FnApiRunner().run_via_runner_api(graph, PipelineOptions([]))

    nights = launched.nights
    files = nights.files()
    for table in TABLES:
        assert f"{table}/date={day(2)}/data.parquet" in files
    record = json.loads(files["_runs/000001.json"])
    assert list(record["days"]) == [str(day(1)), str(day(2))]
    assert record["new_alerts"] == []
    assert storage.exists(report_path(nights.output))
    expected = Nights(nights.root)
    expected.output = str(tmp_path)
    expected.run(f"--config={nights.root}/docscore.toml", f"--date={day(2)}", "--lookback=1")
    assert_same_tables(nights.tables(), expected.tables())
