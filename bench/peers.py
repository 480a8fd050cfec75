"""Times peers from PyPI beside yawbox, on one thread.

Usage: peers.py YAWBOX_BENCH [torch] [powerboxes] [patchwork] [dufomap] [nuscenes]

By default it runs every group whose packages are installed: see peers-requirements.txt.

It runs the given program for yawbox's own times, so that both come from one run. The inputs are
drawn from the same distributions as that program's, but are not the same draws. Patchwork++
and DUFOMap get the same real scans, from YAWBOX_DATA.
"""

import functools
import importlib.util
import os
import re
import statistics
import subprocess
import sys
import tempfile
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


def time_drive(drive: Path) -> list[float]:
    """The median seconds a scan of `ScanTracker` and of DUFOMap."""
    import dufomap
    import yawbox  # type: ignore[import-not-found]

    tracker = yawbox.ScanTracker()
    peer = dufomap.dufomap(0.1, 0.2, 2, num_threads=1)  # its usual settings
    seconds = []
    for row in np.loadtxt(drive / "poses.csv", delimiter=",", skiprows=1):
        scan = np.fromfile(drive / f"velodyne/{int(row[0]):06}.bin", "<f4").reshape(-1, 4)
        points = np.ascontiguousarray(scan[:, :3])
        pose = np.vstack([row[2:].reshape(3, 4), [0, 0, 0, 1]])
        clock = [time.perf_counter()]
        tracker.update(points, row[1], pose)
        clock.append(time.perf_counter())
        peer.run(points, pose)
        peer.segment(points, pose)
        seconds.append(np.diff([*clock, time.perf_counter()]))
    return [float(each) for each in np.median(seconds, axis=0)]


def beside_dufomap(_program: str) -> None:
    """DUFOMap only marks the points that move. Both are called from Python, scan by scan."""
    if "YAWBOX_DATA" not in os.environ:
        print("DUFOMap is skipped: set YAWBOX_DATA")
        return
    with tempfile.TemporaryDirectory() as folder:
        unpack = Path(os.environ["YAWBOX_DATA"], "motion/unpack.py")
        subprocess.run([sys.executable, unpack, folder], check=True)
        rows = {drive.name: time_drive(drive) for drive in sorted(Path(folder).iterdir())}
    print("| drive | ScanTracker | DUFOMap | ratio |\n|---|---|---|---|")
    for name, seconds in rows.items():
        times = " | ".join(f"{each * 1e3:.3g} ms" for each in seconds)
        print(f"| {name} | {times} | {seconds[1] / seconds[0]:.0f}x faster |")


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


def beside_nuscenes(program: str) -> None:
    import nuscenes_peer

    print("| work | yawbox | peer | ratio |\n|---|---|---|---|")
    print(nuscenes_peer.compare_nuscenes(Path(program).resolve().parents[1]))


# Each group, and the packages that it needs.
GROUPS = {
    "torch": (beside_torch, ["torch_pointcloud"]),
    "powerboxes": (beside_powerboxes, ["powerboxes"]),
    "patchwork": (beside_patchwork, ["pypatchworkpp"]),
    "dufomap": (beside_dufomap, ["yawbox", "dufomap"]),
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
