"""Times `check_paths` beside shapely, on one thread. It needs the module, from `pip install .`.

Shapely gets polygons that were built beforehand, and gives only the clearance at the samples.
"""

from functools import partial

import numpy as np
import shapely
import yawbox
from from_python import Array, compare, parked_cars, require_agreement, rng

TIMES = np.arange(50) / 10


def arcs(count: int) -> Array:
    """A car leaves the origin at up to 15 m/s, and turns by up to half a radian a second."""
    rate = rng.uniform(-0.5, 0.5, (count, 1))
    radius, yaw = rng.uniform(0, 15, (count, 1)) / rate, rate * TIMES
    columns = radius * np.sin(yaw), radius * (1 - np.cos(yaw)), -1, 4.5, 1.8, 1.5, yaw
    return np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.float32)


def moving_cars(count: int) -> Array:
    """A car to every 400 square metres, at up to 10 m/s."""
    boxes = parked_cars(count, 20 * count**0.5)
    velocity = rng.uniform(0, 10, count) * [np.cos(boxes[:, 6]), np.sin(boxes[:, 6])]
    return np.hstack([boxes, velocity.T], dtype=np.float32)


def polygons(boxes: Array) -> Array:
    return np.asarray(shapely.polygons(yawbox.box_corners(boxes)[..., :4, :2]))


def shapely_clearance(robots: Array, obstacles: Array) -> Array:
    gaps = [
        shapely.STRtree(others).query_nearest(own, return_distance=True, all_matches=False)[1]
        for own, others in zip(robots.T, obstacles.T, strict=True)
    ]
    return np.asarray(np.min(gaps, axis=0))


def report() -> None:
    paths, moving = arcs(1000), moving_cars(100)
    predicted = moving[:, None, :7].repeat(len(TIMES), axis=1)
    predicted[..., :2] += moving[:, None, 7:] * TIMES[:, None]
    peer = partial(shapely_clearance, polygons(paths), polygons(predicted))
    print("| from Python | yawbox | peer | its time | ratio | target |\n|---|---|---|---|---|---|")
    for work, obstacles in [
        ("check_paths, 1,000 x 50 steps x 100 cars", moving),
        ("the same with a row for each time", predicted),
    ]:
        ours = partial(yawbox.check_paths, paths, obstacles, TIMES)
        require_agreement(np.allclose(ours().clearance.clip(0), peer(), rtol=0, atol=1e-4), work)
        compare(work, ours, "shapely's STRtree", peer, 1 / 200)


if __name__ == "__main__":
    report()
