"""Settings proposed from a sample of someone's own files."""
