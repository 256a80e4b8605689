import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(examples), names)
    assert names["result"].best_value == pytest.approx(-0.305428, abs=1e-6)
    assert (tmp_path / "results" / "history.csv").exists()


@pytest.mark.parametrize("page", ["discrete.md", "solving.md"])
def test_the_guides_examples_run(page, capsys):
    text = (ROOT / "docs" / page).read_text("utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    assert re.search(r"of 75\.0|16\.6510122", capsys.readouterr().out)
