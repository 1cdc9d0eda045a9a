"""Reading what earlier runs stored: tables, sums and run records."""
