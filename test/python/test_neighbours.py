"""Arrays, tables and tensors as the neighbouring libraries hold them."""

import copy
import pickle
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yawbox

BOX = [0, 0, 0, 4, 2, 1, 0]
NAMES = ["x", "y", "z", "dx", "dy", "dz", "yaw"]
QUARTER_TURN = yawbox.level_pose(0, 0, 0, np.pi / 2)
UTM = yawbox.level_pose(5e5, 5e6, 0, 0)


def refused(message):
    return pytest.raises(ValueError, match=re.escape(message))


def test_corners_in_the_orders_of_mmdetection3d_and_nuscenes(cars):
    boxes = cars(9).astype(np.float64)
    corners, expected = yawbox.box_corners(boxes), yawbox.boxes_iou3d(boxes, boxes)
    of_mmdetection3d = corners[:, [6, 2, 3, 7, 5, 1, 0, 4]]
    of_nuscenes = corners[:, [0, 1, 5, 4, 3, 2, 6, 7]].swapaxes(1, 2)
    for other in (of_mmdetection3d, of_nuscenes):
        assert yawbox.box3d_overlap(other, other)[1] == pytest.approx(expected, abs=1e-12)
    with refused("is not upright"):
        yawbox.box3d_overlap(corners, corners[..., [1, 2, 0]])  # a camera's axes
    with refused("a shape that ends in (8, 3)"):
        yawbox.box3d_overlap(boxes, boxes)


def test_a_column_for_each_point_is_refused():
    for rows in (3, 4, 5):
        with refused("pass its .transpose()"):
            yawbox.count_points_in_boxes(np.zeros((rows, 1000)), BOX)
    with refused("is 3 x 1000, but must have a row for each item"):
        yawbox.transform_points(np.zeros((8, 3, 1000)), UTM)


TAKES_BOXES = {
    "boxes_iou3d": lambda boxes: yawbox.boxes_iou3d(boxes, BOX),
    "transform_boxes": lambda boxes: yawbox.transform_boxes(boxes, QUARTER_TURN),
    "encode_box_residuals": lambda boxes: yawbox.encode_box_residuals(boxes, BOX),
    "box_matches": lambda x: yawbox.box_matches({"boxes": [BOX], "scores": [1]}, {"boxes": x}),
    "track_metrics": lambda x: yawbox.track_metrics(
        *({"boxes": own, "ids": range(9), "frames": [0] * 9} for own in (x, [BOX] * 9)), mode="bev"
    ),
    "Scene": lambda boxes: yawbox.Scene(boxes=boxes, labels=[0] * 9),
    "Tracker": lambda boxes: yawbox.Tracker(min_confidence=0).update(boxes, 0),
}


@pytest.mark.parametrize("name", TAKES_BOXES)
def test_a_data_frame_is_read_by_its_names(cars, name):
    boxes = cars(9, 2)
    table = pd.DataFrame(boxes, columns=NAMES)
    renamed = table.set_axis(["cx", "cy", "cz", "Length (m)", "width", "height", "heading"], axis=1)
    expected = TAKES_BOXES[name](boxes)
    for other in (table.reset_index(), renamed.iloc[:, ::-1].assign(a="b"), pd.DataFrame(boxes)):
        np.testing.assert_equal(TAKES_BOXES[name](other), expected)


def test_rows_points_and_velocities_go_by_name_too():
    table = pd.DataFrame([BOX], columns=NAMES).assign(label="Car").reset_index()
    for row in (table.iloc[0], next(table.itertuples()), list(table.itertuples())):
        assert yawbox.boxes_iou3d(row, BOX) == 1
    points = pd.DataFrame({"y": [1], "x": [2], "z": [3], "intensity": [4], "kind": "a"})
    assert yawbox.transform_points(points.reset_index(), np.eye(4)).tolist() == [[2, 1, 3, 4]]
    coming = table.assign(x=10, score=0.5, vy=0, vx=-2)
    assert yawbox.time_to_collision(coming, [*BOX, 0, 0]).tolist() == [3]
    for vx, vy in (("east", "north"), ("vx_mps", "vy_mps"), ("x_dot", "y_dot")):
        with refused("has no vx, vy"):
            yawbox.check_paths([BOX], coming.rename(columns={"vx": vx, "vy": vy}), [0])
    assert yawbox.check_paths([BOX], table.assign(score=0.9, label=2, time_s=1), [2]).time == 2


