"""The manual's page and the example notebook."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import diderot

ROOT = Path(__file__).resolve().parents[2]
NOTEBOOK = ROOT / "python/examples/tour.ipynb"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(diderot.__file__).parents[1]))


def test_the_manual():
    page, names = (ROOT / "docs/python.md").read_text(), {}
    for language, file, body in re.findall(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```$", page, re.MULTILINE | re.DOTALL):
        if file:
            Path(file).write_text(body)
        elif language == "python":
            exec(body, names)
    assert names["again"].edge.max() > 0


def test_the_notebook_in_ipython():
    done = subprocess.run([sys.executable, "-m", "IPython", "--no-banner", NOTEBOOK], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "100 particles have arrived" in done.stdout
    assert Path("paths.vtp").exists()


def test_the_notebook_in_jupyter():
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(NOTEBOOK, 4)
    notebook.cells.append(nbformat.v4.new_code_cell("%%diderot bad double=True\n#version 2.0\nreal x = ;"))
    nbclient.NotebookClient(notebook, allow_errors=True).execute()
    *shown, error = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output for output in shown if output.output_type == "error"] == []
    assert any(output.get("data", {}).get("image/png") for output in shown)
    assert "100 particles have arrived" in json.dumps(shown)
    assert (error.ename, error.evalue[:9]) == ("CompileError", "[<bad>:3.")
