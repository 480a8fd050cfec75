"""Times every feature of the module on a small and a large input, on one thread.

Each call stands beside the fastest code that a user would write instead, whose answer must agree.
Where there is none it stands beside a floor, such as a copy. The worst ratio comes first.
It needs the module, SciPy, pandas, shapely and powerboxes. With YAWBOX_DATA the scan is a real one.
"""

# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
import itertools
import json
import os
import statistics
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
import numpy.typing as npt
import pandas as pd
import powerboxes
import shapely
import yawbox as yb
from scipy import optimize, sparse, spatial

Array = npt.NDArray[Any]
Run = Callable[[], Any]
Size = Callable[[int, int], int]  # picks the small number or the large one

ROUNDS = 15
SECONDS_PER_ROUND = 1e-3
SECONDS_PER_SIDE = 0.3  # a slow call gets fewer rounds
BOX = ["x", "y", "z", "dx", "dy", "dz", "yaw"]
POSE = yb.level_pose(3, -2, 0.5, 0.7)
TURN, SHIFT = POSE[:3, :3].T.astype("f", order="C"), POSE[:3, 3].astype("f")
CORNERS = np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]], "f") / 2

rng = np.random.default_rng(1)


def close(ours: Array, theirs: Array) -> bool:
    """Boxes on a threshold and points on a face may fall either way. Shared zeros prove nothing."""
    wrong = np.count_nonzero(~np.isclose(ours, theirs, rtol=1e-4, atol=1e-3))
    return bool(wrong <= np.count_nonzero(theirs) / 1000)


def same_rows(ours: Array, theirs: Array) -> bool:
    return len(np.setxor1d(ours, theirs)) <= len(ours) / 20


class Case(NamedTuple):
    name: str
    ours: Run
    peer_name: str
    peer: Run
    agree: Callable[[Any, Any], bool] | None = close  # None beside a floor


def floor(name: str, ours: Run, *arrays: Array) -> Case:
    return Case(name, ours, "a copy", lambda: [x.copy() for x in arrays], None)


def cars(count: int, area: float = 150) -> Array:
    """With so many square metres to each."""
    reach = (area * count) ** 0.5 / 2
    low = [-reach, -reach, -1.1, 3.5, 1.6, 1.4, -np.pi]
    return rng.uniform(low, [reach, reach, -0.9, 5, 2, 1.8, np.pi], (count, 7)).astype("f")


def jittered(boxes: Array) -> Array:
    return np.asarray(rng.normal(boxes, [0.3, 0.3, 0.05, 0.1, 0.05, 0.05, 0.1]), "f")


