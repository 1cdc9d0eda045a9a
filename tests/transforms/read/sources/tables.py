"""Writing small Delta and Iceberg tables with their own libraries."""

import tarfile
from pathlib import Path

import pyarrow as pa
from pyiceberg.catalog import MetastoreCatalog
from pyiceberg.catalog.noop import NoopCatalog
from pyiceberg.io import load_file_io
from pyiceberg.table import CommitTableResponse, Table

from tests.transforms.read.inputs import by_document, labelled


class _Catalog(NoopCatalog, MetastoreCatalog):
    """Commits as any catalog does, without a database."""

    def commit_table(self, table, requirements, updates):
        staged = self._update_and_stage_table(table, table.name(), requirements, updates)
        self._write_metadata(staged.metadata, staged.io, staged.metadata_location)
        place = staged.metadata_location
        return CommitTableResponse(metadata=staged.metadata, metadata_location=place)


def new_iceberg(root, schema):
    catalog = _Catalog("test")
    staged = catalog._create_staged_table("a.b", schema, f"file://{root}")
    files = load_file_io({}, staged.metadata_location)
    catalog._write_metadata(staged.metadata, files, staged.metadata_location)
    return Table(("a", "b"), staged.metadata, staged.metadata_location, files, catalog)


def documents(ids, **columns):
    """A document for each character of `ids`, whose total is its id."""
    same = {name: [value] * len(ids) for name, value in columns.items()}
    return pa.table({"document_id": [*ids], "total": [*ids], **same})


def spark_tables(folder):
    """Unpack the tables that spark_tables/tables.sql describes. They were written elsewhere."""
    with tarfile.open(Path(__file__).with_name("spark_tables") / "tables.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def values(folder, location, **settings):
    """Each document's values by field, read as labels."""
    cells = by_document(labelled(folder, location, **settings))
    return {key: {name: text for name, _, text, _ in found} for key, found in cells.items()}


def ids(folder, location, **settings):
    """The ids of all rows, so that one which is read twice shows."""
    return "".join(sorted(row["document_id"] for row in labelled(folder, location, **settings)))
