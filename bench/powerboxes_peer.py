"""powerboxes on the workloads of yawbox-bench, on one thread. It takes float64 and degrees."""

import itertools
import math
from collections.abc import Callable

import numpy as np
import powerboxes
from numpy.typing import NDArray

Array = NDArray[np.float64]

INPUTS = 8  # as many as yawbox-bench takes in turn


def cars(random: np.random.Generator, centres: Array, yaws: Array) -> Array:
    sides = random.uniform((3.5, 1.6), (5, 2), (len(yaws), 2))
    return np.column_stack([centres, sides, np.degrees(yaws)])


def crowd(random: np.random.Generator, count: int) -> Array:
    return cars(random, random.normal(0, 0.5, (count, 2)), random.uniform(-math.pi, math.pi, count))


def streets(random: np.random.Generator, count: int) -> tuple[Array, Array]:
    """Two draws of proposals on the same objects."""
    objects = count // 64
    centres = math.sqrt(150 * objects) * random.uniform(-0.5, 0.5, (objects, 2))
    yaws = random.uniform(-math.pi, math.pi, objects)

    def draw() -> Array:
        seen = random.permutation(count) % objects
        return cars(random, random.normal(centres[seen], 0.3), random.normal(yaws[seen], 0.1))

    return draw(), draw()


def workloads() -> dict[str, Callable[[], object]]:
    """By the name of the row that yawbox-bench prints for the same work."""
    random = np.random.default_rng(1)
    crowds = itertools.cycle([(crowd(random, 1024), crowd(random, 1024)) for _ in range(INPUTS)])
    drawn = [streets(random, 4096) for _ in range(INPUTS)]
    pairs = itertools.cycle(drawn)
    frames = itertools.cycle([(boxes, random.random(4096)) for boxes, _ in drawn])

    def nms(threshold: float) -> Callable[[], object]:
        return lambda: powerboxes.rtree_rotated_nms(*next(frames), threshold, 0.0)

    return {
        "BEV IoU, crowd(1024)²": lambda: powerboxes.rotated_iou_distance(*next(crowds)),
        "BEV IoU, street(4096)²": lambda: powerboxes.rotated_iou_distance(*next(pairs)),
        "rotated NMS, street(4096) at 0.01": nms(0.01),
        "rotated NMS, street(4096) at 0.7": nms(0.7),
    }
