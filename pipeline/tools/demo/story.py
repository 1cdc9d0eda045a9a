"""What happens in the demo. The days are fixed, so that everyone gets the same report."""

from datetime import date

FIRST_DAY, LAST_DAY = date(2026, 3, 2), date(2026, 3, 27)

# The new model answers in the shadow of the old one, and then takes over.
OLD_MODEL, NEW_MODEL = "v1", "v2"
SHADOW_DAY, RELEASE_DAY = date(2026, 3, 9), date(2026, 3, 16)

# One customer changes its order form, and the model starts to take one date for another.
INCIDENT_DAY = date(2026, 3, 25)
INCIDENT_CUSTOMER = "harbour-marine"
INCIDENT_FIELD, MISTAKEN_FIELD = "delivery_date", "order_date"

# Each customer's share of the orders, and how often its orders are misread, relative to the rest.
CUSTOMERS = {
    "alpine-tools": (0.28, 0.8),
    "city-transit": (0.21, 1.0),
    INCIDENT_CUSTOMER: (0.19, 0.9),
    "delta-pumps": (0.14, 1.1),
    "orchard-machinery": (0.10, 1.5),
    "polar-cooling": (0.06, 1.0),
    "quarry-works": (0.02, 1.8),
}

SETTINGS = """\
# The demo's settings. `docscore demo` writes this file again each time.
slices = ["customer"]

[automation]
threshold = 0.8
target_error_rate = 0.02

[header.order_number]
compare = "exact"
required = true

[header.order_date]
compare = "exact"

[header.delivery_date]
compare = "exact"

[header.total]
compare = "exact"
weight = 2
"""
