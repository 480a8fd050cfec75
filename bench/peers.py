"""Times peers from PyPI beside yawbox, on one thread.

Usage: peers.py YAWBOX_BENCH [torch] [powerboxes] [patchwork] [python] [nuscenes]

By default it runs every group whose packages are installed: see peers-requirements.txt. The group
`python` times yawbox's own NumPy module, which `pip install .` provides.

It runs the given program for yawbox's own times, so that both come from one run. The inputs are
drawn from the same distributions as that program's, but are not the same draws. Patchwork++
gets the same real scan, from YAWBOX_DATA.
"""

import functools
import importlib.util
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

SECONDS_PER_UNIT = {"us": 1e-6, "ms": 1e-3, "s": 1.0}


def median_seconds(run: Callable[[], object]) -> float:
    run()
    times = []
    for _ in range(5):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


@functools.cache
def own_seconds(program: str, *groups: str) -> dict[str, float]:
    command = [program, *groups]
    table = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    seconds = {}
    for line in table.splitlines():
        if row := re.match(r"\| (.*?) \| ([\d.]+) (us|ms|s) \|", line):
            work, number, unit = row.groups()
            seconds[work] = float(number) * SECONDS_PER_UNIT[unit]
    return seconds


def beside_patchwork(program: str) -> None:
    """Patchwork++ only finds the ground, so it does less than either of our rows."""
    import pypatchworkpp

    if "YAWBOX_DATA" not in os.environ:
        print("Patchwork++ is skipped: set YAWBOX_DATA")
        return
    path = Path(os.environ["YAWBOX_DATA"], "kitti/frames/velodyne/000001.bin")
    # Column by column, as Eigen takes it, so that no copy counts against the peer.
    points = np.asfortranarray(np.fromfile(path, "<f4").reshape(-1, 4))
    peer = pypatchworkpp.patchworkpp(pypatchworkpp.Parameters())
    theirs = median_seconds(lambda: peer.estimateGround(points))
    ours = own_seconds(program, "scans")
    print("| work | yawbox | Patchwork++, ground alone | ratio | target |\n|---|---|---|---|---|")
    for name in ("detect_objects, KITTI scan", "detect_objects with footprints, KITTI scan"):
        times = f"{ours[name] * 1e3:.3g} ms | {theirs * 1e3:.3g} ms"
        print(f"| {name} | {times} | {theirs / ours[name]:.1f}x faster | 4x |")


def beside_workloads(program: str, peer: str, workloads: dict[str, Callable[[], object]]) -> None:
    ours = own_seconds(program, "overlap", "nms", "points", "detectors")
    print(f"| work | yawbox | {peer} | ratio |\n|---|---|---|---|")
    for name, run in workloads.items():
        theirs = median_seconds(run)
        times = f"{ours[name] * 1e3:.3g} ms | {theirs * 1e3:.4g} ms"
        print(f"| {name} | {times} | {theirs / ours[name]:.0f}x faster |", flush=True)


def beside_torch(program: str) -> None:
    import torch_peer

    beside_workloads(program, "torch-pointcloud", torch_peer.workloads())


def beside_powerboxes(program: str) -> None:
    import powerboxes_peer

    beside_workloads(program, "powerboxes", powerboxes_peer.workloads())


def from_python(program: str) -> None:
    import from_python

    from_python.report(Path(program).resolve().parents[1])


def beside_nuscenes(program: str) -> None:
    import nuscenes_peer

    print("| work | yawbox | peer | ratio |\n|---|---|---|---|")
    print(nuscenes_peer.compare_nuscenes(Path(program).resolve().parents[1]))


# Each group, and the packages that it needs.
GROUPS = {
    "torch": (beside_torch, ["torch_pointcloud"]),
    "powerboxes": (beside_powerboxes, ["powerboxes"]),
    "patchwork": (beside_patchwork, ["pypatchworkpp"]),
    "python": (from_python, ["yawbox", "powerboxes"]),
    "nuscenes": (beside_nuscenes, ["nuscenes"]),
}


def main() -> None:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= GROUPS.keys():
        sys.exit(__doc__)
    for name in sys.argv[2:] or GROUPS:
        run, packages = GROUPS[name]
        if missing := [package for package in packages if not importlib.util.find_spec(package)]:
            print(f"The group {name} is skipped: it needs {' and '.join(missing)}")
        else:
            run(sys.argv[1])
        print()


if __name__ == "__main__":
    main()
