"""Sums that can be merged, and the summary tables that are made from them."""
