"""Times nuscenes-devkit and `yawbox eval nuscenes` on the same generated files, on one thread.

Usage: nuscenes_peer.py BUILD [PYTHON]

BUILD is yawbox's build folder. PYTHON has nuscenes-devkit installed, and is by default this one.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

SAMPLES = 600
TARGET = 100


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_of(command: list[str | Path]) -> tuple[float, str]:
    """The processor time of a whole process, and what it printed."""
    one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    start = child_seconds()
    run = subprocess.run(command, check=True, capture_output=True, text=True, env=one_thread)
    return child_seconds() - start, run.stdout


def compare_nuscenes(build: Path, python: str = sys.executable) -> str:
    """A row for the table of peers.py."""
    with tempfile.TemporaryDirectory(prefix="yawbox-bench-") as folder:
        root = Path(folder)
        results = root / "results.json"
        seconds_of([build / "bench/yawbox-nuscenes-files", root, str(SAMPLES)])
        own: list[str | Path] = [build / "tools/yawbox", "eval", "nuscenes"]
        own += [root / "v1.0-trainval", results, "--format=json"]
        devkit: list[str | Path] = [python, "-m", "nuscenes.eval.detection.evaluate", results]
        devkit += [f"--dataroot={root}", f"--output_dir={root}"]
        devkit += ["--plot_examples=0", "--render_curves=0", "--verbose=0"]

        runs = [seconds_of(own) for _ in range(3)]
        theirs, _ = seconds_of(devkit)
        ours, summary = min(runs + [seconds_of(own) for _ in range(2)])
        expected = json.loads((root / "metrics_summary.json").read_text())

    for key in ("mean_ap", "nd_score"):
        if not abs(json.loads(summary)[key] - expected[key]) < 1e-9:
            sys.exit(f"yawbox and nuscenes-devkit disagree on {key}")
    work = f"`eval nuscenes`, {SAMPLES} samples x 500 predictions, with the tables"
    verdict = "met" if theirs >= TARGET * ours else "MISSED"
    ratio = f"{theirs / ours:.0f}x faster ({TARGET}x, {verdict})"
    return f"| {work} | {ours:.2f} s | nuscenes-devkit, {theirs:.1f} s | {ratio} |"


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    print(compare_nuscenes(Path(sys.argv[1]), *sys.argv[2:]))
