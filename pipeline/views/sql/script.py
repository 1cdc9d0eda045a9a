"""Every statement, in an order that can be run, and run again."""

from collections.abc import Sequence

from docscore.transforms.schema.catalog import TABLES

from .dialects import Dialect
from .functions import functions
from .views import dashboard_views, views


def script(dialect: Dialect, slice_names: Sequence[str]) -> str:
    objects = [
        *map(dialect.create_table, TABLES.values()),
        *map(dialect.create_function, functions(dialect)),
        *map(dialect.create_view, (*views(dialect, slice_names), *dashboard_views(dialect))),
    ]
    return "\n".join("".join(f"{sql};\n" for sql in statements) for statements in objects)
