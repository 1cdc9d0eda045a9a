"""The folder that the demo fills. It deletes nothing, and writes only where it wrote before."""

from dataclasses import dataclass
from pathlib import Path

from docscore.transforms import storage
from docscore.transforms.core.errors import UsageError

_MARKER = ".docscore-demo"


@dataclass(frozen=True)
class DemoFolder:
    ground_truth: Path
    predictions: Path
    settings: Path
    tables: Path


def claim_folder(location: str) -> DemoFolder:
    if storage.is_remote(location) or not location.strip():
        raise UsageError("The demo needs a local folder for --output.")
    root = Path(location).expanduser()
    taken = root.exists() and (not root.is_dir() or any(root.iterdir()))
    if taken and not (root / _MARKER).is_file():
        raise UsageError(
            f"{location} is already there, and the demo did not make it. "
            "Name a new or empty folder with --output."
        )
    root.mkdir(parents=True, exist_ok=True)
    (root / _MARKER).write_text("`docscore demo` made this folder and may write to it again.\n")
    names = ("ground_truth", "predictions", "docscore.toml", "tables")
    return DemoFolder(*(root / name for name in names))
