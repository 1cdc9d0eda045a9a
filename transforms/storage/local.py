"""Files on local disk."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa


class StoredFile(NamedTuple):
    path: str
    size: int


def list_files(location: str) -> list[StoredFile]:
    if os.path.isfile(location):
        return [StoredFile(location, os.path.getsize(location))]
    return sorted(_walk(location, frozenset())) if os.path.isdir(location) else []


def _walk(folder: str, above: frozenset[str]) -> Iterator[StoredFile]:
    """Yield all files. Unlike `os.walk`, follow links without looping, and fail if locked out."""
    real = os.path.realpath(folder)
    if real in above:
        return
    with contextlib.suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            hidden = entry.name.startswith(("_", ".")) and entry.name != "_delta_log"
            with contextlib.suppress(FileNotFoundError, *([PermissionError] if hidden else [])):
                if entry.is_dir():
                    yield from _walk(entry.path, above | {real})
                elif entry.is_file():
                    yield StoredFile(entry.path, entry.stat().st_size)
                elif entry.is_symlink():  # broken: whoever opens it is told so
                    yield StoredFile(entry.path, entry.stat(follow_symlinks=False).st_size)


def list_names(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except FileNotFoundError:
        return []


def exists(path: str) -> bool:
    return os.path.isfile(path)


def open_input(path: str, size: int | None) -> pa.NativeFile:
    return pa.OSFile(path)


def read_bytes(path: str, offset: int, length: int | None) -> bytes:
    with open(path, "rb") as file:
        if offset:  # a pipe cannot seek
            file.seek(offset)
        return file.read(length)


@contextlib.contextmanager
def open_output(path: str, durable: bool) -> Iterator[Any]:
    _make_parent(path)
    try:
        with open(path, "wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
    except OSError as error:
        if error.errno and not error.filename:  # a full disk does not say which
            error.filename = path
        raise


def write_bytes(path: str, data: bytes) -> None:
    folder, name = os.path.split(path)
    draft = os.path.join(folder, f".{name}.{uuid.uuid4().hex}")
    try:
        with open_output(draft, durable=True) as file:
            file.write(data)
        os.replace(draft, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(draft)


def create_once(path: str, data: bytes, draft: str) -> None:
    with open_output(draft, durable=True) as file:
        file.write(data)
    _make_parent(path)
    with contextlib.suppress(FileExistsError):
        os.link(draft, path)


def move(source: str, target: str) -> None:
    if os.path.exists(source):
        _make_parent(target)
        with contextlib.suppress(FileNotFoundError):
            os.replace(source, target)


def delete_folder(folder: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def _make_parent(path: str) -> None:
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
