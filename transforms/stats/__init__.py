"""Ratios with their intervals, differences between ratios, and grouping rows by key."""
