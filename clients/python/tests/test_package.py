"""The package as it is installed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def test_the_example_runs_on_an_installed_copy(server, tmp_path):
    source, site = shutil.copytree(PACKAGE, tmp_path / "source", ignore=shutil.ignore_patterns(".*")), tmp_path / "site"
    install = ["-m", "pip", "install", "--no-index", "--no-build-isolation", "--no-deps", "--target", site, source]
    subprocess.run([sys.executable, *install], check=True, capture_output=True)
    assert (site / "svmtree/py.typed").exists()

    example = [sys.executable, PACKAGE.parents[1] / "examples/python/frames.py", server.address]
    output = subprocess.check_output(example, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, text=True)
    assert output.splitlines()[-2:] == ["first     banana", "second    cherry"]