def scan(count: int) -> Array:
    """At most so many rows of x, y, z and intensity."""
    points: Array
    if data := os.environ.get("YAWBOX_DATA"):
        points = np.fromfile(f"{data}/kitti/frames/velodyne/000001.bin", "f").reshape(-1, 4)
    else:
        points = np.pad(yb.scan_boxes(cars(60), ground_z=-1.75)[0], [(0, 0), (0, 1)])
    return points[:: max(1, len(points) // count)][:count].copy()


def corners(b: Array) -> Array:
    cos, sin = np.cos(b[..., 6:7]), np.sin(b[..., 6:7])
    x, y = b[..., 3:4] * CORNERS[:, 0], b[..., 4:5] * CORNERS[:, 1]
    return np.stack([b[..., :1] + cos * x - sin * y, b[..., 1:2] + sin * x + cos * y], -1)


def polygons(boxes: Array) -> Any:  # noqa: ANN401
    return shapely.polygons(corners(boxes))


def footprints(boxes: Array) -> Array:
    """As powerboxes takes them: in double, with degrees."""
    return np.ascontiguousarray(boxes[:, [0, 1, 3, 4, 6]] * [1, 1, 1, 1, 180 / np.pi])


def beyond(points: Array, b: Array) -> tuple[Array, Array]:
    """How far points lie beyond boxes' sides, along and across. One of the two is a single row."""
    x, y = points[..., 0] - b[..., 0], points[..., 1] - b[..., 1]
    cos, sin = np.cos(b[..., 6]), np.sin(b[..., 6])
    return abs(cos * x + sin * y) - b[..., 3] / 2, abs(cos * y - sin * x) - b[..., 4] / 2


def inside(points: Array, b: Array) -> Array:
    columns = np.asfortranarray(points)
    heights = (abs(columns[:, 2] - x[2]) <= x[5] / 2 for x in b)
    return np.array([(np.maximum(*beyond(columns, x)) <= 0) & next(heights) for x in b]).T


def plus(array: Array, columns: int | slice, values: Array | float) -> Array:
    result = array.copy()
    result[:, columns] += values
    return result


# The tables below are easier to scan with a case to a line or two.
# fmt: off
def overlap(size: Size) -> Iterator[Case]:
    a = cars(size(8, 1024), 10)
    b, n = jittered(a), len(a)
    fa, fb, pa, pb = footprints(a), footprints(b), polygons(a), polygons(b)
    def peer() -> Array: return np.asarray(1 - powerboxes.rotated_iou_distance(fa, fb))
    def common() -> Array: return np.asarray(shapely.area(shapely.intersection(pa, pb)))
    yield Case("boxes_iou_bev", lambda: yb.boxes_iou_bev(a, b), "powerboxes", peer)
    wide, lists = (a.astype("d"), b.astype("d")), (a.tolist(), b.tolist())
    yield Case("boxes_iou_bev, float64", lambda: yb.boxes_iou_bev(*wide), "powerboxes", peer)
    yield Case("boxes_iou_bev, lists", lambda: yb.boxes_iou_bev(*lists),
               "np.array, then ours", lambda: yb.boxes_iou_bev(*map(np.array, lists)))
    table = pd.DataFrame(a, columns=BOX).assign(label="Car")
    yield Case("boxes_iou_bev, DataFrame", lambda: yb.boxes_iou_bev(table, b),
               "to_numpy, then ours", lambda: yb.boxes_iou_bev(table[BOX].to_numpy(), b))
    yield Case("boxes_iou_bev, aligned", lambda: yb.boxes_iou_bev(a, b, aligned=True),
               "shapely", lambda: (x := common()) / (a[:, 3] * a[:, 4] + b[:, 3] * b[:, 4] - x))
    yield Case("measure_boxes, distance", lambda: yb.measure_boxes(a, b[:64], "distance_bev"),
               "shapely", lambda: shapely.distance(pa[:, None], pb[:64]),
               lambda x, y: close(x.clip(0), y))
    yield Case("sparse_pairs", lambda: yb.sparse_pairs(a, b, "iou_bev"),
               "shapely", lambda: shapely.STRtree(pb).query(pa, "intersects"),
               lambda x, y: same_rows(x["a"] * n + x["b"], y[0] * n + y[1]))
    crowd = cars(n, 0.001)
    flat = footprints(crowd)
    yield Case("boxes_iou_bev, crowded", lambda: yb.boxes_iou_bev(crowd, crowd[:128]),
               "powerboxes", lambda: powerboxes.rotated_iou_distance(flat, flat[:128]),
               lambda x, y: bool(np.median(abs(x + y - 1)) < 1e-5))
    out, many, ids = np.ones((n, n), "f"), cars(size(1, 4096)), np.arange(n) // 16
    ca, cb = yb.box_corners(a), yb.box_corners(b)
    yield floor("boxes_iou3d", lambda: yb.boxes_iou3d(a, b), out)
    yield floor("boxes_iou3d, sparse", lambda: yb.boxes_iou3d(many, many),
                np.ones((len(many), len(many)), "f"))
    yield floor("boxes_iou_nearest_bev", lambda: yb.boxes_iou_nearest_bev(a, b), out)
    yield floor("measure_boxes, GIoU", lambda: yb.measure_boxes(a, b, "giou3d"), out)
    yield floor("box3d_overlap", lambda: yb.box3d_overlap(ca, cb), out, out)
    yield floor("measure_gradients", lambda: yb.measure_gradients(a, b, "giou3d"), a, b)
    yield floor("pairs_within_scenes", lambda: yb.pairs_within_scenes(a, ids, b, ids, "iou3d"), a,
                b)


def suppression(size: Size) -> Iterator[Case]:
    boxes = jittered(rng.permutation(cars(size(5, 64)).repeat(size(10, 64), axis=0)))
    scores, labels = rng.random(len(boxes), "f"), rng.integers(0, 3, len(boxes))
    flat, wide = footprints(boxes), scores.astype("d")
    apart = plus(flat, 0, 1000 * labels)
    nms = [powerboxes.rotated_nms, powerboxes.rtree_rotated_nms][size(0, 1)]
    yield Case("nms3d, rotated", lambda: yb.nms3d(boxes, scores, 0.1, rotated=True),
               "powerboxes", lambda: nms(flat, wide, 0.1, 0.0), same_rows)
    yield Case("nms3d, int64 labels",
               lambda: yb.nms3d(boxes, scores, 0.1, mode="bev", labels=labels),
               "powerboxes", lambda: nms(apart, wide, 0.1, 0.0), same_rows)
    yield floor("nms3d, circle", lambda: yb.nms3d(boxes, scores, 2, mode="circle"), boxes)
    yield floor("fuse_boxes", lambda: yb.fuse_boxes(boxes, scores, sources=labels), boxes)
    for layout, area in ("sparse", 150), ("crowded", 0.01):
        yield matching(f"match_boxes, {layout}", cars(size(30, 1024), area))


def matching(name: str, a: Array) -> Case:
    b = rng.permutation(jittered(a))
    iou = yb.boxes_iou3d(a, b)
    return Case(name, lambda: yb.match_boxes(a, b), "our matrix, SciPy",
                lambda: optimize.linear_sum_assignment(yb.boxes_iou3d(a, b), maximize=True),
                lambda x, y: close(iou[x >= 0, x[x >= 0]].sum(), iou[y].sum()))


def points(size: Size) -> Iterator[Case]:
    cloud, b = scan(size(100, 120_000)), cars(size(2, 64), 50)
    xyz, half = cloud[:, :3].copy(), b[0] * np.array([1, 1, 1, 0.5, 0.5, 0.5, 1], "f")
    yield Case("points_in_boxes", lambda: yb.points_in_boxes(cloud, b), "NumPy",
               lambda: inside(cloud, b))
    yield Case("points_in_oriented_box", lambda: yb.points_in_oriented_box(cloud, half),
               "NumPy", lambda: inside(cloud, b[:1])[:, 0])
    yield Case("count_points_in_boxes", lambda: yb.count_points_in_boxes(cloud, b),
               "NumPy", lambda: inside(cloud, b).sum(0))
    yield Case("first_box_of_points", lambda: yb.first_box_of_points(cloud, b),
               "NumPy", lambda: np.where((x := inside(cloud, b)).any(1), x.argmax(1), -1))
    yield Case("sparse_points_in_boxes", lambda: yb.sparse_points_in_boxes(cloud, b)["point"],
               "NumPy", lambda: inside(cloud, b).nonzero()[0], same_rows)
    yield Case("transform_points", lambda: yb.transform_points(xyz, POSE), "NumPy",
               lambda: xyz @ TURN + SHIFT)
    yield floor("transform_points, with intensity", lambda: yb.transform_points(cloud, POSE), cloud)


def rows(size: Size) -> Iterator[Case]:
    b = cars(size(10, 50_000), 1)
    shapes, spot, yaws = polygons(b), np.array([1, 2], "f"), b[:, 6] * 3
    yield Case("box_corners", lambda: yb.box_corners(b), "NumPy, in 2D", lambda: corners(b),
               lambda x, y: close(x[:, :4, :2], y))
    yield Case("transform_boxes", lambda: yb.transform_boxes(b, POSE),
               "NumPy", lambda: np.hstack([b[:, :3] @ TURN + SHIFT, b[:, 3:6], b[:, 6:] + 0.7]),
               lambda x, y: close(np.sin(x), np.sin(y)))
    yield Case("enlarge_boxes", lambda: yb.enlarge_boxes(b, 0.1),
               "NumPy", lambda: b + np.array([0, 0, 0, 0.2, 0.2, 0.2, 0], "f"))
    yield Case("from_bottom_centred", lambda: yb.from_bottom_centred(b), "NumPy",
               lambda: plus(b, 2, b[:, 5] / 2))
    yield Case("distances_to_point", lambda: yb.distances_to_point(b, spot),
               "NumPy", lambda: np.sqrt(sum(np.maximum(x, 0) ** 2 for x in beyond(spot, b))))
    yield Case("distances_to_box", lambda: yb.distances_to_box(b, b[0]),
               "shapely", lambda: shapely.distance(shapes, shapes[0]))
    outline = corners(b[0])
    yield Case("distances_to_footprint", lambda: yb.distances_to_footprint(b, outline),
               "shapely", lambda: shapely.distance(shapes, shapes[0]))
    yield Case("limit_period", lambda: yb.limit_period(yaws), "NumPy",
               lambda: yaws - np.floor(yaws / np.pi + 0.5) * np.pi)
    yield Case("direction_targets", lambda: yb.direction_targets(yaws, 0.7),
               "NumPy", lambda: np.floor((yaws - 0.7) / np.pi).astype(int) & 1)
    step, (bins, rest) = np.pi / 6, yb.angle_to_class(yaws, 12)
    yield Case("angle_to_class", lambda: yb.angle_to_class(yaws, 12),
               "NumPy", lambda: ((k := np.rint(yaws / step)).astype(int) % 12, yaws - k * step))
    yield Case("class_to_angle", lambda: yb.class_to_angle(bins, rest, 12), "NumPy",
               lambda: bins.astype("f") * step + rest)
    means, sides = rng.random((12, 3), "f"), b[:, 3:6].copy()
    yield Case("class_to_size", lambda: yb.class_to_size(bins, sides, means), "NumPy",
               lambda: means.take(bins, 0) + sides)
    a, camera = jittered(b), np.array([[600, -700, 0, 0], [180, 0, -700, 0], [1, 0, 0, 0]], "f")
    def scale() -> Array: return np.stack([d := np.hypot(a[:, 3], a[:, 4]), d, a[:, 5]], 1)
    codes = yb.encode_box_residuals(b, a)
    yield Case("encode_box_residuals", lambda: yb.encode_box_residuals(b, a), "NumPy",
               lambda: np.hstack([(d := b - a)[:, :3] / scale(), np.log(b[:, 3:6] / a[:, 3:6]),
                                  d[:, 6:]]))
    yield Case("decode_box_residuals", lambda: yb.decode_box_residuals(codes, a), "NumPy",
               lambda: np.hstack([codes[:, :3] * scale() + a[:, :3],
                                  np.exp(codes[:, 3:6]) * a[:, 3:6], codes[:, 6:] + a[:, 6:]]))
    yield floor("projected_ignore_mask", lambda: yb.projected_ignore_mask(b, camera, (375, 1242)),
                b)


def planning(size: Size) -> Iterator[Case]:
    """A fan of arcs at up to 15 m/s, among cars at up to 10 m/s."""
    times, rate = np.arange(size(10, 50)) / 10, rng.uniform(-0.5, 0.5, (size(1, 1000), 1))
    radius, yaw = rng.uniform(0, 15, rate.shape) / rate, rate * times
    columns = radius * np.sin(yaw), radius * (1 - np.cos(yaw)), -1, 4.5, 1.8, 1.5, yaw
    paths, b = np.stack(np.broadcast_arrays(*columns), -1, dtype="f"), cars(size(5, 100), 400)
    velocity = rng.uniform(0, 10, len(b)) * [np.cos(b[:, 6]), np.sin(b[:, 6])]
    moving = np.hstack([b, velocity.T], dtype="f")
    predicted = np.stack([plus(b, slice(2), t * velocity.T) for t in times], 1)
    steps = list(zip(polygons(paths).T, polygons(predicted).T, strict=True))
    def clearance() -> Array:
        found = [shapely.STRtree(y).query_nearest(x, return_distance=True, all_matches=False) for x,
                 y in steps]
        return np.asarray(np.min([gaps for _, gaps in found], 0))
    yield Case("check_paths", lambda: yb.check_paths(paths, moving, times).clearance.clip(0),
               "shapely", clearance)
    yield Case("check_paths, predicted",
               lambda: yb.check_paths(paths, predicted, times).clearance.clip(0), "shapely",
               clearance)
    yield floor("time_to_collision", lambda: yb.time_to_collision(moving, moving),
                np.ones((len(b), len(b))))


def detectors(size: Size) -> Iterator[Case]:
    side = size(8, 200)
    grid = (0, -40, -3, 70, 40, 1), (side, side), [(3.9, 1.6, 1.5)], [0, 1.57], [-1.78]
    anchors, truth = yb.generate_anchors(*grid).reshape(-1, 7), plus(cars(size(2, 30), 100), 0, 35)
    labels, limits = np.ones(len(truth), int), dict[str, Any](matched_threshold=0.6,
                                                              unmatched_threshold=0.45)
    yield floor("generate_anchors", lambda: yb.generate_anchors(*grid), anchors)
    yield floor("assign_anchor_targets",
                lambda: yb.assign_anchor_targets(anchors, truth, labels, **limits), anchors)
    def tensor(width: int, mean: float = 0) -> Array:
        return rng.normal(mean, 1, (side, side, width)).astype("f")
    centres, pillars = yb.presets.openpcdet_centerpoint_nuscenes(), yb.pointpillars_kitti()
    for head in centres:
        head.feature_map_size = np.array([side, side])
    pillars.grid.feature_map_size = np.array([side, side])
    maps = [dict(class_logits=tensor(len(head.class_names), -5), offset=tensor(2), z=tensor(1),
                 log_sides=tensor(3),
                 rotation=tensor(2), velocity=tensor(2)) for head in centres]
    outputs = dict(class_logits=tensor(18, -5.5), residuals=tensor(42) / 5,
                   direction_logits=tensor(12))
    yield floor("decode_model, CenterPoint", lambda: yb.decode_model(centres, maps),
                *(x["class_logits"] for x in maps))
    yield floor("decode_heatmap_head", lambda: yb.decode_heatmap_head(centres[0], maps[0]),
                maps[0]["class_logits"])
    yield floor("decode_anchor_head", lambda: yb.decode_anchor_head(pillars, outputs),
                outputs["class_logits"])


def scans(size: Size) -> Iterator[Case]:
    street = cars(size(3, 60), 200)
    lidar = dict[str, Any](ground_z=-1.75, beams=size(16, 64), azimuth_step=np.pi / size(180, 1000))
    cloud, ids = yb.scan_boxes(street, **lidar)
    car = cloud[ids == np.bincount(ids[ids >= 0]).argmax()]
    flat, box = car[:, :2].astype("d"), np.asarray(yb.fit_box(car))
    yield floor("scan_boxes", lambda: yb.scan_boxes(street, **lidar), cloud)
    yield Case("convex_hull", lambda: yb.convex_hull(car), "SciPy",
               lambda: spatial.ConvexHull(flat).vertices,
               lambda x, y: abs(len(x) - len(y)) <= 1)
    yield Case("fit_box, least area", lambda: yb.fit_box(car, method="min_area"),
               "shapely", lambda: shapely.oriented_envelope(shapely.linestrings(flat)),
               lambda x, y: close(x[3] * x[4], y.area))
    yield floor("fit_box", lambda: yb.fit_box(car), car)
    yield floor("fit_boxes", lambda: yb.fit_boxes(cloud, ids), cloud)
    yield floor("observe_boxes", lambda: yb.observe_boxes(cloud, ids, street), cloud)
    yield floor("complete_box", lambda: yb.complete_box(yb.observe_box(car, box)), car)
    cloud = scan(120_000) if size(0, 1) else cloud
    high = cloud[cloud[:, 2] > -1.4][::4, :3]
    def components() -> object:
        pairs = spatial.cKDTree(high).query_pairs(0.3, output_type="ndarray").T
        graph = sparse.coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), (len(high),) * 2)
        return sparse.csgraph.connected_components(graph, directed=False)
    yield Case("cluster_points", lambda: yb.cluster_points(high), "SciPy's components", components,
               None)
    yield floor("find_ground", lambda: yb.find_ground(cloud), cloud)
    yield floor("detect_objects", lambda: yb.detect_objects(cloud), cloud)
    if hasattr(yb, "ScanTracker"):
        clock, scanner = itertools.count(0, 0.1), yb.ScanTracker()
        yield floor("ScanTracker.update", lambda: scanner.update(cloud, next(clock), POSE), cloud)


