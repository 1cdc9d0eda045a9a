"""The vendors' formats that docscore reads, by their names in the settings."""

from .azure import AZURE
from .azure_ner import AZURE_NER
from .documentai import DOCUMENTAI
from .label_studio import LABEL_STUDIO
from .textract import TEXTRACT
from .vendor import Vendor

VENDORS: dict[str, Vendor] = {
    vendor.name: vendor for vendor in (DOCUMENTAI, TEXTRACT, AZURE, AZURE_NER, LABEL_STUDIO)
}
