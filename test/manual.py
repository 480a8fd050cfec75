"""Checks the manual's links, and that its C++ compiles or is part of a compiled example.

Usage: manual.py COMPILER [FLAG...]
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def code_lines(text: str) -> str:
    """The code without comments, indentation and blank lines."""
    lines = (line.split("//")[0].strip() for line in text.splitlines())
    return "\n".join(line for line in lines if line)


def compiles(program: str) -> bool:
    command = [*sys.argv[1:], f"-I{ROOT / 'include'}", "-std=c++17", "-fsyntax-only", "-xc++", "-"]
    return subprocess.run(command, input=program, encoding="utf-8", check=False).returncode == 0


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def faults_of(page: Path, examples: list[str]) -> Iterator[str]:
    text = page.read_text(encoding="utf-8")
    for block in re.findall(r"```cpp\n(.*?)```", text, re.DOTALL):
        if not any(code_lines(block) in example for example in examples) and not compiles(block):
            yield f"this is neither in an example nor a program that compiles:\n{block}"
    prose = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield f"the link to {path}#{anchor} leads nowhere"


def main() -> int:
    sources = (ROOT / "docs/examples").glob("*.[ch]*")
    examples = [code_lines(source.read_text(encoding="utf-8")) for source in sources]
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    faults = [f"{page.name}: {fault}" for page in pages for fault in faults_of(page, examples)]
    print("\n".join(faults) or f"{len(pages)} pages are sound")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
