"""Shifted copies of labelled pages, after Do-GOOD (He et al., 2023)."""
