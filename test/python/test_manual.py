import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_scripts(page):
    command = [sys.executable, ROOT / "test/manual/manual.py", "scripts", page]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_and_python_of_a_page_do_what_it_says(page):
    run = run_scripts(page)
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.parametrize(
    "text",
    [
        "```python\nprint(2 + 2)  # 5\n```\n",
        "```sh\nyawbox iou missing.csv truth.csv\n```\n",
        "```sh\nyawbox iou truth.csv truth.csv\n```\n\n```text\nx,y,iou\n...\n```\n",
    ],
)
def test_a_wrong_page_is_found_out(tmp_path, text):
    (tmp_path / "wrong.md").write_text(text)
    assert "printed" in run_scripts(tmp_path / "wrong.md").stdout
