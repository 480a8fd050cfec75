"""The four evaluations, in memory and from files."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import yawbox


@pytest.fixture
def log(cars, rng):
    """Makes 30 frames of 4 cars, each found up to 0.8 m off."""

    def make():
        truth = cars(120, 40)
        boxes = truth + np.float32([1, 0, 0, 0, 0, 0, 0]) * rng.random((120, 1), np.float32) * 0.8
        frames, scores = np.arange(120) // 4, rng.random(120, np.float32)
        return dict(boxes=boxes, scores=scores, frames=frames, truth=truth, truth_frames=frames)

    return make


def match(log):
    preds = yawbox.Predictions(log["boxes"], log["scores"], batch=log["frames"])
    return yawbox.box_matches(preds, yawbox.Targets(log["truth"], batch=log["truth_frames"]))


def test_average_precision_has_torch_pointclouds_three_forms(cars):
    boxes = cars(2, 100)
    preds = {"boxes": boxes[:1], "scores": [1], "labels": [0], "class_probs": [[1, 0]]}
    record = yawbox.box_matches(preds, {"boxes": boxes, "labels": [0, 1]})
    assert yawbox.box_average_precision(record) == 0.5
    assert yawbox.box_average_precision([record], average="none").tolist() == [1, 0]
    by_name = yawbox.box_average_precision([record], average="none", class_names=["van", "car"])
    assert list(by_name.items()) == [("van", 1), ("car", 0)]
    with pytest.raises(ValueError, match="ignore"):
        yawbox.box_matches(preds, {"boxes": boxes, "labels": [0, 1], "ignore": [1, 1]})


def test_verdicts_and_bands_add_up(log):
    log = log()
    record = match(log)
    evaluation = yawbox.evaluate_matches(record, iou_threshold=0.7)
    hits = len(evaluation.classes[0].precision)
    assert 0 < hits < 120
    assert (evaluation.verdicts == "hit").sum() == evaluation.found.sum() == hits
    assert yawbox.list_mistakes(record, evaluation).is_miss.sum() == 120 - hits
    errors = yawbox.measure_hits(record, log["boxes"], log["truth"], evaluation).classes[0].errors
    assert 0 < errors.position < 0.8
    bands = yawbox.evaluate_range_bands(record, log["boxes"], log["truth"], [30], iou_threshold=0.7)
    assert [(band.near, band.far) for band in bands] == [(0, 30), (30, np.inf)]
    assert sum(len(band.classes[0].precision) for band in bands) == hits


def test_a_record_survives_a_pickle_and_a_file(log, tmp_path):
    record = match(log())
    copy = pickle.loads(pickle.dumps(record))
    assert copy == record and copy.pred_iou.dtype == np.float32
    yawbox.write_box_matches(record, tmp_path / "record.csv")
    read = yawbox.read_box_matches(tmp_path / "record.csv", np.float32)
    assert np.array_equal(read.pred_iou, record.pred_iou)
    record.pred_gt[0] = 10**6
    with pytest.raises(ValueError, match="pred_gt"):
        yawbox.box_average_precision(record)


def test_the_dask_example_gives_the_score_of_one_process(log, root, tmp_path):
    logs = {tmp_path / f"{k}.npz": log() for k in range(4)}
    for path, arrays in logs.items():
        np.savez(path, **arrays)
    command = [sys.executable, root / "docs/examples/score_on_dask.py", *logs]
    printed = subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE).stdout
    expected = yawbox.box_average_precision(map(match, logs.values()), iou_threshold=0.7)
    assert 0 < expected < 1 and float(printed) == expected


def test_files_of_boxes_are_scored_with_one_call(tmp_path):
    truth, found = tmp_path / "truth.csv", tmp_path / "found.csv"
    truth.write_text("kind,x,y,z,dx,dy,dz,yaw\nCar,10,0,0,3,2,2,0\nCar,40,0,0,3,2,2,0\n")
    found.write_text("kind,x,y,z,dx,dy,dz,yaw,score\nCar,10,0,0,3,2,2,0,1\nCar,41,0,0,3,2,2,0,1\n")
    read = {"columns": {"label": "kind"}}
    report = yawbox.evaluate_boxes(truth, found, ranges=[30], with_mistakes=True, read=read)
    assert (report.scores["mean"], report.scores["Car/0-30m"]) == (50, 100)
    assert np.isnan(report.table[2]["position_error"]) and report.table[0]["hits"] == 1
    assert report.table[-1] == {"class": "mean", "range": "30m+", "ap": 0}
    assert report.curves[0].points[-1].tolist() == [0, 1]
    assert report.mistakes.boxes.is_miss.tolist() == [False, True]
    assert report.mistakes.boxes.box[:, 0].tolist() == [41, 40]
    reports = yawbox.evaluate_box_sets(truth, [found, truth], mode="distance", read=read)
    assert [each.scores["Car/position_error"] for each in reports] == [0.5, 0]
    with pytest.raises(ValueError, match='`class_thresholds` names the class "Van"'):
        yawbox.evaluate_boxes(truth, found, class_thresholds={"Van": 0.7}, read=read)
    with pytest.raises(FileNotFoundError):
        yawbox.evaluate_boxes(tmp_path / "absent.csv", found)


def test_kitti_from_folders_and_in_memory(tmp_path):
    evaluator = yawbox.KittiEvaluator()
    (tmp_path / "labels").mkdir()
    (tmp_path / "results").mkdir()
    for frame in range(60):
        car = yawbox.to_kitti_object([20, 0, -1, 4, 2, 1.5, 0], yawbox.KittiCalibration.axes_only())
        car.type, car.truncation, car.occlusion, car.image_box = "Car", 0, 0, (0, 0, 99, 99)
        found = [dict(car, score=1 - frame / 128)] if frame < 30 else []
        evaluator.add_frame([car], found)
        yawbox.write_kitti_labels([car], tmp_path / f"labels/{frame:06}.txt")
        yawbox.write_kitti_labels(found, tmp_path / f"results/{frame:06}.txt")
    report = yawbox.evaluate_kitti(tmp_path / "labels", tmp_path / "results", mistakes_at="bev")
    assert yawbox.kitti_mistakes([car], [], "bev", 1).is_miss.tolist() == [True]
    assert report.mistakes.boxes.is_miss.tolist() == [True] * 30
    assert report.mistakes.frames[report.mistakes.boxes.frame[0]] == "000030"
    assert report.classes == evaluator.report().classes
    assert pickle.loads(pickle.dumps(evaluator)).report() == evaluator.report()
    solids = next(score for score in report.classes[0].scores if score.metric == "box3d")
    assert solids.curves[yawbox.kitti_difficulties.index("moderate")].r40 == pytest.approx(50)


def test_nuscenes_in_memory(cars):
    boxes, bus = cars(20, 30).astype(np.float64), yawbox.nuscenes_classes.index("bus")
    common = {"sample": np.arange(20), "label": [bus] * 20, "velocity": np.zeros((20, 2))}
    truth = yawbox.NuScenesTruth([yawbox.NuScenesSample()] * 20, {"box": boxes, **common})
    shifted = yawbox.NuScenesBoxes(boxes + [0.75, 0, 0, 0, 0, 0, 0], score=np.ones(20), **common)
    report = yawbox.evaluate_nuscenes(truth, shifted, mistakes_at=0.5)
    assert report.classes[bus].ap == pytest.approx([0, 1, 1, 1])
    assert report.classes[bus].errors[0] == pytest.approx(0.75)
    assert report.classes[bus].precision.shape == (4, 101)
    assert report.mistakes.is_miss.sum() == 20 == (~report.mistakes.is_miss).sum()
    shifted.label = [bus]
    with pytest.raises(ValueError, match="predictions.label: must have 20 values, but has 1"):
        yawbox.evaluate_nuscenes(truth, shifted)


def test_waymo_in_memory(cars):
    frames = [yawbox.WaymoFrame("drive", time) for time in range(20)]
    boxes, common = cars(20, 15), {"frame": np.arange(20), "type": [1] * 20}
    truth = yawbox.WaymoObjects(frames, yawbox.WaymoBoxes(boxes, points=[50] * 20, **common))
    turned = boxes + np.float32([0, 0, 0, 0, 0, 0, np.pi])
    found = yawbox.WaymoBoxes(turned, score=np.full(20, 0.5, np.float32), **common)
    group = yawbox.evaluate_waymo(truth, yawbox.WaymoObjects(frames, found)).groups[0]
    assert (yawbox.waymo_types[group.type], group.part) == ("VEHICLE", "all")
    assert (group.scores.ap, group.scores.aph) == pytest.approx((1, 0), abs=1e-6)
    assert group.counts.hits[[0, 100]].tolist() == [20, 0]