def tracking(size: Size) -> Iterator[Case]:
    b, clock = cars(size(5, 1000)), itertools.count(0, 0.1)
    frames = [jittered(b) for _ in range(20)]
    tracker, single, seen = yb.Tracker(), yb.BoxFilter(), itertools.cycle(frames)
    yield floor("Tracker.update", lambda: tracker.update(next(seen), next(clock)), b)
    yield floor("BoxFilter.update", lambda: single.update(next(clock), next(seen)[0]), b[0])
    boxes, steps = np.concatenate(frames), np.arange(20).repeat(len(b))
    table = yb.BoxTable(boxes, columns={"frame": steps})
    yield floor("track_table", lambda: yb.track_table(table, rate=10), boxes)
    yield floor("track_table, offline", lambda: yb.track_table(table, rate=10, offline=True), boxes)
    truth = dict(boxes=np.tile(b, (20, 1)), ids=np.tile(np.arange(len(b)), 20), frames=steps)
    yield floor("track_metrics", lambda: yb.track_metrics(truth, truth | {"boxes": boxes}), boxes)


def scenes(size: Size) -> Iterator[Case]:
    """The peers are dicts of arrays, which share what they leave alone."""
    cloud, b = scan(size(1000, 120_000)), cars(size(5, 60), 50)
    xyz, shine, labels = cloud[:, :3].copy(), cloud[:, 3].copy(), np.arange(len(b)) % 4
    scene = yb.Scene(xyz, b, labels, point_columns={"intensity": shine})
    relabel, classes = yb.RelabelBoxes(mapping={0: 0, 1: 1, 2: 1}), np.array([0, 1, 1, -1])
    ahead, even = xyz[:, 0] > 0, labels % 2 == 0
    def agree(ours: yb.Scene, theirs: dict[str, Array]) -> bool:
        return all(close(ours[name], theirs[name]) for name in theirs.keys() & ours.keys())
    yield Case("RelabelBoxes", lambda: relabel(scene), "NumPy", lambda: dict(
        boxes=b[kept := (new := classes[labels]) >= 0], labels=new[kept],
        mask=np.zeros(len(b), bool)[kept]), agree)
    yield floor("RelabelBoxes, points read", lambda: dict(relabel(scene)), xyz, shine)
    yield Case("Scene.select_boxes", lambda: scene.select_boxes(even), "NumPy",
               lambda: dict(boxes=b[even], labels=labels[even]), agree)
    yield Case("Scene.select_points", lambda: scene.select_points(ahead), "NumPy",
               lambda: dict(positions=xyz.take(kept := ahead.nonzero()[0], 0),
                            intensity=shine.take(kept)), agree)
    yield Case("scale_scene", lambda: yb.scale_scene(scene, 1.1), "NumPy",
               lambda: dict(positions=xyz * 1.1, boxes=b * np.array([1.1] * 6 + [1], "f")), agree)
    def mirrored() -> dict[str, Array]:
        (positions := xyz.copy())[:, 1] *= -1
        return dict(positions=positions, boxes=b * np.array([1, -1, 1, 1, 1, 1, -1], "f"))
    yield Case("mirror_scene", lambda: yb.mirror_scene(scene), "NumPy", mirrored, agree)
    yield Case("transform_scene", lambda: yb.transform_scene(scene, POSE), "NumPy", lambda: dict(
        positions=xyz @ TURN + SHIFT,
        moved=np.hstack([b[:, :3] @ TURN + SHIFT, b[:, 3:6], b[:, 6:] + 0.7])), agree)
    yield Case("Scene.concatenate", lambda: yb.Scene.concatenate([scene, scene]), "NumPy", lambda: {
        name: np.concatenate([x, x]) for name,
        x in dict(positions=xyz, boxes=b, labels=labels, i=shine).items()}, agree)
    yield floor("Scene", lambda: yb.Scene(xyz, b, labels, point_columns={"intensity": shine}),
                cloud)
    yield floor("cut_boxes", lambda: yb.cut_boxes(scene), cloud)
    paste = yb.PasteBoxes(yb.cut_boxes(yb.mirror_scene(scene)), {0: 30, 1: 30}, seed=0)
    yield floor("PasteBoxes", lambda: paste(scene), cloud)
    ids = yb.first_box_of_points(xyz, b)
    marked, fit = yb.Scene(xyz, point_columns={"instance": ids,
                                               "segment": ids % 4}), yb.InstanceToBox()
    yield floor("InstanceToBox", lambda: fit(marked), cloud)


