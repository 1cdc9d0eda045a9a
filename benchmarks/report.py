"""What the report costs: `python -m benchmarks.report [small|year|million ...]`.

The real job scores each case. The year is ten scored days, copied back in time.
"""

import shutil
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

from benchmarks.orders import FIRST_DAY, Shape, write_orders

# Beam, Numba and the tables' modules are loaded by the time that a run writes its report.
_IN_A_RUN = """
import sys, time
import pyarrow
from docscore.beam.quiet import importing_beam
with importing_beam():
    from docscore import launch
from docscore.views.html.page import write_page
from docscore.views.html.report.morning import render_report
pyarrow.array([0]).to_numpy()
start = time.process_time()
write_page(sys.argv[2], render_report(sys.argv[1]))
print(time.process_time() - start)
"""
_COMMAND = """
import sys, time
from docscore.cli import main
main(["report", sys.argv[1], "--html", sys.argv[2]], standalone_mode=False)
print(time.process_time())
"""

CASES = {
    "small": ("100 documents", 100, Shape()),
    "year": (
        "365 days, 200 slices, 50 fields",
        20_000,
        Shape(days=10, customers=200, extra_fields=37),
    ),
    "million": ("1,000,000 documents in a day", 1_000_000, Shape(days=1)),
}


def score(folder, case):
    _, documents, shape = CASES[case]
    truth, predictions = write_orders(folder, documents, shape)
    settings, output = Path(folder, "docscore.toml"), Path(folder, "tables")
    settings.write_text('slices = ["customer"]')
    places = ["--ground-truth", truth, "--predictions", predictions, "--output", output]
    _python("-m", "docscore", "run", *places, "--config", settings)
    if case == "year":
        _copy_back(output, FIRST_DAY.date(), shape.days, 365)
    return output


def _copy_back(output, first: date, scored, wanted):
    for table in (path for path in output.iterdir() if (path / f"date={first}").is_dir()):
        for back in range(1, wanted - scored + 1):
            source = table / f"date={first + timedelta(-back % scored)}"
            shutil.copytree(source, table / f"date={first - timedelta(back)}")


def _python(*arguments):
    return subprocess.run(
        [sys.executable, *arguments], check=True, capture_output=True, text=True
    ).stdout


def measure(output):
    """The least CPU time of three tries inside a run and as a command, and the command's bytes."""
    page = output.with_name("report.html")
    in_a_run, command = (
        min(float(_python("-c", script, output, page).split()[-1]) for _ in range(3))
        for script in (_IN_A_RUN, _COMMAND)
    )
    return in_a_run, command, page.stat().st_size


def main():
    print("| Tables | In a run, CPU-s | `docscore report`, CPU-s | Page, MB |\n|---|--:|--:|--:|")
    for case in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as folder:
            in_a_run, command, size = measure(score(folder, case))
        print(
            f"| {CASES[case][0]} | {in_a_run:.2f} | {command:.2f} | {size / 1e6:.1f} |", flush=True
        )


if __name__ == "__main__":
    main()
