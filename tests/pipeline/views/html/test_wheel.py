import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[4]


@pytest.mark.external
def test_the_wheel_holds_every_template_script_and_source_file(tmp_path):
    expected = set()
    for folder, package in (("pipeline", "docscore"), ("transforms", "docscore/transforms")):
        copy = tmp_path / folder
        shutil.copytree(ROOT / folder, copy, ignore=shutil.ignore_patterns("__pycache__"))
        files = (path.relative_to(copy) for path in copy.rglob("*") if path.is_file())
        expected |= {f"{package}/{file.as_posix()}" for file in files}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run(["uv", "build", "--quiet", "--wheel"], cwd=tmp_path, check=True)
    [wheel] = tmp_path.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert expected - set(archive.namelist()) == set()
