"""The morning report. `morning.py` gathers its parts, each of which has a file here."""
