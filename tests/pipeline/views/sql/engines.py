import duckdb
from click.testing import CliRunner

from docscore.cli import main


def sql(*arguments, exit_code=0):
    result = CliRunner().invoke(main, ["sql", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def connect(output, *flags):
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
    return connection.execute(sql("duckdb", output, *flags).stdout)


def rows(database, query, *parameters):
    return database.sql(query, params=parameters or None).to_arrow_table().to_pylist()