@pytest.mark.parametrize(
    ("renamed", "message"),
    [
        ({"x": "east"}, "has no x among its columns"),
        ({"yaw": "yaw_deg"}, "'yaw_deg' must be converted"),
        ({"x": "cx", "extra": "tx"}, "both 'cx' and 'tx' may be x"),
    ],
)
def test_names_in_doubt_are_refused(renamed, message):
    with refused(message):
        yawbox.box_corners(
            pd.DataFrame([BOX], columns=NAMES).assign(extra=1).rename(columns=renamed)
        )


def test_a_pose_goes_by_name():
    pose = pd.Series({"x": 1, "y": 2, "z": 3, "yaw": np.pi / 2, "pitch": 0, "roll": 0})
    assert yawbox.transform_points([1, 0, 0], pose) == pytest.approx([1, 3, 3])


def test_arrays_that_only_have_the_right_size_are_refused():
    with refused("a shape that ends in (3, 4)"):
        yawbox.projected_ignore_mask(BOX, np.ones((4, 3)), (375, 1242))
    with refused("must be the same"):
        yawbox.class_to_angle(np.zeros((2, 3)), np.zeros((3, 2)), 12)
    with refused("must be the same"):
        yawbox.class_to_size(np.zeros((2, 3)), np.zeros((3, 2, 3)), [[4, 2, 1]])
    scene = yawbox.Scene(np.eye(3), point_columns={"is_ground": [True, False, True]})
    with refused("may be a mask or row numbers"):
        scene.select_points(scene.point_columns["is_ground"])


def test_further_columns_must_be_named():
    box = [*BOX, 1, 0]
    with refused("further='velocity'"):
        yawbox.transform_boxes(box, QUARTER_TURN)
    with refused("further='other'"):
        yawbox.scale_scene(yawbox.Scene(boxes=[box], labels=[0]), 2)
    assert yawbox.transform_boxes(box, QUARTER_TURN, "other")[7:].tolist() == [1, 0]
    assert yawbox.transform_boxes(box, QUARTER_TURN, "velocity")[7:] == pytest.approx([0, 1])


def test_float32_is_not_rounded_on_its_way_to_a_map(cars):
    boxes = cars(9)
    for move in (yawbox.transform_points, yawbox.transform_boxes):
        assert np.array_equal(move(boxes, UTM)[:, :3], boxes[:, :3] + UTM[:3, 3])
        assert move(boxes, QUARTER_TURN).dtype == np.float32
    with refused("float32 rounds"):
        yawbox.transform_scene(yawbox.Scene(boxes[:, :3]), UTM)


def test_a_match_by_distance_needs_a_gate():
    with refused("by='iou_bev'"):
        yawbox.match_boxes([BOX], [BOX], by="bev")
    assert yawbox.match_boxes([BOX], [BOX], by="bev", gate=2).tolist() == [0]


def decode_with(**selection):
    head = yawbox.HeatmapHead((1, 1), (1, 1), selection=selection)
    return yawbox.decode_heatmap_head(head, [np.zeros((1, x)) for x in (1, 2, 1, 3, 2, 0, 0)])


@pytest.mark.parametrize(
    "call",
    [
        lambda: yawbox.nms3d([BOX], [1], 50),
        lambda: yawbox.sparse_pairs([BOX], [BOX], "iou3d", 50),
        lambda: yawbox.pairs_within_scenes([BOX], [0], [BOX], [0], "coverage_bev", 50),
        lambda: yawbox.match_boxes([BOX], [BOX], gate=50),
        lambda: yawbox.assign_anchor_targets(
            [BOX], [BOX], [1], matched_threshold=50, unmatched_threshold=45
        ),
        lambda: decode_with(nms_threshold=50),
        lambda: decode_with(nms_per_class=True, class_nms_thresholds=[50]),
        lambda: yawbox.Tracker(max_overlap=50),
    ],
)
def test_a_percentage_is_no_threshold(call):
    with pytest.raises(ValueError, match=r" 1\b.*, but is 50"):
        call()


