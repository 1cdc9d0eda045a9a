"""The vendors' formats that docscore reads, by their names in the settings."""

from .documentai import DOCUMENTAI
from .textract import TEXTRACT
from .vendor import Vendor

VENDORS: dict[str, Vendor] = {vendor.name: vendor for vendor in (DOCUMENTAI, TEXTRACT)}
