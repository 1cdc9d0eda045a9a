"""HTML pages: the morning report, and the frame that every other view shares with it."""

from docscore.transforms import storage
from docscore.transforms.core.days import Days

NIGHTLY_TREND_DAYS = 90


def write_report(output: str, path: str, days: Days, trend_days: int = NIGHTLY_TREND_DAYS) -> None:
    """Report on the last stored day of `days`. Without a first day, trends span `trend_days`."""
    from .morning import render_report  # the other views need none of it

    storage.write_bytes(path, render_report(output, days, trend_days).encode())