def test_a_radius_or_an_area_may_be_above_one():
    assert yawbox.nms3d([BOX, BOX], [1, 2], 50, mode="circle").tolist() == [1]
    assert yawbox.sparse_pairs([BOX], [BOX], "intersection_area", 7).value.tolist() == [8]


def test_a_transposed_grid_is_refused():
    widths = {"class_logits": 18, "residuals": 42, "direction_logits": 12}
    tensors = {name: np.zeros((1, 248, 216, x), np.float32) for name, x in widths.items()}
    tensors["class_logits"] -= 9
    tensors["class_logits"][0, 124, 30, 0] = 3
    model = yawbox.presets.openpcdet_pointpillars_kitti()
    assert yawbox.decode_model(model, tensors).boxes[0, :2] == pytest.approx([9.64, 0.16], abs=0.01)
    with refused("248 rows (y) of 216 columns (x)"):
        yawbox.decode_model(model, {name: x.swapaxes(1, 2) for name, x in tensors.items()})


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_outputs_after_a_sigmoid_and_an_exponential(dtype):
    widths = {"class_logits": 1, "offset": 2, "z": 1, "log_sides": 3, "rotation": 2, "velocity": 2}
    tensors = {name: np.zeros((180, 180, x), dtype) for name, x in widths.items()}
    tensors["log_sides"] += [1.875, 4.5, 1.5]
    tensors["class_logits"][90, 110] = 0.875
    head = yawbox.presets.original_centerpoint_nuscenes()[0]
    with refused("sigmoid_applied"):
        yawbox.decode_model(head, tensors)
    head.sigmoid_applied = head.exp_applied = True
    for threshold in (0.1, 0.875):
        head.selection.score_thresholds = [threshold]
        found = yawbox.decode_model(head, tensors)
        assert (found.boxes[:, 3:6].tolist(), found.scores) == ([[4.5, 1.875, 1.5]], [0.875])


FORKING = """if True:
    import ctypes, os, signal, sys
    import numpy as np

    def work():
        import yawbox
        boxes = np.ones((500, 7))
        iou = yawbox.boxes_iou3d(boxes, boxes, workspace=yawbox.Workspace(threads=2))
        return iou.min() == 1, yawbox.has_threads()

    if sys.argv[1] == "yawbox":
        assert work() == (True, True)
    else:  # another library runs threads on the same runtime, and only the worker imports yawbox
        ctypes.CDLL(sys.argv[1]).GOMP_parallel(ctypes.CDLL(None).getpid, None, 2, 0)
    if os.fork() == 0:
        signal.alarm(20)
        os._exit(work() != (True, False))
    sys.exit(os.wait()[1] != 0)"""


@pytest.mark.skipif(not yawbox.has_threads(), reason="built without OpenMP")
@pytest.mark.parametrize("first", ["yawbox", "another"])
def test_a_forked_worker_falls_back_to_one_thread(first):
    if first == "another":
        with open("/proc/self/maps") as maps:
            runtimes = re.findall(r"/\S*libgomp\S*", maps.read())
        first = runtimes[0] if runtimes else pytest.skip("the runtime is not GCC's")
    subprocess.run([sys.executable, "-c", FORKING, first], check=True)


def test_aligned_overlap_takes_batches(cars):
    a, b = cars(6, 1), cars(6, 1)
    for iou in (yawbox.boxes_iou_bev, yawbox.boxes_iou3d):
        batched = iou(a.reshape(2, 3, 7), b.reshape(2, 3, 7), aligned=True)
        assert np.array_equal(batched, iou(a, b, aligned=True).reshape(2, 3))
    with refused("axes (2, 3) and (3, 2) must be the same"):
        yawbox.measure_boxes(a.reshape(2, 3, 7), b.reshape(3, 2, 7), "giou3d", aligned=True)
    with refused("need `aligned`"):
        yawbox.boxes_iou3d(a.reshape(2, 3, 7), b.reshape(2, 3, 7))


