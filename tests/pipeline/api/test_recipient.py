import logging

import pytest

from docscore import DocscoreError
from docscore.api.recipient import Recipient
from docscore.views.messages import Message, alerts_message, failure_message
from tests.pipeline.api.webhook import SECRET, Webhook

MESSAGE = Message("warning", "title", "text")


@pytest.fixture
def webhook():
    with Webhook() as server:
        yield server


@pytest.mark.parametrize(("status", "options"), [(500, ""), (404, "?optional=yes"), (302, "")])
def test_only_a_success_counts_as_sent_and_no_log_has_the_url(webhook, caplog, status, options):
    caplog.set_level(1)
    webhook.status = status
    recipient = Recipient.at(webhook.url + options)
    assert recipient.send(MESSAGE) == f"it answered with status {status}"
    assert Recipient.at(f"nope://{SECRET}") is None
    logging.getLogger("urllib3").debug("heard again")
    assert caplog.messages == ["heard again"]
    assert SECRET not in repr(recipient)


def test_a_webhook_that_hangs_is_given_up(webhook, monkeypatch):
    monkeypatch.setattr("docscore.api.recipient._SECONDS_TO_SEND", 0.1)
    webhook.awake.clear()
    assert "took too long" in Recipient.at(f"{webhook.url}?rto=600").send(MESSAGE)


def test_a_long_message_is_split_and_not_cut(webhook, monkeypatch):
    monkeypatch.setattr("apprise.NotifyBase.request_rate_per_sec", 0)
    alerts = [{"date": "2026-03-02", "alert_id": f"id{n}", "message": "x " * 450} for n in range(6)]
    mattermost = Recipient.at(f"mmost://{webhook.address}/{SECRET}")
    assert mattermost.send(alerts_message(alerts, "/scores")) is None
    texts = [body["text"] for body in webhook.received]
    assert max(map(len, texts)) <= 4000
    assert all(f"id{n}" in "".join(texts) for n in range(6))


@pytest.mark.parametrize(
    "active",
    [
        *("@channel", "<!here>", "<at>all</at>", "<b>x</b>", "*x*", "_x_", "~x~", "`x`", "||x||"),
        *("[x](y)", "https://x", ":fire:", "&lt;", "\n# x", "\u202e"),
    ],
)
def test_users_text_stays_text(active):
    alert = {"date": "2026-03-02", "message": f"unit_price for shop {active} fell."}
    body = alerts_message([alert], "/scores").body
    assert active not in body
    assert body.startswith("2026-03-02: unit_price for shop ")


@pytest.mark.parametrize(
    "error",
    [
        ValueError("VALUE"),
        DocscoreError("In a.csv, the file's columns are `VALUE`, `a`VALUE`."),
        DocscoreError("A label has 'VALUE'."),
        DocscoreError("The job failed on its runner.\nValueError: VALUE"),
    ],
)
def test_a_failure_is_sent_without_what_it_quotes(error):
    assert "VALUE" not in failure_message(error, "/scores").body