def scoring(size: Size) -> Iterator[Case]:
    count = size(2, 2000)  # frames, of 30 boxes each
    truth, frame = cars(30 * count, 100 / count), np.arange(count).repeat(30)
    found, scores, labels = jittered(truth), rng.random(len(truth), "f"), rng.integers(0, 3,
                                                                                       len(truth))
    preds, target = dict(boxes=found, scores=scores, labels=labels), dict(boxes=truth,
                                                                          labels=labels)
    packed = preds | {"batch": frame}, target | {"batch": frame}
    parts = [slice(k, k + 30) for k in range(0, len(truth), 30)]
    listed = [[{key: x[k] for key, x in side.items()} for k in parts] for side in (preds, target)]
    def pairs() -> object: return yb.pairs_within_scenes(found, frame, truth, frame, "iou3d")
    yield Case("box_matches", lambda: yb.box_matches(*packed), "our pairs", pairs, None)
    yield Case("box_matches, a dict a frame", lambda: yb.box_matches(listed[0], listed[1]),
               "our pairs", pairs, None)
    whole, records = yb.box_matches(*packed), list(map(yb.box_matches, *listed))
    yield Case("box_average_precision", lambda: yb.box_average_precision([whole]), "argsort",
               scores.argsort, None)
    yield Case("box_average_precision, a record a frame", lambda: yb.box_average_precision(records),
               "as one record", lambda: yb.box_average_precision([whole]), None)
    yield Case("evaluate_matches", lambda: yb.evaluate_matches([whole]), "argsort", scores.argsort,
               None)
    common = dict(sample=frame, label=labels, velocity=np.zeros((len(truth), 2)))
    annotations = yb.NuScenesTruth([yb.NuScenesSample()] * count, {"box": truth, **common})
    yield Case("evaluate_nuscenes", lambda: yb.evaluate_nuscenes(annotations,
                                                                 {"box": found, "score": scores,
                                                                  **common}),
               "our pairs", pairs, None)
    stamps, common = [yb.WaymoFrame("drive", k) for k in range(count)], dict(frame=frame,
                                                                             type=labels % 2 + 1)
    sides = (stamps, {"box": truth, "points": frame + 9, **common}), (stamps,
                                                                      {"box": found,
                                                                       "score": scores, **common})
    yield Case("evaluate_waymo", lambda: yb.evaluate_waymo(*sides), "our pairs", pairs, None)
    for name, boxes in ("truth.csv", truth), ("found.csv", found):
        pd.DataFrame(boxes, columns=BOX).assign(score=scores, frame=frame,
                                                label=labels).to_csv(name, index=False)
    yield Case("evaluate_boxes", lambda: yb.evaluate_boxes("truth.csv", "found.csv"),
               "pandas, to read", lambda: [pd.read_csv(x) for x in ("truth.csv", "found.csv")],
               None)


