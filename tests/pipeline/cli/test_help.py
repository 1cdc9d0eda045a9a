import subprocess
import sys


def test_help_imports_neither_numpy_nor_beam():
    script = (
        "import sys; from docscore.cli import main; main(['--help'], standalone_mode=False); "
        "assert not {'numpy', 'apache_beam'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
