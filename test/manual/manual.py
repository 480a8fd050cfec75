"""Runs the code of the manual, and checks its links.

Usage: manual.py links [PAGE...]            the links, and the blocks that other tests run
       manual.py source [PAGE...]           prints the C++ blocks as one program
       manual.py cpp PROGRAM [PAGE...]      runs that program
       manual.py scripts [PAGE...]          runs the commands and the Python

A page's blocks run in their order, in a new folder with the files of `yawbox demo --save .`, and
those that NAME.sh beside this file makes for the page NAME.md. `yawbox` must be on the PATH.

  ```cpp, ```python   The blocks of one language share their names. A line that prints and ends in
                      a comment must print that comment, and no other line may print. Any other part
                      of a file in docs/examples is left to that file's test.
  ```sh               Must succeed. A ```text block that follows at once holds what it prints, where
                      "..." stands for anything.
  ```shell            Installs or builds, which the stages of CI do in their own folders.
  ```cmake, ```meson  Must be part of a file in test/embedding.
"""

import contextlib
import functools
import io
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LANGUAGES = ("cpp", "python", "sh", "shell", "cmake", "meson", "text", "csv")
FENCE = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    language: str
    code: str
    output: str


def bare(code: str) -> str:
    """Without comments, indentation and blank lines."""
    lines = (re.split(r"//|(?:^|\s)# ", line)[0].strip() for line in code.splitlines())
    return "\n".join(line for line in lines if line)


def is_part_of(folder: str, block: Block) -> bool:
    files = (
        file for file in (ROOT / folder).rglob("*") if file.is_file() and file.suffix != ".pyc"
    )
    return any(bare(block.code) in bare(file.read_text(encoding="utf-8")) for file in files)


def blocks_of(page: Path, *languages: str) -> list[Block]:
    blocks = (Block(*found) for found in FENCE.findall(page.read_text(encoding="utf-8")))
    chosen = (block for block in blocks if block.language in languages)
    return [b for b in chosen if promised(b.code) or not is_part_of("docs/examples", b)]


def promised(code: str) -> list[str]:
    return re.findall(r"(?:print\(|std::cout ).*?  (?:#|//) (.*)", code)


def anchors_of(page: Path) -> set[str]:
    prose = FENCE.sub("", page.read_text(encoding="utf-8"))
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def link_faults(page: Path) -> Iterator[str]:
    prose = FENCE.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield f"the link to {path}#{anchor} leads nowhere"
    if page not in PAGES:
        return
    fences = FENCE.findall(page.read_text(encoding="utf-8"))
    unrun = re.findall(r"(?:\n\n    \S|```).*", prose)
    unrun += [code for language, code, _ in fences if language not in LANGUAGES]
    unrun += [b.code for b in blocks_of(page, "shell") if re.search(r"^yawbox", b.code, re.M)]
    unrun += [
        b.code for b in blocks_of(page, "cmake", "meson") if not is_part_of("test/embedding", b)
    ]
    yield from (f"no test runs this:\n{code}" for code in unrun)


def source_of(pages: list[Path]) -> str:
    includes, bodies = [], []
    for page in pages:
        lines = "".join(block.code for block in blocks_of(page, "cpp")).splitlines()
        includes += [line for line in lines if line.startswith("#include")]
        body = "\n".join(line for line in lines if not line.startswith("#include"))
        bodies.append(f'if (argv[1] == std::string("{page.name}")) {{\n{body}\n}}')
    head = ["#include <iostream>", "#include <string>", *includes, "int main(int, char** argv) {"]
    return "\n".join([*head, *bodies, "}"])


def shell(code: str) -> subprocess.CompletedProcess[str]:
    command = ["bash", "-euo", "pipefail", "-c", code]
    environment = {**os.environ, "ROOT": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", env=environment
    )


@contextlib.contextmanager
def in_folder_of(page: Path) -> Iterator[None]:
    start = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            setup = HERE / f"{page.stem}.sh"
            run = shell("yawbox demo --save .\n" + (setup.read_text() if setup.exists() else ""))
            if run.returncode != 0:
                raise RuntimeError(f"the files of {page.name} could not be made: {run.stderr}")
            yield
        finally:
            os.chdir(start)


def cpp_faults(program: Path, page: Path) -> Iterator[str]:
    if code := "".join(block.code for block in blocks_of(page, "cpp")):
        with in_folder_of(page):
            run = subprocess.run([program, page.name], capture_output=True, encoding="utf-8")
        if run.returncode != 0 or run.stdout.splitlines() != promised(code):
            yield f"its C++ should print {promised(code)}, but printed:\n{run.stdout}{run.stderr}"


def script_faults(page: Path) -> Iterator[str]:
    names: dict[str, object] = {"__name__": "manual"}
    with in_folder_of(page):
        for block in blocks_of(page, "python", "sh"):
            if block.language == "python":
                with contextlib.redirect_stdout(io.StringIO()) as printed:
                    exec(compile(block.code, page.name, "exec"), names)
                if printed.getvalue().splitlines() != promised(block.code):
                    yield f"{block.code}printed:\n{printed.getvalue()}"
                continue
            run = shell(block.code)
            pattern = ".*".join(map(re.escape, (block.output or "...").split("...")))
            if run.returncode != 0 or not re.fullmatch(pattern, run.stdout, re.DOTALL):
                yield f"{block.code}printed:\n{run.stdout[:2000]}{run.stderr}"


def main(job: str, *arguments: str) -> int:
    names = arguments[1:] if job == "cpp" else arguments
    pages = [Path(name).resolve() for name in names] or PAGES
    if job == "source":
        print(source_of(pages))
        return 0
    check: Callable[[Path], Iterator[str]] = script_faults
    if job == "links":
        check = link_faults
        others = ("CHANGELOG.md", "CONTRIBUTING.md", "bench/README.md")
        pages = pages if names else [*pages, *(ROOT / name for name in others)]
    elif job == "cpp":
        check = functools.partial(cpp_faults, Path(arguments[0]).resolve())
    faults = [f"{page.name}: {fault}" for page in pages for fault in check(page)]
    print("\n".join(faults) or f"{len(pages)} pages are sound")
    return 1 if faults else 0


if __name__ == "__main__":
    known = sys.argv[1:2] in (["links"], ["source"], ["cpp"], ["scripts"])
    sys.exit(main(*sys.argv[1:]) if known else __doc__)
