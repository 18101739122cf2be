"""The code of docs/python.md, as one program, and that of the README."""

import re
from pathlib import Path


def test_the_page_runs_from_training_to_a_plot(tmp_path, monkeypatch):
    page = (Path(__file__).resolve().parents[2] / "docs/python.md").read_text()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    names = {}
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)), names)
    assert names["result"].verdict == "certified"
    assert 0.5 < names["certified"][1] <= names["unbroken"][1]
    assert (tmp_path / "accuracy.png").read_bytes().startswith(b"\x89PNG")


def test_the_readme_shows_what_its_example_prints(capsys):
    readme = (Path(__file__).resolve().parents[2] / "README.md").read_text()
    code, output = re.search(r"^```python\n(.*?)^```\n\n    (.*?\n)", readme, re.MULTILINE | re.DOTALL).groups()
    exec(code, {})
    assert capsys.readouterr().out == output
