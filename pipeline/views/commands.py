"""The `docscore explain` command for a document in the tables, safe to paste into a shell."""

import shlex
from datetime import date

from docscore.transforms.core.text import printable
from docscore.transforms.settings.models import Settings
from docscore.transforms.store.records import RunRecord, record_path, records_newest_first


class ExplainCommands:
    """Each command names the inputs and settings of the run that last scored its day."""

    def __init__(self, output: str) -> None:
        self._output = output
        self._unread = records_newest_first(output)
        self._runs: dict[date, RunRecord] = {}

    def command(self, document_id: str, day: date, model: str | None = None) -> str:
        run = self.run_of(day)
        flags = {
            "--model": model,
            "--date": str(day),
            "--ground-truth": run.ground_truth if run else "GROUND_TRUTH",
            "--predictions": run.predictions if run else "PREDICTIONS",
        }
        if run and (run.settings_hash != Settings().hash or run.settings["slices"]):
            flags["--config"] = record_path(self._output, run.number)
        words = [word for flag, text in flags.items() if text is not None for word in (flag, text)]
        words = [*words, "--", document_id] if document_id[:1] == "-" else [document_id, *words]
        return " ".join(["docscore explain", *map(shell_word, words)])

    def run_of(self, day: date) -> RunRecord | None:
        while day not in self._runs and (run := next(self._unread, None)):
            self._runs = dict.fromkeys(run.days, run) | self._runs
        return self._runs.get(day)


def shell_word(text: str) -> str:
    """Quote an argument on one printable line. Control characters need $'…' (bash and zsh)."""
    if printable(text) == text:
        return shlex.quote(text)
    escaped = (
        chr(byte) if byte < 128 and chr(byte).isalnum() else f"\\x{byte:02x}"
        for byte in text.encode(errors="surrogateescape")
    )
    return f"$'{''.join(escaped)}'"
