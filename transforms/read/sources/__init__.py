"""The file formats, each behind the interface in `source.py`."""
