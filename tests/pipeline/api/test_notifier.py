"""Telling people, through the command: nothing is lost, nothing repeats, no URL gets out."""

import json
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from docscore import DocscoreError, UsageError, launch
from docscore.beam import runners
from docscore.beam.flags import beam_options
from tests.deploy.places import DEPLOY
from tests.pipeline.api.webhook import SECRET, Webhook
from tests.transforms.publish.faults import Child, signal_at
from tests.transforms.publish.nights import Nights, day, labels, predictions
from tests.transforms.publish.promises import is_commit

FAULTY = 7  # the day on which every total is wrong
TONIGHT = f"--date={day(FAULTY)}"


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    nights = Nights(tmp_path_factory.mktemp("history"))
    for on in range(FAULTY + 1):
        total = "VALUE" if on == FAULTY else "10.5"
        nights.write(labels(60, on), predictions(60, on, total=total), name=str(on))
    nights.run(f"--end-date={day(FAULTY - 1)}")
    return nights.root


@pytest.fixture
def nights(history, tmp_path, tmp_path_factory, monkeypatch, caplog):
    """A week of stored days and a faulty one to come. In the end, no file or log has the secret."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("temporary")))
    shutil.copytree(history, tmp_path, dirs_exist_ok=True)
    yield Nights(tmp_path)
    files = [*tmp_path.rglob("*"), *Path(tempfile.tempdir).rglob("*")]
    stored = b"".join(bytes(f) + (f.read_bytes() if f.is_file() else b"") for f in files)
    assert SECRET.encode() not in stored
    assert SECRET not in str([record.getMessage() for record in caplog.get_records("call")])


@pytest.fixture
def webhook():
    with Webhook() as server:
        yield server


def run(nights, *flags, exit_code=0):
    result = nights.run(*flags, exit_code=exit_code)
    assert SECRET not in result.output
    return result


def request(nights, **more):
    places = {"ground_truth": nights.truth, "predictions": nights.predicted}
    days = launch.Days(day(FAULTY), day(FAULTY))
    return launch.Request(**places, output=nights.output, days=days, **more)


def after_commit(number):
    changes, send = [], signal_at("", number)

    def before_change(count, change):
        if any(map(is_commit, changes)):
            send(count, change)
        changes.append(change)

    return before_change


def test_a_new_alert_is_sent_once_with_its_id(nights, webhook, monkeypatch):
    monkeypatch.setenv("DOCSCORE_NOTIFY", webhook.url)
    run(nights, TONIGHT, "--dry-run", "--fail-on-alert", exit_code=3)
    run(nights, "--date=never", "--dry-run", exit_code=2)
    assert webhook.take() == []
    alerts = json.loads(run(nights, TONIGHT, "--json").stdout)["new_alerts"]
    [text] = webhook.take()
    assert alerts and all(f"(alert {alert['alert_id']})" in text for alert in alerts)
    assert "VALUE" not in text
    run(nights, TONIGHT, "--fail-on-alert")
    assert webhook.take() == []


@pytest.mark.slow
def test_sigterm_just_after_the_commit_still_ends_in_exit_3(nights):
    arguments = nights.arguments(TONIGHT, "--fail-on-alert")
    assert Child(arguments, after_commit(signal.SIGTERM)).wait()[0] == 128 + signal.SIGTERM
    assert "_runs/000002.json" in nights.files()
    assert "New alerts" in run(nights, TONIGHT, "--fail-on-alert", exit_code=3).stdout
    run(nights, TONIGHT, "--fail-on-alert")


@pytest.mark.slow
def test_an_alert_outlasts_kill_after_kill(nights, webhook):
    flags = TONIGHT, "--fail-on-alert", "--notify", webhook.url
    points = after_commit(signal.SIGKILL), signal_at("POST /"), signal_at("_told/.reported")
    for point, sent in zip(points, (0, 0, 1), strict=True):
        exit_code, log = Child(nights.arguments(*flags), point).wait()
        assert (exit_code, len(webhook.take()), SECRET in log) == (-signal.SIGKILL, sent, False)
        for old in sorted(Path(nights.output, "_runs").iterdir())[:-1]:
            old.unlink()
    run(nights, *flags, exit_code=3)
    assert webhook.take() == []


def test_a_webhook_that_was_down_gets_the_alert_later_and_the_other_no_second(nights, webhook):
    with Webhook() as down:
        down.status = 503
        flags = TONIGHT, "--notify", webhook.url, f"--notify={down.url}"
        result = run(nights, *flags, "--json", exit_code=1)
        assert "URL 2 (JSON): it answered with status 503" in result.stderr
        assert "stay owed" in json.loads(result.stdout)["error"]
        [text] = webhook.take()
        run(nights, TONIGHT, "--fail-on-alert", exit_code=3)  # without URLs, it passes the debt on
        down.status = 200
        run(nights, *flags, "--date=never", exit_code=2)  # even a run that fails settles it
        assert down.take()[1:] == [text]
        assert len(webhook.take()) == 1


def test_a_day_without_input_is_sent_once_and_trips_each_time(nights, webhook):
    flags = f"--date={day(FAULTY + 1)}", "--lookback=1", "--fail-on-alert", "--notify", webhook.url
    for _ in range(2):
        run(nights, *flags, exit_code=3)
    [text] = webhook.take()
    assert f"There was no input on {day(FAULTY + 1)}." in text


def test_a_record_from_before_the_markers_owes_nothing(nights, webhook):
    record = nights.json(TONIGHT)
    assert record["new_alerts"]
    Path(nights.output, "_runs/000002.json").write_text(json.dumps(record | {"moves": []}))
    shutil.rmtree(Path(nights.output, "_told"))
    run(nights, TONIGHT, "--fail-on-alert", "--notify", webhook.url)
    assert webhook.take() == []


def test_a_job_that_nobody_waits_for_reports_until_one_succeeds(nights, monkeypatch):
    execute = runners.execute
    monkeypatch.setattr(runners, "execute", lambda build, *_, **__: execute(build, beam_options()))

    def night():
        job, _ = launch.submit(request(nights, beam_flags=["--runner=PortableRunner"]))
        return json.loads(nights.files()[f"_runs/{job.number:06d}.json"])["new_alerts"]

    report = Path(nights.output, "report.html")
    report.unlink()
    report.mkdir()
    with pytest.raises(DocscoreError, match="but not the report"):
        night()
    report.rmdir()
    assert night()
    assert not night()


@pytest.mark.parametrize(
    ("flags", "exit_code", "words"),
    [
        (["--date=2020-01-01"], 1, "Nothing could be scored"),
        (["--config=absent.toml"], 2, "absent.toml"),
        (["--lookback=-1"], 2, "Invalid value"),
        (["--date"], 2, "Option"),
        (["--no-wait", "--runner=PortableRunner"], 2, "must wait"),
        (["--output_executable_path=job.jar", "--runner=PortableRunner"], 2, "must wait"),
        ([f"--notify=nope://{SECRET}"], 2, "URL 2 cannot be used"),
        ([f"--notify={SECRET}"], 2, "URL 2 cannot be used"),
        (["--notify="], 2, "URL 2 cannot be used"),
        ([f"json://127.0.0.1/{SECRET}"], 2, "Unexpected argument"),
        ([f"--notfy=json://127.0.0.1/{SECRET}"], 2, "Did you mean --notify?"),
        ([f"--notify json://127.0.0.1/{SECRET}"], 2, "has a flag"),
        (["--lookback", f"json://127.0.0.1/{SECRET}"], 2, "Invalid value"),
        (["--num_workers", f"json://127.0.0.1/{SECRET}"], 2, "invalid int"),
    ],
)
def test_a_failed_run_is_sent(nights, webhook, flags, exit_code, words):
    printed = nights.refused("--notify", webhook.url, *flags, exit_code=exit_code)
    [text] = webhook.take()
    assert text.startswith("docscore: the run failed")
    assert words in text and words in printed
    assert SECRET not in printed + text


def test_a_failure_that_cannot_be_sent_says_both(nights, webhook):
    webhook.status = 500
    printed = run(nights, "--notify", webhook.url, "--date=never", exit_code=2).stderr
    assert "never" in printed and "could not be sent" in printed


def test_an_empty_variable_is_pointed_out(nights, monkeypatch):
    monkeypatch.setenv("DOCSCORE_NOTIFY", "")
    assert "DOCSCORE_NOTIFY is empty" in run(nights, "--date=never", exit_code=2).stderr


def test_spark_that_does_not_start_is_a_failed_run(nights, webhook, tmp_path):
    script = [DEPLOY / "spark/local.sh", *nights.arguments()[1:]]
    path = f"{Path(sys.executable).parent}:/usr/bin:/bin"
    variables = {"PATH": path, "HOME": tmp_path, "JAVA_HOME": tmp_path}
    variables["DOCSCORE_NOTIFY"] = webhook.url
    assert subprocess.run(script, env=variables, capture_output=True).returncode == 1
    [text] = webhook.take()
    assert "could not be started on Spark" in text


def test_from_python_no_worker_gets_the_url(nights, webhook, monkeypatch):
    execute, shipped = runners.execute, []

    def spy(build, options, *more, **named):
        shipped.append(pickle.dumps((build, options.get_all_options())))
        return execute(build, options, *more, **named)

    monkeypatch.setattr(runners, "execute", spy)
    with pytest.raises(UsageError, match="cannot be used"):
        launch.run(request(nights), notify="nope://")
    assert not shipped
    webhook.status = 500
    with pytest.raises(DocscoreError, match="The tables are published"):
        launch.run(request(nights), notify=[webhook.url])
    webhook.status = 200
    assert launch.run(request(nights), notify=webhook.url).new_alerts
    assert len(webhook.take()) == 1
    assert SECRET.encode() not in b"".join(shipped)
