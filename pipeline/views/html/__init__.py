"""Pages that work offline, each a single HTML file."""
