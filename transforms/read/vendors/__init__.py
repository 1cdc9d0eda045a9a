"""The vendors' own formats, each behind the interface in `vendor.py`."""
