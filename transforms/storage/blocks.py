"""Where blocks of Arrow data wait between two stages."""

import threading
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

import pyarrow as pa

from .. import storage

Key = TypeVar("Key")
Handle = bytes | tuple[str, int, int]  # the block itself, or its file, offset and length


@dataclass(frozen=True)
class BlockStore:
    """Keeps blocks in files below `folder`, or, with no folder, inside their handles.

    The local runner holds its shuffle in memory several times over, so there only addresses travel.
    """

    folder: str | None = None

    def put(self, blocks: Mapping[Key, pa.Buffer]) -> dict[Key, Handle]:
        """Store the blocks, and return a handle for each under the same key."""
        if self.folder is None or not blocks:
            return {key: bytes(block) for key, block in blocks.items()}
        # A fresh name per call, so that a retried bundle never touches its first attempt's file.
        path = storage.join(self.folder, f"{uuid.uuid4().hex}.arrows")
        handles: dict[Key, Handle] = {}
        with storage.open_output(path) as file:
            for key, block in blocks.items():
                handles[key] = path, file.tell(), len(block)
                file.write(block)
        return handles

    def get(self, handle: Handle) -> pa.Buffer:
        if isinstance(handle, bytes):
            return pa.py_buffer(handle)
        path, offset, length = handle
        with storage.open_input(path, offset + length) as file:
            file.seek(offset)
            return file.read_buffer(length)

    def discard(self) -> None:
        """Delete the blocks in the background, since that is mostly waiting for the disk."""
        if self.folder is not None:
            threading.Thread(target=storage.delete_folder, args=(self.folder,)).start()


def to_block(rows: pa.Table | pa.RecordBatch, compression: str | None = None) -> pa.Buffer:
    """Encode rows as Arrow IPC. Beam's default coder would copy all that a slice was cut from."""
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression=compression)
    with pa.ipc.new_stream(sink, rows.schema, options=options) as writer:
        writer.write(rows)
    return sink.getvalue()


def from_block(block: pa.Buffer) -> pa.Table:
    return pa.ipc.open_stream(block).read_all()
