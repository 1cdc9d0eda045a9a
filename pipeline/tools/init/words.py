"""What the name of a column or of a field suggests, in English and German."""

import re
from collections.abc import Iterable

from docscore.transforms.read.names import fold

# For each role: whole names that are sure, then single words that make a name likely.
_ROLES = {
    "document_id": (
        "documentid docid doc document documentkey dockey documentuuid docuuid documentno docno "
        "dokumentid dokument dokid belegid beleg fileid filename file datei dateiname",
        "id uuid guid key ref nr no number nummer belegnr belegnummer doc document file path",
    ),
    "processed_at": (
        "processedat processed processedon processingtime predictedat extractedat createdat "
        "created timestamp ts eventtime verarbeitetam zeitstempel",
        "processed processing predicted prediction extracted extraction inference created "
        "received ingested inserted run scanned timestamp ts verarbeitet erstellt eingang",
    ),
    "processing_day": ("", "processed processing predicted prediction extracted extraction run"),
    "labeled_at": (
        "labeledat labelledat reviewedat correctedat annotatedat updatedat",
        "labeled labelled label reviewed review corrected annotated checked verified validated "
        "updated modified edited geprüft geprueft korrigiert geändert geaendert",
    ),
    "model_version": (
        "modelversion model modelname modelid modell modellversion",
        "model modell engine extractor checkpoint",
    ),
    "shadow": ("shadow isshadow shadowmode", "shadow"),
    "auto_processed": (
        "autoprocessed automated isautomated touchless stp straightthrough dunkelverarbeitung",
        "auto automated touchless stp",
    ),
    "sample_weight": ("sampleweight samplingweight", ""),
    "labeled_fields": ("labeledfields labelledfields checkedfields reviewedfields", ""),
    "header": ("header headers headerfields fields kopf kopfdaten", "header head kopf fields"),
    "line_items": (
        "lineitems items lines rows positions positionen",
        "items lines rows positions positionen table products",
    ),
    "entities": ("entities spans", "entities spans mentions"),
    "field": (
        "field fieldname fieldkey fieldid fieldtype feld feldname attribute",
        "field feld attribute key name label tag type",
    ),
    "value": (
        "value fieldvalue val wert text",
        "value val wert text content prediction predicted extracted truth answer",
    ),
    "line_item": (
        "lineitem lineitemid lineid line row pos position zeile item",
        "line row pos position zeile item lineno rownum",
    ),
    "table": ("table tablename tabelle", ""),
    "confidence": (
        "confidence conf score probability prob certainty konfidenz sicherheit",
        "confidence conf score probability prob proba certainty konfidenz sicherheit",
    ),
    "start": ("start begin", "start begin from"),
    "end": ("end stop", "end stop to"),
    "type": ("type label tag", "type label tag category class entity kind"),
    "slice": (
        "customer tenant client language lang locale country region documenttype doctype channel "
        "source template kunde mandant sprache land belegart",
        "customer tenant client language country region channel source template kunde mandant",
    ),
    "cluster": (
        "supplier supplierid suppliername vendor vendorid vendorname sender senderid sendername "
        "template templateid templatename lieferant lieferantenname lieferantennr "
        "lieferantennummer kreditor kreditorennr kreditorennummer absender",
        "supplier vendor sender template seller issuer merchant store lieferant kreditor absender "
        "vorlage",
    ),
    "bookkeeping": (
        "",
        "year month day hour date dt part partition batch bucket shard revision rev version index "
        "meta metadata",
    ),
    "identifier": (
        "",
        "id no nr num number nummer code ref reference sku ean gtin upc iban bic zip plz postcode "
        "po article artikel account phone",
    ),
    "amount": (
        "",
        "total subtotal amount price sum tax net gross quantity qty count cnt cash change discount "
        "betrag summe preis menge anzahl netto brutto",
    ),
    "prose": ("", "description desc note notes comment remarks bezeichnung beschreibung"),
}
_GERMAN_ENDINGS = ("nummer", "nr", "betrag", "summe", "preis", "menge")  # as in `Bestellnummer`

SURE, LIKELY = 2, 1


def words(name: str) -> list[str]:
    """Split a name into lower-case words: `doc_id`, `docID` and `Doc Id` give `doc` and `id`."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def fit(name: str, role: str) -> int:
    """Return how well the name suits the role: SURE, LIKELY or 0."""
    whole, single = (text.split() for text in _ROLES[role])
    parts = words(name)
    if "".join(parts) in whole:
        return SURE
    parts += [ending for ending in _GERMAN_ENDINGS for part in parts if part.endswith(ending)]
    return LIKELY if any(part in single for part in parts) else 0


def best_named(role: str, names: Iterable[str], least: int = LIKELY) -> str | None:
    best = max(names, key=lambda name: (fold(name) == role, fit(name, role)), default=None)
    return best if best is not None and fit(best, role) >= least else None
