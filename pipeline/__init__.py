"""Quality, calibration and drift of AI document extraction."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from docscore.transforms.core.errors import DocscoreError as DocscoreError
    from docscore.transforms.core.errors import UsageError as UsageError
    from docscore.transforms.score.explanation import DocumentScore as DocumentScore
    from docscore.transforms.settings.models import Settings as Settings
    from docscore.transforms.store.records import load_settings as load_settings

    from .api.document import score_document as score_document
    from .api.tables import score_tables as score_tables
    from .api.transform import ScoreDocuments as ScoreDocuments

# Every worker and every command loads this file, so each name is imported on first use.
_MODULES = {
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
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'docscore' has no attribute {name!r}")
        module = importlib.import_module(f".{_MODULES[name]}", __name__)
        return globals().setdefault(name, getattr(module, name))
