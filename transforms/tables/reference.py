"""The column lists of docs/tables.md. Run this module to print them."""

from ..schema.tables import TABLES

_TYPES = {"string": "text", "int64": "integer", "double": "float", "date32[day]": "date"}


def reference() -> str:
    lines = []
    for table in TABLES.values():
        key = f" Key: {', '.join(f'`{name}`' for name in table.key)}." if table.key else ""
        lines += [f"## `{table.name}`", "", table.description + key, ""]
        lines += ["| column | type | |", "|---|---|---|"]
        for name, kind, description in table.columns:
            described = description.replace("|", r"\|")
            lines.append(f"| `{name}` | {_TYPES.get(str(kind), kind)} | {described} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference(), end="")
