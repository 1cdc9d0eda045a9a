"""Failures that the user can fix, and doubts. Each is one message, never a traceback."""


class DocscoreError(Exception):
    """The run failed: an unreadable file, too many rejects, a guard, a lost race."""

    exit_code = 1


class UsageError(DocscoreError):
    """The flags, the settings or the shape of the input are wrong."""

    exit_code = 2


class AccessDenied(DocscoreError):
    """Cloud Storage refused a request, and would do so again."""


GATE_EXIT_CODE = 3


class Doubt(str):
    """A note which says that the figures may be better than the truth."""
