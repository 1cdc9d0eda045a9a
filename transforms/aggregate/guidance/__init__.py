"""Findings about the labels, the settings and the model, each with what to do about it."""

from .table import GUIDANCE_KINDS, count_fields, guidance_table

__all__ = ["GUIDANCE_KINDS", "count_fields", "guidance_table"]
