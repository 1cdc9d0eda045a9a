"""Quality, calibration and drift of AI document extraction."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from docscore.transforms.core.errors import DocscoreError, UsageError
    from docscore.transforms.score.explanation import DocumentScore
    from docscore.transforms.settings.models import Settings

    from .api.document import score_document
    from .api.tables import score_tables
    from .api.transform import ScoreDocuments

__all__ = [
    "DocscoreError",
    "DocumentScore",
    "ScoreDocuments",
    "Settings",
    "UsageError",
    "load_settings",
    "score_document",
    "score_tables",
]

# Every worker and every command loads this file, so each name is imported on first use.
_HOMES = {
    "DocscoreError": "transforms.core.errors",
    "DocumentScore": "transforms.score.explanation",
    "ScoreDocuments": "api.transform",
    "Settings": "transforms.settings.models",
    "UsageError": "transforms.core.errors",
    "load_settings": "transforms.store.records",
    "score_document": "api.document",
    "score_tables": "api.tables",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'docscore' has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(f"docscore.{_HOMES[name]}"), name)
        return value
