"""Checking that the optional libraries are installed."""

import importlib.util

from docscore.transforms.core.errors import UsageError

_MODULES = {
    "images": ("PIL",),
    "embeddings": ("huggingface_hub", "safetensors", "tokenizers"),
    "masked-lm": ("torch", "transformers"),
}


def require(extra: str, purpose: str) -> None:
    if not all(importlib.util.find_spec(module) for module in _MODULES[extra]):
        raise UsageError(
            f"{purpose} needs docscore's `{extra}` extra. In a checkout, run: "
            f"pip install '.[{extra}]', or: uv sync --extra {extra}"
        )
