import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.pipeline.tools.shift.study import docscore

EXAMPLE = Path(__file__).parents[4] / "docs/examples/robustness.py"


@pytest.mark.external  # trains on the public receipts
def test_layout_shifts_spare_the_text_model_and_hurt_the_other(shared_data, tmp_path):
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, EXAMPLE, shared_data, tmp_path]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=one_thread)
    assert "text+position" in printed.stdout

    study = json.loads(docscore("robustness", tmp_path / "tables", "--json").stdout)
    scores = {(row["model"], row["shift"]): row["metrics"] for row in study["results"]}
    for metric in ("q", "f1", "anls"):
        for shift in ("merge", "shuffle", "move"):
            untouched = scores["text", shift][metric]
            assert (untouched["drop_low"], untouched["drop_high"]) == (0, 0)
            assert scores["text+position", shift][metric]["drop_low"] > 0
        assert scores["text", "lookalike"][metric]["drop_low"] > 0
