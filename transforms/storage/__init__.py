"""Files on local disk or `gs://`. A missing file is a `FileNotFoundError` on both."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar

import pyarrow as pa

from ..core.errors import UsageError
from . import local
from .local import StoredFile as StoredFile

Item = TypeVar("Item")
Result = TypeVar("Result")

_REQUESTS_AT_ONCE = 32
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+]+://")


def is_remote(location: str) -> bool:
    return _URL.match(location) is not None


def absolute(location: str) -> str:
    """Return the location as an absolute path or URL, with `~` expanded."""
    if is_remote(location):
        return location.rstrip("/")
    return os.path.abspath(os.path.expanduser(location))


def join(location: str, *names: str) -> str:
    return "/".join([location.rstrip("/"), *names])


def list_files(location: str) -> list[StoredFile]:
    """List the file at `location`, or all files below it, in order of path. It may be absent."""
    return _files(location).list_files(location)


def list_names(folder: str) -> list[str]:
    """List the files and folders directly in `folder`, in order. The folder may be absent."""
    return _files(folder).list_names(folder)


def exists(path: str) -> bool:
    """Tell whether there is a file at `path`. A folder does not count."""
    return _files(path).exists(path)


def open_input(path: str, size: int | None = None) -> pa.NativeFile:
    """Open a seekable file that fetches only the bytes asked for. `size` spares a request."""
    return _files(path).open_input(path, size)


def read_bytes(path: str, offset: int = 0, length: int | None = None) -> bytes:
    return _files(path).read_bytes(path, offset, length)


def open_output(path: str, *, durable: bool = False) -> AbstractContextManager[Any]:
    """Open a binary file to write, and make its folders. A durable one outlasts a power cut."""
    return _files(path).open_output(path, durable)


def write_bytes(path: str, data: bytes) -> None:
    """Write or replace a file in one step: a reader finds the old one or the new one."""
    _files(path).write_bytes(path, data)


def create_once(path: str, data: bytes, *, draft: str) -> None:
    """Create a whole file in one step, unless it exists. Read it back to learn who won.

    A local file is first written at `draft`, a fresh path on the same disk.
    """
    _files(path).create_once(path, data, draft)


def move(source: str, target: str) -> None:
    """Replace `target` in one step. A missing source means that the move was made before."""
    _files(source).move(source, target)


def delete_folder(folder: str) -> None:
    """Delete everything below `folder`, while others may be doing the same."""
    _files(folder).delete_folder(folder)


def in_parallel(
    location: str, function: Callable[[Item], Result], items: Iterable[Item], local: int = 1
) -> Iterator[Result]:
    """Map `function` over `items` in order, with many at once if `location` is a remote one.

    Requests to a bucket are mostly waiting. On local disk, `local` threads are used.
    """
    threads = _REQUESTS_AT_ONCE if is_remote(location) else local
    if threads == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(function, items)


class Files(Protocol):
    """What `local.py` and `gcs.py` both offer. The functions above describe it."""

    def list_files(self, location: str) -> list[StoredFile]: ...
    def list_names(self, folder: str) -> list[str]: ...
    def exists(self, path: str) -> bool: ...
    def open_input(self, path: str, size: int | None) -> pa.NativeFile: ...
    def read_bytes(self, path: str, offset: int, length: int | None) -> bytes: ...
    def open_output(self, path: str, durable: bool) -> AbstractContextManager[Any]: ...
    def write_bytes(self, path: str, data: bytes) -> None: ...
    def create_once(self, path: str, data: bytes, draft: str) -> None: ...
    def move(self, source: str, target: str) -> None: ...
    def delete_folder(self, folder: str) -> None: ...


def _files(location: str) -> Files:
    if not is_remote(location):
        return local
    if not location.startswith("gs://"):
        raise UsageError(f"Cannot use {location}: give a local path or a gs:// one.")
    try:
        from . import gcs
    except ImportError:
        raise UsageError(
            f"{location} needs Google's client library. Install docscore with its `gcp` extra: "
            "pip install 'docscore[gcp]', or in a checkout: uv sync --extra gcp"
        ) from None
    return gcs
