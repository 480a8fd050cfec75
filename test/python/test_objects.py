"""Heads, fits and the smaller measures, against values worked out by hand."""

import numpy as np
import pytest
import yawbox

CAR = [10, 5, -1, 4, 2, 1.5, -0.25]


def test_pairs_are_the_entries_of_the_matrix(cars):
    a, b = cars(30, 15), cars(40, 15)
    matrix = yawbox.measure_boxes(a, b, "coverage_bev")
    pairs = yawbox.sparse_pairs(a, b, "coverage_bev", 0.1)
    assert np.array_equal([pairs.a, pairs.b], np.nonzero(matrix > 0.1)) and len(pairs.a) > 0
    assert np.array_equal(pairs.value, matrix[matrix > 0.1])
    within = yawbox.pairs_within_scenes(a, np.arange(30) % 2, b, [0] * 40, "coverage_bev", 0.1)
    assert np.array_equal(within.b, pairs.b[pairs.a % 2 == 0])


def test_sparse_points_are_the_entries_of_the_mask(cars):
    points, boxes = cars(99)[:, :3], cars(9)
    pairs = yawbox.sparse_points_in_boxes(points, boxes)
    mask = yawbox.points_in_boxes(points, boxes)
    assert mask.any() and np.array_equal([pairs.point, pairs.box], np.nonzero(mask))


def test_a_car_is_found_in_a_raw_scan():
    points, ids = yawbox.scan_boxes(np.float32([CAR]), ground_z=-1.75, max_range=30)
    found = yawbox.detect_objects(points)
    assert yawbox.boxes_iou_bev(found.boxes, CAR) == pytest.approx([1], abs=0.1)
    assert np.array_equal(found.objects[0].box, found.boxes[0])
    assert np.mean(found.point_ids == ids) > 0.99
    ground = yawbox.find_ground(points)
    clusters = yawbox.cluster_points(points, is_ground=ground.is_ground)
    assert np.array_equal(clusters, found.point_ids)
    assert yawbox.detect_objects(points, max_range=5).boxes.shape == (0, 7)


def street():
    """A car on a road, in the frame of a sensor 1.75 m above it."""
    return yawbox.scan_boxes(np.float32([CAR]), ground_z=-1.75, max_range=30)[0]


def test_a_mount_gives_results_in_the_level_frame():
    hung = street() * np.float32([1, -1, -1])
    found = yawbox.detect_objects(hung, mount=(1, 0, 1.75, np.pi, 0, 0))
    assert found.boxes.dtype == np.float32 and found.boxes[0, :2] == pytest.approx([11, 5], abs=0.2)
    assert found.floor.status == "mounted"
    assert list(dict(found.floor.plane).values()) == pytest.approx([0, 0, 1, 0], abs=0.02)

    matrix = [[1, 0, 0, 1], [0, -1, 0, 0], [0, 0, -1, 1.75]]
    assert np.array_equal(yawbox.detect_objects(hung, mount=matrix).point_ids, found.point_ids)
    assert yawbox.find_ground(hung, mount=matrix).floor.status == "mounted"
    for mount, cause in ((0, 0, 1.75, 180, 0, 0), "radians"), ((0, 0, 1.75), "roll"):
        with pytest.raises(ValueError, match=f"mount: .*{cause}"):
            yawbox.detect_objects(hung, mount=mount)


@pytest.mark.parametrize("function", [yawbox.detect_objects, yawbox.find_ground])
def test_a_doubtful_floor_is_refused(function):
    assert function(street()).floor.status == "found"
    for points in street() * [1, -1, -1], street() + [30, -20, 1]:
        with pytest.raises(ValueError, match="`mount`"):
            function(points)


def test_what_is_too_high_is_left_out():
    points = street()
    ids = yawbox.detect_objects(points, max_height=1).point_ids
    assert set(ids[points[:, 2] > -0.65]) == {-2} and 0 in ids


