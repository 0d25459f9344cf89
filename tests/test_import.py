import shutil
import subprocess
import sys
from pathlib import Path

import dctbg


def test_a_clone_that_is_not_compiled_says_so(tmp_path):
    shutil.copytree(Path(dctbg.__file__).parent, tmp_path / "dctbg", ignore=shutil.ignore_patterns("*.so"))
    run = subprocess.run([sys.executable, "-S", "-c", "import dctbg"], cwd=tmp_path, capture_output=True)
    assert b"is not compiled: run Python in another folder" in run.stderr
