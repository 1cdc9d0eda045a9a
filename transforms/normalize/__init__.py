"""The one spelling in which values are compared."""

from .values import normalise

__all__ = ["normalise"]
