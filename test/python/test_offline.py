"""Scoring tracks, comparing results, and fusing and smoothing boxes."""

import csv
import json
import tarfile
from pathlib import Path

import numpy as np
import pytest
import yawbox as yb

DATA = Path(__file__).parents[1] / "data"


def cars(*xs):
    return np.array([[x, 0, 0, 4, 2, 2, 0] for x in xs], dtype=float)


def write_cars(path, header, rows):
    lines = [header + ",x,y,z,dx,dy,dz,yaw"] + [row + ",0,0,4,2,2,0" for row in rows]
    path.write_text("\n".join(lines))
    return path


def test_tracks_are_scored_in_memory_and_in_files():
    truth = {"boxes": cars(0, 1, 2, 3), "ids": [7] * 4, "frames": range(4)}
    scored = yb.track_metrics(truth, truth | {"ids": [1, 1, 2, 2]}, with_mistakes=True)
    (own,) = scored.metrics
    assert (own.hota, own.mota, own.idf1) == pytest.approx((0.5**0.5, 0.75, 0.5))
    assert list(scored.switches.row) == [2]
    with pytest.raises(ValueError, match=r"tracks.ids\[1\]"):
        yb.track_metrics(truth, truth | {"frames": [0, 0, 1, 2]})

    report = yb.evaluate_tracks(DATA / "tracks/truth.csv", DATA / "tracks/tracks.csv", mode="bev")
    with open(DATA / "tracks/expected.csv") as file:
        rows = {(r["similarity"], r["label"], r["sequence"]): r for r in csv.DictReader(file)}
    assert report.scores["hota"] == pytest.approx(100 * float(rows["bev", "Car", "all"]["HOTA"]))


def test_sets_are_sliced_and_compared(tmp_path):
    truth = write_cars(tmp_path / "t.csv", "frame,points", [f"{k},{k},0" for k in range(40)])
    half = write_cars(tmp_path / "a.csv", "frame,score", [f"{k},1,0" for k in range(20)])
    whole = write_cars(tmp_path / "b.csv", "frame,score", [f"{k},1,0" for k in range(40)])
    slices = [{"name": "points", "edges": [20]}]
    old, new = yb.evaluate_box_sets(truth, [half, whole], slices=slices)
    assert (old.scores["all/points<20"], old.scores["mean/missed_cost"]) == (100, 50)
    assert 30 < new.differences[0].low < new.differences[0].value < new.differences[0].high < 70
    assert yb.evaluate_boxes(truth, half, slices=["points"]).scores["all/points>=30"] == 0
    assert yb.evaluate_boxes(truth, half, thresholds=[0.3, 0.6]).scores["mean@0.6"] == 50
    assert list(yb.fuse_files([half, whole]).scores) == [1] * 20 + [0.5] * 20


def test_kitti_sets_are_compared(tmp_path):
    car = "Car 0 0 0 100 100 200 160 1.5 1.75 4 2 1.5 20 0"
    for folder, count, score in [("labels", 90, ""), ("old", 45, " 1"), ("new", 90, " 1")]:
        (tmp_path / folder).mkdir()
        for k in range(90):
            (tmp_path / folder / f"{k:06}.txt").write_text(car + score if k < count else "")
    _, new = yb.compare_kitti(tmp_path / "labels", [tmp_path / "old", tmp_path / "new"])
    headline = new.differences[0]
    assert headline.name == "mean/3d/moderate"
    assert 30 < headline.low < headline.value < headline.high < 70


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_boxes_are_fused(dtype):
    scores = np.array([0.75, 0.25, 0.5], dtype)
    fused = yb.fuse_boxes(cars(0, 1, 9).astype(dtype), scores, sources=[0, 1, 1])
    assert fused.boxes.dtype == dtype
    np.testing.assert_array_equal(fused.boxes, cars(0.25, 9))
    assert list(fused.scores) == [0.5, 0.25]


def test_an_offline_tracker_fills_a_gap():
    tracker = yb.OfflineTracker()
    for k in range(10):
        tracker.add(np.zeros((0, 7)) if k == 5 else cars(k), k / 10)
    gap = tracker.finish()[5]
    assert list(gap.row) == [-1]
    np.testing.assert_allclose(gap.box, cars(5), atol=0.01)


def test_nuscenes_submissions_are_written_and_scored(tmp_path):
    for name in ["two_scenes", "tracks"]:
        with tarfile.open(DATA / f"nuscenes/{name}.tar.gz") as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                (tmp_path / member.name).parent.mkdir(exist_ok=True)
                (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    split = yb.read_nuscenes_split(tmp_path / "v1.0-trainval", "two_scenes")
    tokens = [sample.token for sample in split.truth.samples]
    copy = tmp_path / "copy.json"

    found = yb.read_nuscenes_results(tmp_path / "results.json", split).boxes
    yb.write_nuscenes_results(found, tokens, copy, {"use_lidar": True})
    assert json.loads(copy.read_text())["meta"] == {"use_lidar": True}
    scored = yb.evaluate_nuscenes(split.truth, yb.read_nuscenes_results(copy, split).boxes)
    assert scored.nds == pytest.approx(yb.evaluate_nuscenes(split.truth, found).nds, abs=1e-12)
    with pytest.raises(ValueError, match="not in its list"):
        yb.write_nuscenes_results(found, tokens[:1], copy)

    tracks = yb.read_nuscenes_results(tmp_path / "tracks.json", split).boxes
    expected = json.loads((tmp_path / "tracking_summary.json").read_text())["amota"]
    assert yb.evaluate_nuscenes_tracks(split, tracks).scores["amota"] == pytest.approx(expected)

    detections = yb.read_boxes(tmp_path / "results.json", tables=tmp_path / "v1.0-trainval")
    yb.write_nuscenes_table(
        yb.track_table(detections, offline=True), tmp_path / "results.json", copy
    )
    assert len(yb.read_nuscenes_results(copy, split).tracks) > 10
