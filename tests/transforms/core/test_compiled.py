"""These fail when Numba changes a private part that `core/compiled.py` relies on."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from docscore.transforms.core.compiled import helper, word_at


def test_a_helper_runs_without_reference_counting():
    """It therefore cannot allocate, which shows that Numba has obeyed `_nrt`."""

    @helper
    def allocates(count):
        return np.zeros(count).sum()

    with pytest.raises(Exception, match="NRT"):
        numba.njit(lambda count: allocates(count))(3)


def test_eight_bytes_are_read_from_any_position():
    text = np.frombuffer(b"0123456789ab", np.uint8)
    read = numba.njit(lambda text, position: word_at(text, position))
    assert read(text, 3) == int.from_bytes(b"3456789a", sys.byteorder)


def test_machine_code_is_kept_until_a_kernel_that_it_calls_changes(tmp_path):
    imports = "from docscore.transforms.core.compiled import helper, kernel\n"
    (tmp_path / "outer.py").write_text(
        f"{imports}from inner import number\n@kernel\ndef twice():\n    return 2 * number()\n"
    )

    def run(number):
        (tmp_path / "inner.py").write_text(
            f"{imports}@helper\ndef number():\n    return {number}\n"
        )
        script = "from outer import twice; print(twice(), len(twice.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert [run(1), run(1), run(4)] == [["2", "0"], ["2", "1"], ["8", "0"]]
