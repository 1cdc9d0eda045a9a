"""These fail when Beam changes a private part that `beam/internals.py` relies on."""

import traceback

import apache_beam as beam
import pytest

from docscore.beam.internals import FlagParser, local_workers_are_busy, users_error
from docscore.transforms.core.errors import UsageError


def run(step):
    with beam.Pipeline("FnApiRunner") as pipeline:
        _ = pipeline | beam.Create([0]) | "Our step" >> beam.Map(step)


def refuse(_):
    raise UsageError("Two\nlines.")


def test_the_parser_knows_the_flags_of_every_runner():
    wanted = {"--direct_num_workers", "--spark_master_url", "--temp_location", "--job_endpoint"}
    assert wanted <= set(FlagParser().flags)
    given = FlagParser().parse_args(["--direct_num_workers=3"])
    assert (given.direct_num_workers, given.direct_running_mode) == (3, "in_memory")


def test_the_note_that_beam_adds_to_an_error_is_removed():
    with pytest.raises(UsageError, match="Our step") as raised:
        run(refuse)
    assert str(users_error(raised.value)) == "Two\nlines."


def test_an_error_is_recovered_from_the_traceback_that_a_cluster_sends():
    with pytest.raises(UsageError) as raised:
        run(refuse)
    error = users_error(RuntimeError("".join(traceback.format_exception(raised.value))))
    assert (type(error), str(error)) == (UsageError, "Two\nlines.")


def test_a_worker_is_busy_only_inside_a_bundle():
    def check(_):
        assert local_workers_are_busy()

    run(check)
    assert not local_workers_are_busy()
