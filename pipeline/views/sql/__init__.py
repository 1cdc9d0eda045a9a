"""The SQL of the external tables and the views, for DuckDB and BigQuery."""
