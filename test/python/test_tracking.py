"""Matching, the filter and the tracker."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import yawbox


def two_cars(time, dtype=np.float64):
    return np.array([[10 + 5 * time, 5, -1, 4, 2, 1.5, 0], [10, -9, -1, 4, 2, 1.5, 0]], dtype)


def test_boxes_match_by_a_measure_or_a_distance():
    a, b = two_cars(0), two_cars(1)[::-1]
    assert yawbox.match_boxes(a, b).tolist() == [-1, 0]
    assert yawbox.match_boxes(a, b, by="bev", gate=6).tolist() == [1, 0]
    assert yawbox.match_boxes(a, b, labels_a=[0, 0], labels_b=[1, 1]).tolist() == [-1, -1]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_tracker_follows_boxes_in_the_fixed_frame(dtype):
    tracker, pose = yawbox.Tracker(capacity=8), yawbox.level_pose(0, 0, 0, np.pi / 2)
    for time in np.arange(30) / 10:
        tracks = tracker.update(two_cars(time, dtype), time, pose=pose, labels=[3, 4])
    assert tracks == tracker.tracks and tracks.is_seen.all()
    assert (tracks.id.tolist(), tracks.label.tolist()) == ([0, 1], [3, 4])
    assert np.allclose(tracks.velocity, [[0, 5], [0, 0]], atol=0.1)
    assert np.allclose(yawbox.transform_tracks(tracks, pose.T).box, two_cars(2.9), atol=0.1)
    with pytest.raises(ValueError, match="time"):
        tracker.update([], 0)
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(tracker)


def test_a_tracker_predicts_resets_and_checks_its_clock():
    tracker = yawbox.Tracker()
    for time in np.arange(20) / 10:
        tracker.update(two_cars(time), 1e5 if time == 1 else time)
    ahead = tracker.predict(3)
    assert ahead.id.tolist() == [0, 1] and np.allclose(ahead.box, two_cars(3), atol=0.1)
    with pytest.raises(ValueError, match="in seconds, not in ms, us or ns"):
        tracker.update(two_cars(0), 1_700_000_000_000_000_000)
    tracker.reset()
    assert tracker.update(two_cars(0), 0).id.tolist() == [4, 5]


def test_the_tracker_and_the_filter_take_observations():
    tracker, of_fits, of_boxes = yawbox.Tracker(), yawbox.BoxFilter(), yawbox.BoxFilter()
    assert of_fits.track is None
    for time in np.arange(20) / 10:
        points, ids = yawbox.scan_boxes(two_cars(time, np.float32))
        seen = yawbox.observe_boxes(points, ids, yawbox.fit_boxes(points, ids))
        tracks = tracker.update(seen, time)
        of_fits.update(time, seen[0])
        of_boxes.update(time, two_cars(time)[0])
    for velocity in (tracks.velocity[0], of_fits.track.velocity, of_boxes.predict(3).velocity):
        assert np.allclose(velocity, [5, 0], atol=0.3)


def test_threads_take_turns_at_a_tracker(cars):
    tracker, boxes = yawbox.Tracker(), cars(200, 1000)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: tracker.update(boxes, 0), range(100)))
    assert len(set(tracker.tracks.id)) == len(tracker.tracks.id) > 100


def test_the_poses_of_a_mounted_sensor_become_the_level_frames(tmp_path):
    # It hangs upside down at 2 m, and drives 3 m along the map's x.
    (tmp_path / "poses.txt").write_text("1 0 0 0 0 -1 0 0 0 0 -1 2\n1 0 0 3 0 -1 0 0 0 0 -1 2\n")
    table = yawbox.read_poses(tmp_path / "poses.txt", mount=(1, 0, 2, np.pi, 0, 0))
    assert np.allclose(table.poses, [yawbox.level_pose(x, 0, 0, 0) for x in (-1, 2)])


def test_a_table_and_its_poses_give_frames_in_time(tmp_path):
    (tmp_path / "poses.txt").write_text("1 0 0 0 0 1 0 0 0 0 1 0\n1 0 0 2 0 1 0 0 0 0 1 0\n")
    table = yawbox.BoxTable(two_cars(0), columns={"frame": [1, 0]})
    frames = yawbox.frames_in_time(table, yawbox.read_poses(tmp_path / "poses.txt"), rate=4)
    assert [(x.rows.item(), x.time, x.pose[0, 3]) for x in frames] == [(1, 0, 0), (0, 0.25, 2)]
    with pytest.raises(ValueError, match="frames_in_time: poses.times"):
        yawbox.frames_in_time(table, {"poses": [np.eye(4)] * 2, "times": []})
    table.boxes = table.boxes[:1]
    with pytest.raises(ValueError, match='"frame" must have 1 entries, but has 2'):
        yawbox.frames_in_time(table)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_scan_tracker_tells_what_moves(dtype):
    walls = [[0, 12, 0, 30, 1, 4, 0], [-15, 0, 0, 1, 20, 4, 0]]
    tracker = yawbox.ScanTracker(max_range=40)
    for time in np.arange(8) / 10:
        boxes = np.vstack([two_cars(time), walls]) - [3 * time, 0, 0, 0, 0, 0, 0]
        points, _ = yawbox.scan_boxes(boxes.astype(dtype), ground_z=-1.75, beams=32)
        tracks = tracker.update(points, time)
    moving = tracks.motion == "moving"
    assert np.allclose(tracks.velocity[moving], [[5, 0]], atol=0.3) and moving.sum() == 1
    assert not tracks.velocity[~moving].any() and "still" in tracks.motion
    assert np.allclose(tracker.pose[:3, 3], [2.1, 0, 0], atol=0.05)
    assert tracker.floor.status == "found" and tracker.point_ids.max() == tracks.row.max()
    assert [corners.shape[1] for corners in tracks.footprint] == [2] * len(tracks.id)
    assert tracks == tracker.tracks == pickle.loads(pickle.dumps(tracks))
    fixed = yawbox.transform_tracks(tracks, tracker.pose)
    assert fixed.motion.tolist() == tracks.motion.tolist()
    assert abs(fixed.box[moving][0, 0] - 13.5) < 1
    tracker.reset()
    assert tracker.pose is None and len(tracker.tracks.id) == 0


def test_check_floor_tells_of_a_scan_that_the_tracker_could_not_use():
    tracker = yawbox.ScanTracker()
    tracker.update(np.full((100, 3), np.nan, np.float32), 0.0)
    with pytest.raises(ValueError, match="too little floor"):
        yawbox.check_floor(tracker.floor)