def test_a_box_is_fitted_to_points_without_z(rng):
    points = rng.random((50, 3)) * [4, 2, 0]
    assert np.array_equal(yawbox.fit_box(points[:, :2]), yawbox.fit_box(points))
    assert np.array_equal(yawbox.fit_boxes(points[:, :2], [0] * 50)[0], yawbox.fit_box(points))


def test_boxes_with_z_at_the_bottom():
    class LiDARInstance3DBoxes(list):
        gravity_center = None

    bottom = np.float32([[[1, 2, 3, 4, 2, 1, 0, 9]]])
    assert yawbox.from_bottom_centred(bottom).tolist() == [[[1, 2, 3.5, 4, 2, 1, 0, 9]]]
    assert np.array_equal(yawbox.to_bottom_centred(yawbox.from_bottom_centred(bottom)), bottom)
    with refused("from_bottom_centred"):
        yawbox.box_corners(LiDARInstance3DBoxes([BOX]))


def test_a_workspace_and_a_calibration_can_be_pickled():
    workspace = pickle.loads(pickle.dumps(yawbox.Workspace(3, "scalar")))
    assert (workspace.threads, workspace.tier) == (3, "scalar")
    assert copy.deepcopy(yawbox.Workspace()).tier == yawbox.available_tiers()[-1]
    to_camera = [0, -1, 0, 0.1, 0, 0, -1, 0.2, 1, 0, 0, 0.3]
    calibration = yawbox.KittiCalibration(to_camera, np.arange(12))
    copied = pickle.loads(pickle.dumps(calibration))
    assert copied.to_camera([1, 2, 3]).tolist() == [-1.9, -2.8, 1.3]
    assert np.array_equal(copied.lidar_to_image(), calibration.lidar_to_image())
    assert copy.copy(yawbox.KittiCalibration.axes_only()).to_lidar([0, 0, 1]).tolist() == [1, 0, 0]


def test_a_training_loops_tensors(torch, cars):
    boxes = torch.tensor(cars(9), dtype=torch.bfloat16, requires_grad=True) * 1
    plain, scores = boxes.detach().float().numpy(), boxes[:, 3]
    assert np.array_equal(yawbox.nms3d(boxes, scores, 0.1), yawbox.nms3d(plain, plain[:, 3], 0.1))
    preds = [{"boxes": boxes, "scores": scores, "labels": torch.zeros(9, dtype=torch.long)}]
    assert yawbox.box_average_precision(yawbox.box_matches(preds, preds)) == 1
    for smooth in (yawbox.boxes_iou3d, yawbox.encode_box_residuals):
        with refused("requires a gradient"):
            smooth(boxes, boxes)
        with torch.no_grad():
            assert np.array_equal(smooth(boxes, boxes), smooth(plain, plain))
    with refused("pass its .cpu()"):
        yawbox.nms3d(boxes.to("meta"), scores, 0.1)


def test_a_networks_tensors_as_the_manual_passes_them(torch):
    widths = {"class_logits": 3, "offset": 2, "z": 1, "log_sides": 3, "rotation": 2}
    outputs = {name: torch.zeros(1, x, 188, 188) for name, x in widths.items()}
    outputs["class_logits"] -= 9
    outputs["class_logits"][0, 1, 90, 110] = 3
    tensors = {name: x.requires_grad_().movedim(1, -1) for name, x in outputs.items()}
    found = yawbox.decode_model(yawbox.presets.openpcdet_centerpoint_waymo(), tensors)
    assert (found.labels.tolist(), found.sources.tolist()) == ([1], [90 * 188 + 110])


def test_more_tables_go_by_their_names():
    table = pd.DataFrame([BOX], columns=NAMES)
    nested = pd.concat({"box": table}, axis=1).reset_index()
    numbered = table.set_axis(list("0123456"), axis=1)
    for other in (nested, numbered, pd.Series([np.array(BOX)], index=["token"])):
        assert yawbox.boxes_iou3d(other, BOX) == [1]
    place = pd.DataFrame({"y": [0], "x": [5]}).reset_index().iloc[0]
    assert yawbox.distances_to_point(BOX, place) == 3
    pose = pd.Series({"x": 0, "y": 0, "z": 0, "Heading": np.pi / 2, "Pitch": 0, "Roll": 0})
    assert yawbox.transform_points([1, 0, 0], pose) == pytest.approx([0, 1, 0])
    with refused("has no z"):
        yawbox.fit_box(pd.DataFrame({"x": [0, 1], "y": [0, 1], "height": [0, 2]}))


