"""Rewriting each value into the one form in which it is compared. `values.py` is the entry."""
