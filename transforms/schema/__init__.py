"""The metrics, the kinds of sums and the output tables, each declared once."""
