"""Sending a run's alerts or its failure. The launcher does it, so no worker gets a URL."""

import contextlib
import re
from collections.abc import Iterator, Sequence

from docscore.transforms import storage
from docscore.transforms.core.errors import DocscoreError, UsageError
from docscore.transforms.publish import owed
from docscore.transforms.publish.commit import LostRace
from docscore.transforms.store.records import RunRecord, newest_record

from ..views.messages import Message, alerts_message, failure_message
from .recipient import Recipient

_BETWEEN_URLS = re.compile(r"[\s,]+(?=[A-Za-z0-9]+://)")


def split_urls(texts: Sequence[str]) -> list[str]:
    """List each URL once. A text may hold several, with spaces or commas between them."""
    urls = (url for text in texts for url in _BETWEEN_URLS.split(text.strip()))
    return list(dict.fromkeys(urls))


class Notifier:
    """Without URLs it does nothing, and in a dry run it only checks them."""

    def __init__(self, urls: str | Sequence[str], output: str | None, dry_run: bool) -> None:
        urls = [urls] if isinstance(urls, str) else urls
        if not isinstance(urls, Sequence) or not all(isinstance(url, str) for url in urls):
            raise UsageError("`notify` must be a URL or a list of URLs, as text.")
        given = dict(enumerate(map(Recipient.at, split_urls(urls)), start=1))
        self.is_asked = bool(given)
        self._unusable = [number for number, found in given.items() if found is None]
        self._recipients = {n: found for n, found in given.items() if found and not dry_run}
        self._output = storage.absolute(output) if output and output.strip() else None

    def check(self) -> None:
        if self._unusable:
            raise UsageError(
                f"Notification URL {self._unusable[0]} cannot be used. It is not shown, since it "
                "is a secret. Write it as Apprise does, such as slack://..., mailtos://... or, for "
                "a webhook at https://HOST/PATH, jsons://HOST/PATH."
            )

    @contextlib.contextmanager
    def telling_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.tell_failure(error)
            raise

    def tell_failure(self, error: BaseException) -> None:
        """Send the failure, and the alerts that are owed. Add a note to `error` if that fails."""
        message = failure_message(error, self._output)
        if problems := [text for number in self._recipients if (text := self._to(number, message))]:
            error.add_note(f"This failure could not be sent to {', nor to '.join(problems)}.")
        # A race's winner sends its own alerts. An unusable URL must get them once it is mended.
        if not self._recipients or self._unusable or isinstance(error, LostRace):
            return
        with contextlib.suppress(DocscoreError, OSError):  # the output may be what is wrong
            record = newest_record(self._output) if self._output else None
            if record and (problem := self.send_owed(record)):
                error.add_note(problem)

    def send_owed(self, record: RunRecord) -> str | None:
        """Send the alerts of this run and of earlier ones. Return what went wrong, or None."""
        if not self._recipients or self._output is None:
            return None
        try:
            problems = self._send_alerts(record, self._output)
        except (DocscoreError, OSError) as error:
            return f"Cannot keep track of the alerts sent, so the next run sends them: {error}"
        if not problems:
            return None
        return (
            f"Alerts could not be sent to {', nor to '.join(problems)}. They stay owed, and the "
            "next run that notifies sends them."
        )

    def _send_alerts(self, record: RunRecord, output: str) -> list[str]:
        keys = list(owed.unsent(record, output))
        if not keys:
            return []
        problems = []
        for number, recipient in self._recipients.items():
            name = recipient.fingerprint(salt=output)
            if not (alerts := owed.unsent(record, output, name)):
                continue
            if problem := self._to(number, alerts_message(alerts.values(), output)):
                problems.append(problem)
            elif len(self._recipients) > 1:  # so that another's outage repeats nothing here
                owed.mark_sent(alerts, output, name)
        if not problems:
            owed.mark_sent(keys, output)
        return problems

    def _to(self, number: int, message: Message) -> str | None:
        recipient = self._recipients[number]
        reason = recipient.send(message)
        return reason and f"notification URL {number} ({recipient.service_name}): {reason}"
