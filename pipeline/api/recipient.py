"""One URL to send to, through Apprise. The URL is a secret, and never leaves this file."""

import contextlib
import hashlib
import logging
import re
import threading
from collections.abc import Iterator
from typing import Any

from ..beam.quiet import quiet_beam
from ..views.messages import Message

_SECONDS_TO_SEND = 60
_HTTP_STATUS = re.compile(r"\berror=(\d{3})\b")
_TALKATIVE = ("apprise", "urllib3")


class Recipient:
    def __init__(self, url: str, service: Any) -> None:
        self._url, self._service = url, service

    @staticmethod
    def at(url: str) -> "Recipient | None":
        """Return the recipient, or None if Apprise cannot use the URL. Nothing is contacted."""
        with quiet_beam():  # Apprise logs a bad URL, and only guesses which parts to mask
            import apprise

            asset = apprise.AppriseAsset(
                app_id="docscore",
                storage_mode=apprise.PersistentStoreMode.MEMORY,
                # Its own pool of threads hangs after a fork, and a stuck one keeps Python alive.
                async_mode=False,
                service_timeout=0,
                interpret_emojis=False,
                http_redirects=False,  # a redirect to a login page would count as delivered
            )
            service = apprise.Apprise.instantiate(url, asset=asset)
        if service is None:
            return None
        service.optional = False  # or a failure would count as delivered
        service.overflow_mode = apprise.OverflowMode.SPLIT  # or a long text is cut or refused
        return Recipient(url, service)

    @property
    def service_name(self) -> str:
        return str(self._service.service_name)

    def fingerprint(self, salt: str) -> str:
        """Tell this URL from others. The hash is slow and short, as a URL may hold a password."""
        url, salted = (text.encode(errors="replace") for text in (self._url, salt))
        return hashlib.pbkdf2_hmac("sha256", url, salted, 200_000, dklen=4).hex()

    def send(self, message: Message) -> str | None:
        """Send the message. Return None, or why it failed, in words that are not the service's."""
        import apprise

        results: list[apprise.AppriseResult] = []

        def notify() -> None:
            with contextlib.suppress(Exception):  # its text may quote the URL
                client = apprise.Apprise(self._service, asset=self._service.asset)
                results.append(client.notify(message.body, message.title, message.kind, "text"))

        with _private_logs():
            thread = threading.Thread(target=notify, name="notify", daemon=True)
            thread.start()
            thread.join(_SECONDS_TO_SEND)
        if any(results):
            return None
        log = " ".join(entry.message for result in results for entry in result.logs())
        if status := _HTTP_STATUS.search(log):
            return f"it answered with status {status[1]}"
        return "it could not be reached, refused the message or took too long"


@contextlib.contextmanager
def _private_logs() -> Iterator[None]:
    """Keep the URL from the program's own log handlers. Apprise still collects its warnings."""
    loggers = [logging.getLogger(name) for name in _TALKATIVE]
    before = [(logger.handlers, logger.propagate) for logger in loggers]
    disabled = logging.root.manager.disable
    logging.disable(max(disabled, logging.INFO))
    for logger in loggers:
        logger.handlers, logger.propagate = [logging.NullHandler()], False
    try:
        yield
    finally:
        logging.disable(disabled)
        for logger, state in zip(loggers, before, strict=True):
            logger.handlers, logger.propagate = state
