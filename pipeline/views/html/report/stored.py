"""The report's reader of tables. One bad file must not cost every later night its report."""

from datetime import date

from docscore.transforms.schema.table import Table
from docscore.transforms.store.tables import Store


class ReportStore(Store):
    def __init__(self, output: str) -> None:
        super().__init__(output)
        self.unreadable: set[tuple[str, date]] = set()  # the verdict names these

    def may_skip(self, table: Table, day: date) -> bool:
        self.unreadable.add((table.name, day))
        return True
