"""Sample orders with an incident in them, for `docscore demo`."""