def test_a_row_of_zeros_is_no_box():
    padded = [BOX, [0] * 7]
    truth = {"boxes": padded, "ids": [1, 1], "frames": [0, 0]}
    assert yawbox.track_metrics(truth, truth).metrics[0].clr_tp == 1
    assert len(yawbox.Tracker().update(padded, 0, pose=QUARTER_TURN).id) == 1
    assert len(yawbox.fuse_boxes(padded, [1, 1]).scores) == 1
    assert yawbox.match_boxes(padded, padded, by="bev", gate=1).tolist() == [0, -1]


@pytest.mark.parametrize("score", [-1, 0.25, 1])
def test_padding_takes_no_part_in_fusion_by_distance(score):
    fused = yawbox.fuse_boxes([[0] * 7, BOX], [score, 0.5], mode="circle", threshold=1)
    assert (fused.boxes.tolist(), fused.scores.tolist()) == ([BOX], [0.5])


def test_a_pose_in_a_table_may_name_its_yaw_heading():
    pose = pd.DataFrame([[1, 2, 3, 0, 0, 0]], columns=["x", "y", "z", "roll", "pitch", "heading"])
    wide = pose.assign(**dict.fromkeys("abcdefg", 9)).iloc[0]
    assert yawbox.transform_points([[0, 0, 0]], wide).tolist() == [[1, 2, 3]]


class Sample(yawbox.Scene):
    token = ""


def test_a_subclass_of_a_record_is_pickled_with_its_own_attributes():
    sample = Sample(boxes=np.float32([BOX]), labels=[0])
    sample.token = "abc"
    copied = pickle.loads(pickle.dumps(sample))
    assert (copied.token, copied.boxes.tolist()) == ("abc", [BOX])


def test_a_record_that_was_pickled_with_fewer_fields_is_whole():
    record = yawbox.box_matches({"boxes": [BOX], "scores": [1]}, {"boxes": [BOX]})
    for name in ("max_distance", "class_names", "measure"):
        delattr(record, name)
    assert yawbox.box_average_precision(pickle.loads(pickle.dumps(record))) == 1


def test_batches_that_cannot_be_meant_are_refused(tmp_path):
    found, truth = {"boxes": [BOX, BOX], "scores": [1, 1]}, {"boxes": [BOX, BOX]}
    table = pd.DataFrame([BOX, BOX], columns=NAMES)
    named = {"labels": ["vehicle.car"] * 2}
    for message, preds, target, options in [
        ("has 'frame' but no 'batch'", found, {"boxes": table.assign(frame=[0, 1])}, {}),
        ("has 'label' but no 'labels'", found, truth | {"label": np.zeros((2, 1))}, {}),
        ("another frame_id", [found | {"frame_id": "a"}], [truth | {"frame_id": "b"}], {}),
        ("but has (7, 40)", [found], [{"boxes": np.ones((7, 40))}], {}),
        ("in some frames", [found | named, found | {"labels": [0, 0]}], [truth] * 2, {}),
        ("a set has no order", found, truth, {"class_names": {"car"}}),
        ("no box of the truth has", found | named, truth | named, {"class_names": ["car"]}),
    ]:
        with refused(message):
            yawbox.box_average_precision(yawbox.box_matches(preds, target, **options))
    records = [yawbox.box_matches(found, truth, measure=name) for name in ("bev", "3d")]
    with refused("another measure"):
        yawbox.box_average_precision(records)
    yawbox.write_box_matches(records[0], tmp_path / "record.csv")
    assert yawbox.read_box_matches(tmp_path / "record.csv").measure == "iou_bev"
    with refused("a row for each point"):
        yawbox.write_scan(np.zeros((4, 100), np.float32), tmp_path / "scan.bin")
    with refused("the same leading axes"):
        yawbox.boxes_iou3d(np.ones((2, 4, 7)), np.ones((8, 7)), aligned=True)
