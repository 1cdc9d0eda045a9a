"""The module under OpenTofu and Google's provider. No cloud is involved."""

import base64
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from docscore.transforms.store.records import RunRecord
from tests.deploy.places import DEPLOY, METADATA, tool

pytestmark = pytest.mark.external


@pytest.fixture(scope="module")
def tofu(tmp_path_factory):
    root = tmp_path_factory.mktemp("deploy")
    module = root / "terraform"
    own_state = shutil.ignore_patterns(".terraform*", "*.tfstate*", "*.tfvars")
    shutil.copytree(DEPLOY / "terraform", module, ignore=own_state)
    shutil.copytree(DEPLOY / "dataflow", root / "dataflow")
    shutil.copy(Path(__file__).with_name("nightly.tftest.hcl"), module)
    (module / "settings.toml").write_text('slices = ["customer"]\n')

    def run(*arguments):
        done = subprocess.run(
            [tool("tofu/bin/tofu"), *arguments],
            cwd=module,
            env=os.environ | {"TF_CLI_CONFIG_FILE": os.devnull, "TF_CLI_ARGS": "-no-color"},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr
        return done.stdout

    # The installed provider is filed under Terraform's name for it, and OpenTofu has its own.
    wanted = root / "plugins" / re.search(r"provider\[(.+?)\]", run("providers"))[1]
    wanted.parent.mkdir(parents=True)
    shutil.copytree(tool("tofu/plugins/*/hashicorp/google"), wanted, copy_function=os.symlink)
    run("init", "-backend=false", f"-plugin-dir={root / 'plugins'}")
    return run


@pytest.fixture(scope="module")
def resources(tofu):
    messages = map(json.loads, tofu("test", "-json", "-verbose").splitlines())
    [state] = (message["test_state"]["values"] for message in messages if "test_state" in message)
    return {found["address"]: found["values"] for found in state["root_module"]["resources"]}


def test_the_module_is_valid_and_formatted(tofu):
    assert json.loads(tofu("validate", "-json"))["diagnostics"] == []
    tofu("fmt", "-check", "-diff")


def test_the_template_and_the_nightly_launch_fit_googles_schemas(resources):
    from google.cloud.dataflow_v1beta3 import ContainerSpec, LaunchFlexTemplateParameter

    template = ContainerSpec.from_json(
        resources["google_storage_bucket_object.template"]["content"]
    )
    variables = resources["google_workflows_workflow.nightly"]["user_env_vars"]
    launch = LaunchFlexTemplateParameter.from_json(variables["LAUNCH"])
    [target] = resources["google_cloud_scheduler_job.nightly[0]"]["http_target"]
    added = json.loads(json.loads(base64.b64decode(target["body"]))["argument"])
    given = {**launch.parameters, **added}

    assert given == {
        "ground_truth": "gs://labels/orders",
        "predictions": "gs://predictions/date=*/*.parquet",
        "output": "gs://a-project-docscore/output",
        "config": "gs://a-project-docscore/settings.toml",
        "date": "yesterday",
        "lookback": "7",
        "sdk_container_image": template.image,
    }
    for parameter in METADATA["parameters"]:
        value = given.pop(parameter["name"], None)
        if value is None:
            assert parameter.get("isOptional")
        else:
            assert all(re.fullmatch(pattern, value) for pattern in parameter.get("regexes", []))
    assert given == {}


def test_the_job_reads_the_inputs_and_writes_only_its_own_places(resources):
    grants = {
        (values.get("bucket"), values["role"], bool(values["condition"]))
        for address, values in resources.items()
        if "_iam_" in address and values["member"].startswith("serviceAccount:docscore-job@")
    }
    assert grants == {
        (None, "roles/dataflow.worker", False),
        (None, "roles/artifactregistry.reader", False),
        ("labels", "roles/storage.objectViewer", False),
        ("predictions", "roles/storage.objectViewer", False),
        ("a-project-docscore", "roles/storage.objectViewer", False),
        ("a-project-docscore", "roles/storage.objectUser", True),
        ("a-project-docscore-temp", "roles/storage.objectUser", False),
    }


@pytest.fixture
def night(resources):
    """Runs the workflow in an emulator, against a Dataflow and a bucket that follow a script."""
    workflow = resources["google_workflows_workflow.nightly"]

    def run(states, new_alerts=()):
        script = {"source": workflow["source_contents"], "states": states, "alerts": new_alerts}
        given = {"GOOGLE_CLOUD_PROJECT_ID": "a-project", "GOOGLE_CLOUD_LOCATION": "europe-west4"}
        done = subprocess.run(
            [tool("workflows/bin/python"), Path(__file__).with_name("workflow_run.py")],
            input=json.dumps(script),
            env=workflow["user_env_vars"] | given,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def test_a_quiet_night_scores_yesterday_and_tells_nobody(night):
    seen = night(["QUEUED", "RUNNING", "DONE"])
    [launch] = seen["launches"]
    assert launch["parameters"]["date"] == "yesterday"
    assert launch["parameters"]["ground_truth"] == "gs://labels/orders"
    assert (seen["failed"], seen["logs"]) == (False, [])


def test_new_alerts_are_logged_as_the_notification_expects(night, resources):
    assert "new_alerts" in RunRecord.model_fields
    [log] = night(["DONE"], [{"message": "Q fell"}, {"message": "F1 fell"}])["logs"]
    [condition] = resources['google_monitoring_alert_policy.notify["has new alerts"]']["conditions"]
    assert f'jsonPayload.event="{log["event"]}"' in condition["condition_matched_log"][0]["filter"]
    assert log["message"] == "2 new, such as Q fell"


@pytest.mark.parametrize(("state", "why"), [("FAILED", "FAILED"), ("RUNNING", "max_hours")])
def test_a_failed_or_endless_job_is_an_error(night, state, why):
    seen = night([state])
    [log] = seen["logs"]
    assert (seen["failed"], log["severity"]) == (True, "ERROR")
    assert why in log["message"]
    assert seen["cancelled"] == (state == "RUNNING")
