"""Times torch-pointcloud and Patchwork++ on the workloads of yawbox-bench, on one thread.

Usage: peers.py YAWBOX_BENCH, with the packages of peers-requirements.txt installed.

It runs the given program for yawbox's own times, so that both come from one run. The inputs are
drawn from the same distributions as that program's, but are not the same draws. Patchwork++
gets the same real scan, from YAWBOX_DATA.
"""

import math
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pypatchworkpp  # type: ignore[import-not-found, import-untyped, unused-ignore]
import torch
from torch import Tensor
from torch_pointcloud.ops import anchors, box3d

SECONDS_PER_UNIT = {"us": 1e-6, "ms": 1e-3, "s": 1.0}


def uniform(count: int, low: float, high: float) -> Tensor:
    return torch.empty(count).uniform_(low, high)


def cars(x: Tensor, y: Tensor, yaw: Tensor) -> Tensor:
    count = len(x)
    sides = [uniform(count, 3.5, 5), uniform(count, 1.6, 2), uniform(count, 1.4, 1.8)]
    return torch.stack([x, y, torch.full([count], -1.0), *sides, yaw], dim=1)


def crowd(count: int) -> Tensor:
    x, y = 0.5 * torch.randn(2, count)
    return cars(x, y, uniform(count, -math.pi, math.pi))


def parked_cars(count: int, side: float) -> Tensor:
    x, y = side * (torch.rand(2, count) - 0.5)
    return cars(x, y, uniform(count, -math.pi, math.pi))


def street(count: int) -> Tensor:
    objects = parked_cars(count // 64, math.sqrt(150 * count / 64))
    seen = objects[torch.randperm(count) % len(objects)]
    noise = torch.randn(3, count)
    return cars(
        seen[:, 0] + 0.3 * noise[0], seen[:, 1] + 0.3 * noise[1], seen[:, 6] + 0.1 * noise[2]
    )


def workloads() -> dict[str, Callable[[], object]]:
    """By the name of the row that yawbox-bench prints for the same work."""
    a, b = crowd(1024), crowd(1024)
    proposals, scores = street(4096), torch.rand(4096)
    points = (torch.rand(120_000, 3) - 0.5) * torch.tensor([139, 139, 3]) - torch.tensor(
        [0, 0, 0.5]
    )
    parked = parked_cars(128, 139)
    grid = anchors.generate_anchors(
        (0, -39.68, -3, 69.12, 39.68, 1), (216, 248), [(3.9, 1.6, 1.56)], [0, 1.57], [-1.78]
    ).reshape(-1, 7)
    truth = parked_cars(32, 64)
    truth[:, 0] += 34
    labels = torch.ones(32, dtype=torch.long)
    return {
        "BEV IoU, crowd(1024)²": lambda: box3d.boxes_iou_bev(a, b),
        "rotated NMS, street(4096) at 0.01": lambda: box3d.nms3d(
            proposals, scores, 0.01, rotated=True
        ),
        "rotated NMS, street(4096) at 0.7": lambda: box3d.nms3d(
            proposals, scores, 0.7, rotated=True
        ),
        "count points, scan": lambda: box3d.count_points_in_boxes(points, parked),
        "assign targets, 107,136 anchors x 32 boxes": lambda: anchors.assign_anchor_targets(
            grid, truth, labels, matched_threshold=0.6, unmatched_threshold=0.45
        ),
    }


def median_seconds(run: Callable[[], object]) -> float:
    run()
    times = []
    for _ in range(5):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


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
    if "YAWBOX_DATA" not in os.environ:
        print("\nPatchwork++ is skipped: set YAWBOX_DATA")
        return
    path = Path(os.environ["YAWBOX_DATA"], "kitti/frames/velodyne/000001.bin")
    # Column by column, as Eigen takes it, so that no copy counts against the peer.
    points = np.asfortranarray(np.fromfile(path, "<f4").reshape(-1, 4))
    peer = pypatchworkpp.patchworkpp(pypatchworkpp.Parameters())
    theirs = median_seconds(lambda: peer.estimateGround(points))
    ours = own_seconds(program, "scans")
    print("\n| work | yawbox | Patchwork++, ground alone | ratio | target |\n|---|---|---|---|---|")
    for name, target in (("ground and clusters, KITTI scan", 6), ("detect_objects, KITTI scan", 3)):
        times = f"{ours[name] * 1e3:.3g} ms | {theirs * 1e3:.3g} ms"
        print(f"| {name} | {times} | {theirs / ours[name]:.1f}x faster | {target}x |")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    torch.set_num_threads(1)
    torch.manual_seed(1)
    ours = own_seconds(sys.argv[1], "overlap", "nms", "points", "detectors")
    print("| work | yawbox | torch-pointcloud | ratio |\n|---|---|---|---|")
    for name, run in workloads().items():
        theirs = median_seconds(run)
        times = f"{ours[name] * 1e3:.3g} ms | {theirs * 1e3:.0f} ms"
        print(f"| {name} | {times} | {theirs / ours[name]:.0f}x faster |", flush=True)
    beside_patchwork(sys.argv[1])


if __name__ == "__main__":
    main()
