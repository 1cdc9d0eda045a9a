"""Where blocks of Arrow data wait between two stages."""

import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from .. import storage

Handle = bytes | tuple[str, int, int]  # the block itself, or its file, offset and length


@dataclass(frozen=True)
class BlockStore:
    """Keeps blocks in files below `folder`, or, with no folder, inside their handles.

    The local runner holds its shuffle in memory several times over, so there only addresses travel.
    """

    folder: str | None = None

    def put(self, blocks: Sequence[pa.Buffer | bytes]) -> list[Handle]:
        if self.folder is None or not blocks:
            return [bytes(block) for block in blocks]
        # A fresh name per call, so that a retried bundle never touches its first attempt's file.
        path = storage.join(self.folder, f"{uuid.uuid4().hex}.arrows")
        handles: list[Handle] = []
        offset = 0
        with storage.open_output(path) as file:
            for block in blocks:
                file.write(block)
                handles.append((path, offset, len(block)))
                offset += len(block)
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
