"""Times the NumPy module beside NumPy itself, the C++ library and powerboxes, on one thread.

peers.py runs it. The library of the given build is timed in this process, on the same arrays.
"""

import ctypes
import itertools
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import powerboxes
import yawbox

Array = npt.NDArray[Any]
Run = Callable[[], object]

ROUNDS = 24
INPUTS = 8  # taken in turn, so that the processor cannot learn the branches of one
SECONDS_PER_ROUND = 1e-3

rng = np.random.default_rng(1)


def cars(centres: Array) -> Array:
    rest = rng.uniform([-1, 3.5, 1.6, 1.4, -np.pi], [-1, 5, 2, 1.8, np.pi], (len(centres), 5))
    return np.hstack([centres, rest]).astype(np.float32)


def parked_cars(count: int, side: float) -> Array:
    return cars(rng.uniform(-side / 2, side / 2, (count, 2)))


def street(count: int) -> Array:
    seen = rng.permutation(parked_cars(count // 64, (150 * count / 64) ** 0.5).repeat(64, axis=0))
    boxes = cars(seen[:, :2] + rng.normal(0, 0.3, (count, 2)))
    boxes[:, 6] = seen[:, 6] + rng.normal(0, 0.1, count)
    return boxes


def footprints(boxes: Array) -> Array:
    """As powerboxes takes them: in double, with degrees."""
    wide = boxes.astype(np.float64)
    return np.ascontiguousarray(np.column_stack([wide[:, [0, 1, 3, 4]], np.degrees(wide[:, 6])]))


def load_warm_calls(build: Path) -> ctypes.CDLL:
    bench, libraries = Path(__file__).resolve().parent, build.resolve() / "lib"
    with tempfile.TemporaryDirectory() as folder:
        command = ["c++", "-std=c++17", "-O2", "-shared", "-fPIC", "-fopenmp", "-o", "calls.so"]
        command += [f"-I{bench.parent / 'include'}", str(bench / "warm_calls.cpp")]
        command += [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lyawbox"]
        subprocess.run(command, cwd=folder, check=True)
        return ctypes.CDLL(f"{folder}/calls.so")


def c_call(function: Callable[..., object], *arguments: object) -> Run:
    pointers = [x.ctypes.data_as(ctypes.c_void_p) if hasattr(x, "ctypes") else x for x in arguments]
    return partial(function, *pointers)


def in_turn(runs: list[Run]) -> Run:
    cycle = itertools.cycle(runs)
    return lambda: next(cycle)()


def least_seconds(*runs: Run) -> list[float]:
    """Of alternating rounds, in processor time, so that a busy machine favours no short call."""
    counts = [max(1, int(SECONDS_PER_ROUND / min(timeit.repeat(run, number=1)))) for run in runs]
    rounds = [
        [
            timeit.timeit(run, timer=time.thread_time, number=count) / count
            for run, count in zip(runs, counts, strict=True)
        ]
        for _ in range(ROUNDS)
    ]
    return [min(times) for times in zip(*rounds, strict=True)]


def compare(work: str, ours: Run, name: str, peer: Run, within: float) -> None:
    """A `within` of less than 1 asks us to be faster."""
    mine, theirs = least_seconds(ours, peer)
    if within < 1:
        ratio, target = f"{theirs / mine:.0f}x faster", f"{1 / within:.0f}x"
    else:
        ratio, target = f"{mine / theirs:.2f}x the time", f"at most {within}x"
    verdict = "met" if mine / theirs <= within else "MISSED"
    times = f"{mine * 1e6:.4g} us | {name} | {theirs * 1e6:.5g} us"
    print(f"| {work} | {times} | {ratio} | {target}: {verdict} |", flush=True)


def require_agreement(holds: object, work: str) -> None:
    if not holds:
        sys.exit(f"{work}: the results differ")


def time_overlap(warm: ctypes.CDLL) -> None:
    a, b = cars(rng.normal(0, 0.5, (1024, 2))), cars(rng.normal(0, 0.5, (1024, 2)))
    for dtype in (np.float32, np.float64):
        pair = a[:1].astype(dtype), b[:1].astype(dtype)
        ours = partial(yawbox.boxes_iou_bev, *pair)
        compare(f"one pair, {dtype.__name__}", ours, "numpy.minimum", partial(np.minimum, *pair), 6)

    work, out = "BEV IoU, crowd(1024)²", np.empty((len(a), len(b)), np.float32)
    ours = partial(yawbox.boxes_iou_bev, a, b)
    compare(work, ours, "C++", c_call(warm.iou, a, len(a), b, len(b), out), 1.15)
    require_agreement(np.array_equal(ours(), out), work)

    peer = partial(powerboxes.rotated_iou_distance, footprints(a), footprints(b))
    require_agreement(np.median(abs(1 - peer() - out)) < 1e-6, work)
    compare(f"{work}, float32", ours, "powerboxes", peer, 1 / 50)
    ours = partial(yawbox.boxes_iou_bev, a.astype(np.float64), b.astype(np.float64))
    compare(f"{work}, float64", ours, "powerboxes", peer, 1 / 20)


def time_nms(warm: ctypes.CDLL, threshold: float) -> None:
    work, keep = f"rotated NMS, street(4096) at {threshold}", np.empty(4096, np.int32)
    ours: list[Run] = []
    native: list[Run] = []
    peer: list[Run] = []
    for _ in range(INPUTS):
        boxes, scores = street(4096), rng.random(4096, np.float32)
        ours.append(partial(yawbox.nms3d, boxes, scores, threshold, rotated=True))
        native.append(c_call(warm.nms, boxes, len(boxes), scores, ctypes.c_float(threshold), keep))
        arguments = footprints(boxes), scores.astype(np.float64), threshold, 0.0
        peer.append(partial(powerboxes.rtree_rotated_nms, *arguments))

        kept = np.asarray(ours[-1]())
        native[-1]()
        require_agreement(np.array_equal(kept, keep[: len(kept)]), work)
        require_agreement(len(np.setxor1d(np.asarray(peer[-1]()), kept)) <= len(kept) / 20, work)
    compare(work, in_turn(ours), "C++", in_turn(native), 1.15)
    compare(work, in_turn(ours), "powerboxes", in_turn(peer), 1 / 30)


def time_points(warm: ctypes.CDLL) -> None:
    points = rng.uniform([-69.5, -69.5, -2], [69.5, 69.5, 1], (120_000, 3)).astype(np.float32)
    boxes, counts = parked_cars(128, 139), np.empty(128, np.int32)
    ours = partial(yawbox.count_points_in_boxes, points, boxes)
    native = c_call(warm.count, points, len(points), boxes, len(boxes), counts)
    compare("count points, scan", ours, "C++", native, 1.15)
    require_agreement(np.array_equal(ours(), counts), "count points")


def report(build: Path) -> None:
    warm = load_warm_calls(build)
    print("| from Python | yawbox | peer | its time | ratio | target |\n|---|---|---|---|---|---|")
    time_overlap(warm)
    time_nms(warm, 0.01)
    time_nms(warm, 0.7)
    time_points(warm)