def kitti(size: Size) -> Iterator[Case]:
    def objects(boxes: Array, is_scored: bool) -> list[yb.KittiObject]:
        return [yb.KittiObject("Car", 0, 0, 0, yb.ImageBox(0, 0, 99, 99), dz, dy, dx,
                               np.array([x, 1.5, y]), yaw,
                               rng.random() if is_scored else None) for x, y, _, dx, dy, dz,
                yaw in boxes.tolist()]
    frames = [(objects(b := cars(10), False),
               objects(jittered(b), True)) for _ in range(size(2, 300))]
    for side, folder in enumerate(["labels", "results"]):
        Path(folder).mkdir()
        for k, frame in enumerate(frames):
            yb.write_kitti_labels(frame[side], f"{folder}/{k:06}.txt")
    def in_memory() -> object:
        evaluator = yb.KittiEvaluator()
        for frame in frames:
            evaluator.add_frame(*frame)
        return evaluator.report()
    paths = list(Path().glob("*/*.txt"))
    yield Case("KittiEvaluator", in_memory, "ours, from files",
               lambda: yb.evaluate_kitti("labels", "results"), None)
    yield Case("evaluate_kitti", lambda: yb.evaluate_kitti("labels", "results"),
               "reading the bytes", lambda: [x.read_bytes() for x in paths], None)
    yield Case("read_kitti_labels", lambda: yb.read_kitti_labels(paths[0]), "NumPy",
               lambda: np.loadtxt(paths[0], usecols=range(1, 15)), lambda x,
               y: close(x[0].length, y[0, 9]))


