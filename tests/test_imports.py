"""Which folder may import which. Imports are followed by path, as in a checkout that is not
installed."""

import ast
import graphlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# A folder imports only from itself and from those before it. `pipeline` itself holds entry points.
LAYERS = [
    *(
        f"transforms/{name}"
        for name in (
            *("core", "storage", "settings", "stats", "schema", "tables", "store", "normalize"),
            *("read", "join", "score", "aggregate", "monitor", "ranking", "publish"),
        )
    ),
    *(f"pipeline/{name}" for name in ("tools", "views", "beam", "api", "launch.py", "cli")),
    *("pipeline/__init__.py", "pipeline/__main__.py"),
]
SOURCES = sorted(path for top in ("transforms", "pipeline") for path in (ROOT / top).rglob("*.py"))


def relative(path):
    return path.relative_to(ROOT).as_posix()


def layer(path):
    return "/".join(path.relative_to(ROOT).parts[:2])


def statements(path):
    nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]


def absolute_imports(path):
    for node in statements(path):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif not node.level:
            yield node.module


def module_at(stem):
    return next((p for p in (stem.with_suffix(".py"), stem / "__init__.py") if p.is_file()), None)


def imported_files(path):
    for node in statements(path):
        if isinstance(node, ast.Import):
            continue
        parts = node.module.split(".") if node.module else []
        if node.level:
            stem = path.parents[node.level - 1].joinpath(*parts)
        elif parts[:2] == ["docscore", "transforms"]:
            stem = ROOT.joinpath(*parts[1:])
        else:
            continue
        for alias in node.names:
            found = module_at(stem / alias.name) or module_at(stem)
            assert found, f"{relative(path)}:{node.lineno} leads to no file"
            yield found


IMPORTS = {path: set(imported_files(path)) for path in SOURCES}


def test_every_file_is_in_a_layer():
    assert {layer(path) for path in SOURCES} - set(LAYERS) == {"transforms/__init__.py"}


def test_a_folder_imports_only_from_those_before_it():
    backwards = [
        f"{relative(path)} imports {relative(target)}"
        for path, targets in IMPORTS.items()
        for target in targets
        if LAYERS.index(layer(target)) > LAYERS.index(layer(path))
    ]
    assert backwards == []


def test_no_files_import_each_other_in_a_circle():
    graphlib.TopologicalSorter(IMPORTS).prepare()


def test_imports_within_a_top_folder_are_relative():
    absolute = [
        f"{relative(path)} imports {name}"
        for path in SOURCES
        for name in absolute_imports(path)
        if name.startswith("docscore")
        and not (layer(path).startswith("pipeline") and name.startswith("docscore.transforms"))
    ]
    assert absolute == []


@pytest.mark.parametrize(
    ("library", "allowed"),
    [
        ("apache_beam", {"pipeline/beam", "pipeline/api"}),
        ("numba", {"transforms/core"}),
        ("click", {"pipeline/cli", "pipeline/views"}),
        ("rich", {"pipeline/views"}),
    ],
)
def test_a_library_stays_in_its_folders(library, allowed):
    users = {
        layer(path)
        for path in SOURCES
        if any(name.partition(".")[0] == library for name in absolute_imports(path))
    }
    assert users == allowed


def test_each_folder_of_tests_mirrors_one_of_the_source():
    folders = {path.parent for path in (ROOT / "tests").rglob("test_*.py")}
    mirrored = (ROOT / folder.relative_to(ROOT / "tests") for folder in folders)
    assert [relative(folder) for folder in mirrored if not folder.is_dir()] == []
