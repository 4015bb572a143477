"""The notebooks and the manual's examples run as they are."""

import re
import runpy
from pathlib import Path

import nbclient
import nbformat
import pytest

CHECKOUT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", ["paraphrase", "transformer-layers"])
def test_the_notebook_runs_to_its_plot(name, tmp_path, monkeypatch):
    # The hub's HTTP client overflows on a timeout above 2³¹ ms, which an environment may set to mean "none".
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "600")
    notebook = nbformat.read(CHECKOUT / "notebooks" / f"{name}.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=1200, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_of_the_manual_run(store, page):
    Path("questions-words.txt").symlink_to("questions.txt")
    blocks = re.findall(r"```python\n(.*?)```", (CHECKOUT / page).read_text(), re.DOTALL)
    Path("manual.py").write_text("\n".join(blocks))
    namespace = runpy.run_path("manual.py")
    assert namespace["vectors"].kind == "vectors"