def files(size: Size) -> Iterator[Case]:
    cloud = scan(size(1000, 120_000))
    def write(name: str, head: str, data: bytes) -> int:
        return Path(name).write_bytes(head.encode() + data) - len(data)
    def pcd(fields: str, kind: str) -> str:
        k, n = len(fields.split()), len(cloud)
        return (f"VERSION 0.7\nFIELDS {fields}\nSIZE{' 4' * k}\nTYPE{' F' * k}\nCOUNT{' 1' * k}\n"
                f"WIDTH {n}\nHEIGHT 1\nPOINTS {n}\nDATA {kind}\n")
    def reading(name: str, path: str, peer_name: str, peer: Run) -> Case:
        return Case(f"read_points, {name}", lambda: yb.read_points(path).points, peer_name, peer,
                    lambda x, y: close(x, np.reshape(y, (len(x), -1))[:, :3]))
    def binary(name: str, head: str, values: Array) -> Case:
        start = write(name, head, values.tobytes())
        return reading(name, name, "fromfile", lambda: np.fromfile(name, "f", offset=start))
    yield binary("scan.bin", "", cloud)
    yield binary("four.pcd", pcd("x y z intensity", "binary"), cloud)
    yield binary("eight.pcd", pcd("x y z intensity a b c d", "binary"), np.tile(cloud, 2))
    ply = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(cloud)}\n"
    ply += "".join(f"property float {x}\n" for x in ("x", "y", "z", "intensity"))
    yield binary("scan.ply", ply + "end_header\n", cloud)
    np.save("scan.npy", cloud)
    yield reading("scan.npy", "scan.npy", "np.load", lambda: np.load("scan.npy"))
    write("text.pcd", pcd("x y z intensity", "ascii"),
          pd.DataFrame(cloud).to_csv(sep=" ", header=False, index=False).encode())
    yield reading("text.pcd", "text.pcd", "pandas",
                  lambda: pd.read_csv("text.pcd", sep=" ", skiprows=9, header=None).to_numpy())
    yield Case("read_scan", lambda: yb.read_scan("scan.bin"), "fromfile",
               lambda: np.fromfile("scan.bin", "f").reshape(-1, 4))
    yield Case("write_scan", lambda: yb.write_scan(cloud, "a.bin"), "tofile",
               lambda: cloud.tofile("b.bin"),
               lambda *_: Path("a.bin").read_bytes() == Path("b.bin").read_bytes())
    b = cars(size(10, 20_000))
    frame = pd.DataFrame(b, columns=BOX).assign(score=rng.random(len(b)), label="Car",
                                                frame=np.arange(len(b)) // 30)
    frame.to_csv("boxes.csv", index=False)
    table = yb.read_boxes("boxes.csv")
    yield Case("read_boxes", lambda: yb.read_boxes("boxes.csv"), "pandas",
               lambda: pd.read_csv("boxes.csv"),
               lambda x, y: close(x.boxes, y[BOX]))
    yield Case("write_box_table", lambda: yb.write_box_table(table, "a.csv"), "pandas",
               lambda: frame.to_csv("b.csv", index=False),
               lambda *_: close(*(pd.read_csv(x)[BOX] for x in ("a.csv", "b.csv"))))
    yield Case("fuse_files", lambda: yb.fuse_files(["boxes.csv", "a.csv"]),
               "pandas, to read", lambda: [pd.read_csv(x) for x in ("boxes.csv", "a.csv")], None)
    objects = yb.cut_boxes(yb.Scene(cloud[:, :3], cars(60, 10), [0] * 60))
    yb.write_objects(objects, "objects.db")
    yield Case("read_objects", lambda: yb.read_objects("objects.db"), "reading the bytes",
               Path("objects.db").read_bytes, None)
# fmt: on


GROUPS = [overlap, suppression, points, rows, planning, detectors, scans, tracking, scenes]
GROUPS += [scoring, kitti, files]
SIZES: dict[str, Size] = {"small": lambda small, _: small, "large": lambda _, large: large}


def least_seconds(*runs: Run) -> list[float]:
    """Of alternating rounds, in processor time, so that a busy machine favours no short call."""
    timers = [timeit.Timer(run, timer=time.process_time) for run in runs]
    least = [timer.timeit(1) for timer in timers]
    for turn in range(1, ROUNDS):
        for side, timer in enumerate(timers):
            if turn * least[side] < SECONDS_PER_SIDE:
                count = int(SECONDS_PER_ROUND / least[side]) + 1
                least[side] = min(least[side], timer.timeit(count) / count)
    return least


def measure(name: str, case: Case, is_alone: bool) -> list[float] | None:
    if is_alone:
        try:
            return least_seconds(case.ours)
        except (AttributeError, TypeError, ValueError) as error:
            print(f"{name} is skipped, as this version cannot run it: {error}", file=sys.stderr)
            return None
    if case.agree and not case.agree(case.ours(), case.peer()):
        sys.exit(f"{name}: the answer is not that of {case.peer_name}")
    return least_seconds(case.ours, case.peer)


def print_table(title: str, lines: list[tuple[str, float, str, float]]) -> None:
    print(f"| work | yawbox, us | {title} | its time, us | ratio |\n|---|---|---|---|---|")
    for name, ours, peer, theirs in sorted(lines, key=lambda line: line[3] / line[1]):
        print(f"| {name} | {ours * 1e6:.1f} | {peer} | {theirs * 1e6:.1f} | {ours / theirs:.3g} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=", ".join(x.__name__ for x in GROUPS))
    parser.add_argument("--save", type=os.path.abspath, help="time yawbox alone, into this file")
    parser.add_argument("--against", type=Path, help="time yawbox alone, beside a saved run")
    options = parser.parse_args()
    saved = json.loads(options.against.read_text()) if options.against else {}
    seconds, tables = {}, dict[str, list[tuple[str, float, str, float]]]()
    for group, (size, pick) in itertools.product(GROUPS, SIZES.items()):
        if options.groups and group.__name__ not in options.groups:
            continue
        rng.bit_generator.state = np.random.PCG64(1).state  # the same inputs in any selection
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            for case in group(pick):
                name = f"{case.name} ({size})"
                if not (times := measure(name, case, bool(options.save or saved))):
                    continue
                seconds[name] = times[0]
                if name in saved:
                    tables.setdefault("saved", []).append((name, times[0], "", saved[name]))
                elif len(times) > 1:
                    line = name, times[0], case.peer_name, times[1]
                    tables.setdefault("peer" if case.agree else "floor", []).append(line)
    for title, lines in sorted(tables.items(), reverse=True):
        print_table(title, lines)
    if gains := [saved[name] / seconds[name] for name in saved.keys() & seconds]:
        print(f"{statistics.geometric_mean(gains):.2f} times as fast, over {len(gains)} rows")
    if options.save:
        Path(options.save).write_text(json.dumps(seconds, indent=0))


if __name__ == "__main__":
    main()
