import runpy

import pytest

from docscore.cli.run import command
from tests.deploy.places import DEPLOY, METADATA

to_flags = runpy.run_path(DEPLOY / "dataflow/launcher.py")["to_flags"]


@pytest.mark.parametrize(
    ("arguments", "flags"),
    [
        (["--ground_truth=gs://a_b/x=1/*"], ["--ground-truth=gs://a_b/x=1/*"]),
        (["--replace=true"], ["--replace"]),
        (["--replace=false", "--config="], []),
        (["--temp_location=gs://a_b", "--no_use_public_ips"],) * 2,
        (["--sdk_container_image=a_b"],) * 2,
    ],
)
def test_parameters_become_flags(arguments, flags):
    assert to_flags(arguments) == flags


def test_the_template_offers_every_flag_that_does_not_need_waiting():
    given = [f"--{parameter['name']}=true" for parameter in METADATA["parameters"]]
    offered = {flag.partition("=")[0] for flag in to_flags(given)}
    flags = {flag for option in command.params for flag in option.opts if flag.startswith("--")}
    waiting = {"--dry-run", "--fail-on-alert", "--json", "--no-wait", "--notify"}
    assert offered == flags - waiting | {"--sdk_container_image"}
