"""Running an importer, and looking at what it gave."""

from docscore.transforms.read.vendors.known import VENDORS


def claimants(response):
    return [name for name, vendor in VENDORS.items() if vendor.recognises(response)]


def documents(name, response, *, raw=False, predicted=True):
    assert claimants(response) == [name]
    return list(VENDORS[name].read(response, raw, predicted))


def one(name, response, **options):
    [document] = documents(name, response, **options)
    return document


def header(document):
    return [(v.field, v.value) for v in document.values if v.table is None and v.start is None]


def cells(document):
    return [(v.table, v.line_item, v.field, v.value) for v in document.values if v.table]


def spans(document):
    return [(v.field, v.start, v.end) for v in document.values if v.start is not None]
