"""Objects in Cloud Storage. Every request is safe to repeat, so all of them are retried."""

import contextlib
import errno
import functools
import io
import mimetypes
import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import google.api_core.exceptions as api_errors
import google.auth.exceptions as auth_errors
import pyarrow as pa
from google.cloud.storage import Client
from google.cloud.storage.retry import DEFAULT_RETRY

from ..core.errors import AccessDenied, DocscoreError, UsageError
from .local import StoredFile

_RETRY = DEFAULT_RETRY.with_delay(initial=0.25)
_UPLOAD_BYTES = 32 << 20  # held in memory, and sent in one request


def list_files(location: str) -> list[StoredFile]:
    bucket, name = _split(location)
    with _plain_errors(location):
        found = bucket.get_blob(name, retry=_RETRY) if name and not name.endswith("/") else None
        # An empty object under a folder's own name is a marker that some tools leave.
        if found is not None and found.size:
            return [StoredFile(location, found.size)]
        return sorted(
            StoredFile(f"gs://{bucket.name}/{blob.name}", blob.size)
            for blob in _below(location)
            if not blob.name.endswith("/")
        )


def list_names(folder: str) -> list[str]:
    with _plain_errors(folder):
        listing = _below(folder, delimiter="/")
        paths = {blob.name for blob in listing if not blob.name.endswith("/")}
        paths.update(listing.prefixes)  # known only once every page is read
    return sorted({path.rstrip("/").rpartition("/")[2] for path in paths})


def exists(path: str) -> bool:
    with _plain_errors(path):
        return bool(_blob(path).exists(retry=_RETRY))


def open_input(path: str, size: int | None) -> pa.NativeFile:
    blob = _blob(path)
    if size is None:
        with _plain_errors(path):
            blob.reload(retry=_RETRY)
    return pa.PythonFile(_Ranges(path, blob, blob.size if size is None else size), mode="r")


class _Ranges(io.RawIOBase):
    """A file that makes a request per read. It never reads ahead: Arrow knows what it needs.

    The blob keeps the generation that it first saw, so reads never mix two versions of an object.
    """

    def __init__(self, path: str, blob: Any, size: int) -> None:
        self._path, self._blob, self._size, self._position = path, blob, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        left = max(0, self._size - self._position)
        length = left if size < 0 else min(size, left)
        data = _download(self._path, self._blob, self._position, length)
        self._position += len(data)
        return data


def read_bytes(path: str, offset: int, length: int | None) -> bytes:
    return _download(path, _blob(path), offset, length)


def _download(path: str, blob: Any, offset: int, length: int | None) -> bytes:
    if length == 0:
        return b""
    end = None if length is None else offset + length - 1
    start = None if end is None and not offset else offset
    checksum = "auto" if start is None else None  # only a whole object has one
    with _plain_errors(path):
        return bytes(blob.download_as_bytes(start=start, end=end, checksum=checksum, retry=_RETRY))


@contextlib.contextmanager
def open_output(path: str, durable: bool) -> Iterator[Any]:
    with tempfile.SpooledTemporaryFile(_UPLOAD_BYTES) as file:
        yield file
        blob = _blob(path)
        blob.chunk_size = _UPLOAD_BYTES
        with _plain_errors(path):
            blob.upload_from_file(file, size=file.tell(), rewind=True, retry=_RETRY)


def write_bytes(path: str, data: bytes) -> None:
    with _plain_errors(path):
        _upload(path, data)


def create_once(path: str, data: bytes, draft: str) -> None:
    with _plain_errors(path), contextlib.suppress(api_errors.PreconditionFailed):
        _upload(path, data, if_generation_match=0)


def move(source: str, target: str) -> None:
    blob = _blob(source)
    with _plain_errors(target), contextlib.suppress(api_errors.NotFound):
        blob.bucket.move_blob(blob, _split(target)[1], retry=_RETRY)


def delete_folder(folder: str) -> None:
    def delete(blob: Any) -> None:
        with contextlib.suppress(api_errors.NotFound):
            blob.delete(retry=_RETRY)

    with _plain_errors(folder), ThreadPoolExecutor(8) as pool:
        list(pool.map(delete, _below(folder)))


def _upload(path: str, data: bytes, **conditions: int) -> None:
    content_type = mimetypes.guess_type(path)[0] or "application/octet-stream"
    _blob(path).upload_from_string(data, content_type=content_type, retry=_RETRY, **conditions)


def _below(folder: str, delimiter: str | None = None) -> Any:
    bucket, name = _split(folder)
    prefix = f"{name.rstrip('/')}/" if name else None
    return bucket.list_blobs(prefix=prefix, delimiter=delimiter, retry=_RETRY)


def _blob(path: str) -> Any:
    bucket, name = _split(path)
    return bucket.blob(name)


def _split(location: str) -> tuple[Any, str]:
    bucket, _, name = location.removeprefix("gs://").partition("/")
    if not (bucket[:1].isalnum() and bucket[-1:].isalnum()):
        raise UsageError(f"{location} names no bucket. Write gs://BUCKET/PATH.")
    with _plain_errors(location):
        return _client(os.getpid(), os.environ.get("STORAGE_EMULATOR_HOST")).bucket(bucket), name


@functools.cache
def _client(process: int, emulator: str | None) -> Any:
    """Return a client per process, since a forked one must not share its parent's connections."""
    return Client.create_anonymous_client() if emulator else Client(project=None)


@contextlib.contextmanager
def _plain_errors(path: str) -> Iterator[None]:
    try:
        yield
    except api_errors.NotFound:
        raise FileNotFoundError(errno.ENOENT, "No such object or bucket", path) from None
    except auth_errors.GoogleAuthError as error:
        raise DocscoreError(
            f"Cannot sign in to Cloud Storage for {path}: {error}\n"
            "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS."
        ) from None
    except api_errors.GoogleAPIError as error:
        kind = AccessDenied if getattr(error, "code", None) in (401, 403) else DocscoreError
        raise kind(f"Cloud Storage failed on {path}: {error}") from None
