"""What every stage shares: names, errors, days, the columnar form of documents, and hashing."""
