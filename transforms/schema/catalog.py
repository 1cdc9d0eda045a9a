"""Every output table, by name."""

from . import documents, monitoring, summaries

TABLES = {table.name: table for table in (*documents.TABLES, *summaries.TABLES, *monitoring.TABLES)}
