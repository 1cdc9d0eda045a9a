"""The settings: their models, and reading them from TOML."""