def test_footprints_are_the_hulls_also_on_a_map():
    points = street()
    found = yawbox.detect_objects(points)
    own = points[found.point_ids == 0]
    assert len(found.footprints) == len(found.boxes)
    assert np.array_equal(found.footprints[0], own[yawbox.convex_hull(own), :2])
    far = yawbox.detect_objects(points, mount=(5e5, 41e5, 1.75, 0, 0, 0))
    assert far.footprints[0] - [5e5, 41e5] == pytest.approx(found.footprints[0], abs=1e-6)


def test_distances_and_margins():
    boxes = [[0, 0, 0, 4, 2, 1, 0], [9, 0, 0, 4, 2, 1, 0]]
    assert yawbox.distances_to_point(boxes, (3, 0)).tolist() == [1, 4]
    assert yawbox.distances_to_box(boxes, boxes[0]).tolist() == [0, 5]
    assert yawbox.distances_to_footprint(boxes, [[3, 0], [4, 0]]).tolist() == [1, 3]
    assert yawbox.enlarge_boxes(boxes[0], 1, vertical=0).tolist() == [0, 0, 0, 6, 4, 1, 0]
    assert yawbox.first_box_of_points([[9, 0, 0], [5, 0, 0]], boxes).tolist() == [1, -1]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_scanned_car_is_fitted_observed_and_completed(dtype):
    points, ids = yawbox.scan_boxes(np.array([CAR], dtype), range_noise=0)
    box = yawbox.fit_box(points)
    assert box.dtype == dtype and yawbox.boxes_iou_bev(box, CAR) > 0.95
    assert np.array_equal(yawbox.fit_boxes(points, ids), [box])
    assert yawbox.fit_box(points, method="given_heading", heading=0.25)[6] == 0.25
    assert yawbox.fit_box([]) is None

    seen = yawbox.observe_box(points, box, ground=yawbox.Plane.level(-4))
    assert yawbox.observe_boxes(points, ids, [box], ground=(0, 0, 1, 4)) == [seen]
    assert seen.seen.rear and not seen.seen.front and seen.points == len(points)
    assert seen.is_overhang(2) and not seen.is_overhang(3)

    whole = yawbox.complete_box(box, prior={"length": 5})
    assert whole.completed[3] == pytest.approx(5, 1e-5)
    assert (whole.length, whole.width) == ("prior", "measured")
    priors = [{"length": 1, "width": 1}, {"length": 5}]
    assert yawbox.complete_box(yawbox.observe_box(points, box), priors=priors).prior == 1


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_heatmap_head_reads_planar_tensors(dtype):
    head = yawbox.HeatmapHead(feature_map_size=(6, 4), cell_size=(2, 2), class_names=["a", "b"])
    channels = {"class_logits": 2, "offset": 2, "z": 1, "log_sides": 3, "rotation": 2}
    planar = {name: np.zeros((1, count, 4, 6), dtype) for name, count in channels.items()}
    planar["class_logits"] -= 9
    planar["class_logits"][0, 1, 3, 5] = 0
    planar["rotation"][0, 1] = 1
    tensors = {name: np.moveaxis(tensor, -3, -1) for name, tensor in planar.items()}
    found = yawbox.decode_heatmap_head(head, tensors)
    assert found == yawbox.Detections([[10, 6, 0, 1, 1, 1, 0]], [0.5], [1], [23])
    assert yawbox.decode_model([head, head], [tensors, tensors]).labels.tolist() == [1, 3]
    with pytest.raises(ValueError, match="class_logits"):
        yawbox.decode_heatmap_head(head, planar)


def test_a_preset_can_be_changed_and_decoded():
    model = yawbox.presets.openpcdet_pointpillars_kitti()
    model[0].grid.feature_map_size = (6, 4)
    tensors = yawbox.AnchorTensors(*(np.zeros((4, 6, 6 * x), np.float32) for x in (3, 7, 2)))
    tensors.class_logits -= 9
    tensors.class_logits[0, 0, 0] = 0
    found = yawbox.decode_model(model, [tensors])
    assert found == yawbox.decode_anchor_head(model[0], tensors)
    assert yawbox.class_names(model)[found.labels.item()] == "Car"
    assert found.boxes[0, :6] == pytest.approx([0, -39.68, -1, 3.9, 1.6, 1.56])
